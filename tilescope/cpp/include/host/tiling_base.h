// Tilings written as classes, of which an operator registers several. The first that is capable does the work.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "math_util.h"
#include "registration.h"
#include "shape_util.h"

namespace Ops::Base {

struct AiCoreParams {
    uint64_t ubSize = 0;
    uint64_t blockDim = 0;
    uint64_t numBlocks = 0;
    uint64_t aicNum = 0;
    uint64_t l1Size = 0;
    uint64_t l0aSize = 0;
    uint64_t l0bSize = 0;
    uint64_t l0cSize = 0;
};

class TilingBaseClass {
  public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // GRAPH_PARAM_INVALID means that another class should be tried.
    ge::graphStatus DoTiling();

  protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual void DumpTilingInfo() {}

    gert::TilingContext* context_;
    std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
    uint32_t blockDim_ = 0;
    uint32_t numBlocks_ = 0;
    uint64_t workspaceSize_ = 0;
    uint64_t tilingKey_ = 0;
    AiCoreParams aicoreParams_;
};

}  // namespace Ops::Base

namespace tilescope::host::classes {

class TilingRegistry {
  public:
    using Factory = Ops::Base::TilingBaseClass* (*)(gert::TilingContext*);

    static TilingRegistry& GetInstance();
    bool Add(const std::string& op, int32_t priority, Factory factory);
    ge::graphStatus DoTilingImpl(gert::TilingContext* context);
    ge::graphStatus DoTilingImpl(gert::TilingContext* context, const std::vector<int32_t>& priorities);

  private:
    std::map<std::string, std::map<int32_t, Factory>> factories_;
};

using Ops::Base::AiCoreParams;
using Ops::Base::EnsureNotScalar;
using Ops::Base::IsRegbaseSocVersion;
using Ops::Base::TilingBaseClass;

}  // namespace tilescope::host::classes

// Each repository has these under a namespace of its own.
#define TILESCOPE_REPOSITORY(name)            \
    namespace Ops::name::OpTiling {           \
    using namespace tilescope::host::classes; \
    }                                         \
    namespace Ops::name::Optiling {           \
    using namespace tilescope::host::classes; \
    }
TILESCOPE_REPOSITORY(Math)
TILESCOPE_REPOSITORY(NN)
TILESCOPE_REPOSITORY(Cv)
TILESCOPE_REPOSITORY(Transformer)
#undef TILESCOPE_REPOSITORY

#define REGISTER_TILING_TEMPLATE(op, Class, priority)                           \
    [[maybe_unused]] static const bool TILESCOPE_UNIQUE(tilescopeTilingClass) = \
        ::tilescope::host::classes::TilingRegistry::GetInstance().Add(          \
            op, priority,                                                       \
            [](::gert::TilingContext* context) -> ::Ops::Base::TilingBaseClass* { return new Class(context); })
#define REGISTER_OPS_TILING_TEMPLATE(op, Class, priority) REGISTER_TILING_TEMPLATE(#op, Class, priority)
