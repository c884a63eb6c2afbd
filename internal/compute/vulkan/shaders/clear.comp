#version 450
// Fills with zeros.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
OUT(1, vec4, values);
ARGUMENTS { uint quads; };

void main() {
    if (THREAD < quads) values[THREAD] = vec4(0);
}
