/* surefoot.h: train a game's agents with Surefoot. MIT licence.
 *
 * It is C99 and C++17, for Windows, Linux and macOS, and uses no threads, exceptions or RTTI.
 * In one source file, define SUREFOOT_IMPLEMENTATION before including it. With MinGW link
 * -lws2_32, and from C elsewhere -lm. One thread at a time may use a `surefoot`.
 *
 *     surefoot *sf = surefoot_open(NULL);
 *     surefoot_part sees = surefoot_floats("goal", 3), does = surefoot_continuous("turn", -1, 1, 2);
 *     surefoot_group(sf, "default", &sees, 1, &does, 1);
 *
 *     switch (surefoot_poll(sf)) {            // every tick; it never blocks
 *     case SUREFOOT_RESET:
 *         agent = surefoot_join(sf, "plane_1", "default");
 *         surefoot_ask(sf, agent, goal, 3);
 *         surefoot_send(sf);
 *         break;
 *     case SUREFOOT_STEP:
 *         fly(surefoot_action(sf, agent));
 *         surefoot_reward(sf, agent, progress);
 *         surefoot_ask(sf, agent, goal, 3);
 *         surefoot_send(sf);
 *         break;
 *     default:                                // hold the world still
 *         break;
 *     }
 *
 * docs/games.md is the manual, and docs/protocol.md says what goes over the wire.
 */
#ifndef SUREFOOT_H
#define SUREFOOT_H

#include <stddef.h>
#include <stdint.h>

#define SUREFOOT_PROTOCOL 1
#define SUREFOOT_DEFAULT_ADDRESS "127.0.0.1:11711"

#ifndef SUREFOOT_DEF
#define SUREFOOT_DEF extern
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The connection ---- */

/* One world's link to a trainer. Every call takes NULL for it, and then does nothing. */
typedef struct surefoot surefoot;

/* Start from all zeros: later versions add members. */
typedef struct surefoot_config {
    const char *name;    /* of the game, for the trainer's messages */
    const char *address; /* "IP:PORT" or "[IPv6]:PORT"; else $SUREFOOT_ADDRESS, else the default */
    const char *token;   /* else $SUREFOOT_TOKEN. A trainer that started the game sets both itself. */
    int endless;         /* episodes are not meant to end */
    int alone;           /* there is only ever one agent */
    int max_agents;      /* if not 0, no step asks more agents than this to act */
} surefoot_config;

typedef enum surefoot_event {
    SUREFOOT_WAITING,  /* the trainer is thinking: hold the world still */
    SUREFOOT_RESET,    /* begin an episode, in which every agent joins afresh; then send */
    SUREFOOT_STEP,     /* apply the actions, run the world until someone asks or ends; then send */
    SUREFOOT_OFFLINE,  /* there is no trainer. Polling goes on looking for one. */
    SUREFOOT_QUIT,     /* the trainer that started this program is done with it */
    SUREFOOT_FAILED,   /* for good; surefoot_message says why */
    SUREFOOT_SIMULATE, /* from surefoot_tick alone: run the world for one tick */
    SUREFOOT_REPORT    /* from surefoot_tick alone: reward, end and ask; then send */
} surefoot_event;

/* The config may be NULL, and is copied. Nothing connects before the first poll.
 * The result is NULL only if memory has run out. */
SUREFOOT_DEF surefoot *surefoot_open(const surefoot_config *config);
/* Tells the trainer that the game is leaving on purpose, and frees everything. */
SUREFOOT_DEF void surefoot_close(surefoot *sf);

/* Connects, sends and receives as far as it can without blocking. It gives each RESET or STEP
 * once, and the game may take any number of ticks to answer that with surefoot_send. */
SUREFOOT_DEF surefoot_event surefoot_poll(surefoot *sf);
/* The same, but it sleeps for up to this long rather than give WAITING or OFFLINE. */
SUREFOOT_DEF surefoot_event surefoot_wait(surefoot *sf, int milliseconds);
/* Answers the RESET or STEP with all that has been said since the last answer. It never blocks. */
SUREFOOT_DEF void surefoot_send(surefoot *sf);
/* Says that the answer will be late on purpose, so that it is not taken for a hang. */
SUREFOOT_DEF void surefoot_pause(surefoot *sf);
/* Why the last event was OFFLINE, QUIT or FAILED. It is never NULL. */
SUREFOOT_DEF const char *surefoot_message(const surefoot *sf);
/* Whether a trainer started this program, and so is about to answer. */
SUREFOOT_DEF int surefoot_launched(const surefoot *sf);

/* ---- Time ---- */

/* Declares the fixed length of a tick, in seconds of game time, and the ticks in a decision.
 * The policy records their product, and the trainer warns when that changes. */
SUREFOOT_DEF void surefoot_pace(surefoot *sf, double tick_seconds, int ticks_per_decision);
/* surefoot_wait for an engine that owns the loop. A RESET is followed by REPORT, and a STEP by
 * SIMULATE for each tick of the decision and then REPORT. In each tick, call it until it gives
 * something other than RESET, STEP or REPORT. */
SUREFOOT_DEF surefoot_event surefoot_tick(surefoot *sf, int milliseconds);

/* ---- What agents see and do ---- */

#define SUREFOOT_MAX_AXES 4

/* A field of an observation, or a head of an action. Make one with the functions below, and
 * then change any member. */
typedef struct surefoot_part {
    const char *name, *kind;
    int shape[SUREFOOT_MAX_AXES]; /* the axes, up to the first 0. With none, it is one number. */
    int bounded;
    float low, high;           /* for all its values, if it is bounded */
    const float *lows, *highs; /* if not NULL, one for each value instead */
    float scale;               /* if not 0, divides floats while they are not normalised */
    const struct surefoot_part *element; /* the fields in each element of a set or an optional */
    int element_fields;
    int channels_first; /* an image's shape is channels, height, width */
    int critic_only;    /* the policy does not see this field, so its export does not take it */
} surefoot_part;

/* Fields: real numbers in any units, and whole numbers from 0 to classes-1. */
SUREFOOT_DEF surefoot_part surefoot_floats(const char *name, int count);
SUREFOOT_DEF surefoot_part surefoot_categories(const char *name, int classes, int count);
SUREFOOT_DEF surefoot_part surefoot_within(surefoot_part field, float low, float high);
/* The same field, for the critic alone: something that helps training, and that an agent could not know. */
SUREFOOT_DEF surefoot_part surefoot_for_critic(surefoot_part field);
/* An image is bytes from 0 to 255, in rows from the top. Each pixel's channels are side by side: one for
 * grey, or red, green, blue and perhaps alpha. With the channels first, each is a whole plane instead. */
SUREFOOT_DEF surefoot_part surefoot_image(const char *name, int height, int width, int channels);
SUREFOOT_DEF surefoot_part surefoot_image_channels_first(const char *name, int channels, int height, int width);
/* How many of an observation's values an image takes the room of: one for every four bytes. */
#define SUREFOOT_IMAGE_SIZE(height, width, channels) (((height) * (width) * (channels) + 3) / 4)
/* The bytes to fill, of the image that begins at this place in an observation. Those values are then
 * not numbers. Copy them only with memcpy, since an assignment or a conversion can change their bits. */
SUREFOOT_DEF uint8_t *surefoot_pixels(float *field);
/* A set has up to `most` like elements, such as nearby aircraft, in any order; an optional has one or
 * none. An element is floats and categories end to end, and its parts must last until surefoot_group.
 * The field's values are the count, and then room for every element: 1 + most * size in all. */
SUREFOOT_DEF surefoot_part surefoot_set(const char *name, int most, const surefoot_part *element, int element_fields);
SUREFOOT_DEF surefoot_part surefoot_optional(const char *name, const surefoot_part *element, int element_fields);
/* Counts one more element in a field's values, which begin as zeros, and gives its place. One that
 * there is no room for gives NULL, and is still counted, so that the trainer reports it. */
SUREFOOT_DEF float *surefoot_add_element(float *field, int most, int size);
/* Heads: real numbers that never leave their bounds, choices from 0 to choices-1, and buttons. */
SUREFOOT_DEF surefoot_part surefoot_continuous(const char *name, float low, float high, int count);
SUREFOOT_DEF surefoot_part surefoot_discrete(const char *name, int choices, int count);
SUREFOOT_DEF surefoot_part surefoot_binary(const char *name, int count);

/* Declares a kind of agent, which gets a policy of its own. Call it once for each, before the
 * first poll or else before the group's first agent joins. */
SUREFOOT_DEF void surefoot_group(surefoot *sf, const char *name, const surefoot_part *fields, int field_count,
                                 const surefoot_part *heads, int head_count);

/* ---- Settings ---- */

/* Let the trainer be given --set env.NAME=VALUE. Call them before the first poll. */
SUREFOOT_DEF void surefoot_declare_number(surefoot *sf, const char *name);
SUREFOOT_DEF void surefoot_declare_text(surefoot *sf, const char *name);
/* A setting's value from the first RESET on, if it was given. As a number, true is 1 and false 0. */
SUREFOOT_DEF double surefoot_option_number(const surefoot *sf, const char *name, double otherwise);
SUREFOOT_DEF const char *surefoot_option_text(const surefoot *sf, const char *name, const char *otherwise);
/* The value that a parameters.NAME setting has in this episode, if it was given. It is drawn afresh at each
 * RESET, and needs no declaring. The text is valid until the next RESET. */
SUREFOOT_DEF double surefoot_parameter_number(surefoot *sf, const char *name, double otherwise);
SUREFOOT_DEF const char *surefoot_parameter_text(surefoot *sf, const char *name, const char *otherwise);
/* The seed of the episode. The same seed and actions should give the same episode. */
SUREFOOT_DEF uint64_t surefoot_seed(const surefoot *sf);
/* Whether to use that seed. With reseed=false, only the first RESET says so. */
SUREFOOT_DEF int surefoot_reseed(const surefoot *sf);

/* ---- Agents ----
 * These copy what they are given. The trainer checks it all, and names the agent and the field. */

typedef enum surefoot_ending {
    SUREFOOT_DROPPED = 1,   /* cut short with no final observation: the last action is not learned from */
    SUREFOOT_TRUNCATED = 2, /* cut short, as by a time limit: the final observation values the rest */
    SUREFOOT_TERMINATED = 3 /* no more reward can follow */
} surefoot_ending;

typedef enum surefoot_result { SUREFOOT_WON = 1, SUREFOOT_LOST = 2, SUREFOOT_DREW = 3 } surefoot_result;

/* Gives an agent a number, which is its own until it leaves or the next RESET. Numbers are small:
 * after a RESET they count up from 0. A name that comes back gets its number again, unless another
 * agent has had that since. The result is -1 if there is no episode to join. */
SUREFOOT_DEF int surefoot_join(surefoot *sf, const char *name, const char *group);
/* Asks for an action in the next STEP. The observation is the fields' values end to end. An
 * agent's first ask is its birth, and an ask after its end is a new life under the same number. */
SUREFOOT_DEF void surefoot_ask(surefoot *sf, int agent, const float *observation, int count);
/* The mask has a byte for each choice of each discrete head, and two (off, on) for each button.
 * A choice whose byte is 0 is never made. */
SUREFOOT_DEF void surefoot_ask_masked(surefoot *sf, int agent, const float *observation, int count,
                                      const uint8_t *legal, int legal_count);
/* The answer to the agent's last ask, the heads' values end to end, or NULL if it has had none.
 * It is valid until the next poll. */
SUREFOOT_DEF const float *surefoot_action(const surefoot *sf, int agent);
SUREFOOT_DEF int surefoot_action_count(const surefoot *sf, int agent);
/* Says what a player, or the game's own code, did in place of that action. "surefoot record --by game"
 * records it, and needs one for every ask; any other command ignores it. */
SUREFOOT_DEF void surefoot_took(surefoot *sf, int agent, const float *action, int count);
/* Adds to the reward for the agent's latest action, on or off its turn. An agent that has left is
 * credited for its last action, until its number is given to another. */
SUREFOOT_DEF void surefoot_reward(surefoot *sf, int agent, double reward);
/* The same for the latest agent of a name in this episode, whoever has its number now. */
SUREFOOT_DEF void surefoot_reward_by_name(surefoot *sf, const char *name, double reward);
/* Ends a life. Only TRUNCATED needs the final observation; otherwise pass NULL and 0.
 * Unless it is asked again before the send, the agent has left, and must join to come back. */
SUREFOOT_DEF void surefoot_end(surefoot *sf, int agent, surefoot_ending why, const float *observation, int count);
SUREFOOT_DEF void surefoot_end_masked(surefoot *sf, int agent, surefoot_ending why, const float *observation,
                                      int count, const uint8_t *legal, int legal_count);
/* Whether the trainer has given this life up, as after a NaN. Its actions are neutral until the
 * game ends it (DROPPED will do), puts it somewhere sound, and asks again. */
SUREFOOT_DEF int surefoot_must_respawn(const surefoot *sf, int agent);
/* How the match went for an agent that ends in this step. */
SUREFOOT_DEF void surefoot_outcome(surefoot *sf, int agent, surefoot_result result);
/* Ends the episode, and everyone still alive. An ask in this step is that agent's final observation. */
SUREFOOT_DEF void surefoot_over(surefoot *sf, surefoot_ending why);
/* Counts something, such as a goal. A run's result and its metrics total each name. */
SUREFOOT_DEF void surefoot_count(surefoot *sf, const char *name);
/* Reports a number of the game's own, such as a speed. A run's metrics give each name's mean. */
SUREFOOT_DEF void surefoot_measure(surefoot *sf, const char *name, double value);
/* Says that this step has failed. After the send, the trainer reports the text and resets the world. */
SUREFOOT_DEF void surefoot_error(surefoot *sf, const char *text);

/* ---- Teams ----
 * docs/teams.md says what they do for training. A match is an episode. */

/* Declares a team. Call it for each before the first poll, or for none. Two are a game's sides, in order. */
SUREFOOT_DEF void surefoot_team(surefoot *sf, const char *name);
/* surefoot_join for a member of a team. Give each member a name of its own, and the same when it respawns. */
SUREFOOT_DEF int surefoot_join_team(surefoot *sf, const char *name, const char *group, const char *team);
/* Pays the whole reward to each member, living or not. */
SUREFOOT_DEF void surefoot_reward_team(surefoot *sf, const char *team, double reward);
/* These say how the match went, and the episode's last counts. They pay nothing, and end nothing. */
SUREFOOT_DEF void surefoot_win(surefoot *sf, const char *team);
SUREFOOT_DEF void surefoot_tie(surefoot *sf);

/* ---- The state ----
 * It describes the whole world, and only critics see it. */

/* Declares its fields, which may be anything but images. Call it once, before the first poll. */
SUREFOOT_DEF void surefoot_declare_state(surefoot *sf, const surefoot_part *fields, int field_count);
/* Gives their values, end to end. Call it for every RESET, and for each STEP that changes them. */
SUREFOOT_DEF void surefoot_state(surefoot *sf, const float *values, int count);
/* Whether this trainer reads the state. If not, surefoot_state does nothing, and need not be called. */
SUREFOOT_DEF int surefoot_wants_state(const surefoot *sf);

/* ---- An agent's own frame ----
 * A policy learns far sooner from "ahead and to my left" than from places on the map. These hold
 * for any handedness and any up axis: a rotation is the engine's own quaternion, which turns the
 * agent's axes into the world's. Each writes three floats, and returns the place after them. */

typedef struct surefoot_vec3 { double x, y, z; } surefoot_vec3;
typedef struct surefoot_quat { double x, y, z, w; } surefoot_quat;
typedef struct surefoot_pose { surefoot_vec3 position; surefoot_quat rotation; } surefoot_pose;

/* Where a point of the world is, as seen by the agent. */
SUREFOOT_DEF float *surefoot_local_position(float *out, surefoot_pose agent, surefoot_vec3 point);
/* Which way a vector of the world points, at length 1. A vector of no length gives zeros. */
SUREFOOT_DEF float *surefoot_local_direction(float *out, surefoot_pose agent, surefoot_vec3 vector);
/* A velocity of the world along the agent's axes. For a relative one, subtract the agent's first. */
SUREFOOT_DEF float *surefoot_local_velocity(float *out, surefoot_pose agent, surefoot_vec3 velocity);
/* The way back, for three values of an action. */
SUREFOOT_DEF surefoot_vec3 surefoot_world_vector(surefoot_pose agent, const float *local);

#ifdef __cplusplus
}
#endif
#endif /* SUREFOOT_H */

/* ================================================================================================ */

#if defined(SUREFOOT_IMPLEMENTATION) && !defined(SUREFOOT_IMPLEMENTED)
#define SUREFOOT_IMPLEMENTED

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* To use the engine's allocator, define both. */
#ifndef SUREFOOT_REALLOC
#define SUREFOOT_REALLOC(memory, size) realloc(memory, size)
#define SUREFOOT_FREE(memory) free(memory)
#endif

/* ---- The system ---- */

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32.lib")
#endif

typedef SOCKET sfi_socket;
typedef int sfi_length;
#define SFI_NO_SOCKET INVALID_SOCKET

static void sfi_start_sockets(void) {
    WSADATA data;
    (void)WSAStartup(MAKEWORD(2, 2), &data); /* if it fails, so does making a socket */
}
static void sfi_stop_sockets(void) { WSACleanup(); }
static void sfi_close_socket(sfi_socket s) { closesocket(s); }
static int sfi_not_yet(void) { return WSAGetLastError() == WSAEWOULDBLOCK; }
static void sfi_sleep(int milliseconds) { Sleep((DWORD)milliseconds); }
static int64_t sfi_now(void) { return (int64_t)GetTickCount64(); }

static int sfi_never_block(sfi_socket s) {
    u_long on = 1;
    SetHandleInformation((HANDLE)s, HANDLE_FLAG_INHERIT, 0);
    return ioctlsocket(s, (long)FIONBIO, &on) == 0;
}

/* WSAPoll misses a failed connection on older Windows. */
static int sfi_ready(sfi_socket s, int to_read, int to_write, int milliseconds) {
    fd_set readable, writable, failed;
    struct timeval limit;
    readable.fd_array[0] = writable.fd_array[0] = failed.fd_array[0] = s;
    readable.fd_count = writable.fd_count = failed.fd_count = 1;
    limit.tv_sec = milliseconds / 1000;
    limit.tv_usec = milliseconds % 1000 * 1000;
    return select(0, to_read ? &readable : NULL, to_write ? &writable : NULL, &failed, &limit) > 0;
}

static const char *sfi_variable(const char *name, char *room, size_t size) {
    DWORD length = GetEnvironmentVariableA(name, room, (DWORD)size);
    return length > 0 && length < size ? room : NULL;
}
#else
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

typedef int sfi_socket;
typedef size_t sfi_length;
#define SFI_NO_SOCKET (-1)

static void sfi_start_sockets(void) {}
static void sfi_stop_sockets(void) {}
static void sfi_close_socket(sfi_socket s) { close(s); }
static int sfi_not_yet(void) { return errno == EAGAIN || errno == EINPROGRESS || errno == EINTR; }
static void sfi_sleep(int milliseconds) { poll(NULL, 0, milliseconds); }

/* Strict C99 hides the monotonic clock, so whoever reads this one allows for a jump. */
static int64_t sfi_now(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (int64_t)now.tv_sec * 1000 + now.tv_usec / 1000;
}

static int sfi_never_block(sfi_socket s) {
#ifdef SO_NOSIGPIPE
    int on = 1;
    setsockopt(s, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    return fcntl(s, F_SETFD, FD_CLOEXEC) == 0 && fcntl(s, F_SETFL, O_NONBLOCK) == 0;
}

static int sfi_ready(sfi_socket s, int to_read, int to_write, int milliseconds) {
    struct pollfd one;
    one.fd = s;
    one.events = (short)((to_read ? POLLIN : 0) | (to_write ? POLLOUT : 0));
    one.revents = 0;
    return poll(&one, 1, milliseconds) > 0;
}

static const char *sfi_variable(const char *name, char *room, size_t size) {
    const char *value = getenv(name);
    (void)room;
    (void)size;
    return value && *value ? value : NULL;
}
#endif

#ifdef MSG_NOSIGNAL
#define SFI_SEND_FLAGS MSG_NOSIGNAL
#else
#define SFI_SEND_FLAGS 0
#endif

/* ---- State ---- */

enum { SFI_HELLO = 1, SFI_WELCOME, SFI_RESET, SFI_STEP, SFI_FRAME, SFI_PAUSE, SFI_BYE };
enum {
    SFI_JOIN = 1, SFI_ASK, SFI_REWARD, SFI_END, SFI_OVER, SFI_GROUP, SFI_ERROR, SFI_OPTION, SFI_ACTION,
    SFI_JOIN_TEAM, SFI_TEAM_REWARD, SFI_NAMED_REWARD
};
enum { SFI_SKIPPABLE = 128, SFI_COUNT = 128, SFI_OUTCOME, SFI_INTERVAL, SFI_RESPAWN, SFI_TOOK, SFI_MEASURE };
enum { SFI_PARAMETER = 134, SFI_ASKED_FOR, SFI_VERDICT, SFI_STATE, SFI_WANTS_STATE };
enum { SFI_HEADER = 5, SFI_MAX_MESSAGE = 1 << 28, SFI_MAX_AGENTS = 1 << 20, SFI_CHUNK = 1 << 16 };
enum { SFI_RETRY_MS = 250, SFI_CONNECT_MS = 5000 };

typedef enum sfi_state {
    SFI_APART,
    SFI_CONNECTING,
    SFI_GREETING, /* the hello is on its way */
    SFI_WELCOMED,
    SFI_PLAYING, /* there has been a reset */
    SFI_QUIT,
    SFI_FAILED
} sfi_state;

typedef struct sfi_bytes {
    unsigned char *data;
    size_t size, room;
    int exhausted; /* memory ran out, so some bytes are missing */
} sfi_bytes;

typedef struct sfi_span {
    const unsigned char *data;
    size_t size;
} sfi_span;

typedef struct sfi_agent {
    sfi_bytes action;
    size_t images_at, images_size; /* where its group's list is, in images */
    uint64_t name; /* a hash of it */
    int held, leaving, must_respawn;
    int left; /* in this episode, and nobody has had the number since */
} sfi_agent;

struct surefoot {
    sfi_state state;
    sfi_socket socket;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    int64_t tried_at;
    int launched;
    char place[64], message[1024];

    sfi_bytes identity, groups, option_types; /* pieces of the hello's JSON */
    sfi_bytes teams, state_fields;            /* more of them */
    sfi_bytes options;                        /* for each: a double, its name and its text, both ended by 0 */
    sfi_bytes parameters;                     /* the same, for the episode */
    sfi_bytes asked_for;                      /* the parameters' names that this trainer has been told of, each ended by 0 */
    sfi_bytes images; /* a record for each group: its name, a 0, and each image's first value and its bytes */
    sfi_bytes in, out, frame;
    sfi_bytes news; /* records for the next frame that a reset must not forget */
    size_t sent; /* of out */

    int called, paused; /* the trainer awaits an answer, and has been told that it will be late */
    uint64_t seed;
    int reseed, wants_state;
    double interval;
    int ticks_per_decision, ticks_left;

    sfi_bytes agents; /* of sfi_agent */
    int first_free;   /* no number below it is free */
    int left;         /* how many agents are marked so */
};

/* ---- Bytes ---- */

/* Makes room for more bytes, without counting them. */
static unsigned char *sfi_reserve(sfi_bytes *b, size_t more) {
    if (!b->data || more > b->room - b->size) {
        size_t room = b->size + more + b->size / 2 + 16;
        void *grown = room > b->size && room > more ? SUREFOOT_REALLOC(b->data, room) : NULL;
        if (!grown) {
            b->exhausted = 1;
            return NULL;
        }
        b->data = (unsigned char *)grown;
        b->room = room;
    }
    return b->data + b->size;
}

static unsigned char *sfi_extend(sfi_bytes *b, size_t more) {
    unsigned char *at = sfi_reserve(b, more);
    if (at) b->size += more;
    return at;
}

static void sfi_put(sfi_bytes *b, const void *data, size_t size) {
    unsigned char *at = size ? sfi_extend(b, size) : NULL;
    if (at) memcpy(at, data, size);
}

static void sfi_store32(unsigned char *at, uint32_t v) {
    at[0] = (unsigned char)v;
    at[1] = (unsigned char)(v >> 8);
    at[2] = (unsigned char)(v >> 16);
    at[3] = (unsigned char)(v >> 24);
}

static uint32_t sfi_load32(const unsigned char *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static uint64_t sfi_load64(const unsigned char *at) { return sfi_load32(at) | (uint64_t)sfi_load32(at + 4) << 32; }

static void sfi_put8(sfi_bytes *b, int v) {
    unsigned char low = (unsigned char)v;
    sfi_put(b, &low, 1);
}

static void sfi_put32(sfi_bytes *b, uint32_t v) {
    unsigned char *at = sfi_extend(b, 4);
    if (at) sfi_store32(at, v);
}

static void sfi_put_double(sfi_bytes *b, double v) {
    uint64_t bits;
    memcpy(&bits, &v, 8);
    sfi_put32(b, (uint32_t)bits);
    sfi_put32(b, (uint32_t)(bits >> 32));
}

static void sfi_put_text(sfi_bytes *b, const char *text) { sfi_put(b, text, text ? strlen(text) : 0); }

static void sfi_put_all(sfi_bytes *b, const sfi_bytes *more) {
    sfi_put(b, more->data, more->size);
    b->exhausted |= more->exhausted;
}

/* Messages and records both begin with a length and a kind. sfi_seal fills the length in. */
static size_t sfi_begin(sfi_bytes *b, int kind) {
    sfi_put32(b, 0);
    sfi_put8(b, kind);
    return b->size;
}

static void sfi_seal(sfi_bytes *b, size_t body) {
    if (!b->exhausted) sfi_store32(b->data + body - SFI_HEADER, (uint32_t)(b->size - body));
}

/* Takes the next message or record off the front, if all of it is there. */
static int sfi_next(sfi_span *from, int *kind, sfi_span *body) {
    if (from->size < SFI_HEADER || from->size - SFI_HEADER < sfi_load32(from->data)) return 0;
    *kind = from->data[4];
    body->data = from->data + SFI_HEADER;
    body->size = sfi_load32(from->data);
    from->data += SFI_HEADER + body->size;
    from->size -= SFI_HEADER + body->size;
    return 1;
}

/* ---- JSON ---- */

static void sfi_json_text(sfi_bytes *b, const char *text) {
    sfi_put8(b, '"');
    for (; text && *text; text++) {
        unsigned char c = (unsigned char)*text;
        char escape[8];
        if (c >= ' ' && c != '"' && c != '\\') {
            sfi_put8(b, c);
        } else {
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned)c);
            sfi_put_text(b, escape);
        }
    }
    sfi_put8(b, '"');
}

/* It reads the bits, since games are built with fast-math. An infinity becomes the largest float,
 * and a NaN a string, which the trainer refuses by name. The locale's decimal point becomes JSON's. */
static void sfi_json_number(sfi_bytes *b, double v) {
    char text[48];
    const char *c;
    uint64_t bits;
    memcpy(&bits, &v, 8);
    if ((bits >> 52 & 0x7ff) == 0x7ff) {
        sfi_put_text(b, bits << 12 != 0 ? "\"NaN\"" : bits >> 63 != 0 ? "-3.4028234e38" : "3.4028234e38");
        return;
    }
    snprintf(text, sizeof text, "%.17g", v);
    for (c = text; *c; c++) {
        if (strchr("0123456789+-e", *c)) {
            sfi_put8(b, *c);
        } else if (c[1] >= '0' && c[1] <= '9') {
            sfi_put8(b, '.');
        }
    }
}

static void sfi_json_bounds(sfi_bytes *b, const char *opening, float all, const float *each, size_t count) {
    size_t i;
    sfi_put_text(b, opening);
    for (i = 0; i < (each ? count : 1); i++) {
        if (i > 0) sfi_put8(b, ',');
        sfi_json_number(b, (double)(each ? each[i] : all));
    }
    sfi_put8(b, ']');
}

static void sfi_json_parts(sfi_bytes *b, const char *opening, const surefoot_part *parts, int count) {
    int i, axis;
    sfi_put_text(b, opening);
    for (i = 0; parts && i < count; i++) {
        const surefoot_part *p = &parts[i];
        size_t values = 1;
        sfi_put_text(b, i > 0 ? ",{\"name\":" : "{\"name\":");
        sfi_json_text(b, p->name);
        sfi_put_text(b, ",\"kind\":");
        sfi_json_text(b, p->kind);
        for (axis = 0; axis < SUREFOOT_MAX_AXES && p->shape[axis] != 0; axis++) {
            sfi_put_text(b, axis > 0 ? "," : ",\"shape\":[");
            sfi_json_number(b, p->shape[axis] > 0 ? p->shape[axis] : 0);
            values *= p->shape[axis] > 0 ? (size_t)p->shape[axis] : 0;
        }
        if (axis > 0) sfi_put8(b, ']');
        if (p->bounded || p->lows || p->highs) {
            sfi_json_bounds(b, ",\"low\":[", p->low, p->lows, values);
            sfi_json_bounds(b, ",\"high\":[", p->high, p->highs, values);
        }
        if (p->scale < 0 || p->scale > 0) {
            sfi_put_text(b, ",\"scale\":");
            sfi_json_number(b, (double)p->scale);
        }
        if (p->channels_first) sfi_put_text(b, ",\"channels_first\":true");
        if (p->critic_only) sfi_put_text(b, ",\"critic_only\":true");
        if (p->element) sfi_json_parts(b, ",\"element\":[", p->element, p->element_fields);
        sfi_put8(b, '}');
    }
    sfi_put8(b, ']');
}

/* ---- Connecting ---- */

static int sfi_agent_count(const surefoot *sf) { return (int)(sf->agents.size / sizeof(sfi_agent)); }

static sfi_agent *sfi_agent_at(const surefoot *sf, int number) { return (sfi_agent *)(void *)sf->agents.data + number; }

static sfi_agent *sfi_holder(const surefoot *sf, int number) {
    if (!sf || number < 0 || number >= sfi_agent_count(sf) || !sfi_agent_at(sf, number)->held) return NULL;
    return sfi_agent_at(sf, number);
}

static void sfi_forget_episode(surefoot *sf) {
    int i;
    for (i = 0; i < sfi_agent_count(sf); i++) sfi_agent_at(sf, i)->held = sfi_agent_at(sf, i)->left = 0;
    sf->first_free = sf->left = sf->called = sf->paused = sf->ticks_left = 0;
    sf->frame.size = 0;
}

/* Closes the socket, if there is one. A game that a trainer started has no other to look for. */
static void sfi_part_ways(surefoot *sf, sfi_state state, const char *what, const char *why) {
    if (sf->socket != SFI_NO_SOCKET) sfi_close_socket(sf->socket);
    sf->socket = SFI_NO_SOCKET;
    sf->state = state == SFI_APART && sf->launched ? SFI_QUIT : state;
    snprintf(sf->message, sizeof sf->message, "%.100s%.900s", what, why);
    sf->in.size = sf->out.size = sf->news.size = sf->sent = 0;
    sf->parameters.size = sf->asked_for.size = 0;
    sf->wants_state = 0;
    sf->tried_at = sfi_now();
    sfi_forget_episode(sf);
}

/* Only numbers are taken, because looking a name up would block. */
static int sfi_parse_address(surefoot *sf, const char *text) {
    char host[sizeof sf->place], *rest;
    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    long port = strtol(colon ? colon + 1 : text, &rest, 10);
    if (*rest || port < 1 || port > 65535 || strlen(text) >= sizeof sf->place) return 0;
    memcpy(sf->place, text, strlen(text) + 1);
    memcpy(host, text, length);
    host[length] = 0;
    if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
        host[length - 1] = 0;
        sf->address.v6.sin6_family = AF_INET6;
        sf->address.v6.sin6_port = htons((uint16_t)port);
        return inet_pton(AF_INET6, host + 1, &sf->address.v6.sin6_addr) == 1;
    }
    sf->address.v4.sin_family = AF_INET;
    sf->address.v4.sin_port = htons((uint16_t)port);
    return inet_pton(AF_INET, length == 0 || strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, &sf->address.v4.sin_addr) == 1;
}

static int sfi_has_passed(int64_t since, int milliseconds) {
    int64_t passed = sfi_now() - since;
    return passed < 0 || passed >= milliseconds;
}

static void sfi_dial(surefoot *sf) {
    int on = 1;
    socklen_t size = (socklen_t)(sf->address.any.sa_family == AF_INET6 ? sizeof sf->address.v6 : sizeof sf->address.v4);
    sf->state = SFI_CONNECTING;
    sf->tried_at = sfi_now();
    sf->socket = socket(sf->address.any.sa_family, SOCK_STREAM, 0);
    if (sf->socket == SFI_NO_SOCKET || !sfi_never_block(sf->socket)) {
        sfi_part_ways(sf, SFI_APART, "the system gave no socket for reaching ", sf->place);
        return;
    }
    setsockopt(sf->socket, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
    setsockopt(sf->socket, SOL_SOCKET, SO_KEEPALIVE, (const char *)&on, sizeof on);
    if (connect(sf->socket, &sf->address.any, size) != 0 && !sfi_not_yet()) {
        sfi_part_ways(sf, SFI_APART, "no trainer is listening at ", sf->place);
    }
}

static void sfi_greet(surefoot *sf) {
    int problem = 0;
    socklen_t size = sizeof problem;
    size_t body;
    if (!sfi_ready(sf->socket, 0, 1, 0)) {
        if (sfi_has_passed(sf->tried_at, SFI_CONNECT_MS)) sfi_part_ways(sf, SFI_APART, "nothing answers at ", sf->place);
        return;
    }
    if (getsockopt(sf->socket, SOL_SOCKET, SO_ERROR, (char *)&problem, &size) != 0 || problem != 0) {
        sfi_part_ways(sf, SFI_APART, "no trainer is listening at ", sf->place);
        return;
    }
    sf->state = SFI_GREETING;
    sfi_put_text(&sf->out, "SUREFOOT");
    sfi_put32(&sf->out, SUREFOOT_PROTOCOL);
    body = sfi_begin(&sf->out, SFI_HELLO);
    sfi_put_all(&sf->out, &sf->identity);
    sfi_put_text(&sf->out, ",\"interval\":");
    sfi_json_number(&sf->out, sf->interval);
    sfi_put_all(&sf->out, &sf->state_fields);
    sfi_put_text(&sf->out, ",\"teams\":[");
    sfi_put_all(&sf->out, &sf->teams);
    sfi_put_text(&sf->out, "],\"options\":{");
    sfi_put_all(&sf->out, &sf->option_types);
    sfi_put_text(&sf->out, "},\"groups\":[");
    sfi_put_all(&sf->out, &sf->groups);
    sfi_put_text(&sf->out, "]}");
    sfi_seal(&sf->out, body);
}

static int sfi_connected(const surefoot *sf) { return sf->state >= SFI_GREETING && sf->state <= SFI_PLAYING; }

/* A failure to write is left for the reading to find, as the trainer may have said why it left. */
static void sfi_flush(surefoot *sf) {
    if (sf->out.exhausted || sf->in.exhausted || sf->options.exhausted || sf->parameters.exhausted ||
        sf->agents.exhausted || sf->images.exhausted) {
        sfi_part_ways(sf, SFI_FAILED, "memory has run out", "");
    }
    while (sf->sent < sf->out.size) {
        size_t left = sf->out.size - sf->sent;
        ptrdiff_t n = send(sf->socket, (const char *)sf->out.data + sf->sent, (sfi_length)(left < 1 << 24 ? left : 1 << 24), SFI_SEND_FLAGS);
        if (n < 0 && sfi_not_yet()) return;
        sf->sent += n < 0 ? left : (size_t)n;
    }
    sf->out.size = sf->sent = 0;
}

/* ---- Hearing the trainer. Each of these gives 0 for a message that makes no sense. ---- */

static int sfi_hear_option(sfi_bytes *list, sfi_span r) {
    uint64_t bits;
    size_t name;
    if (r.size < 12 || (name = sfi_load32(r.data + 8)) > r.size - 12 || memchr(r.data + 12, 0, r.size - 12)) return 0;
    bits = sfi_load64(r.data);
    sfi_put(list, &bits, 8);
    sfi_put(list, r.data + 12, name);
    sfi_put8(list, 0);
    sfi_put(list, r.data + 12 + name, r.size - 12 - name);
    sfi_put8(list, 0);
    return 1;
}

static int sfi_hear_of_agent(surefoot *sf, int kind, sfi_span r) {
    sfi_agent *a = r.size >= 4 && sfi_load32(r.data) < SFI_MAX_AGENTS ? sfi_holder(sf, (int)sfi_load32(r.data)) : NULL;
    size_t i;
    if (!a) return 0;
    if (kind == SFI_RESPAWN) {
        a->must_respawn = 1;
        return 1;
    }
    a->action.size = 0;
    if (!sfi_extend(&a->action, r.size - 4)) sf->agents.exhausted = 1;
    for (i = 0; i + 4 <= a->action.size; i += 4) {
        uint32_t bits = sfi_load32(r.data + 4 + i);
        memcpy(a->action.data + i, &bits, 4);
    }
    return r.size % 4 == 0;
}

static int sfi_hear_records(surefoot *sf, sfi_span records) {
    int kind, sound = 1;
    sfi_span r;
    while (sound && sfi_next(&records, &kind, &r)) {
        if (kind == SFI_OPTION || kind == SFI_PARAMETER) {
            sound = sfi_hear_option(kind == SFI_OPTION ? &sf->options : &sf->parameters, r);
        } else if (kind == SFI_ACTION || kind == SFI_RESPAWN) {
            sound = sfi_hear_of_agent(sf, kind, r);
        } else if (kind == SFI_WANTS_STATE) {
            sf->wants_state = 1;
        } else {
            sound = kind >= SFI_SKIPPABLE;
        }
    }
    return sound && records.size == 0;
}

static int sfi_hear_bye(surefoot *sf, sfi_span body) {
    char why[sizeof sf->message];
    size_t size;
    if (body.size < 1) return 0;
    size = body.size - 1 < sizeof why ? body.size - 1 : sizeof why - 1;
    memcpy(why, body.data + 1, size);
    why[size] = 0;
    if (body.data[0] == 0) {
        sfi_part_ways(sf, SFI_APART, "the trainer has finished", "");
    } else {
        sfi_part_ways(sf, SFI_FAILED, "the trainer refused this game: ", why);
    }
    return 1;
}

static int sfi_hear(surefoot *sf, int kind, sfi_span body, surefoot_event *event) {
    switch (kind) {
    case SFI_BYE:
        return sfi_hear_bye(sf, body);
    case SFI_WELCOME:
        if (sf->state != SFI_GREETING) return 0;
        sf->state = SFI_WELCOMED;
        sf->options.size = 0;
        sf->message[0] = 0;
        return sfi_hear_records(sf, body);
    case SFI_RESET:
        if (sf->state == SFI_GREETING || sf->called || body.size < 9) return 0;
        sfi_forget_episode(sf);
        sf->state = SFI_PLAYING;
        sf->parameters.size = 0;
        sf->seed = sfi_load64(body.data);
        sf->reseed = body.data[8] != 0;
        sf->called = 1;
        *event = SUREFOOT_RESET;
        body.data += 9;
        body.size -= 9;
        return sfi_hear_records(sf, body);
    case SFI_STEP:
        if (sf->state != SFI_PLAYING || sf->called) return 0;
        sf->called = 1;
        sf->ticks_left = sf->ticks_per_decision;
        *event = SUREFOOT_STEP;
        return sfi_hear_records(sf, body);
    default:
        return kind >= SFI_SKIPPABLE && sf->state != SFI_GREETING;
    }
}

/* Hears whole messages until one is a call, or nothing more has arrived. */
static surefoot_event sfi_receive(surefoot *sf) {
    surefoot_event event = SUREFOOT_WAITING;
    while (event == SUREFOOT_WAITING && sfi_connected(sf)) {
        sfi_span rest, body;
        unsigned char *room;
        ptrdiff_t n;
        int kind, whole, greeting = sf->state == SFI_GREETING;
        rest.data = sf->in.data;
        rest.size = sf->in.size;
        whole = sfi_next(&rest, &kind, &body);
        if (whole ? !sfi_hear(sf, kind, body, &event) : rest.size >= 4 && sfi_load32(rest.data) > SFI_MAX_MESSAGE) {
            if (greeting) {
                sfi_part_ways(sf, SFI_APART, "something other than a trainer answers at ", sf->place);
            } else {
                sfi_part_ways(sf, SFI_FAILED, "the trainer sent a message that this surefoot.h cannot read", "");
            }
        } else if (whole) {
            if (sfi_connected(sf)) memmove(sf->in.data, rest.data, sf->in.size = rest.size);
        } else if ((room = sfi_reserve(&sf->in, SFI_CHUNK)) == NULL) {
            break;
        } else if ((n = recv(sf->socket, (char *)room, SFI_CHUNK, 0)) > 0) {
            sf->in.size += (size_t)n;
        } else if (n < 0 && sfi_not_yet()) {
            break;
        } else {
            sfi_part_ways(sf, SFI_APART, "the connection was lost to the trainer at ", sf->place);
        }
    }
    return event;
}

/* ---- The connection ---- */

surefoot *surefoot_open(const surefoot_config *config) {
    char room[1024];
    const char *value;
    surefoot_config c;
    surefoot *sf = (surefoot *)SUREFOOT_REALLOC(NULL, sizeof *sf);
    if (!sf) return NULL;
    memset(sf, 0, sizeof *sf);
    memset(&c, 0, sizeof c);
    if (config) c = *config;
    sfi_start_sockets();
    sf->socket = SFI_NO_SOCKET;
    sf->ticks_per_decision = 1;
    sf->tried_at = sfi_now() - SFI_RETRY_MS;
    sf->launched = sfi_variable("SUREFOOT_LAUNCHED", room, sizeof room) != NULL;

    sfi_put_text(&sf->identity, "{\"name\":");
    sfi_json_text(&sf->identity, c.name);
    sfi_put_text(&sf->identity, ",\"token\":");
    sfi_json_text(&sf->identity, c.token && *c.token && !sf->launched ? c.token : sfi_variable("SUREFOOT_TOKEN", room, sizeof room));
    sfi_put_text(&sf->identity, c.endless ? ",\"endless\":true" : "");
    sfi_put_text(&sf->identity, c.alone ? ",\"alone\":true" : "");
    sfi_put_text(&sf->identity, ",\"max_agents\":");
    sfi_json_number(&sf->identity, c.max_agents);

    value = c.address && *c.address && !sf->launched ? c.address : sfi_variable("SUREFOOT_ADDRESS", room, sizeof room);
    if (!value) value = SUREFOOT_DEFAULT_ADDRESS;
    if (sfi_parse_address(sf, value)) {
        snprintf(sf->message, sizeof sf->message, "no trainer has answered yet at %s", sf->place);
    } else {
        sfi_part_ways(sf, SFI_FAILED, "the trainer's address must be numbers, as in " SUREFOOT_DEFAULT_ADDRESS "; it is ", value);
    }
    return sf;
}

void surefoot_close(surefoot *sf) {
    int i;
    if (!sf) return;
    sfi_receive(sf); /* closing with bytes unread would reset the connection, and lose the goodbye */
    if (sfi_connected(sf)) {
        size_t body = sfi_begin(&sf->out, SFI_BYE);
        sfi_put8(&sf->out, 0);
        sfi_seal(&sf->out, body);
        sfi_flush(sf);
    }
    sfi_part_ways(sf, SFI_QUIT, "", "");
    for (i = 0; i < sfi_agent_count(sf); i++) SUREFOOT_FREE(sfi_agent_at(sf, i)->action.data);
    SUREFOOT_FREE(sf->agents.data);
    SUREFOOT_FREE(sf->identity.data);
    SUREFOOT_FREE(sf->groups.data);
    SUREFOOT_FREE(sf->option_types.data);
    SUREFOOT_FREE(sf->teams.data);
    SUREFOOT_FREE(sf->state_fields.data);
    SUREFOOT_FREE(sf->options.data);
    SUREFOOT_FREE(sf->parameters.data);
    SUREFOOT_FREE(sf->asked_for.data);
    SUREFOOT_FREE(sf->images.data);
    SUREFOOT_FREE(sf->in.data);
    SUREFOOT_FREE(sf->out.data);
    SUREFOOT_FREE(sf->frame.data);
    SUREFOOT_FREE(sf->news.data);
    SUREFOOT_FREE(sf);
    sfi_stop_sockets();
}

surefoot_event surefoot_poll(surefoot *sf) {
    surefoot_event event;
    if (!sf) return SUREFOOT_FAILED;
    if (sf->state == SFI_APART && sfi_has_passed(sf->tried_at, SFI_RETRY_MS)) sfi_dial(sf);
    if (sf->state == SFI_CONNECTING) sfi_greet(sf);
    sfi_flush(sf);
    event = sfi_receive(sf);
    sfi_flush(sf); /* in case memory ran out */
    if (sf->state == SFI_QUIT) return SUREFOOT_QUIT;
    if (sf->state == SFI_FAILED) return SUREFOOT_FAILED;
    return sf->state >= SFI_WELCOMED ? event : SUREFOOT_OFFLINE;
}

surefoot_event surefoot_wait(surefoot *sf, int milliseconds) {
    int64_t began = sfi_now();
    for (;;) {
        int was_welcomed = sf && sf->state >= SFI_WELCOMED;
        surefoot_event event = surefoot_poll(sf);
        int64_t passed = sfi_now() - began;
        int left = passed < 0 || passed >= milliseconds ? 0 : milliseconds - (int)passed;
        /* The loss of a trainer is told at once, and no call can come while one is unanswered. */
        if (left == 0 || (event == SUREFOOT_OFFLINE ? was_welcomed : event != SUREFOOT_WAITING || sf->called)) return event;
        if (sf->state == SFI_APART) {
            sfi_sleep(left < SFI_RETRY_MS / 5 ? left : SFI_RETRY_MS / 5);
        } else {
            sfi_ready(sf->socket, sfi_connected(sf), sf->state == SFI_CONNECTING || sf->out.size > 0, left < SFI_CONNECT_MS ? left : SFI_CONNECT_MS);
        }
    }
}

void surefoot_send(surefoot *sf) {
    int i;
    size_t body;
    if (!sf || !sf->called) return;
    body = sfi_begin(&sf->out, SFI_FRAME);
    sfi_put_all(&sf->out, &sf->news);
    sfi_put_all(&sf->out, &sf->frame);
    sfi_seal(&sf->out, body);
    sf->news.size = sf->frame.size = 0;
    sf->called = sf->paused = sf->ticks_left = 0;
    for (i = 0; i < sfi_agent_count(sf); i++) {
        sfi_agent *a = sfi_agent_at(sf, i);
        if (a->held && a->leaving) {
            a->held = 0;
            a->left = 1;
            sf->left++;
        }
        if (!a->held && i < sf->first_free) sf->first_free = i;
    }
    sfi_flush(sf);
}

void surefoot_pause(surefoot *sf) {
    if (!sf || !sfi_connected(sf) || sf->paused) return;
    sf->paused = 1;
    sfi_begin(&sf->out, SFI_PAUSE);
    sfi_flush(sf);
}

const char *surefoot_message(const surefoot *sf) { return sf ? sf->message : "memory has run out"; }

int surefoot_launched(const surefoot *sf) { return sf && sf->launched; }

/* ---- Time ---- */

void surefoot_pace(surefoot *sf, double tick_seconds, int ticks_per_decision) {
    if (!sf) return;
    sf->ticks_per_decision = ticks_per_decision > 1 ? ticks_per_decision : 1;
    sf->interval = tick_seconds * sf->ticks_per_decision;
    if (sfi_connected(sf)) { /* too late for the hello */
        size_t body = sfi_begin(&sf->news, SFI_INTERVAL);
        sfi_put_double(&sf->news, sf->interval);
        sfi_seal(&sf->news, body);
    }
}

surefoot_event surefoot_tick(surefoot *sf, int milliseconds) {
    if (!sf || !sf->called) return surefoot_wait(sf, milliseconds);
    if (sf->ticks_left == 0) return SUREFOOT_REPORT;
    sf->ticks_left--;
    return SUREFOOT_SIMULATE;
}

/* ---- What agents see and do ---- */

static surefoot_part sfi_make_part(const char *name, const char *kind, int count) {
    surefoot_part p;
    memset(&p, 0, sizeof p);
    p.name = name;
    p.kind = kind;
    p.shape[0] = count == 1 ? 0 : count > 1 ? count : -1; /* the trainer refuses an empty part by name */
    return p;
}

surefoot_part surefoot_within(surefoot_part field, float low, float high) {
    field.bounded = 1;
    field.low = low;
    field.high = high;
    return field;
}

surefoot_part surefoot_for_critic(surefoot_part field) {
    field.critic_only = 1;
    return field;
}

surefoot_part surefoot_floats(const char *name, int count) { return sfi_make_part(name, "floats", count); }

surefoot_part surefoot_categories(const char *name, int classes, int count) {
    return surefoot_within(sfi_make_part(name, "categories", count), 0, (float)classes - 1);
}

surefoot_part surefoot_image(const char *name, int height, int width, int channels) {
    surefoot_part p = sfi_make_part(name, "image", 1);
    p.shape[0] = height > 0 ? height : -1;
    p.shape[1] = width > 0 ? width : -1;
    p.shape[2] = channels > 0 ? channels : -1;
    return p;
}

surefoot_part surefoot_image_channels_first(const char *name, int channels, int height, int width) {
    surefoot_part p = surefoot_image(name, channels, height, width);
    p.channels_first = 1;
    return p;
}

uint8_t *surefoot_pixels(float *field) { return (uint8_t *)(void *)field; }

surefoot_part surefoot_optional(const char *name, const surefoot_part *element, int element_fields) {
    surefoot_part p = sfi_make_part(name, "optional", 1);
    p.element = element;
    p.element_fields = element_fields;
    return p;
}

surefoot_part surefoot_set(const char *name, int most, const surefoot_part *element, int element_fields) {
    surefoot_part p = surefoot_optional(name, element, element_fields);
    p.kind = "set";
    p.shape[0] = most > 0 ? most : -1;
    return p;
}

float *surefoot_add_element(float *field, int most, int size) {
    const float before = field[0]++;
    return before >= 0 && before < (float)most ? field + 1 + (ptrdiff_t)before * size : NULL;
}

surefoot_part surefoot_continuous(const char *name, float low, float high, int count) {
    return surefoot_within(sfi_make_part(name, "continuous", count), low, high);
}

surefoot_part surefoot_discrete(const char *name, int choices, int count) {
    return surefoot_within(sfi_make_part(name, "discrete", count), 0, (float)choices - 1);
}

surefoot_part surefoot_binary(const char *name, int count) { return sfi_make_part(name, "binary", count); }

static int sfi_is_image(const surefoot_part *p) { return p->kind && strcmp(p->kind, "image") == 0; }

/* Sizes can overflow only in a group that the trainer refuses. */
static uint32_t sfi_product(const surefoot_part *p) {
    uint32_t product = 1;
    int axis;
    for (axis = 0; axis < SUREFOOT_MAX_AXES && p->shape[axis] != 0; axis++) product *= (uint32_t)p->shape[axis];
    return product;
}

static uint32_t sfi_values(const surefoot_part *p) {
    uint32_t element = 0;
    int i;
    if (sfi_is_image(p)) return (sfi_product(p) + 3) / 4;
    if (!p->element) return sfi_product(p);
    for (i = 0; i < p->element_fields; i++) element += sfi_product(&p->element[i]);
    return 1 + sfi_product(p) * element;
}

/* Numbers are sent little-endian, and an image's bytes as they are. So sending must know where the images lie. */
static void sfi_list_images(sfi_bytes *b, const char *group, const surefoot_part *fields, int count) {
    size_t body = sfi_begin(b, SFI_GROUP);
    uint32_t first = 0;
    int i;
    sfi_put_text(b, group);
    sfi_put8(b, 0);
    for (i = 0; fields && i < count; i++) {
        if (sfi_is_image(&fields[i])) {
            sfi_put32(b, first);
            sfi_put32(b, sfi_product(&fields[i]));
        }
        first += sfi_values(&fields[i]);
    }
    sfi_seal(b, body);
}

static void sfi_find_images(const surefoot *sf, const char *group, sfi_agent *a) {
    sfi_span rest, r;
    int kind;
    rest.data = sf->images.data;
    rest.size = group && !sf->images.exhausted ? sf->images.size : 0;
    a->images_at = a->images_size = 0;
    while (sfi_next(&rest, &kind, &r)) {
        if (strcmp((const char *)r.data, group) != 0) continue;
        a->images_at = (size_t)(r.data - sf->images.data) + strlen(group) + 1;
        a->images_size = r.size - strlen(group) - 1;
        return;
    }
}

void surefoot_group(surefoot *sf, const char *name, const surefoot_part *fields, int field_count,
                    const surefoot_part *heads, int head_count) {
    size_t start;
    if (!sf) return;
    sfi_list_images(&sf->images, name, fields, field_count);
    if (sf->groups.size > 0) sfi_put8(&sf->groups, ',');
    start = sf->groups.size;
    sfi_put_text(&sf->groups, "{\"name\":");
    sfi_json_text(&sf->groups, name);
    sfi_json_parts(&sf->groups, ",\"observation\":[", fields, field_count);
    sfi_json_parts(&sf->groups, ",\"action\":[", heads, head_count);
    sfi_put8(&sf->groups, '}');
    if (sfi_connected(sf)) { /* too late for the hello */
        size_t body = sfi_begin(&sf->news, SFI_GROUP);
        if (!sf->groups.exhausted) sfi_put(&sf->news, sf->groups.data + start, sf->groups.size - start);
        sfi_seal(&sf->news, body);
    }
}

/* ---- Settings ---- */

static void sfi_declare(surefoot *sf, const char *name, const char *type) {
    if (!sf) return;
    if (sf->option_types.size > 0) sfi_put8(&sf->option_types, ',');
    sfi_json_text(&sf->option_types, name);
    sfi_put8(&sf->option_types, ':');
    sfi_json_text(&sf->option_types, type);
}

void surefoot_declare_number(surefoot *sf, const char *name) { sfi_declare(sf, name, "number"); }

void surefoot_declare_text(surefoot *sf, const char *name) { sfi_declare(sf, name, "text"); }

static const char *sfi_option(const sfi_bytes *list, const char *name, uint64_t *number) {
    size_t at = 0;
    while (list && name && !list->exhausted && at < list->size) {
        const char *key = (const char *)list->data + at + 8, *text = key + strlen(key) + 1;
        memcpy(number, list->data + at, 8);
        if (strcmp(key, name) == 0) return text;
        at += 8 + strlen(key) + 1 + strlen(text) + 1;
    }
    return NULL;
}

static double sfi_number(const sfi_bytes *list, const char *name, double otherwise) {
    uint64_t bits = 0;
    if (sfi_option(list, name, &bits) && bits << 1 <= (uint64_t)0x7ff << 53) memcpy(&otherwise, &bits, 8); /* not a NaN */
    return otherwise;
}

static const char *sfi_text(const sfi_bytes *list, const char *name, const char *otherwise) {
    uint64_t bits;
    const char *text = sfi_option(list, name, &bits);
    return text ? text : otherwise;
}

double surefoot_option_number(const surefoot *sf, const char *name, double otherwise) {
    return sfi_number(sf ? &sf->options : NULL, name, otherwise);
}

const char *surefoot_option_text(const surefoot *sf, const char *name, const char *otherwise) {
    return sfi_text(sf ? &sf->options : NULL, name, otherwise);
}

/* Gives the parameters. It tells the trainer of each name once, so that a setting which nothing reads is found. */
static const sfi_bytes *sfi_ask_for(surefoot *sf, const char *name) {
    size_t at, body;
    if (!sf || !name || sf->parameters.size == 0) return NULL;
    for (at = 0; at < sf->asked_for.size; at += strlen((const char *)sf->asked_for.data + at) + 1) {
        if (strcmp((const char *)sf->asked_for.data + at, name) == 0) return &sf->parameters;
    }
    if (sf->asked_for.size < SFI_CHUNK) {
        sfi_put(&sf->asked_for, name, strlen(name) + 1);
        body = sfi_begin(&sf->news, SFI_ASKED_FOR);
        sfi_put_text(&sf->news, name);
        sfi_seal(&sf->news, body);
    }
    return &sf->parameters;
}

double surefoot_parameter_number(surefoot *sf, const char *name, double otherwise) {
    return sfi_number(sfi_ask_for(sf, name), name, otherwise);
}

const char *surefoot_parameter_text(surefoot *sf, const char *name, const char *otherwise) {
    return sfi_text(sfi_ask_for(sf, name), name, otherwise);
}

uint64_t surefoot_seed(const surefoot *sf) { return sf ? sf->seed : 0; }

int surefoot_reseed(const surefoot *sf) { return sf && sf->reseed; }

/* ---- Agents ---- */

static int sfi_playing(const surefoot *sf) { return sf && sf->state == SFI_PLAYING; }

/* The number is passed on as it is, so that the trainer can say what is wrong with it. */
static size_t sfi_begin_agent(surefoot *sf, int kind, int agent) {
    size_t body = sfi_begin(&sf->frame, kind);
    sfi_put32(&sf->frame, (uint32_t)agent);
    return body;
}

static void sfi_put_floats(sfi_bytes *b, const float *values, size_t from, size_t to) {
    unsigned char *at = sfi_extend(b, 4 * (to - from));
    for (; at && from < to; from++, at += 4) {
        uint32_t bits;
        memcpy(&bits, &values[from], 4);
        sfi_store32(at, bits);
    }
}

/* Without an agent, every value is a number. */
static void sfi_put_sight(surefoot *sf, const sfi_agent *a, const float *observation, int count,
                          const uint8_t *legal, int legal_count) {
    sfi_bytes *b = &sf->frame;
    size_t i, done = 0, n = observation && count > 0 ? (size_t)count : 0;
    sfi_put32(b, (uint32_t)n);
    for (i = 0; a && i < a->images_size; i += 8) {
        const unsigned char *image = sf->images.data + a->images_at + i;
        size_t first = sfi_load32(image), bytes = sfi_load32(image + 4);
        if (first < done || first > n || bytes > 4 * (n - first)) break; /* the trainer reports the count */
        sfi_put_floats(b, observation, done, first);
        if (bytes > 0) sfi_put(b, observation + first, bytes);
        sfi_put(b, "\0\0\0", (4 - bytes % 4) % 4);
        done = first + (bytes + 3) / 4;
    }
    sfi_put_floats(b, observation, done, n);
    sfi_put(b, legal, legal && legal_count > 0 ? (size_t)legal_count : 0);
}

static void sfi_say(surefoot *sf, int kind, const char *text) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin(&sf->frame, kind);
    sfi_put_text(&sf->frame, text);
    sfi_seal(&sf->frame, body);
}

static void sfi_say_number(surefoot *sf, int kind, double value, const char *name) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin(&sf->frame, kind);
    sfi_put_double(&sf->frame, value);
    sfi_put_text(&sf->frame, name);
    sfi_seal(&sf->frame, body);
}

static void sfi_put_counted(sfi_bytes *b, const char *text) {
    sfi_put32(b, text ? (uint32_t)strlen(text) : 0);
    sfi_put_text(b, text);
}

/* FNV-1a. Two names with one hash could only swap their numbers. */
static uint64_t sfi_hash(const char *text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; text && *text; text++) hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

/* The number that a name has left, or else the first that is free. It is -1 if memory has run out. */
static int sfi_number_for(surefoot *sf, uint64_t name) {
    int i;
    while (sfi_holder(sf, sf->first_free)) sf->first_free++;
    for (i = sf->first_free; sf->left > 0 && i < sfi_agent_count(sf); i++) {
        if (sfi_agent_at(sf, i)->left && sfi_agent_at(sf, i)->name == name) return i;
    }
    if (sf->first_free == sfi_agent_count(sf)) {
        unsigned char *fresh = sfi_extend(&sf->agents, sizeof(sfi_agent));
        if (!fresh) return -1;
        memset(fresh, 0, sizeof(sfi_agent));
    }
    return sf->first_free;
}

int surefoot_join_team(surefoot *sf, const char *name, const char *group, const char *team) {
    const uint64_t hash = sfi_hash(name);
    const int number = sfi_playing(sf) ? sfi_number_for(sf, hash) : -1;
    sfi_agent *a;
    size_t body;
    if (number < 0) return -1;
    a = sfi_agent_at(sf, number);
    sf->left -= a->left;
    a->name = hash;
    a->held = 1;
    a->leaving = a->left = a->must_respawn = 0;
    a->action.size = 0;
    sfi_find_images(sf, group, a);
    body = sfi_begin_agent(sf, team ? SFI_JOIN_TEAM : SFI_JOIN, number);
    if (team) sfi_put_counted(&sf->frame, team);
    sfi_put_counted(&sf->frame, name);
    sfi_put_text(&sf->frame, group);
    sfi_seal(&sf->frame, body);
    return number;
}

int surefoot_join(surefoot *sf, const char *name, const char *group) { return surefoot_join_team(sf, name, group, NULL); }

void surefoot_ask_masked(surefoot *sf, int agent, const float *observation, int count, const uint8_t *legal, int legal_count) {
    sfi_agent *a = sfi_holder(sf, agent);
    size_t body;
    if (!sfi_playing(sf)) return;
    if (a) a->leaving = 0;
    body = sfi_begin_agent(sf, SFI_ASK, agent);
    sfi_put_sight(sf, a, observation, count, legal, legal_count);
    sfi_seal(&sf->frame, body);
}

void surefoot_ask(surefoot *sf, int agent, const float *observation, int count) {
    surefoot_ask_masked(sf, agent, observation, count, NULL, 0);
}

int surefoot_action_count(const surefoot *sf, int agent) {
    const sfi_agent *a = sfi_holder(sf, agent);
    return a ? (int)(a->action.size / 4) : 0;
}

const float *surefoot_action(const surefoot *sf, int agent) {
    return surefoot_action_count(sf, agent) > 0 ? (const float *)(const void *)sfi_agent_at(sf, agent)->action.data : NULL;
}

void surefoot_reward(surefoot *sf, int agent, double reward) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin_agent(sf, SFI_REWARD, agent);
    sfi_put_double(&sf->frame, reward);
    sfi_seal(&sf->frame, body);
}

void surefoot_reward_by_name(surefoot *sf, const char *name, double reward) {
    sfi_say_number(sf, SFI_NAMED_REWARD, reward, name);
}

void surefoot_end_masked(surefoot *sf, int agent, surefoot_ending why, const float *observation, int count,
                         const uint8_t *legal, int legal_count) {
    sfi_agent *a = sfi_holder(sf, agent);
    size_t body;
    if (!sfi_playing(sf)) return;
    if (a) {
        a->leaving = 1;
        a->must_respawn = 0;
    }
    body = sfi_begin_agent(sf, SFI_END, agent);
    sfi_put8(&sf->frame, (int)why);
    sfi_put_sight(sf, a, observation, count, legal, legal_count);
    sfi_seal(&sf->frame, body);
}

void surefoot_end(surefoot *sf, int agent, surefoot_ending why, const float *observation, int count) {
    surefoot_end_masked(sf, agent, why, observation, count, NULL, 0);
}

int surefoot_must_respawn(const surefoot *sf, int agent) {
    const sfi_agent *a = sfi_holder(sf, agent);
    return a && a->must_respawn;
}

void surefoot_took(surefoot *sf, int agent, const float *action, int count) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin_agent(sf, SFI_TOOK, agent);
    sfi_put_sight(sf, NULL, action, count, NULL, 0);
    sfi_seal(&sf->frame, body);
}

void surefoot_outcome(surefoot *sf, int agent, surefoot_result result) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin_agent(sf, SFI_OUTCOME, agent);
    sfi_put8(&sf->frame, (int)result);
    sfi_seal(&sf->frame, body);
}

void surefoot_over(surefoot *sf, surefoot_ending why) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin(&sf->frame, SFI_OVER);
    sfi_put8(&sf->frame, (int)why);
    sfi_seal(&sf->frame, body);
}

void surefoot_count(surefoot *sf, const char *name) { sfi_say(sf, SFI_COUNT, name); }

void surefoot_measure(surefoot *sf, const char *name, double value) { sfi_say_number(sf, SFI_MEASURE, value, name); }

void surefoot_error(surefoot *sf, const char *text) { sfi_say(sf, SFI_ERROR, text); }

/* ---- Teams ---- */

void surefoot_team(surefoot *sf, const char *name) {
    if (!sf) return;
    if (sf->teams.size > 0) sfi_put8(&sf->teams, ',');
    sfi_json_text(&sf->teams, name);
}

void surefoot_reward_team(surefoot *sf, const char *team, double reward) {
    sfi_say_number(sf, SFI_TEAM_REWARD, reward, team);
}

static void sfi_judge(surefoot *sf, surefoot_result result, const char *team) {
    size_t body;
    if (!sfi_playing(sf)) return;
    body = sfi_begin(&sf->frame, SFI_VERDICT);
    sfi_put8(&sf->frame, (int)result);
    sfi_put_text(&sf->frame, team);
    sfi_seal(&sf->frame, body);
}

void surefoot_win(surefoot *sf, const char *team) { sfi_judge(sf, SUREFOOT_WON, team); }

void surefoot_tie(surefoot *sf) { sfi_judge(sf, SUREFOOT_DREW, NULL); }

/* ---- The state ---- */

void surefoot_declare_state(surefoot *sf, const surefoot_part *fields, int field_count) {
    if (!sf) return;
    sf->state_fields.size = 0;
    sfi_json_parts(&sf->state_fields, ",\"state\":[", fields, field_count);
}

int surefoot_wants_state(const surefoot *sf) { return sf && sf->wants_state; }

void surefoot_state(surefoot *sf, const float *values, int count) {
    size_t body;
    /* One that was never declared is sent, so that the trainer can say so. */
    if (!sfi_playing(sf) || (!sf->wants_state && sf->state_fields.size > 0)) return;
    body = sfi_begin(&sf->frame, SFI_STATE);
    sfi_put_sight(sf, NULL, values, count, NULL, 0);
    sfi_seal(&sf->frame, body);
}

/* ---- An agent's own frame ---- */

/* Turns a vector by a quaternion of any length, or with way -1 turns it back. Zeros turn nothing. */
static surefoot_vec3 sfi_turn(surefoot_quat q, double way, surefoot_vec3 v) {
    double length = q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w;
    double twice = 2 / (length < DBL_MIN ? 1 : length), w = way * q.w;
    double x = twice * (q.y * v.z - q.z * v.y), y = twice * (q.z * v.x - q.x * v.z), z = twice * (q.x * v.y - q.y * v.x);
    v.x += w * x + q.y * z - q.z * y;
    v.y += w * y + q.z * x - q.x * z;
    v.z += w * z + q.x * y - q.y * x;
    return v;
}

float *surefoot_local_velocity(float *out, surefoot_pose agent, surefoot_vec3 velocity) {
    surefoot_vec3 local = sfi_turn(agent.rotation, -1, velocity);
    out[0] = (float)local.x;
    out[1] = (float)local.y;
    out[2] = (float)local.z;
    return out + 3;
}

float *surefoot_local_position(float *out, surefoot_pose agent, surefoot_vec3 point) {
    point.x -= agent.position.x;
    point.y -= agent.position.y;
    point.z -= agent.position.z;
    return surefoot_local_velocity(out, agent, point);
}

float *surefoot_local_direction(float *out, surefoot_pose agent, surefoot_vec3 vector) {
    double length = sqrt(vector.x * vector.x + vector.y * vector.y + vector.z * vector.z);
    double shrink = length < DBL_MIN ? 0 : 1 / length; /* a NaN stays one, for the trainer to name */
    vector.x *= shrink;
    vector.y *= shrink;
    vector.z *= shrink;
    return surefoot_local_velocity(out, agent, vector);
}

surefoot_vec3 surefoot_world_vector(surefoot_pose agent, const float *local) {
    surefoot_vec3 v;
    v.x = (double)local[0];
    v.y = (double)local[1];
    v.z = (double)local[2];
    return sfi_turn(agent.rotation, 1, v);
}

#endif /* SUREFOOT_IMPLEMENTATION */
