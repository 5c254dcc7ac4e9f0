#include "rows.h"

#include <numeric>

namespace tilescope {
namespace {

void PutReals(Cells into, const Operand& tensor, const Reals& numbers) {
    std::vector<double> values;
    for (const Real& number : numbers) {
        MarkAll(into + (static_cast<int64_t>(values.size()) * tensor.size), tensor.size, number.unset);
        values.push_back(number.value);
    }
    Narrow({tensor.type, into.data}, 0, static_cast<int64_t>(values.size()), values.data());
}

}  // namespace

Real SumOf(const Reals& terms) { return std::accumulate(terms.begin(), terms.end(), Real()); }

RowCall::RowCall(const Call& call, const Operand& dst, const Operand& src) : VectorCall(call) {
    NeedNumbers(dst);
    NeedNumbers(src);
}

Reals RowCall::Get(const Operand& operand, int64_t first, int64_t count, double otherwise) {
    if (!IsTensor(operand)) {
        uint64_t bits = operand.bits;
        Widen({operand.type, &bits}, 0, 1, &otherwise);
        Reals repeated(count, otherwise);
        return repeated;
    }
    const Cells cells = Read(operand, first * operand.size, count * operand.size);
    Reals numbers(count);
    for (int64_t index = 0; index < count; ++index) {  // one by one, since an element may be wider than its type
        const Cells element = cells + (index * operand.size);
        Widen({operand.type, element.data}, 0, 1, &numbers[index].value);
        numbers[index].unset = read_unset && AnyUnset(element.shadow, operand.size);
    }
    return numbers;
}

void RowCall::Put(const Operand& dst, int64_t first, const Reals& numbers) {
    PutReals(Write(dst, first * dst.size, static_cast<int64_t>(numbers.size()) * dst.size), dst, numbers);
}

void RowCall::PutElsewhere(const Operand& tensor, int64_t first, const Reals& numbers) {
    if (IsTensor(tensor)) {
        PutReals(WriteElsewhere(tensor, first * tensor.size, static_cast<int64_t>(numbers.size()) * tensor.size),
                 tensor, numbers);
    }
}

}  // namespace tilescope
