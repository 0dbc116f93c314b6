/*
 * Annotates the instructions in AOT code that load a value of the VM's, such as the polling page.
 * JIT code embeds such a value at a Graal mark, but jaotc loads it from a GOT slot that the VM
 * fills. Mirrors AOTCodeHeap::link_global_lib_symbols in JDK 11's aot/aotCodeHeap.cpp.
 */
#include "hotspot/explain.h"
#include "hotspot/graal/aot_library.h"

static const struct {
    const char *symbol, *description;
    size_t size;
} marks[] = {
    {"_aot_polling_page", "polling page", JS_WORD},
    {"_aot_card_table_address", "card table", JS_WORD},
    {"_aot_heap_top_address", "address of the heap's top", JS_WORD},
    {"_aot_heap_end_address", "address of the heap's end", JS_WORD},
    {"_aot_narrow_klass_base_address", "narrow class base", JS_WORD},
    {"_aot_narrow_oop_base_address", "narrow oop base", JS_WORD},
    {"_aot_stub_routines_crc_table_adr", "CRC table", JS_WORD},
    {"_aot_log_of_heap_region_grain_bytes", "log2 of the region size", sizeof(int32_t)},
    {"_aot_inline_contiguous_allocation_supported", "inline allocation flag", 1},
};

void hs_note_aot_marks(struct hs_vm *vm, const struct hs_code *code, GArray *notes,
                       js_error **error)
{
    g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct js_pc_relative_load));
    uint64_t end = code->method ? code->model.stubs_start : code->model.end;
    JS_DECODE(vm->target, list_pc_relative_loads, code->model.start, end, loads);
    for (size_t mark = 0; mark < G_N_ELEMENTS(marks); mark++) {
        uint64_t slot = hs_library_symbol(vm, code->library, marks[mark].symbol);
        for (guint i = 0; slot && i < loads->len; i++) {
            const struct js_pc_relative_load *load =
                &g_array_index(loads, struct js_pc_relative_load, i);
            if (load->address != slot)
                continue;
            GString *text = g_string_new(nullptr);
            g_string_printf(text, "%s from GOT slot %s at 0x%" PRIx64, marks[mark].description,
                            marks[mark].symbol, slot);
            if (code->library->heap)
                g_string_append_printf(text, " = 0x%" PRIx64,
                                       js_read_unsigned(vm->target, slot, marks[mark].size, error));
            js_note(&vm->runtime, notes, JITSCOPE_NOTE_MARK, load->pc, g_string_free(text, false));
        }
    }
}
