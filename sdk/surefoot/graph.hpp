// Checks a model's graph, and reads its weights. Whatever passes can be run with no further check.
#pragma once

#include "model.hpp"
#include "safetensors.hpp"

namespace Surefoot::detail {

constexpr size_t kMaxNodes = 1 << 19, kMaxNodeWidth = 1 << 26, kMaxResults = 1 << 27, kMaxWindow = 16;

inline uint64_t inputWidth(const Model& model, const Node& node) {
    uint64_t total = 0;
    for (const size_t input : node.inputs) total += model.nodes[input].width;
    return total;
}

inline bool windowFits(const Node& node, uint64_t input) {
    const Window& w = node.window;
    if (node.inputs.size() != 1 || w.stride < 1 || w.stride > w.size || w.size > kMaxWindow || w.padding > w.size / 2)
        return false;
    const uint64_t area = uint64_t{w.height} * w.width;
    return area <= input && area * w.channels == input && node.width % w.places() == 0;
}

// Whether a node's width agrees with its inputs and the group's fields.
inline bool fits(const Model& model, const Node& node) {
    const size_t inputs = node.inputs.size();
    const uint64_t input = inputWidth(model, node);
    const bool keepsWidth = inputs == 1 && input == node.width;
    switch (node.op) {
    case Op::Floats:
        return inputs == 0 && node.width == model.inputs.floatCount;
    case Op::Image:
        return inputs == 0 && node.image < model.pictures.size() &&
               node.width == model.pictures[node.image].stackBytes();
    case Op::Parameter:
        return inputs == 0;
    case Op::Linear:
        return inputs <= 1 && (!node.hasTable || model.inputs.classCount > 0);
    case Op::Conv:
        return windowFits(node, input);
    case Op::MaxPool:
        return windowFits(node, input) && node.outputChannels() == node.window.channels && node.window.padding == 0;
    case Op::Attention:
        return keepsWidth && node.width % kHeadWidth == 0 && node.set < model.sets.size() &&
               (node.activation == Op::Tanh || node.activation == Op::Relu);
    case Op::Gru:
        return inputs == 1 && input == 3 * node.width && node.width == model.memorySize;
    case Op::LayerNorm:
    case Op::Tanh:
    case Op::Relu:
        return keepsWidth;
    case Op::Concat:
        return input == node.width;
    case Op::Add:
        return inputs == 2 && input == 2 * node.width && model.nodes[node.inputs[0]].width == node.width;
    case Op::Action:  // only a critic reads one
    case Op::Unknown:
        break;
    }
    return false;
}

inline Error readTensors(TensorFile& file, const Model& model, Node& node) {
    const std::string name = model.group.name + "/" + node.name;
    const size_t width = node.width;
    switch (node.op) {
    case Op::Parameter:
        return file.readVector(name, width, node.bias);
    case Op::Linear:
        if (Error error =
                file.readMatrix(name + ".weight", static_cast<size_t>(inputWidth(model, node)), width, node.weight))
            return error;
        if (Error error =
                file.readMatrix(name + ".table", node.hasTable ? model.inputs.classCount : 0, width, node.table))
            return error;
        return file.readVector(name + ".bias", width, node.bias);
    case Op::Conv: {
        const uint64_t taps = uint64_t{node.window.size} * node.window.size * node.window.channels;
        const size_t rows = static_cast<size_t>(lesser<uint64_t>(taps, kMaxFileBytes));  // no file holds more
        if (Error error = file.readMatrix(name + ".weight", rows, node.outputChannels(), node.weight)) return error;
        return file.readVector(name + ".bias", node.outputChannels(), node.bias);
    }
    case Op::LayerNorm:
        if (Error error = file.readVector(name + ".gain", width, node.weight)) return error;
        return file.readVector(name + ".bias", width, node.bias);
    case Op::Attention: {
        const Inputs& element = model.sets[node.set].element;
        if (Error error = file.readMatrix(name + ".weight", element.floatCount, width, node.weight)) return error;
        if (Error error = file.readMatrix(name + ".table", element.classCount, width, node.table)) return error;
        return file.readMatrix(name + ".scores", width / kHeadWidth, width, node.scores);
    }
    case Op::Gru:
        return file.readMatrix(name + ".recurrent", width, 3 * width, node.weight);
    default:
        return {};
    }
}

inline Error markOutput(Model& model, const char* name, size_t node, size_t width) {
    const size_t actual = node < model.nodes.size() ? model.nodes[node].width : 0;
    if (actual != width || (node != kNoNode && width == 0)) {
        return failure({"its output ", name, " has ", actual, " values, and the group needs ", width});
    }
    if (width > 0) model.nodes[node].needed = true;
    return {};
}

inline Error markNeeded(Model& model) {
    const size_t spreads = model.output == Output::Squashed ? model.continuousCount : 0;
    const size_t outputs = model.maskSize + model.continuousCount + spreads + (model.duelling ? 1 : 0);
    if (Error error = markOutput(model, "actor", model.actorNode, outputs)) return error;
    if (Error error = markOutput(model, "log_std", model.logStdNode, model.continuousCount - spreads)) return error;
    if (Error error = markOutput(model, "memory", model.memoryNode, model.memorySize)) return error;
    for (size_t i = model.nodes.size(); i-- > 0;) {
        for (const size_t input : model.nodes[i].inputs) {
            if (input >= i) return failure({"node ", i, " reads node ", input, ", which is not an earlier one"});
            model.nodes[input].needed = model.nodes[input].needed || model.nodes[i].needed;
        }
    }
    return {};
}

// A convolution or a pool does much with few weights. So these keep a small file from asking for much memory or time.
inline Error checkCost(const Model& model) {
    uint64_t weights = 0, products = 0, pooled = 0;
    for (const Node& node : model.nodes) {
        weights += node.weight.size() + node.bias.size() + node.table.size() + node.scores.size();
        if (node.needed && node.op == Op::Conv) products += node.window.places() * node.weight.size();
        if (node.needed && node.op == Op::MaxPool) pooled += node.window.places() * node.window.size * node.window.size;
        if (products > 4096 * uint64_t{kMaxFileBytes}) break;  // so that the sum cannot overflow
    }
    if (model.resultCount > 8 * (weights + model.inputs.floatCount) + (1 << 14)) {
        return failure({"its nodes give ", model.resultCount, " values, which is too many for ", weights, " weights"});
    }
    if (products > 4096 * weights || pooled > 32 * weights + (1 << 20)) {
        return failure({"its windows cover too many values for ", weights, " weights"});
    }
    return {};
}

inline Error loadGraph(TensorFile& file, Model& model) {
    if (model.nodes.size() > kMaxNodes) return failure({"it has over ", kMaxNodes, " nodes, which is the limit"});
    if (Error error = markNeeded(model)) return error;
    for (size_t i = 0; i < model.nodes.size(); i++) {
        Node& node = model.nodes[i];
        if (!node.needed) continue;
        if (node.op == Op::Unknown)
            return failure({"node ", i, " is of a kind that needs the headers of a newer Surefoot"});
        if (node.width < 1 || node.width > kMaxNodeWidth || !fits(model, node)) {
            return failure(
                {"node ", i, " has a width of ", node.width, ", which does not fit its inputs or the group's fields"});
        }
        if (Error error = readTensors(file, model, node)) return error;
        node.resultAt = model.resultCount;
        model.resultCount += node.width;
        if (model.resultCount > kMaxResults)
            return failure({"its nodes give over ", kMaxResults, " values, which is the limit"});
    }
    return checkCost(model);
}

// A file of version 1 has no graph, only the settings that its layers follow from.
class Version1Graph {
public:
    explicit Version1Graph(Model& model) : model_(model) {}

    void build(const std::vector<size_t>& hidden, Op activation, size_t setHeads) {
        const size_t reals = add(Op::Floats, "", model_.inputs.floatCount, {});
        std::vector<size_t> parts = {reals};
        for (size_t set = 0; set < model_.sets.size(); set++)
            parts.push_back(attention(set, setHeads, activation, reals));
        const size_t seen = concat(parts);
        const size_t gates = inputLayer("body.memory", 3 * model_.memorySize, seen);
        model_.memoryNode = add(Op::Gru, "body.memory", model_.memorySize, {gates});

        const bool squashed = model_.output == Output::Squashed;
        std::vector<size_t> widths = hidden;
        widths.push_back(model_.maskSize + model_.continuousCount * (squashed ? 2 : 1) + (model_.duelling ? 1 : 0));
        size_t x = inputLayer("actor.0", widths[0], concat({seen, model_.memoryNode}));
        for (size_t i = 1; i < widths.size(); i++) {
            x = add(activation, "", widths[i - 1], {x});
            x = add(Op::Linear, joined({"actor.", i}), widths[i], {x});
        }
        model_.actorNode = x;
        model_.logStdNode = add(Op::Parameter, "log_std", squashed ? 0 : model_.continuousCount, {});
    }

private:
    // A node that would have no width is left out, and so are such inputs.
    size_t add(Op op, std::string name, size_t width, const std::vector<size_t>& inputs) {
        if (width == 0) return kNoNode;
        Node& node = model_.nodes.emplace_back();
        node.op = op;
        node.name = std::move(name);
        node.width = width;
        for (const size_t input : inputs) {
            if (input != kNoNode) node.inputs.push_back(input);
        }
        return model_.nodes.size() - 1;
    }

    size_t concat(const std::vector<size_t>& parts) {
        size_t width = 0, present = 0, last = kNoNode;
        for (const size_t part : parts) {
            if (part == kNoNode) continue;
            width += model_.nodes[part].width;
            present++;
            last = part;
        }
        return present > 1 ? add(Op::Concat, "", width, parts) : last;
    }

    size_t inputLayer(std::string name, size_t width, size_t input) {
        const size_t node = add(Op::Linear, std::move(name), width, {input});
        if (node != kNoNode) model_.nodes[node].hasTable = model_.inputs.classCount > 0;
        return node;
    }

    size_t attention(size_t set, size_t heads, Op activation, size_t reals) {
        const std::string name = joined({"body.set.", set});
        const size_t context = inputLayer(name + ".context", heads * kHeadWidth, reals);
        const size_t node = add(Op::Attention, name, heads * kHeadWidth, {context});
        if (node == kNoNode) return node;
        model_.nodes[node].set = set;
        model_.nodes[node].activation = activation;
        return node;
    }

    Model& model_;
};

}  // namespace Surefoot::detail
