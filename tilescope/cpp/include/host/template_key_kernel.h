// A key header as a kernel reads it. The host has decoded the key, so the declarations mean nothing here.
#pragma once

#include "template_constants.h"

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
