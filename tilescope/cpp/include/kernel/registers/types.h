// Registers, masks, the modes of their calls, and the ways to begin a vector function.
#ifndef TILESCOPE_KERNEL_REGISTER_TYPES_H
#define TILESCOPE_KERNEL_REGISTER_TYPES_H

#include <cstdint>
#include <type_traits>

#include "../vector/arithmetic.h"
#include "../vector/configs.h"
#include "../vector/reductions.h"
#include "../vector/selection.h"
#include "register_calls.h"

#define __no_simd_vf_fusion__
#define __VEC_SCOPE__                                                                                                 \
    if (const ::tilescope::VectorFunction tilescope_scope({::tilescope::Site::Here(), "a vector function"}); false) { \
    } else

template <auto function, typename... Arguments>
void asc_vf_call(Arguments&&... arguments) {
    const tilescope::VectorFunction scope(tilescope::Unplaced("a vector function"));
    function(arguments...);
}

namespace AscendC {

using ::asc_vf_call;
template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments) {
    asc_vf_call<function>(arguments...);
}

constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 2 * tilescope::kRegisterBytes;
using LogAlgo = LnAlgo;
using Log2Algo = LnAlgo;
using Log10Algo = LnAlgo;

enum class SpecialPurposeReg : uint8_t { AR };
template <SpecialPurposeReg>
int64_t GetSpr(TILESCOPE_SITE) {
    return tilescope::SqueezedBytes(TILESCOPE_CALL);
}
template <SpecialPurposeReg>
void ClearSpr(TILESCOPE_SITE) {
    tilescope::SqueezedBytes(TILESCOPE_CALL) = 0;
}

namespace Reg {

using AscendC::ClearSpr;
using AscendC::GetSpr;
using AscendC::ReduceType;

struct DefaultType {};
struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;
    tilescope::Register reg[REG_NUM];
};

struct MaskReg {
    using ActualT = uint8_t;
    static constexpr int REG_NUM = 1;
    tilescope::Register reg[1];
};

struct AddrReg {
    int64_t bytes = 0;
};
using UnalignReg = tilescope::PartBlock;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class RegLayout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace tilescope {

// The one of a call's template arguments that has the type of `usual`, or else that.
template <auto usual, auto... given>
inline constexpr auto kOption = [] {
    auto chosen = usual;
    [[maybe_unused]] const auto take = [&chosen](auto option) {
        if constexpr (std::is_same_v<decltype(option), decltype(usual)>) {
            chosen = option;
        }
    };
    (take(given), ...);
    return chosen;
}();

// `mode` is a MaskMergeMode, or points to a struct that has one.
template <auto mode>
inline constexpr bool kMerges = [] {
    if constexpr (std::is_pointer_v<decltype(mode)>) {
        return mode->mrgMode == AscendC::Reg::MaskMergeMode::MERGING;
    } else {
        return mode == AscendC::Reg::MaskMergeMode::MERGING;
    }
}();

template <auto mode>
inline constexpr bool kFlushes = [] {
    if constexpr (std::is_pointer_v<decltype(mode)>) {
        using Algorithm = decltype(mode->algo);
        return mode->algo == Algorithm::PRECISION_0ULP_FTZ_TRUE || mode->algo == Algorithm::PRECISION_1ULP_FTZ_TRUE;
    } else {
        return false;
    }
}();

}  // namespace tilescope

#define TILESCOPE_TYPE(T) typename T = DefaultType
#define TILESCOPE_MODE auto mode = MaskMergeMode::ZEROING
#define TILESCOPE_MASKED (::tilescope::LaneMask{mask.reg, ::tilescope::kMerges<mode>, ::tilescope::kFlushes<mode>})

#endif
