#include "hotspot/method.h"

#include "hotspot/graal/truffle.h"
#include "hotspot/opcodes.h"
#include "hotspot/stream.h"
#include "hotspot/symbol.h"
#include "java/names.h"

constexpr int MAX_LINES = 1 << 18;

static bool has_flag(const struct hs_vm *vm, const struct hs_method *method,
                     enum hs_constant_id flag, js_error **error)
{
    return hs_get(vm, method->const_method, HS_CONST_FLAGS, error) & hs_constant(vm, flag, error);
}

static uint64_t const_method_end(const struct hs_vm *vm, const struct hs_method *method,
                                 js_error **error)
{
    return method->const_method + hs_get(vm, method->const_method, HS_CONST_WORDS, error) * JS_WORD;
}

/*
 * Each entry is a pair of deltas. The short form packs the bci's into the high five bits of a byte
 * and the line's into the low three; see CompressedLineNumberReadStream.
 */
static void read_lines(struct hs_vm *vm, struct hs_method *method, js_error **error)
{
    enum { END = 0, LONG_FORM = 0xFF };
    struct hs_stream stream = {vm, method->bytecode + method->model.code_size,
                               const_method_end(vm, method, error), error};
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct js_line));
    uint32_t bci = 0;
    uint32_t line = 0;
    for (uint8_t code; (code = hs_stream_byte(&stream)) != END && lines->len < MAX_LINES;) {
        bci += code == LONG_FORM ? (uint32_t)hs_stream_signed(&stream) : code >> 3U;
        line += code == LONG_FORM ? (uint32_t)hs_stream_signed(&stream) : code & 7U;
        if (bci > method->model.code_size || line > UINT16_MAX)
            js_corrupt(error, "the line table is damaged");
        struct js_line entry = {(int)bci, (int)line};
        g_array_append_val(lines, entry);
    }
    method->model.lines = js_arena_array(&vm->runtime.epoch->arena, lines);
    method->model.line_count = lines->len;
}

/*
 * Uses the class's constant pool, because an old version of a redefined method, or an intrinsic,
 * has a pool of its own.
 */
static const char *read_source_file(struct hs_vm *vm, uint64_t klass, js_error **error)
{
    uint64_t pool = hs_get(vm, klass, HS_KLASS_POOL, error);
    uint32_t index = hs_has(vm, HS_POOL_SOURCE_FILE)
                         ? hs_get(vm, pool, HS_POOL_SOURCE_FILE, error)
                         : hs_get(vm, klass, HS_KLASS_SOURCE_FILE, error);
    return index ? hs_pool_symbol(vm, pool, index, error) : nullptr;
}

static uint64_t read_link(struct hs_vm *vm, struct hs_link *link, uint64_t address,
                          js_error **error)
{
    *link = (struct hs_link){address, js_read_word(vm->target, address, error)};
    return link->value;
}

static void read_links(struct hs_vm *vm, uint64_t method, struct hs_link *links, js_error **error)
{
    uint64_t const_method = read_link(vm, &links[HS_TO_CONST_METHOD],
                                      method + hs_offset(vm, HS_METHOD_CONST, error), error);
    uint64_t pool = read_link(vm, &links[HS_TO_POOL],
                              const_method + hs_offset(vm, HS_CONST_POOL, error), error);
    uint64_t klass =
        read_link(vm, &links[HS_TO_HOLDER], pool + hs_offset(vm, HS_POOL_HOLDER, error), error);
    read_link(vm, &links[HS_TO_NAME_INDEX], const_method + hs_offset(vm, HS_CONST_NAME, error),
              error);
    read_link(vm, &links[HS_TO_CLASS_NAME], klass + hs_offset(vm, HS_KLASS_NAME, error), error);
    read_link(vm, &links[HS_TO_NAME],
              hs_pool_slot(vm, pool, hs_get(vm, const_method, HS_CONST_NAME, error), error), error);
    read_link(vm, &links[HS_TO_DESCRIPTOR],
              hs_pool_slot(vm, pool, hs_get(vm, const_method, HS_CONST_DESCRIPTOR, error), error),
              error);
}

static const char *java_name(struct hs_vm *vm, uint64_t symbol, js_error **error)
{
    const char *name = hs_cache_lookup(hs_caches(vm)->class_names, symbol);
    if (!name) {
        name = js_class_name(&vm->runtime.epoch->arena, hs_symbol(vm, symbol, error));
        hs_cache_insert(hs_caches(vm)->class_names, symbol, name, error);
    }
    return name;
}

static const char *full_name(struct hs_vm *vm, const char *class_name, const char *name)
{
    char *text =
        js_arena_reserve(&vm->runtime.epoch->arena, strlen(class_name) + strlen(name) + sizeof ".");
    stpcpy(stpcpy(stpcpy(text, class_name), "."), name);
    return text;
}

static void read_method(struct hs_vm *vm, uint64_t address, struct hs_method *method,
                        js_error **error)
{
    struct js_method *model = &method->model;
    method->address = address;
    read_links(vm, address, method->links, error);
    uint64_t const_method = method->const_method = method->links[HS_TO_CONST_METHOD].value;
    uint64_t klass = model->holder = method->links[HS_TO_HOLDER].value;
    method->bytecode = const_method + hs_sizeof(vm, HS_SIZEOF_CONST_METHOD, error);

    model->class_name = java_name(vm, method->links[HS_TO_CLASS_NAME].value, error);
    model->name = hs_symbol(vm, method->links[HS_TO_NAME].value, error);
    model->descriptor = hs_symbol(vm, method->links[HS_TO_DESCRIPTOR].value, error);
    if (!js_is_method_descriptor(model->descriptor))
        js_corrupt(error, "its signature is damaged");
    model->full_name = full_name(vm, model->class_name, model->name);
    method->runs_guest = hs_runs_guest(model);
    model->source_file = read_source_file(vm, klass, error);
    model->access = (uint16_t)hs_get(vm, address, HS_METHOD_ACCESS, error);
    model->max_locals = (uint16_t)hs_get(vm, const_method, HS_CONST_MAX_LOCALS, error);
    model->code_size = (uint16_t)hs_get(vm, const_method, HS_CONST_CODE_SIZE, error);
    if (has_flag(vm, method, HS_HAS_LINES, error))
        read_lines(vm, method, error);
}

struct hs_method *hs_method(struct hs_vm *vm, uint64_t address, js_error **error)
{
    if (*error)
        return nullptr;
    struct hs_method *method = hs_cache_lookup_hot(vm, hs_caches(vm)->methods, address);
    if (method)
        return method;
    method = hs_new(vm, struct hs_method, 1);
    read_method(vm, address, method, error);
    js_error_prefix(error, "the method at 0x%" PRIx64, address);
    return hs_cache_insert(hs_caches(vm)->methods, address, method, error);
}

struct hs_method *hs_declared_method(struct hs_vm *vm, uint64_t klass, const char *name,
                                     const char *descriptor, js_error **error)
{
    uint64_t array = hs_get(vm, klass, HS_KLASS_METHODS, error);
    uint64_t count = (uint16_t)js_read_i32(vm->target, array, error);
    for (uint64_t i = 1; i <= count && !*error; i++) {
        struct hs_method *method =
            hs_method(vm, js_read_word(vm->target, array + i * JS_WORD, error), error);
        if (method && strcmp(method->model.name, name) == 0 &&
            strcmp(method->model.descriptor, descriptor) == 0)
            return method;
    }
    return nullptr;
}

struct hs_method *hs_named_method(struct hs_vm *vm, const char *class_name, const char *name,
                                  const char *descriptor)
{
    static const struct js_method_body empty;
    struct hs_method *method = hs_new(vm, struct hs_method, 1);
    method->model = (struct js_method){
        .class_name = class_name,
        .name = name,
        .full_name = full_name(vm, class_name, name),
        .descriptor = descriptor,
        .body = &empty,
    };
    return method;
}

/*
 * The tables at the end of a ConstMethod are read backwards, since each ends with its length. Moves
 * AT back to the start of one table, and returns the number of elements.
 */
static size_t step_over_table(const struct hs_vm *vm, uint64_t *at, bool is_present,
                              size_t element_size, js_error **error)
{
    if (!is_present)
        return 0;
    size_t count = js_read_u16(vm->target, *at - sizeof(uint16_t), error);
    *at -= sizeof(uint16_t) + count * element_size;
    return count;
}

static void read_locals(struct hs_vm *vm, uint64_t at, uint64_t pool, struct js_method_body *body,
                        js_error **error)
{
    struct js_declared_local *locals = hs_new(vm, struct js_declared_local, body->local_count);
    for (size_t i = 0; i < body->local_count && !*error; i++) {
        locals[i] = (struct js_declared_local){
            (uint16_t)hs_get(vm, at, HS_LOCAL_START, error),
            (uint16_t)hs_get(vm, at, HS_LOCAL_LENGTH, error),
            (uint16_t)hs_get(vm, at, HS_LOCAL_SLOT, error),
            hs_pool_symbol(vm, pool, hs_get(vm, at, HS_LOCAL_NAME, error), error),
            hs_pool_symbol(vm, pool, hs_get(vm, at, HS_LOCAL_DESCRIPTOR, error), error)};
        if (!js_is_type_descriptor(locals[i].descriptor))
            js_corrupt(error, "the table of local variables is damaged");
        at += hs_sizeof(vm, HS_SIZEOF_LOCAL, error);
    }
    body->locals = locals;
}

static void read_handlers(struct hs_vm *vm, uint64_t at, struct js_method_body *body,
                          js_error **error)
{
    struct js_handler *handlers = hs_new(vm, struct js_handler, body->handler_count);
    for (size_t i = 0; i < body->handler_count && !*error; i++) {
        handlers[i] = (struct js_handler){
            hs_get(vm, at, HS_HANDLER_START, error), hs_get(vm, at, HS_HANDLER_END, error),
            hs_get(vm, at, HS_HANDLER_TARGET, error), hs_get(vm, at, HS_HANDLER_TYPE, error)};
        at += hs_sizeof(vm, HS_SIZEOF_HANDLER, error);
    }
    body->handlers = handlers;
}

static void read_tables(struct hs_vm *vm, const struct hs_method *method,
                        struct js_method_body *body, js_error **error)
{
    uint64_t at = const_method_end(vm, method, error);
    for (enum hs_constant_id flag = HS_HAS_METHOD_ANNOTATIONS; flag <= HS_HAS_DEFAULT_ANNOTATIONS;
         flag++)
        at -= has_flag(vm, method, flag, error) ? JS_WORD : 0;
    at -= has_flag(vm, method, HS_HAS_GENERIC_SIGNATURE, error) ? sizeof(uint16_t) : 0;
    step_over_table(vm, &at, has_flag(vm, method, HS_HAS_PARAMETERS, error), 2 * sizeof(uint16_t),
                    error);
    step_over_table(vm, &at, has_flag(vm, method, HS_HAS_CHECKED_EXCEPTIONS, error),
                    hs_sizeof(vm, HS_SIZEOF_CHECKED_EXCEPTION, error), error);
    body->handler_count = step_over_table(vm, &at, has_flag(vm, method, HS_HAS_HANDLERS, error),
                                          hs_sizeof(vm, HS_SIZEOF_HANDLER, error), error);
    uint64_t handler_table = at;
    body->local_count = step_over_table(vm, &at, has_flag(vm, method, HS_HAS_LOCALS, error),
                                        hs_sizeof(vm, HS_SIZEOF_LOCAL, error), error);
    if (at < method->bytecode + method->model.code_size) {
        js_corrupt(error, "the method's tables overlap its bytecode");
        return;
    }
    read_handlers(vm, handler_table, body, error);
    read_locals(vm, at, hs_get(vm, method->const_method, HS_CONST_POOL, error), body, error);
}

bool hs_method_load_body(struct hs_vm *vm, struct hs_method *method, js_error **error)
{
    if (method->model.body)
        return true;
    struct js_method_body *body = hs_new(vm, struct js_method_body, 1);
    uint8_t *bytecode = hs_new(vm, uint8_t, method->model.code_size);
    js_read(vm->target, method->bytecode, bytecode, method->model.code_size, error);
    body->bytecode = bytecode;
    body->standard_opcode = hs_standard_opcodes(vm, error);
    read_tables(vm, method, body, error);
    method->model.body = *error ? nullptr : body;
    return !*error;
}
