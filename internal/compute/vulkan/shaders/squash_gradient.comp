#version 450
// compute.SquashGradient.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, uint, order);
IN(2, float, outputs);
IN(3, float, draws);
IN(4, float, params);
IN(5, float, actions);
IN(6, float, logProbs);
IN(7, float, actionGrad);
OUT(8, float, grad);
OUT(9, float, temperatureGrad); // each row's share
OUT(10, vec4, figures);
ARGUMENTS { uint reals, temperatureAt; float low, high, targetEntropy; };
#include "loss.glsl"

void rowLoss(uint i) {
    uint at = i * pad(2 * reals);
    float temperature = exp(params[temperatureAt]), logProb = logProbs[i * SINGLE];
    for (uint j = 0; j < reals; j++) {
        float action = actions[i * pad(reals) + j], logStd = outputs[at + reals + j];
        float meanSlope = actionGrad[i * pad(reals) + j] * (1.0 - action * action) + 2.0 * share * temperature * action;
        float slope = meanSlope * exp(hold(logStd, low, high)) * draws[DATA_ROW(i) * reals + j] - share * temperature;
        grad[at + j] = meanSlope;
        grad[at + reals + j] = logStd < low && slope > 0.0 || logStd > high && slope < 0.0 ? 0.0 : slope; // from past a bound it may only come back
    }
    temperatureGrad[i * SINGLE] = -share * (logProb + targetEntropy);
    stats[POLICY_LOSS] = temperature * logProb;
    stats[ENTROPY] = -logProb;
}
