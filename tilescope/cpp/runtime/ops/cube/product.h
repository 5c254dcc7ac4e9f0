// The arithmetic of Mmad, on plain arrays.
#ifndef TILESCOPE_RUNTIME_PRODUCT_H
#define TILESCOPE_RUNTIME_PRODUCT_H

#include <cstdint>
#include <vector>

#include "cube.h"

namespace tilescope::cube {

// Rows of A or columns of B as floats, in panels whose lines are interleaved, as the inner loop reads them.
class Lines {
  public:
    static constexpr int64_t kRowsInPanel = 6;
    static constexpr int64_t kColumnsInPanel = 16;

    explicit Lines(int64_t panel) : panel_(panel) {}
    void Resize(int64_t lines, int64_t depth);
    // A run of elements: one line's, along K, or else those of neighbouring lines at one place of K.
    void Put(Factor factor, const uint8_t* data, const uint8_t* shadow, int64_t line, int64_t k, int64_t count,
             bool along_k);

    const float* At(int64_t line, int64_t k) const { return &values_[Index(line, k)]; }
    int64_t Count() const { return static_cast<int64_t>(unset_.size()); }
    int64_t Depth() const { return depth_; }
    bool IsUnset(int64_t line) const { return unset_[line] != 0; }

  private:
    int64_t Index(int64_t line, int64_t k) const { return (((line / panel_ * depth_) + k) * panel_) + (line % panel_); }

    int64_t panel_;
    int64_t depth_ = 0;
    std::vector<float> values_;
    std::vector<uint8_t> unset_;  // one unset element spoils its line
};

// A block of C, row by row.
struct Sums {
    Type type = Type::kFloat;
    int64_t m = 0;
    int64_t n = 0;
    int64_t pitch = 0;
    std::vector<uint32_t> bits;
    std::vector<uint8_t> unset;

    void Clear(Type of, int64_t rows, int64_t columns);
    void StartFrom(Cells bias);  // a sum for each column
    void AddProduct(const Lines& a, const Lines& b);
    // One column of L0C's fractals.
    void ReadFrom(Cells l0c, int64_t first_column);
    void WriteTo(Cells l0c, int64_t first_column) const;
};

}  // namespace tilescope::cube

#endif
