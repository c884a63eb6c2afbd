#version 450
// Notes each element's row, and where its raw values begin. A thread takes one place in a set.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, order);
IN(2, uint, starts);
OUT(3, uint, owners);
OUT(4, uint, sources);
ARGUMENTS { uint size, setAt, maxElements, elementSize; };

void main() {
    uint i = THREAD / maxElements, j = THREAD % maxElements;
    if (i >= rows || starts[i] + j >= starts[i + 1]) return;
    owners[starts[i] + j] = i;
    sources[starts[i] + j] = DATA_ROW(i) * size + setAt + 1 + j * elementSize;
}
