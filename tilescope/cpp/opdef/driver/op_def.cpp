// Collects what an OpDef declares, and describes it.
#include "host/op_def.h"

#include <map>

#include "driver.h"

namespace tilescope::host {
namespace {

struct Added {
    const char* name;
    Place place;
    ops::OpDef (*construct)(const char*);
};

struct Config {
    std::string soc;
    ops::OpAICoreConfig parameters;
};

struct LateConfig {
    const char* op;
    const char* soc;
    ops::OpAICoreConfig (*construct)();
};

// Functions, since operators register themselves before this file's variables would be ready.
std::vector<Added>& AddedOperators() {
    static std::vector<Added> added;
    return added;
}

std::vector<LateConfig>& LateConfigs() {
    static std::vector<LateConfig> configs;
    return configs;
}

std::vector<Config>& ConfigsOf(const std::string& op) {
    static std::map<std::string, std::vector<Config>> configs;
    return configs[op];
}

template <typename Item>
Item& Named(std::deque<Item>& items, const char* name) {
    const auto found = std::find_if(items.begin(), items.end(), [name](const Item& item) { return item.name == name; });
    return found != items.end() ? *found : items.emplace_back(name);
}

Json DescribeParameter(const ops::OpParamDef& item) {
    const auto typeName = [](ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); };
    const auto formatName = [](ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); };
    const auto followed = [&item](ops::FollowType what) {
        return item.follows == ops::FollowType::ALL || item.follows == what ? item.followed : "";
    };
    return Object({{"name", item.name},
                   {"comment", item.comment},
                   {"optional", item.option == ops::OPTIONAL},
                   {"is_list", item.option == ops::DYNAMIC},
                   {"types", List(item.types, typeName)},
                   {"formats", List(item.formats, formatName)},
                   {"any_type", item.anyType},
                   {"any_format", item.anyFormat},
                   {"values_read", item.valuesRead},
                   {"scalar", item.scalar},
                   {"shape_computed", item.shapeComputed},
                   {"type_of", followed(ops::FollowType::DTYPE)},
                   {"format_of", followed(ops::FollowType::FORMAT)},
                   {"shape_of", followed(ops::FollowType::SHAPE)},
                   {"first_values", List(item.firstValues)}});
}

Json DescribeAttr(const ops::OpAttrDef& attr) {
    return Object({{"name", attr.name},
                   {"comment", attr.comment},
                   {"kind", attr.kind},
                   {"required", attr.IsRequired()},
                   {"default", Json::Raw(attr.defaultJson)}});
}

Json DescribeConfig(const Config& config) {
    return Object({{"soc", config.soc},
                   {"inputs", List(config.parameters.inputs, DescribeParameter)},
                   {"outputs", List(config.parameters.outputs, DescribeParameter)}});
}

Json DescribeOperator(const Added& added) {
    const ops::OpDef definition = added.construct(added.name);
    for (const LateConfig& late : LateConfigs()) {
        if (std::string(late.op) == added.name) {
            ConfigsOf(late.op).push_back({late.soc, late.construct()});
        }
    }
    const auto& functions = gert::OpImplRegisterV2::Of(added.name);
    return Object({{"name", added.name},
                   {"place", added.place},
                   {"inputs", List(definition.inputs, DescribeParameter)},
                   {"outputs", List(definition.outputs, DescribeParameter)},
                   {"attrs", List(definition.DeclaredAttrs(), DescribeAttr)},
                   {"configs", List(ConfigsOf(added.name), DescribeConfig)},
                   {"value_inputs", List(functions.valueInputs)},
                   {"has_tiling", functions.tiling != nullptr}});
}

}  // namespace

bool AddOperator(const char* name, Place place, ops::OpDef (*construct)(const char*)) {
    AddedOperators().push_back({name, place, construct});
    return true;
}

bool AddConfig(const char* op, const char* soc, ops::OpAICoreConfig (*construct)()) {
    LateConfigs().push_back({op, soc, construct});
    return true;
}

Json DescribeOperators() { return List(AddedOperators(), DescribeOperator); }

}  // namespace tilescope::host

namespace gert {

OpImplRegisterV2& OpImplRegisterV2::Of(const char* op) {
    static std::map<std::string, OpImplRegisterV2> registered;
    return registered[op];
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
    valueInputs.insert(valueInputs.end(), inputs);
    return *this;
}

}  // namespace gert

namespace ops {

Parameters::Parameters() = default;
Parameters::Parameters(const Parameters& other) = default;
Parameters& Parameters::operator=(const Parameters& other) = default;
Parameters::~Parameters() = default;
OpParamDef& Parameters::Input(const char* name) { return tilescope::host::Named(inputs, name); }
OpParamDef& Parameters::Output(const char* name) { return tilescope::host::Named(outputs, name); }

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
    gert::OpImplRegisterV2::Of(op_).Tiling(function);
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc) { return AddConfig(soc, OpAICoreConfig()); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
    tilescope::host::ConfigsOf(op_).push_back({soc, config});
    return *this;
}

OpDef::OpDef(const char* name) : name_(name), core_(name) {}
OpDef::OpDef(const OpDef& other) = default;
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return tilescope::host::Named(attrs_, name); }

OpDef& OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
    gert::OpImplRegisterV2::Of(name_).InferShape(function);
    return *this;
}

}  // namespace ops
