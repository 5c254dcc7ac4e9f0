// A kernel's printf and DumpTensor. A value is printed as what it is, whatever its conversion claims.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "../machine/core.h"
#include "../machine/gm.h"
#include "../ops/vector/numbers.h"
#include "recorder.h"

namespace tilescope {
namespace {

constexpr int64_t kMostPrintedBytes = 1 << 20;
constexpr int64_t kMostPrintedBytesOfABlock = 1 << 16;

bool HasRoomToPrint() {
    const auto own = recorder.printed.find(core->number);
    return recorder.printed_bytes < kMostPrintedBytes &&
           (own == recorder.printed.end() || static_cast<int64_t>(own->second.size()) < kMostPrintedBytesOfABlock);
}

void Keep(const std::string& text) {
    if (HasRoomToPrint()) {
        std::string& printed = recorder.printed[core->number];
        printed += text;
        recorder.printed_bytes += static_cast<int64_t>(text.size());
        printed += HasRoomToPrint() ? "" : "\n[Tilescope keeps no more of what is printed.]\n";
    }
}

template <typename T>
std::string Formatted(const std::string& conversion, T value) {
    std::array<char, 1024> text{};
    static_cast<void>(std::snprintf(text.data(), text.size(), conversion.c_str(), value));
    return text.data();
}

// `start` is the percent sign with any flags, width and precision.
std::string FormatValue(const std::string& start, char letter, const Printed& value) {
    if (value.text != nullptr && letter == 's') {
        return Formatted(start + 's', value.text);
    }
    uint64_t bits = value.number.bits;
    const Array number{value.number.type == Type::kOther ? Type::kU64 : value.number.type, &bits};
    const bool asks_float = std::strchr("fFeEgG", letter) != nullptr;
    if (asks_float || !IsInteger(number.type)) {
        double real = 0;
        Widen(number, 0, 1, &real);
        return Formatted(start + (asks_float ? letter : 'g'), real);
    }
    int64_t whole = 0;
    Widen(number, 0, 1, &whole);
    if (letter == 'c') {
        return Formatted(start + 'c', static_cast<int>(whole));
    }
    if (std::strchr("uxXop", letter) != nullptr) {
        return letter == 'p' ? Formatted("0x%lx", bits) : Formatted(start + 'l' + letter, bits);
    }
    return Formatted(start + (number.type == Type::kU64 ? "lu" : "ld"), whole);
}

void Dump(const char* memory, int64_t label, const Operand& element, const uint8_t* data, const uint8_t* shadow,
          int64_t count) {
    std::string text = Text("DumpTensor ", std::to_string(label), " (", memory, "): [");
    for (int64_t index = 0; index < count && static_cast<int64_t>(text.size()) < kMostPrintedBytesOfABlock; ++index) {
        const int64_t at = index * element.size;
        const Printed value{ScalarOperand(element.type, element.size, data + at)};
        text += index == 0 ? "" : ", ";
        text += AnyUnset(shadow + at, element.size) ? "unset" : FormatValue("%", 'd', value);
    }
    Keep(text + "]\n");
}

}  // namespace

void Print(const char* format, const Printed* values, int count) {
    std::string text;
    std::string_view rest = HasRoomToPrint() ? format : "";
    for (int used = 0; !rest.empty();) {
        const size_t flags_end = rest[0] == '%' ? rest.find_first_not_of("-+ #0123456789.", 1) : std::string_view::npos;
        const size_t letter = rest.find_first_not_of("hlzjtL", flags_end);
        if (letter == std::string_view::npos || (used == count && rest[letter] != '%')) {
            text += rest[0];
            rest.remove_prefix(1);
            continue;
        }
        text += rest[letter] == '%' ? "%"
                                    : FormatValue(std::string(rest.substr(0, flags_end)), rest[letter], values[used++]);
        rest.remove_prefix(letter + 1);
    }
    Keep(text);
}

void DumpLocal(const Call& call, const Operand& tensor, int64_t label, int64_t count) {
    Enter(call);
    const int64_t shown = std::clamp<int64_t>((UbBytes() - tensor.place.at) / tensor.size, 0, count);
    if (!WithValues() || !HasRoomToPrint()) {
        return;
    }
    // Not by Touch: looking must not hide a missing wait.
    const Cells cells = core->Own(MemoryOf(tensor.place)).Reach(tensor.place.at, shown * tensor.size);
    Dump("UB", label, tensor, cells.data, cells.shadow, cells.data == nullptr ? 0 : shown);
}

void DumpGlobal(Global tensor, const Operand& element, int64_t label, int64_t count) {
    if (!WithValues() || !InGm(tensor.home) || !HasRoomToPrint()) {
        return;
    }
    const Spot spot = Locate(-1, tensor, 0);
    const int64_t inside = spot.offset < 0 ? 0 : (spot.tensor->bytes - spot.offset) / element.size;
    const int64_t shown = std::clamp<int64_t>(inside, 0, std::min(count, kMostPrintedBytesOfABlock));
    std::vector<uint8_t> shadow((shown * element.size) + 1);
    spot.tensor->ReadShadow(spot.offset, shown * element.size, shadow.data());
    Dump("GM", label, element, shown == 0 ? nullptr : spot.tensor->address + spot.offset, shadow.data(), shown);
}

}  // namespace tilescope
