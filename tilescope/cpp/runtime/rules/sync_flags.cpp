#include "sync_flags.h"

#include <array>
#include <cstring>

#include "../machine/core.h"
#include "../machine/gm.h"
#include "../record/recorder.h"
#include "scratch.h"

namespace tilescope {
namespace {

// Without a tensor, if there is nothing more to check.
Spot FlagsAt(int site, Global flags, int64_t count) {
    const Spot spot = Locate(site, flags, 1);
    if (spot.tensor != nullptr && !IsInside(spot, count * kBlock)) {
        Report("sync_flags", site, OperationAt(site), "'s flags, of ", count * kBlock, " B from byte ", spot.offset,
               ", do not fit their tensor.");
        return {};
    }
    return WithValues() ? spot : Spot{};
}

Cells TurnCounter(int site, const Operand& scratch) {
    const int64_t copied = BlockCount() * kBlock;
    const bool fits = UseWhileDrained(site, scratch, copied + kBlock, copied);
    return fits && WithValues() ? core->Ub().Reach(scratch.place.at + copied, sizeof(int32_t)) : Cells{};
}

void SetTurn(Cells counter, int64_t turn) {
    if (const auto word = static_cast<int32_t>(turn); counter.data != nullptr) {
        std::memcpy(counter.data, &word, sizeof(word));
        std::memset(counter.shadow, 0, sizeof(word));
    }
}

}  // namespace

void CheckFlagsInGm(int site, Global flags, int64_t count) {
    const Spot spot = FlagsAt(site, flags, count);
    for (int64_t at = spot.offset; spot.tensor != nullptr && at < spot.offset + (count * kBlock); at += kBlock) {
        std::array<uint8_t, sizeof(int32_t)> bytes{};
        if (spot.tensor->ReadShadow(at, bytes.size(), bytes.data()) ||
            std::memcmp(spot.tensor->address + at, bytes.data(), bytes.size()) != 0) {
            Report("sync_flags", site, OperationAt(site), "'s flags were not zeroed, or hold other data.");
        }
    }
}

void BeginTurns(int site, Global flags, const Operand& scratch) {
    const Spot spot = FlagsAt(site, flags, BlockCount());
    if (spot.tensor != nullptr && BlockIndex() == 0) {
        std::memset(spot.tensor->address + spot.offset, 0, BlockCount() * kBlock);
        spot.tensor->MarkSet(spot.offset, spot.offset + (BlockCount() * kBlock));
    }
    SetTurn(TurnCounter(site, scratch), 1);
}

void CheckTurn(int site, Global flags, const Operand& scratch, int64_t turns_had, bool ends_it) {
    const Cells counter = TurnCounter(site, scratch);
    const auto turn = static_cast<int32_t>(turns_had + 1);
    if (counter.data != nullptr &&
        (AnyUnset(counter.shadow, sizeof(turn)) || std::memcmp(counter.data, &turn, sizeof(turn)) != 0)) {
        Report("sync_turn", site, OperationAt(site), " does not find the number of its turn in its buffer.");
        return;
    }
    CheckFlagsInGm(site, flags, BlockCount());
    SetTurn(counter, turn + (ends_it ? 1 : 0));
}

}  // namespace tilescope
