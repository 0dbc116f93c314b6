#include "hotspot/relocation.h"

constexpr int DATA_PREFIX = 15;
constexpr int MAX_SIZE = 1 << 24;

static struct js_range find_table(const struct hs_vm *vm, uint64_t blob, js_error **error)
{
    if (!hs_has(vm, HS_BLOB_RELOCATION_SIZE)) {
        /* The table's start and end are not exported. They are the two words after _data_end. */
        uint64_t ends = blob + hs_offset(vm, HS_BLOB_DATA_END, error) + JS_WORD;
        return (struct js_range){js_read_word(vm->target, ends, error),
                                 js_read_word(vm->target, ends + JS_WORD, error)};
    }
    uint64_t start = hs_has(vm, HS_BLOB_MUTABLE_DATA)
                         ? hs_get(vm, blob, HS_BLOB_MUTABLE_DATA, error)
                         : blob + hs_get(vm, blob, HS_BLOB_HEADER_SIZE, error);
    return (struct js_range){start, start + hs_get(vm, blob, HS_BLOB_RELOCATION_SIZE, error)};
}

bool hs_list_relocations(struct hs_vm *vm, const struct hs_code *code, GArray *relocations,
                         js_error **error)
{
    const struct hs_rules *rules = &vm->layout.rules;
    unsigned value_bits = 16 - rules->relocation_type_bits;
    struct js_range table = find_table(vm, code->blob, error);
    uint64_t pc = hs_has(vm, HS_BLOB_CONTENT_BEGIN)
                      ? hs_get(vm, code->blob, HS_BLOB_CONTENT_BEGIN, error)
                      : code->blob + hs_get(vm, code->blob, HS_BLOB_CONTENT_OFFSET, error);
    if (table.end - table.start > MAX_SIZE)
        js_corrupt(error, "its relocations are damaged");
    for (uint64_t at = table.start; at < table.end && !*error; at += sizeof(uint16_t)) {
        unsigned record = js_read_u16(vm->target, at, error);
        if (record >> value_bits != DATA_PREFIX) {
            pc += record & (JS_BIT(rules->relocation_offset_bits) - 1);
            struct hs_relocation relocation = {record >> value_bits, pc};
            g_array_append_val(relocations, relocation);
        } else if (record & JS_BIT(value_bits - 1)) {
            /* The prefix holds a count of the halfwords of data that follow it. */
            at += (record & (JS_BIT(value_bits - 1) - 1)) * sizeof(uint16_t);
        }
    }
    if (rules->is_untested && pc > code->model.end)
        hs_fail_untested(vm, "relocations", error);
    return !*error;
}
