/* Says what is at an address: code, a thread or its stack, a library, or a Java object. */
#include "base/escape.h"
#include "target/module.h"
#include "text/code.h"
#include "text/explain.h"
#include "text/value_text.h"
#include "threads/thread_list.h"
#include "walk/frame_names.h"

static bool explain_code(GString *out, struct js_runtime *runtime, uint64_t address)
{
    if (!runtime->code->owns(runtime, address))
        return false;
    g_autoptr(js_error) error = nullptr;
    const struct js_code *code = runtime->code->code_at(runtime, address, &error);
    if (code && address < code->start) {
        g_string_append_printf(out, "in the header of %s", code->name);
        return true;
    }
    if (!code) {
        g_string_append(out, "in the code cache, outside any code");
        return true;
    }
    g_string_append_printf(out, "%s+%" PRIu64 ", %s%s code", code->name, address - code->start,
                           code->compiler ? code->compiler : "generated",
                           code->is_not_entrant ? " (not entrant)" : "");
    const struct js_site *site =
        code->compiler ? runtime->code->site_at(runtime, code, address, &error) : nullptr;
    for (size_t i = 0; site && i < site->scope_count; i++) {
        g_autofree char *text = js_scope_text(&site->scopes[i]);
        const char *first = site->scopes->position.approximate ? "near" : "at";
        g_string_append_printf(out, ", %s %s%s", i ? "in" : first, text,
                               site->scopes[i].position.guess ? " (a guess)" : "");
    }
    return true;
}

static void explain_stack_slot(GString *out, struct js_walker *walker,
                               struct jitscope_thread *thread, uint64_t address)
{
    js_walk_thread(walker, thread);
    for (size_t i = thread->walked.frame_count; i-- > 0;) {
        const struct js_frame *frame = thread->walked.frames[i].machine;
        if (address >= frame->sp && address < frame->base) {
            g_string_append_printf(out, ", at sp+%" PRIu64 " in the frame of %s",
                                   address - frame->sp,
                                   js_frame_name(walker->runtime, &thread->walked.frames[i]));
            return;
        }
    }
}

static bool explain_thread(GString *out, struct js_walker *walker, uint64_t address)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    js_list_threads(walker->runtime, 0, threads, &error);
    for (guint i = 0; i < threads->len; i++) {
        struct jitscope_thread *thread = threads->pdata[i];
        bool is_on_stack = address >= thread->stack.start && address < thread->stack.end;
        if (!is_on_stack && (address != thread->handle || !address))
            continue;
        js_identify_thread(walker->runtime, thread);
        g_string_append_printf(out, "%s of thread \"%s\"",
                               is_on_stack ? "on the stack" : "the JVM's record",
                               thread->name ? thread->name : "");
        if (is_on_stack)
            explain_stack_slot(out, walker, thread, address);
        return true;
    }
    return false;
}

static bool explain_module(GString *out, struct js_target *target, uint64_t address)
{
    struct js_module *module = js_module_at(target, address);
    const char *function = module ? js_module_function(target, module, address) : nullptr;
    if (module)
        g_string_append_printf(out, "%s%s %s", function ? function : "", function ? " in" : "in",
                               module->mapping->path);
    return module;
}

static bool explain_object(GString *out, struct js_runtime *runtime, uint64_t address)
{
    struct js_object object;
    if (!js_object_containing(runtime, address, &object))
        return false;
    size_t index = js_object_index_at(&object, address);
    if (index < object.count && object.class->element)
        g_string_append_printf(out, "element %zu of ", index);
    else if (index < object.count)
        g_string_append_printf(out, "field %s of ", object.class->fields[index].name);
    else
        g_string_append(out, address == object.address ? "the object " : "inside ");
    struct js_view view = {runtime, .elements = 0, .characters = 200};
    js_append_value(out, &view, js_reference(object.address));
    return true;
}

void js_append_address_explanation(GString *out, struct js_walker *walker, uint64_t address)
{
    struct js_runtime *runtime = walker->runtime;
    g_autoptr(GString) text = g_string_new(runtime->code->explain_address(runtime, address));
    g_autoptr(js_error) unreadable = nullptr;
    js_read_u8(runtime->target, address, &unreadable);
    if (!text->len && !explain_code(text, runtime, address) &&
        !explain_thread(text, walker, address) && !explain_module(text, runtime->target, address) &&
        (unreadable || !explain_object(text, runtime, address))) {
        bool is_in_heap = address >= runtime->heap_start && address < runtime->heap_end &&
                          runtime->heap_end < UINT64_MAX;
        const struct js_mapping *mapping = js_target_mapping_at(runtime->target, address);
        if (is_in_heap)
            g_string_append(text, "in the Java heap, not near the start of an object");
        else if (mapping)
            g_string_append_printf(text, "in %s", mapping->path);
        else
            g_string_append(text, unreadable ? "not readable" : "in native memory");
    }
    g_string_append_printf(out, "0x%" PRIx64 " is ", address);
    js_append_printable(out, text->str);
}
