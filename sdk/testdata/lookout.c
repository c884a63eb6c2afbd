/* A lookout sees up to 4 ships, and perhaps a flag. Its player points to the red ship, if there is one.
 * With env.ships over 4 there is no room for them all, and with env.mute it does not say what its player did. */
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

enum { MOST = 4, SHIP = 2, FLAG_AT = 1 + MOST * SHIP };

static surefoot *sf;
static float bearing;

static void look(int agent) {
    float obs[FLAG_AT + 2] = {0}, *element;
    int i, ships = rand() % ((int)surefoot_option_number(sf, "ships", MOST) + 1), red = rand() % MOST;
    for (bearing = 0, i = 0; i < ships; i++) {
        if ((element = surefoot_add_element(obs, MOST, SHIP)) == NULL) continue;
        element[0] = (float)(rand() % 160 - 80);
        element[1] = (float)(i == red);
        if (i == red) bearing = element[0];
    }
    if (rand() % 2) *surefoot_add_element(obs + FLAG_AT, 1, 1) = (float)(rand() % 5);
    surefoot_ask(sf, agent, obs, FLAG_AT + 2);
    surefoot_send(sf);
}

int main(void) {
    surefoot_part ship[2], flag = surefoot_categories("country", 5, 1), sees[2], does = surefoot_continuous("point", -90, 90, 1);
    ship[0] = surefoot_floats("bearing", 1);
    ship[1] = surefoot_categories("red", 2, 1);
    sees[0] = surefoot_set("ships", MOST, ship, 2);
    sees[1] = surefoot_optional("flag", &flag, 1);
    sf = surefoot_open(NULL);
    surefoot_group(sf, "default", sees, 2, &does, 1);
    surefoot_declare_number(sf, "ships");
    surefoot_declare_number(sf, "mute");
    for (;;) {
        switch (surefoot_wait(sf, 1000)) {
        case SUREFOOT_RESET:
            srand((unsigned)surefoot_seed(sf));
            look(surefoot_join(sf, "lookout", "default"));
            break;
        case SUREFOOT_STEP:
            if (!(surefoot_option_number(sf, "mute", 0) > 0)) surefoot_took(sf, 0, &bearing, 1);
            surefoot_reward(sf, 0, -fabs((double)(surefoot_action(sf, 0)[0] - bearing)));
            if (rand() % 20 == 0) surefoot_over(sf, SUREFOOT_TERMINATED);
            look(0);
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
