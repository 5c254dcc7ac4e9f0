// Everything that an operator's host files may use. It is included first, and the vendor's headers are left empty.
#pragma once

// The vendor's headers bring these in, and operators rely on that.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "call_tiling_functions.h"
#include "context.h"
#include "graph.h"
#include "log.h"
#include "math_util.h"
#include "op_def.h"
#include "platform.h"
#include "registration.h"
#include "secure.h"
#include "shape_util.h"
#include "short_floats.h"
#include "template_key.h"
#include "tiling_base.h"
#include "tiling_data.h"
#include "tmp_size.h"

// The vendor's headers let these be named bare, and operators do so.
using std::map;     // NOLINT(misc-unused-using-decls)
using std::string;  // NOLINT(misc-unused-using-decls)
using std::vector;  // NOLINT(misc-unused-using-decls)
