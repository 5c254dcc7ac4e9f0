// What the driver's files share.
#pragma once

#include <istream>

#include "json.h"

namespace tilescope::host {

void WatchForDeath(int cpuSeconds);
void ReadCall(std::istream& request);
void ReadMatmulPlans(std::istream& request);

Json DescribeOperators();
Json DescribeKeys();
Json DescribeLayouts();
Json StoredLayouts();

}  // namespace tilescope::host
