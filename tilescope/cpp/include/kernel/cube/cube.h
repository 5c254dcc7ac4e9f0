// Ascend C for Cube cores. Only a kernel that names some of it gets this header.
#ifndef TILESCOPE_KERNEL_CUBE_H
#define TILESCOPE_KERNEL_CUBE_H

#include "../core/language.h"
#include "../core/scalars.h"
#include "earlier_forms.h"
#include "loads.h"
#include "mmad.h"

// One build serves both kinds of core, unless the kernel needs a constant here: see build/core_kinds.py.
#undef ASCEND_IS_AIC
#undef ASCEND_IS_AIV
#undef ASCEND_IS_NOT_AIC
#undef ASCEND_IS_NOT_AIV
#ifdef TILESCOPE_ON_CUBE
#define ASCEND_IS_AIC constexpr(TILESCOPE_ON_CUBE)
#define ASCEND_IS_AIV constexpr(!TILESCOPE_ON_CUBE)
#else
#define TILESCOPE_ON_CUBE ::tilescope::OnCube()
#define ASCEND_IS_AIC (TILESCOPE_ON_CUBE)
#define ASCEND_IS_AIV (!TILESCOPE_ON_CUBE)
#endif
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define g_coreType (TILESCOPE_ON_CUBE ? ::AscendC::AIC : ::AscendC::AIV)

using AscendC::GetSysWorkSpacePtr;  // NOLINT(misc-unused-using-decls)

#endif
