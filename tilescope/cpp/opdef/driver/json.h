// The driver speaks in lines of JSON on standard output, marked so that they stand out from what the operator prints.
#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

#include "host/report.h"

namespace tilescope::host {

struct Json {
    std::string text;

    static Json Raw(std::string text) {
        Json made;
        made.text = std::move(text);
        return made;
    }

    Json() : text("null") {}
    Json(bool value) : text(value ? "true" : "false") {}
    Json(double value);
    Json(const std::string& value);
    Json(const char* value) : Json(std::string(value)) {}
    Json(Place place) : text("[" + Json(place.file).text + "," + std::to_string(place.line) + "]") {}

    template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
    Json(T value) : text(std::to_string(+value)) {}
};

Json Object(std::initializer_list<std::pair<const char*, Json>> members);

template <typename Items, typename Convert>
Json List(const Items& items, Convert convert) {
    std::string text;
    for (const auto& item : items) {
        text += (text.empty() ? "" : ",") + Json(convert(item)).text;
    }
    return Json::Raw("[" + text + "]");
}

template <typename Items>
Json List(const Items& items) {
    return List(items, [](const typename Items::value_type& item) { return Json(item); });
}

void Say(const char* kind, const Json& body);

}  // namespace tilescope::host
