#version 450
// Puts the elements of all the rows' sets end to end. It is one workgroup, whose threads each take a run of rows.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, float, raw);
OUT(3, uint, starts); // of each row's elements, and then their end
OUT(4, uint, extent); // of the elements, which has only rows
ARGUMENTS { uint size, setAt; };

shared uint totals[256];

uint countOf(uint i) { return uint(raw[DATA_ROW(i) * size + setAt]); }

void main() {
    uint t = gl_LocalInvocationID.x, part = (rows + 255) / 256, end = min(rows, (t + 1) * part), total = 0;
    for (uint i = t * part; i < end; i++) total += countOf(i);
    totals[t] = total;
    barrier();
    total = 0;
    for (uint other = 0; other < t; other++) total += totals[other];
    for (uint i = t * part; i < end; i++) {
        starts[i] = total;
        total += countOf(i);
    }
    if (t == 255) starts[rows] = extent[0] = total;
}
