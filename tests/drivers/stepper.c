/*
 * Single-steps one thread and prints its stack at every instruction, reading the JVM through
 * callbacks. With PREFIX, it prints the variables of the methods whose names start so instead.
 * Usage: stepper PID TID COUNT [PREFIX]
 */
#include <fcntl.h>
#include <glib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"

struct tracee {
    int tid, memory;
    GArray *mappings;
};

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    return pread(((struct tracee *)context)->memory, buffer, size, (off_t)address) == (ssize_t)size;
}

static bool read_registers(void *, int tid, struct jitscope_registers *registers)
{
    /* In the order of user_regs_struct. */
    static const char *const names[] = {"r15", "r14", "r13", "r12", "rbp", "rbx",    "r11", "r10",
                                        "r9",  "r8",  "rax", "rcx", "rdx", "rsi",    "rdi", "",
                                        "rip", "",    "",    "rsp", "",    "fs_base"};
    uint64_t values[sizeof(struct user_regs_struct) / sizeof(uint64_t)];
    struct user_fpregs_struct vectors;
    if (ptrace(PTRACE_GETREGS, tid, nullptr, values) < 0 ||
        ptrace(PTRACE_GETFPREGS, tid, nullptr, &vectors) < 0)
        return false;
    for (unsigned reg = 0, word = 0; jitscope_register_name(reg); reg++) {
        if (jitscope_register_is_vector(reg) && word < G_N_ELEMENTS(vectors.xmm_space)) {
            registers->known[reg] = true;
            memcpy(&registers->value[reg], &vectors.xmm_space[word], sizeof(uint64_t));
            word += 4;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            if (strcmp(names[i], jitscope_register_name(reg)) == 0) {
                registers->known[reg] = true;
                registers->value[reg] = values[i];
            }
        }
    }
    return true;
}

static bool list_threads(void *context, const int **tids, size_t *count)
{
    *tids = &((struct tracee *)context)->tid;
    *count = 1;
    return true;
}

static bool list_mappings(void *context, const struct jitscope_mapping **mappings, size_t *count)
{
    const GArray *all = ((struct tracee *)context)->mappings;
    *mappings = (const struct jitscope_mapping *)all->data;
    *count = all->len;
    return true;
}

static void parse_mappings(char *maps, GArray *mappings)
{
    for (char *line; (line = strsep(&maps, "\n"));) {
        struct jitscope_mapping mapping = {.path = strpbrk(line, "/[")};
        if (!mapping.path)
            continue;
        mapping.start = strtoull(line, &line, 16);
        mapping.end = strtoull(line + 1, &line, 16);
        mapping.file_offset = strtoull(line + strlen(" rwxp "), nullptr, 16);
        g_array_append_val(mappings, mapping);
    }
}

/* Returns the signal that the thread is to get next. */
static long await_stop(int tid)
{
    int status;
    if (waitpid(tid, &status, __WALL) < 0 || !WIFSTOPPED(status))
        exit(EXIT_FAILURE);
    return WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
}

/* A line for each variable that has a value: the top frame, its own frame, its name and value. */
static void print_variables(jitscope_vm *vm, const jitscope_thread *thread, const char *prefix)
{
    const jitscope_frame *frame;
    for (size_t i = 0; (frame = jitscope_thread_frame(thread, i)); i++) {
        if (!jitscope_frame_position(frame) ||
            !g_str_has_prefix(jitscope_frame_symbol(vm, frame), prefix))
            continue;
        const struct jitscope_variable *variables = nullptr;
        size_t count = 0;
        jitscope_error_free(jitscope_frame_variables(vm, frame, &variables, &count));
        for (const struct jitscope_variable *each = variables; count--; each++) {
            g_autofree char *text = jitscope_value_text(vm, &each->value, 1, 100);
            if (each->value.kind != JITSCOPE_UNAVAILABLE)
                printf("%s\t%s\t%s\t%s\n", top_name(vm, thread), jitscope_frame_symbol(vm, frame),
                       each->name, text);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        return EXIT_FAILURE;
    g_autofree char *memory_path = g_strdup_printf("/proc/%s/mem", argv[1]);
    g_autofree char *maps_path = g_strdup_printf("/proc/%s/maps", argv[1]);
    g_autofree char *maps = nullptr;
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct jitscope_mapping));
    g_file_get_contents(maps_path, &maps, nullptr, nullptr);
    parse_mappings(maps, mappings);
    struct tracee tracee = {number(argv[2]), open(memory_path, O_RDONLY | O_CLOEXEC), mappings};
    ptrace(PTRACE_SEIZE, tracee.tid, nullptr, nullptr);
    ptrace(PTRACE_INTERRUPT, tracee.tid, nullptr, nullptr);
    long signal = await_stop(tracee.tid);

    struct jitscope_callbacks callbacks = {read_memory, read_registers, list_threads,
                                           list_mappings};
    jitscope_vm *vm;
    check(jitscope_open_callbacks(&callbacks, &tracee, &vm));
    for (int left = number(argv[3]); left > 0; left--) {
        const jitscope_thread *thread = walk_thread(vm, tracee.tid, JITSCOPE_NATIVE);
        if (argv[4])
            print_variables(vm, thread, argv[4]);
        else
            print_stack(vm, thread);
        ptrace(PTRACE_SINGLESTEP, tracee.tid, nullptr, signal);
        signal = await_stop(tracee.tid);
    }
    ptrace(PTRACE_DETACH, tracee.tid, nullptr, signal);
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
