// The Matmul object's template arguments. Kernels fill these structs by position, so the fields keep the vendor's
// order.
#ifndef TILESCOPE_KERNEL_MATMUL_CONFIG_H
#define TILESCOPE_KERNEL_MATMUL_CONFIG_H

#include <algorithm>
#include <cstdint>

#include "../core/tensors.h"
#include "cube_calls.h"

enum class CubeFormat : uint8_t {
    ND,
    NZ,
    ZN,
    ZZ,
    NN,
    ND_ALIGN,
    SCALAR,
    VECTOR,
    COLUMN_MAJOR,
    ROW_MAJOR = ND
};  // NOLINT(cert-int09-c)
enum class LayoutMode : uint8_t { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode : uint8_t { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode : uint8_t { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder : uint8_t { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType : uint8_t { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode : uint8_t { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255
};

struct MatmulConfig {  // NOLINT(clang-analyzer-optin.performance.Padding)
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0, baseMN = 0,
             singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false,
         doSpecialMDL = false, enableInit = true;
    BatchMode batchMode = BatchMode::NONE;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true,
         enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse = false, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false,
         enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false,
         isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 64 * 1024;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
};
struct MatmulFuncParams {
    bool intrinsicsCheck = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::ORDER_M;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false,
         isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false,
         enableRelu = false;
};
struct MatmulBiasParams {
    bool enableSetBias = true;
};

// A field of -1 is left to the tiling that comes at run time.
struct MatmulApiStaticTiling {
#define TILESCOPE_FIELD(name) int32_t name = -1;
    TILESCOPE_CUBE_TILING_FIELDS(TILESCOPE_FIELD)
#undef TILESCOPE_FIELD
    MatmulConfig cfg{};
};

// Of these options, only those that change a result or a rule are kept.
constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool /*batchLoop*/ = false,
                                       bool /*isVecND2NZ*/ = false,
                                       BatchMode /*bmmMode*/ = BatchMode::BATCH_LESS_THAN_L1,
                                       bool /*isMsgReuse*/ = true, IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode /*bmmOutMode*/ = {}) {
    MatmulConfig config;
    config.doNorm = true;
    config.intrinsicsCheck = intrinsicsLimit;
    config.iterateOrder = iterateOrder;
    config.scheduleType = scheduleType;
    config.enUnitFlag = enUnitFlag;
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}
constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool /*batchLoop*/ = false,
                                    uint32_t /*doMTE2Preload*/ = 0, bool /*isVecND2NZ*/ = false,
                                    bool /*isPerTensor*/ = false, bool /*hasAntiQuantOffset*/ = false,
                                    bool enUnitFlag = false, bool /*isMsgReuse*/ = true, bool /*enableUBReuse*/ = true,
                                    bool /*enableL1CacheUB*/ = false, bool enableMixDualMaster = false,
                                    bool /*enableKdimReorderLoad*/ = false,
                                    bool /*enableL1BankConflictOptimise*/ = false) {
    MatmulConfig config;
    config.doMultiDataLoad = true;
    config.intrinsicsCheck = intrinsicsLimit;
    config.enUnitFlag = enUnitFlag;
    config.enableMixDualMaster = enableMixDualMaster;
    return config;
}
template <typename... Options>
constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, Options... /*options*/) {
    MatmulConfig config = GetMDLConfig(intrinsicsLimit);
    config.doSpecialMDL = true;
    return config;
}
template <typename... Options>
constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, Options... /*options*/) {
    MatmulConfig config = GetNormalConfig(intrinsicsLimit);
    config.doIBShareNorm = true;
    return config;
}
template <typename... Options>
constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      Options... /*options*/) {
    MatmulConfig config = GetNormalConfig(intrinsicsLimit);
    config.doBasicBlock = true;
    config.basicM = basicM;
    config.basicN = basicN;
    config.basicK = basicK;
    return config;
}
inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

namespace tilescope::cube {

constexpr void Configure(MatmulConfig& config, const MatmulShapeParams& params) {
    config.singleCoreM = params.singleCoreM;
    config.singleCoreN = params.singleCoreN;
    config.singleCoreK = params.singleCoreK;
    config.basicM = params.basicM;
    config.basicN = params.basicN;
    config.basicK = params.basicK;
}
constexpr void Configure(MatmulConfig& config, const MatmulFuncParams& params) {
    config.intrinsicsCheck = params.intrinsicsCheck;
    config.iterateOrder = params.iterateOrder;
    config.scheduleType = params.scheduleType;
    config.isPartialOutput = params.isPartialOutput;
    config.isEnableChannelSplit = params.isEnableChannelSplit;
    config.enableRelu = params.enableRelu;
}
constexpr void Configure(MatmulConfig& config, const MatmulBiasParams& params) {
    config.enableSetBias = params.enableSetBias;
}
constexpr void Configure(MatmulConfig& /*config*/, const MatmulQuantParams& /*params*/) {}
constexpr void Configure(MatmulConfig& /*config*/, const MatmulBatchParams& /*params*/) {}

// The fields that are fixed when the kernel is compiled.
constexpr MatmulApiStaticTiling FixedBy(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling FixedBy(const MatmulConfig& config) {
    const auto stated = [](uint32_t value) { return value == 0 ? -1 : static_cast<int32_t>(value); };
    MatmulApiStaticTiling fixed;
    fixed.cfg = config;
    fixed.singleCoreM = stated(config.singleCoreM);
    fixed.singleCoreN = stated(config.singleCoreN);
    fixed.singleCoreK = stated(config.singleCoreK);
    fixed.baseM = stated(config.basicM);
    fixed.baseN = stated(config.basicN);
    fixed.baseK = stated(config.basicK);
    fixed.iterateOrder = config.iterateOrder == IterateOrder::UNDEF ? -1 : static_cast<int32_t>(config.iterateOrder);
    return fixed;
}

}  // namespace tilescope::cube

template <MatmulConfigMode mode, typename... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
    MatmulConfig config =
        mode == MatmulConfigMode::CONFIG_MDL || mode == MatmulConfigMode::CONFIG_SPECIALMDL ? CFG_MDL : CFG_NORM;
    (tilescope::cube::Configure(config, params), ...);
    return config;
}

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION;
    static constexpr CubeFormat format = FORMAT;
    static constexpr bool isTrans = ISTRANS;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool ibShare = IBSHARE;
    static constexpr TPosition srcPos = SRCPOS;
};

// It holds one base block of each input twice over in L1. The vendor's holds more, which changes no result.
template <typename A, typename B, typename C, typename Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t /*l1Size*/ = 0) {
    MatmulApiStaticTiling fixed = tilescope::cube::FixedBy(config);
    if (fixed.baseM < 0 || fixed.baseN < 0 || fixed.baseK < 0) {
        return fixed;
    }
    const auto halves = [&](int32_t lines) {
        return lines * fixed.baseK * tilescope::cube::kBitsOf<typename A::T> / 8 <= 32 * 1024 ? 2 : 1;
    };
    fixed.usedCoreNum = fixed.stepM = fixed.stepN = fixed.stepKa = fixed.stepKb = fixed.dbL0C = 1;
    fixed.depthA1 = fixed.depthB1 = 2;
    fixed.dbL0A = halves(fixed.baseM);
    fixed.dbL0B = halves(fixed.baseN);
    fixed.isBias = config.enableSetBias ? 1 : 0;
    fixed.iterateOrder = std::max(fixed.iterateOrder, 0);
    return fixed;
}

template <void (*CopyOut)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
          void (*CopyA)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
          void (*CopyB)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {};

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;
}

namespace Impl::Detail {
#define TILESCOPE_POLICY(Name, triangle)                                                            \
    template <const auto& config, typename Impl, typename A, typename B, typename C, typename Bias> \
    struct Name {                                                                                   \
        static constexpr tilescope::cube::Triangle kTriangle = tilescope::cube::Triangle::triangle; \
    };
TILESCOPE_POLICY(MatmulPolicy, kWhole)
TILESCOPE_POLICY(NBuffer33MatmulPolicy, kWhole)
TILESCOPE_POLICY(TrianUpperMatmulPolicy, kUpper)
TILESCOPE_POLICY(TrianLowerMatmulPolicy, kLower)
#undef TILESCOPE_POLICY
}  // namespace Impl::Detail

}  // namespace AscendC

#endif
