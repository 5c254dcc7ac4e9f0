// The scheduler of blocks, and what they can wait for.
#ifndef TILESCOPE_RUNTIME_BLOCKS_H
#define TILESCOPE_RUNTIME_BLOCKS_H

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>

namespace tilescope {

// One use of a flag or a barrier. It is over when enough cores have signalled.
struct Round {
    int64_t senders = 1;
    int64_t signals = 0;
    int32_t clock = 0;              // the shared one, to which each has added its own
    const Round* awaits = nullptr;  // of a flag that a core is to get: the round of those who set it

    bool IsComplete() const { return signals >= senders; }
};

struct Channel {
    enum class Kind : uint8_t { kBarrier, kBlockFlag, kFlagSet, kFlagGot, kTurn, kGroup };
    std::deque<Round> rounds;
    std::map<int64_t, size_t> signals;  // how many each core has made
    std::map<int64_t, size_t> waits;
};

void RunBlocks();
Channel& ChannelOf(Channel::Kind kind, int64_t event = 0, int64_t owner = 0);
// Lets other blocks run until the round is over. If it never is, that is a hang.
void GiveWay(int site, const Round& round, bool is_barrier);
void LetOthersRun(int site);
[[noreturn]] void HangForCores(int site);

}  // namespace tilescope

#endif
