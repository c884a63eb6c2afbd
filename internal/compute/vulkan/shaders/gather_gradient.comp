#version 450
// Adds up, in order, the parts that make each value of the gradient, and each workgroup's squares.
// A thread takes four values.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, uvec4, summands); // each is its first in the gradient, its length, its first among the parts, and how many it has
IN(2, vec4, parts);
OUT(3, vec4, gradient);
OUT(4, float, squares);
ARGUMENTS { uint quads, count; };
#include "sum.glsl"

void main() {
    uint quad = THREAD;
    vec4 sum = vec4(0);
    if (quad < quads) {
        if (later != 0) sum = gradient[quad];
        for (uint i = 0; i < count; i++) {
            uvec4 s = summands[i];
            if (quad - s.x >= s.y) continue;
            uint at = s.z + quad - s.x, part = 0;
            for (; part + 4 <= s.w; part += 4, at += 4 * s.y) { // four reads are under way at once
                sum += (parts[at] + parts[at + s.y]) + (parts[at + 2 * s.y] + parts[at + 3 * s.y]);
            }
            for (; part < s.w; part++, at += s.y) sum += parts[at];
        }
        gradient[quad] = sum;
    }
    float total = groupSum(vec4(dot(sum, sum))).x;
    if (gl_LocalInvocationID.x == 0) squares[groupNumber()] = total;
}
