#include "hotspot/identity.h"

#include "hotspot/code_cache.h"

struct js_identity hs_identify_code(const struct js_code *model)
{
    const struct hs_code *code = (const struct hs_code *)model;
    return (struct js_identity){code->blob, code->identity};
}

/* A later class often gets the very same addresses, so the names are hashed too. */
struct js_identity hs_identify_method(const struct js_method *model)
{
    const struct hs_method *method = (const struct hs_method *)model;
    uint64_t hash = js_hash(g_str_hash(model->full_name)) ^ g_str_hash(model->descriptor);
    return (struct js_identity){method->address, js_hash(hash) ^ method->const_method};
}

/* What may be frames in copies of stacks. */
struct candidates {
    struct js_range interpreter;
    GHashTable *pcs, *methods; /* sets of addresses */
};

static struct js_range interpreter_range(const struct hs_vm *vm)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t queue = hs_get_static(vm, HS_INTERPRETER, &error);
    uint64_t start = hs_get(vm, queue, HS_QUEUE_BUFFER, &error);
    return (struct js_range){start, start + hs_get(vm, queue, HS_QUEUE_END, &error)};
}

static uint64_t word_in(const struct js_span *span, uint64_t address)
{
    uint64_t word = 0;
    if (js_span_holds(span, address, sizeof word))
        memcpy(&word, span->bytes + (address - span->start), sizeof word);
    return word;
}

static void add_candidate(const struct hs_vm *vm, const struct js_span *span, uint64_t pc,
                          uint64_t fp, const struct candidates *candidates)
{
    if (hs_range_has(candidates->interpreter, pc))
        g_hash_table_add(candidates->methods,
                         js_key(word_in(span, hs_slot_address(vm, fp, HS_SLOT_METHOD))));
    else if (hs_owns(&vm->runtime, pc))
        g_hash_table_add(candidates->pcs, js_key(pc));
}

/* A walk would take too long, so any word that points into generated code is taken for a pc. */
static void scan_stack(const struct hs_vm *vm, const struct js_copied_stack *stack,
                       const struct candidates *candidates)
{
    const struct js_span *span = &stack->span;
    add_candidate(vm, span, stack->pc, stack->fp, candidates);
    for (uint64_t end = span->start + JS_WORD; end <= span->start + span->size; end += JS_WORD) {
        uint64_t saved_fp = hs_slot_address(vm, hs_fp_of_frame(vm, end), HS_SLOT_SAVED_FP);
        add_candidate(vm, span, word_in(span, hs_return_address_slot(vm, end)),
                      word_in(span, saved_fp), candidates);
    }
}

static int compare_addresses(gconstpointer left, gconstpointer right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Frees SET, and returns its members as sorted uint64_ts. */
static GArray *take_sorted(GHashTable *set)
{
    guint count;
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(set, &count);
    GArray *addresses = g_array_sized_new(false, false, sizeof(uint64_t), count);
    g_array_sort(g_array_append_vals(addresses, keys, count), compare_addresses);
    g_hash_table_unref(set);
    return addresses;
}

/* Another thread is using SHARED, so this copies only the parts that never change. */
static struct hs_vm *copy_vm(const struct hs_vm *shared, struct js_target *target)
{
    struct hs_vm *vm = g_new0(struct hs_vm, 1);
    vm->target = vm->runtime.target = target;
    vm->runtime.epoch = &vm->runtime.pause_epoch;
    vm->vmstructs = shared->vmstructs;
    vm->layout = shared->layout;
    vm->heap_count = shared->heap_count;
    memcpy(vm->heaps, shared->heaps, sizeof vm->heaps);
    memcpy(vm->slots, shared->slots, sizeof vm->slots);
    return vm;
}

void hs_identify_frames(const struct js_runtime *runtime, struct js_target *target,
                        const GArray *stacks, GArray *identities)
{
    g_autofree struct hs_vm *vm = copy_vm((const struct hs_vm *)runtime, target);
    struct candidates candidates = {interpreter_range(vm), g_hash_table_new(nullptr, nullptr),
                                    g_hash_table_new(nullptr, nullptr)};
    for (guint i = 0; i < stacks->len; i++)
        scan_stack(vm, &g_array_index(stacks, struct js_copied_stack, i), &candidates);
    g_autoptr(GArray) pcs = take_sorted(candidates.pcs);
    g_autoptr(GArray) methods = take_sorted(candidates.methods);
    hs_identify_code_at(vm, pcs, identities);
    for (guint i = 0; i < methods->len; i++) {
        g_autoptr(js_error) error = nullptr;
        const struct hs_method *method = hs_method(vm, g_array_index(methods, uint64_t, i), &error);
        if (method)
            g_array_append_vals(identities,
                                (struct js_identity[]){hs_identify_method(&method->model)}, 1);
    }
    js_epoch_clear(vm->runtime.epoch);
}
