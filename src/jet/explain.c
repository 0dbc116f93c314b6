#include "jet/explain.h"

#include "jet/site.h"
#include "model/note.h"

struct explainer {
    struct js_runtime *runtime;
    const jitscope_jet_method *method;
    GArray *notes, *facts;
};

#define NOTE(explainer, kind, address, ...)                                                        \
    js_note((explainer)->runtime, (explainer)->notes, JITSCOPE_NOTE_##kind, address,               \
            g_strdup_printf(__VA_ARGS__))

const char *jet_counter_state_name(const struct jitscope_jet_counter *counter)
{
    static const char *const names[] = {[JITSCOPE_JET_COUNTING] = "counting",
                                        [JITSCOPE_JET_PATCHED] = "patched out",
                                        [JITSCOPE_JET_BEING_PATCHED] = "being patched"};
    return names[counter->state];
}

static void note_header(const struct explainer *explainer)
{
    const jitscope_jet_method *method = explainer->method;
    const struct jitscope_jet_block *block = &method->block;
    g_autoptr(GString) saved = g_string_new(nullptr);
    for (unsigned reg = 0; reg < method->cpu->general_count; reg++) {
        if (block->saved_regs & JET_BIT(reg))
            g_string_append_printf(saved, " %s", method->cpu->names[reg]);
    }
    js_add_number_fact(explainer->facts, "bytecode size", block->bc_size);
    js_add_number_fact(explainer->facts, "locals", block->num_locals);
    js_add_number_fact(explainer->facts, "operand slots", block->max_stack);
    js_add_number_fact(explainer->facts, "argument slots", block->in_slots);
    js_add_text_fact(explainer->runtime, explainer->facts, "flags",
                     g_strdup_printf("0x%x", block->flags));
    js_add_text_fact(explainer->runtime, explainer->facts, "params",
                     g_strdup_printf("0x%x", block->params));
    js_add_text_fact(explainer->runtime, explainer->facts, "saved registers",
                     g_strdup_printf("%s", saved->len ? saved->str + 1 : "none"));
    js_add_number_fact(explainer->facts, "warmup size", block->warmup_len);
}

static void note_bytecodes(const struct explainer *explainer)
{
    const jitscope_jet_method *method = explainer->method;
    NOTE(explainer, ENTRY, method->block.code_start, "entry");
    if (!jet_is_frameless(method))
        NOTE(explainer, ENTRY, method->block.code_start + method->block.warmup_len,
             "end of the stack-overflow area");
    for (unsigned bci = 0; bci < method->block.bc_size; bci++) {
        struct js_instruction instruction;
        if (js_flow_instruction(method->flow, bci, &instruction))
            NOTE(explainer, ENTRY, method->addresses[bci], "bci %u", bci);
    }
}

static void note_handler(const struct explainer *explainer, uint64_t address,
                         const struct js_handler *handler)
{
    NOTE(explainer, HANDLER, address, "bci %u to %u may go to the handler at bci %u, 0x%" PRIx64,
         handler->start_bci, handler->end_bci, handler->handler_bci,
         explainer->method->addresses[handler->handler_bci]);
}

bool jet_explain_code(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                      GArray *notes, js_error **error)
{
    const jitscope_jet_method *method = jet_method_of(code);
    const struct explainer *explainer = &(struct explainer){runtime, method, notes, facts};
    const char *not_jet = ((const struct jet_code *)code)->not_jet;
    if (not_jet)
        js_add_text_fact(explainer->runtime, explainer->facts, "not decoded",
                         g_strdup_printf("%s", not_jet));
    if (!method)
        return true;
    note_header(explainer);
    note_bytecodes(explainer);
    for (size_t i = 0; i < method->body.handler_count; i++) {
        const struct js_handler *handler = &method->body.handlers[i];
        if (handler->start_bci < handler->end_bci)
            note_handler(explainer, method->addresses[handler->start_bci], handler);
    }
    struct jitscope_jet_counter counter;
    for (size_t i = 0; i < method->block.counter_count &&
                       jet_propagate_error(error, jitscope_jet_counter(method, i, &counter));
         i++)
        NOTE(explainer, ENTRY, counter.address, "backedge counter, %s",
             jet_counter_state_name(&counter));
    return !*error;
}

/* Labels PLACE, or notes PROBLEM instead if it is set. Frees PROBLEM. */
static void note_location(const struct explainer *explainer, jitscope_error *problem,
                          const struct jitscope_jet_place *place, const char *label)
{
    g_autoptr(js_error) error = problem;
    if (error)
        NOTE(explainer, FACT, 0, "%s", error->message);
    else if (place->reg == JITSCOPE_JET_NO_REGISTER)
        NOTE(explainer, SLOT, place->address, "%s", label);
    else
        NOTE(explainer, SLOT, 0, "%s: %s", explainer->method->cpu->names[place->reg], label);
}

static void note_references(const struct explainer *explainer,
                            const struct jitscope_jet_frame *frame)
{
    g_autofree struct jitscope_jet_place *roots = nullptr;
    size_t count = 0;
    jitscope_error *problem = jitscope_jet_roots(explainer->method, frame, &roots, &count);
    if (problem)
        note_location(explainer, problem, nullptr, nullptr);
    for (size_t i = 0; i < count; i++)
        note_location(explainer, nullptr, &roots[i], "GC root");
    struct jitscope_jet_place self;
    if (!(explainer->method->java.access & JS_ACCESS_STATIC))
        note_location(explainer, jitscope_jet_this(explainer->method, frame, &self), &self,
                      "the receiver");
}

static void note_frame_layout(const struct explainer *explainer, uint64_t base)
{
    const jitscope_jet_method *method = explainer->method;
    const struct jitscope_jet_block *block = &method->block;
    for (unsigned reg = 0; reg < method->cpu->general_count; reg++) {
        if (block->saved_regs & JET_BIT(reg))
            NOTE(explainer, SLOT, base + jet_spill_offset(method, reg), "saved %s",
                 method->cpu->names[reg]);
    }
    NOTE(explainer, SLOT, base + block->gc_regs, "GC map of registers");
    NOTE(explainer, SLOT, base + block->gc_depth, "number of operands");
    NOTE(explainer, SLOT, base + block->gc_stack, "GC map of operands");
    if (block->num_locals)
        NOTE(explainer, SLOT, base + block->gc_locals, "GC map of locals");
    if (block->in_slots)
        NOTE(explainer, SLOT, base + block->gc_args, "GC map of arguments");
}

static void note_exceptions(const struct explainer *explainer,
                            const struct jitscope_jet_frame *frame, unsigned bci)
{
    const struct js_method_body *body = &explainer->method->body;
    uint64_t sp;
    g_autoptr(js_error) no_frame = jitscope_jet_handler_sp(explainer->method, frame, &sp);
    if (jitscope_jet_is_overflow_area(explainer->method, frame->ip))
        NOTE(explainer, HANDLER, 0, "this is the stack-overflow area");
    if (no_frame) {
        NOTE(explainer, HANDLER, 0, "%s", no_frame->message);
        return;
    }
    for (size_t i = 0; i < body->handler_count; i++) {
        if (bci >= body->handlers[i].start_bci && bci < body->handlers[i].end_bci)
            note_handler(explainer, 0, &body->handlers[i]);
    }
    NOTE(explainer, HANDLER, 0, "a handler in this method would start with sp 0x%" PRIx64, sp);
}

bool jet_explain_frame(struct js_runtime *runtime, const struct js_frame *frame, GArray *notes,
                       js_error **)
{
    const struct explainer *explainer =
        &(struct explainer){runtime, jet_method_of(frame->code), notes, nullptr};
    if (!explainer->method)
        return true;
    const struct jet_point *point = &((const struct jet_site *)frame->site)->point;
    struct jitscope_jet_frame registers = jet_frame_of(jet_vm_of(runtime), frame);
    if (point->base_register == explainer->method->cpu->bp)
        note_frame_layout(explainer, frame->base - JS_WORD);
    note_references(explainer, &registers);
    note_exceptions(explainer, &registers, point->bci);
    return true;
}
