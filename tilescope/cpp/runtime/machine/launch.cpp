// The runtime as Python calls it: map the tensors, run, then read the rows and the report.
#include "launch.h"

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "../record/recorder.h"
#include "core.h"
#include "gm.h"
#include "guards.h"

namespace tilescope {

extern "C" int64_t tilescope_map(TensorRequest* tensors, int64_t count, int64_t with_values, int64_t fresh_byte) {
    poison = fresh_byte;
    return MapTensors(tensors, count, with_values != 0) ? 1 : 0;
}

extern "C" const char* tilescope_run(const Request* request) {
    static std::string report;
    run = {};
    run.request = *request;
    std::vector<Row> rows = std::move(recorder.rows);  // for its memory
    rows.clear();
    recorder = {};
    recorder.rows = std::move(rows);

    RunGuarded();
    if (run.ending == Ending::kFinished) {
        ReportUnsetOutputs();
        if (run.key_tested && !run.key_matched && recorder.rows.empty()) {
            Report("undeclared_key", run.key_site,
                   "No TILING_KEY_IS of the kernel matches the key that the tiling set.");
        }
    }
    core = &idle_core;
    report = ReportAsJson(reinterpret_cast<const uint8_t*>(kernel_image.start));
    return report.c_str();
}

extern "C" int64_t tilescope_row_count() { return static_cast<int64_t>(recorder.rows.size()); }
extern "C" const Row* tilescope_rows() { return recorder.rows.data(); }

int64_t UbBytes() { return run.request.ub_bytes; }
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

void WrongArity(int64_t taken, int64_t given) {
    run.reason =
        Text("The kernel takes ", taken, " arguments, but its inputs, outputs, workspace and tiling make ", given, ".");
    Stop(Ending::kWrongArity);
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
