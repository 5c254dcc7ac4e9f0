// What a block starts with, and what it must not leave behind.
#ifndef TILESCOPE_RUNTIME_STATES_H
#define TILESCOPE_RUNTIME_STATES_H

#include <cstdint>

namespace tilescope {

// Each word of a fresh stack holds this, so that a read of a variable that was never set can be told.
constexpr uint32_t kUnsetWord = 0x0BADC0DE;
void MarkFreshStack();
// If all the words that hold these bytes are unset, reports it and zeroes them, so that one mistake is one finding.
void CheckVariable(const void* address, int64_t bytes);

void CheckModesAreReset();  // as a block ends

}  // namespace tilescope

#endif
