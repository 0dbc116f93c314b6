#include "text/code.h"

#include "base/escape.h"
#include "code/lookup.h"
#include "java/names.h"
#include "text/value_json.h"

static const struct {
    const char *heading, *key;
} sections[] = {
    [JITSCOPE_NOTE_ENTRY] = {"Entries", "entries"},
    [JITSCOPE_NOTE_SITE] = {"Sites", "sites"},
    [JITSCOPE_NOTE_OOP_MAP] = {nullptr, "oop_maps"}, /* text shows them with their sites */
    [JITSCOPE_NOTE_HANDLER] = {"Exception handlers", "handlers"},
    [JITSCOPE_NOTE_NULL_CHECK] = {"Implicit null checks", "null_checks"},
    [JITSCOPE_NOTE_CALL] = {"Calls", "calls"},
    [JITSCOPE_NOTE_EMBEDDED] = {"Embedded objects and classes", "embedded"},
    [JITSCOPE_NOTE_ASSUMPTION] = {"Assumptions", "assumptions"},
    [JITSCOPE_NOTE_MARK] = {"Marks", "marks"},
};

char *js_scope_text(const struct js_scope *scope)
{
    const struct jitscope_position *position = &scope->position;
    GString *text = g_string_new(scope->method->full_name);
    if (position->file && position->line)
        g_string_append_printf(text, " (%s:%d)", position->file, position->line);
    if (position->bci >= 0)
        g_string_append_printf(text, " bci %d", position->bci);
    return g_string_free(g_string_append(text, position->inlined ? ", inlined" : ""), false);
}

static const char *state_of(const struct js_code *code)
{
    if (code->is_in_file)
        return "not loaded";
    return code->is_not_entrant ? "not entrant" : "in use";
}

static char *name_of(const struct js_code *code)
{
    g_autoptr(GString) name = g_string_new(code->method ? nullptr : code->name);
    if (code->method)
        js_append_signature(name, code->name, code->method->descriptor);
    return js_printable(name->str);
}

static const char *producer_of(const struct js_code *code)
{
    const char *other = code->method ? "wrapper" : "stub";
    return code->compiler ? code->compiler : other;
}

static void note_value(struct js_runtime *runtime, GArray *notes, uint64_t pc, const char *what,
                       const char *name, const struct js_location *location)
{
    g_autofree char *where = js_location_text(runtime->target->arch, location);
    js_note(runtime, notes, JITSCOPE_NOTE_SITE, pc,
            g_strdup_printf("  %s %s: %s", what, name, where));
}

static void note_site(struct js_runtime *runtime, GArray *notes, uint64_t pc,
                      const struct js_site *site)
{
    for (const struct js_scope *scope = site->scopes; scope < site->scopes + site->scope_count;
         scope++) {
        js_note(runtime, notes, JITSCOPE_NOTE_SITE, pc, js_scope_text(scope));
        for (size_t i = 0; i < scope->variable_count; i++)
            note_value(runtime, notes, pc, scope->variables[i].type, scope->variables[i].name,
                       &scope->variables[i].location);
        for (size_t i = 0; i < scope->operand_count; i++)
            note_value(runtime, notes, pc, "operand",
                       js_arena_printf(&runtime->epoch->arena, "%zu", i),
                       js_scope_operand(scope, i));
        for (size_t i = 0; i < scope->monitor_count; i++)
            note_value(runtime, notes, pc, "monitor",
                       scope->monitors[i].is_eliminated ? "(eliminated)" : "owner",
                       &scope->monitors[i].owner);
    }
    if (site->no_variables)
        js_note(runtime, notes, JITSCOPE_NOTE_SITE, pc,
                g_strdup_printf("  %s", site->no_variables));
}

/* Appends a js_pc_site for each exact site, with its variables and monitors decoded. */
static void read_sites(struct js_runtime *runtime, const struct js_code *code, GArray *sites,
                       js_error **error)
{
    js_read_sites(runtime, code, sites, error);
    for (guint i = 0; i < sites->len; i++)
        runtime->code->describe(runtime, g_array_index(sites, struct js_pc_site, i).site);
}

/* Fills FACTS and NOTES for CODE. Each fact is also added as a note. */
static bool explain(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                    GArray *notes, js_error **error)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_pc_site));
    read_sites(runtime, code, sites, error);
    for (guint i = 0; i < sites->len; i++)
        note_site(runtime, notes, g_array_index(sites, struct js_pc_site, i).pc,
                  g_array_index(sites, struct js_pc_site, i).site);
    runtime->code->explain_code(runtime, code, facts, notes, error);
    for (guint i = 0; i < facts->len; i++) {
        const struct js_fact *fact = &g_array_index(facts, struct js_fact, i);
        js_note(runtime, notes, JITSCOPE_NOTE_FACT, 0,
                fact->text ? g_strdup_printf("%s: %s", fact->key, fact->text)
                           : g_strdup_printf("%s: %" PRId64, fact->key, fact->number));
    }
    js_sort_notes(notes);
    return !*error;
}

bool js_code_notes(struct js_runtime *runtime, const struct js_code *code, GArray *notes,
                   js_error **error)
{
    g_autoptr(GArray) facts = g_array_new(false, false, sizeof(struct js_fact));
    return explain(runtime, code, facts, notes, error);
}

static json_object *code_object(const struct js_code *code)
{
    json_object *result = json_object_new_object();
    js_json_add_text(result, "name", code->name);
    js_json_add_text(result, "installed_name", code->installed_name);
    js_json_add(result, "start", js_json_address(code->start));
    js_json_add(result, "end", js_json_address(code->end));
    js_json_add(result, "frame_size", json_object_new_int64(MAX(code->frame_size, 0)));
    js_json_add_text(result, "compiler", code->compiler);
    js_json_add_if_true(result, "osr", code->is_osr);
    if (code->method) {
        js_json_add_text(result, "descriptor", code->method->descriptor);
        js_json_add(result, "id", json_object_new_int(code->id));
        js_json_add_text(result, "state", state_of(code));
    }
    return result;
}

static void append_code_json(GString *out, json_object *list)
{
    json_object *result = json_object_new_object();
    js_json_add(result, "code", list);
    js_append_json(out, result);
    g_string_append_c(out, '\n');
}

void js_append_code_list(GString *out, const GPtrArray *codes, unsigned options)
{
    json_object *list = options & JITSCOPE_JSON ? json_object_new_array() : nullptr;
    if (!list)
        g_string_append_printf(out, "%-14s %7s %6s %-7s %-11s %s\n", "start", "size", "id", "by",
                               "state", "name");
    for (guint i = 0; i < codes->len; i++) {
        const struct js_code *code = codes->pdata[i];
        if (list) {
            json_object_array_add(list, code_object(code));
            continue;
        }
        g_autofree char *name = name_of(code);
        g_string_append_printf(out, "0x%012" PRIx64 " %7" PRIu64 " %6.0d %-7s %-11s %s%s\n",
                               code->start, code->end - code->start, code->id, producer_of(code),
                               state_of(code), name, code->is_osr ? " (osr)" : "");
    }
    if (list)
        append_code_json(out, list);
}

static json_object *site_object(const struct js_arch *arch, const struct js_pc_site *site)
{
    json_object *scopes = json_object_new_array();
    for (const struct js_scope *scope = site->site->scopes;
         scope < site->site->scopes + site->site->scope_count; scope++) {
        json_object *locals = json_object_new_array();
        for (size_t i = 0; i < scope->variable_count; i++) {
            g_autofree char *where = js_location_text(arch, &scope->variables[i].location);
            json_object *local = json_object_new_object();
            js_json_add_text(local, "name", scope->variables[i].name);
            js_json_add_text(local, "type", scope->variables[i].type);
            js_json_add_text(local, "location", where);
            json_object_array_add(locals, local);
        }
        json_object *each = json_object_new_object();
        js_json_add_position(each, &scope->position);
        js_json_add(each, "locals", locals);
        json_object_array_add(scopes, each);
    }
    json_object *result = json_object_new_object();
    js_json_add(result, "pc", js_json_address(site->pc));
    js_json_add(result, "scopes", scopes);
    return result;
}

static json_object *block_object(struct js_runtime *runtime, const struct js_code *code,
                                 const GArray *facts, const GArray *notes, js_error **error)
{
    json_object *result = code_object(code);
    json_object *lists[G_N_ELEMENTS(sections)];
    for (size_t kind = 0; kind < G_N_ELEMENTS(sections); kind++) {
        if (sections[kind].key)
            js_json_add(result, sections[kind].key, lists[kind] = json_object_new_array());
    }
    for (guint i = 0; i < facts->len; i++) {
        const struct js_fact *fact = &g_array_index(facts, struct js_fact, i);
        g_autofree char *key = g_strdelimit(g_strdup(fact->key), " ", '_');
        json_object_object_add(result, key,
                               fact->text ? js_json_text(fact->text)
                                          : json_object_new_int64(fact->number));
    }
    for (guint i = 0; i < notes->len; i++) {
        const struct jitscope_note *note = &g_array_index(notes, struct jitscope_note, i);
        if (note->kind == JITSCOPE_NOTE_FACT || note->kind == JITSCOPE_NOTE_SITE)
            continue;
        json_object *each = json_object_new_object();
        if (note->address)
            js_json_add(each, "pc", js_json_address(note->address));
        js_json_add_text(each, "text", note->text);
        json_object_array_add(lists[note->kind], each);
    }
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct js_pc_site));
    read_sites(runtime, code, sites, error);
    for (guint i = 0; i < sites->len; i++)
        json_object_array_add(
            lists[JITSCOPE_NOTE_SITE],
            site_object(runtime->target->arch, &g_array_index(sites, struct js_pc_site, i)));
    return result;
}

static void append_section(GString *out, const GArray *notes, enum jitscope_note_kind kind)
{
    bool has_heading = kind == JITSCOPE_NOTE_FACT;
    uint64_t address = 0;
    for (guint i = 0; i < notes->len; i++) {
        const struct jitscope_note *note = &g_array_index(notes, struct jitscope_note, i);
        bool is_oop_map = note->kind == JITSCOPE_NOTE_OOP_MAP;
        if ((is_oop_map ? JITSCOPE_NOTE_SITE : note->kind) != kind)
            continue;
        if (!has_heading)
            g_string_append_printf(out, "%s:\n", sections[kind].heading);
        has_heading = true;
        if (note->address != address)
            g_string_append_printf(out, "  0x%012" PRIx64, note->address);
        else if (address)
            g_string_append_printf(out, "%16s", "");
        address = note->address;
        g_string_append_printf(out, "  %s%s\n", is_oop_map ? "oop map: " : "", note->text);
    }
}

static void append_block(GString *out, const struct js_code *code, const GArray *notes)
{
    g_autofree char *name = name_of(code);
    g_string_append_printf(
        out, "%s\n  code: 0x%" PRIx64 " to 0x%" PRIx64 "\n  frame size: %" PRId64 " bytes\n", name,
        code->start, code->end, MAX(code->frame_size, 0));
    if (code->method)
        g_string_append_printf(out, "  compiler: %s\n  compile id: %d\n  state: %s\n",
                               producer_of(code), code->id, state_of(code));
    if (code->installed_name) {
        js_append_printable(g_string_append(out, "  installed name: "), code->installed_name);
        g_string_append_c(out, '\n');
    }
    for (size_t kind = JITSCOPE_NOTE_FACT; kind < G_N_ELEMENTS(sections); kind++)
        append_section(out, notes, kind);
}

bool js_append_code_blocks(GString *out, struct js_runtime *runtime, const GPtrArray *codes,
                           unsigned options, js_error **error)
{
    json_object *list = options & JITSCOPE_JSON ? json_object_new_array() : nullptr;
    g_autoptr(GArray) facts = g_array_new(false, false, sizeof(struct js_fact));
    g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct jitscope_note));
    for (guint i = 0;
         i < codes->len && explain(runtime, codes->pdata[i], g_array_set_size(facts, 0),
                                   g_array_set_size(notes, 0), error);
         i++) {
        if (list)
            json_object_array_add(list,
                                  block_object(runtime, codes->pdata[i], facts, notes, error));
        else
            append_block(i ? g_string_append_c(out, '\n') : out, codes->pdata[i], notes);
    }
    if (list)
        append_code_json(out, list);
    return !*error;
}
