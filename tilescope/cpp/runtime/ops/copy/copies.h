// One copy between GM and UB, before any loop mode repeats it.
#ifndef TILESCOPE_RUNTIME_COPIES_H
#define TILESCOPE_RUNTIME_COPIES_H

#include "../../machine/core.h"
#include "../../machine/gm.h"

namespace tilescope {

// True if it takes bytes that nothing had written.
bool LoadBurst(Cells into, Spot from, int64_t bytes);
void StoreBurst(Spot to, Cells from, int64_t bytes, const Unset& cause);
void LoadOnce(const Call& call, const Operand& dst, Global src, const Transfer& transfer, const Padding& padding);
void StoreOnce(const Call& call, Global dst, const Operand& src, const Transfer& transfer);

// A copy on the chip with an end outside UB. ops/cube/ puts its own here as it is loaded.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization,cert-err58-cpp): it is a constant expression
inline void (*move_on_cube)(const Call& call, const Operand& dst, const Operand& src, const Transfer& transfer) =
    [](const Call& call, const Operand&, const Operand&, const Transfer&) { Lacks(call, CubeGap()); };

}  // namespace tilescope

#endif
