#include "hotspot/cds.h"

#include "target/module.h"

/* The first fields of a FileMapHeader. */
struct header_prefix {
    uint32_t magic, crc, version;
};

static const uint32_t archive_magic = 0xF00BABA2;

static bool trust_header_at(struct hs_vm *vm, uint64_t pointer, uint64_t prefix_offset)
{
    g_autoptr(js_error) ignored = nullptr;
    struct header_prefix prefix;
    uint64_t header = js_read_word(vm->target, pointer, &ignored) + prefix_offset;
    /*
     * The JVM's copy of the header is in the C heap. Do not follow a pointer into a mapped file:
     * the target would accept or refuse that file before it knows which header to trust.
     */
    if (js_target_mapping_at(vm->target, header) ||
        !js_read(vm->target, header, &prefix, sizeof prefix, &ignored) ||
        prefix.magic != archive_magic)
        return false;
    vm->target->trusted_header = g_bytes_new(&prefix, sizeof prefix);
    return true;
}

/* JDK 8 does not export its FileMapInfo, but one of libjvm's variables points at it. */
static void search_libjvm_data(struct hs_vm *vm)
{
    constexpr int HEADER_OFFSET = 16;
    constexpr int VTABLE_SIZE = JS_WORD;
    constexpr int MAX_DATA = 1 << 24;
    g_autoptr(js_error) error = nullptr;
    const struct js_module *module = js_module_at(
        vm->target, hs_get(vm, hs_get_static(vm, HS_FLAGS, &error), HS_FLAG_NAME, &error));
    for (uint64_t at = 0; module && at < MIN(module->data_end - module->data, MAX_DATA);
         at += JS_WORD) {
        uint64_t pointer = js_read_word(vm->target, (module->data & ~7UL) + at, &error);
        if (pointer > UINT16_MAX && !js_target_mapping_at(vm->target, pointer) &&
            trust_header_at(vm, pointer + HEADER_OFFSET, VTABLE_SIZE))
            return;
    }
}

void hs_trust_cds_archive(struct hs_vm *vm)
{
    g_autoptr(js_error) ignored = nullptr;
    if (!vm->target->reads_missing_pages_from_files)
        return;
    if (hs_has(vm, HS_ARCHIVE))
        trust_header_at(vm,
                        hs_get_static(vm, HS_ARCHIVE, &ignored) +
                            hs_offset(vm, HS_ARCHIVE_HEADER, &ignored),
                        0);
    else if (vm->flags.shares_classes)
        search_libjvm_data(vm);
}
