// Loads and stores between UB and registers. Each was once a form of DataCopy, and has that name too.
#ifndef TILESCOPE_KERNEL_REGISTER_MOVES_H
#define TILESCOPE_KERNEL_REGISTER_MOVES_H

#include <cstdint>
#include <type_traits>

#include "types.h"

namespace AscendC::Reg {

// The hexadecimal digits are those of a Distribution: its form, its size and its factor.
// clang-format off
enum class LoadDist : uint16_t {
    DIST_NORM = 0x001, DIST_BRC_B8 = 0x111, DIST_BRC_B16 = 0x121, DIST_BRC_B32 = 0x141,
    DIST_US_B8 = 0x211, DIST_US_B16 = 0x221, DIST_DS_B8 = 0x311, DIST_DS_B16 = 0x321,
    DIST_UNPACK_B8 = 0x412, DIST_UNPACK_B16 = 0x422, DIST_UNPACK_B32 = 0x442, DIST_UNPACK4_B8 = 0x414,
    DIST_BLK = 0x511, DIST_E2B_B16 = 0x621, DIST_E2B_B32 = 0x641,
    DIST_DINTLV_B8 = 0x711, DIST_DINTLV_B16 = 0x721, DIST_DINTLV_B32 = 0x741,
    DIST_BDINTLV = 0x800, DIST_SPLT4CHN_B8, DIST_SPLT2CHN_B8, DIST_SPLT2CHN_B16
};
enum class StoreDist : uint16_t {
    DIST_NORM = 0x001, DIST_NORM_B8 = 0x011, DIST_NORM_B16 = 0x021, DIST_NORM_B32 = 0x041,
    DIST_FIRST_ELEMENT_B8 = 0x111, DIST_FIRST_ELEMENT_B16 = 0x121, DIST_FIRST_ELEMENT_B32 = 0x141,
    DIST_PACK_B16 = 0x412, DIST_PACK_B32 = 0x422, DIST_PACK_B64 = 0x442, DIST_PACK4_B32 = 0x414,
    DIST_INTLV_B8 = 0x711, DIST_INTLV_B16 = 0x721, DIST_INTLV_B32 = 0x741,
    DIST_MRG4CHN_B8 = 0x800, DIST_MRG2CHN_B8, DIST_MRG2CHN_B16
};
// clang-format on
enum class MaskDist : uint8_t { DIST_NORM = 32, DIST_US = 16, DIST_DS = 64, DIST_PACK = 16 };  // bytes in UB
enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY = 1 };
enum class MemType : uint8_t { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

}  // namespace AscendC::Reg

namespace tilescope {

template <auto code>
inline constexpr Distribution kDistribution{static_cast<Distribution::Form>(static_cast<int>(code) / 256),
                                            static_cast<int>(code) / 16 % 16, static_cast<int>(code) % 16};
template <auto... options>
inline constexpr Distribution kLoading = kDistribution<kOption<AscendC::Reg::LoadDist::DIST_NORM, options...>>;
template <auto... options>
inline constexpr Distribution kStoring = kDistribution<kOption<AscendC::Reg::StoreDist::DIST_NORM, options...>>;
template <auto... options>
inline constexpr int kMaskBytes = static_cast<int>(kOption<AscendC::Reg::MaskDist::DIST_NORM, options...>);
template <auto... options>
inline constexpr bool kUpdates =
    kOption<AscendC::Reg::PostLiteral::POST_MODE_UPDATE, options...> == AscendC::Reg::PostLiteral::POST_MODE_UPDATE;

template <typename T>
T* BytesOn(T* pointer, int64_t bytes) {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

// The address to use. Post-update uses the pointer and then moves it; otherwise the step is only an offset.
template <bool updates, typename T>
T* Stepped(T*& pointer, int64_t bytes) {
    T* const before = pointer;
    if (!updates) {
        return BytesOn(before, bytes);
    }
    BeforeStepping(static_cast<void*>(&pointer), sizeof(void*));
    pointer = BytesOn(before, bytes);
    return before;
}

}  // namespace tilescope

namespace AscendC::Reg {

template <typename T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0, uint16_t index2 = 0,
                      uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
    const uint32_t offset = (index0 * stride0) + (index1 * stride1) + (index2 * stride2) + (index3 * stride3);
    return {static_cast<int32_t>(offset) * int64_t{sizeof(T)}};
}

#define TILESCOPE_MOVE                            \
    template <TILESCOPE_TYPE(T), auto... options> \
    void
#define TILESCOPE_STEPPED(pointer, bytes) tilescope::Stepped<tilescope::kUpdates<options...>>(pointer, bytes)
#define TILESCOPE_ELEMENTS(count) ((count) * int64_t{sizeof(T)})
#define TILESCOPE_LOAD(...) LoadRegister(TILESCOPE_CALL, tilescope::kLoading<options...>, __VA_ARGS__)
#define TILESCOPE_STORE(dst, ...) \
    StoreRegister(TILESCOPE_CALL, tilescope::kStoring<options...>, dst, *mask.reg, __VA_ARGS__)

#define TILESCOPE_LOADS(Name)                                                                                          \
    TILESCOPE_MOVE Name(tilescope::Vector dst, T* src, AddrReg offset = {}, TILESCOPE_SITE) {                          \
        TILESCOPE_LOAD(tilescope::BytesOn(src, offset.bytes), dst);                                                    \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(tilescope::Vector dst, T*& src, int32_t step, TILESCOPE_SITE) {                                \
        TILESCOPE_LOAD(TILESCOPE_STEPPED(src, TILESCOPE_ELEMENTS(step)), dst);                                         \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(tilescope::Vector dst0, tilescope::Vector dst1, T* src, AddrReg offset = {}, TILESCOPE_SITE) { \
        TILESCOPE_LOAD(tilescope::BytesOn(src, offset.bytes), dst0, dst1);                                             \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(tilescope::Vector dst0, tilescope::Vector dst1, T*& src, int32_t step, TILESCOPE_SITE) {       \
        TILESCOPE_LOAD(TILESCOPE_STEPPED(src, TILESCOPE_ELEMENTS(step)), dst0, dst1);                                  \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(tilescope::Vector dst, T* src, uint32_t blockStride, const MaskReg& mask, TILESCOPE_SITE) {    \
        LoadBlocks(TILESCOPE_CALL, src, blockStride, *mask.reg, dst);                                                  \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(tilescope::Vector dst, T*& src, uint32_t blockStride, int32_t repeatStride,                    \
                        const MaskReg& mask, TILESCOPE_SITE) {                                                         \
        LoadBlocks(TILESCOPE_CALL, TILESCOPE_STEPPED(src, repeatStride * int64_t{32}), blockStride, *mask.reg, dst);   \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(MaskReg& mask, T* src, AddrReg offset = {}, TILESCOPE_SITE) {                                  \
        LoadMask(TILESCOPE_CALL, tilescope::BytesOn(src, offset.bytes), tilescope::kMaskBytes<options...>, *mask.reg); \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(MaskReg& mask, T*& src, int32_t bytes, TILESCOPE_SITE) {                                       \
        LoadMask(TILESCOPE_CALL, TILESCOPE_STEPPED(src, bytes), tilescope::kMaskBytes<options...>, *mask.reg);         \
    }
TILESCOPE_LOADS(LoadAlign)
TILESCOPE_LOADS(DataCopy)
#undef TILESCOPE_LOADS

#define TILESCOPE_STORES(Name)                                                                                         \
    TILESCOPE_MOVE Name(T* dst, tilescope::Vector src, const MaskReg& mask, TILESCOPE_SITE) {                          \
        TILESCOPE_STORE(dst, src);                                                                                     \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(T* dst, tilescope::Vector src, AddrReg offset, const MaskReg& mask, TILESCOPE_SITE) {          \
        TILESCOPE_STORE(tilescope::BytesOn(dst, offset.bytes), src);                                                   \
    }                                                                                                                  \
    template <TILESCOPE_TYPE(T), PostLiteral post, auto... options>                                                    \
    void Name(T*& dst, tilescope::Vector src, int32_t step, const MaskReg& mask, TILESCOPE_SITE) {                     \
        TILESCOPE_STORE(tilescope::Stepped<tilescope::kUpdates<post>>(dst, TILESCOPE_ELEMENTS(step)), src);            \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(T* dst, tilescope::Vector src0, tilescope::Vector src1, const MaskReg& mask, TILESCOPE_SITE) { \
        TILESCOPE_STORE(dst, src0, src1);                                                                              \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(T* dst, tilescope::Vector src0, tilescope::Vector src1, AddrReg offset, const MaskReg& mask,   \
                        TILESCOPE_SITE) {                                                                              \
        TILESCOPE_STORE(tilescope::BytesOn(dst, offset.bytes), src0, src1);                                            \
    }                                                                                                                  \
    template <TILESCOPE_TYPE(T), DataCopyMode>                                                                         \
    void Name(T* dst, tilescope::Vector src, uint32_t blockStride, const MaskReg& mask, TILESCOPE_SITE) {              \
        StoreBlocks(TILESCOPE_CALL, dst, blockStride, *mask.reg, src);                                                 \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(T*& dst, tilescope::Vector src, uint32_t blockStride, int32_t repeatStride,                    \
                        const MaskReg& mask, TILESCOPE_SITE) {                                                         \
        StoreBlocks(TILESCOPE_CALL, TILESCOPE_STEPPED(dst, repeatStride * int64_t{32}), blockStride, *mask.reg, src);  \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(T* dst, const MaskReg& mask, AddrReg offset = {}, TILESCOPE_SITE) {                            \
        StoreMask(TILESCOPE_CALL, tilescope::BytesOn(dst, offset.bytes), tilescope::kMaskBytes<options...>,            \
                  *mask.reg);                                                                                          \
    }                                                                                                                  \
    TILESCOPE_MOVE Name(T*& dst, const MaskReg& mask, int32_t bytes, TILESCOPE_SITE) {                                 \
        StoreMask(TILESCOPE_CALL, TILESCOPE_STEPPED(dst, bytes), tilescope::kMaskBytes<options...>, *mask.reg);        \
    }
TILESCOPE_STORES(StoreAlign)
TILESCOPE_STORES(DataCopy)
#undef TILESCOPE_STORES

#define TILESCOPE_UNALIGNED(Load, Store)                                                                             \
    TILESCOPE_MOVE Load##Pre(UnalignReg& part, T* src, AddrReg offset = {}, TILESCOPE_SITE) {                        \
        PrepareUnaligned(TILESCOPE_CALL, part, tilescope::BytesOn(src, offset.bytes));                               \
    }                                                                                                                \
    TILESCOPE_MOVE Load(tilescope::Vector dst, UnalignReg& part, T* src, TILESCOPE_SITE) {                           \
        LoadUnaligned(TILESCOPE_CALL, part, src, 0, dst);                                                            \
    }                                                                                                                \
    TILESCOPE_MOVE Load(tilescope::Vector dst, UnalignReg& part, T*& src, int32_t step, TILESCOPE_SITE) {            \
        LoadUnaligned(TILESCOPE_CALL, part, TILESCOPE_STEPPED(src, TILESCOPE_ELEMENTS(step)),                        \
                      TILESCOPE_ELEMENTS(step), dst);                                                                \
    }                                                                                                                \
    TILESCOPE_MOVE Load(tilescope::Vector dst, UnalignReg& part, T* src, AddrReg offset, int32_t step,               \
                        TILESCOPE_SITE) {                                                                            \
        LoadUnaligned(TILESCOPE_CALL, part, tilescope::BytesOn(src, offset.bytes), TILESCOPE_ELEMENTS(step), dst);   \
    }                                                                                                                \
    TILESCOPE_MOVE Store(T*& dst, tilescope::Vector src, UnalignReg& part, uint32_t count, TILESCOPE_SITE) {         \
        StoreUnaligned(TILESCOPE_CALL, part, TILESCOPE_STEPPED(dst, TILESCOPE_ELEMENTS(count)),                      \
                       TILESCOPE_ELEMENTS(count), src);                                                              \
    }                                                                                                                \
    TILESCOPE_MOVE Store(T* dst, tilescope::Vector src, UnalignReg& part, AddrReg offset, TILESCOPE_SITE) {          \
        StoreUnaligned(TILESCOPE_CALL, part, tilescope::BytesOn(dst, offset.bytes), tilescope::kRegisterBytes, src); \
    }                                                                                                                \
    TILESCOPE_MOVE Store(T* dst, tilescope::Vector src, UnalignReg& part, TILESCOPE_SITE) {                          \
        StoreSqueezed(TILESCOPE_CALL, part, dst, tilescope::kUpdates<options...>, src);                              \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void Store(T*& dst, MaskReg& mask, UnalignReg& part, TILESCOPE_SITE) {                                           \
        constexpr int bytes = 32 / sizeof(T);                                                                        \
        StoreMaskUnaligned(TILESCOPE_CALL, part, tilescope::Stepped<true>(dst, bytes), bytes, *mask.reg);            \
    }                                                                                                                \
    TILESCOPE_MOVE Store##Post(T*& dst, UnalignReg& part, int32_t step, TILESCOPE_SITE) {                            \
        TILESCOPE_STEPPED(dst, TILESCOPE_ELEMENTS(step));                                                            \
        FinishUnaligned(TILESCOPE_CALL, part);                                                                       \
    }                                                                                                                \
    TILESCOPE_MOVE Store##Post(T* /*dst*/, UnalignReg& part, AddrReg /*offset*/ = {}, TILESCOPE_SITE) {              \
        FinishUnaligned(TILESCOPE_CALL, part);                                                                       \
    }
TILESCOPE_UNALIGNED(LoadUnAlign, StoreUnAlign)
TILESCOPE_UNALIGNED(DataCopyUnAlign, DataCopyUnAlign)
#undef TILESCOPE_UNALIGNED

TILESCOPE_MOVE Load(tilescope::Vector dst, T* src, TILESCOPE_SITE) {
    UnalignReg part;
    PrepareUnaligned(TILESCOPE_CALL, part, src);
    LoadUnaligned(TILESCOPE_CALL, part, src, 0, dst);
}
TILESCOPE_MOVE Store(T* dst, tilescope::Vector src, uint32_t count = UINT32_MAX, TILESCOPE_SITE) {
    UnalignReg part;
    StoreUnaligned(TILESCOPE_CALL, part, dst, TILESCOPE_ELEMENTS(count), src);
    FinishUnaligned(TILESCOPE_CALL, part);
}

#define TILESCOPE_INDEXED(Old)                                                                                         \
    template <TILESCOPE_TYPE(T), typename U, TILESCOPE_TYPE(Index)>                                                    \
    void Old##Gather(tilescope::Vector dst, U* base, tilescope::Vector indices, const MaskReg& mask, TILESCOPE_SITE) { \
        GatherElements(TILESCOPE_CALL, base, sizeof(U), indices, *mask.reg, dst);                                      \
    }                                                                                                                  \
    TILESCOPE_MOVE Old##GatherB(tilescope::Vector dst, T* base, tilescope::Vector offsets, const MaskReg& mask,        \
                                TILESCOPE_SITE) {                                                                      \
        GatherBlocks(TILESCOPE_CALL, base, offsets, *mask.reg, dst);                                                   \
    }                                                                                                                  \
    template <TILESCOPE_TYPE(T), TILESCOPE_TYPE(Index)>                                                                \
    void Old##Scatter(T* base, tilescope::Vector src, tilescope::Vector indices, const MaskReg& mask,                  \
                      TILESCOPE_SITE) {                                                                                \
        ScatterElements(TILESCOPE_CALL, base, indices, *mask.reg, src);                                                \
    }
TILESCOPE_INDEXED()
TILESCOPE_INDEXED(DataCopy)
#undef TILESCOPE_INDEXED

#undef TILESCOPE_STORE
#undef TILESCOPE_LOAD
#undef TILESCOPE_ELEMENTS
#undef TILESCOPE_STEPPED
#undef TILESCOPE_MOVE

// Only waits between vector accesses are followed.
template <MemType first, MemType then>
void LocalMemBar(TILESCOPE_SITE) {
    constexpr bool waits = first == MemType::VEC_STORE || first == MemType::VEC_ALL;
    tilescope::AwaitStores(TILESCOPE_CALL, waits && (then == MemType::VEC_LOAD || then == MemType::VEC_ALL),
                           waits && (then == MemType::VEC_STORE || then == MemType::VEC_ALL));
    if ((first == MemType::VEC_LOAD || first == MemType::VEC_ALL) &&
        (then == MemType::VEC_STORE || then == MemType::VEC_ALL)) {
        tilescope::AwaitLoads();
    }
}

}  // namespace AscendC::Reg

#endif
