#version 450
// Interprets a list of compute.Primitive. Some threads of a workgroup, its lanes, share each row.
// A list of one has nothing to wait for, so its lanes may be in many workgroups.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// As compute.Function.
const uint COPY = 0, ADD = 1, SUB = 2, MUL = 3, DIV = 4, MIN = 5, MAX = 6, LESS = 7, GATE = 8, EXP = 9, LOG = 10,
    TANH_OF = 11, SEGMENT_SUM = 12, SEGMENT_MAX = 13, ARG_MAX = 14, PICK = 15, REPEAT = 16, SCATTER = 17;
const uint TENSOR = 0, CONSTANT = 1, PER_ROW = 2;

// A constant's bits are in first.
struct Operand { uint kind, first, rowStep, columnStep; };
struct Primitive { uint function, width, firstEnd, segments; Operand to, a, b, mask; };

layout(local_size_x = 64) in;
IN(1, Primitive, code);
IN(2, uint, ends); // of the segments
layout(binding = 3, std430) coherent buffer Tensors { uint tensors[]; };
ARGUMENTS { uint count, lanes; };

uint row;

float get(Operand o, uint j) {
    if (o.kind == TENSOR) return uintBitsToFloat(tensors[o.first + row * o.rowStep + j * o.columnStep]);
    return uintBitsToFloat(o.first) * (o.kind == PER_ROW ? share : 1.0);
}

void put(Operand o, uint j, float value) { tensors[o.first + row * o.rowStep + j] = floatBitsToUint(value); }

bool allows(Operand mask, uint j) {
    return mask.kind != TENSOR || (tensors[mask.first + row * mask.rowStep + j / 32] >> j % 32 & 1) != 0;
}

float elementwise(uint function, float a, float b) {
    switch (function) {
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case MIN: return lesser(a, b);
    case MAX: return greater(a, b);
    case LESS: return a < b ? 1.0 : 0.0;
    case GATE: return b > 0.0 ? a : 0.0;
    case EXP: return heldExp(a);
    case LOG: return isNaN(a) ? a : log(a);
    case TANH_OF: return safeTanh(a);
    }
    return a;
}

float reduce(Primitive p, uint from, uint end) {
    float sum = 0.0, highest = 0.0;
    uint best = end;
    for (uint j = from; j < end; j++) {
        if (!allows(p.mask, j)) continue;
        float value = get(p.a, j);
        sum += value;
        if (best == end || value > highest || isNaN(value)) {
            best = j;
            highest = value;
        }
    }
    return p.function == SEGMENT_SUM ? sum : p.function == SEGMENT_MAX ? highest : float(best == end ? 0 : best - from);
}

void segmented(Primitive p, uint s) {
    uint from = s == 0 ? 0 : ends[p.firstEnd + s - 1], end = ends[p.firstEnd + s];
    if (p.function < PICK) {
        put(p.to, s, reduce(p, from, end));
        return;
    }
    uint place = from + uint(get(p.b, s));
    if (p.function == PICK) {
        put(p.to, s, get(p.a, place));
        return;
    }
    for (uint j = from; j < end; j++) {
        bool kept = p.function == REPEAT ? allows(p.mask, j) : j == place;
        put(p.to, j, kept ? get(p.a, s) : 0.0);
    }
}

void main() {
    row = THREAD / lanes;
    for (uint i = 0; i < count; i++) {
        Primitive p = code[i];
        uint items = row >= rows ? 0 : p.segments > 0 ? p.segments : p.width;
        for (uint j = THREAD % lanes; j < items; j += lanes) {
            if (p.segments > 0) segmented(p, j);
            else put(p.to, j, elementwise(p.function, get(p.a, j), get(p.b, j)));
        }
        groupMemoryBarrier(); // a wider scope would need one more feature of a GPU that is opened for float16
        barrier();
    }
}
