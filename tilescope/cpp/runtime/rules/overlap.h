// A vector call reads a repeat before it writes it, but may read the next before that write has landed.
#ifndef TILESCOPE_RUNTIME_OVERLAP_H
#define TILESCOPE_RUNTIME_OVERLAP_H

#include "../ops/vector/lane_iterator.h"

namespace tilescope {

// `operand` is the source's number in the iterator.
void CheckOverlap(int site, const LaneIterator& iterator, const Operand& dst, int operand, const Operand& source);

}  // namespace tilescope

#endif
