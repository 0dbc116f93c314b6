#include "java/expression/types.h"

#include "java/expression/strings.h"
#include "java/names.h"
#include "model/heap.h"

const struct js_class *js_frame_class(const struct js_evaluator *evaluator)
{
    const struct js_scope *scope = evaluator->frame ? js_frame_scope(evaluator->frame) : nullptr;
    if (!scope || !scope->method->holder)
        return nullptr;
    g_autoptr(js_error) error = nullptr;
    const struct js_class *class =
        js_holder_class(evaluator->runtime, scope->method->holder, &error);
    js_keep_failure(evaluator->error, &error);
    return class;
}

/* Returns how many classes have this full NAME, counting only NEAR's loader if that has one. */
static unsigned find_classes(const struct js_evaluator *evaluator, const char *name,
                             const struct js_class *near, const struct js_class **class)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) classes = g_ptr_array_new();
    js_find_classes(evaluator->runtime, name, classes, &error);
    *class = classes->len == 1 ? classes->pdata[0] : nullptr;
    for (guint i = 0; near && i < classes->len; i++) {
        if (((const struct js_class *)classes->pdata[i])->loader == near->loader)
            *class = classes->pdata[i];
    }
    /* A class that cannot be read is not a missing one. */
    unsigned count = *class || (error && !classes->len) ? 1 : classes->len;
    js_keep_failure(evaluator->error, &error);
    return count;
}

const struct js_class *js_class_named(const struct js_evaluator *evaluator, const char *name,
                                      const struct js_class *near)
{
    const struct js_class *class;
    find_classes(evaluator, name, near, &class);
    return class;
}

const struct js_class *js_enclosing_class(const struct js_evaluator *evaluator,
                                          const struct js_class *class)
{
    const char *last = strrchr(class->name, '$');
    g_autofree char *name = last ? g_strndup(class->name, last - class->name) : nullptr;
    return name ? js_class_named(evaluator, name, class) : nullptr;
}

/* Whether the binary name FULL is the first LENGTH bytes of PREFIX, then JOINT, then NAME. */
static bool is_joined(const char *full, const char *prefix, size_t length, const char *joint,
                      const char *name)
{
    return strncmp(full, prefix, length) == 0 && g_str_has_prefix(full + length, joint) &&
           g_str_equal(full + length + strlen(joint), name);
}

/* Whether FULL is the member class NAME that OUTER declares or inherits. */
static bool is_member(const struct js_evaluator *evaluator, const char *full,
                      const struct js_class *outer, const char *name)
{
    for (const struct js_class *class = outer; class; class = class->super) {
        if (is_joined(full, class->name, strlen(class->name), "$", name))
            return true;
    }
    g_autoptr(js_error) error = nullptr;
    for (auto next = js_interfaces_of(evaluator->runtime, outer, &error); *next; next++) {
        if (is_joined(full, (*next)->name, strlen((*next)->name), "$", name))
            return true;
    }
    js_keep_failure(evaluator->error, &error);
    return false;
}

enum { IN_PACKAGE = 1000, IN_JAVA_LANG, IN_NO_PACKAGE, ELSEWHERE, OUT_OF_REACH };

/*
 * How near to the frame the class FULL is, if its simple name is NAME. The nearest hides the
 * others, as in Java. A class file keeps no imports, so all other packages are equally far.
 */
static int distance_to(const struct js_evaluator *evaluator, const char *full, const char *name)
{
    const struct js_class *holder = js_frame_class(evaluator);
    int distance = 0;
    for (auto class = holder; class && distance < IN_PACKAGE; distance++) {
        if (is_member(evaluator, full, class, name))
            return distance;
        class = js_enclosing_class(evaluator, class);
    }
    const char *dot = holder ? strrchr(holder->name, '.') : nullptr;
    if (holder && is_joined(full, holder->name, dot ? dot + 1 - holder->name : 0, "", name))
        return IN_PACKAGE;
    if (g_str_equal(full, name))
        return holder ? IN_NO_PACKAGE : IN_PACKAGE;
    if (is_joined(full, "", 0, "java.lang.", name))
        return IN_JAVA_LANG;
    return g_str_has_suffix(full, name) && strchr(".$", full[strlen(full) - strlen(name) - 1])
               ? ELSEWHERE
               : OUT_OF_REACH;
}

/* Leaves in NAMES the full names of the nearest classes that NAME may mean. */
static void find_nearest(const struct js_evaluator *evaluator, const char *name,
                         const struct js_class *outer, GPtrArray *names)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (!js_find_class_names(evaluator->runtime, js_simple_name(name), all, &error))
        g_ptr_array_add(names, (gpointer)name);
    js_keep_failure(evaluator->error, &error);
    int nearest = ELSEWHERE;
    for (guint i = 0; i < all->len; i++) {
        const char *full = all->pdata[i];
        int distance = OUT_OF_REACH;
        if (!outer)
            distance = distance_to(evaluator, full, name);
        else if (is_member(evaluator, full, outer, name))
            distance = !is_joined(full, outer->name, strlen(outer->name), "$", name);
        if (distance < nearest)
            g_ptr_array_set_size(names, 0);
        nearest = MIN(nearest, distance);
        if (distance == nearest)
            g_ptr_array_add(names, (gpointer)full);
    }
}

bool js_find_named_class(const struct js_evaluator *evaluator, const struct js_expression *node,
                         const struct js_class *outer, const struct js_class **class)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    *class = nullptr;
    if (node->operand && !outer)
        g_ptr_array_add(names, (gpointer)node->dotted_name);
    else
        find_nearest(evaluator, node->name, outer, names);
    if (names->len > 1)
        js_reject(evaluator, node, "it may be %s or %s%s. Write the full name",
                  (char *)names->pdata[0], (char *)names->pdata[1],
                  names->len > 2 ? ", among others" : "");
    if (names->len != 1)
        return names->len;
    unsigned count =
        find_classes(evaluator, names->pdata[0], outer ?: js_frame_class(evaluator), class);
    if (count > 1)
        js_reject(evaluator, node, "%u loaded classes are named %s", count,
                  (char *)names->pdata[0]);
    return count;
}

static bool find_dotted_class(const struct js_evaluator *evaluator,
                              const struct js_expression *node, const struct js_class **class)
{
    const struct js_class *outer = nullptr;
    *class = nullptr;
    if (node->operand && find_dotted_class(evaluator, node->operand, &outer) && !outer)
        return true;
    return js_find_named_class(evaluator, node, outer, class);
}

bool js_find_type(struct js_evaluator *evaluator, const struct js_expression *node,
                  struct js_type *type)
{
    *type = (struct js_type){node->dotted_name, .dimensions = node->dimensions};
    if (js_primitive_kind(type->name))
        return true;
    if (!evaluator->missing && !find_dotted_class(evaluator, node, &type->class)) {
        evaluator->missing = node;
        evaluator->is_class_missing = true;
    }
    if (type->class)
        type->name = type->class->name;
    return type->class;
}

const struct js_class *js_loaded_class(const struct js_evaluator *evaluator,
                                       const struct js_class *class)
{
    return js_is_made_class(class) ? js_class_named(evaluator, class->name, nullptr) : class;
}

/* With no TYPE's class to give a loader, the name alone decides. */
static bool is_class(const struct js_class *class, const struct js_type *type)
{
    return g_str_equal(class->name, type->name) &&
           (!type->class || class->loader == type->class->loader);
}

static bool inherits(const struct js_evaluator *evaluator, const struct js_class *class,
                     const struct js_type *type)
{
    for (const struct js_class *ancestor = class; ancestor; ancestor = ancestor->super) {
        if (is_class(ancestor, type))
            return true;
    }
    for (auto next = js_interfaces_of(evaluator->runtime, class, evaluator->error); *next; next++) {
        if (is_class(*next, type))
            return true;
    }
    return false;
}

bool js_implements(const struct js_evaluator *evaluator, const struct js_class *class,
                   const char *name)
{
    return !js_is_made_class(class) && inherits(evaluator, class, &(struct js_type){.name = name});
}

/* JLS 4.10.3 */
bool js_is_subtype(const struct js_evaluator *evaluator, const struct js_class *class,
                   const struct js_type *type)
{
    static const char *const above_arrays[] = {JS_OBJECT_CLASS, "java.lang.Cloneable",
                                               "java.io.Serializable", nullptr};
    size_t length = strcspn(class->name, "[");
    int dimensions = (int)strlen(class->name + length) / 2;
    if (dimensions != type->dimensions)
        return dimensions > type->dimensions && g_strv_contains(above_arrays, type->name);
    g_autofree char *element = g_strndup(class->name, length);
    if (!type->class || (dimensions && js_primitive_kind(element)))
        return g_str_equal(element, type->name);
    /* An array class has the loader of its element class. */
    class =
        dimensions ? js_class_named(evaluator, element, class) : js_loaded_class(evaluator, class);
    if (!class)
        return js_corrupt(evaluator->error, "the class %s is missing", element);
    return inherits(evaluator, class, type);
}
