#include "model/runtime.h"
#include "units.h"

static int live_caches;

static void init_counted(void *cache)
{
    g_assert_cmpint(*(int *)cache, ==, 0);
    live_caches++;
}

static void clear_counted(void *)
{
    live_caches--;
}

static const struct js_cache_type first = {sizeof(int), init_counted, clear_counted};
static const struct js_cache_type second = {sizeof(int), init_counted, clear_counted};

static int *cached(struct js_epoch *epoch, const struct js_cache_type *type)
{
    return js_epoch_cache(epoch, type);
}

static void test_one_cache_of_each_type(void)
{
    struct js_epoch epoch = {};
    *cached(&epoch, &first) = 1;
    *cached(&epoch, &second) = 2;
    g_assert_cmpint(*cached(&epoch, &first), ==, 1);
    g_assert_cmpint(live_caches, ==, 2);

    const char *text = js_arena_string(&epoch.arena, "decoded");
    js_epoch_drop_caches(&epoch, &first);
    g_assert_cmpint(live_caches, ==, 1);
    g_assert_cmpint(*cached(&epoch, &first), ==, 0);
    g_assert_cmpint(*cached(&epoch, &second), ==, 2);
    js_epoch_drop_caches(&epoch, nullptr);
    g_assert_cmpint(live_caches, ==, 0);
    g_assert_cmpstr(text, ==, "decoded");
    js_epoch_clear(&epoch);
}

static void test_restart(void)
{
    static const struct js_cache_type table_type = JS_HASH_TABLE_CACHE;
    struct js_epoch epoch = {};
    for (int round = 0; round < 3; round++) {
        GHashTable *table = *(GHashTable **)js_epoch_cache(&epoch, &table_type);
        int *number = js_arena_new(&epoch.arena, int, 1);
        g_assert_cmpuint(g_hash_table_size(table), ==, 0);
        g_assert_cmpint(*number, ==, 0);
        g_assert_false(epoch.lacks_names);
        *number = 7;
        g_hash_table_insert(table, js_key(1), number);
        epoch.lacks_names = true;
        js_epoch_restart(&epoch);
    }
    js_epoch_clear(&epoch);
}

static void test_an_inner_epoch_leaves_the_outer_alone(void)
{
    struct js_runtime runtime = {};
    struct js_epoch report = {};
    js_runtime_init(&runtime, nullptr);
    *cached(runtime.epoch, &first) = 1;
    {
        JS_USE_EPOCH(&runtime, &report);
        g_assert_cmpint(*cached(runtime.epoch, &first), ==, 0);
        js_epoch_clear(runtime.epoch);
    }
    g_assert_cmpint(*cached(runtime.epoch, &first), ==, 1);
    js_epoch_clear(runtime.epoch);
    g_assert_cmpint(live_caches, ==, 0);
}

void add_epoch_tests(void)
{
    g_test_add_func("/epoch/one-cache-of-each-type", test_one_cache_of_each_type);
    g_test_add_func("/epoch/restart", test_restart);
    g_test_add_func("/epoch/inner-and-outer", test_an_inner_epoch_leaves_the_outer_alone);
}
