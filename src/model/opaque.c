#include "model/opaque.h"

static bool kernel_threads(struct js_runtime *runtime, GPtrArray *threads, js_error **error)
{
    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));
    runtime->target->ops->threads(runtime->target, tids, error);
    for (guint i = 0; i < tids->len; i++) {
        struct jitscope_thread *thread = js_arena_new(&runtime->arena, struct jitscope_thread, 1);
        thread->tid = g_array_index(tids, int, i);
        thread->may_run_java = true;
        g_ptr_array_add(threads, thread);
    }
    return !*error;
}

static bool no_threads(struct js_runtime *, GPtrArray *, js_error **)
{
    return true;
}

static void no_identity(struct js_runtime *, struct jitscope_thread *)
{
}

static const struct js_class *any_class(struct js_runtime *, uint64_t, js_error **)
{
    static const struct js_class class = {.name = "object", .is_opaque = true};
    return &class;
}

static const struct js_class *no_class(struct js_runtime *, uint64_t, js_error **)
{
    return nullptr;
}

static bool no_classes(struct js_runtime *, const char *, GPtrArray *, js_error **)
{
    return true;
}

static uint64_t no_handle(struct js_runtime *, uint64_t, js_error **error)
{
    return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                   "this runtime's JNI references cannot be read");
}

/* So a debugger is given each reference as an address that it cannot follow. */
static bool always(struct js_runtime *)
{
    return true;
}

#define DEFAULT(name, function) ops->name = ops->name ? ops->name : (function)

/* With these, nothing leads to the other operations on threads and objects. */
void js_add_opaque_ops(struct js_runtime_ops *ops)
{
    DEFAULT(threads, kernel_threads);
    DEFAULT(virtual_threads, no_threads);
    DEFAULT(identify, no_identity);
    DEFAULT(class_of, any_class);
    DEFAULT(holder_class, no_class);
    DEFAULT(find_classes, no_classes);
    DEFAULT(resolve_handle, no_handle);
    DEFAULT(references_move, always);
}
