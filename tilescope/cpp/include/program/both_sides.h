// What a file with both kernels and host code may use. One library serves the program's process and the kernels'.
#pragma once

#include "host_side.h"

// The kernel's macros of these names are undefined again for a program, as they would break ge::DT_FLOAT.
#define TILESCOPE_USING(name, ...) using ge::name;
TILESCOPE_HOST_DTYPES(TILESCOPE_USING)
TILESCOPE_HOST_FORMATS(TILESCOPE_USING)
#undef TILESCOPE_USING

#include "../kernel/stand_in.h"
#include "launching.h"

#undef printf
template <typename... Values>
int TilescopePrintf(const char* format, Values... values) {
    if (tilescope::program::IsHost()) {
        return std::printf(format, values...);
    }
    PRINTF(format, values...);
    return 0;
}
#define printf TilescopePrintf

namespace std {
using ::TilescopePrintf;  // NOLINT(bugprone-std-namespace-modification,cert-dcl58-cpp): for std::printf
}

namespace AscendC {

using ::TilescopePrintf;  // NOLINT(bugprone-std-namespace-modification,cert-dcl58-cpp): for std::printf

// No framework has moved a program's workspace argument past the system's part.
template <size_t kSystemBytes>
uint8_t* WorkspacePast(uint8_t* workspace) {
    return workspace + kSystemBytes;
}

}  // namespace AscendC
