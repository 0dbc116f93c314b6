/*
 * Runs three threads of compiled bytecode, and prints what a debugger should find in them.
 * Usage: shop SEED [jvmti|slow]. It then takes one-letter commands: see await().
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit.h"
#include "opcodes.h"

enum {
    INT0,
    INT1,
    INT2,
    INT3,
    INT4,
    INT5,
    INT6,
    INT7,
    CENTS,
    RATE,
    TAX,
    CART,
    ITEM,
    PENDING,
    VALUES
};
enum { AWAIT = VALUES, REENTER, SHOW_INT, SHOW_LONG, SHOW_DOUBLE, FIRST_METHOD };
enum { FAIL = FIRST_METHOD, NOTHING, PICK, SPIN, WIDE, TOTAL, RUN, MAIN, CONSTANTS };

#define OBJECT "Ljava/lang/Object;"
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TABLE(type, name, count, ...)                                                              \
    .name = (const type[]){__VA_ARGS__}, .count = COUNT(((const type[]){__VA_ARGS__}))
#define CODE(...) TABLE(uint8_t, bytecode, bytecode_size, __VA_ARGS__)
#define LINES(...) TABLE(struct jitscope_jet_line, lines, line_count, __VA_ARGS__)
#define LOCALS(...) TABLE(struct jitscope_jet_local, locals, local_count, __VA_ARGS__)
#define HANDLERS(...) TABLE(struct jitscope_jet_handler, handlers, handler_count, __VA_ARGS__)
#define NAMED(class, method, signature, access)                                                    \
    .class_name = "shop/" class, .name = (method), .descriptor = (signature),                      \
    .source_file = class ".java", .access_flags = (access)
#define CALL(index) INVOKESTATIC, 0, index

/* Each method's callees come before it. */
// clang-format off
static struct method methods[CONSTANTS] = {
    /* Its code ends with a call, and the next method starts at the return address. */
    [FAIL] = {.entry = {NAMED("Loop", "fail", "()V", STATIC),
        CODE(LDC, ITEM, ATHROW), LINES({0, 50})}},
    [NOTHING] = {.entry = {NAMED("Loop", "nothing", "()V", STATIC), CODE(RETURN), LINES({0, 60})}},
    [PICK] = {.entry = {NAMED("Loop", "pick", "(I" OBJECT "DI)I", STATIC),
        CODE(CALL(NOTHING), DLOAD, 2, DSTORE, 5, ILOAD, 0, IRETURN),
        LINES({0, 70}, {3, 71}, {7, 72}),
        LOCALS({0, 10, 0, "first", "I"}, {0, 10, 1, "item", OBJECT}, {0, 10, 2, "rate", "D"},
               {0, 10, 4, "unused", "I"}, {7, 3, 5, "copy", "D"}),
        .max_locals = 7}, .registers = {[0] = RBX, [2] = XMM + 9, [5] = XMM + 10}},
    [SPIN] = {.entry = {NAMED("Loop", "spin", "()V", STATIC),
        CODE(LDC, INT2, ISTORE, 0,
             LDC, INT0, LDC, ITEM, LDC, RATE, LDC, INT1, CALL(PICK), POP, GOTO, 0xFF, -12 & 0xFF),
        LINES({0, 80}, {4, 81}, {16, 82}), LOCALS({4, 15, 0, "steady", "I"}),
        .max_locals = 1}, .registers = {RBX}},
    /* Four arguments come on the stack. It has no table of locals, and its call follows a nop. */
    [WIDE] = {.entry = {NAMED("Cart", "wide", "(IIIIII" OBJECT "I" OBJECT "I)V", STATIC),
        CODE(NOP, CALL(AWAIT), ILOAD, 0, CALL(SHOW_INT), ILOAD, 7, CALL(SHOW_INT), RETURN),
        LINES({0, 30}, {1, 31}, {4, 32}),
        .max_locals = 10}, .registers = {[0] = RBX, [7] = R12}},
    [TOTAL] = {.entry = {NAMED("Cart", "total", "(IJDF)V", SYNCHRONIZED),
        CODE(LDC, PENDING, LDC, INT0, ILOAD, 1, LDC, INT2, LDC, INT3, LDC, INT4, LDC, INT5,
             LDC, ITEM, LDC, INT6, ACONST_NULL, LDC, INT7, CALL(WIDE), POP,
             ILOAD, 1, CALL(SHOW_INT), LLOAD, 2, CALL(SHOW_LONG), DLOAD, 4, CALL(SHOW_DOUBLE),
             RETURN, RETURN),
        LINES({0, 20}, {25, 21}), HANDLERS({0, 24, 41, 0}),
        LOCALS({0, 42, 0, "this", "Lshop/Cart;"}, {0, 42, 1, "count", "I"}, {0, 42, 2, "cents", "J"},
               {0, 42, 4, "rate", "D"}, {0, 42, 6, "tax", "F"}),
        .max_locals = 7}, .registers = {[1] = RBX, [2] = R12, [4] = XMM + 9}},
    /* No callee saves the register of `live`, and there is none left for `spilled`. */
    [RUN] = {.entry = {NAMED("Main", "run", "()V", STATIC),
        CODE(LDC, INT3, ISTORE, 0, LDC, CART, ASTORE, 1, LDC, INT1, ISTORE, 2, LDC, CENTS, LSTORE, 3,
             LDC, INT4, ISTORE, 5, LDC, INT5, ISTORE, 6,
             ALOAD, 1, ILOAD, 2, LLOAD, 3, LDC, RATE, LDC, TAX, INVOKESPECIAL, 0, TOTAL,
             ILOAD, 0, CALL(SHOW_INT), ILOAD, 5, CALL(SHOW_INT), ILOAD, 6, CALL(SHOW_INT), RETURN),
        LINES({0, 10}, {24, 11}, {37, 12}),
        LOCALS({4, 49, 0, "saved", "I"}, {8, 45, 1, "cart", "Lshop/Cart;"}, {12, 41, 2, "count", "I"},
               {16, 37, 3, "cents", "J"}, {20, 33, 5, "live", "I"}, {24, 29, 6, "spilled", "I"}),
        .max_locals = 7}, .registers = {[0] = RBX, [1] = R12, [2] = R13, [3] = R14, [5] = R15}},
    [MAIN] = {.entry = {NAMED("Main", "main", "()V", STATIC),
        CODE(CALL(REENTER), RETURN), LINES({0, 5})}},
};
// clang-format on

static struct constant pool[CONSTANTS];
static uint64_t heap[8];
static struct thread {
    const char *name;
    int method, tid;
    pthread_t handle;
} threads[] = {{.name = "spinner", .method = SPIN}, {.name = "thrower", .method = FAIL}};
static sem_t parked;

static void park(void)
{
    sem_post(&parked);
    for (;;)
        pause();
}

static void on_suspend(int, siginfo_t *, void *context)
{
    host_divert(context, park);
}

[[gnu::noinline]] static void describe(void)
{
    printf("{\"main\": %d, \"spinner\": %d, \"thrower\": %d, \"null\": %lu, \"values\": [",
           getpid(), threads[0].tid, threads[1].tid, (uintptr_t)heap);
    for (int i = 0; i < VALUES; i++)
        printf("%s%lu", i ? ", " : "", pool[i].bits);
    printf("], \"methods\": {");
    for (const struct method *each = methods + FIRST_METHOD; each < methods + CONSTANTS; each++) {
        const struct jitscope_jet_entry *entry = &each->entry;
        printf("%s\"%s\": {\"entry\": %lu, \"code\": %lu, \"code_size\": %u, \"info\": %lu, "
               "\"info_size\": %u, \"bytecode\": %lu, \"descriptor\": \"%s\", \"counter\": %lu, "
               "\"backedges\": %lu, \"body_sp\": %lu, \"addresses\": [",
               each > methods + FIRST_METHOD ? ", " : "", entry->name, (uintptr_t)entry,
               (uintptr_t)entry->code, entry->code_size, (uintptr_t)entry->info, entry->info_size,
               (uintptr_t)entry->bytecode, entry->descriptor, (uintptr_t)each->counter,
               (uintptr_t)&each->backedges, each->body_sp);
        for (uint32_t bci = 0; bci < entry->bytecode_size; bci++)
            printf("%s%lu", bci ? ", " : "", (uintptr_t)each->addresses[bci]);
        printf("]}");
    }
    puts("}}\nREADY");
}

[[gnu::noinline]] static void suspend_spinner(void)
{
    pthread_kill(threads[0].handle, SIGUSR2);
    while (sem_wait(&parked))
        continue;
    puts("SUSPENDED");
}

/* `s` suspends the spinner. `g`, or the end of the input, lets each method print its locals. */
static void await(void)
{
    describe();
    for (char command; read(STDIN_FILENO, &command, 1) == 1 && command != 'g';) {
        if (command == 's')
            suspend_spinner();
    }
}

static void reenter(void)
{
    host_enter(methods[RUN].entry.code);
    puts("DONE");
}

static void show_int(int value)
{
    printf("SHOWN %d\n", value);
}

static void show_long(long value)
{
    printf("SHOWN %ld\n", value);
}

static void show_double(double value)
{
    printf("SHOWN %.17g\n", value);
}

static void *run_thread(void *data)
{
    struct thread *thread = data;
    thread->tid = gettid();
    pthread_setname_np(pthread_self(), thread->name);
    host_attach_thread();
    host_enter(methods[thread->method].entry.code);
    return nullptr;
}

static void fill_pool(unsigned seed)
{
    for (int i = INT0; i <= INT7; i++)
        pool[i] = (struct constant){"I", (uint32_t)rand_r(&seed) << 1};
    pool[CENTS] = (struct constant){"J", (uint64_t)rand_r(&seed) << 31 | 1};
    double rate = rand_r(&seed) % 1000 + 0.25;
    float tax = (float)(rand_r(&seed) % 1000) + 0.5F;
    pool[RATE].descriptor = "D";
    pool[TAX].descriptor = "F";
    memcpy(&pool[RATE].bits, &rate, sizeof rate);
    memcpy(&pool[TAX].bits, &tax, sizeof tax);
    for (int i = CART; i <= PENDING; i++)
        pool[i] = (struct constant){"L", (uintptr_t)&heap[i - CART + 1]};
    pool[AWAIT] = (struct constant){"()V", host_wrap_native(await)};
    pool[REENTER] = (struct constant){"()V", host_wrap_native(reenter)};
    pool[SHOW_INT] = (struct constant){"(I)V", host_wrap_native((void (*)(void))show_int)};
    pool[SHOW_LONG] = (struct constant){"(J)V", host_wrap_native((void (*)(void))show_long)};
    pool[SHOW_DOUBLE] = (struct constant){"(D)V", host_wrap_native((void (*)(void))show_double)};
}

/* For a profiler, which is to start before any method is compiled. */
static void pace(const char *mode)
{
    if (strcmp(mode, "slow") == 0)
        usleep(200 * 1000);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    const char *mode = argc > 2 ? argv[2] : "";
    setvbuf(stdout, nullptr, _IOLBF, 0);
    sem_init(&parked, 0, 0);
    sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = on_suspend, .sa_flags = SA_SIGINFO},
              nullptr);
    host_start((uintptr_t)heap);
    host_attach_thread();
    fill_pool(strtoul(argv[1], nullptr, 10));
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it is a JIT
    struct compiler compiler = {mmap(nullptr, 1 << 16, PROT_READ | PROT_WRITE | PROT_EXEC,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                pool, (uintptr_t)heap, host_wrap_native(park),
                                strcmp(mode, "jvmti") == 0};
    pace(mode);
    for (int i = FIRST_METHOD; i < CONSTANTS; i++) {
        compile(&compiler, &methods[i]);
        pool[i] = (struct constant){methods[i].entry.descriptor, (uintptr_t)methods[i].entry.code};
        host_publish(&methods[i]);
    }
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i].handle, nullptr, run_thread, &threads[i]);
    while (sem_wait(&parked))
        continue;
    while (!*(volatile uint32_t *)&methods[SPIN].backedges)
        usleep(100);
    for (int i = 0; i < 4; i++)
        pace(mode);
    host_enter(methods[MAIN].entry.code);
    return EXIT_SUCCESS;
}
