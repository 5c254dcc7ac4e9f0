// The runtime tells a broken rule by its name in rules/rules.toml, and says what it saw. Python adds the rest.
// Which dtypes and modes a chip has is judged there too, from the uses that each site notes here.
#ifndef TILESCOPE_RUNTIME_USES_H
#define TILESCOPE_RUNTIME_USES_H

#include <array>
#include <cstdint>

#include "../machine/launch.h"

namespace tilescope {

// As rules/calls.csv has them. Each is a literal, so they are compared by address.
struct CallUse {
    const char* form = "";
    const char* source = "";
    const char* target = "";
    const char* mode = "";
    bool by_count = true;
    int64_t core = 0;  // this and the row are the first such call's
    int64_t row = -1;
    int64_t calls = 0;
};

// clang-format off
inline constexpr std::array kTypeNames{"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64",
                                       "float16", "bfloat16", "float32", "float64", ""};
inline constexpr std::array kRoundingNames{"CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND",
                                           "CAST_TRUNC", "CAST_ODD", "CAST_HYBRID"};
inline constexpr std::array kRelationNames{"LT", "GT", "EQ", "LE", "GE", "NE"};
inline constexpr std::array kResultNames{"ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE", "ORDER_ONLY_VALUE",
                                         "ORDER_ONLY_INDEX"};
// clang-format on

template <size_t count, typename Enum>
const char* NameIn(const std::array<const char*, count>& names, Enum value) {
    return static_cast<size_t>(value) < count ? names[static_cast<size_t>(value)] : "";
}

void NoteUse(int site, const CallUse& use);
inline void NoteUse(int site, Type type) { NoteUse(site, {"", NameIn(kTypeNames, type)}); }

}  // namespace tilescope

#endif
