// Laying buffers out in a core's memories, and passing them from pipe to pipe through queues.
#include <algorithm>

#include "../record/recorder.h"
#include "core.h"
#include "guards.h"

namespace tilescope {
namespace {

constexpr size_t kMostBuffers = 1 << 19;

Place WholeSlot(int index) {
    const Slot& slot = core->slots[index];
    return {slot.at, index, static_cast<uint32_t>(slot.bytes)};
}

Place AddSlots(int site, Memory memory, int64_t at, int64_t halves, int64_t bytes) {
    if (run.request.memory_bytes[static_cast<int>(memory)] == 0) {
        Lacks(recorder.sites[site].call, CubeGap());
    }
    if (core->slots.size() + recorder.buffers.size() > kMostBuffers) {
        StopAtLimit(Ending::kTooManyEvents);
    }
    const BufferKey key{site, at, bytes, halves, memory};
    const int buffer =
        core->Has(memory) ? recorder.buffers.try_emplace(key, recorder.buffers.size()).first->second : -1;
    const auto first = static_cast<int>(core->slots.size());
    for (int64_t part = 0; part < halves; ++part) {
        core->slots.push_back({at + (part * bytes), bytes, buffer, memory});
    }
    if (memory == Memory::kUb) {
        core->reserved_bytes = std::max(core->reserved_bytes, at + (halves * bytes));
    }
    return halves == 0 ? Place{} : WholeSlot(first);
}

Queue* KnownQueue(int id) {
    const bool known = static_cast<size_t>(id) < core->queues.size() && core->queues[id].halves > 0;
    return known ? &core->queues[id] : nullptr;
}

Queue* UsedQueue(int site, int id) {
    Queue* queue = KnownQueue(id);
    if (queue == nullptr) {
        Report("queue_misuse", site, OperationAt(site), " uses a queue to which InitBuffer gave no buffers.");
    }
    return queue;
}

void CheckIsOwn(int site, const Queue& queue, const Place& place) {
    if (SlotOf(place) != nullptr && (place.slot < queue.first_slot || place.slot >= queue.first_slot + queue.halves)) {
        Report("wrong_queue", site, OperationAt(site), " is given a tensor that is not from this queue.");
    }
}

void GiveBackEvents(Queue& queue) {
    for (int part = 0; part < queue.halves; ++part) {
        GiveBack(core->slots[queue.first_slot + part].event);
    }
    for (Queue::Entry& entry : queue.entries) {
        GiveBack(entry.event);
    }
}

void Advance(int site, Arena& arena, int64_t bytes) {
    arena.next += bytes;
    if (arena.next - arena.start > arena.bytes) {
        Report("pool_overrun", site, OperationAt(site), " takes its pool to ", arena.next - arena.start, " B, of ",
               arena.bytes, " B.");
    }
}

}  // namespace

Arena& PipeArena(Memory memory) { return core->arenas[static_cast<int>(memory)]; }
void* PipeObject() { return core->pipe_object; }

// Shipped operators have one TPipe in their entry and one as a member, and use only one. The vendor's header shows no
// harm in that, but where its constructor sets the Cube unit's flags.
void BeginPipe(const Call& call, void* pipe) {
    const int site = Enter(call);
    if (core->live_pipe_site >= 0 && core->pipe_object != pipe) {
        const bool is_deeper = recorder.sites[site].code.size() > recorder.sites[core->live_pipe_site].code.size();
        const bool is_idle = is_deeper && PipeArena(Memory::kUb).buffers == 0 && !core->is_cube && !Is310B();
        Report(is_idle ? "idle_pipe" : "two_pipes", site, "A second TPipe is made while the first still lives.");
        core->second_pipe_site = site;
    }
    core->pipe_object = pipe;
    core->live_pipe_site = site;
}

void UsePipe(const void* pipe) {
    const bool is_another = core->pipe_in_use != pipe && PipeArena(Memory::kUb).buffers > 0;
    core->pipe_in_use = pipe;
    if (is_another && core->second_pipe_site >= 0) {
        Report("two_pipes", core->second_pipe_site, "Two TPipes hand out the same bytes of UB.");
    }
}

void EndPipe(const void* pipe) { core->live_pipe_site = core->pipe_object == pipe ? -1 : core->live_pipe_site; }

void Empty(Memory memory, Arena& pool) {
    const auto has_ended = [&](int index) {
        const Slot& first = core->slots[core->queues[index].first_slot];
        const bool is_inside = first.memory == memory && first.at >= pool.start && first.at <= pool.next - first.bytes;
        if (is_inside) {
            GiveBackEvents(core->queues[index]);
        }
        return is_inside;
    };
    std::vector<int>& live = core->live_queues;
    live.erase(std::remove_if(live.begin(), live.end(), has_ended), live.end());
    pool.next = pool.start;
    pool.buffers = 0;
}

void EmptyPipe() {
    for (Arena& arena : core->arenas) {
        arena.next = arena.buffers = 0;
    }
    core->live_queues.clear();
    core->event_ids = {};
}

Place Reserve(const Call& call, Memory memory, Arena& arena, UncheckedInt halves, UncheckedInt bytes) {
    const int site = Enter(call);
    const int64_t count = NarrowOrReport(site, "number of buffers", halves);
    const int64_t each = RoundUp(NarrowOrReport(site, "length", bytes), kBlock);
    const Place first = AddSlots(site, memory, arena.next, count, each);
    Advance(site, arena, count * each);
    if (arena.buffers <= arena.most_buffers && arena.buffers + count > arena.most_buffers) {
        Report("buffer_count", site, OperationAt(site), " asks for more than ", arena.most_buffers, " buffers in all.");
    }
    arena.buffers += count;
    return first;
}

void ReservePool(const Call& call, Arena& arena, Arena& pool, int64_t bytes, const Arena* shared) {
    pool.start = pool.next = shared == nullptr ? arena.next : shared->start;
    pool.bytes = RoundUp(bytes, kBlock);
    if (shared == nullptr) {
        Advance(Enter(call), arena, pool.bytes);
    } else if (pool.bytes > shared->bytes) {
        Report("pool_overrun", Enter(call), "A pool of ", pool.bytes, " B is laid over one of ", shared->bytes, " B.");
    }
}

Place ReserveAt(const Call& call, Memory memory, const int64_t (*parts)[2], int count) {
    const int site = Enter(call);
    const auto first = static_cast<int>(core->slots.size());
    for (int part = 0; part < count; ++part) {
        AddSlots(site, memory, parts[part][0], 1, RoundUp(parts[part][1], kBlock));
    }
    return WholeSlot(first);
}

void GetsPastBuffer(const Call& call, int64_t stop, int64_t bytes) {
    Report("get_past_buffer", Enter(call), call.operation, " asks for ", stop, " B of a buffer of ", bytes, " B.");
}

Place PlaceAt(const Call& call, Memory memory, int64_t at, int64_t bytes) {
    const int site = Enter(call);
    const auto [entry, is_new] = core->placed_slots.try_emplace({memory, at, bytes}, core->slots.size());
    if (is_new) {
        recorder.placed_buffers.insert(SlotOf(AddSlots(site, memory, at, 1, RoundUp(bytes, kBlock)))->buffer);
    }
    return {at, entry->second, static_cast<uint32_t>(bytes)};
}

Place Spare(const Call& call, Memory memory) {
    const int64_t left = run.request.memory_bytes[static_cast<int>(memory)] - PipeArena(memory).next;
    return PlaceAt(call, memory, PipeArena(memory).next, std::max<int64_t>(left, 0) / kBlock * kBlock);
}

int MakeQueue(const Place& first_half, int halves, int depth, Route route) {
    const auto index = static_cast<int>(core->queues.size());
    core->queues.push_back({first_half.slot, halves, depth, route, recorder.site_in_progress, 0, {}});
    if (route.from != route.to && halves > 0) {
        core->live_queues.push_back(index);
        CheckQueueBuffers();
    }
    return index;
}

void FreeEvents(const Call& call, int queue) {
    DrainPipes(call);
    if (Queue* owner = KnownQueue(queue)) {
        GiveBackEvents(*owner);
    }
}

Place Allocate(const Call& call, int queue) {
    const int site = Enter(call);
    Queue* owner = UsedQueue(site, queue);
    if (owner == nullptr) {
        return {};
    }
    int part = owner->next_half;
    for (int tried = 0; tried < owner->halves && core->slots[owner->first_slot + part].in_use; ++tried) {
        part = (part + 1) % owner->halves;
    }
    Slot& slot = core->slots[owner->first_slot + part];
    if (slot.in_use && owner->depth > 0) {  // a TBuf has depth 0, and is often taken without being given back
        Report("queue_misuse", site, "AllocTensor finds no free buffer: the queue has ", owner->halves,
               ", and FreeTensor has given none back.");
        DrainPipes();  // so that one mistake is one finding
    }
    slot.in_use = true;
    GiveBack(slot.event);
    Join(slot.freed_for, slot.freed);
    owner->next_half = (part + 1) % owner->halves;
    return WholeSlot(owner->first_slot + part);
}

void Enqueue(const Call& call, int queue, const Place& place, Route route) {
    const int site = Enter(call);
    Queue* owner = UsedQueue(site, queue);
    if (owner == nullptr) {
        return;
    }
    if (owner->depth > 0 && static_cast<int>(owner->entries.size()) >= owner->depth) {
        Report("queue_misuse", site, "EnQue finds the queue full: its depth is ", owner->depth,
               ", and DeQue has taken nothing out.");
    }
    CheckIsOwn(site, *owner, place);
    if (owner->entries.size() <= UINT8_MAX) {
        owner->entries.push_back({SlotOf(place) == nullptr ? place : WholeSlot(place.slot), route.to,
                                  Snapshot(route.from), owner->depth > 0 ? HoldEvent(route) : HeldEvent()});
    }
}

Place Dequeue(const Call& call, int queue) {
    const int site = Enter(call);
    Queue* owner = UsedQueue(site, queue);
    if (owner == nullptr) {
        return {};
    }
    if (owner->entries.empty()) {
        Report("queue_misuse", site, "DeQue finds the queue empty: no EnQue came before it.");
        DrainPipes();
        return WholeSlot(owner->first_slot + ((owner->next_half + owner->halves - 1) % owner->halves));
    }
    Queue::Entry entry = owner->entries.front();
    GiveBack(entry.event);
    owner->entries.erase(owner->entries.begin());
    Join(entry.to, entry.filled);
    return entry.place;
}

void Release(const Call& call, int queue, const Place& place) {
    const int site = Enter(call);
    const Queue* owner = UsedQueue(site, queue);
    Slot* slot = SlotOf(place);
    if (owner != nullptr && slot != nullptr) {
        if (!slot->in_use && owner->depth > 0) {
            Report("queue_misuse", site,
                   "FreeTensor gives back a buffer that is free already, which may hang a device.")
                .severity = "warning";
        }
        CheckIsOwn(site, *owner, place);
        GiveBack(slot->event);
        slot->event = owner->depth > 0 ? HoldEvent({owner->route.to, owner->route.from}) : HeldEvent();
        slot->in_use = false;
        slot->freed_for = owner->route.from;
        slot->freed = Snapshot(owner->route.to);
    }
}

int32_t& TagOf(const Place& place) {
    static int32_t of_no_buffer = 0;
    Slot* slot = SlotOf(place);
    return slot == nullptr ? of_no_buffer : slot->tag;
}

Route RouteOfBuffer(const Place& place) {
    for (const Queue& queue : core->queues) {
        if (place.slot >= queue.first_slot && place.slot < queue.first_slot + queue.halves) {
            return queue.route;
        }
    }
    return {Pipe::kVector, Pipe::kVector};
}

int QueuedCount(int queue) {
    const Queue* owner = KnownQueue(queue);
    return owner == nullptr ? 0 : static_cast<int>(owner->entries.size());
}

int IdleCount(int queue) {
    const Queue* owner = KnownQueue(queue);
    int idle = 0;
    for (int part = 0; owner != nullptr && part < owner->halves; ++part) {
        idle += core->slots[owner->first_slot + part].in_use ? 0 : 1;
    }
    return idle;
}

}  // namespace tilescope
