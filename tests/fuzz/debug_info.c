/* Decodes one piece of code: its header, scopes, values, oop maps, handlers and other tables. */
#include "code/code_list.h"
#include "code/lookup.h"
#include "code/pc_ranges.h"
#include "debugger/breakpoint_locations.h"
#include "dwarf/description.h"
#include "edits.h"
#include "hotspot/site.h"

constexpr int MAX_SITES = 16; /* in code that is decoded as a whole: more would only be slower */

/* A subject is the pc of a site, or this bit and the start of some code. */
static const uint64_t whole = UINT64_C(1) << 63;

/* Most sites are alike, so one of them stands for all that have no objects or monitors. */
static void add_code(struct js_runtime *runtime, const struct js_code *code, GArray *subjects)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GArray) pcs = g_array_new(false, false, sizeof(uint64_t));
    runtime->code->list_sites(runtime, code, pcs, &error);
    if (pcs->len && pcs->len <= MAX_SITES)
        g_array_append_val(subjects, (uint64_t){whole | code->start});
    for (guint i = 0, taken = 0; i < pcs->len && taken < MAX_SITES / 4; i++) {
        uint64_t pc = g_array_index(pcs, uint64_t, i);
        const struct hs_site *site = (struct hs_site *)hs_site_at(runtime, code, pc, &error);
        if (site && (site->objects || site->model.may_hold_monitors || i == pcs->len / 2)) {
            g_array_append_val(subjects, pc);
            taken++;
        }
    }
}

void list_subjects(jitscope_vm *vm, GArray *subjects)
{
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GPtrArray) codes = g_ptr_array_new();
    js_select_code(vm->runtime, nullptr, codes, &error);
    for (guint i = 0; i < codes->len; i++)
        add_code(vm->runtime, codes->pdata[i], subjects);
}

static void decode_site(struct js_runtime *runtime, const struct js_code *code, uint64_t pc)
{
    js_error *error = nullptr;
    struct js_site *site = hs_site_at(runtime, code, pc, &error);
    if (!succeeds(error))
        return;
    g_autoptr(GString) fingerprint = g_string_new(nullptr);
    struct js_description description = js_describe_site(runtime, site, &runtime->epoch->arena);
    js_description_fingerprint(&description, fingerprint);
}

static void decode_code(jitscope_vm *vm, const struct js_code *code)
{
    js_error *error = nullptr;
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct js_pc_range));
    js_list_pc_ranges(vm->runtime, code, true, parts, &error);
    succeeds(error);

    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct js_breakpoint_location));
    js_error *problem = nullptr;
    js_find_breakpoint_locations(vm->runtime, &(struct js_location_spec){(char *)code->name, 0},
                                 code->start, found, &problem);
    succeeds(problem);

    g_autofree char *address = g_strdup_printf("0x%" PRIx64, code->start);
    char *report = nullptr;
    succeeds(jitscope_report_code(vm, code->id % 2 ? JITSCOPE_JSON : 0, address, &report));
    check_text(report);
}

void decode(jitscope_vm *vm, uint64_t subject)
{
    js_error *error = nullptr;
    const struct js_code *code = vm->runtime->code->code_at(vm->runtime, subject & ~whole, &error);
    if (!succeeds(error))
        return;
    if (subject & whole)
        decode_code(vm, code);
    else
        decode_site(vm->runtime, code, subject);
}
