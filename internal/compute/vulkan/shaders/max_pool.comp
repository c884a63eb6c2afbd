#version 450
// compute.MaxPool. A thread takes four channels at one place of the window.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, vec4, map);
OUT(2, vec4, pooled);
OUT(3, uint, winners); // a byte for each value, with the position in the window that it came from
ARGUMENTS { uint height, width, quads, size, stride, down, across; };

void main() {
    uint place = THREAD / quads, i = place / (down * across);
    if (i >= rows) return;
    uint top = place / across % down * stride, left = place % across * stride;
    uint corner = ((i * height + top) * width + left) * quads + THREAD % quads;
    vec4 largest = map[corner];
    uvec4 winner = uvec4(0);
    for (uint y = 0; y < min(size, height - top); y++) {
        for (uint x = 0; x < min(size, width - left); x++) {
            vec4 value = map[corner + (y * width + x) * quads];
            [[unroll]] for (uint j = 0; j < 4; j++) {
                winner[j] = value[j] > largest[j] ? y * size + x : winner[j];
                largest[j] = greater(largest[j], value[j]);
            }
        }
    }
    pooled[THREAD] = largest;
    winners[THREAD] = winner.x | winner.y << 8 | winner.z << 16 | winner.w << 24;
}
