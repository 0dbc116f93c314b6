#include "hotspot/graal/jvmci.h"

#include "hotspot/gc/heap.h"
#include "hotspot/site.h"
#include "java/names.h"
#include "java/object.h"

constexpr int COMPILER_C2 = 2;
constexpr int COMPILER_JVMCI = 3;
constexpr int MAX_NAME = JS_PAGE_SIZE;

bool hs_is_jvmci_nmethod(const struct hs_vm *vm, uint64_t blob, js_error **error)
{
    uint8_t compiler = hs_has(vm, HS_BLOB_COMPILER) ? hs_get(vm, blob, HS_BLOB_COMPILER, error) : 0;
    return compiler == COMPILER_JVMCI || (compiler != COMPILER_C2 && vm->flags.graal);
}

/* Up to JDK 12 the name is only in the InstalledCode object. */
static const char *name_in_heap(struct hs_vm *vm, uint64_t blob, js_error **error)
{
    struct js_runtime *runtime = &vm->runtime;
    uint64_t object =
        hs_resolve_handle(runtime, hs_get(vm, blob, HS_JVMCI_INSTALLED_CODE, error), error);
    struct js_object installed;
    if (!object || !js_object_open(runtime, js_reference(object), &installed, error) ||
        !js_object_as(&installed, "jdk.vm.ci.code.InstalledCode"))
        return nullptr;
    return js_string_of(runtime, js_object_field(&installed, "name"), MAX_NAME, "...");
}

static struct js_range find_jvmci_data(const struct hs_vm *vm, uint64_t blob, js_error **error)
{
    if (hs_has(vm, HS_JVMCI_DATA) && hs_has(vm, HS_NMETHOD_IMMUTABLE_DATA))
        return (struct js_range){blob + hs_get(vm, blob, HS_BLOB_DATA_OFFSET, error) +
                                     hs_get(vm, blob, HS_JVMCI_DATA, error),
                                 blob + hs_get(vm, blob, HS_BLOB_SIZE, error)};
    if (hs_has(vm, HS_JVMCI_DATA))
        return (struct js_range){blob + hs_get(vm, blob, HS_JVMCI_DATA, error),
                                 blob + hs_get(vm, blob, HS_NMETHOD_END, error)};
    uint64_t data = hs_get(vm, blob, HS_BLOB_MUTABLE_DATA, error);
    return (struct js_range){data + hs_get(vm, blob, HS_BLOB_RELOCATION_SIZE, error) +
                                 hs_get(vm, blob, HS_JVMCI_METADATA_SIZE, error),
                             data + hs_get(vm, blob, HS_BLOB_MUTABLE_SIZE, error)};
}

/*
 * JVMCINMethodData ends with the name, if there is one, padded to a word. Returns the string at
 * OFFSET only if it fills the rest of DATA in that way.
 */
static const char *name_at(struct hs_vm *vm, struct js_range data, uint64_t offset)
{
    g_autoptr(js_error) error = nullptr;
    uint64_t start = data.start + offset;
    const char *bytes = start < data.end ? js_peek_string(vm->target, start, &error) : nullptr;
    if (!bytes || data.end - (start + strlen(bytes) + 1) >= JS_WORD)
        return nullptr;
    return js_arena_take(&vm->runtime.epoch->arena, js_from_modified_utf8(bytes));
}

/*
 * Entry barriers made the header of JVMCINMethodData longer. GraalVM has them on JDK 17, so the
 * release does not tell which header is in use, and the short one is tried first. A long header
 * cannot pass for a short one:
 * - If it has a name, the pointer at SHORT_HEADER is too short a string to fill the data.
 * - If it has none, its first byte is 0, whereas a short header starts with a nonzero index.
 */
static void read_data(struct hs_vm *vm, struct hs_code *code, js_error **error)
{
    enum { SHORT_HEADER = 16, LONG_HEADER = 24, BARRIER_OFFSET = 8 };
    struct js_range data = find_jvmci_data(vm, code->blob, error);
    if (*error || data.end <= data.start + SHORT_HEADER)
        return;
    if (vm->layout.rules.jvmci_header_may_be_short &&
        (data.end > data.start + LONG_HEADER || js_read_u8(vm->target, data.start, error)))
        code->model.installed_name = name_at(vm, data, SHORT_HEADER);
    if (code->model.installed_name)
        return;
    code->model.installed_name = name_at(vm, data, LONG_HEADER);
    int32_t barrier = js_read_i32(vm->target, data.start + BARRIER_OFFSET, error);
    if (barrier > 0 && !vm->layout.rules.jvmci_header_may_be_short)
        code->entry_barrier = code->model.start + barrier;
}

void hs_read_jvmci_data(struct hs_vm *vm, struct hs_code *code)
{
    g_autoptr(js_error) ignored = nullptr; /* the code matters more than its name */
    if (hs_has(vm, HS_JVMCI_INSTALLED_CODE))
        code->model.installed_name = name_in_heap(vm, code->blob, &ignored);
    else
        read_data(vm, code, &ignored);
}

/*
 * The VM never walks the frame of a method that has no safepoint, so Graal treats the caller's
 * frame pointer as one more variable. JDK 11's Graal may then build no frame at all, and still
 * record a frame size of two words.
 */
void hs_check_jvmci_frame(const struct hs_vm *vm, struct hs_code *code)
{
    code->may_not_save_fp = !hs_has_sites(vm, code);
    if (!code->may_not_save_fp)
        return;
    code->model.frame_rule = JS_NO_RULE;
    uint64_t body_end = CLAMP(code->exception_handler, code->verified_entry, code->model.end);
    if (code->model.frame_size == 2 * JS_WORD &&
        !JS_DECODE(vm->target, may_build_frame, code->verified_entry, body_end))
        code->model.frame_size = JS_WORD;
}
