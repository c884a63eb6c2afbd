// The forward pass of a model's graph, for one observation.
#pragma once

#include <cmath>

#include "model.hpp"

#if defined(__SSE__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <xmmintrin.h>
#define SUREFOOT_SSE
#endif

namespace Surefoot::detail {

// Adds x times a matrix to y.
inline void multiply(float* y, const float* x, const float* matrix, size_t rows, size_t columns) {
    size_t first = 0;
#ifdef SUREFOOT_SSE  // compilers do not keep the sums in registers by themselves
    for (; first + 16 <= columns; first += 16) {
        __m128 a = _mm_loadu_ps(y + first), b = _mm_loadu_ps(y + first + 4);
        __m128 c = _mm_loadu_ps(y + first + 8), d = _mm_loadu_ps(y + first + 12);
        for (size_t row = 0; row < rows; row++) {
            const float* w = matrix + row * columns + first;
            const __m128 v = _mm_set1_ps(x[row]);
            a = _mm_add_ps(a, _mm_mul_ps(v, _mm_loadu_ps(w)));
            b = _mm_add_ps(b, _mm_mul_ps(v, _mm_loadu_ps(w + 4)));
            c = _mm_add_ps(c, _mm_mul_ps(v, _mm_loadu_ps(w + 8)));
            d = _mm_add_ps(d, _mm_mul_ps(v, _mm_loadu_ps(w + 12)));
        }
        _mm_storeu_ps(y + first, a);
        _mm_storeu_ps(y + first + 4, b);
        _mm_storeu_ps(y + first + 8, c);
        _mm_storeu_ps(y + first + 12, d);
    }
#endif
    for (size_t row = 0; first < columns && row < rows; row++) {
        const float v = x[row];
        const float* w = matrix + row * columns;
        for (size_t k = first; k < columns; k++) y[k] += v * w[k];
    }
}

inline void copyFloats(float* to, const float* from, size_t count) { std::memcpy(to, from, count * sizeof(float)); }

// The C export's ratio of polynomials, which takes a fraction of std::tanh's time.
inline float fastTanh(float value) {
    const float x = clamped(value, -9.0f, 9.0f), s = x * x;
    const float above = 1 + s * (0.133839804f + s * (0.00349899624f + s * (2.06612653e-05f + s * 1.34198259e-08f)));
    const float below = 1 + s * (0.467173019f + s * (0.025890207f + s * (0.000329103864f + s * 7.80473096e-07f)));
    return x * above / below;
}

inline void activate(Op activation, float* y, const float* x, size_t count) {
    if (activation == Op::Tanh) {
        for (size_t i = 0; i < count; i++) y[i] = fastTanh(x[i]);
    } else {
        for (size_t i = 0; i < count; i++) y[i] = greater(x[i], 0.0f);
    }
}

inline float sigmoid(float x) { return (1 + fastTanh(x / 2)) / 2; }

inline void normalize(float* y, const Inputs& inputs, const std::vector<Part>& fields, const float* values,
                      float limit) {
    size_t i = 0;
    for (const Inputs::Placed& placed : inputs.floatFields) {
        const float* x = values + placed.at;
        for (const size_t last = i + fields[placed.field].count(); i < last; i++, x++) {
            y[i] = clamped((*x - inputs.mean[i]) * inputs.scale[i], -limit, limit);
        }
    }
}

// Adds the row of a node's table for each category.
inline void addTableRows(float* y, const Node& node, const Inputs& inputs, const std::vector<Part>& fields,
                         const float* values) {
    const float one = 1;
    size_t firstRow = 0;
    for (const Inputs::Placed& placed : inputs.categoryFields) {
        const Part& field = fields[placed.field];
        for (size_t i = 0, count = field.count(); i < count; i++) {
            const size_t row =
                firstRow + static_cast<size_t>(categoryAt(field, values + placed.at, i) - field.lowAt(i));
            multiply(y, &one, node.table.data() + row * node.width, 1, node.width);
            firstRow += field.optionsAt(i);
        }
    }
}

inline void readImage(float* y, const Picture& picture, const uint8_t* frames) {
    const size_t area = picture.height * picture.width, planes = picture.planes * picture.stack;
    const uint8_t* bytes = frames + picture.stackAt;
    const float* mean = picture.mean.data();
    const float scale = picture.scale[0];
    for (size_t plane = 0; plane < planes; plane++, bytes += area, mean += area) {
        for (size_t i = 0; i < area; i++) y[i * planes + plane] = (static_cast<float>(bytes[i]) - mean[i]) * scale;
    }
}

// The part of a window that is on the map, along one axis.
struct Taps {
    size_t first, count, onMap;
};

inline Taps tapsAt(const Window& w, size_t place, size_t length) {
    const size_t start = place * w.stride;  // counted from the padding's edge
    const size_t from = greater(start, w.padding), to = lesser(start + w.size, length + w.padding);
    return {from - start, to > from ? to - from : 0, from - w.padding};
}

inline void convolve(float* y, const Node& node, const float* x) {
    const Window& w = node.window;
    const size_t outputs = node.outputChannels(), rows = w.placesAlong(w.height), columns = w.placesAlong(w.width);
    for (size_t row = 0; row < rows; row++) {
        const Taps down = tapsAt(w, row, w.height);
        for (size_t column = 0; column < columns; column++, y += outputs) {
            const Taps across = tapsAt(w, column, w.width);
            copyFloats(y, node.bias.data(), outputs);
            for (size_t i = 0; across.count > 0 && i < down.count; i++) {
                const float* under = x + ((down.onMap + i) * w.width + across.onMap) * w.channels;
                const float* weights =
                    node.weight.data() + ((down.first + i) * w.size + across.first) * w.channels * outputs;
                multiply(y, under, weights, across.count * w.channels, outputs);
            }
        }
    }
}

inline void maxPool(float* y, const Window& w, const float* x) {
    const size_t rows = w.placesAlong(w.height), columns = w.placesAlong(w.width);
    for (size_t row = 0; row < rows; row++) {
        const Taps down = tapsAt(w, row, w.height);
        for (size_t column = 0; column < columns; column++, y += w.channels) {
            const Taps across = tapsAt(w, column, w.width);
            const float* corner = x + (down.onMap * w.width + across.onMap) * w.channels;
            copyFloats(y, corner, w.channels);
            for (size_t tap = 1; tap < down.count * across.count; tap++) {
                const float* under = corner + (tap / across.count * w.width + tap % across.count) * w.channels;
                for (size_t k = 0; k < w.channels; k++) y[k] = greater(y[k], under[k]);
            }
        }
    }
}

inline void layerNorm(float* y, const Node& node, const float* x) {
    const double count = static_cast<double>(node.width);
    double mean = 0, variance = 0;
    for (size_t i = 0; i < node.width; i++) mean += static_cast<double>(x[i]);
    mean /= count;
    for (size_t i = 0; i < node.width; i++)
        variance += (static_cast<double>(x[i]) - mean) * (static_cast<double>(x[i]) - mean);
    const double scale = 1 / std::sqrt(variance / count + 1e-5);
    for (size_t i = 0; i < node.width; i++) {
        y[i] = static_cast<float>((static_cast<double>(x[i]) - mean) * scale) * node.weight[i] + node.bias[i];
    }
}

// It holds one thread's room to work in.
class Network {
public:
    // The observation must have been checked. It gives false if a number overflowed.
    bool run(const Model& model, const float* observation, const uint8_t* frames, const float* memory) {
        results_.resize(model.resultCount);
        for (const Node& node : model.nodes) {
            if (!node.needed) continue;
            float* y = results_.data() + node.resultAt;
            apply(y, model, node, observation, frames, memory);
            if (!allFinite(y, node.width)) return false;
        }
        return true;
    }

    const float* result(const Model& model, size_t node) const { return results_.data() + model.nodes[node].resultAt; }

private:
    void apply(float* y, const Model& model, const Node& node, const float* observation, const uint8_t* frames,
               const float* memory) {
        const float* x = node.inputs.empty() ? nullptr : result(model, node.inputs[0]);
        switch (node.op) {
        case Op::Floats:
            return normalize(y, model.inputs, model.group.observation, observation, model.inputLimit);
        case Op::Image:
            return readImage(y, model.pictures[node.image], frames);
        case Op::Parameter:
        case Op::Linear:
            copyFloats(y, node.bias.data(), node.width);
            multiply(y, x, node.weight.data(), node.weight.size() / node.width, node.width);
            if (!node.table.empty()) addTableRows(y, node, model.inputs, model.group.observation, observation);
            return;
        case Op::Conv:
            return convolve(y, node, x);
        case Op::MaxPool:
            return maxPool(y, node.window, x);
        case Op::LayerNorm:
            return layerNorm(y, node, x);
        case Op::Attention:
            return attend(y, model, node, x, observation);
        case Op::Gru:
            return remember(y, node, x, memory);
        case Op::Tanh:
        case Op::Relu:
            return activate(node.op, y, x, node.width);
        case Op::Concat:
            for (const size_t input : node.inputs) {
                copyFloats(y, result(model, input), model.nodes[input].width);
                y += model.nodes[input].width;
            }
            return;
        case Op::Add: {
            const float* other = result(model, node.inputs[1]);
            for (size_t i = 0; i < node.width; i++) y[i] = x[i] + other[i];
            return;
        }
        case Op::Action:
        case Op::Unknown:
            return;  // a file that needs one is refused
        }
    }

    // Each head keeps a running softmax, which begins with the score of 0 that stands for no element.
    void attend(float* y, const Model& model, const Node& node, const float* context, const float* observation) {
        const SetInputs& set = model.sets[node.set];
        const std::vector<Part>& fields = model.group.observation[set.field].element;
        const size_t width = node.width, heads = width / kHeadWidth, present = static_cast<size_t>(observation[set.at]);
        room_.assign(width + 2 * heads + set.element.floatCount, 0.0f);
        float* features = room_.data();
        float* highest = features + width;
        float* totals = highest + heads;
        float* reals = totals + heads;
        std::memset(y, 0, width * sizeof(float));
        for (size_t head = 0; head < heads; head++) totals[head] = 1;

        for (size_t place = 0; place < present; place++) {
            const float* element =
                observation + set.at + 1 + place * (set.element.floatCount + set.element.categoryCount);
            copyFloats(features, context, width);
            normalize(reals, set.element, fields, element, model.inputLimit);
            multiply(features, reals, node.weight.data(), set.element.floatCount, width);
            addTableRows(features, node, set.element, fields, element);
            activate(node.activation, features, features, width);
            for (size_t head = 0; head < heads; head++) {
                float score = 0;
                for (size_t k = 0; k < width; k++) score += features[k] * node.scores[head * width + k];
                const float top = greater(score, highest[head]), weight = std::exp(score - top);
                totals[head] = totals[head] * std::exp(highest[head] - top) + weight;
                highest[head] = top;
                for (size_t k = head * kHeadWidth; k < (head + 1) * kHeadWidth; k++)
                    y[k] += weight / totals[head] * (features[k] - y[k]);
            }
        }
    }

    void remember(float* y, const Node& node, const float* x, const float* memory) {
        const size_t n = node.width;
        room_.assign(3 * n, 0.0f);
        float* u = room_.data();
        multiply(u, memory, node.weight.data(), n, 3 * n);
        for (size_t k = 0; k < n; k++) {
            const float keep = sigmoid(x[n + k] + u[n + k]);
            const float fresh = fastTanh(x[2 * n + k] + sigmoid(x[k] + u[k]) * u[2 * n + k]);
            y[k] = keep * memory[k] + (1 - keep) * fresh;
        }
    }

    std::vector<float> results_, room_;
};

}  // namespace Surefoot::detail
