// How vector calls step through their operands: repeats, strides and the mask register.
#ifndef TILESCOPE_KERNEL_REPEATS_H
#define TILESCOPE_KERNEL_REPEATS_H

#include <cstdint>

#include "../core/runtime_calls.h"
#include "configs.h"
#include "terms.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
enum class MaskMode : uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
    tilescope::Field<uint16_t> dstBlkStride{1};
    tilescope::Field<uint16_t> srcBlkStride{1};
    tilescope::Field<uint8_t> dstRepStride{8};
    tilescope::Field<uint8_t> srcRepStride{8};
    uint32_t blockNumber = 8;  // this and the rest are reserved
    bool repeatStrideMode = false;
    bool strideSizeMode = false;
    bool halfBlock = false;

    constexpr UnaryRepeatParams() = default;
    TILESCOPE_LATE
    constexpr UnaryRepeatParams(TILESCOPE_DECLARED(uint16_t) dst_block, TILESCOPE_DECLARED(uint16_t) src_block,
                                TILESCOPE_DECLARED(uint8_t) dst_repeat, TILESCOPE_DECLARED(uint8_t) src_repeat,
                                bool half_block = false)
        : dstBlkStride(dst_block),
          srcBlkStride(src_block),
          dstRepStride(dst_repeat),
          srcRepStride(src_repeat),
          halfBlock(half_block) {}
};

struct BinaryRepeatParams {
    tilescope::Field<uint8_t> dstBlkStride{1};
    tilescope::Field<uint8_t> src0BlkStride{1};
    tilescope::Field<uint8_t> src1BlkStride{1};
    tilescope::Field<uint8_t> dstRepStride{8};
    tilescope::Field<uint8_t> src0RepStride{8};
    tilescope::Field<uint8_t> src1RepStride{8};
    uint32_t blockNumber = 8;  // this and the rest are reserved
    bool repeatStrideMode = false;
    bool strideSizeMode = false;

    constexpr BinaryRepeatParams() = default;
    TILESCOPE_LATE
    constexpr BinaryRepeatParams(TILESCOPE_DECLARED(uint8_t) dst_block, TILESCOPE_DECLARED(uint8_t) src0_block,
                                 TILESCOPE_DECLARED(uint8_t) src1_block, TILESCOPE_DECLARED(uint8_t) dst_repeat,
                                 TILESCOPE_DECLARED(uint8_t) src0_repeat, TILESCOPE_DECLARED(uint8_t) src1_repeat)
        : dstBlkStride(dst_block),
          src0BlkStride(src0_block),
          src1BlkStride(src1_block),
          dstRepStride(dst_repeat),
          src0RepStride(src0_repeat),
          src1RepStride(src1_repeat) {}
};

struct CopyRepeatParams {
    tilescope::Field<uint16_t> dstStride{1};
    tilescope::Field<uint16_t> srcStride{1};
    tilescope::Field<uint16_t> dstRepeatSize{8};
    tilescope::Field<uint16_t> srcRepeatSize{8};

    constexpr CopyRepeatParams() = default;
    TILESCOPE_LATE
    constexpr CopyRepeatParams(TILESCOPE_DECLARED(uint16_t) dst_block, TILESCOPE_DECLARED(uint16_t) src_block,
                               TILESCOPE_DECLARED(uint16_t) dst_repeat, TILESCOPE_DECLARED(uint16_t) src_repeat)
        : dstStride(dst_block), srcStride(src_block), dstRepeatSize(dst_repeat), srcRepeatSize(src_repeat) {}
};

inline void SetMaskCount(TILESCOPE_SITE) { tilescope::SetCounterMode(TILESCOPE_CALL, true); }
inline void SetMaskNorm(TILESCOPE_SITE) { tilescope::SetCounterMode(TILESCOPE_CALL, false); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, TILESCOPE_SITE) {
    const uint64_t words[2] = {low, high};
    tilescope::SetLaneMask(TILESCOPE_CALL, words);
}
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes, TILESCOPE_SITE) {
    const uint64_t words[2] = {static_cast<uint64_t>(lanes), 0};
    tilescope::SetLaneMask(TILESCOPE_CALL, mode == MaskMode::COUNTER ? tilescope::Mask(words) : tilescope::Mask(lanes));
}
inline void ResetMask(TILESCOPE_SITE) { SetVectorMask<uint8_t>(UINT64_MAX, UINT64_MAX, site); }

}  // namespace AscendC

inline void set_mask_count(TILESCOPE_SITE) { AscendC::SetMaskCount(site); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low, TILESCOPE_SITE) {
    AscendC::SetVectorMask<uint8_t>(high, low, site);
}

namespace tilescope {

inline Lanes Repeats(bool sets_mask, Mask mask, int64_t times, const AscendC::UnaryRepeatParams& params) {
    const Strides source{params.srcBlkStride.Unchecked(),
                         params.srcRepStride.Unchecked()};  // whichever operand is the tensor
    return Repeats(sets_mask, mask, As<uint8_t>(times),
                   {params.dstBlkStride.Unchecked(), params.dstRepStride.Unchecked()}, source, source);
}

inline Lanes Repeats(bool sets_mask, Mask mask, int64_t times, const AscendC::BinaryRepeatParams& params) {
    return Repeats(sets_mask, mask, As<uint8_t>(times),
                   {params.dstBlkStride.Unchecked(), params.dstRepStride.Unchecked()},
                   {params.src0BlkStride.Unchecked(), params.src0RepStride.Unchecked()},
                   {params.src1BlkStride.Unchecked(), params.src1RepStride.Unchecked()});
}

}  // namespace tilescope

// A call's count form and its repeat form. `head`, `parameters` and `operands` are lists in parentheses.
#define TILESCOPE_COUNT_FORM(Name, op, head, sets_mask, parameters, operands)                     \
    template <TILESCOPE_UNWRAP head>                                                              \
    void Name(TILESCOPE_UNWRAP parameters, int64_t count, TILESCOPE_SITE) {                       \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Count(count, sets_mask), \
                           TILESCOPE_UNWRAP operands);                                            \
    }
#define TILESCOPE_REPEAT_FORM(Name, op, Params, head, parameters, operands)                                            \
    template <TILESCOPE_UNWRAP head>                                                                                   \
    void Name(TILESCOPE_UNWRAP parameters, tilescope::Mask mask, int64_t repeatTime, const Params& params,             \
              TILESCOPE_SITE) {                                                                                        \
        tilescope::Compute(TILESCOPE_CALL, tilescope::Op::op, tilescope::Repeats(isSetMask, mask, repeatTime, params), \
                           TILESCOPE_UNWRAP operands);                                                                 \
    }
#define TILESCOPE_BOTH_FORMS(Name, op, Params, types, parameters, operands)                                        \
    TILESCOPE_COUNT_FORM(Name, op, (TILESCOPE_UNWRAP types, TILESCOPE_ANY_CONFIG), true, parameters, operands)     \
    TILESCOPE_REPEAT_FORM(Name, op, Params, (TILESCOPE_UNWRAP types, bool isSetMask = true, TILESCOPE_ANY_CONFIG), \
                          parameters, operands)

#endif
