// One input of a Matmul object, on its way from GM through L1 to its L0.
#ifndef TILESCOPE_RUNTIME_MATMUL_FEED_H
#define TILESCOPE_RUNTIME_MATMUL_FEED_H

#include <cstdint>
#include <utility>
#include <vector>

#include "product.h"

namespace tilescope::cube {

// A buffer whose halves take turns. Each is free once the pipe that reads it has got past its last use.
class Halves {
  public:
    Halves() = default;
    Halves(const Call& call, const char* name, Memory memory, Arena& arena, int64_t count, int64_t bytes);

    int64_t Count() const { return static_cast<int64_t>(freed_.size()); }
    Place At(int64_t half) const;
    int64_t TakeNext(Pipe writer);
    void Release(int64_t half, Pipe reader) { freed_[half] = Snapshot(reader); }

  private:
    Place first_;
    std::vector<Clock> freed_;
    int64_t next_ = 0;
};

struct Extent {
    int64_t first = 0;
    int64_t count = 0;
};

// Its lines are the rows of A, or the columns of B. The values go straight from GM, and only the rows tell of L1.
class Feed {
  public:
    Feed(const MatmulState& state, bool is_left, Arena& l1);

    void Restart(const MatmulState& state);
    // Notes the copies that bring one base block to L0, and makes Mmad wait for them.
    void Bring(int site, Extent lines, Extent depth);
    void ReleaseBlock() { l0_.Release(in_l0_, Pipe::kCube); }
    const Lines& Values(int site, Extent lines, Extent depth);
    int Origin() const { return origin_; }

  private:
    struct Bursts {
        int64_t offset, count, length, stride;
    };
    struct Held {
        std::pair<int64_t, int64_t> corner{-1, -1};
        Clock filled{};
    };

    bool LiesAlongK() const { return is_left_ != (input_.is_transposed && input_.may_transpose); }
    Bursts BurstsOf(Extent lines, Extent depth) const;
    void NoteLoads(int site, const Place& into, Extent lines, Extent depth) const;

    bool is_left_;
    bool loads_many_;
    int64_t base_lines_, base_depth_;
    int64_t held_lines_ = 0, held_depth_ = 0;  // of one half in L1
    Halves l1_, l0_;
    std::vector<Held> held_;
    int64_t in_l0_ = 0;

    MatmulInput input_;
    int64_t lines_ = 0, depth_ = 0;              // of the core's share
    int64_t whole_lines_ = 0, whole_depth_ = 0;  // of the matrix in memory
    Lines values_;
    std::pair<int64_t, int64_t> values_corner_{-1, -1};
    int origin_ = -1;
};

}  // namespace tilescope::cube

#endif
