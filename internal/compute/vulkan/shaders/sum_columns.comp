#version 450
// Sums each column of a tensor, or each channel of a feature map. Each layer of the grid takes its own part.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, vec4, from);
OUT(2, vec4, sums);
ARGUMENTS { uint width, positions; };

shared vec4 terms[64];

void main() {
    uint t = gl_LocalInvocationID.x, quads = pad(width) / 4, quad = 4 * groupNumber() + t % 4;
    uint count = rows * positions;
    uint part = (count + gl_NumWorkGroups.z - 1) / gl_NumWorkGroups.z, end = min(count, (gl_WorkGroupID.z + 1) * part);
    vec4 sum = vec4(0);
    for (uint i = gl_WorkGroupID.z * part + t / 4; i < end; i += 16) sum += from[i * quads + quad];
    terms[t] = sum;
    barrier();
    if (t >= 4) return;
    [[unroll]] for (uint other = 4; other < 64; other += 4) sum += terms[t + other];
    sums[gl_WorkGroupID.z * quads + quad] = mix(vec4(0), sum, lessThan(4 * quad + uvec4(0, 1, 2, 3), uvec4(width)));
}
