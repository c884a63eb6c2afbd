#version 450
// compute.Squash. A thread takes a row.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, float, outputs);
IN(3, float, draws);
IN(4, float, noises);
OUT(5, float, actions);
OUT(6, float, logProbs);
ARGUMENTS { uint reals; float low, high; bool noisy; };

void main() {
    uint i = THREAD, at = i * pad(2 * reals);
    if (i >= rows) return;
    float noise = noisy ? noises[0] : 1.0, logProb = 0.0;
    for (uint j = 0; j < reals; j++) {
        float z = draws[DATA_ROW(i) * reals + j], logStd = hold(outputs[at + reals + j], low, high);
        float free = outputs[at + j] + noise * exp(logStd) * z;
        // This is log(1 - tanh²), which would otherwise round to log 0 near a bound.
        float slope = 2.0 * (log(2.0) - abs(free) - log(1.0 + heldExp(-2.0 * abs(free))));
        logProb -= z * z / 2.0 + logStd + HALF_LOG_TWO_PI + slope;
        actions[i * pad(reals) + j] = safeTanh(free);
    }
    logProbs[i * SINGLE] = logProb;
}
