#include "cli/recording.h"

#include <inttypes.h>
#include <jitscope_profile.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/follow.h"

struct recording {
    const struct cli_recording_options *options;
    GPid child;                  /* 0 if we were given a JVM's pid */
    jitscope_recorder *recorder; /* nullptr until there is a JVM */
    GHashTable *jvms;            /* jitscope_vms by pid; nullptr if one cannot be sampled */
    guint running;               /* how many of JVMS are being sampled */
    struct cli_run run;
    struct jitscope_record_counts counts;
    gint64 next_search, next_report;
    bool is_partial;
};

static gpointer key_of(int pid)
{
    return GINT_TO_POINTER(pid); // NOLINT(performance-no-int-to-ptr)
}

static void note_failure(struct recording *recording, jitscope_error *error)
{
    recording->is_partial |= error && cli_fail(error);
}

/* Takes ownership of VM. */
static void add_jvm(struct recording *recording, int pid, jitscope_vm *vm)
{
    const struct cli_recording_options *options = recording->options;
    unsigned flags = (options->wall ? JITSCOPE_RECORD_WALL : 0) |
                     (options->threads ? JITSCOPE_RECORD_THREADS : 0) |
                     (recording->child ? JITSCOPE_RECORD_DEBUG_INFO : 0);
    bool is_first = !recording->recorder;
    cli_raise_file_limit();
    jitscope_error *error =
        is_first ? jitscope_recorder_create(vm, options->rate, flags, &recording->recorder)
                 : jitscope_recorder_add(recording->recorder, vm);
    if (is_first && !error)
        recording->run = cli_begin_run(nullptr, options->seconds);
    if (error && recording->child && jitscope_has_ended(vm))
        jitscope_error_free(error);
    else if (error)
        recording->is_partial |= cli_give_up(vm, error);
    if (error)
        g_clear_pointer(&vm, jitscope_close);
    recording->running += vm != nullptr;
    g_hash_table_insert(recording->jvms, key_of(pid), vm);
}

/*
 * Searches the child's process tree for new JVMs. A process that is not a JVM is tried again each
 * time, since it may yet exec one or be a JVM that is still starting.
 */
static void find_jvms(struct recording *recording)
{
    gint64 start = g_get_monotonic_time();
    if (!recording->child || start < recording->next_search)
        return;
    g_autoptr(GArray) tree = cli_process_tree(recording->child);
    gint64 time_adding = 0;
    for (guint i = 0; i < tree->len; i++) {
        GPid pid = g_array_index(tree, GPid, i);
        if (g_hash_table_contains(recording->jvms, key_of(pid)))
            continue;
        jitscope_vm *vm = nullptr;
        gint64 before = g_get_monotonic_time();
        jitscope_error *error = jitscope_open_process(pid, &vm);
        if (!error) {
            add_jvm(recording, pid, vm);
            time_adding += g_get_monotonic_time() - before;
        } else if (jitscope_error_code(error) == JITSCOPE_ERROR_PERMISSION) {
            g_hash_table_insert(recording->jvms, key_of(pid), nullptr);
            note_failure(recording, error);
        } else {
            jitscope_error_free(error);
        }
    }
    /* The search costs more with each thread, so limit it to a fixed share of our time. */
    int delay_factor = recording->running ? 20 : 4;
    gint64 now = g_get_monotonic_time();
    recording->next_search = now + (now - start - time_adding) * delay_factor;
}

static void close_jvm(struct recording *recording, gpointer pid)
{
    jitscope_vm *vm = g_hash_table_lookup(recording->jvms, pid);
    if (!vm)
        return;
    recording->is_partial |= cli_finish(vm, "", false);
    recording->running--;
    jitscope_close(vm);
    g_hash_table_remove(recording->jvms, pid);
}

static char *summarize(const struct recording *recording)
{
    const struct jitscope_record_counts *counts = &recording->counts;
    return g_strdup_printf(
        "%" PRIu64 " samples in %.1f s, %" PRIu64 " with incomplete stacks; %" PRIu64 " lost",
        counts->samples, cli_seconds_so_far(&recording->run), counts->incomplete, counts->lost);
}

/* A program that we started has the terminal to itself. */
static bool shows_progress(const struct recording *recording)
{
    return !recording->child && isatty(STDERR_FILENO);
}

static jitscope_error *step(struct recording *recording, double seconds)
{
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, recording->jvms);
    for (gpointer pid, vm; g_hash_table_iter_next(&iterator, &pid, &vm);) {
        if (vm && jitscope_has_ended(vm))
            g_ptr_array_add(ended, pid);
    }
    jitscope_error *error =
        jitscope_recorder_step(recording->recorder, seconds, &recording->counts);
    for (guint i = 0; i < ended->len && !error; i++)
        close_jvm(recording, ended->pdata[i]);
    if (shows_progress(recording) && g_get_monotonic_time() >= recording->next_report) {
        g_autofree char *progress = summarize(recording);
        fprintf(stderr, "\r\033[K%s. Ctrl-C ends it\r", progress);
        recording->next_report = g_get_monotonic_time() + G_TIME_SPAN_SECOND / 4;
    }
    return error;
}

static void sample(struct recording *recording)
{
    constexpr gint64 IDLE_DELAY = 2 * G_TIME_SPAN_MILLISECOND;
    jitscope_error *error = nullptr;
    for (double left;
         !error && (left = cli_seconds_left(&recording->run)) > 0 &&
         (recording->child ? !cli_has_exited(recording->child) : recording->running);) {
        find_jvms(recording);
        if (recording->running)
            error = step(recording, left);
        else
            g_usleep(IDLE_DELAY);
    }
    if (shows_progress(recording))
        fputs("\r\033[K", stderr);
    note_failure(recording, error);
}

/* Returns whether every file was written. */
static bool save(struct recording *recording)
{
    double total = recording->child ? cli_process_tree_seconds(recording->child) : 0;
    note_failure(recording, jitscope_recorder_stop(recording->recorder, &recording->counts));
    jitscope_recorder_set_total(recording->recorder, total, &recording->counts);
    g_autofree char *summary = summarize(recording);
    cli_say("%s", summary);
    g_autofree char *default_path = cli_default_profile_path();
    bool is_saved = true;
    for (char **path = recording->options->paths ?: (char *[]){default_path, nullptr}; *path;
         path++) {
        jitscope_error *error = jitscope_recorder_save(recording->recorder, *path);
        is_saved &= !(error && cli_fail(error));
    }
    if (is_saved && !recording->options->paths)
        cli_say("the profile is in %s", default_path);
    return is_saved;
}

static int record(struct recording *recording)
{
    sample(recording);
    bool is_saved = recording->recorder && save(recording);
    jitscope_recorder_destroy(recording->recorder);
    g_autoptr(GList) pids = g_hash_table_get_keys(recording->jvms);
    for (const GList *each = pids; each; each = each->next)
        close_jvm(recording, each->data);
    if (!is_saved)
        return EXIT_NOTHING;
    return recording->is_partial ? EXIT_PARTIAL : EXIT_COMPLETE;
}

int cli_record_process(const char *pid, const struct cli_recording_options *options)
{
    g_autoptr(GHashTable) jvms = g_hash_table_new(nullptr, nullptr);
    struct recording recording = {options, .jvms = jvms};
    jitscope_vm *vm = nullptr;
    int status = cli_open_target(pid, nullptr, &vm);
    if (status)
        return status;
    add_jvm(&recording, cli_pid(pid), vm);
    return record(&recording);
}

int cli_record_program(char **command, const struct cli_recording_options *options)
{
    g_autoptr(GHashTable) jvms = g_hash_table_new(nullptr, nullptr);
    struct recording recording = {options, .jvms = jvms, .run = cli_begin_run(nullptr, 0)};
    recording.child = cli_spawn((const char *const *)command, false);
    if (!recording.child)
        return EXIT_NOTHING;
    int status = record(&recording);
    if (!recording.recorder && !recording.is_partial)
        cli_say("%s never ran a JVM for long enough to be sampled", command[0]);
    cli_pass_on_interrupts(recording.child);
    return cli_await(recording.child, command[0]) ?: status;
}

char *cli_default_profile_path(void)
{
    return g_strdup_printf("jitscope-%d.html", getpid());
}
