#include "target/sample.h"
#include "units.h"

enum { STACK = FAKE_START + (16 * JS_PAGE_SIZE), HEAP = FAKE_START, IN_PROCESS = 99 };

static struct js_span copy_of(const uint64_t words[static 2])
{
    return (struct js_span){STACK, 2 * sizeof *words, (const uint8_t *)words};
}

static void test_the_stack_is_the_samples(void)
{
    static const uint64_t copies[][2] = {{1, 2}, {3, 4}};
    g_autoptr(js_target) process = fake_process_create();
    g_autoptr(js_target) sample = js_sample_target_create(process);
    g_autoptr(js_error) error = nullptr;
    fake_store_word(process, STACK, IN_PROCESS);
    fake_store_word(process, HEAP, IN_PROCESS);
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        js_sample_target_set(sample, copy_of(copies[i]), false);
        g_assert_cmpuint(js_read_word(process, STACK, &error), ==, IN_PROCESS);
        g_assert_cmpuint(js_read_word(sample, STACK, &error), ==, copies[i][0]);
        g_assert_cmpuint(js_read_word(sample, STACK + 8, &error), ==, copies[i][1]);
        g_assert_cmpuint(js_read_word(sample, HEAP, &error), ==, IN_PROCESS);
    }
    assert_no_failure(error);
}

/* The thread has run on, so the process has other frames there by now. */
static void test_stack_outside_the_copy_is_unreadable(void)
{
    static const uint64_t copy[] = {1, 2};
    g_autoptr(js_target) process = fake_process_create();
    g_autoptr(js_target) sample = js_sample_target_create(process);
    js_error *error = nullptr;
    fake_store_word(process, STACK + sizeof copy, IN_PROCESS);

    js_sample_target_set(sample, copy_of(copy), false);
    g_assert_cmpuint(js_read_word(sample, STACK + sizeof copy, &error), ==, IN_PROCESS);
    js_read_word(sample, STACK - 8, &error);
    assert_fails(&error, JITSCOPE_ERROR_UNREADABLE);

    js_sample_target_set(sample, copy_of(copy), true);
    js_read_word(sample, STACK + sizeof copy, &error);
    assert_fails(&error, JITSCOPE_ERROR_UNREADABLE);
    js_read_word(sample, STACK + sizeof copy - 4, &error);
    assert_fails(&error, JITSCOPE_ERROR_UNREADABLE);
}

void add_sample_tests(void)
{
    g_test_add_func("/sample/the-stack-is-the-samples", test_the_stack_is_the_samples);
    g_test_add_func("/sample/outside-the-copy", test_stack_outside_the_copy_is_unreadable);
}
