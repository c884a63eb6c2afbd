#version 450
// A product of factors that are rounded to float16, summed in float32 on cooperative matrices. The tile is
// square. Its subgroups lie two across it, and each keeps the sums of its own part.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "common.glsl"
#include "product.glsl"

layout(constant_id = 5) const uint LANES = 32; // in a subgroup
layout(constant_id = 6) const uint M = 16;     // the GPU multiplies M by K and K by N
layout(constant_id = 7) const uint N = 16;
layout(constant_id = 8) const uint K = 16;

#define Left coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>

const uint DOWN = LANES / M, ACROSS = TILE_COLUMNS / 2 / N; // a subgroup's matrices
const uint STRIDE = TILE_ROWS / 4 + 2, B_TILE = DEPTH * STRIDE; // the skew keeps steps of depth apart in the banks
const uint QUADS = M * N / 4;
shared f16vec4 tiles[2 * B_TILE];
shared vec4 results[2 * TILE_ROWS / LANES * QUADS]; // one matrix for each subgroup

void main() {
    if (!begin()) return;
    uint top = gl_SubgroupID / 2 * DOWN * M, left = gl_SubgroupID % 2 * ACROSS * N;
    // A gradient is of the mean over the rows, and so is too small for float16 until that is undone.
    float boost = FORM == B_TRANSPOSED || FORM == OVER_ROWS ? 16.0 / share : 1.0;
    float factor = fetchesA == (FORM == B_TRANSPOSED) ? boost : 1.0;
    Sum sums[DOWN * ACROSS];
    [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) sums[i] = Sum(0.0);

    fetch(depthFirst);
    for (uint from = depthFirst; from < depthEnd; from += DEPTH) {
        turn(from);
        [[unroll]] for (uint j = 0; j < 4; j++)
            tiles[(fetchesA ? 0 : B_TILE) + (4 * depthQuad + j) * STRIDE + quad] = f16vec4(factor * block[j]);
        barrier();
        fetch(from + DEPTH);
        [[unroll]] for (uint k = 0; k < DEPTH; k += K) {
            Left lefts[DOWN];
            [[unroll]] for (uint g = 0; g < DOWN; g++) {
                coopMatLoad(lefts[g], tiles, k * STRIDE + (top + g * M) / 4, STRIDE,
                            gl_CooperativeMatrixLayoutColumnMajor);
            }
            [[unroll]] for (uint h = 0; h < ACROSS; h++) {
                Right right;
                coopMatLoad(right, tiles, B_TILE + k * STRIDE + (left + h * N) / 4, STRIDE,
                            gl_CooperativeMatrixLayoutRowMajor);
                [[unroll]] for (uint g = 0; g < DOWN; g++)
                    sums[g * ACROSS + h] = coopMatMulAdd(lefts[g], right, sums[g * ACROSS + h]);
            }
        }
        barrier();
    }

    // Which thread holds which value of a matrix is up to the driver, so each goes through shared memory.
    [[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) {
        coopMatStore(sums[i], results, gl_SubgroupID * QUADS, N / 4, gl_CooperativeMatrixLayoutRowMajor);
        subgroupBarrier();
        for (uint q = gl_SubgroupInvocationID; q < QUADS; q += LANES) {
            uint m = gl_WorkGroupID.y * TILE_ROWS + top + i / ACROSS * M + 4 * q / N;
            uint n = gl_WorkGroupID.x * TILE_COLUMNS + left + i % ACROSS * N + 4 * q % N;
            if (m < height && n < pad(columns)) store(results[gl_SubgroupID * QUADS + q] / boost, m, n);
        }
        subgroupBarrier();
    }
}
