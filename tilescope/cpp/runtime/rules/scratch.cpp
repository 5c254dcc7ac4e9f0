#include "scratch.h"

#include <algorithm>
#include <cstring>

#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {
namespace {

// A second site at the same place, which stands for the call's use of scratch space.
int AsScratch(int site) {
    if (recorder.sites[site].as_scratch < 0) {
        recorder.sites[site].as_scratch = static_cast<int>(recorder.sites.size());
        recorder.sites.push_back(recorder.sites[site]);
        recorder.sites.back().uses.clear();
    }
    return recorder.sites[site].as_scratch;
}

void Spoil(int site, const Place& place, int64_t bytes, Cells cells) {
    if (cells.data == nullptr || bytes == 0) {
        return;
    }
    Slot* slot = SlotOf(place);
    if (slot != nullptr && std::memchr(cells.shadow, 0, bytes) != nullptr) {
        slot->unset_source = AsScratch(site);
    }
    std::memset(cells.data, poison, bytes);
    std::memset(cells.shadow, kUnset, bytes);
}

void Spoil(int site, const Place& place, int64_t bytes) { Spoil(site, place, bytes, Overwrite(site, place, bytes)); }

int64_t RoomFrom(const Place& place) {
    const Slot* slot = SlotOf(place);
    return slot == nullptr ? 0 : std::max<int64_t>(slot->at + slot->bytes - place.at, 0);
}

int64_t CheckedRoom(int site, const Operand& shared, int64_t bytes) {
    const int64_t room = RoomFrom(shared.place);
    if (room < bytes) {
        Report("scratch_small", site, OperationAt(site), " needs ", bytes, " B of scratch space, but is given ", room,
               " B.");
    }
    return room;
}

bool Harms(scratch::InPlace in_place, int source, Type type) {
    const bool harms_this = in_place == scratch::kHarmsFloats ||
                            in_place == (source == 0 ? scratch::kHarmsFirstFloat : scratch::kHarmsSecondFloat);
    return !Is950() && (in_place == scratch::kHarmsAll || (harms_this && type == Type::kFloat));
}

}  // namespace

void Workings::CheckRoom(const Operand& source, int64_t count) {
    if (terms_ == nullptr || count <= 0) {
        return;
    }
    scratch::Size need = Is950() ? terms_->need_on_950 : terms_->need;
    int64_t least = IsA2() ? need.minimum : 0;  // only its headers are known to need all that is documented
    bool writes = true;
    if (const scratch::Formula* formula = terms_->formula; formula != nullptr && Is950()) {
        need = formula->On950(count, source.size);
    } else if (formula != nullptr) {
        need = need.minimum > 0 ? need : formula->Of(count, source.size, terms_->reuses_source);
        least = formula->Least(need, source.size);
        writes = formula->floats_write || source.size != 4;
        spoils_source_ = terms_->reuses_source && formula->Factor(source.size, true) < formula->Factor(source.size);
    }
    if (need.minimum < 0) {
        Report("scratch_unknown", site_, "The kernel calls ", OperationAt(site_), ".");
    }
    const Operand* shared = terms_->shared;
    const int64_t spare = RoundUp(UbBytes(), 1024) - PipeArena(Memory::kUb).next;
    const int64_t room = shared == nullptr ? spare : shared->place.bytes;
    if (need.minimum <= 0 || room < 0) {
        return;
    }
    if (room < need.minimum) {
        const char* rule = shared == nullptr ? "no_spare_ub" : "scratch_small";
        Report(room < least ? rule : "scratch_below_minimum", site_, OperationAt(site_), " needs ", need.minimum,
               " B of scratch space, but ", shared == nullptr ? "the buffers leave only " : "is given ", room, " B.");
    }
    // Spare UB is worth overwriting only where a tensor may lie in it.
    if (writes &&
        (shared != nullptr || (core->pipe_object != nullptr && core->reserved_bytes > PipeArena(Memory::kUb).next))) {
        scratch_ = shared != nullptr ? shared->place
                                     : PlaceOf(reinterpret_cast<uint64_t>(AddressOf({PipeArena(Memory::kUb).next})));
        scratch_.bytes = std::min({room, need.maximum, RoomFrom(scratch_)});
    }
}

void Workings::Widen(const Operand& tensor, int64_t at, int64_t bytes, bool writes) {
    for (Reach& reach : reaches_) {
        if (reach.identity == &tensor && reach.writes == writes) {
            reach.start = std::min(reach.start, at);
            reach.stop = std::max(reach.stop, at + bytes);
            return;
        }
    }
    reaches_.push_back({&tensor, tensor, at, at + bytes, writes});
}

void Workings::CheckInPlace() const {
    int source = 0;
    for (const Reach& read : reaches_) {
        for (const Reach& written : reaches_) {
            const bool overlaps = read.start < written.stop && written.start < read.stop;
            if (!read.writes && written.writes && overlaps && read.tensor.place.slot == written.tensor.place.slot) {
                Report(Harms(terms_->in_place, source, read.tensor.type) ? "in_place" : "in_place_unpromised", site_,
                       OperationAt(site_), "'s destination overlaps a source.");
            }
        }
        source += read.writes ? 0 : 1;
    }
}

void Workings::Finish() {
    if (reaches_.empty()) {
        return;
    }
    if (terms_->in_place != scratch::kAllowed) {
        CheckInPlace();
    }
    for (const Reach& reach : reaches_) {
        if (scratch_.bytes > 0 && reach.start < scratch_.at + scratch_.bytes && scratch_.at < reach.stop) {
            Report("scratch_overlap", site_, OperationAt(site_), "'s scratch space overlaps its ",
                   reach.writes ? "destination." : "source.");
            return;
        }
    }
    Spoil(site_, scratch_, scratch_.bytes);
    const Reach& source = reaches_.front();
    const Reach& result = reaches_.back();
    if (spoils_source_ && (source.stop <= result.start || result.stop <= source.start)) {
        Spoil(site_, source.tensor.place, source.stop - source.start);
    }
}

void UseForResults(int site, const Operand& shared, int64_t bytes) {
    Spoil(site, shared.place, std::min(bytes, CheckedRoom(site, shared, bytes)));
}

bool UseWhileDrained(int site, const Operand& shared, int64_t bytes, int64_t spoilt) {
    const bool fits = CheckedRoom(site, shared, bytes) >= bytes;
    if (fits && WithValues()) {
        Spoil(site, shared.place, spoilt, core->Ub().Reach(shared.place.at, spoilt));
    }
    return fits;
}

bool BlameScratch(int source, int site) {
    if (source < 0 || recorder.sites[source].as_scratch != source) {
        return false;
    }
    Fault& fault =
        Report("scratch_live", source, OperationAt(source), " takes as scratch space bytes that are used later, ",
               "and they reach ", OperationAt(site), " at {other}.");
    fault.other_site = fault.other_site < 0 ? site : fault.other_site;
    return true;
}

}  // namespace tilescope
