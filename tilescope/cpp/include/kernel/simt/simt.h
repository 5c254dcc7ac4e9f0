// The 950's SIMT. It comes after the other stand-ins, and only for a kernel that names it.
#ifndef TILESCOPE_KERNEL_SIMT_H
#define TILESCOPE_KERNEL_SIMT_H

#include "conversions.h"
#include "maths.h"
#include "threads.h"

#ifdef TILESCOPE_KERNEL
#include "launching.h"
#endif

#endif
