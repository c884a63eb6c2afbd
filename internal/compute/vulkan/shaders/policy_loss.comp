#version 450
// compute.PolicyLoss.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, uint, order);
IN(2, uint, ends); // of each choice's options
IN(3, float, outputs);
IN(4, uint, masks);
IN(5, float, params);
IN(6, float, actions);
IN(7, float, oldLogProbs);
IN(8, float, advantages);
OUT(9, float, grad);
OUT(10, float, spreadGrad); // each row's share of the gradient in the logs of the spreads
OUT(11, float, loss);
OUT(12, vec4, figures);
ARGUMENTS { uint stride, choices, logits, reals, logStdAt; float clip, entropyWeight; bool imitate, keepLoss; };
#include "loss.glsl"

const float FORBIDDEN = -1e30, MAX_LOG_RATIO = 20.0;
uint at, maskAt;

bool legal(uint j) { return (masks[maskAt + j / 32] >> j % 32 & 1) != 0; }

// Option j has the log-probability shifted(j, highest) - log(total).
struct Softmax { float highest, total, meanShifted; };

float shifted(uint j, float highest) { return legal(j) ? outputs[at + j] - highest : FORBIDDEN; }

Softmax softmax(uint from, uint end) {
    Softmax s = Softmax(-3.4028234e38, 0.0, 0.0);
    for (uint j = from; j < end; j++) {
        if (legal(j)) s.highest = max(s.highest, outputs[at + j]);
    }
    for (uint j = from; j < end; j++) {
        float x = shifted(j, s.highest), weight = heldExp(x);
        s.total += weight;
        s.meanShifted += weight * x;
    }
    s.meanShifted /= s.total;
    return s;
}

// Reports the loss, and gives its slope in the log-probability.
float surrogate(uint row, float logProb) {
    if (imitate) {
        stats[POLICY_LOSS] = -logProb;
        return -share;
    }
    float logRatio = lesser(logProb - oldLogProbs[row], MAX_LOG_RATIO), ratio = heldExp(logRatio);
    float gain = ratio * advantages[row], slope = -gain * share;
    if (clip > 0.0 && isFinite(ratio) && (ratio > 1.0 + clip || ratio < 1.0 - clip)) {
        stats[CLIPPED] = 1.0;
        float held = clamp(ratio, 1.0 - clip, 1.0 + clip) * advantages[row];
        if (held < gain) {
            gain = held;
            slope = 0.0;
        }
    }
    stats[POLICY_LOSS] = -gain;
    stats[KL] = ratio - 1.0 - logRatio;
    return slope;
}

void rowLoss(uint i) {
    uint row = DATA_ROW(i), actionAt = row * (choices + reals);
    at = i * stride;
    maskAt = row * ((logits + 31) / 32);

    float logProb = 0.0, bonus = share * entropyWeight;
    Softmax s;
    for (uint c = 0, from = 0; c < choices; from = ends[c++]) {
        s = softmax(from, ends[c]);
        logProb += shifted(from + uint(actions[actionAt + c]), s.highest) - log(s.total);
        stats[CHOICE_ENTROPY] += log(s.total) - s.meanShifted;
    }
    stats[ENTROPY] = stats[CHOICE_ENTROPY];
    for (uint j = 0; j < reals; j++) {
        float logStd = params[logStdAt + j], z = (actions[actionAt + choices + j] - outputs[at + logits + j]) / heldExp(logStd);
        logProb -= z * z / 2.0 + logStd + HALF_LOG_TWO_PI;
        stats[ENTROPY] += 0.5 + logStd + HALF_LOG_TWO_PI;
    }

    float slope = surrogate(row, logProb);
    if (keepLoss) loss[i * SINGLE] = stats[POLICY_LOSS];
    for (uint c = 0, from = 0; c < choices; from = ends[c++]) {
        if (choices > 1) s = softmax(from, ends[c]);
        uint taken = from + uint(actions[actionAt + c]);
        for (uint j = from; j < ends[c]; j++) {
            float x = shifted(j, s.highest);
            grad[at + j] = !legal(j) ? 0.0 : heldExp(x) / s.total * (bonus * (x - s.meanShifted) - slope) + (j == taken ? slope : 0.0);
        }
    }
    for (uint j = 0; j < reals; j++) {
        float spread = heldExp(params[logStdAt + j]), z = (actions[actionAt + choices + j] - outputs[at + logits + j]) / spread;
        grad[at + logits + j] = slope * z / spread;
        spreadGrad[i * pad(reals) + j] = slope * (z * z - 1.0) - bonus;
    }
}
