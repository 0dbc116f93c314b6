/*
 * Annotates a blob with its entry points, oop maps, exception handlers, relocations and
 * dependencies. The decoding of dependencies mirrors code/dependencies.cpp.
 */
#include "hotspot/code_cache.h"
#include "hotspot/explain.h"
#include "hotspot/gc/heap.h"
#include "hotspot/handlers.h"
#include "hotspot/interpreter.h"
#include "hotspot/relocation.h"
#include "hotspot/site.h"
#include "hotspot/stream.h"
#include "target/module.h"

struct explainer {
    struct hs_vm *vm;
    const struct hs_code *code;
    GArray *notes;
    js_error **error;
    GArray *facts;
};

#define NOTE(explainer, kind, address, ...)                                                        \
    js_note(&(explainer)->vm->runtime, (explainer)->notes, JITSCOPE_NOTE_##kind, address,          \
            g_strdup_printf(__VA_ARGS__))

static uint64_t get(const struct explainer *explainer, enum hs_field_id id)
{
    return hs_get(explainer->vm, explainer->code->blob, id, explainer->error);
}

static void note_entry(const struct explainer *explainer, uint64_t pc, const char *name)
{
    if (pc >= explainer->code->model.start && pc < explainer->code->model.end)
        NOTE(explainer, ENTRY, pc, "%s", name);
}

static void note_header(const struct explainer *explainer)
{
    const struct hs_code *code = explainer->code;
    if (code->kind == HS_COMPILED)
        js_add_number_fact(explainer->facts, "tier", (int)get(explainer, HS_NMETHOD_LEVEL));
    if (code->model.is_osr)
        js_add_number_fact(explainer->facts, "osr bci", (int)get(explainer, HS_NMETHOD_ENTRY_BCI));
    uint64_t entry = code->model.is_osr ? code->osr_entry : code->verified_entry;
    int64_t complete =
        hs_get_signed(explainer->vm, code->blob, HS_BLOB_FRAME_COMPLETE, explainer->error);
    if (complete > 0) {
        js_add_text_fact(
            &explainer->vm->runtime, explainer->facts, "prologue",
            g_strdup_printf("0x%" PRIx64 " to 0x%" PRIx64, entry, code->model.start + complete));
        note_entry(explainer, code->model.start + complete, "end of the prologue");
    }
}

static void note_entries(const struct explainer *explainer)
{
    const struct hs_code *code = explainer->code;
    if (code->entry != code->verified_entry)
        note_entry(explainer, code->entry, "entry, which checks the receiver's class");
    note_entry(explainer, code->model.is_osr ? code->osr_entry : code->verified_entry,
               code->model.is_osr ? "on-stack replacement entry" : "verified entry");
    note_entry(explainer, code->exception_handler, "exception entry");
    note_entry(explainer, code->deopt_handlers[0], "deoptimization entry");
    note_entry(explainer, code->deopt_handlers[1], "deoptimization entry for method handle calls");
    if (code->entry_barrier)
        NOTE(explainer, MARK, code->entry_barrier, "entry barrier");
}

const char *hs_root_name(const struct hs_vm *vm, const struct hs_oop_map_value *root)
{
    static const char *const names[] = {[HS_OOP] = "reference",
                                        [HS_NARROW_OOP] = "compressed reference",
                                        [HS_DERIVED_OOP] = "derived pointer"};
    return root->kind == HS_SAVED_REGISTER ? vm->target->arch->register_names[root->saved_register]
                                           : names[root->kind];
}

static void note_oop_maps(const struct explainer *explainer)
{
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(struct hs_oop_map_value));
    hs_list_sites(&explainer->vm->runtime, &explainer->code->model, pcs, explainer->error);
    for (guint i = 0; i < pcs->len; i++) {
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        g_autoptr(GString) text = g_string_new(nullptr);
        hs_list_roots(explainer->vm, explainer->code, pc, g_array_set_size(roots, 0),
                      explainer->error);
        for (guint j = 0; j < roots->len; j++) {
            const struct hs_oop_map_value *root = &g_array_index(roots, struct hs_oop_map_value, j);
            g_autofree char *location =
                js_location_text(explainer->vm->target->arch, &root->location);
            g_string_append_printf(text, "%s%s in %s", j ? ", " : "",
                                   hs_root_name(explainer->vm, root), location);
        }
        NOTE(explainer, OOP_MAP, pc, "%s", roots->len ? text->str : "no references");
    }
}

static void note_handlers(const struct explainer *explainer)
{
    const struct hs_code *code = explainer->code;
    g_autoptr(GArray) handlers = g_array_new(false, false, sizeof(struct hs_handler));
    hs_list_handlers(explainer->vm, code, handlers, explainer->error);
    for (guint i = 0; i < handlers->len; i++) {
        const struct hs_handler *handler = &g_array_index(handlers, struct hs_handler, i);
        if (handler->is_null_check && handler->to == handler->from)
            NOTE(explainer, NULL_CHECK, handler->from, "a fault deoptimizes the frame");
        else if (handler->is_null_check)
            NOTE(explainer, NULL_CHECK, handler->from, "a fault goes on at 0x%" PRIx64,
                 handler->to);
        else if (handler->bci < 0)
            NOTE(explainer, HANDLER, handler->from, "any %sexception goes to 0x%" PRIx64,
                 code->is_jvmci ? "" : "other ", handler->to);
        else
            NOTE(explainer, HANDLER, handler->from, "the handler at bci %d is 0x%" PRIx64,
                 handler->bci, handler->to);
    }
}

static const char *callee_name(const struct explainer *explainer, uint64_t target)
{
    struct hs_vm *vm = explainer->vm;
    const struct js_code *own = &explainer->code->model;
    g_autoptr(js_error) ignored = nullptr;
    if (target >= own->stubs_start && target < own->stubs_end)
        return "the interpreter";
    const struct hs_code *callee =
        hs_owns(&vm->runtime, target) ? hs_code_at(vm, target, &ignored) : nullptr;
    struct js_module *module = callee ? nullptr : js_module_at(vm->target, target);
    const char *function = module ? js_module_function(vm->target, module, target) : nullptr;
    if (callee)
        return callee->model.name;
    return function ? function : "native code";
}

static void note_call(const struct explainer *explainer, uint64_t pc, const char *kind)
{
    uint64_t target;
    /* A far call starts by loading its target into a register. */
    if (JS_DECODE(explainer->vm->target, call_at, pc, &target)
            ? target
            : JS_DECODE(explainer->vm->target, immediate_at, pc, &target) == JS_WORD)
        NOTE(explainer, CALL, pc, "%s call to %s at 0x%" PRIx64, kind,
             callee_name(explainer, target), target);
}

static const char *object_name(struct hs_vm *vm, uint64_t bits, enum js_encoding encoding)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t address = hs_locate(&vm->runtime, bits, encoding, nullptr, &error);
    const struct js_class *class = address ? hs_class_of(&vm->runtime, address, &error) : nullptr;
    if (!class)
        return error ? js_arena_printf(&vm->runtime.epoch->arena, "<%s>", error->message) : "null";
    const struct js_class *mirrored = strcmp(class->name, "java.lang.Class") == 0
                                          ? hs_mirrored_class(&vm->runtime, address, &error)
                                          : nullptr;
    return js_arena_printf(&vm->runtime.epoch->arena, "%s@0x%" PRIx64 "%s%s", class->name, address,
                           mirrored ? " of " : "", mirrored ? mirrored->name : "");
}

static void note_embedded(const struct explainer *explainer, uint64_t pc, bool is_object)
{
    struct hs_vm *vm = explainer->vm;
    uint64_t bits;
    bool is_narrow = JS_DECODE(vm->target, immediate_at, pc, &bits) < JS_WORD;
    if (!bits)
        return; /* the constant is not resolved yet */
    const char *name =
        is_object
            ? object_name(vm, bits, is_narrow ? JS_FIELD_REFERENCE : JS_PLAIN)
            : hs_metadata_name(vm, is_narrow ? vm->klass_base + (bits << vm->klass_shift) : bits);
    if (name)
        NOTE(explainer, EMBEDDED, pc, "%s%s", is_object ? "object " : "", name);
}

static void note_relocations(const struct explainer *explainer)
{
    static const char *const calls[] = {[HS_RELOCATE_VIRTUAL_CALL] = "virtual",
                                        [HS_RELOCATE_OPT_VIRTUAL_CALL] = "bound virtual",
                                        [HS_RELOCATE_STATIC_CALL] = "static",
                                        [HS_RELOCATE_RUNTIME_CALL] = "runtime"};
    g_autoptr(GArray) relocations = g_array_new(false, false, sizeof(struct hs_relocation));
    hs_list_relocations(explainer->vm, explainer->code, relocations, explainer->error);
    for (guint i = 0; i < relocations->len; i++) {
        const struct hs_relocation *relocation =
            &g_array_index(relocations, struct hs_relocation, i);
        if (relocation->pc < explainer->code->model.start)
            continue; /* in the constants section, which precedes the code */
        if (relocation->type < G_N_ELEMENTS(calls) && calls[relocation->type])
            note_call(explainer, relocation->pc, calls[relocation->type]);
        else if (relocation->type == HS_RELOCATE_OOP || relocation->type == HS_RELOCATE_METADATA)
            note_embedded(explainer, relocation->pc, relocation->type == HS_RELOCATE_OOP);
        else if (relocation->type == HS_RELOCATE_POLL ||
                 relocation->type == HS_RELOCATE_RETURN_POLL)
            NOTE(explainer, MARK, relocation->pc, "%s poll",
                 relocation->type == HS_RELOCATE_POLL ? "safepoint" : "return");
    }
}

struct dependency {
    const char *claim;
    unsigned arguments;
    bool names_objects;
};

/* Returns nullptr if TAG is not a known Dependencies::DepType. */
static const struct dependency *dependency_for_tag(const struct hs_vm *vm, unsigned tag)
{
    static const struct dependency unchanged = {"is not redefined", 1, false};
    static const struct dependency leaf = {"has no subclass", 1, false};
    static const struct dependency no_subtype = {"has no concrete subclass", 1, false};
    static const struct dependency one_subtype = {"has one concrete subclass", 2, false};
    static const struct dependency two_subtypes = {"has two concrete subclasses", 3, false};
    static const struct dependency one_method = {"has one implementation of a method", 2, false};
    static const struct dependency one_resolved = {"has one implementation of a method", 4, false};
    static const struct dependency two_methods = {"has two implementations of a method", 3, false};
    static const struct dependency one_implementor = {"has one implementor", 2, false};
    static const struct dependency no_finalizer = {"has no subclass with a finalizer", 1, false};
    static const struct dependency same_target = {"keeps its target", 2, true};

    enum { KINDS = 16 };
    static const struct dependency *const older[KINDS] = {
        nullptr,     &unchanged,    &leaf,        &one_subtype,     &no_subtype,   &no_subtype,
        &one_method, &two_subtypes, &two_methods, &one_implementor, &no_finalizer, &same_target};
    static const struct dependency *const newer[KINDS] = {
        nullptr,       &unchanged,       &leaf,         &one_subtype, &one_method,
        &one_resolved, &one_implementor, &no_finalizer, &same_target};
    return (vm->layout.rules.has_old_dependencies ? older : newer)[tag % KINDS];
}

static const char *dependency_argument(const struct explainer *explainer, struct hs_stream *stream,
                                       bool is_object)
{
    struct js_range table = is_object ? explainer->code->oops : explainer->code->metadata;
    uint64_t slot = table.start + ((uint64_t)hs_stream_unsigned(stream) - 1) * JS_WORD;
    uint64_t value =
        hs_range_has(table, slot) ? js_read_word(explainer->vm->target, slot, explainer->error) : 0;
    const char *name = is_object ? object_name(explainer->vm, value, JS_PLAIN)
                                 : hs_metadata_name(explainer->vm, value);
    return name ? name : "nothing";
}

static void note_dependencies(const struct explainer *explainer)
{
    enum { CONTEXT_IS_IMPLIED = 16 };
    struct js_range range = explainer->code->dependencies;
    struct hs_stream stream = {explainer->vm, range.start, range.end, explainer->error};
    g_autoptr(js_error) unsupported = nullptr;
    if (explainer->vm->layout.rules.is_untested) {
        hs_fail_untested(explainer->vm, "the kinds of dependency", &unsupported);
        NOTE(explainer, ASSUMPTION, 0, "%s", unsupported->message);
        return;
    }
    for (unsigned tag; stream.at < stream.end && (tag = hs_stream_byte(&stream));) {
        const struct dependency *kind = dependency_for_tag(explainer->vm, tag);
        if (!kind) {
            NOTE(explainer, ASSUMPTION, 0, "one of the unknown kind %u, and perhaps more", tag);
            return;
        }
        g_autoptr(GString) text =
            g_string_new(tag & CONTEXT_IS_IMPLIED
                             ? "its own class"
                             : dependency_argument(explainer, &stream, kind->names_objects));
        g_string_append_printf(text, " %s", kind->claim);
        for (unsigned i = 1; i < kind->arguments; i++)
            g_string_append_printf(text, "%s %s", i == 1 ? ":" : ",",
                                   dependency_argument(explainer, &stream, kind->names_objects));
        NOTE(explainer, ASSUMPTION, 0, "%s", text->str);
    }
}

bool hs_explain_code(struct js_runtime *runtime, const struct js_code *code, GArray *facts,
                     GArray *notes, js_error **error)
{
    struct explainer explainer = {hs_vm_of(runtime), (const struct hs_code *)code, notes, error,
                                  facts};
    const GArray *codelets =
        explainer.code->kind == HS_INTERPRETER_CODE ? hs_codelets(explainer.vm, error) : nullptr;
    for (guint i = 0; codelets && i < codelets->len; i++) {
        const struct hs_codelet *codelet = &g_array_index(codelets, struct hs_codelet, i);
        NOTE(&explainer, ENTRY, codelet->range.start, "%s", codelet->name);
    }
    const struct hs_library *library = explainer.code->library;
    if (library)
        hs_note_aot_marks(explainer.vm, explainer.code, notes, error);
    if (!code->method)
        return !*error;
    note_entries(&explainer);
    note_handlers(&explainer);
    if (!code->is_in_file) /* only a JVM exports the numbering of its registers */
        note_oop_maps(&explainer);
    if (!library) {
        note_header(&explainer);
        note_relocations(&explainer);
        note_dependencies(&explainer);
    }
    return !*error;
}
