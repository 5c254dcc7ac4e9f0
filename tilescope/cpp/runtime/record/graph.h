// What the rows do not tell of a run: each call's pipe, its waits, and its accesses on the chip. See recording.py.
#ifndef TILESCOPE_RUNTIME_GRAPH_H
#define TILESCOPE_RUNTIME_GRAPH_H

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "../machine/memory.h"
#include "spans.h"

namespace tilescope {

struct GraphOp {
    int32_t pipe;
    int32_t clock;
    int64_t work;
    int64_t thread;
};

struct Edge {
    int32_t signal;
    int32_t wait;
    int32_t site;
};

struct Access {
    int32_t op;
    int32_t memory;
    int32_t buffer;
    int32_t operand;
    int32_t writes;
    int32_t offset = 0;
    int32_t bursts = 1;
    int32_t length = 0;
    int32_t stride = 0;
};

struct LaneRun {
    int32_t op;
    int32_t site;
    int32_t of_threads;
    int32_t writes;
    int32_t tensor;
    int32_t buffer;
    int32_t step;
    int32_t steps;
    int32_t lane;
    int32_t lanes;
    int32_t width;
    int32_t size;
    int64_t offset;
    int64_t stride;
    int64_t step_stride;
};

// One line's lanes in one op. Steps that go on evenly become one entry, and only the first few entries are kept.
class LaneNotes {
  public:
    void Add(LaneRun lanes);

  private:
    size_t last_ = 0;
    int entries_ = 0;
};

struct Graph {
    // An operand of the call in progress.
    struct OpenOperand {
        const Place* place;
        size_t last;  // its latest access
        int count = 1;
        Spans scattered;  // those past the first few hundred, as of a gather
    };

    std::vector<GraphOp> ops;  // one for each row
    std::vector<Edge> edges;
    std::vector<Time> clocks;
    std::vector<Access> accesses;
    std::vector<LaneRun> lanes;
    bool has_all_accesses = true;
    std::map<std::pair<int32_t, int32_t>, int32_t> merged_clocks;
    std::vector<OpenOperand> open;

    // Of the last row. Accesses of one operand that go on evenly become one.
    void AddAccess(Use use, const Place& place, int64_t at, int64_t bytes);
    void AddAccesses(Access like, Spans& spans);
    void EndOp();
    void KeepOps(int64_t count);
};

Access AccessOf(Use use, const Place& place);

}  // namespace tilescope

#endif
