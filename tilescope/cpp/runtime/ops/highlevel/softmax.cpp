// SoftMax and its kin.
#include <cmath>

#include "rows.h"

namespace tilescope {
namespace {

int64_t CopiesOfFigure(const Operand& tensor, bool packed) {
    return packed || !IsTensor(tensor) ? 1 : kBlock / tensor.size;
}

Real GetFigure(RowCall& rows, const Operand& tensor, bool packed, int64_t row, double otherwise = 0) {
    return rows.Get(tensor, row * CopiesOfFigure(tensor, packed), 1, otherwise)[0];
}

void PutFigure(RowCall& rows, const Operand& tensor, bool packed, int64_t row, Real figure) {
    const int64_t copies = CopiesOfFigure(tensor, packed);
    rows.PutElsewhere(tensor, row * copies, Reals(copies, figure));
}

}  // namespace

void SoftmaxRows(const Call& call, Matrix shape, const Operand& dst, const Operand& src, const Softmax& work) {
    RowCall rows(call, dst, src);
    const bool packed = work.made.packed;
    rows.Run(dst, shape.rows * shape.pitch * dst.size, {&src, &work.made.sums, &work.made.peaks}, [&] {
        for (int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
            Reals numbers = rows.Get(src, row * shape.pitch, shape.columns);
            const Real earlier_peak = GetFigure(rows, work.earlier.peaks, packed, row, -HUGE_VAL);
            Real peak = earlier_peak;
            for (const Real& number : numbers) {
                peak = {number.value > peak.value || std::isnan(number.value) ? number.value : peak.value,
                        peak.unset || number.unset};
            }
            for (Real& number : numbers) {
                number = (number - peak).Through(std::exp);
            }
            const Real rescale = (earlier_peak - peak).Through(std::exp);
            const Real sum = SumOf(numbers) + (rescale * GetFigure(rows, work.earlier.sums, packed, row));
            for (Real& number : numbers) {
                number = work.shares == Shares::kUndivided ? number : number / sum;
                number = work.shares == Shares::kLog10 ? number.Through(std::log10) : number;
            }
            rows.Put(dst, row * shape.pitch, numbers);
            PutFigure(rows, work.made.sums, packed, row, sum);
            PutFigure(rows, work.made.peaks, packed, row, peak);
            PutFigure(rows, work.rescales, packed, row, rescale);
        }
    });
}

void SoftmaxFrom(const Call& call, Matrix shape, const Operand& dst, const Operand& src, const RowFigures& given) {
    RowCall rows(call, dst, src);
    rows.Run(dst, shape.rows * shape.pitch * dst.size, {&src, &given.sums, &given.peaks}, [&] {
        for (int64_t row = 0; row < shape.rows; ++row) {
            Reals numbers = rows.Get(src, row * shape.pitch, shape.pitch);
            const Real peak = GetFigure(rows, given.peaks, given.packed, row);
            const Real sum = GetFigure(rows, given.sums, given.packed, row);
            for (Real& number : numbers) {
                number = (number - peak).Through(std::exp) / sum;
            }
            rows.Put(dst, row * shape.pitch, numbers);
        }
    });
}

bool ReplaceRows(const Call& call, Matrix shape, const Operand& dst, const RowFigures& given, uint32_t peak_bits,
                 const Operand& filler) {
    if (!WithValues()) {
        Stop(Ending::kNeedsValues);
    }
    RowCall rows(call, dst, given.peaks);
    bool any = false;
    rows.Run(dst, shape.rows * shape.pitch * dst.size, {&given.peaks}, [&] {
        const Real wanted = rows.Get(ScalarOperand(given.peaks.type, given.peaks.size, &peak_bits), 0, 1)[0];
        for (int64_t row = 0; row < shape.rows; ++row) {
            if (GetFigure(rows, given.peaks, given.packed, row).value == wanted.value) {
                rows.Put(dst, row * shape.pitch, rows.Get(filler, 0, shape.pitch));
                any = true;
            }
        }
    });
    return any;
}

void SoftmaxGradient(const Call& call, Matrix shape, bool only_sums, const Operand& dst, const Operand& grad,
                     const Operand& src) {
    RowCall rows(call, dst, src);
    const int64_t dst_pitch = only_sums ? kBlock / dst.size : shape.pitch;
    rows.Run(dst, shape.rows * dst_pitch * dst.size, {&grad, &src}, [&] {
        for (int64_t row = 0; row < shape.rows; ++row) {
            Reals slopes = rows.Get(grad, row * shape.pitch, shape.columns);
            const Reals shares = rows.Get(src, row * shape.pitch, shape.columns);
            Real sum;
            for (int64_t column = 0; column < shape.columns; ++column) {
                sum = sum + (slopes[column] * shares[column]);
            }
            for (int64_t column = 0; column < shape.columns; ++column) {
                slopes[column] = (slopes[column] - sum) * shares[column];
            }
            rows.Put(dst, row * dst_pitch, only_sums ? Reals(dst_pitch, sum) : slopes);
        }
    });
}

}  // namespace tilescope
