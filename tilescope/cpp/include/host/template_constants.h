// The constants of template keys, which a key header uses on both sides.
#pragma once

#include "codes.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11

// "The dtype or format of this tensor". Both lie past every real code.
#define ASCENDC_TPL_INPUT(index) (1000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (2000 + (index))

#define TILESCOPE_C_DTYPE(name, code, bits) C_##name = (code),
enum C_DataType : unsigned char { TILESCOPE_HOST_DTYPES(TILESCOPE_C_DTYPE) };
#undef TILESCOPE_C_DTYPE

#define TILESCOPE_C_FORMAT(name, code) C_##name = (code),
enum C_Format : unsigned char { TILESCOPE_HOST_FORMATS(TILESCOPE_C_FORMAT) };
#undef TILESCOPE_C_FORMAT
