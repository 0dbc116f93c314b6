/*
 * This is Kildall's analysis. Where paths join, two slots stay equal only if they are equal on each
 * path. A term that names an instruction is lost on the way back to that instruction, since the
 * path that first reaches it lacks the term. So its results in two turns of a loop stay apart.
 */
#include "java/numbering.h"

#include "java/abstract_frame.h"
#include "java/opcodes.h"

/* The limit is in slots compared or copied. It bounds both time and memory. */
constexpr size_t MAX_WORK = 20'000'000;
constexpr size_t MAX_STORED_TERMS = 1 << 20;
constexpr unsigned MAX_OPERANDS = 1024;

/* What is known before an instruction at which paths join or part. */
struct block {
    struct js_term *terms; /* nullptr until a path reaches it */
    unsigned count;
    bool is_pending;
};

struct point {
    struct block *block; /* nullptr unless a block starts here */
    uint16_t block_bci;  /* where the block that holds this instruction starts */
    bool is_reached;
    const struct js_numbers *numbers;
};

struct analysis {
    struct js_flow *flow; /* nullptr if the analysis failed */
    unsigned argument_slots;
    struct point points[]; /* by bci */
};

struct solver {
    struct analysis *analysis;
    struct js_abstract_frame frame;
    struct js_term *met; /* a buffer as large as the frame */
    size_t work, stored;
    bool has_pending;
};

static struct js_arena *arena_of(const struct solver *solver)
{
    return &solver->frame.runtime->epoch->arena;
}

static void charge(struct solver *solver, size_t work)
{
    solver->work += work;
    solver->frame.has_failed |= solver->work > MAX_WORK || solver->stored > MAX_STORED_TERMS;
}

/* In the result, a value whose term differs by the path has the index of its first slot as id. */
static void meet(struct solver *solver, const struct js_term *a, const struct js_term *b)
{
    for (unsigned i = 0; i < solver->frame.count && !solver->frame.has_failed; i++) {
        if (!a[i].kind || a[i].type != b[i].type) {
            solver->met[i] = (struct js_term){};
        } else if (a[i].kind != JS_OTHER_TERM && js_is_same_term(a[i], b[i])) {
            solver->met[i] = a[i];
        } else {
            unsigned first = 0;
            while (!js_is_same_term(a[first], a[i]) || !js_is_same_term(b[first], b[i]))
                first++;
            solver->met[i] = (struct js_term){JS_OTHER_TERM, a[i].type, first};
            charge(solver, first);
        }
    }
    charge(solver, solver->frame.count);
}

static void flow_into(struct solver *solver, unsigned bci)
{
    struct js_abstract_frame *frame = &solver->frame;
    struct block *block = solver->analysis->points[bci].block;
    frame->has_failed |= block->terms && block->count != frame->count;
    meet(solver, block->terms ?: frame->terms, frame->terms);
    if (frame->has_failed)
        return;
    bool has_changed = !block->terms;
    if (!block->terms) {
        block->terms = js_arena_new(arena_of(solver), struct js_term, frame->count + 1);
        block->count = frame->count;
        solver->stored += frame->count;
    }
    for (unsigned i = 0; i < frame->count; i++) {
        has_changed |= !js_is_same_term(block->terms[i], solver->met[i]);
        block->terms[i] = solver->met[i];
    }
    block->is_pending |= has_changed;
    solver->has_pending |= has_changed;
}

/* A handler sees the locals as they are before any instruction that it covers. */
static void flow_into_handlers(struct solver *solver, unsigned bci, bool has_new_locals)
{
    struct js_abstract_frame *frame = &solver->frame;
    const struct js_method_body *body = frame->method->body;
    charge(solver, body->handler_count);
    for (size_t i = 0; i < body->handler_count; i++) {
        const struct js_handler *handler = &body->handlers[i];
        if (bci < handler->start_bci || bci >= handler->end_bci ||
            (!has_new_locals && bci != handler->start_bci))
            continue;
        unsigned count = frame->count;
        struct js_term bottom = frame->terms[frame->method->max_locals];
        js_abstract_catch(frame);
        flow_into(solver, handler->handler_bci);
        frame->terms[frame->method->max_locals] = bottom;
        frame->count = count;
    }
}

static void load_block(struct js_abstract_frame *frame, const struct block *block)
{
    memcpy(frame->terms, block->terms, block->count * sizeof *block->terms);
    frame->count = block->count;
    frame->last_id = block->count;
}

static void run_block(struct solver *solver, unsigned start)
{
    struct point *points = solver->analysis->points;
    points[start].block->is_pending = false;
    load_block(&solver->frame, points[start].block);
    charge(solver, solver->frame.count);
    struct js_instruction instruction = {.stores = true};
    for (unsigned bci = start; !solver->frame.has_failed; bci = instruction.successors[0]) {
        points[bci].block_bci = start;
        points[bci].is_reached = true;
        flow_into_handlers(solver, bci, instruction.stores);
        js_flow_instruction(solver->analysis->flow, bci, &instruction);
        js_abstract_run(&solver->frame, bci, &instruction);
        charge(solver, 1);
        if (instruction.successor_count != 1 || points[instruction.successors[0]].block)
            break;
    }
    int if_equal = js_successor_if_equal(instruction.opcode);
    for (int i = 0; i < (int)instruction.successor_count && !solver->frame.has_failed; i++) {
        if (i != if_equal)
            flow_into(solver, instruction.successors[i]);
    }
    if (if_equal >= 0 && !solver->frame.has_failed) {
        js_abstract_assume_equal(&solver->frame);
        flow_into(solver, instruction.successors[if_equal]);
    }
}

static bool start_block(struct solver *solver, int bci)
{
    struct js_instruction instruction;
    if (!js_flow_instruction(solver->analysis->flow, bci, &instruction))
        return false;
    struct block **block = &solver->analysis->points[bci].block;
    *block = *block ?: js_arena_new(arena_of(solver), struct block, 1);
    return true;
}

/* Returns false if control can leave the bytecode, or enter the middle of an instruction. */
static bool find_blocks(struct solver *solver)
{
    const struct js_method *method = solver->frame.method;
    bool is_valid = start_block(solver, 0);
    for (size_t i = 0; i < method->body->handler_count; i++)
        is_valid &= start_block(solver, method->body->handlers[i].handler_bci);
    for (unsigned bci = 0; bci < method->code_size; bci++) {
        struct js_instruction at;
        if (!js_flow_instruction(solver->analysis->flow, bci, &at))
            continue;
        bool jumps = at.successor_count > 1 || at.opcode == GOTO || at.opcode == GOTO_W ||
                     at.opcode == TABLESWITCH || at.opcode == LOOKUPSWITCH;
        for (unsigned i = 0; i < at.successor_count; i++)
            is_valid &= jumps ? start_block(solver, at.successors[i]) : at.successors[i] >= 0;
    }
    return is_valid;
}

static bool solve(struct solver *solver)
{
    struct analysis *analysis = solver->analysis;
    unsigned code_size = solver->frame.method->code_size;
    analysis->argument_slots = js_abstract_enter(&solver->frame);
    if (!find_blocks(solver))
        return false;
    flow_into(solver, 0);
    while (solver->has_pending && !solver->frame.has_failed) {
        solver->has_pending = false;
        charge(solver, code_size);
        for (unsigned bci = 0; bci < code_size; bci++) {
            if (analysis->points[bci].block && analysis->points[bci].block->is_pending)
                run_block(solver, bci);
        }
    }
    return !solver->frame.has_failed;
}

static struct analysis *analyse(const struct js_abstract_frame *frame)
{
    struct js_arena *arena = &frame->runtime->epoch->arena;
    struct analysis *analysis =
        js_arena_alloc(arena, sizeof *analysis + frame->method->code_size * sizeof(struct point));
    g_autofree struct js_term *met = g_new(struct js_term, frame->capacity);
    analysis->flow = js_flow_in_arena(arena, frame->method);
    if (analysis->flow && !solve(&(struct solver){analysis, *frame, .met = met}))
        analysis->flow = nullptr;
    return analysis;
}

static void describe_call(struct js_abstract_frame *frame, unsigned bci, unsigned opcode,
                          struct js_numbers *numbers)
{
    g_autoptr(js_error) error = nullptr;
    struct js_pool_entry callee;
    if (opcode < INVOKEVIRTUAL || opcode > INVOKEINTERFACE ||
        !frame->runtime->code->read_pool_entry(frame->runtime, frame->method, bci, &callee, &error))
        return;
    numbers->passed_slots = js_passed_slots(opcode, callee.descriptor);
    numbers->is_callee_static = opcode == INVOKESTATIC;
    if (numbers->passed_slots <= frame->count - frame->method->max_locals)
        numbers->callee = callee;
}

static struct js_numbers *number_slots(const struct js_abstract_frame *frame,
                                       unsigned argument_slots)
{
    struct js_arena *arena = &frame->runtime->epoch->arena;
    struct js_numbered_slot *slots = js_arena_new(arena, struct js_numbered_slot, frame->count);
    g_autoptr(GArray) constants = g_array_new(false, false, sizeof(struct js_numbered_constant));
    unsigned next_number = argument_slots;
    for (unsigned i = 0; i < frame->count; i++) {
        struct js_term term = frame->terms[i];
        if (!term.kind)
            continue;
        unsigned first = 0;
        while (!js_is_same_term(frame->terms[first], term))
            first++;
        if (first < i)
            slots[i] = slots[first];
        else
            slots[i] = (struct js_numbered_slot){
                term.type, term.kind == JS_ARGUMENT_TERM ? term.id : next_number++,
                term.kind == JS_FIELD_TERM ? (int)term.id : -1};
        if (first == i && term.kind == JS_CONSTANT_TERM)
            g_array_append_vals(constants, &(struct js_numbered_constant){slots[i].number, term.id},
                                1);
    }
    struct js_numbers numbers = {slots,
                                 frame->count,
                                 argument_slots,
                                 next_number,
                                 js_arena_array(arena, constants),
                                 .constant_count = constants->len};
    return js_arena_copy(arena, &numbers, sizeof numbers);
}

const struct js_numbers *js_numbers_at(struct js_runtime *runtime, const struct js_method *method,
                                       unsigned bci)
{
    constexpr unsigned MAX_LOCALS = 2048;
    static const struct js_cache_type by_method_type = JS_HASH_TABLE_CACHE;
    if (!runtime->code->read_pool_entry || bci >= method->code_size ||
        method->max_locals > MAX_LOCALS)
        return nullptr;
    GHashTable *by_method = *(GHashTable **)js_epoch_cache(runtime->epoch, &by_method_type);
    struct analysis *analysis = g_hash_table_lookup(by_method, method);
    if (analysis && (!analysis->flow || analysis->points[bci].numbers))
        return analysis->points[bci].numbers;

    unsigned capacity = method->max_locals + MAX_OPERANDS;
    g_autofree struct js_term *terms = g_new(struct js_term, capacity);
    struct js_abstract_frame frame = {runtime, method, terms, .capacity = capacity};
    if (!analysis) {
        analysis = analyse(&frame);
        g_hash_table_insert(by_method, (gpointer)method, analysis);
    }
    struct point *point = &analysis->points[bci];
    if (!analysis->flow || !point->is_reached)
        return nullptr;
    load_block(&frame, analysis->points[point->block_bci].block);
    struct js_instruction instruction;
    for (unsigned at = point->block_bci;
         js_flow_instruction(analysis->flow, at, &instruction) && at != bci;
         at = instruction.successors[0])
        js_abstract_run(&frame, at, &instruction);
    if (frame.has_failed)
        return nullptr;
    struct js_numbers *numbers = number_slots(&frame, analysis->argument_slots);
    describe_call(&frame, bci, instruction.opcode, numbers);
    return point->numbers = numbers;
}
