// How host code tells Tilescope what happened. The driver defines these functions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

namespace tilescope::host {

struct Place {
    const char* file;
    int line;

    static Place OfCaller(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

// An argument of a log call. It is printed as what it is, so a format that does not match cannot crash the tiling.
struct Logged {
    enum class Kind : uint8_t { SIGNED, UNSIGNED, REAL, TEXT, OTHER };

    Kind kind = Kind::OTHER;
    uint64_t bits = 0;
    double real = 0;
    const char* text = nullptr;

    Logged(const std::string& value) : kind(Kind::TEXT), text(value.c_str()) {}
    Logged(const char* value) : kind(Kind::TEXT), text(value) {}
    Logged(char* value) : kind(Kind::TEXT), text(value) {}

    template <typename T>
    Logged(const T& value) {
        if constexpr (std::is_floating_point_v<T>) {
            kind = Kind::REAL;
            real = static_cast<double>(value);
        } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            kind = std::is_unsigned_v<T> ? Kind::UNSIGNED : Kind::SIGNED;
            bits = static_cast<uint64_t>(value);
        }
    }
};

// `level` is D, I, W or E. The first item is a printf format.
void Log(char level, Place place, std::initializer_list<Logged> items);
void LogList(Place place, const char* subject, std::initializer_list<Logged> items);
void Fault(const char* name, Place place, const std::string& message);
void Assumed(const std::string& what);
void ValuesMissing(size_t input);

// What GetTiling is to answer. See model/matmul_plans.py.
using MatmulFields = std::vector<int32_t>;
struct MatmulAnswers {
    size_t nth = 0;
    std::vector<MatmulFields> given;
};
MatmulAnswers& MatmulPlans();
void MatmulPlanned(Place place, const std::vector<MatmulFields>& plans);

}  // namespace tilescope::host
