#version 450
// compute.SoftValueLoss.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, uint, order);
IN(2, float, params);
IN(3, float, value0);
IN(4, float, value1);
IN(5, float, next0);
IN(6, float, next1);
IN(7, float, nextLogProbs);
IN(8, float, returns);
IN(9, float, discounts);
OUT(10, float, grad0);
OUT(11, float, grad1);
OUT(12, vec4, figures);
ARGUMENTS { uint temperatureAt; };
#include "loss.glsl"

void rowLoss(uint i) {
    uint row = DATA_ROW(i), at = i * SINGLE;
    float next = lesser(next0[at], next1[at]) - exp(params[temperatureAt]) * nextLogProbs[at];
    vec2 miss = vec2(value0[at], value1[at]) - (returns[row] + discounts[row] * next);
    grad0[at] = share * miss.x;
    grad1[at] = share * miss.y;
    stats[VALUE_LOSS] = dot(miss, miss) / 2.0;
    stats[VALUE] = value0[at] / 2.0 + value1[at] / 2.0;
}
