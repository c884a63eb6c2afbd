/* act NOISE [WEIGHTS] reads rows of an observation and a mask, and writes rows of a status and an action. */
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "brain.h"
#include "brain.h"

int main(int argc, char **argv) {
    static brain_weights weights;
    static unsigned char bytes[sizeof weights + (1 << 20)];
    static brain_actor actor;
    float obs[BRAIN_OBS_SIZE];
    unsigned char mask[BRAIN_MASK_SIZE + 1];
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
#endif
    actor.noise = (float)atof(argv[1]);
    actor.random = 1;
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        brain_status status = brain_load(&weights, bytes, fread(bytes, 1, sizeof bytes, file));
        fprintf(stderr, "%s\n", brain_explain(status));
        fclose(file);
        actor.weights = &weights;
    }
    while (fread(obs, sizeof obs, 1, stdin) == 1 && fread(mask, 1, BRAIN_MASK_SIZE, stdin) == BRAIN_MASK_SIZE) {
        float out[1 + BRAIN_ACTION_SIZE] = {0};
        out[0] = (float)brain_act(&actor, obs, mask, out + 1);
        fwrite(out, sizeof out, 1, stdout);
    }
    return 0;
}
