// A program's `kernel<<<grid, threads, dynamic UB, stream>>>`, in which the whole kernel is one launch of threads.
#ifndef TILESCOPE_KERNEL_SIMT_LAUNCHING_H
#define TILESCOPE_KERNEL_SIMT_LAUNCHING_H

#include <type_traits>

#include "../../program/launching.h"
#include "threads.h"

namespace tilescope::program {

// It goes with the arguments, as their last.
struct Extents {
    dim3 grid;
    dim3 threads;
    int64_t dynamic_ub;
};

template <typename Invoke, typename... Parameters>
struct InThreads {
    void operator()(Parameters... values, Extents extents) const {
        const char nothing = 0;  // as in LaunchSite
        SetDynamicUb(extents.dynamic_ub);
        LaunchThreads(extents.grid, extents.threads, [&] { (*reinterpret_cast<const Invoke*>(&nothing))(values...); });
    }

    static void Send(const Configuration& configuration, Extents extents, Parameters... values) {
        LaunchSite<InThreads, Parameters..., Extents>::Send(configuration.name, configuration.blocks,
                                                            configuration.stream, values..., extents);
    }
};

template <typename Invoke, typename Function>
auto LauncherOfThreads(Kernel<Invoke, Function> kernel, dim3 grid, dim3 threads, int64_t ub, const void* stream) {
    const Configuration configuration{kernel.name, int64_t{grid.x} * grid.y * grid.z, Number(stream)};
    return [=](auto... values) {
        InThreads<Invoke, decltype(values)...>::Send(configuration, {grid, threads, ub}, values...);
    };
}

template <typename Invoke, typename... Parameters>
auto LauncherOfThreads(Kernel<Invoke, void (*)(Parameters...)> kernel, dim3 grid, dim3 threads, int64_t ub,
                       const void* stream) {
    const Configuration configuration{kernel.name, int64_t{grid.x} * grid.y * grid.z, Number(stream)};
    return [=](std::decay_t<Parameters>... values) {
        InThreads<Invoke, std::decay_t<Parameters>...>::Send(configuration, {grid, threads, ub}, values...);
    };
}

}  // namespace tilescope::program

#endif
