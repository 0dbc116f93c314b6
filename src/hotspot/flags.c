#include "hotspot/flags.h"

constexpr int MAX_FLAGS = 20000;

void hs_read_flags(struct hs_vm *vm, js_error **error)
{
    const struct {
        const char *name;
        bool *boolean;
        int64_t *number;
        uint64_t *address;
    } wanted[] = {
        {"UseCompressedOops", .boolean = &vm->flags.compressed_oops},
        {"UseCompressedClassPointers", .boolean = &vm->flags.compressed_classes},
        {"UseCompactObjectHeaders", .boolean = &vm->flags.compact_headers},
        {"UseZGC", .boolean = &vm->flags.zgc},
        {"ZGenerational", .boolean = &vm->flags.generational_zgc},
        {"UseShenandoahGC", .boolean = &vm->flags.shenandoah},
        {"UseSharedSpaces", .boolean = &vm->flags.shares_classes},
        {"UseCompiler", .boolean = &vm->flags.compiles},
        {"UseInterpreter", .boolean = &vm->flags.interprets},
        {"UseBiasedLocking", .boolean = &vm->flags.biased_locking},
        {"UseJVMCICompiler", .boolean = &vm->flags.graal},
        {"EnableJVMCI", .boolean = &vm->flags.jvmci},
        {"WhiteBoxAPI", .boolean = &vm->flags.white_box},
        {"AOTReplayTraining", .boolean = &vm->flags.replays_training},
        {"ValueTypePassFieldsAsArgs", .boolean = &vm->flags.passes_fields},
        {"UseArrayFlattening", .boolean = &vm->runtime.has_flat_arrays},
        {"DebugNonSafepoints", .address = &vm->flags.debug_non_safepoints_at},
        {"Tier3InvocationThreshold", .number = &vm->flags.thresholds.invocations},
        {"Tier3MinInvocationThreshold", .number = &vm->flags.thresholds.min_invocations},
        {"Tier3CompileThreshold", .number = &vm->flags.thresholds.events},
        {"Tier3BackEdgeThreshold", .number = &vm->flags.thresholds.backedges},
        {"Tier0InvokeNotifyFreqLog", .number = &vm->flags.thresholds.notify_log},
    };
    /* These defaults apply to a release that has removed the flag. */
    vm->flags.compressed_classes = vm->flags.compiles = true;
    uint64_t flag = hs_get_static(vm, HS_FLAGS, error);
    uint64_t count = MIN(hs_get_static(vm, HS_FLAG_COUNT, error), MAX_FLAGS);
    for (; count-- && !*error; flag += hs_sizeof(vm, HS_SIZEOF_FLAG, error)) {
        uint64_t name_address = hs_get(vm, flag, HS_FLAG_NAME, error);
        const char *name = name_address ? js_peek_string(vm->target, name_address, error) : nullptr;
        for (size_t i = 0; name && i < G_N_ELEMENTS(wanted); i++) {
            if (name[0] != wanted[i].name[0] || strcmp(name, wanted[i].name) != 0)
                continue;
            uint64_t address = hs_get(vm, flag, HS_FLAG_ADDRESS, error);
            if (wanted[i].boolean)
                *wanted[i].boolean = js_read_u8(vm->target, address, error);
            else if (wanted[i].address)
                *wanted[i].address = address;
            else
                *wanted[i].number = js_read_i32(vm->target, address, error);
            break;
        }
    }
}
