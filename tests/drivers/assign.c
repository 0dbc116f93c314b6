/* Sets a local of Assigned.work, or that local's INDEXth field. Usage: assign PID TID NAME VALUE
 * [INDEX] */
#include "driver.h"

int main(int argc, char **argv)
{
    if (argc < 5)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    const jitscope_thread *thread = walk_thread(vm, number(argv[2]), 0);
    const jitscope_frame *frame;
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        const struct jitscope_position *position = jitscope_frame_position(frame);
        if (position && strcmp(position->method, "work") == 0)
            break;
    }
    if (!frame)
        return EXIT_FAILURE;
    struct jitscope_value value = {JITSCOPE_INT, .as.integer = number(argv[4])};
    if (argc > 5) {
        struct jitscope_value object;
        check(jitscope_evaluate(vm, frame, argv[3], &object));
        check(jitscope_object_assign(vm, &object, number(argv[5]), &value));
    } else {
        check(jitscope_frame_assign(vm, frame, argv[3], &value));
    }
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
