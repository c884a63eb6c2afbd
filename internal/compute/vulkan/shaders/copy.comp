#version 450
// compute.Copy, Load and Store. A thread takes one value.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, float, from);
OUT(3, float, to);
ARGUMENTS { uint width, fromStride, fromAt, toStride, toAt; bool fromData, toData, add; };

void main() {
    uint i = THREAD / width, j = THREAD % width;
    if (i >= rows) return;
    float value = from[(fromData ? DATA_ROW(i) : i) * fromStride + fromAt + j];
    uint at = (toData ? DATA_ROW(i) : i) * toStride + toAt + j;
    to[at] = add ? to[at] + value : value;
}
