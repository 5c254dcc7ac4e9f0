// The tilings of high-level calls, which the host fills and the kernel passes on. Only their shapes matter on a CPU.
// The fields that divide the work on a device keep their room but have no names, so that nothing reads a wrong value.
#pragma once

#include <cstdint>

#define TILESCOPE_FIELD(name)                              \
    uint32_t name = 0;                                     \
    constexpr uint32_t get_##name() const { return name; } \
    constexpr void set_##name(uint32_t value) { name = value; }

namespace AscendC::tiling {

// Kernels fill this one themselves, so it has all its fields.
struct SoftMaxTiling {
    TILESCOPE_FIELD(srcM)
    TILESCOPE_FIELD(srcK)
    TILESCOPE_FIELD(srcSize)
    uint32_t outMaxM = 0, outMaxK = 0, outMaxSize = 0, splitM = 0, splitK = 0, splitSize = 0, reduceM = 0, reduceK = 0;
    uint32_t reduceSize = 0, rangeM = 0, tailM = 0, tailSplitSize = 0, tailReduceSize = 0;
};

struct LogSoftMaxTiling : SoftMaxTiling {};

struct RmsNormTiling {
    TILESCOPE_FIELD(bLength)
    TILESCOPE_FIELD(sLength)
    TILESCOPE_FIELD(hLength)
    TILESCOPE_FIELD(originalHLength)
    float reciprocalOfHLength = 0;
    // Kernels may fill this one too. The host's function makes it one round.
    uint32_t mainBshLength = 0, mainBsLength = 0, mainBsLengthAlign = 0, loopRound = 0, inputTailPos = 0;
    uint32_t tailBshLength = 0, tailBsLength = 0;
};

struct LayerNormTiling {
    TILESCOPE_FIELD(bLength)
    TILESCOPE_FIELD(sLength)
    TILESCOPE_FIELD(hLength)
    TILESCOPE_FIELD(originalHLength)
    uint32_t unnamed[22] = {};
};

struct DeepNormTiling : LayerNormTiling {};
struct LayerNormGradTiling : LayerNormTiling {};
struct LayerNormGradBetaTiling : LayerNormTiling {};

struct LayerNormSeparateTiling {
    TILESCOPE_FIELD(aLength)
    TILESCOPE_FIELD(rLength)
    uint32_t unnamed[24] = {};
};

struct GroupNormTiling {
    TILESCOPE_FIELD(n)
    TILESCOPE_FIELD(c)
    TILESCOPE_FIELD(hw)
    TILESCOPE_FIELD(g)
    TILESCOPE_FIELD(d)
    uint32_t unnamed[25] = {};
};

struct TopkTiling {
    uint32_t unnamed[28] = {};
};

// The reference gives no fields for these two.
struct PadTiling {
    uint32_t rows = 0;
    uint32_t pitch = 0;
    uint32_t columns = 0;
};
struct UnPadTiling {
    uint32_t rows = 0;
    uint32_t pitch = 0;
};

}  // namespace AscendC::tiling

#undef TILESCOPE_FIELD

namespace AscendC {

enum class ReducePattern : uint8_t { AR, RA, R, ARA, ARAR, ARARA, RAR, RARA };

enum class SortType : uint8_t { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
    bool hasSrcIndex = false;
    bool hasDstIndex = false;
};

enum TopKMode : uint8_t { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo : uint8_t { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder : uint8_t { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
    TopKAlgo algo = TopKAlgo::MERGE_SORT;
    TopKOrder order = TopKOrder::UNSET;
    bool sorted = true;
};

}  // namespace AscendC
