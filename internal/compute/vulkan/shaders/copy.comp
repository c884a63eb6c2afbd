#version 450
// compute.Load, LoadBits, Store and Parameter. A thread takes one value, as bits.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, from);
OUT(3, uint, to);
ARGUMENTS { uint width, fromAt, fromStride, toStride; bool fromData, toData; };

void main() {
    uint i = THREAD / width, j = THREAD % width;
    if (i >= rows) return;
    to[(toData ? DATA_ROW(i) : i) * toStride + j] = from[fromAt + (fromData ? DATA_ROW(i) : i) * fromStride + j];
}
