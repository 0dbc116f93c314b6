/* Formats thread stacks, locks, deadlocks and a crash as text. */
#include "base/escape.h"
#include "java/variables.h"
#include "text/memo.h"
#include "text/stacks.h"
#include "text/value_text.h"
#include "threads/holders.h"
#include "walk/frame_names.h"

#define DETAIL_INDENT "          "

struct writer {
    GString *out;
    const struct js_stacks *stacks;
    /* Most frames of a large JVM repeat, so these cache their text. */
    GHashTable *descriptions; /* by scope, or by pc */
    GHashTable *objects;      /* by address */
    GHashTable *stack_texts;  /* by the address of the frames */
    js_local_memo *local_lines;
    GPtrArray *numbers; /* the "#N" prefixes, by frame index */
};

static void append_thread_name(GString *out, const struct jitscope_thread *thread)
{
    if (thread->name)
        js_append_quoted(out, thread->name, '"');
    else
        g_string_append(out, "(unnamed)");
    if (thread->name && thread->is_name_unverified)
        g_string_append(out, " (name read during a collection)");
    if (thread->is_virtual)
        g_string_append_printf(out, " virtual #%" PRId64, thread->java_id);
    else if (thread->tid)
        g_string_append_printf(out, " tid %d", thread->tid);
}

static void append_lock_object(GString *out, const char *class_name, uint64_t address)
{
    js_append_printable(out, class_name ? class_name : "an object that cannot be read");
    if (address)
        g_string_append_printf(out, "@0x%" PRIx64, address);
}

static void append_wait(GString *out, const struct jitscope_thread *thread)
{
    g_string_append_printf(out, "%s ", js_wait_name(thread->wait));
    append_lock_object(out, thread->wait_class_name, thread->wait_object);
}

/* A lock that a carrier holds belongs to its virtual thread, so both are named. */
static void append_holder(GString *out, const struct jitscope_thread *holder)
{
    append_thread_name(out, holder);
    if (holder->mounted)
        append_thread_name(g_string_append(out, " carrying "), holder->mounted);
    if (g_strcmp0(holder->state, "TERMINATED") == 0)
        g_string_append(out, ", which has ended");
}

static const char *held_by(const struct jitscope_thread *waiter)
{
    if (waiter->is_queued)
        return ", queued behind ";
    return waiter->wait == JS_WAITING_FOR_CLASS ? ", begun by " : ", held by ";
}

static void append_heading(GString *out, const struct jitscope_thread *thread)
{
    append_thread_name(out, thread);
    const char *traits[] = {thread->is_daemon && !thread->is_virtual ? "daemon" : nullptr,
                            thread->state, thread->activity};
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        if (traits[i])
            g_string_append_printf(out, ", %s", traits[i]);
    }
    if (thread->signal)
        g_string_append_printf(out, ", crashed with SIG%s", js_signal_name(thread->signal));
    if (thread->final_signal != thread->signal)
        g_string_append_printf(out, " and then SIG%s", js_signal_name(thread->final_signal));
    if (thread->mounted)
        append_thread_name(g_string_append(out, "\n  carrying "), thread->mounted);
    if (thread->wait)
        append_wait(g_string_append(out, "\n  "), thread);
    for (size_t i = 0; i < thread->holder_count; i++)
        append_holder(g_string_append(out, i ? " and " : held_by(thread)), thread->holders[i]);
    g_string_append_c(out, '\n');
}

static void append_java_frame(GString *out, const struct jitscope_frame *frame)
{
    const struct js_scope *scope = js_frame_scope(frame);
    const struct jitscope_position *position = &scope->position;
    const struct js_code *code = frame->machine->code;
    js_append_printable(out, scope->method->full_name);
    g_string_append(out, " (");
    if (scope->method->access & JS_ACCESS_NATIVE)
        g_string_append(out, "native method");
    else
        js_append_printable(out, position->file ? position->file : "unknown source");
    if (position->line)
        g_string_append_printf(out, ":%d", position->line);
    g_string_append_printf(
        out, "%s%s) [%s%s%s%s]", position->approximate ? ", approximate" : "",
        position->guess ? ", a guess: it may not be running" : "",
        code->compiler ? code->compiler : js_frame_kind_name(frame->machine->kind),
        position->inlined ? ", inlined" : "", code->is_osr && !position->inlined ? ", osr" : "",
        js_is_deoptimized(frame->machine) ? ", deoptimized" : "");
}

static void append_other_frame(GString *out, struct js_runtime *runtime,
                               const struct jitscope_frame *frame)
{
    struct js_target *target = runtime->target;
    const char *symbol = js_frame_name(runtime, frame);
    const char *library = frame->machine->code ? nullptr : js_frame_library(target, frame->machine);
    g_string_append_printf(out, "0x%" PRIx64 " ", frame->machine->pc);
    js_append_printable(out, symbol ? symbol : "??");
    if (library) {
        g_autofree char *name = g_path_get_basename(library);
        js_append_printable(g_string_append(out, " ("), name);
        uint64_t offset = symbol ? 0 : js_frame_offset(target, frame->machine);
        if (offset)
            g_string_append_printf(out, "+0x%" PRIx64, offset);
        g_string_append_c(out, ')');
    }
    g_string_append_printf(out, " [%s]", js_frame_kind_name(frame->machine->kind));
}

static const GString *frame_text(const struct writer *writer, const struct jitscope_frame *frame)
{
    const struct js_frame *machine = frame->machine;
    uint64_t subject = machine->site ? (uintptr_t)js_frame_scope(frame) : machine->pc;
    bool variant = machine->site ? js_is_deoptimized(machine) : machine->is_interrupted;
    gpointer key = js_key(subject << 2 | !machine->site << 1 | variant);
    GString *text = g_hash_table_lookup(writer->descriptions, key);
    if (!text) {
        text = g_string_new(nullptr);
        if (machine->site)
            append_java_frame(text, frame);
        else
            append_other_frame(text, writer->stacks->runtime, frame);
        g_hash_table_insert(writer->descriptions, key, g_string_append_c(text, '\n'));
    }
    return text;
}

static void append_local_value(const struct writer *writer, GString *out,
                               struct jitscope_value value)
{
    struct js_view view = {writer->stacks->runtime, .depth = 1, .elements = 20, .characters = 200,
                           .members_left = 200};
    uint64_t address = js_address_of(value);
    const char *known = address ? g_hash_table_lookup(writer->objects, js_key(address)) : nullptr;
    gsize start = out->len;
    if (known)
        g_string_append(out, known);
    else
        js_append_value(out, &view, value);
    if (address && !known)
        g_hash_table_insert(writer->objects, js_key(address), g_strdup(out->str + start));
}

static void append_local(const struct writer *writer, const struct js_variable *variable,
                         struct js_lvalue value)
{
    g_autoptr(GString) uncached = nullptr;
    GString **line =
        writer->local_lines ? js_local_memo_slot(writer->local_lines, variable, value) : &uncached;
    if (!*line) {
        *line = g_string_new(DETAIL_INDENT);
        js_append_printable(*line, variable->name);
        append_local_value(writer, g_string_append(*line, " = "), value.value);
        g_string_append(*line, value.is_recovered ? " (recovered)\n" : "\n");
    }
    js_append_text(writer->out, *line);
}

static void append_locals(const struct writer *writer, const struct jitscope_frame *frame)
{
    struct js_runtime *runtime = writer->stacks->runtime;
    struct js_site *site = frame->machine->site;
    runtime->code->describe(runtime, site);
    if (site->no_variables)
        g_string_append_printf(writer->out, DETAIL_INDENT "(no locals: %s)\n", site->no_variables);
    const struct js_scope *scope = js_frame_scope(frame);
    for (size_t i = 0; i < scope->variable_count; i++) {
        const struct js_variable *variable = &scope->variables[i];
        append_local(writer, variable, js_frame_read_variable(runtime, frame->machine, variable));
    }
}

static void append_printed(const struct writer *writer, const struct jitscope_frame *frame)
{
    for (struct js_printed *printed = writer->stacks->printed; printed->text; printed++) {
        struct jitscope_value value;
        if (!js_evaluate_printed(writer->stacks->runtime, frame, printed, &value))
            continue;
        js_append_printable(g_string_append(writer->out, DETAIL_INDENT), printed->text);
        append_local_value(writer, g_string_append(writer->out, " = "), value);
        g_string_append_c(writer->out, '\n');
    }
}

static void append_values(const struct writer *writer, const struct jitscope_frame *frame)
{
    if (writer->stacks->options & JITSCOPE_LOCALS && frame->machine->site)
        append_locals(writer, frame);
    if (writer->stacks->printed && frame->machine->site)
        append_printed(writer, frame);
}

static void append_lock(GString *out, const struct js_lock *lock)
{
    g_string_append_printf(out, DETAIL_INDENT "- %s ", js_lock_state_name(lock));
    append_lock_object(out, lock->class_name, lock->address);
    g_string_append(out, lock->is_eliminated ? " (eliminated)\n" : "\n");
}

static GString *number_text(size_t index)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "  #%-3zu ", index);
    return text;
}

static void append_frames(const void *context, const struct jitscope_thread *thread)
{
    const struct writer *writer = context;
    GString *out = writer->out;
    const struct js_lock *lock = thread->locks;
    for (size_t i = 0; i < thread->walked.frame_count; i++) {
        const struct jitscope_frame *frame = &thread->walked.frames[i];
        if (i == writer->numbers->len)
            g_ptr_array_add(writer->numbers, number_text(i));
        js_append_text(out, writer->numbers->pdata[i]);
        js_append_text(out, frame_text(writer, frame));
        for (; lock < thread->locks + thread->lock_count && lock->frame == i; lock++)
            append_lock(out, lock);
        append_values(writer, frame);
    }
}

static void append_thread(const struct writer *writer, const struct jitscope_thread *thread)
{
    GString *out = writer->out;
    append_heading(out, thread);
    js_append_frames_cached(out, writer->stack_texts, thread, append_frames, writer);
    if (thread->problem)
        g_string_append_printf(out, "  incomplete: %s\n", thread->problem);
}

static void append_deadlock(GString *out, const GPtrArray *cycle)
{
    g_string_append(out, "\nDeadlock:\n");
    for (guint i = 0; i < cycle->len; i++) {
        append_holder(g_string_append(out, "  "), cycle->pdata[i]);
        append_wait(g_string_append(out, " is "), cycle->pdata[i]);
        append_holder(g_string_append(out, held_by(cycle->pdata[i])),
                      cycle->pdata[(i + 1) % cycle->len]);
        const struct jitscope_thread *thread = cycle->pdata[i];
        if (g_strcmp0((thread->mounted ?: thread)->state, "TIMED_WAITING") == 0)
            g_string_append(out, ", with a timeout");
        g_string_append_c(out, '\n');
    }
}

static void append_message(GString *out, const char *label, const char *message)
{
    if (!message)
        return;
    g_string_append_printf(out, "  %s: ", label);
    js_append_printable(out, message);
    g_string_append_c(out, '\n');
}

static void append_crash_frames(const struct writer *writer, const struct js_crash *crash)
{
    for (size_t i = 0, next; i < crash->frame_count; i = next) {
        const struct js_frame *frame = &crash->frames[i];
        next = js_next_crash_frame(crash, i);
        for (size_t scope = 0; scope < (frame->site ? frame->site->scope_count : 1); scope++)
            js_append_text(g_string_append(writer->out, "  at "),
                           frame_text(writer, &(struct jitscope_frame){frame, scope}));
        if (next > i + 1)
            g_string_append_printf(writer->out, "  and %zu more: see --native\n", next - i - 1);
    }
}

static void append_crash(const struct writer *writer, const struct js_crash *crash)
{
    GString *out = writer->out;
    g_string_append_printf(out, "Crash: SIG%s", js_signal_name(crash->thread->signal));
    if (crash->has_address)
        g_string_append_printf(out, " at address 0x%" PRIx64, crash->address);
    if (crash->is_stack_overflow)
        g_string_append(out, " (stack overflow)");
    if (crash->sender)
        g_string_append_printf(out, " from process %d", crash->sender);
    append_holder(g_string_append(out, " in "), crash->thread);
    g_string_append_c(out, '\n');
    append_message(out, "abort message", crash->abort_message);
    append_message(out, "JVM error", crash->vm_error);
    if (crash->pending_exception) {
        append_local_value(writer, g_string_append(out, "  pending exception: "),
                           js_reference(crash->pending_exception));
        g_string_append_c(out, '\n');
    }
    append_crash_frames(writer, crash);
    g_string_append_c(out, '\n');
}

void js_append_stacks_text(GString *out, const struct js_stacks *stacks)
{
    g_autoptr(GHashTable) descriptions =
        g_hash_table_new_full(nullptr, nullptr, nullptr, js_free_text);
    g_autoptr(GHashTable) objects = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(GPtrArray) numbers = g_ptr_array_new_with_free_func(js_free_text);
    g_autoptr(GHashTable) stack_texts =
        g_hash_table_new_full(nullptr, nullptr, nullptr, js_free_text);
    g_autoptr(js_local_memo) local_lines =
        stacks->options & JITSCOPE_LOCALS ? js_local_memo_create() : nullptr;
    struct writer writer = {out, stacks, descriptions, objects, stack_texts, local_lines, numbers};
    if (stacks->crash)
        append_crash(&writer, stacks->crash);
    for (guint i = 0; i < stacks->threads->len; i++) {
        stacks->prepare(stacks, i, out);
        if (i)
            g_string_append_c(out, '\n');
        append_thread(&writer, stacks->threads->pdata[i]);
    }
    g_autoptr(GPtrArray) deadlocks = js_find_deadlocks(stacks->threads);
    for (guint i = 0; i < deadlocks->len; i++)
        append_deadlock(out, deadlocks->pdata[i]);
}

void js_append_hit_text(GString *out, const struct js_stacks *stacks,
                        const struct js_hit_report *hit)
{
    g_autoptr(GHashTable) objects = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    struct writer writer = {out, stacks, .objects = objects};
    const struct jitscope_thread *thread = hit->thread;
    struct tm local = {};
    localtime_r(&(time_t){hit->time / G_USEC_PER_SEC}, &local);
    g_string_append_printf(out, "%02d:%02d:%02d.%06d ", local.tm_hour, local.tm_min, local.tm_sec,
                           (int)(hit->time % G_USEC_PER_SEC));
    append_holder(out, thread);
    for (size_t i = 0; i < hit->frame_count; i++) {
        g_autoptr(GString) number = number_text(i);
        js_append_text(i ? out : g_string_append_c(out, '\n'), number);
        append_java_frame(out, &thread->walked.frames[i]);
        g_string_append_c(out, '\n');
        if (i == 0)
            append_values(&writer, thread->walked.frames);
    }
    if (thread->problem && hit->frame_count == thread->walked.frame_count)
        g_string_append_printf(out, "  incomplete: %s\n", thread->problem);
}
