#include "hotspot/interpreter.h"

#include "hotspot/graal/truffle.h"
#include "java/bytecode.h"

constexpr int MAX_FRAME_SIZE = 1 << 21;
constexpr int MAX_CODELETS = 10000;

uint64_t hs_slot_pointer(const struct hs_vm *vm, struct js_target *stack, uint64_t fp,
                         enum hs_slot slot, js_error **error)
{
    int64_t value = (int64_t)js_read_word(stack, hs_slot_address(vm, fp, slot), error);
    uint64_t pointer =
        value > -MAX_FRAME_SIZE && value < MAX_FRAME_SIZE ? fp + value * JS_WORD : (uint64_t)value;
    if (pointer - fp + MAX_FRAME_SIZE > 2 * (uint64_t)MAX_FRAME_SIZE)
        js_corrupt(error, "the interpreter frame at 0x%" PRIx64 " is damaged", fp);
    return pointer;
}

static enum hs_codelet_kind kind_from_name(const char *name)
{
    if (strstr(name, "method entry point"))
        return HS_METHOD_ENTRY_CODELET;
    return g_str_has_suffix(name, "return entry points") ||
                   g_str_has_prefix(name, "deoptimization entry points")
               ? HS_RETURN_CODELET
               : HS_BYTECODE_CODELET;
}

static GArray *read_codelets(struct hs_vm *vm, uint64_t at, uint64_t end, js_error **error)
{
    g_autoptr(GArray) codelets = g_array_new(false, false, sizeof(struct hs_codelet));
    while (at < end && codelets->len < MAX_CODELETS) {
        const char *name =
            js_peek_string(vm->target, hs_get(vm, at, HS_CODELET_NAME, error), error);
        if (!name)
            break;
        struct hs_codelet codelet = {{at, at + hs_get(vm, at, HS_CODELET_SIZE, error)},
                                     kind_from_name(name),
                                     js_arena_string(&vm->codelet_names, name),
                                     (int)hs_get_signed(vm, at, HS_CODELET_OPCODE, error)};
        g_array_append_val(codelets, codelet);
        at = codelet.range.end;
    }
    return *error ? nullptr : g_steal_pointer(&codelets);
}

static int compare_codelet_to_pc(gconstpointer element, gconstpointer key)
{
    const struct hs_codelet *codelet = element;
    uint64_t pc = *(const uint64_t *)key;
    return (codelet->range.start > pc) - (codelet->range.end <= pc);
}

const GArray *hs_codelets(struct hs_vm *vm, js_error **error)
{
    uint64_t queue = hs_get_static(vm, HS_INTERPRETER, error);
    uint64_t start = hs_get(vm, queue, HS_QUEUE_BUFFER, error);
    uint64_t end = start + hs_get(vm, queue, HS_QUEUE_END, error);
    if (*error)
        return nullptr;
    if (end != vm->codelets_end)
        g_clear_pointer(&vm->codelets, g_array_unref);
    if (!vm->codelets)
        vm->codelets = read_codelets(vm, start, end, error);
    vm->codelets_end = end;
    return vm->codelets;
}

const struct hs_codelet *hs_codelet_at(struct hs_vm *vm, uint64_t pc, js_error **error)
{
    guint index;
    if (hs_codelets(vm, error) &&
        g_array_binary_search(vm->codelets, &pc, compare_codelet_to_pc, &index))
        return &g_array_index(vm->codelets, struct hs_codelet, index);
    return nullptr;
}

enum hs_codelet_kind hs_codelet_kind(struct hs_vm *vm, uint64_t pc, js_error **error)
{
    const struct hs_codelet *codelet = hs_codelet_at(vm, pc, error);
    return codelet ? codelet->kind : HS_BYTECODE_CODELET;
}

static struct js_site *site_for(struct hs_vm *vm, const struct hs_method *method, int bci,
                                bool is_mid_bytecode, js_error **error)
{
    uint64_t key = (method->bytecode + bci) << 1 | is_mid_bytecode;
    struct hs_site *site = hs_cache_lookup_hot(vm, hs_caches(vm)->interpreter_sites, key);
    if (site)
        return &site->model;
    site = hs_single_scope_site(vm, method, bci);
    site->is_mid_bytecode = is_mid_bytecode;
    site->model.scopes->is_locking =
        bci >= 0 && js_read_u8(vm->target, method->bytecode + bci, error) == JS_OPCODE_MONITORENTER;
    hs_add_guests(vm, nullptr, site);
    return hs_cache_insert(hs_caches(vm)->interpreter_sites, key, site, error);
}

static bool has_monitors(const struct hs_vm *vm, struct js_target *stack, uint64_t fp)
{
    g_autoptr(js_error) ignored = nullptr;
    return hs_slot_pointer(vm, stack, fp, HS_SLOT_MONITORS, &ignored) <
           hs_slot_address(vm, fp, HS_SLOT_MONITORS);
}

/*
 * Checks the frame layout on an untested release, since most slot offsets are not exported. If the
 * constant pool cache is in the expected slot, no slot has been added or removed between the method
 * and the locals. The two slots below the locals are checked when they are used.
 */
static bool check_slots(const struct hs_vm *vm, struct js_target *stack, uint64_t fp,
                        const struct hs_method *method, js_error **error)
{
    uint64_t cache = hs_get(vm, method->links[HS_TO_POOL].value, HS_POOL_CACHE, error);
    uint64_t slot = hs_slot_address(vm, fp, HS_SLOT_POOL_CACHE);
    return (js_read_word(stack, slot, error) == cache &&
            hs_constant(vm, HS_SENDER_SP_SLOT, error) == vm->slots[HS_SLOT_SENDER_SP]) ||
           hs_fail_untested(vm, "interpreted frames", error);
}

bool hs_read_interpreter_frame(struct hs_vm *vm, struct js_registers *registers, uint64_t live_bcp,
                               struct js_frame *frame, js_error **error)
{
    struct js_target *stack = js_stack_target(&vm->runtime, frame->thread);
    uint64_t fp = registers->value[JS_FP];
    if (!js_registers_has(registers, JS_FP) || fp % JS_WORD ||
        fp - registers->value[JS_SP] > MAX_FRAME_SIZE)
        return js_corrupt(error, "the interpreter frame at 0x%" PRIx64 " has no frame pointer",
                          registers->value[JS_SP]);
    const struct hs_method *method =
        hs_method(vm, js_read_word(stack, hs_slot_address(vm, fp, HS_SLOT_METHOD), error), error);
    if (!method || (vm->layout.rules.is_untested && !check_slots(vm, stack, fp, method, error)))
        return false;

    uint64_t bci = live_bcp - method->bytecode;
    if (bci >= method->model.code_size) {
        /*
         * During a collection, JDK 8 stores the bytecode index in this slot instead of a pointer.
         */
        uint64_t saved = js_read_word(stack, hs_slot_address(vm, fp, HS_SLOT_BYTECODE), error);
        bci = saved <= UINT16_MAX && vm->layout.rules.saves_bytecode_index
                  ? saved
                  : saved - method->bytecode;
    }
    bool is_native = method->model.access & JS_ACCESS_NATIVE;
    if (!is_native && bci >= method->model.code_size)
        return js_corrupt(error, "the interpreter frame at 0x%" PRIx64 " is outside %s", fp,
                          method->model.full_name);
    js_registers_set(registers, vm->cpu->locals_register,
                     hs_slot_pointer(vm, stack, fp, HS_SLOT_LOCALS, error));
    frame->site = site_for(vm, method, is_native ? -1 : (int)bci, live_bcp != 0, error);
    frame->kind = JITSCOPE_FRAME_INTERPRETED;
    frame->is_pc_ambiguous = true;
    frame->has_monitors = has_monitors(vm, stack, fp);
    frame->base = hs_slot_address(vm, fp, HS_SLOT_FRAME_END);
    return !*error;
}

bool hs_interpreter_monitors(struct js_runtime *runtime, const struct js_frame *frame,
                             GArray *monitors, js_error **error)
{
    const struct hs_vm *vm = hs_vm_of(runtime);
    struct js_saved_register fp = {};
    js_frame_register(frame, JS_FP, &fp);
    uint64_t top = hs_slot_pointer(vm, vm->target, fp.value, HS_SLOT_MONITORS, error);
    uint64_t size = MAX(hs_sizeof(vm, HS_SIZEOF_LOCK, error), JS_WORD);
    for (uint64_t end = hs_slot_address(vm, fp.value, HS_SLOT_MONITORS);
         end > top && end - top >= size && !*error; end -= size) {
        struct js_location start = {
            .kind = JS_IN_MEMORY, .reg = JS_FP, .offset = (int64_t)(end - size - fp.value)};
        struct js_monitor monitor = {.owner = start, .lock = start};
        monitor.owner.offset = (int64_t)(start.offset + hs_offset(vm, HS_LOCK_OBJECT, error));
        monitor.lock.offset = (int64_t)(start.offset + hs_offset(vm, HS_LOCK_BASIC, error));
        g_array_append_val(monitors, monitor);
    }
    return !*error;
}
