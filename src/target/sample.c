#include "target/sample.h"

struct sample_target {
    struct js_target target;
    struct js_target *process;
    struct js_span stack;
    bool is_cut;
};

/*
 * Whether ADDRESS seems to be in the stack just outside the copy, where the process may have newer
 * contents. Memory past the end of an uncut copy is not stack, and may be the VM's own data.
 */
static bool is_uncopied_stack(const struct sample_target *sample, uint64_t address)
{
    constexpr uint64_t MARGIN = 4 * (uint64_t)JS_PAGE_SIZE;
    const struct js_span *stack = &sample->stack;
    return stack->bytes &&
           address + MARGIN - stack->start < stack->size + (sample->is_cut ? 2 : 1) * MARGIN &&
           !js_target_mapping_at(sample->process, address);
}

static const struct js_span *span(struct js_target *target, uint64_t address, size_t size,
                                  js_error **error)
{
    const struct sample_target *sample = (const struct sample_target *)target;
    if (js_span_holds(&sample->stack, address, size)) {
        *js_recent_span(target, address) = sample->stack;
        return &sample->stack;
    }
    if (!is_uncopied_stack(sample, address))
        return js_target_span(sample->process, address, size, error);
    js_fail(error, JITSCOPE_ERROR_UNREADABLE, "it is not in the sample");
    return nullptr;
}

static void destroy(struct js_target *)
{
}

struct js_target *js_sample_target_create(struct js_target *process)
{
    static const struct js_target_ops ops = {.span = span, .destroy = destroy};
    struct sample_target *sample = g_new0(struct sample_target, 1);
    js_target_init(&sample->target, &ops, g_strdup(process->description));
    sample->target.arch = process->arch;
    sample->process = process;
    return &sample->target;
}

void js_sample_target_set(struct js_target *target, struct js_span stack, bool is_cut)
{
    struct sample_target *sample = (struct sample_target *)target;
    js_target_drop_pages(target);
    sample->stack = stack;
    sample->is_cut = is_cut;
}
