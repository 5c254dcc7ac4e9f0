// What the high-level calls share.
#ifndef TILESCOPE_KERNEL_HIGH_LEVEL_H
#define TILESCOPE_KERNEL_HIGH_LEVEL_H

#include <cstdint>

#include "../../host/call_tilings.h"
#include "../core/tensors.h"
#include "../vector/repeats.h"
#include "row_calls.h"

namespace tilescope {

inline Operand If(bool wanted, const Operand& operand) { return wanted ? operand : Operand(); }

}  // namespace tilescope

// clang-format off
using AscendC::tiling::GroupNormTiling, AscendC::tiling::LayerNormSeparateTiling, AscendC::tiling::LayerNormTiling,
      AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::PadTiling, AscendC::tiling::RmsNormTiling,
      AscendC::tiling::SoftMaxTiling, AscendC::tiling::TopkTiling, AscendC::tiling::UnPadTiling,
      AscendC::tiling::DeepNormTiling, AscendC::tiling::LayerNormGradTiling, AscendC::tiling::LayerNormGradBetaTiling;

namespace AscendC {
using ::GroupNormTiling, ::LayerNormSeparateTiling, ::LayerNormTiling, ::LogSoftMaxTiling, ::PadTiling, ::RmsNormTiling,
      ::SoftMaxTiling, ::TopkTiling, ::UnPadTiling, ::DeepNormTiling, ::LayerNormGradTiling, ::LayerNormGradBetaTiling;
}
// clang-format on

#endif
