// A site is a call with the stack that led to it. Kernels and the runtime are built with frame pointers for this.
#include <array>
#include <utility>

#include "../machine/core.h"
#include "../machine/guards.h"
#include "recorder.h"

namespace tilescope {
namespace {

constexpr size_t kMostSitesWithStacks = 1 << 14;  // a recursion that branches has no end of stacks
constexpr int kMostFrames = 32;

struct Frame {  // on x86-64 and AArch64 alike
    const Frame* outer;
    const char* return_address;
};

// Calls `visit` with each return address in the kernel's library, the innermost first.
template <typename Visit>
[[gnu::always_inline]] inline void WalkStack(Visit visit) {
    const auto* frame = static_cast<const Frame*>(__builtin_frame_address(0));
    const auto is_on_stack = [](const Frame* at) { return core->stack.Holds(reinterpret_cast<uintptr_t>(at)); };
    for (int depth = 0; depth < kMostFrames && is_on_stack(frame); ++depth) {
        if (InKernelImage(reinterpret_cast<uintptr_t>(frame->return_address))) {
            visit(frame->return_address);
        }
        frame = frame->outer > frame ? frame->outer : nullptr;
    }
}

int NumberOf(const Call& call, Recorder::SiteKey key) {
    auto entry = recorder.site_numbers.find(key);
    if (entry == recorder.site_numbers.end()) {
        key.stack = recorder.sites.size() < kMostSitesWithStacks ? key.stack : 0;
        entry = recorder.site_numbers.try_emplace(key, recorder.sites.size()).first;
    }
    if (static_cast<size_t>(entry->second) == recorder.sites.size()) {
        std::vector<const void*> code;
        WalkStack([&](const char* address) { code.push_back(address - 1); });  // a return address is past its call
        code.resize(key.stack == 0 ? 0 : code.size());
        recorder.sites.push_back({call, std::move(code), recorder.last_site});
    }
    return entry->second;
}

// A kernel's loop meets the same few sites again and again, and this is quicker than the map of them all.
struct RecentSite {
    Recorder::SiteKey key{};
    int number = -1;
};
std::array<RecentSite, 256> recent_sites;

}  // namespace

int Enter(const Call& call) {
    StopIfOutOfTime();
    ++recorder.calls;
    if (recorder.site_in_progress < 0) {  // a new run
        recent_sites = {};
    }
    Recorder::SiteKey key{call.site.file, call.operation, call.site.line, 0};
    WalkStack([&](const char* address) {
        key.stack = (key.stack + reinterpret_cast<uintptr_t>(address)) * 0x9E3779B97F4A7C15U;
        key.stack ^= key.stack >> 29U;
    });
    RecentSite& recent = recent_sites[Recorder::SiteHash{}(key) % recent_sites.size()];
    if (recent.number < 0 || !(recent.key == key)) {
        recent = {key, NumberOf(call, key)};
    }
    if (call.site.file != nullptr) {
        recorder.last_site = recent.number;
    }
    return recorder.site_in_progress = recent.number;
}

int SiteOfFrames(std::vector<const void*> code) {
    recorder.sites.push_back({{Site(nullptr, 0), "kernel"}, std::move(code), recorder.last_site});
    return static_cast<int>(recorder.sites.size()) - 1;
}

}  // namespace tilescope
