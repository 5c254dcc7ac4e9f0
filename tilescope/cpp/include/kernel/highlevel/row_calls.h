// What the runtime does for the high-level calls that work on rows. An operand that is not wanted is left absent.
#ifndef TILESCOPE_KERNEL_ROW_CALLS_H
#define TILESCOPE_KERNEL_ROW_CALLS_H

#include <cstdint>

#include "../core/runtime_calls.h"

namespace tilescope {

// Softmax's figures for each row. Each fills a block of 32 B, unless they are packed.
struct RowFigures {
    Operand sums{};
    Operand peaks{};
    bool packed = false;
};
enum class Shares : uint8_t { kPlain, kLog10, kUndivided };
struct Softmax {
    Shares shares = Shares::kPlain;
    RowFigures made{};
    RowFigures earlier{};  // of the part of each row that came before
    Operand rescales{};    // what the earlier part must be multiplied by
};
void SoftmaxRows(const Call& call, Matrix shape, const Operand& dst, const Operand& src, const Softmax& work);
void SoftmaxFrom(const Call& call, Matrix shape, const Operand& dst, const Operand& src, const RowFigures& given);
void SoftmaxGradient(const Call& call, Matrix shape, bool only_sums, const Operand& dst, const Operand& grad,
                     const Operand& src);
// Fills each row whose peak has these bits, and tells whether there was one.
bool ReplaceRows(const Call& call, Matrix shape, const Operand& dst, const RowFigures& given, uint32_t peak_bits,
                 const Operand& filler);

struct Norm {
    float epsilon = 0;
    Operand gamma{};
    Operand beta{};
    Operand means{};  // without them, the rows are not centred
    Operand variances{};
    Operand reciprocals{};    // of the standard deviations
    bool is_given = false;    // whether the means and variances are inputs
    int64_t run_length = 1;   // of the elements that share a gamma
    int64_t period_rows = 1;  // after which gamma starts again
    Operand residual{};       // added to `alpha` times the source, before all else
    float alpha = 1;
};
void NormaliseRows(const Call& call, Matrix shape, const Operand& dst, const Operand& src, const Norm& norm);
// `norm` has the forward call's epsilon, gamma, means and variances.
void NormGradient(const Call& call, Matrix shape, const Operand& dst, const Operand& normalised, const Operand& grad,
                  const Operand& src, const Norm& norm);
void NormWeightGradients(const Call& call, Matrix shape, const Operand& of_gamma, const Operand& of_beta,
                         const Operand& normalised, const Operand& grad);

struct Moments {
    Operand means;
    Operand squares;  // sums of squared deviations
};
void UpdateMoments(const Call& call, int64_t count, float weight, const Moments& made, const Moments& earlier,
                   const Operand& src);
// The first `head` lanes stand for `head_counts` elements each, and the rest for `tail_counts`.
struct Pooling {
    int64_t lanes;
    int64_t head;
    Operand head_counts;
    Operand tail_counts;
    float mean_factor;
    float variance_factor;
};
void PoolMoments(const Call& call, const Pooling& pooling, const Operand& mean, const Operand& variance,
                 const Moments& parts);

// The scale and the offset are scalars, or matrices with an element for each patch of the source.
struct Scaling {
    Operand scale;
    Operand offset{};
    int64_t patch_rows = INT32_MAX;
    int64_t patch_columns = 1;
    bool adds_first = false;
    bool in_halves = false;  // before the 950, each step is rounded to half
};
void ScaleRows(const Call& call, Matrix shape, int64_t dst_pitch, const Operand& dst, const Operand& src,
               const Scaling& scaling);

void ConvertRepeatedNibbles(const Call& call, Rounding rounding, const Lanes& lanes, const Operand& dst,
                            const Operand& src);

// The mask has a byte for each element, or else a bit, the lowest first. `mask_pitch` counts those.
void DropByMask(const Call& call, Matrix shape, bool by_bits, int64_t mask_pitch, float kept, const Operand& dst,
                const Operand& src, const Operand& mask);
// Each row of the destination is `left` fillers, the source's columns, and `right` fillers.
void PadRows(const Call& call, Matrix shape, int64_t left, int64_t right, int32_t filler, const Operand& dst,
             const Operand& src);

struct Ranking {
    int64_t kept;
    bool descends;
    bool nan_first;
    bool pads_rows;  // of the results, to 32 B
    Operand given_indices{};
    int64_t given_pitch = 0;
    Operand finished{};   // a row that is has only its length for indices
    bool merges = false;  // then the values are first laid out with their indices, in 8 B each
};
void RankRows(const Call& call, Matrix shape, const Ranking& ranking, const Operand& values, const Operand& indices,
              const Operand& src);

}  // namespace tilescope

#endif
