// Each Get...TmpSize that an operator uses is declared with the macro below. Where scratch_queries.h has no formula for
// it, its sizes are assumed, and the plan says so.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "report.h"
#include "scratch_queries.h"
#include "shape.h"

namespace tilescope::host {

constexpr uint32_t kLeastScratch = 1024;

inline uint64_t ScratchElements(const ge::Shape& shape) { return static_cast<uint64_t>(shape.GetShapeSize()); }
template <typename Other>
uint64_t ScratchElements(const Other& /*argument*/) {
    return 0;
}

// A float for each element of the largest shape.
template <typename... Arguments>
uint32_t MostScratch(const Arguments&... arguments) {
    const uint64_t bytes = (std::max({uint64_t{0}, ScratchElements(arguments)...}) + 7) / 8 * 32;
    return static_cast<uint32_t>(std::clamp<uint64_t>(bytes, kLeastScratch, UINT32_MAX - 31));
}

// The results of such a function are the last two of its arguments that are writable uint32_t variables.
class ScratchQuery {
  public:
    explicit ScratchQuery(const char* function) : function_(function) {}

    template <typename... Arguments>
    bool MaxAndMin(Arguments&&... arguments) {
        const uint32_t most = MostScratch(arguments...);
        (Note(std::forward<Arguments>(arguments)), ...);
        return Give(most, kLeastScratch);
    }
    template <typename... Arguments>
    bool Factors(Arguments&&... arguments) {
        (Note(std::forward<Arguments>(arguments)), ...);
        return Give(1, 0);
    }
    template <typename... Arguments>
    uint32_t Size(const Arguments&... arguments) {
        return Give(MostScratch(arguments...));
    }
    template <typename... Arguments>
    uint32_t LeastSize(const Arguments&... /*arguments*/) {
        return Give(kLeastScratch);
    }

  private:
    uint32_t Give(uint32_t size) {
        Assumed(std::string(function_) + " gives " + std::to_string(size));
        return size;
    }

    void Note(uint32_t& result) {
        first_ = second_;
        second_ = &result;
    }
    template <typename Other>
    void Note(const Other& /*argument*/) {}

    bool Give(uint32_t first, uint32_t second) {
        if (first_ == nullptr) {
            return false;
        }
        *first_ = first;
        *second_ = second;
        Assumed(std::string(function_) + " gives " + std::to_string(first) + " and " + std::to_string(second));
        return true;
    }

    const char* function_;
    uint32_t* first_ = nullptr;
    uint32_t* second_ = nullptr;
};

}  // namespace tilescope::host

// `form` is MaxAndMin, Factors, Size or LeastSize.
#define TILESCOPE_SCRATCH_FUNCTION(name, form)                                                \
    namespace tilescope::host::known {                                                        \
    void name(ScratchQuery); /* so that the name is there to be tried */                      \
    template <typename... Arguments>                                                          \
    auto Try##name(int, Arguments&&... arguments) -> decltype(known::name(arguments...)) {    \
        return known::name(arguments...);                                                     \
    }                                                                                         \
    template <typename... Arguments>                                                          \
    auto Try##name(long, Arguments&&... arguments) {                                          \
        return ScratchQuery(#name).form(std::forward<Arguments>(arguments)...);               \
    }                                                                                         \
    }                                                                                         \
    namespace AscendC {                                                                       \
    template <typename... Arguments>                                                          \
    auto name(Arguments&&... arguments) {                                                     \
        return ::tilescope::host::known::Try##name(0, std::forward<Arguments>(arguments)...); \
    }                                                                                         \
    }
