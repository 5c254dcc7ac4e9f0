// What the calls of a Cube core share.
#ifndef TILESCOPE_RUNTIME_CUBE_H
#define TILESCOPE_RUNTIME_CUBE_H

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include "../../../include/kernel/cube/cube_calls.h"
#include "../../machine/core.h"
#include "../../machine/gm.h"
#include "../../record/recorder.h"

namespace tilescope::cube {

constexpr int64_t kLines = 16;  // of a fractal, each of 32 B
constexpr int64_t kFractal = kLines * kBlock;
constexpr int64_t kSumBytes = 4;
constexpr int64_t kSumLine = kLines * kSumBytes;  // L0C's fractals are 16 x 16 sums

constexpr int64_t WidthOf(Factor factor) { return std::array{16, 16, 32, 8, 4, 8}[static_cast<int>(factor)]; }
constexpr int64_t LineOf(int64_t bits) { return 8 * kBlock / bits; }  // C0: the elements in 32 B
constexpr Type SumOf(Factor factor) { return factor < Factor::kInt8 ? Type::kFloat : Type::kI32; }

struct MatmulProgress;

struct UnitFlag {  // of 512 B of L0C
    bool is_set = false;
    Clock changed{};
};

struct State {
    LoadRegisters loads;
    FixpipeRegisters fixpipe;
    std::vector<UnitFlag> unit_flags;
    int64_t last_sums_at = -1;
    int64_t last_product = -1;  // a row

    std::vector<std::shared_ptr<MatmulProgress>> matmuls;
    std::array<PipeState, kPipes> served_pipes{};  // of a vector core: the Cube core's, as they work for it
    int64_t served_row = -1;
};

State& Cube();

// A parameter that must lie in its documented range. One that does not is a finding, and is cut to fit.
int64_t InRange(int site, const char* name, UncheckedInt asked, int64_t least, int64_t most);
// False, with a finding, if the tensor is in none of these memories.
bool IsIn(int site, const char* role, const Place& place, std::initializer_list<Memory> memories);
void CheckRoom(int site, const Place& place, int64_t offset, int64_t bytes, const char* verb);
// Checks the ends of the buffer as well. Null in a run without values, and if the bytes are out of reach.
Cells Reach(int site, Use use, const Place& place, int64_t offset, int64_t bytes);
// Adds a row whose buffer is that of `place`, and puts it on the pipe.
int64_t Note(Row row, const Place& place, Pipe pipe);
int64_t NoteMove(int site, const Place& place, Pipe pipe, int64_t bursts, int64_t length, int64_t flags = 0);
int64_t NoteLoad(int site, Spot from, const Place& into, int64_t bursts, int64_t length, int64_t stride);
void NoteProduct(int site, const Place& sums, Factor factor, int64_t m, int64_t n, int64_t k);
// A bias, as the table holds it.
void Widen(Cells to, const Operand& wide, Cells from, const Operand& narrow, int64_t count);
// The site at which a buffer's unset bytes, if it has any, were first read.
void PassOrigin(const Place& to, int source);
int OriginOf(const Place& place);

}  // namespace tilescope::cube

#endif
