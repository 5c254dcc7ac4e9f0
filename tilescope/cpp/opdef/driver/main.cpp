// The program that an operator's host files are linked into. It answers one request a line, each in a child of its
// own, so that a crash ends only that call and nothing that a tiling keeps in a static variable reaches the next.
#include <execinfo.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <sstream>

#include "driver.h"
#include "host/registration.h"

namespace tilescope::host {
namespace {

Json Hexadecimal(const gert::TilingData& data) {
    const auto* bytes = static_cast<const unsigned char*>(data.GetData());
    const size_t size = std::min(data.GetDataSize(), data.GetCapacity());
    std::string digits;
    for (size_t at = 0; at < size; ++at) {
        digits += "0123456789abcdef"[bytes[at] / 16];
        digits += "0123456789abcdef"[bytes[at] % 16];
    }
    return digits;
}

Json Tile(const gert::OpImplRegisterV2& functions) {
    Call& call = Current();
    if (functions.newCompileInfo != nullptr) {
        call.compileInfo = functions.newCompileInfo();
    }
    if (functions.parse != nullptr) {
        gert::TilingParseContext parsing;
        functions.parse(&parsing);
    }
    gert::TilingContext context;
    const ge::graphStatus status = functions.tiling(&context);
    return Object({{"failed", status != ge::GRAPH_SUCCESS},
                   {"key", call.key},
                   {"key_place", call.keyPlace},
                   {"blocks", call.blocks},
                   {"blocks_place", call.blocksPlace},
                   {"dynamic_ub", call.dynamicUb},
                   {"dynamic_ub_place", call.dynamicUbPlace},
                   {"workspace", call.workspaces[0]},
                   {"fills_outputs", call.fillsOutputs},
                   {"data", Hexadecimal(call.data)},
                   {"structs", StoredLayouts()}});
}

Json InferredShape(const gert::Tensor& output) {
    const gert::Shape& shape = output.GetOriginShape();
    return shape.IsBlank() ? Json() : List(std::vector<int64_t>(&shape[0], &shape[0] + shape.GetDimNum()));
}

Json Infer(const gert::OpImplRegisterV2& functions) {
    gert::InferShapeContext context;
    const bool failed = functions.inferShape != nullptr && functions.inferShape(&context) != ge::GRAPH_SUCCESS;
    return Object({{"failed", failed}, {"shapes", List(Current().outputs.present, InferredShape)}});
}

Json Answer(const std::string& line, const Json& description) {
    std::istringstream request(line);
    std::string verb;
    request >> verb;
    if (verb == "describe") {
        return description;
    }
    ReadCall(request);
    const auto& functions = gert::OpImplRegisterV2::Of(Current().name);
    return verb == "tile" ? Tile(functions) : Infer(functions);
}

void Serve(int cpuSeconds) {
    WatchForDeath(cpuSeconds);
    const Json operators = DescribeOperators();
    const Json description =
        Object({{"operators", operators}, {"keys", DescribeKeys()}, {"structs", DescribeLayouts()}});
    WatchForDeath(0);
    for (std::string line; std::getline(std::cin, line);) {
        const pid_t child = fork();
        if (child == 0) {
            WatchForDeath(cpuSeconds);
            Say("answer", Answer(line, description));
            static_cast<void>(std::fflush(stdout));
            _exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        Say("end", status);
        static_cast<void>(std::fflush(stdout));
    }
}

}  // namespace

void Say(const char* kind, const Json& body) { std::printf("\n\x1e[\"%s\",%s]\n", kind, body.text.c_str()); }

}  // namespace tilescope::host

// The arguments are the limits: seconds of CPU time for a call, and bytes of memory, of which 0 is none.
int main(int count, char** arguments) {
    if (count != 3) {
        return 2;
    }
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    if (const rlim_t bytes = std::stoull(arguments[2]); bytes != 0) {
        const rlimit memory{bytes, bytes};
        setrlimit(RLIMIT_AS, &memory);
    }
    void* frame = nullptr;
    backtrace(&frame, 1);  // its first call loads a library, which a signal handler must not
    tilescope::host::Serve(std::stoi(arguments[1]));
    return 0;
}
