// Drives the C++ runtime, sdk/surefoot/policy.hpp.
//
//     runtime act FILE GROUP NOISE   answers each observation and mask on its input, as act.c does
//     runtime unmasked FILE GROUP NOISE   the same, with no masks on its input
//     runtime load                   says what it makes of each file on its input, which follows its length
//     runtime text TEXT              encodes a text
#include <cstdlib>

#include "surefoot/policy.hpp"
#include "surefoot/text.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

using namespace Surefoot;

template <class T>
static bool readAll(std::vector<T>& values) {
    return values.empty() || std::fread(values.data(), sizeof(T), values.size(), stdin) == values.size();
}

static int complain(const Error& error) {
    if (error) std::fprintf(stderr, "%s\n", error.message.c_str());
    return error ? 1 : 0;
}

static int act(bool masked, const char* path, const char* group, const std::string& noise) {
    Actor actor;
    {  // the actor must outlive the policy and its bytes
        std::FILE* file = std::fopen(path, "rb");
        std::fseek(file, 0, SEEK_END);
        std::vector<char> bytes(static_cast<size_t>(std::ftell(file)));
        std::rewind(file);
        const size_t size = std::fread(bytes.data(), 1, bytes.size(), file);
        std::fclose(file);
        Policy policy;
        if (complain(policy.load(bytes.data(), size)) || complain(actor.use(policy, group))) return 1;
    }
    if (noise != "own") {
        if (complain(actor.setNoise(std::atof(noise.c_str())))) return 1;
        actor.setSeed(1);
    }
    std::vector<float> observation(sizeOf(actor.group().observation));
    std::vector<uint8_t> legal(masked ? actor.group().maskSize() : 0);
    Memory memory;
    while (readAll(observation) && readAll(legal)) {
        const float status = static_cast<float>(complain(actor.act(memory, observation, legal)));
        std::fwrite(&status, sizeof status, 1, stdout);
        std::fwrite(actor.action().data(), sizeof(float), actor.action().size(), stdout);
    }
    return 0;
}

// Every set is full, and every category has its last class.
static void fill(std::vector<float>& values, const std::vector<Part>& fields) {
    for (const Part& field : fields) {
        if (field.hasElements()) values.push_back(static_cast<float>(field.count()));
        for (size_t i = 0; field.hasElements() && i < field.count(); i++) fill(values, field.element);
        for (size_t i = 0; !field.hasElements() && i < field.size(); i++)
            values.push_back(field.kind == Kind::Categories ? field.highAt(i) : 0.5f);
    }
}

static Error tryOut(const Policy& policy) {
    for (const Group& group : policy.groups()) {
        if (sizeOf(group.observation) > 100000) continue;
        std::vector<float> observation;
        fill(observation, group.observation);
        const std::vector<uint8_t> legal(group.maskSize(), 1);
        Actor actor;
        Memory memory;
        if (Error error = actor.use(policy, group.name)) return error;
        for (int step = 0; step < 2; step++) {
            if (Error error = actor.act(memory, observation, legal)) return error;
        }
    }
    return {};
}

static int load() {
    for (std::vector<uint32_t> length(1); readAll(length);) {
        std::vector<char> bytes(length[0]);
        if (!readAll(bytes)) return 1;
        Policy policy;
        if (Error error = policy.load(bytes.data(), bytes.size())) {
            std::printf("refused: %s\n", error.message.c_str());
        } else {
            std::printf("loaded: %s\n", tryOut(policy).message.c_str());
        }
    }
    // The size alone is enough to refuse a huge file, so one byte stands for it.
    const char one = 0;
    return Policy().load(&one, size_t{3} << 29).message.find("the limit is 1073741824") == std::string::npos;
}

int main(int, char** args) {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
#endif
    const std::string command = args[1];
    if (command == "load") return load();
    if (command != "text") return act(command == "act", args[2], args[3], args[4]);
    std::fwrite(encodeText(args[2]).data(), sizeof(float), kTextSize, stdout);
    return 0;
}
