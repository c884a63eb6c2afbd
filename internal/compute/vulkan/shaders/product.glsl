// C = epilogue(start + A B), but for the multiplying. A workgroup makes one tile of C. It brings 16 steps of
// depth at a time into shared memory, and fetches the next 16 while it multiplies.
layout(local_size_x_id = 0) in; // TILE_ROWS + TILE_COLUMNS, so that each thread fetches one 4 by 4 block
layout(constant_id = 1) const uint TILE_ROWS = 64;
layout(constant_id = 2) const uint TILE_COLUMNS = 64;
layout(constant_id = 3) const uint FORM = 0;
layout(constant_id = 4) const uint SOURCE = 0;

// With B_TRANSPOSED, B's rows are C's columns, and there is no bias or activation. With OVER_ROWS, the
// depth is the extent's rows, A's columns are C's rows, and each layer of the grid sums
// its own part of the depth into its own C.
const uint B_TRANSPOSED = 1, OVER_ROWS = 2;
// A is a matrix, or the patches of a convolution. Those are ragged if the map's channels do not come in fours.
// With patches, B_TRANSPOSED gives the gradient of the convolution's input.
const uint MATRIX = 0, PATCHES = 1, RAGGED_PATCHES = 2;
const uint FROM_BIAS = 1, FROM_C = 2;

IN(1, vec4, a);
IN(2, vec4, b);
IN(3, vec4, aux); // the bias, or else what a derivative is taken at, laid out as C is
OUT(4, vec4, c);
ARGUMENTS {
    uint size, columns; // size is the depth, or with OVER_ROWS, C's rows
    uint aStride, bAt, bStride, biasAt, cStride;
    uint start, epilogue;
    uint phase, period; // A and C have only every period-th row, from phase on

    // For patches: the window's places, the map that A holds in each row, and the window, with the zeros before it.
    uint placesDown, placesAcross;
    uint mapHeight, mapWidth, mapChannels;
    uint windowSize, windowStride, border;
    // For the gradient of an input: the convolution's size, its stride, the padding in the first cell, and the input.
    uint kernelSize, cellSize, cellShift, inputHeight, inputWidth;
};
#include "patches.glsl"

const uint DEPTH = 16;

vec4 firstOf(vec4 v, uint n) { return mix(vec4(0), v, lessThan(uvec4(0, 1, 2, 3), uvec4(n))); }

uint t, height, depthFirst, depthEnd;
bool fetchesA, alongDepth;
uint quad, depthQuad; // the place of the thread's block in its tile
uvec3 firstPlace;     // of the block's patches, unless they lie along the depth
mat4 block;

void fetchPatches(uint m, uint k) {
    uvec3 place = FORM == OVER_ROWS ? placeOf(k) : firstPlace;
    [[unroll]] for (uint j = 0; j < 4; j++) {
        bool exists = FORM == OVER_ROWS ? k + j < depthEnd : m + j < height;
        if (exists) block[j] = fourTaps(place, FORM == OVER_ROWS ? m : k);
        place = nextPlace(place);
    }
}

void fetch(uint from) {
    uint k = from + 4 * depthQuad;
    block = mat4(0);
    if (fetchesA && SOURCE != MATRIX) {
        fetchPatches(gl_WorkGroupID.y * TILE_ROWS + 4 * quad, k);
    } else if (fetchesA) {
        uint m = gl_WorkGroupID.y * TILE_ROWS + 4 * quad;
        [[unroll]] for (uint j = 0; j < 4; j++) {
            if (FORM == OVER_ROWS) {
                if (k + j < depthEnd && m < height) block[j] = a[((k + j) * aStride + m) / 4];
            } else if (m + j < height && k < depthEnd) {
                block[j] = a[((phase + (m + j) * period) * aStride + k) / 4];
            }
        }
    } else {
        uint n = gl_WorkGroupID.x * TILE_COLUMNS + 4 * quad, at = bAt + k;
        if (FORM == B_TRANSPOSED && SOURCE != MATRIX) {
            if (!findWeights(k, at)) return;
        }
        [[unroll]] for (uint j = 0; j < 4; j++) {
            if (FORM == B_TRANSPOSED) {
                if (n + j < columns && k < depthEnd) block[j] = b[(at + (n + j) * bStride) / 4];
            } else if (k + j < depthEnd && n < columns) {
                block[j] = b[(bAt + (k + j) * bStride + n) / 4];
            }
        }
    }
}

// Makes each of the block's vectors one step of depth.
// Nothing looks at a block until here, so that its fetch need not be waited for.
void turn(uint from) {
    if (!alongDepth) return;
    block = transpose(block);
    [[unroll]] for (uint j = 1; j < 4; j++) block[j] = from + 4 * depthQuad + j < depthEnd ? block[j] : vec4(0);
}

void store(vec4 sum, uint m, uint n) {
    if (FORM == OVER_ROWS) {
        c[((gl_WorkGroupID.z * height + m) * cStride + n) / 4] = firstOf(sum, columns - min(n, columns));
        return;
    }
    uint row = phase + m * period;
    if (FORM == B_TRANSPOSED && SOURCE != MATRIX) {
        if (!findPosition(m, row)) return;
    }
    uint at = (row * cStride + n) / 4;
    if (FORM != B_TRANSPOSED && start == FROM_BIAS) sum += aux[(biasAt + n) / 4];
    if (start == FROM_C) sum += c[at];
    if (FORM != B_TRANSPOSED && epilogue == RELU) {
        [[unroll]] for (uint j = 0; j < 4; j++) sum[j] = isNaN(sum[j]) ? sum[j] : max(sum[j], 0.0);
    } else if (FORM != B_TRANSPOSED && epilogue == TANH) {
        [[unroll]] for (uint j = 0; j < 4; j++) sum[j] = safeTanh(sum[j]);
    } else if (epilogue == RELU_DERIVATIVE) {
        sum = mix(vec4(0), sum, greaterThan(aux[at], vec4(0)));
    } else if (epilogue == TANH_DERIVATIVE) {
        sum *= 1.0 - aux[at] * aux[at];
    }
    c[at] = sum;
}

// Reports whether the tile has any rows, which is the same for every thread.
bool begin() {
    uint rowsOfA = SOURCE == MATRIX ? rows : rows * placesDown * placesAcross;
    depthFirst = 0;
    if (FORM == OVER_ROWS) {
        uint part = pad((rowsOfA + gl_NumWorkGroups.z - 1) / gl_NumWorkGroups.z);
        height = size;
        depthFirst = gl_WorkGroupID.z * part;
        depthEnd = min(rowsOfA, depthFirst + part);
    } else {
        height = (rowsOfA + period - 1 - phase) / period;
        depthEnd = size;
    }
    t = gl_LocalInvocationID.x;
    fetchesA = t < TILE_ROWS;
    alongDepth = fetchesA ? FORM != OVER_ROWS : FORM == B_TRANSPOSED;
    uint number = fetchesA ? t : t - TILE_ROWS, quads = fetchesA ? TILE_ROWS / 4 : TILE_COLUMNS / 4;
    quad = alongDepth ? number / 4 : number % quads; // neighbours read neighbouring memory
    depthQuad = alongDepth ? number % 4 : number / quads;
    if (SOURCE != MATRIX && FORM != OVER_ROWS) firstPlace = placeOf(gl_WorkGroupID.y * TILE_ROWS + 4 * quad);
    return gl_WorkGroupID.y * TILE_ROWS < height;
}
