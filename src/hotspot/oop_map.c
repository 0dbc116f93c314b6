#include "hotspot/oop_map.h"

#include "hotspot/stream.h"

constexpr int MAX_MAPS = 1 << 22;
constexpr int MAX_MAP_SIZE = 1 << 20;

static int register_named_at(struct hs_vm *vm, uint32_t vm_reg, js_error **error)
{
    uint64_t slot = hs_offset(vm, HS_REGISTER_NAMES, error) + (uint64_t)vm_reg * JS_WORD;
    uint64_t address = js_read_word(vm->target, slot, error);
    const char *name = address ? js_peek_string(vm->target, address, error) : nullptr;
    return name ? js_register_by_name(vm->target->arch, name) : JS_NO_REGISTER;
}

/* A register spans several consecutive VMRegs, which all have the same name. */
int hs_register(struct hs_vm *vm, uint32_t vm_reg, js_error **error)
{
    if (vm_reg >= hs_get_static(vm, HS_FIRST_STACK_SLOT, error))
        return JS_NO_REGISTER;
    int number = register_named_at(vm, vm_reg, error);
    return vm_reg && register_named_at(vm, vm_reg - 1, error) == number ? JS_NO_REGISTER : number;
}

/* JDK 8 has OopMapSet, and later releases have ImmutableOopMapSet. */
static bool is_mutable_form(const struct hs_vm *vm)
{
    return hs_has(vm, HS_OOP_MAP_DATA);
}

/* Returns the address of map INDEX in SET, and stores its offset in the code in PC_OFFSET. */
static uint64_t nth_map(const struct hs_vm *vm, uint64_t set, uint64_t count, uint64_t index,
                        int32_t *pc_offset, js_error **error)
{
    enum { HEADER_SIZE = 8, PAIR_SIZE = 8 };
    if (is_mutable_form(vm)) {
        uint64_t maps = hs_get(vm, set, HS_OOP_MAP_SET_MAPS, error);
        uint64_t map = js_read_word(vm->target, maps + index * JS_WORD, error);
        *pc_offset = (int32_t)hs_get(vm, map, HS_OOP_MAP_PC, error);
        return map;
    }
    uint64_t pair = set + HEADER_SIZE + index * PAIR_SIZE;
    *pc_offset = js_read_i32(vm->target, pair, error);
    return set + HEADER_SIZE + count * PAIR_SIZE +
           js_read_i32(vm->target, pair + sizeof(int32_t), error);
}

static uint64_t search_maps(const struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                            js_error **error)
{
    uint64_t set = code->oop_maps;
    uint64_t count = set ? MIN(hs_get(vm, set, HS_OOP_MAP_SET_COUNT, error), MAX_MAPS) : 0;
    int64_t wanted = (int64_t)(pc - code->model.start);
    for (uint64_t low = 0, high = count; low < high && !*error;) {
        uint64_t middle = (low + high) / 2;
        int32_t pc_offset;
        uint64_t map = nth_map(vm, set, count, middle, &pc_offset, error);
        if (pc_offset == wanted)
            return map;
        if (pc_offset < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static struct js_location locate_vm_reg(struct hs_vm *vm, uint32_t vm_reg, js_error **error)
{
    uint64_t first_stack_slot = hs_get_static(vm, HS_FIRST_STACK_SLOT, error);
    if (vm_reg >= first_stack_slot)
        return (struct js_location){.kind = JS_IN_MEMORY,
                                    .reg = JS_SP,
                                    .offset = (int64_t)(vm_reg - first_stack_slot) *
                                              hs_constant(vm, HS_STACK_SLOT_SIZE, error)};
    int number = hs_register(vm, vm_reg, error);
    return number == JS_NO_REGISTER ? js_nowhere("in an unknown register")
                                    : (struct js_location){.kind = JS_IN_REGISTER, .reg = number};
}

static struct hs_oop_map_value read_root(struct hs_vm *vm, struct hs_stream *stream)
{
    static const enum hs_constant_id types[] = {[HS_OOP] = HS_OOP_MAP_OOP,
                                                [HS_NARROW_OOP] = HS_OOP_MAP_NARROW_OOP,
                                                [HS_SAVED_REGISTER] = HS_OOP_MAP_CALLEE_SAVED,
                                                [HS_DERIVED_OOP] = HS_OOP_MAP_DERIVED_OOP};
    js_error **error = stream->error;
    uint32_t entry = hs_stream_unsigned(stream);
    int64_t type = entry & hs_constant(vm, HS_OOP_MAP_TYPE_MASK, error);
    uint32_t vm_reg = entry >> hs_constant(vm, HS_OOP_MAP_REGISTER_SHIFT, error);
    struct hs_oop_map_value root = {HS_OOP, locate_vm_reg(vm, vm_reg, error), JS_NO_REGISTER};
    while (root.kind < HS_NO_ROOT && type != hs_constant(vm, types[root.kind], error))
        root.kind++;
    uint32_t content = root.kind == HS_SAVED_REGISTER || root.kind == HS_DERIVED_OOP
                           ? hs_stream_unsigned(stream)
                           : 0;
    if (root.kind == HS_SAVED_REGISTER)
        root.saved_register = hs_register(vm, content, stream->error);
    if (root.kind == HS_SAVED_REGISTER && root.saved_register == JS_NO_REGISTER)
        root.kind = HS_NO_ROOT;
    return root;
}

bool hs_list_roots(struct hs_vm *vm, const struct hs_code *code, uint64_t pc, GArray *roots,
                   js_error **error)
{
    uint64_t address = search_maps(vm, code, pc, error);
    if (!address)
        return !*error;
    uint64_t data = is_mutable_form(vm) ? hs_get(vm, address, HS_OOP_MAP_DATA, error)
                                        : address + hs_sizeof(vm, HS_SIZEOF_OOP_MAP, error);
    struct hs_stream stream = {vm, data, data + MAX_MAP_SIZE, error};
    for (uint64_t left = hs_get(vm, address, HS_OOP_MAP_COUNT, error); left && !*error; left--) {
        struct hs_oop_map_value root = read_root(vm, &stream);
        if (root.kind != HS_NO_ROOT && !*error)
            g_array_append_val(roots, root);
    }
    return !*error;
}

bool hs_find_oop_map(struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                     struct hs_oop_map *map, js_error **error)
{
    *map = (struct hs_oop_map){.is_present = search_maps(vm, code, pc, error)};
    if (!map->is_present || code->method)
        return !*error;
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(struct hs_oop_map_value));
    hs_list_roots(vm, code, pc, roots, error);
    struct hs_saved_register *saved = hs_new(vm, struct hs_saved_register, roots->len);
    for (guint i = 0; i < roots->len; i++) {
        const struct hs_oop_map_value *root = &g_array_index(roots, struct hs_oop_map_value, i);
        if (root->kind == HS_SAVED_REGISTER && root->location.kind == JS_IN_MEMORY)
            saved[map->saved_count++] =
                (struct hs_saved_register){root->saved_register, root->location.offset};
    }
    map->saved = saved;
    return !*error;
}
