#version 450
// The gradient in each score, and the part of each feature's that does not come through a score.
// A thread takes one head of an element.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, owners);
IN(2, vec4, features);
IN(3, float, scores);
IN(4, vec2, softmaxes);
IN(5, vec4, pooled);
IN(6, vec4, pooledGrad);
OUT(7, vec4, featureGrad);
OUT(8, float, scoreGrad);
ARGUMENTS { uint heads; };

void main() {
    uint e = THREAD / heads, head = THREAD % heads;
    if (e >= rows) return;
    uint own = owners[e] * heads + head;
    float weight = heldExp(scores[e * pad(heads) + head] - softmaxes[own].x) / softmaxes[own].y, gain = 0.0;
    [[unroll]] for (uint k = 0; k < 4; k++) {
        featureGrad[4 * THREAD + k] = weight * pooledGrad[4 * own + k];
        gain += dot(pooledGrad[4 * own + k], features[4 * THREAD + k] - pooled[4 * own + k]);
    }
    scoreGrad[e * pad(heads) + head] = weight * gain;
}
