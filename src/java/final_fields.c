#include "java/final_fields.h"

#include "java/opcodes.h"
#include "model/heap.h"

enum { ACCESS_SYNTHETIC = 0x1000 };

/*
 * Reflection can change a final instance field, except in a record or a lambda. Frameworks do that
 * to a program's own classes. In the JDK's classes, only deserialization and cloning do.
 */
static bool has_constant_fields(struct js_runtime *runtime, const struct js_class *class)
{
    static const char *const jdk[] = {"java.", "jdk.", "sun.", "com.sun.tools."};
    if (strstr(class->name, "$$Lambda") || js_class_extends(class, "java.lang.Record"))
        return true;
    bool is_in_jdk = false;
    for (size_t i = 0; i < G_N_ELEMENTS(jdk); i++)
        is_in_jdk |= g_str_has_prefix(class->name, jdk[i]);
    g_autoptr(js_error) error = nullptr;
    for (auto each = js_interfaces_of(runtime, class, &error); is_in_jdk && *each; each++)
        is_in_jdk = strcmp((*each)->name, "java.io.Serializable") != 0 &&
                    strcmp((*each)->name, "java.lang.Cloneable") != 0;
    return is_in_jdk && !error;
}

/* System.setOut changes a final field, and a tool such as JaCoCo sets its own late. */
static struct jitscope_value reload_static(struct js_runtime *runtime, const struct js_class *class,
                                           const struct js_pool_entry *entry)
{
    struct js_lvalue result = {.value = js_unavailable("the field may have changed")};
    for (size_t i = 0; i < class->static_count; i++) {
        const struct js_field *field = &class->statics[i];
        if (strcmp(field->name, entry->name) != 0)
            continue;
        if ((field->access & (JS_ACCESS_FINAL | ACCESS_SYNTHETIC)) == JS_ACCESS_FINAL &&
            strcmp(field->descriptor, entry->descriptor) == 0 &&
            strcmp(class->name, "java.lang.System") != 0)
            js_static_field(runtime, class, field->name, &result);
        break;
    }
    return result.value;
}

struct jitscope_value js_reload_final_field(struct js_runtime *runtime,
                                            const struct js_method *method, unsigned bci,
                                            struct jitscope_value owner)
{
    const struct jitscope_value unknown = js_unavailable("the field may have changed");
    g_autoptr(js_error) error = nullptr;
    struct js_pool_entry entry;
    /* An initializer may load a field before it sets it. */
    const struct js_class *class =
        *method->name == '<' ? nullptr
                             : runtime->code->read_pool_class(runtime, method, bci, &error);
    if (!class || !runtime->code->read_pool_entry(runtime, method, bci, &entry, &error))
        return unknown;
    if (method->body->standard_opcode[method->body->bytecode[bci]] == GETSTATIC)
        return reload_static(runtime, class, &entry);
    /* An object's inherited fields come first, so the index in CLASS holds for a subclass too. */
    size_t index = js_field_index(class, entry.name);
    struct js_object object;
    bool is_constant = index != SIZE_MAX && class->fields[index].access & JS_ACCESS_FINAL &&
                       strcmp(class->fields[index].descriptor, entry.descriptor) == 0 &&
                       js_object_open(runtime, owner, &object, &error) &&
                       js_class_extends(object.class, class->name) && index < object.count &&
                       has_constant_fields(runtime, object.class);
    return is_constant ? js_object_member(&object, index) : unknown;
}
