// A block of C on its way out of L0C: converted, laid out, and stored.
#ifndef TILESCOPE_RUNTIME_FIXPIPE_H
#define TILESCOPE_RUNTIME_FIXPIPE_H

#include <cstdint>
#include <vector>

#include "product.h"

namespace tilescope::cube {

struct Outgoing {
    Operand element;
    int64_t m = 0;
    int64_t n = 0;
    int64_t width = 0;   // of Nz's columns; 0 for rows
    int64_t stride = 0;  // bytes from one row, or column, to the next
    bool relu = false;
    Scaling scaling = Scaling::kNone;
    uint64_t scale = 0;
    Cells scales{};
    int origin = -1;  // of unset sums

    int64_t Bursts() const { return width == 0 ? m : CeilDiv(n, width); }
    int64_t Length() const { return (width == 0 ? n : m * width) * element.size; }
    // Its bursts, one after the other. They last until the next call.
    Cells Converted(const Sums& sums) const;
};

constexpr int64_t NzWidth(int64_t element_bytes, bool splits_channels) {
    if (element_bytes == 1) {
        return 2 * kLines;
    }
    return splits_channels && element_bytes == kSumBytes ? kLines / 2 : kLines;
}

// Adds the row of a Fixpipe from `sums` to GM, and gives the spot. StoreBlock must follow, in a run with values.
Spot NoteStore(int site, const Place& sums, Global to, const Outgoing& block);
void StoreBlock(Spot to, const Outgoing& block, const Sums& sums);
void WriteBlock(int site, Use use, const Place& to, int64_t offset, const Outgoing& block, const Sums& sums);

}  // namespace tilescope::cube

#endif
