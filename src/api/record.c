/* Sampling, and saving the profile. */
#include "api/vm.h"
#include "base/file.h"
#include "jitscope_profile.h"
#include "perf/profile_files.h"
#include "sample/recorder.h"

struct jitscope_recorder {
    struct js_profile profile;
    struct js_recorder *sampling; /* nullptr once the profile has been saved */
};

jitscope_error *jitscope_recorder_create(jitscope_vm *vm, unsigned rate, unsigned options,
                                         jitscope_recorder **result)
{
    js_error *error = nullptr;
    if (rate < 1 || rate > JITSCOPE_MAX_RATE) {
        js_fail(&error, JITSCOPE_ERROR_USAGE, "the rate must be from 1 to %d a second",
                JITSCOPE_MAX_RATE);
        return error;
    }
    if (!js_begin_following(vm, &error))
        return error;
    jitscope_recorder *recorder = g_new(jitscope_recorder, 1);
    js_profile_init(&recorder->profile);
    recorder->profile.is_wall = options & JITSCOPE_RECORD_WALL;
    recorder->profile.period = (int64_t)G_USEC_PER_SEC * 1000 / rate;
    recorder->sampling = js_recorder_create(&vm->walker, &recorder->profile,
                                            options & JITSCOPE_RECORD_THREADS, &error);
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
    g_clear_pointer(&recorder->sampling, js_recorder_destroy);
    js_profile_clear(&recorder->profile);
    g_free(recorder);
}

jitscope_error *jitscope_recorder_step(jitscope_recorder *recorder, double seconds,
                                       struct jitscope_record_counts *counts)
{
    js_error *error = nullptr;
    const struct js_profile *profile = &recorder->profile;
    if (recorder->sampling)
        js_recorder_step(recorder->sampling, (gint64)(CLAMP(seconds, 0, 1) * G_USEC_PER_SEC),
                         &error);
    else
        js_fail(&error, JITSCOPE_ERROR_USAGE, "the profile has been saved");
    *counts = (struct jitscope_record_counts){profile->samples, profile->broken, profile->lost};
    return error;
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
    js_error *error = nullptr;
    g_clear_pointer(&recorder->sampling, js_recorder_destroy);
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
