// What the runtime does for the register API. The other headers here only give these calls Ascend C's names.
#ifndef TILESCOPE_KERNEL_REGISTER_CALLS_H
#define TILESCOPE_KERNEL_REGISTER_CALLS_H

#include <cstdint>
#include <type_traits>

#include "../core/runtime_calls.h"

namespace tilescope {

constexpr int kRegisterBytes = 256;

struct RegisterCells {
    uint8_t bytes[kRegisterBytes];
    uint8_t shadow[kRegisterBytes];
    int unset_source;  // the site at which its unset bytes, if it has any, were loaded
    uint32_t load;     // the number of the latest load that its contents come from
};

// One layout for every element type, since kernels cast a register's reference from one to another.
// They are counted: a vector function that is called directly is over when the last of them is gone.
struct Register : RegisterCells {
    Register();
    Register(const Register& other);
    Register& operator=(const Register&) = default;
    ~Register();
};

// A register without its C++ type, or a scalar that stands in every lane.
struct Vector {
    Register* parts = nullptr;
    Type type = Type::kOther;
    int32_t size = 0;   // of an element
    int32_t count = 1;  // of registers. Of two, the first has each element's low half
    uint64_t bits = 0;  // of a scalar

    Vector() = default;
    template <typename Typed, typename T = typename Typed::ActualT>
    Vector(const Typed& typed)
        : parts(const_cast<Register*>(typed.reg)), type(kTypeOf<T>), size(sizeof(T)), count(Typed::REG_NUM) {}
};

// A scalar, which takes the type of the lanes that it meets.
struct LaneScalar {
    Operand value;

    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
    LaneScalar(T number) : value(Scalar(+number)) {}
    template <typename T>
    LaneScalar(Complex<T> number) : value(Scalar(number)) {}
    template <int kind>
    LaneScalar(OpaqueByte<kind> byte) : value(Scalar(byte)) {}
};
Vector Spread(const LaneScalar& scalar, const Vector& like);

// A mask has a bit for each byte of a register. Here each takes a byte, so that a mask is a register of uint8_t.
struct LaneMask {
    const Register* bits = nullptr;  // null for all lanes
    bool merges = false;             // whether the other lanes keep their values, or become 0
    bool flushes = false;            // whether subnormal floats count as 0, going in and coming out
};

// The stack from `callers` up outlasts the function.
void BeginVectorFunction(const Call& call, const void* callers);
// A vector function works on copies of its caller's variables, so one that a call is about to step is put back at its
// end.
void BeforeStepping(void* variable, int bytes);
void EndVectorFunction();
struct VectorFunction {
    explicit VectorFunction(const Call& call) { BeginVectorFunction(call, __builtin_dwarf_cfa()); }
    VectorFunction(const VectorFunction&) = delete;
    VectorFunction& operator=(const VectorFunction&) = delete;
    ~VectorFunction() { EndVectorFunction(); }
};

// Masks. `step` is the bits of an element, and every `period`th of the first `count` lanes is on.
void SetMaskLanes(const Call& call, Register& mask, int step, int64_t count, int period = 1);
void MaskFromBits(const Call& call, Register& mask, int step, const Register& bits, int first_byte);
void MaskFromVectorMask(const Call& call, Register& mask, int step);
void InvertMask(const Call& call, Register& dst, const Register& src, const Register& mask);

// Lane by lane
struct CastMode {
    int place;  // of the narrow element within each wide lane
    bool saturates;
    Rounding rounding;
};
void ComputeRegister(const Call& call, Op op, LaneMask mask, const Vector& dst, const Vector& first,
                     const Vector& second = {}, const Vector& third = {});
void MoveRegister(const Call& call, LaneMask mask, const Vector& dst, const Vector& src);
void CastRegister(const Call& call, CastMode mode, LaneMask mask, const Vector& dst, const Vector& src);
void CompareRegisters(const Call& call, Relation relation, const Register& mask, Register& dst, const Vector& first,
                      const Vector& second);
void SelectRegister(const Call& call, const Register& mask, const Vector& dst, const Vector& first,
                    const Vector& second);
void MultiplyWide(const Call& call, const Register& mask, const Vector& low, const Vector& high, const Vector& first,
                  const Vector& second);
void AddWithCarry(const Call& call, bool subtracts, const Register& mask, Register& carry_out, const Vector& dst,
                  const Vector& first, const Vector& second, const Register* carry_in);
void CountFrom(const Call& call, bool descends, const Vector& dst, const Vector& start);

// Across lanes
void SpreadLane(const Call& call, bool takes_last, LaneMask mask, const Vector& dst, const Vector& src);
void InterleaveRegisters(const Call& call, bool merges, int size, const Vector (&targets)[2],
                         const Vector (&sources)[2]);
void PackRegister(const Call& call, bool is_high, const Vector& dst, const Vector& src);
void UnpackRegister(const Call& call, bool is_high, const Vector& dst, const Vector& src);
void PickLanes(const Call& call, const Vector& dst, const Vector& src, const Vector& indices);
void SqueezeRegister(const Call& call, bool counts_bytes, const Register& mask, const Vector& dst, const Vector& src);
void CountLanesBefore(const Call& call, const Register& mask, const Vector& dst);
void CountValues(const Call& call, int bin, bool accumulates, const Register& mask, const Vector& dst,
                 const Vector& src);
void ReduceRegister(const Call& call, Fold fold, Group group, const Register& mask, const Vector& dst,
                    const Vector& src);
int64_t& SqueezedBytes(const Call& call);  // the AR register

// Loads and stores. A distribution says how elements of `size` bytes lie in UB and in the register.
struct Distribution {
    enum class Form : uint8_t {
        kPlain,
        kFirst,       // one element: loaded into every lane, or stored from the first
        kTwice,       // each element fills two lanes
        kEveryOther,  // the even elements
        kWidened,     // each is the low part of a lane that is `factor` times as wide
        kBlock,       // one block, eight times
        kToBlocks,    // each fills a block
        kDealt,       // the elements go to and from two registers in turn
        kUnknown
    };
    Form form = Form::kPlain;
    int size = 0;  // 0 for the register's own
    int factor = 1;
};
using Address = const volatile void*;
void LoadRegister(const Call& call, Distribution how, Address src, const Vector& dst, const Vector& other = {});
void StoreRegister(const Call& call, Distribution how, Address dst, const Register& mask, const Vector& src,
                   const Vector& other = {});
void LoadBlocks(const Call& call, Address src, int64_t stride, const Register& mask, const Vector& dst);
void StoreBlocks(const Call& call, Address dst, int64_t stride, const Register& mask, const Vector& src);
void GatherElements(const Call& call, Address base, int size, const Vector& indices, const Register& mask,
                    const Vector& dst);
void GatherBlocks(const Call& call, Address base, const Vector& offsets, const Register& mask, const Vector& dst);
void ScatterElements(const Call& call, Address base, const Vector& indices, const Register& mask, const Vector& src);
// In UB a mask takes `bytes`: 32 as it is, fewer if bits are doubled or dropped on the way, and more the other way.
void LoadMask(const Call& call, Address src, int bytes, Register& mask);
void StoreMask(const Call& call, Address dst, int bytes, const Register& mask);

// The part of a 32-byte block that an unaligned load has read ahead, or that an unaligned store holds back.
struct PartBlock {
    int64_t loaded[2] = {-1, -1};  // the blocks of UB in which the next load may begin
    int64_t held_at = 0;
    int64_t held = 0;
    uint8_t shadow[32] = {};
};
void PrepareUnaligned(const Call& call, PartBlock& part, Address src);
void LoadUnaligned(const Call& call, PartBlock& part, Address src, int64_t step, const Vector& dst);
void StoreUnaligned(const Call& call, PartBlock& part, Address dst, int64_t bytes, const Vector& src);
void StoreSqueezed(const Call& call, PartBlock& part, Address base, bool advances, const Vector& src);
void StoreMaskUnaligned(const Call& call, PartBlock& part, Address dst, int bytes, const Register& mask);
void FinishUnaligned(const Call& call, PartBlock& part);
void AwaitStores(const Call& call, bool before_loads, bool before_stores);
void AwaitLoads();

}  // namespace tilescope

#endif
