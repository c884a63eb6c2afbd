// The body of a loss, which defines rowLoss and a buffer of figures. A thread takes a row, and
// a workgroup adds its rows' shares of the first eight of compute.Stat.
#include "sum.glsl"

const uint POLICY_LOSS = 0, VALUE_LOSS = 1, ENTROPY = 2, CHOICE_ENTROPY = 3, KL = 4, CLIPPED = 5, VALUE = 6;
float stats[8];

void rowLoss(uint i);

void main() {
    stats = float[8](0, 0, 0, 0, 0, 0, 0, 0);
    if (THREAD < rows) rowLoss(THREAD);
    vec4 low = groupSum(share * vec4(stats[0], stats[1], stats[2], stats[3]));
    vec4 high = groupSum(share * vec4(stats[4], stats[5], stats[6], stats[7]));
    if (gl_LocalInvocationID.x == 0) {
        figures[2 * groupNumber()] = low;
        figures[2 * groupNumber() + 1] = high;
    }
}
