/* Answers a debugger's questions about dead variables, references and the Java heap. */
#include "debugger/debugger.h"
#include "java/names.h"
#include "java/object.h"
#include "java/variables.h"
#include "model/heap.h"

jitscope_error *jitscope_debugger_dead_variable(jitscope_debugger *debugger, uint64_t pc,
                                                uint64_t sp, size_t index,
                                                struct jitscope_variable *variable)
{
    for (size_t inlined = 0;; inlined++) {
        const jitscope_frame *frame;
        js_error *error = jitscope_debugger_frame(debugger, pc, sp, inlined, &frame);
        if (error)
            return error;
        const struct js_scope *scope = js_frame_scope(frame);
        if (!scope)
            continue;
        debugger->runtime->code->describe(debugger->runtime, frame->machine->site);
        if (index >= scope->variable_count) {
            index -= scope->variable_count;
            continue;
        }
        const struct js_variable *found = &scope->variables[index];
        struct js_lvalue read = js_frame_read_variable(debugger->runtime, frame->machine, found);
        *variable = (struct jitscope_variable){found->name, found->type, found->is_argument,
                                               read.is_recovered, read.value};
        return nullptr;
    }
}

void jitscope_debugger_note_assignment(jitscope_debugger *debugger)
{
    debugger->runtime->has_been_assigned = true;
}

struct jitscope_value jitscope_debugger_object(jitscope_debugger *debugger,
                                               enum jitscope_pointer kind, uint64_t bits,
                                               size_t element_size)
{
    struct js_runtime *runtime = debugger->runtime;
    g_autoptr(js_error) error = nullptr;
    if (!bits || !js_require_pause(debugger->target, &error))
        bits = 0;
    else if (kind == JITSCOPE_POINTER_COMPRESSED)
        bits = runtime->frames->locate(runtime, bits, JS_FIELD_REFERENCE, nullptr, &error);
    else if (kind == JITSCOPE_POINTER_ELEMENTS)
        bits -= js_array_base(runtime, element_size, &error);
    else if (kind == JITSCOPE_POINTER_JNI)
        bits = js_resolve_handle(runtime, bits, &error);
    return error ? js_failed_value(runtime, error) : js_reference(bits);
}

const char *jitscope_debugger_kind_name(enum jitscope_value_kind kind)
{
    if (js_primitive_type(kind))
        return js_primitive_type(kind)->name;
    if (kind == JITSCOPE_UNAVAILABLE)
        return "unavailable";
    return kind == JITSCOPE_REFERENCE ? "object" : "eliminated";
}

/* A guess from the stored value, for a static field or an element far into an array. */
static bool holds_an_object(struct js_runtime *runtime, uint64_t address)
{
    g_autoptr(js_error) error = nullptr;
    struct js_object object;
    struct jitscope_value value = js_load(runtime, address, "L");
    return js_object_open(runtime, value, &object, &error);
}

bool jitscope_debugger_is_reference(jitscope_debugger *debugger, uint64_t address)
{
    struct js_runtime *runtime = debugger->runtime;
    struct js_object object;
    if (!debugger->target->is_paused || address < runtime->heap_start ||
        address >= runtime->heap_end)
        return false;
    if (!js_object_containing(runtime, address, &object))
        return holds_an_object(runtime, address);
    size_t index = js_object_index_at(&object, address);
    return index < object.count &&
           js_is_reference(js_class_member(object.class, index)->descriptor);
}

struct jitscope_heap jitscope_debugger_heap(jitscope_debugger *debugger)
{
    struct js_runtime *runtime = debugger->runtime;
    bool is_one_range = runtime->heap_end != UINT64_MAX;
    return (struct jitscope_heap){is_one_range ? runtime->heap_start : 0,
                                  is_one_range ? runtime->heap_end : 0, runtime->collecting_flag,
                                  js_references_move(runtime)};
}
