#include "watch/copies.h"

#include "code/lookup.h"
#include "hotspot/code_cache.h"
#include "hotspot/method_data.h"
#include "hotspot/relocation.h"
#include "java/opcodes.h"
#include "watch/paths.h"

struct sorter {
    struct hs_vm *vm;
    GPtrArray *copies;
    GHashTable *by_path; /* by a hash of the calls that lead to the copy */
    js_error **error;
};

static void free_copy(gpointer data)
{
    struct js_copy *copy = data;
    g_clear_pointer(&copy->flow, js_flow_free);
    g_array_unref(copy->uses);
    g_free(copy->may_run);
    g_free(copy);
}

static uint64_t extend(uint64_t path, uint64_t step)
{
    uint64_t mixed = js_hash(path ^ step);
    return mixed ^ mixed >> 32;
}

static struct js_copy *copy_at(const struct sorter *sorter, uint64_t path, struct hs_method *method)
{
    struct js_copy *copy = g_hash_table_lookup(sorter->by_path, js_key(path));
    if (copy)
        return copy;
    copy = g_new(struct js_copy, 1);
    *copy = (struct js_copy){method, .uses = g_array_new(false, false, sizeof(struct js_use))};
    if (hs_method_load_body(sorter->vm, method, sorter->error))
        copy->flow = js_flow_create(&method->model);
    if (!copy->flow)
        js_corrupt(sorter->error, "the bytecode of %s cannot be decoded", method->model.full_name);
    g_hash_table_insert(sorter->by_path, js_key(path), copy);
    g_ptr_array_add(sorter->copies, copy);
    return copy;
}

bool js_list_polls_and_calls(struct hs_vm *vm, const struct hs_code *code, GArray *uses,
                             js_error **error)
{
    g_autoptr(GArray) relocations = g_array_new(false, false, sizeof(struct hs_relocation));
    hs_list_relocations(vm, code, relocations, error);
    for (guint i = 0; i < relocations->len; i++) {
        auto relocation = &g_array_index(relocations, struct hs_relocation, i);
        struct js_use use = {JS_DIRECT_CALL, .pc = relocation->pc};
        if (relocation->type == HS_RELOCATE_POLL)
            use.kind = JS_POLL;
        else if (relocation->type == HS_RELOCATE_VIRTUAL_CALL)
            use.kind = JS_VIRTUAL_CALL;
        else if (relocation->type != HS_RELOCATE_OPT_VIRTUAL_CALL &&
                 relocation->type != HS_RELOCATE_STATIC_CALL)
            continue;
        g_array_append_val(uses, use);
    }
    return !*error;
}

static struct js_use use_at(struct hs_vm *vm, const GArray *polls_and_calls, uint64_t safepoint)
{
    uint64_t call = safepoint - vm->cpu->direct_call_size;
    g_autoptr(js_error) error = nullptr;
    uint64_t target = 0;
    bool is_call = JS_DECODE(vm->target, call_at, call, &target) == safepoint;
    const struct hs_code *callee = is_call ? hs_code_at(vm, target, &error) : nullptr;
    for (guint i = 0; i < polls_and_calls->len; i++) {
        struct js_use use = g_array_index(polls_and_calls, struct js_use, i);
        use.callee = callee && callee->method ? callee->method->address : 0;
        if (use.pc == (use.kind == JS_POLL ? safepoint : call))
            return use;
    }
    if (callee && strcmp(callee->model.name, "UncommonTrapBlob") == 0)
        return (struct js_use){JS_UNCOMMON_TRAP, .pc = call};
    return (struct js_use){JS_OTHER_USE, .pc = safepoint};
}

static void sort_site(const struct sorter *sorter, const struct js_site *site, struct js_use last)
{
    uint64_t path = 0;
    for (size_t i = site->scope_count; i-- > 0 && !*sorter->error;) {
        struct hs_method *method = (struct hs_method *)site->scopes[i].method;
        if (!method->address) /* a guest function of Truffle */
            continue;
        struct js_use use = {
            i ? JS_INLINED_CALL : last.kind, MAX(site->scopes[i].position.bci, 0), last.pc,
            i ? ((const struct hs_method *)site->scopes[i - 1].method)->address : last.callee};
        path = extend(path, method->address);
        g_array_append_val(copy_at(sorter, path, method)->uses, use);
        path = extend(path, use.bci);
    }
}

GPtrArray *js_list_copies(struct hs_vm *vm, const struct hs_code *code, js_error **error)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_pc_site));
    g_autoptr(GArray) polls_and_calls = g_array_new(false, false, sizeof(struct js_use));
    struct sorter sorter = {vm, g_ptr_array_new_with_free_func(free_copy), by_path, error};
    copy_at(&sorter, extend(0, code->method->address), code->method);
    js_read_sites(&vm->runtime, &code->model, sites, error);
    js_list_polls_and_calls(vm, code, polls_and_calls, error);
    for (guint i = 0; i < sites->len; i++) {
        const struct js_pc_site *each = &g_array_index(sites, struct js_pc_site, i);
        sort_site(&sorter, each->site, use_at(vm, polls_and_calls, each->pc));
    }
    return sorter.copies;
}

unsigned js_count_uses(const struct js_copy *copy, unsigned bci, enum js_use_kind kind)
{
    unsigned count = 0;
    for (guint i = 0; i < copy->uses->len; i++) {
        const struct js_use *use = &g_array_index(copy->uses, struct js_use, i);
        count += use->bci == bci && use->kind == kind;
    }
    return count;
}

struct pruning {
    const struct hs_vm *vm;
    const struct js_copy *copy;
    GHashTable *cold; /* the set of bcis to which an uncommon trap leads */
};

/* Returns where the branch at BCI has never gone, if it has gone the other way. Otherwise -1. */
static int untaken_side(const struct pruning *pruning, unsigned bci)
{
    struct js_instruction branch = {};
    struct hs_branch_counts counts;
    js_flow_instruction(pruning->copy->flow, bci, &branch);
    bool is_conditional = (branch.opcode >= IFEQ && branch.opcode < GOTO) ||
                          branch.opcode == IFNULL || branch.opcode == IFNONNULL;
    if (!is_conditional || branch.successors[0] == branch.successors[1] ||
        !hs_read_branch_counts(pruning->vm, pruning->copy->method, bci, &counts) ||
        !counts.taken == !counts.not_taken)
        return -1;
    return branch.successors[counts.taken ? 1 : 0];
}

/* C2 may merge two tests that lead to one place, as in `x < 0 || x > 9`, and keep only one trap. */
static bool is_pruned(void *context, unsigned from, unsigned to)
{
    const struct pruning *pruning = context;
    return g_hash_table_contains(pruning->cold, js_key(to)) &&
           untaken_side(pruning, from) == (int)to;
}

/*
 * C2 puts an uncommon trap in place of a side of a branch that the profile has never seen. Counts
 * only grow, so the side whose count is still 0 is that one.
 */
static bool *find_unpruned(const struct hs_vm *vm, const struct js_copy *copy)
{
    g_autoptr(GHashTable) cold = g_hash_table_new(nullptr, nullptr);
    struct pruning pruning = {vm, copy, cold};
    const struct js_use *uses = (const struct js_use *)copy->uses->data;
    for (guint i = 0; i < copy->uses->len; i++) {
        int side = uses[i].kind == JS_UNCOMMON_TRAP ? untaken_side(&pruning, uses[i].bci) : -1;
        if (side >= 0)
            g_hash_table_add(cold, js_key(side));
    }
    bool *may_run = js_bcis_after(&copy->method->model, copy->flow, 0, is_pruned, &pruning);
    may_run[0] = true;
    /* A safepoint in what seemed to be pruned disproves all of it. */
    for (guint i = 0; i < copy->uses->len; i++) {
        if (!may_run[uses[i].bci])
            memset(may_run, true, copy->method->model.code_size);
    }
    return may_run;
}

bool js_copy_may_run(const struct hs_vm *vm, struct js_copy *copy, unsigned bci)
{
    if (!copy->may_run)
        copy->may_run = find_unpruned(vm, copy);
    return bci >= copy->method->model.code_size || copy->may_run[bci];
}
