#version 450
// compute.ReadImage. A thread takes one value.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, pixels);
OUT(3, float, map);
ARGUMENTS { uint rowWords, imageAt, area, channels; float scale; };

void main() {
    uint size = area * channels, i = THREAD / size, j = THREAD % size;
    if (i >= rows) return;
    uint at = imageAt + j % channels * area + j / channels;
    map[i * pad(size) + j] = scale * float(pixels[DATA_ROW(i) * rowWords + at / 4] >> 8 * (at % 4) & 255u);
}
