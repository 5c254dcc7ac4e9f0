// After REGIST_MATMUL_OBJ a Cube core only serves. Here its work is done within the vector core's call, under its own
// name.
#ifndef TILESCOPE_RUNTIME_SERVING_H
#define TILESCOPE_RUNTIME_SERVING_H

#include <cstdint>
#include <utility>

#include "cube.h"

namespace tilescope::cube {

// What a pipe of this thread has got past, as a clock that another can join.
inline int32_t Shared(Pipe pipe) {
    const int32_t clock = NewSharedClock();
    Publish(clock, Snapshot(pipe));
    return clock;
}

// While it lasts, rows and clocks are the Cube core's. On a Cube core it does nothing.
class Serving {
  public:
    Serving()
        : is_for_vector_(!core->is_cube),
          number_(core->block * CoresInBlock()),
          thread_(core->thread + run.request.vector_cores) {
        if (is_for_vector_) {
            EndScalarWork();
            const int32_t request = Shared(Pipe::kStore);  // it goes through GM, behind the core's stores
            Swap();
            JoinShared(Pipe::kScalar, request);
        }
    }
    ~Serving() {
        if (is_for_vector_) {
            recorder.graph.EndOp();
            Swap();
        }
    }
    Serving(const Serving&) = delete;
    Serving& operator=(const Serving&) = delete;

  private:
    void Swap() {
        core->is_cube = !core->is_cube;
        std::swap(core->number, number_);
        std::swap(core->thread, thread_);
        std::swap(core->pipes, Cube().served_pipes);
        std::swap(core->last_row, Cube().served_row);
        std::swap(core->atomic, atomic_);
    }

    bool is_for_vector_;
    int64_t number_;
    int64_t thread_;
    Atomic atomic_ = Atomic::kNone;
};

}  // namespace tilescope::cube

#endif
