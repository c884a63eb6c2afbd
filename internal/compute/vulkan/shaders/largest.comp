#version 450
// compute.Largest. Without its sign, a float sorts as its bits do, with NaN above the rest.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, float, from);
OUT(3, uint, to);
ARGUMENTS { uint width; };

void main() {
    uint i = THREAD, size = 0;
    if (i >= rows) return;
    for (uint j = 0; j < width; j++) size = max(size, sizeBits(from[i * pad(width) + j]));
    to[DATA_ROW(i)] = size;
}
