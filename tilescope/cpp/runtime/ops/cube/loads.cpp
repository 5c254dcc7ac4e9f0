// Copies into L1, and from L1 to the L0s and the tables.
#include <algorithm>
#include <cstring>
#include <vector>

#include "../copy/copies.h"
#include "../vector/vector_call.h"
#include "cube.h"

namespace tilescope::cube {
namespace {

constexpr int64_t kMostMatrices = 4095;
constexpr int64_t kMostRows = 16384;
constexpr int64_t kMostFills = 32767;

// Where an element of a matrix of fractals lies, in elements. The steps go from one fractal to the next.
struct Fractals {
    int64_t line;
    int64_t down;
    int64_t across;

    int64_t At(int64_t row, int64_t column) const {
        return (row / kLines * down) + (row % kLines * line) + (column / line * across) + (column % line);
    }
};

template <typename Element>
void TransposeAs(uint8_t* to, Fractals target, const uint8_t* from, Fractals source, int64_t rows, int64_t columns) {
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; column += std::min(kLines, source.line)) {
            const uint8_t* first = from + (source.At(row, column) * sizeof(Element));
            uint8_t* place = to + (target.At(column, row) * sizeof(Element));
            for (int64_t at = 0; at < std::min({kLines, source.line, columns - column}); ++at) {
                std::memcpy(place + (at * kBlock), first + (at * sizeof(Element)), sizeof(Element));
            }
        }
    }
}

void TransposeNibbles(uint8_t* to, Fractals target, const uint8_t* from, Fractals source, int64_t rows,
                      int64_t columns) {
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; ++column) {
            const int64_t first = source.At(row, column);
            const int64_t place = target.At(column, row);
            const int nibble = (from[first / 2] >> (first % 2 * 4)) & 15;
            to[place / 2] = (to[place / 2] & (0xF0 >> (place % 2 * 4))) | (nibble << (place % 2 * 4));
        }
    }
}

void Transpose(int64_t bits, Cells to, Fractals target, Cells from, Fractals source, int64_t rows, int64_t columns) {
    const auto transpose = std::array{TransposeNibbles, TransposeAs<uint8_t>, TransposeAs<uint16_t>,
                                      TransposeAs<uint32_t>}[std::min(__builtin_ctzll(bits) - 2, 3)];
    transpose(to.data, target, from.data, source, rows, columns);
    transpose(to.shadow, target, from.shadow, source, rows, columns);
}

bool GoesToL0(int site, const Operand& dst, const Operand& src) {
    if (!core->is_cube || !IsIn(site, "source", src.place, {Memory::kL1}) ||
        !IsIn(site, "destination", dst.place, {Memory::kL0A, Memory::kL0B})) {
        return false;
    }
    CheckAligned(site, src.place, kBlock);
    CheckAligned(site, dst.place, kFractal);
    PassOrigin(dst.place, OriginOf(src.place));
    return true;
}

// A run's sizes in bytes, where each repeat takes `unit` of them.
struct Repeats {
    int64_t count;
    int64_t first;
    int64_t source_step;
    int64_t target_step;

    Repeats(int site, const FractalRun& run, int64_t unit)
        : count(NarrowOrReport(site, "repeatTimes", run.repeats)),
          first(NarrowOrReport(site, "startIndex", run.first) * unit),
          source_step(
              count < 2 ? 0 : NarrowOrReport(site, "srcStride", run.source_stride) * (run.steps_back ? -unit : unit)),
          target_step(count < 2 ? 0 : (1 + NarrowOrReport(site, "dstGap", run.target_gap)) * kFractal) {}
};

void LoadFractalsFromGm(int site, const Operand& dst, Global src, const Repeats& repeats) {
    Spot spot = Locate(site, src, kFractal);
    spot.offset += repeats.first;
    const int64_t back = std::min<int64_t>(0, (repeats.count - 1) * repeats.source_step);
    NoteLoad(site, {spot.tensor, spot.offset + back}, dst.place, repeats.count, kFractal,
             std::abs(repeats.source_step));
    bool takes_unset = false;
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const Cells to = Reach(site, Use::kLoadWrite, dst.place, repeat * repeats.target_step, kFractal);
        takes_unset |=
            to.data != nullptr && LoadBurst(to, {spot.tensor, spot.offset + (repeat * repeats.source_step)}, kFractal);
    }
    PassOrigin(dst.place, takes_unset ? site : -1);
}

// A square is one fractal of 16-bit elements, two side by side of wider ones, and several on top of each other of
// narrower.
void MoveSquares(int site, const Operand& dst, const Operand& src, int64_t bits, const FractalRun& run) {
    const int64_t line = LineOf(bits);
    const int64_t side = std::max(kLines, line);
    const int64_t fractals = run.transposes ? side * side / (kLines * line) : 1;
    const Repeats repeats(site, run, fractals * kFractal);
    if (repeats.count == 0) {
        return;
    }
    const int64_t apart = fractals == 1 ? 1 : 1 + NarrowOrReport(site, "dstFracGap", run.fractal_gap);
    const int64_t whole = kLines * line;
    NoteMove(site, dst.place, Pipe::kLoadL0, repeats.count * fractals, kFractal);
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const Cells from =
            Reach(site, Use::kMoveRead, src.place, repeats.first + (repeat * repeats.source_step), fractals * kFractal);
        Cells to;
        bool is_in_reach = from.data != nullptr;
        for (int64_t fractal = fractals - 1; fractal >= 0; --fractal) {
            to = Reach(site, Use::kMoveWrite, dst.place, (repeat * repeats.target_step) + (fractal * apart * kFractal),
                       kFractal);
            is_in_reach &= to.data != nullptr;
        }
        if (is_in_reach && run.transposes) {
            Transpose(bits, to, {line, apart * whole, apart * whole}, from, {line, whole, whole}, side, side);
        } else if (is_in_reach) {
            Move(to, from, kFractal);
        }
    }
}

// One repeat of LoadWindow. Gives the bytes that it fills.
int64_t MoveWindow(int site, const Place& dst, const Place& src, int64_t bits, Matrix shape, int64_t first_row,
                   int64_t first_column, bool transposes) {
    const LoadRegisters& settings = LoadSettings();
    const int64_t line = LineOf(bits);
    const int64_t whole = kLines * line;
    const int64_t columns = CeilDiv(shape.columns, line);
    const int64_t rows = RoundUp(shape.rows, kLines);
    // The window alone, as Nz. Rows past the matrix are padding.
    std::vector<uint8_t> bytes(2 * columns * rows * kBlock);
    const Cells window{bytes.data(), bytes.data() + (bytes.size() / 2)};
    const int64_t inside = std::clamp<int64_t>(settings.map_rows - first_row, 0, rows);
    for (int64_t column = 0; column < columns; ++column) {
        const int64_t start = ((((first_column / line) + column) * settings.map_rows) + first_row) * kBlock;
        for (int64_t done = 0; done < std::min(inside, shape.rows) * kBlock;) {
            const int64_t at =
                settings.boundary == 0 ? src.at + start + done : (src.at + start + done) % settings.boundary;
            const int64_t left = (std::min(inside, shape.rows) * kBlock) - done;
            const int64_t part = settings.boundary == 0 ? left : std::min(left, settings.boundary - at);
            const bool has_wrapped = at != src.at + start + done;
            const Cells from = has_wrapped ? core->Own(Memory::kL1).Reach(at, part)
                                           : Reach(site, Use::kMoveRead, src, at - src.at, part);
            if (from.data != nullptr) {
                Move(window + ((column * rows * kBlock) + done), from, part);
            }
            done += part;
        }
    }
    const bool is_right = MemoryOf(dst) == Memory::kL0B;
    const int64_t lines = transposes ? CeilDiv(shape.columns, kLines) : rows / kLines;
    const int64_t depth = transposes ? CeilDiv(is_right ? shape.rows : rows, line) : columns;
    const Cells to = Reach(site, Use::kMoveWrite, dst, 0, lines * depth * kFractal);
    if (to.data != nullptr && transposes) {
        const Fractals target = is_right ? Fractals{line, whole, lines * whole} : Fractals{line, depth * whole, whole};
        Transpose(bits, to, target, window, {line, whole, rows * line}, std::min(rows, depth * line), columns * line);
    }
    for (int64_t fractal = 0; to.data != nullptr && !transposes && fractal < lines * depth; ++fractal) {
        Move(to + (fractal * kFractal), window + (((fractal % depth * lines) + (fractal / depth)) * kFractal),
             kFractal);
    }
    return lines * depth * kFractal;
}

// From L1 to the bias table or the Fixpipe buffer, whose lengths and gaps count 64 B and 128 B.
void MoveToTable(const Call& call, const Operand& dst, const Operand& src, const Transfer& transfer) {
    if (MemoryOf(dst.place) == Memory::kUb || MemoryOf(src.place) == Memory::kUb) {
        Lacks(call, "copies between UB and a Cube core's memories");
    }
    const int site = Enter(call);
    if (!core->is_cube || !IsIn(site, "source", src.place, {Memory::kL1}) ||
        !IsIn(site, "destination", dst.place, {Memory::kBias, Memory::kFixpipe})) {
        return;
    }
    const bool is_bias = MemoryOf(dst.place) == Memory::kBias;
    const int64_t unit = is_bias ? 64 : 128;
    const int64_t bursts = NarrowOrReport(site, "blockCount", transfer.bursts);
    const int64_t asked = NarrowOrReport(site, "blockLen", transfer.length);
    const int64_t length =
        transfer.unit == Transfer::Unit::kElements ? asked * src.size / kBlock * kBlock : asked * unit;
    const int64_t widened = length * dst.size / src.size;
    if (bursts == 0 || length == 0) {
        return;
    }
    CheckAligned(site, src.place, kBlock);
    CheckAligned(site, dst.place, unit);
    NoteMove(site, dst.place, is_bias ? Pipe::kLoadL0 : Pipe::kFix, bursts, widened);
    PassOrigin(dst.place, OriginOf(src.place));
    // Whole units are moved, so the last may pass the end of a buffer that holds just what is needed.
    const auto reach = [&](Use use, const Place& place, int64_t offset, int64_t bytes, int64_t slack) {
        CheckRoom(site, place, offset, std::max(bytes - slack, kBlock), Writes(use) ? "writes" : "reads");
        return WithValues() ? Touch(site, use, place, offset, bytes) : Cells{};
    };
    for (int64_t burst = 0; burst < bursts; ++burst) {
        const Cells from = reach(is_bias ? Use::kMoveRead : Use::kFixRead, src.place,
                                 burst * (length + (transfer.source_gap.value * kBlock)), length, unit - kBlock);
        const Cells to = reach(is_bias ? Use::kMoveWrite : Use::kFixWrite, dst.place,
                               burst * (widened + (transfer.target_gap.value * unit)), widened,
                               (unit * dst.size / src.size) - kBlock);
        if (from.data != nullptr && to.data != nullptr) {
            Widen(to, dst, from, src, length / src.size);
        }
    }
}

[[gnu::constructor]] void OfferMoves() { move_on_cube = MoveToTable; }

}  // namespace

void Widen(Cells to, const Operand& wide, Cells from, const Operand& narrow, int64_t count) {
    if (wide.size == narrow.size) {
        Move(to, from, count * wide.size);
        return;
    }
    CastArray(Rounding::kNone, count, {wide.type, to.data}, {narrow.type, from.data});
    for (int64_t at = 0; at < count; ++at) {
        MarkAll(to + (at * wide.size), wide.size, AnyUnset(from.shadow + (at * narrow.size), narrow.size));
    }
}

void LoadNdToNz(const Call& call, const Operand& dst, Global src, const NdToNz& copy) {
    const int site = Enter(call);
    if (!IsOwn(dst.place) || !IsIn(site, "destination", dst.place, {Memory::kL1, Memory::kUb})) {
        return;
    }
    const int64_t matrices = InRange(site, "ndNum", copy.matrices, 0, kMostMatrices);
    const int64_t rows = InRange(site, "nValue", copy.rows, 0, kMostRows);
    const int64_t length = NarrowOrReport(site, "dValue", copy.columns) * dst.size;
    if (matrices == 0 || rows == 0 || length == 0) {
        return;
    }
    const int64_t columns = CeilDiv(length, kBlock);
    const int64_t pitch = rows == 1 ? 0 : InRange(site, "srcDValue", copy.source_pitch, 1, UINT16_MAX) * dst.size;
    const int64_t across = columns == 1 ? 0 : InRange(site, "dstNzC0Stride", copy.column_stride, 1, kMostRows) * kBlock;
    const int64_t down = (rows == 1 ? 1 : InRange(site, "dstNzNStride", copy.row_stride, 1, kMostRows)) * kBlock;
    const int64_t source_step =
        matrices == 1 ? 0 : NarrowOrReport(site, "srcNdMatrixStride", copy.source_matrix_stride) * dst.size;
    const int64_t target_step =
        matrices == 1 ? 0 : NarrowOrReport(site, "dstNzMatrixStride", copy.target_matrix_stride) * dst.size;
    CheckAligned(site, dst.place, kBlock);
    const Spot first = Locate(site, src, ((matrices - 1) * source_step) + ((rows - 1) * pitch) + length);
    std::vector<uint8_t> bytes(2 * columns * kBlock);  // the columns are padded with zeros, and the rows are not
    const Cells row_cells{bytes.data(), bytes.data() + (columns * kBlock)};
    bool takes_unset = false;
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
        const Spot spot{first.tensor, first.offset + (matrix * source_step)};
        NoteLoad(site, spot, dst.place, rows, length, pitch);
        Cells to;
        bool is_in_reach = true;
        for (int64_t column = columns - 1; column >= 0; --column) {
            for (int64_t row = down == kBlock ? 0 : rows - 1; row >= 0; --row) {
                to = Reach(site, Use::kLoadWrite, dst.place, (matrix * target_step) + (column * across) + (row * down),
                           down == kBlock ? rows * kBlock : kBlock);
                is_in_reach &= to.data != nullptr;
            }
        }
        for (int64_t row = 0; is_in_reach && row < rows; ++row) {
            takes_unset |= LoadBurst(row_cells, {spot.tensor, spot.offset + (row * pitch)}, length);
            for (int64_t column = 0; column < columns; ++column) {
                Move(to + ((column * across) + (row * down)), row_cells + (column * kBlock), kBlock);
            }
        }
    }
    PassOrigin(dst.place, takes_unset ? site : -1);
}

void LoadFractals(const Call& call, const Operand& dst, const Anywhere& src, const FractalRun& run) {
    const int site = Enter(call);
    if (!core->is_cube) {
        return;
    }
    if (run.transposes && (src.in_gm || dst.size != 2)) {
        Report(
            "unsupported_call", site,
            "LoadData transposes only 16-bit elements that come from L1. LoadDataWithTranspose takes the other types.");
        tilescope::run.skipped_work = true;
        return;
    }
    const Operand source{Operand::Kind::kTensor, dst.type, dst.size, src.place};
    if (!src.in_gm && GoesToL0(site, dst, source)) {
        MoveSquares(site, dst, source, 16, run);
    } else if (src.in_gm && IsIn(site, "destination", dst.place, {Memory::kL1, Memory::kL0A, Memory::kL0B})) {
        CheckAligned(site, dst.place, MemoryOf(dst.place) == Memory::kL1 ? kBlock : kFractal);
        if (const Repeats repeats(site, run, kFractal); repeats.count > 0) {
            LoadFractalsFromGm(site, dst, src.global, repeats);
        }
    }
}

void LoadSquares(const Call& call, const Operand& dst, const Operand& src, int bits, const FractalRun& run) {
    if (const int site = Enter(call); GoesToL0(site, dst, src)) {
        MoveSquares(site, dst, src, bits, run);
    }
}

void LoadWindow(const Call& call, const Operand& dst, const Operand& src, int bits, const Window& window) {
    const int site = Enter(call);
    const LoadRegisters& settings = LoadSettings();
    if (!GoesToL0(site, dst, src)) {
        return;
    }
    const int64_t channels = NarrowOrReport(site, "channelSize", window.channels);
    const Matrix shape{NarrowOrReport(site, "mExtension", window.rows),
                       NarrowOrReport(site, "kExtension", window.columns), 0};
    if (channels * shape.rows * shape.columns * settings.map_rows * settings.repeats == 0) {
        return;
    }
    if (!window.is_plain || settings.is_padded) {
        Lacks(call, "convolution");
    }
    const bool transposes = window.transposes || MemoryOf(dst.place) == Memory::kL0B;
    if (transposes && bits < 16) {
        Report("unsupported_call", site,
               "This form of LoadData transposes only 16-bit and 32-bit elements, and into L0B it always does.");
        run.skipped_work = true;
        return;
    }
    NoteMove(site, dst.place, Pipe::kLoadL0,
             settings.repeats * CeilDiv(shape.rows, kLines) * CeilDiv(shape.columns, LineOf(bits)), kFractal);
    Place into = dst.place;
    for (int64_t repeat = 0; repeat < settings.repeats; ++repeat) {
        const int64_t steps = repeat * settings.repeat_stride;
        into.at += MoveWindow(
            site, into, src.place, bits, shape,
            NarrowOrReport(site, "mStartPt", window.first_row) + (settings.repeats_across ? 0 : steps * kLines),
            NarrowOrReport(site, "kStartPt", window.first_column) +
                (settings.repeats_across ? steps * LineOf(bits) : 0),
            transposes);
    }
}

void FillCubeMemory(const Call& call, const Operand& dst, UncheckedInt repeats, UncheckedInt blocks, UncheckedInt gap,
                    const Operand& value) {
    const int site = Enter(call);
    if (!core->is_cube || !IsIn(site, "destination", dst.place, {Memory::kL1, Memory::kL0A, Memory::kL0B})) {
        return;
    }
    const bool in_l1 = MemoryOf(dst.place) == Memory::kL1;
    const int64_t unit = in_l1 ? kBlock : kFractal;
    const int64_t count = InRange(site, "repeatTimes", repeats, 0, kMostFills);
    const int64_t length = InRange(site, "blockNum", blocks, 0, kMostFills) * unit;
    const int64_t pitch = length + (count > 1 ? InRange(site, "dstGap", gap, 0, kMostFills) * unit : 0);
    if (count * length == 0) {
        return;
    }
    CheckAligned(site, dst.place, unit);
    NoteMove(site, dst.place, in_l1 ? Pipe::kLoad : Pipe::kLoadL0, count, length);
    for (int64_t repeat = 0; repeat < count; ++repeat) {
        const Cells to = Reach(site, in_l1 ? Use::kLoadWrite : Use::kMoveWrite, dst.place, repeat * pitch, length);
        for (int64_t at = 0; to.data != nullptr && at < length; at += value.size) {
            std::memcpy(to.data + at, &value.bits, value.size);
            MarkAll(to + at, value.size, false);
        }
    }
}

}  // namespace tilescope::cube
