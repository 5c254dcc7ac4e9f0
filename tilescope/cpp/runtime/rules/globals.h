// On a device a global variable lies in GM, behind each core's data cache, unless it is __BLOCK_LOCAL__. Here there is
// one copy, and its accesses are not seen. So it is only noticed that the kernel has changed one.
#ifndef TILESCOPE_RUNTIME_GLOBALS_H
#define TILESCOPE_RUNTIME_GLOBALS_H

#include "../machine/launch.h"

namespace tilescope {

// Before and after a run. `data` is the writable part of the kernel's library.
void KeepGlobals(AddressRange data);
void CheckGlobals();

}  // namespace tilescope

#endif
