#version 450
// C = finish(start + A B). A workgroup makes one tile of C. It brings 16 steps of depth at a time into
// shared memory, and fetches the next 16 while it multiplies. Each thread keeps its sums in registers.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x_id = 0) in; // TILE_ROWS + TILE_COLUMNS, so that each thread fetches one 4 by 4 block
layout(constant_id = 1) const uint TILE_ROWS = 64;
layout(constant_id = 2) const uint TILE_COLUMNS = 64;
layout(constant_id = 3) const uint ROW_QUADS = 1; // a thread's rows and columns, in fours
layout(constant_id = 4) const uint COLUMN_QUADS = 1;
layout(constant_id = 5) const uint FORM = 0;

// With B_TRANSPOSED, B's rows are C's columns, and there is no bias or activation. With OVER_ROWS, the
// depth is the extent's rows, A's columns are C's rows, and each layer of the grid sums its own part of the depth into its own C.
const uint B_TRANSPOSED = 1, OVER_ROWS = 2;
const uint FROM_BIAS = 1, FROM_C = 2;

IN(1, vec4, a);
IN(2, vec4, b);
IN(3, vec4, aux); // the bias, or else what a slope is taken at, laid out as C is
OUT(4, vec4, c);
ARGUMENTS {
    uint size, columns; // size is the depth, or with OVER_ROWS, C's rows
    uint aStride, bAt, bStride, biasAt, cStride;
    uint start, finish;
    uint phase, period; // A and C have only every period-th row, from phase on
};

const uint DEPTH = 16;
const uint ACROSS = TILE_COLUMNS / 4 / COLUMN_QUADS, DOWN = TILE_ROWS / 4 / ROW_QUADS;
const uint B_TILE = 4 * TILE_ROWS + 8;
shared vec4 tiles[4 * (TILE_ROWS + TILE_COLUMNS) + 16];

// The skew keeps the threads that store a block apart in the banks.
uint slot(uint side, uint k, uint quad) { return k * (side / 4) + k / 4 * 2 + quad; }

vec4 firstOf(vec4 v, uint n) { return mix(vec4(0), v, lessThan(uvec4(0, 1, 2, 3), uvec4(n))); }

uint t, height, depthEnd;
bool fetchesA, alongDepth;
uint quad, depthQuad; // the place of the thread's block in its tile
mat4 block;

void fetch(uint from) {
    uint k = from + 4 * depthQuad;
    block = mat4(0);
    if (fetchesA) {
        uint m = gl_WorkGroupID.y * TILE_ROWS + 4 * quad;
        [[unroll]] for (uint j = 0; j < 4; j++) {
            if (FORM == OVER_ROWS) {
                if (k + j < depthEnd && m < height) block[j] = a[((k + j) * aStride + m) / 4];
            } else if (m + j < height && k < depthEnd) {
                block[j] = a[((phase + (m + j) * period) * aStride + k) / 4];
            }
        }
    } else {
        uint n = gl_WorkGroupID.x * TILE_COLUMNS + 4 * quad;
        [[unroll]] for (uint j = 0; j < 4; j++) {
            if (FORM == B_TRANSPOSED) {
                if (n + j < columns && k < depthEnd) block[j] = b[(bAt + (n + j) * bStride + k) / 4];
            } else if (k + j < depthEnd && n < columns) {
                block[j] = b[(bAt + (k + j) * bStride + n) / 4];
            }
        }
    }
}

// Nothing looks at a block until here, so that its fetch need not be waited for.
void stow(uint from) {
    uint k = from + 4 * depthQuad;
    if (alongDepth) {
        block = transpose(block);
        [[unroll]] for (uint j = 1; j < 4; j++) block[j] = k + j < depthEnd ? block[j] : vec4(0);
    }
    [[unroll]] for (uint j = 0; j < 4; j++) {
        tiles[fetchesA ? slot(TILE_ROWS, 4 * depthQuad + j, quad) : B_TILE + slot(TILE_COLUMNS, 4 * depthQuad + j, quad)] = block[j];
    }
}

void store(vec4 sum, uint m, uint n) {
    if (FORM == OVER_ROWS) {
        c[((gl_WorkGroupID.z * height + m) * cStride + n) / 4] = firstOf(sum, columns - min(n, columns));
        return;
    }
    uint at = ((phase + m * period) * cStride + n) / 4;
    if (FORM != B_TRANSPOSED && start == FROM_BIAS) sum += aux[(biasAt + n) / 4];
    if (start == FROM_C) sum += c[at];
    if (FORM != B_TRANSPOSED && finish == RELU) {
        [[unroll]] for (uint j = 0; j < 4; j++) sum[j] = isNaN(sum[j]) ? sum[j] : max(sum[j], 0.0);
    } else if (FORM != B_TRANSPOSED && finish == TANH) {
        [[unroll]] for (uint j = 0; j < 4; j++) sum[j] = safeTanh(sum[j]);
    } else if (finish == RELU_SLOPE) {
        sum = mix(vec4(0), sum, greaterThan(aux[at], vec4(0)));
    } else if (finish == TANH_SLOPE) {
        sum *= 1.0 - aux[at] * aux[at];
    }
    c[at] = sum;
}

void main() {
    uint depthFirst = 0;
    if (FORM == OVER_ROWS) {
        uint part = pad((rows + gl_NumWorkGroups.z - 1) / gl_NumWorkGroups.z);
        height = size;
        depthFirst = gl_WorkGroupID.z * part;
        depthEnd = min(rows, depthFirst + part);
    } else {
        height = (rows + period - 1 - phase) / period;
        depthEnd = size;
    }
    if (gl_WorkGroupID.y * TILE_ROWS >= height) return;

    t = gl_LocalInvocationID.x;
    fetchesA = t < TILE_ROWS;
    alongDepth = fetchesA ? FORM != OVER_ROWS : FORM == B_TRANSPOSED;
    uint number = fetchesA ? t : t - TILE_ROWS, quads = fetchesA ? TILE_ROWS / 4 : TILE_COLUMNS / 4;
    quad = alongDepth ? number / 4 : number % quads; // neighbours read neighbouring memory
    depthQuad = alongDepth ? number % 4 : number / quads;

    uint x = t % ACROSS, y = t / ACROSS;
    bool multiplies = ACROSS * DOWN == TILE_ROWS + TILE_COLUMNS || y < DOWN;
    vec4 sums[8][2];
    [[unroll]] for (uint i = 0; i < 8; i++) sums[i][0] = sums[i][1] = vec4(0);

    fetch(depthFirst);
    for (uint from = depthFirst; from < depthEnd; from += DEPTH) {
        stow(from);
        barrier();
        fetch(from + DEPTH);
        [[dont_unroll]] for (uint four = 0; multiplies && four < DEPTH / 4; four++) {
            [[unroll]] for (uint j = 0; j < 4; j++) {
                uint k = 4 * four + j;
                vec4 right[2];
                [[unroll]] for (uint h = 0; h < COLUMN_QUADS; h++) right[h] = tiles[B_TILE + slot(TILE_COLUMNS, k, x + h * ACROSS)];
                [[unroll]] for (uint g = 0; g < ROW_QUADS; g++) {
                    vec4 left = tiles[slot(TILE_ROWS, k, y + g * DOWN)];
                    [[unroll]] for (uint i = 0; i < 4; i++) {
                        [[unroll]] for (uint h = 0; h < COLUMN_QUADS; h++) sums[4 * g + i][h] = fma(vec4(left[i]), right[h], sums[4 * g + i][h]);
                    }
                }
            }
        }
        barrier();
    }

    [[unroll]] for (uint i = 0; i < 4 * ROW_QUADS; i++) {
        [[unroll]] for (uint h = 0; h < COLUMN_QUADS; h++) {
            uint m = gl_WorkGroupID.y * TILE_ROWS + 4 * (y + i / 4 * DOWN) + i % 4, n = gl_WorkGroupID.x * TILE_COLUMNS + 4 * (x + h * ACROSS);
            if (multiplies && m < height && n < pad(columns)) store(sums[i][h], m, n);
        }
    }
}
