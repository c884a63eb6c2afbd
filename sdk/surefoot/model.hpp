// One group's policy, as its file describes it. It never changes once it has been read.
#pragma once

#include "images.hpp"

namespace Surefoot::detail {

enum class Op {
    Floats,
    Image,
    Action,
    Parameter,
    Linear,
    Conv,
    MaxPool,
    LayerNorm,
    Attention,
    Gru,
    Tanh,
    Relu,
    Concat,
    Add,
    Unknown
};

inline Op opNamed(std::string_view name) {
    const std::string_view names[] = {"floats",     "image",     "action", "parameter", "linear", "conv",   "max_pool",
                                      "layer_norm", "attention", "gru",    "tanh",      "relu",   "concat", "add"};
    int i = 0;
    while (i < static_cast<int>(Op::Unknown) && names[i] != name) i++;
    return static_cast<Op>(i);
}

constexpr size_t kNoNode = SIZE_MAX;
constexpr size_t kHeadWidth = 16;  // of attention

// A square that slides over a feature map of this height, width and channels.
struct Window {
    size_t height = 0, width = 0, channels = 0, size = 0, stride = 0, padding = 0;

    size_t placesAlong(size_t length) const {
        return (greater(length + 2 * padding, size) - size + stride - 1) / stride + 1;
    }
    uint64_t places() const { return uint64_t{placesAlong(height)} * placesAlong(width); }
};

struct Node {
    Op op = Op::Unknown, activation = Op::Unknown;
    std::string name;
    std::vector<size_t> inputs;
    size_t width = 0, set = 0, image = 0;
    bool hasTable = false;
    Window window;

    // Acting needs only some of a file's nodes. The others have no tensors, and no place among the results.
    bool needed = false;
    size_t resultAt = 0;
    // The weight is also a layer norm's gain and a GRU's recurrent matrix. The bias is also a parameter's values.
    std::vector<float> weight, bias, table, scores;

    size_t outputChannels() const { return static_cast<size_t>(width / window.places()); }
};

// The numbers that a network reads from an observation, or from an element of a set.
struct Inputs {
    struct Placed {
        size_t field, at;
    };
    std::vector<Placed> floatFields, categoryFields;
    size_t floatCount = 0, categoryCount = 0, classCount = 0;
    std::vector<float> mean, scale;

    void add(const Part& field, size_t index, size_t at) {
        const bool real = field.kind == Kind::Floats;
        (real ? floatFields : categoryFields).push_back({index, at});
        (real ? floatCount : categoryCount) += field.count();
        classCount += static_cast<size_t>(field.options());
    }
};

struct SetInputs {
    size_t field = 0, at = 0;
    Inputs element;
};

// What the output `actor` holds.
enum class Output { Logits, Values, Squashed };

struct Model {
    Group group;
    std::set<std::string> ignored;  // the fields that the world gave, and that a setting kept from the policy
    Output output = Output::Logits;
    bool duelling = false, masked = false;
    float inputLimit = 0, noise = 0, leastSpread = 0, greatestSpread = 0;
    double interval = 0;
    size_t repeat = 0, memorySize = 0;

    Inputs inputs;
    std::vector<SetInputs> sets;
    std::vector<Picture> pictures;
    size_t maskSize = 0, actionSize = 0, continuousCount = 0, frameBytes = 0;

    std::vector<Node> nodes;
    size_t actorNode = kNoNode, logStdNode = kNoNode, memoryNode = kNoNode;
    size_t resultCount = 0;
};

}  // namespace Surefoot::detail
