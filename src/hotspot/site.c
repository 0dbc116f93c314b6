#include "hotspot/site.h"

#include "hotspot/between_safepoints.h"
#include "hotspot/code_cache.h"
#include "hotspot/graal/aot_slots.h"
#include "hotspot/graal/truffle.h"
#include "hotspot/handlers.h"
#include "hotspot/interpreter.h"
#include "hotspot/lines.h"
#include "hotspot/stream.h"
#include "java/bytecode.h"

constexpr int MAX_INLINE_DEPTH = 1000;
constexpr int METHOD_ENTRY = -1;
constexpr int LOWEST_JVMCI_BCI = -6;

static const char between_safepoints[] = "the code is between safepoints";

struct pc_desc {
    int32_t pc_offset;
    uint32_t scope, objects;
};

static size_t pc_desc_count(const struct hs_vm *vm, const struct hs_code *code, js_error **error)
{
    uint64_t size = hs_sizeof(vm, HS_SIZEOF_PC_DESC, error);
    return size ? (code->pc_descs.end - code->pc_descs.start) / size : 0;
}

static uint64_t pc_desc_address(const struct hs_vm *vm, const struct hs_code *code, size_t index)
{
    return code->pc_descs.start + index * vm->layout.sizes[HS_SIZEOF_PC_DESC].offset;
}

static struct pc_desc read_pc_desc(const struct hs_vm *vm, const struct hs_code *code, size_t index,
                                   js_error **error)
{
    uint64_t at = pc_desc_address(vm, code, index);
    if (index >= pc_desc_count(vm, code, error))
        return (struct pc_desc){};
    return (struct pc_desc){(int32_t)hs_get(vm, at, HS_PC_DESC_PC, error),
                            hs_get(vm, at, HS_PC_DESC_SCOPE, error),
                            hs_get(vm, at, HS_PC_DESC_OBJECTS, error)};
}

/* The first PcDesc is a sentinel. */
bool hs_has_sites(const struct hs_vm *vm, const struct hs_code *code)
{
    g_autoptr(js_error) ignored = nullptr;
    return read_pc_desc(vm, code, 1, &ignored).scope;
}

/* The index of the first PcDesc at or after PC. */
static size_t search_pc_descs(const struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                              js_error **error)
{
    size_t low = 0;
    for (size_t high = pc_desc_count(vm, code, error); low < high && !*error;) {
        size_t middle = (low + high) / 2;
        if ((int32_t)hs_get(vm, pc_desc_address(vm, code, middle), HS_PC_DESC_PC, error) <
            (int64_t)(pc - code->model.start))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct hs_method *scope_method(struct hs_vm *vm, const struct hs_code *code,
                                            uint32_t index, js_error **error)
{
    uint64_t slot = code->metadata.start + ((uint64_t)index - 1) * JS_WORD;
    if (!hs_range_has(code->metadata, slot))
        js_corrupt(error, "a scope names no method");
    uint64_t method = js_read_word(vm->target, slot, error);
    return code->library ? hs_aot_method(vm, code, method, error) : hs_method(vm, method, error);
}

static bool takes_lock(const struct hs_vm *vm, const struct hs_method *method, int bci,
                       js_error **error)
{
    return bci == METHOD_ENTRY ||
           js_read_u8(vm->target, method->bytecode + bci, error) == JS_OPCODE_MONITORENTER;
}

static struct hs_stream scope_stream(const struct hs_vm *vm, const struct hs_code *code,
                                     uint32_t offset, js_error **error)
{
    return (struct hs_stream){vm, code->scopes.start + offset, code->scopes.end, error};
}

/* Reads the scope at OFFSET. Returns the offset of the scope that it is inlined into, or 0. */
static uint32_t read_scope(struct hs_vm *vm, const struct hs_code *code, uint32_t offset,
                           struct js_scope *scope, struct hs_scope_lists *lists, js_error **error)
{
    struct hs_stream stream = scope_stream(vm, code, offset, error);
    uint32_t outer = hs_stream_unsigned(&stream);
    const struct hs_method *method = scope_method(vm, code, hs_stream_unsigned(&stream), error);
    int64_t bci = (int64_t)(int32_t)hs_stream_unsigned(&stream) - 1;
    lists->locals = hs_stream_unsigned(&stream);
    lists->operands = hs_stream_unsigned(&stream);
    lists->monitors = hs_stream_unsigned(&stream);
    if (method && (bci < (code->is_jvmci ? LOWEST_JVMCI_BCI : METHOD_ENTRY) ||
                   bci >= (method->const_method ? MAX(method->model.code_size, 1) : UINT16_MAX)))
        js_corrupt(error, "a scope is outside the bytecode of %s", method->model.full_name);
    if (!method || *error)
        return 0;
    hs_map_lines(vm, method);
    js_scope_init(scope, &method->model, bci < METHOD_ENTRY ? -1 : (int)MAX(bci, 0));
    scope->position.inlined = outer;
    /* Graal describes the state before a monitorenter, which does not list the new monitor. */
    scope->is_locking =
        lists->monitors && !code->is_jvmci && takes_lock(vm, method, (int)bci, error);
    return outer;
}

static size_t count_scopes(const struct hs_vm *vm, const struct hs_code *code, uint32_t offset,
                           js_error **error)
{
    size_t count = 0;
    for (; offset; count++) {
        if (count == MAX_INLINE_DEPTH)
            js_corrupt(error, "the scopes do not end");
        struct hs_stream stream = scope_stream(vm, code, offset, error);
        offset = hs_stream_unsigned(&stream);
    }
    return *error ? 0 : count;
}

static struct hs_site *read_site(struct hs_vm *vm, const struct hs_code *code, struct pc_desc desc,
                                 js_error **error)
{
    struct hs_site *site = hs_new(vm, struct hs_site, 1);
    size_t count = count_scopes(vm, code, desc.scope, error);
    struct hs_scope_lists *lists = hs_new(vm, struct hs_scope_lists, count);
    site->model.scopes = hs_new(vm, struct js_scope, count);
    site->model.scope_count = count;
    uint32_t offset = desc.scope;
    for (size_t i = 0; i < count && !*error; i++) {
        struct js_scope *scope = &site->model.scopes[i];
        offset = read_scope(vm, code, offset, scope, &lists[i], error);
        site->model.may_hold_monitors |= lists[i].monitors != 0;
        if (scope->method && !((const struct hs_method *)scope->method)->const_method)
            site->model.no_variables = "its locals cannot be named without the loaded classes";
    }
    site->code = code;
    site->pc = code->model.start + desc.pc_offset;
    site->objects = desc.objects;
    site->lists = lists;
    if (!*error)
        hs_add_guests(vm, code, site);
    site->model.locking_scope = site->model.scope_count - 1;
    js_error_prefix(error, "the debug info of %s", code->model.name);
    return site;
}

struct hs_site *hs_single_scope_site(struct hs_vm *vm, const struct hs_method *method, int bci)
{
    struct hs_site *site = hs_new(vm, struct hs_site, 1);
    site->model.scopes = hs_new(vm, struct js_scope, 1);
    site->model.scope_count = 1;
    hs_map_lines(vm, method);
    js_scope_init(site->model.scopes, &method->model, bci);
    return site;
}

struct hs_site *hs_copy_site(struct hs_vm *vm, const struct hs_site *original)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    struct hs_site *site = js_arena_copy(arena, original, sizeof *site);
    site->model.scopes =
        js_arena_copy(arena, site->model.scopes, site->model.scope_count * sizeof(struct js_scope));
    site->is_described = false;
    return site;
}

static void make_approximate(struct js_site *site)
{
    site->no_variables = between_safepoints;
    site->may_hold_monitors = true;
    site->locking_scope = site->scope_count - 1;
    for (size_t i = 0; i < site->scope_count; i++)
        site->scopes[i].position.approximate = true;
}

struct js_site *hs_method_site(struct hs_vm *vm, const struct hs_code *code)
{
    struct js_site *site = hs_cache_lookup(hs_caches(vm)->approximate_sites, code->blob);
    if (site)
        return site;
    bool is_wrapper = code->kind == HS_NATIVE_WRAPPER;
    site = &hs_single_scope_site(vm, code->method, is_wrapper ? -1 : 0)->model;
    hs_add_guests(vm, code, (struct hs_site *)site);
    site->may_hold_monitors = code->method->model.access & JS_ACCESS_SYNCHRONIZED;
    if (is_wrapper)
        site->no_variables = "the JVM keeps no record of a compiled native method's arguments";
    else
        make_approximate(site);
    g_hash_table_insert(hs_caches(vm)->approximate_sites, js_key(code->blob), site);
    return site;
}

/* The approximate site of PcDesc INDEX, which covers the code that ends at its pc. */
static struct js_site *site_before(struct hs_vm *vm, const struct hs_code *code, size_t index,
                                   js_error **error)
{
    struct pc_desc desc = read_pc_desc(vm, code, index, error);
    if (!desc.scope)
        return hs_method_site(vm, code);
    uint64_t key = pc_desc_address(vm, code, index);
    struct js_site *site = hs_cache_lookup(hs_caches(vm)->approximate_sites, key);
    if (site)
        return site;
    site = &read_site(vm, code, desc, error)->model;
    make_approximate(site);
    return hs_cache_insert(hs_caches(vm)->approximate_sites, key, site, error);
}

struct js_site *hs_approximate_site(struct hs_vm *vm, const struct hs_code *code, uint64_t address,
                                    js_error **error)
{
    return site_before(vm, code, search_pc_descs(vm, code, address + 1, error), error);
}

bool hs_describes_instruction(struct hs_vm *vm, const struct hs_code *code, uint64_t address)
{
    g_autoptr(js_error) error = nullptr;
    size_t next = search_pc_descs(vm, code, address + 1, &error);
    for (size_t index = next - 1; read_pc_desc(vm, code, next, &error).scope && index <= next;
         index++) {
        struct pc_desc desc = read_pc_desc(vm, code, index, &error);
        struct hs_oop_map map;
        if (desc.scope &&
            hs_find_oop_map(vm, code, code->model.start + desc.pc_offset, &map, &error) &&
            !map.is_present)
            return true;
    }
    return false;
}

/* Each safepoint has an oop map, so any further PcDesc after the sentinel is not a safepoint. */
bool hs_describes_non_safepoints(struct hs_vm *vm, const struct hs_code *code)
{
    g_autoptr(js_error) error = nullptr;
    size_t maps = code->oop_maps ? hs_get(vm, code->oop_maps, HS_OOP_MAP_SET_COUNT, &error) : 0;
    return read_pc_desc(vm, code, maps + 1, &error).scope;
}

static struct js_site *exact_site(struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                                  js_error **error)
{
    struct pc_desc desc = read_pc_desc(vm, code, search_pc_descs(vm, code, pc, error), error);
    if (!desc.scope || code->model.start + desc.pc_offset != pc)
        return nullptr;
    return &read_site(vm, code, desc, error)->model;
}

const struct hs_pc_info *hs_pc_info_at(struct hs_vm *vm, uint64_t pc, js_error **error)
{
    struct hs_pc_info *pc_info = hs_cache_lookup_hot(vm, hs_caches(vm)->pc_infos, pc);
    if (pc_info)
        return pc_info;
    const struct hs_code *code = hs_code_at(vm, pc, error);
    if (code && pc < code->model.start)
        js_corrupt(error, "0x%" PRIx64 " is in the header of %s, not in its code", pc,
                   code->model.name);
    if (!code || *error)
        return nullptr;
    pc_info = hs_new(vm, struct hs_pc_info, 1);
    pc_info->code = code;
    hs_find_oop_map(vm, code, pc, &pc_info->oop_map, error);
    /* DebugNonSafepoints adds PcDescs that have no oop map and no valid list of locals. */
    if (code->kind == HS_COMPILED && pc_info->oop_map.is_present)
        pc_info->site = exact_site(vm, code, pc, error);
    else if (code->kind == HS_NATIVE_WRAPPER)
        pc_info->site = hs_method_site(vm, code);
    else if (code->kind == HS_INTERPRETER_CODE)
        pc_info->is_interpreter_return = hs_codelet_kind(vm, pc, error) == HS_RETURN_CODELET;
    return hs_cache_insert(hs_caches(vm)->pc_infos, pc, pc_info, error);
}

/* Whether a thrown exception, or a null check that faults, can resume at PC. */
static bool is_handler_entry(const struct hs_vm *vm, const struct hs_code *code, uint64_t pc)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) handlers = g_array_new(false, false, sizeof(struct hs_handler));
    hs_list_handlers(vm, code, handlers, &error);
    for (guint i = 0; i < handlers->len; i++) {
        if (g_array_index(handlers, struct hs_handler, i).to == pc)
            return true;
    }
    return error;
}

/*
 * A call's site describes only the path that returns from the call. A jump or an exception handler
 * can join that path at the return address, with the variables in other locations.
 */
bool hs_site_holds_on_every_path(struct hs_vm *vm, const struct hs_pc_info *pc_info, uint64_t pc)
{
    const struct hs_code *code = pc_info->code;
    return !JS_DECODE(vm->target, follows_call, pc) ||
           !(is_handler_entry(vm, code, pc) ||
             JS_DECODE(vm->target, may_jump_to, code->model.start, code->model.stubs_start, pc));
}

struct js_site *hs_site_of_call(struct hs_vm *vm, uint64_t pc)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t target;
    uint64_t return_address = JS_DECODE(vm->target, call_at, pc, &target);
    /* A leaf call has no site. A site at its return address belongs to the next instruction. */
    const struct hs_code *callee =
        target && hs_owns(&vm->runtime, target) ? hs_code_at(vm, target, &error) : nullptr;
    bool is_leaf = !callee || callee->kind == HS_STUB_ROUTINES ||
                   (callee->model.frame_size < 0 && !callee->method);
    const struct hs_pc_info *pc_info =
        is_leaf ? nullptr : hs_pc_info_at(vm, return_address, &error);
    return pc_info ? pc_info->site : nullptr;
}

struct js_site *hs_site_at(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                           js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct hs_pc_info *pc_info = hs_pc_info_at(vm, pc, error);
    if (pc_info && !code->method)
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "0x%" PRIx64 " is not in a compiled method", pc);
    if (!pc_info || *error)
        return nullptr;
    return pc_info->site ? pc_info->site : hs_site_between(vm, pc_info->code, pc, error);
}

bool hs_list_sites(struct js_runtime *runtime, const struct js_code *model, GArray *pcs,
                   js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct hs_code *code = (const struct hs_code *)model;
    for (size_t i = 0; i < pc_desc_count(vm, code, error) && !*error; i++) {
        struct pc_desc desc = read_pc_desc(vm, code, i, error);
        uint64_t pc = model->start + desc.pc_offset;
        struct hs_oop_map map;
        if (desc.scope && hs_find_oop_map(vm, code, pc, &map, error) && map.is_present)
            g_array_append_val(pcs, pc);
    }
    return !*error;
}

/* Caches recent scopes by offset, since most scopes are inlined into one that was just read. */
struct inlining_reader {
    struct hs_vm *vm;
    const struct hs_code *code;
    js_error **error;
    struct {
        uint32_t offset;
        const struct js_inlining *inlining;
    } recent[128];
};

static const struct js_inlining *read_inlining(struct inlining_reader *reader, uint32_t offset,
                                               int depth)
{
    size_t slot = offset % G_N_ELEMENTS(reader->recent);
    if (!offset || *reader->error)
        return nullptr;
    if (reader->recent[slot].offset == offset)
        return reader->recent[slot].inlining;
    struct hs_stream stream = scope_stream(reader->vm, reader->code, offset, reader->error);
    uint32_t outer = hs_stream_unsigned(&stream);
    uint32_t index = hs_stream_unsigned(&stream);
    struct js_inlining *inlining =
        js_arena_reserve(&reader->vm->runtime.epoch->arena, sizeof *inlining);
    inlining->outer = depth < MAX_INLINE_DEPTH ? read_inlining(reader, outer, depth + 1) : nullptr;
    inlining->depth = inlining->outer ? inlining->outer->depth + 1 : 0;
    if (depth + inlining->depth >= MAX_INLINE_DEPTH)
        js_corrupt(reader->error, "the scopes do not end");
    inlining->method =
        (const struct js_method *)scope_method(reader->vm, reader->code, index, reader->error);
    reader->recent[slot].offset = offset;
    return reader->recent[slot].inlining = inlining;
}

bool hs_list_inlining(struct hs_vm *vm, const struct hs_code *code, bool wants_lines,
                      GArray *ranges, js_error **error)
{
    /* Truffle's guest functions are told apart by a scope's values, and not by its method. */
    bool needs_sites = wants_lines || code->is_jvmci;
    struct inlining_reader reader = {vm, code, error, {}};
    struct js_pc_range pc_range = {.range.end = code->model.start};
    for (size_t i = 0; i < pc_desc_count(vm, code, error) && !*error; i++) {
        struct pc_desc desc = read_pc_desc(vm, code, i, error);
        uint64_t end = code->model.start + desc.pc_offset;
        if (end <= pc_range.range.end || end > code->model.end)
            continue;
        const struct js_inlining *before = pc_range.inlining;
        pc_range.range = (struct js_range){pc_range.range.end, end};
        if (needs_sites)
            pc_range.site = site_before(vm, code, i, error);
        else
            pc_range.inlining = read_inlining(&reader, desc.scope, 0);
        if (*error)
            break;
        if (!needs_sites && ranges->len && js_is_same_inlining(before, pc_range.inlining))
            g_array_index(ranges, struct js_pc_range, ranges->len - 1).range.end = end;
        else
            g_array_append_val(ranges, pc_range);
    }
    return !*error;
}

/*
 * Whether the call at PC calls a Java method. Uncommon traps and slow paths call stubs that have a
 * frame. A Java call does so only until it is bound, and that stub has "resolve" in its name.
 */
static bool calls_java(struct hs_vm *vm, uint64_t pc)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t target;
    JS_DECODE(vm->target, call_at, pc, &target);
    const struct hs_code *callee = hs_code_at(vm, target, &error);
    return callee && (callee->method || callee->model.frame_size == 0 ||
                      strstr(callee->model.name, "resolve"));
}

bool hs_list_breakpoint_sites(struct js_runtime *runtime, const struct js_code *code, GArray *sites,
                              js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    hs_list_sites(runtime, code, pcs, error);
    for (guint i = 0; i < pcs->len && !*error; i++) {
        struct js_pc_site pc_site = {g_array_index(pcs, uint64_t, i), nullptr};
        pc_site.site = hs_site_at(runtime, code, pc_site.pc, error);
        if (JS_DECODE(vm->target, follows_call, pc_site.pc)) {
            pc_site.pc -= vm->cpu->direct_call_size;
            if (hs_site_of_call(vm, pc_site.pc) != pc_site.site || !calls_java(vm, pc_site.pc))
                continue;
        }
        if (pc_site.site)
            g_array_append_val(sites, pc_site);
    }
    return !*error;
}
