// Log lines and faults.
#include <cstdio>
#include <cstring>
#include <set>

#include "host/tiling_data.h"
#include "json.h"

namespace tilescope::host {
namespace {

template <typename T>
std::string Printed(const std::string& format, T value) {
    char text[512];
    return std::snprintf(text, sizeof text, format.c_str(), value) < 0 ? "?" : text;
}

// `flags` is a conversion up to its length modifier, such as "%08".
std::string Converted(const std::string& flags, char conversion, const Logged& item) {
    using Kind = Logged::Kind;
    if (item.kind == Kind::TEXT) {
        return item.text != nullptr ? item.text : "(null)";
    }
    if (item.kind == Kind::REAL) {
        return Printed(flags + (std::strchr("aAeEfFG", conversion) != nullptr ? conversion : 'g'), item.real);
    }
    if (item.kind == Kind::OTHER) {
        return "?";
    }
    const char decimal = item.kind == Kind::SIGNED ? 'd' : 'u';
    const char letter = std::strchr("xXo", conversion) != nullptr ? conversion : decimal;
    return Printed(flags + "ll" + letter, static_cast<unsigned long long>(item.bits));
}

std::string Formatted(const char* format, const Logged* next, const Logged* end) {
    std::string text;
    while (*format != '\0') {
        if (*format != '%' || format[1] == '%') {
            text += *format;
            format += *format == '%' ? 2 : 1;
            continue;
        }
        const size_t flags = 1 + std::strspn(format + 1, "-+ #.0123456789");
        const char* conversion = format + flags + std::strspn(format + flags, "hlLjzt");
        if (*conversion == '\0' || next == end) {
            return text + format;
        }
        text += Converted(std::string(format, flags), *conversion, *next++);
        format = conversion + 1;
    }
    return text;
}

void SayLine(char level, Place place, const std::string& text) {
    Say("log", Object({{"level", std::string(1, level)}, {"place", place}, {"text", text}}));
}

}  // namespace

void Log(char level, Place place, std::initializer_list<Logged> items) {
    if (items.size() != 0 && items.begin()->text != nullptr) {
        SayLine(level, place, Formatted(items.begin()->text, items.begin() + 1, items.end()));
    }
}

void LogList(Place place, const char* subject, std::initializer_list<Logged> items) {
    std::string text = subject;
    for (const Logged& item : items) {
        text += (&item == items.begin() ? ": " : "; ") + Converted("%", 'd', item);
    }
    SayLine('E', place, text);
}

void Fault(const char* name, Place place, const std::string& message) {
    static std::set<std::pair<std::string, int>> said;
    if (said.emplace(place.file, place.line).second) {
        Say("fault", Object({{"name", name}, {"place", place}, {"text", message}}));
    }
}

void Narrowed(Place place, const char* field, long double given, long double kept, size_t bits) {
    Fault("integer_overflow", place,
          Printed("%.0Lf", given) + " does not fit the " + std::to_string(bits) + " bits of " + field +
              ", and becomes " + Printed("%.0Lf", kept) + ".");
}

void Assumed(const std::string& what) { Say("assumed", what); }

void MatmulPlanned(Place place, const std::vector<MatmulFields>& plans) {
    Say("matmul",
        Object({{"place", place}, {"plans", List(plans, [](const MatmulFields& plan) { return List(plan); })}}));
}

void ValuesMissing(size_t input) { Say("missing", input); }

}  // namespace tilescope::host
