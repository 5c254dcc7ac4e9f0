// Reads a request into the call that the operator's code is then given. host.py writes these words.
#include <deque>
#include <string>

#include "driver.h"
#include "host/context.h"

namespace tilescope::host {
namespace {

template <typename T = int64_t>
T Next(std::istream& request) {
    T value{};
    request >> value;
    return value;
}

// Bytes come as "x" and hexadecimal digits, or as "-" for none. Zeros follow them, which also ends a string.
const void* NextBytes(std::istream& request) {
    static std::deque<std::vector<uint64_t>> kept;
    const auto word = Next<std::string>(request);
    if (word == "-") {
        return nullptr;
    }
    auto* bytes = reinterpret_cast<unsigned char*>(kept.emplace_back(word.size() / 16 + 8).data());
    for (size_t at = 1; at + 1 < word.size(); at += 2) {
        bytes[at / 2] = static_cast<unsigned char>(std::stoi(word.substr(at, 2), nullptr, 16));
    }
    return bytes;
}

// A rank of -1 is an output whose shape is yet to be inferred.
gert::Shape NextShape(std::istream& request) {
    const int64_t rank = Next(request);
    gert::Shape shape = rank < 0 ? gert::Shape::Blank() : gert::Shape();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(Next(request));
    }
    return shape;
}

void ReadTensors(std::istream& request, Tensors& tensors) {
    size_t position = 0;
    for (int64_t declared = Next(request); declared > 0; --declared) {
        const auto count = Next<size_t>(request);
        tensors.declared.push_back({position, count});
        position += count > 0 ? count : 1;  // in an aclnn call, an absent optional tensor keeps its place, as null
        for (size_t member = 0; member < count; ++member) {
            const auto type = static_cast<ge::DataType>(Next(request));
            const auto format = static_cast<ge::Format>(Next(request));
            const gert::Shape shape = NextShape(request);
            tensors.present.emplace_back(tensors.present.size(), type, format, shape, NextBytes(request));
        }
    }
}

gert::ContinuousVector NextList(std::istream& request) {
    const auto size = Next<size_t>(request);
    return {NextBytes(request), size};
}

// An attribute begins with how deep its lists go: 0, 1 or 2.
const void* NextAttr(std::istream& request) {
    static std::deque<gert::ContinuousVector> lists;
    static std::deque<std::vector<gert::ContinuousVector>> tables;
    const int64_t depth = Next(request);
    if (depth == 0) {
        return NextBytes(request);
    }
    if (depth == 1) {
        return &lists.emplace_back(NextList(request));
    }
    auto& rows = tables.emplace_back();
    for (int64_t row = Next(request); row > 0; --row) {
        rows.push_back(NextList(request));
    }
    return &lists.emplace_back(rows.data(), rows.size());
}

}  // namespace

Call& Current() {
    static Call call;
    return call;
}

fe::PlatFormInfos& Platform() {
    static fe::PlatFormInfos platform;
    return platform;
}

gert::Tensor* Tensors::At(size_t position) {
    size_t before = 0;
    for (const gert::AnchorInstanceInfo& instances : declared) {
        if (position >= instances.start && position < instances.start + instances.count) {
            return &present[before + position - instances.start];
        }
        before += instances.count;
    }
    return nullptr;
}

gert::Tensor* Tensors::Member(size_t index, size_t member) {
    const gert::AnchorInstanceInfo* instances = Instances(index);
    return instances != nullptr && member < instances->count ? At(instances->start + member) : nullptr;
}

const gert::AnchorInstanceInfo* Tensors::Instances(size_t index) const {
    return index < declared.size() ? &declared[index] : nullptr;
}

MatmulAnswers& MatmulPlans() {
    static MatmulAnswers answers;
    return answers;
}

void ReadMatmulPlans(std::istream& request) {
    constexpr size_t kGivenFields = 33;
    MatmulPlans().nth = Next<size_t>(request);
    MatmulPlans().given.assign(Next<size_t>(request), MatmulFields(kGivenFields));
    for (MatmulFields& plan : MatmulPlans().given) {
        for (int32_t& field : plan) {
            request >> field;
        }
    }
}

void ReadCall(std::istream& request) {
    static const auto name = Next<std::string>(request);
    Call& call = Current();
    call.name = name.c_str();
    Platform().arch = static_cast<NpuArch>(Next(request));
    request >> Platform().vectorCores >> Platform().ubBytes;
    ReadTensors(request, call.inputs);
    ReadTensors(request, call.outputs);
    for (int64_t attr = Next(request); attr > 0; --attr) {
        call.attrs.values.push_back(NextAttr(request));
    }
    ReadMatmulPlans(request);
}

}  // namespace tilescope::host
