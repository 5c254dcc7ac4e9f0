// A kernel is compiled with the sanitizers' checks, which call out before each memory access and at each signed
// overflow. The linker's --wrap sends those calls here, so no sanitizer library is needed.
#include <cstdint>
#include <cstring>

#include "../ops/copy/scalars.h"
#include "../record/recorder.h"
#include "../rules/states.h"
#include "core.h"
#include "gm.h"

namespace tilescope {
namespace {

inline void Watch(const void* address, size_t bytes, bool writes) {
    if (bytes == 0) {
        return;
    }
    const uintptr_t into_ub = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(core->Ub().cells.data);
    if (InGm(address) || into_ub < static_cast<uintptr_t>(core->Ub().capacity)) {
        const Watcher watcher = InGm(address) ? core->gm_watcher : core->ub_watcher;
        (watcher == nullptr ? NoteRawAccess : watcher)(const_cast<void*>(address), static_cast<int64_t>(bytes), writes);
    }
}

inline void WatchLoad(const void* address, size_t bytes) {
    const auto word = reinterpret_cast<uintptr_t>(address) & ~uintptr_t{3};
    if (!core->stack.Holds(word)) {
        Watch(address, bytes, false);
    } else if (bytes <= sizeof(uint64_t) && *reinterpret_cast<const uint32_t*>(word) == kUnsetWord) {
        CheckVariable(address, static_cast<int64_t>(bytes));
    }
}

void* WatchedMove(void* to, const void* from, size_t bytes) {
    Watch(from, bytes, false);
    Watch(to, bytes, true);
    return std::memmove(to, from, bytes);
}

// As the compilers lay them out.
struct CheckedType {
    uint16_t kind;
    uint16_t width;  // log2 of the bits, shifted past a bit for the sign
};
struct CheckedPlace {
    const char* file;
    uint32_t line;
    uint32_t column;
    const CheckedType* type;
};

int Bits(const CheckedPlace* place) { return 1 << (place->type->width >> 1U); }

int64_t Signed(const CheckedPlace* place, uintptr_t value) {
    return Bits(place) == 32 ? static_cast<int32_t>(value) : static_cast<int64_t>(value);
}

int EnterChecked(const CheckedPlace* place) {
    return Enter({Site(place->file, static_cast<int>(place->line)), "arithmetic"});
}

void ReportOverflow(const CheckedPlace* place, uintptr_t first, const char* sign, uintptr_t second) {
    Report("integer_overflow", EnterChecked(place), Signed(place, first), sign, Signed(place, second),
           " does not fit int", Bits(place), "_t.")
        .unit = "times";
}

}  // namespace

// In a program's own process no kernel runs, and the hooks tell of all of the host's accesses while they are asked to.
extern "C" void tilescope_watch_host(Watcher watcher) {
    if (watcher != nullptr) {
        core->gm_watcher = watcher;
    }
    gm.span = watcher == nullptr ? 0 : UINTPTR_MAX;
}

#define TILESCOPE_HOOK(result, name, ...)                               \
    extern "C" result Hook##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    extern "C" result Hook##name(__VA_ARGS__)

#define TILESCOPE_ACCESS_HOOKS(bytes)                                                                      \
    TILESCOPE_HOOK(void, __asan_load##bytes##_noabort, const void* address) { WatchLoad(address, bytes); } \
    TILESCOPE_HOOK(void, __asan_store##bytes##_noabort, const void* address) { Watch(address, bytes, true); }
TILESCOPE_ACCESS_HOOKS(1)
TILESCOPE_ACCESS_HOOKS(2)
TILESCOPE_ACCESS_HOOKS(4)
TILESCOPE_ACCESS_HOOKS(8)
TILESCOPE_ACCESS_HOOKS(16)

TILESCOPE_HOOK(void, __asan_loadN_noabort, const void* address, size_t bytes) { Watch(address, bytes, false); }
TILESCOPE_HOOK(void, __asan_storeN_noabort, const void* address, size_t bytes) { Watch(address, bytes, true); }
TILESCOPE_HOOK(void, __asan_handle_no_return, void) {}
TILESCOPE_HOOK(void, __asan_before_dynamic_init, const char* /*file*/) {}
TILESCOPE_HOOK(void, __asan_after_dynamic_init, void) {}

#define TILESCOPE_MEMORY_HOOKS(prefix)                                              \
    TILESCOPE_HOOK(void*, prefix##cpy, void* to, const void* from, size_t bytes) {  \
        return WatchedMove(to, from, bytes);                                        \
    }                                                                               \
    TILESCOPE_HOOK(void*, prefix##move, void* to, const void* from, size_t bytes) { \
        return WatchedMove(to, from, bytes);                                        \
    }                                                                               \
    TILESCOPE_HOOK(void*, prefix##set, void* to, int byte, size_t bytes) {          \
        Watch(to, bytes, true);                                                     \
        return std::memset(to, byte, bytes);                                        \
    }
TILESCOPE_MEMORY_HOOKS(mem)
TILESCOPE_MEMORY_HOOKS(__asan_mem)

TILESCOPE_HOOK(void, __ubsan_handle_add_overflow, const CheckedPlace* place, uintptr_t first, uintptr_t second) {
    ReportOverflow(place, first, " + ", second);
}
TILESCOPE_HOOK(void, __ubsan_handle_sub_overflow, const CheckedPlace* place, uintptr_t first, uintptr_t second) {
    ReportOverflow(place, first, " - ", second);
}
TILESCOPE_HOOK(void, __ubsan_handle_mul_overflow, const CheckedPlace* place, uintptr_t first, uintptr_t second) {
    ReportOverflow(place, first, " * ", second);
}
TILESCOPE_HOOK(void, __ubsan_handle_negate_overflow, const CheckedPlace* place, uintptr_t value) {
    ReportOverflow(place, 0, " - ", value);
}

// Division traps on x86 and not on ARM, so it is stopped here on both.
TILESCOPE_HOOK(void, __ubsan_handle_divrem_overflow, const CheckedPlace* place, uintptr_t first, uintptr_t second) {
    if (second != 0) {
        ReportOverflow(place, first, " / ", second);
    } else {
        Report("crash", EnterChecked(place), "The kernel divides an integer by zero.");
    }
    Stop(Ending::kFault);
}

}  // namespace tilescope
