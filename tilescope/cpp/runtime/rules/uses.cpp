#include "uses.h"

#include "../../include/kernel/vector/terms.h"
#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {

void NoteUse(int site, const CallUse& use) {
    std::vector<CallUse>& uses = recorder.sites[site].uses;
    for (CallUse& known : uses) {
        if (known.mode == use.mode && known.source == use.source && known.target == use.target) {
            ++known.calls;
            return;
        }
    }
    uses.push_back({use.form, use.source, use.target, use.mode, use.by_count, core->number, core->last_row, 1});
}

void NoteHf32(const Call& call) { Report("rough_hf32", Enter(call), call.operation, " turns HF32 on."); }

void BreaksDemand(const Call& call, const char* broken) {
    Report("argument", Enter(call), call.operation, " ", broken, ".");
}

}  // namespace tilescope
