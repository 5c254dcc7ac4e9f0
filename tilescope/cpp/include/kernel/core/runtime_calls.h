// Everything that the runtime does for a kernel. The other headers only give these calls Ascend C's names.
#ifndef TILESCOPE_KERNEL_RUNTIME_CALLS_H
#define TILESCOPE_KERNEL_RUNTIME_CALLS_H

#include <cstdint>

#include "operands.h"

namespace tilescope {

// The launch
int64_t BlockIndex();
int64_t BlockCount();
bool OnCube();
int64_t SubBlockIndex();  // among the block's cores of this kind
int64_t SubBlockCount();
int64_t UbBytes();
uint8_t* Workspace();
bool NoteKeyTest(const Call& call, bool matches);
void ReadTiling(void* into, const void* tiling, uint64_t bytes);
void CheckArguments(const int64_t* taken, int64_t taken_count, const int64_t* given, int64_t given_count);
[[noreturn]] void Lacks(const Call& call, const char* what);
[[noreturn]] void Abort(const Call& call, const char* why);

// Printing
struct Printed {
    Operand number{};
    const char* text = nullptr;
};
void Print(const char* format, const Printed* values, int count);
void DumpLocal(const Call& call, const Operand& tensor, int64_t label, int64_t count);
void DumpGlobal(Global tensor, const Operand& element, int64_t label, int64_t count);

// Pipes
enum class Pipe : uint8_t { kScalar, kVector, kLoad, kStore, kCube, kLoadL0, kFix, kAll };  // as in chips.py
struct Route {
    Pipe from;
    Pipe to;
};
void Signal(const Call& call, Route route, int64_t event);
void Await(const Call& call, Route route, int64_t event);
void DrainPipes(const Call& call);
void DrainPipe(Pipe pipe);
int FreeEvent(const Call& call, Route route, bool takes);
void ReleaseEvent(Route route, int64_t event);

void LockMutex(const Call& call, Pipe pipe, int id);
void UnlockMutex(const Call& call, Pipe pipe, int id);
int TakeMutex(const Call& call);
void GiveMutexBack(int id);

// Waits between cores
bool NoteKernelType(const char* type, bool is_default, bool applies);
void WaitForCores(const Call& call, bool of_both_kinds);
void WaitThroughFlags(const Call& call, Global flags, int64_t count);
void SignalBlockFlag(const Call& call, Global flag, const Operand& scratch);
void AwaitBlockFlag(const Call& call, Global flag, const Operand& scratch);
void SignalCores(const Call& call, int mode, Pipe pipe, int64_t flag);
void AwaitCores(const Call& call, Pipe pipe, int64_t flag);
void PrepareTurns(const Call& call, Global flags, const Operand& scratch);
void PassTurn(const Call& call, Global flags, const Operand& scratch);
void AwaitTurn(const Call& call, Global flags, const Operand& scratch);

// Buffers and queues
enum class Memory : uint8_t { kUb, kL1, kL0A, kL0B, kL0C, kBias, kFixpipe };  // as in families.py
constexpr int kMemories = 7;
struct Arena {  // what a TPipe, a pool or an allocator hands out
    int64_t bytes = INT64_MAX;
    int64_t most_buffers = INT64_MAX;
    int64_t start = 0;
    int64_t next = 0;
    int64_t buffers = 0;
};
Arena& PipeArena(Memory memory);
void* PipeObject();
void BeginPipe(const Call& call, void* pipe);
void UsePipe(const void* pipe);
void EndPipe(const void* pipe);
void EmptyPipe();
void Empty(Memory memory, Arena& pool);
Place Reserve(const Call& call, Memory memory, Arena& arena, UncheckedInt halves, UncheckedInt bytes);
void ReservePool(const Call& call, Arena& arena, Arena& pool, int64_t bytes, const Arena* shared = nullptr);
Place ReserveAt(const Call& call, Memory memory, const int64_t (*parts)[2],
                int count);  // each is an address and a length
void GetsPastBuffer(const Call& call, int64_t stop, int64_t bytes);
Place PlaceAt(const Call& call, Memory memory, int64_t at, int64_t bytes);
Place Spare(const Call& call, Memory memory);
int MakeQueue(const Place& first_half, int halves, int depth, Route route);
Place Allocate(const Call& call, int queue);
void Enqueue(const Call& call, int queue, const Place& place, Route route);
Place Dequeue(const Call& call, int queue);
void Release(const Call& call, int queue, const Place& place);
void FreeEvents(const Call& call, int queue);
int32_t& TagOf(const Place& place);
Route RouteOfBuffer(const Place& place);
int QueuedCount(int queue);
int IdleCount(int queue);

// Single elements
uint8_t* AddressOf(const Place& place);
void* LocalElement(const Call& call, const Operand& tensor, uint32_t index);
void ReadLocal(const Call& call, const Operand& tensor, uint32_t index, void* value);
void WriteLocal(const Call& call, const Operand& tensor, uint32_t index, const void* value);
void ReadGlobal(const Call& call, Global from, int64_t size, void* value, bool is_cached = true);
void WriteGlobal(const Call& call, Global to, int64_t size, const void* value, bool is_cached = true);
void CleanCacheLine(const void* address);
void CleanCache();

// Copies
struct Transfer {
    enum class Unit : uint8_t { kElements, kBlocks, kBytes };  // of `length`
    Unit unit;
    UncheckedInt bursts;
    UncheckedInt length;
    UncheckedInt source_gap{};
    UncheckedInt target_gap{};
    bool compact = false;
};
struct Padding {
    bool has_value = false;
    UncheckedInt left{};
    UncheckedInt right{};
    Operand value{};
};
struct CopyLoop {  // its strides are in bytes, from start to start
    uint64_t turns = 1;
    uint64_t gm_stride = 0;
    uint64_t ub_stride = 0;
};
struct CopyLoops {
    CopyLoop inner;
    CopyLoop outer;
};
struct CopyAxis {  // in elements, and strides run from start to start
    int64_t size = 1;
    int64_t gm_stride = 0;
    int64_t ub_stride = 0;
    int64_t before = 0;  // of padding
    int64_t after = 0;
};
struct CopyAxes {
    static constexpr int kMost = 5;
    CopyAxis axes[kMost];  // the innermost first
    Operand filler;        // if absent, the nearest element pads
};
enum class Atomic : uint8_t { kNone, kAdd, kMax, kMin };
void Load(const Call& call, const Operand& dst, Global src, const Transfer& transfer, const Padding& padding = {});
void LoadAxes(const Call& call, const Operand& dst, Global src, const CopyAxes& copy);
void Store(const Call& call, Global dst, const Operand& src, const Transfer& transfer);
void MoveBlocks(const Call& call, const Operand& dst, const Operand& src, const Transfer& transfer);
void FillGlobal(const Call& call, Global dst, const Operand& value, int64_t count);
void CombineGlobal(const Call& call, Atomic atomic, void* address, const Operand& value, void* earlier);
void SetAtomic(const Call& call, Atomic atomic, const Operand& element);
void ResetAtomic();
void SetAtomicElement(const Operand& element);
void SetCopyLoops(const Call& call, bool of_loads, const CopyLoops& loops);
void ResetCopyLoops(bool of_loads);
void SetFiller(const Call& call, const Operand& value);

// Vector work, element by element.
// clang-format off
enum class Op : uint8_t {
    kAnd, kOr, kXor, kNot, kShiftLeft, kShiftRight, kShiftRightRounded,  // on bits
    kAdd, kSub, kMul, kDiv, kMax, kMin, kAbs, kNeg, kRelu, kLeakyRelu, kAddRelu, kSubRelu, kAbsSub, kMulAdd,
    kScaleAdd, kScaleAddRelu, kAddScaleRelu, kClamp, kSign, kPower, kFmod,
    kLogicalAnd, kLogicalOr, kLogicalXor, kLogicalNot,  // on any number
    kExp, kLn, kLog2, kLog10, kSqrt, kRsqrt, kReciprocal, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh,
    kAsinh, kAcosh, kAtanh, kErf, kErfc, kLgamma, kDigamma, kFloor, kCeil, kRint, kTrunc, kFrac, kHypot, kExpSub,
    kIsNan, kIsInf, kIsFinite, kSigmoid, kSigmoidInHalves, kSilu, kSwish, kGelu, kFasterGelu, kFasterGeluV2,
    kSwiGlu, kGeGlu, kReGlu  // on floats
};
// clang-format on
enum class Rounding : uint8_t { kNone, kEven, kFloor, kCeil, kAway, kTrunc, kOdd };
enum class Relation : uint8_t { kLess, kGreater, kEqual, kAtMost, kAtLeast, kUnequal };

void Compute(const Call& call, Op op, const Lanes& lanes, const Operand& target, const Operand& source0,
             const Operand& source1 = {}, const Operand& source2 = {});
void Convert(const Call& call, Rounding rounding, const Lanes& lanes, const Operand& dst, const Operand& src);
Operand FirstElement(const Call& call, const Operand& tensor);  // as a scalar, which the vector pipe reads
void ConvertScalar(Rounding rounding, const Operand& value, Type type, void* result);
void SaturateFloats(Type type, void* values, int64_t count);  // 16-bit ones stop at their largest, and NaN becomes 0
void CopyLanes(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& src);
void FillSteps(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& start, const Operand& step);
void SetDequantScale(float scale);
float DequantScale(const Call& call);
constexpr unsigned kFloatOverflowBit = 48;  // while it is set, floats do not saturate
constexpr uint64_t kFirstControl =
    (uint64_t{1} << kFloatOverflowBit) | (uint64_t{1} << 60U);  // 60 makes the saturation bits count
uint64_t& ControlRegister();
// To or from int4b_t, two of which share a byte, the first in its low half.
void ConvertNibbles(const Call& call, Rounding rounding, int64_t count, const Operand& dst, const Operand& src);

// Masks. Where the operand of bits is absent, the compare register stands for it.
void SetCounterMode(const Call& call, bool counts);
void SetLaneMask(const Call& call, Mask mask);
void CompareLanes(const Call& call, Relation relation, const Lanes& lanes, const Operand& bits, const Operand& first,
                  const Operand& second);
void SelectLanes(const Call& call, int mode, const Lanes& lanes, const Operand& dst, const Operand& bits,
                 const Operand& first, const Operand& second);
void SelectByBytes(const Call& call, int64_t count, const Operand& dst, const Operand& conditions, const Operand& first,
                   const Operand& second);
void ReadCompareRegister(const Call& call, const Operand& dst);
void WriteCompareRegister(const Call& call, const Operand& src);
struct MaskedGather {
    Operand pattern;  // a tensor of bits, or the number of a built-in pattern
    bool counts;
    UncheckedInt lanes;
    UncheckedInt repeats;
    Strides source;
    UncheckedInt pattern_stride;
};
uint64_t KeepLanes(const Call& call, const Operand& dst, const Operand& src, const MaskedGather& gather);

// Reductions
enum class Fold : uint8_t { kSum, kMax, kMin, kProduct, kMean, kAny, kAll };
enum class Group : uint8_t { kEverything, kRepeat, kBlock, kPair };
enum class Result : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };
struct Matrix {
    int64_t rows;
    int64_t columns;
    int64_t pitch;  // elements
};
void Reduce(const Call& call, Fold fold, Group group, Result result, const Lanes& lanes, const Operand& dst,
            const Operand& src, const Operand* shared = nullptr);
void ReadReduceRegister(const Call& call, const Operand& element, void* value, void* index = nullptr);
void ReduceAxis(const Call& call, Fold fold, bool along_rows, Matrix shape, const Operand& dst, const Operand& src);
void RunningSums(const Call& call, bool along_rows, Matrix shape, const Operand& dst, const Operand& last_row,
                 const Operand& src);

// Rearranging
void GatherLanes(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& src, const Operand& offsets,
                 uint32_t base);
void ScatterLanes(const Call& call, const Lanes& lanes, const Operand& dst, const Operand& src, const Operand& offsets,
                  uint32_t base);
void FillBlocks(const Call& call, UncheckedInt repeats, Strides strides, const Operand& dst, const Operand& src,
                const Operand& offsets = {});
void InterleaveLanes(const Call& call, bool merges, int64_t count, const Operand (&targets)[2],
                     const Operand (&sources)[2]);
void BroadcastTo(const Call& call, int rank, const uint32_t* dst_shape, const uint32_t* src_shape, const Operand& dst,
                 const Operand& src);
// The Broadcast of every chip. It has one or two axes, and names the one that grows.
void BroadcastAlong(const Call& call, int rank, int axis, const uint32_t* dst_shape, const uint32_t* src_shape,
                    const Operand& dst, const Operand& src, const Operand* shared);
void TransposeMatrices(const Call& call, int64_t count, Matrix shape, const Operand& dst, const Operand& src);
struct BlockLists {
    Operand dst[16];
    Operand src[16];
    bool dst_high;
    bool src_high;
    UncheckedInt repeats;
    UncheckedInt dst_stride;
    UncheckedInt src_stride;
};
Place PlaceOf(uint64_t address);
void TransposeBlocks(const Call& call, const BlockLists& lists);

// Sorting. A record is 8 B: a score, then at 4 B its index.
struct SortedRuns {
    Operand runs[4];
    int64_t lengths[4];
    int valid_bits;
    bool stops_early;
    int64_t repeats;
};
void SortRecords(const Call& call, int64_t count, int64_t run_length, const Operand& dst, const Operand& scores,
                 const Operand& indices);
void MergeRecords(const Call& call, const Operand& dst, const SortedRuns& runs);
int64_t MergedFrom(const Call& call, int run_index);
void SplitRecords(const Call& call, int64_t count, const Operand& scores, const Operand& indices, const Operand& src);

}  // namespace tilescope

#endif
