// TCubeTiling. CANN has a plain struct and a class with accessors; here one type is both, so it has one layout.
#ifndef TILESCOPE_KERNEL_CUBE_TILING_H
#define TILESCOPE_KERNEL_CUBE_TILING_H

#include <cstddef>
#include <cstdint>
#include <cstring>

// clang-format off
#define TILESCOPE_CUBE_TILING_FIELDS(F)                                                                                \
    F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) F(baseK)       \
    F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) F(shareMode) F(shareL1Size)       \
    F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) F(stepKa) F(stepKb)             \
    F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C)                                                   \
    F(ALayoutInfoB) F(ALayoutInfoS) F(ALayoutInfoN) F(ALayoutInfoG) F(ALayoutInfoD)                                    \
    F(BLayoutInfoB) F(BLayoutInfoS) F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD)                                    \
    F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) F(CLayoutInfoG) F(CLayoutInfoS2) F(BatchNum) F(mxTypePara)
// clang-format on

namespace AscendC::tiling {

struct alignas(8) TCubeTiling {
#define TILESCOPE_FIELD(name)                          \
    int32_t name = 0;                                  \
    void set_##name(int32_t value) { (name) = value; } \
    int32_t get_##name() const { return name; }
    TILESCOPE_CUBE_TILING_FIELDS(TILESCOPE_FIELD)
#undef TILESCOPE_FIELD

    static size_t GetDataSize() { return sizeof(TCubeTiling); }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (sizeof(*this) <= capacity) {
            std::memcpy(buffer, this, sizeof(*this));
        }
    }
};

}  // namespace AscendC::tiling

// NOLINTBEGIN(misc-unused-using-decls)
using AscendC::tiling::TCubeTiling;
namespace optiling {
using AscendC::tiling::TCubeTiling;
}
// NOLINTEND(misc-unused-using-decls)

#endif
