/* Three tanks a side, in matches of six steps, all of which red wins. On step N, tank N of each side is destroyed.
 * It comes back two steps later, apart from the third. Its argument is how it pays the winners 1 each, or its mistake. */
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

enum { SIDE = 3, TANKS = 2 * SIDE, STEPS = 6 };
static const char *const names[TANKS] = {"blue_1", "blue_2", "blue_3", "red_1", "red_2", "red_3"};
static const char *way;
static int numbers[TANKS], alive[TANKS];

static int is(const char *word) { return strcmp(way, word) == 0; }

static void spawn(surefoot *sf, int tank) {
    const char *team = tank < SIDE ? "blue" : is("stranger") ? "green" : "red";
    numbers[tank] = is("patterns") ? surefoot_join(sf, names[tank], "default") : surefoot_join_team(sf, names[tank], "default", team);
    alive[tank] = 1;
    if (numbers[tank] != tank) surefoot_error(sf, "a tank has come back with another's number");
}

static void judge(surefoot *sf) {
    int tank;
    for (tank = SIDE; tank < TANKS; tank++) {
        if (is("number") || is("patterns")) surefoot_reward(sf, numbers[tank], 1);
        if (is("name")) surefoot_reward_by_name(sf, names[tank], 1);
        if (is("outcome")) surefoot_outcome(sf, numbers[tank], SUREFOOT_WON);
    }
    if (is("team")) surefoot_reward_team(sf, "red", 1);
    if (is("nan")) surefoot_reward_team(sf, "red", (double)NAN);
    surefoot_win(sf, is("typo") ? "rde" : "red");
    if (is("tie")) surefoot_tie(sf);
    surefoot_over(sf, SUREFOOT_TERMINATED);
}

static void play(surefoot *sf, int step) {
    float seen[2], state[2];
    int tank;
    seen[0] = state[0] = state[1] = (float)step;
    for (tank = TANKS - 1; tank >= 0 && step > 0; tank--) { /* backwards, so that the first free number is another's */
        if (step == tank % SIDE + 1) {
            surefoot_end(sf, numbers[tank], SUREFOOT_TERMINATED, NULL, 0);
            alive[tank] = 0;
        } else if (step == tank % SIDE + 3 && tank % SIDE < 2) {
            spawn(sf, tank);
        }
    }
    for (tank = 0; tank < TANKS; tank++) {
        if (step == 0) spawn(sf, tank);
        seen[1] = (float)tank;
        if (alive[tank]) surefoot_ask(sf, numbers[tank], seen, 2);
    }
    if (!is("stateless")) surefoot_state(sf, state, is("short") ? 1 : 2);
    if (step == 0 && surefoot_wants_state(sf)) surefoot_count(sf, "states");
    if (step == STEPS) judge(sf);
    surefoot_send(sf);
}

int main(int count, char **arguments) {
    surefoot *sf = surefoot_open(NULL);
    surefoot_part sees[2], does = surefoot_binary("fire", 1), state = surefoot_floats("clocks", 2);
    surefoot_event event;
    int step = 0;
    way = count > 1 ? arguments[1] : "";
    sees[0] = surefoot_for_critic(surefoot_floats("clock", 1));
    sees[1] = surefoot_floats("tank", 1);
    surefoot_group(sf, "default", sees, 2, &does, 1);
    if (!is("undeclared")) surefoot_declare_state(sf, &state, 1);
    if (!is("patterns")) {
        surefoot_team(sf, "blue");
        surefoot_team(sf, "red");
    }
    while ((event = surefoot_wait(sf, 1000)) != SUREFOOT_QUIT && event != SUREFOOT_FAILED) {
        if (event == SUREFOOT_RESET) play(sf, step = 0);
        if (event == SUREFOOT_STEP) play(sf, ++step);
    }
    surefoot_close(sf);
    return 0;
}
