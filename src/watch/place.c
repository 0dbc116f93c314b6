#include "watch/place.h"

#include "code/lookup.h"
#include "watch/paths.h"

bool js_parse_location_spec(const char *text, struct js_location_spec *spec, js_error **error)
{
    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : strlen(text);
    gint64 line = 0;
    if (!length ||
        (colon && !g_ascii_string_to_signed(colon + 1, 10, 1, UINT16_MAX, &line, nullptr)))
        return js_fail(error, JITSCOPE_ERROR_USAGE,
                       "expected a method such as shop.Cart.total, or a line such as Cart.java:41");
    *spec = (struct js_location_spec){g_strndup(text, length), (int)line};
    return true;
}

/* PATH is such as Cart.java or shop/Cart.java. */
static bool is_in_file(const struct js_method *method, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (g_strcmp0(method->source_file, slash ? slash + 1 : path) != 0)
        return false;
    if (!slash)
        return true;
    const char *last_dot = strrchr(method->class_name, '.');
    g_autofree char *package =
        g_strndup(method->class_name, last_dot ? last_dot - method->class_name : 0);
    g_autofree char *wanted = g_strdelimit(g_strndup(path, slash - path), "/", '.');
    return js_name_matches(package, wanted);
}

bool js_spec_selects(const struct js_location_spec *spec, const struct js_method *method)
{
    return spec->line ? is_in_file(method, spec->name)
                      : js_name_matches(method->full_name, spec->name);
}

static bool leads_to(void *bci, unsigned, unsigned to)
{
    return to == *(const unsigned *)bci;
}

/* Whether LATER runs only after FIRST, and at most once each time. */
static bool continues(const struct js_method *method, const struct js_flow *flow, unsigned first,
                      unsigned later)
{
    g_autofree bool *from_entry = js_bcis_after(method, flow, 0, leads_to, &first);
    g_autofree bool *from_itself = js_bcis_after(method, flow, later, leads_to, &first);
    return first < later && (first == 0 || !from_entry[later]) && !from_itself[later];
}

void js_list_line_starts(const struct js_method *method, const struct js_flow *flow, int line,
                         GArray *bcis)
{
    constexpr guint MAX_STARTS = 64;
    for (size_t i = 0; i < method->line_count && bcis->len < MAX_STARTS; i++) {
        unsigned bci = method->lines[i].bci;
        bool is_start = method->lines[i].line == line && bci < method->code_size;
        for (guint j = 0; j < bcis->len && is_start; j++) {
            unsigned known = g_array_index(bcis, unsigned, j);
            is_start = known != bci && !continues(method, flow, known, bci);
        }
        if (is_start)
            g_array_append_val(bcis, bci);
    }
}
