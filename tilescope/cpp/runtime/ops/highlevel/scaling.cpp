// The high-level calls that scale, drop or pad the elements of rows.
#include "rows.h"

namespace tilescope {

void ScaleRows(const Call& call, Matrix shape, int64_t dst_pitch, const Operand& dst, const Operand& src,
               const Scaling& scaling) {
    RowCall rows(call, dst, src);
    const bool rounds = scaling.in_halves && !Is950();
    const auto step = [rounds](Real number) { return rounds ? Rounded<half>(number) : number; };
    rows.Run(dst, SpanOf(shape.rows, shape.columns, dst_pitch) * dst.size, {&src, &scaling.scale, &scaling.offset},
             [&] {
                 const int64_t patches = CeilDiv(shape.columns, scaling.patch_columns);
                 for (int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
                     Reals numbers = rows.Get(src, row * shape.pitch, shape.columns);
                     const Reals scales = rows.Get(scaling.scale, row / scaling.patch_rows * patches, patches);
                     const Reals offsets = rows.Get(scaling.offset, row / scaling.patch_rows * patches, patches);
                     for (int64_t column = 0; column < shape.columns; ++column) {
                         const Real scale = step(scales[column / scaling.patch_columns]);
                         const Real offset = step(offsets[column / scaling.patch_columns]);
                         const Real number = step(numbers[column]);
                         numbers[column] =
                             step(scaling.adds_first ? step(number + offset) * scale : step(number * scale) + offset);
                     }
                     rows.Put(dst, row * dst_pitch, numbers);
                 }
             });
}

void DropByMask(const Call& call, Matrix shape, bool by_bits, int64_t mask_pitch, float kept, const Operand& dst,
                const Operand& src, const Operand& mask) {
    RowCall rows(call, dst, src);
    rows.Run(dst, SpanOf(shape) * dst.size, {&src, &mask}, [&] {
        for (int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
            Reals numbers = rows.Get(src, row * shape.pitch, shape.columns);
            const int64_t sharing = by_bits ? 8 : 1;
            const int64_t lead = row * mask_pitch % sharing;
            const Reals bytes = rows.Get(mask, row * mask_pitch / sharing, CeilDiv(lead + shape.columns, sharing));
            for (int64_t column = 0; column < shape.columns; ++column) {
                const Real byte = bytes[(lead + column) / sharing];
                const unsigned bits = by_bits ? 1U << ((lead + column) % 8) : 0xFFU;
                numbers[column] = (static_cast<unsigned>(byte.value) & bits) == 0 ? 0 : numbers[column] / kept;
                numbers[column].unset |= byte.unset;
            }
            rows.Put(dst, row * shape.pitch, numbers);
        }
    });
}

void PadRows(const Call& call, Matrix shape, int64_t left, int64_t right, int32_t filler, const Operand& dst,
             const Operand& src) {
    RowCall rows(call, dst, src);
    const int64_t dst_pitch = left + shape.columns + right;
    rows.Run(dst, SpanOf(shape.rows, dst_pitch, dst_pitch) * dst.size, {&src}, [&] {
        for (int64_t row = 0; row < shape.rows && dst_pitch > 0; ++row) {
            const int64_t bytes = shape.columns * src.size;
            const Cells from = rows.Read(src, row * shape.pitch * src.size, bytes);
            Move(rows.Write(dst, ((row * dst_pitch) + left) * dst.size, bytes), from, bytes);
            rows.Put(dst, row * dst_pitch, Reals(left, filler));
            rows.Put(dst, ((row + 1) * dst_pitch) - right, Reals(right, filler));
        }
    });
}

}  // namespace tilescope
