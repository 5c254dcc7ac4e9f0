// The 950's register API. It comes after the other stand-ins, and only for a kernel that names it.
#ifndef TILESCOPE_KERNEL_REGISTERS_H
#define TILESCOPE_KERNEL_REGISTERS_H

#include "arithmetic.h"
#include "masks.h"
#include "moves.h"
#include "philox.h"

#endif
