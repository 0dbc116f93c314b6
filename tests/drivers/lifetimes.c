/*
 * Walks a thread, makes each kind of report, and only then prints the frames.
 * Usage: lifetimes PID TID
 */
#include "driver.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    const jitscope_thread *thread = walk_thread(vm, number(argv[2]), JITSCOPE_NATIVE);
    const char *top = jitscope_frame_symbol(vm, jitscope_thread_frame(thread, 0));
    jitscope_resume(vm);

    char *texts[4];
    size_t missing;
    check(jitscope_report_perf_map(vm, &texts[0], &missing));
    check(jitscope_report_inlined_perf_map(vm, &texts[1], &missing));
    check(jitscope_report_code(vm, 0, nullptr, &texts[2]));
    check(jitscope_report_stacks(vm, JITSCOPE_LOCALS, nullptr, &texts[3], &missing));
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);

    printf("%s\n%s\n", jitscope_thread_name(thread), top ? top : "??");
    const jitscope_frame *frame;
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        const struct jitscope_position *position = jitscope_frame_position(frame);
        if (position)
            printf("%s.%s:%d\n", position->class_name, position->method, position->line);
    }
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
