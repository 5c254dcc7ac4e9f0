#include "matmul_rules.h"

#include <initializer_list>
#include <utility>

namespace tilescope::cube {
namespace {

using Named = std::pair<const char*, int64_t>;

template <typename... Parts>
void Require(bool holds, int site, const Parts&... parts) {
    if (!holds) {
        Report("illegal_matmul_tiling", site, "In the TCubeTiling, ", parts...);
    }
}

void CheckSteps(int site, const MatmulState& state, const char* side, Named step, Named k_step, int64_t depth) {
    const auto& tiling = state.tiling;
    const int64_t blocks = step.second * k_step.second;
    const bool is_reset = step.second == 1 && depth % blocks == 0;  // CANN's samples do that, and leave the depth
    Require(depth == blocks || depth == 2 * blocks || is_reset, site, "depth", side, "1 is ", depth,
            ", but must be once or twice ", step.first, " * ", k_step.first, ", which is ", blocks, ".");
    Require(!state.loads_many || step.second == 1 || k_step.second * tiling.baseK >= state.k, site, step.first, " is ",
            step.second, ", but under MDL it may pass 1 only if L1 holds all of K, and ", k_step.first, " * baseK is ",
            k_step.second * tiling.baseK, " of ", state.k, ".");
}

}  // namespace

bool CheckTiling(int site, const MatmulState& state) {
    const auto& tiling = state.tiling;
    if (state.a.factor == Factor::kNone || state.a.factor != state.b.factor) {
        Lacks(state.made, "Matmul of these two element types");
    }
    for (const auto& [name, value] : std::initializer_list<Named>{{"baseM", tiling.baseM},
                                                                  {"baseN", tiling.baseN},
                                                                  {"baseK", tiling.baseK},
                                                                  {"stepM", tiling.stepM},
                                                                  {"stepN", tiling.stepN},
                                                                  {"depthA1", tiling.depthA1},
                                                                  {"depthB1", tiling.depthB1},
                                                                  {"stepKa", state.loads_many ? tiling.stepKa : 1},
                                                                  {"stepKb", state.loads_many ? tiling.stepKb : 1}}) {
        Require(value > 0, site, name, " is ", value,
                ", but must be above 0. Did GetTiling fail, or was it never called?");
        if (value <= 0) {
            return false;
        }
    }
    const int64_t line = LineOf(WidthOf(state.a.factor));
    for (const auto& [field, unit] : std::initializer_list<std::pair<Named, int64_t>>{
             {{"baseM", tiling.baseM}, kLines}, {{"baseN", tiling.baseN}, kLines}, {{"baseK", tiling.baseK}, line}}) {
        Require(field.second % unit == 0, site, field.first, " is ", field.second, ", but must be a multiple of ", unit,
                ".");
    }
    for (const auto& [name, value] :
         std::initializer_list<Named>{{"dbL0A", tiling.dbL0A}, {"dbL0B", tiling.dbL0B}, {"dbL0C", tiling.dbL0C}}) {
        Require(value >= 0 && value <= 2, site, name, " is ", value, ", but must be 1 or 2.");  // left at 0, it is 1
    }
    for (const auto& [name, value] :
         std::initializer_list<Named>{{"isBias", tiling.isBias}, {"iterateOrder", tiling.iterateOrder}}) {
        Require(value == 0 || value == 1, site, name, " is ", value, ", but must be 0 or 1.");
    }
    if (const int64_t cores = run.request.cores * 2; tiling.usedCoreNum > cores) {
        Report("matmul_cores", site, "usedCoreNum is ", tiling.usedCoreNum, ", and the chip has ", cores,
               " vector cores.");
    }
    if (tiling.stepKa > 0 && tiling.stepKb > 0) {
        CheckSteps(site, state, "A", {"stepM", tiling.stepM}, {"stepKa", tiling.stepKa}, tiling.depthA1);
        CheckSteps(site, state, "B", {"stepN", tiling.stepN}, {"stepKb", tiling.stepKb}, tiling.depthB1);
        const int64_t of_a = CeilDiv(tiling.singleCoreK, int64_t{tiling.baseK} * tiling.stepKa);
        const int64_t of_b = CeilDiv(tiling.singleCoreK, int64_t{tiling.baseK} * tiling.stepKb);
        const bool is_in_step = of_a * of_b == 0 || of_a % of_b == 0 || of_b % of_a == 0 ||
                                tiling.stepKa % tiling.stepKb == 0 || tiling.stepKb % tiling.stepKa == 0;
        Require(!state.loads_many || is_in_step, site, "stepKa and stepKb cross K in ", of_a, " and ", of_b,
                " loads, but under MDL one must divide the other.");
    }
    return true;
}

bool CheckInputs(int site, const MatmulState& state) {
    const auto& tiling = state.tiling;
    if (!state.a.is_set || !state.b.is_set) {
        Report("crash", site, OperationAt(site), " has no matrix ", state.a.is_set ? "B" : "A", ": SetTensor",
               state.a.is_set ? "B" : "A", " was not called.");
        Stop(Ending::kFault);
    }
    const auto check_pitch = [&](const MatmulInput& input, Named pitch) {
        Require(input.is_nz || state.takes_wide_rows || pitch.second <= UINT16_MAX, site, pitch.first, " is ",
                pitch.second, ", but rows of over 65,535 elements need intrinsicsCheck in the MatmulConfig.");
    };
    check_pitch(state.a, state.a.is_transposed ? Named{"M", tiling.M} : Named{"Ka", tiling.Ka});
    check_pitch(state.b, state.b.is_transposed ? Named{"Kb", tiling.Kb} : Named{"N", tiling.N});
    if (state.m < 0 || state.n < 0 || state.k < 0) {
        Report("illegal_matmul_tiling", site, "This core's share is ", state.m, " x ", state.n, " with a K of ",
               state.k, ". A core that has no share must not call ", OperationAt(site), ".");
    }
    return state.m > 0 && state.n > 0 && state.k > 0;
}

void NoteTransposition(const Call& call, const MatmulInput& input) {
    if (input.is_transposed && !input.may_transpose) {
        // The vendor's own examples do so with 16-bit types, whose blocks in L1 are the same size either way.
        const bool is_16_bit = input.factor == Factor::kHalf || input.factor == Factor::kBFloat16;
        Report("device_rule", Enter(call), call.operation,
               " asks for a transpose, but the matrix's MatmulType does not allow one: its ISTRANS is false.")
            .severity = is_16_bit ? "warning" : "error";
    }
}

void NoteBias(const Call& call, const MatmulState& state) {
    if (state.made.operation != nullptr && state.tiling.isBias == 0) {
        Report("device_rule", Enter(call),
               "SetBias has no effect, as the tiling's isBias is 0. The host must call EnableBias(true).")
            .severity = "warning";
    }
}

}  // namespace tilescope::cube
