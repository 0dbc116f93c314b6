#include "model/note.h"

#include "base/escape.h"

void js_note(struct js_runtime *runtime, GArray *notes, enum jitscope_note_kind kind,
             uint64_t address, char *text)
{
    g_autofree char *raw = text;
    struct jitscope_note note = {kind, address,
                                 js_arena_take(&runtime->epoch->arena, js_printable(raw))};
    g_array_append_val(notes, note);
}

void js_note_location(struct js_runtime *runtime, GArray *notes, const struct js_frame *frame,
                      const struct js_location *location, char *text)
{
    g_autofree char *label = text;
    struct js_saved_register base;
    if (location->kind == JS_IN_REGISTER)
        js_note(
            runtime, notes, JITSCOPE_NOTE_SLOT, 0,
            g_strdup_printf("%s: %s", runtime->target->arch->register_names[location->reg], label));
    else if (location->kind == JS_IN_MEMORY && js_frame_register(frame, location->reg, &base))
        js_note(runtime, notes, JITSCOPE_NOTE_SLOT, base.value + location->offset,
                g_steal_pointer(&label));
}

void js_add_number_fact(GArray *facts, const char *key, int64_t number)
{
    g_array_append_vals(facts, &(struct js_fact){.key = key, .number = number}, 1);
}

void js_add_text_fact(struct js_runtime *runtime, GArray *facts, const char *key, char *text)
{
    g_autofree char *raw = text;
    struct js_fact fact = {key, js_arena_take(&runtime->epoch->arena, js_printable(raw)), 0};
    g_array_append_val(facts, fact);
}

static int compare_notes(gconstpointer left, gconstpointer right)
{
    const struct jitscope_note *a = left;
    const struct jitscope_note *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void js_sort_notes(GArray *notes)
{
    g_array_sort(notes, compare_notes);
}
