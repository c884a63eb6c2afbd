#version 450
// compute.LesserValueLoss.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, float, value0);
IN(2, float, value1);
OUT(3, float, grad0);
OUT(4, float, grad1);
OUT(5, vec4, figures);
#include "loss.glsl"

void rowLoss(uint i) {
    uint at = i * SINGLE;
    bool second = value1[at] < value0[at];
    grad0[at] = second ? 0.0 : -share;
    grad1[at] = second ? -share : 0.0;
    stats[POLICY_LOSS] = -lesser(value0[at], value1[at]);
}
