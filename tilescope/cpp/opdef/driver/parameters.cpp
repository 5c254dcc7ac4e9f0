// The calls that declare one input, output or attribute.
#include "host/op_def.h"
#include "json.h"

namespace ops {

using tilescope::host::Json;
using tilescope::host::List;

OpParamDef::OpParamDef(const char* name) : name(name) {}

OpParamDef& OpParamDef::ParamType(Option given) {
    option = given;
    return *this;
}

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& given) {
    types = given;
    return *this;
}

OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& given) {
    anyType = true;
    return DataType(given);
}

OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& given) {
    formats = given;
    return *this;
}

OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& given) {
    anyFormat = true;
    return Format(given);
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
    followed = input;
    follows = what;
    return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option given, DependScope /*scope*/) {
    valuesRead = given != IGNORE;
    return *this;
}

OpParamDef& OpParamDef::Scalar() {
    scalar = true;
    return *this;
}

OpParamDef& OpParamDef::OutputShapeDependOnCompute() {
    shapeComputed = true;
    return *this;
}

OpParamDef& OpParamDef::Comment(const char* text) {
    comment = text;
    return *this;
}

OpParamDef& OpParamDef::InitValue(uint64_t value) { return InitValue(ScalarVar(ScalarType::UINT64, value)); }

OpParamDef& OpParamDef::InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>{value}); }

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) {
    firstValues.clear();
    for (const ScalarVar& each : values) {
        firstValues.push_back(each.value);
    }
    return *this;
}

OpAttrDef::OpAttrDef(const char* name) : name(name) {}

OpAttrDef& OpAttrDef::Is(const char* given) {
    kind = given;
    return *this;
}

OpAttrDef& OpAttrDef::AttrType(Option given) {
    option = given;
    return *this;
}

OpAttrDef& OpAttrDef::Comment(const char* text) {
    comment = text;
    return *this;
}

OpAttrDef& OpAttrDef::Bool(bool value) {
    defaultJson = Json(value).text;
    return Bool();
}

OpAttrDef& OpAttrDef::Float(float value) {
    defaultJson = Json(value).text;
    return Float();
}

OpAttrDef& OpAttrDef::Int(int64_t value) {
    defaultJson = Json(value).text;
    return Int();
}

OpAttrDef& OpAttrDef::String(const char* value) {
    defaultJson = Json(value).text;
    return String();
}

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& value) {
    defaultJson = List(value).text;
    return ListBool();
}

OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& value) {
    defaultJson = List(value).text;
    return ListFloat();
}

OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& value) {
    defaultJson = List(value).text;
    return ListInt();
}

OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& value) {
    defaultJson = List(value, [](const auto& row) { return List(row); }).text;
    return ListListInt();
}

}  // namespace ops
