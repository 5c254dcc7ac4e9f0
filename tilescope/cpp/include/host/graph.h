// What a host says to the graph engine. It has no bearing on a tiling, so it is compiled and never called.
#pragma once

#include <cstdint>
#include <string>

#include "shape.h"

namespace ge {

class TensorDesc {
  public:
    Shape GetShape() const { return {}; }
    Shape GetOriginShape() const { return {}; }
    DataType GetDataType() const { return DT_FLOAT; }
    Format GetFormat() const { return FORMAT_ND; }
    Format GetOriginFormat() const { return FORMAT_ND; }
};

class Operator {
  public:
    TensorDesc GetInputDesc(uint32_t /*index*/) const { return {}; }
    TensorDesc GetOutputDesc(uint32_t /*index*/) const { return {}; }
    TensorDesc GetInputDescByName(const char* /*name*/) const { return {}; }
    TensorDesc GetOutputDescByName(const char* /*name*/) const { return {}; }
    size_t GetInputsSize() const { return 0; }
    size_t GetOutputsSize() const { return 0; }
    template <typename Name, typename Value>
    graphStatus GetAttr(const Name& /*name*/, Value& /*value*/) const {
        return GRAPH_FAILED;
    }
};

}  // namespace ge

namespace tilescope::host {

struct GraphPrototype {
    constexpr GraphPrototype Next() const { return {}; }
};

}  // namespace tilescope::host
