// What runtime/ops/cube/ does for a kernel. The other headers here only give these calls Ascend C's names.
#ifndef TILESCOPE_KERNEL_CUBE_CALLS_H
#define TILESCOPE_KERNEL_CUBE_CALLS_H

#include <cstdint>
#include <type_traits>

#include "../core/runtime_calls.h"
#include "cube_tiling.h"

namespace tilescope::cube {

enum class Factor : uint8_t { kHalf, kBFloat16, kFloat, kInt8, kInt4, kNone };  // as MMAD_DTYPES in events.py

template <typename T>
constexpr Factor FactorOf() {
    using Plain = std::remove_cv_t<T>;
    constexpr bool kIs[] = {std::is_same_v<Plain, half>,    std::is_same_v<Plain, bfloat16_t>,
                            std::is_same_v<Plain, float>,   std::is_same_v<Plain, int8_t>,
                            std::is_same_v<Plain, int4b_t>, true};
    int index = 0;
    while (!kIs[index]) {
        ++index;
    }
    return static_cast<Factor>(index);
}

template <typename T>
inline constexpr int kBitsOf = 8 * sizeof(T) / kSharing<T>;

// A tensor in GM or on the chip.
struct Anywhere {
    bool in_gm = true;
    Global global{};
    Place place{};

    Anywhere() = default;
    Anywhere(const Global& tensor) : global(tensor) {}
    Anywhere(const Operand& tensor) : in_gm(false), place(tensor.place) {}
};

// Into L1 and the L0s
struct NdToNz {
    UncheckedInt matrices, rows, columns, source_matrix_stride, source_pitch, column_stride, row_stride,
        target_matrix_stride;
};
struct FractalRun {
    UncheckedInt first, repeats, source_stride, target_gap, fractal_gap;
    bool transposes;
    bool steps_back;
};
struct Window {  // of a matrix that LoadData takes as a feature map
    UncheckedInt channels, columns, rows, first_column, first_row;
    bool transposes;
    bool is_plain;  // its filter is a single point
};
struct LoadRegisters {
    int64_t map_rows = 0;
    bool is_padded = false;
    int64_t boundary = 0;
    int64_t repeats = 1;
    int64_t repeat_stride = 0;
    bool repeats_across = false;
};
LoadRegisters& LoadSettings();
void LoadNdToNz(const Call& call, const Operand& dst, Global src, const NdToNz& copy);
void LoadFractals(const Call& call, const Operand& dst, const Anywhere& src, const FractalRun& run);
void LoadSquares(const Call& call, const Operand& dst, const Operand& src, int bits, const FractalRun& run);
void LoadWindow(const Call& call, const Operand& dst, const Operand& src, int bits, const Window& window);
void FillCubeMemory(const Call& call, const Operand& dst, UncheckedInt repeats, UncheckedInt blocks, UncheckedInt gap,
                    const Operand& value);

// Mmad
struct Product {
    enum class Start : uint8_t { kZero, kSums, kBias };
    Factor left, right;
    UncheckedInt m, n, k;
    Start start;
    int unit_flag;
    bool k_in_sixteens;
};
void Multiply(const Call& call, const Operand& c, const Operand& a, const Operand& b, const Operand& bias,
              const Product& product);

// Out of L0C
enum class Scaling : uint8_t { kNone, kScalar, kByColumn };
struct Conversion {
    Type from = Type::kOther;  // that the mode is for, or kOther for any
    Type to = Type::kOther;    // kI8 stands for either sign
    Scaling scaling = Scaling::kNone;
};
struct Drain {
    UncheckedInt m, n, source_stride, target_stride;
    Conversion conversion;
    bool to_nd, splits_channels, relu;
    int unit_flag;
    uint64_t scale;
    UncheckedInt matrices, source_matrix_stride, target_matrix_stride;
    Place scales;
};
struct FixpipeRegisters {
    uint64_t scale = 0;
    Place scales{};
    UncheckedInt matrices{1}, source_matrix_stride{}, target_matrix_stride{};
};
FixpipeRegisters& FixpipeSettings();
void DrainSums(const Call& call, const Anywhere& dst, const Operand& element, const Operand& src, const Drain& drain);

// The Matmul object
struct MatmulInput {
    Factor factor = Factor::kNone;
    bool is_nz = false;
    bool in_l1 = false;
    bool may_transpose = false;
    bool is_transposed = false;
    bool is_set = false;
    Anywhere tensor{};
};
enum class Triangle : uint8_t { kWhole, kUpper, kLower };
struct MatmulForm {  // what its template arguments say
    MatmulInput a, b;
    Operand c, bias;  // an element of each
    bool c_is_nz, c_is_aligned, c_in_ub, splits_channels, relu;
    bool loads_many, takes_wide_rows, yields_each_step, is_shared, has_two_masters;
    Triangle triangle;
};
struct MatmulState : MatmulForm {
    AscendC::tiling::TCubeTiling tiling{};
    Call made{Site(nullptr, 0), nullptr};
    bool is_served = false;  // REGIST_MATMUL_OBJ has made the Cube core its server
    int64_t m = 0, n = 0, k = 0;
    int64_t c_pitch = 0;
    bool has_bias = false;
    Anywhere bias_tensor{};
    Scaling scaling = Scaling::kNone;
    uint64_t scale = 0;
    Anywhere scales{};
    Global workspace{};
    bool restarts = true;
    int progress = -1;  // the runtime's own part of it
};
struct MatmulOutput {
    Anywhere tensor;
    int atomic;
    bool is_sequential;
    bool waits;
};
bool HasVectorCores();
void NoteTransposition(const Call& call, const MatmulInput& input);
void NoteBias(const Call& call, const MatmulState& state);
bool IterateOnce(const Call& call, MatmulState& state, bool waits, bool adds_on, const Operand& sums = {});
void TakeBlock(const Call& call, MatmulState& state, const MatmulOutput& output, bool moves_on = true);
Global TakeBlockInWorkspace(const Call& call, MatmulState& state);
void IterateToEnd(const Call& call, MatmulState& state, const MatmulOutput& output);
void AwaitMatmul(const Call& call, MatmulState& state);

}  // namespace tilescope::cube

#endif
