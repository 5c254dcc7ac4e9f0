// Keeps the layouts of tiling structs, and where in the tiling data each was stored.
#include <deque>
#include <map>

#include "driver.h"
#include "host/context.h"

namespace tilescope::host {

struct Layout {
    std::string name;
    size_t bytes;
    std::vector<Member> members;
};

namespace {

using Announcement = std::pair<const Layout*, std::string>;

std::vector<Announcement>& Announcements() {
    static std::vector<Announcement> announcements;
    return announcements;
}

std::map<size_t, const Layout*>& StoredByOffset() {
    static std::map<size_t, const Layout*> stored;
    return stored;
}

Json Describe(const Layout* layout) {
    if (layout == nullptr) {
        return {};
    }
    const auto describeMember = [](const Member& member) {
        return Object({{"name", member.name},
                       {"offset", member.offset},
                       {"kind", std::string(1, member.kind)},
                       {"item_bytes", member.itemBytes},
                       {"shape", List(std::vector<size_t>(member.shape, member.shape + member.rank))},
                       {"inner", Describe(member.inner)}});
    };
    return Object(
        {{"name", layout->name}, {"n_bytes", layout->bytes}, {"members", List(layout->members, describeMember)}});
}

}  // namespace

Layout* NewLayout(const char* signature, size_t bytes) {
    static std::deque<Layout> layouts;
    const std::string text = signature;  // "... [with T = Name]", or "... [T = Name]"
    const size_t start = text.find("T = ") + 4;
    return &layouts.emplace_back(Layout{text.substr(start, text.size() - 1 - start), bytes, {}});
}

void AddMember(Layout* layout, const Member& member) { layout->members.push_back(member); }

bool Announce(const Layout* layout, const char* owner) {
    Announcements().emplace_back(layout, owner);
    return true;
}

void Stored(const Layout* layout, const void* address) {
    const size_t offset = reinterpret_cast<size_t>(address) - reinterpret_cast<size_t>(Current().data.GetData());
    if (offset < gert::TilingData::kCapacity) {
        StoredByOffset()[offset] = layout;
    }
}

Json DescribeLayouts() {
    return List(Announcements(), [](const Announcement& item) {
        return Object({{"owner", item.second}, {"struct", Describe(item.first)}});
    });
}

Json StoredLayouts() {
    return List(StoredByOffset(),
                [](const auto& item) { return Object({{"offset", item.first}, {"struct", Describe(item.second)}}); });
}

}  // namespace tilescope::host
