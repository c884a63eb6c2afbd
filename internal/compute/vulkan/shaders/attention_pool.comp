#version 450
// The end of compute.AttentionPool: the features, weighted by the softmax of the scores and a 0.
// A thread takes four of a row's.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, starts);
IN(2, vec4, features);
IN(3, float, scores);
OUT(4, vec4, pooled);
OUT(5, vec2, softmaxes); // each head's highest score, and its total weight
ARGUMENTS { uint heads; };

void main() {
    uint quads = 4 * heads, i = THREAD / quads, quad = THREAD % quads, head = quad / 4;
    if (i >= rows) return;
    float highest = 0.0;
    for (uint e = starts[i]; e < starts[i + 1]; e++) highest = max(highest, scores[e * pad(heads) + head]);
    float total = heldExp(-highest);
    vec4 sum = vec4(0);
    for (uint e = starts[i]; e < starts[i + 1]; e++) {
        float weight = heldExp(scores[e * pad(heads) + head] - highest);
        total += weight;
        sum += weight * features[e * quads + quad];
    }
    pooled[THREAD] = sum / total;
    if (quad % 4 == 0) softmaxes[i * heads + head] = vec2(highest, total);
}
