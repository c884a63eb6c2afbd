#version 450
// One step of compute.RecurGradient in every window. A product then adds the rest of beforeGrad. A thread takes one unit.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, linked);
IN(3, float, before);
IN(4, float, products);
IN(5, float, gates);
IN(6, float, afterGrad);
OUT(7, float, gatesGrad);
OUT(8, float, productGrad);
OUT(9, float, beforeGrad);
ARGUMENTS { uint n, phase, window; };

void main() {
    uint i = THREAD / n * window + phase, j = THREAD % n, at = i * pad(3 * n) + j, unit = i * pad(n) + j;
    if (i >= rows) return;
    float slope = afterGrad[unit], reset = gates[at], keep = gates[at + n], fresh = gates[at + 2 * n];
    if (phase + 1 < window && i + 1 < rows && linked[DATA_ROW(i + 1)] != 0) slope += beforeGrad[unit + pad(n)];
    float freshGrad = slope * (1.0 - keep) * (1.0 - fresh * fresh);
    float resetGrad = freshGrad * products[at + 2 * n] * reset * (1.0 - reset), keepGrad = slope * (before[unit] - fresh) * keep * (1.0 - keep);
    gatesGrad[at] = resetGrad;
    gatesGrad[at + n] = keepGrad;
    gatesGrad[at + 2 * n] = freshGrad;
    productGrad[at] = resetGrad;
    productGrad[at + n] = keepGrad;
    productGrad[at + 2 * n] = freshGrad * reset;
    beforeGrad[unit] = slope * keep;
}
