#version 450
// compute.Normalize and Classify, of observations or of the elements of a set. A thread takes one value.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, places); // where each real number is, then each category with its shift
IN(2, uint, sources); // the order, or where each element begins
IN(3, float, raw);
IN(4, float, mean);
IN(5, float, scale);
OUT(6, float, floats);
OUT(7, uint, indices);
ARGUMENTS { bool elements; uint size, floatCount, categories, statsAt; float limit; };
#define order sources

void main() {
    uint i = THREAD / (floatCount + categories), j = THREAD % (floatCount + categories);
    if (i >= rows) return;
    uint at = elements ? sources[i] : DATA_ROW(i) * size;
    if (j < floatCount) {
        floats[i * pad(floatCount) + j] = normalized(raw[at + places[j]], mean[statsAt + j], scale[statsAt + j], limit);
    } else {
        j -= floatCount;
        indices[i * pad(categories) + j] =
            uint(int(raw[at + places[floatCount + 2 * j]])) + places[floatCount + 2 * j + 1];
    }
}
