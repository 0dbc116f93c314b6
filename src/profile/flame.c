/* Writes a flame graph: one HTML page that embeds its libraries, its script and the call tree. */
#include "base/json.h"
#include "profile/writers.h"

/*
 * A browser slows to a crawl beyond these limits. The nodes that are left out are narrower than a
 * pixel, or in the middle of a very deep stack.
 */
constexpr int MAX_NODES = 60000;
constexpr int MAX_DEPTH = 1500;

static const unsigned char page[] = {
#embed "flame/page.html" suffix(, 0)
};
static const unsigned char libraries[] = {
#embed "flame/libraries.js" suffix(, 0)
};
static const unsigned char script[] = {
#embed "flame/graph.js" suffix(, 0)
};

struct node {
    uint32_t parent, name;
    uint64_t total;
    uint64_t by_kind[JS_LINE_KINDS];
};

struct tree {
    const struct js_profile *profile;
    GArray *nodes;        /* the root first, and each parent before its children */
    GHashTable *children; /* by parent and name */
    GArray *lines;
    bool is_cut; /* some stack is deeper than MAX_DEPTH */
};

static struct node *node_at(const struct tree *tree, guint index)
{
    return &g_array_index(tree->nodes, struct node, index);
}

static guint child_of(struct tree *tree, guint parent, uint32_t name)
{
    /* GLib hashes only a pointer's low half, so the name is mixed into that half too. */
    gpointer key = js_key((uint64_t)name << 32 | (parent ^ name * 0x9E3779B1U));
    guint child = GPOINTER_TO_UINT(g_hash_table_lookup(tree->children, key));
    if (child)
        return child;
    struct node node = {.parent = parent, .name = name};
    g_hash_table_insert(tree->children, key, js_key(tree->nodes->len));
    return g_array_append_val(tree->nodes, node)->len - 1;
}

static void add_stack(const struct js_counted_stack *stack, void *context)
{
    struct tree *tree = context;
    js_profile_expand(tree->profile, stack, tree->lines);
    node_at(tree, 0)->total += stack->count;
    tree->is_cut |= tree->lines->len > MAX_DEPTH;
    /* The two ends of a stack tell the most, so replace its middle by one unnamed label. */
    if (tree->lines->len > MAX_DEPTH) {
        g_array_remove_range(tree->lines, MAX_DEPTH / 2, tree->lines->len - MAX_DEPTH);
        g_array_index(tree->lines, struct js_profile_line, MAX_DEPTH / 2) =
            (struct js_profile_line){.kind = JS_LINE_LABEL};
    }
    for (guint i = 0, at = 0; i < tree->lines->len; i++) {
        const struct js_profile_line *line = &g_array_index(tree->lines, struct js_profile_line, i);
        at = child_of(tree, at, line->name);
        node_at(tree, at)->total += stack->count;
        node_at(tree, at)->by_kind[line->kind] += stack->count;
    }
}

static uint64_t min_total_shown(const struct tree *tree)
{
    for (uint64_t min_total = 1;; min_total += min_total / 4 + 1) {
        size_t shown = 0;
        for (guint i = 0; i < tree->nodes->len; i++)
            shown += node_at(tree, i)->total >= min_total;
        if (shown <= MAX_NODES)
            return min_total;
    }
}

/* [id, parent, name, samples of each kind...] */
static json_object *node_row(const struct node *node, guint id)
{
    json_object *row = json_object_new_array_ext(3 + JS_LINE_KINDS);
    json_object_array_add(row, json_object_new_int64(id));
    json_object_array_add(row, json_object_new_int64(node->parent));
    json_object_array_add(row, json_object_new_int64(node->name));
    for (int kind = 0; kind < JS_LINE_KINDS; kind++)
        json_object_array_add(row, json_object_new_uint64(node->by_kind[kind]));
    return row;
}

static json_object *profile_object(const struct tree *tree)
{
    const struct js_profile *profile = tree->profile;
    uint64_t min_total = min_total_shown(tree);
    json_object *names = json_object_new_array();
    json_object *nodes = json_object_new_array();
    for (guint i = 1; i < tree->nodes->len; i++) {
        const struct node *node = node_at(tree, i);
        if (node->total < min_total)
            continue;
        json_object_array_add(nodes, node_row(node, i));
        json_object_array_put_idx(names, node->name,
                                  js_json_text(profile->strings->pdata[node->name]));
    }
    json_object *result = json_object_new_object();
    js_json_add(result, "names", names);
    js_json_add(result, "nodes", nodes);
    js_json_add(result, "pid", json_object_new_int(profile->pid));
    js_json_add(result, "title", js_json_text(profile->kind->title));
    js_json_add(result, "nanoseconds", json_object_new_int64(profile->duration));
    js_json_add(result, "samples", json_object_new_uint64(profile->samples + profile->lost));
    js_json_add(result, "lost", json_object_new_uint64(profile->lost));
    js_json_add(result, "cut", json_object_new_boolean(tree->is_cut));
    js_json_add(result, "least", json_object_new_uint64(min_total));
    return result;
}

bool js_write_flame_graph(const struct js_profile *profile, FILE *file, js_error **error)
{
    g_autoptr(GArray) nodes = g_array_set_size(g_array_new(false, true, sizeof(struct node)), 1);
    g_autoptr(GHashTable) children = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct js_profile_line));
    struct tree tree = {profile, nodes, children, lines, false};
    if (!js_stack_counts_visit(profile->stacks, add_stack, &tree, error))
        return false;
    g_autoptr(GString) data = g_string_new(nullptr);
    js_append_json(data, profile_object(&tree));
    /* Escape every "<", so that no name can end the script element or open an HTML comment. */
    g_auto(GStrv) pieces = g_strsplit(data->str, "<", 0);
    g_autofree char *text = g_strjoinv("\\u003c", pieces);
    fprintf(file,
            "%s<script id=\"profile\" type=\"application/json\">%s</script>\n"
            "<script>\n%s</script>\n<script>\n%s</script>\n",
            page, text, libraries, script);
    return true;
}
