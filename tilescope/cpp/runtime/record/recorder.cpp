#include "recorder.h"

#include <algorithm>

#include "../machine/core.h"
#include "../machine/guards.h"

namespace tilescope {

Recorder recorder;

int64_t AppendRow(Row row) {
    row.core = core->number;
    core->last_row = static_cast<int64_t>(recorder.rows.size());
    recorder.rows.push_back(row);
    return core->last_row;
}

int64_t AddRow(const Row& row) {
    EndScalarWork();
    if (static_cast<int64_t>(recorder.rows.size()) >= run.request.max_events) {
        StopAtLimit(Ending::kTooManyEvents);
    }
    return AppendRow(row);
}

void WidenRow(Row& row, const Place& place, int64_t offset, int64_t bytes) {
    if (!InsideBuffer(place, offset, bytes)) {
        return;
    }
    const Slot& slot = *SlotOf(place);
    const int64_t start = place.at + offset - slot.at;
    if (row.buffer < 0) {
        row.buffer = slot.buffer;
        row.at = start;
    }
    if (row.buffer == slot.buffer) {
        const int64_t end = std::max(row.at + row.length, start + bytes);
        row.at = std::min(row.at, start);
        row.length = row.pitch = end - row.at;
    }
}

std::string Joined(std::initializer_list<TextPart> parts) {
    std::string text;
    for (const TextPart& part : parts) {
        std::string digits = part.number ? std::to_string(*part.number) : "";
        for (int at = static_cast<int>(digits.size()) - 3; at > (digits[0] == '-' ? 1 : 0); at -= 3) {
            digits.insert(at, ",");
        }
        text.append(part.words).append(digits);
    }
    return text;
}

Fault& ReportParts(const char* name, int site, std::initializer_list<TextPart> parts) {
    Fault& fault = FaultAt(name, site);
    if (fault.message.empty()) {
        fault.message = Joined(parts);
    }
    return fault;
}

Fault& FaultAt(const char* name, int site) {
    Fault* fault = nullptr;
    for (Fault& known : recorder.faults) {
        if (known.site == site && known.name == name) {
            fault = &known;
        }
    }
    if (fault == nullptr) {
        fault = &recorder.faults.emplace_back(Fault{name, "", core->number, core->last_row, site});
    }
    fault->amount += fault->last_call == recorder.calls ? 0 : 1;
    fault->last_call = recorder.calls;
    return *fault;
}

int64_t NarrowOrReport(int site, const char* what, UncheckedInt asked) {
    if (asked.type >= Type::kU64) {
        return asked.value;
    }
    const int code = static_cast<int>(asked.type);
    const int bits = 8 << (code / 2);
    const bool is_signed = code % 2 == 1;
    const uint64_t top = static_cast<uint64_t>(asked.value) << (64 - bits);
    const int64_t kept =
        is_signed ? static_cast<int64_t>(top) >> (64 - bits) : static_cast<int64_t>(top >> (64 - bits));
    if (kept != asked.value) {
        Report("integer_overflow", site, OperationAt(site), "'s ", what, " is ", asked.value,
               ", which does not fit its ", is_signed ? "int" : "uint", bits, "_t and becomes ", kept, ".");
    }
    return kept;
}

}  // namespace tilescope
