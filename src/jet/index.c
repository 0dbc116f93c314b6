#include "jet/index.h"

static int compare_entries(gconstpointer left, gconstpointer right)
{
    const struct jet_entry *a = left;
    const struct jet_entry *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* DRLVM shifts its table in place, so a stopped process can have one entry twice. */
static void sort_entries(GArray *entries, js_error **error)
{
    g_array_sort(entries, compare_entries);
    struct jet_entry *all = (struct jet_entry *)entries->data;
    guint count = 0;
    for (guint i = 0; i < entries->len; i++) {
        if (count && memcmp(&all[i], &all[count - 1], sizeof *all) == 0)
            continue;
        if (all[i].end <= all[i].start || !all[i].record ||
            (count && all[i].start < all[count - 1].end))
            js_corrupt(error,
                       "the code at 0x%" PRIx64 " has no size or no record, or overlaps other code",
                       all[i].start);
        else
            all[count++] = all[i];
    }
    g_array_set_size(entries, count);
}

GArray *jet_entries(const struct jet_vm *vm)
{
    struct jet_caches *caches = jet_caches(&vm->runtime);
    struct js_target *target = vm->runtime.target;
    if (caches->entries && caches->page_drops == target->page_drops)
        return caches->entries;
    g_clear_pointer(&caches->entries, g_array_unref);
    caches->entries = g_array_new(false, false, sizeof(struct jet_entry));
    caches->m2n_frames = nullptr;
    g_autoptr(js_error) error = nullptr;
    vm->finder->list(vm->finder, caches->entries, &caches->null_reference, &error);
    sort_entries(caches->entries, &error);
    caches->page_drops = target->page_drops;
    /* NOT_FOUND means that the process has just ended, which is not damage. */
    if (error && error->code != JITSCOPE_ERROR_NOT_FOUND) {
        js_target_warn(target, "the list of methods is damaged: %s", error->message);
        ((struct jet_vm *)vm)->runtime.is_partial = true;
    }
    return caches->entries;
}

static bool is_anonymous(struct js_target *target, uint64_t address)
{
    uint8_t byte;
    return !js_target_mapping_at(target, address) &&
           target->memory.read(target->memory.context, address, &byte, 1);
}

bool jet_entry_at(const struct jet_vm *vm, uint64_t pc, struct jet_entry *entry)
{
    const GArray *entries = jet_entries(vm);
    const struct jet_entry *all = (const struct jet_entry *)entries->data;
    struct js_range gap = {0, UINT64_MAX};
    for (size_t low = 0, high = entries->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pc < all[middle].start) {
            gap.end = all[high = middle].start;
        } else if (pc >= all[middle].end) {
            gap.start = all[middle].end;
            low = middle + 1;
        } else {
            *entry = all[middle];
            return true;
        }
    }
    /* Stubs are in no table, so each gap between methods within a page counts as one stub. */
    uint64_t page = pc - pc % JS_PAGE_SIZE;
    *entry = (struct jet_entry){MAX(page, gap.start), MIN(page + JS_PAGE_SIZE, gap.end), 0};
    return vm->finder->leave_stub && is_anonymous(vm->runtime.target, pc);
}

/* A method can end with a call, whose return address is then just past the method's code. */
bool jet_owns(const struct js_runtime *runtime, uint64_t pc)
{
    const struct jet_vm *vm = (const struct jet_vm *)runtime;
    struct jet_entry entry;
    return jet_entry_at(vm, pc, &entry) || (jet_entry_at(vm, pc - 1, &entry) && entry.record);
}

/* Stacks, stubs and the Java heap are all anonymous memory, and cannot be told apart. */
const char *jet_explain_address(struct js_runtime *runtime, uint64_t address)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    struct jet_entry entry;
    bool is_method = jet_entry_at(vm, address, &entry) && entry.record;
    if (address && address == jet_caches(&vm->runtime)->null_reference)
        return "null: the base of the Java heap";
    return !is_method && is_anonymous(runtime->target, address)
               ? "in no compiled method and no file"
               : nullptr;
}

uint64_t jet_locate(struct js_runtime *runtime, uint64_t bits, enum js_encoding,
                    const struct js_frame *, js_error **)
{
    struct jet_vm *vm = jet_vm_of(runtime);
    jet_entries(vm); /* also reads null_reference */
    return bits == jet_caches(&vm->runtime)->null_reference ? 0 : bits;
}
