// The ACL runtime, as a program that launches kernels uses it. programs/device.py answers each request.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <type_traits>

#include "../host/platform.h"
#include "../host/short_floats.h"

namespace tilescope::program {

int64_t Request(const char* verb, std::initializer_list<int64_t> numbers);
bool IsHost();  // false in the process that runs the kernels

template <typename T>
int64_t Number(T value) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return reinterpret_cast<int64_t>(value);
    } else {
        return static_cast<int64_t>(value);
    }
}

template <typename... Values>
int Call(const char* verb, Values... values) {
    return static_cast<int>(Request(verb, {Number(values)...}));
}

inline int NewHandle(void** handle) {
    static uintptr_t last = 0x1000;
    *handle = reinterpret_cast<void*>(last += 0x10);
    return 0;
}

constexpr int64_t kEveryStream = -1;

}  // namespace tilescope::program

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclmdlRI = void*;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_RT_SUCCESS = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
constexpr aclError ACL_ERROR_REPEAT_INITIALIZE = 100002;
constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
constexpr aclError ACL_ERROR_INTERNAL_ERROR = 500000;
constexpr aclError ACL_ERROR_FAILURE = 500001;
constexpr uint32_t ACL_EVENT_SYNC = 1;
constexpr uint32_t ACL_EVENT_TIME_LINE = 8;
constexpr uint32_t ACL_STREAM_FAST_LAUNCH = 1;
constexpr uint32_t ACL_STREAM_FAST_SYNC = 2;

// NOLINTBEGIN(performance-enum-size): they are ints in the vendor's C header
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT
};
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtDevAttr { ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_CUBE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM };
enum aclmdlRICaptureMode {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED
};
// NOLINTEND(performance-enum-size)

// Devices, contexts and errors
inline aclError aclInit(const char* /*config*/) { return 0; }
inline aclError aclFinalize() { return 0; }
inline aclError aclrtSetDevice(int32_t /*device*/) { return 0; }
inline aclError aclrtGetDevice(int32_t* device) { return *device = 0; }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, 0; }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return *mode = ACL_HOST, 0; }
inline aclError aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr what, int64_t* value) {
    *value = tilescope::host::Platform().GetCoreNumByType(what == ACL_DEV_ATTR_VECTOR_CORE_NUM ? "" : "AiCore");
    return 0;
}
const char* aclrtGetSocName();
inline aclError aclrtCreateContext(aclrtContext* context, int32_t /*device*/) {
    return tilescope::program::NewHandle(context);
}
inline aclError aclrtGetCurrentContext(aclrtContext* context) { return tilescope::program::NewHandle(context); }
inline aclError aclrtSetCurrentContext(aclrtContext /*context*/) { return 0; }
inline aclError aclrtDestroyContext(aclrtContext /*context*/) { return 0; }
inline aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) { return 0; }
inline aclError aclrtPeekAtLastError(aclrtLastErrLevel /*level*/) { return 0; }
inline const char* aclGetRecentErrMsg() { return nullptr; }

// Streams and events. All work is done at once; waits only tell what the host may then touch.
inline aclError aclrtSynchronizeStream(aclrtStream stream) { return tilescope::program::Call("wait", stream); }
inline aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t /*milliseconds*/) {
    return aclrtSynchronizeStream(stream);
}
inline aclError aclrtSynchronizeDevice() { return tilescope::program::Call("wait", tilescope::program::kEveryStream); }
inline aclError aclrtSynchronizeDeviceWithTimeout(int32_t /*milliseconds*/) { return aclrtSynchronizeDevice(); }
inline aclError aclrtResetDevice(int32_t /*device*/) { return aclrtSynchronizeDevice(); }
inline aclError aclrtResetDeviceForce(int32_t /*device*/) { return aclrtSynchronizeDevice(); }
inline aclError aclrtCreateStream(aclrtStream* stream) { return tilescope::program::NewHandle(stream); }
inline aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t /*flags*/) {
    return aclrtCreateStream(stream);
}
inline aclError aclrtDestroyStream(aclrtStream stream) { return aclrtSynchronizeStream(stream); }
inline aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtSynchronizeStream(stream); }
inline aclError aclrtCreateEvent(aclrtEvent* event) { return tilescope::program::NewHandle(event); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flags*/) { return aclrtCreateEvent(event); }
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flags*/) { return aclrtCreateEvent(event); }
inline aclError aclrtDestroyEvent(aclrtEvent /*event*/) { return 0; }
inline aclError aclrtResetEvent(aclrtEvent /*event*/, aclrtStream /*stream*/) { return 0; }
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    return tilescope::program::Call("follow", event, stream);
}
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    return tilescope::program::Call("follow", stream, event);
}
inline aclError aclrtSynchronizeEvent(aclrtEvent event) { return aclrtSynchronizeStream(event); }
inline aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent /*start*/, aclrtEvent /*end*/) {
    return *milliseconds = 0, 0;
}

// Graphs: what is given to a stream between the two calls is kept, and done at each execution.
inline aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode /*mode*/) {
    return tilescope::program::Call("begin_graph", stream);
}
inline aclError aclmdlRICaptureEnd(aclrtStream /*stream*/, aclmdlRI* graph) {
    tilescope::program::NewHandle(graph);
    return tilescope::program::Call("end_graph", *graph);
}
inline aclError aclmdlRIExecuteAsync(aclmdlRI graph, aclrtStream stream) {
    return tilescope::program::Call("run_graph", graph, stream);
}
inline aclError aclmdlRIDebugJsonPrint(aclmdlRI /*graph*/, const char* /*path*/, uint32_t /*flags*/) { return 0; }
inline aclError aclmdlRIDestroy(aclmdlRI /*graph*/) { return 0; }

// Memory
inline aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
    if (bytes == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    *memory = reinterpret_cast<void*>(tilescope::program::Request("allocate", {static_cast<int64_t>(bytes)}));
    return *memory == nullptr ? ACL_ERROR_BAD_ALLOC : 0;
}
inline aclError aclrtMallocAlign32(void** memory, size_t bytes, aclrtMemMallocPolicy policy) {
    return aclrtMalloc(memory, bytes, policy);
}
inline aclError aclrtFree(void* memory) { return tilescope::program::Call("free", memory); }
inline aclError aclrtMallocHost(void** memory, size_t bytes) {
    *memory = bytes == 0 ? nullptr : std::calloc(bytes, 1);
    return *memory == nullptr ? ACL_ERROR_INVALID_PARAM : tilescope::program::Call("note_host", *memory, bytes, false);
}
inline aclError aclrtFreeHost(void* memory) {
    const aclError status = tilescope::program::Call("free_host", memory);
    std::free(status == 0 ? memory : nullptr);
    return status;
}
inline aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind /*kind*/) {
    return tilescope::program::Call("copy", to, room, from, bytes);
}
inline aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind /*kind*/,
                                 aclrtStream stream) {
    return tilescope::program::Call("copy", to, room, from, bytes, stream);
}
inline aclError aclrtMemset(void* to, size_t room, int32_t byte, size_t bytes) {
    return tilescope::program::Call("fill", to, room, byte, bytes);
}
inline aclError aclrtMemsetAsync(void* to, size_t room, int32_t byte, size_t bytes, aclrtStream stream) {
    return tilescope::program::Call("fill", to, room, byte, bytes, stream);
}

inline float aclFloat16ToFloat(aclFloat16 bits) { return Ops::Base::fp16_t(bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return Ops::Base::fp16_t(value).val; }

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel

// The vendor's CPU mode, whose memory both sides may touch.
enum class KernelMode : uint8_t { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

using ::KernelMode;
inline void SetKernelMode(KernelMode /*mode*/) {}
inline void* GmAlloc(size_t bytes) {
    void* memory = std::calloc(bytes + 1, 1);
    tilescope::program::Call("note_host", memory, bytes, true);
    return memory;
}
inline void GmFree(void* memory) { aclrtFreeHost(memory); }

}  // namespace AscendC
