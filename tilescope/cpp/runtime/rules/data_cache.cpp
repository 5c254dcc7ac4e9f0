#include "data_cache.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "../machine/core.h"
#include "../record/recorder.h"

namespace tilescope {
namespace {

constexpr int64_t kLineBytes = 64;
constexpr int64_t kLines = 512;
// Which line a device pushes out is not documented, so each is followed until the cache has been refilled many times.
constexpr int64_t kLinesFollowed = 32 * kLines;

struct CacheLine {
    uintptr_t address = 0;
    uint64_t dirty = 0;   // a bit for each byte
    int site = -1;        // of the last store, or else of the read that filled it
    int64_t used_at = 0;  // a count of fills
    std::array<uint8_t, kLineBytes> held;
};

struct Cache {
    std::map<uintptr_t, CacheLine> lines;
    std::array<CacheLine*, kLines> shortcuts{};
    int64_t fills = 0;
    AddressRange dirty{UINTPTR_MAX, 0};  // no line outside is

    CacheLine*& ShortcutTo(uintptr_t address) { return shortcuts[address / kLineBytes % kLines]; }

    // A new one has no address yet.
    CacheLine& LineAt(uintptr_t address) {
        CacheLine*& line = ShortcutTo(address);
        if (line == nullptr || line->address != address) {
            ForgetOldLines();
            line = &lines.try_emplace(lines.end(), address)->second;
        }
        return *line;
    }

    CacheLine* Find(uintptr_t address) {
        if (CacheLine* line = ShortcutTo(address); line != nullptr && line->address == address) {
            return line;
        }
        const auto entry = lines.find(address);
        return entry == lines.end() ? nullptr : &entry->second;
    }

    void ForgetOldLines() {
        if (lines.size() > 2 * kLinesFollowed) {
            for (auto entry = lines.begin(); entry != lines.end();) {
                entry = fills - entry->second.used_at > kLinesFollowed ? lines.erase(entry) : std::next(entry);
            }
            shortcuts = {};
        }
    }

    // Once a whole cache of other lines has come, the harm depends on whether this one was pushed out.
    bool IsRecent(const CacheLine& line) const { return fills - line.used_at < kLines; }

    void Blame(Fault& fault, const CacheLine& line, int other_site) const {
        const bool is_recent = IsRecent(line);
        if (fault.other_site < 0 || is_recent) {
            fault.severity = is_recent ? "error" : "warning";
        }
        fault.other_site = fault.other_site < 0 ? other_site : fault.other_site;
    }
};

std::map<int64_t, Cache> caches;  // of the cores that are running
std::map<int64_t, Cache> caches_of_threads;

// The bits of a line's bytes that lie in a range.
uint64_t BytesOf(uintptr_t line, AddressRange range) {
    const uint64_t first = std::max(range.start, line) - line;
    const uint64_t count = std::min(range.stop, line + kLineBytes) - line - first;
    return (count == kLineBytes ? UINT64_MAX : (uint64_t{1} << count) - 1) << first;
}

AddressRange InsideOf(Spot spot, int64_t bytes) {
    const auto at = [&](int64_t offset) {
        return reinterpret_cast<uintptr_t>(spot.tensor->address) + std::clamp<int64_t>(offset, 0, spot.tensor->bytes);
    };
    return {at(spot.offset), at(spot.offset + bytes)};
}

void CheckWrittenBack(int site, int64_t owner, const Cache& cache, AddressRange range, bool writes) {
    const uintptr_t start = std::max(range.start, cache.dirty.start) / kLineBytes * kLineBytes;
    const uintptr_t stop = std::min(range.stop, cache.dirty.stop);
    for (auto entry = start < stop ? cache.lines.lower_bound(start) : cache.lines.end();
         entry != cache.lines.end() && entry->first < stop; ++entry) {
        const auto& [at, line] = *entry;
        if ((line.dirty & (writes ? UINT64_MAX : BytesOf(at, range))) == 0) {
            continue;
        }
        Fault& fault =
            Report(writes ? "cache_overwrites" : "cache_not_written_back", line.site, "What ", OperationAt(line.site),
                   " stores may still be in the cache when ", OperationAt(site), " at {other} ",
                   writes ? "writes to the same line" : "reads it", owner == core->number ? "." : " on another core.");
        cache.Blame(fault, line, site);
    }
}

bool IsConstant(const Tensor& tensor) { return tensor.data != nullptr && tensor.is_output == 0 && !tensor.stored_to; }

void FillLine(Cache& cache, CacheLine& line, uintptr_t at, int site, Spot spot) {
    const auto* memory = reinterpret_cast<const uint8_t*>(at);
    line = {at, 0, site, ++cache.fills, {}};
    std::memcpy(line.held.data(), memory,
                std::min<int64_t>(kLineBytes, spot.tensor->address + spot.tensor->bytes - memory));
}

bool IsStale(const CacheLine& line, uint64_t bytes) {
    for (uint64_t left = bytes & ~line.dirty; left != 0; left &= left - 1) {
        if (const int byte = __builtin_ctzll(left);
            line.held[byte] != reinterpret_cast<const uint8_t*>(line.address)[byte]) {
            return true;
        }
    }
    return false;
}

void UseLine(int site, Cache& cache, uintptr_t at, Spot spot, AddressRange range, bool writes) {
    CacheLine& line = cache.LineAt(at);
    if (line.address != at || (writes && !cache.IsRecent(line))) {
        FillLine(cache, line, at, site, spot);
    }
    if (writes) {
        line.dirty |= BytesOf(at, range);
        line.site = site;
        cache.dirty = {std::min(cache.dirty.start, at), std::max(cache.dirty.stop, at + kLineBytes)};
    } else if (spot.tensor->stored_to && IsStale(line, BytesOf(at, range))) {
        Fault& fault = Report("cache_stale", site, OperationAt(site), " reads bytes that have changed since ",
                              OperationAt(line.site), " at {other} brought their line into the cache.");
        cache.Blame(fault, line, line.site);
    }
    line.used_at = cache.IsRecent(line) ? cache.fills : line.used_at;
}

}  // namespace

void ThroughCache(int site, Spot spot, int64_t bytes, bool writes) {
    const Tensor& tensor = *spot.tensor;
    if (!WithValues() || IsConstant(tensor)) {
        return;
    }
    const AddressRange range = InsideOf(spot, bytes);
    if (!writes && tensor.stored_to) {
        for (auto& [owner, cache] : caches) {
            if (owner != core->number) {
                CheckWrittenBack(site, owner, cache, range, false);
            }
        }
    }
    Cache& own = caches[core->number];
    for (uintptr_t at = range.start / kLineBytes * kLineBytes; range.start < range.stop && at < range.stop;
         at += kLineBytes) {
        UseLine(site, own, at, spot, range, writes);
    }
}

// Their stores go straight out. A line's dirty bytes are those that they have stored, and so see rightly.
void ThroughCacheOfThreads(int site, Spot spot, int64_t bytes, bool writes) {
    if (IsConstant(*spot.tensor) || (writes && caches_of_threads.empty())) {
        return;
    }
    Cache& cache = caches_of_threads[core->number];
    const AddressRange range = InsideOf(spot, bytes);
    for (uintptr_t at = range.start / kLineBytes * kLineBytes; at < range.stop; at += kLineBytes) {
        CacheLine* line = writes ? cache.Find(at) : &cache.LineAt(at);
        if (line != nullptr && line->address != at) {
            FillLine(cache, *line, at, site, spot);
        }
        if (line != nullptr && writes) {
            line->dirty |= BytesOf(at, range);
        } else if (line != nullptr && IsStale(*line, BytesOf(at, range))) {
            Fault& fault = Report("thread_cache_stale", site, "A thread reads bytes that have changed since {other} ",
                                  "brought their line into the cache.");
            fault.other_site = fault.other_site < 0 ? line->site : fault.other_site;
        }
    }
}

void PastCaches(int site, Spot spot, int64_t bytes, bool writes) {
    if (caches.empty() || spot.tensor == nullptr || !spot.tensor->stored_to) {
        return;
    }
    const AddressRange range = InsideOf(spot, bytes);
    for (auto& [owner, cache] : caches) {
        if (range.start < range.stop && (!writes || owner == core->number)) {  // between cores, that is a race
            CheckWrittenBack(site, owner, cache, range, writes);
        }
    }
}

void CleanCacheLine(const void* address) {
    const uintptr_t at = reinterpret_cast<uintptr_t>(address) / kLineBytes * kLineBytes;
    const auto own = caches.find(core->number);
    if (own != caches.end()) {
        own->second.ShortcutTo(at) = nullptr;
        own->second.lines.erase(at);
    }
}

void CleanCache() {
    caches.erase(core->number);
    caches_of_threads.erase(core->number);
}

void DropCaches() {
    caches.clear();
    caches_of_threads.clear();
}

}  // namespace tilescope
