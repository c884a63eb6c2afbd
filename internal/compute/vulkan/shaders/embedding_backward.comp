#version 450
// Adds each row's gradient to the rows of a table that its indices name. No two categories share a
// class, so a thread that takes one category needs no atomics. Each layer of the grid takes its own part of the rows.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, uint, indices);
IN(2, float, grad);
OUT(3, float, tables);
ARGUMENTS { uint width, categories, classes; };

void main() {
    uint category = THREAD / width, j = THREAD % width, stride = pad(width);
    if (category >= categories) return;
    uint part = (rows + gl_NumWorkGroups.z - 1) / gl_NumWorkGroups.z, end = min(rows, (gl_WorkGroupID.z + 1) * part);
    for (uint i = gl_WorkGroupID.z * part; i < end; i++) {
        tables[(gl_WorkGroupID.z * classes + indices[i * pad(categories) + category]) * stride + j] +=
            grad[i * stride + j];
    }
}
