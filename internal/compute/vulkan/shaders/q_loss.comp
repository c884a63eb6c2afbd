#version 450
// compute.QLoss.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 64) in;
IN(1, uint, order);
IN(2, uint, ends); // of each choice's options
IN(3, float, outputs);
IN(4, float, chooser);
IN(5, float, judge);
IN(6, uint, masks);
IN(7, uint, nextMasks);
IN(8, float, actions);
IN(9, float, returns);
IN(10, float, discounts);
IN(11, float, weights);
OUT(12, float, grad);
OUT(13, float, misses);
OUT(14, vec4, figures);
ARGUMENTS { uint width, choices, maskWords; bool duelling; };
#include "loss.glsl"

#define LEGAL(mask, j) ((mask[row * maskWords + j / 32] >> j % 32 & 1) != 0)

float nextValue(uint row, uint at, uint from, uint end) {
    uint best = end;
    float sum = 0.0, allowed = 0.0;
    for (uint j = from; j < end; j++) {
        if (!LEGAL(nextMasks, j)) continue;
        if (best == end || chooser[at + j] > chooser[at + best]) best = j;
        sum += judge[at + j];
        allowed++;
    }
    return duelling ? judge[at + width - 1] + judge[at + best] - sum / allowed : judge[at + best];
}

void rowLoss(uint i) {
    uint row = DATA_ROW(i), at = i * pad(width);
    float perChoice = 1.0 / float(choices), target = returns[row], weight = weights[row] * perChoice, missed = 0.0, slopes = 0.0;
    for (uint c = 0, from = 0; c < choices; from = ends[c++]) target += discounts[row] * perChoice * nextValue(row, at, from, ends[c]);
    for (uint c = 0, from = 0; c < choices; from = ends[c++]) {
        uint taken = from + uint(actions[row * choices + c]);
        float q = outputs[at + taken], sum = 0.0, allowed = 0.0;
        if (duelling) {
            for (uint j = from; j < ends[c]; j++) {
                if (!LEGAL(masks, j)) continue;
                sum += outputs[at + j];
                allowed++;
            }
            q = outputs[at + width - 1] + q - sum / allowed;
        }
        // An infinite miss must not pass for a large one.
        float miss = q - target, held = isFinite(miss) ? clamp(miss, -1.0, 1.0) : miss, slope = weight * held * share;
        for (uint j = from; j < ends[c]; j++) grad[at + j] = (j == taken ? slope : 0.0) - (duelling && LEGAL(masks, j) ? slope / allowed : 0.0);
        slopes += slope;
        missed += perChoice * abs(miss);
        stats[VALUE_LOSS] += weight * held * (miss - held / 2.0);
        stats[VALUE] += perChoice * q;
    }
    if (duelling) grad[at + width - 1] = slopes;
    misses[row] = missed;
}
