#include "jet/homes.h"

#include "java/names.h"

enum { FLOAT_TYPES = JS_FROM_FLOAT | JS_FROM_DOUBLE, JVMTI_PARAMS = 1 << 11 | 1 << 12 };

/* A long on IA-32 fits no register, and the prologue copies such an argument into the frame. */
static bool is_split(const struct jet_cpu *cpu, unsigned type)
{
    return type == JS_FROM_LONG && cpu->word < (int)sizeof(int64_t);
}

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): block.c has checked in_slots
static void declare_argument(jitscope_jet_method *method, unsigned *next, unsigned type)
{
    unsigned first = *next;
    *next += 1 + jet_is_wide(type);
    method->argument_count++;
    if (*next > method->block.in_slots)
        return;
    method->slots[first].argument_type = type;
    for (unsigned slot = first; slot < *next; slot++)
        method->slots[slot].type = type;
}

static bool declare_arguments(jitscope_jet_method *method, js_error **error)
{
    unsigned count = 0;
    if (!(method->java.access & JS_ACCESS_STATIC))
        declare_argument(method, &count, JS_FROM_REFERENCE);
    for (const char *at = method->java.descriptor + 1; *at != ')'; at += js_descriptor_length(at))
        declare_argument(method, &count, js_origin_of(*at));
    return count == method->block.in_slots ||
           jet_inconsistent(error, "it has %u slots of arguments, but the descriptor needs %u",
                            method->block.in_slots, count);
}

static void locate_arguments(jitscope_jet_method *method)
{
    const struct jet_cpu *cpu = method->cpu;
    const struct jet_registers *registers[] = {&cpu->integer_arguments, &cpu->float_arguments};
    unsigned taken[] = {0, 0};
    int32_t offset = cpu->word;
    unsigned count = method->block.in_slots;
    for (unsigned i = 0; i < count; i++) {
        struct jet_slot *slot = &method->slots[cpu->pushes_arguments_in_order ? count - 1 - i : i];
        unsigned type = slot->argument_type;
        bool is_float = type & FLOAT_TYPES;
        if (!type)
            continue;
        if (taken[is_float] < registers[is_float]->count) {
            slot->incoming.reg = registers[is_float]->numbers[taken[is_float]++];
            continue;
        }
        slot->incoming.offset = offset;
        if (!is_split(cpu, type))
            slot[0].home.offset = slot[jet_is_wide(type)].home.offset = offset;
        offset += jet_is_wide(type) ? (int32_t)sizeof(int64_t) : cpu->word;
    }
}
// NOLINTEND(clang-analyzer-security.ArrayBound)

static bool accepts_type(const struct jet_slot *slot, unsigned type)
{
    return !slot->type || slot->type == type;
}

/*
 * A slot that is used with two types gets no register. As in the compiler, a later clash on only
 * the second half of a long or double does not change the first half's type.
 */
static void count_use(struct jet_slot *slot, const struct js_instruction *instruction)
{
    struct jet_slot *last = slot + jet_is_wide(instruction->type);
    bool fits = accepts_type(slot, instruction->type) && accepts_type(last, instruction->type);
    slot->type = last->type = fits ? instruction->type : JS_FROM_OTHER;
    slot->weight += instruction->loads + instruction->stores;
    slot->is_incremented |= instruction->loads && instruction->stores;
}

static bool weigh_slots(jitscope_jet_method *method, js_error **error)
{
    for (unsigned bci = 0; bci < method->block.bc_size; bci++) {
        struct js_instruction instruction;
        if (!js_flow_instruction(method->flow, bci, &instruction) || !instruction.type)
            continue;
        if (instruction.slot + jet_is_wide(instruction.type) >= method->block.num_locals)
            return jet_inconsistent(error, "it has %u locals, but bytecode %u uses local %u",
                                    method->block.num_locals, bci, instruction.slot);
        count_use(&method->slots[instruction.slot], &instruction);
    }
    return true;
}

/* Gives REGISTERS to the most used locals of these TYPES. Returns the set that was assigned. */
static uint32_t assign_registers(jitscope_jet_method *method, const struct jet_registers *registers,
                                 unsigned types)
{
    uint32_t taken = 0;
    for (unsigned i = 0; i < registers->count; i++) {
        struct jet_slot *best = nullptr;
        for (unsigned number = 0; number < method->block.num_locals; number++) {
            struct jet_slot *slot = &method->slots[number];
            if (slot->type & types && !is_split(method->cpu, slot->type) &&
                slot->home.reg == JITSCOPE_JET_NO_REGISTER &&
                slot->weight > (best ? best->weight : 0))
                best = slot;
        }
        if (!best)
            break;
        best->home.reg = registers->numbers[i];
        taken |= JET_BIT(best->home.reg);
    }
    return taken;
}

static bool allocate_registers(jitscope_jet_method *method, js_error **error)
{
    const struct jet_cpu *cpu = method->cpu;
    const struct jitscope_jet_block *block = &method->block;
    /*
     * The block has no bit for JVMTI mode. In that mode the VM sets JVMTI_PARAMS, and the compiler
     * gives no local a register.
     */
    method->is_jvmti =
        (block->params & JVMTI_PARAMS) == JVMTI_PARAMS && block->saved_regs == JET_BIT(cpu->bp);
    if (method->is_jvmti || jet_is_frameless(method))
        return true;
    assign_registers(method, &cpu->float_homes, FLOAT_TYPES);
    uint32_t needed = assign_registers(method, &cpu->integer_homes,
                                       JS_FROM_INT | JS_FROM_LONG | JS_FROM_REFERENCE) |
                      JET_BIT(cpu->bp);
    return needed == block->saved_regs ||
           jet_inconsistent(error, "it saves the registers 0x%x, but its locals need 0x%x",
                            block->saved_regs, needed);
}

bool jet_assign_homes(jitscope_jet_method *method, js_error **error)
{
    const struct jitscope_jet_block *block = &method->block;
    method->slots = g_new(struct jet_slot, block->num_locals);
    for (int32_t i = 0; i < (int32_t)block->num_locals; i++)
        method->slots[i] = (struct jet_slot){
            .home = {JITSCOPE_JET_NO_REGISTER, block->local0 + i * method->cpu->word},
            .incoming.reg = JITSCOPE_JET_NO_REGISTER};
    if (!declare_arguments(method, error))
        return false;
    locate_arguments(method);
    return weigh_slots(method, error) && allocate_registers(method, error);
}
