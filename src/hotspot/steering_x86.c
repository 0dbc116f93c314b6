/* Mirrors interp_masm_x86.cpp and sharedRuntime_x86_64.cpp, in cpu/x86. */
#include "hotspot/steering.h"

#include "arch/x86.h"
#include "hotspot/code_cache.h"
#include "hotspot/interpreter.h"

enum { OPCODE = X86_RBX, CALLEE = X86_RBX, BYTECODE_POINTER = X86_R13 };

/* No opcode has this value, so a register that still holds it was not loaded again. */
constexpr uint64_t UNTOUCHED = 0x1000;

uint64_t hs_native_argument(const struct js_registers *registers, int index)
{
    return registers->value[index ? X86_RSI : X86_RDI];
}

uint64_t hs_bytecode_pointer(const struct js_registers *registers)
{
    return registers->value[BYTECODE_POINTER];
}

static enum js_verdict observe_dispatch(void *address, const struct js_lookahead *state,
                                        const struct js_event *event)
{
    if (event->kind == JS_EVENT_CALL || !js_registers_has(&state->registers, OPCODE) ||
        state->registers.value[OPCODE] != UNTOUCHED)
        return JS_ABANDON_PATH;
    if (event->kind != JS_EVENT_LEAVE || !event->is_through_table)
        return JS_CONTINUE;
    /* The look-ahead does not follow the `inc` that passes an instruction of one byte. */
    uint64_t *pointer = address;
    bool is_known = js_registers_has(&state->registers, BYTECODE_POINTER);
    *pointer = is_known ? hs_bytecode_pointer(&state->registers) : *pointer + 1;
    return JS_FOUND;
}

uint64_t hs_dispatched_opcode(struct hs_vm *vm, const struct js_registers *registers)
{
    g_autoptr(js_error) error = nullptr;
    const struct hs_codelet *codelet = hs_codelet_at(vm, registers->value[JS_PC], &error);
    if (!codelet || g_str_has_prefix(codelet->name, "safepoint"))
        return 0;
    uint64_t address = hs_bytecode_pointer(registers);
    struct js_registers marked = *registers;
    marked.value[OPCODE] = UNTOUCHED;
    bool is_dispatch = x86_look_ahead(&vm->target->memory, &marked, codelet->range.start,
                                      codelet->range.end, observe_dispatch, &address);
    return is_dispatch ? address : 0;
}

/* Only JDK 8 has UseFastAccessorMethods and UseFastEmptyMethods. */
bool hs_has_fast_entry(const struct hs_vm *vm, uint64_t method)
{
    constexpr int32_t NORMAL_START =
        0x08538B48; /* mov rdx, [rbx + 8], which loads the ConstMethod */
    g_autoptr(js_error) error = nullptr;
    uint64_t entry =
        vm->layout.release == 8 ? hs_get(vm, method, HS_METHOD_INTERPRETER_ENTRY, &error) : 0;
    return entry && js_read_i32(vm->target, entry, &error) != NORMAL_START;
}

/*
 * The c2i adapter follows the i2c adapter, and starts with the check of an inline cache. That check
 * ends in a branch into the adapter and a jump to the miss stub. The entry comes right after them.
 */
static uint64_t adapter_after(struct hs_vm *vm, const struct hs_code *blob, uint64_t i2c)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct js_branch));
    JS_DECODE(vm->target, list_branches, i2c, blob->model.end, list);
    const struct js_branch *branches = (const struct js_branch *)list->data;
    bool is_past_i2c = false;
    for (guint i = 0; i + 1 < list->len; i++) {
        const struct js_branch *skip = &branches[i];
        const struct js_branch *miss = &branches[i + 1];
        is_past_i2c |= skip->kind == JS_JUMP && !skip->target;
        if (is_past_i2c && skip->kind == JS_CONDITIONAL_JUMP && miss->kind == JS_JUMP &&
            miss->pc == skip->next && skip->target > miss->next && skip->target < blob->model.end &&
            miss->target && !hs_range_has((struct js_range){i2c, blob->model.end}, miss->target))
            return miss->next;
    }
    return 0;
}

uint64_t hs_interpreter_adapter(struct hs_vm *vm, uint64_t method)
{
    g_autoptr(js_error) error = nullptr;
    /* These JVMs have several c2i adapters for one method, or may have. */
    if (vm->flags.passes_fields || vm->layout.rules.is_untested)
        return 0;
    /* While a method has code, the interpreter calls it through its i2c adapter. */
    uint64_t entry = hs_get(vm, method, HS_METHOD_FROM_INTERPRETED, &error);
    const struct hs_code *code =
        hs_owns(&vm->runtime, entry) ? hs_code_at(vm, entry, &error) : nullptr;
    if (code && code->kind == HS_CALL_ADAPTERS)
        return adapter_after(vm, code, entry);
    /* While it has none, compiled code calls its c2i adapter, or a CDS trampoline to that. */
    entry = hs_get(vm, method, HS_METHOD_FROM_COMPILED, &error);
    code = hs_owns(&vm->runtime, entry) ? hs_code_at(vm, entry, &error) : nullptr;
    return error || (code && code->kind != HS_CALL_ADAPTERS) ? 0 : entry;
}

void hs_divert_call(struct js_registers *registers, uint64_t method, uint64_t adapter)
{
    registers->value[CALLEE] = method;
    registers->value[JS_PC] = adapter;
}

void hs_refuse_osr(struct hs_vm *vm, struct js_registers *registers)
{
    /* A linker may have given the call a prefix, so its size varies. */
    uint64_t callee;
    uint64_t next = JS_DECODE(vm->target, call_at, registers->value[JS_PC], &callee);
    if (!next)
        return;
    registers->value[X86_RAX] = 0;
    registers->value[JS_PC] = next;
}

bool hs_is_reached_only_by_return(struct hs_vm *vm, uint64_t pc)
{
    /* From JDK 19 on, this nop follows each call, and any label comes after it. */
    constexpr int32_t POST_CALL_NOP = 0x00841F0F;
    g_autoptr(js_error) error = nullptr;
    if (js_read_i32(vm->target, pc, &error) == POST_CALL_NOP)
        return true;
    const struct hs_pc_info *pc_info = hs_pc_info_at(vm, pc, &error);
    return pc_info && hs_site_holds_on_every_path(vm, pc_info, pc);
}

/* frame::deoptimize does the same, by changing the address that the frame is returned to. */
bool hs_deoptimize_frame(struct hs_vm *vm, const struct hs_code *code,
                         struct js_registers *registers, js_error **error)
{
    int64_t offset = code->original_pc_offset;
    uint64_t handler = code->deopt_handlers[0];
    if (offset < 0 || offset + JS_WORD > code->model.frame_size || code->needs_stack_repair ||
        vm->layout.rules.is_untested || handler <= code->model.start || handler >= code->model.end)
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "its frame has an unknown layout");
    if (!js_write(vm->target, registers->value[JS_SP] + offset, &registers->value[JS_PC], JS_WORD,
                  error))
        return false;
    registers->value[JS_PC] = handler;
    return true;
}
