#include "jet/locals.h"

#include "jet/access.h"
#include "jet/homes.h"
#include "jet/roots.h"

static unsigned origins_at(const jitscope_jet_method *method, const struct jet_point *point,
                           unsigned slot)
{
    return point->is_in_prologue || point->phase == JET_ENTERING
               ? JS_FROM_ENTRY
               : js_flow_origins(method->flow, point->bci, slot);
}

unsigned jet_possible_types(const jitscope_jet_method *method, const struct jet_point *point,
                            unsigned slot)
{
    const struct jet_slot *local = &method->slots[slot];
    unsigned origins = origins_at(method, point, slot);
    if (!origins) /* the code is reached only through an unlisted handler */
        origins = JS_FROM_ENTRY | local->type;
    if (origins & JS_FROM_ENTRY && local->argument_type)
        origins = (origins & ~JS_FROM_ENTRY) | local->argument_type;
    return origins;
}

/*
 * Whether SLOT's memory home is up to date between calls, where the compiler holds stored values in
 * scratch registers for as long as it can.
 */
static bool is_home_current(const jitscope_jet_method *method, const struct jet_point *point,
                            unsigned slot)
{
    const struct jet_slot *local = &method->slots[slot];
    struct js_instruction running;
    js_flow_instruction(method->flow, point->bci, &running);
    bool is_being_stored = running.stores && !point->starts_bytecode &&
                           (running.slot == slot || running.slot == slot + 1 ||
                            running.slot + jet_is_wide(running.type) == slot);
    if (is_being_stored || local->home.reg != JITSCOPE_JET_NO_REGISTER)
        return false;
    bool is_first = point->starts_bytecode && method->addresses[point->bci] == method->addresses[0];
    return method->is_jvmti || ((is_first || !local->is_incremented) &&
                                origins_at(method, point, slot) == JS_FROM_ENTRY);
}

const char *jet_locate_local(const jitscope_jet_method *method, const struct jet_point *point,
                             unsigned slot, struct jet_storage *storage)
{
    const struct jet_slot *local = &method->slots[slot];
    if (point->phase == JET_LEAVING)
        return "the method is returning";
    if (point->phase == JET_ENTERING || point->phase == JET_SETTING_UP) {
        *storage = local->incoming;
        if (!local->argument_type)
            return "it has no value yet";
        return point->phase == JET_ENTERING || local->incoming.reg == JITSCOPE_JET_NO_REGISTER
                   ? nullptr
                   : "the prologue is moving it";
    }
    if (jet_stays_in_register(method, slot)) {
        *storage = local->home;
        return nullptr;
    }
    *storage = jet_in_frame(local->home.offset);
    return point->phase == JET_AT_CALL || is_home_current(method, point, slot)
               ? nullptr
               : "between calls it may be in a scratch register";
}

static bool check_slot(const jitscope_jet_method *method, uint64_t slot, js_error **error)
{
    return slot < method->block.num_locals ||
           js_fail(error, JITSCOPE_ERROR_INVALID_SLOT,
                   "invalid slot: there is no local %" PRIu64 ", as the method has %u", slot,
                   method->block.num_locals);
}

jitscope_error *jitscope_jet_home(const jitscope_jet_method *method, unsigned slot, int32_t *offset,
                                  int *reg)
{
    js_error *error = nullptr;
    if (check_slot(method, slot, &error)) {
        *offset = method->slots[slot].home.offset;
        *reg = method->slots[slot].home.reg;
    }
    return error;
}

/* Where the bytecode leaves open whether SLOT holds a reference, the GC maps decide. */
static bool slot_has_type(const struct jet_activation *activation, unsigned slot, unsigned type,
                          js_error **error)
{
    unsigned possible = jet_possible_types(activation->method, &activation->point, slot);
    bool is_reference = type == JS_FROM_REFERENCE;
    if (!(possible & (is_reference ? type | JS_FROM_OTHER : type)))
        return false;
    if (possible == type || !(is_reference || possible & JS_FROM_REFERENCE))
        return true;
    return activation->point.is_return_address &&
           jet_is_gc_root(activation, slot, error) == is_reference;
}

static size_t size_of(const jitscope_jet_method *method, char type)
{
    if (type == 'L')
        return method->cpu->word;
    return jet_is_wide(js_origin_of(type)) ? sizeof(int64_t) : sizeof(int32_t);
}

static bool get_local(const jitscope_jet_method *method, const struct jitscope_jet_frame *frame,
                      unsigned slot, char type, struct jet_activation *activation,
                      struct jitscope_jet_place *place, js_error **error)
{
    if (!type || !strchr("IJFDL", type))
        return js_fail(error, JITSCOPE_ERROR_USAGE, "the type must be I, J, F, D or L");
    if (!check_slot(method, slot, error) ||
        !check_slot(method, slot + jet_is_wide(js_origin_of(type)), error) ||
        !jet_activation_init(method, frame, nullptr, activation, error))
        return false;
    if (!slot_has_type(activation, slot, js_origin_of(type), error))
        return js_fail(error, JITSCOPE_ERROR_TYPE_MISMATCH,
                       "type mismatch: local %u holds no value of type %c here", slot, type);
    struct jet_storage storage;
    const char *reason = jet_locate_local(method, &activation->point, slot, &storage);
    if (reason)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "local %u is unavailable: %s", slot,
                       reason);
    *place = jet_load(activation, storage, size_of(method, type), error);
    return !*error;
}

jitscope_error *jitscope_jet_get_local(const jitscope_jet_method *method,
                                       const struct jitscope_jet_frame *frame, unsigned slot,
                                       char type, struct jitscope_jet_place *place)
{
    js_error *error = nullptr;
    struct jet_activation activation;
    struct jitscope_jet_place found;
    if (get_local(method, frame, slot, type, &activation, &found, &error))
        *place = found;
    return error;
}

/*
 * Whether the code reloads a register from the spill area after this call. The code saves its
 * scratch registers there around some calls to the VM.
 */
static bool restores_scratch(const struct jet_activation *activation, js_error **error)
{
    const jitscope_jet_method *method = activation->method;
    bool may_precede_call = !activation->point.is_return_address;
    struct jet_instruction next;
    for (uint64_t pc = activation->frame->ip;
         pc < jet_code_end(method) && jet_decode(method, pc, &next, error); pc = next.next) {
        if (next.kind != JET_GROWS_STACK && !(next.kind == JET_CALL && may_precede_call))
            return next.source < 0 && next.source >= method->block.spill;
        may_precede_call = false;
    }
    return false;
}

/* Fails if the code may go on to use its own copy of the local, since a write would be lost. */
static bool check_writable(const struct jet_activation *activation, unsigned slot, js_error **error)
{
    const char *reason = nullptr;
    if (activation->point.phase == JET_SETTING_UP)
        reason = "the prologue is moving it";
    else if (activation->point.phase == JET_AT_CALL &&
             !jet_stays_in_register(activation->method, slot) &&
             restores_scratch(activation, error))
        reason = "after this call it may be restored from a copy";
    if (reason)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "local %u cannot be changed: %s", slot, reason);
    return !*error;
}

jitscope_error *jitscope_jet_set_local(const jitscope_jet_method *method,
                                       struct jitscope_jet_frame *frame, unsigned slot, char type,
                                       uint64_t bits)
{
    js_error *error = nullptr;
    struct jet_activation activation = {};
    struct jitscope_jet_place place = {};
    if (!get_local(method, frame, slot, type, &activation, &place, &error) ||
        !check_writable(&activation, slot, &error))
        return error;
    size_t size = size_of(method, type);
    bits &= UINT64_MAX >> (64 - 8 * size);
    bool is_register = place.reg != JITSCOPE_JET_NO_REGISTER;
    if (place.address)
        jet_write(method, place.address, &bits,
                  is_register ? MAX(size, (size_t)method->cpu->word) : size, &error);
    else if (is_register)
        jet_write_register(method, frame, place.reg, bits, &error);
    if (!error && is_register)
        frame->value[place.reg] = bits;
    return error;
}

jitscope_error *jitscope_jet_this(const jitscope_jet_method *method,
                                  const struct jitscope_jet_frame *frame,
                                  struct jitscope_jet_place *place)
{
    js_error *error = nullptr;
    struct jet_activation activation;
    if (method->java.access & JS_ACCESS_STATIC)
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND, "a static method has no `this`");
    if (error || !jet_activation_init(method, frame, nullptr, &activation, &error))
        return error;
    const struct jet_point *point = &activation.point;
    struct jet_storage storage = jet_in_frame(method->block.this_copy);
    const char *reason = nullptr;
    bool has_copy = method->block.flags & JET_FLAG_COPIES_THIS &&
                    point->base_register == method->cpu->bp && point->phase != JET_SETTING_UP;
    if (!has_copy)
        reason = origins_at(method, point, 0) == JS_FROM_ENTRY
                     ? jet_locate_local(method, point, 0, &storage)
                     : "the method has stored something else in local 0";
    if (reason)
        js_fail(&error, JITSCOPE_ERROR_UNREADABLE, "`this` is unavailable: %s", reason);
    struct jitscope_jet_place found = jet_load(&activation, storage, method->cpu->word, &error);
    if (!error)
        *place = found;
    return error;
}
