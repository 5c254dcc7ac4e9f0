// Statuses, dtypes and formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "codes.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
using float64_t = double;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NULL_PTR = GRAPH_FAILED;  // the reference gives it no number
constexpr Status SUCCESS = GRAPH_SUCCESS;
constexpr Status FAILED = GRAPH_FAILED;
constexpr Status PARAM_INVALID = GRAPH_PARAM_INVALID;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define TILESCOPE_ENUMERATOR(name, code, ...) name = (code),
#define TILESCOPE_FORMAT_ENUMERATOR(name, code) name = (code),
// NOLINTBEGIN(performance-enum-size): tiling structs may hold these
enum DataType : int32_t { TILESCOPE_HOST_DTYPES(TILESCOPE_ENUMERATOR) };
enum Format : int32_t { TILESCOPE_HOST_FORMATS(TILESCOPE_FORMAT_ENUMERATOR) };
// NOLINTEND(performance-enum-size)
#undef TILESCOPE_ENUMERATOR
#undef TILESCOPE_FORMAT_ENUMERATOR

// Bytes; or, for a type that is no whole number of them, 1000 plus its bits. It is -1 for a type with no size.
int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t elements, DataType type);
inline int32_t GetPrimaryFormat(int32_t format) { return format % 256; }
const char* GetFormatName(Format format);

template <typename Left, typename Right, typename Result>
bool AddOverflow(Left left, Right right, Result& sum) {
    return __builtin_add_overflow(left, right, &sum);
}
template <typename Left, typename Right, typename Result>
bool MulOverflow(Left left, Right right, Result& product) {
    return __builtin_mul_overflow(left, right, &product);
}

class AscendString {
  public:
    AscendString(const char* text = "") : text_(text) {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }

  private:
    std::string text_;
};

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& length);
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

class Operator;

}  // namespace ge
