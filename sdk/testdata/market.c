/* A world that uses the whole contract. market_test.go has its twin in Go, line for line. */
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

#include <locale.h>

enum { STALLS = 5 };

static surefoot *sf;
static struct {
    uint32_t random;
    int steps, names, agents[STALLS], asked[STALLS], owns_wares[STALLS];
} m;

static int roll(int sides) {
    m.random = m.random * 1664525u + 1013904223u;
    return (int)((m.random >> 16) % (uint32_t)sides);
}

/* Gives the count of the observation. A seller has no mask. */
static int look(int stall, float *obs, uint8_t *legal) {
    int i;
    for (i = 0; i < 4; i++) obs[i] = (float)roll(9) / 4;
    obs[4] = (float)roll(3);
    memset(legal, 1, 7);
    legal[roll(3)] = 0;
    legal[3 + roll(4)] = 0;
    return m.owns_wares[stall] ? 2 : 5;
}

static void ask(int stall) {
    float obs[5];
    uint8_t legal[7];
    int count = look(stall, obs, legal);
    surefoot_ask_masked(sf, m.agents[stall], obs, count, m.owns_wares[stall] ? NULL : legal, 7);
    m.asked[stall] = 1;
}

static void end(int stall, surefoot_ending why) {
    float obs[5];
    uint8_t legal[7];
    int count = look(stall, obs, legal);
    surefoot_end_masked(sf, m.agents[stall], why, obs, count, m.owns_wares[stall] ? NULL : legal, 7);
    m.asked[stall] = 0;
}

static void join(int stall) {
    static int declared;
    char name[32];
    m.owns_wares[stall] = m.steps > 3 && roll(2);
    if (m.owns_wares[stall] && !declared++) {
        static const float lows[] = {0, -3}, highs[] = {0.5f, 3};
        surefoot_part sees = surefoot_floats("stock", 2), does = surefoot_continuous("price", 0, 0, 2);
        does.lows = lows;
        does.highs = highs;
        surefoot_group(sf, "\"sellers\"", &sees, 1, &does, 1);
    }
    snprintf(name, sizeof name, "trader_%d", m.names++);
    m.agents[stall] = surefoot_join(sf, name, m.owns_wares[stall] ? "\"sellers\"" : "buyers");
    ask(stall);
}

static void step(int stall) {
    int i, fate = roll(12);
    if (m.agents[stall] < 0) {
        if (fate < 6) join(stall);
        return;
    }
    for (i = 0; m.asked[stall] && i < surefoot_action_count(sf, m.agents[stall]); i++) {
        surefoot_reward(sf, m.agents[stall], (double)surefoot_action(sf, m.agents[stall])[i] * (i + 1));
    }
    m.asked[stall] = 0;
    if (fate == 0) ask(stall); /* which the end withdraws */
    if (fate < 4) end(stall, (surefoot_ending)(1 + roll(3)));
    if (fate < 2) {
        m.agents[stall] = -1;
        surefoot_count(sf, "left");
        surefoot_measure(sf, "fate", fate + 0.5);
    } else if (fate == 4) { /* it waits for its turn */
        surefoot_reward(sf, m.agents[stall], surefoot_option_number(sf, "rent", 0));
    } else {
        ask(stall);
    }
}

int main(void) {
    surefoot_part sees[2], does[3];
    int stall;
    setlocale(LC_ALL, "");
    sees[0] = surefoot_within(surefoot_floats("prices", 2), 0, 2.5f);
    sees[0].shape[1] = 2;
    sees[0].scale = 0.25f;
    sees[1] = surefoot_categories("mood", 3, 1);
    does[0] = surefoot_discrete("ware", 3, 1);
    does[1] = surefoot_binary("haggle", 2);
    does[2] = surefoot_continuous("bid", -0.1f, 7, 1);
    sf = surefoot_open(NULL);
    surefoot_group(sf, "buyers", sees, 2, does, 3);
    surefoot_declare_number(sf, "rent");
    for (;;) {
        switch (surefoot_wait(sf, 1000)) {
        case SUREFOOT_RESET:
            memset(&m, 0, sizeof m);
            m.random = (uint32_t)(surefoot_seed(sf) >> 32) ^ (uint32_t)surefoot_seed(sf);
            for (stall = 0; stall < STALLS; stall++) join(stall);
            surefoot_send(sf);
            break;
        case SUREFOOT_STEP:
            m.steps++;
            for (stall = 0; stall < STALLS; stall++) step(stall);
            if (roll(30) == 0) surefoot_over(sf, (surefoot_ending)(2 + roll(2)));
            surefoot_send(sf);
            break;
        case SUREFOOT_QUIT:
            surefoot_close(sf);
            return 0;
        case SUREFOOT_FAILED:
            puts(surefoot_message(sf));
            return 1;
        default:
            break;
        }
    }
}
