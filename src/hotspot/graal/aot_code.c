#include "hotspot/graal/aot_code.h"

#include "hotspot/graal/aot_slots.h"
#include "hotspot/graal/jvmci.h"

/*
 * The header of one method's metadata. The fields from ENTRY to CALL_STUBS are offsets in the code,
 * and those from PC_DESCS on are offsets from this header.
 */
struct aot_metadata {
    uint32_t size, code_size;
    int32_t entry, verified_entry, exception_handler, deopt_handler, call_stubs;
    int32_t frame_size, original_pc, has_unsafe_access;
    uint32_t pc_descs, scopes, relocations, handlers, oop_maps;
};

static struct hs_library *new_library(struct hs_vm *vm)
{
    return vm->library_count < HS_MAX_LIBRARIES
               ? vm->libraries[vm->library_count++] = g_new0(struct hs_library, 1)
               : nullptr;
}

void hs_add_library(struct hs_vm *vm, uint64_t heap, struct js_range range)
{
    struct hs_library *library = new_library(vm);
    if (!library) {
        js_target_warn(vm->target, "only the first %d AOT libraries are read", HS_MAX_LIBRARIES);
        return;
    }
    library->heap = heap;
    library->range = range;
    hs_library_init(vm, library, range.start, &library->problem);
    js_error_prefix(&library->problem, "the AOT library at 0x%" PRIx64, range.start);
}

bool hs_add_library_file(struct hs_vm *vm, js_error **error)
{
    struct hs_library *library = new_library(vm);
    return hs_library_init(vm, library, 0, error) && hs_library_records(vm, library, error);
}

struct hs_library *hs_library_at(const struct hs_vm *vm, uint64_t pc)
{
    for (size_t i = 0; i < vm->library_count; i++) {
        if (hs_range_has(vm->libraries[i]->range, pc))
            return vm->libraries[i];
    }
    return nullptr;
}

static bool is_in_code(const struct aot_metadata *meta, int32_t offset)
{
    return offset >= 0 && (uint32_t)offset <= meta->code_size;
}

static uint64_t read_metadata(struct hs_vm *vm, const struct hs_library *library,
                              const struct hs_aot_record *record, struct aot_metadata *meta,
                              js_error **error)
{
    uint64_t address =
        hs_section_address(library, HS_AOT_METADATA, record->meta, sizeof *meta, error);
    js_read(vm->target, address, meta, sizeof *meta, error);
    hs_section_address(library, HS_AOT_METADATA, record->meta, meta->size, error);
    hs_section_address(library, HS_TEXT, record->code, meta->code_size, error);
    if (meta->pc_descs < sizeof *meta || meta->pc_descs > meta->scopes ||
        meta->scopes > meta->relocations || meta->relocations > meta->handlers ||
        meta->handlers > meta->oop_maps || meta->oop_maps > meta->size)
        js_corrupt(error, "its tables are out of order");
    if (meta->frame_size < 0 || meta->frame_size > HS_MAX_FRAME_SIZE || meta->frame_size % JS_WORD)
        js_corrupt(error, "its frame has the size %d", meta->frame_size);
    const struct hs_aot_record *next = record + 1;
    if (next < &g_array_index(library->records, struct hs_aot_record, library->records->len) &&
        meta->code_size > next->code - record->code)
        js_corrupt(error, "its code runs into the next");
    return address;
}

/* Returns the AOTCompiledMethod of CODE, or 0 if the VM has not published that method. */
static uint64_t published_record(const struct hs_vm *vm, const struct hs_code *code,
                                 js_error **error)
{
    enum { TABLE_AFTER_HEAP = 32, ROW_SIZE = 2 * JS_WORD }; /* neither is exported */
    uint64_t table = js_read_word(
        vm->target,
        code->library->heap + hs_sizeof(vm, HS_SIZEOF_CODE_HEAP, error) + TABLE_AFTER_HEAP, error);
    uint64_t record = js_read_word(vm->target, table + (uint64_t)code->model.id * ROW_SIZE, error);
    if (record && hs_get(vm, record, HS_BLOB_CODE_BEGIN, error) != code->model.start)
        js_corrupt(error, "the JVM's record of it is of other code");
    return record;
}

static void find_method(struct hs_vm *vm, struct hs_code *code, const struct hs_aot_name *name,
                        js_error **error)
{
    if (!code->library->heap) {
        code->method = hs_method_of_name(vm, name);
        code->model.is_in_file = true;
        return;
    }
    uint64_t record = published_record(vm, code, error);
    if (record)
        code->method = hs_method(vm, hs_get(vm, record, HS_NMETHOD_METHOD, error), error);
    uint64_t state = hs_section_address(code->library, HS_STATES,
                                        (uint64_t)code->model.id * JS_WORD, JS_WORD, error);
    code->model.is_not_entrant = js_read_word(vm->target, state, error);
}

static void read_method(struct hs_vm *vm, struct hs_code *code, const struct aot_metadata *meta,
                        uint64_t address, js_error **error)
{
    struct js_code *model = &code->model;
    if (!is_in_code(meta, meta->entry) || !is_in_code(meta, meta->verified_entry) ||
        !is_in_code(meta, meta->exception_handler) || !is_in_code(meta, meta->deopt_handler) ||
        !is_in_code(meta, meta->call_stubs)) {
        js_corrupt(error, "one of its entries is outside its code");
        return;
    }
    code->kind = HS_COMPILED;
    model->kind = JITSCOPE_FRAME_COMPILED;
    model->compiler = "aot";
    model->method = &code->method->model;
    model->name = model->method->full_name;
    model->stubs_start = model->start + meta->call_stubs;
    model->stubs_end = model->end;
    code->entry = model->start + meta->entry;
    code->verified_entry = model->start + meta->verified_entry;
    code->exception_handler = model->start + meta->exception_handler;
    code->deopt_handlers[0] = model->start + meta->deopt_handler;
    code->original_pc_offset = meta->original_pc;
    code->pc_descs = (struct js_range){address + meta->pc_descs, address + meta->scopes};
    code->scopes = (struct js_range){address + meta->scopes, address + meta->relocations};
    code->handlers = (struct js_range){address + meta->handlers, address + meta->oop_maps};
    hs_check_jvmci_frame(vm, code);
}

static void read_code(struct hs_vm *vm, const struct hs_aot_record *record, struct hs_code *code,
                      js_error **error)
{
    struct aot_metadata meta;
    struct hs_aot_name name;
    uint64_t address = read_metadata(vm, code->library, record, &meta, error);
    uint64_t size = (uint64_t)record->slot_count * JS_WORD;
    uint64_t slots =
        size ? hs_section_address(code->library, HS_SCOPE_SLOTS, record->first_slot, size, error)
             : 0;
    if (!hs_library_name(vm, code->library, record->name, &name, error))
        return;
    code->model.end = code->model.start + meta.code_size;
    code->model.name = name.class;
    code->model.id = (int)record->id;
    code->model.frame_size = meta.frame_size;
    code->model.frame_rule = meta.frame_size ? JS_FIXED_FRAME : JS_NO_RULE;
    code->oop_maps = meta.oop_maps < meta.size ? address + meta.oop_maps : 0;
    code->oops = code->metadata = (struct js_range){slots, slots + size};
    if (!name.method)
        return;
    find_method(vm, code, &name, error);
    code->kind = HS_DEAD;
    if (code->method)
        read_method(vm, code, &meta, address, error);
}

static struct hs_code *new_stub(struct hs_vm *vm, const struct hs_library *library, uint64_t start)
{
    struct hs_code *code = hs_new(vm, struct hs_code, 1);
    code->library = library;
    code->is_jvmci = true;
    code->kind = HS_OTHER_STUB;
    code->model.kind = JITSCOPE_FRAME_STUB;
    code->model.start = code->blob = start;
    return code;
}

static const struct hs_code *nth_code(struct hs_vm *vm, const struct hs_library *library,
                                      size_t index, js_error **error)
{
    const struct hs_aot_record *record =
        &g_array_index(library->records, struct hs_aot_record, index);
    uint64_t start = library->range.start + record->code;
    struct hs_code *code = hs_cache_lookup(hs_caches(vm)->blobs, start);
    if (code)
        return code;
    code = new_stub(vm, library, start);
    read_code(vm, record, code, error);
    js_error_prefix(error, "the AOT code at 0x%" PRIx64, start);
    return hs_cache_insert(hs_caches(vm)->blobs, start, code, error);
}

/*
 * The text section ends with a jump for each VM function that the library calls. No record
 * describes these jumps, so they become one stub after the LAST method.
 */
static const struct hs_code *trailing_jumps(struct hs_vm *vm, const struct hs_library *library,
                                            const struct hs_code *last, js_error **error)
{
    uint64_t start = last->model.end + 1;
    struct hs_code *code = hs_cache_lookup(hs_caches(vm)->blobs, start);
    if (code)
        return code;
    code = new_stub(vm, library, start);
    code->model.name = "AOT jumps into the JVM";
    code->model.end = MAX(library->range.end, start);
    code->model.frame_size = -1;
    return hs_cache_insert(hs_caches(vm)->blobs, start, code, error);
}

const struct hs_code *hs_aot_code_at(struct hs_vm *vm, struct hs_library *library, uint64_t pc,
                                     js_error **error)
{
    const GArray *records = hs_library_records(vm, library, error);
    size_t after = 0;
    for (size_t high = records ? records->len : 0; after < high;) {
        size_t middle = (after + high) / 2;
        if (g_array_index(records, struct hs_aot_record, middle).code <= pc - library->range.start)
            after = middle + 1;
        else
            high = middle;
    }
    const struct hs_code *code = after ? nth_code(vm, library, after - 1, error) : nullptr;
    return code && pc > code->model.end && after == records->len
               ? trailing_jumps(vm, library, code, error)
               : code;
}

/*
 * Damage is an error if the target is the library's file, since there is nothing else to show. In a
 * JVM, which has other code, damaged methods are only counted in SKIPPED.
 */
void hs_list_aot_code(struct hs_vm *vm, struct hs_library *library, GPtrArray *codes,
                      size_t *skipped, js_error **error)
{
    g_autoptr(js_error) unreadable = nullptr;
    const GArray *records = hs_library_records(vm, library, &unreadable);
    if (unreadable) {
        js_target_warn(vm->target, "%s", unreadable->message);
        ++*skipped;
    }
    for (guint i = 0; records && i < records->len && !*error; i++) {
        g_autoptr(js_error) damage = nullptr;
        const struct hs_code *code = nth_code(vm, library, i, library->heap ? &damage : error);
        *skipped += damage != nullptr;
        if (code && code->kind != HS_DEAD)
            g_ptr_array_add(codes, (gpointer)code);
        if (code && i + 1 == records->len)
            g_ptr_array_add(codes, (gpointer)trailing_jumps(vm, library, code, error));
    }
}
