/* The policy of group "linear", written by surefoot export. It is C99 and C++, needs no
 * library, allocates nothing and has no global state.
 *
 *     float obs[VERSION1_OBS_SIZE] = {0}, action[VERSION1_ACTION_SIZE];
 *     version1_status status = version1_act(NULL, obs, NULL, action);
 *     if (status != VERSION1_OK) puts(version1_explain(status));
 */
#ifndef VERSION1_SUREFOOT_EXPORT
#define VERSION1_SUREFOOT_EXPORT

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef VERSION1_API
#ifdef __GNUC__
#define VERSION1_API static inline __attribute__((unused))
#else
#define VERSION1_API static inline
#endif
#endif

#define VERSION1_OBS_SIZE 3
#define VERSION1_MASK_SIZE 3
#define VERSION1_ACTION_SIZE 2
#define VERSION1_MEMORY_SIZE 0
/* Weights fit if they were exported with the same. */
#define VERSION1_FINGERPRINT UINT64_C(0xb339b2d64f002930)

/* Where each field begins in an observation, and each head in an action. */
#define VERSION1_OBS_AT_OBS_0 0 /* obs.0 [2], raw values */
#define VERSION1_OBS_AT_OBS_1 2 /* obs.1, categories 0 to 2 */
#define VERSION1_ACTION_AT_ACTION_0 0 /* action.0, discrete: 0 to 2 */
#define VERSION1_ACTION_AT_ACTION_1 1 /* action.1 [1], continuous: -1 to 1 */

typedef enum version1_status {
    VERSION1_OK = 0,
    VERSION1_NOT_FINITE = 1,
    VERSION1_BAD_CATEGORY = 2,
    VERSION1_EMPTY_MASK = 3,
    VERSION1_OVERFLOW = 4,
    VERSION1_BAD_NOISE = 5,
    VERSION1_NOT_WEIGHTS = 6,
    VERSION1_OTHER_VERSION = 7,
    VERSION1_OTHER_NETWORK = 8,
    VERSION1_DAMAGED = 9,
    VERSION1_BAD_COUNT = 10,
    VERSION1_NO_ACTOR = 11
} version1_status;

/* Room for weights that version1_load reads. Any number of actors and threads may share them. */
typedef struct version1_weights {
    float values[30 + 32]; /* a layer's last block reads past its end */
} version1_weights;

/* How one agent acts. All zeros means the built-in weights and no noise. */
typedef struct version1_actor {
    const version1_weights *weights;
    /* 0 takes the best action. 1 explores as in training, and 100 is the most. */
    float noise;
    /* The noise's seed, which moves on with every draw. */
    uint64_t random;
} version1_actor;

/* Turns a raw observation into an action in the world's units. The mask, in which 0 forbids an option,
 * may be NULL, and so may the actor. Unless it gives VERSION1_OK, the action is left alone. */
VERSION1_API version1_status version1_act(version1_actor *actor, const float *obs, const unsigned char *mask, float *action);

/* Reads what "surefoot export --format weights" wrote. Unless it gives VERSION1_OK, the weights are left alone. */
VERSION1_API version1_status version1_load(version1_weights *weights, const void *bytes, size_t size);

VERSION1_API const char *version1_explain(version1_status status);

#ifndef VERSION1_DECLARATIONS_ONLY

#if (defined(__SSE__) || (defined(_M_X64) && !defined(_M_ARM64EC))) && !defined(VERSION1_NO_INTRINSICS)
#define VERSION1_SSE
#include <xmmintrin.h>
#endif

static const version1_weights version1_built_in = { {
    3.4028235e+38f, -0.17079756f, 0.286897f, 0.24795629f, 0.29478943f, 0.32539898f, -0.28623602f, -0.24374723f,
    -0.20300463f, 0.07488756f, -0.30316535f, 0.16857573f, -0.24685779f, -0.14136533f, 0.07977695f, -0.7598891f,
    -0.0809223f, 0.14461526f, 0.068756506f, -0.30344656f, 0.27273616f, -0.19591774f, -0.19075625f, 0.10852392f,
    -0.030428275f, -0.4513469f, 0.26647764f, -0.47252294f, 0.07013306f, 1.1806562f,
} };

/* It reads the bits, since a fast-math compiler takes every float to be finite. */
static inline int version1_finite(const float *x, int count) {
    uint32_t carried = 0, bits;
    for (int i = 0; i < count; i++) {
        memcpy(&bits, x + i, sizeof bits);
        carried |= (bits & 0x7f800000u) + 0x00800000u;
    }
    return !(carried >> 31);
}

static inline float version1_clamp(float x, float low, float high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* Adds x times a matrix to y, in whole blocks of columns. */
static inline void version1_multiply(float *y, const float *x, const float *matrix, int rows, int columns) {
    for (int first = 0; first < columns; first += 32, y += 32) {
#ifdef VERSION1_SSE /* left to themselves, some compilers take seven times as long */
        __m128 sum0 = _mm_loadu_ps(y + 0);
        __m128 sum4 = _mm_loadu_ps(y + 4);
        __m128 sum8 = _mm_loadu_ps(y + 8);
        __m128 sum12 = _mm_loadu_ps(y + 12);
        __m128 sum16 = _mm_loadu_ps(y + 16);
        __m128 sum20 = _mm_loadu_ps(y + 20);
        __m128 sum24 = _mm_loadu_ps(y + 24);
        __m128 sum28 = _mm_loadu_ps(y + 28);
        for (int row = 0; row < rows; row++) {
            const float *w = matrix + row * columns + first;
            const __m128 v = _mm_set1_ps(x[row]);
            sum0 = _mm_add_ps(sum0, _mm_mul_ps(v, _mm_loadu_ps(w + 0)));
            sum4 = _mm_add_ps(sum4, _mm_mul_ps(v, _mm_loadu_ps(w + 4)));
            sum8 = _mm_add_ps(sum8, _mm_mul_ps(v, _mm_loadu_ps(w + 8)));
            sum12 = _mm_add_ps(sum12, _mm_mul_ps(v, _mm_loadu_ps(w + 12)));
            sum16 = _mm_add_ps(sum16, _mm_mul_ps(v, _mm_loadu_ps(w + 16)));
            sum20 = _mm_add_ps(sum20, _mm_mul_ps(v, _mm_loadu_ps(w + 20)));
            sum24 = _mm_add_ps(sum24, _mm_mul_ps(v, _mm_loadu_ps(w + 24)));
            sum28 = _mm_add_ps(sum28, _mm_mul_ps(v, _mm_loadu_ps(w + 28)));
        }
        _mm_storeu_ps(y + 0, sum0);
        _mm_storeu_ps(y + 4, sum4);
        _mm_storeu_ps(y + 8, sum8);
        _mm_storeu_ps(y + 12, sum12);
        _mm_storeu_ps(y + 16, sum16);
        _mm_storeu_ps(y + 20, sum20);
        _mm_storeu_ps(y + 24, sum24);
        _mm_storeu_ps(y + 28, sum28);
#else
        float sum[32];
        memcpy(sum, y, sizeof sum);
        for (int row = 0; row < rows; row++) {
            for (int k = 0; k < 32; k++) sum[k] += x[row] * matrix[row * columns + first + k];
        }
        memcpy(y, sum, sizeof sum);
#endif
    }
}

/* Normalises floats, a few at a time so that the stack stays small, and adds them into a layer. */
static inline void version1_take_floats(float *y, const float *obs, int count, const float *mean, const float *scale, float limit,
                                      const float *matrix, int columns) {
    float x[64];
    for (int row = 0; row < count; row += 64) {
        const int some = count - row < 64 ? count - row : 64;
        for (int i = 0; i < some; i++) x[i] = version1_clamp((obs[row + i] - mean[row + i]) * scale[row + i], -limit, limit);
        version1_multiply(y, x, matrix + row * columns, some, columns);
    }
}

static inline int version1_is_whole(float v, float low, float high) {
    return v >= low && v <= high && v >= (float)(int)v && v <= (float)(int)v;
}

typedef struct version1_category { int at, shift; float low, high; } version1_category;
static const version1_category version1_categories0[] = {
    {2, 0, 0.0f, 2.0f},
};

/* Adds each category's row into a layer. */
static inline int version1_take_categories(float *y, const float *obs, const version1_category *categories, int count, const float *table, int columns) {
    const float one = 1.0f;
    for (int i = 0; i < count; i++) {
        const float v = obs[categories[i].at];
        if (!version1_is_whole(v, categories[i].low, categories[i].high)) return 0;
        version1_multiply(y, &one, table + ((int)v + categories[i].shift) * columns, 1, columns);
    }
    return 1;
}

/* SplitMix64, as a number strictly between 0 and 1. */
static inline double version1_uniform(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return ((double)((z ^ z >> 31) >> 24) + 0.5) / 1099511627776.0;
}

static inline double version1_log(double x) {
    double twos = 0, sum = 0, s;
    for (; x < 0.7; x *= 2) twos--;
    for (; x > 1.4; x /= 2) twos++;
    s = (x - 1) / (x + 1);
    for (int odd = 11; odd > 0; odd -= 2) sum = sum * s * s + 2.0 / odd;
    return sum * s + twos * 0.6931471805599453;
}

/* A normal draw, by the ratio of uniforms. */
static inline float version1_normal(uint64_t *state) {
    for (;;) {
        const double u = version1_uniform(state), x = 1.7155277699214135 * (version1_uniform(state) - 0.5) / u;
        if (x * x <= -4 * version1_log(u)) return (float)x;
    }
}

static inline int version1_allows_any(const unsigned char *mask, int options) {
    while (options > 0 && !mask[options - 1]) options--;
    return options > 0;
}

/* Finds the legal option of highest score. Gumbel noise on the scores draws from their softmax. */
static inline int version1_choose(const float *scores, const unsigned char *mask, int options, float noise, uint64_t *random) {
    const int explore = noise > 0;
    int best = -1;
    double highest = 0;
    for (int i = 0; i < options; i++) {
        double score = (double)scores[i];
        if (mask && !mask[i]) continue;
        if (explore) score -= (double)noise * version1_log(-version1_log(version1_uniform(random)));
        if (best < 0 || score > highest) {
            best = i;
            highest = score;
        }
    }
    return best;
}

VERSION1_API version1_status version1_act(version1_actor *actor, const float *obs, const unsigned char *mask, float *action) {
    /* For each value of the action: its first output, its options if it is a choice, and its bounds. */
    static const struct { int from, options; float low, high; } outlets[] = {
        {0, 3, 0.0f, 2.0f},
        {3, 0, -1.0f, 1.0f},
    };
    const float *w = (actor && actor->weights ? actor->weights : &version1_built_in)->values;
    const float noise = actor ? actor->noise : 0.0f;
    uint64_t *random = actor ? &actor->random : NULL;
    float a[32];
    if (!version1_finite(&noise, 1) || noise < 0.0f || noise > 100.0f) return VERSION1_BAD_NOISE;
    if (!version1_finite(obs, VERSION1_OBS_SIZE)) return VERSION1_NOT_FINITE;
    for (int i = 0; mask && i < VERSION1_ACTION_SIZE; i++) {
        if (outlets[i].options && !version1_allows_any(mask + outlets[i].from, outlets[i].options)) return VERSION1_EMPTY_MASK;
    }

    memcpy(a, w + 25, sizeof(float) * 32);
    if (!version1_take_categories(a, obs, version1_categories0, 1, w + 13, 4)) return VERSION1_BAD_CATEGORY;
    version1_take_floats(a, obs + 0, 2, w + 1, w + 3, w[0], w + 5, 4);
    if (!version1_finite(a, 4)) return VERSION1_OVERFLOW;

    for (int i = 0; i < VERSION1_ACTION_SIZE; i++) {
        const int from = outlets[i].from;
        const float low = outlets[i].low;
        if (outlets[i].options) {
            action[i] = low + (float)version1_choose(a + from, mask ? mask + from : NULL, outlets[i].options, noise, random);
        }
        if (!outlets[i].options) {
            const float high = outlets[i].high;
            float v = a[from];
            if (noise > 0.0f) v += noise * w[29 + from - VERSION1_MASK_SIZE] * version1_normal(random);
            action[i] = version1_clamp(low / 2 + high / 2 + (high / 2 - low / 2) * v, low, high);
        }
    }
    return VERSION1_OK;
}

static inline uint32_t version1_word(const unsigned char *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

VERSION1_API version1_status version1_load(version1_weights *weights, const void *bytes, size_t size) {
    const unsigned char *file = (const unsigned char *)bytes;
    const size_t head = 24, count = 30;
    uint32_t crc = 0xffffffffu;
    if (!file || size < head + 4 || memcmp(file, "SFWEIGHT", 8) != 0) return VERSION1_NOT_WEIGHTS;
    if (version1_word(file + 8) != 1) return VERSION1_OTHER_VERSION;
    for (size_t i = 0; i < size - 4; i++) {
        crc ^= file[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0u);
    }
    if (~crc != version1_word(file + size - 4)) return VERSION1_DAMAGED;
    if ((version1_word(file + 16) | (uint64_t)version1_word(file + 20) << 32) != VERSION1_FINGERPRINT) return VERSION1_OTHER_NETWORK;
    if (version1_word(file + 12) != count || size != head + 4 * count + 4) return VERSION1_DAMAGED;
    for (size_t i = 0; i < count; i++) {
        if ((version1_word(file + head + 4 * i) & 0x7f800000u) == 0x7f800000u) return VERSION1_DAMAGED;
    }
    for (size_t i = 0; i < count + 32; i++) {
        const uint32_t bits = i < count ? version1_word(file + head + 4 * i) : 0u;
        memcpy(&weights->values[i], &bits, sizeof bits);
    }
    return VERSION1_OK;
}

VERSION1_API const char *version1_explain(version1_status status) {
    switch (status) {
    case VERSION1_OK: return "no error";
    case VERSION1_NOT_FINITE: return "the observation holds NaN or infinity";
    case VERSION1_BAD_CATEGORY: return "a value of the observation is none of its categories";
    case VERSION1_EMPTY_MASK: return "the mask forbids every option of a choice";
    case VERSION1_OVERFLOW: return "the observation is so large that the network overflowed";
    case VERSION1_BAD_NOISE: return "the noise must be from 0 to 100";
    case VERSION1_NOT_WEIGHTS: return "these bytes are not from surefoot export --format weights";
    case VERSION1_OTHER_VERSION: return "the weights are in another version of the format; export the C file again";
    case VERSION1_OTHER_NETWORK: return "the weights are for other fields, heads or layers; export the C file again";
    case VERSION1_BAD_COUNT: return "a set has more elements than it has room for, or a count that is not a whole number";
    case VERSION1_NO_ACTOR: return "this policy has memory, so each agent needs an actor to keep it in";
    case VERSION1_DAMAGED: return "the weights are cut short or damaged";
    }
    return "an unknown status";
}

#endif
#endif
