/* A runtime may have no table of operations for threads or for the heap. */
#include "model/heap.h"
#include "model/value.h"
#include "units.h"

static void test_threads_are_the_kernels(void)
{
    g_autoptr(js_target) process = fake_process_create();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(js_error) error = nullptr;
    struct js_runtime runtime = {};
    js_runtime_init(&runtime, process);
    g_assert_true(js_runtime_threads(&runtime, threads, &error));
    g_assert_true(js_runtime_virtual_threads(&runtime, threads, &error));
    g_assert_cmpuint(threads->len, ==, G_N_ELEMENTS(FAKE_TIDS));
    for (size_t i = 0; i < G_N_ELEMENTS(FAKE_TIDS); i++) {
        const struct jitscope_thread *thread = threads->pdata[i];
        g_assert_cmpint(thread->tid, ==, FAKE_TIDS[i]);
        g_assert_true(thread->may_run_java);
    }
    js_epoch_clear(runtime.epoch);
}

static void test_objects_are_opaque(void)
{
    struct js_runtime runtime = {};
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    js_error *error = nullptr;
    const struct js_class *class = js_class_of(&runtime, FAKE_START, &error);
    g_assert_true(class->is_opaque);
    g_assert_null(js_holder_class(&runtime, FAKE_START, &error));
    g_assert_true(js_find_classes(&runtime, "java.lang.String", classes, &error));
    g_assert_cmpuint(classes->len, ==, 0);
    g_assert_true(js_references_move(&runtime));
    assert_no_failure(error);

    g_assert_null(js_mirrored_class(&runtime, FAKE_START, &error));
    assert_fails(&error, JITSCOPE_ERROR_UNSUPPORTED);
    g_assert_cmphex(js_statics_of(&runtime, class, &error), ==, 0);
    assert_fails(&error, JITSCOPE_ERROR_UNSUPPORTED);
    g_assert_cmphex(js_resolve_handle(&runtime, FAKE_START, &error), ==, 0);
    assert_fails(&error, JITSCOPE_ERROR_UNSUPPORTED);
    g_assert_cmpuint(js_array_length(&runtime, FAKE_START, &error), ==, 0);
    assert_fails(&error, JITSCOPE_ERROR_UNSUPPORTED);
}

/* Only damaged debug info says this. */
static void test_merged_objects_whose_selector_has_no_location(void)
{
    struct js_runtime runtime = {};
    js_runtime_init(&runtime, nullptr);
    struct js_location options[] = {js_nowhere("the first"), js_nowhere("the second")};
    struct js_merge merge = {js_nowhere("optimized out"), options, G_N_ELEMENTS(options)};
    struct js_location merged = {.kind = JS_MERGED, .merge = &merge};
    struct jitscope_value value = js_location_read(&runtime, &(struct js_frame){}, &merged, "L");
    g_assert_cmpint(value.kind, ==, JITSCOPE_UNAVAILABLE);
    g_assert_cmpstr(value.as.reason, ==, "a value has no location");
    js_epoch_clear(runtime.epoch);
}

void add_runtime_tests(void)
{
    g_test_add_func("/runtime/threads-are-the-kernels", test_threads_are_the_kernels);
    g_test_add_func("/runtime/objects-are-opaque", test_objects_are_opaque);
    g_test_add_func("/runtime/merged-objects", test_merged_objects_whose_selector_has_no_location);
}
