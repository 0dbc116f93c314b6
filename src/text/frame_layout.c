/* Lists the stack slots and registers of one frame, each with a label for what it holds. */
#include "text/code.h"
#include "text/explain.h"

static void label_scope(struct js_runtime *runtime, const struct js_frame *frame,
                        const struct js_scope *scope, GArray *notes, js_error **error)
{
    const char *method = scope->method->name;
    for (size_t i = 0; i < scope->variable_count; i++)
        js_note_location(runtime, notes, frame, &scope->variables[i].location,
                         g_strdup_printf("%s %s in %s", scope->variables[i].type,
                                         scope->variables[i].name, method));
    for (size_t i = 0; i < scope->operand_count; i++)
        js_note_location(runtime, notes, frame, js_scope_operand(scope, i),
                         g_strdup_printf("operand %zu in %s", i, method));
    g_autoptr(GArray) monitors = g_array_new(false, false, sizeof(struct js_monitor));
    g_array_append_vals(monitors, scope->monitors, scope->monitor_count);
    if (frame->kind == JITSCOPE_FRAME_INTERPRETED)
        runtime->frames->interpreter_monitors(runtime, frame, monitors, error);
    for (guint i = 0; i < monitors->len; i++) {
        const struct js_monitor *monitor = &g_array_index(monitors, struct js_monitor, i);
        js_note_location(runtime, notes, frame, &monitor->owner,
                         g_strdup_printf("object of monitor %u in %s", i, method));
        js_note_location(runtime, notes, frame, &monitor->lock,
                         g_strdup_printf("lock word of monitor %u in %s", i, method));
    }
}

static void label_frame_link(struct js_runtime *runtime, const struct js_frame *frame,
                             GArray *notes)
{
    if (frame->site && frame->site->scopes->position.approximate)
        return;
    js_note(runtime, notes, JITSCOPE_NOTE_SLOT, frame->base - JS_WORD, g_strdup("return address"));
    if (frame->code->frame_rule == JS_SAVING_FRAME)
        return;
    if (frame->code->frame_rule != JS_NO_RULE || frame->is_entry)
        js_note(runtime, notes, JITSCOPE_NOTE_SLOT, frame->base - 2 * JS_WORD,
                g_strdup_printf("saved %s", runtime->target->arch->register_names[JS_FP]));
}

static void append_notes_without_address(GString *out, const GArray *notes,
                                         enum jitscope_note_kind kind, const char *heading)
{
    for (guint i = 0; i < notes->len; i++) {
        const struct jitscope_note *note = &g_array_index(notes, struct jitscope_note, i);
        if (note->kind == kind && !note->address) {
            g_string_append_printf(out, "%s  %s\n", heading, note->text);
            heading = "";
        }
    }
}

/* The slots can extend beyond the frame, to arguments and locals in the caller's frame. */
static void append_slots(GString *out, struct js_runtime *runtime, const struct js_frame *frame,
                         const GArray *notes, js_error **error)
{
    constexpr int MAX_SPAN = 1 << 21;
    const struct jitscope_note *note = (const struct jitscope_note *)notes->data;
    const struct jitscope_note *last = note + notes->len;
    while (note < last && note->address < frame->sp)
        note++;
    for (uint64_t at = frame->sp; at < frame->base || note < last; at += JS_WORD) {
        if (at - frame->sp > MAX_SPAN || *error)
            return;
        g_string_append_printf(out, "  0x%" PRIx64 "  sp+%-4" PRIu64 " %016" PRIx64, at,
                               at - frame->sp, js_read_word(runtime->target, at, error));
        for (const char *separator = "  "; note < last && note->address < at + JS_WORD;
             note++, separator = "; ")
            g_string_append_printf(out, "%s%s%s", separator,
                                   note->address > at ? "upper half: " : "", note->text);
        g_string_append_c(out, '\n');
    }
}

bool js_append_frame_layout(GString *out, struct js_runtime *runtime, const struct js_frame *frame,
                            js_error **error)
{
    g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct jitscope_note));
    if (frame->site)
        runtime->code->describe(runtime, frame->site);
    for (size_t i = 0; frame->site && i < frame->site->scope_count; i++) {
        js_note(runtime, notes, JITSCOPE_NOTE_FACT, 0, js_scope_text(&frame->site->scopes[i]));
        label_scope(runtime, frame, &frame->site->scopes[i], notes, error);
    }
    label_frame_link(runtime, frame, notes);
    runtime->frames->explain_frame(runtime, frame, notes, error);
    js_sort_notes(notes);
    append_notes_without_address(out, notes, JITSCOPE_NOTE_FACT, "Frame of:\n");
    append_slots(g_string_append(out, "Slots:\n"), runtime, frame, notes, error);
    append_notes_without_address(out, notes, JITSCOPE_NOTE_SLOT, "Registers:\n");
    append_notes_without_address(out, notes, JITSCOPE_NOTE_HANDLER, "Of exceptions raised here:\n");
    return !*error;
}
