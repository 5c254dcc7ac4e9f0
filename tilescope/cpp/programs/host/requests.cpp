// A program's end of its socket to programs/process.py. A request is a line of JSON. Until Tilescope answers it, it may
// read and write this process's memory.
#include "requests.h"

#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <mutex>
#include <vector>

#include "../../opdef/driver/json.h"
#include "program/acl.h"

namespace tilescope::program {
namespace {

constexpr int kMostFrames = 24;

struct Order {
    enum : int64_t { kAnswer, kRead, kWrite, kWatch } kind;  // NOLINT(performance-enum-size)
    int64_t number;                                          // the answer, an address, or a count of ranges
    int64_t bytes;
};

template <typename Move, typename Byte>
void MoveAll(Move move, Byte* at, int64_t bytes) {
    while (bytes > 0) {
        const int64_t moved = move(Socket(), at, bytes);
        if (moved <= 0 && (moved == 0 || errno != EINTR)) {
            _exit(EXIT_FAILURE);  // Tilescope has gone, or has been given a bad address, and knows
        }
        at += std::max<int64_t>(moved, 0);
        bytes -= std::max<int64_t>(moved, 0);
    }
}

int64_t Exchange(const char* verb, const host::Json& body) {
    static std::mutex turn;
    if (!IsHost()) {
        return 0;
    }
    const std::lock_guard<std::mutex> lock(turn);
    std::cout.flush();  // so that what a kernel prints comes in its place
    static_cast<void>(std::fflush(stdout));
    std::array<void*, kMostFrames> frames{};
    const std::vector<void*> stack(frames.begin(), frames.begin() + backtrace(frames.data(), kMostFrames));
    const std::string line =
        host::List(std::vector<host::Json>{verb, body, host::List(stack, Number<void*>)}).text + "\n";
    MoveAll(write, line.data(), static_cast<int64_t>(line.size()));
    for (Order order{};;) {
        MoveAll(read, reinterpret_cast<char*>(&order), sizeof order);
        if (order.kind == Order::kAnswer) {
            return order.number;
        }
        if (order.kind == Order::kWatch) {
            std::vector<Watched> ranges(order.number);
            MoveAll(read, reinterpret_cast<char*>(ranges.data()), order.bytes);
            if (on_watch != nullptr) {
                on_watch(ranges);
            }
            continue;
        }
        auto* memory = reinterpret_cast<char*>(order.number);
        order.kind == Order::kRead ? MoveAll(write, memory, order.bytes) : MoveAll(read, memory, order.bytes);
    }
}

}  // namespace

int Socket() {
    static const char* const number = std::getenv("TILESCOPE_SOCKET");
    return number == nullptr ? -1 : static_cast<int>(std::strtol(number, nullptr, 10));
}

bool IsHost() { return Socket() >= 0; }

int64_t Request(const char* verb, std::initializer_list<int64_t> numbers) {
    return Exchange(verb, host::List(numbers));
}

void SayDeath(int signal, const void* address) {
    std::array<void*, kMostFrames> frames{};
    const int count = backtrace(frames.data(), kMostFrames);
    dprintf(Socket(), R"(["death",[%d,%ld],[0)", signal, Number(address));
    for (int frame = 0; frame < count; ++frame) {
        dprintf(Socket(), ",%ld", Number(frames[frame]));
    }
    static_cast<void>(fflush_unlocked(stdout));
    dprintf(Socket(), "]]\n");
    _exit(EXIT_FAILURE);
}

}  // namespace tilescope::program

void tilescope::host::Say(const char* kind, const Json& body) {
    program::Exchange(kind, List(std::vector<Json>{body}));
}

const char* aclrtGetSocName() { return std::getenv("TILESCOPE_SOC"); }
