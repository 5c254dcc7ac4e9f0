// Global memory. Each tensor lies in a wide window of addresses of its own, so a stray address still names it.
#ifndef TILESCOPE_RUNTIME_GM_H
#define TILESCOPE_RUNTIME_GM_H

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "launch.h"

namespace tilescope {

// abi.py mirrors this struct, field for field.
struct TensorRequest {
    int64_t loaded_as;  // the recording's index for loads, and for stores: they differ for an output made in place
    int64_t stored_as;
    int64_t bytes;
    const uint8_t* data;  // or null, if it starts unwritten
    int64_t is_output;
    int64_t shared_at;  // where it lies in the file of shared memory, with room to a multiple of 64 KiB; or -1
    int64_t shared_fd;
    uint8_t* address;  // the answer
};

// A stretch of a tensor that holds no value: nothing was stored there, or what was stored came from unset UB.
struct Unset {
    int64_t start = 0;
    int64_t row = -1;  // of the store
    int source = -1;   // as Slot::unset_source
};

struct Tensor : TensorRequest {
    std::map<int64_t, Unset> unset;  // by their ends
    bool stored_to = false;
    Type element = Type::kOther;                     // of the first GlobalTensor over it
    std::vector<std::array<int64_t, 2>> unwanted{};  // stretches of an output that may rightly stay unset

    void MarkSet(int64_t start, int64_t stop);
    // Takes over a store's shadow, in which a byte with any unset bit counts as unset.
    void MarkStored(int64_t start, int64_t bytes, const uint8_t* shadow, const Unset& cause);
    bool ReadShadow(int64_t start, int64_t bytes, uint8_t* shadow) const;  // true if any is unset
};

// The end of its count that a DataCopy dropped.
struct Dropped {
    int64_t row;
    int64_t block;
    int site;
    Tensor* tensor;  // null for a copy within UB
    int64_t start;
    int64_t stop;
    int64_t asked_bytes;
    bool is_store;
};

struct Gm {
    std::vector<Tensor> tensors;
    std::vector<Dropped> dropped;
    uintptr_t origin = 0;
    uintptr_t span = 0;
    int window_bits = 0;
};

inline Gm gm;

struct Spot {
    Tensor* tensor = nullptr;  // null for the tiling data and the kernel's constants, which are not traced
    int64_t offset = 0;
};

inline bool IsInside(Spot spot, int64_t bytes) {
    return spot.tensor != nullptr && spot.offset >= 0 && spot.offset + bytes <= spot.tensor->bytes;
}

// A run backwards follows one in which cores were seen to write what others read.
inline bool OthersMayWrite(const Tensor& tensor) {
    return LaunchedCores() > 1 && (tensor.data == nullptr || tensor.is_output != 0 || run.request.backwards != 0);
}

bool IsMapped(Spot spot, int64_t bytes);  // a raw pointer can stray a little, and the run go on

bool MapTensors(TensorRequest* requests, int64_t count, bool with_values);
inline bool InGm(const void* address) { return reinterpret_cast<uintptr_t>(address) - gm.origin < gm.span; }
// An address that belongs to nothing is a crash.
Spot Locate(int site, Global place, int64_t bytes);
Spot LocateStore(int site, Global place);
void ReportUnsetOutputs();

}  // namespace tilescope

#endif
