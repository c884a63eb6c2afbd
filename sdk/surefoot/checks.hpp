// Checks observations and masks against a group, and one group against another. Each error names what is wrong.
#pragma once

#include "schema.hpp"

namespace Surefoot::detail {

// Names a value, as in radar[1,0].
inline std::string valueName(const Part& part, size_t i) {
    std::string indices;
    for (size_t axis = part.shape.size(); axis-- > 0; i /= part.shape[axis]) {
        indices.insert(0, joined({axis == 0 ? "[" : ",", i % part.shape[axis]}));
    }
    return joined({part.name, indices, indices.empty() ? "" : "]"});
}

inline float categoryAt(const Part& field, const float* values, size_t i) {
    return field.clamp ? lesser(values[i], field.highAt(i)) : values[i];
}

// The room that a set does not use need only be finite.
inline Error checkNumbers(const Part& field, const float* values, bool used) {
    for (size_t i = 0, count = field.count(); i < count; i++) {
        if (!isFinite(values[i])) return failure({valueName(field, i), " is ", values[i]});
        if (!used || field.kind != Kind::Categories) continue;
        if (!isWholeWithin(categoryAt(field, values, i), field.lowAt(i), field.highAt(i))) {
            return failure({valueName(field, i), " is ", values[i], ", but its categories are the whole numbers from ",
                            field.lowAt(i), " to ", field.highAt(i)});
        }
    }
    return {};
}

inline Error checkElements(const Part& set, const float* values) {
    const float present = *values++;
    if (!isWholeWithin(present, 0, static_cast<float>(set.count()))) {
        return failure(
            {set.name, ".count is ", present, ", but the ", nameOf(set.kind), " has room for ", set.count()});
    }
    for (size_t place = 0, room = set.count(); place < room; place++) {
        for (const Part& field : set.element) {
            const bool used = static_cast<float>(place) < present;
            if (Error error = checkNumbers(field, values, used)) return failure({valueName(set, place), ".", error});
            values += field.count();
        }
    }
    return {};
}

inline Error checkObservation(const Group& group, Span<float> observation) {
    const size_t size = sizeOf(group.observation);
    if (observation.size() != size) {
        return failure({"the observation has ", observation.size(), " values; group ", group.name, " has ", size});
    }
    const float* values = observation.data();
    for (const Part& field : group.observation) {
        Error error;
        if (field.isNumbers()) error = checkNumbers(field, values, true);
        if (field.hasElements()) error = checkElements(field, values);
        if (error) return failure({"observation ", error});
        values += field.size();
    }
    return {};
}

// An empty mask allows everything.
inline Error checkMask(const Group& group, Span<uint8_t> legal) {
    if (legal.empty()) return {};
    if (legal.size() != group.maskSize()) {
        return failure({"the mask has ", legal.size(), " entries; group ", group.name, " has ", group.maskSize()});
    }
    const uint8_t* entry = legal.data();
    for (const Part& head : group.action) {
        for (size_t i = 0; head.kind != Kind::Continuous && i < head.count(); i++) {
            bool allowed = false;
            for (const uint8_t* last = entry + head.optionsAt(i); entry < last; entry++)
                allowed = allowed || *entry != 0;
            if (!allowed) return failure({"the mask forbids every choice of ", valueName(head, i)});
        }
    }
    return {};
}

inline std::string describe(const Part& part) {
    std::string text = joined({part.channelsFirst ? "channels-first " : "", nameOf(part.kind)});
    for (size_t axis = 0; axis < part.shape.size(); axis++)
        text += joined({axis == 0 ? " of size " : " by ", part.shape[axis]});
    if (part.kind != Kind::Floats && !part.low.empty())
        text += joined({" from ", part.lowAt(0), " to ", part.highAt(0)});
    for (const Part& field : part.element) {
        text += joined({&field == part.element.data() ? " holding " : ", ", field.name, " (", describe(field), ")"});
    }
    return text;
}

inline std::vector<std::string> differences(const char* noun, const std::vector<Part>& trained,
                                            const std::vector<Part>& declared);

// Floats may have other bounds, and numbers another shape of the same size.
inline bool meansTheSame(const Part& a, const Part& b) {
    if (a.kind != b.kind || a.count() != b.count()) return false;
    if (a.kind == Kind::Image) return a.shape == b.shape && a.channelsFirst == b.channelsFirst;
    if (a.hasElements()) return differences("", a.element, b.element).empty();
    for (size_t i = 0; a.kind != Kind::Floats && i < a.count(); i++) {
        if (a.lowAt(i) != b.lowAt(i) || a.highAt(i) != b.highAt(i)) return false;
    }
    return true;
}

inline size_t indexOf(const std::vector<Part>& parts, std::string_view name) {
    size_t i = 0;
    while (i < parts.size() && parts[i].name != name) i++;
    return i;
}

// Says, part by part, why a policy does not fit what a game declares. As in the trainer, a lone part may be renamed.
inline std::vector<std::string> differences(const char* noun, const std::vector<Part>& trained,
                                            const std::vector<Part>& declared) {
    std::vector<std::string> lines;
    const bool lone = trained.size() == 1 && declared.size() == 1;
    for (size_t i = 0; i < trained.size(); i++) {
        const Part& was = trained[i];
        const size_t j = lone ? 0 : indexOf(declared, was.name);
        if (j == declared.size()) {
            lines.push_back(joined({noun, " ", was.name, " is gone; it was ", describe(was)}));
        } else if (!meansTheSame(was, declared[j])) {
            lines.push_back(
                joined({noun, " ", was.name, " was ", describe(was), ", and is now ", describe(declared[j])}));
        } else if (i != j && trained.size() == declared.size()) {
            lines.push_back(joined({noun, " ", was.name, " has moved from place ", i + 1, " to place ", j + 1}));
        }
    }
    for (const Part& now : declared) {
        if (!lone && indexOf(trained, now.name) == trained.size())
            lines.push_back(joined({noun, " ", now.name, " is new: ", describe(now)}));
    }
    return lines;
}

}  // namespace Surefoot::detail
