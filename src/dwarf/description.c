#include "dwarf/description.h"

#include "model/heap.h"
#include "model/value.h"

constexpr int MAX_MEMBERS = 4096;
constexpr int MAX_DEPTH = 16;

struct builder {
    struct js_runtime *runtime;
    const struct js_frame *frame;
    struct js_arena *arena;
    size_t members_left;
    const struct js_eliminated *enclosing[MAX_DEPTH]; /* the objects that are being expanded */
    size_t depth;
};

/* Whether VARIABLE has the same placement in every frame at its site. */
static bool is_frame_independent(const struct js_variable *variable)
{
    const struct js_location *location = &variable->location;
    switch (location->kind) {
    case JS_ELIMINATED:
    case JS_MERGED:
        return false;
    case JS_IN_REGISTER:
        return location->reg == JS_FP && js_is_reference(variable->descriptor);
    default:
        return !location->distrust_zero && location->encoding != JS_FLOAT_IN_DOUBLE;
    }
}

bool js_description_is_shared(struct js_runtime *runtime, const struct js_frame *frame)
{
    if (frame->has_field_references || js_references_move(runtime))
        return false;
    runtime->code->describe(runtime, frame->site);
    for (size_t i = 0; i < frame->site->scope_count; i++) {
        const struct js_scope *scope = &frame->site->scopes[i];
        for (size_t j = 0; j < scope->variable_count; j++) {
            if (!is_frame_independent(&scope->variables[j]))
                return false;
        }
    }
    return true;
}

/*
 * GDB cannot assign to a register that a Python unwinder restored, nor be told a caller's vector
 * registers. So a primitive in a saved register is located in the stack slot that it was saved to.
 */
static struct js_location locate_register(const struct js_arch *arch, const struct js_frame *frame,
                                          struct js_location location, const char *descriptor)
{
    struct js_saved_register saved = {};
    bool is_known = js_frame_register(frame, location.reg, &saved);
    if (saved.saved_at && !js_is_reference(descriptor))
        return (struct js_location){
            .kind = JS_IN_MEMORY, .reg = JS_SP, .offset = (int64_t)(saved.saved_at - frame->sp)};
    bool is_live = frame == frame->thread->walked.machine_frames && frame->is_interrupted;
    bool is_readable = location.reg < arch->first_vector
                           ? is_known
                           : is_live && arch->dwarf_number(location.reg) != JS_NO_REGISTER;
    return is_readable ? location : js_nowhere(nullptr);
}

/*
 * With no frame, only locations that stay valid are given. For example, an object that the code
 * refers to can move as soon as a live JVM runs again.
 */
static struct js_location locate_without_frame(struct js_runtime *runtime,
                                               const struct js_location *location,
                                               const char *descriptor)
{
    bool can_move = js_references_move(runtime) ||
                    (location->kind == JS_CONSTANT && location->bits && runtime->target->is_live);
    if (location->kind == JS_MERGED ||
        (location->kind == JS_IN_REGISTER && location->reg != JS_FP) ||
        (js_is_reference(descriptor) && location->kind != JS_ELIMINATED && can_move))
        return js_nowhere(nullptr);
    return *location;
}

/* Eliminated objects can form cycles or be huge, and a DWARF type for them must be finite. */
static bool can_expand(const struct builder *builder, const struct js_eliminated *object)
{
    for (size_t i = 0; i < builder->depth; i++) {
        if (builder->enclosing[i] == object)
            return false;
    }
    return builder->depth < MAX_DEPTH && object->count <= builder->members_left;
}

/* Graal can put a value in part of a register, or half of a long. GDB gets it as a constant. */
static struct js_location copy_if_partial(const struct builder *builder,
                                          struct js_location location, const char *descriptor)
{
    if (location.encoding != JS_LOW_HALF && !(location.kind == JS_IN_REGISTER && location.offset))
        return location;
    return builder->frame ? js_copy_of(js_location_read(builder->runtime, builder->frame, &location,
                                                        descriptor))
                          : js_nowhere(nullptr);
}

static struct js_location resolve(const struct builder *builder, const struct js_location *location,
                                  const char *descriptor)
{
    return builder->frame
               ? js_location_resolve(builder->runtime, builder->frame, location, descriptor)
               : locate_without_frame(builder->runtime, location, descriptor);
}

/* LOCATION is a result of resolve(). */
static struct js_placement make_placement(struct builder *builder, struct js_location location,
                                          const char *descriptor)
{
    if (location.encoding == JS_FLOAT_IN_DOUBLE)
        location = js_nowhere(nullptr);
    location = copy_if_partial(builder, location, descriptor);
    if (location.kind == JS_IN_REGISTER && builder->frame)
        location =
            locate_register(builder->runtime->target->arch, builder->frame, location, descriptor);
    if (location.kind != JS_ELIMINATED)
        return (struct js_placement){.location = location};

    const struct js_eliminated *object = location.object;
    if (!can_expand(builder, object))
        return (struct js_placement){.location = js_nowhere(nullptr)};
    struct js_placement *members = js_arena_new(builder->arena, struct js_placement, object->count);
    builder->members_left -= object->count;
    builder->enclosing[builder->depth++] = object;
    for (size_t i = 0; i < object->count; i++) {
        const char *type = js_class_member(object->class, i)->descriptor;
        members[i] = make_placement(builder, resolve(builder, &object->members[i], type), type);
    }
    builder->depth--;
    return (struct js_placement){location, .members = members};
}

static struct js_description describe(struct js_runtime *runtime, struct js_site *site,
                                      const struct js_frame *frame, struct js_arena *arena)
{
    runtime->code->describe(runtime, site);
    size_t count = 0;
    for (size_t i = 0; i < site->scope_count; i++)
        count += site->scopes[i].variable_count;
    struct js_placement *next = js_arena_new(arena, struct js_placement, count);
    struct js_description description = {site, next};
    struct builder builder = {.runtime = runtime, .frame = frame, .arena = arena};
    for (size_t i = 0; i < site->scope_count; i++) {
        for (size_t j = 0; j < site->scopes[i].variable_count; j++) {
            const struct js_variable *variable = &site->scopes[i].variables[j];
            builder.members_left = MAX_MEMBERS;
            struct js_location location =
                resolve(&builder, &variable->location, variable->descriptor);
            *next = make_placement(&builder, location, variable->descriptor);
            next->is_dead = frame && location.kind == JS_NOWHERE &&
                            runtime->code->read_pool_entry && !site->scopes[i].position.guest;
            next->index = next - description.placements;
            next++;
        }
    }
    return description;
}

struct js_description js_describe(struct js_runtime *runtime, const struct js_frame *frame,
                                  struct js_arena *arena)
{
    return describe(runtime, frame->site, frame, arena);
}

struct js_description js_describe_site(struct js_runtime *runtime, struct js_site *site,
                                       struct js_arena *arena)
{
    return describe(runtime, site, nullptr, arena);
}

static void add_classes(const struct js_placement *placement, const char *descriptor,
                        const char *type, GHashTable *names)
{
    if (placement->location.kind != JS_ELIMINATED && g_str_has_suffix(descriptor, ";"))
        g_hash_table_add(names, (char *)type);
    for (size_t i = 0; placement->members && i < placement->location.object->count; i++) {
        const struct js_field *field = js_class_member(placement->location.object->class, i);
        add_classes(&placement->members[i], field->descriptor, field->type, names);
    }
}

void js_description_classes(const struct js_description *description, GHashTable *names)
{
    const struct js_placement *placement = description->placements;
    for (size_t i = 0; i < description->site->scope_count; i++) {
        const struct js_scope *scope = &description->site->scopes[i];
        g_hash_table_add(names, (char *)scope->method->class_name);
        for (size_t j = 0; j < scope->variable_count; j++)
            add_classes(placement++, scope->variables[j].descriptor, scope->variables[j].type,
                        names);
    }
}

static void append_text(GString *out, const char *text)
{
    g_string_append_c(g_string_append(out, text ? text : ""), '\0');
}

static void append_number(GString *out, uint64_t number)
{
    g_string_append_len(out, (const char *)&number, sizeof number);
}

static void append_placement(GString *out, const struct js_placement *placement)
{
    const struct js_location *location = &placement->location;
    append_number(out, location->kind | placement->is_dead << 7 | location->encoding << 8 |
                           (uint64_t)location->reg << 16);
    if (location->kind == JS_CONSTANT || location->kind == JS_IN_MEMORY)
        append_number(out, location->bits);
    if (location->kind != JS_ELIMINATED)
        return;
    append_text(out, location->object->class->name);
    append_number(out, location->object->count);
    for (size_t i = 0; i < location->object->count; i++) {
        append_text(out, js_class_member(location->object->class, i)->name);
        append_placement(out, &placement->members[i]);
    }
}

void js_description_location_key(const struct js_description *description, GString *out)
{
    const struct js_placement *placement = description->placements;
    for (size_t i = 0; i < description->site->scope_count; i++) {
        for (size_t j = 0; j < description->site->scopes[i].variable_count; j++)
            append_placement(out, placement++);
    }
}

void js_description_fingerprint(const struct js_description *description, GString *out)
{
    for (size_t i = 0; i < description->site->scope_count; i++) {
        const struct js_scope *scope = &description->site->scopes[i];
        append_text(out, scope->method->full_name);
        append_text(out, scope->method->descriptor);
        append_text(out, scope->position.file);
        append_number(out, scope->position.line * 2 + scope->position.guess);
        append_number(out, scope->variable_count);
        for (size_t j = 0; j < scope->variable_count; j++) {
            append_text(out, scope->variables[j].name);
            append_text(out, scope->variables[j].type);
        }
    }
    js_description_location_key(description, out);
}
