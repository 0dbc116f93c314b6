/*
 * The input is an expression. It is evaluated with no frame, and in each Java frame of the main
 * thread of the core that JITSCOPE_FUZZ_CORES names.
 */
#include "fuzzer.h"

constexpr int INPUTS_IN_A_PAUSE = 2000;

static jitscope_vm *vm;

int LLVMFuzzerInitialize(int *, char ***)
{
    const char *core = g_getenv("JITSCOPE_FUZZ_CORES");
    if (!core || !succeeds(jitscope_open_core(core, nullptr, &vm)))
        g_error("JITSCOPE_FUZZ_CORES must name one core");
    return 0;
}

/* A new pause frees the trees and strings of earlier inputs. */
static jitscope_thread *pause_again(void)
{
    jitscope_thread *const *threads;
    size_t count = 0;
    if (succeeds(jitscope_pause(vm)))
        succeeds(jitscope_threads(vm, 0, &threads, &count));
    for (size_t i = 0; i < count; i++) {
        if (g_strcmp0(jitscope_thread_name(threads[i]), "main") == 0)
            return threads[i];
    }
    g_error("the core has no main thread");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static jitscope_thread *thread;
    static size_t inputs;
    if (inputs++ % INPUTS_IN_A_PAUSE == 0)
        thread = pause_again();
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    if (!succeeds(jitscope_check_expression(text)))
        return 0;
    /* There is no frame at index COUNT. */
    for (size_t i = 0, count = jitscope_thread_walk(vm, thread); i <= count; i++) {
        struct jitscope_value value;
        if (succeeds(jitscope_evaluate(vm, jitscope_thread_frame(thread, i), text, &value)))
            check_text(jitscope_value_text(vm, &value, 1, 4));
    }
    return 0;
}
