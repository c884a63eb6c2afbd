// Puts an agent's observation together from its numbers, its sets' elements and its images.
#pragma once

#include "checks.hpp"

namespace Surefoot::detail {

// Elements and images are given by name, one at a time, and the numbers last. The group must outlast it.
class ObservationBuilder {
public:
    ObservationBuilder() = default;
    explicit ObservationBuilder(const Group& group)
        : group_(&group), values_(sizeOf(group.observation)), given_(group.observation.size()) {}

    // One that there is no room for is still counted, so that the observation is refused.
    Error addElement(std::string_view name, Span<float> element) {
        const size_t i = indexOf(fields(), name);
        if (i == fields().size() || !fields()[i].hasElements())
            return failure({"group ", group_->name, " has no set or optional named ", name});
        const Part& set = fields()[i];
        if (element.size() != set.elementSize()) {
            return failure({"an element of ", name, " has ", element.size(), " values, and needs ", set.elementSize(),
                            ": ", listNumbers(set.element)});
        }
        float* count = valuesOf(i);
        const size_t place = static_cast<size_t>(*count);
        *count += 1;
        if (place < set.count())
            std::memcpy(count + 1 + place * element.size(), element.data(), element.size() * sizeof(float));
        return {};
    }

    Error setImage(std::string_view name, Span<uint8_t> pixels, size_t width) {
        const size_t i = indexOf(fields(), name);
        if (i == fields().size() || fields()[i].kind != Kind::Image)
            return failure({"group ", group_->name, " has no image named ", name});
        const Part& field = fields()[i];
        if (pixels.size() != field.count()) {
            return failure(
                {"the image ", name, " has ", pixels.size(), " bytes, and was declared as an ", describe(field)});
        }
        const size_t axes = field.shape.size(),
                     declaredWidth = field.shape[field.channelsFirst || axes == 2 ? axes - 1 : axes - 2];
        if (width != 0 && width != declaredWidth)
            return failure({"the image ", name, " is ", width, " wide, and was declared ", declaredWidth, " wide"});
        std::memcpy(valuesOf(i), pixels.data(), pixels.size());
        given_[i] = 1;
        return {};
    }

    // Takes the values of the fields of floats and categories, end to end. The next observation then begins empty.
    Error finish(Span<float> numbers, std::vector<float>& observation) {
        Error error = fillIn(numbers);
        observation.swap(values_);
        values_.assign(observation.size(), 0.0f);
        given_.assign(given_.size(), 0);
        return error;
    }

private:
    const std::vector<Part>& fields() const { return group_->observation; }

    float* valuesOf(size_t field) {
        float* values = values_.data();
        for (size_t i = 0; i < field; i++) values += fields()[i].size();
        return values;
    }

    static std::string listNumbers(const std::vector<Part>& parts) {
        std::string list;
        for (const Part& part : parts) {
            if (part.isNumbers()) list += joined({list.empty() ? "" : ", ", part.name, " (", part.count(), ")"});
        }
        return list.empty() ? "none" : list;
    }

    Error fillIn(Span<float> numbers) {
        size_t needed = 0;
        for (const Part& field : fields()) needed += field.isNumbers() ? field.count() : 0;
        if (numbers.size() != needed) {
            return failure(
                {"the observation has ", numbers.size(), " values, and needs ", needed, ": ", listNumbers(fields())});
        }
        const float* from = numbers.data();
        float* to = values_.data();
        for (size_t i = 0; i < fields().size(); i++) {
            const Part& field = fields()[i];
            if (field.kind == Kind::Image && !given_[i])
                return failure({"the image ", field.name, " must be set before each observation"});
            if (field.isNumbers()) {
                std::memcpy(to, from, field.count() * sizeof(float));
                from += field.count();
            }
            to += field.size();
        }
        return {};
    }

    const Group* group_ = nullptr;
    std::vector<float> values_;
    std::vector<uint8_t> given_;  // for each field
};

}  // namespace Surefoot::detail
