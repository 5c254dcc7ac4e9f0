// What the templates hand to the runtime: places in the source, operands without their C++ types, and sizes.
#ifndef TILESCOPE_KERNEL_OPERANDS_H
#define TILESCOPE_KERNEL_OPERANDS_H

#include <cstdint>
#include <type_traits>

#include "other_types.h"
#include "short_floats.h"

// The last parameter of each call, and what the call passes on.
#define TILESCOPE_SITE ::tilescope::Site site = ::tilescope::Site::Here()
#define TILESCOPE_CALL (::tilescope::Call{site, __func__})

namespace tilescope {

struct Site {
    const char* file;
    int line;

    explicit constexpr Site(const char* in_file, int at_line) : file(in_file), line(at_line) {}
    static constexpr Site Here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
        return Site(file, line);
    }
};

struct Terms;

struct Call {
    Site site;
    const char* operation;
    const Terms* terms = nullptr;  // only while the call lasts
};

// For an operator, which can take no Site: its place is found from the stack.
constexpr Call Unplaced(const char* operation) { return {Site(nullptr, 0), operation}; }

// Elements of any other type can be moved, but not computed with.
enum class Type : uint8_t { kU8, kI8, kU16, kI16, kU32, kI32, kU64, kI64, kHalf, kBFloat16, kFloat, kDouble, kOther };

template <typename T>
constexpr Type TypeOf() {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<Type>((2 * __builtin_ctz(sizeof(T))) + (std::is_signed_v<T> ? 1 : 0));
    } else if constexpr (std::is_same_v<T, half>) {
        return Type::kHalf;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == sizeof(float) ? Type::kFloat : Type::kDouble;
    } else {
        return std::is_same_v<T, bfloat16_t> ? Type::kBFloat16 : Type::kOther;
    }
}
template <typename T>
inline constexpr Type kTypeOf = TypeOf<std::remove_cv_t<T>>();

// T, in a parameter from which T is not deduced.
template <typename T>
using Same = std::enable_if_t<true, T>;

struct Place {
    int64_t at = 0;     // bytes from the start of UB
    int32_t slot = -1;  // the half of a buffer that it was taken from
    uint32_t bytes = 0;
};

struct Operand {
    enum class Kind : uint8_t { kNone, kTensor, kScalar };
    Kind kind = Kind::kNone;
    Type type = Type::kOther;
    int32_t size = 0;  // of an element
    Place place{};
    uint64_t bits = 0;  // of a scalar
};

Operand ScalarOperand(Type type, int32_t size, const void* value);

template <typename T>
Operand Scalar(const T& value) {
    return ScalarOperand(kTypeOf<T>, sizeof(T), &value);
}

template <typename T, typename Given>
Operand TensorOrScalar(const Given& given) {
    if constexpr (std::is_base_of_v<Operand, Given>) {
        return given;
    } else {
        return Scalar(static_cast<T>(given));
    }
}

struct Global {
    uint8_t* home = nullptr;  // what SetGlobalBuffer was given, which tells the tensor however far `offset` strays
    uint64_t offset = 0;      // bytes
    bool reads_past_l2 = false;
};

// A whole number as it was written, and the type that the device would keep it in.
struct UncheckedInt {
    int64_t value = 0;
    Type type = Type::kI64;
};

template <typename T>
constexpr UncheckedInt As(int64_t value) {
    return {value, kTypeOf<T>};
}

// A field of a parameter struct. It reads as a T, but remembers what did not fit for the call that uses it.
template <typename T>
struct Field {
    explicit constexpr Field(int64_t value = 0) : kept_(static_cast<T>(value)), wanted_(value) {}
    constexpr operator T&() { return kept_; }
    constexpr operator const T&() const { return kept_; }
    constexpr UncheckedInt Unchecked() const { return {Wanted(), kTypeOf<T>}; }

    constexpr Field& operator=(int64_t value) { return *this = Field(value); }
#define TILESCOPE_ASSIGNMENT(sign)                                \
    template <typename Number>                                    \
    constexpr Field& operator sign## = (const Number& value) {    \
        return *this = Wanted() sign static_cast<int64_t>(value); \
    }
    TILESCOPE_ASSIGNMENT(+)
    TILESCOPE_ASSIGNMENT(-)
    TILESCOPE_ASSIGNMENT(*)
    TILESCOPE_ASSIGNMENT(/)
    TILESCOPE_ASSIGNMENT(%)
    TILESCOPE_ASSIGNMENT(<<)
    TILESCOPE_ASSIGNMENT(>>)
#undef TILESCOPE_ASSIGNMENT
    constexpr Field& operator++() { return *this += 1; }
    constexpr Field& operator--() { return *this -= 1; }
    constexpr T operator++(int) { return *this += 1, static_cast<T>(kept_ - 1); }
    constexpr T operator--(int) { return *this -= 1, static_cast<T>(kept_ + 1); }

  private:
    // Unless the field has been written through a reference since.
    constexpr int64_t Wanted() const { return static_cast<T>(wanted_) == kept_ ? wanted_ : kept_; }

    T kept_;
    int64_t wanted_;
};

// A count of leading lanes, or a bit for each lane.
struct Mask {
    const uint64_t* bits = nullptr;
    int64_t count = 0;

    Mask() = default;
    Mask(const uint64_t* words) : bits(words) {}
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, int64_t>>>
    Mask(T lanes) : count(static_cast<int64_t>(lanes)) {}
};

struct Strides {  // in blocks, from start to start
    UncheckedInt block{1};
    UncheckedInt repeat{8};
};

// The elements that a vector call works on: the first `times`, or those of a mask in each of `times` repeats.
struct Lanes {
    bool by_count = true;
    bool sets_mask = true;  // if not, SetVectorMask did
    UncheckedInt times{};
    Mask mask = 0;
    Strides strides[3] = {{}, {}, {}};  // of the destination and two sources
};

inline Lanes Count(int64_t count, bool sets_mask = true) { return {true, sets_mask, {count, Type::kI32}}; }

inline Lanes Repeats(bool sets_mask, Mask mask, UncheckedInt times, Strides dst, Strides first = {},
                     Strides second = {}) {
    return {false, sets_mask, times, mask, {dst, first, second}};
}

}  // namespace tilescope

#endif
