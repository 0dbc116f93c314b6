/*
 * Prints the Java stack of each thread of a running JVM.
 *
 *     cc example.c $(pkg-config --cflags --libs jitscope) -o example
 *     ./example PID
 */
#include <jitscope.h>
#include <stdio.h>
#include <stdlib.h>

/* It is safe to exit during a pause: the JVM resumes when its tracer ends. */
static void exit_on(jitscope_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", jitscope_error_message(error));
    jitscope_error_free(error);
    exit(EXIT_FAILURE);
}

/* Names come from the target, and may hold control characters. */
static void print_name(const char *before, const char *name)
{
    char *printable = jitscope_printable(name ? name : "?");
    printf("%s%s", before, printable);
    free(printable);
}

static void print_stack(const jitscope_thread *thread)
{
    print_name("", jitscope_thread_name(thread));
    const jitscope_frame *frame;
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        const struct jitscope_position *position = jitscope_frame_position(frame);
        print_name("\n  ", position->class_name);
        print_name(".", position->method);
        printf(":%d", position->line);
    }
    if (jitscope_thread_problem(thread))
        print_name("\n  incomplete: ", jitscope_thread_problem(thread));
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: example PID\n", stderr);
        return EXIT_FAILURE;
    }
    jitscope_vm *vm;
    jitscope_thread *const *threads;
    size_t count;
    exit_on(jitscope_open_process((int)strtol(argv[1], NULL, 10), &vm));
    exit_on(jitscope_pause(vm));
    exit_on(jitscope_threads(vm, 0, &threads, &count));
    for (size_t i = 0; i < count; i++)
        jitscope_thread_walk(vm, threads[i]);
    jitscope_resume(vm); /* Resume first, because printing may block. */

    for (size_t i = 0; i < count; i++)
        print_stack(threads[i]);
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
