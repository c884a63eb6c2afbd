/* Prints the processor time of one decision by the export in pilot.h, in microseconds. */
#include <stdio.h>
#include <time.h>

#include "pilot.h"

/* As in a game, the compiler knows neither the observation nor the weights. */
static pilot_status (*volatile act)(pilot_actor *, const float *, const unsigned char *, float *) = pilot_act;

int main(void) {
    const int calls = 1000000;
    float obs[PILOT_OBS_SIZE] = {0}, action[PILOT_ACTION_SIZE];
    const clock_t began = clock();
    for (int i = 0; i < calls; i++) {
        if (act(NULL, obs, NULL, action) != PILOT_OK) return 1;
        obs[i % PILOT_OBS_SIZE] = action[0]; /* so that one call cannot overlap the next */
    }
    printf("%f\n", 1e6 * (double)(clock() - began) / CLOCKS_PER_SEC / calls);
    return 0;
}
