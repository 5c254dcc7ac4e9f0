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

#include "core/axis_copies.h"
#include "core/buffers.h"
#include "core/control.h"
#include "core/copies.h"
#include "core/cross_core.h"
#include "core/group_barrier.h"
#include "core/language.h"
#include "core/printing.h"
#include "core/scalars.h"
#include "core/sliced_copies.h"
#include "core/sync.h"
#include "core/tensors.h"
#include "highlevel/filtering.h"
#include "highlevel/formulas.h"
#include "highlevel/norms.h"
#include "highlevel/quantisation.h"
#include "highlevel/ranking.h"
#include "highlevel/softmax.h"
#include "vector/arithmetic.h"
#include "vector/rearranging.h"
#include "vector/reductions.h"
#include "vector/selection.h"
#include "vector/sorting.h"
#include "vector/utils.h"

#endif
