#version 450
// compute.ReadImage. A thread takes one value.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, pixels);
IN(3, float, mean);
IN(4, float, scale);
OUT(5, float, map);
ARGUMENTS { uint rowWords, imageAt, area, channels, statsAt; };

void main() {
    uint size = area * channels, i = THREAD / size, j = THREAD % size;
    if (i >= rows) return;
    uint place = j % channels * area + j / channels, at = imageAt + place;
    float shade = float(pixels[DATA_ROW(i) * rowWords + at / 4] >> 8 * (at % 4) & 255u);
    map[i * pad(size) + j] = (shade - mean[statsAt + place]) * scale[statsAt];
}
