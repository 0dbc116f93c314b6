#include "hotspot/flags.h"

constexpr int MAX_FLAGS = 20000;

void hs_read_flags(struct hs_vm *vm, js_error **error)
{
    const struct {
        const char *name;
        bool *truth;
        int64_t *number;
        uint64_t *address;
    } wanted[] = {
        {"UseCompressedOops", .truth = &vm->flags.compressed_oops},
        {"UseCompressedClassPointers", .truth = &vm->flags.compressed_classes},
        {"UseCompactObjectHeaders", .truth = &vm->flags.compact_headers},
        {"UseZGC", .truth = &vm->flags.zgc},
        {"ZGenerational", .truth = &vm->flags.generational_zgc},
        {"UseShenandoahGC", .truth = &vm->flags.shenandoah},
        {"UseSharedSpaces", .truth = &vm->flags.shares_classes},
        {"UseCompiler", .truth = &vm->flags.compiles},
        {"UseInterpreter", .truth = &vm->flags.interprets},
        {"UseBiasedLocking", .truth = &vm->flags.biased_locking},
        {"UseJVMCICompiler", .truth = &vm->flags.graal},
        {"EnableJVMCI", .truth = &vm->flags.jvmci},
        {"WhiteBoxAPI", .truth = &vm->flags.white_box},
        {"AOTReplayTraining", .truth = &vm->flags.replays_training},
        {"ValueTypePassFieldsAsArgs", .truth = &vm->flags.passes_fields},
        {"UseArrayFlattening", .truth = &vm->runtime.has_flat_arrays},
        {"DebugNonSafepoints", .address = &vm->flags.debug_non_safepoints_at},
        {"Tier3InvocationThreshold", .number = &vm->flags.thresholds.invocations},
        {"Tier3MinInvocationThreshold", .number = &vm->flags.thresholds.min_invocations},
        {"Tier3CompileThreshold", .number = &vm->flags.thresholds.events},
        {"Tier3BackEdgeThreshold", .number = &vm->flags.thresholds.backedges},
        {"Tier0InvokeNotifyFreqLog", .number = &vm->flags.thresholds.notify_log},
    };
    vm->flags.compressed_classes = vm->flags.compiles = true; /* should these flags be retired */
    uint64_t flag = hs_get_static(vm, HS_FLAGS, error);
    uint64_t count = MIN(hs_get_static(vm, HS_FLAG_COUNT, error), MAX_FLAGS);
    for (; count-- && !*error; flag += hs_sizeof(vm, HS_SIZEOF_FLAG, error)) {
        uint64_t name_address = hs_get(vm, flag, HS_FLAG_NAME, error);
        const char *name = name_address ? js_peek_string(vm->target, name_address, error) : nullptr;
        for (size_t i = 0; name && i < G_N_ELEMENTS(wanted); i++) {
            if (name[0] != wanted[i].name[0] || strcmp(name, wanted[i].name) != 0)
                continue;
            uint64_t address = hs_get(vm, flag, HS_FLAG_ADDRESS, error);
            if (wanted[i].truth)
                *wanted[i].truth = js_read_u8(vm->target, address, error);
            else if (wanted[i].address)
                *wanted[i].address = address;
            else
                *wanted[i].number = js_read_i32(vm->target, address, error);
            break;
        }
    }
}
