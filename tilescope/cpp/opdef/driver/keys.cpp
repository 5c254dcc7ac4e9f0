// Packs template keys: from the low bit, in the order declared. A UINT stores its value's index, and the rest a code.
#include <algorithm>
#include <vector>

#include "driver.h"
#include "host/template_key.h"

namespace tilescope::host {
namespace {

constexpr uint64_t kNoKey = ~uint64_t{0};

struct Parameter {
    std::string name;
    std::string kind;
    uint32_t bits;
    std::vector<uint64_t> values;
};

struct Keys {
    std::vector<Parameter> declared;
    std::vector<std::vector<Parameter>> selected;
};

Keys& TheKeys() {
    static Keys keys;
    return keys;
}

// A UINT's list begins with its mode. Unless that is a plain list, a count of ranges and their ends come next.
std::vector<uint64_t> Expanded(const std::vector<uint64_t>& given) {
    std::vector<uint64_t> values;
    size_t next = 1;
    if (given.size() > 1 && given[0] != ASCENDC_TPL_UI_LIST) {
        for (next = 2; next < 2 + 2 * given[1] && next + 1 < given.size(); next += 2) {
            for (uint64_t value = given[next]; value <= given[next + 1]; ++value) {
                values.push_back(value);
            }
        }
    }
    for (; next < given.size(); ++next) {
        values.push_back(given[next]);
    }
    return values;
}

std::vector<Parameter> Kept(std::initializer_list<KeyParameter> parameters) {
    std::vector<Parameter> kept;
    for (const KeyParameter& parameter : parameters) {
        std::vector<uint64_t> values;
        for (const KeyValue given : parameter.values) {
            values.push_back(given.value);
        }
        const std::string kind = parameter.kind;
        kept.push_back({parameter.name, kind, parameter.bits, kind == "uint" ? Expanded(values) : values});
    }
    return kept;
}

Json DescribeParameters(const std::vector<Parameter>& parameters) {
    return List(parameters, [](const Parameter& item) {
        return Object({{"name", item.name}, {"kind", item.kind}, {"bits", item.bits}, {"values", List(item.values)}});
    });
}

}  // namespace

bool DeclareKey(std::initializer_list<KeyParameter> parameters) {
    TheKeys().declared = Kept(parameters);
    return true;
}

void StartSelectingKeys() { TheKeys().selected.clear(); }

int SelectKeys(std::initializer_list<KeyParameter> combination) {
    TheKeys().selected.push_back(Kept(combination));
    return 0;
}

uint64_t EncodeKey(Place place, std::initializer_list<KeyValue> values) {
    const std::vector<Parameter>& declared = TheKeys().declared;
    if (values.size() != declared.size()) {
        Fault("undeclared_key", place,
              "The key is made of " + std::to_string(values.size()) + " values, but its header declares " +
                  std::to_string(declared.size()) + ".");
        return kNoKey;
    }
    uint64_t key = 0;
    uint32_t shift = 0;
    const KeyValue* given = values.begin();
    for (const Parameter& parameter : declared) {
        const uint64_t value = (given++)->value;
        const auto found = std::find(parameter.values.begin(), parameter.values.end(), value);
        const bool isIndexed = parameter.kind == "uint";
        const uint64_t stored = isIndexed ? static_cast<uint64_t>(found - parameter.values.begin()) : value;
        const bool fits = shift + parameter.bits <= 64 && (parameter.bits == 64 || stored >> parameter.bits == 0);
        if (!fits || (isIndexed && found == parameter.values.end())) {
            Fault("undeclared_key", place,
                  "The tiling sets " + parameter.name + " to " + std::to_string(value) +
                      ", for which the key's declaration has no room.");
            return kNoKey;
        }
        key |= stored << shift;
        shift += parameter.bits;
    }
    return key;
}

Json DescribeKeys() {
    return Object({{"declared", DescribeParameters(TheKeys().declared)},
                   {"selected", List(TheKeys().selected, DescribeParameters)}});
}

}  // namespace tilescope::host
