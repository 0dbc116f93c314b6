#include "watch/exposure.h"

#include "java/opcodes.h"
#include "watch/copies.h"
#include "watch/paths.h"

/* From this release on, the metadata lists every inlined method (JDK-8324241). */
constexpr int LISTS_INLINED_METHODS = 23;

struct inquiry {
    struct hs_vm *vm;
    const struct js_points *points;
    const struct js_carriers *carriers;
    const struct hs_code *code;
    GHashTable *metadata; /* a set of words, with the compiled Method */
    struct js_exposure *result;
    bool lacks_witness;
    js_error **error;
};

static bool is_c1(const struct inquiry *inquiry)
{
    return strcmp(inquiry->code->model.compiler, "c1") == 0;
}

static bool is_virtual_call(const struct js_copy *copy, unsigned bci)
{
    struct js_instruction call = {};
    js_flow_instruction(copy->flow, bci, &call);
    return call.opcode == INVOKEVIRTUAL || call.opcode == INVOKEINTERFACE;
}

static bool changes_state(const struct js_instruction *instruction)
{
    enum { IASTORE = 79, SASTORE = 86 };
    unsigned opcode = instruction->opcode;
    return instruction->stores || opcode == PUTSTATIC || opcode == PUTFIELD ||
           (opcode >= IASTORE && opcode <= SASTORE) || opcode == INVOKEDYNAMIC ||
           opcode == JS_OPCODE_MONITORENTER;
}

/* Returns the bci of a call that follows START on the same line with no branch or store, or -1. */
static int first_call(const struct js_copy *copy, unsigned start)
{
    const struct js_method *method = &copy->method->model;
    for (unsigned bci = start;;) {
        struct js_instruction next;
        if (!js_flow_instruction(copy->flow, bci, &next) || changes_state(&next) ||
            next.successor_count != 1 || next.successors[0] <= (int)bci ||
            js_method_line(method, (int)bci) != js_method_line(method, (int)start) ||
            (bci != start && js_count_ways_to(method, copy->flow, bci) != 1) || next.opcode == GOTO)
            return -1;
        if (next.opcode >= INVOKEVIRTUAL && next.opcode <= INVOKEINTERFACE)
            return (int)bci;
        bci = next.successors[0];
    }
}

/*
 * Whether the bytecode at BCI always runs a call instruction. C2 may guard an inlined callee by a
 * test of the class and call any other, and an intrinsic makes its call only on a slow path.
 */
static bool always_calls(const struct inquiry *inquiry, const struct js_copy *copy, unsigned bci)
{
    static const char *const intrinsics[] = {
        "arraycopy", "clone",  "copyOf",    "copyOfRange",      "hashCode", "identityHashCode",
        "newArray",  "notify", "notifyAll", "allocateInstance", "pow",      nullptr};
    struct js_pool_entry callee;
    unsigned direct = js_count_uses(copy, bci, JS_DIRECT_CALL);
    unsigned virtual = js_count_uses(copy, bci, JS_VIRTUAL_CALL);
    if (is_virtual_call(copy, bci) && !is_c1(inquiry) &&
        (virtual || js_count_uses(copy, bci, JS_UNCOMMON_TRAP)))
        return false;
    return direct + virtual &&
           js_read_callee(inquiry->vm, &copy->method->model, copy->flow, bci, &callee,
                          inquiry->error) &&
           !g_strv_contains(intrinsics, callee.name);
}

/*
 * An uncommon trap after the point is a witness too, since the interpreter resumes past the point.
 * A slow allocation or a poll goes on to the call. Any other safepoint may throw before it.
 */
static bool add_witnesses(struct inquiry *inquiry, const struct js_copy *copy, unsigned start)
{
    enum { NEW = 187 };
    int call = first_call(copy, start);
    bool loops_to_entry =
        !inquiry->points->spec->line && js_count_ways_to(&copy->method->model, copy->flow, start);
    if (call < 0 || loops_to_entry || inquiry->code->is_jvmci || !always_calls(inquiry, copy, call))
        return false;
    struct js_exposure *result = inquiry->result;
    for (guint i = 0; i < copy->uses->len; i++) {
        const struct js_use *use = &g_array_index(copy->uses, struct js_use, i);
        struct js_instruction instruction = {};
        js_flow_instruction(copy->flow, use->bci, &instruction);
        bool is_repeated = use->kind == JS_UNCOMMON_TRAP && use->bci == start;
        if (is_repeated && !inquiry->points->spec->line)
            return false; /* the interpreter would not take that for a new call */
        if (use->bci < start || use->bci > (unsigned)call || use->kind == JS_POLL || is_repeated ||
            (use->kind == JS_OTHER_USE && instruction.opcode == NEW))
            continue;
        if (use->kind == JS_INLINED_CALL || use->kind == JS_OTHER_USE ||
            result->witness_count == JS_MAX_WITNESSES)
            return false;
        result->witnesses[result->witness_count++] = use->pc;
    }
    return true;
}

static void check_points(struct inquiry *inquiry, struct js_copy *copy)
{
    for (guint i = 0; i < inquiry->points->all->len; i++) {
        const struct js_point *point = js_point_at(inquiry->points, i);
        if (point->method != copy->method->address)
            continue;
        bool may_run = js_copy_may_run(inquiry->vm, copy, point->bci);
        inquiry->result->may_reach |= may_run;
        inquiry->result->has_pruned_point |= !may_run;
        inquiry->lacks_witness |= may_run && !add_witnesses(inquiry, copy, point->bci);
    }
}

/* At one bytecode C2 may inline one or two common callees, and still call the others. */
static bool shows_call(const struct inquiry *inquiry, const struct js_copy *copy, unsigned bci)
{
    bool has_one_callee = is_c1(inquiry) || !is_virtual_call(copy, bci) ||
                          !js_count_uses(copy, bci, JS_UNCOMMON_TRAP);
    for (guint i = 0; i < copy->uses->len; i++) {
        const struct js_use *use = &g_array_index(copy->uses, struct js_use, i);
        bool is_call = use->kind == JS_INLINED_CALL || use->kind == JS_DIRECT_CALL ||
                       (use->kind == JS_VIRTUAL_CALL && is_c1(inquiry));
        if (use->bci == bci && is_call &&
            (has_one_callee || !use->callee || js_is_carrier(inquiry->carriers, use->callee)))
            return true;
    }
    return false;
}

/* A call shows in the debug info unless it was inlined without a safepoint. */
static bool hides_carrier(const struct inquiry *inquiry, struct js_copy *copy)
{
    const struct js_method *method = &copy->method->model;
    if (!js_may_call_carriers(inquiry->carriers, copy->method->address))
        return false;
    for (unsigned bci = 0; bci < method->code_size; bci++) {
        if (!js_may_inline_carrier(inquiry->carriers, copy->method, copy->flow, bci,
                                   inquiry->metadata, inquiry->error))
            continue;
        if (!shows_call(inquiry, copy, bci) && js_copy_may_run(inquiry->vm, copy, bci))
            return true;
    }
    return false;
}

/* Whether a copy of METHOD, or a call to its name, explains why the metadata lists it. */
static bool is_explained(const struct inquiry *inquiry, const GPtrArray *copies,
                         const struct hs_method *method)
{
    for (guint i = 0; i < copies->len; i++) {
        const struct js_copy *copy = copies->pdata[i];
        if (copy->method->address == method->address)
            return true;
        for (guint j = 0; j < copy->uses->len; j++) {
            const struct js_use *use = &g_array_index(copy->uses, struct js_use, j);
            struct js_pool_entry callee;
            if (use->kind == JS_DIRECT_CALL &&
                js_read_callee(inquiry->vm, &copy->method->model, copy->flow, use->bci, &callee,
                               inquiry->error) &&
                strcmp(callee.name, method->model.name) == 0)
                return true;
        }
    }
    return false;
}

static bool lists(const struct inquiry *inquiry, const struct js_point *point)
{
    return g_hash_table_contains(inquiry->metadata, js_key(point->method));
}

static gboolean may_call_carriers(gpointer word, gpointer, gpointer carriers)
{
    return js_may_call_carriers(carriers, GPOINTER_TO_SIZE(word));
}

/* Most code is ruled out here, by its metadata alone. */
static bool is_suspect(const struct inquiry *inquiry)
{
    const struct hs_code *code = inquiry->code;
    g_hash_table_add(inquiry->metadata, js_key(code->method->address));
    for (uint64_t at = code->metadata.start; at < code->metadata.end && !*inquiry->error;
         at += JS_WORD)
        g_hash_table_add(inquiry->metadata,
                         js_key(js_read_word(inquiry->vm->target, at, inquiry->error)));
    for (guint i = 0; i < inquiry->points->all->len; i++) {
        if (lists(inquiry, js_point_at(inquiry->points, i)))
            return true;
    }
    return (inquiry->vm->layout.release < LISTS_INLINED_METHODS || code->is_jvmci) &&
           g_hash_table_find(inquiry->metadata, may_call_carriers, (gpointer)inquiry->carriers);
}

struct js_exposure js_exposure_of(const struct js_points *points,
                                  const struct js_carriers *carriers, const struct hs_code *code)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GHashTable) metadata = g_hash_table_new(nullptr, nullptr);
    struct js_exposure result = {};
    struct inquiry inquiry = {points->vm, points,  carriers,       code,
                              metadata,   &result, .error = &error};
    if (code->kind != HS_COMPILED || !is_suspect(&inquiry))
        return (struct js_exposure){.may_reach = error};
    g_autoptr(GPtrArray) copies = js_list_copies(points->vm, code, &error);
    bool is_hidden = false;
    for (guint i = 0; i < copies->len && !error && !is_hidden; i++) {
        check_points(&inquiry, copies->pdata[i]);
        is_hidden = hides_carrier(&inquiry, copies->pdata[i]);
    }
    for (guint i = 0; i < points->all->len && !error && !is_hidden; i++) {
        const struct hs_method *method =
            hs_method(points->vm, js_point_at(points, i)->method, &error);
        is_hidden = method && lists(&inquiry, js_point_at(points, i)) &&
                    !is_explained(&inquiry, copies, method);
    }
    result.may_reach |= is_hidden || error;
    if (is_hidden || error || inquiry.lacks_witness)
        result.witness_count = 0;
    return result;
}
