// What threads read and write. Each line keeps only the set of bytes that it has touched, and a launch becomes few
// rows.
#include <algorithm>
#include <cstring>
#include <deque>
#include <vector>

#include "../../machine/core.h"
#include "../../machine/gm.h"
#include "../../record/recorder.h"
#include "../../rules/data_cache.h"
#include "../copy/scalars.h"
#include "../vector/numbers.h"
#include "threads.h"

namespace tilescope {
namespace {

constexpr size_t kMostRowsOfAGather = 16;
constexpr uint32_t kMostSteps = 1 << 16;
constexpr int kReadsOfAPoll = 1 << 10;

// Neighbouring threads whose accesses at one step lie evenly apart.
struct Front {
    int first = 0;
    int count = 0;
    int64_t offset = 0;
    int64_t stride = 0;
};

// One line's accesses to a tensor, or to a buffer of UB. A thread's nth access from the line is its step n.
struct Trail {
    int site;
    Touching how;
    int64_t size;
    Tensor* tensor;
    Place place;
    std::vector<uint32_t> steps;  // that each thread has taken
    std::vector<Front> fronts{};  // by step
    Spans spans{};
    LaneNotes notes{};
    int64_t count = 0;
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;

    void Close(const Front& front, uint32_t step) {
        if (front.stride == size || front.stride == 0) {
            spans.Add(front.offset, front.stride == 0 ? size : front.count * size);
        } else {
            for (int thread = 0; thread < front.count; ++thread) {
                spans.Add(front.offset + (thread * front.stride), size);
            }
        }
        const Slot* slot = SlotOf(place);
        const bool writes = how != Touching::kRead;
        const int64_t number = tensor == nullptr ? -1 : (writes ? tensor->stored_as : tensor->loaded_as);
        notes.Add({-1, site, 1, writes ? 1 : 0, static_cast<int32_t>(number), slot == nullptr ? -1 : slot->buffer,
                   static_cast<int32_t>(step), 1, front.first, front.count, thread_launch.count,
                   static_cast<int32_t>(size), front.offset - (slot == nullptr ? 0 : slot->at), front.stride, 0});
    }

    void Add(int64_t offset) {
        ++count;
        run.progress += offset < low || offset > high ? 1 : 0;
        low = std::min(low, offset);
        high = std::max(high, offset);
        const int thread = thread_launch.running;
        const uint32_t step = steps[thread]++;
        if (step >= kMostSteps) {
            Close({thread, 1, offset}, step);
            return;
        }
        fronts.resize(std::max<size_t>(fronts.size(), step + 1));
        Front& front = fronts[step];
        const bool is_next = front.count > 0 && thread == front.first + front.count;
        if (is_next && (front.count == 1 || offset == front.offset + (front.count * front.stride))) {
            front.stride = front.count == 1 ? offset - front.offset : front.stride;
            ++front.count;
            return;
        }
        if (front.count > 0) {
            Close(front, step);
        }
        front = {thread, 1, offset};
    }
};

struct Trails {
    std::deque<Trail> all;
    std::vector<size_t> of_site;  // its latest
    size_t first_lanes = 0;
    std::vector<std::pair<const void*, int>> polls;  // of each site: its last address, and how often in a row
} trails;  // NOLINT(bugprone-throwing-static-initialization,cert-err58-cpp): an empty deque needs only a few bytes

template <typename Fits>
Trail* TrailThat(int site, Touching how, int64_t size, Fits fits) {
    const auto is_it = [&](const Trail& trail) {
        return trail.site == site && trail.how == how && trail.size == size && fits(trail);
    };
    trails.of_site.resize(std::max<size_t>(trails.of_site.size(), site + 1));
    size_t& index = trails.of_site[site];
    if (index >= trails.all.size() || !is_it(trails.all[index])) {
        index = std::find_if(trails.all.begin(), trails.all.end(), is_it) - trails.all.begin();
    }
    return index == trails.all.size() ? nullptr : &trails.all[index];
}

Trail* NewTrail(int site, Touching how, int64_t size, Tensor* tensor, Place place) {
    return &trails.all.emplace_back(Trail{site, how, size, tensor, place, std::vector<uint32_t>(thread_launch.count)});
}

// False if the bytes lie outside the tensor.
bool NoteInGm(int site, uint8_t* address, int64_t bytes, Touching how, bool reads) {
    const Spot spot = how == Touching::kRead ? Locate(site, {address}, bytes) : LocateStore(site, {address});
    Tensor& tensor = *spot.tensor;
    Trail* trail = TrailThat(site, how, bytes, [&](const Trail& one) { return one.tensor == &tensor; });
    (trail == nullptr ? NewTrail(site, how, bytes, &tensor, {}) : trail)->Add(spot.offset);
    if (!IsInside(spot, bytes)) {
        if (!IsMapped(spot, bytes)) {  // the access is about to crash
            RecordThreadAccesses();
        }
        return false;
    }
    PastCaches(site, spot, bytes, !reads);
    if (how != Touching::kRead || !thread_launch.passes_cache) {
        ThroughCacheOfThreads(site, spot, bytes, how != Touching::kRead);
    }
    if (!tensor.unset.empty() && reads) {
        CheckSetInGm(site, spot, bytes);
    }
    if (!tensor.unset.empty() && how != Touching::kRead) {
        tensor.MarkSet(spot.offset, spot.offset + bytes);
    }
    if (tensor.stored_to || tensor.is_output != 0 || tensor.data == nullptr) {
        NoteForRaces(site, address, bytes, how);
    }
    return true;
}

bool NoteInUb(int site, uint8_t* address, int64_t bytes, Touching how, bool reads) {
    const int64_t at = address - core->Ub().cells.data;
    const Cells cells = core->Ub().Reach(at, bytes);
    if (cells.data == nullptr) {
        Abort(recorder.sites[site].call, "An atomic is given an address that is in neither GM nor UB.");
    }
    // A line that goes straight on from a buffer's end has overrun it, even into another buffer.
    Trail* trail = TrailThat(site, how, bytes, [&](const Trail& one) {
        return one.tensor == nullptr &&
               (InsideBuffer(one.place, at - one.place.at, 1) || (at >= one.low && at <= one.high + bytes));
    });
    trail = trail == nullptr ? NewTrail(site, how, bytes, nullptr, WidestPlaceAt(at)) : trail;
    trail->Add(at);
    Slot* slot = SlotOf(trail->place);
    if (slot != nullptr) {
        CheckInsideBuffer(site, trail->place, at - trail->place.at, bytes, "uses");
    } else if (core->reserved_bytes > 0) {
        Report("buffer_overrun", site, OperationAt(site), " is at byte ", at, " of UB, which is in no buffer.");
    }
    if (reads && cells.shadow[0] == kUnset && cells.shadow[bytes - 1] == kUnset &&
        InsideBuffer(trail->place, at - trail->place.at, bytes)) {
        ReportUnsetRead(site, "UB", slot->unset_source);
    }
    if (how != Touching::kRead) {
        std::memset(cells.shadow, 0, bytes);
    }
    NoteForRaces(site, address, bytes, how);
    return true;
}

bool Note(const Call& call, uint8_t* address, int64_t bytes, Touching how, bool reads) {
    const int site = EnterInThread(call);
    trails.polls.resize(std::max<size_t>(trails.polls.size(), site + 1));
    static int64_t progress_seen = 0;
    auto& [last, times] = trails.polls[site];
    times = last == address && progress_seen == changes_made + run.progress ? times + 1 : 0;
    last = address;
    progress_seen = changes_made + run.progress;
    if (reads && times > kReadsOfAPoll) {
        times = 0;
        LetOtherThreadsRun(site);
    }
    return (InGm(address) ? NoteInGm : NoteInUb)(site, address, bytes, how, reads);
}

// Where no race and no gap can hide in it, the extent of a scattered access stands for its many pieces.
bool ExtentServes(const Trail& trail) {
    const Tensor& tensor = *trail.tensor;
    const auto unset = tensor.unset.upper_bound(trail.low);
    if (trail.low < 0 || trail.high + trail.size > tensor.bytes) {
        return false;
    }
    if (trail.how == Touching::kAtomic) {
        return unset == tensor.unset.end() || unset->second.start > trail.high;
    }
    return trail.how == Touching::kRead && !tensor.stored_to && tensor.data != nullptr;
}

void RecordInGm(Trail& trail, int64_t& order) {
    const bool loads = trail.how == Touching::kRead;
    Row row{0, loads ? Kind::kScalarLoad : Kind::kScalarStore, trail.site,
            loads ? trail.tensor->loaded_as : trail.tensor->stored_as};
    row.flags = kThreadsFlag | (trail.how == Touching::kAtomic ? kAtomicFlag : 0);
    std::vector<Spans::Strided> parts = trail.spans.Folded();
    if (parts.size() > kMostRowsOfAGather && ExtentServes(trail)) {
        parts = {{trail.low, 1, trail.high + trail.size - trail.low, 0}};
        row.flags |= kPickedFromFlag;
    }
    for (const Spans::Strided& part : parts) {
        row.offset = part.offset;
        row.bursts = part.bursts;
        row.length = part.length;
        row.stride = part.stride;
        row.at = order++;
        AddRow(row);
        Issue(Pipe::kVector, std::exchange(trail.count, 0));
    }
}

void RecordInUb(Trail& trail) {
    const Use use = trail.how == Touching::kRead ? Use::kVectorRead : Use::kVectorWrite;
    recorder.graph.ops.back().work += trail.count;
    for (const Spans::Strided& part : trail.spans.Folded()) {
        for (int64_t burst = 0; burst < part.bursts; ++burst) {
            const int64_t offset = part.offset + (burst * part.stride) - trail.place.at;
            Touch(trail.site, use, trail.place, offset, part.length);
            if (use == Use::kVectorWrite) {
                WidenRow(recorder.rows.back(), trail.place, offset, part.length);
            }
        }
    }
}

// Threads of different cores order their accesses by a fence and an atomic. Which thread waited for which is not
// followed: such a launch is taken to come after every earlier one, and the verdict says so.
bool OrdersCores() {
    return thread_launch.has_fence && std::any_of(trails.all.begin(), trails.all.end(), [](const Trail& trail) {
               return trail.tensor != nullptr && trail.how == Touching::kAtomic;
           });
}

uint64_t Updated(Update update, const Operand& value, uint64_t old, uint64_t expected) {
    constexpr std::array<Op, 7> kOps{Op::kAdd, Op::kSub, Op::kMax, Op::kMin, Op::kAnd, Op::kOr, Op::kXor};
    uint64_t bits = value.bits;
    switch (update) {
        case Update::kExchange:
            return bits;
        case Update::kSwap:
            return old == expected ? bits : old;
        case Update::kIncrement:
            return old >= bits ? 0 : old + 1;
        case Update::kDecrement:
            return old == 0 || old > bits ? bits : old - 1;
        default:
            Apply(kOps[static_cast<int>(update)], 1, {value.type, &old},
                  {{{value.type, &old}, {value.type, &bits}, {}}});
            return old;
    }
}

}  // namespace

void BeginThreadAccesses() {
    EndScalarWork();
    trails.all.clear();
    trails.first_lanes = recorder.graph.lanes.size();
}

void WatchThread(void* address, int64_t bytes, bool writes) {
    Note(Unplaced("a thread"), static_cast<uint8_t*>(address), bytes, writes ? Touching::kWrite : Touching::kRead,
         !writes);
}

uint64_t UpdateAtomically(const Call& call, Update update, const volatile void* address, const Operand& value,
                          uint64_t expected) {
    if (core->gm_watcher == nullptr) {
        Abort(call, "Only a thread can make this call, and no threads have been launched.");
    }
    auto* bytes = static_cast<uint8_t*>(const_cast<void*>(address));
    uint64_t old = 0;
    if (Note(call, bytes, value.size, Touching::kAtomic, update != Update::kExchange)) {
        std::memcpy(&old, bytes, value.size);
        const uint64_t updated = Updated(update, value, old, expected);
        std::memcpy(bytes, &updated, value.size);
    }
    return old;
}

// The loads, the work in UB, and then the stores.
void RecordThreadAccesses() {
    for (Trail& trail : trails.all) {
        for (uint32_t step = 0; step < trail.fronts.size(); ++step) {
            trail.Close(trail.fronts[step], step);
        }
    }
    const bool orders_cores = OrdersCores();
    if (orders_cores && run.fenced_clock != 0 && LaunchedCores() > 1) {
        Report("fence_between_cores", thread_launch.site, "Threads of several cores use a fence and an atomic in GM.");
        JoinShared(Pipe::kVector, run.fenced_clock);
    }
    int64_t order = 0;
    const auto record_in_gm = [&](bool loads) {
        for (Trail& trail : trails.all) {
            if (trail.tensor != nullptr && (trail.how == Touching::kRead) == loads) {
                RecordInGm(trail, order);
            }
        }
    };
    record_in_gm(true);
    Row work{0, Kind::kVector, thread_launch.site};
    work.flags = kThreadsFlag;
    const int64_t row = AddRow(work);
    Issue(Pipe::kVector, thread_launch.count);
    for (Trail& trail : trails.all) {
        if (trail.tensor == nullptr) {
            RecordInUb(trail);
        }
    }
    record_in_gm(false);
    for (size_t entry = trails.first_lanes; entry < recorder.graph.lanes.size(); ++entry) {
        recorder.graph.lanes[entry].op = static_cast<int32_t>(row);
    }
    if (orders_cores) {
        run.fenced_clock = NewSharedClock();
        Publish(run.fenced_clock, Snapshot(Pipe::kVector));
    }
    BeginThreadAccesses();
}

}  // namespace tilescope
