// Template keys on the host: the parameters that a kernel declares, the combinations that are built, and the packing.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "report.h"
#include "template_constants.h"

namespace tilescope::host {

struct KeyValue {
    uint64_t value;

    template <typename T>
    KeyValue(T given) : value(static_cast<uint64_t>(given)) {}
};

// Its lists last only as long as the call that it is passed to.
struct KeyParameter {
    const char* name;
    const char* kind;  // "type", "code", "cores" or "uint"; "struct" and "none" are no part of the key
    uint32_t bits;
    std::initializer_list<KeyValue> values;
};

bool DeclareKey(std::initializer_list<KeyParameter> parameters);
void StartSelectingKeys();
int SelectKeys(std::initializer_list<KeyParameter> combination);
uint64_t EncodeKey(Place place, std::initializer_list<KeyValue> values);

}  // namespace tilescope::host

#define TILESCOPE_KEY_PARAMETER(name, kind, bits, ...) \
    ::tilescope::host::KeyParameter {                  \
        name, kind, bits, { __VA_ARGS__ }              \
    }

#define ASCENDC_TPL_DATATYPE_DECL(name, ...) TILESCOPE_KEY_PARAMETER(#name, "type", 8, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) TILESCOPE_KEY_PARAMETER(#name, "code", 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) TILESCOPE_KEY_PARAMETER(#name, "code", 1, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) TILESCOPE_KEY_PARAMETER(#name, "uint", bits, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) TILESCOPE_KEY_PARAMETER(#name, "code", 8, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) TILESCOPE_KEY_PARAMETER(#name, "cores", 8, __VA_ARGS__)

#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) TILESCOPE_KEY_PARAMETER(#name, "uint", 0, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_KERNEL_TYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) TILESCOPE_KEY_PARAMETER("", "cores", 0, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) TILESCOPE_KEY_PARAMETER("", "none", 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) TILESCOPE_KEY_PARAMETER(#__VA_ARGS__, "struct", 0, )

#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    [[maybe_unused]] static const bool tilescopeKeyDeclared = ::tilescope::host::DeclareKey({__VA_ARGS__})
// The vendor's build reads this list as text, so a comma, a semicolon or nothing may follow each combination.
#define ASCENDC_TPL_ARGS_SEL(...) +::tilescope::host::SelectKeys({__VA_ARGS__})
#define ASCENDC_TPL_SEL(...)                                        \
    [[maybe_unused]] static const bool tilescopeKeysSelected = [] { \
        ::tilescope::host::StartSelectingKeys();                    \
        __VA_ARGS__ + 0;                                            \
        return true;                                                \
    }()

#define GET_TPL_TILING_KEY(...) ::tilescope::host::EncodeKey({__FILE__, __LINE__}, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
