#include "jet/drlvm_stubs.h"

#include "arch/x86.h"
#include "jet/block.h"
#include "jet/vm.h"

constexpr int MAX_RECORDS = 4 * 1000 * 1000;
constexpr int MAX_ENTRY_FRAME = 4096;
constexpr int SUSPENDED = 1;
constexpr int WITHOUT_JAVA = 0;

static const int saved_registers[] = {X86_RIP, X86_RBP, X86_RBX, X86_R12,
                                      X86_R13, X86_R14, X86_R15};

enum {
    /* In the thread library. */
    GROUPS,
    GROUP_NEXT,
    GROUP_THREADS,
    THREAD_NEXT,
    THREAD_STATUS,
    /* In the VM. */
    NATIVE_THREAD,
    LAST_RECORD,
    OLDER_RECORD,
    RECORD_KIND,
    RECORD_CONTEXT,
    RECORD_REGISTERS,
    CONTEXT_REGISTERS = RECORD_REGISTERS + G_N_ELEMENTS(saved_registers),
    MEMBER_COUNT = CONTEXT_REGISTERS + X86_RIP + 1,
};

static_assert(+MEMBER_COUNT <= +JET_STUB_MEMBERS);

static const struct js_member fixed_members[RECORD_REGISTERS] = {
    [GROUPS] = {.name = "group_list"},
    [GROUP_NEXT] = {"HyThreadGroup", .name = "next"},
    [GROUP_THREADS] = {"HyThreadGroup", .name = "thread_list"},
    [THREAD_NEXT] = {"HyThread", .name = "next"},
    [THREAD_STATUS] = {"HyThread", .name = "java_status"},
    [NATIVE_THREAD] = {"VM_thread", .name = "hy_thread"},
    [LAST_RECORD] = {"VM_thread", .name = "last_m2n_frame"},
    [OLDER_RECORD] = {"M2nFrame", .name = "prev_m2nf"},
    [RECORD_KIND] = {"M2nFrame", .name = "p_lm2nf"},
    [RECORD_CONTEXT] = {"M2nFrame", .name = "regs"},
};

/* An M2nFrame: the registers of generated code that has called, or was stopped by, the VM. */
struct record {
    uint64_t sp; /* of that code */
    uint64_t address, context;
};

struct records {
    const struct record *all;
    size_t count;
    const char *problem;
};

struct reader {
    struct js_target *target;
    const struct js_member *members;
    GArray *records;
    size_t steps;
    js_error **error;
};

static bool read_layout(struct js_target *target, struct jet_stub_layout *layout, js_error **error)
{
    struct js_member *members = layout->members;
    memcpy(members, fixed_members, sizeof fixed_members);
    for (size_t i = 0; i < G_N_ELEMENTS(saved_registers); i++)
        members[RECORD_REGISTERS + i] =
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

static uint64_t get(const struct reader *reader, uint64_t object, int member)
{
    return js_read_member(reader->target, object, &reader->members[member], reader->error);
}

static bool goes_on(struct reader *reader)
{
    if (++reader->steps > MAX_RECORDS)
        js_corrupt(reader->error, "the VM's list of threads or of stub frames does not end");
    return !*reader->error;
}

static void read_thread(struct reader *reader, uint64_t thread)
{
    uint64_t at = get(reader, thread - reader->members[NATIVE_THREAD].offset, LAST_RECORD);
    for (; at && goes_on(reader); at = get(reader, at, OLDER_RECORD)) {
        /* The record ends with the return address. */
        struct record record = {at + reader->members[RECORD_REGISTERS].offset + JS_WORD, at, 0};
        if (get(reader, at, RECORD_KIND) == SUSPENDED) {
            record.context = get(reader, at, RECORD_CONTEXT);
            record.sp = get(reader, record.context, CONTEXT_REGISTERS + X86_RSP);
        }
        g_array_append_val(reader->records, record);
    }
}

/* Both lists are rings, whose heads are not members. */
static void read_groups(struct reader *reader)
{
    uint64_t groups = get(reader, 0, GROUPS);
    for (uint64_t group = get(reader, groups, GROUP_NEXT); group != groups && goes_on(reader);
         group = get(reader, group, GROUP_NEXT)) {
        uint64_t head = get(reader, group, GROUP_THREADS);
        for (uint64_t thread = get(reader, head, THREAD_NEXT); thread != head && goes_on(reader);
             thread = get(reader, thread, THREAD_NEXT)) {
            if (get(reader, thread, THREAD_STATUS) != WITHOUT_JAVA)
                read_thread(reader, thread);
        }
    }
}

static const struct records *records_of(struct jet_finder *finder, struct jet_stub_layout *layout)
{
    struct jet_caches *caches = jet_caches(finder->runtime);
    if (caches->stub_records)
        return caches->stub_records;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct record));
    if (layout->is_read || read_layout(finder->target, layout, &error))
        read_groups(&(struct reader){finder->target, layout->members, found, 0, &error});
    struct records records = {
        js_arena_array(&finder->runtime->epoch->arena, found), error ? 0 : found->len,
        error ? js_arena_string(&finder->runtime->epoch->arena, error->message) : nullptr};
    return caches->stub_records =
               js_arena_copy(&finder->runtime->epoch->arena, &records, sizeof records);
}

/* A record is this stub's own if it is so near that no Java frame can lie between the two. */
static const struct record *record_of_stub(const struct records *records, uint64_t sp)
{
    const struct record *nearest = nullptr;
    uint64_t limit = jet_smallest_frame(jet_cpu(jet_own_cpu));
    for (const struct record *each = records->all; each < records->all + records->count; each++) {
        if (each->sp > sp && each->sp - sp < limit) {
            nearest = each;
            limit = each->sp - sp;
        }
    }
    return nearest;
}

static void restore(const struct reader *reader, struct js_registers *registers, int reg,
                    uint64_t object, int member)
{
    js_registers_restore(registers, reg, get(reader, object, member),
                         object + reader->members[member].offset);
}

static bool leave_by_record(struct jet_finder *finder, struct jet_stub_layout *layout,
                            struct js_walk *walk, js_error **error)
{
    if (walk->thread->sample)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "the VM's stub frames have changed since the sample was taken");
    const struct records *records = records_of(finder, layout);
    const struct record *record = record_of_stub(records, walk->registers.value[JS_SP]);
    if (!record)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE,
                       "cannot find the caller of the VM's stub at 0x%" PRIx64 ": %s",
                       walk->registers.value[JS_PC],
                       records->problem ? records->problem : "it has no M2nFrame");
    struct reader reader = {.target = finder->target, .members = layout->members, .error = error};
    struct js_registers caller = {};
    for (int reg = 0; record->context && reg <= X86_RIP; reg++)
        restore(&reader, &caller, reg, record->context, CONTEXT_REGISTERS + reg);
    for (int i = 0; !record->context && i < (int)G_N_ELEMENTS(saved_registers); i++)
        restore(&reader, &caller, saved_registers[i], record->address, RECORD_REGISTERS + i);
    js_registers_set(&caller, JS_SP, record->sp);
    walk->registers = caller;
    walk->arrival = record->context ? JS_INTERRUPTED : JS_CALLED_OUT;
    return !*error;
}

/* The stub by which the VM calls Java links its frame, and uses no other callee-saved register. */
static bool leave_entry(const struct js_runtime *runtime, struct js_walk *walk, js_error **error)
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
    return *is_entry ? leave_entry(finder->runtime, walk, error)
                     : leave_by_record(finder, layout, walk, error);
}
