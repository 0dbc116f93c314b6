/*
 * Labels the slots of a frame, lists the exception handlers that cover it, and names addresses. The
 * interpreter's slots mirror cpu/x86/frame_x86.hpp.
 */
#include "hotspot/code_cache.h"
#include "hotspot/explain.h"
#include "hotspot/gc/heap.h"
#include "hotspot/interpreter.h"
#include "hotspot/symbol.h"
#include "java/names.h"

static void label(struct hs_vm *vm, GArray *notes, uint64_t address, const char *text)
{
    js_note(&vm->runtime, notes, JITSCOPE_NOTE_SLOT, address, g_strdup(text));
}

static void label_interpreter_slots(struct hs_vm *vm, const struct js_frame *frame, GArray *notes,
                                    js_error **error)
{
    static const char *const names[HS_SLOT_COUNT] = {
        [HS_SLOT_SENDER_SP] = "caller's stack pointer",
        [HS_SLOT_LAST_SP] = "stack pointer at the last call",
        [HS_SLOT_METHOD] = "method",
        [HS_SLOT_MIRROR] = "class",
        [HS_SLOT_PROFILE] = "profile",
        [HS_SLOT_POOL_CACHE] = "constant pool cache",
        [HS_SLOT_LOCALS] = "pointer to the locals",
        [HS_SLOT_BYTECODE] = "bytecode pointer",
        [HS_SLOT_MONITORS] = "top of the monitors",
    };
    uint64_t fp = hs_fp_of_frame(vm, frame->base);
    for (enum hs_slot slot = HS_SLOT_SENDER_SP; slot < HS_SLOT_COUNT; slot++) {
        if (vm->slots[slot])
            label(vm, notes, hs_slot_address(vm, fp, slot), names[slot]);
    }
    if (frame->site->scopes->method->access & JS_ACCESS_NATIVE)
        return;
    uint64_t at = hs_slot_pointer(vm, vm->target, fp, HS_SLOT_MONITORS, error);
    for (int depth = 0; !*error && (at -= JS_WORD) >= frame->sp; depth++)
        js_note(&vm->runtime, notes, JITSCOPE_NOTE_SLOT, at, g_strdup_printf("operand %d", depth));
}

static void label_roots(struct hs_vm *vm, const struct js_frame *frame, uint64_t pc, GArray *notes,
                        js_error **error)
{
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(struct hs_oop_map_value));
    hs_list_roots(vm, (const struct hs_code *)frame->code, pc, roots, error);
    for (guint i = 0; i < roots->len; i++) {
        const struct hs_oop_map_value *root = &g_array_index(roots, struct hs_oop_map_value, i);
        js_note_location(
            &vm->runtime, notes, frame, &root->location,
            g_strdup_printf(root->kind == HS_SAVED_REGISTER ? "saved %s" : "GC root: %s",
                            hs_root_name(vm, root)));
    }
}

static const char *caught_class(struct hs_vm *vm, const struct hs_method *method, unsigned index,
                                js_error **error)
{
    if (!index)
        return "anything";
    uint64_t pool = hs_get(vm, method->const_method, HS_CONST_POOL, error);
    uint64_t entry = js_read_word(vm->target, hs_pool_slot(vm, pool, index, error), error);
    const char *name;
    if (!vm->layout.rules.pool_holds_klass_pointers)
        name = hs_pool_symbol(vm, pool, (uint16_t)(entry >> 16), error);
    else /* an odd entry is the tagged Symbol of an unresolved class */
        name =
            hs_symbol(vm, entry & 1 ? entry - 1 : hs_get(vm, entry, HS_KLASS_NAME, error), error);
    return js_class_name(&vm->runtime.epoch->arena, name);
}

/* Notes the handlers that cover SCOPE's bci. Returns whether one catches every exception. */
static bool note_handlers(struct hs_vm *vm, const struct js_scope *scope, GArray *notes,
                          js_error **error)
{
    struct hs_method *method = (struct hs_method *)scope->method;
    for (size_t i = 0;
         hs_method_load_body(vm, method, error) && i < method->model.body->handler_count; i++) {
        const struct js_handler *handler = &method->model.body->handlers[i];
        if (scope->position.bci < handler->start_bci || scope->position.bci >= handler->end_bci)
            continue;
        const char *caught = caught_class(vm, method, handler->catch_type, error);
        js_note(&vm->runtime, notes, JITSCOPE_NOTE_HANDLER, 0,
                g_strdup_printf("%s goes to %s, line %d, bci %d", caught, method->model.full_name,
                                js_method_line(&method->model, handler->handler_bci),
                                handler->handler_bci));
        if (!handler->catch_type || strcmp(caught, "java.lang.Throwable") == 0)
            return true;
    }
    return false;
}

bool hs_explain_frame(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                      js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct hs_site *site = (const struct hs_site *)frame->site;
    if (site && site->model.scopes->position.approximate) {
        js_note(runtime, notes, JITSCOPE_NOTE_FACT, 0,
                g_strdup("Between safepoints, the JVM does not say what a frame holds."));
        return true;
    }
    if (frame->kind == JITSCOPE_FRAME_INTERPRETED)
        label_interpreter_slots(vm, frame, notes, error);
    else
        label_roots(vm, frame, site && site->pc ? site->pc : frame->pc, notes, error);
    for (size_t i = 0; site && i < site->model.scope_count; i++) {
        if (note_handlers(vm, &site->model.scopes[i], notes, error))
            return !*error;
    }
    js_note(runtime, notes, JITSCOPE_NOTE_HANDLER, 0,
            g_strdup("anything else leaves the frame for its caller"));
    return !*error;
}

const char *hs_metadata_name(struct hs_vm *vm, uint64_t address)
{
    g_autoptr(js_error) not_a_class = nullptr;
    g_autoptr(js_error) not_a_method = nullptr;
    const struct hs_class *class = hs_class(vm, address, &not_a_class);
    const struct hs_method *method = class ? nullptr : hs_method(vm, address, &not_a_method);
    if (!class && !method)
        return nullptr;
    return js_arena_printf(&vm->runtime.epoch->arena, "%s %s", class ? "class" : "method",
                           class ? class->model.name : method->model.full_name);
}

const char *hs_explain_address(struct js_runtime *runtime, uint64_t address)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    g_autoptr(js_error) ignored = nullptr;
    const struct hs_codelet *codelet = hs_codelet_at(vm, address, &ignored);
    const char *name = codelet ? codelet->name : hs_metadata_name(vm, address);
    if (!name)
        return nullptr;
    return js_arena_printf(&runtime->epoch->arena,
                           codelet ? "the interpreter's code for %s" : "the JVM's record of %s",
                           name);
}
