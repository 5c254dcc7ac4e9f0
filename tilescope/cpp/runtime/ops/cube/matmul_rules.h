// The rules of a TCubeTiling: those of its reference page that the vendor's own plans keep.
#ifndef TILESCOPE_RUNTIME_MATMUL_RULES_H
#define TILESCOPE_RUNTIME_MATMUL_RULES_H

#include "cube.h"

namespace tilescope::cube {

// Each is false if no work can be done. That buffers fit their memories is judged from the buffers.
bool CheckTiling(int site, const MatmulState& state);
bool CheckInputs(int site, const MatmulState& state);

}  // namespace tilescope::cube

#endif
