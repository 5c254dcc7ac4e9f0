// Launching threads, and what they do together: barriers, warp calls and atomics.
#ifndef TILESCOPE_KERNEL_THREADS_H
#define TILESCOPE_KERNEL_THREADS_H

#include <cstdint>
#include <type_traits>

#include "short_vectors.h"
#include "thread_calls.h"

#define __launch_bounds__(...)
#define __maxnreg__(...)
#define LAUNCH_BOUND(...)
#define ASC_IS_AIV ASCEND_IS_AIV
#define ASC_IS_AIC ASCEND_IS_AIC

namespace tilescope {

template <typename Body>
void LaunchThreads(dim3 grid, dim3 threads, const Body& body) {
    RunThreads(
        Unplaced("a launch of threads"), grid, threads,
        [](const void* context) { (*static_cast<const Body*>(context))(); }, &body);
}

// An array without a size has the launch's dynamic UB, or else all that is left.
template <typename Array, typename Declaration>
Array& StaticArray(Declaration /*of a type of its own*/, TILESCOPE_SITE) {
    static const char declaration = 0;
    constexpr int64_t bytes = sizeof(std::remove_extent_t<Array>) * (std::is_array_v<Array> ? std::extent_v<Array> : 1);
    return *static_cast<Array*>(
        StaticUb({site, bytes == 0 ? "the dynamic UB" : "an array in UB"}, &declaration, bytes));
}

// `lane` gives the lane to read, from the caller's own and the first of its group, or -1 for the caller's own.
template <typename T, typename Lane>
T Shuffle(const Call& call, T value, int width, Lane lane) {
    const WarpValues& warp = Exchange(call, Scalar(value).bits);
    const int64_t from = lane(warp.own_lane, warp.own_lane / width * width);
    return from < 0 || from >= warpSize ? value : FromBits<T>(warp.of_lane[from]);
}

inline uint32_t Ballot(const Call& call, bool votes, uint32_t* active = nullptr) {
    const WarpValues& warp = Exchange(call, votes ? 1 : 0);
    uint32_t ballot = 0;
    for (int lane = 0; lane < warpSize; ++lane) {
        ballot |= static_cast<uint32_t>(warp.of_lane[lane] & 1U) << lane;
    }
    if (active != nullptr) {
        *active = warp.active;
    }
    return ballot & warp.active;
}

// As a binary tree.
template <typename T, typename Combine>
T FoldWarp(const Call& call, T value, Combine combine) {
    const WarpValues& warp = Exchange(call, Scalar(value).bits);
    T values[warpSize] = {};
    int count = 0;
    for (int lane = 0; lane < warpSize; ++lane) {
        values[count] = FromBits<T>(warp.of_lane[lane]);
        count += static_cast<int>((warp.active >> lane) & 1U);
    }
    for (int step = 1; step < count; step *= 2) {
        for (int lane = 0; lane + step < count; lane += 2 * step) {
            values[lane] = combine(values[lane], values[lane + step]);
        }
    }
    return values[0];
}

template <typename T>
T Atomically(const Call& call, Update update, volatile T* address, T value, T expected = {}) {
    if constexpr (kIsPair<T>) {
        if (update != Update::kSwap) {
            return {Atomically(call, update, &address->x, value.x), Atomically(call, update, &address->y, value.y)};
        }
    }
    return FromBits<T>(UpdateAtomically(call, update, address, Scalar(value), Scalar(expected).bits));
}

}  // namespace tilescope

template <auto function, typename... Arguments>
void asc_vf_call(dim3 threads, Arguments&&... arguments) {
    tilescope::LaunchThreads(tilescope::BlockCount(), threads, [&] { function(arguments...); });
}

// Each has a name in C's manner, and an earlier one in AscendC::Simt.
#define TILESCOPE_TWICE(DEFINE, name, Name, ...) \
    DEFINE(name, __VA_ARGS__)                    \
    namespace AscendC::Simt {                    \
    DEFINE(Name, __VA_ARGS__)                    \
    }

#define TILESCOPE_PLAIN(name, Result, parameters, ...) \
    inline Result name parameters { __VA_ARGS__; }
TILESCOPE_TWICE(TILESCOPE_PLAIN, asc_syncthreads, ThreadBarrier, void, (TILESCOPE_SITE), AwaitThreads(TILESCOPE_CALL))
TILESCOPE_TWICE(TILESCOPE_PLAIN, asc_threadfence, ThreadFence, void, (), tilescope::FenceThread())
TILESCOPE_PLAIN(asc_threadfence_block, void, (), tilescope::FenceThread())
TILESCOPE_TWICE(TILESCOPE_PLAIN, asc_ballot, WarpBallotSync, uint32_t, (int32_t predicate, TILESCOPE_SITE),
                return Ballot(TILESCOPE_CALL, predicate != 0))
TILESCOPE_TWICE(TILESCOPE_PLAIN, asc_activemask, WarpActiveMask, uint32_t, (TILESCOPE_SITE),
                return Ballot(TILESCOPE_CALL, true))
TILESCOPE_TWICE(TILESCOPE_PLAIN, asc_any, WarpAnySync, int32_t, (int32_t predicate, TILESCOPE_SITE),
                return Ballot(TILESCOPE_CALL, predicate != 0) != 0)
TILESCOPE_TWICE(TILESCOPE_PLAIN, asc_all, WarpAllSync, int32_t, (int32_t predicate, TILESCOPE_SITE),
                return Ballot(TILESCOPE_CALL, predicate == 0) == 0)
TILESCOPE_PLAIN(laneid, int32_t, (), return tilescope::LaneOfThread())
TILESCOPE_PLAIN(lanemask_eq, int32_t, (), return 1U << laneid())
TILESCOPE_PLAIN(lanemask_lt, int32_t, (), return (1U << laneid()) - 1)
TILESCOPE_PLAIN(lanemask_le, int32_t, (), return lanemask_lt() | lanemask_eq())
TILESCOPE_PLAIN(lanemask_gt, int32_t, (), return ~lanemask_le())
TILESCOPE_PLAIN(lanemask_ge, int32_t, (), return ~lanemask_lt())
#undef TILESCOPE_PLAIN

#define TILESCOPE_SHUFFLE(name, from)                                                                            \
    template <typename T>                                                                                        \
    T name(T value, int64_t by, int32_t width = warpSize, TILESCOPE_SITE) {                                      \
        return Shuffle(TILESCOPE_CALL, value, width, [=]([[maybe_unused]] int own, int first) { return from; }); \
    }
TILESCOPE_TWICE(TILESCOPE_SHUFFLE, asc_shfl, WarpShflSync, first + (by & (width - 1)))
TILESCOPE_TWICE(TILESCOPE_SHUFFLE, asc_shfl_up, WarpShflUpSync, own - by >= first ? own - by : -1)
TILESCOPE_TWICE(TILESCOPE_SHUFFLE, asc_shfl_down, WarpShflDownSync, own + by < first + width ? own + by : -1)
TILESCOPE_TWICE(TILESCOPE_SHUFFLE, asc_shfl_xor, WarpShflXorSync, (own ^ by) < first + width ? own ^ by : -1)
#undef TILESCOPE_SHUFFLE

#define TILESCOPE_FOLD(name, result)                                                  \
    template <typename T>                                                             \
    T name(T value, TILESCOPE_SITE) {                                                 \
        return FoldWarp(TILESCOPE_CALL, value, [](T a, T b) -> T { return result; }); \
    }
TILESCOPE_TWICE(TILESCOPE_FOLD, asc_reduce_add, WarpReduceAddSync, a + b)
TILESCOPE_TWICE(TILESCOPE_FOLD, asc_reduce_max, WarpReduceMaxSync, a < b ? b : a)
TILESCOPE_TWICE(TILESCOPE_FOLD, asc_reduce_min, WarpReduceMinSync, b < a ? b : a)
#undef TILESCOPE_FOLD

#define TILESCOPE_ATOMIC(name, update)                                                              \
    template <typename T>                                                                           \
    T name(volatile T* address, tilescope::Same<T> value, TILESCOPE_SITE) {                         \
        return tilescope::Atomically<T>(TILESCOPE_CALL, tilescope::Update::update, address, value); \
    }
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_add, AtomicAdd, kAdd)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_sub, AtomicSub, kSub)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_max, AtomicMax, kMax)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_min, AtomicMin, kMin)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_and, AtomicAnd, kAnd)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_or, AtomicOr, kOr)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_xor, AtomicXor, kXor)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_exch, AtomicExch, kExchange)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_inc, AtomicInc, kIncrement)
TILESCOPE_TWICE(TILESCOPE_ATOMIC, asc_atomic_dec, AtomicDec, kDecrement)
#undef TILESCOPE_ATOMIC

#define TILESCOPE_SWAP(name, update)                                                                          \
    template <typename T>                                                                                     \
    T name(volatile T* address, tilescope::Same<T> expected, tilescope::Same<T> value, TILESCOPE_SITE) {      \
        return tilescope::Atomically<T>(TILESCOPE_CALL, tilescope::Update::update, address, value, expected); \
    }
TILESCOPE_TWICE(TILESCOPE_SWAP, asc_atomic_cas, AtomicCas, kSwap)
#undef TILESCOPE_SWAP
#undef TILESCOPE_TWICE

// These differ from plain accesses only in how they use the caches.
template <typename T>
T asc_ldca(const T* address) {
    return *address;
}
template <typename T>
T asc_ldcg(const T* address) {
    tilescope::PassCacheOfThreads(true);
    const T value = *address;
    tilescope::PassCacheOfThreads(false);
    return value;
}
template <typename T>
void asc_stcg(T* address, tilescope::Same<T> value) {
    *address = value;
}
template <typename T>
void asc_stwt(T* address, tilescope::Same<T> value) {
    *address = value;
}

namespace cce {
using ::dim3;
}

namespace AscendC {

using ::asc_vf_call;

namespace Simt {

using Dim3 = dim3;
template <auto function, typename... Arguments>
void VF_CALL(Dim3 threads, Arguments&&... arguments) {
    asc_vf_call<function>(threads, arguments...);
}

template <int32_t axis = 0>
uint32_t GetThreadIdx() {
    return axis == 0 ? threadIdx.x : (axis == 1 ? threadIdx.y : threadIdx.z);
}
template <int32_t axis = 0>
uint32_t GetThreadNum() {
    return axis == 0 ? blockDim.x : (axis == 1 ? blockDim.y : blockDim.z);
}
inline uint32_t GetBlockIdx() { return tilescope::BlockIndex(); }
inline uint32_t GetBlockNum() { return tilescope::BlockCount(); }
constexpr int32_t GetWarpSize() { return warpSize; }

}  // namespace Simt
}  // namespace AscendC

#endif
