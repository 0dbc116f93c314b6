#include "java/expression/calls.h"

#include "java/expression/fields.h"
#include "java/expression/strings.h"
#include "java/expression/text.h"
#include "java/expression/types.h"
#include "java/names.h"
#include "model/heap.h"

enum { ACCESS_BRIDGE = 0x40 };

struct implementation {
    const struct js_class *declarer; /* nullptr if there is no such method */
    const struct js_method *method;
};

static size_t count_parameters(const char *descriptor)
{
    size_t count = 0;
    for (const char *at = descriptor + 1; *at != ')'; at += js_descriptor_length(at))
        count++;
    return count;
}

/* A bridge only leads to another method of the same name. */
static struct implementation find_declared(const struct js_call *call, const struct js_class *class,
                                           const char *name)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) methods = g_ptr_array_new();
    js_find_methods(call->evaluator->runtime, class, name, methods, &error);
    js_keep_failure(call->evaluator->error, &error);
    for (guint i = 0; i < methods->len; i++) {
        const struct js_method *method = methods->pdata[i];
        if (!(method->access & ACCESS_BRIDGE) &&
            count_parameters(method->descriptor) == call->count)
            return (struct implementation){class, method};
    }
    return (struct implementation){};
}

static struct implementation find_inherited(const struct js_call *call,
                                            const struct js_class *class)
{
    struct implementation found = {};
    for (; class && !found.declarer; class = class->super)
        found = find_declared(call, class, call->name);
    return found;
}

static bool is_super(const struct js_operand *receiver)
{
    return receiver->node->kind == JS_NAME && g_str_equal(receiver->node->name, "super");
}

/*
 * Finds the method that Java would run (JLS 15.12.4.4). A private method cannot be overridden, and
 * nor can a package's own method from another package.
 */
static struct implementation dispatch(const struct js_call *call, const struct js_object *receiver)
{
    struct js_object declared = *receiver;
    struct implementation named = {};
    if (call->receiver.type && js_object_as(&declared, call->receiver.type))
        named = find_inherited(call, declared.class);
    if (is_super(&call->receiver))
        return named;
    struct implementation actual = find_inherited(call, receiver->class);
    return !named.declarer || !actual.declarer ||
                   js_is_inherited(actual.declarer, named.declarer, named.method->access)
               ? actual
               : named;
}

/* The JDK's own subclasses of a collection are known to java/contents. */
static bool is_overridden(const struct js_call *call, const struct js_class *class,
                          const struct js_accessor *accessor)
{
    bool trusts_jdk = !g_str_equal(accessor->owner, JS_OBJECT_CLASS);
    for (; class && !g_str_equal(class->name, accessor->owner); class = class->super) {
        if (trusts_jdk && g_str_has_prefix(class->name, "java."))
            return false;
        if (find_declared(call, class, call->name).declarer ||
            (accessor->callee && find_declared(call, class, accessor->callee).declarer))
            return true;
    }
    return false;
}

/* After a failure, only the receiver's declared type can give the type of the result. */
static struct js_operand declared_result(const struct js_call *call)
{
    const struct js_evaluator *evaluator = call->evaluator;
    const char *type =
        evaluator->wants_types ? js_operand_type(evaluator, &call->receiver) : nullptr;
    const struct js_class *class =
        type ? js_class_named(evaluator, type, js_frame_class(evaluator)) : nullptr;
    if (!class)
        return js_no_value(nullptr);
    g_autoptr(js_error) ignored = nullptr;
    struct implementation found = find_inherited(call, class);
    for (auto next = js_interfaces_of(evaluator->runtime, class, &ignored); *next && !found.method;
         next++)
        found = find_declared(call, *next, call->name);
    return js_no_value(found.method ? js_type_name(&evaluator->runtime->epoch->arena,
                                                   js_return_descriptor(found.method->descriptor))
                                    : nullptr);
}

/* The bytecode's field might be a superclass's of the same name, so there must be only one. */
static bool read_getter(const struct js_call *call, struct js_object *receiver,
                        struct implementation found, struct js_operand *result)
{
    const struct js_evaluator *evaluator = call->evaluator;
    const char *name = js_returned_field(evaluator->runtime, found.method, evaluator->error);
    size_t index = name ? js_field_index(found.declarer, name) : SIZE_MAX;
    if (index >= receiver->count || call->count)
        return false;
    for (size_t i = 0; i < index; i++) {
        if (g_str_equal(found.declarer->fields[i].name, name) &&
            !(found.declarer->fields[i].access & JS_ACCESS_PRIVATE))
            return false;
    }
    const char *descriptor = js_return_descriptor(found.method->descriptor);
    *result = js_member_operand(receiver, index);
    result->place.address = 0;
    result->type = js_type_name(&evaluator->runtime->epoch->arena, descriptor);
    /* A byte, char or short needs no bytecode to become an int. */
    if (!js_is_reference(descriptor) && result->place.value.kind)
        result->place.value =
            js_primitive_type(result->place.value.kind)->letter == *descriptor
                ? result->place.value
                : js_primitive(result->place.value.as.integer, *descriptor, JS_PLAIN);
    return true;
}

static struct js_operand work_out(const struct js_call *call, struct js_object *receiver)
{
    const struct js_evaluator *evaluator = call->evaluator;
    const struct js_accessor *accessor = js_find_accessor(call, receiver->class);
    if (accessor && !is_super(&call->receiver) && !is_overridden(call, receiver->class, accessor))
        return accessor->work_out(call, receiver);

    struct js_operand result = js_no_value(nullptr);
    struct implementation found = {};
    if (!js_is_made_class(receiver->class))
        found = dispatch(call, receiver);
    if (found.method && read_getter(call, receiver, found, &result))
        return result;
    if (found.method)
        js_reject(evaluator, call->node,
                  "%s cannot be worked out from memory, and no code is run in the JVM",
                  found.method->full_name);
    js_reject(evaluator, call->node, "%s has no method %s that can be worked out from memory",
              receiver->class->name, call->name);
    return js_no_value(nullptr);
}

struct js_operand js_work_out_call(const struct js_call *call)
{
    struct js_object receiver;
    struct js_operand result = js_no_value(nullptr);
    if (js_open_operand(call->evaluator, &call->receiver, &receiver))
        result = work_out(call, &receiver);
    return *call->evaluator->error ? declared_result(call) : result;
}

struct js_operand js_work_out_index(const struct js_call *call)
{
    const struct js_evaluator *evaluator = call->evaluator;
    const char *type = js_operand_type(evaluator, &call->receiver);
    struct js_object object;
    bool is_open = js_open_operand(evaluator, &call->receiver, &object);
    if (type && g_str_has_suffix(type, "[]")) {
        size_t index = js_require_index(evaluator, &call->arguments[0], is_open ? object.count : 0);
        if (!*evaluator->error)
            return js_member_operand(&object, index);
        return js_no_value(js_arena_take(&evaluator->runtime->epoch->arena,
                                         g_strndup(type, strlen(type) - strlen("[]"))));
    }
    struct js_call named = *call;
    named.name = type && js_is_text_class(type) ? "charAt" : "get";
    if (is_open && !js_find_accessor(&named, object.class))
        js_reject_type(evaluator, &call->receiver, "an array, a string, a list or a map");
    return js_work_out_call(&named);
}
