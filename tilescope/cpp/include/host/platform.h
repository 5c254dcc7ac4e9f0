// The chip, as the case gives it: its vector cores and UB. The other sizes are those of its family.
#pragma once

#include <cstdint>
#include <string>

enum class NpuArch : uint32_t {  // NOLINT(performance-enum-size): tiling structs may hold one
    DAV_1001 = 1001,
    DAV_2002 = 2002,
    DAV_2102 = 2102,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3003 = 3003,
    DAV_3102 = 3102,
    DAV_3113 = 3113,
    DAV_3510 = 3510,
    DAV_5102 = 5102,
    DAV_RESV = 0xFFFF,
};

namespace fe {

enum class LocalMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
  public:
    NpuArch arch = NpuArch::DAV_2201;
    uint32_t vectorCores = 0;
    uint64_t ubBytes = 0;

    bool HasSeparateCores() const { return arch == NpuArch::DAV_2201 || arch == NpuArch::DAV_3510; }
    uint32_t GetCoreNum() const { return vectorCores; }
    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "AiCore" && HasSeparateCores() ? (vectorCores + 1) / 2 : vectorCores;
    }
    void GetLocalMemSize(LocalMemType memory, uint64_t& size) const;
};

}  // namespace fe

namespace tilescope::host {
fe::PlatFormInfos& Platform();
}

namespace platform_ascendc {

enum class CoreMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize : uint8_t { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion : int32_t {  // NOLINT(cert-int09-c): one chip has two names
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_95 = ASCEND950,
    ASCEND910_55,
    ASCEND910_93,  // never reported: an A3 calls itself a 910B
    AS31XM1,
    ASCEND031,
    ASCEND035,
    ASCEND310,
    ASCEND610,
    ASCEND610LITE,
    BS9SX1A,
    MC62CM12A,
    KIRINX90,
    KIRIN9030,
    RESERVED_VERSION = 99999,
};

class PlatformAscendC {
  public:
    explicit PlatformAscendC(const fe::PlatFormInfos* /*info*/) {}

    uint32_t GetCoreNum() const { return Info().vectorCores; }
    uint32_t GetCoreNumAiv() const { return Info().vectorCores; }
    uint32_t GetCoreNumAic() const { return Info().GetCoreNumByType("AiCore"); }
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t GetVecRegLen() const { return 256; }
    NpuArch GetCurNpuArch() const { return Info().arch; }
    SocVersion GetSocVersion() const;
    uint32_t GetLibApiWorkSpaceSize() const { return (Info().HasSeparateCores() ? 16U : 2U) << 20U; }

    void ReserveLocalMemory(ReservedSize size) { reserved_ = uint64_t{8192} << static_cast<unsigned>(size); }
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const {
        Info().GetLocalMemSize(static_cast<fe::LocalMemType>(memory), size);
        if (memory == CoreMemType::UB) {
            size -= size < reserved_ ? size : reserved_;
        }
    }

    // Where each Cube core comes with several vector cores, a block is one such group.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        if (cubeCores == 0 || cubeCores > vectorCores) {
            return slices;
        }
        const uint32_t group = vectorCores / cubeCores;
        return (slices + group - 1) / group;
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
        return CalcTschNumBlocks(slices, cubeCores, vectorCores);
    }

  private:
    static const fe::PlatFormInfos& Info() { return tilescope::host::Platform(); }

    uint64_t reserved_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* /*soc*/ = nullptr) {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
