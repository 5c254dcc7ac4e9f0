// What the host tells the kernel. Both sides include this file.
#ifndef MY_OP_TILING_H
#define MY_OP_TILING_H

#include <cstdint>

struct MyOpTilingData {
    uint64_t totalLength;  // elements of each tensor
    uint64_t coreLength;   // elements for each core; the last may have fewer
    uint64_t tileLength;   // elements in UB at once
};

#endif
