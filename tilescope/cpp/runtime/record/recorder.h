// The rows, sites, buffers and faults of a run, as recording.py defines them.
#ifndef TILESCOPE_RUNTIME_RECORDER_H
#define TILESCOPE_RUNTIME_RECORDER_H

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "../rules/uses.h"
#include "graph.h"

namespace tilescope {

enum class Kind : int64_t { kLoad, kStore, kScalarLoad, kScalarStore, kVector, kBarrier, kScalarWork, kMove, kMmad };
constexpr int64_t kAtomicFlag = 1;
constexpr int64_t kWholeBlocksFlag = 2;
constexpr int64_t kManyAxesFlag = 8;
constexpr int64_t kPickedFromFlag = 16;
constexpr int64_t kFractalFlag = 32;
constexpr int64_t kFixpipeFlag = 64;
constexpr int64_t kPastL2Flag = 128;
constexpr int64_t kThreadsFlag = 256;

struct Row {
    int64_t core = 0;
    Kind kind = Kind::kVector;
    int64_t site = -1;
    int64_t tensor = -1;
    int64_t offset = 0;
    int64_t bursts = 1;
    int64_t length = 0;
    int64_t stride = 0;
    int64_t buffer = -1;
    int64_t at = 0;
    int64_t pitch = 0;
    int64_t pad = 0;
    int64_t flags = 0;
};

struct SourcePlace {
    // How far one core's scalar accesses from here have got in a tensor.
    struct Reach {
        int64_t core = -1;
        int64_t tensor = -1;
        int64_t low = 0;
        int64_t high = 0;
    };

    Call call;
    std::vector<const void*> code;  // the stack, innermost first
    int near = -1;                  // the last site with a file, in case the code cannot be looked up
    size_t scalar_work = 0;         // where Recorder::scalar_work last had its accesses
    Reach reach{};
    std::vector<CallUse> uses{};
    int as_scratch = -1;  // the site that stands for its use of scratch space, which names itself here
};

// One site's scalar accesses to a tensor or a buffer, since the core's last other call.
struct ScalarWork {
    Row row;
    Access access{};
    Spans spans{};
    int64_t count = 0;
};

struct Fault {
    std::string name;     // of a finding, or of a rule
    std::string message;  // in which "{other}" stands for `other_site`
    int64_t core = 0;
    int64_t row = -1;
    int site = -1;
    int other_site = -1;
    int64_t amount = 0;
    const char* unit = "calls";
    int64_t tensor = -1;
    int64_t start = 0;
    int64_t stop = 0;
    const char* severity = "error";
    int64_t last_call = -1;
};

using BufferKey = std::tuple<int, int64_t, int64_t, int64_t, Memory>;  // site, address, bytes, halves

struct Recorder {
    struct SiteKey {
        const void* where;
        const char* operation;
        int line;
        uint64_t stack;  // a hash
        bool operator==(const SiteKey& other) const {
            return where == other.where && operation == other.operation && line == other.line && stack == other.stack;
        }
    };
    struct SiteHash {
        size_t operator()(const SiteKey& key) const {
            return key.stack + reinterpret_cast<size_t>(key.operation) + key.line;
        }
    };

    std::vector<Row> rows;
    Graph graph;
    std::vector<ScalarWork> scalar_work;
    std::vector<SourcePlace> sites;
    std::unordered_map<SiteKey, int, SiteHash> site_numbers;
    std::map<BufferKey, int> buffers;
    std::map<int, const char*> buffer_names;  // of those that no line of the kernel names
    std::set<int> placed_buffers;             // by address, not by a TPipe
    std::vector<Fault> faults;
    std::map<int, int> overrun_sites;  // by buffer
    std::map<int64_t, std::string> printed;
    int64_t printed_bytes = 0;
    int64_t calls = 0;
    int last_site = -1;  // that has a file
    int site_in_progress = -1;
};

extern Recorder recorder;

// The call's site. Each call of the runtime asks once, which also lets the time limit stop it.
int Enter(const Call& call);
int SiteOfFrames(std::vector<const void*> code);

// Gives the row's index. Issue must follow, to put it on a pipe.
int64_t AddRow(const Row& row);
int64_t AppendRow(Row row);  // the same, past any limit

// For work that has many results: the row covers those in the first buffer that it writes.
void WidenRow(Row& row, const Place& place, int64_t offset, int64_t bytes);

// scalar_work.cpp. True if the access, to GM, reaches farther into its tensor than any before it from that site.
bool AddScalarRow(const Row& row, bool is_inside);
void AddScalarAccess(int site, Use use, const Place& place, int64_t at, int64_t bytes);
void EndScalarWork();

// Words or a number. Messages are many, and a template that joined their parts would be slow to compile.
struct TextPart {
    std::string_view words;
    std::optional<int64_t> number;

    TextPart(const char* text) : words(text) {}
    TextPart(std::string_view text) : words(text) {}
    TextPart(const std::string& text) : words(text) {}
    TextPart(int64_t value) : number(value) {}
};

std::string Joined(std::initializer_list<TextPart> parts);

template <typename... Parts>
std::string Text(const Parts&... parts) {
    return Joined({TextPart(parts)...});
}

// The fault of this name and site, counted once for the call in progress.
Fault& FaultAt(const char* name, int site);

Fault& ReportParts(const char* name, int site, std::initializer_list<TextPart> parts);

template <typename... Parts>
Fault& Report(const char* name, int site, const Parts&... parts) {
    return ReportParts(name, site, {TextPart(parts)...});
}

inline const char* OperationAt(int64_t site) { return recorder.sites[site].call.operation; }

// The value that the device would see. One that does not fit is an integer_overflow.
int64_t NarrowOrReport(int site, const char* what, UncheckedInt asked);

std::string ReportAsJson(const uint8_t* code_start);

}  // namespace tilescope

#endif
