#version 450
// The scalars of compute.Adam: whether to take the step, and how far. It is one workgroup.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, float, squares);
IN(2, float, means);
IN(3, float, rate);
OUT(4, float, betaPowers);
OUT(5, float, stats);
OUT(6, vec4, scalars); // 1 to take the step, then kernel.Step's Clip, Rate and Unbias
ARGUMENTS { uint groups, meanCount; float beta1, beta2, maxNorm; bool hasStats; };
#include "sum.glsl"

const uint GRADIENT_NORM = 0, APPLIED = 1, SKIPPED = 2; // as compute.Stat

void main() {
    float sum = 0.0;
    for (uint i = gl_LocalInvocationID.x; i < groups; i += 256) sum += squares[i];
    sum = groupSum(vec4(sum)).x;
    if (gl_LocalInvocationID.x != 0) return;
    bool finite = isFinite(sum);
    for (uint i = 0; i < meanCount; i++) finite = finite && isFinite(means[i]);
    if (!finite) {
        scalars[0] = vec4(0);
        if (hasStats) stats[SKIPPED] += 1.0;
        return;
    }
    float norm = sqrt(sum);
    betaPowers[0] = flush(betaPowers[0] * beta1, 1e-10);
    betaPowers[1] = flush(betaPowers[1] * beta2, 1e-10);
    float clip = maxNorm > 0.0 ? min(1.0, maxNorm / (norm + 1e-6)) : 1.0;
    scalars[0] = vec4(1.0, clip, rate[0] / (1.0 - betaPowers[0]), inversesqrt(1.0 - betaPowers[1]));
    if (hasStats) {
        stats[GRADIENT_NORM] += norm;
        stats[APPLIED] += 1.0;
    }
}
