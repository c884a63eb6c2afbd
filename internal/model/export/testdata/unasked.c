/* unasked [WEIGHTS] says how a policy of one choice acts for a caller who sets no noise and no seed. */
#include <stdio.h>

#include "brain.h"

static void play(const char *who, brain_actor *actor) {
    static const float obs[BRAIN_OBS_SIZE] = {0};
    unsigned char mask[BRAIN_MASK_SIZE];
    float action;
    memset(mask, 1, sizeof mask);
    printf("%s ", who);
    for (int i = 0; i < 100; i++) putchar(brain_act(actor, obs, mask, &action) == BRAIN_OK ? '0' + (int)action : '!');
    printf(" %d\n", (int)brain_act(actor, obs, NULL, &action));
}

int main(int argc, char **argv) {
    static brain_weights weights;
    static unsigned char bytes[1 << 16];
    static brain_actor first, second, best;
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (brain_load(&weights, bytes, fread(bytes, 1, sizeof bytes, file)) != BRAIN_OK) return 1;
        fclose(file);
        first.weights = second.weights = best.weights = &weights;
    }
    best.noise = BRAIN_NO_NOISE;
    play("none", NULL);
    play("first", &first);
    play("second", &second);
    play("best", &best);
    return 0;
}
