#include "gm.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>

#include "../record/recorder.h"
#include "guards.h"

namespace tilescope {
namespace {

constexpr int kWidestWindowBits = 37;    // room for a wrapped 32-bit index of the widest element
constexpr int kUnmappedWindowBits = 48;  // without values, the addresses are ones that no process has
constexpr int64_t kSlack = 1 << 16;      // either side, so that a raw pointer can stray a little and the run go on

struct Window {
    int64_t usable = 0;      // bytes
    int64_t shared_at = -1;  // as TensorRequest has it
};

// The windows outlive a run, as fresh pages would cost more than most kernels.
struct Reservation {
    uint8_t* start = nullptr;
    int window_bits = 0;
    std::vector<Window> windows;
} reservation;

constexpr int64_t LeadIn(int window_bits) { return int64_t{1} << (window_bits - 2); }

// Under `ulimit -v` the windows take half of the limit at most, but always hold the case's tensors.
int WindowBits(const TensorRequest* requests, int64_t count) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    int64_t largest = 0;
    for (int64_t index = 0; index < count; ++index) {
        largest = std::max(largest, requests[index].bytes);
    }
    const auto holds_all = [&](int bits) {
        return LeadIn(bits) >= kSlack && largest + (2 * kSlack) <= 3 * LeadIn(bits);
    };
    int bits = kWidestWindowBits;
    while ((static_cast<uint64_t>(count) << bits) > limit.rlim_cur / 2 && holds_all(bits - 1)) {
        --bits;
    }
    return bits;
}

bool ReserveWindows(size_t count, int bits) {
    if (count <= reservation.windows.size() && bits == reservation.window_bits) {
        return true;
    }
    if (reservation.start != nullptr) {
        munmap(reservation.start, reservation.windows.size() << reservation.window_bits);
    }
    reservation = {};
    if (count == 0) {
        return true;
    }
    void* start = mmap(nullptr, count << bits, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) {
        reservation = {static_cast<uint8_t*>(start), bits, std::vector<Window>(count)};
    }
    return start != MAP_FAILED;
}

bool Resize(uint8_t* start, int64_t& usable, int64_t wanted) {
    if (wanted > usable && mprotect(start, wanted, PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    if (wanted < usable) {
        madvise(start + wanted, usable - wanted, MADV_DONTNEED);
        mprotect(start + wanted, usable - wanted, PROT_NONE);
    }
    usable = wanted;
    return true;
}

// A tensor in shared memory is not copied: that part of the file is mapped, and stays so for the next run.
bool MapInto(Window& window, const Tensor& tensor) {
    uint8_t* start = tensor.address - kSlack;
    const int64_t bytes = RoundUp(tensor.bytes, kSlack);
    if (window.shared_at == tensor.shared_at && window.usable == bytes + (2 * kSlack)) {
        return true;
    }
    if (window.shared_at >= 0) {
        constexpr int kFresh = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        if (mmap(start, window.usable, PROT_NONE, kFresh, -1, 0) == MAP_FAILED) {
            return false;
        }
        window = {};
    }
    if (!Resize(start, window.usable, bytes + (2 * kSlack)) ||
        (tensor.shared_at >= 0 &&
         mmap(tensor.address, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED | MAP_POPULATE,
              static_cast<int>(tensor.shared_fd), tensor.shared_at) == MAP_FAILED)) {
        return false;
    }
    window.shared_at = tensor.shared_at;
    return true;
}

bool Prepare(Tensor& tensor, Window& window) {
    if (!MapInto(window, tensor)) {
        return false;
    }
    if (tensor.data != nullptr && tensor.shared_at < 0) {
        std::memcpy(tensor.address, tensor.data, tensor.bytes);
    } else if (tensor.data == nullptr && tensor.bytes > 0) {
        std::memset(tensor.address, poison, tensor.bytes);
        tensor.unset[tensor.bytes] = {};
    }
    return true;
}

}  // namespace

bool MapTensors(TensorRequest* requests, int64_t count, bool with_values) {
    gm = {};
    if (with_values && !ReserveWindows(count, WindowBits(requests, count))) {
        return false;
    }
    gm.window_bits = with_values ? reservation.window_bits : kUnmappedWindowBits;
    gm.origin = with_values ? reinterpret_cast<uintptr_t>(reservation.start) : uintptr_t{1} << kUnmappedWindowBits;
    gm.span = static_cast<uintptr_t>(count) << gm.window_bits;
    for (int64_t index = 0; index < count; ++index) {
        requests[index].address =
            reinterpret_cast<uint8_t*>(gm.origin + (index << gm.window_bits) + LeadIn(gm.window_bits));
        Tensor& tensor = gm.tensors.emplace_back(Tensor{requests[index], {}});
        if (with_values && !Prepare(tensor, reservation.windows[index])) {
            return false;
        }
    }
    return true;
}

bool IsMapped(Spot spot, int64_t bytes) {
    return spot.offset >= -kSlack && spot.offset + bytes <= spot.tensor->bytes + kSlack;
}

Spot Locate(int site, Global place, int64_t bytes) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(place.home) + place.offset;
    if (InGm(place.home)) {
        Tensor& tensor = gm.tensors[(reinterpret_cast<uintptr_t>(place.home) - gm.origin) >> gm.window_bits];
        constexpr int64_t kFarthest = int64_t{1} << 60;  // leaves room for sums
        const auto offset = static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(tensor.address));
        return {&tensor, std::clamp(offset, -kFarthest, kFarthest)};
    }
    const uintptr_t into_constants = address - reinterpret_cast<uintptr_t>(run.request.constants);
    const auto room = static_cast<uintptr_t>(run.request.constant_bytes);
    if ((into_constants < room && into_constants + bytes <= room) || InKernelImage(address)) {
        return {nullptr, static_cast<int64_t>(address)};
    }
    Report("crash", site, OperationAt(site),
           place.home == nullptr ? " is given a GlobalTensor with no address: SetGlobalBuffer was not called for it, "
                                   "or it is an absent input."
                                 : " is given an address that is in no tensor.");
    Stop(Ending::kFault);
}

Spot LocateStore(int site, Global place) {
    const Spot spot = Locate(site, place, 1);
    if (spot.tensor == nullptr) {
        Lacks(recorder.sites[site].call, "stores to the tiling data");
    }
    spot.tensor->stored_to = true;
    return spot;
}

void Tensor::MarkSet(int64_t start, int64_t stop) {
    auto entry = unset.upper_bound(start);
    while (entry != unset.end() && entry->second.start < stop) {
        if (entry->second.start < start) {
            unset.emplace_hint(entry, start, entry->second);
        }
        if (entry->first > stop) {
            entry->second.start = stop;
            return;
        }
        entry = unset.erase(entry);
    }
}

void Tensor::MarkStored(int64_t start, int64_t bytes, const uint8_t* shadow, const Unset& cause) {
    MarkSet(start, start + bytes);
    const uint8_t* end = shadow + bytes;
    for (const uint8_t* next = shadow; next != end;) {
        const uint8_t* first = std::find_if(next, end, [](uint8_t bits) { return bits != 0; });
        next = std::find(first, end, 0);
        if (first != next) {
            unset[start + (next - shadow)] = {start + (first - shadow), cause.row, cause.source};
        }
    }
}

bool Tensor::ReadShadow(int64_t start, int64_t bytes, uint8_t* shadow) const {
    std::memset(shadow, 0, bytes);
    bool any = false;
    for (auto entry = unset.upper_bound(start); entry != unset.end() && entry->second.start < start + bytes; ++entry) {
        const int64_t first = std::max(entry->second.start, start);
        std::memset(shadow + (first - start), kUnset, std::min(entry->first, start + bytes) - first);
        any = true;
    }
    return any;
}

}  // namespace tilescope
