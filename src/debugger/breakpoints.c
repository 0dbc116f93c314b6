/*
 * Tracks the locations of Java breakpoints as methods are recompiled, and shares the debug
 * registers among them. The VM reads and patches its own code, so a software breakpoint is not safe
 * there.
 */
#include "base/escape.h"
#include "debugger/breakpoint_locations.h"
#include "debugger/debugger.h"

struct breakpoint {
    int number;
    char *text; /* the spec, printable */
    struct js_location_spec spec;
    GArray *locations; /* newest code first, since that is what the VM calls */
};

struct jitscope_breakpoints {
    GPtrArray *all;
    int last_number;
};

static GArray *new_locations(void)
{
    return g_array_new(false, false, sizeof(struct js_breakpoint_location));
}

static const struct js_breakpoint_location *location_at(const GArray *locations, guint index)
{
    return &g_array_index(locations, struct js_breakpoint_location, index);
}

static void free_breakpoint(gpointer data)
{
    struct breakpoint *breakpoint = data;
    g_free(breakpoint->text);
    g_free(breakpoint->spec.name);
    g_array_unref(breakpoint->locations);
    g_free(breakpoint);
}

jitscope_breakpoints *jitscope_breakpoints_create(void)
{
    jitscope_breakpoints *breakpoints = g_new0(jitscope_breakpoints, 1);
    breakpoints->all = g_ptr_array_new_with_free_func(free_breakpoint);
    return breakpoints;
}

void jitscope_breakpoints_destroy(jitscope_breakpoints *breakpoints)
{
    g_ptr_array_unref(breakpoints->all);
    g_free(breakpoints);
}

static int compare_newest_first(gconstpointer left, gconstpointer right)
{
    const struct js_breakpoint_location *a = left;
    const struct js_breakpoint_location *b = right;
    return (a->compile_id < b->compile_id) - (a->compile_id > b->compile_id)
               ?: (a->pc < b->pc) - (a->pc > b->pc);
}

static bool has_location(const GArray *locations, const struct js_breakpoint_location *location)
{
    for (guint i = 0; i < locations->len; i++) {
        if (compare_newest_first(location_at(locations, i), location) == 0)
            return true;
    }
    return false;
}

static void add_locations(struct breakpoint *breakpoint, const GArray *found)
{
    for (guint i = 0; i < found->len; i++) {
        if (!has_location(breakpoint->locations, location_at(found, i)))
            g_array_append_vals(breakpoint->locations, location_at(found, i), 1);
    }
    g_array_sort(breakpoint->locations, compare_newest_first);
}

static GArray *find_locations(jitscope_debugger *debugger, const struct js_location_spec *spec,
                              uint64_t within, js_error **error)
{
    GArray *found = new_locations();
    if (debugger && !*error && js_require_pause(debugger->target, error))
        js_find_breakpoint_locations(debugger->runtime, spec, within, found, error);
    return found;
}

/* A location's code may have been made not entrant, or freed and its address reused. */
static bool is_current(jitscope_debugger *debugger, const struct breakpoint *breakpoint,
                       const struct js_breakpoint_location *location)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) found = find_locations(debugger, &breakpoint->spec, location->pc, &error);
    return !error && has_location(found, location);
}

jitscope_error *jitscope_breakpoints_add(jitscope_breakpoints *breakpoints,
                                         jitscope_debugger *debugger, const char *spec, int *number)
{
    js_error *error = nullptr;
    struct breakpoint *breakpoint = g_new(struct breakpoint, 1);
    *breakpoint = (struct breakpoint){.text = js_printable(spec), .locations = new_locations()};
    js_parse_location_spec(spec, &breakpoint->spec, &error);
    g_autoptr(GArray) found = find_locations(debugger, &breakpoint->spec, 0, &error);
    if (error) {
        free_breakpoint(breakpoint);
        return error;
    }
    add_locations(breakpoint, found);
    *number = breakpoint->number = ++breakpoints->last_number;
    g_ptr_array_add(breakpoints->all, breakpoint);
    return nullptr;
}

static gboolean has_number(gconstpointer breakpoint, gconstpointer number)
{
    return ((const struct breakpoint *)breakpoint)->number == *(const int *)number;
}

jitscope_error *jitscope_breakpoints_delete(jitscope_breakpoints *breakpoints, const int *numbers,
                                            size_t count)
{
    js_error *error = nullptr;
    guint index;
    for (size_t i = 0; i < count; i++) {
        if (!g_ptr_array_find_with_equal_func(breakpoints->all, &numbers[i], has_number, &index))
            js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "There is no Java breakpoint %d.",
                    numbers[i]);
    }
    for (size_t i = 0; i < count && !error; i++) {
        if (g_ptr_array_find_with_equal_func(breakpoints->all, &numbers[i], has_number, &index))
            g_ptr_array_remove_index(breakpoints->all, index);
    }
    if (!count)
        g_ptr_array_set_size(breakpoints->all, 0);
    return error;
}

size_t jitscope_breakpoints_count(const jitscope_breakpoints *breakpoints)
{
    return breakpoints->all->len;
}

const char *const *jitscope_new_code_functions(bool is_hotspot)
{
    /* Both are in HotSpot's code/nmethod.cpp. Where both exist, the first inlines the second. */
    static const char *const code_installed[] = {
        "nmethod::post_compiled_method", "nmethod::post_compiled_method_load_event", nullptr};
    static const char *const code_linked[] = {"jitscope_jet_linked", nullptr};
    return is_hotspot ? code_installed : code_linked;
}

jitscope_error *jitscope_breakpoints_follow(jitscope_breakpoints *breakpoints,
                                            jitscope_debugger *debugger, uint64_t code)
{
    js_error *error = nullptr;
    for (guint i = 0; i < breakpoints->all->len && !error; i++) {
        struct breakpoint *breakpoint = breakpoints->all->pdata[i];
        g_autoptr(GArray) found = find_locations(debugger, &breakpoint->spec, code, &error);
        for (guint j = found->len ? breakpoint->locations->len : 0; j-- > 0;) {
            if (!is_current(debugger, breakpoint, location_at(breakpoint->locations, j)))
                g_array_remove_index(breakpoint->locations, j);
        }
        add_locations(breakpoint, found);
    }
    return error;
}

void jitscope_breakpoints_drop_code(jitscope_breakpoints *breakpoints)
{
    for (guint i = 0; i < breakpoints->all->len; i++)
        g_array_set_size(((struct breakpoint *)breakpoints->all->pdata[i])->locations, 0);
}

static bool is_planned(const struct jitscope_breakpoint_plan *plan, uint64_t pc)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->pcs[i] == pc)
            return true;
    }
    return false;
}

/* The breakpoints take turns, so that none gets a second register before each has one. */
struct jitscope_breakpoint_plan jitscope_breakpoints_plan(const jitscope_breakpoints *breakpoints)
{
    struct jitscope_breakpoint_plan plan = {};
    for (guint turn = 0, turns = 1; turn < turns && !plan.lacks_registers; turn++) {
        for (guint i = 0; i < breakpoints->all->len; i++) {
            const GArray *locations = ((struct breakpoint *)breakpoints->all->pdata[i])->locations;
            turns = MAX(turns, locations->len);
            if (turn >= locations->len || is_planned(&plan, location_at(locations, turn)->pc))
                continue;
            plan.lacks_registers = plan.count == JITSCOPE_HARDWARE_BREAKPOINTS;
            if (!plan.lacks_registers)
                plan.pcs[plan.count++] = location_at(locations, turn)->pc;
        }
    }
    return plan;
}

char *jitscope_breakpoints_hit(const jitscope_breakpoints *breakpoints, jitscope_debugger *debugger,
                               uint64_t pc)
{
    GString *out = g_string_new(nullptr);
    for (guint i = 0; i < breakpoints->all->len; i++) {
        const struct breakpoint *breakpoint = breakpoints->all->pdata[i];
        for (guint j = 0; j < breakpoint->locations->len; j++) {
            const struct js_breakpoint_location *location = location_at(breakpoint->locations, j);
            if (location->pc == pc && is_current(debugger, breakpoint, location))
                g_string_append_printf(out, "Java breakpoint %d, %s\n", breakpoint->number,
                                       breakpoint->text);
        }
    }
    return g_string_free(out, false);
}

static void append_breakpoint(GString *out, const struct breakpoint *breakpoint,
                              const struct jitscope_breakpoint_plan *plan)
{
    g_string_append_printf(
        out, "Java breakpoint %d at %s%s\n", breakpoint->number, breakpoint->text,
        breakpoint->locations->len ? ":"
                                   : " is pending: so far that code is only interpreted, or has no "
                                     "call or poll to stop at. It will stop once compiled.");
    for (guint i = 0; i < breakpoint->locations->len; i++) {
        const struct js_breakpoint_location *location = location_at(breakpoint->locations, i);
        g_string_append_printf(out, "  0x%" PRIx64, location->pc);
        if (location->line)
            g_string_append_printf(out, ", line %d", location->line);
        g_string_append_printf(
            out, "%s%s\n", location->is_inlined ? ", inlined" : "",
            is_planned(plan, location->pc) ? "" : " (not set: no debug register is free)");
    }
}

char *jitscope_breakpoints_describe(const jitscope_breakpoints *breakpoints, int number)
{
    struct jitscope_breakpoint_plan plan = jitscope_breakpoints_plan(breakpoints);
    GString *out = g_string_new(breakpoints->all->len ? nullptr : "No Java breakpoints.\n");
    for (guint i = 0; i < breakpoints->all->len; i++) {
        if (!number || has_number(breakpoints->all->pdata[i], &number))
            append_breakpoint(out, breakpoints->all->pdata[i], &plan);
    }
    return g_string_free(out, false);
}
