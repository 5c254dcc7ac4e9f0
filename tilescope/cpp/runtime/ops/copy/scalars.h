// Accesses that no call of Ascend C announces.
#ifndef TILESCOPE_RUNTIME_SCALARS_H
#define TILESCOPE_RUNTIME_SCALARS_H

#include <cstdint>

#include "../../machine/gm.h"

namespace tilescope {

// The kernel is about to use these bytes of GM or UB.
void NoteRawAccess(void* address, int64_t bytes, bool writes);

// `source` is as Slot::unset_source.
void ReportUnsetRead(int site, const char* memory, int source);
void CheckSetInGm(int site, Spot spot, int64_t bytes);

}  // namespace tilescope

#endif
