// Races between the threads of one launch. They run in order here, so values cannot show one: each element remembers
// who last wrote it and who first read it. Races between cores are found from the recording, as any others are.
#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>
#include <vector>

#include "../../record/recorder.h"
#include "threads.h"

namespace tilescope {
namespace {

constexpr int kPageBits = 10;
constexpr uintptr_t kPageBytes = 1U << kPageBits;
constexpr size_t kMostPagesKept = 1 << 14;
constexpr int kWidestCellBits = 3;

struct Touched {
    uint32_t time;
    uint16_t site;
    uint16_t thread : 12;
    uint16_t is_atomic : 1;
    uint16_t is_silent : 1;  // it wrote the value that was there
};

struct Cell {
    Touched write;
    Touched read;
};

// Its cells are as wide as the narrowest access so far.
struct Page {
    int cell_bits = kWidestCellBits + 1;
    std::vector<Cell> cells;

    void Refine(int bits) {
        std::vector<Cell> finer(kPageBytes >> bits);
        for (size_t cell = 0; !cells.empty() && cell < finer.size(); ++cell) {
            finer[cell] = cells[cell >> (cell_bits - bits)];
        }
        cells.swap(finer);
        cell_bits = bits;
    }
};

// The hook comes before a write, so whether it changed anything is seen only later.
struct PendingWrite {
    const uint8_t* address = nullptr;
    int64_t bytes = 0;
    int site = -1;
    bool is_atomic = false;
    std::array<uint8_t, kBlock> before{};
};

// Time goes on from launch to launch, so old cells need no clearing: they lie before the last barrier.
struct Races {
    std::unordered_map<uintptr_t, Page> pages;
    std::array<std::pair<uintptr_t, Page*>, 64> recent{};
    uint32_t now = 1;
    uint32_t barrier = 1;
    std::array<uint32_t, kMostThreads / warpSize> warp_calls{};
    std::array<uint32_t, kMostThreads> fences{};
    std::array<uint32_t, kMostThreads> signs{};  // when each last made an atomic, or read what may be a flag
    PendingWrite pending;
} races;

Page& PageAt(uintptr_t number) {
    auto& [known, page] = races.recent[number % races.recent.size()];
    if (known != number) {
        page = &races.pages[number];
        known = number;
    }
    return *page;
}

template <typename Visit>
void ForEachCell(const uint8_t* address, int64_t bytes, Visit visit) {
    const auto start = reinterpret_cast<uintptr_t>(address);
    const int bits = __builtin_ctzll(start | bytes | (1U << kWidestCellBits));
    for (uintptr_t at = start; at < start + bytes;) {
        Page& page = PageAt(at >> kPageBits);
        if (bits < page.cell_bits) {
            page.Refine(bits);
        }
        visit(page.cells[at % kPageBytes >> page.cell_bits]);
        at += 1U << page.cell_bits;
    }
}

bool MayOverlap(const Touched& earlier) {
    const int mine = thread_launch.running;
    const int theirs = earlier.thread;
    return earlier.time >= races.barrier && theirs != mine &&
           (theirs / warpSize != mine / warpSize || earlier.time >= races.warp_calls[mine / warpSize]);
}

Touched Now(int site, bool is_atomic = false, bool is_silent = false) {
    return {races.now, static_cast<uint16_t>(std::min(site, UINT16_MAX)), static_cast<uint16_t>(thread_launch.running),
            is_atomic, is_silent};
}

bool HasFenced(int thread) { return races.fences[thread] > races.barrier; }

// A fence orders nothing until the other thread has seen a flag that follows it. A plain write beside a fence may be
// that flag, or data that comes too late for it.
bool MayBeFenced(const Touched& earlier, bool was_read) {
    const int mine = thread_launch.running;
    return (HasFenced(earlier.thread) && races.signs[mine] >= races.barrier) || (was_read && HasFenced(mine));
}

void ReportThreadRace(int site, const char* mine, const Touched& earlier, const char* theirs, bool is_mild,
                      bool was_read = false) {
    if (MayBeFenced(earlier, was_read)) {
        Report("fence_between_threads", site, "Threads share an element with only a fence between them.");
        return;
    }
    Fault& fault = Report("thread_race", site, "Thread ", thread_launch.running, " ", mine, " an element that thread ",
                          earlier.thread, " ", theirs, " at {other}, with no barrier between them.");
    if (fault.other_site < 0 || !is_mild) {
        fault.severity = is_mild ? "warning" : "error";
    }
    fault.other_site = fault.other_site < 0 ? earlier.site : fault.other_site;
    fault.unit = "times";
}

}  // namespace

void SettleLastWrite() {
    PendingWrite& write = races.pending;
    if (write.bytes == 0) {
        return;
    }
    const bool is_silent = write.bytes <= kBlock && std::memcmp(write.before.data(), write.address, write.bytes) == 0;
    changes_made += is_silent ? 0 : 1;
    const char* verb = write.is_atomic ? "atomically updates" : "writes";
    ForEachCell(write.address, std::exchange(write.bytes, 0), [&](Cell& cell) {
        const bool commutes = write.is_atomic ? cell.write.is_atomic : is_silent && !cell.write.is_atomic;
        if (!commutes && !(is_silent && cell.write.is_silent) && MayOverlap(cell.write)) {
            ReportThreadRace(write.site, verb, cell.write, cell.write.is_atomic ? "atomically updates" : "writes",
                             false);
        } else if (!is_silent && MayOverlap(cell.read)) {
            ReportThreadRace(write.site, verb, cell.read, "reads", write.is_atomic,
                             true);  // a look before an atomic may be meant
        }
        const bool was_changed = cell.write.time >= races.barrier && !cell.write.is_silent;
        cell.write = Now(write.site, write.is_atomic, is_silent && !was_changed);
    });
}

void NoteForRaces(int site, const uint8_t* address, int64_t bytes, Touching how) {
    PendingWrite& pending = races.pending;
    if (how != Touching::kRead) {
        SettleLastWrite();
        races.signs[thread_launch.running] = how == Touching::kAtomic ? races.now : races.signs[thread_launch.running];
        pending = {address, bytes, site, how == Touching::kAtomic};
        std::memcpy(pending.before.data(), address, std::min(bytes, kBlock));
        return;
    }
    if (address < pending.address + pending.bytes && pending.address < address + bytes) {
        SettleLastWrite();
    }
    ForEachCell(address, bytes, [&](Cell& cell) {
        if (thread_launch.has_fence && HasFenced(cell.write.thread) &&
            cell.write.time >= races.fences[cell.write.thread] && cell.write.thread != thread_launch.running) {
            races.signs[thread_launch.running] = races.now;
        }
        if (!cell.write.is_silent && MayOverlap(cell.write)) {
            ReportThreadRace(site, "reads", cell.write, cell.write.is_atomic ? "atomically updates" : "writes",
                             cell.write.is_atomic);
        }
        if (!MayOverlap(cell.read)) {
            cell.read = Now(site);
        }
    });
}

void OrderAllThreads() {
    if (races.pages.size() > kMostPagesKept || races.now > UINT32_MAX / 2) {
        races = {};
    }
    races.pending = {};
    races.barrier = ++races.now;
}

void OrderWarp(int warp) { races.warp_calls[warp] = ++races.now; }

void OrderThread() {
    SettleLastWrite();
    races.fences[thread_launch.running] = ++races.now;
}

}  // namespace tilescope
