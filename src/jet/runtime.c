/* Implements js_runtime for a process that runs JET's code, including the unwinding step. */
#include "jet/catalog.h"
#include "jet/explain.h"
#include "jet/index.h"
#include "jet/site.h"

static void init_caches(void *data)
{
    struct jet_caches *caches = data;
    caches->codes = g_hash_table_new(nullptr, nullptr);
    caches->sites = g_hash_table_new(nullptr, nullptr);
    caches->methods = g_ptr_array_new_with_free_func((GDestroyNotify)jitscope_jet_method_destroy);
}

static void clear_caches(void *data)
{
    struct jet_caches *caches = data;
    g_hash_table_unref(caches->sites);
    g_hash_table_unref(caches->codes);
    g_ptr_array_unref(caches->methods);
    g_clear_pointer(&caches->entries, g_array_unref);
}

struct jet_caches *jet_caches(const struct js_runtime *runtime)
{
    static const struct js_cache_type type = {sizeof(struct jet_caches), init_caches, clear_caches};
    return js_epoch_cache(runtime->epoch, &type);
}

static void destroy(struct js_runtime *runtime)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    g_free(vm->finder);
    g_free(vm);
}

static struct jitscope_jet_frame to_jet_frame(const struct jet_vm *vm, const struct js_frame *frame,
                                              const struct js_registers *registers)
{
    struct jitscope_jet_frame result = {
        .ip = frame->pc, .is_ip_past = !frame->is_interrupted, .tid = frame->thread->tid};
    for (unsigned reg = 0; reg < JITSCOPE_JET_REGISTERS; reg++) {
        if (!js_registers_has(registers, vm->registers[reg]))
            continue;
        result.known |= JET_BIT(reg);
        result.value[reg] = registers->value[vm->registers[reg]];
        result.saved_at[reg] = registers->saved_at[vm->registers[reg]];
    }
    return result;
}

struct jitscope_jet_frame jet_frame_of(const struct jet_vm *vm, const struct js_frame *frame)
{
    struct js_registers registers = {};
    for (int number = 0; number < JS_MAX_REGISTERS; number++) {
        struct js_saved_register saved;
        if (js_frame_register(frame, number, &saved))
            js_registers_restore(&registers, number, saved.value, saved.saved_at);
    }
    return to_jet_frame(vm, frame, &registers);
}

static bool step_method(struct jet_vm *vm, const struct jet_code *code, struct js_walk *walk,
                        struct js_frame *frame, js_error **error)
{
    struct jet_site *site = jet_site(vm, code, frame->pc, !frame->is_interrupted, error);
    struct jitscope_jet_frame registers = to_jet_frame(vm, frame, &walk->registers);
    struct jet_activation activation;
    if (!site || !jet_activation_init(code->method, &registers, &site->point, &activation, error))
        return false;
    activation.sample = walk->thread->sample;
    frame->code = &code->model;
    frame->site = &site->model;
    frame->base = activation.base + JS_WORD;
    struct jitscope_jet_frame caller;
    if (!jet_unwind(&activation, &caller, error))
        return false;
    /* A caller in generated code is checked by its own step, so check only native callers here. */
    if (!jet_owns(&vm->runtime, caller.ip) &&
        !JS_DECODE(vm->runtime.target, follows_call, caller.ip))
        return js_corrupt(error, "0x%" PRIx64 " is not a return address", caller.ip);
    walk->registers.known = 0;
    for (unsigned reg = 0; reg < JITSCOPE_JET_REGISTERS; reg++) {
        if (caller.known & JET_BIT(reg))
            js_registers_restore(&walk->registers, vm->registers[reg], caller.value[reg],
                                 caller.saved_at[reg]);
    }
    js_registers_restore(&walk->registers, JS_PC, caller.ip, activation.base);
    walk->arrival = JS_CALLED;
    return true;
}

static bool step_non_jet(struct jet_vm *vm, const struct jet_code *code, struct js_walk *walk,
                         struct js_frame *frame, js_error **error)
{
    frame->code = &code->model;
    frame->base = frame->sp + JS_WORD;
    if (code->not_jet)
        return js_fail(error, JITSCOPE_ERROR_UNREADABLE, "cannot find the caller of %s: %s",
                       code->model.name, code->not_jet);
    if (!vm->finder->leave_stub(vm->finder, walk, &frame->is_entry, error))
        return false;
    frame->base = walk->registers.value[JS_SP];
    return true;
}

static bool step(struct js_runtime *runtime, struct js_walk *walk, struct js_frame *frame,
                 js_error **error)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    js_frame_save_registers(frame, &walk->registers, &runtime->epoch->arena);
    const struct jet_code *code =
        (const struct jet_code *)jet_code_at(runtime, frame->pc - !frame->is_interrupted, error);
    if (!code)
        return false;
    frame->kind = code->model.kind;
    if (!code->method)
        return step_non_jet(vm, code, walk, frame, error);
    step_method(vm, code, walk, frame, error);
    js_error_prefix(error, "%s", code->model.name);
    return !*error;
}

static const struct js_code_ops code_ops = {
    .owns = jet_owns,
    .code_at = jet_code_at,
    .list_code = jet_list_code,
    .revalidate = jet_revalidate,
    .list_pc_ranges = jet_list_pc_ranges,
    .list_sites = jet_list_sites,
    .list_breakpoint_sites = jet_list_breakpoint_sites,
    .site_at = jet_site_at,
    .describe = jet_describe_site,
    .explain_code = jet_explain_code,
    .explain_address = jet_explain_address,
};

static const struct js_frame_ops frame_ops = {
    .step = step,
    .locate = jet_locate,
    .explain_frame = jet_explain_frame,
};

bool jet_is_runtime(const struct js_runtime *runtime)
{
    return runtime->code == &code_ops;
}

struct js_runtime *jet_open(struct js_target *target, js_error **error)
{
    if (target->arch && target->arch->elf_machine != EM_X86_64)
        return nullptr;
    struct jet_finder *finder = jet_open_list(target, error);
    if (!finder && !*error)
        finder = jet_open_drlvm(target, error);
    if (!finder)
        return nullptr;
    struct jet_vm *vm = g_new0(struct jet_vm, 1);
    vm->runtime = (struct js_runtime){&code_ops, &frame_ops, .destroy = destroy};
    js_runtime_init(&vm->runtime, target);
    finder->runtime = &vm->runtime;
    finder->target = target;
    vm->finder = finder;
    for (unsigned reg = 0; reg < JITSCOPE_JET_REGISTERS; reg++)
        vm->registers[reg] =
            js_register_by_name(target->arch, jitscope_jet_register_name(jet_target_cpu, reg));
    return &vm->runtime;
}
