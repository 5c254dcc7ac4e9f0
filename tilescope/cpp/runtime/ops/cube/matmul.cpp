// The Matmul object by its contract: one base block of C at a time, each over all of K.
#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "../../machine/blocks.h"
#include "../copy/copies.h"
#include "../vector/vector_call.h"
#include "fixpipe.h"
#include "matmul_feed.h"
#include "matmul_rules.h"
#include "serving.h"

namespace tilescope::cube {

struct MatmulProgress {
    struct Staged {  // a block that waits in the user's workspace
        Global place;
        int64_t bytes;
        int32_t clock;
    };

    MatmulProgress(const MatmulState& state, Arena l1) : a(state, true, l1), b(state, false, l1) {
        const auto& tiling = state.tiling;
        Arena sums_room;
        Arena table;
        l0c = {state.made,
               "C's base block",
               Memory::kL0C,
               sums_room,
               std::clamp(tiling.dbL0C, 1, 2),
               kSumBytes * tiling.baseM * tiling.baseN};
        if (tiling.isBias != 0) {
            bias_in_l1 = {state.made, "bias in L1", Memory::kL1, l1, 1, int64_t{state.bias.size} * tiling.baseN};
            bias = {state.made, "bias", Memory::kBias, table, 1, kSumBytes * tiling.baseN};
        }
    }

    Feed a, b;
    Halves l0c, bias_in_l1, bias;
    int64_t steps = 0;  // that Iterate has in all
    int64_t step = 0;
    Extent rows, columns;  // of the block in L0C
    int64_t half = 0;
    bool holds_block = false;
    bool is_skipped = false;
    Sums sums;
    int origin = -1;
    std::deque<Staged> staged;
    int64_t staged_left = 0;  // calls of Iterate that are still to say true
    int32_t unawaited = 0;    // a shared clock
};

namespace {

// Past the 16 that kernels have.
constexpr int64_t kPairFlag = 16;
constexpr int64_t kRequestFlag = 17;
constexpr int64_t kReplyFlag = 18;

// Null on a core for which the object does nothing.
MatmulProgress* ProgressOf(int site, MatmulState& state) {
    if (run.request.cube_cores == 0) {
        Lacks(recorder.sites[site].call, CubeGap());
    }
    if (core->is_cube == (state.is_served && !state.has_two_masters)) {
        return nullptr;
    }
    if (state.made.operation == nullptr) {
        Report("crash", site, OperationAt(site),
               " is called on a Matmul object that has no tiling: give it one in REGIST_MATMUL_OBJ, or with Init.");
        Stop(Ending::kFault);
    }
    if (!core->is_cube && (state.a.in_l1 || state.b.in_l1)) {
        Lacks(recorder.sites[site].call, "Matmul inputs that a vector core puts in L1");
    }
    std::vector<std::shared_ptr<MatmulProgress>>& all = Cube().matmuls;
    if (state.progress < 0) {
        if (!CheckTiling(Enter(state.made), state)) {
            Stop(Ending::kFault);
        }
        const Serving serving;
        // Objects take turns, so all have the same part of L1: that after the kernel's own buffers.
        Arena l1;
        l1.next = PipeArena(Memory::kL1).next;
        all.push_back(std::make_shared<MatmulProgress>(state, l1));
        state.progress = static_cast<int>(all.size()) - 1;
        recorder.site_in_progress = site;
    }
    return all[state.progress].get();
}

int64_t StepsAlongK(const MatmulState& state) {
    return state.yields_each_step ? CeilDiv(state.k, state.tiling.baseK) : 1;
}

void RestartIfAsked(int site, MatmulState& state, MatmulProgress& progress) {
    if (!std::exchange(state.restarts, false)) {
        return;
    }
    const bool has_work = CheckInputs(site, state);
    progress.steps =
        has_work ? CeilDiv(state.m, state.tiling.baseM) * CeilDiv(state.n, state.tiling.baseN) * StepsAlongK(state) : 0;
    progress.step = progress.staged_left = 0;
    progress.a.Restart(state);
    progress.b.Restart(state);
    if (!core->is_cube && !(state.a.tensor.in_gm && state.b.tensor.in_gm && state.bias_tensor.in_gm)) {
        DrainPipes();  // as the object copies them to GM
    }
}

// Order 0 goes down M, in bands that are stepN blocks wide, and across a band first. Order 1 is the same, turned.
std::pair<int64_t, int64_t> BlockAt(const MatmulState& state, int64_t nth) {
    const auto& tiling = state.tiling;
    const bool is_down = tiling.iterateOrder == 0;
    const int64_t rows = CeilDiv(state.m, tiling.baseM);
    const int64_t columns = CeilDiv(state.n, tiling.baseN);
    const auto [length, breadth] = is_down ? std::pair(rows, columns) : std::pair(columns, rows);
    const int64_t step = is_down ? tiling.stepN : tiling.stepM;
    const int64_t first = nth / (step * length) * step;
    const int64_t width = std::min(step, breadth - first);
    const int64_t along = (nth - (first * length)) / width;
    const int64_t across = first + ((nth - (first * length)) % width);
    return is_down ? std::pair(along, across) : std::pair(across, along);
}

// Part of a vector that goes with C's columns. The bytes last as long as `bytes`.
Cells ColumnsOf(int site, const Anywhere& tensor, Extent columns, int64_t size, const Place& into,
                std::vector<uint8_t>& bytes) {
    const int64_t length = columns.count * size;
    const Spot spot = tensor.in_gm
                          ? Locate(site, {tensor.global.home, tensor.global.offset + (columns.first * size)}, length)
                          : Spot{};
    NoteLoad(site, spot, into, 1, length, 0);
    bytes.assign(2 * length, 0);
    const Cells cells{bytes.data(), bytes.data() + length};
    if (WithValues() && tensor.in_gm) {
        LoadBurst(cells, spot, length);
    } else if (WithValues()) {
        CheckInsideBuffer(site, tensor.place, columns.first * size, length, "reads");
        const Cells inside = core->Own(MemoryOf(tensor.place)).Reach(tensor.place.at + (columns.first * size), length);
        return inside.data == nullptr ? cells : inside;
    }
    return cells;
}

void StartFromBias(int site, const MatmulState& state, MatmulProgress& progress) {
    std::vector<uint8_t> narrow;
    const Place in_l1 = progress.bias_in_l1.At(progress.bias_in_l1.TakeNext(Pipe::kLoad));
    const Cells given = ColumnsOf(site, state.bias_tensor, progress.columns, state.bias.size, in_l1, narrow);
    Join(Pipe::kLoadL0, Snapshot(Pipe::kLoad));
    NoteMove(site, progress.bias.At(progress.bias.TakeNext(Pipe::kLoadL0)), Pipe::kLoadL0, 1,
             progress.columns.count * kSumBytes);
    progress.bias_in_l1.Release(0, Pipe::kLoadL0);
    if (WithValues()) {
        std::vector<uint8_t> wide(2 * progress.columns.count * kSumBytes);
        const Cells table{wide.data(), wide.data() + (wide.size() / 2)};
        Widen(table, {Operand::Kind::kScalar, progress.sums.type, kSumBytes}, given, state.bias,
              progress.columns.count);
        progress.sums.StartFrom(table);
    }
}

void MultiplyNextBlock(int site, const MatmulState& state, MatmulProgress& progress, bool adds_on,
                       const Place* own_sums = nullptr) {
    const auto& tiling = state.tiling;
    const int64_t k_step = progress.step % StepsAlongK(state);
    const auto [row, column] = BlockAt(state, progress.step++ / StepsAlongK(state));
    const auto extent = [](int64_t nth, int64_t base, int64_t whole) {
        return Extent{nth * base, std::min(base, whole - (nth * base))};
    };
    const Extent depth = state.yields_each_step ? extent(k_step, tiling.baseK, state.k) : Extent{0, state.k};
    const Extent rows = progress.rows = extent(row, tiling.baseM, state.m);
    const Extent columns = progress.columns = extent(column, tiling.baseN, state.n);
    progress.is_skipped =
        (state.triangle == Triangle::kUpper && row > column) || (state.triangle == Triangle::kLower && row < column);
    if (adds_on && progress.steps > 1) {
        Report("device_rule", site,
               "Iterate adds on to the last sums only if the core's share of C is a single base block.");
    }
    adds_on &=
        progress.holds_block && (!WithValues() || (progress.sums.m == rows.count && progress.sums.n == columns.count));
    progress.holds_block = true;
    if (progress.is_skipped) {
        return;
    }
    const bool takes_bias = !adds_on && state.has_bias && tiling.isBias != 0 && k_step == 0;
    if (!adds_on) {
        progress.half = progress.l0c.TakeNext(Pipe::kCube);
        progress.sums.Clear(SumOf(state.a.factor), WithValues() ? rows.count : 0, columns.count);
        progress.origin = -1;
    }
    if (takes_bias) {
        StartFromBias(site, state, progress);
    }
    for (int64_t k = depth.first; k < depth.first + depth.count; k += tiling.baseK) {
        const Extent part{k, std::min<int64_t>(tiling.baseK, state.k - k)};
        progress.a.Bring(site, rows, part);
        progress.b.Bring(site, columns, part);
        NoteProduct(site, own_sums != nullptr ? *own_sums : progress.l0c.At(progress.half), state.a.factor, rows.count,
                    columns.count, part.count);
        progress.a.ReleaseBlock();
        progress.b.ReleaseBlock();
        if (takes_bias && k == 0) {
            progress.bias.Release(0, Pipe::kCube);
        }
    }
    if (WithValues()) {
        progress.sums.AddProduct(progress.a.Values(site, rows, depth), progress.b.Values(site, columns, depth));
        progress.origin = std::max({progress.origin, progress.a.Origin(), progress.b.Origin()});
    }
}

// Into the kernel's own part of L0C, from which it takes the block with Fixpipe.
void MultiplyInto(int site, const MatmulState& state, MatmulProgress& progress, bool adds_on, const Place& place) {
    MultiplyNextBlock(site, state, progress, adds_on, &place);
    const int64_t stride = RoundUp(progress.rows.count, kLines) * kSumLine;
    const Cells cells = Reach(site, Use::kMmadWrite, place, 0, CeilDiv(progress.columns.count, kLines) * stride);
    for (int64_t column = 0; cells.data != nullptr && column < progress.columns.count; column += kLines) {
        progress.sums.WriteTo(cells + (column / kLines * stride), column);
    }
}

struct Placed {
    Outgoing block;
    int64_t offset;
    std::vector<uint8_t> scales;
};

// In sequence, a block goes to the start, and a narrow one's pitch is its own width.
Placed PlaceBlock(int site, const MatmulState& state, const MatmulProgress& progress, bool is_sequential,
                  bool in_l1 = false) {
    const int64_t size = state.c.size;
    const auto padded = [&](int64_t count) { return state.c_is_aligned ? RoundUp(count, kBlock / size) : count; };
    const auto [rows, columns] = std::pair(progress.rows, progress.columns);
    Placed placed{{state.c, rows.count, padded(columns.count)}, 0, {}};
    Outgoing& block = placed.block;
    if (state.c_is_nz) {
        const int64_t height = in_l1 ? RoundUp(state.m, kLines) : state.tiling.M;
        block.width = NzWidth(size, state.splits_channels);
        block.stride = (is_sequential ? RoundUp(rows.count, kLines) : height) * block.width * size;
        placed.offset = (columns.first / block.width * block.stride) + (rows.first * block.width * size);
    } else {
        const int64_t pitch = state.c_pitch != 0 ? state.c_pitch : state.tiling.N;
        block.stride = padded(is_sequential ? columns.count : pitch) * size;
        placed.offset = (rows.first * block.stride) + (columns.first * size);
    }
    placed.offset *= is_sequential ? 0 : 1;
    block.relu = state.relu;
    block.origin = progress.origin;
    const bool needs_scale = size == 1 || (size != kSumBytes && SumOf(state.a.factor) == Type::kI32);
    block.scaling = needs_scale ? std::max(state.scaling, Scaling::kScalar) : Scaling::kNone;
    block.scale = state.scale;
    if (needs_scale && state.scaling == Scaling::kNone) {
        Report("device_rule", site,
               "This type of C needs a scale, but neither SetQuantScalar nor SetQuantVector was called.");
    }
    if (block.scaling == Scaling::kByColumn) {
        block.scales = ColumnsOf(site, state.scales, columns, sizeof(uint64_t), {}, placed.scales);
    }
    Join(Pipe::kFix, Snapshot(Pipe::kCube));
    return placed;
}

// Gives the bytes from the block's first to its last.
int64_t StoreToGm(int site, const MatmulState& state, MatmulProgress& progress, Global to, int atomic,
                  bool is_sequential) {
    const Placed placed = PlaceBlock(site, state, progress, is_sequential);
    const Atomic before = core->atomic;
    if (atomic != 0) {
        core->atomic = static_cast<Atomic>(std::min(atomic, 3));
        core->atomic_element = state.c;
    }
    const Spot spot =
        NoteStore(site, progress.l0c.At(progress.half), {to.home, to.offset + placed.offset}, placed.block);
    if (WithValues()) {
        StoreBlock(spot, placed.block, progress.sums);
    }
    core->atomic = before;
    progress.l0c.Release(progress.half, Pipe::kFix);
    return ((placed.block.Bursts() - 1) * placed.block.stride) + placed.block.Length();
}

// What is left of a base block's room holds whatever the workspace held.
void SpoilRest(const MatmulState& state, const Place& place, int64_t filled) {
    const int64_t room =
        std::min<int64_t>(place.bytes, int64_t{state.tiling.baseM} * state.tiling.baseN * state.c.size);
    if (const Cells rest = core->Ub().Reach(place.at + filled, room - filled); WithValues() && rest.data != nullptr) {
        std::memset(rest.data, poison, room - filled);
        MarkAll(rest, room - filled, true);
    }
}

// C reaches UB through the system's workspace, with all the waits that this takes.
void StoreOnChip(int site, const MatmulState& state, MatmulProgress& progress, const MatmulOutput& output) {
    const Place& place = output.tensor.place;
    if (!IsOwn(place) || MemoryOf(place) > Memory::kL1) {
        Lacks(recorder.sites[site].call, "this way for a Matmul's result to another core's memory");
    }
    Placed placed;
    int32_t reply = 0;
    {
        const Serving serving;
        placed = PlaceBlock(site, state, progress, output.is_sequential, MemoryOf(place) == Memory::kL1);
        NoteMove(site, progress.l0c.At(progress.half), Pipe::kFix, placed.block.Bursts(), placed.block.Length(),
                 kFixpipeFlag);
        progress.l0c.Release(progress.half, Pipe::kFix);
        reply = MemoryOf(place) == Memory::kUb ? Shared(Pipe::kFix) : 0;
    }
    if (core->is_cube) {
        WriteBlock(site, Use::kFixWrite, place, placed.offset, placed.block, progress.sums);
        return;
    }
    DrainPipes();
    JoinShared(Pipe::kScalar, reply);
    CheckAligned(site, place, kBlock);
    NoteMove(site, place, Pipe::kLoad, placed.block.Bursts(), placed.block.Length());
    SpoilRest(state, place, output.is_sequential ? 0 : place.bytes);
    WriteBlock(site, Use::kLoadWrite, place, placed.offset, placed.block, progress.sums);
    PassOrigin(place, site);
    Join(Pipe::kScalar, Snapshot(Pipe::kLoad));
}

// Ends a request: the vector core waits for the reply now, or when it asks to.
void Reply(int site, MatmulProgress& progress, bool waits) {
    if (!core->is_cube) {
        LetOthersRun(site);  // the block's other vector core gets its turn at the Cube core
        if (waits) {
            JoinShared(Pipe::kScalar, progress.unawaited);
        }
    }
}

// Without waiting, all blocks for UB are made at once, each in a base block's room of the user's workspace.
void StageAll(int site, const MatmulState& state, MatmulProgress& progress) {
    if (state.workspace.home == nullptr) {
        Report("crash", site, "Iterate<false> keeps its results in a workspace, but SetWorkspace was not called.");
        Stop(Ending::kFault);
    }
    const Serving serving;
    const int64_t room = int64_t{state.tiling.baseM} * state.tiling.baseN * state.c.size;
    progress.staged.clear();
    progress.staged_left = progress.steps;
    while (progress.step < progress.steps) {
        const Global place{state.workspace.home, state.workspace.offset + (progress.step * room)};
        MultiplyNextBlock(site, state, progress, false);
        const int64_t bytes = StoreToGm(site, state, progress, place, 0, true);
        progress.staged.push_back({place, bytes, Shared(Pipe::kFix)});
    }
    progress.holds_block = false;
}

MatmulProgress::Staged TakeStaged(MatmulProgress& progress) {
    const MatmulProgress::Staged staged = progress.staged.front();
    progress.staged.pop_front();
    JoinShared(Pipe::kScalar, staged.clock);
    return staged;
}

void LoadStaged(int site, const MatmulState& state, MatmulProgress& progress, const Place& place) {
    const MatmulProgress::Staged staged = TakeStaged(progress);
    const Spot spot = Locate(site, staged.place, staged.bytes);
    DrainPipes();
    NoteLoad(site, spot, place, 1, staged.bytes, 0);
    SpoilRest(state, place, staged.bytes);
    if (const Cells cells = Reach(site, Use::kLoadWrite, place, 0, staged.bytes); cells.data != nullptr) {
        LoadBurst(cells, spot, staged.bytes);
    }
    PassOrigin(place, site);
    Join(Pipe::kScalar, Snapshot(Pipe::kLoad));
}

void ReportNoBlock(int site) {
    Report("queue_misuse", site, OperationAt(site), " finds no block of C: no Iterate that said true came before it.");
    run.skipped_work = true;
}

void Meet(const Call& call, int mode, Pipe pipe, int64_t sent, int64_t awaited) {
    SignalCores(call, mode, pipe, sent);
    AwaitCores(call, Pipe::kScalar, awaited);
}

void MultiplyAll(int site, MatmulState& state, const MatmulOutput& output) {
    MatmulProgress* progress = ProgressOf(site, state);
    if (progress == nullptr) {
        return;
    }
    RestartIfAsked(site, state, *progress);
    while (!output.tensor.in_gm && progress->step < progress->steps) {
        {
            const Serving serving;
            MultiplyNextBlock(site, state, *progress, false);
        }
        StoreOnChip(site, state, *progress, output);
    }
    if (output.tensor.in_gm) {
        const bool is_for_vector = !core->is_cube;
        const Serving serving;
        for (Global to = output.tensor.global; progress->step < progress->steps;) {
            MultiplyNextBlock(site, state, *progress, false);
            const int64_t bytes =
                progress->is_skipped ? 0 : StoreToGm(site, state, *progress, to, output.atomic, output.is_sequential);
            to.offset += output.is_sequential ? bytes : 0;
        }
        progress->unawaited = is_for_vector ? Shared(Pipe::kAll) : 0;
    }
    progress->holds_block = false;
    state.restarts = true;
    Reply(site, *progress, output.waits && output.tensor.in_gm);
}

}  // namespace

bool IterateOnce(const Call& call, MatmulState& state, bool waits, bool adds_on, const Operand& sums) {
    const int site = Enter(call);
    MatmulProgress* progress = ProgressOf(site, state);
    if (progress == nullptr) {
        return false;
    }
    RestartIfAsked(site, state, *progress);
    if (!waits && !core->is_cube && state.c_in_ub) {
        if (progress->step < progress->steps) {
            StageAll(site, state, *progress);
        }
        return progress->staged_left-- > 0;
    }
    if (progress->step == progress->steps) {
        return false;
    }
    if (sums.kind == Operand::Kind::kTensor) {
        if (IsIn(site, "result", sums.place, {Memory::kL0C})) {
            MultiplyInto(site, state, *progress, adds_on, sums.place);
        }
        return true;
    }
    {
        const bool is_for_vector = !core->is_cube;
        const Serving serving;
        MultiplyNextBlock(site, state, *progress, adds_on);
        progress->unawaited = is_for_vector ? Shared(Pipe::kCube) : 0;
    }
    Reply(site, *progress, waits);
    return true;
}

void TakeBlock(const Call& call, MatmulState& state, const MatmulOutput& output, bool moves_on) {
    const int site = Enter(call);
    MatmulProgress* progress = ProgressOf(site, state);
    if (progress == nullptr) {
        return;
    }
    if (!output.tensor.in_gm && !progress->staged.empty()) {
        LoadStaged(site, state, *progress, output.tensor.place);
    } else if (!progress->holds_block) {
        ReportNoBlock(site);
    } else if (!output.tensor.in_gm && !progress->is_skipped) {
        StoreOnChip(site, state, *progress, output);
    } else if (!progress->is_skipped) {
        {
            const bool is_for_vector = !core->is_cube;
            const Serving serving;
            StoreToGm(site, state, *progress, output.tensor.global, output.atomic, output.is_sequential);
            progress->unawaited = is_for_vector ? Shared(Pipe::kFix) : 0;
        }
        Reply(site, *progress, output.waits);
    }
    progress->holds_block &= !moves_on;
}

Global TakeBlockInWorkspace(const Call& call, MatmulState& state) {
    const int site = Enter(call);
    MatmulProgress* progress = ProgressOf(site, state);
    if (progress != nullptr && progress->staged.empty()) {
        ReportNoBlock(site);
    }
    return progress == nullptr || progress->staged.empty() ? state.workspace : TakeStaged(*progress).place;
}

void IterateToEnd(const Call& call, MatmulState& state, const MatmulOutput& output) {
    const int site = Enter(call);
    if (!state.is_served || (!state.has_two_masters && (!state.is_shared || core->is_cube))) {
        MultiplyAll(site, state, output);
    } else if (!state.has_two_masters) {  // both vector cores ask for one product, and the first one's request counts
        Meet(call, 1, Pipe::kStore, kPairFlag, kPairFlag);
        if (SubBlockIndex() == 0) {
            MultiplyAll(site, state, {output.tensor, output.atomic, output.is_sequential, true});
        }
        Meet(call, 1, Pipe::kScalar, kPairFlag, kPairFlag);
    } else if (core->is_cube) {  // it runs the same code as they do, and needs no message
        AwaitCores(call, Pipe::kScalar, kRequestFlag);
        MultiplyAll(site, state, output);
        SignalCores(call, 2, Pipe::kFix, kReplyFlag);
    } else {
        Meet(call, 2, Pipe::kStore, kRequestFlag, kReplyFlag);
    }
}

void AwaitMatmul(const Call& call, MatmulState& state) {
    if (const MatmulProgress* progress = ProgressOf(Enter(call), state);
        progress != nullptr && progress->unawaited != 0) {
        JoinShared(Pipe::kScalar, progress->unawaited);
    }
}

}  // namespace tilescope::cube
