// The sum over a workgroup, whose size is a power of two, in an order that never changes. Every thread must call it.
shared vec4 terms[gl_WorkGroupSize.x];

vec4 groupSum(vec4 term) {
    uint t = gl_LocalInvocationID.x;
    terms[t] = term;
    barrier();
    [[unroll]] for (uint reach = gl_WorkGroupSize.x / 2; reach > 0; reach /= 2) {
        if (t < reach) terms[t] += terms[t + reach];
        barrier();
    }
    vec4 sum = terms[0];
    barrier();
    return sum;
}
