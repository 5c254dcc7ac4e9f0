// With unitFlag, Mmad and Fixpipe wait for each other by a flag for each 512 B of L0C. 2 leaves it as it is, and 3
// turns it.
#ifndef TILESCOPE_RUNTIME_UNIT_FLAGS_H
#define TILESCOPE_RUNTIME_UNIT_FLAGS_H

#include <cstdint>

#include "cube.h"

namespace tilescope::cube {

// Those of one call, which works on `columns` runs of L0C.
struct UnitFlags {
    int site;
    int mode;
    int64_t at;
    int64_t columns;
    int64_t length;
    int64_t stride;

    void AwaitFree() const { Await(Pipe::kCube, false); }
    void HandOver() const { Turn(Pipe::kCube, true); }
    void AwaitFull() const { Await(Pipe::kFix, true); }
    void HandBack() const { Turn(Pipe::kFix, false); }

  private:
    template <typename Visit>
    void ForEach(Visit visit) const {
        std::vector<UnitFlag>& flags = Cube().unit_flags;
        flags.resize(run.request.memory_bytes[static_cast<int>(Memory::kL0C)] / kFractal);
        for (int64_t column = 0; column < columns; ++column) {
            const int64_t start = at + (column * stride);
            for (auto flag = static_cast<size_t>(start / kFractal);
                 flag < flags.size() && flag * kFractal < static_cast<size_t>(start + length); ++flag) {
                visit(flags[flag]);
            }
        }
    }

    void Await(Pipe pipe, bool wanted) const {
        if (mode < 2) {
            return;
        }
        bool comes = true;
        ForEach([&](const UnitFlag& flag) {
            comes &= flag.is_set == wanted;
            Join(pipe, flag.changed);
        });
        if (!comes && wanted) {
            Report("queue_misuse", site, OperationAt(site),
                   " waits for its unit flags, but no Mmad with a unitFlag of 3 has set them. "
                   "A device would wait for ever.");
            Join(pipe, Snapshot(Pipe::kCube));  // so that one mistake is one finding
        }
    }

    void Turn(Pipe pipe, bool to) const {
        if (mode == 3) {
            ForEach([turned = UnitFlag{to, Snapshot(pipe)}](UnitFlag& flag) { flag = turned; });
        }
    }
};

}  // namespace tilescope::cube

#endif
