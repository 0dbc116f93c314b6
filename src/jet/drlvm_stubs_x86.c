/*
 * Implements drlvm_stubs.h for x86-64. Mirrors M2nFrame in
 * vm/vmcore/src/lil/em64t/m2n_em64t_internal.h, and gen_invoke_managed_func() in
 * vm/vmcore/src/util/em64t/base/ini_em64t.cpp.
 */
#include "jet/drlvm_stubs.h"

#include "arch/x86.h"
#include "jet/block.h"
#include "jet/vm.h"

constexpr int MAX_LIST_STEPS = 4 * 1000 * 1000;
constexpr int MAX_ENTRY_FRAME = 4096;
constexpr int SUSPENDED = 1;    /* p_lm2nf of an M2nFrame for interrupted code */
constexpr int WITHOUT_JAVA = 0; /* TM_STATUS_WITHOUT_JAVA */

static const int saved_registers[] = {X86_RIP, X86_RBP, X86_RBX, X86_R12,
                                      X86_R13, X86_R14, X86_R15};

enum {
    /* In the thread library, libhythr.so. */
    GROUPS,
    GROUP_NEXT,
    GROUP_THREADS,
    THREAD_NEXT,
    THREAD_STATUS,
    /* In the VM, libharmonyvm.so. */
    NATIVE_THREAD,
    LAST_M2N_FRAME,
    M2N_PREVIOUS,
    M2N_KIND,
    M2N_CONTEXT,
    M2N_REGISTERS,
    CONTEXT_REGISTERS = M2N_REGISTERS + G_N_ELEMENTS(saved_registers),
    MEMBER_COUNT = CONTEXT_REGISTERS + X86_RIP + 1,
};

static_assert(+MEMBER_COUNT <= +JET_MAX_STUB_MEMBERS);

static const struct js_member fixed_members[M2N_REGISTERS] = {
    [GROUPS] = {.name = "group_list"},
    [GROUP_NEXT] = {"HyThreadGroup", .name = "next"},
    [GROUP_THREADS] = {"HyThreadGroup", .name = "thread_list"},
    [THREAD_NEXT] = {"HyThread", .name = "next"},
    [THREAD_STATUS] = {"HyThread", .name = "java_status"},
    [NATIVE_THREAD] = {"VM_thread", .name = "hy_thread"},
    [LAST_M2N_FRAME] = {"VM_thread", .name = "last_m2n_frame"},
    [M2N_PREVIOUS] = {"M2nFrame", .name = "prev_m2nf"},
    [M2N_KIND] = {"M2nFrame", .name = "p_lm2nf"},
    [M2N_CONTEXT] = {"M2nFrame", .name = "regs"},
};

/*
 * An M2nFrame (managed to native) saves the registers of generated code that has called the VM, or
 * that the VM has interrupted.
 */
struct m2n_frame {
    uint64_t sp;               /* of the generated code */
    uint64_t address, context; /* of the M2nFrame, and of the Registers of interrupted code or 0 */
};

struct m2n_frames {
    const struct m2n_frame *all;
    size_t count;
    const char *problem;
};

struct reader {
    struct js_target *target;
    const struct js_member *members;
    GArray *frames;
    size_t steps;
    js_error **error;
};

static bool read_layout(struct js_target *target, struct jet_stub_layout *layout, js_error **error)
{
    struct js_member *members = layout->members;
    memcpy(members, fixed_members, sizeof fixed_members);
    for (size_t i = 0; i < G_N_ELEMENTS(saved_registers); i++)
        members[M2N_REGISTERS + i] =
            (struct js_member){"M2nFrame", .name = jitscope_register_name(saved_registers[i])};
    for (int reg = 0; reg <= X86_RIP; reg++)
        members[CONTEXT_REGISTERS + reg] =
            (struct js_member){"Registers", .name = jitscope_register_name(reg)};
    const struct js_module *threads = js_find_module(target, "/libhythr.so", nullptr);
    const struct js_module *vm = js_find_module(target, JET_DRLVM_CORE, nullptr);
    if (!threads || !vm)
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "libhythr.so is not loaded");
    layout->is_read =
        js_find_members(target, threads, members, NATIVE_THREAD, error) &&
        js_find_members(target, vm, members + NATIVE_THREAD, MEMBER_COUNT - NATIVE_THREAD, error);
    return layout->is_read;
}

static uint64_t read_member(const struct reader *reader, uint64_t object, int member)
{
    return js_read_member(reader->target, object, &reader->members[member], reader->error);
}

static bool count_step(struct reader *reader)
{
    if (++reader->steps > MAX_LIST_STEPS)
        js_corrupt(reader->error, "the VM's list of threads or of stub frames does not end");
    return !*reader->error;
}

static void read_thread(struct reader *reader, uint64_t thread)
{
    uint64_t at =
        read_member(reader, thread - reader->members[NATIVE_THREAD].offset, LAST_M2N_FRAME);
    for (; at && count_step(reader); at = read_member(reader, at, M2N_PREVIOUS)) {
        /* The saved rip is the call's return address, so the caller's sp is just above it. */
        struct m2n_frame frame = {at + reader->members[M2N_REGISTERS].offset + JS_WORD, at, 0};
        if (read_member(reader, at, M2N_KIND) == SUSPENDED) {
            frame.context = read_member(reader, at, M2N_CONTEXT);
            frame.sp = read_member(reader, frame.context, CONTEXT_REGISTERS + X86_RSP);
        }
        g_array_append_val(reader->frames, frame);
    }
}

/* The lists of groups and of threads are circular, and their heads are sentinels. */
static void read_groups(struct reader *reader)
{
    uint64_t groups = read_member(reader, 0, GROUPS);
    for (uint64_t group = read_member(reader, groups, GROUP_NEXT);
         group != groups && count_step(reader); group = read_member(reader, group, GROUP_NEXT)) {
        uint64_t head = read_member(reader, group, GROUP_THREADS);
        for (uint64_t thread = read_member(reader, head, THREAD_NEXT);
             thread != head && count_step(reader);
             thread = read_member(reader, thread, THREAD_NEXT)) {
            if (read_member(reader, thread, THREAD_STATUS) != WITHOUT_JAVA)
                read_thread(reader, thread);
        }
    }
}

static const struct m2n_frames *all_m2n_frames(struct jet_finder *finder,
                                               struct jet_stub_layout *layout)
{
    struct jet_caches *caches = jet_caches(finder->runtime);
    if (caches->m2n_frames)
        return caches->m2n_frames;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct m2n_frame));
    if (layout->is_read || read_layout(finder->target, layout, &error))
        read_groups(&(struct reader){finder->target, layout->members, found, 0, &error});
    struct m2n_frames frames = {
        js_arena_array(&finder->runtime->epoch->arena, found), error ? 0 : found->len,
        error ? js_arena_string(&finder->runtime->epoch->arena, error->message) : nullptr};
    return caches->m2n_frames =
               js_arena_copy(&finder->runtime->epoch->arena, &frames, sizeof frames);
}

/* An M2nFrame belongs to the stub at SP if it is so near that no Java frame fits between them. */
static const struct m2n_frame *m2n_frame_of_stub(const struct m2n_frames *frames, uint64_t sp)
{
    const struct m2n_frame *nearest = nullptr;
    uint64_t limit = jet_min_frame_size(jet_cpu(jet_target_cpu));
    for (const struct m2n_frame *each = frames->all; each < frames->all + frames->count; each++) {
        if (each->sp > sp && each->sp - sp < limit) {
            nearest = each;
            limit = each->sp - sp;
        }
    }
    return nearest;
}

static void restore_register(const struct reader *reader, struct js_registers *registers, int reg,
                             uint64_t object, int member)
{
    js_registers_restore(registers, reg, read_member(reader, object, member),
                         object + reader->members[member].offset);
}

static bool leave_by_m2n_frame(struct jet_finder *finder, struct jet_stub_layout *layout,
                               struct js_walk *walk, js_error **error)
{
    if (walk->thread->sample)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "the VM's stub frames have changed since the sample was taken");
    const struct m2n_frames *frames = all_m2n_frames(finder, layout);
    const struct m2n_frame *frame = m2n_frame_of_stub(frames, walk->registers.value[JS_SP]);
    if (!frame)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "cannot find the caller of the VM's stub at 0x%" PRIx64 ": %s",
                       walk->registers.value[JS_PC],
                       frames->problem ? frames->problem : "it has no M2nFrame");
    struct reader reader = {.target = finder->target, .members = layout->members, .error = error};
    struct js_registers caller = {};
    for (int reg = 0; frame->context && reg <= X86_RIP; reg++)
        restore_register(&reader, &caller, reg, frame->context, CONTEXT_REGISTERS + reg);
    for (int i = 0; !frame->context && i < (int)G_N_ELEMENTS(saved_registers); i++)
        restore_register(&reader, &caller, saved_registers[i], frame->address, M2N_REGISTERS + i);
    js_registers_set(&caller, JS_SP, frame->sp);
    walk->registers = caller;
    walk->arrival = frame->context ? JS_INTERRUPTED : JS_CALLED_OUT;
    return !*error;
}

/*
 * The stub by which the VM calls Java sets up a frame pointer, and uses no other callee-saved
 * register.
 */
static bool leave_entry_stub(const struct js_runtime *runtime, struct js_walk *walk,
                             js_error **error)
{
    struct js_target *target = runtime->target;
    struct js_registers *registers = &walk->registers;
    uint64_t fp = registers->value[JS_FP];
    uint64_t link[2] = {};
    if (js_registers_has(registers, JS_FP) && fp - registers->value[JS_SP] < MAX_ENTRY_FRAME)
        js_read(js_stack_target(runtime, walk->thread), fp, link, sizeof link, error);
    if (!js_target_mapping_at(target, link[1]) || !JS_DECODE(target, follows_call, link[1]))
        return js_corrupt(error, "cannot find the caller of the VM's stub at 0x%" PRIx64,
                          registers->value[JS_PC]);
    js_registers_restore(registers, JS_FP, link[0], fp);
    js_registers_restore(registers, JS_PC, link[1], fp + JS_WORD);
    js_registers_set(registers, JS_SP, fp + sizeof link);
    walk->arrival = JS_CALLED_OUT;
    return true;
}

bool jet_leave_drlvm_stub(struct jet_finder *finder, struct jet_stub_layout *layout,
                          struct js_walk *walk, bool *is_entry, js_error **error)
{
    *is_entry = walk->arrival == JS_CALLED;
    return *is_entry ? leave_entry_stub(finder->runtime, walk, error)
                     : leave_by_m2n_frame(finder, layout, walk, error);
}
