// Everything of a run but its rows, as the JSON that reports.py reads.
#include <array>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "recorder.h"

namespace tilescope {
namespace {

// Inlined at each use, these would be a tenth of the machine's code.
struct Json {
    std::string text;

    [[gnu::noinline]] Json(int64_t number) : text(std::to_string(number)) {}
    Json(int number) : Json(int64_t{number}) {}
    [[gnu::noinline]] Json(const char* words) : Json(std::string(words == nullptr ? "" : words)) {}
    [[gnu::noinline]] Json(const std::string& words) : text("\"") {
        for (const char letter : words) {
            std::array<char, 8> escape{letter};
            if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
                static_cast<void>(std::snprintf(escape.data(), escape.size(), "\\u%04x", letter));
            }
            text += escape.data();
        }
        text += '"';
    }
    [[gnu::noinline]] explicit Json(const std::vector<Json>& items) : text("[") {
        for (const Json& item : items) {
            text += (text.size() > 1 ? "," : "") + item.text;
        }
        text += ']';
    }
};

[[gnu::noinline]] Json List(std::initializer_list<Json> items) { return Json(std::vector<Json>(items)); }

Json SiteAsJson(const SourcePlace& place, const uint8_t* code_start) {
    std::vector<Json> offsets;
    offsets.reserve(place.code.size());
    for (const void* address : place.code) {
        offsets.emplace_back(static_cast<const uint8_t*>(address) - code_start);
    }
    std::vector<Json> uses;
    uses.reserve(place.uses.size());
    for (const CallUse& use : place.uses) {
        uses.push_back(
            List({use.core, use.row, use.calls, use.form, use.source, use.target, use.mode, use.by_count ? 1 : 0}));
    }
    return List(
        {place.call.site.file, place.call.site.line, place.call.operation, Json(offsets), place.near, Json(uses)});
}

}  // namespace

std::string ReportAsJson(const uint8_t* code_start) {
    std::vector<Json> sites;
    sites.reserve(recorder.sites.size());
    for (const SourcePlace& place : recorder.sites) {
        sites.push_back(SiteAsJson(place, code_start));
    }
    std::vector<Json> buffers(recorder.buffers.size(), 0);
    for (const auto& [key, index] : recorder.buffers) {
        const auto [site, address, bytes, halves, memory] = key;
        buffers[index] = List({bytes, halves, address, site, static_cast<int>(memory),
                               static_cast<int>(recorder.placed_buffers.count(index)), recorder.buffer_names[index]});
    }
    std::vector<Json> faults;
    faults.reserve(recorder.faults.size());
    for (const Fault& fault : recorder.faults) {
        faults.push_back(List({fault.other_site, fault.name, fault.message, fault.core, fault.row, fault.site,
                               fault.amount, fault.unit, fault.tensor, fault.start, fault.stop, fault.severity}));
    }
    std::vector<Json> printed;
    printed.reserve(recorder.printed.size());
    for (const auto& [block, text] : recorder.printed) {
        printed.push_back(List({block, text}));
    }
    return List({static_cast<int>(run.ending), run.reason, run.reason_site, run.skipped_work ? 1 : 0,
                 recorder.graph.has_all_accesses ? 1 : 0, Json(sites), Json(buffers), Json(faults), Json(printed)})
        .text;
}

}  // namespace tilescope
