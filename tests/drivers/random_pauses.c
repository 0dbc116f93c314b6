/*
 * Stops a JVM at random moments and prints one thread's stack.
 * Usage: random_pauses PID TID COUNT SEED
 */
#include <glib.h>

#include "driver.h"

int main(int argc, char **argv)
{
    if (argc != 5)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    g_autoptr(GRand) random = g_rand_new_with_seed(number(argv[4]));
    for (int left = number(argv[3]); left > 0; left--) {
        g_usleep(g_rand_int_range(random, 300, 1500));
        const jitscope_thread *thread = walk_thread(vm, number(argv[2]), JITSCOPE_NATIVE);
        jitscope_resume(vm);
        print_stack(vm, thread);
    }
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
