#version 450
// compute.Blend.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, float, from);
OUT(2, float, to);
ARGUMENTS { uint size; float part; };

void main() {
    uint i = THREAD;
    if (i < size) to[i] = part == 1.0 ? from[i] : to[i] + part * (from[i] - to[i]);
}
