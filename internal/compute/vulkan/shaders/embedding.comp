#version 450
// Begins a layer's sums: the bias, or the context of an element's row, and the rows of the table that the indices name.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, vec4, params);
IN(2, uint, indices);
IN(3, vec4, context);
IN(4, uint, owners);
OUT(5, vec4, sums);
ARGUMENTS { bool elements; uint stride, categories, tableAt, biasAt; };

void main() {
    uint quads = stride / 4, i = THREAD / quads, quad = THREAD % quads;
    if (i >= rows) return;
    vec4 sum = elements ? context[owners[i] * quads + quad] : params[biasAt / 4 + quad];
    for (uint j = 0; j < categories; j++) sum += params[tableAt / 4 + indices[i * pad(categories) + j] * quads + quad];
    sums[THREAD] = sum;
}
