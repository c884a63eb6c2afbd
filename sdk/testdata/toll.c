/* A game of one step, which pays its parameter "pay", and twice that on the road "north". */
#define SUREFOOT_IMPLEMENTATION
#include "surefoot.h"

int main(void) {
    surefoot *sf = surefoot_open(NULL);
    surefoot_part sees = surefoot_floats("x", 1), does = surefoot_binary("y", 1);
    surefoot_event event;
    float x = 0;
    double pay = surefoot_parameter_number(sf, "pay", 0); /* too soon to count as read */
    surefoot_group(sf, "default", &sees, 1, &does, 1);
    while ((event = surefoot_wait(sf, 1000)) != SUREFOOT_QUIT && event != SUREFOOT_FAILED) {
        if (event == SUREFOOT_RESET) {
            pay = surefoot_parameter_number(sf, "pay", -1);
            surefoot_ask(sf, surefoot_join(sf, "driver", "default"), &x, 1);
        } else if (event == SUREFOOT_STEP) {
            surefoot_reward(sf, 0, strcmp(surefoot_parameter_text(sf, "road", ""), "north") == 0 ? 2 * pay : pay);
            surefoot_over(sf, SUREFOOT_TERMINATED);
        }
        surefoot_send(sf);
    }
    surefoot_close(sf);
    return 0;
}
