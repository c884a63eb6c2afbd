#version 450
// Adds each of a program's means to its statistics. A workgroup takes one mean.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uvec2, list); // where each one's tensor begins, and its place among the statistics
IN(2, float, tensors);
OUT(3, float, stats);
OUT(4, float, means); // of this run alone
#include "sum.glsl"

void main() {
    uint k = groupNumber();
    float sum = 0.0;
    for (uint i = gl_LocalInvocationID.x; i < rows; i += 256) sum += tensors[list[k].x + i * SINGLE];
    float mean = share * groupSum(vec4(sum)).x;
    if (gl_LocalInvocationID.x != 0) return;
    stats[list[k].y] += mean;
    means[k] = (later != 0 ? means[k] : 0.0) + mean;
}
