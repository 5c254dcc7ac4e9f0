// What each element-wise call computes. These are the functions themselves, not the device's approximations of them.
#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "numbers.h"

namespace tilescope {
namespace {

// A chunk of the sources. The results replace the first.
template <typename W>
struct Chunk {
    std::array<std::array<W, kChunk>, 3> sources;
    int64_t count;

    template <typename Formula>
    void Each(Formula formula) {
        const int64_t stop = count;
        for (int64_t lane = 0; lane < stop; ++lane) {
            sources[0][lane] = static_cast<W>(formula(sources[0][lane], sources[1][lane], sources[2][lane]));
        }
    }
};

// NaN wins, and -0 is less than +0. They have no branches, so that their loops are vectorised.
template <typename W>
inline W Larger(W a, W b) {
    const W of_equals = std::is_integral_v<W> || std::copysign(W(1), b) < 0 ? a : b;
    const W larger = a > b ? a : b;
    const W ordered = a == b ? of_equals : larger;
    return a != a ? a : ordered;
}
template <typename W>
inline W Smaller(W a, W b) {
    const W of_equals = std::is_integral_v<W> || std::copysign(W(1), a) < 0 ? a : b;
    const W smaller = a < b ? a : b;
    const W ordered = a == b ? of_equals : smaller;
    return a != a ? a : ordered;
}
template <typename W>
W Logistic(W x) {
    return 1 / (1 + std::exp(-x));
}
template <typename W>
W AsHalf(W x) {
    return static_cast<float>(static_cast<half>(static_cast<float>(x)));
}
template <typename W>
W Gelu(W x) {
    return x * Logistic(W(1.5957691216057308) * (x + (W(0.044715) * x * x * x)));
}

template <typename W>
W PiecewiseGelu(W x) {
    const W short_of_knee = std::min(std::abs(W(0.7071) * x), W(1.769)) - W(1.769);
    return x * (std::copysign(W(0.5) - (W(0.1444) * short_of_knee * short_of_knee), x) + W(0.5));
}

double Digamma(double x) {
    if (x <= 0) {
        const double at_pole = x == 0 ? -1 / x : NAN;
        return x == std::floor(x) ? at_pole : Digamma(1 - x) - (M_PI / std::tan(M_PI * x));
    }
    double sum = 0;
    while (x < 10) {  // climb to where the asymptotic series is good
        sum -= 1 / x;
        x += 1;
    }
    const double square = 1 / (x * x);
    return sum + std::log(x) - (0.5 / x) - (square * ((1.0 / 12) - (square * ((1.0 / 120) - (square / 252)))));
}

template <typename W>
W WholePower(W base, W exponent) {
    if (std::is_signed_v<W> && static_cast<int64_t>(exponent) < 0) {
        const W of_minus_one = exponent % 2 == 0 ? 1 : base;
        return base == 1 || base == W(-1) ? of_minus_one : 0;
    }
    uint64_t result = 1;
    for (uint64_t square = base; exponent != 0; exponent /= 2, square *= square) {
        result *= exponent % 2 == 0 ? 1 : square;
    }
    return static_cast<W>(result);
}

template <typename W>
W ShiftedRight(W value, W by) {
    const W emptied = (value >> 63) >> 1;  // all sign bits
    return static_cast<uint64_t>(by) > 63 ? emptied : value >> by;
}

uint64_t BitsBelowSign(Type integer) {
    const int code = static_cast<int>(integer);
    return UINT64_MAX >> (64 - (8 << (code / 2)) + (code % 2));
}

#define TILESCOPE_FORMULA(op, formula) \
    case Op::op:                       \
        return chunk.Each([](W a, [[maybe_unused]] W b, [[maybe_unused]] W c) { return formula; })

template <typename W>
void ApplyToIntegers(Op op, Chunk<W>& chunk) {
    using U = uint64_t;
    switch (op) {
        TILESCOPE_FORMULA(kAnd, (a & b));
        TILESCOPE_FORMULA(kOr, a | b);
        TILESCOPE_FORMULA(kXor, a ^ b);
        TILESCOPE_FORMULA(kNot, ~a);
        TILESCOPE_FORMULA(kShiftLeft, (U(b) > 63 ? 0 : (U(a) << b) & U(c)) | (U(a) & ~U(c)));  // the sign stays
        TILESCOPE_FORMULA(kShiftRight, ShiftedRight(a, b));
        TILESCOPE_FORMULA(kShiftRightRounded, ShiftedRight(a, b) + (b > 0 ? ShiftedRight<W>(a, b - 1) & 1 : 0));
        TILESCOPE_FORMULA(kDiv, b == 0 ? U(-1) : (std::is_signed_v<W> && b == W(-1) ? -U(a) : U(a / b)));
        TILESCOPE_FORMULA(kFmod, b == 0 || (std::is_signed_v<W> && b == W(-1)) ? 0 : a % b);
        TILESCOPE_FORMULA(kPower, WholePower(a, b));
        default:
            return;
    }
}

template <typename W>
void ApplyToFloats(Op op, Chunk<W>& chunk) {
    switch (op) {
        TILESCOPE_FORMULA(kDiv, a / b);
        TILESCOPE_FORMULA(kFmod, std::fmod(a, b));
        TILESCOPE_FORMULA(kPower, std::pow(a, b));
        TILESCOPE_FORMULA(kExp, std::exp(a));
        TILESCOPE_FORMULA(kLn, std::log(a));
        TILESCOPE_FORMULA(kLog2, std::log2(a));
        TILESCOPE_FORMULA(kLog10, std::log10(a));
        TILESCOPE_FORMULA(kSqrt, std::sqrt(a));
        TILESCOPE_FORMULA(kSin, std::sin(a));
        TILESCOPE_FORMULA(kCos, std::cos(a));
        TILESCOPE_FORMULA(kTan, std::tan(a));
        TILESCOPE_FORMULA(kAsin, std::asin(a));
        TILESCOPE_FORMULA(kAcos, std::acos(a));
        TILESCOPE_FORMULA(kAtan, std::atan(a));
        TILESCOPE_FORMULA(kSinh, std::sinh(a));
        TILESCOPE_FORMULA(kCosh, std::cosh(a));
        TILESCOPE_FORMULA(kTanh, std::tanh(a));
        TILESCOPE_FORMULA(kAsinh, std::asinh(a));
        TILESCOPE_FORMULA(kAcosh, std::acosh(a));
        TILESCOPE_FORMULA(kAtanh, std::atanh(a));
        TILESCOPE_FORMULA(kErf, std::erf(a));
        TILESCOPE_FORMULA(kErfc, std::erfc(a));
        TILESCOPE_FORMULA(kLgamma, std::lgamma(a));
        TILESCOPE_FORMULA(kFloor, std::floor(a));
        TILESCOPE_FORMULA(kCeil, std::ceil(a));
        TILESCOPE_FORMULA(kRint, std::rint(a));
        TILESCOPE_FORMULA(kTrunc, std::trunc(a));
        TILESCOPE_FORMULA(kIsNan, std::isnan(a));
        TILESCOPE_FORMULA(kIsInf, std::isinf(a));
        TILESCOPE_FORMULA(kIsFinite, std::isfinite(a));
        TILESCOPE_FORMULA(kRsqrt, 1 / std::sqrt(a));
        TILESCOPE_FORMULA(kReciprocal, 1 / a);
        TILESCOPE_FORMULA(kDigamma, Digamma(a));
        TILESCOPE_FORMULA(kFrac, a - std::trunc(a));
        TILESCOPE_FORMULA(kAddScaleRelu, Larger<W>((a + b) * c, 0));
        TILESCOPE_FORMULA(kHypot, std::hypot(a, b));
        TILESCOPE_FORMULA(kExpSub, std::exp(a - b));
        TILESCOPE_FORMULA(kSigmoid, Logistic(a));
        TILESCOPE_FORMULA(kSigmoidInHalves, 1 / AsHalf(1 + AsHalf(std::exp(-a))));
        TILESCOPE_FORMULA(kSilu, (a * Logistic(a)));
        TILESCOPE_FORMULA(kSwish, (a * Logistic(a * b)));
        TILESCOPE_FORMULA(kGelu, Gelu(a));
        TILESCOPE_FORMULA(kFasterGelu, (a * Logistic(W(1.702) * a)));
        TILESCOPE_FORMULA(kFasterGeluV2, PiecewiseGelu(a));
        TILESCOPE_FORMULA(kSwiGlu, (a * b * Logistic(b * c)));
        TILESCOPE_FORMULA(kGeGlu, (a * Gelu(b)));
        TILESCOPE_FORMULA(kReGlu, (a * Larger<W>(b, 0)));
        default:
            return;
    }
}

template <typename W>
void ApplyToNumbers(Op op, Chunk<W>& chunk) {
    using U = std::conditional_t<std::is_integral_v<W>, uint64_t, W>;  // in which integers wrap
    switch (op) {
        TILESCOPE_FORMULA(kAdd, U(a) + U(b));
        TILESCOPE_FORMULA(kSub, U(a) - U(b));
        TILESCOPE_FORMULA(kMul, U(a) * U(b));
        TILESCOPE_FORMULA(kMax, Larger(a, b));
        TILESCOPE_FORMULA(kMin, Smaller(a, b));
        TILESCOPE_FORMULA(kAbs, a > 0 ? U(a) : U(0) - U(a));
        TILESCOPE_FORMULA(kNeg, -U(a));
        TILESCOPE_FORMULA(kRelu, Larger<W>(a, 0));
        TILESCOPE_FORMULA(kLeakyRelu, a > 0 ? U(a) : U(a) * U(b));
        TILESCOPE_FORMULA(kAddRelu, Larger<W>(U(a) + U(b), 0));
        TILESCOPE_FORMULA(kSubRelu, Larger<W>(U(a) - U(b), 0));
        TILESCOPE_FORMULA(kAbsSub, a > b ? U(a) - U(b) : U(b) - U(a));
        TILESCOPE_FORMULA(kMulAdd, (U(a) * U(b)) + U(c));
        TILESCOPE_FORMULA(kScaleAdd, (U(a) * U(c)) + U(b));
        TILESCOPE_FORMULA(kScaleAddRelu, Larger<W>((U(a) * U(c)) + U(b), 0));
        TILESCOPE_FORMULA(kClamp, Smaller(Larger(a, b), c));
        TILESCOPE_FORMULA(kSign, W(W(0) < a) - W(a < W(0)));
        TILESCOPE_FORMULA(kLogicalAnd, a != 0 && b != 0);
        TILESCOPE_FORMULA(kLogicalOr, a != 0 || b != 0);
        TILESCOPE_FORMULA(kLogicalXor, (a != 0) != (b != 0));
        TILESCOPE_FORMULA(kLogicalNot, a == 0);
        default:
            if constexpr (std::is_integral_v<W>) {
                ApplyToIntegers(op, chunk);
            } else {
                ApplyToFloats(op, chunk);
            }
    }
}
#undef TILESCOPE_FORMULA

}  // namespace

bool HasFormula(Op op, Type type) { return IsInteger(type) ? op < Op::kExp : type != Type::kOther && op >= Op::kAdd; }

void Apply(Op op, int64_t count, const Array& dst, const std::array<Array, 3>& sources) {
    WithWide(op == Op::kAddScaleRelu ? Type::kDouble : sources[0].type, [&](auto wide) {
        static Chunk<decltype(wide)> chunk;
        for (int64_t first = 0; first < count; first += kChunk) {
            chunk.count = std::min(kChunk, count - first);
            for (size_t source = 0; source < sources.size(); ++source) {
                Widen(sources[source], first, chunk.count, chunk.sources[source].data());
            }
            if (op == Op::kShiftLeft) {
                chunk.sources[2].fill(static_cast<decltype(wide)>(BitsBelowSign(dst.type)));
            }
            ApplyToNumbers(op, chunk);
            Narrow(dst, first, chunk.count, chunk.sources[0].data());
        }
    });
}

}  // namespace tilescope
