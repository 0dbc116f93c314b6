/* Walks every thread by the C API, and counts the frames that have a line. Usage: walk_all PID */
#include "driver.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    jitscope_thread *const *threads;
    size_t count;
    size_t lines = 0;
    check(jitscope_open_process(number(argv[1]), &vm));
    check(jitscope_pause(vm));
    check(jitscope_threads(vm, 0, &threads, &count));
    for (size_t i = 0; i < count; i++) {
        for (size_t left = jitscope_thread_walk(vm, threads[i]); left-- > 0;)
            lines += jitscope_frame_position(jitscope_thread_frame(threads[i], left))->line > 0;
    }
    jitscope_close(vm);
    printf("%zu\n", lines);
    return EXIT_SUCCESS;
}
