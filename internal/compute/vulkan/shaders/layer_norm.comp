#version 450
// compute.LayerNorm. A workgroup takes a row.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, float, params);
IN(2, float, x);
OUT(3, float, y);
OUT(4, float, unit); // x, with a mean of 0 and a variance of 1
OUT(5, float, inverseStds);
ARGUMENTS { uint width, gainAt, biasAt, activation; float epsilon; };
#include "sum.glsl"

void main() {
    uint i = groupNumber(), t = gl_LocalInvocationID.x, at = i * pad(width);
    if (i >= rows) return;
    float sum = 0.0, squares = 0.0;
    for (uint j = t; j < width; j += 64) sum += x[at + j];
    float mean = groupSum(vec4(sum)).x / float(width);
    for (uint j = t; j < width; j += 64) squares += (x[at + j] - mean) * (x[at + j] - mean);
    float variance = groupSum(vec4(squares)).x / float(width) + epsilon;
    float inverseStd = isFinite(variance) ? inversesqrt(variance) : uintBitsToFloat(0x7fc00000u);
    if (t == 0) inverseStds[i] = inverseStd;
    for (uint j = t; j < width; j += 64) {
        float u = (x[at + j] - mean) * inverseStd, value = u * params[gainAt + j] + params[biasAt + j];
        unit[at + j] = u;
        y[at + j] = activation == TANH ? safeTanh(value) : activation == RELU ? greater(value, 0.0) : value;
    }
}
