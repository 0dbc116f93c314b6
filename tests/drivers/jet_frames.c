/*
 * Prints what the JET functions say of one frame of a process, after it sets a local if asked to.
 * Usage: jet_frames PID TID METHOD [SLOT TYPE [BITS]]
 */
#include <jitscope_jet.h>

#include "driver.h"

static const jitscope_frame *find_frame(const jitscope_thread *thread, const char *name)
{
    const jitscope_frame *frame;
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        const struct jitscope_position *position = jitscope_frame_position(frame);
        if (position && strcmp(position->method, name) == 0)
            return frame;
    }
    exit(EXIT_FAILURE);
}

static void print_frame(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame)
{
    uint64_t sp;
    struct jitscope_jet_place self, *roots;
    size_t count;
    check(jitscope_jet_handler_sp(method, frame, &sp));
    check(jitscope_jet_roots(method, frame, &roots, &count));
    jitscope_error *no_self = jitscope_jet_this(method, frame, &self);
    printf("{\"handler_sp\": %lu, \"this\": %lu, \"roots\": [", sp, no_self ? 0 : self.bits);
    for (size_t i = 0; i < count; i++)
        printf("%s%lu", i ? ", " : "", roots[i].bits);
    puts("]}");
    jitscope_error_free(no_self);
    free(roots);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    const jitscope_jet_method *method;
    struct jitscope_jet_frame frame;
    struct jitscope_jet_place local;
    check(jitscope_open_process(number(argv[1]), &vm));
    check(jitscope_jet_frame_of(vm, find_frame(walk_thread(vm, number(argv[2]), 0), argv[3]),
                                &method, &frame));
    if (argc > 6)
        check(jitscope_jet_set_local(method, &frame, number(argv[4]), argv[5][0],
                                     strtoull(argv[6], nullptr, 0)));
    if (argc > 5) {
        check(jitscope_jet_get_local(method, &frame, number(argv[4]), argv[5][0], &local));
        printf("{\"bits\": %lu, \"is_in_memory\": %d}\n", local.bits, local.address != 0);
    } else {
        print_frame(method, &frame);
    }
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
