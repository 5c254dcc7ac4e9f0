// Facts about dtypes, formats and chips.
#include "host/platform.h"
#include "host/types.h"

namespace ge {
namespace {

struct Known {
    const char* name;
    int code;
    int bits;
};

#define DTYPE(name, code, bits) {#name, code, bits},
#define FORMAT(name, code) {#name, code, 0},
constexpr Known kDtypes[] = {TILESCOPE_HOST_DTYPES(DTYPE)};
constexpr Known kFormats[] = {TILESCOPE_HOST_FORMATS(FORMAT)};
#undef DTYPE
#undef FORMAT

template <size_t N>
Known Find(const Known (&table)[N], int code, const char* otherwise) {
    for (const Known& known : table) {
        if (known.code == code) {
            return known;
        }
    }
    return {otherwise, code, 0};
}

int BitsOf(DataType type) { return Find(kDtypes, type, "").bits; }

}  // namespace

int GetSizeByDataType(DataType type) {
    const int bits = BitsOf(type);
    if (bits == 0) {
        return -1;
    }
    return bits % 8 == 0 ? bits / 8 : kDataTypeSizeBitOffset + bits;
}

int64_t GetSizeInBytes(int64_t elements, DataType type) {
    int64_t bits = 0;
    if (elements < 0 || BitsOf(type) == 0 || __builtin_mul_overflow(elements, BitsOf(type), &bits)) {
        return -1;
    }
    return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length) {
    if (BitsOf(type) == 0) {
        return false;
    }
    length = static_cast<uint32_t>(GetSizeByDataType(type));
    return true;
}

std::string TypeUtils::DataTypeToSerialString(DataType type) { return Find(kDtypes, type, "DT_UNDEFINED").name; }

const char* GetFormatName(Format format) { return Find(kFormats, format, "FORMAT_RESERVED").name + sizeof "FORMAT"; }

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

}  // namespace ge

// A vector kernel has no use for the sizes but UB's, so the others are the 910B's on every chip.
void fe::PlatFormInfos::GetLocalMemSize(LocalMemType memory, uint64_t& size) const {
    constexpr uint64_t kKiB = 1024;
    const uint64_t sizes[] = {
        64 * kKiB, 64 * kKiB, 128 * kKiB, 512 * kKiB, 192 * kKiB * kKiB, ubBytes, 64 * kKiB * kKiB * kKiB};
    size = memory < LocalMemType::RESERVED ? sizes[static_cast<size_t>(memory)] : 0;
}

platform_ascendc::SocVersion platform_ascendc::PlatformAscendC::GetSocVersion() const {
    switch (GetCurNpuArch()) {
        case NpuArch::DAV_2002:
            return SocVersion::ASCEND310P;
        case NpuArch::DAV_3002:
            return SocVersion::ASCEND310B;
        case NpuArch::DAV_3510:
            return SocVersion::ASCEND950;
        default:
            return SocVersion::ASCEND910B;
    }
}
