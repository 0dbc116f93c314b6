/* Runs x86-64 instructions for the look-ahead. */
#include "arch/decode_x86.h"
#include "base/arena.h"

constexpr int MAX_INSTRUCTIONS = 20000;

struct untried_branch {
    struct js_registers registers;
    js_register_set call_results;
    guint store_count;
};

struct run {
    struct js_lookahead state;
    uint64_t start, end;
    js_observer *observer;
    void *context;
    GArray *untried;
    GHashTable *branches_seen;
    uint64_t lost_stacks;
    struct x86_instruction now;
};

static const struct js_word unknown = {};

static struct js_word known(uint64_t value)
{
    return (struct js_word){true, value, 0};
}

static struct js_word get(const struct run *run, int number)
{
    const struct js_registers *registers = &run->state.registers;
    if (number == JS_NO_REGISTER || !js_registers_has(registers, number))
        return unknown;
    return (struct js_word){true, registers->value[number], registers->saved_at[number]};
}

static void set(struct run *run, int number, struct js_word word)
{
    if (number == JS_NO_REGISTER)
        return;
    /* Code that has moved the stack by an unknown amount still gets back what it pushes. */
    if (number == JS_SP && !word.known)
        word = known(JS_UNKNOWN_SP_BASE + ++run->lost_stacks * UINT32_MAX * 16);
    js_registers_assign(&run->state.registers, number, word);
    run->state.call_results &= ~JS_REGISTER_BIT(number);
}

static void store(struct run *run, struct js_word address, uint64_t size, struct js_word word)
{
    struct js_store entry = {address.value, size, word};
    if (address.known)
        g_array_append_val(run->state.stores, entry);
}

static struct js_word address_part(const struct run *run, ZydisRegister reg)
{
    if (reg == ZYDIS_REGISTER_NONE)
        return known(0);
    if (reg == ZYDIS_REGISTER_RIP)
        return known(run->now.next);
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? get(run, x86_register(reg))
                                                              : unknown;
}

static struct js_word address_of(const struct run *run, const ZydisDecodedOperand *operand)
{
    struct js_word base = address_part(run, operand->mem.base);
    struct js_word index = address_part(run, operand->mem.index);
    if (!base.known || !index.known || operand->mem.segment == ZYDIS_REGISTER_FS)
        return unknown;
    return known(base.value + index.value * operand->mem.scale + operand->mem.disp.value);
}

static int whole_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64
               ? x86_register(operand->reg.value)
               : JS_NO_REGISTER;
}

static struct js_word read_operand(const struct run *run, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return known(operand->imm.value.u);
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->size != 64)
        return get(run, whole_register(operand));
    struct js_word address = address_of(run, operand);
    return address.known ? js_lookahead_read(&run->state, address.value) : unknown;
}

static void write_operand(struct run *run, const ZydisDecodedOperand *operand, struct js_word word)
{
    if (operand->size != 64)
        word = unknown;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        set(run, x86_register(operand->reg.value), word);
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(run, address_of(run, operand), operand->size / 8, word);
}

static void push(struct run *run, struct js_word word)
{
    set(run, JS_SP, known(get(run, JS_SP).value - JS_WORD));
    store(run, get(run, JS_SP), JS_WORD, word);
}

static struct js_word pop(struct run *run)
{
    struct js_word sp = get(run, JS_SP);
    set(run, JS_SP, known(sp.value + JS_WORD));
    return js_lookahead_read(&run->state, sp.value);
}

static enum js_verdict tell(const struct run *run, struct js_event event)
{
    return run->observer(run->context, &run->state, &event);
}

static enum js_verdict tell_end_of_path(const struct run *run, struct js_event event)
{
    return tell(run, event) == JS_ARRIVED ? JS_ARRIVED : JS_WRONG_WAY;
}

static enum js_verdict move(struct run *run)
{
    const ZydisDecodedOperand *to = &run->now.operands[0];
    const ZydisDecodedOperand *from = &run->now.operands[1];
    bool is_store = to->type == ZYDIS_OPERAND_TYPE_MEMORY;
    bool is_load = from->type == ZYDIS_OPERAND_TYPE_MEMORY;
    struct js_word address = is_store || is_load ? address_of(run, is_store ? to : from) : unknown;
    int source = whole_register(from);
    bool is_call_result =
        source != JS_NO_REGISTER && run->state.call_results & JS_REGISTER_BIT(source);

    write_operand(run, to, read_operand(run, from));
    if (is_call_result && whole_register(to) != JS_NO_REGISTER)
        run->state.call_results |= JS_REGISTER_BIT(whole_register(to));
    if (!address.known)
        return JS_GO_ON;
    return tell(run, (struct js_event){.kind = is_store ? JS_EVENT_STORE : JS_EVENT_LOAD,
                                       .address = address.value,
                                       .reg = whole_register(is_store ? from : to)});
}

static void calculate(struct run *run)
{
    struct js_word left = read_operand(run, &run->now.operands[0]);
    struct js_word right = read_operand(run, &run->now.operands[1]);
    /* A fence adds 0 to the top of the stack, which in a leaf is half of the return address. */
    if (run->now.decoded.mnemonic == ZYDIS_MNEMONIC_ADD && right.known && !right.value &&
        run->now.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
        return;
    uint64_t result = left.value & right.value;
    if (run->now.decoded.mnemonic == ZYDIS_MNEMONIC_ADD)
        result = left.value + right.value;
    else if (run->now.decoded.mnemonic == ZYDIS_MNEMONIC_SUB)
        result = left.value - right.value;
    write_operand(run, &run->now.operands[0], left.known && right.known ? known(result) : unknown);
}

static void forget_results(struct run *run)
{
    for (unsigned i = 0; i < run->now.decoded.operand_count; i++) {
        if (run->now.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            write_operand(run, &run->now.operands[i], unknown);
    }
    /* These restore the vector registers without naming them. */
    if (run->now.decoded.mnemonic == ZYDIS_MNEMONIC_FXRSTOR64 ||
        run->now.decoded.mnemonic == ZYDIS_MNEMONIC_FXRSTOR)
        run->state.registers.known &= JS_REGISTER_BIT(X86_XMM0) - 1;
}

static enum js_verdict call(struct run *run)
{
    if (x86_direct_target(&run->now) == run->now.next) {
        push(run, known(run->now.next));
        return JS_GO_ON;
    }
    enum js_verdict verdict =
        tell(run, (struct js_event){.kind = JS_EVENT_CALL, .address = run->now.next});
    if (verdict == JS_GO_ON_UNCHANGED)
        return JS_GO_ON;
    run->state.registers.known &=
        X86_CALLEE_SAVED | JS_REGISTER_BIT(JS_SP) | JS_REGISTER_BIT(JS_PC);
    run->state.call_results =
        (run->state.call_results & X86_CALLEE_SAVED) | JS_REGISTER_BIT(X86_RAX);
    return verdict;
}

static bool is_inside(const struct run *run, uint64_t pc)
{
    return pc >= run->start && pc < run->end;
}

static bool is_first_visit(struct run *run)
{
    return g_hash_table_add(run->branches_seen, js_key(run->now.address));
}

static enum js_verdict jump(struct run *run)
{
    uint64_t target = x86_direct_target(&run->now);
    if (target) {
        set(run, JS_PC, known(target));
        return is_first_visit(run) ? JS_GO_ON : JS_WRONG_WAY;
    }
    const ZydisDecodedOperand *pointer = &run->now.operands[0];
    struct js_word word = read_operand(run, pointer);
    return tell_end_of_path(
        run, (struct js_event){.kind = JS_EVENT_LEAVE,
                               .address = word.known ? word.value : 0,
                               .reg = whole_register(pointer),
                               .is_indirect = true,
                               .is_through_table = pointer->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                                                   pointer->mem.index != ZYDIS_REGISTER_NONE});
}

static enum js_verdict branch(struct run *run)
{
    if (!is_first_visit(run))
        return JS_WRONG_WAY;
    if (tell(run, (struct js_event){.kind = JS_EVENT_BRANCH, .address = run->now.next}) ==
        JS_ARRIVED)
        return JS_ARRIVED;
    struct untried_branch taken = {run->state.registers, run->state.call_results,
                                   run->state.stores->len};
    js_registers_set(&taken.registers, JS_PC, x86_direct_target(&run->now));
    g_array_append_val(run->untried, taken);
    return JS_GO_ON;
}

static enum js_verdict execute(struct run *run)
{
    const ZydisDecodedOperand *first = &run->now.operands[0];
    switch (run->now.decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return move(run);
    case ZYDIS_MNEMONIC_LEA:
        write_operand(run, first, address_of(run, &run->now.operands[1]));
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
        calculate(run);
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        push(run, first->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN ? unknown
                                                                       : read_operand(run, first));
        break;
    case ZYDIS_MNEMONIC_POP:
        write_operand(run, first, pop(run));
        break;
    case ZYDIS_MNEMONIC_POPFQ:
        pop(run);
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        set(run, JS_SP, get(run, JS_FP));
        set(run, JS_FP, pop(run));
        break;
    case ZYDIS_MNEMONIC_CALL:
        return call(run);
    case ZYDIS_MNEMONIC_RET:
        set(run, JS_PC, pop(run));
        return tell_end_of_path(run, (struct js_event){.kind = JS_EVENT_RETURN});
    case ZYDIS_MNEMONIC_JMP:
        return jump(run);
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return JS_WRONG_WAY;
    default:
        if (run->now.decoded.meta.category == ZYDIS_CATEGORY_COND_BR)
            return branch(run);
        forget_results(run);
    }
    return JS_GO_ON;
}

static enum js_verdict step(struct run *run)
{
    uint64_t pc = run->state.registers.value[JS_PC];
    if (!is_inside(run, pc))
        return tell_end_of_path(
            run, (struct js_event){.kind = JS_EVENT_LEAVE, .address = pc, .reg = JS_NO_REGISTER});
    if (!x86_decode(run->state.memory, pc, &run->now))
        return JS_WRONG_WAY;
    set(run, JS_PC, known(run->now.next));
    return execute(run);
}

static bool backtrack(struct run *run)
{
    if (run->untried->len == 0)
        return false;
    guint last = run->untried->len - 1;
    const struct untried_branch *branch = &g_array_index(run->untried, struct untried_branch, last);
    run->state.registers = branch->registers;
    run->state.call_results = branch->call_results;
    g_array_set_size(run->state.stores, branch->store_count);
    g_array_set_size(run->untried, last);
    return true;
}

bool x86_look_ahead(const struct js_memory *memory, const struct js_registers *registers,
                    uint64_t start, uint64_t end, js_observer *observer, void *context)
{
    g_autoptr(GArray) stores = g_array_new(false, false, sizeof(struct js_store));
    g_autoptr(GArray) untried = g_array_new(false, false, sizeof(struct untried_branch));
    g_autoptr(GHashTable) branches_seen = g_hash_table_new(nullptr, nullptr);
    struct run run = {.state = {.registers = *registers, .memory = memory, .stores = stores},
                      .start = start,
                      .end = end,
                      .observer = observer,
                      .context = context,
                      .untried = untried,
                      .branches_seen = branches_seen};
    /* A walk that comes back from native code does not know what that code will return. */
    if (!js_registers_has(registers, X86_RAX))
        run.state.call_results = JS_REGISTER_BIT(X86_RAX);
    for (int count = 0; count < MAX_INSTRUCTIONS; count++) {
        enum js_verdict verdict = step(&run);
        if (verdict == JS_ARRIVED)
            return true;
        if (verdict == JS_WRONG_WAY && !backtrack(&run))
            break;
    }
    return false;
}
