#version 450
// One step of compute.GRU in every sequence, given the product of the memory before it. It also
// passes the memory on to the next row, if that follows. A thread takes one unit.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, continues);
IN(3, float, given);
IN(4, float, products);
OUT(5, float, before);
OUT(6, float, gates); // reset, keep and the candidate
OUT(7, float, after);
ARGUMENTS { uint n, phase, sequenceLength; };

float sigmoid(float x) { return (1.0 + safeTanh(x / 2.0)) / 2.0; }

void main() {
    uint i = THREAD / n * sequenceLength + phase, j = THREAD % n, at = i * pad(3 * n) + j, unit = i * pad(n) + j;
    if (i >= rows) return;
    float reset = sigmoid(given[at] + products[at]), keep = sigmoid(given[at + n] + products[at + n]);
    float candidate = safeTanh(given[at + 2 * n] + reset * products[at + 2 * n]);
    float memory = candidate + keep * (before[unit] - candidate);
    gates[at] = reset;
    gates[at + n] = keep;
    gates[at + 2 * n] = candidate;
    after[unit] = memory;
    if (phase + 1 < sequenceLength && i + 1 < rows && continues[DATA_ROW(i + 1)] != 0) before[unit + pad(n)] = memory;
}
