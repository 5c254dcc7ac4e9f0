// The bounds-checked C library functions that CANN code uses.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "layout.h"

using errno_t = int;

#define EOK 0

inline errno_t memset_s(void* to, size_t capacity, int value, size_t count) {
    if (to == nullptr) {
        return EINVAL;
    }
    std::memset(to, value, count < capacity ? count : capacity);
    return capacity == 0 || count > capacity ? ERANGE : EOK;
}

inline errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count) {
    if (to == nullptr || from == nullptr) {
        return EINVAL;
    }
    if (capacity == 0 || count > capacity) {
        return ERANGE;
    }
    std::memmove(to, from, count);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count) {
    return memmove_s(to, capacity, from, count);
}

// Copying a struct is one way to write the tiling data.
template <typename T, typename = std::enable_if_t<std::is_class_v<T>>>
errno_t memcpy_s(void* to, size_t capacity, const T* from, size_t count) {
    static_cast<void>(tilescope::host::announced<T>);
    tilescope::host::StoredAt<T>(to);
    return memmove_s(to, capacity, from, count);
}

inline errno_t strcpy_s(char* to, size_t capacity, const char* from) {
    return from == nullptr ? EINVAL : memmove_s(to, capacity, from, std::strlen(from) + 1);
}

inline errno_t strcat_s(char* to, size_t capacity, const char* from) {
    const size_t used = to == nullptr ? capacity : strnlen(to, capacity);
    return used == capacity ? EINVAL : strcpy_s(to + used, capacity - used, from);
}

template <typename... Values>
int sprintf_s(char* to, size_t capacity, const char* format, Values... values) {
    const int length = std::snprintf(to, capacity, format, values...);
    return static_cast<size_t>(length) < capacity ? length : -1;
}

template <typename... Values>
int snprintf_s(char* to, size_t capacity, size_t count, const char* format, Values... values) {
    return sprintf_s(to, count < capacity ? count + 1 : capacity, format, values...);
}
