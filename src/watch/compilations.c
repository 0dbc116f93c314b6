#include "watch/compilations.h"

#include "hotspot/code_cache.h"
#include "hotspot/steering.h"

static void free_compilation(gpointer data)
{
    g_free(((struct js_compilation *)data)->name);
    g_free(data);
}

void js_compilations_init(struct js_compilations *compilations, const struct js_points *points,
                          const struct js_carriers *carriers)
{
    *compilations = (struct js_compilations){
        points->vm, points, carriers, .entrant = g_ptr_array_new_with_free_func(free_compilation),
        .verdicts = g_hash_table_new(nullptr, nullptr)};
}

void js_compilations_clear(struct js_compilations *compilations)
{
    g_ptr_array_unref(compilations->entrant);
    g_hash_table_unref(compilations->verdicts);
}

static bool is_main(const struct js_method *method)
{
    return method->access & JS_ACCESS_STATIC && strcmp(method->name, "main") == 0 &&
           strcmp(method->descriptor, "([Ljava/lang/String;)V") == 0;
}

static int compare_ranks(gconstpointer left, gconstpointer right)
{
    gint64 a = (*(const struct js_compilation *const *)left)->rank;
    gint64 b = (*(const struct js_compilation *const *)right)->rank;
    return (a < b) - (a > b);
}

void js_compilations_take_turns(struct js_compilations *compilations)
{
    constexpr gint64 MAX_IDLE = 10 * G_TIME_SPAN_SECOND;
    gint64 now = g_get_monotonic_time();
    g_ptr_array_sort(compilations->entrant, compare_ranks);
    for (guint i = 0; i < compilations->entrant->len; i++) {
        struct js_compilation *each = compilations->entrant->pdata[i];
        if (now - each->rank > MAX_IDLE) {
            each->rank = -now;
            break;
        }
    }
    g_ptr_array_sort(compilations->entrant, compare_ranks);
}

struct js_compilation *js_compilations_add(struct js_compilations *compilations,
                                           const struct hs_code *code)
{
    if (code->kind != HS_COMPILED ||
        g_hash_table_contains(compilations->verdicts, js_key(code->identity)))
        return nullptr;
    struct js_exposure exposure =
        js_exposure_of(compilations->points, compilations->carriers, code);
    g_hash_table_insert(compilations->verdicts, js_key(code->identity), js_key(exposure.may_reach));
    compilations->has_reached_point |= exposure.may_reach;
    compilations->has_pruned_point |= exposure.has_pruned_point;
    if (!exposure.may_reach || code->model.is_not_entrant)
        return nullptr;
    struct js_compilation *compilation = g_new(struct js_compilation, 1);
    *compilation = (struct js_compilation){
        .blob = code->blob,
        .identity = code->identity,
        .method = code->method->address,
        .entry = code->verified_entry,
        .adapter = hs_interpreter_adapter(compilations->vm, code->method->address),
        .name = g_strdup_printf("%s [%s%s]", code->model.name, code->model.compiler,
                                code->model.is_osr ? ", osr" : ""),
        .rank = code->model.id,
        .added_at = g_get_monotonic_time(),
        .is_osr = code->model.is_osr,
        .is_main = is_main(&code->method->model),
        .exposure = exposure,
    };
    g_ptr_array_add(compilations->entrant, compilation);
    g_ptr_array_sort(compilations->entrant, compare_ranks);
    return compilation;
}

bool js_compilations_hide_points(struct js_compilations *compilations, const struct hs_code *code)
{
    for (guint i = 0; i < compilations->entrant->len; i++) {
        const struct js_compilation *compilation = compilations->entrant->pdata[i];
        if (compilation->identity == code->identity)
            return !compilation->uses_witnesses || compilation->retired_at;
    }
    gpointer verdict;
    if (g_hash_table_lookup_extended(compilations->verdicts, js_key(code->identity), nullptr,
                                     &verdict))
        return verdict;
    return js_exposure_of(compilations->points, compilations->carriers, code).may_reach;
}

bool js_compilation_holds(struct hs_vm *vm, const struct js_compilation *compilation, uint64_t pc)
{
    g_autoptr(js_error) error = nullptr;
    const struct hs_code *code = hs_code_at(vm, pc, &error);
    return code && code->blob == compilation->blob &&
           hs_blob_identity(vm, code->blob, true, &error) == compilation->identity;
}

bool js_compilation_is_retired(struct hs_vm *vm, const struct js_compilation *compilation)
{
    g_autoptr(js_error) error = nullptr;
    return !js_compilation_holds(vm, compilation, compilation->entry) ||
           (int8_t)hs_get(vm, compilation->blob, HS_NMETHOD_STATE, &error) > 0;
}
