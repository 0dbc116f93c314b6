/*
 * Keeps Java breakpoints as a debugger would, but sets none. Usage: breakpoints DIRECTORY
 * Each line of standard input is a command and perhaps an argument. Each answer ends with "END".
 */
#include <inttypes.h>
#include <jitscope_debugger.h>

#include "driver.h"

struct session {
    const char *directory;
    jitscope_breakpoints *breakpoints;
    jitscope_vm *vm;
    jitscope_debugger *debugger;
};

static void print_and_free(char *text)
{
    fputs(text, stdout);
    free(text);
}

static void print_plan(const jitscope_breakpoints *breakpoints)
{
    struct jitscope_breakpoint_plan plan = jitscope_breakpoints_plan(breakpoints);
    fputs(plan.lacks_registers ? "short" : "enough", stdout);
    for (size_t i = 0; i < plan.count; i++)
        printf(" %" PRIu64, plan.pcs[i]);
}

static jitscope_error *delete_listed(jitscope_breakpoints *breakpoints, char *list)
{
    int numbers[8];
    size_t count = 0;
    while (*list && count < sizeof numbers / sizeof *numbers)
        numbers[count++] = (int)strtol(list, &list, 10);
    return jitscope_breakpoints_delete(breakpoints, numbers, count);
}

static jitscope_error *obey(struct session *session, const char *command, char *argument)
{
    jitscope_breakpoints *breakpoints = session->breakpoints;
    uint64_t address = strtoull(argument, nullptr, 10);
    jitscope_error *error = nullptr;
    if (strcmp(command, "attach") == 0) {
        check(jitscope_open_process(number(argument), &session->vm));
        check(jitscope_pause(session->vm));
        session->debugger = jitscope_debugger_create(session->vm, session->directory);
    } else if (strcmp(command, "add") == 0) {
        int added;
        error = jitscope_breakpoints_add(breakpoints, session->debugger, argument, &added);
        if (!error)
            printf("%d", added);
    } else if (strcmp(command, "delete") == 0) {
        error = delete_listed(breakpoints, argument);
    } else if (strcmp(command, "count") == 0) {
        printf("%zu", jitscope_breakpoints_count(breakpoints));
    } else if (strcmp(command, "follow") == 0) {
        error = jitscope_breakpoints_follow(breakpoints, session->debugger, address);
    } else if (strcmp(command, "drop") == 0) {
        jitscope_breakpoints_drop_code(breakpoints);
    } else if (strcmp(command, "plan") == 0) {
        print_plan(breakpoints);
    } else if (strcmp(command, "hit") == 0) {
        print_and_free(jitscope_breakpoints_hit(breakpoints, session->debugger, address));
    } else if (strcmp(command, "describe") == 0) {
        print_and_free(jitscope_breakpoints_describe(breakpoints, number(argument)));
    } else {
        abort();
    }
    return error;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    struct session session = {argv[1], .breakpoints = jitscope_breakpoints_create()};
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *argument = line + strcspn(line, " ");
        if (*argument)
            *argument++ = '\0';
        if (session.vm)
            check(jitscope_pause(session.vm));
        jitscope_error *error = obey(&session, line, argument);
        if (session.vm)
            jitscope_resume(session.vm);
        if (error)
            printf("error: %s", jitscope_error_message(error));
        jitscope_error_free(error);
        puts("END");
        fflush(stdout);
    }
    jitscope_breakpoints_destroy(session.breakpoints);
    if (session.debugger)
        jitscope_debugger_destroy(session.debugger);
    jitscope_close(session.vm);
    return EXIT_SUCCESS;
}
