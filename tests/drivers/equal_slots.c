/*
 * Stops a JVM at random moments, and checks that the slots which are proved equal are equal. Prints
 * each variable for which they are not, and then the number of pairs that it compared.
 * Usage: equal_slots PID PAIRS SEED
 */
#include "api/vm.h"
#include "driver.h"
#include "java/recovery.h"

static bool differ(struct jitscope_value a, struct jitscope_value b)
{
    if (a.kind == JITSCOPE_ELIMINATED && b.kind == JITSCOPE_ELIMINATED)
        return a.as.eliminated->object != b.as.eliminated->object;
    return a.kind != b.kind || a.as.address != b.as.address;
}

/* Returns the number of pairs that a variable of FRAME is in. A pair is met from both its ends. */
static long check_frame(jitscope_vm *vm, const jitscope_frame *frame)
{
    const struct jitscope_variable *variables;
    size_t count = 0;
    jitscope_error_free(jitscope_frame_variables(vm, frame, &variables, &count));
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(struct jitscope_value));
    long pairs = 0;
    for (size_t i = 0; i < count; i++) {
        const struct js_scope *scope = js_frame_scope(frame);
        js_list_equal_values(vm->runtime, frame->machine, &scope->variables[i],
                             g_array_set_size(values, 0));
        const struct jitscope_value *list = (const struct jitscope_value *)values->data;
        pairs += values->len ? values->len - 1 : 0;
        for (guint j = 1; j < values->len; j++) {
            if (differ(list[0], list[j]))
                printf("differs: %s in %s at %d\n", variables[i].name, scope->method->full_name,
                       scope->position.bci);
        }
    }
    return pairs;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    g_autoptr(GRand) random = g_rand_new_with_seed(number(argv[3]));
    long ends = 0;
    for (int pauses = 0; ends / 2 < number(argv[2]) && pauses < 100'000; pauses++) {
        g_usleep(g_rand_int_range(random, 1000, 5000));
        jitscope_thread *const *threads;
        size_t count;
        check(jitscope_pause(vm));
        check(jitscope_threads(vm, 0, &threads, &count));
        for (size_t i = 0; i < count; i++) {
            size_t depth = jitscope_thread_walk(vm, threads[i]);
            for (size_t j = 0; j < depth; j++)
                ends += check_frame(vm, jitscope_thread_frame(threads[i], j));
        }
        jitscope_resume(vm);
    }
    printf("%ld pairs\n", ends / 2);
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
