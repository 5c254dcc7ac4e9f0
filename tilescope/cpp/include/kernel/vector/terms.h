// What the device's rules ask of one vector call, beyond its operands. The runtime's rules/ hold it to them.
#ifndef TILESCOPE_KERNEL_TERMS_H
#define TILESCOPE_KERNEL_TERMS_H

#include <cstdint>
#include <type_traits>

#include "../../host/scratch_sizes.h"
#include "../core/refusals.h"
#include "../core/runtime_calls.h"

namespace tilescope {

struct Terms {
    const char* form = "";  // as rules/calls.csv names it
    scratch::InPlace in_place = scratch::kAllowed;
    const Operand* shared = nullptr;  // without it, the call takes what UB is left
    scratch::Size need{};
    scratch::Size need_on_950{0, 0};
    const scratch::Formula* formula = nullptr;  // of an element-wise call, in place of those two
    bool reuses_source = false;
};

constexpr scratch::Size kUnknownSize{-1};

inline Terms TermsOf(const scratch::Formula& formula, const Operand* shared, bool reuses_source = false,
                     const char* form = "") {
    return {form, formula.in_place, shared, {}, {}, &formula, reuses_source};
}

inline Call With(Call call, const Terms& terms) {
    call.terms = &terms;
    return call;
}

// A documented demand on a call's arguments. `broken` finishes a sentence that begins with the call's name.
void BreaksDemand(const Call& call, const char* broken);
void NoteHf32(const Call& call);
inline void Demand(const Call& call, bool holds, const char* broken) {
    if (!holds) {
        BreaksDemand(call, broken);
    }
}

// The first template argument of a call with a scalar, where the kernel names none.
struct Deduced {};

// On the device T is deduced from the scalar too, unless it is named. The 950 converts the scalars of some calls.
template <typename T, typename Named, bool converts_on_950>
struct ScalarOf {
    T value;

    template <typename Given, typename = std::enable_if_t<std::is_convertible_v<Given, T>>>
    ScalarOf(Given given) : value(given) {
        if constexpr (std::is_same_v<Named, Deduced> && kTypeOf<Given> != kTypeOf<T> &&
                      kTypeOf<Given> != Type::kOther) {
            converts_on_950 ? refused::older_scalar_type() : refused::scalar_type();
        }
    }
};
template <typename T, typename Named>
using ScalarArgument = Same<ScalarOf<T, Named, true>>;
template <typename T, typename Named>
using ExactScalar = Same<ScalarOf<T, Named, false>>;
template <typename T>
struct ScalarFor {  // without a comma, so that it can pass through macros
    template <typename Named>
    using Given = ScalarArgument<T, Named>;
};

}  // namespace tilescope

#define TILESCOPE_UNWRAP(...) __VA_ARGS__

// Declares a call with and without a shared buffer between `before` and `after`. Its body has `shared`, for its Terms.
#define TILESCOPE_WITH_OR_WITHOUT_BUFFER(Name, head, before, after, ...)                                    \
    template <TILESCOPE_UNWRAP head>                                                                        \
    void Name(TILESCOPE_UNWRAP before, TILESCOPE_UNWRAP after, TILESCOPE_SITE) {                            \
        const ::tilescope::Operand* const shared = nullptr;                                                 \
        __VA_ARGS__;                                                                                        \
    }                                                                                                       \
    template <TILESCOPE_UNWRAP head>                                                                        \
    void Name(TILESCOPE_UNWRAP before, const LocalTensor<uint8_t>& sharedTmpBuffer, TILESCOPE_UNWRAP after, \
              TILESCOPE_SITE) {                                                                             \
        const ::tilescope::Operand* const shared = &sharedTmpBuffer;                                        \
        __VA_ARGS__;                                                                                        \
    }

// The call in progress, on these Terms. They last until the end of the statement.
#define TILESCOPE_CALL_ON(...) ::tilescope::With(TILESCOPE_CALL, ::tilescope::Terms{__VA_ARGS__})
#define TILESCOPE_NAMED typename Named = ::tilescope::Deduced
#define TILESCOPE_SCALAR typename ::tilescope::ScalarFor<T>::template Given<Named>

#endif
