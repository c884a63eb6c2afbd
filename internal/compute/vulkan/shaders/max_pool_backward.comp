#version 450
// The backward pass of compute.MaxPool. A thread takes four channels at one position of the input, and
// gathers from the places of the window that cover it.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, vec4, outGrad);
IN(2, uint, winners);
OUT(3, vec4, inGrad);
ARGUMENTS { uint height, width, quads, size, stride, down, across; };

// The first place of the window that covers a coordinate.
uint firstOver(uint n) { return n < size ? 0 : (n - size) / stride + 1; }

void main() {
    uint position = THREAD / quads, i = position / (height * width);
    if (i >= rows) return;
    uint y = position / width % height, x = position % width;
    vec4 sum = vec4(0);
    for (uint placeY = firstOver(y); placeY < min(y / stride + 1, down); placeY++) {
        for (uint placeX = firstOver(x); placeX < min(x / stride + 1, across); placeX++) {
            uint at = ((i * down + placeY) * across + placeX) * quads + THREAD % quads;
            uvec4 winner = uvec4(winners[at]) >> uvec4(0, 8, 16, 24) & 255u;
            uint here = (y - placeY * stride) * size + x - placeX * stride;
            sum += mix(vec4(0), outGrad[at], equal(winner, uvec4(here)));
        }
    }
    inGrad[THREAD] = sum;
}
