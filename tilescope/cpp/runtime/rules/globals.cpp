#include "globals.h"

#include <algorithm>
#include <vector>

#include "../record/recorder.h"

namespace tilescope {
namespace {

uint8_t* globals = nullptr;
std::vector<uint8_t> kept_globals;

}  // namespace

void KeepGlobals(AddressRange data) {
    globals = reinterpret_cast<uint8_t*>(data.start);
    kept_globals.assign(globals, globals + (LaunchedCores() > 1 ? data.stop - data.start : 0));
}

// They are put back, so that the next run is judged alike.
void CheckGlobals() {
    if (std::equal(kept_globals.begin(), kept_globals.end(), globals)) {
        return;
    }
    Report("global_variable", -1, "The kernel changes a global or static variable.");
    for (size_t at = 0; at < kept_globals.size(); ++at) {
        if (globals[at] != kept_globals[at]) {  // some of the rest is read-only once it is loaded
            globals[at] = kept_globals[at];
        }
    }
}

}  // namespace tilescope
