#pragma once
#include "kernel_tiling/kernel_tiling.h"

enum Way {
    kRight,
    kNoTail,
    kDoubledIndex,
    kDroppedKTail,
    kSameOffset,
    kUndeclaredTranspose,
    kAwaited,
    kNotAwaited,
    kThroughUb,
    kAssumesOrder,
    kSwapsBlocks,
    kThroughWorkspace
};

struct Data {
    int32_t way;
    TCubeTiling cube;
};
