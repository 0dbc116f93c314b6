#include "hotspot/blob.h"

#include "hotspot/graal/jvmci.h"
#include "hotspot/graal/truffle.h"

constexpr int MAX_TABLE_SIZE = 1 << 28;

static enum hs_code_kind kind_from_name(const char *name)
{
    static const struct {
        const char *prefix;
        enum hs_code_kind kind;
    } kinds[] = {
        {"nmethod", HS_COMPILED},
        {"native nmethod", HS_NATIVE_WRAPPER},
        {"Interpreter", HS_INTERPRETER_CODE},
        {"MethodHandles adapters", HS_METHOD_HANDLE_ADAPTERS},
        {"I2C/C2I adapters", HS_CALL_ADAPTERS},
        {"StubRoutines", HS_STUB_ROUTINES},
        {"DeoptimizationBlob", HS_DEOPTIMIZER},
        {"UncommonTrapBlob", HS_DEOPTIMIZER},
        {"ExceptionBlob", HS_EXCEPTION_BLOB},
        {"upcall_stub", HS_UPCALL},
        {"vtable chunks", HS_DISPATCH_STUBS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_has_prefix(name, kinds[i].prefix))
            return kinds[i].kind;
    }
    return HS_OTHER_STUB;
}

struct blob_reader {
    struct hs_vm *vm;
    uint64_t blob;
    js_error **error;
};

static uint64_t get(const struct blob_reader *reader, enum hs_field_id id)
{
    return hs_get(reader->vm, reader->blob, id, reader->error);
}

static uint64_t address_in_blob(const struct blob_reader *reader, enum hs_field_id offset)
{
    return reader->blob + get(reader, offset);
}

static uint64_t address_or_offset(const struct blob_reader *reader, enum hs_field_id address,
                                  enum hs_field_id offset)
{
    return hs_has(reader->vm, address) ? get(reader, address) : address_in_blob(reader, offset);
}

static struct js_range table_range(const struct blob_reader *reader, uint64_t start, uint64_t end)
{
    if (end - start > MAX_TABLE_SIZE)
        js_corrupt(reader->error, "its tables are out of order");
    return (struct js_range){start, end};
}

static void find_debug_info_in_blob(const struct blob_reader *reader, struct hs_code *code)
{
    uint64_t scopes = address_or_offset(reader, HS_NMETHOD_SCOPES_BEGIN, HS_NMETHOD_SCOPES);
    uint64_t pcs = address_in_blob(reader, HS_NMETHOD_PCS);
    uint64_t metadata = address_in_blob(reader, HS_NMETHOD_METADATA);
    code->oops = table_range(reader, address_in_blob(reader, HS_NMETHOD_OOPS), metadata);
    code->metadata = table_range(reader, metadata, scopes);
    code->scopes = table_range(reader, scopes, pcs);
    code->pc_descs = table_range(reader, pcs, address_in_blob(reader, HS_NMETHOD_DEPENDENCIES));
    uint64_t null_checks = address_in_blob(reader, HS_NMETHOD_NULL_TABLE);
    code->dependencies =
        table_range(reader, code->pc_descs.end, address_in_blob(reader, HS_NMETHOD_HANDLER_TABLE));
    code->handlers =
        table_range(reader, address_in_blob(reader, HS_NMETHOD_HANDLER_TABLE), null_checks);
    code->null_checks = table_range(reader, null_checks, address_in_blob(reader, HS_NMETHOD_END));
}

static void find_debug_info_in_c_heap(const struct blob_reader *reader, struct hs_code *code)
{
    uint64_t data = get(reader, HS_NMETHOD_IMMUTABLE_DATA);
    uint64_t pcs = data + get(reader, HS_NMETHOD_PCS);
    uint64_t scopes = data + get(reader, HS_NMETHOD_SCOPES);
    uint64_t oops = address_in_blob(reader, HS_BLOB_DATA_OFFSET);
    uint64_t end = address_in_blob(reader, HS_BLOB_SIZE);
    uint64_t handlers = data + get(reader, HS_NMETHOD_HANDLER_TABLE);
    code->null_checks = table_range(reader, data + get(reader, HS_NMETHOD_NULL_TABLE), handlers);
    code->dependencies = table_range(reader, data, code->null_checks.start);
    code->handlers = table_range(reader, handlers, pcs);
    code->pc_descs = table_range(reader, pcs, scopes);
    /* From JDK 26 on, a reference count follows the scopes. */
    bool has_ref_count = hs_has(reader->vm, HS_NMETHOD_IMMUTABLE_COUNT);
    code->scopes = table_range(
        reader, scopes,
        data + get(reader, has_ref_count ? HS_NMETHOD_IMMUTABLE_COUNT : HS_NMETHOD_IMMUTABLE_SIZE));
    code->oops = table_range(reader, oops, end);
    if (hs_has(reader->vm, HS_NMETHOD_METADATA)) {
        code->metadata = table_range(reader, oops + get(reader, HS_NMETHOD_METADATA), end);
    } else {
        uint64_t mutable_data = get(reader, HS_BLOB_MUTABLE_DATA);
        code->metadata = table_range(reader, mutable_data + get(reader, HS_BLOB_RELOCATION_SIZE),
                                     mutable_data + get(reader, HS_BLOB_MUTABLE_SIZE));
    }
}

static void find_handlers(const struct blob_reader *reader, struct hs_code *code)
{
    struct hs_vm *vm = reader->vm;
    struct js_code *model = &code->model;
    /*
     * From JDK 26 on, the deopt handler is a call followed by a jump back to that call. The
     * handler's entry point is the jump.
     */
    if (hs_has(vm, HS_NMETHOD_DEOPT_ENTRY)) {
        code->deopt_handlers[0] = address_in_blob(reader, HS_NMETHOD_DEOPT_ENTRY);
        code->deopt_call = code->deopt_handlers[0] - vm->cpu->direct_call_size;
    } else {
        code->deopt_handlers[0] =
            address_or_offset(reader, HS_NMETHOD_DEOPT, HS_NMETHOD_DEOPT_OFFSET);
    }
    if (hs_has(vm, HS_NMETHOD_DEOPT_MH) || hs_has(vm, HS_NMETHOD_DEOPT_MH_OFFSET))
        code->deopt_handlers[1] =
            address_or_offset(reader, HS_NMETHOD_DEOPT_MH, HS_NMETHOD_DEOPT_MH_OFFSET);
    /* From JDK 26 on, C2's code has no exception handler (JDK-8365047, redone as JDK-8371458). */
    int64_t exception =
        hs_get_signed(vm, reader->blob, HS_NMETHOD_EXCEPTION_HANDLER, reader->error);
    code->exception_handler = exception < 0 ? model->end : reader->blob + exception;
    /* The handlers follow the call stubs, except in JVMCI code. */
    uint64_t deopt = code->deopt_call ? code->deopt_call : code->deopt_handlers[0];
    uint64_t handlers = code->is_jvmci ? model->end : MIN(code->exception_handler, deopt);
    model->stubs_start = CLAMP(address_in_blob(reader, HS_NMETHOD_STUBS), model->start, model->end);
    model->stubs_end = CLAMP(handlers, model->stubs_start, model->end);
}

/*
 * A method that takes value objects may extend the stack to unpack them. Its prologue then stores
 * the real size of the frame: see MacroAssembler::remove_frame. The nmethod's flag for this is not
 * exported, so we search the prologue for the store.
 */
static void check_stack_repair(const struct hs_vm *vm, struct hs_code *code)
{
    uint64_t entry = code->model.is_osr ? code->osr_entry : code->verified_entry;
    code->needs_stack_repair =
        JS_DECODE(vm->target, prologue_stores_constant, entry, hs_stack_repair_offset(code));
    if (code->needs_stack_repair)
        code->model.frame_rule = JS_NO_RULE;
}

static void read_compiled(const struct blob_reader *reader, struct hs_code *code)
{
    struct hs_vm *vm = reader->vm;
    bool is_top_tier =
        (int64_t)get(reader, HS_NMETHOD_LEVEL) == hs_constant(vm, HS_TOP_TIER, reader->error);
    code->is_jvmci = is_top_tier && hs_is_jvmci_nmethod(vm, reader->blob, reader->error);
    const char *top_compiler = code->is_jvmci ? "graal" : "c2";
    code->model.compiler = is_top_tier ? top_compiler : "c1";
    code->original_pc_offset =
        hs_get_signed(vm, reader->blob, HS_NMETHOD_ORIGINAL_PC, reader->error);
    code->model.is_osr =
        (int32_t)get(reader, HS_NMETHOD_ENTRY_BCI) != hs_constant(vm, HS_ENTRY_BCI, reader->error);
    code->osr_entry = code->model.is_osr ? get(reader, HS_NMETHOD_OSR_ENTRY) : 0;
    find_handlers(reader, code);
    if (vm->flags.passes_fields)
        check_stack_repair(vm, code);
    if (hs_has(vm, HS_NMETHOD_IMMUTABLE_DATA))
        find_debug_info_in_c_heap(reader, code);
    else
        find_debug_info_in_blob(reader, code);
    if (code->is_jvmci && !*reader->error) {
        hs_read_jvmci_data(vm, code);
        hs_check_jvmci_frame(vm, code);
        hs_name_guest_code(vm, code);
    }
}

static void read_nmethod(const struct blob_reader *reader, struct hs_code *code)
{
    struct hs_vm *vm = reader->vm;
    uint64_t method = get(reader, HS_NMETHOD_METHOD);
    if (!method || (int8_t)get(reader, HS_NMETHOD_STATE) >= vm->layout.rules.first_dead_state) {
        code->kind = HS_DEAD;
        return;
    }
    code->method = hs_method(vm, method, reader->error);
    if (!code->method)
        return;
    code->model.kind = JITSCOPE_FRAME_COMPILED;
    code->model.method = &code->method->model;
    code->model.name = code->method->model.full_name;
    code->model.is_not_entrant = (int8_t)get(reader, HS_NMETHOD_STATE) > 0;
    code->is_unfinished = (int8_t)get(reader, HS_NMETHOD_STATE) < 0;
    code->model.id = (int)get(reader, HS_NMETHOD_ID);
    code->entry = hs_has(vm, HS_NMETHOD_ENTRY)
                      ? get(reader, HS_NMETHOD_ENTRY)
                      : code->model.start + get(reader, HS_NMETHOD_ENTRY_OFFSET);
    code->verified_entry = hs_has(vm, HS_NMETHOD_VERIFIED_ENTRY)
                               ? get(reader, HS_NMETHOD_VERIFIED_ENTRY)
                               : code->model.start + get(reader, HS_NMETHOD_VERIFIED_ENTRY_OFFSET);
    if (code->kind == HS_COMPILED)
        read_compiled(reader, code);
}

void hs_add_blob_range(const struct hs_vm *vm, uint64_t blob, GArray *ranges)
{
    uint64_t block_size = vm->layout.sizes[HS_SIZEOF_HEAP_BLOCK].offset;
    js_add_range(ranges, blob - block_size,
                 block_size + vm->layout.sizes[HS_SIZEOF_NMETHOD].offset);
}

static bool is_nmethod_name(const char *name)
{
    return name && g_str_has_suffix(name, "nmethod");
}

bool hs_is_nmethod(const struct hs_vm *vm, uint64_t blob, js_error **error)
{
    return is_nmethod_name(
        js_peek_string(vm->target, hs_get(vm, blob, HS_BLOB_NAME, error), error));
}

uint64_t hs_blob_identity(const struct hs_vm *vm, uint64_t blob, bool is_method, js_error **error)
{
    uint64_t size = hs_get(vm, blob, HS_BLOB_SIZE, error);
    return size << 32 ^ hs_get(vm, blob, HS_BLOB_NAME, error) ^
           (is_method ? hs_get(vm, blob, HS_NMETHOD_ID, error) << 16 ^
                            hs_get(vm, blob, HS_NMETHOD_METHOD, error)
                      : 0);
}

static void read_blob(const struct blob_reader *reader, struct hs_code *code)
{
    struct hs_vm *vm = reader->vm;
    const char *name = js_peek_string(vm->target, get(reader, HS_BLOB_NAME), reader->error);
    if (!name)
        return;
    code->blob = reader->blob;
    code->identity = hs_blob_identity(vm, code->blob, is_nmethod_name(name), reader->error);
    code->model.name = js_arena_string(&vm->runtime.epoch->arena, name);
    code->kind = kind_from_name(code->model.name);
    code->is_jvmci = hs_is_jvmci_stub(code->model.name);
    code->oop_maps = get(reader, HS_BLOB_OOP_MAPS);
    code->model.kind =
        code->kind == HS_INTERPRETER_CODE ? JITSCOPE_FRAME_INTERPRETED : JITSCOPE_FRAME_STUB;
    code->model.start = address_or_offset(reader, HS_BLOB_CODE_BEGIN, HS_BLOB_CODE_OFFSET);
    code->model.end = address_or_offset(reader, HS_BLOB_CODE_END, HS_BLOB_DATA_OFFSET);
    code->model.frame_size = JS_WORD * (int64_t)(int32_t)get(reader, HS_BLOB_FRAME_WORDS);
    if (code->model.start < code->blob || code->model.end < code->model.start ||
        code->model.end > address_in_blob(reader, HS_BLOB_SIZE) ||
        code->model.frame_size > HS_MAX_FRAME_SIZE)
        js_corrupt(reader->error, "its header is damaged");
    if (code->kind == HS_INTERPRETER_CODE)
        code->model.frame_rule = JS_INTERPRETER_FRAME;
    else if (code->model.frame_size > 0 && code->kind != HS_DEOPTIMIZER)
        code->model.frame_rule = JS_FIXED_FRAME;
    if (code->kind == HS_COMPILED || code->kind == HS_NATIVE_WRAPPER)
        read_nmethod(reader, code);
}

const struct hs_code *hs_blob(struct hs_vm *vm, uint64_t blob, js_error **error)
{
    if (*error)
        return nullptr;
    struct hs_code *code = hs_cache_lookup(hs_caches(vm)->blobs, blob);
    if (code)
        return code;
    code = hs_new(vm, struct hs_code, 1);
    read_blob(&(struct blob_reader){vm, blob, error}, code);
    js_error_prefix(error, "the code at 0x%" PRIx64, blob);
    /*
     * Do not cache a dead or unfinished nmethod. Its state can change while the JVM runs, and
     * revalidation would not notice, since the identity stays the same.
     */
    if (!*error && (code->kind == HS_DEAD || code->is_unfinished))
        return code;
    return hs_cache_insert(hs_caches(vm)->blobs, blob, code, error);
}
