/*
 * Reads and patches out the instructions that count a method's backward branches.
 * CodeGen::gen_prof_be() in vm/jitrino/src/jet/cg_instr.cpp emits them, and JET's own patcher is
 * rt_profile_notification_callback() in rt.cpp.
 */
#include "jet/access.h"
#include "jet/block.h"

static bool read_counter(const jitscope_jet_method *method, size_t index,
                         struct jitscope_jet_counter *counter, js_error **error)
{
    uint32_t entry = method->counters[index];
    counter->address = method->block.code_start + jet_counter_offset(entry);
    counter->size = jet_counter_size(entry);
    uint8_t bytes[JET_COUNTER_LOAD_SIZE + UINT8_MAX];
    return jet_read(method, counter->address - JET_COUNTER_LOAD_SIZE, bytes,
                    JET_COUNTER_LOAD_SIZE + counter->size, error) &&
           (jet_cpu_read_counter(method->cpu, bytes, counter) ||
            jet_inconsistent(error, "the code at 0x%" PRIx64 " is not a counter",
                             counter->address));
}

jitscope_error *jitscope_jet_counter(const jitscope_jet_method *method, size_t index,
                                     struct jitscope_jet_counter *counter)
{
    js_error *error = nullptr;
    struct jitscope_jet_counter found;
    if (index >= method->block.counter_count)
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "there is no counter %zu: the method has %u",
                index, method->block.counter_count);
    else if (read_counter(method, index, &found, &error))
        *counter = found;
    return error;
}

/* Writes one-byte no-ops, so that a thread that is stopped inside a counter resumes safely. */
jitscope_error *jitscope_jet_patch_counters(const jitscope_jet_method *method, size_t *patched)
{
    js_error *error = nullptr;
    size_t count = method->block.counter_count;
    g_autofree struct jitscope_jet_counter *counters = g_new0(struct jitscope_jet_counter, count);
    for (size_t i = 0; i < count && !error; i++)
        read_counter(method, i, &counters[i], &error);
    uint8_t no_ops[UINT8_MAX];
    memset(no_ops, JET_NO_OP, sizeof no_ops);
    size_t written = 0;
    for (size_t i = 0; i < count && !error; i++) {
        if (counters[i].state == JITSCOPE_JET_COUNTING)
            written += jet_write(method, counters[i].address, no_ops, counters[i].size, &error);
    }
    if (!error)
        *patched = written;
    return error;
}
