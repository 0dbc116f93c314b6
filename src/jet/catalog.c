#include "jet/catalog.h"

#include "java/names.h"
#include "jet/block.h"

const char *jet_keep_name(const struct jet_finder *finder, char *text)
{
    g_autofree char *stored = text;
    g_autoptr(GString) name = g_string_new(NULL);
    js_append_modified_utf8(name, stored ? stored : "");
    return js_arena_string(finder->arena, name->str);
}

static int compare_entries(gconstpointer left, gconstpointer right)
{
    const struct jet_entry *a = left;
    const struct jet_entry *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* DRLVM shifts its table in place, so a stopped process can have one entry twice. */
static void sort_entries(GArray *entries, js_error **error)
{
    g_array_sort(entries, compare_entries);
    struct jet_entry *all = (struct jet_entry *)entries->data;
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        if (kept && memcmp(&all[i], &all[kept - 1], sizeof *all) == 0)
            continue;
        if (all[i].end <= all[i].start || (kept && all[i].start < all[kept - 1].end))
            js_corrupt(error, "the code at 0x%" PRIx64 " is empty, or overlaps other code",
                       all[i].start);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(entries, kept);
}

static void free_code(gpointer code)
{
    jitscope_jet_method_destroy(((struct jet_code *)code)->method);
}

static struct jet_look *current_look(const struct jet_vm *vm)
{
    struct jet_look *look = vm->look;
    if (look->entries)
        return look;
    look->entries = g_array_new(FALSE, FALSE, sizeof(struct jet_entry));
    look->codes = g_hash_table_new_full(NULL, NULL, NULL, free_code);
    look->sites = g_hash_table_new(NULL, NULL);
    g_autoptr(js_error) error = NULL;
    vm->finder->list(vm->finder, look->entries, &look->null_reference, &error);
    sort_entries(look->entries, &error);
    if (error) {
        js_target_warn(vm->runtime.target, "the list of methods is damaged: %s", error->message);
        ((struct jet_vm *)vm)->runtime.lacks_parts = true;
    }
    return look;
}

/* The entries on either side of an address, or NULL. BELOW may also hold it. */
struct neighbours {
    const struct jet_entry *below, *above;
};

static struct neighbours neighbours_of(const struct jet_vm *vm, uint64_t pc)
{
    const GArray *entries = current_look(vm)->entries;
    const struct jet_entry *all = (const struct jet_entry *)entries->data;
    size_t low = 0;
    for (size_t high = entries->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct neighbours){low ? &all[low - 1] : NULL, low < entries->len ? &all[low] : NULL};
}

static bool is_in_stub(const struct jet_vm *vm, uint64_t pc)
{
    struct js_target *target = vm->runtime.target;
    uint8_t byte;
    return vm->finder->leave_stub && !js_target_mapping_at(target, pc) &&
           target->memory.read(target->memory.context, pc, &byte, 1);
}

/* A method can end with a call, whose return address is then its end. */
bool jet_owns(const struct js_runtime *runtime, uint64_t pc)
{
    const struct jet_vm *vm = (const struct jet_vm *)runtime;
    const struct jet_entry *entry = neighbours_of(vm, pc).below;
    return (entry && pc <= entry->end) || is_in_stub(vm, pc);
}

static void *read_bytes(struct jet_vm *vm, uint64_t address, uint64_t size, const char *what,
                        js_error **error)
{
    if (size > JET_MAX_BLOCK)
        js_corrupt(error, "its %s has %" PRIu64 " bytes, and the limit is %d", what, size,
                   JET_MAX_BLOCK);
    void *bytes = *error ? NULL : g_malloc(size);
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
        *error ? NULL : jet_method_create(&source, vm->runtime.target, &vm->writer, error);
    if (method && (method->block.code_start != entry->start || jet_code_end(method) > entry->end))
        jet_inconsistent(error, "it is for %u bytes of code at 0x%" PRIx64, method->block.code_len,
                         method->block.code_start);
    return *error ? NULL : g_steal_pointer(&method);
}

static void present_method(struct jet_vm *vm, const struct jet_record *record,
                           const char *class_name, struct jet_code *code)
{
    jitscope_jet_method *method = code->method;
    struct js_method *java = &method->java;
    java->class_name = class_name;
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
    int32_t *offsets = js_arena_new(&vm->runtime.arena, int32_t, JS_REGISTER_COUNT);
    for (unsigned reg = 0; reg < method->cpu->general_count; reg++) {
        if (method->block.saved_regs & JET_BIT(reg))
            offsets[vm->registers[reg]] = jet_spill_offset(method, reg);
    }
    code->model.frame_rule = JS_SAVING_FRAME;
    code->model.saved_offsets = offsets;
    code->model.frame_size = method->block.size + JS_WORD;
}

static struct jet_code *new_code(struct jet_vm *vm, uint64_t start, uint64_t end, const char *name)
{
    struct jet_code *code = js_arena_new(&vm->runtime.arena, struct jet_code, 1);
    code->model = (struct js_code){start, end, JITSCOPE_FRAME_STUB, .name = name};
    return code;
}

static struct jet_code *read_code(struct jet_vm *vm, const struct jet_entry *entry,
                                  js_error **error)
{
    struct js_arena *arena = &vm->runtime.arena;
    struct jet_record record;
    if (!vm->finder->read(vm->finder, entry, &record, error)) {
        js_error_prefix(error, "the method at 0x%" PRIx64, entry->start);
        return NULL;
    }
    const char *class_name = js_class_name(arena, record.class_name);
    struct jet_code *code = new_code(vm, entry->start, entry->end,
                                     js_arena_printf(arena, "%s.%s", class_name, record.name));
    code->not_jet = record.not_jet;
    code->method = record.not_jet ? NULL : read_method(vm, entry, &record, error);
    if (code->method)
        present_method(vm, &record, class_name, code);
    js_error_prefix(error, "%s", code->model.name);
    return *error ? NULL : code;
}

/* Stubs are in no table, so all that lies between methods in one page counts as one. */
static struct jet_entry stub_around(struct neighbours around, uint64_t pc)
{
    uint64_t page = pc - pc % JS_PAGE_SIZE;
    return (struct jet_entry){
        MAX(page, around.below ? around.below->end : 0),
        MIN(page + JS_PAGE_SIZE, around.above ? around.above->start : UINT64_MAX), 0};
}

const struct js_code *jet_code_at(struct js_runtime *runtime, uint64_t pc, js_error **error)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    struct neighbours around = neighbours_of(vm, pc);
    bool is_method = around.below && pc < around.below->end;
    if (!is_method && !is_in_stub(vm, pc))
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "no compiled method is at 0x%" PRIx64, pc);
    if (*error)
        return NULL;
    struct jet_entry entry = is_method ? *around.below : stub_around(around, pc);
    struct jet_code *code = g_hash_table_lookup(vm->look->codes, js_key(entry.start));
    if (code)
        return &code->model;
    code =
        is_method ? read_code(vm, &entry, error) : new_code(vm, entry.start, entry.end, "VM stub");
    if (!code)
        return NULL;
    g_hash_table_insert(vm->look->codes, js_key(entry.start), code);
    return &code->model;
}

bool jet_list_code(struct js_runtime *runtime, GPtrArray *codes, size_t *skipped,
                   G_GNUC_UNUSED js_error **error)
{
    enum { MAX_NAMED = 10 };
    const GArray *entries = current_look(jet_vm_of(runtime))->entries;
    for (guint i = 0; i < entries->len; i++) {
        g_autoptr(js_error) problem = NULL;
        const struct js_code *code =
            jet_code_at(runtime, g_array_index(entries, struct jet_entry, i).start, &problem);
        if (code)
            g_ptr_array_add(codes, (gpointer)code);
        else if (++*skipped <= MAX_NAMED)
            js_target_warn(runtime->target, "%s", problem->message);
    }
    return true;
}

/* Without this, any address in DRLVM's anonymous memory would pass for a stub's. */
const char *jet_explain_address(struct js_runtime *runtime, uint64_t address)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    const struct jet_entry *entry = neighbours_of(vm, address).below;
    if (address && address == vm->look->null_reference)
        return "null: the base of the Java heap";
    return !(entry && address < entry->end) && is_in_stub(vm, address)
               ? "in no compiled method and no file"
               : NULL;
}

uint64_t jet_locate(struct js_runtime *runtime, uint64_t bits,
                    G_GNUC_UNUSED enum js_encoding encoding,
                    G_GNUC_UNUSED const struct js_frame *frame, G_GNUC_UNUSED js_error **error)
{
    return bits == current_look(jet_vm_of(runtime))->null_reference ? 0 : bits;
}
