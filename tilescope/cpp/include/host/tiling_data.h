// The buffer that a tiling fills, and the macros that declare a struct for it.
#pragma once

#include <cstring>
#include <string>

#include "layout.h"
#include "report.h"
#include "types.h"

namespace gert {

class TilingData {
  public:
    static constexpr size_t kCapacity = size_t{1} << 18U;

    size_t GetCapacity() const { return kCapacity; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_; }
    const void* GetData() const { return bytes_; }

    void* Expand(size_t count) {
        if (size_ > kCapacity || count > kCapacity - size_) {
            return nullptr;
        }
        size_ += count;
        return bytes_ + size_ - count;
    }

    template <typename T>
    ge::graphStatus Append(const T* items, size_t count) {
        void* end = Expand(sizeof(T) * count);
        if (end == nullptr) {
            return ge::GRAPH_FAILED;
        }
        tilescope::host::StoredAt<T>(end);
        std::memcpy(end, items, sizeof(T) * count);
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T& item) {
        return Append(&item, 1);
    }

  private:
    size_t size_ = 0;
    alignas(16) unsigned char bytes_[kCapacity] = {};
};

}  // namespace gert

namespace tilescope::host {

void Narrowed(Place place, const char* field, long double given, long double kept, size_t bits);

// A setter's argument. It remembers what the caller passed, so that a value too wide for its field is seen.
template <typename Field>
struct FieldValue {
    Field value;
    long double given = 0;
    bool fits = true;
    Place place;

    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, Field>>>
    FieldValue(T passed, Place place = Place::OfCaller()) : value(static_cast<Field>(passed)), place(place) {
        if constexpr (std::is_integral_v<T> && std::is_integral_v<Field> && !std::is_same_v<Field, bool> &&
                      sizeof(T) > sizeof(Field)) {
            // Either sign will do: -1 in an unsigned field is a usual way to say "none".
            given = static_cast<long double>(passed);
            const auto span = static_cast<long double>(uint64_t{1} << (8 * sizeof(Field)));
            fits = given >= -span / 2 && given < (std::is_signed_v<Field> ? span / 2 : span);
        }
    }

    Field Checked(const char* name) const {
        if (!fits) {
            Narrowed(place, name, given, static_cast<long double>(value), 8 * sizeof(Field));
        }
        return value;
    }
};

template <typename Self>
struct alignas(8) DeclaredTiling {
    // After SetDataPtr, the setters are meant to write to the buffer. Here it is filled once they are done.
    static inline const DeclaredTiling* bound = nullptr;
    static inline void* boundBuffer = nullptr;
    void SetDataPtr(void* buffer) {
        bound = this;
        boundBuffer = buffer;
    }
    ~DeclaredTiling() {
        GetDataSize();
        bound = bound == this ? nullptr : bound;
    }

    size_t GetDataSize() const {
        if (bound == this) {
            SaveToBuffer(boundBuffer, sizeof(Self));
        }
        return sizeof(Self);
    }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (sizeof(Self) <= capacity) {
            StoredAt<Self>(buffer);
            std::memcpy(buffer, static_cast<const void*>(this), sizeof(Self));
        }
    }
};

}  // namespace tilescope::host

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define BEGIN_TILING_DATA_DEF(name)                                                                                    \
    struct name;                                                                                                       \
    inline const bool tilescopeDeclared##name = ::tilescope::host::Announce(::tilescope::host::LayoutOf<name>(), "-"); \
    struct name : ::tilescope::host::DeclaredTiling<name> {
#define TILING_DATA_FIELD_DEF(type, name)                                                                         \
    type name = {};                                                                                               \
    void set_##name(::tilescope::host::FieldValue<type> tilescopeValue) { name = tilescopeValue.Checked(#name); } \
    type get_##name() const { return name; }

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                                    \
    type name[count] = {};                                                                              \
    void set_##name(const type* tilescopeValues) { std::memmove(name, tilescopeValues, sizeof(name)); } \
    type* get_##name() const { return const_cast<type*>(name); }

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(op, name)          \
    inline const bool tilescopeRegistered##op##name = \
        ::tilescope::host::Announce(::tilescope::host::LayoutOf<name>(), #op);
// NOLINTEND(bugprone-macro-parentheses)
