#include "hotspot/opcodes.h"

#include "hotspot/interpreter.h"

constexpr int FIRST_PRIVATE_OPCODE = 203;
constexpr int INVALID_OPCODE = 255;

static uint8_t standard_opcode(const char *name)
{
    static const struct {
        const char *pattern;
        uint8_t opcode;
    } kinds[] = {
        {"fast_?getfield", 180},
        {"nofast_getfield", 180},
        {"fast_?putfield", 181},
        {"nofast_putfield", 181},
        {"*fast_aload_0", 42},
        {"fast_?access_0", 42}, /* aload_0, before a getfield */
        {"*fast_iload", 21},
        {"fast_iload2", 21},
        {"fast_icaload", 21},
        {"fast_invokevfinal", 182},
        {"invokehandle", 182},
        {"fast_*switch", 171},
        {"fast_aldc", 18},
        {"fast_aldc_w", 19},
        {"return_register_finalizer", 177},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_pattern_match_simple(kinds[i].pattern, name))
            return kinds[i].opcode;
    }
    return INVALID_OPCODE;
}

/*
 * Private opcodes are numbered differently in each release, so they are recognized by name. Each
 * interpreter codelet records both the number and the name of its bytecode.
 */
const uint8_t *hs_standard_opcodes(struct hs_vm *vm, js_error **error)
{
    if (hs_caches(vm)->standard_opcodes)
        return hs_caches(vm)->standard_opcodes;
    const GArray *codelets = hs_codelets(vm, error);
    if (!codelets)
        return nullptr;
    uint8_t *table = hs_new(vm, uint8_t, UINT8_MAX + 1);
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++)
        table[opcode] = opcode < FIRST_PRIVATE_OPCODE ? opcode : INVALID_OPCODE;
    for (guint i = 0; i < codelets->len; i++) {
        const struct hs_codelet *codelet = &g_array_index(codelets, struct hs_codelet, i);
        if (codelet->opcode >= FIRST_PRIVATE_OPCODE && codelet->opcode <= UINT8_MAX)
            table[codelet->opcode] = standard_opcode(codelet->name);
    }
    return hs_caches(vm)->standard_opcodes = table;
}
