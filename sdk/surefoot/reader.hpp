// Reads the models of a policy file, of any version that has been released.
#pragma once

#include "graph.hpp"

namespace Surefoot::detail {

constexpr size_t kMaxGroups = 1 << 10, kMaxRepeat = 1000, kMaxHiddenLayers = 64;
constexpr float kMaxNoise = 100;

class ModelReader {
public:
    Error read(std::string_view bytes, std::vector<Model>& models) {
        if (Error error = file_.parse(bytes)) return error;
        allowance_ = 16 * uint64_t{file_.values()} + (1 << 21);
        const std::vector<Json> groups = Json(file_.groups(), &malformed_).items(kMaxGroups);
        if (malformed_ || groups.empty() || groups.size() > kMaxGroups) {
            return failure({"the file must describe from 1 to ", kMaxGroups, " groups, in JSON"});
        }
        for (const Json& group : groups) {
            Model& model = models.emplace_back();
            Error error = readModel(JsonObject(group), model);
            if (malformed_) error = failure({"its description is not JSON of the right form"});
            if (error) return failure({"group ", model.group.name, " cannot be used: ", error});
        }
        return {};
    }

private:
    Error readModel(const JsonObject& json, Model& model) {
        model.group.name = json["name"].text();
        model.group.observation = readParts(json["observation"], true);
        model.group.action = readParts(json["action"], false);
        for (const Json& name : json["ignored"].items(kMaxParts)) model.ignored.insert(name.text());
        if (Error error = validate(model.group)) return error;
        if (Error error = readActing(json, model)) return error;
        if (Error error = readPictures(json["images"], model)) return error;
        if (Error error = layOutInputs(model)) return error;
        if (Error error = readNormalisers(model)) return error;
        if (Error error = readGraph(json, model)) return error;
        return loadGraph(file_, model);
    }

    std::vector<Part> readParts(const Json& list, bool withElements) {
        std::vector<Part> parts;
        for (const Json& item : list.items(kMaxParts)) {
            const JsonObject json(item);
            Part& part = parts.emplace_back();
            part.name = json["name"].text();
            const std::string kind = json["kind"].text();
            while (part.kind != Kind::Unknown && kind != nameOf(part.kind))
                part.kind = static_cast<Kind>(static_cast<int>(part.kind) + 1);
            part.shape = json["shape"].counts();
            part.low = json["low"].reals();
            part.high = json["high"].reals();
            part.clamp = json["clamp"].flag();
            part.channelsFirst = json["channels_first"].flag();
            if (withElements && part.hasElements()) part.element = readParts(json["element"], false);
            if (part.name.empty() || part.kind == Kind::Unknown) break;  // the group will be refused for it
        }
        return parts;
    }

    static Error readActing(const JsonObject& json, Model& model) {
        const std::string kind = json["kind"].text();
        if (kind == "values") {
            model.output = Output::Values;
        } else if (kind == "squashed") {
            model.output = Output::Squashed;
        } else if (!kind.empty()) {
            return failure({"its kind of network, ", kind, ", needs the headers of a newer Surefoot"});
        }
        model.duelling = json["duelling"].flag();
        model.masked = json["masked"].flag();
        model.inputLimit = json["input_limit"].real();
        model.noise = json["noise"].real();
        model.interval = json["interval"].number();
        model.repeat = json["repeat"].count();
        model.memorySize = json["memory"].count();
        std::vector<float> spread = json["spread"].reals();
        spread.resize(2);
        model.leastSpread = spread[0];
        model.greatestSpread = spread[1];

        model.maskSize = model.group.maskSize();
        model.actionSize = sizeOf(model.group.action);
        for (const Part& head : model.group.action)
            model.continuousCount += head.kind == Kind::Continuous ? head.count() : 0;
        return validateActing(model);
    }

    static Error validateActing(const Model& model) {
        if (model.noise < 0 || model.noise > kMaxNoise)
            return failure({"its noise is ", model.noise, "; it must be from 0 to ", kMaxNoise});
        if (model.repeat > kMaxRepeat)
            return failure({"it repeats each action ", model.repeat, " times; the limit is ", kMaxRepeat});
        if (model.interval < 0) return failure({"its time between decisions is ", model.interval, " seconds"});
        if (model.inputLimit <= 0) return failure({"its limit on inputs is ", model.inputLimit});
        if (model.masked && model.maskSize == 0)
            return failure({"it needs a mask, but has no discrete or binary action"});
        const bool spreads = model.leastSpread > 0 && model.leastSpread <= model.greatestSpread;
        const bool suitsValues = model.output == Output::Values ? model.continuousCount == 0 : !model.duelling;
        const bool suitsSquashed = model.output != Output::Squashed || (model.maskSize == 0 && spreads);
        if (!suitsValues || !suitsSquashed) return failure({"its kind of network does not suit its actions"});
        return {};
    }

    Error readPictures(const Json& list, Model& model) {
        for (const Json& item : list.items(kMaxParts)) {
            const JsonObject json(item);
            Picture picture;
            picture.field = json["field"].count();
            picture.height = json["height"].count();
            picture.width = json["width"].count();
            picture.stack = json["stack"].count();
            picture.channelsFirst = json["channels_first"].flag();
            picture.grey = json["grey"].flag();
            picture.deflicker = json["deflicker"].flag();
            if (picture.field >= model.group.observation.size() ||
                (!model.pictures.empty() && picture.field <= model.pictures.back().field)) {
                return failure({"an image is of field ", picture.field, ", which does not exist or is out of order"});
            }
            const Part& field = model.group.observation[picture.field];
            if (Error error = measure(picture, field)) return error;
            if (Error error = spend(preparationCost(picture, field))) return error;
            picture.stackAt = model.frameBytes;
            model.frameBytes += picture.stackBytes() + (picture.deflicker ? picture.frameBytes() : 0);
            model.pictures.push_back(std::move(picture));
        }
        return {};
    }

    Error layOutInputs(Model& model) {
        size_t at = 0, pictures = 0;
        for (size_t i = 0; i < model.group.observation.size(); i++) {
            const Part& field = model.group.observation[i];
            if (pictures < model.pictures.size() && model.pictures[pictures].field == i) {
                model.pictures[pictures++].at = at;
            } else if (field.isNumbers()) {
                model.inputs.add(field, i, at);
            } else if (field.hasElements()) {
                model.sets.push_back({i, at, elementInputs(field)});
            } else {
                return failure({"it does not say how to read the image ", field.name});
            }
            at += field.size();
        }
        return spend(model.inputs.floatCount + model.inputs.categoryCount);
    }

    static Inputs elementInputs(const Part& set) {
        Inputs inputs;
        for (size_t i = 0; i < set.element.size(); i++)
            inputs.add(set.element[i], i, inputs.floatCount + inputs.categoryCount);
        return inputs;
    }

    Error spend(uint64_t values) {
        if (values > allowance_) return failure({"its observation is too large for a network with so few weights"});
        allowance_ -= values;
        return {};
    }

    Error readNormalisers(Model& model) {
        const std::string prefix = model.group.name + "/input.";
        if (Error error = readNormaliser(prefix, model.inputs)) return error;
        for (size_t i = 0; i < model.sets.size(); i++) {
            if (Error error = readNormaliser(prefix + joined({"set.", i, "."}), model.sets[i].element)) return error;
        }
        for (size_t i = 0; i < model.pictures.size(); i++) {
            Picture& picture = model.pictures[i];
            if (Error error =
                    file_.readVector(prefix + joined({"image.", i, ".mean"}), picture.stackBytes(), picture.mean))
                return error;
            if (Error error = file_.readVector(prefix + joined({"image.", i, ".scale"}), 1, picture.scale))
                return error;
        }
        return {};
    }

    Error readNormaliser(const std::string& prefix, Inputs& inputs) {
        if (Error error = file_.readVector(prefix + "mean", inputs.floatCount, inputs.mean)) return error;
        return file_.readVector(prefix + "scale", inputs.floatCount, inputs.scale);
    }

    static Error readGraph(const JsonObject& json, Model& model) {
        const JsonObject graph(json["graph"]);
        for (const Json& item : graph["nodes"].items(kMaxNodes)) {
            model.nodes.push_back(readNode(JsonObject(item)));
            if (model.nodes.back().width == 0) return failure({"node ", model.nodes.size() - 1, " has no width"});
        }
        const JsonObject outputs(graph["outputs"]);
        for (const JsonObject::Member& output : outputs.members()) {
            if (output.name == "actor") model.actorNode = output.value.count();
            if (output.name == "log_std") model.logStdNode = output.value.count();
            if (output.name == "memory") model.memoryNode = output.value.count();
        }
        if (!model.nodes.empty()) return {};

        const std::vector<size_t> hidden = json["hidden"].counts();
        const Op activation = opNamed(json["activation"].text());
        if (!model.pictures.empty() || json["layer_norm"].flag() || hidden.size() > kMaxHiddenLayers ||
            (activation != Op::Tanh && activation != Op::Relu)) {
            return failure({"it has no graph, and its layers are not those of version 1"});
        }
        Version1Graph(model).build(hidden, activation, json["set_heads"].count());
        return {};
    }

    static Node readNode(const JsonObject& json) {
        Node node;
        node.op = opNamed(json["op"].text());
        node.activation = opNamed(json["activation"].text());
        node.name = json["name"].text();
        node.inputs = json["inputs"].counts();
        node.width = json["width"].count();
        node.set = json["set"].count();
        node.image = json["image"].count();
        node.hasTable = json["table"].flag();
        const JsonObject window(json["window"]);
        node.window = {window["height"].count(), window["width"].count(),  window["channels"].count(),
                       window["size"].count(),   window["stride"].count(), window["padding"].count()};
        return node;
    }

    TensorFile file_;
    uint64_t allowance_ = 0;  // for the values that all the groups' observations take to prepare
    bool malformed_ = false;
};

}  // namespace Surefoot::detail
