#include "hotspot/graal/truffle_slots.h"

#include "java/names.h"
#include "java/object.h"

constexpr int MAX_SLOTS = 65536;
constexpr int MAX_NAME = 200;
constexpr int FRAME_SLOT = 1;
enum { OBJECT_TAG = 0, CLEARED_TAG = 7 };

constexpr char OBJECT[] = "Ljava/lang/Object;";

struct guest {
    struct hs_vm *vm;
    bool has_frame; /* if false, the site is shared by frames, so give locations, not values */
    struct js_object frame;
    GArray *variables;
};

/* Leaves ARRAY empty if it cannot be read. */
static void open_array(struct js_runtime *runtime, struct jitscope_value value,
                       struct js_object *array)
{
    g_autoptr(js_error) ignored = nullptr;
    if (!js_object_open(runtime, value, array, &ignored) || !array->class->element)
        array->count = 0;
    array->count = MIN(array->count, MAX_SLOTS);
}

static void open_frame_array(const struct guest *guest, const char *name, struct js_object *array)
{
    open_array(&guest->vm->runtime, js_object_field(&guest->frame, name), array);
}

/*
 * With a frame, returns a copy of the value instead of its location, since the compiler may have
 * given one location to several values.
 */
static struct js_location element_location(const struct guest *guest, const struct js_object *array,
                                           size_t index)
{
    if (index >= array->count)
        return js_nowhere("the guest frame's slots cannot be read");
    if (!guest->has_frame && array->eliminated)
        return array->eliminated->object->members[index];
    return guest->has_frame ? js_copy_of(js_object_member(array, index))
                            : js_nowhere("in the heap");
}

static void add_variable(const struct guest *guest, const char *name, const char *descriptor,
                         struct js_location location, bool is_argument)
{
    if (location.encoding == JS_LOW_HALF && js_descriptor_slots(descriptor) == 1)
        location.encoding = JS_PLAIN;
    struct js_variable variable = {name,
                                   descriptor,
                                   js_type_name(&guest->vm->runtime.epoch->arena, descriptor),
                                   guest->variables->len,
                                   is_argument,
                                   location};
    g_array_append_val(guest->variables, variable);
}

static void add_objects(const struct guest *guest, const char *field_name, const char *prefix,
                        bool is_argument)
{
    struct js_object array;
    open_frame_array(guest, field_name, &array);
    for (size_t i = 0; i < array.count; i++)
        add_variable(guest, js_arena_printf(&guest->vm->runtime.epoch->arena, "%s%zu", prefix, i),
                     OBJECT, element_location(guest, &array, i), is_argument);
}

/* A language may name a slot by any object, or give several one name. */
static const char *slot_name(const struct guest *guest, const struct js_object *names, size_t index,
                             GHashTable *taken)
{
    const char *name =
        index < names->count
            ? js_string_of(&guest->vm->runtime, js_object_member(names, index), MAX_NAME, "...")
            : nullptr;
    if (name && *name && g_hash_table_add(taken, (char *)name))
        return name;
    return js_arena_printf(&guest->vm->runtime.epoch->arena, "%s%sslot%zu", name ? name : "",
                           name && *name ? "_" : "", index);
}

static void add_slots(const struct guest *guest)
{
    static const char *const by_tag[] = {OBJECT, "J", "I", "D", "F", "Z", "B"};
    struct js_runtime *runtime = &guest->vm->runtime;
    struct js_object tags, objects, primitives, names;
    open_frame_array(guest, "indexedTags", &tags);
    open_frame_array(guest, "indexedLocals", &objects);
    open_frame_array(guest, "indexedPrimitiveLocals", &primitives);
    open_array(
        runtime,
        js_field_of(runtime, js_object_field(&guest->frame, "descriptor"), "indexedSlotNames"),
        &names);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < guest->variables->len; i++)
        g_hash_table_add(taken,
                         (char *)g_array_index(guest->variables, struct js_variable, i).name);
    for (size_t i = 0; i < tags.count; i++) {
        const char *name = slot_name(guest, &names, i, taken);
        struct jitscope_value tag = js_object_member(&tags, i);
        /*
         * Higher tags belong to static slots. Only compiled code sets them, so they may be stale.
         */
        uint64_t type = tag.as.integer;
        if (tag.kind != JITSCOPE_BYTE || type > CLEARED_TAG)
            add_variable(guest, name, OBJECT, js_nowhere("the guest frame does not tell its type"),
                         false);
        else if (type == CLEARED_TAG)
            add_variable(guest, name, OBJECT, js_nowhere("the guest has cleared it"), false);
        else
            add_variable(guest, name, by_tag[type],
                         element_location(guest, type == OBJECT_TAG ? &objects : &primitives, i),
                         false);
    }
}

static struct jitscope_value guest_frame(struct hs_vm *vm, const struct js_frame *frame,
                                         const struct js_scope *host)
{
    for (size_t i = 0; i < host->variable_count; i++) {
        const struct js_variable *variable = &host->variables[i];
        if (variable->slot == FRAME_SLOT && js_is_reference(variable->descriptor))
            return js_location_read(&vm->runtime, frame, &variable->location, variable->descriptor);
    }
    return js_unavailable("optimized out");
}

static void describe_guest(struct hs_vm *vm, const struct hs_site *site, struct js_scope *scope,
                           const struct js_scope *host)
{
    static const struct jitscope_thread no_thread;
    static const struct js_frame no_frame = {.thread = &no_thread};
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct js_variable));
    struct guest guest = {.vm = vm, .has_frame = site->frame, .variables = variables};
    if (js_object_open(&vm->runtime, guest_frame(vm, site->frame ? site->frame : &no_frame, host),
                       &guest.frame, &error)) {
        add_objects(&guest, "arguments", "arg", true);
        add_slots(&guest);
        add_objects(&guest, "auxiliarySlots", "aux", false);
    } else {
        const char *reason = site->frame ? error->message : "in the heap";
        add_variable(&guest, "frame", OBJECT,
                     js_nowhere(js_arena_string(&vm->runtime.epoch->arena, reason)), false);
    }
    scope->variables = js_arena_array(&vm->runtime.epoch->arena, variables);
    scope->variable_count = variables->len;
}

void hs_describe_guests(struct hs_vm *vm, struct hs_site *site)
{
    struct js_scope *scopes = site->model.scopes;
    for (size_t i = 0; i < site->model.scope_count; i++) {
        /* The outermost guest scope follows profiledPERoot, which follows its executeRootNode. */
        size_t host = scopes[i].position.inlined ? i + 1 : i - 2;
        if (scopes[i].position.guest && host < site->model.scope_count &&
            ((const struct hs_method *)scopes[host].method)->runs_guest)
            describe_guest(vm, site, &scopes[i], &scopes[host]);
    }
}
