#version 450
// compute.Clamp.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
OUT(1, float, params);
ARGUMENTS { uint at, size; float low, high; };

void main() {
    if (THREAD < size) params[at + THREAD] = hold(params[at + THREAD], low, high);
}
