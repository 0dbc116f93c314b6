/* Emulates x86-64 instructions for the look-ahead: see arch/lookahead.h. */
#include "arch/decode_x86.h"
#include "base/arena.h"

constexpr int MAX_INSTRUCTIONS = 20000;

struct untried_branch {
    struct js_registers registers;
    js_register_set call_results;
    guint store_count;
};

struct emulator {
    struct js_lookahead state;
    uint64_t start, end;
    js_observer *observer;
    void *context;
    GArray *untried;
    GHashTable *branches_seen;
    uint64_t unknown_sp_count;
    struct x86_instruction current;
};

static const struct js_word unknown = {};

static struct js_word known(uint64_t value)
{
    return (struct js_word){true, value, 0};
}

static struct js_word get_register(const struct emulator *emu, int number)
{
    const struct js_registers *registers = &emu->state.registers;
    if (number == JS_NO_REGISTER || !js_registers_has(registers, number))
        return unknown;
    return (struct js_word){true, registers->value[number], registers->saved_at[number]};
}

static void set_register(struct emulator *emu, int number, struct js_word word)
{
    if (number == JS_NO_REGISTER)
        return;
    /*
     * An unknown stack pointer gets a made-up value, far from any earlier one, so that a later pop
     * still finds what was pushed.
     */
    if (number == JS_SP && !word.known)
        word = known(JS_UNKNOWN_SP_BASE + ++emu->unknown_sp_count * UINT32_MAX * 16);
    js_registers_assign(&emu->state.registers, number, word);
    emu->state.call_results &= ~JS_REGISTER_BIT(number);
}

static void store(struct emulator *emu, struct js_word address, uint64_t size, struct js_word word)
{
    struct js_store entry = {address.value, size, word};
    if (address.known)
        g_array_append_val(emu->state.stores, entry);
}

static struct js_word address_register(const struct emulator *emu, ZydisRegister reg)
{
    if (reg == ZYDIS_REGISTER_NONE)
        return known(0);
    if (reg == ZYDIS_REGISTER_RIP)
        return known(emu->current.next);
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? get_register(emu, x86_register(reg))
                                                              : unknown;
}

static struct js_word address_of(const struct emulator *emu, const ZydisDecodedOperand *operand)
{
    struct js_word base = address_register(emu, operand->mem.base);
    struct js_word index = address_register(emu, operand->mem.index);
    if (!base.known || !index.known || operand->mem.segment == ZYDIS_REGISTER_FS)
        return unknown;
    return known(base.value + index.value * operand->mem.scale + operand->mem.disp.value);
}

static int full_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64
               ? x86_register(operand->reg.value)
               : JS_NO_REGISTER;
}

static struct js_word read_operand(const struct emulator *emu, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return known(operand->imm.value.u);
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->size != 64)
        return get_register(emu, full_register(operand));
    struct js_word address = address_of(emu, operand);
    return address.known ? js_lookahead_read(&emu->state, address.value) : unknown;
}

static void write_operand(struct emulator *emu, const ZydisDecodedOperand *operand,
                          struct js_word word)
{
    if (operand->size != 64)
        word = unknown;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        set_register(emu, x86_register(operand->reg.value), word);
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(emu, address_of(emu, operand), operand->size / 8, word);
}

static void push(struct emulator *emu, struct js_word word)
{
    set_register(emu, JS_SP, known(get_register(emu, JS_SP).value - JS_WORD));
    store(emu, get_register(emu, JS_SP), JS_WORD, word);
}

static struct js_word pop(struct emulator *emu)
{
    struct js_word sp = get_register(emu, JS_SP);
    set_register(emu, JS_SP, known(sp.value + JS_WORD));
    return js_lookahead_read(&emu->state, sp.value);
}

static enum js_verdict notify(const struct emulator *emu, struct js_event event)
{
    return emu->observer(emu->context, &emu->state, &event);
}

static enum js_verdict notify_end_of_path(const struct emulator *emu, struct js_event event)
{
    return notify(emu, event) == JS_FOUND ? JS_FOUND : JS_ABANDON_PATH;
}

static enum js_verdict move(struct emulator *emu)
{
    const ZydisDecodedOperand *to = &emu->current.operands[0];
    const ZydisDecodedOperand *from = &emu->current.operands[1];
    bool is_store = to->type == ZYDIS_OPERAND_TYPE_MEMORY;
    bool is_load = from->type == ZYDIS_OPERAND_TYPE_MEMORY;
    struct js_word address = is_store || is_load ? address_of(emu, is_store ? to : from) : unknown;
    int source = full_register(from);
    bool is_call_result =
        source != JS_NO_REGISTER && emu->state.call_results & JS_REGISTER_BIT(source);

    write_operand(emu, to, read_operand(emu, from));
    if (is_call_result && full_register(to) != JS_NO_REGISTER)
        emu->state.call_results |= JS_REGISTER_BIT(full_register(to));
    if (!address.known)
        return JS_CONTINUE;
    return notify(emu, (struct js_event){.kind = is_store ? JS_EVENT_STORE : JS_EVENT_LOAD,
                                         .address = address.value,
                                         .reg = full_register(is_store ? from : to)});
}

static void arithmetic(struct emulator *emu)
{
    struct js_word left = read_operand(emu, &emu->current.operands[0]);
    struct js_word right = read_operand(emu, &emu->current.operands[1]);
    /*
     * A memory fence is a locked add of 0 to the stack. In a leaf it may touch half of the return
     * address, which must not become unknown.
     */
    if (emu->current.decoded.mnemonic == ZYDIS_MNEMONIC_ADD && right.known && !right.value &&
        emu->current.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
        return;
    uint64_t result = left.value & right.value;
    if (emu->current.decoded.mnemonic == ZYDIS_MNEMONIC_ADD)
        result = left.value + right.value;
    else if (emu->current.decoded.mnemonic == ZYDIS_MNEMONIC_SUB)
        result = left.value - right.value;
    write_operand(emu, &emu->current.operands[0],
                  left.known && right.known ? known(result) : unknown);
}

static void clobber_outputs(struct emulator *emu)
{
    for (unsigned i = 0; i < emu->current.decoded.operand_count; i++) {
        if (emu->current.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            write_operand(emu, &emu->current.operands[i], unknown);
    }
    /* These instructions restore the vector registers, but do not list them as operands. */
    if (emu->current.decoded.mnemonic == ZYDIS_MNEMONIC_FXRSTOR64 ||
        emu->current.decoded.mnemonic == ZYDIS_MNEMONIC_FXRSTOR)
        emu->state.registers.known &= JS_REGISTER_BIT(X86_XMM0) - 1;
}

static enum js_verdict call(struct emulator *emu)
{
    /* A call to the next instruction only pushes the pc. */
    if (x86_direct_target(&emu->current) == emu->current.next) {
        push(emu, known(emu->current.next));
        return JS_CONTINUE;
    }
    enum js_verdict verdict =
        notify(emu, (struct js_event){.kind = JS_EVENT_CALL, .address = emu->current.next});
    if (verdict == JS_CONTINUE_PRESERVING)
        return JS_CONTINUE;
    emu->state.registers.known &=
        X86_CALLEE_SAVED | JS_REGISTER_BIT(JS_SP) | JS_REGISTER_BIT(JS_PC);
    emu->state.call_results =
        (emu->state.call_results & X86_CALLEE_SAVED) | JS_REGISTER_BIT(X86_RAX);
    return verdict;
}

static bool is_inside(const struct emulator *emu, uint64_t pc)
{
    return pc >= emu->start && pc < emu->end;
}

static bool is_first_visit(struct emulator *emu)
{
    return g_hash_table_add(emu->branches_seen, js_key(emu->current.address));
}

static enum js_verdict jump(struct emulator *emu)
{
    uint64_t target = x86_direct_target(&emu->current);
    if (target) {
        set_register(emu, JS_PC, known(target));
        return is_first_visit(emu) ? JS_CONTINUE : JS_ABANDON_PATH;
    }
    const ZydisDecodedOperand *pointer = &emu->current.operands[0];
    struct js_word word = read_operand(emu, pointer);
    return notify_end_of_path(
        emu, (struct js_event){.kind = JS_EVENT_LEAVE,
                               .address = word.known ? word.value : 0,
                               .reg = full_register(pointer),
                               .is_indirect = true,
                               .is_through_table = pointer->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                                                   pointer->mem.index != ZYDIS_REGISTER_NONE});
}

static enum js_verdict branch(struct emulator *emu)
{
    if (!is_first_visit(emu))
        return JS_ABANDON_PATH;
    if (notify(emu, (struct js_event){.kind = JS_EVENT_BRANCH, .address = emu->current.next}) ==
        JS_FOUND)
        return JS_FOUND;
    struct untried_branch taken = {emu->state.registers, emu->state.call_results,
                                   emu->state.stores->len};
    js_registers_set(&taken.registers, JS_PC, x86_direct_target(&emu->current));
    g_array_append_val(emu->untried, taken);
    return JS_CONTINUE;
}

static enum js_verdict execute(struct emulator *emu)
{
    const ZydisDecodedOperand *first = &emu->current.operands[0];
    switch (emu->current.decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return move(emu);
    case ZYDIS_MNEMONIC_LEA:
        write_operand(emu, first, address_of(emu, &emu->current.operands[1]));
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
        arithmetic(emu);
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        push(emu, first->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ? unknown
                                                                       : read_operand(emu, first));
        break;
    case ZYDIS_MNEMONIC_POP:
        write_operand(emu, first, pop(emu));
        break;
    case ZYDIS_MNEMONIC_POPFQ:
        pop(emu);
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        set_register(emu, JS_SP, get_register(emu, JS_FP));
        set_register(emu, JS_FP, pop(emu));
        break;
    case ZYDIS_MNEMONIC_CALL:
        return call(emu);
    case ZYDIS_MNEMONIC_RET:
        set_register(emu, JS_PC, pop(emu));
        return notify_end_of_path(emu, (struct js_event){.kind = JS_EVENT_RETURN});
    case ZYDIS_MNEMONIC_JMP:
        return jump(emu);
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return JS_ABANDON_PATH;
    default:
        if (emu->current.decoded.meta.category == ZYDIS_CATEGORY_COND_BR)
            return branch(emu);
        clobber_outputs(emu);
    }
    return JS_CONTINUE;
}

static enum js_verdict step(struct emulator *emu)
{
    uint64_t pc = emu->state.registers.value[JS_PC];
    if (!is_inside(emu, pc))
        return notify_end_of_path(
            emu, (struct js_event){.kind = JS_EVENT_LEAVE, .address = pc, .reg = JS_NO_REGISTER});
    if (!x86_decode(emu->state.memory, pc, &emu->current))
        return JS_ABANDON_PATH;
    set_register(emu, JS_PC, known(emu->current.next));
    return execute(emu);
}

static bool backtrack(struct emulator *emu)
{
    if (emu->untried->len == 0)
        return false;
    guint last = emu->untried->len - 1;
    const struct untried_branch *branch = &g_array_index(emu->untried, struct untried_branch, last);
    emu->state.registers = branch->registers;
    emu->state.call_results = branch->call_results;
    g_array_set_size(emu->state.stores, branch->store_count);
    g_array_set_size(emu->untried, last);
    return true;
}

bool x86_look_ahead(const struct js_memory *memory, const struct js_registers *registers,
                    uint64_t start, uint64_t end, js_observer *observer, void *context)
{
    g_autoptr(GArray) stores = g_array_new(false, false, sizeof(struct js_store));
    g_autoptr(GArray) untried = g_array_new(false, false, sizeof(struct untried_branch));
    g_autoptr(GHashTable) branches_seen = g_hash_table_new(nullptr, nullptr);
    struct emulator emu = {.state = {.registers = *registers, .memory = memory, .stores = stores},
                           .start = start,
                           .end = end,
                           .observer = observer,
                           .context = context,
                           .untried = untried,
                           .branches_seen = branches_seen};
    /* After native frames rax is unknown, but it will hold the result of the native call. */
    if (!js_registers_has(registers, X86_RAX))
        emu.state.call_results = JS_REGISTER_BIT(X86_RAX);
    for (int count = 0; count < MAX_INSTRUCTIONS; count++) {
        enum js_verdict verdict = step(&emu);
        if (verdict == JS_FOUND)
            return true;
        if (verdict == JS_ABANDON_PATH && !backtrack(&emu))
            break;
    }
    return false;
}
