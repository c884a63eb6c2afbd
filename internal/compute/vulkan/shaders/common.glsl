// What every shader begins with. Its buffers come in one order: the extent, those that it only
// reads, and those that it writes. A tensor's rows are pad(width) apart, and its padding may hold anything.
#extension GL_EXT_control_flow_attributes : require

#define IN(slot, type, name) layout(binding = slot, std430) restrict readonly buffer name##_ { type name[]; }
#define OUT(slot, type, name) layout(binding = slot, std430) restrict buffer name##_ { type name[]; }
#define ARGUMENTS layout(push_constant) uniform Arguments

// The rows to work on. They are in a buffer, so that recorded commands serve any run.
layout(binding = 0, std430) restrict readonly buffer Extent {
    uint rows;
    uint first;   // the place of the first, in the program's order or else in the data
    uint ordered; // whether the program has an order
    float share;  // of one row in the whole run's mean
    uint later;   // whether earlier rows of the run have been summed already
};

// The row of the data buffers that a tensor's row stands for, in a shader that has an order.
#define DATA_ROW(i) (ordered != 0 ? order[first + (i)] : first + (i))

const uint SINGLE = 16; // pad(1)
const uint PLAIN = 0, RELU = 1, TANH = 2, RELU_DERIVATIVE = 3, TANH_DERIVATIVE = 4;
const float HALF_LOG_TWO_PI = 0.9189385332046727;

uint pad(uint n) { return (n + 15u) & ~15u; }

// A grid that would be too long is folded into rows.
uint groupNumber() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
#define THREAD (groupNumber() * gl_WorkGroupSize.x + gl_LocalInvocationID.x)

// A driver may assume that there is no NaN, and its min and max may drop one. Bits cannot be assumed away.
uint sizeBits(float x) { return floatBitsToUint(x) & 0x7fffffffu; }
bool isNaN(float x) { return sizeBits(x) > 0x7f800000u; }
bool isFinite(float x) { return sizeBits(x) < 0x7f800000u; }

float hold(float x, float low, float high) { return isNaN(x) ? x : clamp(x, low, high); }
float lesser(float x, float y) { return isNaN(x) ? x : isNaN(y) ? y : min(x, y); }
float greater(float x, float y) { return isNaN(x) ? x : isNaN(y) ? y : max(x, y); }
float flush(float x, float least) { return sizeBits(x) < floatBitsToUint(least) ? 0.0 : x; }

// As on the CPU, this is exactly 0 from -40 down.
float heldExp(float x) { return isNaN(x) ? x : x <= -40.0 ? 0.0 : exp(min(x, 80.0)); }

// The built-in tanh may be NaN for large numbers, and imprecise for small ones.
float safeTanh(float x) {
    float size = min(abs(x), 12.0), s = size * size;
    float near = size + size * s * (-1.0 / 3.0 + s * (2.0 / 15.0 + s * (-17.0 / 315.0 + s * (62.0 / 2835.0))));
    float y = size < 0.25 ? near : 1.0 - 2.0 / (exp(2.0 * size) + 1.0);
    return isNaN(x) ? x : x < 0.0 ? -y : y;
}

float normalized(float x, float mean, float scale, float limit) {
    return flush(hold((x - mean) * scale, -limit, limit), 1e-12);
}
