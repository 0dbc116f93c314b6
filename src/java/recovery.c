#include "java/recovery.h"

#include "java/final_fields.h"
#include "java/numbering.h"
#include "java/opcodes.h"

constexpr int MAX_FIELD_DEPTH = 16;

/* A place that holds a value: a location in FRAME, a field that LOADER has loaded, or a constant.
 */
struct source {
    const struct js_frame *frame;
    const struct js_location *location;
    const struct member *loader;
    uint64_t bits; /* of a constant, or the bci at which a field was loaded */
    uint32_t next; /* index 0 is unused, and ends a list */
};

/* A set of equal numbers. Only the root of a set has sources. */
struct node {
    uint32_t parent, first_source;
    enum { UNREAD, UNKNOWN, KNOWN } state;
    struct jitscope_value value;
};

/* A Java frame, whose numbers are the nodes from FIRST_NODE on. */
struct member {
    const struct js_numbers *numbers; /* nullptr if nothing is proved of the frame */
    uint32_t first_node;
    const struct js_method *method;
};

/* The proof for one stack. Callers read one thread after another, so only the last is kept. */
struct proof {
    const struct js_frame *frames;
    size_t frame_count;
    size_t *first_members; /* by machine frame */
    struct member *members;
    struct node *nodes;
    struct source *sources;
    uint32_t source_count;
    struct js_arena arena;
};

static void clear_proof(void *proof)
{
    js_arena_clear(&((struct proof *)proof)->arena);
}

static const struct js_cache_type proof_type = {sizeof(struct proof), nullptr, clear_proof};

static uint32_t root_of(const struct proof *proof, uint32_t index)
{
    struct node *nodes = proof->nodes;
    while (nodes[index].parent != index)
        index = nodes[index].parent = nodes[nodes[index].parent].parent;
    return index;
}

/* An interpreted frame that was interrupted may be halfway through its bytecode. */
static const struct js_numbers *numbers_of(struct js_runtime *runtime, const struct js_frame *frame,
                                           const struct js_scope *scope)
{
    bool is_exact = !frame->site->no_variables && !scope->position.guest && scope->method->body &&
                    !(frame->is_interrupted && frame->kind == JITSCOPE_FRAME_INTERPRETED);
    return is_exact ? js_numbers_at(runtime, scope->method, scope->position.bci) : nullptr;
}

/*
 * Whether the call in CALLER passed its operands straight to CALLEE. A method handle reaches a
 * method of another name or descriptor, and so does a class initializer or other upcall.
 */
static bool is_direct_call(const struct js_numbers *caller, const struct js_method *callee)
{
    return caller->callee.name &&
           caller->is_callee_static == !!(callee->access & JS_ACCESS_STATIC) &&
           strcmp(caller->callee.name, callee->name) == 0 &&
           strcmp(caller->callee.descriptor, callee->descriptor) == 0;
}

static void join_arguments(const struct proof *proof, const struct member *caller,
                           const struct member *callee)
{
    const struct js_numbers *numbers = caller->numbers;
    const struct js_numbered_slot *passed =
        numbers->slots + numbers->slot_count - numbers->passed_slots;
    for (unsigned i = 0; i < numbers->passed_slots; i++) {
        if (passed[i].type)
            proof->nodes[root_of(proof, caller->first_node + passed[i].number)].parent =
                root_of(proof, callee->first_node + i);
    }
}

static void add_source(struct proof *proof, uint32_t index, struct source source)
{
    struct node *root = &proof->nodes[root_of(proof, index)];
    source.next = root->first_source;
    root->first_source = ++proof->source_count;
    proof->sources[root->first_source] = source;
}

static void add_compiled_slots(struct proof *proof, const struct member *member,
                               const struct js_frame *frame, const struct js_scope *scope,
                               unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct js_numbered_slot slot = member->numbers->slots[i];
        bool is_wide = slot.type & (JS_FROM_LONG | JS_FROM_DOUBLE);
        unsigned narrow_shape = slot.type == JS_FROM_REFERENCE ? JS_REFERENCE_SLOT : JS_32_BITS;
        if (slot.type && i + is_wide < count &&
            scope->slots[i + is_wide].shape == (is_wide ? JS_64_BITS : narrow_shape))
            add_source(proof, member->first_node + slot.number,
                       (struct source){frame, .location = &scope->slots[i + is_wide].location});
    }
}

/*
 * The operands are used only during a direct call. Elsewhere the VM's list need not be the stack
 * before the bytecode: it may hold an exception, for example.
 */
static void add_sources(struct proof *proof, const struct member *member,
                        const struct js_frame *frame, const struct js_scope *scope, bool is_calling)
{
    const struct js_numbers *numbers = member->numbers;
    const struct js_method *method = scope->method;
    for (unsigned i = 0; i < numbers->constant_count; i++)
        add_source(proof, member->first_node + numbers->constants[i].number,
                   (struct source){.bits = numbers->constants[i].bits});
    for (unsigned i = 0; i < numbers->slot_count; i++) {
        struct js_numbered_slot slot = numbers->slots[i];
        if (slot.type && slot.load_bci >= 0)
            add_source(proof, member->first_node + slot.number,
                       (struct source){.loader = member, .bits = slot.load_bci});
    }
    if (scope->slots) {
        unsigned all = method->max_locals + scope->operand_count;
        bool has_operands = is_calling && all == numbers->slot_count - numbers->passed_slots;
        add_compiled_slots(proof, member, frame, scope, has_operands ? all : method->max_locals);
    }
    for (size_t i = 0; !scope->slots && i < scope->variable_count; i++) {
        const struct js_variable *variable = &scope->variables[i];
        struct js_numbered_slot slot = numbers->slots[variable->slot];
        if (slot.type == js_origin_of(*variable->descriptor))
            add_source(proof, member->first_node + slot.number,
                       (struct source){frame, .location = &variable->location});
    }
    if ((method->access & (JS_ACCESS_SYNCHRONIZED | JS_ACCESS_STATIC)) == JS_ACCESS_SYNCHRONIZED &&
        scope->monitor_count)
        add_source(proof, member->first_node,
                   (struct source){frame, .location = &scope->monitors->owner});
}

static size_t scope_count_of(const struct js_frame *frame)
{
    return frame->site ? frame->site->scope_count : 0;
}

/* Numbers each Java frame, and makes room for its nodes and sources. */
static void list_members(struct js_runtime *runtime, struct proof *proof)
{
    struct js_arena *arena = &proof->arena;
    size_t count = 0;
    proof->first_members = js_arena_reserve(arena, proof->frame_count * sizeof(size_t));
    for (size_t i = 0; i < proof->frame_count; i++) {
        proof->first_members[i] = count;
        count += scope_count_of(&proof->frames[i]);
    }
    struct member *member = proof->members = js_arena_reserve(arena, count * sizeof *member);
    size_t node_count = 0;
    size_t source_count = 1;
    for (const struct js_frame *frame = proof->frames; frame < proof->frames + proof->frame_count;
         frame++) {
        if (frame->site)
            runtime->code->describe(runtime, frame->site);
        for (size_t i = 0; i < scope_count_of(frame); i++, member++) {
            constexpr size_t MAX_SOURCES = 1 << 24;
            *member = (struct member){source_count < MAX_SOURCES
                                          ? numbers_of(runtime, frame, &frame->site->scopes[i])
                                          : nullptr,
                                      node_count, frame->site->scopes[i].method};
            if (!member->numbers)
                continue;
            node_count += member->numbers->number_count;
            source_count += 2 * member->numbers->slot_count + member->numbers->constant_count + 1;
        }
    }
    proof->sources = js_arena_reserve(arena, source_count * sizeof(struct source));
    proof->nodes = js_arena_reserve(arena, node_count * sizeof(struct node));
    for (size_t i = 0; i < node_count; i++)
        proof->nodes[i] = (struct node){.parent = i};
}

/* This runs twice, since sources can be added to a root only once all the sets are joined. */
static void join_members(struct proof *proof, bool adds_sources)
{
    const struct member *member = proof->members;
    const struct js_method *callee = nullptr;
    for (const struct js_frame *frame = proof->frames; frame < proof->frames + proof->frame_count;
         frame++) {
        for (size_t i = 0; i < scope_count_of(frame); i++, member++) {
            const struct js_scope *scope = &frame->site->scopes[i];
            bool is_calling = member->numbers && callee && (i || !frame->follows_gap) &&
                              is_direct_call(member->numbers, callee);
            if (adds_sources && member->numbers)
                add_sources(proof, member, frame, scope, is_calling);
            else if (is_calling && member[-1].numbers)
                join_arguments(proof, member, member - 1);
            callee = scope->method;
        }
        if (!frame->site)
            callee = nullptr;
    }
}

static struct proof *proof_for(struct js_runtime *runtime, const struct js_frame *frame)
{
    struct proof *proof = js_epoch_cache(runtime->epoch, &proof_type);
    if ((uintptr_t)frame - (uintptr_t)proof->frames < proof->frame_count * sizeof *frame)
        return proof;
    const struct js_stack_trace *stack = frame->thread ? &frame->thread->walked : nullptr;
    if (!stack || (uintptr_t)frame - (uintptr_t)stack->machine_frames >=
                      stack->machine_frame_count * sizeof *frame)
        return nullptr;
    js_arena_reset(&proof->arena);
    proof->frames = stack->machine_frames;
    proof->frame_count = stack->machine_frame_count;
    proof->source_count = 0;
    list_members(runtime, proof);
    join_members(proof, false);
    join_members(proof, true);
    return proof;
}

/* Returns the root of VARIABLE's set, or nullptr. */
static struct node *node_of(const struct proof *proof, const struct js_frame *frame,
                            const struct js_variable *variable)
{
    for (size_t i = 0; proof && i < frame->site->scope_count; i++) {
        const struct js_scope *scope = &frame->site->scopes[i];
        if ((uintptr_t)variable - (uintptr_t)scope->variables >=
            scope->variable_count * sizeof *variable)
            continue;
        const struct member *member =
            &proof->members[proof->first_members[frame - proof->frames] + i];
        if (!member->numbers ||
            member->numbers->slots[variable->slot].type != js_origin_of(*variable->descriptor))
            return nullptr;
        return &proof->nodes[root_of(proof, member->first_node +
                                                member->numbers->slots[variable->slot].number)];
    }
    return nullptr;
}

static void read_node(struct js_runtime *runtime, const struct proof *proof, struct node *node,
                      const char *descriptor, int depth);

/* The field's owner must be one of the method's arguments, or come from such a field itself. */
static struct jitscope_value read_field(struct js_runtime *runtime, const struct proof *proof,
                                        const struct member *loader, unsigned bci, int depth)
{
    const struct js_method *method = loader->method;
    struct jitscope_value owner = js_unavailable("the field's owner is not known");
    const struct js_numbers *before =
        depth < MAX_FIELD_DEPTH &&
                method->body->standard_opcode[method->body->bytecode[bci]] == GETFIELD
            ? js_numbers_at(runtime, method, bci)
            : nullptr;
    struct js_numbered_slot top =
        before ? before->slots[before->slot_count - 1] : (struct js_numbered_slot){};
    if (top.type == JS_FROM_REFERENCE && top.load_bci >= 0) {
        owner = read_field(runtime, proof, loader, top.load_bci, depth + 1);
    } else if (top.type == JS_FROM_REFERENCE && top.number < before->argument_slots) {
        struct node *node = &proof->nodes[root_of(proof, loader->first_node + top.number)];
        read_node(runtime, proof, node, "L", depth + 1);
        owner = node->state == KNOWN ? node->value : owner;
    }
    return js_reload_final_field(runtime, method, bci, owner);
}

/* A slot holds a boolean, byte, char or short as an int, and equal slots may be declared as either.
 */
static struct jitscope_value read_source(struct js_runtime *runtime, const struct proof *proof,
                                         const struct source *source, const char *descriptor,
                                         int depth)
{
    const char *type = js_origin_of(*descriptor) == JS_FROM_INT ? "I" : descriptor;
    if (source->location)
        return js_location_read(runtime, source->frame, source->location, type);
    if (!source->loader)
        return js_primitive(source->bits, *type, JS_PLAIN);
    struct jitscope_value value = read_field(runtime, proof, source->loader, source->bits, depth);
    if (value.kind >= JITSCOPE_BOOLEAN && value.kind < JITSCOPE_INT)
        value.kind = JITSCOPE_INT;
    return value;
}

static bool are_equal(struct jitscope_value a, struct jitscope_value b)
{
    if (a.kind == JITSCOPE_ELIMINATED && b.kind == JITSCOPE_ELIMINATED)
        return a.as.eliminated->object == b.as.eliminated->object;
    return a.kind == b.kind && a.as.address == b.as.address;
}

void js_list_equal_values(struct js_runtime *runtime, const struct js_frame *frame,
                          const struct js_variable *variable, GArray *values)
{
    const struct proof *proof = proof_for(runtime, frame);
    const struct node *node = node_of(proof, frame, variable);
    for (uint32_t i = node ? node->first_source : 0; i; i = proof->sources[i].next) {
        struct jitscope_value value =
            read_source(runtime, proof, &proof->sources[i], variable->descriptor, 0);
        if (value.kind != JITSCOPE_UNAVAILABLE)
            g_array_append_val(values, value);
    }
}

/*
 * Returns whether any was readable. Equal slots differ only if a debugger has changed one, or if
 * the target is damaged.
 */
static bool read_sources(struct js_runtime *runtime, const struct proof *proof, struct node *node,
                         const char *descriptor, int depth, bool of_fields)
{
    for (uint32_t i = node->first_source; i; i = proof->sources[i].next) {
        if ((proof->sources[i].loader != nullptr) != of_fields)
            continue;
        struct jitscope_value value =
            read_source(runtime, proof, &proof->sources[i], descriptor, depth);
        if (value.kind == JITSCOPE_UNAVAILABLE)
            continue;
        if (node->state == KNOWN && !are_equal(node->value, value)) {
            node->state = UNKNOWN;
            return true;
        }
        node->state = KNOWN;
        node->value = value;
    }
    return node->state == KNOWN;
}

/* Fields cost more to read, so they are tried only if no slot or constant is readable. */
static void read_node(struct js_runtime *runtime, const struct proof *proof, struct node *node,
                      const char *descriptor, int depth)
{
    if (node->state != UNREAD)
        return;
    node->state = UNKNOWN;
    if (!read_sources(runtime, proof, node, descriptor, depth, false))
        read_sources(runtime, proof, node, descriptor, depth, true);
}

bool js_recover_variable(struct js_runtime *runtime, const struct js_frame *frame,
                         const struct js_variable *variable, struct js_location *copy)
{
    const struct proof *proof = runtime->has_been_assigned ? nullptr : proof_for(runtime, frame);
    struct node *node = node_of(proof, frame, variable);
    if (node)
        read_node(runtime, proof, node, variable->descriptor, 0);
    /* The fields of an eliminated object are found from the frame that it is in. */
    if (!node || node->state != KNOWN ||
        (node->value.kind == JITSCOPE_ELIMINATED && node->value.as.eliminated->frame != frame))
        return false;
    *copy = js_copy_of(node->value);
    return true;
}
