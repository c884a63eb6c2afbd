#version 450
// The step of compute.Adam, as kernel.Step describes it. A thread takes one value.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 256) in;
IN(1, vec4, scalars);
IN(2, float, gradient);
OUT(3, float, params);
OUT(4, float, means);
OUT(5, float, squares);
ARGUMENTS { uint size; float keepMean, addMean, keepSquare, addSquare, epsilon; };

void main() {
    uint i = THREAD;
    if (i >= size || scalars[0].x == 0.0) return;
    float clip = scalars[0].y, rate = scalars[0].z, unbias = scalars[0].w, g = flush(clip * gradient[i], 1e-15);
    float mean = flush(keepMean * means[i] + addMean * g, 1e-20);
    float square = flush(keepSquare * squares[i] + addSquare * g * g, 1e-34);
    means[i] = mean;
    squares[i] = square;
    params[i] -= rate * mean / (unbias * sqrt(square) + epsilon);
}
