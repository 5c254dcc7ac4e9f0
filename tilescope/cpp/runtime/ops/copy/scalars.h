// Accesses that no call of Ascend C announces.
#ifndef TILESCOPE_RUNTIME_SCALARS_H
#define TILESCOPE_RUNTIME_SCALARS_H

#include <cstdint>

namespace tilescope {

// The kernel's machine code at `code` is about to use these bytes of GM or UB.
void NoteRawAccess(const void* code, void* address, int64_t bytes, bool writes);

}  // namespace tilescope

#endif
