// MatmulApiTiling and MultiCoreMatmulTiling. Only a host that names them gets this header.
#pragma once

#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "matmul_planner.h"
#include "platform.h"
#include "report.h"

namespace matmul_tiling {

// NOLINTBEGIN(cert-int09-c): the vendor's numbers, and two names for one
enum class DataType : uint8_t {
    DT_FLOAT,
    DT_FLOAT16,
    DT_INT8,
    DT_INT32,
    DT_UINT8,
    DT_INT16 = 6,
    DT_UINT16,
    DT_UINT32,
    DT_INT64,
    DT_UINT64,
    DT_DOUBLE,
    DT_BOOL,
    DT_BF16 = 27,
    DT_BFLOAT16 = DT_BF16,
    DT_UNDEFINED,
    DT_INT4,
    DT_HIFLOAT8 = 34,
    DT_FLOAT8_E5M2,
    DT_FLOAT8_E4M3FN,
    DT_MAX = 42
};
enum class TPosition : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    MAX
};
enum class CubeFormat : uint8_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
// NOLINTEND(cert-int09-c)
enum class MatrixTraverse : uint8_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : uint8_t { NORMAL, HF32 };
enum class DequantType : uint8_t { SCALAR, TENSOR };
enum class ScheduleType : uint8_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion{};
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatmulConfigParams {
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;

    MatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool byVector = false)
        : mmConfigType(type),
          enableL1CacheUB(cachesUb),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(byVector) {}
};

// The setters answer 0, for success.
// NOLINTBEGIN(readability-convert-member-functions-to-static)
class MatmulApiTilingBase {
  public:
    MatmulApiTilingBase() { SetBufferSpace(); }
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& /*platform*/) : MatmulApiTilingBase() {}
    explicit MatmulApiTilingBase(const PlatformInfo& /*platform*/) : MatmulApiTilingBase() {}

    int32_t SetAType(TPosition position, CubeFormat format, DataType type, bool isTrans = false) {
        return Set(a_, {position, format, type, isTrans});
    }
    int32_t SetBType(TPosition position, CubeFormat format, DataType type, bool isTrans = false) {
        return Set(b_, {position, format, type, isTrans});
    }
    int32_t SetCType(TPosition position, CubeFormat format, DataType type) { return Set(c_, {position, format, type}); }
    int32_t SetBiasType(TPosition position, CubeFormat format, DataType type) {
        return Set(bias_, {position, format, type});
    }
    int32_t EnableBias(bool isBias = false) { return Set(hasBias_, isBias); }
    int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return SetAxes(&Axis::extent, m, n, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) { return Set(original_, {m, n, ka, kb}); }
    int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1) {
        return SetAxes(&Axis::base, baseM, baseN, baseK);
    }
    int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                          int32_t minK = -1) {
        return SetAxes(&Axis::mostBase, maxM, maxN, maxK) + SetAxes(&Axis::leastBase, minM, minN, minK);
    }
    int32_t SetTraverse(MatrixTraverse traverse) { return Set(problem_.order, static_cast<int>(traverse) - 1); }
    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1) {
        const auto within = [](int64_t asked, int64_t whole) { return asked < 0 ? whole : std::min(asked, whole); };
        problem_.l1 = within(l1Size, (512 * 1024) - 256);
        problem_.l0 = int64_t{64} * 1024;
        problem_.l0c = within(l0CSize, int64_t{128} * 1024);
        problem_.ub = within(ubSize, static_cast<int64_t>(tilescope::host::Platform().ubBytes));
        problem_.biasTable = within(btSize, 1024);
        return 0;
    }
    void SetMatmulConfigParams(const MatmulConfigParams& params) {
        if (params.traverse != MatrixTraverse::NOSET) {
            SetTraverse(params.traverse);
        }
        if (params.scheduleType == ScheduleType::N_BUFFER_33) {  // whose shares are whole base blocks
            SetAxes(&Axis::shareUnit, 16, 16, 16);
        }
    }
    template <typename... Parts>
    void SetMatmulConfigParams(int32_t type = 1, Parts... parts) {
        SetMatmulConfigParams(MatmulConfigParams(type, parts...));
    }
    int32_t SetDequantType(DequantType /*type*/) { return 0; }
    int32_t SetMadType(MatrixMadType /*type*/) { return 0; }
    template <typename... Flags>
    int32_t SetDoubleBuffer(Flags... /*reserved*/) {
        return 0;
    }

    int32_t GetBaseM() const { return answer_.baseM; }
    int32_t GetBaseN() const { return answer_.baseN; }
    int32_t GetBaseK() const { return answer_.baseK; }

    int64_t GetTiling(TCubeTiling& tiling, tilescope::host::Place place = tilescope::host::Place::OfCaller()) {
        using tilescope::host::MatmulFields, tilescope::host::MatmulPlans;
        const tilescope::host::MatmulProblem problem = Problem();
        TCubeTiling blank;
        blank.M = static_cast<int32_t>(original_.m > 0 ? original_.m : problem.m.extent);
        blank.N = static_cast<int32_t>(original_.n > 0 ? original_.n : problem.n.extent);
        blank.Ka = static_cast<int32_t>(original_.ka > 0 ? original_.ka : problem.k.extent);
        blank.Kb = static_cast<int32_t>(original_.kb > 0 ? original_.kb : problem.k.extent);
        for (const MatmulFields& fields : MatmulPlans().given) {
            answer_ = {};
            std::memcpy(&answer_, fields.data(), fields.size() * sizeof(int32_t));
            if (answer_.M == blank.M && answer_.N == blank.N && answer_.Ka == blank.Ka) {
                tilescope::host::MatmulPlanned(place, {});
                tiling = answer_ = Completed(answer_, problem);
                return 0;
            }
        }
        std::vector<MatmulFields> plans;
        for (const tilescope::host::MatmulChoice choice : tilescope::host::kMatmulChoices) {
            TCubeTiling planned = blank;
            if (tilescope::host::MatmulPlanner(problem, choice).Plan(planned)) {
                MatmulFields fields(sizeof(planned) / sizeof(int32_t));
                planned.SaveToBuffer(fields.data(), sizeof(planned));
                plans.insert(plans.end(), std::find(plans.begin(), plans.end(), fields) == plans.end() ? 1 : 0, fields);
            }
        }
        if (plans.empty()) {
            tilescope::host::Log(
                'E', place,
                {"GetTiling finds no plan for %d x %d x %d: a size is not above 0, or the base block of "
                 "SetFixSplit passes the shape or does not fit its buffers",
                 blank.M, blank.N, blank.Ka});
            return -1;
        }
        tilescope::host::MatmulPlanned(place, plans);
        std::memcpy(&answer_, plans[MatmulPlans().nth < plans.size() ? MatmulPlans().nth : 0].data(), sizeof(answer_));
        tiling = answer_;
        return 0;
    }

  protected:
    using Axis = tilescope::host::MatmulAxis;

    template <typename T>
    static int32_t Set(T& setting, const T& value) {
        setting = value;
        return 0;
    }
    int32_t SetAxes(int64_t Axis::* part, int64_t m, int64_t n, int64_t k) {
        return Set(problem_.m.*part, m) + Set(problem_.n.*part, n) + Set(problem_.k.*part, k);
    }
    tilescope::host::MatmulProblem& Settings() { return problem_; }
    const TCubeTiling& Answer() const { return answer_; }

  private:
    struct Operand {
        TPosition position = TPosition::GM;
        CubeFormat format = CubeFormat::ND;
        DataType type = DataType::DT_FLOAT16;
        bool isTransposed = false;

        int64_t Bits() const {
            const bool isByte = type == DataType::DT_INT8 || type == DataType::DT_UINT8;
            const bool isWord = type == DataType::DT_FLOAT || type == DataType::DT_INT32;
            return type == DataType::DT_INT4 ? 4 : 16 * (isWord ? 2 : 1) / (isByte ? 2 : 1);
        }
    };
    struct Original {
        int64_t m = -1, n = -1, ka = -1, kb = -1;
    };

    tilescope::host::MatmulProblem Problem() const {
        tilescope::host::MatmulProblem problem = problem_;
        const int64_t line = 256 / a_.Bits();  // elements in 32 B
        const auto describe = [&](Axis& axis, int64_t original, bool isContiguous, bool isInFractals) {
            axis.extent = axis.extent < 0 ? original : axis.extent;
            axis.isContiguous = isContiguous;
            axis.baseUnit = std::max<int64_t>(16, isContiguous ? line : 0);
            axis.shareUnit = std::lcm(axis.shareUnit, isInFractals || a_.Bits() < 8 ? axis.baseUnit : 1);
        };
        describe(problem.m, original_.m, a_.isTransposed, a_.format == CubeFormat::NZ || c_.format == CubeFormat::NZ);
        describe(problem.n, original_.n, !b_.isTransposed, b_.format == CubeFormat::NZ || c_.format != CubeFormat::ND);
        describe(problem.k, std::min(original_.ka, original_.kb), false, true);
        problem.n.baseUnit = std::max(problem.n.baseUnit, line);
        problem.k.baseUnit = line;
        problem.k.shareUnit = std::lcm(problem.k.shareUnit, line);
        problem.bits = a_.Bits();
        problem.biasBytes = hasBias_ ? bias_.Bits() / 8 : 0;
        problem.ubBytesOfC = c_.position >= TPosition::VECIN && c_.position <= TPosition::VECCALC ? c_.Bits() / 8 : 0;
        problem.aIsInL1 = a_.position == TPosition::TSCM || a_.position == TPosition::A1;
        problem.bIsInL1 = b_.position == TPosition::TSCM || b_.position == TPosition::B1;
        return problem;
    }

    Operand a_, b_, c_, bias_;
    bool hasBias_ = false;
    Original original_;
    tilescope::host::MatmulProblem problem_;
    TCubeTiling answer_;
};
// NOLINTEND(readability-convert-member-functions-to-static)

class MatmulApiTiling : public MatmulApiTilingBase {
  public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
  public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t dim) { return Set<int64_t>(Settings().cores, std::max(dim, 1)); }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return SetAxes(&Axis::share, m, n, k); }
    int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                           int32_t minN = -1, int32_t minK = -1) {
        return SetAxes(&Axis::mostShare, maxM, maxN, maxK) + SetAxes(&Axis::leastShare, minM, minN, minK);
    }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
        return SetAxes(&Axis::shareUnit, std::max(m, 1), std::max(n, 1), std::max(k, 1));
    }
    void EnableMultiCoreSplitK(bool splits) { Settings().splitsK = splits; }
    void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        return Set(m, Answer().singleCoreM) + Set(n, Answer().singleCoreN) + Set(k, Answer().singleCoreK);
    }
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) {
        const auto parts = [](int64_t extent, int64_t whole, int64_t share) {
            return static_cast<int32_t>(((extent > 0 ? extent : whole) + share - 1) / std::max<int64_t>(share, 1));
        };
        mDim = parts(Settings().m.extent, Answer().M, Answer().singleCoreM);
        nDim = parts(Settings().n.extent, Answer().N, Answer().singleCoreN);
        return Set(dim, Answer().usedCoreNum);
    }
};

}  // namespace matmul_tiling

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TILESCOPE_MATMUL_SCRATCH(Name)                                                           \
    inline int32_t Name(const TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) { \
        sizes = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};                   \
        return 0;                                                                                \
    }
TILESCOPE_MATMUL_SCRATCH(MatmulGetTmpBufSize)
TILESCOPE_MATMUL_SCRATCH(MatmulGetTmpBufSizeV2)
TILESCOPE_MATMUL_SCRATCH(MultiCoreMatmulGetTmpBufSize)
TILESCOPE_MATMUL_SCRATCH(MultiCoreMatmulGetTmpBufSizeV2)
#undef TILESCOPE_MATMUL_SCRATCH
// NOLINTEND(bugprone-macro-parentheses)
