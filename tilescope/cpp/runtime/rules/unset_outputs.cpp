// What a run's outputs have lost. Only at its end is it known what no later store has mended.
#include <map>
#include <set>
#include <string>

#include "../machine/gm.h"
#include "../record/recorder.h"
#include "scratch.h"

namespace tilescope {
namespace {

void ReportDropped(const Dropped& dropped) {
    ++recorder.calls;
    const int64_t lost = dropped.asked_bytes % kBlock;
    Fault& fault = Report("truncated_copy", dropped.site, "DataCopy is asked for ", dropped.asked_bytes,
                          " B, but moves only whole blocks of 32 B, so the last ", lost, " B are never copied.");
    if (fault.amount == 1) {
        fault.core = dropped.block;
        fault.row = dropped.row;
    }
    if (fault.amount == 1 && dropped.tensor != nullptr) {
        fault.tensor = dropped.is_store ? dropped.tensor->stored_as : dropped.tensor->loaded_as;
        fault.start = dropped.start;
        fault.stop = dropped.stop;
    }
}

bool NeverStored(const Dropped& dropped) {
    const std::map<int64_t, Unset>& unset = dropped.tensor->unset;
    for (auto entry = unset.upper_bound(dropped.start); entry != unset.end() && entry->second.start < dropped.stop;
         ++entry) {
        if (entry->second.row < 0) {
            return true;
        }
    }
    return false;
}

void ReportUnsetStretch(const Tensor& tensor, const Unset& unset, int64_t stop) {
    const Row& row = recorder.rows[unset.row];
    const auto site = static_cast<int>(row.site);
    if (BlameScratch(unset.source, site)) {
        return;
    }
    Fault& fault = FaultAt("uninitialised_read", site);
    if (fault.message.empty()) {
        const std::string source =
            unset.source < 0 ? "" : Text(" The first to read them was ", OperationAt(unset.source), " at {other}.");
        const std::string message =
            (row.flags & kAtomicFlag) != 0 && unset.source < 0
                ? Text(OperationAt(site), " combines atomically with bytes that nothing had written, in GM or in UB.")
                : Text(OperationAt(site), " stores values that come from bytes that nothing had written.", source);
        fault = {fault.name, message, row.core,         unset.row,   site, unset.source,
                 0,          "bytes", tensor.stored_as, unset.start, stop};
        fault.last_call = recorder.calls;
    }
    fault.amount += stop - unset.start;
}

}  // namespace

void ReportUnsetOutputs() {
    std::set<int64_t> losing_blocks;
    for (const Fault& fault : recorder.faults) {
        if (fault.name == "uninitialised_read") {
            losing_blocks.insert(fault.core);
        }
    }
    for (Tensor& tensor : gm.tensors) {
        for (const auto& [start, stop] : tensor.unwanted) {
            tensor.MarkSet(start, stop);
        }
        for (const auto& [stop, unset] : tensor.unset) {
            if (tensor.is_output != 0 && unset.row >= 0 && !run.skipped_work) {
                ReportUnsetStretch(tensor, unset, stop);
                losing_blocks.insert(recorder.rows[unset.row].core);
            }
        }
    }
    const bool unset_was_used = !losing_blocks.empty();  // without that, a gap in the workspace has done no harm
    for (const Dropped& dropped : gm.dropped) {
        if (dropped.is_store && (dropped.tensor->is_output != 0 || unset_was_used) && NeverStored(dropped)) {
            ReportDropped(dropped);
            losing_blocks.insert(dropped.block);
        }
    }
    for (const Dropped& dropped : gm.dropped) {
        if (!dropped.is_store && losing_blocks.count(dropped.block) != 0) {
            ReportDropped(dropped);
        }
    }
}

}  // namespace tilescope
