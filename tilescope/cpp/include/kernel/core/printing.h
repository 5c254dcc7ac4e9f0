// printf and DumpTensor. What they print is kept for each block.
#ifndef TILESCOPE_KERNEL_PRINTING_H
#define TILESCOPE_KERNEL_PRINTING_H

#include <cstdint>
#include <cstdio>
#include <type_traits>

#include "runtime_calls.h"
#include "tensors.h"

namespace tilescope {

template <typename T>
Printed ToPrint(T value) {
    if constexpr (std::is_convertible_v<T, const char*>) {
        return {Scalar(value), value};
    } else if constexpr (std::is_enum_v<T> || (std::is_class_v<T> && kTypeOf<T> == Type::kOther)) {
        return {Scalar(static_cast<int64_t>(value))};
    } else {
        return {Scalar(value)};
    }
}

}  // namespace tilescope

template <typename... Values>
void PRINTF(const char* format, Values... values) {
    const tilescope::Printed printed[] = {tilescope::ToPrint(values)..., {}};
    tilescope::Print(format, printed, sizeof...(Values));
}

// A macro, or the C library's would take the calls that have no values.
#define printf PRINTF

namespace AscendC {

using ::PRINTF;

template <typename T>
void DumpTensor(const LocalTensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& /*shape*/ = {},
                TILESCOPE_SITE) {
    tilescope::DumpLocal(TILESCOPE_CALL, tensor, desc, dumpSize);
}
template <typename T>
void DumpTensor(const GlobalTensor<T>& tensor, uint32_t desc, uint32_t dumpSize, const ShapeInfo& /*shape*/ = {}) {
    tilescope::DumpGlobal(tensor, tilescope::Scalar(T{}), desc, dumpSize);
}
template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t index, uint32_t countOff, uint32_t dumpSize) {
    DumpTensor(tensor[countOff], index, dumpSize);
}
inline void PrintTimeStamp(uint32_t /*id*/) {}

}  // namespace AscendC

#endif
