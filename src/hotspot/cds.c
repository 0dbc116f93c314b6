#include "hotspot/cds.h"

#include "target/module.h"

struct identity {
    uint32_t magic, crc, version;
};

static const uint32_t archive_magic = 0xF00BABA2;

static bool trust_header_of(struct hs_vm *vm, uint64_t pointer, uint64_t identity_offset)
{
    g_autoptr(js_error) absent = nullptr;
    struct identity identity;
    uint64_t header = js_read_word(vm->target, pointer, &absent) + identity_offset;
    /* It is in the C heap. To read a mapped file now would be to judge it without its header. */
    if (js_target_mapping_at(vm->target, header) ||
        !js_read(vm->target, header, &identity, sizeof identity, &absent) ||
        identity.magic != archive_magic)
        return false;
    vm->target->trusted_header = g_bytes_new(&identity, sizeof identity);
    return true;
}

/* JDK 8 does not export its FileMapInfo, but one of libjvm's variables points at it. */
static void search_variables(struct hs_vm *vm)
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
            trust_header_of(vm, pointer + HEADER_OFFSET, VTABLE_SIZE))
            return;
    }
}

void hs_trust_cds_archive(struct hs_vm *vm)
{
    g_autoptr(js_error) absent = nullptr;
    if (!vm->target->reads_missing_pages_from_files)
        return;
    if (hs_has(vm, HS_ARCHIVE))
        trust_header_of(
            vm, hs_get_static(vm, HS_ARCHIVE, &absent) + hs_offset(vm, HS_ARCHIVE_HEADER, &absent),
            0);
    else if (vm->flags.shares_classes)
        search_variables(vm);
}
