// The runtime as Python calls it: map the tensors, run, then read the report and the tables.
#include "launch.h"

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "../record/recorder.h"
#include "../rules/states.h"
#include "core.h"
#include "gm.h"
#include "guards.h"

namespace tilescope {
namespace {

struct Table {  // abi.py mirrors this
    const void* start;
    int64_t count;
    int64_t item_bytes;
};

template <typename Item>
Table TableOf(const std::vector<Item>& items) {
    return {items.data(), static_cast<int64_t>(items.size()), sizeof(Item)};
}

template <typename Item>
void ReuseMemory(std::vector<Item>& empty, std::vector<Item>& used) {
    used.clear();
    empty.swap(used);
}

}  // namespace

extern "C" int64_t tilescope_map(TensorRequest* tensors, int64_t count, int64_t with_values, int64_t fresh_byte) {
    poison = fresh_byte;
    return MapTensors(tensors, count, with_values != 0) ? 1 : 0;
}

extern "C" const char* tilescope_run(const Request* request) {
    static std::string report;
    run = {};
    run.request = *request;
    Recorder fresh;
    ReuseMemory(fresh.rows, recorder.rows);
    ReuseMemory(fresh.graph.ops, recorder.graph.ops);
    ReuseMemory(fresh.graph.edges, recorder.graph.edges);
    ReuseMemory(fresh.graph.accesses, recorder.graph.accesses);
    recorder = std::move(fresh);

    RunGuarded();
    if (run.ending == Ending::kFinished) {
        ReportUnsetOutputs();
        if (run.key_tested && !run.key_matched) {
            Report("undeclared_key", run.key_site,
                   "No TILING_KEY_IS of the kernel matches the key that the tiling set.");
        }
    }
    core = &idle_core;
    report = ReportAsJson(reinterpret_cast<const uint8_t*>(kernel_image.start));
    return report.c_str();
}

extern "C" int64_t tilescope_request_bytes() { return sizeof(Request); }

extern "C" void tilescope_tables(Table* tables) {
    const Graph& graph = recorder.graph;
    for (const Table& table : {TableOf(recorder.rows), TableOf(graph.ops), TableOf(graph.edges), TableOf(graph.clocks),
                               TableOf(graph.accesses), TableOf(graph.lanes)}) {
        *tables++ = table;
    }
}

int64_t UbBytes() { return run.request.memory_bytes[static_cast<int>(Memory::kUb)]; }
uint8_t* Workspace() { return run.request.workspace; }

bool NoteKeyTest(const Call& call, bool matches) {
    if (!run.key_tested) {
        run.key_site = Enter(call);
    }
    run.key_tested = true;
    run.key_matched |= matches;
    return matches;
}

void ReadTiling(void* into, const void* tiling, uint64_t bytes) { std::memcpy(into, tiling, bytes); }

void CheckArguments(const int64_t* taken, int64_t taken_count, const int64_t* given, int64_t given_count) {
    if (given_count < taken_count) {
        run.reason = Text("The kernel takes ", taken_count, " arguments, but is given ", given_count, ".");
        Stop(Ending::kWrongArguments);
    }
    for (int64_t position = 0; position < taken_count; ++position) {
        if (taken[position] != given[position]) {
            run.reason = Text("The kernel's argument ", position + 1, " has ", taken[position], " B, but is given ",
                              given[position], " B.");
            Stop(Ending::kWrongArguments);
        }
    }
    MarkFreshStack();
}

void Lacks(const Call& call, const char* what) {
    run.reason = what;
    run.reason_site = Enter(call);
    Stop(Ending::kLacking);
}

void Abort(const Call& call, const char* why) {
    Report("crash", Enter(call), why);
    Stop(Ending::kFault);
}

}  // namespace tilescope
