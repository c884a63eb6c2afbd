/* What the header does by itself. Its argument is the address of a listener that never answers. */
#include <stdlib.h>

static int allowed = -1; /* allocations, before one fails */
static void *scarce(void *memory, size_t size) { return allowed-- == 0 ? NULL : realloc(memory, size); }
#define SUREFOOT_REALLOC(memory, size) scarce(memory, size)
#define SUREFOOT_FREE(memory) free(memory)
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

static int failures;
#define EXPECT(condition) ((condition) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #condition)))

static int close_to(const float *v, double x, double y, double z) {
    return fabs((double)v[0] - x) + fabs((double)v[1] - y) + fabs((double)v[2] - z) < 1e-4;
}

static void geometry(void) {
    /* A quarter turn about z, and a third of a turn about (1,1,1), which takes x to y. Neither has length 1. */
    const surefoot_pose turned = {{1e9, 20, 30}, {0, 0, 3, 3}}, tumbled = {{0, 0, 0}, {1, 1, 1, 1}}, blank = {{0, 0, 0}, {0, 0, 0, 0}};
    const surefoot_vec3 point = {1e9 + 1, 22, 33}, vector = {3, 0, 4}, none = {0, 0, 0}, broken = {NAN, 0, 0};
    surefoot_vec3 back;
    float out[3];
    EXPECT(surefoot_local_position(out, turned, point) == out + 3 && close_to(out, 2, -1, 3));
    EXPECT(surefoot_local_direction(out, turned, vector) == out + 3 && close_to(out, 0, -0.6, 0.8));
    EXPECT(surefoot_local_direction(out, turned, none) && close_to(out, 0, 0, 0));
    EXPECT(surefoot_local_direction(out, turned, broken) && isnan(out[0]));
    EXPECT(surefoot_local_velocity(out, blank, vector) && close_to(out, 3, 0, 4));
    EXPECT(surefoot_local_velocity(out, tumbled, vector) == out + 3 && close_to(out, 0, 4, 3));
    back = surefoot_world_vector(tumbled, out);
    EXPECT(fabs(back.x - 3) + fabs(back.y) + fabs(back.z - 4) < 1e-4);
}

static surefoot *open_at(const char *address) {
    surefoot_config config;
    surefoot_part sees = surefoot_floats("x", 1), does = surefoot_binary("y", 1);
    surefoot *sf;
    memset(&config, 0, sizeof config);
    config.address = address;
    sf = surefoot_open(&config);
    surefoot_group(sf, "default", &sees, 1, &does, 1);
    surefoot_declare_number(sf, "n");
    surefoot_team(sf, "red");
    surefoot_declare_state(sf, &sees, 1);
    return sf;
}

/* With no trainer, a game's calls are harmless, and none waits for one. */
static surefoot_event play(surefoot *sf, int ticks) {
    surefoot_event event = SUREFOOT_WAITING;
    float x = 1;
    while (ticks-- > 0) {
        event = surefoot_poll(sf);
        EXPECT(surefoot_join(sf, "a", "default") == -1 && !surefoot_action(sf, 0) && !surefoot_must_respawn(sf, 0));
        EXPECT(surefoot_option_number(sf, "n", 7) > 6);
        surefoot_ask(sf, 0, &x, 1);
        surefoot_reward(sf, 0, 1);
        EXPECT(surefoot_join_team(sf, "a", "default", "red") == -1 && !surefoot_wants_state(sf));
        surefoot_reward_team(sf, "red", 1);
        surefoot_reward_by_name(sf, "a", 1);
        surefoot_win(sf, "red");
        surefoot_state(sf, &x, 1);
        surefoot_end(sf, 0, SUREFOOT_TERMINATED, NULL, 0);
        surefoot_send(sf);
    }
    return event;
}

int main(int argc, char **argv) {
    static const char *const wrong[] = {"example:80", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:65536", "[::1:80", "127.0.0.1:80x"};
    surefoot *sf;
    int i;
    if (argc < 2) return 2;
    geometry();
    for (i = 0; i < (int)(sizeof wrong / sizeof *wrong); i++) {
        sf = open_at(wrong[i]);
        EXPECT(strstr(surefoot_message(sf), "must be numbers") && strstr(surefoot_message(sf), wrong[i]));
        surefoot_close(sf);
    }
    sf = open_at(argv[1]);
    EXPECT(play(sf, 10000) == SUREFOOT_OFFLINE && sf->state == SFI_GREETING && sf->frame.size == 0);
    EXPECT(surefoot_wait(sf, 20) == SUREFOOT_OFFLINE);
    surefoot_close(sf);

    for (i = 0; allowed < 0; i++) { /* fail each allocation in turn, until there are no more */
        allowed = i;
        sf = open_at(argv[1]);
        surefoot_wait(sf, 10);
        if (allowed < 0 && sf && sf->state != SFI_CONNECTING) {
            EXPECT(play(sf, 2) == SUREFOOT_FAILED && strstr(surefoot_message(sf), "memory"));
        }
        surefoot_close(sf);
    }
    EXPECT(i > 5 && play(NULL, 1) == SUREFOOT_FAILED);
    return failures > 0;
}
