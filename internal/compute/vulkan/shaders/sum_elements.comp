#version 450
// Sums a tensor of elements over each row's. A thread takes four values.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, starts);
IN(2, vec4, values);
OUT(3, vec4, sums);
ARGUMENTS { uint quads; };

void main() {
    uint i = THREAD / quads;
    if (i >= rows) return;
    vec4 sum = vec4(0);
    for (uint e = starts[i]; e < starts[i + 1]; e++) sum += values[e * quads + THREAD % quads];
    sums[THREAD] = sum;
}
