#version 450
// One step of compute.GRU's backward pass in every sequence. A product then adds the rest of beforeGrad.
// A thread takes one unit.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, continues);
IN(3, float, before);
IN(4, float, products);
IN(5, float, gates);
IN(6, float, afterGrad);
OUT(7, float, gatesGrad);
OUT(8, float, productGrad);
OUT(9, float, beforeGrad);
ARGUMENTS { uint n, phase, sequenceLength; };

void main() {
    uint i = THREAD / n * sequenceLength + phase, j = THREAD % n, at = i * pad(3 * n) + j, unit = i * pad(n) + j;
    if (i >= rows) return;
    float grad = afterGrad[unit], reset = gates[at], keep = gates[at + n], candidate = gates[at + 2 * n];
    if (phase + 1 < sequenceLength && i + 1 < rows && continues[DATA_ROW(i + 1)] != 0)
        grad += beforeGrad[unit + pad(n)];
    float candidateGrad = grad * (1.0 - keep) * (1.0 - candidate * candidate);
    float resetGrad = candidateGrad * products[at + 2 * n] * reset * (1.0 - reset);
    float keepGrad = grad * (before[unit] - candidate) * keep * (1.0 - keep);
    gatesGrad[at] = resetGrad;
    gatesGrad[at + n] = keepGrad;
    gatesGrad[at + 2 * n] = candidateGrad;
    productGrad[at] = resetGrad;
    productGrad[at + n] = keepGrad;
    productGrad[at + 2 * n] = candidateGrad * reset;
    beforeGrad[unit] = grad * keep;
}
