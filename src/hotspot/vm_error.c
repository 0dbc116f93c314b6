#include "hotspot/vm_error.h"

#include "hotspot/gc/heap.h"
#include "target/module.h"

enum field { ID, MESSAGE, DETAIL, FILE_NAME, LINE, SIZE, FIELD_COUNT };

constexpr uint32_t INTERNAL_ERROR = 0xE0000000; /* lower ids are signal numbers */

/* VMStructs does not export these fields, so they are found through libjvm's symbol table. */
static const struct {
    const char *symbol;
    uint64_t offset; /* JDK 8 only: the offset in the VMError that first_error points to */
} fields[FIELD_COUNT] = {
    [ID] = {"_ZN7VMError3_idE", 0},
    [MESSAGE] = {"_ZN7VMError8_messageE", 8},
    [DETAIL] = {"_ZN7VMError11_detail_msgE", 16},
    [FILE_NAME] = {"_ZN7VMError9_filenameE", 56},
    [LINE] = {"_ZN7VMError7_linenoE", 64},
    [SIZE] = {"_ZN7VMError5_sizeE", 88},
};

/* Returns false, with no error, if the VM is JDK 8 and has had no fatal error. */
static bool find_fields(struct hs_vm *vm, uint64_t addresses[static FIELD_COUNT], js_error **error)
{
    struct js_target *target = vm->target;
    const struct js_module *libjvm = js_module_at(target, hs_get_static(vm, HS_FLAGS, error));
    uint64_t first = libjvm && vm->layout.rules.vm_error_is_instance
                         ? js_module_variable(target, libjvm, "_ZN7VMError11first_errorE")
                         : 0;
    uint64_t instance = first ? js_read_word(target, first, error) : 0;
    if (!libjvm || (first && !instance))
        return false;
    for (enum field field = ID; field < FIELD_COUNT; field++) {
        addresses[field] = instance ? instance + fields[field].offset
                                    : js_module_variable(target, libjvm, fields[field].symbol);
        if (!addresses[field])
            return js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "libjvm.so has no symbols here");
        /* Symbol lookups are slow, and a crash by a signal needs no field but the id. */
        if (field == ID && (uint32_t)js_read_i32(target, addresses[ID], error) < INTERNAL_ERROR)
            return !*error;
    }
    if (instance)
        addresses[DETAIL] = js_read_word(target, addresses[DETAIL], error);
    return !*error;
}

static void append_text(GString *out, struct js_target *target, uint64_t address)
{
    g_autoptr(js_error) ignored = nullptr;
    const char *text = address ? js_peek_string(target, address, &ignored) : nullptr;
    if (text && *text)
        g_string_append_printf(out, "%s%s", out->len ? ": " : "", text);
}

static const char *read_error(struct hs_vm *vm, bool is_expected)
{
    constexpr uint32_t OOM_MALLOC_ERROR = 0xE0000001;
    constexpr uint32_t OOM_MMAP_ERROR = 0xE0000002;
    struct js_target *target = vm->target;
    g_autoptr(js_error) error = nullptr;
    uint64_t at[FIELD_COUNT] = {};
    uint32_t id = find_fields(vm, at, &error) ? js_read_i32(target, at[ID], &error) : 0;
    if (error && is_expected)
        js_target_warn(target, "the JVM's own error message is only in its hs_err file: %s",
                       error->message);
    if (id < INTERNAL_ERROR)
        return nullptr;
    g_autoptr(GString) out = g_string_new(nullptr);
    if (id == OOM_MALLOC_ERROR || id == OOM_MMAP_ERROR)
        g_string_printf(out, "out of native memory, for %" PRIu64 " bytes",
                        js_read_word(target, at[SIZE], &error));
    append_text(out, target, js_read_word(target, at[MESSAGE], &error));
    append_text(out, target, at[DETAIL]);
    int line = js_read_i32(target, at[LINE], &error);
    const char *path = js_peek_string(target, js_read_word(target, at[FILE_NAME], &error), &error);
    g_autofree char *file = path ? g_path_get_basename(path) : nullptr;
    if (file)
        g_string_append_printf(out, " (%s:%d)", file, line);
    return js_arena_string(&vm->runtime.epoch->arena, out->str);
}

void hs_describe_crash(struct js_runtime *runtime, struct js_crash *crash)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct jitscope_thread *thread = crash->thread;
    crash->vm_error =
        read_error(vm, thread->signal == SIGABRT && !crash->sender && !crash->abort_message);
    if (!thread->handle)
        return;
    g_autoptr(js_error) error = nullptr;
    struct js_frame top = {.sp = thread->anchor.sp, .thread = thread};
    uint64_t bits = hs_get(vm, thread->handle, HS_THREAD_PENDING_EXCEPTION, &error);
    crash->pending_exception = hs_locate(runtime, bits, JS_PLAIN, &top, &error);
}
