#version 450
// The backward pass of compute.LayerNorm. A workgroup takes a row.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, float, params);
IN(2, float, outGrad);
IN(3, float, unit);
IN(4, float, inverseStds);
OUT(5, float, inGrad);
OUT(6, float, gainGrad); // each row's share
ARGUMENTS { uint width, gainAt; };
#include "sum.glsl"

void main() {
    uint i = groupNumber(), t = gl_LocalInvocationID.x, at = i * pad(width);
    if (i >= rows) return;
    vec2 sums = vec2(0);
    for (uint j = t; j < width; j += 64) sums += outGrad[at + j] * params[gainAt + j] * vec2(1.0, unit[at + j]);
    vec2 means = groupSum(vec4(sums, 0, 0)).xy / float(width);
    for (uint j = t; j < width; j += 64) {
        inGrad[at + j] = inverseStds[i] * (outGrad[at + j] * params[gainAt + j] - means.x - unit[at + j] * means.y);
        gainGrad[at + j] = outGrad[at + j] * unit[at + j];
    }
}
