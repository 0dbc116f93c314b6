/* Operands always live in the frame, and every value moves through rax. Branches go backwards. */
#include "jit.h"

#include <stdlib.h>
#include <string.h>

#include "opcodes.h"

enum { OPERANDS = 16, SPILL = -248, THIS_COPY = -256, GC_REGISTERS = -528, GC_DEPTH = -532 };
enum { GC_LOCALS = GC_DEPTH - 4, LOAD = 0x8B, STORE = 0x89, LEA = 0x8D };

static const int integer_arguments[] = {RDI, RSI, RDX, RCX, R8, R9};
/* In the order of JET's numbers, which are the second column. */
static const int callee_saved[][2] = {{RBX, 1},  {R12, 10}, {R13, 11},
                                      {R14, 12}, {R15, 13}, {RBP, 14}};

struct argument {
    char type;
    int slot, reg, stack_word; /* REG is 0 for one on the stack */
};

struct job {
    struct compiler *compiler;
    struct method *method;
    int registers[MAX_SLOTS], homes[MAX_SLOTS];
    int in_slots, size, gc_arguments, gc_operands, operand0;
    uint32_t saved, counters[4], counter_count;
    char operands[OPERANDS]; /* their types; the second half of a long or double has 0 */
    int depth;
};

static void put(uint8_t **at, uint64_t value, size_t size)
{
    memcpy(*at, &value, size);
    *at += size;
}

static void emit(struct job *job, uint64_t value, size_t size)
{
    put(&job->compiler->next, value, size);
}

static void emit_opcode(struct job *job, bool is_wide, int opcode, int reg, int other)
{
    emit(job, 0x40 | is_wide << 3 | (reg & 8) >> 1 | other >> 3, 1);
    emit(job, opcode, opcode > 0xFF ? 2 : 1);
}

static void on_memory(struct job *job, bool is_wide, int opcode, int reg, int base, int offset)
{
    emit_opcode(job, is_wide, opcode, reg, base);
    emit(job, 0x80 | (reg & 7) << 3 | base, 1);
    if (base == RSP)
        emit(job, 0x24, 1);
    emit(job, offset, 4);
}

/* One of the two is rax. */
static void move(struct job *job, int to, int from)
{
    int other = to | from;
    if (other >= XMM) {
        emit(job, 0x66, 1);
        emit_opcode(job, true, to ? 0x6E0F : 0x7E0F, other - XMM, RAX);
    } else {
        emit_opcode(job, true, to ? LOAD : STORE, other, RAX);
    }
    emit(job, 0xC0 | (other & 7) << 3, 1);
}

static void load_constant(struct job *job, uint64_t bits)
{
    emit(job, 0xB848, 2);
    emit(job, bits, 8);
}

static void grow_stack(struct job *job, int size)
{
    emit(job, size < 0 ? 0xC48148 : 0xEC8148, 3);
    emit(job, abs(size), 4);
}

static void set_map(struct job *job, int offset, uint32_t bits)
{
    on_memory(job, false, 0xC7, 0, RBP, offset);
    emit(job, bits, 4);
}

static int slots_of(char type)
{
    return type == 'J' || type == 'D' ? 2 : 1;
}

static bool is_wide(char type)
{
    return type != 'I' && type != 'F';
}

static int list_arguments(const char *descriptor, bool is_static, struct argument *arguments)
{
    int count = 0, slot = 0, integers = 0, reals = 0, words = 0;
    for (const char *at = descriptor + is_static; *at != ')'; at++, count++) {
        char type = (char)(*at == '(' ? 'L' : *at); /* the parenthesis stands for `this` */
        at = *at == 'L' ? strchr(at, ';') : at;
        int reg = type == 'F' || type == 'D' ? XMM + reals++ : 0;
        reg = !reg && integers < 6 ? integer_arguments[integers++] : reg;
        arguments[count] = (struct argument){type, slot, reg, reg ? 0 : words++};
        slot += slots_of(type);
    }
    arguments[count] = (struct argument){.slot = slot, .stack_word = words};
    return count;
}

static int jet_number(int reg)
{
    for (size_t i = 0;; i++) {
        if (callee_saved[i][0] == reg)
            return callee_saved[i][1];
    }
}

static void load_local(struct job *job, int slot)
{
    if (job->registers[slot])
        move(job, RAX, job->registers[slot]);
    else
        on_memory(job, true, LOAD, RAX, RBP, job->homes[slot]);
}

static void store_local(struct job *job, int slot, char type)
{
    int reg = job->registers[slot];
    int home = job->homes[slot];
    if (reg)
        move(job, reg, RAX);
    else
        on_memory(job, is_wide(type), STORE, RAX, RBP, home);
    if (type != 'L')
        return;
    on_memory(job, false, 0x81, 1, RBP,
              reg        ? GC_REGISTERS
              : home > 0 ? job->gc_arguments
                         : GC_LOCALS);
    emit(job, 1 << (reg ? jet_number(reg) : home > 0 ? home / 8 - 1 : slot), 4);
}

static void push(struct job *job, char type)
{
    on_memory(job, true, STORE, RAX, RBP, job->operand0 - 8 * job->depth);
    job->operands[job->depth++] = type;
    if (slots_of(type) == 2)
        job->operands[job->depth++] = 0;
}

static void pop(struct job *job, char type)
{
    job->depth -= slots_of(type);
    on_memory(job, true, LOAD, RAX, RBP, job->operand0 - 8 * job->depth);
}

static void transfer_saved(struct job *job, int opcode)
{
    for (size_t i = 0; i < sizeof callee_saved / sizeof *callee_saved; i++) {
        if (job->saved >> callee_saved[i][1] & 1)
            on_memory(job, true, opcode, callee_saved[i][0], RSP,
                      job->size + SPILL + 8 * callee_saved[i][1]);
    }
}

static void lay_out(struct job *job, const struct argument *arguments, int count)
{
    int locals = job->method->entry.max_locals;
    job->in_slots = arguments[count].slot;
    job->gc_arguments = GC_DEPTH - 4 * (locals > 0) - 4 * (job->in_slots > 0);
    job->gc_operands = job->gc_arguments - 4;
    int local0 = job->gc_operands - 8 * locals;
    job->operand0 = local0 - 8;
    job->size = (8 * (OPERANDS + 1) - local0 + 15) / 16 * 16;
    job->saved = 1 << jet_number(RBP);
    for (int slot = 0; slot < locals; slot++) {
        int reg = job->registers[slot] = job->compiler->is_jvmti ? 0 : job->method->registers[slot];
        job->homes[slot] = local0 + 8 * slot;
        job->saved |= reg && reg < XMM ? 1 << jet_number(reg) : 0;
    }
    for (int i = 0; i < count; i++) {
        if (!arguments[i].reg)
            job->homes[arguments[i].slot] = 8 + 8 * arguments[i].stack_word;
    }
}

/* Returns the length of the warm-up. */
static uint32_t emit_prologue(struct job *job)
{
    const struct jitscope_jet_entry *entry = &job->method->entry;
    struct argument arguments[MAX_SLOTS];
    int count = list_arguments(entry->descriptor, entry->access_flags & STATIC, arguments);
    lay_out(job, arguments, count);
    grow_stack(job, job->size);
    transfer_saved(job, STORE);
    uint32_t warmup = job->compiler->next - (const uint8_t *)entry->code;
    on_memory(job, true, LEA, RBP, RSP, job->size);
    for (int map = GC_REGISTERS; map >= job->gc_operands; map -= 4)
        set_map(job, map, 0);
    if (entry->access_flags == SYNCHRONIZED)
        on_memory(job, true, STORE, RDI, RBP, THIS_COPY);
    for (const struct argument *each = arguments; each < arguments + count; each++) {
        if (each->reg)
            move(job, RAX, each->reg);
        else
            on_memory(job, true, LOAD, RAX, RBP, job->homes[each->slot]);
        store_local(job, each->slot, each->type);
    }
    load_constant(job, (uintptr_t)&job->method->body_sp);
    on_memory(job, true, STORE, RSP, RAX, 0);
    return warmup;
}

/* No vector register survives a call. */
static void transfer_reals(struct job *job, int opcode)
{
    for (int slot = 0; slot < job->method->entry.max_locals; slot++) {
        if (job->registers[slot] < XMM)
            continue;
        emit(job, 0xF2, 1);
        on_memory(job, false, opcode, job->registers[slot] - XMM, RBP, job->homes[slot]);
    }
}

static void emit_call(struct job *job, const struct constant *callee, bool is_static, bool returns)
{
    struct argument arguments[MAX_SLOTS];
    int count = list_arguments(callee->descriptor, is_static, arguments);
    int outgoing = 8 * (arguments[count].stack_word | 1);
    grow_stack(job, outgoing);
    while (count--) {
        pop(job, arguments[count].type);
        if (arguments[count].reg)
            move(job, arguments[count].reg, RAX);
        else
            on_memory(job, true, STORE, RAX, RSP, 8 * arguments[count].stack_word);
    }
    transfer_reals(job, 0x110F);
    uint32_t references = 0;
    for (int i = 0; i < job->depth; i++)
        references |= (job->operands[i] == 'L') << i;
    set_map(job, GC_DEPTH, job->depth);
    set_map(job, job->gc_operands, references);
    load_constant(job, callee->bits);
    emit(job, 0xD0FF, 2);
    if (!returns)
        return;
    grow_stack(job, -outgoing);
    transfer_reals(job, 0x100F);
    if (strstr(callee->descriptor, ")I"))
        push(job, 'I');
}

static void emit_loop(struct job *job, const uint8_t *target)
{
    struct method *method = job->method;
    load_constant(job, (uintptr_t)&method->backedges);
    method->counter = job->compiler->next;
    job->counters[job->counter_count++] =
        4 << 24 | (method->counter - (const uint8_t *)method->entry.code);
    emit(job, 0x01008390, 4); /* nop; add dword [rax], 1 */
    emit(job, 0xE9, 1);
    emit(job, target - job->compiler->next - 4, 4);
}

/* Returns the length of the bytecode. */
static int translate(struct job *job, int bci)
{
    const uint8_t *code = job->method->entry.bytecode + bci;
    const struct constant *pool = job->compiler->pool;
    switch (code[0]) {
    case ACONST_NULL:
        load_constant(job, job->compiler->null_reference);
        push(job, 'L');
        return 1;
    case LDC:
        load_constant(job, pool[code[1]].bits);
        push(job, pool[code[1]].descriptor[0]);
        return 2;
    case ILOAD ... ALOAD:
        load_local(job, code[1]);
        push(job, "IJFDL"[code[0] - ILOAD]);
        return 2;
    case ISTORE ... ASTORE:
        pop(job, "IJFDL"[code[0] - ISTORE]);
        store_local(job, code[1], "IJFDL"[code[0] - ISTORE]);
        return 2;
    case GOTO:
        emit_loop(job, job->method->addresses[bci + (int8_t)code[2]]);
        return 3;
    case IRETURN:
    case RETURN:
        if (code[0] == IRETURN)
            pop(job, 'I');
        transfer_saved(job, LOAD);
        if (job->size)
            grow_stack(job, -job->size);
        emit(job, 0xC3, 1);
        return 1;
    case INVOKESPECIAL:
    case INVOKESTATIC:
        emit_call(job, &pool[code[2]], code[0] == INVOKESTATIC, true);
        return 3;
    case ATHROW:
        emit_call(job, &(struct constant){"(LT;)V", job->compiler->thrower}, true, false);
        return 1;
    default:
        job->depth -= code[0] == POP;
        return 1;
    }
}

static void write_block(const struct job *job, uint32_t warmup)
{
    struct jitscope_jet_entry *entry = &job->method->entry;
    uint8_t *block = malloc(128 + 8 * (size_t)MAX_BYTECODE);
    uint8_t *at = block;
    put(&at, 0x2E4A4554, 8);
    put(&at, (uintptr_t)entry->code, 8);
    uint32_t flags = 2 | 4 | (entry->access_flags == SYNCHRONIZED);
    uint32_t params = job->compiler->is_jvmti ? 0x1800 : 0;
    uint32_t fields[] = {entry->code_size,
                         entry->bytecode_size,
                         job->method->entry.max_locals,
                         OPERANDS,
                         job->in_slots,
                         flags,
                         job->saved,
                         0,
                         warmup,
                         params};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        put(&at, fields[i], 4);
    for (uint32_t bci = 0; bci < entry->bytecode_size; bci++)
        put(&at, (uintptr_t)job->method->addresses[bci], 8);
    put(&at, job->counter_count, 4);
    for (uint32_t i = 0; i < job->counter_count; i++)
        put(&at, job->counters[i], 4);
    entry->info = block;
    entry->info_size = at - block;
}

void compile(struct compiler *compiler, struct method *method)
{
    struct job job = {.compiler = compiler, .method = method};
    struct jitscope_jet_entry *entry = &method->entry;
    entry->code = compiler->next;
    uint32_t warmup = entry->bytecode_size > 1 || compiler->is_jvmti ? emit_prologue(&job) : 0;
    for (uint32_t bci = 0; bci < entry->bytecode_size;) {
        const uint8_t *start = method->addresses[bci] = compiler->next;
        for (int length = translate(&job, (int)bci); length--;)
            method->addresses[bci++] = start;
        if (compiler->is_jvmti && compiler->next == start)
            emit(&job, 0x90, 1);
    }
    entry->code_size = compiler->next - (const uint8_t *)entry->code;
    write_block(&job, warmup);
}
