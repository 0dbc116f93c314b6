#include "dwarf/frames.h"

#include "dwarf/expression.h"
#include "dwarf/functions.h"

static void append_block(GByteArray *out, const GByteArray *expression)
{
    js_append_operation(out, expression->len);
    g_byte_array_append(out, expression->data, expression->len);
}

static void append_saved(GByteArray *out, int reg, int base, int64_t offset)
{
    g_autoptr(GByteArray) place = g_byte_array_new();
    js_append_register_plus(place, base, offset);
    js_append_with_unsigned(out, DW_CFA_expression, js_register_dwarf_number(reg));
    append_block(out, place);
}

static void append_saving_rule(GByteArray *out, const struct js_code *code)
{
    js_append_with_unsigned(out, DW_CFA_def_cfa, js_register_dwarf_number(JS_FP));
    js_append_operation(out, JS_WORD);
    append_saved(out, JS_PC, JS_FP, 0);
    for (int reg = 0; reg < JS_REGISTER_COUNT; reg++) {
        if (code->saved_offsets[reg])
            append_saved(out, reg, JS_FP, code->saved_offsets[reg]);
        else if (JS_CALLEE_SAVED & JS_BIT(reg))
            js_append_with_unsigned(out, DW_CFA_same_value, js_register_dwarf_number(reg));
    }
}

static void append_rule(GByteArray *out, const struct js_code *code)
{
    if (code->frame_rule == JS_SAVING_FRAME) {
        append_saving_rule(out, code);
        return;
    }
    /* The other kinds end in the saved frame pointer and the return address. */
    bool is_fixed = code->frame_rule == JS_FIXED_FRAME;
    int base = is_fixed ? JS_SP : JS_FP;
    int64_t link = is_fixed ? code->frame_size - 2 * JS_WORD : 0;
    g_autoptr(GByteArray) caller_sp = g_byte_array_new();
    js_append_register_plus(caller_sp, base, is_fixed ? code->frame_size : -JS_WORD);
    if (!is_fixed)
        js_append_operation(caller_sp, DW_OP_deref);
    js_append_operation(out, DW_CFA_def_cfa_expression);
    append_block(out, caller_sp);
    append_saved(out, JS_FP, base, link);
    append_saved(out, JS_PC, base, link + JS_WORD);
}

static void add_entry(struct js_producer *producer, Dwarf_Unsigned common, const GByteArray *rule,
                      uint64_t start, uint64_t end)
{
    Dwarf_P_Fde entry = nullptr;
    Dwarf_Unsigned index;
    JS_DWARF_CALL(producer, dwarf_new_fde_a, producer->dwarf, &entry);
    JS_DWARF_CALL(producer, dwarf_insert_fde_inst_bytes, producer->dwarf, entry, rule->len,
                  rule->data);
    JS_DWARF_CALL(producer, dwarf_add_frame_fde_c, producer->dwarf, entry, nullptr, common, start,
                  end - start, 0, 0, 0, &index);
}

/* A register that is not mentioned would show the younger frame's value. */
static Dwarf_Unsigned add_common_entry(struct js_producer *producer, struct js_arena *arena)
{
    g_autoptr(GByteArray) rule = g_byte_array_new();
    for (int reg = 0; reg < JS_REGISTER_COUNT; reg++) {
        if (reg != JS_SP && js_register_dwarf_number(reg) != JS_NO_REGISTER)
            js_append_with_unsigned(rule, DW_CFA_undefined, js_register_dwarf_number(reg));
    }
    Dwarf_Unsigned common = 0;
    void *bytes = js_arena_copy(arena, rule->data, rule->len); /* libdwarf keeps the pointer */
    JS_DWARF_CALL(producer, dwarf_add_frame_cie_a, producer->dwarf, (char *)"", 1, 1,
                  js_register_dwarf_number(JS_PC), bytes, rule->len, &common);
    return common;
}

void js_add_frame_rules(struct js_producer *producer, const GArray *functions,
                        struct js_arena *arena)
{
    Dwarf_Unsigned common = add_common_entry(producer, arena);
    g_autoptr(GByteArray) rule = g_byte_array_new();
    for (guint i = 0; i < functions->len; i++) {
        const struct js_function *function = &g_array_index(functions, struct js_function, i);
        if (function->code->frame_rule == JS_NO_RULE)
            continue;
        append_rule(g_byte_array_set_size(rule, 0), function->code);
        /* Only compiled code lists its calls. */
        if (!function->code->compiler)
            add_entry(producer, common, rule, function->start, function->end);
        for (size_t j = 0; j < function->site_count; j++)
            add_entry(producer, common, rule, function->sites[j].pc - 1, function->sites[j].pc);
    }
}
