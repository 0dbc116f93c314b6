#include "java/abstract_frame.h"

#include "java/names.h"
#include "java/opcodes.h"

/*
 * Two characters for each opcode: the number of slots that it pops, and the type that it pushes.
 * An opcode with dots needs more than that. checkcast leaves its operand as it is.
 */
static const char effects[] = "0-......................................" /* 0 */
                              "........................................" /* 20 */
                              "............2I2J2F2D2L2I2I2I............" /* 40 */
                              "......................................3-" /* 60 */
                              "4-3-4-3-3-3-3-1-2-..............2I4J2F4D" /* 80 */
                              "2I4J2F4D2I4J2F4D2I4J2F4D2I4J2F4D1I2J1F2D" /* 100 */
                              "2I3J2I3J2I3J2I4J2I4J2I4J..1J1F1D2I2F2D1I" /* 120 */
                              "1J1D2I2J2F1I1I1I4I2I2I4I4I1-1-1-1-1-1-2-" /* 140 */
                              "2-2-2-2-2-2-2-0-....1-1-1-2-1-2-1-0-...." /* 160 */
                              "..............0L1L1L1I1-0-1I1-1-....1-1-" /* 180 */
                              "0-.." /* 200 */;

static unsigned width_of(unsigned type)
{
    return type & (JS_FROM_LONG | JS_FROM_DOUBLE) ? 2 : 1;
}

static void push_slot(struct js_abstract_frame *frame, struct js_term term)
{
    frame->has_failed |= frame->count == frame->capacity;
    if (!frame->has_failed)
        frame->terms[frame->count++] = term;
}

static void push(struct js_abstract_frame *frame, struct js_term term, unsigned width)
{
    push_slot(frame, term);
    if (width == 2)
        push_slot(frame, (struct js_term){});
}

static bool has_operands(struct js_abstract_frame *frame, unsigned count)
{
    frame->has_failed |= frame->count - frame->method->max_locals < count;
    return !frame->has_failed;
}

/* Returns the lowest of the slots. */
static struct js_term pop(struct js_abstract_frame *frame, unsigned count)
{
    if (!count || !has_operands(frame, count))
        return (struct js_term){};
    frame->count -= count;
    return frame->terms[frame->count];
}

static struct js_term new_term(struct js_abstract_frame *frame, unsigned type)
{
    return (struct js_term){JS_OTHER_TERM, type, ++frame->last_id};
}

static void push_result(struct js_abstract_frame *frame, char letter)
{
    if (letter != '-' && letter != 'V')
        push(frame, new_term(frame, js_origin_of(letter)), width_of(js_origin_of(letter)));
}

static void push_constant(struct js_abstract_frame *frame, unsigned type, uint64_t bits)
{
    push(frame, (struct js_term){JS_CONSTANT_TERM, type, bits}, width_of(type));
}

static void push_literal(struct js_abstract_frame *frame, unsigned opcode, const uint8_t *operand)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } view = {};
    if (opcode == ACONST_NULL) {
        push_constant(frame, JS_FROM_REFERENCE, 0);
    } else if (opcode < LCONST_0) {
        push_constant(frame, JS_FROM_INT, (uint32_t)(opcode - ICONST_0));
    } else if (opcode < FCONST_0) {
        push_constant(frame, JS_FROM_LONG, opcode - LCONST_0);
    } else if (opcode < DCONST_0) {
        view.single = (float)(opcode - FCONST_0);
        push_constant(frame, JS_FROM_FLOAT, view.bits);
    } else if (opcode < BIPUSH) {
        view.real = opcode - DCONST_0;
        push_constant(frame, JS_FROM_DOUBLE, view.bits);
    } else {
        int32_t high = operand[0] - (operand[0] & 0x80 ? 0x100 : 0);
        push_constant(frame, JS_FROM_INT,
                      (uint32_t)(opcode == BIPUSH ? high : high * 256 + operand[1]));
    }
}

static void access_local(struct js_abstract_frame *frame, const struct js_instruction *instruction)
{
    unsigned slot = instruction->slot;
    unsigned width = width_of(instruction->type);
    frame->has_failed |= slot + width > frame->method->max_locals;
    if (frame->has_failed)
        return;
    struct js_term *local = &frame->terms[slot];
    if (instruction->opcode == IINC) {
        *local = new_term(frame, JS_FROM_INT);
        return;
    }
    struct js_term term = instruction->loads ? *local : pop(frame, width);
    if (term.type != instruction->type)
        term = new_term(frame, instruction->type);
    if (instruction->loads) {
        push(frame, term, width);
        return;
    }
    if (slot && width_of(local[-1].type) == 2)
        local[-1] = (struct js_term){};
    local[width - 1] = (struct js_term){};
    *local = term;
}

/* Each dup copies the top one or two slots to below the next zero, one or two. */
static void duplicate(struct js_abstract_frame *frame, unsigned opcode)
{
    unsigned copied = (opcode - DUP) / 3 + 1;
    unsigned moved = copied + (opcode - DUP) % 3;
    if (!has_operands(frame, moved))
        return;
    struct js_term *first = frame->terms + frame->count - moved;
    push(frame, (struct js_term){}, copied);
    if (frame->has_failed)
        return;
    memmove(first + copied, first, moved * sizeof *first);
    memcpy(first, first + moved, copied * sizeof *first);
}

unsigned js_passed_slots(unsigned opcode, const char *descriptor)
{
    unsigned count = opcode != INVOKESTATIC && opcode != INVOKEDYNAMIC;
    for (const char *at = descriptor + 1; *at != ')'; at += js_descriptor_length(at))
        count += js_descriptor_slots(at);
    return count;
}

static char result_letter(const char *descriptor)
{
    const char *at = descriptor + 1;
    while (*at != ')')
        at += js_descriptor_length(at);
    return at[1];
}

static void use_pool(struct js_abstract_frame *frame, unsigned bci, unsigned opcode)
{
    g_autoptr(js_error) error = nullptr;
    struct js_pool_entry entry;
    if (!frame->runtime->code->read_pool_entry(frame->runtime, frame->method, bci, &entry,
                                               &error)) {
        frame->has_failed = true;
    } else if (opcode <= LDC2_W && entry.descriptor) {
        push_constant(frame, js_origin_of(*entry.descriptor), entry.bits);
    } else if (opcode <= LDC2_W) {
        push(frame, (struct js_term){}, opcode == LDC2_W ? 2 : 1);
    } else if (opcode > PUTFIELD) {
        pop(frame, js_passed_slots(opcode, entry.descriptor));
        push_result(frame, result_letter(entry.descriptor));
    } else if (opcode == GETSTATIC || opcode == GETFIELD) {
        unsigned type = js_origin_of(*entry.descriptor);
        pop(frame, opcode == GETFIELD);
        push(frame, (struct js_term){JS_FIELD_TERM, type, bci}, width_of(type));
    } else {
        pop(frame, js_descriptor_slots(entry.descriptor) + (opcode == PUTFIELD));
    }
}

int js_successor_if_equal(unsigned opcode)
{
    if (opcode == IFEQ || opcode == IF_ICMPEQ || opcode == IF_ACMPEQ || opcode == IFNULL)
        return 0;
    return opcode == IFNE || opcode == IF_ICMPNE || opcode == IF_ACMPNE || opcode == IFNONNULL ? 1
                                                                                               : -1;
}

static void compare(struct js_abstract_frame *frame, bool has_two_operands)
{
    struct js_term last = pop(frame, 1);
    frame->compared[0] = last;
    frame->compared[1] =
        has_two_operands ? pop(frame, 1) : (struct js_term){JS_CONSTANT_TERM, last.type, 0};
}

/* The term that says less is replaced. An argument keeps its own, which no join could give back. */
void js_abstract_assume_equal(struct js_abstract_frame *frame)
{
    bool replaces_second = frame->compared[0].kind < frame->compared[1].kind;
    struct js_term replaced = frame->compared[replaces_second];
    struct js_term kept = frame->compared[!replaces_second];
    if (replaced.kind < JS_FIELD_TERM || replaced.type != kept.type)
        return;
    for (unsigned i = 0; i < frame->count; i++) {
        if (js_is_same_term(frame->terms[i], replaced))
            frame->terms[i] = kept;
    }
}

void js_abstract_run(struct js_abstract_frame *frame, unsigned bci,
                     const struct js_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    const uint8_t *operand = frame->method->body->bytecode + bci + 1;
    const char *effect = &effects[2 * (size_t)opcode];
    if (js_successor_if_equal(opcode) >= 0) {
        compare(frame, *effect == '2');
    } else if (*effect != '.') {
        pop(frame, *effect - '0');
        push_result(frame, effect[1]);
    } else if (instruction->type) {
        access_local(frame, instruction);
    } else if (opcode <= SIPUSH) {
        push_literal(frame, opcode, operand);
    } else if (opcode <= LDC2_W || (opcode >= GETSTATIC && opcode <= INVOKEDYNAMIC)) {
        use_pool(frame, bci, opcode);
    } else if (opcode >= DUP && opcode <= DUP2_X2) {
        duplicate(frame, opcode);
    } else if (opcode == SWAP) {
        duplicate(frame, DUP + 1);
        pop(frame, 1);
    } else if (opcode == MULTIANEWARRAY) {
        pop(frame, operand[2]);
        push_result(frame, 'L');
    } else {
        frame->has_failed = true; /* jsr or ret */
    }
}

unsigned js_abstract_enter(struct js_abstract_frame *frame)
{
    const struct js_method *method = frame->method;
    frame->count = 0;
    if (!(method->access & JS_ACCESS_STATIC))
        push_slot(frame, (struct js_term){JS_ARGUMENT_TERM, JS_FROM_REFERENCE, 0});
    for (const char *at = method->descriptor + 1; *at != ')'; at += js_descriptor_length(at))
        push(frame, (struct js_term){JS_ARGUMENT_TERM, js_origin_of(*at), frame->count},
             js_descriptor_slots(at));
    unsigned argument_slots = frame->count;
    frame->has_failed |= argument_slots > method->max_locals;
    while (frame->count < method->max_locals && !frame->has_failed)
        push_slot(frame, (struct js_term){});
    return argument_slots;
}

void js_abstract_catch(struct js_abstract_frame *frame)
{
    frame->count = frame->method->max_locals;
    push_result(frame, 'L');
}
