// An operator's prototype. Its constructor runs, and the driver reads what it declared.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "registration.h"

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

struct OpCheckFuncHelper {
    OpCheckFuncHelper(const char* /*check*/, const char* /*op*/, OP_CHECK_FUNC /*function*/) {}
};
}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"

// A call that only steers the vendor's build.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TILESCOPE_IGNORED(Class, Name)            \
    template <typename... Arguments>              \
    Class& Name(const Arguments&... /*unused*/) { \
        return *this;                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace ops {

enum Option : uint8_t { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType : uint8_t { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope : uint8_t { ALL, TILING };
enum class FormatCheckOption : uint8_t { DEFAULT, STRICT };
enum class CommentSection : uint8_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint8_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    double value;

    template <typename Number>
    ScalarVar(ScalarType /*type*/, Number number) : value(static_cast<double>(number)) {}
};

class OpParamDef {
  public:
    std::string name;
    std::string comment;
    Option option = REQUIRED;
    std::vector<ge::DataType> types;
    std::vector<ge::Format> formats;
    bool anyType = false;  // each of `types` goes with every column, and not with one
    bool anyFormat = false;
    bool valuesRead = false;
    bool scalar = false;
    bool shapeComputed = false;
    std::string followed;
    FollowType follows = FollowType::ALL;
    std::vector<double> firstValues;

    explicit OpParamDef(const char* name);
    OpParamDef& ParamType(Option given);
    OpParamDef& DataType(const std::vector<ge::DataType>& given);
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& given);
    OpParamDef& Format(const std::vector<ge::Format>& given);
    OpParamDef& FormatList(const std::vector<ge::Format>& given);
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& ValueDepend(Option given, DependScope scope = DependScope::ALL);
    OpParamDef& Scalar();
    OpParamDef& OutputShapeDependOnCompute();
    OpParamDef& Comment(const char* text);
    OpParamDef& InitValue(uint64_t value);
    OpParamDef& InitValue(const ScalarVar& value);
    OpParamDef& InitValue(const std::vector<ScalarVar>& values);
    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*formats*/) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>& /*formats*/) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>& /*types*/) { return *this; }
    TILESCOPE_IGNORED(OpParamDef, AutoContiguous)
    TILESCOPE_IGNORED(OpParamDef, IgnoreContiguous)
    TILESCOPE_IGNORED(OpParamDef, ScalarList)
    TILESCOPE_IGNORED(OpParamDef, To)
    TILESCOPE_IGNORED(OpParamDef, Version)
};

class OpAttrDef {
  public:
    std::string name;
    std::string comment;
    std::string kind = "Int";
    std::string defaultJson = "null";
    Option option = REQUIRED;

    explicit OpAttrDef(const char* name);
    OpAttrDef& AttrType(Option given);
    OpAttrDef& Comment(const char* text);
    OpAttrDef& Bool() { return Is("Bool"); }
    OpAttrDef& Float() { return Is("Float"); }
    OpAttrDef& Int() { return Is("Int"); }
    OpAttrDef& String() { return Is("String"); }
    OpAttrDef& ListBool() { return Is("ListBool"); }
    OpAttrDef& ListFloat() { return Is("ListFloat"); }
    OpAttrDef& ListInt() { return Is("ListInt"); }
    OpAttrDef& ListListInt() { return Is("ListListInt"); }
    OpAttrDef& Bool(bool value);
    OpAttrDef& Float(float value);
    OpAttrDef& Int(int64_t value);
    OpAttrDef& String(const char* value);
    OpAttrDef& ListBool(const std::vector<bool>& value);
    OpAttrDef& ListFloat(const std::vector<float>& value);
    OpAttrDef& ListInt(const std::vector<int64_t>& value);
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value);
    bool IsRequired() const { return option == REQUIRED; }
    TILESCOPE_IGNORED(OpAttrDef, Version)

  private:
    OpAttrDef& Is(const char* given);
};

// Inputs and outputs. An OpDef has them, and a chip's configuration may declare some of them anew.
class Parameters {
  public:
    std::deque<OpParamDef> inputs;
    std::deque<OpParamDef> outputs;

    Parameters();
    Parameters(const Parameters& other);
    Parameters& operator=(const Parameters& other);
    ~Parameters();
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
};

class OpAICoreConfig : public Parameters {
  public:
    OpAICoreConfig(const char* /*soc*/ = "") {}
    TILESCOPE_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
    TILESCOPE_IGNORED(OpAICoreConfig, DynamicFormatFlag)
    TILESCOPE_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
    TILESCOPE_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
    TILESCOPE_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
    TILESCOPE_IGNORED(OpAICoreConfig, PrecisionReduceFlag)
    TILESCOPE_IGNORED(OpAICoreConfig, ExtendCfgInfo)
};

class OpAICoreDef {
  public:
    explicit OpAICoreDef(const char* op) : op_(op) {}
    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
    OpAICoreDef& AddConfig(const char* soc);
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config);
    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    TILESCOPE_IGNORED(OpAICoreDef, LaunchWithZeroEleOutputTensors)
    TILESCOPE_IGNORED(OpAICoreDef, SetCheckSupport)
    TILESCOPE_IGNORED(OpAICoreDef, SetOpSelectFormat)
    TILESCOPE_IGNORED(OpAICoreDef, SetOpSpecInfo)
    TILESCOPE_IGNORED(OpAICoreDef, SetOpSupportInfo)
    TILESCOPE_IGNORED(OpAICoreDef, SetParamGeneralize)

  private:
    const char* op_;
};

// An implementation for the AI CPU or the host's, which Tilescope does not run.
struct OpCpuDef {
    TILESCOPE_IGNORED(OpCpuDef, ComputeCost)
    TILESCOPE_IGNORED(OpCpuDef, Engine)
    TILESCOPE_IGNORED(OpCpuDef, ExtendCfgInfo)
    TILESCOPE_IGNORED(OpCpuDef, FlagAsync)
    TILESCOPE_IGNORED(OpCpuDef, FlagPartial)
    TILESCOPE_IGNORED(OpCpuDef, FunctionName)
    TILESCOPE_IGNORED(OpCpuDef, KernelSo)
    TILESCOPE_IGNORED(OpCpuDef, OpKernelLib)
    TILESCOPE_IGNORED(OpCpuDef, UserDefined)
};

class OpDef : public Parameters {
  public:
    explicit OpDef(const char* name);
    OpDef(const OpDef& other);
    OpDef& operator=(const OpDef& other) = delete;
    ~OpDef();
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return core_; }
    OpCpuDef AICPU() { return {}; }
    OpCpuDef HostCPU() { return {}; }
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
    OpDef& SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc /*function*/) { return *this; }
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc /*function*/) { return *this; }
    TILESCOPE_IGNORED(OpDef, Comment)
    TILESCOPE_IGNORED(OpDef, EnableFallBack)
    TILESCOPE_IGNORED(OpDef, FormatMatchMode)

    const std::deque<OpAttrDef>& DeclaredAttrs() const { return attrs_; }

  private:
    const char* name_;
    std::deque<OpAttrDef> attrs_;
    OpAICoreDef core_;
};

}  // namespace ops

#undef TILESCOPE_IGNORED

namespace tilescope::host {
// The constructor runs later, when every constant that it may use has its value.
bool AddOperator(const char* name, Place place, ops::OpDef (*construct)(const char*));
bool AddConfig(const char* op, const char* soc, ops::OpAICoreConfig (*construct)());
}  // namespace tilescope::host

#define TILESCOPE_ADD_OPERATOR(op, ...)                                                                      \
    [[maybe_unused]] static const bool TILESCOPE_UNIQUE(tilescopeOperator) = ::tilescope::host::AddOperator( \
        #op, {__FILE__, __LINE__}, [](const char* name) -> ::ops::OpDef { return op(name); })
#define OP_ADD(...) TILESCOPE_ADD_OPERATOR(__VA_ARGS__, )

#define REGISTER_OP_AICORE_CONFIG(op, soc, function)                       \
    [[maybe_unused]] static const bool TILESCOPE_UNIQUE(tilescopeConfig) = \
        ::tilescope::host::AddConfig(#op, #soc, function)
