/* Formats thread stacks, locks, deadlocks and a crash as JSON. */
#include "java/variables.h"
#include "text/memo.h"
#include "text/stacks.h"
#include "text/value_json.h"
#include "threads/holders.h"
#include "walk/frame_names.h"

struct writer {
    GString *out;
    const struct js_stacks *stacks;
    /* Most frames of a large JVM repeat, so these cache their text. */
    GHashTable *frames;      /* by frame_key */
    GHashTable *objects;     /* by address */
    GHashTable *stack_texts; /* by the address of the frames */
    js_local_memo *locals;
};

struct frame_key {
    uint64_t pc;
    const struct js_scope *scope;
    uint64_t is_interrupted;
};

static guint hash_frame(gconstpointer data)
{
    const struct frame_key *key = data;
    return g_int64_hash(&key->pc) * 31 + g_direct_hash(key->scope);
}

static gboolean equal_frames(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct frame_key)) == 0;
}

static void add_signal(json_object *object, const char *key, int number)
{
    g_autofree char *name = number ? g_strconcat("SIG", js_signal_name(number), nullptr) : nullptr;
    js_json_add_text(object, key, name);
}

static void add_lock_object(json_object *object, const char *class_name, uint64_t address)
{
    js_json_add_text(object, "class", class_name);
    if (address)
        js_json_add(object, "address", js_json_address(address));
}

static void add_position(json_object *result, const struct jitscope_frame *frame)
{
    const struct js_scope *scope = js_frame_scope(frame);
    const struct jitscope_position *position = &scope->position;
    js_json_add_text(result, "compiler", frame->machine->code->compiler);
    js_json_add(result, "inlined", json_object_new_boolean(position->inlined));
    js_json_add_position(result, position);
    js_json_add_if_true(result, "native_method", scope->method->access & JS_ACCESS_NATIVE);
    js_json_add_if_true(result, "approximate", position->approximate);
    js_json_add_if_true(result, "osr", frame->machine->code->is_osr);
    js_json_add_if_true(result, "deoptimized", js_is_deoptimized(frame->machine));
}

static json_object *frame_object(const struct writer *writer, const struct jitscope_frame *frame)
{
    struct js_target *target = writer->stacks->runtime->target;
    json_object *result = json_object_new_object();
    js_json_add_text(result, "kind", js_frame_kind_name(frame->machine->kind));
    js_json_add(result, "pc", js_json_address(frame->machine->pc));
    if (frame->machine->site)
        add_position(result, frame);
    else
        js_json_add(result, "symbol", js_json_text(js_frame_name(writer->stacks->runtime, frame)));
    if (!frame->machine->code)
        js_json_add(result, "library", js_json_text(js_frame_library(target, frame->machine)));
    uint64_t offset = frame->machine->code ? 0 : js_frame_offset(target, frame->machine);
    if (offset)
        js_json_add(result, "offset", js_json_address(offset));
    return result;
}

static const GString *frame_members(const struct writer *writer, const struct jitscope_frame *frame)
{
    struct frame_key key = {frame->machine->pc, js_frame_scope(frame),
                            frame->machine->is_interrupted};
    GString *text = g_hash_table_lookup(writer->frames, &key);
    if (!text) {
        text = g_string_new(nullptr);
        js_append_json_members(text, frame_object(writer, frame));
        g_hash_table_insert(writer->frames, g_memdup2(&key, sizeof key), text);
    }
    return text;
}

static struct js_view view_for(const struct writer *writer)
{
    return (struct js_view){writer->stacks->runtime, .depth = 2, .elements = 256,
                            .characters = 65536, .members_left = 1000};
}

static void append_value_member(const struct writer *writer, GString *out,
                                struct jitscope_value value)
{
    uint64_t address = js_address_of(value);
    const GString *known = g_hash_table_lookup(writer->objects, js_key(address));
    if (known) {
        js_append_text(out, known);
        return;
    }
    struct js_view view = view_for(writer);
    json_object *result = js_json_value(&view, value);
    gsize start = out->len;
    if (json_object_object_get_ex(result, "unavailable", nullptr))
        js_append_json_members(out, result);
    else
        js_append_json(g_string_append(out, "\"value\":"), result);
    if (address)
        g_hash_table_insert(writer->objects, js_key(address), g_string_new(out->str + start));
}

static GString *local_text(const struct writer *writer, const struct js_variable *variable,
                           struct js_lvalue value)
{
    json_object *local = json_object_new_object();
    js_json_add_text(local, "name", variable->name);
    js_json_add_text(local, "type", variable->type);
    js_json_add_if_true(local, "argument", variable->is_argument);
    js_json_add_text(local, "location",
                     value.is_recovered ? "recovered"
                                        : js_location_name(writer->stacks->runtime->target->arch,
                                                           &variable->location));
    js_json_add_if_true(local, "compressed", variable->location.encoding == JS_FIELD_REFERENCE);
    GString *text = g_string_new("{");
    js_append_json_members(text, local);
    append_value_member(writer, g_string_append_c(text, ','), value.value);
    return g_string_append_c(text, '}');
}

static void append_locals(const struct writer *writer, const struct jitscope_frame *frame)
{
    struct js_runtime *runtime = writer->stacks->runtime;
    struct js_site *site = frame->machine->site;
    runtime->code->describe(runtime, site);
    const struct js_scope *scope = js_frame_scope(frame);
    GString *out = g_string_append(writer->out, ",\"locals\":[");
    for (size_t i = 0; i < scope->variable_count; i++) {
        const struct js_variable *variable = &scope->variables[i];
        struct js_lvalue value = js_frame_read_variable(runtime, frame->machine, variable);
        g_autoptr(GString) uncached = nullptr;
        GString **local =
            writer->locals ? js_local_memo_slot(writer->locals, variable, value) : &uncached;
        if (!*local)
            *local = local_text(writer, variable, value);
        js_append_text(i ? g_string_append_c(out, ',') : out, *local);
    }
    g_string_append_c(out, ']');
    if (site->no_variables)
        js_append_json(g_string_append(out, ",\"locals_unavailable\":"),
                       js_json_text(site->no_variables));
}

static void append_printed(const struct writer *writer, const struct jitscope_frame *frame)
{
    struct js_runtime *runtime = writer->stacks->runtime;
    size_t count = 0;
    for (struct js_printed *printed = writer->stacks->printed; printed->text; printed++) {
        struct jitscope_value value;
        if (!js_evaluate_printed(runtime, frame, printed, &value))
            continue;
        json_object *result = json_object_new_object();
        js_json_add_text(result, "name", printed->text);
        js_json_add_text(result, "type", js_value_type(runtime, value));
        js_append_json_members(g_string_append(writer->out, count++ ? ",{" : ",\"printed\":[{"),
                               result);
        append_value_member(writer, g_string_append_c(writer->out, ','), value);
        g_string_append_c(writer->out, '}');
    }
    if (count)
        g_string_append_c(writer->out, ']');
}

static void append_values(const struct writer *writer, const struct jitscope_frame *frame)
{
    if (writer->stacks->options & JITSCOPE_LOCALS && frame->machine->site)
        append_locals(writer, frame);
    if (writer->stacks->printed && frame->machine->site)
        append_printed(writer, frame);
}

static json_object *lock_object(const struct js_lock *lock)
{
    json_object *result = json_object_new_object();
    js_json_add_text(result, "state", js_lock_state_name(lock));
    add_lock_object(result, lock->class_name, lock->address);
    js_json_add_if_true(result, "eliminated", lock->is_eliminated);
    return result;
}

static void append_frames(const void *context, const struct jitscope_thread *thread)
{
    const struct writer *writer = context;
    GString *out = writer->out;
    const struct js_lock *lock = thread->locks;
    for (size_t i = 0; i < thread->walked.frame_count; i++) {
        const struct jitscope_frame *frame = &thread->walked.frames[i];
        js_append_text(g_string_append_c(i ? g_string_append_c(out, ',') : out, '{'),
                       frame_members(writer, frame));
        json_object *monitors = nullptr;
        for (; lock < thread->locks + thread->lock_count && lock->frame == i; lock++) {
            monitors = monitors ? monitors : json_object_new_array();
            json_object_array_add(monitors, lock_object(lock));
        }
        if (monitors)
            js_append_json(g_string_append(out, ",\"monitors\":"), monitors);
        append_values(writer, frame);
        g_string_append_c(out, '}');
    }
}

static json_object *thread_identity(const struct jitscope_thread *thread)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "tid", thread->tid ? json_object_new_int(thread->tid) : nullptr);
    js_json_add(result, "name", js_json_text(thread->name));
    js_json_add_if_true(result, "name_unverified", thread->name && thread->is_name_unverified);
    if (thread->java_id)
        js_json_add(result, "id", json_object_new_int64(thread->java_id));
    js_json_add_if_true(result, "virtual", thread->is_virtual);
    if (thread->mounted)
        js_json_add(result, "carrying", thread_identity(thread->mounted));
    return result;
}

static json_object *wait_object(const struct jitscope_thread *thread)
{
    json_object *wait = json_object_new_object();
    js_json_add_text(wait, "state", js_wait_name(thread->wait));
    add_lock_object(wait, thread->wait_class_name, thread->wait_object);
    if (!thread->holder_count)
        return wait;
    json_object *holders = json_object_new_array();
    for (size_t i = 0; i < thread->holder_count; i++) {
        json_object *holder = thread_identity(thread->holders[i]);
        js_json_add_text(holder, "state", thread->holders[i]->state);
        json_object_array_add(holders, holder);
    }
    js_json_add(wait, thread->is_queued ? "queued_behind" : "held_by", holders);
    return wait;
}

static json_object *thread_object(const struct jitscope_thread *thread)
{
    json_object *result = thread_identity(thread);
    js_json_add_if_true(result, "daemon", thread->is_daemon);
    js_json_add_text(result, "state", thread->state);
    js_json_add_text(result, "activity", thread->activity);
    add_signal(result, "signal", thread->signal);
    add_signal(result, "final_signal", thread->final_signal);
    if (thread->wait)
        js_json_add(result, "wait", wait_object(thread));
    js_json_add(result, "complete", json_object_new_boolean(!thread->problem));
    js_json_add_text(result, "reason", thread->problem);
    return result;
}

static json_object *deadlock_list(const GPtrArray *cycles)
{
    json_object *result = json_object_new_array();
    for (guint i = 0; i < cycles->len; i++) {
        const GPtrArray *cycle = cycles->pdata[i];
        json_object *members = json_object_new_array();
        for (guint j = 0; j < cycle->len; j++)
            json_object_array_add(members, thread_identity(cycle->pdata[j]));
        json_object_array_add(result, members);
    }
    return result;
}

static json_object *crash_object(const struct writer *writer, const struct js_crash *crash)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "thread", thread_identity(crash->thread));
    add_signal(result, "signal", crash->thread->signal);
    if (crash->has_address)
        js_json_add(result, "address", js_json_address(crash->address));
    if (crash->sender)
        js_json_add(result, "sender", json_object_new_int(crash->sender));
    js_json_add_if_true(result, "stack_overflow", crash->is_stack_overflow);
    js_json_add_text(result, "abort_message", crash->abort_message);
    js_json_add_text(result, "vm_error", crash->vm_error);
    struct js_view view = view_for(writer);
    if (crash->pending_exception)
        js_json_add(result, "pending_exception",
                    js_json_value(&view, js_reference(crash->pending_exception)));
    json_object *frames = json_object_new_array();
    for (size_t i = 0; i < crash->frame_count; i = js_next_crash_frame(crash, i)) {
        const struct js_frame *frame = &crash->frames[i];
        for (size_t scope = 0; scope < (frame->site ? frame->site->scope_count : 1); scope++)
            json_object_array_add(frames,
                                  frame_object(writer, &(struct jitscope_frame){frame, scope}));
    }
    js_json_add(result, "frames", frames);
    js_json_add_if_true(result, "truncated", crash->frame_count > JS_MAX_CRASH_FRAMES);
    return result;
}

/* Writes one thread at a time, each on its own line, so that the whole tree is never in memory. */
void js_append_stacks_json(GString *out, const struct js_stacks *stacks)
{
    g_autoptr(GHashTable) frames =
        g_hash_table_new_full(hash_frame, equal_frames, g_free, js_free_text);
    g_autoptr(GHashTable) objects = g_hash_table_new_full(nullptr, nullptr, nullptr, js_free_text);
    g_autoptr(GHashTable) stack_texts =
        g_hash_table_new_full(nullptr, nullptr, nullptr, js_free_text);
    g_autoptr(js_local_memo) locals =
        stacks->options & JITSCOPE_LOCALS ? js_local_memo_create() : nullptr;
    struct writer writer = {out, stacks, frames, objects, stack_texts, locals};
    g_string_append_c(out, '{');
    if (stacks->crash) {
        js_append_json(g_string_append(out, "\"crash\":"), crash_object(&writer, stacks->crash));
        g_string_append(out, ",\n");
    }
    g_string_append(out, "\"threads\":[");
    for (guint i = 0; i < stacks->threads->len; i++) {
        const struct jitscope_thread *thread = stacks->threads->pdata[i];
        stacks->prepare(stacks, i, out);
        js_append_json_members(g_string_append(out, i ? ",\n{" : "\n{"), thread_object(thread));
        g_string_append(out, ",\"frames\":[");
        js_append_frames_cached(out, stack_texts, thread, append_frames, &writer);
        g_string_append(out, "]}");
    }
    g_autoptr(GPtrArray) deadlocks = js_find_deadlocks(stacks->threads);
    js_append_json(g_string_append(out, "\n],\"deadlocks\":"), deadlock_list(deadlocks));
    g_string_append(out, "}\n");
}

void js_append_hit_json(GString *out, const struct js_stacks *stacks,
                        const struct js_hit_report *hit)
{
    g_autoptr(GHashTable) objects = g_hash_table_new_full(nullptr, nullptr, nullptr, js_free_text);
    struct writer writer = {out, stacks, .objects = objects};
    const struct jitscope_thread *thread = hit->thread;
    json_object *heading = json_object_new_object();
    js_json_add(heading, "tid", json_object_new_int(thread->tid));
    js_json_add(heading, "thread", js_json_text((thread->mounted ?: thread)->name));
    if (thread->mounted)
        js_json_add(heading, "virtual_id", json_object_new_int64(thread->mounted->java_id));
    if (hit->frame_count == thread->walked.frame_count)
        js_json_add_text(heading, "reason", thread->problem);
    g_string_append_printf(out, "{\"time\":%" PRId64 ".%06d,", hit->time / G_USEC_PER_SEC,
                           (int)(hit->time % G_USEC_PER_SEC));
    js_append_json_members(out, heading);
    for (size_t i = 0; i < hit->frame_count; i++) {
        js_append_json_members(g_string_append(out, i ? "},{" : ",\"frames\":[{"),
                               frame_object(&writer, &thread->walked.frames[i]));
        if (i == 0)
            append_values(&writer, thread->walked.frames);
    }
    g_string_append(out, "}]}\n");
}
