#include "hotspot/graal/truffle.h"

#include "hotspot/scope_values.h"
#include "java/object.h"

constexpr int MAX_NAME = 1000;

static const char unknown_name[] = "<unknown>";

/* The package of OptimizedCallTarget differs between releases. */
static bool is_call_target(const char *class_name)
{
    return g_str_has_suffix(class_name, ".truffle.runtime.OptimizedCallTarget");
}

bool hs_runs_guest(const struct js_method *method)
{
    return strcmp(method->name, "executeRootNode") == 0 && is_call_target(method->class_name);
}

/* SITE is a copy of ORIGINAL in which the guest function of scope SCOPE has been named. */
struct named_site {
    const struct hs_site *original;
    size_t scope;
    struct hs_site *site;
    const struct named_site *next;
};

struct guest {
    const struct js_method *method;
    const struct named_site *sites;
};

static struct guest *guest_named(struct hs_vm *vm, const char *name)
{
    if (!hs_caches(vm)->guests)
        hs_caches(vm)->guests = g_hash_table_new(g_str_hash, g_str_equal);
    struct guest *guest = g_hash_table_lookup(hs_caches(vm)->guests, name);
    if (!guest) {
        g_autoptr(js_error) ignored = nullptr;
        struct hs_method *method =
            hs_named_method(vm, "guest", name, "([Ljava/lang/Object;)Ljava/lang/Object;");
        method->model.holder = hs_get_static(vm, HS_OBJECT_KLASS, &ignored);
        guest = hs_new(vm, struct guest, 1);
        guest->method = &method->model;
        g_hash_table_insert(hs_caches(vm)->guests, (char *)name, guest);
    }
    return guest;
}

static bool is_guest_code(const struct hs_code *code)
{
    return code && code->model.method != &code->method->model;
}

/* All guest code is a compilation of profiledPERoot, installed under the name FUNCTION#TIER. */
void hs_name_guest_code(struct hs_vm *vm, struct hs_code *code)
{
    const char *name = code->model.installed_name;
    const char *tier = name ? strrchr(name, '#') : nullptr;
    if (!tier || !g_ascii_isdigit(tier[1]) ||
        strcmp(code->method->model.name, "profiledPERoot") != 0 ||
        !is_call_target(code->method->model.class_name))
        return;
    code->model.method =
        guest_named(vm, js_arena_take(&vm->runtime.epoch->arena, g_strndup(name, tier - name)))
            ->method;
    code->model.name = code->model.method->full_name;
}

/*
 * Truffle fills a call target's nameCache only when it needs the name, as it does to compile the
 * function. So a null field is normal, and only an unreadable one sets lacks_names.
 */
static const char *name_of(struct hs_vm *vm, struct jitscope_value target)
{
    g_autoptr(js_error) ignored = nullptr;
    struct js_object object;
    const struct js_class *class =
        js_object_open(&vm->runtime, target, &object, &ignored) ? object.class : nullptr;
    while (class && !is_call_target(class->name))
        class = class->super;
    struct jitscope_value cached =
        class ? js_object_field(&object, "nameCache") : js_unavailable("");
    const char *name = js_string_of(&vm->runtime, cached, MAX_NAME, "...");
    vm->runtime.epoch->lacks_names |=
        !name && (cached.kind != JITSCOPE_REFERENCE || cached.as.address);
    return name ? name : unknown_name;
}

/*
 * HOST is the index of executeRootNode's scope, whose receiver is the call target. Without a FRAME,
 * the receiver can be read only if it is a constant.
 */
static struct guest *guest_in(struct hs_vm *vm, const struct hs_site *site, size_t host,
                              const struct js_frame *frame, const struct js_registers *registers)
{
    struct js_location target = {.kind = JS_IN_MEMORY, .reg = vm->cpu->locals_register};
    if (site->code)
        target = hs_receiver(vm, site->code, site->lists[host].locals);
    if (target.kind != JS_CONSTANT && (!frame || site->model.no_variables))
        return guest_named(vm, unknown_name);
    /* A sample's frame stores no registers, so a copy of it is given the one that is needed. */
    struct js_frame frame_copy = frame ? *frame : (struct js_frame){};
    struct js_saved_register saved = {frame ? registers->value[target.reg] : 0, 0};
    frame_copy.known = frame ? registers->known & JS_REGISTER_BIT(target.reg) : 0;
    frame_copy.registers = &saved;
    return guest_named(vm, name_of(vm, js_location_read(&vm->runtime, &frame_copy, &target, "L")));
}

static void set_guest(struct js_scope *scope, const struct js_method *method, bool is_inlined)
{
    struct jitscope_position before = scope->position;
    js_scope_init(scope, method, -1);
    scope->position.guest = true;
    scope->position.inlined = is_inlined;
    scope->position.approximate = before.approximate;
    scope->position.guess = before.guess;
}

/*
 * The guest function that CODE was compiled for becomes the outermost scope, even at a pc that is
 * outside executeRootNode. Any other guest function becomes the callee of its executeRootNode
 * scope.
 */
void hs_add_guests(struct hs_vm *vm, const struct hs_code *code, struct hs_site *site)
{
    const struct js_scope *old = site->model.scopes;
    size_t old_count = site->model.scope_count;
    size_t hosts = 0;
    for (size_t i = 0; i < old_count; i++)
        hosts += ((const struct hs_method *)old[i].method)->runs_guest;
    if (!hosts && !is_guest_code(code))
        return;

    struct js_scope *scopes = hs_new(vm, struct js_scope, old_count + hosts + 1);
    struct hs_scope_lists *lists = hs_new(vm, struct hs_scope_lists, old_count + hosts + 1);
    size_t count = 0;
    for (size_t i = 0; i < old_count; i++) {
        bool is_root_guest = is_guest_code(code) && i + 2 == old_count;
        if (((const struct hs_method *)old[i].method)->runs_guest && !is_root_guest)
            set_guest(&scopes[count++], guest_in(vm, site, i, nullptr, nullptr)->method, true);
        if (site->code)
            lists[count] = site->lists[i];
        scopes[count++] = old[i];
    }
    if (is_guest_code(code)) {
        scopes[count - 1].position.inlined = true;
        set_guest(&scopes[count++], code->model.method, false);
    }
    site->model.scopes = scopes;
    site->model.scope_count = count;
    site->lists = code ? lists : nullptr;
    site->has_guests = true;
}

/* The copies are cached so that samples of one guest function share a site, as other samples do. */
static struct hs_site *with_guest(struct hs_vm *vm, struct hs_site *original, size_t scope,
                                  struct guest *guest)
{
    if (original->model.scopes[scope].method == guest->method)
        return original;
    for (const struct named_site *each = guest->sites; each; each = each->next) {
        if (each->original == original && each->scope == scope)
            return each->site;
    }
    struct named_site named = {original, scope, hs_copy_site(vm, original), guest->sites};
    set_guest(&named.site->model.scopes[scope], guest->method, true);
    guest->sites = js_arena_copy(&vm->runtime.epoch->arena, &named, sizeof named);
    return named.site;
}

struct js_site *hs_guest_site_of(struct hs_vm *vm, const struct js_frame *frame,
                                 const struct js_registers *registers)
{
    struct hs_site *site = (struct hs_site *)frame->site;
    for (size_t i = 0; i + 1 < site->model.scope_count; i++) {
        if (site->model.scopes[i].method->name == unknown_name)
            site = with_guest(vm, site, i, guest_in(vm, site, i + 1, frame, registers));
    }
    if (!frame->thread->sample) {
        site = hs_copy_site(vm, site);
        site->frame = js_arena_copy(&vm->runtime.epoch->arena, frame, sizeof *frame);
    }
    return &site->model;
}
