#version 450
// A product in float32. Each thread keeps its sums in registers.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
#include "product.glsl"

layout(constant_id = 5) const uint ROW_QUADS = 1; // a thread's rows and columns, in fours
layout(constant_id = 6) const uint COLUMN_QUADS = 1;

const uint ACROSS = TILE_COLUMNS / 4 / COLUMN_QUADS, DOWN = TILE_ROWS / 4 / ROW_QUADS;
const uint B_TILE = 4 * TILE_ROWS + 8;
shared vec4 tiles[4 * (TILE_ROWS + TILE_COLUMNS) + 16];

// The skew keeps the threads that store a block apart in the banks.
uint slot(uint side, uint k, uint quad) { return k * (side / 4) + k / 4 * 2 + quad; }

void stow(uint from) {
    turn(from);
    [[unroll]] for (uint j = 0; j < 4; j++) {
        tiles[fetchesA ? slot(TILE_ROWS, 4 * depthQuad + j, quad)
                       : B_TILE + slot(TILE_COLUMNS, 4 * depthQuad + j, quad)] = block[j];
    }
}

void main() {
    if (!begin()) return;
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
                [[unroll]] for (uint h = 0; h < COLUMN_QUADS; h++)
                    right[h] = tiles[B_TILE + slot(TILE_COLUMNS, k, x + h * ACROSS)];
                [[unroll]] for (uint g = 0; g < ROW_QUADS; g++) {
                    vec4 left = tiles[slot(TILE_ROWS, k, y + g * DOWN)];
                    [[unroll]] for (uint i = 0; i < 4; i++) {
                        [[unroll]] for (uint h = 0; h < COLUMN_QUADS; h++)
                            sums[4 * g + i][h] = fma(vec4(left[i]), right[h], sums[4 * g + i][h]);
                    }
                }
            }
        }
        barrier();
    }

    [[unroll]] for (uint i = 0; i < 4 * ROW_QUADS; i++) {
        [[unroll]] for (uint h = 0; h < COLUMN_QUADS; h++) {
            uint m = gl_WorkGroupID.y * TILE_ROWS + 4 * (y + i / 4 * DOWN) + i % 4;
            uint n = gl_WorkGroupID.x * TILE_COLUMNS + 4 * (x + h * ACROSS);
            if (multiplies && m < height && n < pad(columns)) store(sums[i][h], m, n);
        }
    }
}
