// What a game declares to a session, and how that is told to a trainer.
#pragma once

#include <list>

#include "../surefoot.h"
#include "schema.hpp"

namespace Surefoot {

// When a game looks for a trainer. One that does not look opens no socket.
enum class Search { UnlessShipping, Always, Never };

struct Settings {
    std::vector<Group> groups;
    // The fixed time step in training, and the ticks in a decision.
    double ticksPerSecond = 60;
    int ticksPerDecision = 6;

    Search search = Search::UnlessShipping;
    bool shipping = false;  // set it in the build that players get
    int patience = 30;      // the milliseconds for which a tick waits for the trainer, before it says to hold the world

    // These are as in surefoot_config, surefoot_team, surefoot_declare_state and surefoot_declare_number.
    std::string name, address;
    bool endless = false;
    std::vector<std::string> teams, numberOptions, textOptions;
    std::vector<Part> state;

    bool looksForTrainer() const { return search == Search::Always || (search == Search::UnlessShipping && !shipping); }
    double interval() const { return ticksPerDecision / ticksPerSecond; }
};

namespace detail {

// Parts as surefoot.h takes them. It keeps what they point to.
class PartsForC {
public:
    const surefoot_part* operator()(const std::vector<Part>& parts) {
        std::vector<surefoot_part>& converted = lists_.emplace_back();
        for (const Part& part : parts) converted.push_back(convert(part));
        return converted.data();
    }

private:
    surefoot_part convert(const Part& part) {
        surefoot_part c = {};
        c.name = part.name.c_str();
        c.kind = nameOf(part.kind);
        const bool flatten = part.shape.size() > SUREFOOT_MAX_AXES;
        for (size_t axis = 0; axis < (flatten ? 1 : part.shape.size()); axis++) {
            const size_t length = flatten ? part.count() : part.shape[axis];
            c.shape[axis] =
                length > 0 && length <= INT32_MAX ? static_cast<int>(length) : -1;  // which the trainer refuses by name
        }
        c.bounded = !part.low.empty() && !part.high.empty();
        if (c.bounded) {
            c.low = part.low[0];
            c.high = part.high[0];
            c.lows = part.low.size() > 1 && part.low.size() == part.count() ? part.low.data() : nullptr;
            c.highs = part.high.size() > 1 && part.high.size() == part.count() ? part.high.data() : nullptr;
        }
        c.element = part.element.empty() ? nullptr : (*this)(part.element);
        c.element_fields = static_cast<int>(part.element.size());
        c.channels_first = part.channelsFirst;
        c.critic_only = part.criticOnly;
        return c;
    }

    std::list<std::vector<surefoot_part>> lists_;
};

inline Error validate(const Settings& settings) {
    const bool paced = isFinite(static_cast<float>(settings.ticksPerSecond)) && settings.ticksPerSecond > 0 &&
                       settings.ticksPerDecision > 0;
    if (!paced) return failure({"the ticks in a second and in a decision must both be over 0"});
    if (settings.groups.empty()) return failure({"the game declares no group"});
    std::set<std::string_view> names;
    for (const Group& group : settings.groups) {
        if (!names.insert(group.name).second) return failure({"two groups are named ", group.name});
        if (Error error = validate(group)) return failure({"group ", group.name, " cannot be used: ", error});
    }
    return {};
}

// Nothing connects before the first poll.
inline surefoot* openLink(const Settings& settings) {
    surefoot_config config = {};
    config.name = settings.name.c_str();
    config.address = settings.address.c_str();
    config.endless = settings.endless;
    surefoot* link = surefoot_open(&config);
    surefoot_pace(link, 1 / settings.ticksPerSecond, settings.ticksPerDecision);
    PartsForC convert;
    for (const Group& group : settings.groups) {
        const int fields = static_cast<int>(group.observation.size()), heads = static_cast<int>(group.action.size());
        surefoot_group(link, group.name.c_str(), convert(group.observation), fields, convert(group.action), heads);
    }
    if (!settings.state.empty())
        surefoot_declare_state(link, convert(settings.state), static_cast<int>(settings.state.size()));
    for (const std::string& team : settings.teams) surefoot_team(link, team.c_str());
    for (const std::string& option : settings.numberOptions) surefoot_declare_number(link, option.c_str());
    for (const std::string& option : settings.textOptions) surefoot_declare_text(link, option.c_str());
    return link;
}

}  // namespace detail
}  // namespace Surefoot
