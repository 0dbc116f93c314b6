#include "java/expression/fields.h"

#include "java/expression/strings.h"
#include "java/expression/types.h"
#include "java/variables.h"
#include "model/heap.h"

constexpr int MAX_ENCLOSING = 32;

struct member {
    const struct js_class *declarer; /* nullptr if there is no such field */
    const struct js_field *field;
    bool is_static;
};

static struct member find_declared(const struct js_class *class, const char *name)
{
    size_t index = js_field_index(class, name);
    if (index != SIZE_MAX && index >= (class->super ? class->super->field_count : 0))
        return (struct member){class, &class->fields[index], false};
    for (size_t i = 0; i < class->static_count; i++) {
        if (g_str_equal(class->statics[i].name, name))
            return (struct member){class, &class->statics[i], true};
    }
    return (struct member){};
}

/* Finds a field that CLASS or one of its supertypes declares, whatever its access. */
static struct member find_member(const struct js_evaluator *evaluator, const struct js_class *class,
                                 const char *name)
{
    struct member member = {};
    for (auto ancestor = class; ancestor && !member.declarer; ancestor = ancestor->super)
        member = find_declared(ancestor, name);
    if (js_is_made_class(class) ||
        (member.declarer && js_is_inherited(class, member.declarer, member.field->access)))
        return member;
    struct member nearest = {};
    g_autoptr(js_error) error = nullptr;
    for (auto next = js_interfaces_of(evaluator->runtime, class, &error); *next; next++) {
        struct member constant = find_declared(*next, name);
        if (constant.declarer &&
            (!nearest.declarer || js_implements(evaluator, *next, nearest.declarer->name)))
            nearest = constant;
    }
    js_keep_failure(evaluator->error, &error);
    return nearest.declarer ? nearest : member;
}

static size_t package_length(const char *class_name)
{
    const char *dot = strrchr(class_name, '.');
    return dot ? dot - class_name : 0;
}

bool js_is_inherited(const struct js_class *class, const struct js_class *declarer, unsigned access)
{
    size_t length = package_length(class->name);
    if (declarer == class || access & (JS_ACCESS_PUBLIC | JS_ACCESS_PROTECTED))
        return true;
    return !(access & JS_ACCESS_PRIVATE) && package_length(declarer->name) == length &&
           strncmp(class->name, declarer->name, length) == 0;
}

static struct js_operand read_static(const struct js_evaluator *evaluator, struct member member)
{
    struct js_operand result = {.type = member.field->type,
                                .is_constant = member.field->is_constant};
    g_autoptr(js_error) error = nullptr;
    js_static_field(evaluator->runtime, member.declarer, member.field->name, &result.place);
    /* Java would run the static initializer first, so the zero that is there is not the value. */
    if (!result.is_constant &&
        !js_has_begun_initializing(evaluator->runtime, member.declarer, &error))
        result.place =
            (struct js_lvalue){.value = error ? js_failed_value(evaluator->runtime, error)
                                              : js_unavailable("its class is not initialized yet")};
    return result;
}

static struct js_operand read_member(const struct js_evaluator *evaluator,
                                     const struct js_operand *holder, struct member member)
{
    struct js_object object;
    if (member.is_static)
        return read_static(evaluator, member);
    if (!js_open_operand(evaluator, holder, &object))
        return js_no_value(member.field->type);
    size_t index = member.field - member.declarer->fields;
    if (js_object_as(&object, member.declarer->name) && index < object.count)
        return js_member_operand(&object, index);
    js_reject_type(evaluator, holder, member.declarer->name);
    return js_no_value(member.field->type);
}

bool js_find_static(const struct js_evaluator *evaluator, const struct js_class *class,
                    const char *name, struct js_operand *result)
{
    struct member member = find_member(evaluator, class, name);
    if (member.is_static)
        *result = read_static(evaluator, member);
    return member.is_static;
}

static bool find_variable(const struct js_evaluator *evaluator, const struct js_expression *node,
                          const char *name, struct js_operand *result)
{
    const struct js_variable *variable =
        js_frame_find_variable(evaluator->runtime, evaluator->frame, name);
    if (variable)
        *result = (struct js_operand){
            node, js_frame_read_variable(evaluator->runtime, evaluator->frame->machine, variable),
            .type = variable->type};
    return variable;
}

/* javac keeps an inner class's enclosing instance in a field this$N. */
static struct member find_enclosing_instance(const struct js_class *class)
{
    for (size_t i = class->super ? class->super->field_count : 0; i < class->field_count; i++) {
        if (g_str_has_prefix(class->fields[i].name, "this$"))
            return (struct member){class, &class->fields[i], false};
    }
    return (struct member){};
}

bool js_find_this(const struct js_evaluator *evaluator, const struct js_expression *node,
                  const struct js_class *outer, struct js_operand *result)
{
    if (!find_variable(evaluator, node, "this", result))
        return false;
    const struct js_class *class = js_frame_class(evaluator);
    for (int depth = 0; outer && class != outer; depth++) {
        struct member link = class ? find_enclosing_instance(class) : (struct member){};
        if (!link.declarer || depth == MAX_ENCLOSING)
            return false;
        *result = read_member(evaluator, result, link);
        result->node = node;
        class = js_class_named(evaluator, link.field->type, class);
    }
    return true;
}

/* javac keeps a variable that a local or anonymous class captures in a field val$NAME. */
static struct member find_captured(const struct js_class *class, const char *name)
{
    g_autofree char *field =
        strchr(class->name, '$') ? g_strconcat("val$", name, nullptr) : nullptr;
    return field ? find_declared(class, field) : (struct member){};
}

/*
 * Finds the field NAME in the frame's class or else the nearest enclosing one, which it puts in
 * *SCOPE. A field that Java would not inherit is taken only if there is no other.
 */
static struct member find_in_scope(const struct js_evaluator *evaluator, const char *name,
                                   const struct js_class **scope)
{
    struct member uninherited = {};
    const struct js_class *class = js_frame_class(evaluator);
    for (int depth = 0; class && depth < MAX_ENCLOSING; depth++) {
        struct member member = find_member(evaluator, class, name);
        if (member.declarer && !js_is_inherited(class, member.declarer, member.field->access)) {
            if (!uninherited.declarer) {
                uninherited = member;
                *scope = class;
            }
            member.declarer = nullptr;
        }
        if (!member.declarer)
            member = find_captured(class, name);
        if (member.declarer) {
            *scope = class;
            return member;
        }
        class = js_enclosing_class(evaluator, class);
    }
    return uninherited;
}

static void add_names(const struct js_field *fields, size_t count, GHashTable *seen,
                      GPtrArray *names)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = fields[i].name;
        name += g_str_has_prefix(name, "val$") ? strlen("val$") : 0;
        if (*name && g_hash_table_add(seen, (gpointer)name))
            g_ptr_array_add(names, (gpointer)name);
    }
}

GPtrArray *js_list_field_names(struct js_runtime *runtime, const struct js_method *method)
{
    g_autoptr(js_error) ignored = nullptr;
    struct js_evaluator evaluator = {runtime, .error = &ignored};
    GPtrArray *names = g_ptr_array_new();
    if (!method->holder || !method->body)
        return names;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < method->body->local_count; i++)
        g_hash_table_add(seen, (gpointer)method->body->locals[i].name);
    const struct js_class *class = js_holder_class(runtime, method->holder, &ignored);
    for (int depth = 0; class && depth < MAX_ENCLOSING; depth++) {
        add_names(class->fields, class->field_count, seen, names);
        for (auto ancestor = class; ancestor; ancestor = ancestor->super)
            add_names(ancestor->statics, ancestor->static_count, seen, names);
        class = js_enclosing_class(&evaluator, class);
    }
    return names;
}

/* Without a LocalVariableTable, variables have made-up names such as arg0. */
static bool has_unnamed_variables(const struct js_scope *scope)
{
    size_t named = !(scope->method->access & JS_ACCESS_STATIC);
    return scope->variable_count > named && !scope->method->body->local_count;
}

static bool find_super(const struct js_evaluator *evaluator, const struct js_expression *node,
                       struct js_operand *result)
{
    const struct js_class *class = js_frame_class(evaluator);
    if (!class || !class->super || !find_variable(evaluator, node, "this", result))
        return false;
    result->type = class->super->name;
    return true;
}

bool js_find_name(const struct js_evaluator *evaluator, const struct js_expression *node,
                  struct js_operand *result)
{
    if (find_variable(evaluator, node, node->name, result))
        return true;
    if (g_str_equal(node->name, "super"))
        return find_super(evaluator, node, result);
    /* Where the frame's variables are unknown, one of them might hide the field. */
    const struct js_scope *scope = evaluator->frame ? js_frame_scope(evaluator->frame) : nullptr;
    if (!scope || evaluator->frame->machine->site->no_variables)
        return false;
    const struct js_class *class = nullptr;
    struct member member = find_in_scope(evaluator, node->name, &class);
    if (!member.declarer || (!member.is_static && !js_find_this(evaluator, node, class, result)))
        return false;
    if (has_unnamed_variables(scope))
        js_reject(
            evaluator, node,
            "the class was compiled without -g, so a local may hide this field. Write %s%s.%s",
            class->name, member.is_static ? "" : ".this", member.field->name);
    *result = read_member(evaluator, result, member);
    return true;
}

/* After a failure, only the declared class can give the field's type. */
static struct js_operand declared_field(const struct js_evaluator *evaluator, const char *type,
                                        const char *name)
{
    if (type && g_str_has_suffix(type, "[]"))
        return js_no_value("int");
    const struct js_class *class =
        type ? js_class_named(evaluator, type, js_frame_class(evaluator)) : nullptr;
    struct member member = class ? find_member(evaluator, class, name) : (struct member){};
    return js_no_value(member.declarer ? member.field->type : nullptr);
}

struct js_operand js_access_field(const struct js_evaluator *evaluator,
                                  const struct js_expression *node, const struct js_operand *holder)
{
    struct js_object object;
    if (!js_open_operand(evaluator, holder, &object))
        return evaluator->wants_types ? declared_field(evaluator, holder->type, node->name)
                                      : js_no_value(nullptr);
    if (object.class->element && g_str_equal(node->name, "length"))
        return js_integer_operand(JITSCOPE_INT, (int64_t)object.count);
    struct js_object declared = object;
    struct member member = {};
    if (holder->type && js_object_as(&declared, holder->type))
        member = find_member(evaluator, declared.class, node->name);
    if (!member.declarer)
        member = find_member(evaluator, object.class, node->name);
    if (member.declarer && !js_is_made_class(object.class))
        return read_member(evaluator, holder, member);
    if (object.class->is_opaque)
        js_reject(evaluator, node, "this runtime does not describe the fields of its objects");
    js_reject(evaluator, node, "%s has no field %s", object.class->name, node->name);
    return js_no_value(nullptr);
}
