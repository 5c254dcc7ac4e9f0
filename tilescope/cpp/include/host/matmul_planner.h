// Tilescope's own plans for a matmul. Each obeys every setter; the first is a guess at what CANN would choose.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "../kernel/cube/cube_tiling.h"

namespace tilescope::host {

// What the setters say of one axis. A number below 1 says nothing.
struct MatmulAxis {
    int64_t extent = -1;
    int64_t share = -1, leastShare = -1, mostShare = -1, shareUnit = 1;
    int64_t base = -1, leastBase = -1, mostBase = -1, baseUnit = 16;
    bool isContiguous = false;  // in its input
};

struct MatmulProblem {
    MatmulAxis m, n, k;
    int64_t cores = 1;
    bool splitsK = false;
    int64_t bits = 16;       // of an input's element
    int64_t biasBytes = 0;   // of one, if there is a bias
    int64_t ubBytesOfC = 0;  // of one element, if C goes to UB
    bool aIsInL1 = false, bIsInL1 = false;
    int order = -1;
    int64_t l1 = 0, l0 = 0, l0c = 0, ub = 0, biasTable = 0;
};

// How the plans differ where the setters leave a choice.
struct MatmulChoice {
    enum class Cuts : uint8_t { FEWEST_LOADS, MOSTLY_M, MOSTLY_N, WITHOUT_TAILS };
    Cuts cuts;
    int order;
    bool halvesBase;
    bool takesBands;  // of several base blocks, which changes the order in which Iterate gives them
};
inline constexpr MatmulChoice kMatmulChoices[] = {
    {MatmulChoice::Cuts::FEWEST_LOADS, 0, false, false}, {MatmulChoice::Cuts::MOSTLY_M, 1, false, false},
    {MatmulChoice::Cuts::MOSTLY_N, 0, true, false},      {MatmulChoice::Cuts::FEWEST_LOADS, 0, false, true},
    {MatmulChoice::Cuts::WITHOUT_TAILS, 0, true, false},
};

// A device's log leaves some fields out, and those come as -1.
inline TCubeTiling Completed(TCubeTiling plan, const MatmulProblem& problem) {
    const auto supply = [](int32_t& field, int64_t value) { field = field < 0 ? static_cast<int32_t>(value) : field; };
    const auto parts = [](int64_t extent, int64_t share) { return (extent + share - 1) / share; };
    const auto halves = [&](int64_t lines) { return lines * plan.baseK <= problem.l0 / 2 * 8 / problem.bits ? 2 : 1; };
    supply(
        plan.usedCoreNum,
        std::min(parts(problem.m.extent, plan.singleCoreM) * parts(problem.n.extent, plan.singleCoreN), problem.cores) *
            parts(problem.k.extent, plan.singleCoreK));
    supply(plan.Kb, plan.Ka);
    supply(plan.isBias, problem.biasBytes > 0 ? 1 : 0);
    supply(plan.dbL0A, halves(plan.baseM));
    supply(plan.dbL0B, halves(plan.baseN));
    for (int32_t* count : {&plan.stepM, &plan.stepN, &plan.stepKa, &plan.stepKb, &plan.dbL0C, &plan.batchM,
                           &plan.batchN, &plan.singleBatchM, &plan.singleBatchN}) {
        supply(*count, 1);
    }
    supply(plan.depthA1, int64_t{plan.stepM} * plan.stepKa);
    supply(plan.depthB1, int64_t{plan.stepN} * plan.stepKb);
#define TILESCOPE_FIELD(name) supply(plan.name, 0);
    TILESCOPE_CUBE_TILING_FIELDS(TILESCOPE_FIELD)
#undef TILESCOPE_FIELD
    return plan;
}

class MatmulPlanner {
  public:
    MatmulPlanner(const MatmulProblem& problem, MatmulChoice choice) : problem_(problem), choice_(choice) {}

    // Fills in all but the original shape. False if the setters allow no plan.
    bool Plan(TCubeTiling& tiling) const {
        const std::optional<Shares> shares = Split();
        return shares && ChooseBase(*shares, tiling) && FillL1(tiling);
    }

  private:
    struct Shares {
        int64_t m, n, k, count;
    };

    static constexpr int64_t kFractal = 16;
    static constexpr int64_t kUsualM = 128;  // 128 x 256 sums fill L0C, for the fewest loads
    static constexpr int64_t kUsualN = 256;
    static constexpr int64_t kLeastWorkToShare = 1 << 18;  // multiply-adds

    static int64_t CeilDiv(int64_t number, int64_t by) { return (number + by - 1) / by; }
    static int64_t RoundUp(int64_t number, int64_t to) { return CeilDiv(number, to) * to; }
    int64_t Bytes(int64_t elements) const { return elements * problem_.bits / 8; }

    // The shares that cutting an axis into 1, 2, 3... parts gives.
    std::vector<int64_t> SharesOf(const MatmulAxis& axis, int64_t mostParts) const {
        if (axis.share > 0) {
            return {axis.share};
        }
        const int64_t whole = problem_.cores > 1 ? RoundUp(axis.extent, kFractal) : axis.extent;
        // Rows of whole cache lines are best left so.
        const bool keepsLines =
            axis.isContiguous && axis.extent % kUsualN == 0 && choice_.cuts == MatmulChoice::Cuts::FEWEST_LOADS;
        const int64_t least = std::max({kFractal, axis.base, keepsLines && axis.mostShare < 1 ? kUsualN : 0});
        const int64_t fewest = axis.mostShare > 0 ? CeilDiv(whole, axis.mostShare) : 1;
        std::vector<int64_t> shares;
        for (int64_t parts = fewest; parts <= std::max(fewest, std::min(mostParts, whole / least)); ++parts) {
            const int64_t share = RoundUp(std::max(CeilDiv(whole, parts), axis.leastShare), axis.shareUnit);
            shares.push_back(axis.mostShare >= axis.shareUnit
                                 ? std::min(share, axis.mostShare / axis.shareUnit * axis.shareUnit)
                                 : share);
        }
        return shares;
    }

    // What one core loads. A strip that stays in L1 is loaded once.
    double Loads(const Shares& shares) const {
        const int64_t narrowest = std::min({shares.m, shares.n, kUsualM});
        const bool stays = Bytes(problem_.k.extent * RoundUp(narrowest, kFractal)) <= problem_.l0;
        const int64_t lines = stays ? shares.m + shares.n
                                    : (shares.m * CeilDiv(shares.n, kUsualN)) + (shares.n * CeilDiv(shares.m, kUsualM));
        const int64_t addedToC = shares.k < problem_.k.extent ? shares.m * shares.n : 0;
        return (static_cast<double>(lines) * static_cast<double>(shares.k)) + static_cast<double>(addedToC);
    }

    // CANN may leave cores idle for the sake of round shares.
    bool Suits(const Shares& shares) const {
        const auto isRound = [](const MatmulAxis& axis, int64_t share) {
            return share % kFractal == 0 && axis.extent % share == 0;
        };
        return choice_.cuts != MatmulChoice::Cuts::WITHOUT_TAILS ||
               (shares.count > 1 && isRound(problem_.m, shares.m) && isRound(problem_.n, shares.n) &&
                problem_.k.extent % shares.k == 0);
    }

    // The least is best.
    std::tuple<int64_t, double, int64_t, int64_t> Cost(const Shares& shares) const {
        const int64_t beyond = std::max<int64_t>(shares.count - problem_.cores, 0);
        const bool isNarrow = problem_.n.isContiguous && problem_.n.extent < kUsualN;
        if (choice_.cuts == MatmulChoice::Cuts::FEWEST_LOADS && isNarrow && !problem_.splitsK) {
            return {beyond, static_cast<double>(shares.n), shares.m, 0};  // CANN cuts such a B as finely as it can
        }
        if (choice_.cuts == MatmulChoice::Cuts::FEWEST_LOADS) {
            return {beyond, Loads(shares), -shares.count, shares.m};
        }
        const auto [cut, other] = choice_.cuts == MatmulChoice::Cuts::MOSTLY_M ? std::pair(shares.m, shares.n)
                                                                               : std::pair(shares.n, shares.m);
        return {beyond, static_cast<double>(-shares.count), cut, other};
    }

    std::optional<Shares> Split() const {
        const auto& [m, n, k] = std::tie(problem_.m, problem_.n, problem_.k);
        if (std::min({m.extent, n.extent, k.extent}) < 1) {
            return {};
        }
        const double work = static_cast<double>(RoundUp(m.extent, kFractal) * RoundUp(n.extent, kFractal)) *
                            static_cast<double>(RoundUp(k.extent, kFractal));
        const int64_t cores =
            work <= kLeastWorkToShare && choice_.cuts == MatmulChoice::Cuts::FEWEST_LOADS ? 1 : problem_.cores;
        const std::vector<int64_t> depths =
            problem_.splitsK || k.share > 0 ? SharesOf(k, cores) : std::vector{k.extent};
        std::optional<Shares> best;
        for (const int64_t rows : SharesOf(m, cores)) {
            for (const int64_t columns : SharesOf(n, cores / CeilDiv(m.extent, rows))) {
                for (const int64_t depth : depths) {
                    const Shares shares{
                        rows, columns, k.share > 0 ? depth : std::min(depth, k.extent),
                        CeilDiv(m.extent, rows) * CeilDiv(n.extent, columns) * CeilDiv(k.extent, depth)};
                    best = Suits(shares) && (!best || Cost(shares) < Cost(*best)) ? shares : best;
                }
            }
        }
        return best;
    }

    // As near to `wanted` as the share, the setters and `room` allow.
    static int64_t BaseOf(const MatmulAxis& axis, int64_t share, int64_t wanted, int64_t room) {
        if (axis.base > 0) {
            return axis.base;
        }
        const int64_t most = std::min(room, axis.mostBase > 0 ? axis.mostBase : room) / axis.baseUnit * axis.baseUnit;
        const int64_t least = RoundUp(std::max<int64_t>(axis.leastBase, 1), axis.baseUnit);
        return std::max(least, std::min({RoundUp(share, axis.baseUnit), RoundUp(wanted, axis.baseUnit), most}));
    }

    bool ChooseBase(const Shares& shares, TCubeTiling& tiling) const {
        const MatmulProblem& given = problem_;
        const int64_t sums = std::min(given.l0c / 4, given.ubBytesOfC > 0 ? given.ub / given.ubBytesOfC : given.l0c);
        const int64_t inHalfOfL0 = given.l0 / 2 * 8 / given.bits;
        const int64_t lines = inHalfOfL0 / std::max(given.k.base, given.k.baseUnit);
        const int64_t roomForN = std::min({sums / std::max({given.m.base, given.m.leastBase, given.m.baseUnit}), lines,
                                           given.biasBytes > 0 ? given.biasTable / 4 : lines});
        const int64_t scale = choice_.halvesBase ? 2 : 1;
        const int64_t n = BaseOf(given.n, shares.n, kUsualN / scale, roomForN);
        const int64_t roomForM = std::min(sums / n, lines);
        const int64_t wantedM = n <= 2 * kFractal
                                    ? lines
                                    : std::min(kUsualN, roomForM >= kUsualM ? roomForM / kUsualM * kUsualM : roomForM);
        const int64_t m = BaseOf(given.m, shares.m, wantedM / scale, roomForM);
        const int64_t inL1 = (given.l1 - (n * given.biasBytes)) * 8 / given.bits / (m + n);
        const int64_t k = BaseOf(given.k, shares.k, shares.k, std::min(inHalfOfL0 / std::max(m, n), inL1 / 2));
        const auto halves = [&](int64_t count) { return given.l0 / Bytes(count * k) >= 2 ? 2 : 1; };
        const auto passes = [](const MatmulAxis& axis) {
            return axis.base > RoundUp(axis.extent, axis.baseUnit) || (axis.base > 0 && axis.base % kFractal != 0);
        };
        if (m * n > sums || Bytes(std::max(m, n) * k) > given.l0 || passes(given.m) || passes(given.n) ||
            (given.biasBytes > 0 && 4 * n > given.biasTable)) {
            return false;
        }
        const bool isShareGiven = given.m.share > 0 || given.n.share > 0;
        tiling.usedCoreNum = static_cast<int32_t>(isShareGiven ? given.cores : std::min(shares.count, given.cores));
        std::tie(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK) = std::tie(shares.m, shares.n, shares.k);
        std::tie(tiling.baseM, tiling.baseN, tiling.baseK) = std::tie(m, n, k);
        tiling.dbL0A = halves(m);
        tiling.dbL0B = halves(n);
        tiling.dbL0C = tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
        tiling.isBias = given.biasBytes > 0 ? 1 : 0;
        tiling.iterateOrder = given.order < 0 ? choice_.order : given.order;
        tiling.shareL0CSize = static_cast<int32_t>(4 * m * n);
        return true;
    }

    // L1 holds as much of K as it can, twice over. If it holds all, the side that is used again holds more strips.
    bool FillL1(TCubeTiling& tiling) const {
        const int64_t bias = tiling.baseN * problem_.biasBytes;
        const int64_t held = Bytes(int64_t{tiling.singleCoreK} * ((problem_.aIsInL1 ? tiling.singleCoreM : 0) +
                                                                  (problem_.bIsInL1 ? tiling.singleCoreN : 0)));
        const int64_t room = problem_.l1 - bias - held;
        const int64_t ofA = problem_.aIsInL1 ? 0 : Bytes(int64_t{tiling.baseM} * tiling.baseK);
        const int64_t ofB = problem_.bIsInL1 ? 0 : Bytes(int64_t{tiling.baseN} * tiling.baseK);
        const int64_t pairs = std::max<int64_t>(room, 1) / std::max<int64_t>(ofA + ofB, 1);
        if (pairs < 1) {
            return false;
        }
        const int64_t alongK = CeilDiv(tiling.singleCoreK, tiling.baseK);
        const int64_t steps = pairs >= alongK ? alongK : std::max<int64_t>(pairs / 2, 1);
        const int64_t halves = pairs >= 2 * steps ? 2 : 1;
        tiling.stepKa = tiling.stepKb = static_cast<int32_t>(steps);
        tiling.depthA1 = tiling.depthB1 = static_cast<int32_t>(steps * halves);
        tiling.stepM = tiling.stepN = 1;
        const bool isDown = tiling.iterateOrder == 0;
        const auto [kept, passing] = isDown ? std::pair(ofB, ofA) : std::pair(ofA, ofB);
        // Where C goes to UB the kernel places each block itself, and the first plans keep to the documented order.
        if (steps == alongK && kept > 0 && (problem_.ubBytesOfC == 0 || choice_.takesBands)) {
            const int64_t strips =
                isDown ? CeilDiv(tiling.singleCoreN, tiling.baseN) : CeilDiv(tiling.singleCoreM, tiling.baseM);
            const int64_t band = std::min(strips, (room - (passing * steps * halves)) / (kept * steps));
            if (band > halves || band == strips) {
                (isDown ? tiling.stepN : tiling.stepM) = static_cast<int32_t>(band);
                (isDown ? tiling.depthB1 : tiling.depthA1) = static_cast<int32_t>(band * steps);
            }
        }
        tiling.shareL1Size = static_cast<int32_t>((ofA * tiling.depthA1) + (ofB * tiling.depthB1) + bias);
        return true;
    }

    MatmulProblem problem_;
    MatmulChoice choice_;
};

}  // namespace tilescope::host
