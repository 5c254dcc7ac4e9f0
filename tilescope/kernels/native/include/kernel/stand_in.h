// All of Tilescope's Ascend C. It is precompiled and comes before every kernel, so the vendor's headers can be empty.
#ifndef TILESCOPE_KERNEL_STAND_IN_H
#define TILESCOPE_KERNEL_STAND_IN_H

// The standard headers that kernels commonly name: first, so that no macro of ours reaches them.
#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstring>

#include "arithmetic.h"
#include "axis_copies.h"
#include "buffers.h"
#include "control.h"
#include "copies.h"
#include "cross_core.h"
#include "filtering.h"
#include "formulas.h"
#include "language.h"
#include "norms.h"
#include "printing.h"
#include "quantisation.h"
#include "ranking.h"
#include "rearranging.h"
#include "reductions.h"
#include "scalars.h"
#include "selection.h"
#include "softmax.h"
#include "sorting.h"
#include "sync.h"
#include "tensors.h"

#endif
