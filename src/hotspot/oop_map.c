#include "hotspot/oop_map.h"

#include "hotspot/stream.h"

enum { MAX_MAPS = 1 << 22, MAX_MAP_SIZE = 1 << 20, SLOT_SIZE = 4 };

static int register_named_at(struct hs_vm *vm, uint32_t vm_reg, js_error **error)
{
    uint64_t slot = hs_offset(vm, HS_REGISTER_NAMES, error) + (uint64_t)vm_reg * JS_WORD;
    uint64_t address = js_read_word(vm->target, slot, error);
    g_autofree char *name = address ? js_read_string(vm->target, address, error) : NULL;
    return name ? js_register_by_name(name) : JS_NO_REGISTER;
}

/* A register takes several VMRegs, which all have its name. */
int hs_register(struct hs_vm *vm, uint32_t vm_reg, js_error **error)
{
    if (vm_reg >= hs_get_static(vm, HS_FIRST_STACK_SLOT, error))
        return JS_NO_REGISTER;
    int number = register_named_at(vm, vm_reg, error);
    return vm_reg && register_named_at(vm, vm_reg - 1, error) == number ? JS_NO_REGISTER : number;
}

static bool is_mutable_form(const struct hs_vm *vm)
{
    return hs_has(vm, HS_OOP_MAP_DATA);
}

/* Returns the address of map INDEX, and gives its pc. */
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
    uint64_t set = hs_get(vm, code->blob, HS_BLOB_OOP_MAPS, error);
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

static void read_saved_registers(struct hs_vm *vm, uint64_t address, struct hs_oop_map *map,
                                 js_error **error)
{
    bool is_mutable = is_mutable_form(vm);
    unsigned type_bits = is_mutable ? 5 : 2;
    unsigned callee_saved = is_mutable ? 8 : 2;
    unsigned derived = is_mutable ? 16 : 3;
    uint64_t data = is_mutable ? hs_get(vm, address, HS_OOP_MAP_DATA, error)
                               : address + hs_sizeof(vm, HS_SIZEOF_OOP_MAP, error);
    uint64_t first_stack_slot = hs_get_static(vm, HS_FIRST_STACK_SLOT, error);
    struct hs_stream stream = {vm, data, data + MAX_MAP_SIZE, error};
    struct hs_saved_register saved[JS_REGISTER_COUNT];
    for (uint64_t left = hs_get(vm, address, HS_OOP_MAP_COUNT, error); left && !*error; left--) {
        uint32_t entry = hs_stream_unsigned(&stream);
        uint32_t type = entry & (JS_BIT(type_bits) - 1);
        uint32_t slot = entry >> type_bits;
        uint32_t content =
            type == callee_saved || type == derived ? hs_stream_unsigned(&stream) : 0;
        int number = type == callee_saved ? hs_register(vm, content, error) : JS_NO_REGISTER;
        if (number != JS_NO_REGISTER && slot >= first_stack_slot &&
            map->saved_count < G_N_ELEMENTS(saved))
            saved[map->saved_count++] =
                (struct hs_saved_register){number, (slot - first_stack_slot) * SLOT_SIZE};
    }
    map->saved = js_arena_copy(&vm->runtime.arena, saved, map->saved_count * sizeof *saved);
}

bool hs_find_oop_map(struct hs_vm *vm, const struct hs_code *code, uint64_t pc,
                     struct hs_oop_map *map, js_error **error)
{
    uint64_t address = search_maps(vm, code, pc, error);
    *map = (struct hs_oop_map){.is_present = address};
    if (address && !code->method)
        read_saved_registers(vm, address, map, error);
    return !*error;
}
