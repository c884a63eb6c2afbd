/* Prints the processor time of one decision by the export in watcher.c, in microseconds: the least of 20 rounds. */
#include <stdio.h>
#include <time.h>

#define WATCHER_DECLARATIONS_ONLY
#include "watcher.c"

int main(void) {
    enum { rounds = 20, calls = 50 };
    static float obs[WATCHER_OBS_SIZE];
    static watcher_actor actor;
    unsigned char *pixels = (unsigned char *)(obs + WATCHER_OBS_AT_SCREEN);
    float action[WATCHER_ACTION_SIZE];
    uint32_t seed = 1;
    clock_t least = 0;
    for (int round = 0; round < rounds; round++) {
        clock_t spent;
        for (int i = 0; i < WATCHER_OBS_BYTES_SCREEN; i++) pixels[i] = (unsigned char)((seed = seed * 1664525u + 1013904223u) >> 24);
        spent = clock();
        for (int i = 0; i < calls; i++) {
            if (watcher_act(&actor, obs, NULL, action) != WATCHER_OK) return 1;
        }
        spent = clock() - spent;
        if (round == 0 || spent < least) least = spent;
    }
    printf("%f\n", 1e6 * (double)least / CLOCKS_PER_SEC / calls);
    return 0;
}
