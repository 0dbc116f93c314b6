#include "java/bytecode.h"

#include <limits.h>
#include <string.h>

#include "base/cursor.h"
#include "java/opcodes.h"

constexpr int MAX_WORK = 50 * 1000 * 1000;
constexpr int NO_INSTRUCTION = -1;

/* The length of each opcode's instruction, from 0 to 201. Switches and `wide` vary. */
static const char lengths[] = "1111111111111111232332222211111111111111"
                              "1111111111111122222111111111111111111111"
                              "1111111111111111111111111111111111111111"
                              "1111111111113111111111111111111113333333"
                              "3333333332001111113333333553231133110433"
                              "55";

struct instruction {
    bool reads;
    unsigned writes; /* a js_slot_origin, or 0 */
    unsigned slot;
    unsigned type; /* the js_slot_origin of the value read or written, or 0 */
    unsigned opcode;
    guint first_edge, edge_count;
    unsigned bci;
};

struct js_flow {
    const struct js_method *method;
    const struct instruction *instructions;
    size_t count;
    const int *edges; /* the bcis that can come next, other than by an exception */
    int *index_at;    /* by bci */
    bool has_subroutines;
    const uint8_t **origins; /* by slot and then by instruction; nullptr until needed */
    size_t work;             /* steps taken by all queries, limited to MAX_WORK */

    struct js_arena *arena;
    GSList *blocks; /* the allocations to free, if there is no arena */
};

struct parser {
    struct js_flow *flow;
    struct js_cursor code;
    GArray *instructions, *edges;
};

/* Propagates a bit set for each instruction along the control-flow edges, to a fixed point. */
struct worklist {
    struct js_flow *flow;
    uint8_t *marks; /* by instruction */
    int *pending;   /* instruction indices; each is pushed at most once for each bit of its marks */
    size_t pending_count;
};

unsigned js_origin_of(char letter)
{
    switch (letter) {
    case 'J':
        return JS_FROM_LONG;
    case 'F':
        return JS_FROM_FLOAT;
    case 'D':
        return JS_FROM_DOUBLE;
    case 'L':
    case '[':
        return JS_FROM_REFERENCE;
    default:
        return JS_FROM_INT;
    }
}

static void *allocate(struct js_flow *flow, size_t size)
{
    if (flow->arena)
        return js_arena_alloc(flow->arena, size);
    flow->blocks = g_slist_prepend(flow->blocks, g_malloc0(MAX(size, 1)));
    return flow->blocks->data;
}

static const void *copy_array(struct js_flow *flow, GArray *array)
{
    size_t size = (size_t)array->len * g_array_get_element_size(array);
    return size ? memcpy(allocate(flow, size), array->data, size) : nullptr;
}

static void add_edge(struct parser *parser, int64_t bci)
{
    int target = bci >= 0 && bci < parser->flow->method->code_size ? (int)bci : NO_INSTRUCTION;
    g_array_append_val(parser->edges, target);
}

static int32_t next_int(struct js_cursor *code)
{
    return (int32_t)js_cursor_big(code, 4);
}

static void parse_switch(struct parser *parser, unsigned opcode, int64_t bci)
{
    struct js_cursor *code = &parser->code;
    code->position = (code->position + 3) & ~(size_t)3;
    add_edge(parser, bci + next_int(code));
    int64_t count = next_int(code);
    if (opcode == TABLESWITCH)
        count = next_int(code) - count + 1;
    for (int64_t i = 0; i < count && !code->overrun; i++) {
        if (opcode == LOOKUPSWITCH)
            next_int(code);
        add_edge(parser, bci + next_int(code));
    }
}

static void parse_slot_use(struct instruction *instruction, struct js_cursor *code, unsigned opcode,
                           bool is_wide)
{
    bool is_store = opcode >= ISTORE && opcode <= ASTORE_3;
    unsigned kind = opcode == IINC ? 0 : opcode - (is_store ? ISTORE : ILOAD);
    if (opcode >= ILOAD_0 && opcode <= ALOAD_3) {
        instruction->slot = (opcode - ILOAD_0) % 4;
        kind = (opcode - ILOAD_0) / 4;
    } else if (opcode >= ISTORE_0 && opcode <= ASTORE_3) {
        instruction->slot = (opcode - ISTORE_0) % 4;
        kind = (opcode - ISTORE_0) / 4;
    } else if (is_store || (opcode >= ILOAD && opcode <= ALOAD) || opcode == IINC ||
               opcode == RET) {
        instruction->slot = js_cursor_big(code, is_wide ? 2 : 1);
    } else {
        return;
    }
    instruction->reads = !is_store;
    instruction->type = opcode == RET ? 0 : JS_FROM_INT << kind;
    instruction->writes = is_store ? instruction->type : 0;
}

static bool ends_flow(unsigned opcode)
{
    return opcode == GOTO || opcode == GOTO_W || opcode == ATHROW ||
           (opcode >= RET && opcode <= RETURN);
}

static bool parse_instruction(struct parser *parser)
{
    struct js_flow *flow = parser->flow;
    struct js_cursor *code = &parser->code;
    const uint8_t *standard = flow->method->body->standard_opcode;
    int64_t bci = (int64_t)code->position;
    struct instruction instruction = {.bci = bci, .first_edge = parser->edges->len};
    unsigned opcode = standard[js_cursor_byte(code)];
    bool is_wide = opcode == WIDE;
    if (is_wide)
        opcode = standard[js_cursor_byte(code)];
    if (opcode > JSR_W || opcode == WIDE)
        return false;

    instruction.opcode = opcode;
    parse_slot_use(&instruction, code, opcode, is_wide);
    if ((opcode >= IFEQ && opcode <= JSR) || opcode == IFNULL || opcode == IFNONNULL)
        add_edge(parser, bci + (int16_t)js_cursor_big(code, 2));
    else if (opcode == GOTO_W || opcode == JSR_W)
        add_edge(parser, bci + next_int(code));
    if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH)
        parse_switch(parser, opcode, bci);
    else
        code->position = bci + (int64_t)(lengths[opcode] - '0') * (is_wide ? 2 : 1);
    if (!ends_flow(opcode))
        add_edge(parser, (int64_t)code->position);
    flow->has_subroutines |= opcode == RET || opcode == JSR || opcode == JSR_W;

    instruction.edge_count = parser->edges->len - instruction.first_edge;
    flow->index_at[bci] = (int)parser->instructions->len;
    g_array_append_val(parser->instructions, instruction);
    return !code->overrun && code->position <= code->size;
}

static bool parse(struct js_flow *flow)
{
    const struct js_method *method = flow->method;
    flow->index_at = allocate(flow, method->code_size * sizeof *flow->index_at);
    for (unsigned bci = 0; bci < method->code_size; bci++)
        flow->index_at[bci] = NO_INSTRUCTION;
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(int));
    struct parser parser = {
        flow, {.bytes = method->body->bytecode, .size = method->code_size}, instructions, edges};
    while (js_cursor_left(&parser.code)) {
        if (!parse_instruction(&parser))
            return false;
    }
    flow->instructions = copy_array(flow, instructions);
    flow->count = instructions->len;
    flow->edges = copy_array(flow, edges);
    flow->origins = allocate(flow, (method->max_locals + 1) * sizeof *flow->origins);
    return true;
}

struct js_flow *js_flow_create(const struct js_method *method)
{
    g_autoptr(js_flow) flow = g_new0(struct js_flow, 1);
    flow->method = method;
    return parse(flow) ? g_steal_pointer(&flow) : nullptr;
}

struct js_flow *js_flow_in_arena(struct js_arena *arena, const struct js_method *method)
{
    struct js_flow flow = {.method = method, .arena = arena};
    return parse(&flow) ? js_arena_copy(arena, &flow, sizeof flow) : nullptr;
}

void js_flow_free(struct js_flow *flow)
{
    g_slist_free_full(flow->blocks, g_free);
    g_free(flow);
}

static int index_of(const struct js_flow *flow, unsigned bci)
{
    return bci < flow->method->code_size ? flow->index_at[bci] : NO_INSTRUCTION;
}

bool js_flow_instruction(const struct js_flow *flow, unsigned bci,
                         struct js_instruction *instruction)
{
    int index = index_of(flow, bci);
    if (index == NO_INSTRUCTION)
        return false;
    const struct instruction *parsed = &flow->instructions[index];
    *instruction =
        (struct js_instruction){parsed->slot,
                                parsed->type,
                                parsed->reads,
                                parsed->writes || parsed->opcode == IINC,
                                parsed->opcode >= IRETURN && parsed->opcode <= RETURN,
                                parsed->opcode,
                                parsed->edge_count ? flow->edges + parsed->first_edge : nullptr,
                                parsed->edge_count};
    return true;
}

/* Returns the js_slot_origin that INSTRUCTION writes to SLOT, or 0 if it writes nothing there. */
static unsigned origin_written(const struct js_flow *flow, const struct instruction *instruction,
                               unsigned slot)
{
    if (!instruction->writes)
        return 0;
    if (instruction->slot == slot)
        return instruction->writes == JS_FROM_REFERENCE && flow->has_subroutines
                   ? JS_FROM_OTHER
                   : instruction->writes;
    bool is_wide = instruction->writes & (JS_FROM_LONG | JS_FROM_DOUBLE);
    return is_wide && instruction->slot + 1 == slot ? JS_FROM_OTHER : 0;
}

static void mark(struct worklist *worklist, unsigned bci, unsigned marks)
{
    int index = index_of(worklist->flow, bci);
    worklist->flow->work++;
    if (index == NO_INSTRUCTION || (worklist->marks[index] | marks) == worklist->marks[index])
        return;
    worklist->marks[index] |= marks;
    worklist->pending[worklist->pending_count++] = index;
}

static const struct instruction *take_pending(struct worklist *worklist, unsigned *marks)
{
    if (!worklist->pending_count || worklist->flow->work >= MAX_WORK)
        return nullptr;
    int index = worklist->pending[--worklist->pending_count];
    *marks = worklist->marks[index];
    return &worklist->flow->instructions[index];
}

static void mark_successors(struct worklist *worklist, const struct instruction *instruction,
                            unsigned marks, unsigned handler_marks)
{
    struct js_flow *flow = worklist->flow;
    for (guint i = 0; i < instruction->edge_count; i++)
        mark(worklist, flow->edges[instruction->first_edge + i], marks);
    const struct js_method_body *body = flow->method->body;
    flow->work += body->handler_count;
    for (size_t i = 0; i < body->handler_count; i++) {
        const struct js_handler *handler = &body->handlers[i];
        if (instruction->bci >= handler->start_bci && instruction->bci < handler->end_bci)
            mark(worklist, handler->handler_bci, handler_marks);
    }
}

/* Returns SLOT's origins before each instruction, or nullptr if the work limit is reached. */
static const uint8_t *find_origins(struct js_flow *flow, unsigned slot)
{
    flow->work += flow->count; /* so that the limit also bounds the memory for results */
    if (flow->work >= MAX_WORK)
        return nullptr;
    g_autofree int *pending = g_new(int, flow->count *CHAR_BIT);
    struct worklist worklist = {flow, allocate(flow, flow->count), pending, 0};
    mark(&worklist, 0, JS_FROM_ENTRY);
    unsigned before;
    unsigned all_stores = 0;
    for (const struct instruction *instruction; (instruction = take_pending(&worklist, &before));) {
        unsigned after = origin_written(flow, instruction, slot);
        /* A store to the next slot invalidates a long or double that starts in SLOT. */
        if (!after && origin_written(flow, instruction, slot + 1) &&
            before & (JS_FROM_LONG | JS_FROM_DOUBLE))
            after = JS_FROM_OTHER;
        all_stores |= after;
        mark_successors(&worklist, instruction, after ? after : before, before);
    }
    /* A subroutine's stores are not followed back to its callers, so any store may have run. */
    for (size_t i = 0; flow->has_subroutines && i < flow->count; i++)
        worklist.marks[i] |= all_stores;
    return flow->work < MAX_WORK ? worklist.marks : nullptr;
}

unsigned js_flow_origins(struct js_flow *flow, unsigned bci, unsigned slot)
{
    int index = index_of(flow, bci);
    if (index == NO_INSTRUCTION || slot > flow->method->max_locals)
        return JS_FROM_OTHER;
    if (!flow->origins[slot])
        flow->origins[slot] = find_origins(flow, slot);
    return flow->origins[slot] ? flow->origins[slot][index] : JS_FROM_OTHER;
}

bool js_flow_is_live(struct js_flow *flow, unsigned bci, unsigned slot)
{
    enum { REACHED = 1, BYTES_CLEARED_PER_STEP = 16 };
    flow->work += flow->count / BYTES_CLEARED_PER_STEP;
    if (flow->work >= MAX_WORK || index_of(flow, bci) == NO_INSTRUCTION)
        return false;
    g_autofree uint8_t *reached = g_malloc0(flow->count);
    g_autofree int *pending = g_new(int, flow->count);
    struct worklist worklist = {flow, reached, pending, 0};
    mark(&worklist, bci, REACHED);
    unsigned marks;
    for (const struct instruction *instruction; (instruction = take_pending(&worklist, &marks));) {
        if (instruction->reads && instruction->slot == slot)
            return true;
        if (!origin_written(flow, instruction, slot))
            mark_successors(&worklist, instruction, marks, marks);
    }
    return false;
}

bool js_flow_writes(const struct js_flow *flow, unsigned bci, unsigned slot)
{
    int index = index_of(flow, bci);
    return index != NO_INSTRUCTION && origin_written(flow, &flow->instructions[index], slot);
}
