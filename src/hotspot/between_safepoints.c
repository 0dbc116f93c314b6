/*
 * By default HotSpot records scopes only at calls and polls, and the next of those may be in an
 * inlined method that has not been entered yet. So we follow the control flow to the nearest
 * safepoints behind and ahead of the instruction. An inlined call is in progress if it contains a
 * safepoint on each side.
 */
#include "hotspot/between_safepoints.h"

#include "hotspot/code_cache.h"

constexpr int MAX_VISITS = 256;

/* A branch or a safepoint poll. A node's block is the straight-line code that ends with it. */
struct node {
    struct js_branch branch;
    uint64_t safepoint; /* the safepoint's pc, or 0 if the node is not one */
    bool is_poll, is_trap;
    const struct node *first_jump, *next_jump; /* a linked list of the jumps into a block */
};

struct flow_graph {
    struct node *nodes; /* in address order */
    size_t count;
    uint64_t start;
};

struct search {
    struct hs_vm *vm;
    const struct hs_code *code;
    const struct flow_graph *graph;
    GHashTable *visited;
    GPtrArray *found; /* safepoint nodes; nullptr is the method's entry or exit, or unknown */
};

static bool is_uncommon_trap(struct hs_vm *vm, uint64_t target)
{
    g_autoptr(js_error) error = nullptr;
    const struct hs_code *callee =
        hs_owns(&vm->runtime, target) ? hs_code_at(vm, target, &error) : nullptr;
    return callee && strcmp(callee->model.name, "UncommonTrapBlob") == 0;
}

static void add_nodes(struct hs_vm *vm, const GArray *branches, const GArray *pcs, GArray *nodes)
{
    const uint64_t *pc = (const uint64_t *)pcs->data;
    const uint64_t *end = pc + pcs->len;
    for (guint i = 0; i < branches->len; i++) {
        struct node node = {.branch = g_array_index(branches, struct js_branch, i)};
        for (; pc < end && *pc <= node.branch.pc; pc++) {
            /* A safepoint that follows no call is a poll. It counts as a call of one byte. */
            struct node poll = {.branch = {.kind = JS_CALL, .pc = *pc, .next = *pc + 1},
                                .safepoint = *pc,
                                .is_poll = true};
            g_array_append_val(nodes, poll);
        }
        if (pc < end && node.branch.kind == JS_CALL && *pc == node.branch.next) {
            node.safepoint = *pc++;
            node.is_trap = is_uncommon_trap(vm, node.branch.target);
        }
        g_array_append_val(nodes, node);
    }
}

/* Returns the node whose block contains ADDRESS, or nullptr. */
static struct node *node_at(const struct flow_graph *graph, uint64_t address)
{
    size_t low = 0;
    for (size_t high = graph->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (graph->nodes[middle].branch.next <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return address >= graph->start && low < graph->count ? &graph->nodes[low] : nullptr;
}

static void link_jumps(const struct flow_graph *graph)
{
    for (size_t i = graph->count; i-- > 0;) {
        struct node *from = &graph->nodes[i];
        struct node *to =
            from->branch.kind == JS_CALL ? nullptr : node_at(graph, from->branch.target);
        if (to) {
            from->next_jump = to->first_jump;
            to->first_jump = from;
        }
    }
}

/* The graph is empty if the code cannot be decoded. */
static const struct flow_graph *graph_of(struct hs_vm *vm, const struct hs_code *code)
{
    struct flow_graph *graph = hs_cache_lookup(hs_caches(vm)->flow_graphs, code->blob);
    if (graph)
        return graph;
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct js_branch));
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct node));
    uint64_t end = code->model.stubs_start ? code->model.stubs_start : code->model.end;
    JS_DECODE(vm->target, list_branches, code->model.start, end, branches);
    if (hs_list_sites(&vm->runtime, &code->model, pcs, &error))
        add_nodes(vm, branches, pcs, nodes);
    graph = hs_new(vm, struct flow_graph, 1);
    *graph = (struct flow_graph){js_arena_array(&vm->runtime.epoch->arena, nodes), nodes->len,
                                 code->model.start};
    link_jumps(graph);
    g_hash_table_insert(hs_caches(vm)->flow_graphs, js_key(code->blob), graph);
    return graph;
}

/*
 * An uncommon trap records the state at the test that leads to it, so the trap also serves as that
 * test's safepoint.
 */
static const struct node *safepoint_of(const struct search *search, const struct node *node)
{
    const struct node *taken = node->branch.kind == JS_CONDITIONAL_JUMP
                                   ? node_at(search->graph, node->branch.target)
                                   : nullptr;
    if (taken && taken->is_trap)
        return taken;
    return node->safepoint ? node : nullptr;
}

static bool falls_through(const struct node *node)
{
    return node->branch.kind == JS_CONDITIONAL_JUMP ||
           (node->branch.kind == JS_CALL && !node->is_trap);
}

static void add_found(const struct search *search, const struct node *node)
{
    if (!g_ptr_array_find(search->found, node, nullptr))
        g_ptr_array_add(search->found, (gpointer)node);
}

/* Records the safepoint at NODE, if any. Returns whether the search should continue past NODE. */
static bool visit(const struct search *search, const struct node *node)
{
    bool must_give_up = !node || g_hash_table_size(search->visited) > MAX_VISITS;
    const struct node *safepoint = must_give_up ? nullptr : safepoint_of(search, node);
    if (!must_give_up && !safepoint)
        return g_hash_table_add(search->visited, (gpointer)node);
    add_found(search, safepoint);
    return false;
}

static void search_ahead(const struct search *search, uint64_t address)
{
    const struct node *node = node_at(search->graph, address);
    if (!visit(search, node))
        return;
    if (falls_through(node))
        search_ahead(search, node->branch.next);
    if (node->branch.kind != JS_CALL && node->branch.kind != JS_HALT)
        search_ahead(search, node->branch.target);
}

static void search_behind(const struct search *search, uint64_t address)
{
    const struct flow_graph *graph = search->graph;
    const struct hs_code *code = search->code;
    const struct node *node = node_at(search->graph, address);
    const struct node *before = node && node > graph->nodes ? node - 1 : nullptr;
    struct js_range block = {before ? before->branch.next : code->model.start, address + 1};
    if (!before || hs_range_has(block, code->verified_entry) ||
        hs_range_has(block, code->osr_entry))
        add_found(search, nullptr);
    else if (falls_through(before) && visit(search, before))
        search_behind(search, before->branch.pc);
    for (const struct node *from = node ? node->first_jump : nullptr; from;
         from = from->next_jump) {
        if (hs_range_has(block, from->branch.target) && visit(search, from))
            search_behind(search, from->branch.pc);
    }
}

static const struct js_scope *scope_at_depth(const struct js_site *site, size_t depth)
{
    return &site->scopes[site->scope_count - 1 - depth];
}

/* Counts the scopes, from the outermost inwards, that are the same call in both sites. */
static size_t shared_depth(const struct js_site *one, const struct js_site *other)
{
    size_t depth = 0;
    while (depth < MIN(one->scope_count, other->scope_count) &&
           scope_at_depth(one, depth)->method == scope_at_depth(other, depth)->method &&
           (!depth || scope_at_depth(one, depth - 1)->position.bci ==
                          scope_at_depth(other, depth - 1)->position.bci))
        depth++;
    return depth;
}

struct proof {
    const struct js_site *site;
    size_t depth; /* how many of SITE's scopes are proved, from the outermost inwards */
};

static const struct js_site *site_of(const struct search *search, const struct node *node)
{
    g_autoptr(js_error) error = nullptr;
    return node ? hs_approximate_site(search->vm, search->code, node->safepoint - 1, &error)
                : nullptr;
}

/*
 * Finds the deepest call that a safepoint behind and a safepoint ahead have in common. The first
 * AHEAD_COUNT nodes found are those ahead. If the bytecode index does not grow from behind to
 * ahead, a loop lies between the two, and the call may have returned and been made again. Then only
 * the loop's poll tells which scope contains the loop.
 */
static struct proof prove_scopes(const struct search *search, guint ahead_count)
{
    struct proof best = {};
    bool has_loop = false;
    size_t loop_depth = 0;
    for (guint i = ahead_count; i < search->found->len; i++) {
        const struct node *node = search->found->pdata[i];
        const struct js_site *behind = site_of(search, node);
        if (behind && node->is_poll)
            loop_depth = loop_depth ? MIN(loop_depth, behind->scope_count) : behind->scope_count;
        for (guint j = 0; behind && j < ahead_count; j++) {
            const struct js_site *ahead = site_of(search, search->found->pdata[j]);
            size_t depth = ahead ? shared_depth(behind, ahead) : 0;
            has_loop |= depth > 1 && scope_at_depth(behind, depth - 1)->position.bci >=
                                         scope_at_depth(ahead, depth - 1)->position.bci;
            if (depth > best.depth)
                best = (struct proof){ahead, depth};
        }
    }
    best.depth = has_loop ? MIN(best.depth, loop_depth) : best.depth;
    return best;
}

static struct proof search_neighbours(struct hs_vm *vm, const struct hs_code *code,
                                      uint64_t address, struct hs_site *site)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) ahead = g_ptr_array_new();
    g_autoptr(GPtrArray) behind = g_ptr_array_new();
    struct search search = {vm, code, graph_of(vm, code), visited, behind};
    search_behind(&search, address);
    g_hash_table_remove_all(visited);
    search.found = ahead;
    search_ahead(&search, address);

    site->ahead_count = ahead->len;
    g_ptr_array_extend(ahead, behind, nullptr, nullptr);
    uint64_t *pcs = hs_new(vm, uint64_t, ahead->len);
    for (guint i = 0; i < ahead->len; i++)
        pcs[i] = ahead->pdata[i] ? ((const struct node *)ahead->pdata[i])->safepoint : 0;
    site->neighbours = pcs;
    site->neighbour_count = ahead->len;
    return prove_scopes(&search, site->ahead_count);
}

static void mark_guesses(struct js_site *site, size_t proved)
{
    for (size_t i = 0; i < site->scope_count; i++)
        site->scopes[i].position.guess = i + proved < site->scope_count;
}

/*
 * Between safepoints, a held lock is found from the object and not from a scope. If just one proved
 * scope holds monitors at the next safepoint, such locks are shown under that scope.
 */
static void choose_locking_scope(struct hs_site *site)
{
    size_t locking_scopes = 0;
    size_t last = 0;
    for (size_t i = 0; site->lists && i < site->model.scope_count; i++) {
        if (!site->model.scopes[i].position.guess && site->lists[i].monitors) {
            locking_scopes++;
            last = i;
        }
    }
    if (locking_scopes == 1)
        site->model.locking_scope = last;
}

struct js_site *hs_site_between(struct hs_vm *vm, const struct hs_code *code, uint64_t address,
                                js_error **error)
{
    struct js_site *cached = hs_cache_lookup(hs_caches(vm)->approximate_sites, address);
    const struct js_site *next = cached ? cached : hs_approximate_site(vm, code, address, error);
    if (cached || !next)
        return cached;
    struct hs_site found = {};
    struct proof proof = search_neighbours(vm, code, address, &found);
    if (hs_describes_instruction(vm, code, address))
        proof = (struct proof){next, next->scope_count};
    else if (!proof.site || shared_depth(proof.site, next) >= proof.depth)
        proof.site = next;

    struct hs_site *site = hs_copy_site(vm, (const struct hs_site *)proof.site);
    site->neighbours = found.neighbours;
    site->neighbour_count = found.neighbour_count;
    site->ahead_count = found.ahead_count;
    mark_guesses(&site->model, MAX(proof.depth, hs_method_site(vm, code)->scope_count));
    choose_locking_scope(site);
    return hs_cache_insert(hs_caches(vm)->approximate_sites, address, site, error);
}

/* The compilers put the likelier path in line, so it is followed first. Uncommon traps are skipped.
 */
static void search_for_stops(const struct search *search, uint64_t address, GArray *pcs)
{
    const struct node *node = node_at(search->graph, address);
    if (!node || node->is_trap || g_hash_table_size(search->visited) > MAX_VISITS ||
        !g_hash_table_add(search->visited, (gpointer)node))
        return;
    bool is_stop =
        node->is_poll || (node->safepoint && hs_site_of_call(search->vm, node->branch.pc));
    if (is_stop || node->branch.kind == JS_RETURN) {
        g_array_append_vals(pcs, &(uint64_t){is_stop ? node->branch.pc : 0}, 1);
        return;
    }
    if (falls_through(node))
        search_for_stops(search, node->branch.next, pcs);
    if (node->branch.kind != JS_CALL && node->branch.kind != JS_HALT)
        search_for_stops(search, node->branch.target, pcs);
}

void hs_list_next_safepoints(struct js_runtime *runtime, const struct js_code *model, uint64_t pc,
                             GArray *pcs)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct hs_code *code = (const struct hs_code *)model;
    g_autoptr(GHashTable) visited = g_hash_table_new(nullptr, nullptr);
    search_for_stops(&(struct search){vm, code, graph_of(vm, code), .visited = visited}, pc, pcs);
}
