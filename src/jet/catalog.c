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
                                        const struct jet_record *record, js_error **error)
{
    g_autofree void *info = read_bytes(vm, record->info, record->info_size, "info block", error);
    g_autofree void *bytecode =
        read_bytes(vm, record->bytecode, record->bytecode_size, "bytecode", error);
    for (size_t i = 0; i < record->local_count; i++) {
        if (!js_is_type_descriptor(record->locals[i].descriptor))
            js_corrupt(error, "its table of local variables is damaged");
    }
    struct jitscope_jet_source source = {jet_own_cpu,
                                         info,
                                         record->info_size,
                                         bytecode,
                                         record->bytecode_size,
                                         record->descriptor,
                                         record->access & JS_ACCESS_STATIC,
                                         record->handlers,
                                         record->handler_count};
    g_autoptr(jitscope_jet_method) method =
        *error ? nullptr : jet_method_create(&source, vm->runtime.target, &vm->writer, error);
    if (method && (method->block.code_start != entry->start || jet_code_end(method) > entry->end))
        jet_inconsistent(error, "it is for %u bytes of code at 0x%" PRIx64, method->block.code_len,
                         method->block.code_start);
    /* The size of the frame is rounded, so it does not always show this. */
    if (method && method->block.num_locals != record->max_locals)
        jet_inconsistent(error, "it has %u locals, but the method has %u", method->block.num_locals,
                         record->max_locals);
    return *error ? nullptr : g_steal_pointer(&method);
}

static void present_method(struct jet_vm *vm, const struct jet_record *record,
                           struct jet_code *code)
{
    jitscope_jet_method *method = code->method;
    g_ptr_array_add(jet_caches(&vm->runtime)->methods, method);
    struct js_method *java = &method->java;
    java->class_name = js_class_name(&vm->runtime.epoch->arena, record->class_name);
    java->name = record->name;
    java->full_name = code->model.name;
    java->source_file = record->source_file;
    java->holder = record->holder;
    java->access = record->access & ~JS_ACCESS_NATIVE;
    java->lines = record->lines;
    java->line_count = record->line_count;
    method->body.locals = record->locals;
    method->body.local_count = record->local_count;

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

static const char *full_name(struct js_arena *arena, const struct jet_record *record)
{
    return js_arena_printf(arena, "%s.%s", js_class_name(arena, record->class_name), record->name);
}

static struct jet_code *read_code(struct jet_vm *vm, const struct jet_entry *entry,
                                  js_error **error)
{
    struct js_arena *arena = &vm->runtime.epoch->arena;
    struct jet_record record;
    if (!vm->finder->read(vm->finder, entry, &record, error)) {
        js_error_prefix(error, "the method at 0x%" PRIx64, entry->start);
        return nullptr;
    }
    struct jet_code *code = new_code(vm, entry, full_name(arena, &record));
    code->info = record.info;
    code->not_jet = record.not_jet;
    code->method = record.not_jet ? nullptr : read_method(vm, entry, &record, error);
    if (code->method)
        present_method(vm, &record, code);
    js_error_prefix(error, "%s", code->model.name);
    return *error ? nullptr : code;
}

static bool is_for(const struct jet_code *code, const struct jet_entry *entry)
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
    if (is_for(code, &entry))
        return &code->model;
    code = entry.record ? read_code(vm, &entry, error) : new_code(vm, &entry, "VM stub");
    if (!code)
        return nullptr;
    g_hash_table_insert(jet_caches(&vm->runtime)->codes, js_key(entry.start), code);
    return &code->model;
}

bool jet_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped, js_error **)
{
    constexpr int MAX_NAMED = 10;
    g_autoptr(GArray) entries = g_array_ref(jet_entries(jet_vm_of(runtime)));
    for (guint i = 0; i < entries->len; i++) {
        g_autoptr(js_error) problem = nullptr;
        const struct js_code *code =
            jet_code_at(runtime, g_array_index(entries, struct jet_entry, i).start, &problem);
        if (code)
            g_ptr_array_add(codes, (gpointer)code);
        else if (++*skipped <= MAX_NAMED)
            js_target_warn(runtime->target, "%s", problem->message);
    }
    return true;
}

/* A method that replaces another can get its addresses too. */
static bool still_holds(struct jet_vm *vm, const struct jet_code *code)
{
    struct jet_entry entry;
    struct jet_record record;
    g_autoptr(js_error) error = nullptr;
    if (!jet_entry_at(vm, code->entry.start, &entry) || !is_for(code, &entry))
        return false;
    return !entry.record ||
           (vm->finder->read(vm->finder, &entry, &record, &error) && record.info == code->info &&
            strcmp(full_name(&vm->runtime.epoch->arena, &record), code->model.name) == 0);
}

/* A method lasts as long as its code. */
void jet_drop_stale(struct js_runtime *runtime, GPtrArray *codes, GPtrArray *)
{
    for (guint i = codes->len; i-- > 0;) {
        if (!still_holds(jet_vm_of(runtime), codes->pdata[i]))
            g_ptr_array_remove_index(codes, i);
    }
}
