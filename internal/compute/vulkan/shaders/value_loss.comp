#version 450
// compute.ValueLoss.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, uint, order);
IN(2, float, value);
IN(3, float, target);
OUT(4, float, grad);
OUT(5, float, loss);
OUT(6, vec4, figures);
ARGUMENTS { float weight; bool keepLoss; };
#include "loss.glsl"

void rowLoss(uint i) {
    float miss = value[i * SINGLE] - target[DATA_ROW(i)];
    grad[i * SINGLE] = 2.0 * weight * share * miss;
    stats[VALUE_LOSS] = miss * miss;
    if (keepLoss) loss[i * SINGLE] = miss * miss;
}
