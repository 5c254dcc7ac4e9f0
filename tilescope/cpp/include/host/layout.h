// Finds the fields of a tiling struct. C++ cannot list a struct's members, but it can be asked whether one exists,
// so Tilescope gathers likely names from the operator's text and the compiler keeps those that are real.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

namespace tilescope::host {

struct Layout;

struct Member {
    const char* name;
    size_t offset;
    char kind;  // as NumPy has them: b, i, u or f. It is V for a struct, and ? for anything else
    size_t itemBytes;
    size_t rank;
    size_t shape[8];
    const Layout* inner;
};

// `signature` is that of a function template, and so holds the name of the struct.
Layout* NewLayout(const char* signature, size_t bytes);
void AddMember(Layout* layout, const Member& member);
// Says that a struct was written to the tiling data at this address. Any other address is ignored.
void Stored(const Layout* layout, const void* address);
// Lists a struct in the operator's description. `owner` is what a macro registered it for, or empty.
bool Announce(const Layout* layout, const char* owner);

// Defined for each operator, as a TILESCOPE_TRY_MEMBER for each likely name.
template <typename T>
void AddMembers(Layout* layout);

template <typename T>
const Layout* LayoutOf() {
    static const Layout* const layout = [](const char* signature) {
        Layout* made = NewLayout(signature, sizeof(T));
        if constexpr (std::is_class_v<T>) {
            AddMembers<T>(made);
        }
        return made;
    }(__PRETTY_FUNCTION__);
    return layout;
}

// Merely naming this in a function announces the struct when the program starts.
template <typename T>
inline const bool announced = Announce(LayoutOf<T>(), "");

template <typename T>
void StoredAt(const void* address) {
    if constexpr (std::is_class_v<T>) {
        Stored(LayoutOf<std::remove_cv_t<T>>(), address);
    }
}

template <typename T>
struct Item {
    static void Describe(Member& member) {
        member.itemBytes = sizeof(T);
        if constexpr (std::is_enum_v<T>) {
            Item<std::underlying_type_t<T>>::Describe(member);
        } else if constexpr (std::is_same_v<T, bool>) {
            member.kind = 'b';
        } else if constexpr (std::is_floating_point_v<T>) {
            member.kind = 'f';
        } else if constexpr (std::is_integral_v<T>) {
            member.kind = std::is_signed_v<T> ? 'i' : 'u';
        } else if constexpr (std::is_class_v<T>) {
            member.kind = 'V';
            member.inner = LayoutOf<T>();
        }
    }
};

template <typename T, size_t N>
struct Item<T[N]> {
    static void Describe(Member& member) {
        member.shape[member.rank++] = N;
        Item<T>::Describe(member);
    }
};

template <typename T, size_t N>
struct Item<std::array<T, N>> : Item<T[N]> {};

template <typename T, typename Field, typename Owner>
std::enable_if_t<!std::is_function_v<Field>> Found(Layout* layout, const char* name, Field Owner::* field) {
    alignas(T) static char storage[sizeof(T)];
    const auto* address = reinterpret_cast<const volatile char*>(&(reinterpret_cast<T*>(storage)->*field));
    Member member{name, static_cast<size_t>(address - storage), '?', 0, 0, {}, nullptr};
    Item<std::remove_cv_t<Field>>::Describe(member);
    AddMember(layout, member);
}

}  // namespace tilescope::host

// Declares TryMember_<name><T>(layout, 0), which adds the member if T has it and otherwise does nothing.
#define TILESCOPE_TRY_MEMBER(name)                                                                             \
    template <typename TilescopeT>                                                                             \
    auto TryMember_##name(Layout* layout, int) -> decltype(Found<TilescopeT>(layout, "", &TilescopeT::name)) { \
        Found<TilescopeT>(layout, #name, &TilescopeT::name);                                                   \
    }                                                                                                          \
    template <typename TilescopeT>                                                                             \
    void TryMember_##name(Layout*, long) {}
