// Philox 4x32 (Salmon and others, 2011): each value of a 128-bit counter gives four numbers.
#include "../../../include/kernel/registers/philox.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "../vector/vector_call.h"

namespace tilescope {
namespace {

std::array<uint32_t, 4> Philox(int rounds, unsigned __int128 counter, std::array<uint32_t, 2> key) {
    std::array<uint32_t, 4> words{};
    std::memcpy(words.data(), &counter, sizeof(counter));
    for (int round = 0; round < rounds; ++round) {
        const uint64_t first = uint64_t{0xD2511F53} * words[0];
        const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
        words = {static_cast<uint32_t>(second >> 32U) ^ words[1] ^ key[0], static_cast<uint32_t>(second),
                 static_cast<uint32_t>(first >> 32U) ^ words[3] ^ key[1], static_cast<uint32_t>(first)};
        key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    return words;
}

}  // namespace

// The rows lie end to end in UB, and `stride` apart in the sequence. A float takes the low 23 bits as its fraction.
void FillRandom(const Call& call, int rounds, const Operand& dst, const uint32_t* key, const uint32_t* counter,
                AscendC::PhiloxRandomParams rows) {
    VectorCall vector(call);
    const int64_t bytes = int64_t{rows.row} * rows.column * dst.size;
    unsigned __int128 start = 0;
    std::memcpy(&start, counter, sizeof(start));
    vector.Run(dst, bytes, {}, [&] {
        const Cells cells = vector.Write(dst, 0, bytes);
        for (int64_t row = 0; row < rows.row; ++row) {
            for (int64_t column = 0; column < rows.column; column += 4) {
                auto words = Philox(rounds, start + (((row * rows.stride) + column) / 4), {key[0], key[1]});
                for (uint32_t& word : words) {
                    word = dst.type == Type::kFloat ? BitsOf(static_cast<float>(word & 0x7FFFFFU) * 0x1p-23F) : word;
                }
                std::memcpy(cells.data + (((row * rows.column) + column) * dst.size), words.data(),
                            std::min<int64_t>(4, rows.column - column) * dst.size);
            }
        }
        MarkAll(cells, bytes, false);
    });
}

}  // namespace tilescope
