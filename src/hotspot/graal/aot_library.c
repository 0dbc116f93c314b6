#include "hotspot/graal/aot_library.h"

#include "java/names.h"

constexpr int FORMAT_VERSION = 1;
constexpr int MAX_CODES = 1 << 22;
constexpr int MAX_SECTION = 1 << 30;

/*
 * The first symbols are in the order of enum hs_section. A section ends where the next one starts,
 * and the other symbols are listed only for that purpose.
 */
static const char *const section_symbols[] = {
    "A.text",          "A.meta.names",    "A.kls.offsets",      "A.meth.offsets", "A.stubs.offsets",
    "A.meth.metadata", "A.header",        "A.meta.got",         "A.kls.got",      "A.meth.state",
    "A.config",        "A.code.segments", "A.kls.dependencies", "A.oop.got"};

/* HotSpot's AOTHeader. */
struct header {
    uint32_t version, class_count, code_count, slot_counts[3], jvm_version;
};

/* HotSpot's AOTKlassData. */
struct class_record {
    uint32_t slot, id;
    int32_t methods, dependents;
    uint64_t fingerprint;
};

uint64_t hs_section_address(const struct hs_library *library, enum hs_section section,
                            uint64_t offset, uint64_t size, js_error **error)
{
    struct js_range range = library->sections[section];
    if (offset > range.end - range.start || size > range.end - range.start - offset)
        js_corrupt(error, "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in %s", size, offset,
                   section_symbols[section]);
    return range.start + offset;
}

static bool read_section(struct hs_vm *vm, const struct hs_library *library,
                         enum hs_section section, uint64_t offset, void *buffer, size_t size,
                         js_error **error)
{
    return js_read(vm->target, hs_section_address(library, section, offset, size, error), buffer,
                   size, error);
}

/* Reads a string that starts with a big-endian 16-bit length, and moves OFFSET past it. */
static const char *read_string(struct hs_vm *vm, const struct hs_library *library,
                               enum hs_section section, uint64_t *offset, js_error **error)
{
    uint16_t length;
    read_section(vm, library, section, *offset, &length, sizeof length, error);
    length = GUINT16_FROM_BE(length);
    g_autofree char *bytes = g_malloc0(length + 1);
    read_section(vm, library, section, *offset + sizeof length, bytes, length, error);
    *offset += sizeof length + length;
    if (strlen(bytes) != length)
        js_corrupt(error, "a name in %s is damaged", section_symbols[section]);
    return js_arena_take(&vm->runtime.epoch->arena, js_from_modified_utf8(bytes));
}

bool hs_library_name(struct hs_vm *vm, const struct hs_library *library, uint64_t offset,
                     struct hs_aot_name *name, js_error **error)
{
    *name =
        (struct hs_aot_name){read_string(vm, library, HS_NAMES, &offset, error), nullptr, nullptr};
    const char *method = js_is_type_descriptor(name->class)
                             ? read_string(vm, library, HS_NAMES, &offset, error)
                             : "";
    if (*method) {
        name->method = method;
        name->descriptor = read_string(vm, library, HS_NAMES, &offset, error);
        if (!js_is_method_descriptor(name->descriptor))
            js_corrupt(error, "the signature of %s is damaged", method);
    }
    return !*error;
}

static void find_sections(struct hs_vm *vm, struct hs_library *library,
                          const struct js_module *module, js_error **error)
{
    uint64_t starts[G_N_ELEMENTS(section_symbols)];
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        starts[i] = js_module_export(vm->target, module, section_symbols[i], error);
        if (!starts[i] && i < HS_SECTION_COUNT)
            js_fail(error, JITSCOPE_ERROR_NOT_A_JVM, "jaotc did not make it: it has no symbol %s",
                    section_symbols[i]);
    }
    for (size_t i = 0; i < HS_SECTION_COUNT; i++) {
        struct js_range *range = &library->sections[i];
        *range = (struct js_range){starts[i], starts[i] + MAX_SECTION};
        for (size_t other = 0; other < G_N_ELEMENTS(starts); other++) {
            if (starts[other] > range->start)
                range->end = MIN(range->end, starts[other]);
        }
    }
}

static void read_header(struct hs_vm *vm, struct hs_library *library, js_error **error)
{
    struct header header;
    read_section(vm, library, HS_AOT_HEADER, 0, &header, sizeof header, error);
    if (header.version != FORMAT_VERSION)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "its format has the unknown version %u",
                header.version);
    uint64_t offset = header.jvm_version;
    const char *jvm_version = read_string(vm, library, HS_AOT_HEADER, &offset, error);
    if (g_ascii_strtoull(jvm_version, nullptr, 10) != HS_AOT_RELEASE)
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                "it is for the JVM \"%s\", and only libraries for JDK %d can be read", jvm_version,
                HS_AOT_RELEASE);
    if (header.code_count > MAX_CODES)
        js_corrupt(error, "it has more than %d methods", MAX_CODES);
    library->class_count = header.class_count;
    library->code_count = header.code_count;
}

bool hs_library_init(struct hs_vm *vm, struct hs_library *library, uint64_t address,
                     js_error **error)
{
    const struct js_module *module = js_module_at(vm->target, address);
    if (!module)
        return js_corrupt(error, "its ELF header cannot be read");
    find_sections(vm, library, module, error);
    if (!*error)
        read_header(vm, library, error);
    if (*error)
        return false;
    library->range = library->sections[HS_TEXT];
    return true;
}

void hs_library_clear(struct hs_library *library)
{
    g_clear_pointer(&library->records, g_array_unref);
    js_error_clear(&library->problem);
}

static void read_records(struct hs_vm *vm, const struct hs_library *library,
                         enum hs_section section, uint64_t offset, GArray *records,
                         js_error **error)
{
    uint32_t count;
    read_section(vm, library, section, offset, &count, sizeof count, error);
    if (count > library->code_count - records->len)
        js_corrupt(error, "it lists more than the %u methods that its header counts",
                   library->code_count);
    struct hs_aot_record record;
    for (offset += sizeof count;
         count-- && read_section(vm, library, section, offset, &record, sizeof record, error);
         offset += sizeof record) {
        if (record.id >= library->code_count)
            js_corrupt(error, "a method has the id %u, of %u", record.id, library->code_count);
        g_array_append_val(records, record);
    }
}

static int compare_records(gconstpointer left, gconstpointer right)
{
    const struct hs_aot_record *a = left;
    const struct hs_aot_record *b = right;
    return (a->code > b->code) - (a->code < b->code);
}

const GArray *hs_library_records(struct hs_vm *vm, struct hs_library *library, js_error **error)
{
    if (library->problem)
        js_fail(error, library->problem->code, "%s", library->problem->message);
    if (*error || library->records)
        return *error ? nullptr : library->records;
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(struct hs_aot_record));
    struct class_record class;
    for (uint64_t i = 0;
         i < MIN(library->class_count, MAX_CODES) &&
         read_section(vm, library, HS_CLASSES, i * sizeof class, &class, sizeof class, error);
         i++) {
        if (class.methods >= 0)
            read_records(vm, library, HS_METHOD_RECORDS, class.methods, records, error);
    }
    read_records(vm, library, HS_STUB_RECORDS, 0, records, error);
    if (records->len != library->code_count)
        js_corrupt(error, "it lists %u methods, and its header counts %u", records->len,
                   library->code_count);
    g_array_sort(records, compare_records);
    if (!*error)
        library->records = g_steal_pointer(&records);
    return library->records;
}

uint64_t hs_library_symbol(struct hs_vm *vm, const struct hs_library *library, const char *name)
{
    g_autoptr(js_error) ignored = nullptr;
    const struct js_module *module =
        js_module_at(vm->target, library->sections[HS_AOT_HEADER].start);
    return module ? js_module_export(vm->target, module, name, &ignored) : 0;
}

uint64_t hs_library_class(struct hs_vm *vm, const struct hs_library *library,
                          const char *descriptor)
{
    g_autoptr(js_error) error = nullptr;
    struct class_record class;
    uint64_t klass;
    read_section(vm, library, HS_CLASSES,
                 hs_library_symbol(vm, library, descriptor) - library->sections[HS_CLASSES].start,
                 &class, sizeof class, &error);
    read_section(vm, library, HS_CLASS_SLOTS, (uint64_t)class.slot * JS_WORD, &klass, sizeof klass,
                 &error);
    return klass;
}
