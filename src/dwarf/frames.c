#include "dwarf/frames.h"

#include "dwarf/expression.h"
#include "dwarf/functions.h"

static void append_block(GByteArray *out, const GByteArray *expression)
{
    js_append_operation(out, expression->len);
    g_byte_array_append(out, expression->data, expression->len);
}

static void append_saved(GByteArray *out, const struct js_arch *arch, int reg, int base,
                         int64_t offset)
{
    g_autoptr(GByteArray) address = g_byte_array_new();
    js_append_register_plus(address, arch, base, offset);
    js_append_with_unsigned(out, DW_CFA_expression, arch->dwarf_number(reg));
    append_block(out, address);
}

static void append_saving_rule(GByteArray *out, const struct js_arch *arch,
                               const struct js_code *code)
{
    js_append_with_unsigned(out, DW_CFA_def_cfa, arch->dwarf_number(JS_FP));
    js_append_operation(out, JS_WORD);
    append_saved(out, arch, JS_PC, JS_FP, 0);
    for (int reg = 0; reg < arch->register_count; reg++) {
        if (code->saved_offsets[reg])
            append_saved(out, arch, reg, JS_FP, code->saved_offsets[reg]);
        else if (arch->callee_saved & JS_REGISTER_BIT(reg))
            js_append_with_unsigned(out, DW_CFA_same_value, arch->dwarf_number(reg));
    }
}

static void append_rule(GByteArray *out, const struct js_arch *arch, const struct js_code *code)
{
    if (code->frame_rule == JS_SAVING_FRAME) {
        append_saving_rule(out, arch, code);
        return;
    }
    /* Fixed and interpreter frames both end in the saved frame pointer and the return address. */
    bool is_fixed = code->frame_rule == JS_FIXED_FRAME;
    int base = is_fixed ? JS_SP : JS_FP;
    int64_t fp_offset = is_fixed ? code->frame_size - 2 * JS_WORD : 0;
    g_autoptr(GByteArray) caller_sp = g_byte_array_new();
    js_append_register_plus(caller_sp, arch, base, is_fixed ? code->frame_size : -JS_WORD);
    if (!is_fixed)
        js_append_operation(caller_sp, DW_OP_deref);
    js_append_operation(out, DW_CFA_def_cfa_expression);
    append_block(out, caller_sp);
    append_saved(out, arch, JS_FP, base, fp_offset);
    append_saved(out, arch, JS_PC, base, fp_offset + JS_WORD);
}

/* The CIE marks registers as undefined, or a debugger would show the callee's values for them. */
static void add_common_entry(struct js_producer *producer)
{
    const struct js_arch *arch = producer->arch;
    g_autoptr(GByteArray) rule = g_byte_array_new();
    for (int reg = 0; reg < arch->register_count; reg++) {
        if (reg != JS_SP && arch->dwarf_number(reg) != JS_NO_REGISTER)
            js_append_with_unsigned(rule, DW_CFA_undefined, arch->dwarf_number(reg));
    }
    js_producer_add_cie(producer, rule);
}

void js_add_frame_rules(struct js_producer *producer, const GArray *functions)
{
    add_common_entry(producer);
    g_autoptr(GByteArray) rule = g_byte_array_new();
    for (guint i = 0; i < functions->len; i++) {
        const struct js_function *function = &g_array_index(functions, struct js_function, i);
        if (function->code->frame_rule == JS_NO_RULE)
            continue;
        append_rule(g_byte_array_set_size(rule, 0), producer->arch, function->code);
        /* Compiled code gets an FDE at each site. Other code lists no calls, so one covers it. */
        if (!function->code->compiler)
            js_producer_add_fde(producer, rule, function->start, function->end);
        for (size_t j = 0; j < function->site_count; j++)
            js_producer_add_fde(producer, rule, function->sites[j].pc - 1, function->sites[j].pc);
    }
}
