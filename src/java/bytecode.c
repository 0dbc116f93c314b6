#include "java/bytecode.h"

#include <string.h>

#include "base/cursor.h"

enum {
    ILOAD = 21,
    ALOAD = 25,
    ILOAD_0 = 26,
    ALOAD_3 = 45,
    ISTORE = 54,
    ASTORE = 58,
    ISTORE_0 = 59,
    ASTORE_3 = 78,
    IINC = 132,
    IFEQ = 153,
    GOTO = 167,
    JSR = 168,
    RET = 169,
    TABLESWITCH = 170,
    LOOKUPSWITCH = 171,
    IRETURN = 172,
    RETURN = 177,
    ATHROW = 191,
    WIDE = 196,
    IFNULL = 198,
    IFNONNULL = 199,
    GOTO_W = 200,
    JSR_W = 201,
};

enum { MAX_WORK = 50 * 1000 * 1000, NO_INSTRUCTION = -1 };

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
    unsigned type; /* the js_slot_origin of what it reads or writes, or 0 */
    unsigned opcode;
    guint first_edge, edge_count;
    unsigned bci;
};

struct js_flow {
    const struct js_method *method;
    GArray *instructions;
    GArray *edges; /* the bcis that can come next, other than by an exception */
    int *index_at; /* by bci */
    bool has_subroutines;
    uint8_t *marks; /* by instruction, for the query in progress */
    GArray *pending;
    size_t work;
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

static void add_edge(struct js_flow *flow, int64_t bci)
{
    int target = bci >= 0 && bci < flow->method->code_size ? (int)bci : NO_INSTRUCTION;
    g_array_append_val(flow->edges, target);
}

static int32_t next_int(struct js_cursor *code)
{
    return (int32_t)js_cursor_big(code, 4);
}

static void parse_switch(struct js_flow *flow, struct js_cursor *code, unsigned opcode, int64_t bci)
{
    code->position = (code->position + 3) & ~(size_t)3;
    add_edge(flow, bci + next_int(code));
    int64_t count = next_int(code);
    if (opcode == TABLESWITCH)
        count = next_int(code) - count + 1;
    for (int64_t i = 0; i < count && !code->overrun; i++) {
        if (opcode == LOOKUPSWITCH)
            next_int(code);
        add_edge(flow, bci + next_int(code));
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

static bool parse_instruction(struct js_flow *flow, struct js_cursor *code)
{
    const uint8_t *standard = flow->method->body->standard_opcode;
    int64_t bci = (int64_t)code->position;
    struct instruction instruction = {.bci = bci, .first_edge = flow->edges->len};
    unsigned opcode = standard[js_cursor_byte(code)];
    bool is_wide = opcode == WIDE;
    if (is_wide)
        opcode = standard[js_cursor_byte(code)];
    if (opcode > JSR_W || opcode == WIDE)
        return false;

    instruction.opcode = opcode;
    parse_slot_use(&instruction, code, opcode, is_wide);
    if ((opcode >= IFEQ && opcode <= JSR) || opcode == IFNULL || opcode == IFNONNULL)
        add_edge(flow, bci + (int16_t)js_cursor_big(code, 2));
    else if (opcode == GOTO_W || opcode == JSR_W)
        add_edge(flow, bci + next_int(code));
    if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH)
        parse_switch(flow, code, opcode, bci);
    else
        code->position = bci + (int64_t)(lengths[opcode] - '0') * (is_wide ? 2 : 1);
    if (!ends_flow(opcode))
        add_edge(flow, (int64_t)code->position);
    flow->has_subroutines |= opcode == RET || opcode == JSR || opcode == JSR_W;

    instruction.edge_count = flow->edges->len - instruction.first_edge;
    flow->index_at[bci] = (int)flow->instructions->len;
    g_array_append_val(flow->instructions, instruction);
    return !code->overrun && code->position <= code->size;
}

struct js_flow *js_flow_create(const struct js_method *method)
{
    g_autoptr(js_flow) flow = g_new0(struct js_flow, 1);
    flow->method = method;
    flow->instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction));
    flow->edges = g_array_new(FALSE, FALSE, sizeof(int));
    flow->pending = g_array_new(FALSE, FALSE, sizeof(int));
    flow->index_at = g_new(int, method->code_size);
    for (unsigned bci = 0; bci < method->code_size; bci++)
        flow->index_at[bci] = NO_INSTRUCTION;

    struct js_cursor code = {.bytes = method->body->bytecode, .size = method->code_size};
    while (js_cursor_left(&code)) {
        if (!parse_instruction(flow, &code))
            return NULL;
    }
    flow->marks = g_malloc(flow->instructions->len + 1);
    return g_steal_pointer(&flow);
}

void js_flow_free(struct js_flow *flow)
{
    g_array_unref(flow->instructions);
    g_array_unref(flow->edges);
    g_array_unref(flow->pending);
    g_free(flow->index_at);
    g_free(flow->marks);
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
    const struct instruction *own = &g_array_index(flow->instructions, struct instruction, index);
    *instruction = (struct js_instruction){own->slot, own->type, own->reads,
                                           own->writes || own->opcode == IINC,
                                           own->opcode >= IRETURN && own->opcode <= RETURN};
    return true;
}

/* What INSTRUCTION leaves in SLOT, or 0 if it does not touch it. */
static unsigned written(const struct js_flow *flow, const struct instruction *instruction,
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

static void mark(struct js_flow *flow, unsigned bci, unsigned marks)
{
    int index = index_of(flow, bci);
    flow->work++;
    if (index == NO_INSTRUCTION || (flow->marks[index] | marks) == flow->marks[index])
        return;
    flow->marks[index] |= marks;
    g_array_append_val(flow->pending, index);
}

static void begin_query(struct js_flow *flow, unsigned bci, unsigned marks)
{
    flow->work += flow->instructions->len / 16;
    g_array_set_size(flow->pending, 0);
    if (flow->work < MAX_WORK) {
        memset(flow->marks, 0, flow->instructions->len);
        mark(flow, bci, marks);
    }
}

static const struct instruction *take_pending(struct js_flow *flow, unsigned *marks)
{
    if (flow->pending->len == 0 || flow->work >= MAX_WORK)
        return NULL;
    int index = g_array_index(flow->pending, int, flow->pending->len - 1);
    g_array_set_size(flow->pending, flow->pending->len - 1);
    *marks = flow->marks[index];
    return &g_array_index(flow->instructions, struct instruction, index);
}

static void mark_successors(struct js_flow *flow, const struct instruction *instruction,
                            unsigned marks, unsigned handler_marks)
{
    for (guint i = 0; i < instruction->edge_count; i++)
        mark(flow, g_array_index(flow->edges, int, instruction->first_edge + i), marks);
    const struct js_method_body *body = flow->method->body;
    flow->work += body->handler_count;
    for (size_t i = 0; i < body->handler_count; i++) {
        const struct js_handler *handler = &body->handlers[i];
        if (instruction->bci >= handler->start_bci && instruction->bci < handler->end_bci)
            mark(flow, handler->handler_bci, handler_marks);
    }
}

unsigned js_flow_origins(struct js_flow *flow, unsigned bci, unsigned slot)
{
    int index = index_of(flow, bci);
    if (index == NO_INSTRUCTION)
        return JS_FROM_OTHER;
    begin_query(flow, 0, JS_FROM_ENTRY);
    unsigned before;
    unsigned anywhere = 0;
    for (const struct instruction *instruction; (instruction = take_pending(flow, &before));) {
        unsigned after = written(flow, instruction, slot);
        /* A store to the next slot spoils a long or double that starts in this one. */
        if (!after && written(flow, instruction, slot + 1) &&
            before & (JS_FROM_LONG | JS_FROM_DOUBLE))
            after = JS_FROM_OTHER;
        anywhere |= after;
        mark_successors(flow, instruction, after ? after : before, before);
    }
    if (flow->work >= MAX_WORK)
        return JS_FROM_OTHER;
    /* A subroutine's stores are not followed back to its callers, so any store may have run. */
    return flow->marks[index] | (flow->has_subroutines ? anywhere : 0);
}

bool js_flow_is_live(struct js_flow *flow, unsigned bci, unsigned slot)
{
    begin_query(flow, bci, 1);
    unsigned marks;
    for (const struct instruction *instruction; (instruction = take_pending(flow, &marks));) {
        if (instruction->reads && instruction->slot == slot)
            return true;
        if (!written(flow, instruction, slot))
            mark_successors(flow, instruction, marks, marks);
    }
    return false;
}

bool js_flow_writes(const struct js_flow *flow, unsigned bci, unsigned slot)
{
    int index = index_of(flow, bci);
    return index != NO_INSTRUCTION &&
           written(flow, &g_array_index(flow->instructions, struct instruction, index), slot);
}
