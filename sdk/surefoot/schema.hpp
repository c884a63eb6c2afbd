// What a group of agents observes and does.
#pragma once

#include <cfloat>
#include <set>

#include "basics.hpp"

namespace Surefoot {

// The kinds of field, and then the kinds of head.
enum class Kind { Floats, Categories, Image, Set, Optional, Discrete, Binary, Continuous, Unknown };

// The name of a kind in files and messages.
inline const char* nameOf(Kind kind) {
    const char* const names[] = {"floats",   "categories", "image",      "set",    "optional",
                                 "discrete", "binary",     "continuous", "unknown"};
    return names[static_cast<int>(kind)];
}

// A field of an observation, or a head of an action. Make one with the functions below.
struct Part {
    std::string name;
    Kind kind = Kind::Floats;
    std::vector<size_t> shape;     // with no axes, it is one number
    std::vector<float> low, high;  // one bound for all its values, or one for each
    std::vector<Part> element;     // the fields in each element of a set or an optional
    bool clamp = false;            // a category above its bound counts as that bound
    bool channelsFirst = false;    // an image's shape is channels, height, width
    bool criticOnly = false;       // the policy does not see this field

    bool hasElements() const { return kind == Kind::Set || kind == Kind::Optional; }
    bool isNumbers() const { return kind == Kind::Floats || kind == Kind::Categories; }

    // The product of its axes: its numbers, an image's bytes, or the elements that there is room for.
    size_t count() const {
        size_t product = 1;
        for (const size_t axis : shape) product *= axis;
        return product;
    }

    size_t elementSize() const {
        size_t total = 0;
        for (const Part& field : element) total += field.count();
        return total;
    }

    // The floats that it takes in an observation or an action. A set's are its count, and then room for every element.
    size_t size() const {
        if (hasElements()) return 1 + count() * elementSize();
        return kind == Kind::Image ? (count() + 3) / 4 : count();
    }

    float lowAt(size_t i) const { return kind == Kind::Binary ? 0.0f : low[detail::lesser(i, low.size() - 1)]; }
    float highAt(size_t i) const { return kind == Kind::Binary ? 1.0f : high[detail::lesser(i, high.size() - 1)]; }

    // The classes of one category, or the options of one choice.
    size_t optionsAt(size_t i) const {
        return static_cast<size_t>(static_cast<int>(highAt(i)) - static_cast<int>(lowAt(i))) + 1;
    }

    // Those of all its values. It is 0 for any other kind.
    uint64_t options() const {
        if (kind != Kind::Categories && kind != Kind::Discrete && kind != Kind::Binary) return 0;
        if (low.size() <= 1 && high.size() <= 1) return uint64_t{count()} * optionsAt(0);
        uint64_t total = 0;
        for (size_t i = 0, values = count(); i < values; i++) total += optionsAt(i);
        return total;
    }
};

namespace detail {

inline size_t axisOf(int length) { return static_cast<size_t>(greater(length, 0)); }

inline Part makePart(std::string name, Kind kind, int count) {
    Part part;
    part.name = std::move(name);
    part.kind = kind;
    if (count != 1) part.shape.push_back(axisOf(count));
    return part;
}

inline Part bounded(Part part, float low, float high) {
    part.low.assign(1, low);
    part.high.assign(1, high);
    return part;
}

}  // namespace detail

// Real numbers, in any units.
inline Part floats(std::string name, int count = 1) { return detail::makePart(std::move(name), Kind::Floats, count); }

// Whole numbers from 0 to classes-1.
inline Part categories(std::string name, int classes, int count = 1) {
    return detail::bounded(detail::makePart(std::move(name), Kind::Categories, count), 0,
                           static_cast<float>(classes) - 1);
}

// Bytes in rows from the top, with each pixel's channels side by side.
inline Part image(std::string name, int height, int width, int channels) {
    Part part = detail::makePart(std::move(name), Kind::Image, 1);
    part.shape = {detail::axisOf(height), detail::axisOf(width), detail::axisOf(channels)};
    return part;
}

// One element, or none. An element's fields are floats and categories.
inline Part optionalOf(std::string name, std::vector<Part> element) {
    Part part = detail::makePart(std::move(name), Kind::Optional, 1);
    part.element = std::move(element);
    return part;
}

// Up to so many like elements, in any order.
inline Part setOf(std::string name, int limit, std::vector<Part> element) {
    Part part = optionalOf(std::move(name), std::move(element));
    part.kind = Kind::Set;
    part.shape.push_back(detail::axisOf(limit));
    return part;
}

// The same field, for the critic alone.
inline Part forCritic(Part field) {
    field.criticOnly = true;
    return field;
}

// Real numbers that never leave their bounds.
inline Part continuous(std::string name, float low, float high, int count = 1) {
    return detail::bounded(detail::makePart(std::move(name), Kind::Continuous, count), low, high);
}

// Choices from 0 to choices-1.
inline Part discrete(std::string name, int choices, int count = 1) {
    return detail::bounded(detail::makePart(std::move(name), Kind::Discrete, count), 0,
                           static_cast<float>(choices) - 1);
}

// Buttons, each 0 or 1.
inline Part binary(std::string name, int count = 1) { return detail::makePart(std::move(name), Kind::Binary, count); }

inline size_t sizeOf(const std::vector<Part>& parts) {
    size_t total = 0;
    for (const Part& part : parts) total += part.size();
    return total;
}

// A kind of agent. Its observations are the fields' values end to end, and its actions the heads'.
struct Group {
    std::string name;
    std::vector<Part> observation, action;

    // A mask has a byte for each option of each discrete value, and two (off, on) for each button.
    size_t maskSize() const {
        size_t total = 0;
        for (const Part& head : action) total += static_cast<size_t>(head.options());
        return total;
    }
};

namespace detail {

// Up to kMaxValues, a float holds every whole number.
constexpr size_t kMaxValues = 1 << 24, kMaxParts = 1 << 16, kMaxAxes = 32;

inline Error validateShape(const Part& part) {
    uint64_t product = 1;
    for (const size_t axis : part.shape) {
        if (axis < 1) return failure({"every axis needs at least one value"});
        product *= lesser(axis, kMaxValues + 1);
        if (product > kMaxValues) return failure({"it has over ", kMaxValues, " values, which is the limit"});
    }
    const size_t axes = part.shape.size();
    const size_t fewest = part.kind == Kind::Image ? 2 : part.kind == Kind::Set ? 1 : 0;
    const size_t most = part.kind == Kind::Image ? 4 : part.hasElements() ? fewest : kMaxAxes;
    if (axes < fewest || axes > most)
        return failure({"it has ", axes, " axes, and must have from ", fewest, " to ", most});
    return {};
}

inline Error validateBounds(const Part& part) {
    const bool whole = part.kind == Kind::Categories || part.kind == Kind::Discrete;
    const bool given = !part.low.empty() || !part.high.empty();
    if (!whole && part.kind != Kind::Continuous && !(part.kind == Kind::Floats && given)) return {};
    for (const size_t bounds : {part.low.size(), part.high.size()}) {
        if (bounds != 1 && bounds != part.count())
            return failure({"it needs one bound for all its values, or one for each"});
    }
    const float limit = static_cast<float>(kMaxValues);
    for (size_t i = 0; i < greater(part.low.size(), part.high.size()); i++) {
        const float low = part.lowAt(i), high = part.highAt(i);
        const bool usable = whole ? isWholeWithin(low, -limit, limit) && isWholeWithin(high, -limit, limit)
                                  : part.kind == Kind::Floats || (isFinite(low) && isFinite(high));
        if (!usable || low > high) return failure({"its bounds, ", low, " and ", high, ", cannot be used"});
    }
    return {};
}

// The kinds from first to last are allowed. It counts the inputs or outputs of a network in width.
inline Error validateParts(const std::vector<Part>& parts, Kind first, Kind last, uint64_t& width) {
    const char* const noun = first == Kind::Floats ? "field" : "head";
    if (parts.empty() || parts.size() > kMaxParts) return failure({"it needs from 1 to ", kMaxParts, " ", noun, "s"});
    std::set<std::string_view> names;
    for (const Part& part : parts) {
        if (part.name.empty()) return failure({"a ", noun, " has no name"});
        if (!names.insert(part.name).second) return failure({"two ", noun, "s are named ", part.name});
        if (part.kind < first || part.kind > last)
            return failure({noun, " ", part.name, " cannot be of kind ", nameOf(part.kind)});
        uint64_t elementWidth = 0;
        Error error = validateShape(part);
        if (!error) error = validateBounds(part);
        if (!error && part.hasElements())
            error = validateParts(part.element, Kind::Floats, Kind::Categories, elementWidth);
        if (error) return failure({noun, " ", part.name, ": ", error});
        width += part.hasElements() ? 1 + part.count() * elementWidth : greater<uint64_t>(part.count(), part.options());
        if (width > kMaxValues)
            return failure({"its ", noun, "s have over ", kMaxValues, " values, which is the limit"});
    }
    return {};
}

// No size or bound of a group may be used until it has passed.
inline Error validate(const Group& group) {
    uint64_t inputs = 0, outputs = 0;
    if (Error error = validateParts(group.observation, Kind::Floats, Kind::Optional, inputs)) return error;
    return validateParts(group.action, Kind::Discrete, Kind::Continuous, outputs);
}

}  // namespace detail
}  // namespace Surefoot
