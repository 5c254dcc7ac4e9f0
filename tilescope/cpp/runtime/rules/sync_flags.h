// Some waits between cores count in flags in GM, by way of a buffer in UB. Here the scheduler does the waiting, so the
// flags stay zero, and both places are only held to what the vendor's header needs of them.
#ifndef TILESCOPE_RUNTIME_SYNC_FLAGS_H
#define TILESCOPE_RUNTIME_SYNC_FLAGS_H

#include <cstdint>

#include "../machine/launch.h"

namespace tilescope {

// That `count` flags, of a block each, fit their tensor and are zero.
void CheckFlagsInGm(int site, Global flags, int64_t count);

// For the calls by which blocks take turns. Each block keeps the number of its turn in `scratch`, past the flags' copy.
void BeginTurns(int site, Global flags, const Operand& scratch);
void CheckTurn(int site, Global flags, const Operand& scratch, int64_t turns_had, bool ends_it);

}  // namespace tilescope

#endif
