#include "hotspot/backtrace.h"

#include "hotspot/class.h"
#include "hotspot/method.h"
#include "hotspot/symbol.h"
#include "java/object.h"
#include "model/heap.h"

/* A method is usually at the index that is its id. Returns nullptr if it is gone. */
static const struct js_method *method_with_id(struct hs_vm *vm, const struct js_class *class,
                                              size_t id, js_error **error)
{
    uint64_t array = hs_get(vm, ((const struct hs_class *)class)->klass, HS_KLASS_METHODS, error);
    size_t count = (uint16_t)js_read_i32(vm->target, array, error);
    for (size_t i = 0; i < count && !*error; i++) {
        uint64_t method = js_read_word(vm->target, array + (1 + (id + i) % count) * JS_WORD, error);
        if (hs_get(vm, hs_get(vm, method, HS_METHOD_CONST, error), HS_CONST_ID, error) == id)
            return (const struct js_method *)hs_method(vm, method, error);
    }
    return nullptr;
}

/* A backtrace is a chain of chunks, each an Object[] of parallel arrays: see BacktraceBuilder. */
struct chunk {
    struct js_object ids, bcis, mirrors, names;
    bool is_packed; /* since JDK 28, IDS also has the bcis and versions, and there are no names */
    uint64_t next;
};

static int64_t number_at(const struct js_object *array, size_t index, js_error **error)
{
    struct jitscope_value value = js_object_member(array, index);
    if (value.kind >= JITSCOPE_SHORT && value.kind <= JITSCOPE_LONG)
        return value.as.integer;
    js_corrupt(error, "the backtrace is damaged");
    return 0;
}

static uint64_t pool_of(const struct hs_vm *vm, const struct js_class *class, js_error **error)
{
    return hs_get(vm, ((const struct hs_class *)class)->klass, HS_KLASS_POOL, error);
}

/* A name is a Symbol, or in JDK 8 an index into the constant pool. */
static const char *name_at(struct hs_vm *vm, const struct js_object *names, size_t index,
                           const struct js_class *class, js_error **error)
{
    uint64_t name = number_at(names, index, error);
    if (names->class->element_size == JS_WORD)
        return hs_symbol(vm, name, error);
    return hs_pool_symbol(vm, pool_of(vm, class, error), (uint16_t)name, error);
}

/*
 * Whether CLASS is still at the VERSION that a bci was recorded with. ConstantPool::_saved has the
 * version. It is not exported, but follows the length in each tested release.
 */
static bool is_current(const struct hs_vm *vm, const struct js_class *class,
                       const struct js_object *mirror, uint16_t version, js_error **error)
{
    struct jitscope_value redefinitions = js_object_field(mirror, "classRedefinedCount");
    if (vm->layout.rules.is_untested)
        return redefinitions.kind == JITSCOPE_INT && !redefinitions.as.integer;
    uint64_t saved =
        pool_of(vm, class, error) + hs_offset(vm, HS_POOL_LENGTH, error) + sizeof(int32_t);
    return js_read_i32(vm->target, saved, error) == version;
}

/* If the class has been redefined since, only the method's name is known. */
static void add_element(struct hs_vm *vm, const struct chunk *chunk, size_t index,
                        const struct js_object *mirror, GArray *trace, js_error **error)
{
    const struct js_class *class = js_mirrored_class(&vm->runtime, mirror->address, error);
    if (!class || class->element) {
        js_corrupt(error, "the backtrace is damaged");
        return;
    }
    uint64_t id = number_at(&chunk->ids, index, error);
    uint64_t merged = chunk->is_packed ? id : (uint64_t)number_at(&chunk->bcis, index, error);
    uint16_t bci = merged >> 16;
    uint16_t version = chunk->is_packed ? id >> 32 : merged;
    const struct js_method *method = method_with_id(vm, class, (uint16_t)id, error);
    struct js_trace_element element = {.position = {.class_name = class->name, .bci = -1}};
    if (chunk->is_packed)
        element.position.method = method ? method->name : "<unknown>";
    else
        element.position.method = name_at(vm, &chunk->names, index, class, error);
    if (method && is_current(vm, class, mirror, version, error) &&
        strcmp(method->name, element.position.method) == 0) {
        element.is_native = method->access & JS_ACCESS_NATIVE;
        element.position.descriptor = method->descriptor;
        element.position.file = method->source_file;
        element.position.bci = element.is_native ? -1 : bci;
        element.position.line = js_method_line(method, bci);
    }
    g_array_append_val(trace, element);
}

/* Opens the array at INDEX in a chunk. Returns false for null, or on an error. */
static bool open_array(const struct js_object *parts, size_t index, struct js_object *array,
                       js_error **error)
{
    struct jitscope_value value = js_object_member(parts, index);
    return (value.kind != JITSCOPE_REFERENCE || value.as.address) &&
           js_object_open(parts->runtime, value, array, error) && array->class->element;
}

static bool open_chunk(struct hs_vm *vm, uint64_t address, struct chunk *chunk, js_error **error)
{
    enum { LEAST_PARTS = 4, MOST_PARTS = 8, CHUNK_SIZE = 32 };
    struct js_object parts, array;
    *chunk = (struct chunk){};
    if (!js_object_open(&vm->runtime, js_reference(address), &parts, error) ||
        parts.count < LEAST_PARTS || parts.count > MOST_PARTS ||
        !open_array(&parts, 0, &chunk->ids, error))
        return js_corrupt(error, "the backtrace has an unknown format");
    chunk->is_packed = chunk->ids.class->element_size == JS_WORD;
    struct js_object *const loose[] = {&chunk->ids, &chunk->bcis, &chunk->mirrors, &chunk->names};
    struct js_object *const packed[] = {&chunk->ids, &chunk->mirrors};
    size_t index = 0;
    for (; index < (chunk->is_packed ? G_N_ELEMENTS(packed) : G_N_ELEMENTS(loose)); index++) {
        struct js_object *each = (chunk->is_packed ? packed : loose)[index];
        if (!open_array(&parts, index, each, error) || each->count != CHUNK_SIZE)
            return js_corrupt(error, "the backtrace has an unknown format");
    }
    /* The link's index differs between releases, but no other array here has references. */
    for (; index < parts.count && !chunk->next; index++) {
        if (open_array(&parts, index, &array, error) && array.class == parts.class)
            chunk->next = array.address;
    }
    return !*error;
}

bool hs_read_backtrace(struct js_runtime *runtime, uint64_t backtrace, size_t limit, GArray *trace,
                       js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    struct js_object mirror;
    for (struct chunk chunk;
         backtrace && trace->len < limit && open_chunk(vm, backtrace, &chunk, error);
         backtrace = chunk.next) {
        for (size_t i = 0; i < chunk.mirrors.count && trace->len < limit && !*error; i++) {
            struct jitscope_value value = js_object_member(&chunk.mirrors, i);
            if (value.kind == JITSCOPE_REFERENCE && !value.as.address)
                return true;
            if (js_object_open(runtime, value, &mirror, error))
                add_element(vm, &chunk, i, &mirror, trace, error);
        }
    }
    return !*error;
}
