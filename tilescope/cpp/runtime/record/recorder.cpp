#include "recorder.h"

#include <utility>

#include "../machine/core.h"
#include "../machine/guards.h"

namespace tilescope {

int Enter(const Call& call) {
    StopIfOutOfTime();
    ++recorder.calls;
    const bool has_file = call.site.file != nullptr;
    const Recorder::SiteKey key{has_file ? call.site.file : call.code, call.operation, call.site.line};
    const auto [entry, is_new] = recorder.site_numbers.try_emplace(key, recorder.sites.size());
    if (is_new) {
        recorder.sites.push_back({call, {}, recorder.last_site});
        if (!has_file) {
            recorder.sites.back().code = {static_cast<const char*>(call.code) -
                                          1};  // a return address is past its call
        }
    }
    if (has_file) {
        recorder.last_site = entry->second;
    }
    return entry->second;
}

int SiteOfFrames(std::vector<const void*> code) {
    recorder.sites.push_back({{Site(nullptr, 0), "kernel"}, std::move(code), recorder.last_site});
    return static_cast<int>(recorder.sites.size()) - 1;
}

int64_t AddRow(Row row) {
    const auto index = static_cast<int64_t>(recorder.rows.size());
    if (index >= run.request.max_events) {
        StopAtLimit(Ending::kTooManyEvents);
    }
    row.core = core->block;
    recorder.rows.push_back(row);
    core->last_row = index;
    if (row.kind != Kind::kScalarLoad && row.kind != Kind::kScalarStore) {
        recorder.scalar_rows_from = index + 1;
    }
    return index;
}

int64_t AddScalarRow(const Row& row, bool may_merge) {
    int64_t& last = recorder.sites[row.site].last_row;
    if (may_merge && last >= recorder.scalar_rows_from) {
        Row& earlier = recorder.rows[last];
        if (earlier.kind == row.kind && earlier.tensor == row.tensor && earlier.offset + earlier.length == row.offset) {
            earlier.length += row.length;
            return last;
        }
    }
    last = AddRow(row);
    return last;
}

void Append(std::string& text, int64_t number) {
    std::string digits = std::to_string(number);
    for (int at = static_cast<int>(digits.size()) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
        digits.insert(at, ",");
    }
    text += digits;
}

Fault& FaultAt(const char* name, int site) {
    Fault* fault = nullptr;
    for (Fault& known : recorder.faults) {
        if (known.site == site && known.name == name) {
            fault = &known;
        }
    }
    if (fault == nullptr) {
        fault = &recorder.faults.emplace_back(Fault{name, "", core->block, core->last_row, site});
    }
    fault->amount += fault->last_call == recorder.calls ? 0 : 1;
    fault->last_call = recorder.calls;
    return *fault;
}

int64_t Fit(int site, const char* what, Asked asked) {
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
