/* 200 birds whose lives last 20 decisions of 3 ticks. On step 5, env.mishap happens: once in all, if
 * env.marker names a file to note that in. It counts what the tests want to know. */
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

#include <signal.h>

enum { BIRDS = 200, VICTIM = 16, LIFE = 20, TICKS = 3 };

static surefoot *sf;
static int steps, ticks, ages[BIRDS];

static int befalls(const char *mishap) {
    const char *marker = surefoot_option_text(sf, "marker", NULL);
    FILE *file;
    if (steps != 5 || strcmp(surefoot_option_text(sf, "mishap", ""), mishap) != 0) return 0;
    if (marker && (file = fopen(marker, "r")) != NULL) return fclose(file) != 0;
    if (marker && (file = fopen(marker, "w")) != NULL) fclose(file);
    return 1;
}

static void report(int bird) {
    float obs[3];
    int count = 3;
    obs[0] = (float)bird;
    obs[1] = (float)ages[bird];
    obs[2] = bird == VICTIM && befalls("nan") ? NAN : (float)(steps % 7);
    if (bird == VICTIM && befalls("short")) count = 2;
    if (surefoot_must_respawn(sf, bird)) {
        surefoot_count(sf, bird == VICTIM && steps == 6 ? "victim respawned" : "other respawned");
        surefoot_end(sf, bird, SUREFOOT_DROPPED, NULL, 0);
        ages[bird] = 0;
    } else if (steps > 0) {
        surefoot_reward(sf, bird, 1);
        if (++ages[bird] == LIFE) {
            surefoot_end(sf, bird, SUREFOOT_TERMINATED, NULL, 0);
            surefoot_outcome(sf, bird, bird % 4 == 0 ? SUREFOOT_WON : SUREFOOT_LOST);
            ages[bird] = 0;
        }
    }
    surefoot_ask(sf, bird, obs, count);
    if (bird == VICTIM && befalls("twice")) surefoot_ask(sf, bird, obs, count);
}

static void reset(void) {
    char name[32];
    int bird;
    for (bird = steps = ticks = 0; bird < BIRDS; bird++) {
        snprintf(name, sizeof name, "bird_%d", bird + 1);
        ages[surefoot_join(sf, name, "default")] = 0;
    }
    surefoot_count(sf, "resets");
}

static void suffer(void) {
    if (ticks != steps * TICKS) surefoot_error(sf, "surefoot_tick miscounted");
    if (befalls("error")) surefoot_error(sf, "the level fell over\nat line 3");
    if (befalls("pace")) surefoot_pace(sf, 1.0 / 30, TICKS);
    if (befalls("pause")) {
        surefoot_pause(sf);
        sfi_sleep(1500);
    }
    if (befalls("hang")) {
        puts("looking for a nest");
        fflush(stdout);
        sfi_sleep(60000);
    }
    if (befalls("crash")) {
        fputs("out of feathers\n", stderr);
        raise(SIGTERM);
    }
    if (befalls("quit")) {
        surefoot_close(sf);
        exit(0);
    }
}

int main(int argc, char **argv) {
    surefoot_part sees[2], does = surefoot_continuous("flap", -1, 1, 1);
    surefoot_config config;
    int bird;
    memset(&config, 0, sizeof config);
    config.endless = 1;
    config.max_agents = BIRDS;
    sees[0] = surefoot_floats("perch", 1);
    sees[1] = surefoot_floats("speed", 2);
    sf = surefoot_open(&config);
    surefoot_group(sf, "default", sees, 2, &does, 1);
    surefoot_pace(sf, 1.0 / (argc > 1 ? atoi(argv[1]) : 60), TICKS);
    surefoot_declare_text(sf, "mishap");
    surefoot_declare_text(sf, "marker");
    for (;;) {
        switch (surefoot_tick(sf, 1000)) {
        case SUREFOOT_RESET:
            reset();
            break;
        case SUREFOOT_STEP:
            steps++;
            break;
        case SUREFOOT_SIMULATE:
            ticks++;
            break;
        case SUREFOOT_REPORT:
            suffer();
            for (bird = 0; bird < BIRDS; bird++) report(bird);
            surefoot_send(sf);
            break;
        case SUREFOOT_QUIT:
            surefoot_close(sf);
            return 0;
        case SUREFOOT_FAILED:
            puts(surefoot_message(sf));
            surefoot_close(sf);
            return 1;
        default:
            break;
        }
    }
}
