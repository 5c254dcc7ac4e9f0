// Scalar accesses to GM pass through their core's data cache, and copies do not. Here every store lands at once, and
// the cache is followed only to tell where a device would see other values.
#ifndef TILESCOPE_RUNTIME_DATA_CACHE_H
#define TILESCOPE_RUNTIME_DATA_CACHE_H

#include <cstdint>

#include "../machine/gm.h"

namespace tilescope {

// Each before the access is made.
void ThroughCache(int site, Spot spot, int64_t bytes, bool writes);
void ThroughCacheOfThreads(int site, Spot spot, int64_t bytes, bool writes);  // which is another
void PastCaches(int site, Spot spot, int64_t bytes, bool writes);

void DropCaches();  // as a run starts

}  // namespace tilescope

#endif
