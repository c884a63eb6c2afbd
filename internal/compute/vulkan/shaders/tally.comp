#version 450
// Adds the figures of the losses' workgroups to the program's, and notes the run's total loss. It is one workgroup.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, vec4, figures);
OUT(2, float, stats);
OUT(3, float, loss);
ARGUMENTS { uint groups; };
#include "sum.glsl"

void main() {
    vec4 low = vec4(0), high = vec4(0);
    for (uint i = gl_LocalInvocationID.x; i < groups; i += 64) {
        low += figures[2 * i];
        high += figures[2 * i + 1];
    }
    low = groupSum(low);
    high = groupSum(high);
    if (gl_LocalInvocationID.x != 0) return;
    [[unroll]] for (uint j = 0; j < 4; j++) stats[j] += low[j];
    [[unroll]] for (uint j = 0; j < 3; j++) stats[4 + j] += high[j];
    loss[0] = (later != 0 ? loss[0] : 0.0) + low.x + low.y + low.z;
}
