// One call on the vector pipe. Every byte of UB that such a call uses passes through Read or Write.
#ifndef TILESCOPE_RUNTIME_VECTOR_CALL_H
#define TILESCOPE_RUNTIME_VECTOR_CALL_H

#include <cstdint>
#include <cstring>
#include <exception>
#include <initializer_list>

#include "../../machine/core.h"
#include "../../record/recorder.h"
#include "../../rules/scratch.h"
#include "numbers.h"

namespace tilescope {

// A row whose buffer and place in it are filled in.
Row RowIn(const Place& place, Kind kind, int site);

inline bool IsTensor(const Operand& operand) { return operand.kind == Operand::Kind::kTensor; }

inline void Move(Cells to, Cells from, int64_t bytes) {
    std::memmove(to.data, from.data, bytes);
    std::memmove(to.shadow, from.shadow, bytes);
}

inline bool BitAt(const uint8_t* bits, int64_t index) { return ((bits[index >> 3] >> (index & 7)) & 1) != 0; }

inline int64_t StridedSize(const Operand& operand) { return IsTensor(operand) ? operand.size : 0; }

inline void MarkAll(Cells cells, int64_t bytes, bool unset) { std::memset(cells.shadow, unset ? kUnset : 0, bytes); }

class VectorCall {
  public:
    explicit VectorCall(const Call& call) : site(Enter(call)), workings_(site, call.terms) {
        use.form = call.terms == nullptr ? "" : call.terms->form;
    }

    // Notes the call, which writes `bytes` from the start of `dst`. In a run with values, `work` then makes it.
    // The first source gives the dtype by which the call is judged.
    template <typename Work>
    void Run(const Operand& dst, int64_t bytes, std::initializer_list<const Operand*> sources, Work work) {
        if (core->is_cube) {
            return;
        }
        Note(dst, bytes, sources);
        if (!WithValues()) {
            return;
        }
        try {
            work();
            workings_.Finish();
        } catch (const OutOfReach&) {
            return;  // the overrun or the overflow is on record
        }
    }

    Cells Read(const Operand& tensor, int64_t offset, int64_t bytes);
    Cells Write(const Operand& tensor, int64_t offset, int64_t bytes);
    // For a place that the row does not cover, and whose overrun must so be reported here.
    Cells WriteElsewhere(const Operand& tensor, int64_t offset, int64_t bytes);

    void NeedNumbers(const Operand& operand) const;

    const int site;
    CallUse use;  // its dtypes are those of the operands, unless they are named here
    int64_t dst_alignment = kBlock;
    int64_t source_alignment = kBlock;
    bool read_unset = false;  // whether the last Read met any unset bit

  private:
    struct OutOfReach : std::exception {};
    void Note(const Operand& dst, int64_t bytes, std::initializer_list<const Operand*> sources);

    Workings workings_;
    int unset_source_ = -1;
};

}  // namespace tilescope

#endif
