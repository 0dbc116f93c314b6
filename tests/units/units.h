/* What the unit tests share. Each file adds its tests to the one program that `make check` runs. */
#pragma once

#include "target/target.h"

void add_bytecode_tests(void);
void add_epoch_tests(void);
void add_expression_tests(void);
void add_name_tests(void);
void add_runtime_tests(void);
void add_sample_tests(void);
void add_stream_tests(void);

/* The seed is fixed, so that `make check` gives the same result wherever it runs. */
static inline GRand *seeded_random(void)
{
    return g_rand_new_with_seed(1);
}

/* Checks the code of *ERROR, and clears it. */
#define assert_fails(error, expected)                                                              \
    do {                                                                                           \
        g_assert_cmpint(*(error) ? (int)(*(error))->code : 0, ==, expected);                       \
        js_error_clear(error);                                                                     \
    } while (false)

#define assert_no_failure(error) g_assert_cmpstr((error) ? (error)->message : nullptr, ==, nullptr)

/* A process that has one stretch of memory, no mapped files, and the threads FAKE_TIDS. */
enum { FAKE_START = 0x100000, FAKE_SIZE = 32 * JS_PAGE_SIZE };
constexpr int FAKE_TIDS[] = {4711, 4713};

struct js_target *fake_process_create(void);
/* Stores as the process itself would between two stops, so nothing stays cached. */
void fake_store(struct js_target *process, uint64_t address, const void *bytes, size_t size);

static inline void fake_store_word(struct js_target *process, uint64_t address, uint64_t value)
{
    fake_store(process, address, &value, sizeof value);
}

typedef struct js_target js_target;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(js_target, js_target_destroy)
typedef struct js_arena js_arena;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(js_arena, js_arena_clear)
