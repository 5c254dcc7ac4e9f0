// Holds a vector call to its Terms: the scratch space that it needs and overwrites, and what it may do in place.
#ifndef TILESCOPE_RUNTIME_SCRATCH_H
#define TILESCOPE_RUNTIME_SCRATCH_H

#include <cstdint>
#include <vector>

#include "../../include/kernel/vector/terms.h"

namespace tilescope {

class Workings {
  public:
    Workings(int site, const Terms* terms) : site_(site), terms_(terms) {}

    // Before the work, of `count` elements, and after it.
    void CheckRoom(const Operand& source, int64_t count);
    void Finish();

    void Note(const Operand& tensor, int64_t offset, int64_t bytes, bool writes) {
        if (terms_ != nullptr && bytes > 0) {
            Widen(tensor, tensor.place.at + offset, bytes, writes);
        }
    }

  private:
    struct Reach {  // of one operand, from its first byte to its last
        const Operand* identity;
        Operand tensor;
        int64_t start;
        int64_t stop;
        bool writes;
    };
    void Widen(const Operand& tensor, int64_t at, int64_t bytes, bool writes);
    void CheckInPlace() const;

    int site_;
    const Terms* terms_;
    std::vector<Reach> reaches_;
    Place scratch_{};  // what the call overwrites
    bool spoils_source_ = false;
};

// The basic reductions keep a result for each repeat in their shared buffer, which may be one of their operands.
void UseForResults(int site, const Operand& shared, int64_t bytes);
// For a call that drains the pipes before and after. It needs `bytes`, and spoils the first `spoilt`. False if they
// lack.
bool UseWhileDrained(int site, const Operand& shared, int64_t bytes, int64_t spoilt);

// If the unset bytes that reach `site` from `source` were overwritten there as scratch space, reports that.
bool BlameScratch(int source, int site);

}  // namespace tilescope

#endif
