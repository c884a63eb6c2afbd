#version 450
// compute.Polyak.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, float, from);
OUT(2, float, to);
ARGUMENTS { uint size; float tau; };

void main() {
    uint i = THREAD;
    if (i < size) to[i] = tau == 1.0 ? from[i] : to[i] + tau * (from[i] - to[i]);
}
