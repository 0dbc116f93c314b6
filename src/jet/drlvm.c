/*
 * Finds methods through DRLVM's own structures, whose offsets come from its DWARF. Mirrors
 * Method_Lookup_Table in vm/em/src/method_lookup.h, and CodeChunkInfo, Method and Class in cci.h,
 * class_member.h and Class.h of vm/vmcore/include.
 */
#include "java/names.h"
#include "jet/block.h"
#include "jet/drlvm_stubs.h"

enum {
    /* In the execution manager, libem.so. */
    MANAGER,
    MANAGER_TABLE,
    TABLE_ROWS,
    TABLE_LENGTH,
    CODE_START,
    CODE_SIZE,
    CODE_CHUNK,
    /* In the VM, libharmonyvm.so. */
    ENVIRONMENT,
    MANAGED_NULL,
    CHUNK_INFO,
    CHUNK_INFO_SIZE,
    CHUNK_METHOD,
    METHOD_NAME,
    METHOD_DESCRIPTOR,
    METHOD_ACCESS,
    METHOD_MAX_LOCALS,
    METHOD_CLASS,
    METHOD_BYTECODE,
    METHOD_BYTECODE_SIZE,
    METHOD_HANDLERS,
    METHOD_HANDLER_COUNT,
    METHOD_LINES,
    METHOD_LOCALS,
    CLASS_NAME,
    CLASS_FILE,
    STRING_LENGTH,
    STRING_BYTES,
    HANDLER_START,
    HANDLER_END,
    HANDLER_TARGET,
    HANDLER_TYPE,
    LINES_LENGTH,
    LINES_ROWS,
    LINE_START,
    LINE_NUMBER,
    LOCALS_LENGTH,
    LOCALS_ROWS,
    LOCAL_START,
    LOCAL_LENGTH,
    LOCAL_SLOT,
    LOCAL_NAME,
    LOCAL_TYPE,
    MEMBER_COUNT,
};

static const char *const names[MEMBER_COUNT][2] = {
    [MANAGER] = {nullptr, "emInstance"},
    [MANAGER_TABLE] = {"DrlEMImpl", "method_lookup_table"},
    [TABLE_ROWS] = {"Method_Lookup_Table", "_table"},
    [TABLE_LENGTH] = {"Method_Lookup_Table", "_next_free_entry"},
    [CODE_START] = {"Method_Code", "code_addr"},
    [CODE_SIZE] = {"Method_Code", "size"},
    [CODE_CHUNK] = {"Method_Code", "data"},
    [ENVIRONMENT] = {nullptr, "loader_env"},
    [MANAGED_NULL] = {"Global_Env", "managed_null"},
    [CHUNK_INFO] = {"CodeChunkInfo", "_jit_info_block"},
    [CHUNK_INFO_SIZE] = {"CodeChunkInfo", "_jit_info_block_size"},
    [CHUNK_METHOD] = {"CodeChunkInfo", "_method"},
    [METHOD_NAME] = {"Method", "_name"},
    [METHOD_DESCRIPTOR] = {"Method", "_descriptor"},
    [METHOD_ACCESS] = {"Method", "_access_flags"},
    [METHOD_MAX_LOCALS] = {"Method", "_max_locals"},
    [METHOD_CLASS] = {"Method", "_class"},
    [METHOD_BYTECODE] = {"Method", "_byte_codes"},
    [METHOD_BYTECODE_SIZE] = {"Method", "_byte_code_length"},
    [METHOD_HANDLERS] = {"Method", "_handlers"},
    [METHOD_HANDLER_COUNT] = {"Method", "_n_handlers"},
    [METHOD_LINES] = {"Method", "_line_number_table"},
    [METHOD_LOCALS] = {"Method", "_local_vars_table"},
    [CLASS_NAME] = {"Class", "m_name"},
    [CLASS_FILE] = {"Class", "m_src_file_name"},
    [STRING_LENGTH] = {"String", "len"},
    [STRING_BYTES] = {"String", "bytes"},
    [HANDLER_START] = {"Handler", "_start_pc"},
    [HANDLER_END] = {"Handler", "_end_pc"},
    [HANDLER_TARGET] = {"Handler", "_handler_pc"},
    [HANDLER_TYPE] = {"Handler", "_catch_type_index"},
    [LINES_LENGTH] = {"Line_Number_Table", "length"},
    [LINES_ROWS] = {"Line_Number_Table", "table"},
    [LINE_START] = {"Line_Number_Entry", "start_pc"},
    [LINE_NUMBER] = {"Line_Number_Entry", "line_number"},
    [LOCALS_LENGTH] = {"Local_Var_Table", "length"},
    [LOCALS_ROWS] = {"Local_Var_Table", "table"},
    [LOCAL_START] = {"Local_Var_Entry", "start_pc"},
    [LOCAL_LENGTH] = {"Local_Var_Entry", "length"},
    [LOCAL_SLOT] = {"Local_Var_Entry", "index"},
    [LOCAL_NAME] = {"Local_Var_Entry", "name"},
    [LOCAL_TYPE] = {"Local_Var_Entry", "type"},
};

struct drlvm {
    struct jet_finder finder;
    struct js_member members[MEMBER_COUNT];
    struct jet_stub_layout stubs;
};

struct reader {
    const struct drlvm *vm;
    js_error **error;
};

static uint64_t read_member(const struct reader *reader, uint64_t object, int member)
{
    return js_read_member(reader->vm->finder.target, object, &reader->vm->members[member],
                          reader->error);
}

static uint64_t member_address(const struct reader *reader, uint64_t object, int member)
{
    return object + reader->vm->members[member].offset;
}

/* Returns the address of element INDEX in an array of the structure that declares MEMBER. */
static uint64_t row_address(const struct reader *reader, uint64_t array, size_t index, int member)
{
    return array + index * reader->vm->members[member].type_size;
}

static bool list_methods(struct jet_finder *finder, GArray *entries, uint64_t *null_reference,
                         js_error **error)
{
    const struct reader *reader = &(struct reader){(struct drlvm *)finder, error};
    uint64_t manager = read_member(reader, 0, MANAGER);
    uint64_t environment = read_member(reader, 0, ENVIRONMENT);
    if (!manager || !environment) /* the VM is starting */
        return !*error;
    *null_reference = read_member(reader, environment, MANAGED_NULL);
    uint64_t table = member_address(reader, manager, MANAGER_TABLE);
    uint64_t rows = read_member(reader, table, TABLE_ROWS);
    uint64_t length = read_member(reader, table, TABLE_LENGTH);
    if (length > JET_MAX_METHODS)
        return js_corrupt(error, "it has more than %d entries", JET_MAX_METHODS);
    for (uint64_t i = 0; i < length; i++) {
        uint64_t code = js_read_word(finder->target, rows + i * JS_WORD, error);
        uint64_t start = read_member(reader, code, CODE_START);
        struct jet_entry entry = {start, start + read_member(reader, code, CODE_SIZE),
                                  read_member(reader, code, CODE_CHUNK)};
        if (*error)
            break;
        g_array_append_val(entries, entry);
    }
    return !*error;
}

static const char *read_name(const struct reader *reader, uint64_t object, int member)
{
    uint64_t string = read_member(reader, object, member);
    uint64_t length = read_member(reader, string, STRING_LENGTH);
    g_autofree char *text = g_malloc0(MIN(length, UINT16_MAX) + 1);
    js_read(reader->vm->finder.target, member_address(reader, string, STRING_BYTES), text,
            MIN(length, UINT16_MAX), reader->error);
    if (strlen(text) != length)
        js_corrupt(reader->error, "there is no name at 0x%" PRIx64, string);
    return js_arena_take(&reader->vm->finder.runtime->epoch->arena, js_from_modified_utf8(text));
}

static void read_handlers(const struct reader *reader, uint64_t method,
                          struct jet_metadata *metadata)
{
    metadata->handler_count = (uint16_t)read_member(reader, method, METHOD_HANDLER_COUNT);
    metadata->handlers = js_arena_new(&reader->vm->finder.runtime->epoch->arena,
                                      struct jitscope_jet_handler, metadata->handler_count);
    for (size_t i = 0; i < metadata->handler_count; i++) {
        uint64_t row =
            row_address(reader, read_member(reader, method, METHOD_HANDLERS), i, HANDLER_START);
        metadata->handlers[i] = (struct jitscope_jet_handler){
            read_member(reader, row, HANDLER_START), read_member(reader, row, HANDLER_END),
            read_member(reader, row, HANDLER_TARGET), read_member(reader, row, HANDLER_TYPE)};
    }
}

static void read_lines(const struct reader *reader, uint64_t table, struct jet_metadata *metadata)
{
    metadata->line_count = table ? (uint16_t)read_member(reader, table, LINES_LENGTH) : 0;
    metadata->lines = js_arena_new(&reader->vm->finder.runtime->epoch->arena, struct js_line,
                                   metadata->line_count);
    for (size_t i = 0; i < metadata->line_count; i++) {
        uint64_t row =
            row_address(reader, member_address(reader, table, LINES_ROWS), i, LINE_START);
        metadata->lines[i] = (struct js_line){(uint16_t)read_member(reader, row, LINE_START),
                                              (uint16_t)read_member(reader, row, LINE_NUMBER)};
    }
}

static void read_locals(const struct reader *reader, uint64_t table, struct jet_metadata *metadata)
{
    metadata->local_count = table ? (uint16_t)read_member(reader, table, LOCALS_LENGTH) : 0;
    metadata->locals = js_arena_new(&reader->vm->finder.runtime->epoch->arena,
                                    struct js_declared_local, metadata->local_count);
    for (size_t i = 0; i < metadata->local_count && !*reader->error; i++) {
        uint64_t row =
            row_address(reader, member_address(reader, table, LOCALS_ROWS), i, LOCAL_START);
        metadata->locals[i] = (struct js_declared_local){
            (uint16_t)read_member(reader, row, LOCAL_START),
            (uint16_t)read_member(reader, row, LOCAL_LENGTH),
            (uint16_t)read_member(reader, row, LOCAL_SLOT), read_name(reader, row, LOCAL_NAME),
            read_name(reader, row, LOCAL_TYPE)};
    }
}

static bool read_method(struct jet_finder *finder, const struct jet_entry *entry,
                        struct jet_metadata *metadata, js_error **error)
{
    const struct reader *reader = &(struct reader){(struct drlvm *)finder, error};
    uint64_t method = read_member(reader, entry->record, CHUNK_METHOD);
    uint64_t class = read_member(reader, method, METHOD_CLASS);
    *metadata = (struct jet_metadata){
        .info = read_member(reader, entry->record, CHUNK_INFO),
        .info_size = read_member(reader, entry->record, CHUNK_INFO_SIZE),
        .bytecode = read_member(reader, method, METHOD_BYTECODE),
        .bytecode_size = read_member(reader, method, METHOD_BYTECODE_SIZE),
        .holder = class,
        .class_name = read_name(reader, class, CLASS_NAME),
        .name = read_name(reader, method, METHOD_NAME),
        .descriptor = read_name(reader, method, METHOD_DESCRIPTOR),
        .source_file =
            read_member(reader, class, CLASS_FILE) ? read_name(reader, class, CLASS_FILE) : nullptr,
        .access = read_member(reader, method, METHOD_ACCESS),
        .max_locals = read_member(reader, method, METHOD_MAX_LOCALS),
    };
    if (!metadata->info)
        metadata->not_jet = "it has no info block";
    else if (js_read_i32(finder->target, metadata->info, error) != JET_MAGIC)
        metadata->not_jet =
            "another compiler made it, such as Jitrino.OPT (-Xem:jet turns that off)";
    if (metadata->not_jet)
        return !*error;
    read_handlers(reader, method, metadata);
    read_lines(reader, read_member(reader, method, METHOD_LINES), metadata);
    read_locals(reader, read_member(reader, method, METHOD_LOCALS), metadata);
    return !*error;
}

static bool leave_stub(struct jet_finder *finder, struct js_walk *walk, bool *is_entry,
                       js_error **error)
{
    return jet_leave_drlvm_stub(finder, &((struct drlvm *)finder)->stubs, walk, is_entry, error);
}

struct jet_finder *jet_open_drlvm(struct js_target *target, js_error **error)
{
    const struct js_module *core = js_find_module(target, JET_DRLVM_CORE, nullptr);
    if (!core)
        return nullptr;
    const struct js_module *manager = js_find_module(target, "/libem.so", nullptr);
    if (!manager) {
        js_fail(error, JITSCOPE_ERROR_NOT_READY,
                "the DRLVM in %s is still starting: it has not loaded libem.so",
                target->description);
        return nullptr;
    }
    g_autofree struct drlvm *vm = g_new0(struct drlvm, 1);
    vm->finder =
        (struct jet_finder){.list = list_methods, .read = read_method, .leave_stub = leave_stub};
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        vm->members[i] = (struct js_member){names[i][0], .name = names[i][1]};
    if (js_find_members(target, manager, vm->members, ENVIRONMENT, error) &&
        js_find_members(target, core, vm->members + ENVIRONMENT, MEMBER_COUNT - ENVIRONMENT, error))
        return &g_steal_pointer(&vm)->finder;
    js_error_prefix(error, "cannot read the DRLVM in %s", target->description);
    return nullptr;
}
