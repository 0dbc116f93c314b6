/*
 * Prints a thread's frames and variables by the C API, and whether each compiled frame's pc maps
 * to its position and back. Usage: inspect PID TID
 */
#include <glib.h>

#include "driver.h"

static void print_members(jitscope_vm *vm, const struct jitscope_value *object)
{
    const char *class_name;
    size_t count;
    check(jitscope_object_inspect(vm, object, &class_name, &count));
    g_autofree char *text = nullptr;
    if (strcmp(class_name, "java.lang.String") == 0) {
        check(jitscope_object_string(vm, object, &text));
        printf("    text %s\n", text);
    }
    for (size_t i = 0; i < count && !text; i++) {
        struct jitscope_variable member;
        check(jitscope_object_member(vm, object, i, &member));
        if (member.value.kind == JITSCOPE_INT || member.value.kind == JITSCOPE_LONG)
            printf("    member %s %s %ld\n", member.type, member.name ? member.name : "[]",
                   member.value.as.integer);
    }
}

static void print_variables(jitscope_vm *vm, const jitscope_frame *frame)
{
    const struct jitscope_variable *variables = nullptr;
    size_t count = 0;
    jitscope_error *error = jitscope_frame_variables(vm, frame, &variables, &count);
    if (error)
        printf("  none: %s\n", jitscope_error_message(error));
    jitscope_error_free(error);
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_value *value = &variables[i].value;
        g_autofree char *text = jitscope_value_text(vm, value, 0, 100);
        printf("  %s %s = %s\n", variables[i].type, variables[i].name, text);
        if (value->kind == JITSCOPE_ELIMINATED ||
            (value->kind == JITSCOPE_REFERENCE && value->as.address))
            print_members(vm, value);
    }
}

static void print_mapping(jitscope_vm *vm, const jitscope_frame *frame)
{
    const struct jitscope_position *positions;
    const uint64_t *pcs;
    size_t count;
    check(jitscope_positions_at(vm, jitscope_frame_pc(frame), &positions, &count));
    for (size_t i = 0; i < count; i++)
        printf("  pc is in %s:%d\n", positions[i].method, positions[i].line);
    check(jitscope_addresses_of(vm, jitscope_frame_symbol(vm, frame), -1,
                                jitscope_frame_position(frame)->line, &pcs, &count));
    for (size_t i = 0; i < count; i++) {
        if (pcs[i] == jitscope_frame_pc(frame))
            puts("  line maps back to pc");
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    const jitscope_thread *thread = walk_thread(vm, number(argv[2]), 0);
    const jitscope_frame *frame;
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        printf("%s\n", jitscope_frame_symbol(vm, frame));
        print_variables(vm, frame);
        if (jitscope_frame_kind(frame) == JITSCOPE_FRAME_COMPILED &&
            jitscope_frame_position(frame)->line)
            print_mapping(vm, frame);
    }
    jitscope_resume(vm);
    const struct jitscope_variable *variables;
    size_t count;
    jitscope_error *error =
        jitscope_frame_variables(vm, jitscope_thread_frame(thread, 0), &variables, &count);
    printf("after resuming: %s\n", error ? jitscope_error_message(error) : "no error");
    jitscope_error_free(error);
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
