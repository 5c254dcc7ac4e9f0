// Forms that the reference has dropped, and that CANN's headers and its own operators still have.
#ifndef TILESCOPE_KERNEL_CUBE_EARLIER_FORMS_H
#define TILESCOPE_KERNEL_CUBE_EARLIER_FORMS_H

#include <cstdint>

#include "mmad.h"

enum addr_cal_mode_t : uint8_t { inc, dec };  // LoadData2DParams::addrMode

namespace AscendC {

struct QuantParams {
    QuantMode_t quantPre;
    uint64_t deqScalar;

    constexpr QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}
};

struct Nz2NdParams {
    bool nz2ndEn;
    tilescope::Field<uint16_t> ndNum, srcNdStride, dstNdStride, originalNSize;

    constexpr Nz2NdParams(bool to_nd = false, int64_t matrices = 1, int64_t src_stride = 0, int64_t dst_stride = 0,
                          int64_t columns = 0)
        : nz2ndEn(to_nd), ndNum(matrices), srcNdStride(src_stride), dstNdStride(dst_stride), originalNSize(columns) {}
};

// A burst is 16 columns of all rows, measured in blocks of L0C. The strides are gaps, but for an ND destination's.
template <typename T = int32_t>
struct FixpipeParams {
    tilescope::Field<uint16_t> cburstNum, burstLen, srcStride;
    tilescope::Field<uint32_t> dstStride;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;

    constexpr FixpipeParams(int64_t bursts = 1, int64_t length = 1, int64_t src_gap = 0, int64_t dst_gap = 0)
        : cburstNum(bursts), burstLen(length), srcStride(src_gap), dstStride(dst_gap) {}
};

}  // namespace AscendC

namespace tilescope::cube {

template <typename T, typename Sum>
Drain DrainOf(const AscendC::FixpipeParams<Sum>& params, const Place& scales = {}) {
    const AscendC::Nz2NdParams& nd = params.nz2ndParams;
    const int64_t blocks = params.burstLen;
    const int64_t rows = blocks / 2;
    const int64_t dst_stride = params.dstStride;
    const AscendC::FixpipeParamsV220 today(
        nd.nz2ndEn ? int64_t{nd.originalNSize} : int64_t{params.cburstNum} * 16, rows,
        (int64_t{params.srcStride} + ((rows + 15) / 16)) * 16,
        dst_stride + (nd.nz2ndEn ? 0 : blocks * int64_t{sizeof(T)} / 4), params.reluEn, params.quantParams.quantPre,
        static_cast<int64_t>(params.quantParams.deqScalar), nd.ndNum, nd.srcNdStride, nd.dstNdStride, params.unitFlag);
    return DrainOf(today, nd.nz2ndEn ? AscendC::CO2Layout::ROW_MAJOR : AscendC::CO2Layout::NZ, scales);
}

}  // namespace tilescope::cube

namespace AscendC {

#define TILESCOPE_FIXPIPE(Target)                                                                                   \
    template <typename T, typename U>                                                                               \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParams<U>& params, TILESCOPE_SITE) { \
        tilescope::cube::DrainSums(TILESCOPE_CALL, dst, tilescope::cube::ElementOf<T>(), src,                       \
                                   tilescope::cube::DrainOf<T>(params));                                            \
    }                                                                                                               \
    template <typename T, typename U>                                                                               \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,              \
                 const FixpipeParams<U>& params, TILESCOPE_SITE) {                                                  \
        tilescope::cube::DrainSums(TILESCOPE_CALL, dst, tilescope::cube::ElementOf<T>(), src,                       \
                                   tilescope::cube::DrainOf<T>(params, scales.place));                              \
    }
TILESCOPE_FIXPIPE(GlobalTensor)
TILESCOPE_FIXPIPE(LocalTensor)
#undef TILESCOPE_FIXPIPE

}  // namespace AscendC

#endif
