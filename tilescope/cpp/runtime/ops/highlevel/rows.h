// For the high-level calls: stretches of tensors as numbers that remember whether anything unset went into them.
#ifndef TILESCOPE_RUNTIME_ROWS_H
#define TILESCOPE_RUNTIME_ROWS_H

#include <algorithm>
#include <cstdint>
#include <vector>

#include "../../../include/kernel/highlevel/row_calls.h"
#include "../vector/vector_call.h"

namespace tilescope {

struct Real {
    double value = 0;
    bool unset = false;

    Real(double number = 0, bool is_unset = false) : value(number), unset(is_unset) {}
    Real Through(double (*function)(double)) const { return {function(value), unset}; }
};

inline Real operator+(Real a, Real b) { return {a.value + b.value, a.unset || b.unset}; }
inline Real operator-(Real a, Real b) { return {a.value - b.value, a.unset || b.unset}; }
inline Real operator*(Real a, Real b) { return {a.value * b.value, a.unset || b.unset}; }
inline Real operator/(Real a, Real b) { return {a.value / b.value, a.unset || b.unset}; }

// As a step on the device would leave it.
template <typename Type>
Real Rounded(Real number) {
    return {static_cast<Type>(static_cast<float>(number.value)), number.unset};
}

using Reals = std::vector<Real>;

Real SumOf(const Reals& terms);

// Positions and counts are in elements.
class RowCall : public VectorCall {
  public:
    RowCall(const Call& call, const Operand& dst, const Operand& src);

    // A scalar stands for every element, and so does `otherwise` for an operand that is absent.
    Reals Get(const Operand& operand, int64_t first, int64_t count, double otherwise = 0);
    void Put(const Operand& dst, int64_t first, const Reals& numbers);
    // To a second destination, unless it is absent.
    void PutElsewhere(const Operand& tensor, int64_t first, const Reals& numbers);
};

// From the first element of the first row to past the last of the last.
inline int64_t SpanOf(int64_t rows, int64_t columns, int64_t pitch) {
    constexpr int64_t kFarthest = int64_t{1} << 28;
    return rows <= 0 || columns <= 0 ? 0 : ((std::min(rows, kFarthest) - 1) * std::min(pitch, kFarthest)) + columns;
}
inline int64_t SpanOf(Matrix shape) { return SpanOf(shape.rows, shape.columns, shape.pitch); }

}  // namespace tilescope

#endif
