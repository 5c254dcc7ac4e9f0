// Conversions of whole arrays. The processor's own instructions for half give the same bits as the class, but for NaN.
#include "numbers.h"

#include <algorithm>

namespace tilescope {
namespace {

template <typename Element>
inline Element ElementAt(const void* array, int64_t index) {
    Element element;
    std::memcpy(&element, static_cast<const uint8_t*>(array) + (index * sizeof(Element)), sizeof(Element));
    return element;
}

template <typename Element>
inline void PutElement(void* array, int64_t index, const Element& element) {
    std::memcpy(static_cast<uint8_t*>(array) + (index * sizeof(Element)), &element, sizeof(Element));
}

using EightHalves [[gnu::vector_size(16)]] = int16_t;
using EightFloats [[gnu::vector_size(32)]] = float;

// Each gives how many of the elements it has converted. The rest are left to the class.
#if defined(__F16C__) || defined(__aarch64__)
#ifdef __F16C__  // <immintrin.h> is slow to compile, and the builtins behind it differ between compilers
inline void WidenEight(const EightHalves& halves, EightFloats& floats) {
    __asm__("vcvtph2ps %1, %0" : "=x"(floats) : "x"(halves));
}
inline void NarrowEight(const EightFloats& floats, EightHalves& halves) {
    __asm__("vcvtps2ph $0, %1, %0" : "=x"(halves) : "x"(floats));
}
#else
inline void WidenEight(const EightHalves& halves, EightFloats& floats) {
    for (int lane = 0; lane < 8; ++lane) {
        floats[lane] = ElementAt<__fp16>(&halves, lane);
    }
}
inline void NarrowEight(const EightFloats& floats, EightHalves& halves) {
    for (int lane = 0; lane < 8; ++lane) {
        const __fp16 narrow = floats[lane];
        std::memcpy(reinterpret_cast<int16_t*>(&halves) + lane, &narrow, sizeof(narrow));
    }
}
#endif

bool HasNan(const float* values, int64_t count) {
    int found = 0;
    for (int64_t index = 0; index < count; ++index) {
        found |= std::isnan(values[index]) ? 1 : 0;
    }
    return found != 0;
}

int64_t WidenQuickly(const void* halves, int64_t count, float* values) {
    for (int64_t group = 0; group < count / 8; ++group) {
        EightFloats floats;
        WidenEight(ElementAt<EightHalves>(halves, group), floats);
        PutElement(values, group, floats);
    }
    return HasNan(values, count / 8 * 8) ? 0 : count / 8 * 8;
}

int64_t NarrowQuickly(void* halves, int64_t count, const float* values) {
    for (int64_t group = 0; group < count / 8; ++group) {
        EightFloats floats;
        EightHalves narrow;
        std::memcpy(&floats, values + (group * 8), sizeof(floats));
        NarrowEight(floats, narrow);
        PutElement(halves, group, narrow);
    }
    return HasNan(values, count) ? 0 : count / 8 * 8;
}
#else
int64_t WidenQuickly(const void* /*halves*/, int64_t /*count*/, float* /*values*/) { return 0; }
int64_t NarrowQuickly(void* /*halves*/, int64_t /*count*/, const float* /*values*/) { return 0; }
#endif

template <typename Element, typename Wide>
void WidenAll(const void* elements, int64_t count, Wide* __restrict values) {
    int64_t index = 0;
    if constexpr (std::is_same_v<Element, Wide>) {
        std::copy_n(static_cast<const uint8_t*>(elements), count * sizeof(Wide), reinterpret_cast<uint8_t*>(values));
        return;
    } else if constexpr (std::is_same_v<Element, half> && std::is_same_v<Wide, float>) {
        index = WidenQuickly(elements, count, values);
    }
    for (; index < count; ++index) {
        using Number = std::conditional_t<std::is_class_v<Element>, float, Element>;
        values[index] = Converted<Wide>(Number{ElementAt<Element>(elements, index)});
    }
}

template <typename Element, typename Wide>
void NarrowAll(void* elements, int64_t count, const Wide* __restrict values) {
    int64_t index = 0;
    if constexpr (std::is_same_v<Element, Wide>) {
        std::copy_n(reinterpret_cast<const uint8_t*>(values), count * sizeof(Wide), static_cast<uint8_t*>(elements));
        return;
    } else if constexpr (std::is_same_v<Element, half> && std::is_same_v<Wide, float>) {
        index = NarrowQuickly(elements, count, values);
    }
    for (; index < count; ++index) {
        PutElement(elements, index, Converted<Element>(values[index]));
    }
}

}  // namespace

template <typename Wide>
void Widen(const Array& array, int64_t first, int64_t count, Wide* values) {
    WithType(array.type, [&](auto kind) {
        const auto* bytes = static_cast<const uint8_t*>(array.data) + (array.is_scalar ? 0 : first * sizeof(kind));
        WidenAll<decltype(kind)>(bytes, array.is_scalar ? 1 : count, values);
    });
    if (array.is_scalar && array.type != Type::kOther && count > 1) {
        std::fill_n(values, count, Wide{values[0]});
    }
}

template <typename Wide>
void Narrow(const Array& array, int64_t first, int64_t count, const Wide* values) {
    WithType(array.type, [&](auto kind) {
        NarrowAll<decltype(kind)>(static_cast<uint8_t*>(array.data) + (first * sizeof(kind)), count, values);
    });
}

template void Widen(const Array&, int64_t, int64_t, int64_t*);
template void Widen(const Array&, int64_t, int64_t, uint64_t*);
template void Widen(const Array&, int64_t, int64_t, float*);
template void Widen(const Array&, int64_t, int64_t, double*);
template void Widen(const Array&, int64_t, int64_t, long double*);
template void Narrow(const Array&, int64_t, int64_t, const int64_t*);
template void Narrow(const Array&, int64_t, int64_t, const uint64_t*);
template void Narrow(const Array&, int64_t, int64_t, const float*);
template void Narrow(const Array&, int64_t, int64_t, const double*);
template void Narrow(const Array&, int64_t, int64_t, const long double*);

}  // namespace tilescope
