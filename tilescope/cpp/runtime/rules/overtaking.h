// Copies on one pipe start in order, but may end in any. So two that write the same bytes need a wait between them.
#ifndef TILESCOPE_RUNTIME_OVERTAKING_H
#define TILESCOPE_RUNTIME_OVERTAKING_H

#include <cstdint>
#include <map>
#include <vector>

#include "../machine/clocks.h"

namespace tilescope {

// What a copy writes, in UB or in GM.
struct Flight {
    int site;
    uintptr_t start;
    int64_t bursts;
    int64_t length;
    int64_t stride;
    bool is_atomic = false;
    Time time = 0;
};

// A pipe's copies that nothing has waited for. Most kernels have a few. Of many, the older are kept burst by burst.
struct Flights {
    std::vector<Flight> recent;
    std::map<uintptr_t, Flight> older;  // by their ends, and apart
    Time newest_older = 0;

    void Age(int site);
};

class Overtaking {
  public:
    // For the copy that was just issued.
    Overtaking(Pipe pipe, Flight flight);

    // Before each burst lands. The order matters only where the values differ.
    void Check(const uint8_t* into, const uint8_t* from, int64_t bytes) const {
        for (const Flight& earlier : rivals_) {
            CheckAgainst(earlier, into, from, bytes);
        }
        if (!flights_.older.empty()) {
            CheckAgainstOlder(into, from, bytes);
        }
    }

  private:
    void CheckAgainst(const Flight& earlier, const uint8_t* into, const uint8_t* from, int64_t bytes) const;
    void CheckAgainstOlder(const uint8_t* into, const uint8_t* from, int64_t bytes) const;

    Flight flight_;
    Flights& flights_;
    Time settled_;
    std::vector<Flight> rivals_;
};

}  // namespace tilescope

#endif
