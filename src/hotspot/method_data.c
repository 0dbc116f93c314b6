/*
 * The size of each kind of record differs between releases. So these functions search the words of
 * a profile, and do not step from record to record.
 */
#include "hotspot/method_data.h"

constexpr uint32_t MAX_SIZE = 1 << 22;

static struct js_range profile_of(const struct hs_vm *vm, const struct hs_method *method,
                                  js_error **error)
{
    uint64_t data = hs_get(vm, method->address, HS_METHOD_DATA, error);
    if (!data || vm->layout.rules.is_untested)
        return (struct js_range){};
    /* MethodData::_size follows _method. JDK 27 no longer exports it. */
    uint64_t size_at = data + hs_offset(vm, HS_PROFILE_METHOD, error) + JS_WORD;
    uint32_t size = js_read_i32(vm->target, size_at, error);
    return (struct js_range){size_at + JS_WORD, data + MIN(size, MAX_SIZE)};
}

/* A record starts with a tag byte, a flag byte and its bci. A BranchData then has three cells. */
bool hs_read_branch_counts(const struct hs_vm *vm, const struct hs_method *method, unsigned bci,
                           struct hs_branch_counts *counts)
{
    enum { TAKEN = 1, NOT_TAKEN = 3 };
    constexpr uint32_t TAG_AND_BCI = 0xFFFF00FF;
    g_autoptr(js_error) error = nullptr;
    struct js_range profile = profile_of(vm, method, &error);
    uint32_t header = bci << 16 | (uint32_t)hs_constant(vm, HS_BRANCH_DATA_TAG, &error);
    int matches = 0;
    for (uint64_t at = profile.start; at + NOT_TAKEN * JS_WORD < profile.end; at += JS_WORD) {
        if ((js_read_i32(vm->target, at, &error) & TAG_AND_BCI) != header)
            continue;
        matches++; /* a counter can look like a header, so only a single match is trusted */
        counts->taken = js_read_i32(vm->target, at + TAKEN * JS_WORD, &error);
        counts->not_taken = js_read_i32(vm->target, at + NOT_TAKEN * JS_WORD, &error);
    }
    return matches == 1 && !error;
}

bool hs_profile_has_klass(const struct hs_vm *vm, const struct hs_method *method, uint64_t klass)
{
    g_autoptr(js_error) error = nullptr;
    struct js_range profile = profile_of(vm, method, &error);
    for (uint64_t at = profile.start; at < profile.end && !error; at += JS_WORD) {
        if (js_read_word(vm->target, at, &error) == klass)
            return true;
    }
    return false;
}
