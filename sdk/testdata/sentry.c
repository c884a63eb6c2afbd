/* Sentries see two images among other fields, and a clerk sees none. Read as floats, the images hold every kind of NaN.
 * A life lasts 4 steps, and is truncated. With env.short, an observation lacks its last value. */
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

enum { SENTRIES = 3, SHIPS_AT = 1, FRONT_AT = SHIPS_AT + 1 + 2 * 2 };
enum { SIGN_AT = FRONT_AT + SUREFOOT_IMAGE_SIZE(5, 7, 3), RADAR_AT = SIGN_AT + 1 };
enum { SIZE = RADAR_AT + SUREFOOT_IMAGE_SIZE(6, 9, 2) };

static surefoot *sf;
static int step;

static void paint(uint8_t *pixels, int count, int shift) {
    static const uint8_t odd[] = {1, 0, 0x80, 0x7f, 0xff, 0xff, 0xff, 0xff, 0x7f, 0x80, 0, 1, 0, 0, 0x80, 0xff};
    int i;
    for (i = 0; i < count; i++) pixels[i] = i < 16 ? odd[i] : (uint8_t)(7 * i + shift);
}

static void look(float *obs, int agent) {
    memset(obs, 0xee, SIZE * sizeof *obs); /* which stays in the padding */
    memset(obs, 0, FRONT_AT * sizeof *obs);
    obs[0] = (float)step + 0.5f;
    surefoot_add_element(obs + SHIPS_AT, 2, 2)[1] = (float)agent;
    paint(surefoot_pixels(obs + FRONT_AT), 5 * 7 * 3, step + agent);
    obs[SIGN_AT] = (float)agent;
    paint(surefoot_pixels(obs + RADAR_AT), 2 * 6 * 9, step - agent);
}

static void report(void) {
    float obs[SIZE];
    int agent;
    for (agent = 0; agent < SENTRIES; agent++) {
        look(obs, agent);
        if (step > 0) surefoot_reward(sf, agent, 1);
        if (step > 0 && step % 4 == 0) surefoot_end(sf, agent, SUREFOOT_TRUNCATED, obs, SIZE);
        surefoot_ask(sf, agent, obs, SIZE - (int)surefoot_option_number(sf, "short", 0));
    }
    surefoot_ask(sf, SENTRIES, obs, 1);
    surefoot_send(sf);
}

int main(void) {
    surefoot_part ship = surefoot_floats("place", 2), sees[5], does = surefoot_discrete("alarm", 2, 1);
    int agent;
    sees[0] = surefoot_floats("time", 1);
    sees[1] = surefoot_set("ships", 2, &ship, 1);
    sees[2] = surefoot_image("front", 5, 7, 3);
    sees[3] = surefoot_categories("sign", SENTRIES, 1);
    sees[4] = surefoot_image_channels_first("radar", 2, 6, 9);
    sf = surefoot_open(NULL);
    surefoot_group(sf, "clerk", sees, 1, &does, 1);
    surefoot_group(sf, "sentry", sees, 5, &does, 1);
    surefoot_declare_number(sf, "short");
    for (;;) {
        switch (surefoot_wait(sf, 1000)) {
        case SUREFOOT_RESET:
            step = 0;
            for (agent = 0; agent <= SENTRIES; agent++) surefoot_join(sf, NULL, agent < SENTRIES ? "sentry" : "clerk");
            report();
            break;
        case SUREFOOT_STEP:
            step++;
            report();
            break;
        case SUREFOOT_QUIT:
        case SUREFOOT_FAILED:
            surefoot_close(sf);
            return 0;
        default:
            break;
        }
    }
}
