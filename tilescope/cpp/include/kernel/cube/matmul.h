// The Matmul object. It only notes what it is told: runtime/ops/cube/matmul.cpp does the work.
#ifndef TILESCOPE_KERNEL_MATMUL_H
#define TILESCOPE_KERNEL_MATMUL_H

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "../core/buffers.h"
#include "cube_calls.h"
#include "matmul_config.h"
#include "mmad.h"

namespace AscendC {

// CANN's Matmul header has it, and in this width.
constexpr uint16_t CeilDiv(uint16_t number, uint16_t by) { return by == 0 ? 0 : (number + by - 1) / by; }

}  // namespace AscendC

namespace tilescope::cube {

class MatmulObject {
  public:
    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int c_pitch = 0) {
        state_.tiling.M = m;
        state_.tiling.N = n;
        state_.tiling.Ka = ka;
        state_.tiling.Kb = kb;
        state_.c_pitch = c_pitch;
    }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        state_.m = m == -1 ? state_.m : m;
        state_.n = n == -1 ? state_.n : n;
        state_.k = k == -1 ? state_.k : k;
        state_.restarts = true;
    }
    void SetTensorA(const Anywhere& tensor, bool transposed = false, TILESCOPE_SITE) {
        Set(TILESCOPE_CALL, state_.a, tensor, transposed);
    }
    void SetTensorB(const Anywhere& tensor, bool transposed = false, TILESCOPE_SITE) {
        Set(TILESCOPE_CALL, state_.b, tensor, transposed);
    }
    void SetBias(const Anywhere& tensor, TILESCOPE_SITE) {
        NoteBias(TILESCOPE_CALL, state_);
        state_.has_bias = true;
        state_.bias_tensor = tensor;
        state_.restarts = true;
    }
    void DisableBias() { state_.has_bias = false; }
    void ClearBias() { DisableBias(); }
    void SetQuantScalar(uint64_t scale) {
        state_.scaling = Scaling::kScalar;
        state_.scale = scale;
    }
    void SetQuantVector(const Anywhere& scales) {
        state_.scaling = Scaling::kByColumn;
        state_.scales = scales;
    }
    void SetWorkspace(const Global& workspace) { state_.workspace = workspace; }
    void SetWorkspace(const void* address, int /*bytes*/) {
        state_.workspace = {static_cast<uint8_t*>(const_cast<void*>(address))};
    }

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false, TILESCOPE_SITE) {
        return IterateOnce(TILESCOPE_CALL, state_, sync, enPartialSum);
    }
    template <bool sync = true>
    bool Iterate(bool enPartialSum, const Operand& sums, TILESCOPE_SITE) {
        return IterateOnce(TILESCOPE_CALL, state_, sync, enPartialSum, sums);
    }
    template <bool sync = true>
    void GetTensorC(const Anywhere& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, TILESCOPE_SITE) {
        TakeBlock(TILESCOPE_CALL, state_, {c, enAtomic, enSequentialWrite, sync});
    }
    template <bool sync = true>
    void GetTensorC(const Global& gm, const Operand& ub, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    TILESCOPE_SITE) {
        TakeBlock(TILESCOPE_CALL, state_, {gm, enAtomic, enSequentialWrite, sync}, false);
        TakeBlock(TILESCOPE_CALL, state_, {ub, 0, enSequentialWrite, sync});
    }
    template <bool sync = true>
    void IterateAll(const Anywhere& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool /*waitIterateAll*/ = false, bool fakeMsg = false, TILESCOPE_SITE) {
        if (!fakeMsg) {
            IterateToEnd(TILESCOPE_CALL, state_, {c, enAtomic, enSequentialWrite, sync});
        }
    }
    void WaitIterateAll(TILESCOPE_SITE) { AwaitMatmul(TILESCOPE_CALL, state_); }
    void WaitGetTensorC(TILESCOPE_SITE) { AwaitMatmul(TILESCOPE_CALL, state_); }
    void End() { state_.restarts = true; }

    void SetHF32(bool enable = false, int32_t /*rounding*/ = 0, TILESCOPE_SITE) {
        if (enable) {
            tilescope::NoteHf32(TILESCOPE_CALL);
        }
    }
    void SetLocalWorkspace(const Operand& /*scratch*/) {}  // only the 310P needs one
    void SetSubBlockIdx(uint8_t /*index*/) {}
    uint8_t GetSubBlockIdx() const { return SubBlockIndex(); }
    void SetUserDefInfo(uint64_t /*address*/) {}
    void SetSelfDefineData(uint64_t /*address*/) {}

#define TILESCOPE_LEFT_OUT(Name, what)                \
    template <auto... options, typename... Arguments> \
    void Name(const Arguments&... /*arguments*/) {    \
        Lacks(Unplaced(#Name), what);                 \
    }
    TILESCOPE_LEFT_OUT(IterateBatch, "Matmul's batch layouts")
    TILESCOPE_LEFT_OUT(IterateNBatch, "Matmul's batch layouts")
    TILESCOPE_LEFT_OUT(SetBatchNum, "Matmul's batch layouts")
    TILESCOPE_LEFT_OUT(WaitIterateBatch, "Matmul's batch layouts")
    TILESCOPE_LEFT_OUT(SetSparseIndex, "sparse matmuls")
#undef TILESCOPE_LEFT_OUT

    // True if this core goes on past REGIST_MATMUL_OBJ.
    bool Enrol(bool is_cube_only) {
        state_.is_served = !is_cube_only && HasVectorCores();
        return OnCube() ? !state_.is_served || state_.has_two_masters : state_.is_served;
    }

  protected:
    explicit MatmulObject(const MatmulForm& form) : state_{form} {}

    void Adopt(const Call& call, const AscendC::tiling::TCubeTiling* given, const MatmulApiStaticTiling& fixed) {
        AscendC::tiling::TCubeTiling& tiling = state_.tiling;
        tiling = given == nullptr ? AscendC::tiling::TCubeTiling{} : *given;
#define TILESCOPE_FIELD(name) tiling.name = fixed.name == -1 ? tiling.name : fixed.name;
        TILESCOPE_CUBE_TILING_FIELDS(TILESCOPE_FIELD)
#undef TILESCOPE_FIELD
        state_.made = call;
        state_.progress = -1;
        SetTail(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
    }
    Global BlockInWorkspace(const Call& call) { return TakeBlockInWorkspace(call, state_); }

  private:
    void Set(const Call& call, MatmulInput& input, const Anywhere& tensor, bool transposed) {
        input.tensor = tensor;
        input.is_transposed = transposed;
        input.is_set = state_.restarts = true;
        NoteTransposition(call, input);
    }

    MatmulState state_;
};

template <typename Type>
constexpr MatmulInput InputOf() {
    return {FactorOf<typename Type::T>(), Type::format == CubeFormat::NZ, MemoryAt(Type::pos) == Memory::kL1,
            Type::isTrans};
}

inline bool Enrol(Site /*site*/, bool /*is_cube_only*/) { return true; }

// Each object may be followed by its tiling.
template <typename Object, typename... Rest>
bool Enrol(Site site, bool is_cube_only, Object& object, Rest&&... rest) {
    if constexpr (sizeof...(Rest) == 0) {
        return object.Enrol(is_cube_only);
    } else {
        return [&](const auto* tiling, auto&&... others) {
            object.Init(tiling, nullptr, site);
            const bool goes_on = object.Enrol(is_cube_only);
            return Enrol(site, is_cube_only, others...) && goes_on;
        }(rest...);
    }
}

}  // namespace tilescope::cube

namespace AscendC {

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
class MatmulImpl : public tilescope::cube::MatmulObject {
    static constexpr MatmulApiStaticTiling kFixed = tilescope::cube::FixedBy(config);
    static_assert(std::is_same_v<Callbacks, MatmulCallBackFunc<>>, "Tilescope lacks Matmul's callbacks");
    static_assert(A::layout == LayoutMode::NONE && B::layout == LayoutMode::NONE,
                  "Tilescope lacks Matmul's batch layouts");
    static_assert(!kFixed.cfg.intraBlockPartSum, "Tilescope lacks Matmul's sums across a block");

  public:
    MatmulImpl()
        : MatmulObject({tilescope::cube::InputOf<A>(), tilescope::cube::InputOf<B>(),
                        tilescope::cube::ElementOf<typename C::T>(), tilescope::cube::ElementOf<typename Bias::T>(),
                        C::format == CubeFormat::NZ, C::format == CubeFormat::ND_ALIGN,
                        C::pos >= TPosition::VECIN && C::pos <= TPosition::VECCALC, kFixed.cfg.isEnableChannelSplit,
                        kFixed.cfg.enableRelu, kFixed.cfg.doMultiDataLoad, kFixed.cfg.intrinsicsCheck,
                        kFixed.cfg.isPartialOutput, A::ibShare && B::ibShare, kFixed.cfg.enableMixDualMaster,
                        Policy<config, MatmulImpl, A, B, C, Bias>::kTriangle}) {}

    void Init(const tiling::TCubeTiling* tiling, TPipe* /*pipe*/ = nullptr, TILESCOPE_SITE) {
        Adopt(TILESCOPE_CALL, tiling, kFixed);
    }

    using MatmulObject::GetTensorC;
    template <bool sync = true>
    GlobalTensor<typename C::T> GetTensorC(uint8_t /*enAtomic*/ = 0, bool /*enSequentialWrite*/ = false,
                                           TILESCOPE_SITE) {
        GlobalTensor<typename C::T> block;
        static_cast<tilescope::Global&>(block) = BlockInWorkspace(TILESCOPE_CALL);
        return block;
    }
};

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
using Matmul = MatmulImpl<A, B, C, Bias, config, Callbacks, Policy>;

}  // namespace AscendC

namespace AscendC {
using ::CFG_MDL, ::CFG_NORM, ::CubeFormat, ::GetMDLConfig, ::GetMMConfig, ::GetNormalConfig,
    ::MatmulConfig;  // NOLINT(misc-unused-using-decls)
}

namespace matmul {
using namespace AscendC;
}

// The macro is spelt out only if the kernel has not defined it.
#define TILESCOPE_SPELLING(...) #__VA_ARGS__
#define TILESCOPE_EXPANDS(name) (std::string_view(TILESCOPE_SPELLING(name)) != #name)
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                                    \
    if (!::tilescope::cube::Enrol(::tilescope::Site::Here(), TILESCOPE_EXPANDS(ASCENDC_CUBE_ONLY), __VA_ARGS__)) { \
        return;                                                                                                    \
    }
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ

#endif
