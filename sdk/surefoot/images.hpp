// Turns a field into the planes of bytes that a network reads. docs/formats.md gives the steps, which are exact.
#pragma once

#include "checks.hpp"

namespace Surefoot::detail {

// How a policy reads one field as an image.
struct Picture {
    // These are in the file.
    size_t field = 0, height = 0, width = 0, stack = 0;
    bool channelsFirst = false, grey = false, deflicker = false;
    std::vector<float> mean, scale;

    // The field's place in an observation, and its axes.
    size_t at = 0, frames = 1, oldHeight = 0, oldWidth = 0, channels = 1;
    // The planes of one observation, and where an agent's frames hold the stack. The observation before follows it.
    size_t planes = 0, stackAt = 0;

    size_t oldArea() const { return oldHeight * oldWidth; }
    size_t frameBytes() const { return planes * height * width; }
    size_t stackBytes() const { return stack * frameBytes(); }
    size_t keptChannels() const { return grey ? 1 : channels; }
    size_t pixelStep() const { return channelsFirst ? 1 : channels; }
    size_t channelStep() const { return channelsFirst ? oldArea() : 1; }
    size_t channelAt(size_t frame, size_t channel) const {
        return frame * channels * oldArea() + channel * channelStep();
    }
};

constexpr size_t kMaxImageSide = 4096, kMaxStack = 64, kMaxImageBytes = 1 << 24;

// A channel has a plane for each class from low to high. One that is not of categories has one plane.
struct Classes {
    int low = 0, high = 0;
};

inline Classes classesOf(const Picture& picture, const Part& field, size_t first) {
    if (field.kind != Kind::Categories) return {};
    float low = field.lowAt(first), high = field.highAt(first);
    const bool varied = field.low.size() > 1 || field.high.size() > 1;
    for (size_t i = 1; varied && i < picture.oldArea(); i++) {
        low = lesser(low, field.lowAt(first + i * picture.pixelStep()));
        high = greater(high, field.highAt(first + i * picture.pixelStep()));
    }
    return {static_cast<int>(low), static_cast<int>(high)};
}

inline bool hasCommonBounds(const Part& field) {
    if (field.low.empty()) return false;
    for (size_t i = 0; i < greater(field.low.size(), field.high.size()); i++) {
        if (field.lowAt(i) != field.low[0] || field.highAt(i) != field.high[0]) return false;
    }
    const double range = static_cast<double>(field.high[0]) - static_cast<double>(field.low[0]);
    return range >= 0.9e-9 && range <= 1.1e9;
}

inline bool suits(const Picture& picture, const Part& field) {
    if (lesser(lesser(picture.height, picture.width), picture.stack) < 1) return false;
    if (greater(picture.height, picture.width) > kMaxImageSide || picture.stack > kMaxStack) return false;
    const bool coloured = picture.channels == 3 || (picture.channels == 4 && !picture.channelsFirst);
    if (picture.grey && (!coloured || field.kind == Kind::Categories)) return false;
    if (field.kind == Kind::Image) return picture.channelsFirst == field.channelsFirst;
    return field.kind == Kind::Categories || (field.kind == Kind::Floats && hasCommonBounds(field));
}

// Fills in the axes and the planes of a picture, and refuses one that does not suit its field.
inline Error measure(Picture& picture, const Part& field) {
    const size_t axes = field.shape.size();
    if (axes < 2 || axes > 4)
        return failure({"field ", field.name, " has ", axes, " axes, and cannot be read as an image"});
    const size_t* axis = field.shape.data();
    if (axes == 4) picture.frames = *axis++;
    if (axes > 2 && picture.channelsFirst) picture.channels = *axis++;
    picture.oldHeight = *axis++;
    picture.oldWidth = *axis++;
    if (axes > 2 && !picture.channelsFirst) picture.channels = *axis;
    if (!suits(picture, field))
        return failure({"field ", field.name, " cannot be read as the image that the file describes"});

    for (size_t frame = 0; frame < picture.frames; frame++) {
        for (size_t channel = 0; channel < picture.keptChannels(); channel++) {
            const Classes classes = classesOf(picture, field, picture.channelAt(frame, channel));
            picture.planes += static_cast<size_t>(classes.high - classes.low) + 1;
            if (uint64_t{picture.planes} * picture.stack * picture.height * picture.width > kMaxImageBytes) {
                return failure(
                    {"image ", field.name, " would take over ", kMaxImageBytes, " bytes, which is the limit"});
            }
        }
    }
    return {};
}

// The values that are worked through to prepare it, but for a pass over a raw image, which the game has made already.
inline uint64_t preparationCost(const Picture& picture, const Part& field) {
    const uint64_t planes = picture.planes;
    const uint64_t resizing = picture.stackBytes() + picture.oldHeight + planes * picture.height * picture.oldWidth;
    return resizing + (field.kind == Kind::Image ? 0 : greater<uint64_t>(field.count(), planes * picture.oldArea()));
}

// It holds one thread's room to work in.
class ImagePreparer {
public:
    // Adds an observation that an agent is to decide on to its frames.
    void push(const Picture& picture, const Part& field, const float* observation, uint8_t* frames) {
        const size_t size = picture.frameBytes();
        uint8_t* stack = frames + picture.stackAt;
        uint8_t* newest = stack + picture.stackBytes() - size;
        std::memmove(stack, stack + size, picture.stackBytes() - size);
        prepare(picture, field, observation + picture.at, newest);
        uint8_t* previous = newest + size;
        for (size_t i = 0; picture.deflicker && i < size; i++) {
            const uint8_t now = newest[i];
            newest[i] = greater(now, previous[i]);
            previous[i] = now;
        }
    }

    // The same, for one at which it only repeats its action.
    void skip(const Picture& picture, const Part& field, const float* observation, uint8_t* frames) {
        if (picture.deflicker)
            prepare(picture, field, observation + picture.at, frames + picture.stackAt + picture.stackBytes());
    }

private:
    void prepare(const Picture& picture, const Part& field, const float* values, uint8_t* to) {
        const uint8_t* bytes =
            field.kind == Kind::Floats ? quantize(field, values) : reinterpret_cast<const uint8_t*>(values);
        plane_.resize(picture.oldArea());
        for (size_t frame = 0; frame < picture.frames; frame++) {
            for (size_t channel = 0; channel < picture.keptChannels(); channel++) {
                const size_t first = picture.channelAt(frame, channel);
                const Classes classes = classesOf(picture, field, first);
                for (int marked = classes.low; marked <= classes.high; marked++) {
                    if (field.kind == Kind::Categories) {
                        mark(field, values, first, picture.pixelStep(), static_cast<float>(marked));
                    } else {
                        pick(picture, bytes + first);
                    }
                    resize(picture, to);
                    to += picture.height * picture.width;
                }
            }
        }
    }

    const uint8_t* quantize(const Part& field, const float* values) {
        const float low = field.low[0], high = field.high[0];
        // Each step must be rounded to a float, so no compiler may fuse or reorder them.
        const volatile float scale = 255 / (high - low);
        bytes_.resize(field.count());
        for (size_t i = 0; i < bytes_.size(); i++) {
            const volatile float offset = clamped(values[i], low, high) - low;
            const volatile float shade = offset * scale;
            bytes_[i] = static_cast<uint8_t>(lesser(shade + 0.5f, 255.0f));
        }
        return bytes_.data();
    }

    void mark(const Part& field, const float* values, size_t first, size_t step, float marked) {
        for (size_t i = 0; i < plane_.size(); i++)
            plane_[i] = categoryAt(field, values, first + i * step) == marked ? 255 : 0;
    }

    void pick(const Picture& picture, const uint8_t* pixel) {
        const size_t step = picture.pixelStep(), gap = picture.channelStep(), area = plane_.size();
        const bool grey = picture.grey;
        uint8_t* to = plane_.data();
        for (size_t i = 0; i < area; i++) {
            const uint8_t* red = pixel + i * step;
            to[i] = grey ? static_cast<uint8_t>((77 * red[0] + 150 * red[gap] + 29 * red[2 * gap] + 128) >> 8) : red[0];
        }
    }

    // How much of an old pixel a new one covers, along an axis.
    static uint64_t overlap(uint64_t oldPlace, uint64_t oldLength, uint64_t place, uint64_t length) {
        return lesser((place + 1) * oldLength, (oldPlace + 1) * length) - greater(place * oldLength, oldPlace * length);
    }

    void resize(const Picture& picture, uint8_t* to) {
        const uint64_t oldHeight = picture.oldHeight, oldWidth = picture.oldWidth, height = picture.height,
                       width = picture.width;
        if (oldHeight == height && oldWidth == width) {
            std::memcpy(to, plane_.data(), plane_.size());
            return;
        }
        const uint64_t area = oldHeight * oldWidth;
        for (uint64_t y = 0; y < height; y++) {
            sums_.assign(picture.oldWidth, 0);
            uint64_t* sums = sums_.data();
            for (uint64_t row = y * oldHeight / height; row * height < (y + 1) * oldHeight; row++) {
                const uint64_t weight = overlap(row, oldHeight, y, height);
                const uint8_t* from = plane_.data() + row * oldWidth;
                for (uint64_t x = 0; x < oldWidth; x++) sums[x] += weight * from[x];
            }
            for (uint64_t x = 0; x < width; x++) {
                uint64_t sum = area / 2;
                for (uint64_t column = x * oldWidth / width; column * width < (x + 1) * oldWidth; column++) {
                    sum += overlap(column, oldWidth, x, width) * sums[column];
                }
                *to++ = static_cast<uint8_t>(sum / area);
            }
        }
    }

    std::vector<uint8_t> bytes_, plane_;
    std::vector<uint64_t> sums_;
};

}  // namespace Surefoot::detail
