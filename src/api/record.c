/* Public functions that sample JVMs and save the profile. */
#include "api/vm.h"
#include "base/file.h"
#include "jitscope_profile.h"
#include "profile/writers.h"
#include "sample/recorder.h"

struct jitscope_recorder {
    struct js_profile profile;
    const struct js_source_type *type;
    unsigned options;
    GPtrArray *jvms; /* a js_recorder for each JVM that still runs */
    gint64 start;
    bool has_stopped;
};

static bool check_running(const jitscope_recorder *recorder, js_error **error)
{
    return !recorder->has_stopped || js_fail(error, JITSCOPE_ERROR_USAGE, "the sampling has ended");
}

jitscope_error *jitscope_recorder_add(jitscope_recorder *recorder, jitscope_vm *vm)
{
    js_error *error = nullptr;
    struct js_recorder *jvm =
        check_running(recorder, &error) && js_begin_following(vm, &error)
            ? js_recorder_create(&vm->walker, recorder->type, &recorder->profile, recorder->options,
                                 &error)
            : nullptr;
    if (jvm)
        g_ptr_array_add(recorder->jvms, jvm);
    return error;
}

jitscope_error *jitscope_recorder_create(jitscope_vm *vm, unsigned rate, unsigned options,
                                         jitscope_recorder **result)
{
    js_error *error = nullptr;
    if (rate < 1 || rate > JITSCOPE_MAX_RATE) {
        js_fail(&error, JITSCOPE_ERROR_USAGE, "the rate must be from 1 to %d a second",
                JITSCOPE_MAX_RATE);
        return error;
    }
    jitscope_recorder *recorder = g_new0(jitscope_recorder, 1);
    js_profile_init(&recorder->profile);
    recorder->type = options & JITSCOPE_RECORD_WALL ? &js_wall_source : &js_cpu_source;
    recorder->profile.kind = &recorder->type->kind;
    recorder->profile.period = (int64_t)G_USEC_PER_SEC * 1000 / rate;
    recorder->profile.pid = vm->target->pid;
    recorder->options = options;
    recorder->jvms = g_ptr_array_new_with_free_func((GDestroyNotify)js_recorder_destroy);
    error = jitscope_recorder_add(recorder, vm);
    recorder->start = g_get_monotonic_time();
    recorder->profile.start = g_get_real_time() * 1000;
    if (error)
        jitscope_recorder_destroy(recorder);
    else
        *result = recorder;
    return error;
}

void jitscope_recorder_destroy(jitscope_recorder *recorder)
{
    if (!recorder)
        return;
    g_ptr_array_unref(recorder->jvms);
    js_profile_clear(&recorder->profile);
    g_free(recorder);
}

static void finish_jvm(jitscope_recorder *recorder, guint index, js_error **error)
{
    js_recorder_finish(recorder->jvms->pdata[index], error);
    g_ptr_array_remove_index(recorder->jvms, index);
}

static struct jitscope_record_counts counts_of(const struct js_profile *profile)
{
    return (struct jitscope_record_counts){profile->samples, profile->broken, profile->lost};
}

jitscope_error *jitscope_recorder_step(jitscope_recorder *recorder, double seconds,
                                       struct jitscope_record_counts *counts)
{
    constexpr double MAX_STEP_SECONDS = 0.1;
    js_error *error = nullptr;
    guint count = check_running(recorder, &error) ? recorder->jvms->len : 0;
    double seconds_per_jvm = CLAMP(seconds, 0, MAX_STEP_SECONDS) / MAX(count, 1);
    for (guint i = count; i-- > 0 && !error;) {
        struct js_recorder *jvm = recorder->jvms->pdata[i];
        if (js_recorder_has_ended(jvm))
            finish_jvm(recorder, i, &error);
        else
            js_recorder_step(jvm, (gint64)(seconds_per_jvm * G_USEC_PER_SEC), &error);
        recorder->profile.duration = (g_get_monotonic_time() - recorder->start) * 1000;
    }
    *counts = counts_of(&recorder->profile);
    return error;
}

jitscope_error *jitscope_recorder_stop(jitscope_recorder *recorder,
                                       struct jitscope_record_counts *counts)
{
    js_error *error = nullptr;
    recorder->has_stopped = true;
    while (recorder->jvms->len && !error)
        finish_jvm(recorder, 0, &error);
    g_ptr_array_set_size(recorder->jvms, 0);
    *counts = counts_of(&recorder->profile);
    return error;
}

void jitscope_recorder_set_total(jitscope_recorder *recorder, double seconds,
                                 struct jitscope_record_counts *counts)
{
    struct js_profile *profile = &recorder->profile;
    double rest =
        seconds * 1e9 / (double)profile->period - (double)(profile->samples + profile->lost);
    if (recorder->type == &js_cpu_source && rest >= 1)
        js_profile_add_lost(profile, "[start-up and other programs]", (uint64_t)rest);
    *counts = counts_of(profile);
}

static js_profile_writer *open_profile(const char *path, struct js_output *output, js_error **error)
{
    static const struct {
        const char *ending;
        js_profile_writer *write;
    } formats[] = {
        {".html", js_write_flame_graph}, {".folded", js_write_folded}, {".pb.gz", js_write_pprof}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_has_suffix(path, formats[i].ending))
            return js_output_open(output, path, error) ? formats[i].write : nullptr;
    }
    js_fail(error, JITSCOPE_ERROR_USAGE, "%s must end in .html, .folded or .pb.gz", path);
    return nullptr;
}

jitscope_error *jitscope_recorder_save(jitscope_recorder *recorder, const char *path)
{
    js_error *error = jitscope_recorder_stop(recorder, &(struct jitscope_record_counts){});
    if (error)
        return error;
    g_auto(js_output) output = {};
    js_profile_writer *write = open_profile(path, &output, &error);
    if (write && !write(&recorder->profile, output.file, &error))
        js_error_prefix(&error, "%s", path);
    js_output_commit(&output, &error);
    return error;
}

jitscope_error *jitscope_check_profile_path(const char *path)
{
    js_error *error = nullptr;
    g_auto(js_output) output = {};
    open_profile(path, &output, &error);
    return error;
}
