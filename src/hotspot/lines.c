#include "hotspot/lines.h"

#include "hotspot/class.h"
#include "hotspot/gc/heap.h"
#include "java/class_files.h"
#include "java/object.h"
#include "java/smap.h"

/* The path of the JAR or directory that KLASS was loaded from, or nullptr. */
static const char *code_source_path(struct hs_vm *vm, uint64_t klass)
{
    struct js_runtime *runtime = &vm->runtime;
    g_autoptr(js_error) error = nullptr;
    struct js_object mirror;
    if (!js_object_open(runtime, js_reference(hs_mirror_of(vm, klass, &error)), &mirror, &error))
        return nullptr;
    const struct hs_class *class = (const struct hs_class *)mirror.class;
    const struct js_field *field =
        hs_class_field(class, "protectionDomain") ?: hs_class_field(class, "protection_domain");
    if (!field)
        return nullptr;
    struct jitscope_value domain = js_load(runtime, mirror.address + field->offset, "L");
    struct jitscope_value url =
        js_field_of(runtime, js_field_of(runtime, domain, "codesource"), "location");
    return js_string_of(runtime, js_field_of(runtime, url, "path"), JS_PAGE_SIZE, "");
}

/*
 * The source map is in the SourceDebugExtension attribute. The VM discards that attribute unless a
 * JVMTI agent has asked for it, so it must come from the class file.
 */
static const struct js_class_file *find_class_file(struct hs_vm *vm, const struct js_method *method)
{
    const char *location = code_source_path(vm, method->holder);
    if (!location)
        return nullptr;
    if (!vm->class_files)
        vm->class_files = js_class_files_create(vm->target);
    const struct js_class_file *file =
        js_class_files_find(vm->class_files, location, method->class_name);
    return file && js_class_file_has_lines_of(file, method) ? file : nullptr;
}

/*
 * The fallback if there is no class file. kotlinc declares a marker variable $i$f$NAME over each
 * copy of an inline function, and $i$a$NAME over each lambda that is passed to one.
 */
static bool is_marked_as_inlined(const struct js_method_body *body, unsigned bci)
{
    const struct js_declared_local *innermost = nullptr;
    for (size_t i = 0; i < body->local_count; i++) {
        const struct js_declared_local *local = &body->locals[i];
        if (g_str_has_prefix(local->name, "$i$") && bci - local->start_bci < local->length &&
            (!innermost || local->length < innermost->length))
            innermost = local;
    }
    return innermost && g_str_has_prefix(innermost->name, "$i$f$");
}

/* An inline function's own body has the marker variable too, but its lines are real. */
static bool is_inline_function(const struct js_method *method)
{
    for (size_t i = 0; i < method->body->local_count; i++) {
        const char *name = method->body->locals[i].name;
        if (g_str_has_prefix(name, "$i$f$") && strcmp(name + strlen("$i$f$"), method->name) == 0)
            return true;
    }
    return false;
}

void hs_map_lines(struct hs_vm *vm, const struct hs_method *read_only)
{
    struct hs_method *method = (struct hs_method *)read_only;
    struct js_method *model = &method->model;
    if (method->has_mapped_lines)
        return;
    method->has_mapped_lines = true;
    if (!model->line_count || !model->source_file || !g_str_has_suffix(model->source_file, ".kt"))
        return;
    g_autoptr(js_error) ignored = nullptr;
    const struct js_class_file *file = find_class_file(vm, model);
    bool has_markers =
        !file && hs_method_load_body(vm, method, &ignored) && !is_inline_function(model);
    struct js_line *lines = (struct js_line *)model->lines;
    for (struct js_line *each = lines; each < lines + model->line_count; each++) {
        if (file && file->smap)
            each->line = js_smap_call_site_line(file->smap, each->line);
        else if (has_markers && is_marked_as_inlined(model->body, each->bci))
            each->line = 0;
    }
}
