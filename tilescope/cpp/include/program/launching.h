// A program's launches. Each `kernel<<<...>>>(...)` is rewritten as `TILESCOPE_KERNEL(kernel)(...)(...)`.
//
// Each such place numbers itself as the library is loaded, alike in both processes. So the host's request needs only
// that number and the arguments' bytes.
#pragma once

#include <array>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "../host/layout.h"
#include "../kernel/core/language.h"
#include "acl.h"

namespace tilescope::host {

template <>
struct Item<half> {
    static void Describe(Member& member) { member.kind = 'f', member.itemBytes = 2; }
};
template <>
struct Item<bfloat16_t> {
    static void Describe(Member& member) { member.kind = 'E', member.itemBytes = 2; }
};

}  // namespace tilescope::host

namespace tilescope::program {

using Entry = void (*)(const void* const* arguments);

inline std::vector<Entry>& Entries() {
    static std::vector<Entry> entries;
    return entries;
}

template <typename T, typename = void>
inline constexpr bool kIsComplete = false;
template <typename T>
inline constexpr bool kIsComplete<T, std::enable_if_t<sizeof(T) != 0>> = !std::is_void_v<T>;

// A pointer is described by what it points to. The name holds the type as it is.
template <typename T>
host::Member DescribeParameter() {
    host::Member member{__PRETTY_FUNCTION__, 0, '?', 0, 0, {}, nullptr};
    if constexpr (kIsComplete<std::remove_pointer_t<T>>) {
        host::Item<std::remove_cv_t<std::remove_pointer_t<T>>>::Describe(member);
    }
    return member;
}

template <typename T>
bool AnnounceStruct() {
    if constexpr (kIsComplete<T>) {
        host::Announce(host::LayoutOf<T>(), "");
    }
    return true;
}

template <typename Invoke, typename... Parameters>
class LaunchSite {
  public:
    static void Send(const char* name, int64_t blocks, int64_t stream, Parameters... values) {
        Request("launch", {kNumber, Number(name), Number(std::strlen(name)), blocks, stream, Number(&values)...});
    }

    static int64_t Registered() noexcept {
        static const int64_t number = Register();
        return number;
    }

  private:
    // Each block has its own copy of an argument, which it may change.
    template <size_t... positions>
    static void Spread(const void* const* arguments, std::index_sequence<positions...> /*unused*/) {
        const char nothing = 0;  // the lambda captures nothing, but before C++20 it cannot be made anew
        (*reinterpret_cast<const Invoke*>(&nothing))(*static_cast<const Parameters*>(arguments[positions])...);
    }
    static void Run(const void* const* arguments) { Spread(arguments, std::index_sequence_for<Parameters...>()); }

    static int64_t Register() {
        host::Layout* layout = host::NewLayout("[T = launch]", 0);
        (host::AddMember(layout, DescribeParameter<Parameters>()), ...);
        host::Announce(layout, "<<<");
        Entries().push_back(Run);
        return static_cast<int64_t>(Entries().size()) - 1;
    }
    static inline const int64_t kNumber = Registered();
};

struct Configuration {
    const char* name;
    int64_t blocks;
    int64_t stream;
};

// Where the kernel's own parameter types cannot be named, as when template arguments are deduced, those given serve.
template <typename Invoke, typename Function>
struct Launcher : Configuration {
    template <typename... Given>
    void operator()(Given... values) const {
        LaunchSite<Invoke, Given...>::Send(name, blocks, stream, values...);
    }
};

template <typename Invoke, typename... Parameters>
struct Launcher<Invoke, void (*)(Parameters...)> : Configuration {
    void operator()(std::decay_t<Parameters>... values) const {
        LaunchSite<Invoke, std::decay_t<Parameters>...>::Send(name, blocks, stream, values...);
    }
    template <typename... Given, typename = std::enable_if_t<sizeof...(Given) != sizeof...(Parameters)>>
    void operator()(Given... values) const {  // the rest have defaults
        LaunchSite<Invoke, Given...>::Send(name, blocks, stream, values...);
    }
};

struct TypeProbe {
    template <typename... Parameters>
    auto operator()(void (*kernel)(Parameters...)) const -> decltype(kernel);
};

template <typename Invoke, typename Function>
struct Kernel {
    const char* name;

    // The second value is unused, or bytes of dynamic UB.
    template <typename Unused = int>
    Launcher<Invoke, Function> operator()(uint32_t blocks, Unused /*unused*/ = {}, const void* stream = nullptr) const {
        return {{name, blocks, Number(stream)}};
    }
    // A SIMT kernel's form, which kernel/simt/launching.h serves.
    template <typename Grid, typename Threads>
    auto operator()(Grid grid, Threads threads, int64_t dynamic_ub, const void* stream) const {
        return LauncherOfThreads(*this, grid, threads, dynamic_ub, stream);
    }
};

template <typename Probe, typename Invoke>
auto KernelOf(const char* name, Probe /*probe*/, Invoke /*invoke*/) {
    if constexpr (std::is_invocable_v<Probe, TypeProbe>) {
        return Kernel<Invoke, std::invoke_result_t<Probe, TypeProbe>>{name};
    } else {
        return Kernel<Invoke, void>{name};
    }
}

// Registers a kernel that no code launches, for Python to.
template <typename Invoke, typename... Parameters>
bool Offer(Kernel<Invoke, void (*)(Parameters...)> /*kernel*/) {
    const int64_t site = LaunchSite<Invoke, std::decay_t<Parameters>...>::Registered();
    return host::Announce(host::NewLayout("[T = launch]", site), "<<< offered");
}

// aclrtlaunch_ functions take GM pointers as void*, and the address of a struct in place of the struct.
template <typename Invoke, typename... Parameters, typename... Given>
uint32_t LaunchConverted(Kernel<Invoke, void (*)(Parameters...)> kernel, uint32_t blocks, void* stream,
                         Given... values) {
    const auto converted = [](auto* type, auto value) {
        using Wanted = std::remove_pointer_t<decltype(type)>;
        if constexpr (std::is_pointer_v<decltype(value)> && !std::is_pointer_v<Wanted>) {
            return *static_cast<const Wanted*>(value);
        } else {
            return static_cast<Wanted>(value);
        }
    };
    kernel(blocks, nullptr, stream)(converted(static_cast<std::decay_t<Parameters>*>(nullptr), values)...);
    return 0;
}

}  // namespace tilescope::program

#define TILESCOPE_KERNEL(...)                                                                          \
    ::tilescope::program::KernelOf(                                                                    \
        #__VA_ARGS__, [](auto tilescopeProbe) -> decltype(tilescopeProbe(__VA_ARGS__)) { return {}; }, \
        [](auto... tilescopeValues) { __VA_ARGS__(tilescopeValues...); })
#define ICPU_RUN_KF(kernel, blocks, ...) TILESCOPE_KERNEL(kernel)(blocks)(__VA_ARGS__)

#define TILESCOPE_EXPORTED extern "C" __attribute__((used, visibility("default"))) inline

// The first argument is the site's number.
TILESCOPE_EXPORTED void tilescope_entry(const void* const* arguments, const int64_t* /*sizes*/, int64_t /*count*/) {
    tilescope::program::Entries()[*static_cast<const int64_t*>(arguments[0])](arguments + 1);
}
