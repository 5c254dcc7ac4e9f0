// The normalisations, and Welford's running mean and variance.
#include <cmath>

#include "rows.h"

namespace tilescope {
namespace {

Real MeanSquare(const Reals& numbers, Real about) {
    Real sum;
    for (const Real& number : numbers) {
        sum = sum + ((number - about) * (number - about));
    }
    return sum / static_cast<double>(numbers.size());
}

}  // namespace

void NormaliseRows(const Call& call, Matrix shape, const Operand& dst, const Operand& src, const Norm& norm) {
    RowCall rows(call, dst, src);
    if (norm.run_length > 1 && norm.run_length * src.size % kBlock != 0) {
        Lacks(call, "GroupNorm of channels that do not fill whole blocks");
    }
    rows.Run(dst, SpanOf(shape) * dst.size, {&src, &norm.gamma, &norm.beta, &norm.residual}, [&] {
        for (int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
            Reals numbers = rows.Get(src, row * shape.pitch, shape.columns);
            const Reals added = rows.Get(norm.residual, row * shape.pitch, IsTensor(norm.residual) ? shape.columns : 0);
            for (size_t column = 0; column < added.size(); ++column) {
                numbers[column] = (numbers[column] * norm.alpha) + added[column];
            }
            Real mean = IsTensor(norm.means) ? SumOf(numbers) / static_cast<double>(shape.columns) : 0;
            Real variance = MeanSquare(numbers, mean);
            if (norm.is_given) {
                mean = rows.Get(norm.means, row, 1)[0];
                variance = rows.Get(norm.variances, row, 1)[0];
            } else {
                rows.PutElsewhere(norm.means, row, {mean});
                rows.PutElsewhere(norm.variances, row, {variance});
            }
            const Real reciprocal = 1 / (variance + norm.epsilon).Through(std::sqrt);
            rows.PutElsewhere(norm.reciprocals, row, {reciprocal});
            const int64_t weights = shape.columns / norm.run_length;
            const Reals gamma = rows.Get(norm.gamma, row % norm.period_rows * weights, weights, 1);
            const Reals beta = rows.Get(norm.beta, row % norm.period_rows * weights, weights, 0);
            for (int64_t column = 0; column < shape.columns; ++column) {
                const int64_t weight = column / norm.run_length;
                numbers[column] = ((numbers[column] - mean) * reciprocal * gamma[weight]) + beta[weight];
            }
            rows.Put(dst, row * shape.pitch, numbers);
        }
    });
}

void NormGradient(const Call& call, Matrix shape, const Operand& dst, const Operand& normalised, const Operand& grad,
                  const Operand& src, const Norm& norm) {
    RowCall rows(call, dst, src);
    const auto width = static_cast<double>(shape.columns);
    rows.Run(dst, SpanOf(shape) * dst.size, {&grad, &src, &norm.gamma, &norm.means, &norm.variances}, [&] {
        for (int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
            Reals slopes = rows.Get(grad, row * shape.pitch, shape.columns);
            Reals scores = rows.Get(src, row * shape.pitch, shape.columns);
            const Reals gamma = rows.Get(norm.gamma, 0, shape.columns);
            const Real mean = rows.Get(norm.means, row, 1)[0];
            const Real reciprocal = 1 / (rows.Get(norm.variances, row, 1)[0] + norm.epsilon).Through(std::sqrt);
            Real along;  // the mean of slope * score
            for (int64_t column = 0; column < shape.columns; ++column) {
                slopes[column] = slopes[column] * gamma[column];
                scores[column] = (scores[column] - mean) * reciprocal;
                along = along + (slopes[column] * scores[column] / width);
            }
            const Real level = (SumOf(slopes) - (along * SumOf(scores))) / width;
            for (int64_t column = 0; column < shape.columns; ++column) {
                slopes[column] = (slopes[column] - level - (scores[column] * along)) * reciprocal;
            }
            rows.Put(dst, row * shape.pitch, slopes);
            rows.PutElsewhere(normalised, row * shape.pitch, scores);
        }
    });
}

void NormWeightGradients(const Call& call, Matrix shape, const Operand& of_gamma, const Operand& of_beta,
                         const Operand& normalised, const Operand& grad) {
    RowCall rows(call, of_gamma, grad);
    rows.Run(of_gamma, shape.columns * of_gamma.size, {&normalised, &grad}, [&] {
        Reals gamma(shape.columns);
        Reals beta(shape.columns);
        for (int64_t row = 0; row < shape.rows; ++row) {
            const Reals slopes = rows.Get(grad, row * shape.pitch, shape.columns);
            const Reals scores = rows.Get(normalised, row * shape.pitch, shape.columns);
            for (int64_t column = 0; column < shape.columns; ++column) {
                gamma[column] = gamma[column] + (slopes[column] * scores[column]);
                beta[column] = beta[column] + slopes[column];
            }
        }
        rows.Put(of_gamma, 0, gamma);
        rows.PutElsewhere(of_beta, 0, beta);
    });
}

void UpdateMoments(const Call& call, int64_t count, float weight, const Moments& made, const Moments& earlier,
                   const Operand& src) {
    RowCall rows(call, made.means, src);
    rows.Run(made.means, count * made.means.size, {&src, &made.squares, &earlier.means, &earlier.squares}, [&] {
        const Reals numbers = rows.Get(src, 0, count);
        Reals means = rows.Get(earlier.means, 0, count);
        Reals squares = rows.Get(earlier.squares, 0, count);
        for (int64_t lane = 0; lane < count; ++lane) {
            const Real step = Rounded<float>(numbers[lane] - means[lane]);
            means[lane] = Rounded<float>(means[lane] + Rounded<float>(step * weight));
            squares[lane] = squares[lane] + Rounded<float>(step * Rounded<float>(numbers[lane] - means[lane]));
        }
        rows.Put(made.means, 0, means);
        rows.PutElsewhere(made.squares, 0, squares);
    });
}

void PoolMoments(const Call& call, const Pooling& pooling, const Operand& mean, const Operand& variance,
                 const Moments& parts) {
    RowCall rows(call, mean, parts.means);
    rows.dst_alignment = mean.size;
    rows.Run(mean, mean.size, {&parts.means, &parts.squares}, [&] {
        const Reals means = rows.Get(parts.means, 0, pooling.lanes);
        Reals counts = rows.Get(pooling.head_counts, 0, std::min(pooling.head, pooling.lanes));
        counts.resize(pooling.lanes, rows.Get(pooling.tail_counts, 0, 1)[0]);
        Real overall;
        for (int64_t lane = 0; lane < pooling.lanes; ++lane) {
            overall = overall + (means[lane] * counts[lane] * pooling.mean_factor);
        }
        Real squares = SumOf(rows.Get(parts.squares, 0, pooling.lanes));
        for (int64_t lane = 0; lane < pooling.lanes; ++lane) {
            squares = squares + (counts[lane] * (means[lane] - overall) * (means[lane] - overall));
        }
        rows.Put(mean, 0, {overall});
        rows.PutElsewhere(variance, 0, {squares * pooling.variance_factor});
    });
}

}  // namespace tilescope
