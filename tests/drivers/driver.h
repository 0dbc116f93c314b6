/* What the test drivers share. They call only what the library exports. */
#pragma once

#include <jitscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check(jitscope_error *error)
{
    if (!error)
        return;
    fprintf(stderr, "%s\n", jitscope_error_message(error));
    jitscope_error_free(error);
    exit(EXIT_FAILURE);
}

static inline int number(const char *text)
{
    return (int)strtol(text, nullptr, 10);
}

/* Pauses the JVM anew, and walks one thread. */
static inline jitscope_thread *walk_thread(jitscope_vm *vm, int tid, unsigned options)
{
    jitscope_thread *const *threads;
    size_t count;
    check(jitscope_pause(vm));
    check(jitscope_threads(vm, options, &threads, &count));
    for (size_t i = 0; i < count; i++) {
        if (jitscope_thread_id(threads[i]) == tid) {
            jitscope_thread_walk(vm, threads[i]);
            return threads[i];
        }
    }
    fprintf(stderr, "there is no thread %d\n", tid);
    exit(EXIT_FAILURE);
}

static inline const char *top_name(jitscope_vm *vm, const jitscope_thread *thread)
{
    const jitscope_frame *frame = jitscope_thread_frame(thread, 0);
    return frame && jitscope_frame_kind(frame) != JITSCOPE_FRAME_NATIVE
               ? jitscope_frame_symbol(vm, frame)
               : "native";
}

/* One line: the problem, the top frame's pc and name, and each Java frame as NAME:LINE. */
static inline void print_stack(jitscope_vm *vm, const jitscope_thread *thread)
{
    const char *problem = jitscope_thread_problem(thread);
    const jitscope_frame *frame = jitscope_thread_frame(thread, 0);
    printf("%s\t%lx %s\t", problem ? problem : "", frame ? jitscope_frame_pc(frame) : 0,
           top_name(vm, thread));
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        const struct jitscope_position *position = jitscope_frame_position(frame);
        if (position)
            printf("%s.%s:%d ", position->class_name, position->method, position->line);
    }
    putchar('\n');
}
