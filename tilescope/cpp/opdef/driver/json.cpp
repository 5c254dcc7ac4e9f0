#include "json.h"

#include <cmath>
#include <cstdio>

namespace tilescope::host {

Json::Json(double value) {
    char digits[32];
    static_cast<void>(std::snprintf(digits, sizeof digits, "%.17g", value));
    if (std::isfinite(value)) {
        text = digits;
    } else if (std::isnan(value)) {
        text = "NaN";
    } else {
        text = value > 0 ? "Infinity" : "-Infinity";
    }
}

Json::Json(const std::string& value) : text("\"") {
    for (const char letter : value) {
        if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
            char escape[8];
            static_cast<void>(std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned>(letter)));
            text += escape;
        } else {
            text += letter;
        }
    }
    text += '"';
}

Json Object(std::initializer_list<std::pair<const char*, Json>> members) {
    std::string text;
    for (const auto& [name, value] : members) {
        text += (text.empty() ? "" : ",") + Json(name).text + ":" + value.text;
    }
    return Json::Raw("{" + text + "}");
}

}  // namespace tilescope::host
