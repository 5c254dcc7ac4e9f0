// A set of bytes that is added to in any order, and stays small if they join up or lie evenly apart.
#ifndef TILESCOPE_RUNTIME_SPANS_H
#define TILESCOPE_RUNTIME_SPANS_H

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace tilescope {

class Spans {
  public:
    struct Strided {
        int64_t offset;
        int64_t bursts;
        int64_t length;
        int64_t stride;
    };

    void Add(int64_t start, int64_t bytes) {
        if (!spans_.empty() && start <= spans_.back().second && start + bytes >= spans_.back().first) {
            spans_.back() = {std::min(start, spans_.back().first), std::max(start + bytes, spans_.back().second)};
            return;
        }
        spans_.emplace_back(start, start + bytes);
        if (spans_.size() > (2 * united_) + kFewest) {
            Unite();
        }
    }

    // In order of address.
    std::vector<Strided> Folded() {
        Unite();
        std::vector<Strided> folded;
        for (const auto& [start, stop] : spans_) {
            Strided* last = folded.empty() || folded.back().length != stop - start ? nullptr : &folded.back();
            if (last != nullptr && (last->bursts == 1 || start == last->offset + (last->bursts * last->stride))) {
                last->stride = (start - last->offset) / last->bursts++;
            } else {
                folded.push_back({start, 1, stop - start, 0});
            }
        }
        return folded;
    }

  private:
    static constexpr size_t kFewest = 4096;

    void Unite() {
        std::sort(spans_.begin(), spans_.end());
        united_ = 0;
        for (const auto& span : spans_) {
            if (united_ > 0 && span.first <= spans_[united_ - 1].second) {
                spans_[united_ - 1].second = std::max(spans_[united_ - 1].second, span.second);
            } else {
                spans_[united_++] = span;
            }
        }
        spans_.resize(united_);
    }

    std::vector<std::pair<int64_t, int64_t>> spans_;
    size_t united_ = 0;
};

}  // namespace tilescope

#endif
