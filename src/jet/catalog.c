#include "jet/catalog.h"

#include "java/names.h"
#include "jet/block.h"
#include "jet/index.h"

static void *read_bytes(struct jet_vm *vm, uint64_t address, uint64_t size, const char *what,
                        js_error **error)
{
    if (size > JET_MAX_BLOCK)
        js_corrupt(error, "its %s has %" PRIu64 " bytes, and the limit is %d", what, size,
                   JET_MAX_BLOCK);
    void *bytes = *error ? nullptr : g_malloc(size);
    if (bytes && !js_read(vm->runtime.target, address, bytes, size, error))
        js_error_prefix(error, "its %s", what);
    return bytes;
}

static jitscope_jet_method *read_method(struct jet_vm *vm, const struct jet_entry *entry,
                                        const struct jet_metadata *metadata, js_error **error)
{
    g_autofree void *info =
        read_bytes(vm, metadata->info, metadata->info_size, "info block", error);
    g_autofree void *bytecode =
        read_bytes(vm, metadata->bytecode, metadata->bytecode_size, "bytecode", error);
    for (size_t i = 0; i < metadata->local_count; i++) {
        if (!js_is_type_descriptor(metadata->locals[i].descriptor))
            js_corrupt(error, "its table of local variables is damaged");
    }
    struct jitscope_jet_source source = {jet_target_cpu,
                                         info,
                                         metadata->info_size,
                                         bytecode,
                                         metadata->bytecode_size,
                                         metadata->descriptor,
                                         metadata->access & JS_ACCESS_STATIC,
                                         metadata->handlers,
                                         metadata->handler_count};
    g_autoptr(jitscope_jet_method) method =
        *error ? nullptr : jet_method_create(&source, vm->runtime.target, &vm->writer, error);
    if (method && (method->block.code_start != entry->start || jet_code_end(method) > entry->end))
        jet_inconsistent(error, "it is for %u bytes of code at 0x%" PRIx64, method->block.code_len,
                         method->block.code_start);
    /* The frame's size is rounded up, so checking that size can miss a wrong number of locals. */
    if (method && method->block.num_locals != metadata->max_locals)
        jet_inconsistent(error, "it has %u locals, but the method has %u", method->block.num_locals,
                         metadata->max_locals);
    return *error ? nullptr : g_steal_pointer(&method);
}

static void fill_model(struct jet_vm *vm, const struct jet_metadata *metadata,
                       struct jet_code *code)
{
    jitscope_jet_method *method = code->method;
    g_ptr_array_add(jet_caches(&vm->runtime)->methods, method);
    struct js_method *java = &method->java;
    java->class_name = js_class_name(&vm->runtime.epoch->arena, metadata->class_name);
    java->name = metadata->name;
    java->full_name = code->model.name;
    java->source_file = metadata->source_file;
    java->holder = metadata->holder;
    java->access = metadata->access & ~JS_ACCESS_NATIVE;
    java->lines = metadata->lines;
    java->line_count = metadata->line_count;
    method->body.locals = metadata->locals;
    method->body.local_count = metadata->local_count;

    code->model.kind = JITSCOPE_FRAME_COMPILED;
    code->model.compiler = "jet";
    code->model.method = java;
    if (jet_is_frameless(method))
        return;
    int32_t *offsets = js_arena_new(&vm->runtime.epoch->arena, int32_t, JS_MAX_REGISTERS);
    for (unsigned reg = 0; reg < method->cpu->general_count; reg++) {
        if (method->block.saved_regs & JET_BIT(reg))
            offsets[vm->registers[reg]] = jet_spill_offset(method, reg);
    }
    code->model.frame_rule = JS_SAVING_FRAME;
    code->model.saved_offsets = offsets;
    code->model.frame_size = method->block.size + JS_WORD;
}

static struct jet_code *new_code(struct jet_vm *vm, const struct jet_entry *entry, const char *name)
{
    struct jet_code *code = js_arena_new(&vm->runtime.epoch->arena, struct jet_code, 1);
    code->model = (struct js_code){entry->start, entry->end, JITSCOPE_FRAME_STUB, .name = name};
    code->entry = *entry;
    return code;
}

static const char *full_name(struct js_arena *arena, const struct jet_metadata *metadata)
{
    return js_arena_printf(arena, "%s.%s", js_class_name(arena, metadata->class_name),
                           metadata->name);
}

static struct jet_code *read_code(struct jet_vm *vm, const struct jet_entry *entry,
                                  js_error **error)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    struct jet_metadata metadata;
    if (!vm->finder->read(vm->finder, entry, &metadata, error)) {
        js_error_prefix(error, "the method at 0x%" PRIx64, entry->start);
        return nullptr;
    }
    struct jet_code *code = new_code(vm, entry, full_name(arena, &metadata));
    code->info = metadata.info;
    code->not_jet = metadata.not_jet;
    code->method = metadata.not_jet ? nullptr : read_method(vm, entry, &metadata, error);
    if (code->method)
        fill_model(vm, &metadata, code);
    js_error_prefix(error, "%s", code->model.name);
    return *error ? nullptr : code;
}

static bool matches_entry(const struct jet_code *code, const struct jet_entry *entry)
{
    return code && memcmp(&code->entry, entry, sizeof *entry) == 0;
}

const struct js_code *jet_code_at(struct js_runtime *runtime, uint64_t pc, js_error **error)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    struct jet_entry entry;
    if (!jet_entry_at(vm, pc, &entry))
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "no compiled method is at 0x%" PRIx64, pc);
    if (*error)
        return nullptr;
    struct jet_code *code =
        g_hash_table_lookup(jet_caches(&vm->runtime)->codes, js_key(entry.start));
    if (matches_entry(code, &entry))
        return &code->model;
    code = entry.record ? read_code(vm, &entry, error) : new_code(vm, &entry, "VM stub");
    if (!code)
        return nullptr;
    g_hash_table_insert(jet_caches(&vm->runtime)->codes, js_key(entry.start), code);
    return &code->model;
}

bool jet_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **)
{
    constexpr int MAX_WARNINGS = 10;
    g_autoptr(GArray) entries = g_array_ref(jet_entries(jet_vm_of(runtime)));
    for (guint i = 0; i < entries->len; i++) {
        g_autoptr(js_error) problem = nullptr;
        const struct js_code *code =
            jet_code_at(runtime, g_array_index(entries, struct jet_entry, i).start, &problem);
        if (code)
            g_ptr_array_add(codes, (gpointer)code);
        else if (++*skipped <= MAX_WARNINGS)
            js_target_warn(runtime->target, "%s", problem->message);
    }
    return true;
}

/*
 * A new method can reuse a freed method's code addresses, so also compare the name and the address
 * of the info block.
 */
static bool revalidate(struct jet_vm *vm, const struct jet_code *code)
{
    struct jet_entry entry;
    struct jet_metadata metadata;
    g_autoptr(js_error) error = nullptr;
    if (!jet_entry_at(vm, code->entry.start, &entry) || !matches_entry(code, &entry))
        return false;
    return !entry.record ||
           (vm->finder->read(vm->finder, &entry, &metadata, &error) &&
            metadata.info == code->info &&
            strcmp(full_name(&vm->runtime.epoch->arena, &metadata), code->model.name) == 0);
}

/* A JET method lasts as long as its code, so only the codes need checking. */
void jet_revalidate(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *)
{
    for (guint i = codes->len; i-- > 0;) {
        if (!revalidate(jet_vm_of(runtime), codes->pdata[i]))
            g_ptr_array_remove_index(codes, i);
    }
}
