#include "host/tiling_base.h"

ge::graphStatus Ops::Base::TilingBaseClass::DoTiling() {
    using Self = TilingBaseClass;
    const auto inTurn = [this](std::initializer_list<ge::graphStatus (Self::*)()> steps) {
        ge::graphStatus status = ge::GRAPH_SUCCESS;
        for (const auto step : steps) {
            status = status == ge::GRAPH_SUCCESS ? (this->*step)() : status;
        }
        return status;
    };
    ge::graphStatus status = inTurn({&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo});
    if (status != ge::GRAPH_SUCCESS) {
        return status;
    }
    if (!IsCapable()) {
        return ge::GRAPH_PARAM_INVALID;
    }
    status = inTurn({&Self::DoOpTiling, &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling});
    if (status == ge::GRAPH_SUCCESS) {
        context_->SetTilingKey(GetTilingKey(), {"", 0});
        DumpTilingInfo();
    }
    return status;
}

namespace tilescope::host::classes {

TilingRegistry& TilingRegistry::GetInstance() {
    static TilingRegistry registry;
    return registry;
}

bool TilingRegistry::Add(const std::string& op, int32_t priority, Factory factory) {
    return factories_[op].emplace(priority, factory).second;
}

ge::graphStatus TilingRegistry::DoTilingImpl(gert::TilingContext* context) {
    std::vector<int32_t> priorities;
    for (const auto& entry : factories_[context->GetNodeType()]) {
        priorities.push_back(entry.first);
    }
    return DoTilingImpl(context, priorities);
}

ge::graphStatus TilingRegistry::DoTilingImpl(gert::TilingContext* context, const std::vector<int32_t>& priorities) {
    const auto& factories = factories_[context->GetNodeType()];
    for (const int32_t priority : priorities) {
        if (const auto found = factories.find(priority); found != factories.end()) {
            const ge::graphStatus status = std::unique_ptr<TilingBaseClass>(found->second(context))->DoTiling();
            if (status != ge::GRAPH_PARAM_INVALID) {
                return status;
            }
        }
    }
    return ge::GRAPH_FAILED;
}

}  // namespace tilescope::host::classes
