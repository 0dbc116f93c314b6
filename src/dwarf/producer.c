#include "dwarf/producer.h"

#include <libdwarf/libdwarf.h>
#ifdef HAVE_LIBDWARF_LIBDWARFP_H
#include <libdwarf/libdwarfp.h>
#endif

#include "base/escape.h"

/* Calls libdwarf unless there was an earlier error. It supplies the last argument, the error. */
#define CALL(function, ...)                                                                        \
    do {                                                                                           \
        Dwarf_Error failure = nullptr;                                                             \
        if (!*producer->error && function(__VA_ARGS__, &failure) == DW_DLV_ERROR)                  \
            js_fail(producer->error, JITSCOPE_ERROR_SYSTEM, "libdwarf failed: %s",                 \
                    dwarf_errmsg(failure));                                                        \
    } while (0)

constexpr int MAX_LEB = 10;

struct js_libdwarf_unit {
    Dwarf_P_Debug dwarf;
    /*
     * libdwarf makes a section offset as wide as a pointer, but 32-bit DWARF needs 4 bytes. So such
     * attributes are added through this second producer, whose pointers have 4.
     */
    Dwarf_P_Debug narrow_dwarf;
    GByteArray *common_rule; /* libdwarf keeps a pointer to it */
    Dwarf_Unsigned common_entry;
};

static Dwarf_P_Die libdwarf_die(struct js_die *die)
{
    return (Dwarf_P_Die)die;
}

/* libdwarf made its section numbers and counts unsigned when the producer became libdwarfp. */
#ifdef HAVE_LIBDWARF_LIBDWARFP_H
typedef Dwarf_Unsigned section_number;
#else
typedef Dwarf_Signed section_number;
#endif

static void free_section(gpointer data)
{
    struct js_section *section = data;
    g_free(section->name);
    g_byte_array_unref(section->bytes);
    g_free(section);
}

/* Sections are numbered from 1. */
static guint section_named(struct js_producer *producer, const char *name)
{
    for (guint i = 0; i < producer->sections->len; i++) {
        if (strcmp(((struct js_section *)producer->sections->pdata[i])->name, name) == 0)
            return i + 1;
    }
    struct js_section section = {g_strdup(name), g_byte_array_new()};
    g_ptr_array_add(producer->sections, g_memdup2(&section, sizeof section));
    return producer->sections->len;
}

static GByteArray *section_bytes(const struct js_producer *producer, section_number number)
{
    return ((struct js_section *)producer->sections->pdata[number - 1])->bytes;
}

/* A section's symbol is its number. relocate() applies relocations, so they get no section. */
static int create_section(const char *name, int, Dwarf_Unsigned, Dwarf_Unsigned, Dwarf_Unsigned,
                          Dwarf_Unsigned, Dwarf_Unsigned *symbol, void *producer, int *)
{
    *symbol = g_str_has_prefix(name, ".rel") ? 0 : section_named(producer, name);
    return (int)*symbol;
}

void js_producer_init(struct js_producer *producer, const struct js_arch *arch,
                      unsigned file_serial, js_error **error)
{
    *producer = (struct js_producer){.arch = arch,
                                     .sections = g_ptr_array_new_with_free_func(free_section),
                                     .start = UINT64_MAX,
                                     .file_serial = file_serial,
                                     .error = error};
    producer->location_lists = section_bytes(producer, section_named(producer, ".debug_loc"));
    producer->ranges = section_bytes(producer, section_named(producer, ".debug_ranges"));
}

void js_producer_clear(struct js_producer *producer)
{
    g_ptr_array_unref(producer->sections);
}

static void create_dwarf(struct js_producer *producer, Dwarf_Unsigned pointer_size,
                         Dwarf_P_Debug *dwarf)
{
    *dwarf = nullptr;
    CALL(dwarf_producer_init,
         pointer_size | DW_DLC_SYMBOLIC_RELOCATIONS | DW_DLC_TARGET_LITTLEENDIAN, create_section,
         nullptr, nullptr, producer, producer->arch->libdwarf_name,
         producer->has_code ? "V3" : "V4", nullptr, dwarf);
}

void js_producer_begin_unit(struct js_producer *producer, bool has_code)
{
    Dwarf_P_Attribute attribute;
    producer->has_code = has_code;
    producer->libdwarf = g_new0(struct js_libdwarf_unit, 1);
    create_dwarf(producer, DW_DLC_POINTER64, &producer->libdwarf->dwarf);
    create_dwarf(producer, DW_DLC_POINTER32, &producer->libdwarf->narrow_dwarf);
    producer->unit_count++;
    producer->unit = js_die(producer, nullptr, DW_TAG_compile_unit, "<Java>");
    CALL(dwarf_add_die_to_debug_a, producer->libdwarf->dwarf, libdwarf_die(producer->unit));
    CALL(dwarf_add_AT_producer_a, libdwarf_die(producer->unit), (char *)"jitscope " PACKAGE_VERSION,
         &attribute);
    /* As C++, GDB would add a signature of its own to each name. */
    js_die_number(producer, producer->unit, DW_AT_language, DW_LANG_C99);
    if (!has_code)
        return;
    /* With exact ranges, GDB does not attribute code between our functions to this unit. */
    CALL(dwarf_add_AT_targ_address_c, producer->libdwarf->dwarf, libdwarf_die(producer->unit),
         DW_AT_low_pc, 0, 0, &attribute);
    js_die_section_offset(producer, producer->unit, DW_AT_ranges, producer->ranges->len);
}

void js_producer_add_range(struct js_producer *producer, uint64_t start, uint64_t end)
{
    js_append_range(producer->ranges, start, end);
    producer->start = MIN(producer->start, start);
    producer->end = MAX(producer->end, end);
}

/*
 * libdwarf counts the unit's section offsets from 0, but the unit follows earlier ones. STARTS has,
 * by section number, the offset at which this unit begins.
 */
static void relocate(struct js_producer *producer, const uint32_t *starts)
{
    Dwarf_Unsigned tables = 0;
    int version;
    CALL(dwarf_get_relocation_info_count, producer->libdwarf->dwarf, &tables, &version);
    while (tables--) {
        section_number own_section, section = 0;
        Dwarf_Unsigned count = 0;
        Dwarf_Relocation_Data entries = nullptr;
        CALL(dwarf_get_relocation_info, producer->libdwarf->dwarf, &own_section, &section, &count,
             &entries);
        for (Dwarf_Relocation_Data entry = entries; entries && entry < entries + count; entry++) {
            if (!entry->drd_symbol_index || entry->drd_length != sizeof(uint32_t))
                continue;
            guint8 *field =
                section_bytes(producer, section)->data + starts[section] + entry->drd_offset;
            uint32_t offset;
            memcpy(&offset, field, sizeof offset);
            offset += starts[entry->drd_symbol_index];
            memcpy(field, &offset, sizeof offset);
        }
    }
}

/*
 * dwarfdump accepts DW_AT_data_location only as DW_FORM_exprloc, which libdwarf does not write.
 * DW_FORM_block has the same encoding, so only the abbreviations need to change.
 */
static void turn_blocks_into_expressions(guint8 *abbreviations)
{
    enum { MORE_BYTES = 0x80, TAG_AND_CHILDREN = 2, ATTRIBUTE_AND_FORM = 2 };
    for (guint8 *at = abbreviations; *at; at += ATTRIBUTE_AND_FORM) {
        while (*at++ & MORE_BYTES)
            continue;
        for (at += TAG_AND_CHILDREN; at[0]; at += ATTRIBUTE_AND_FORM)
            at[1] = at[1] == DW_FORM_block ? DW_FORM_exprloc : at[1];
    }
}

void js_producer_end_unit(struct js_producer *producer)
{
    section_number chunk_count = 0;
    CALL(dwarf_transform_to_disk_form_a, producer->libdwarf->dwarf, &chunk_count);
    g_autofree uint32_t *starts = g_new0(uint32_t, producer->sections->len + 1);
    for (guint number = 1; number <= producer->sections->len; number++)
        starts[number] = section_bytes(producer, number)->len;
    for (section_number i = 0; i < chunk_count; i++) {
        section_number section = 0;
        Dwarf_Unsigned size = 0;
        Dwarf_Ptr bytes = nullptr;
        CALL(dwarf_get_section_bytes_a, producer->libdwarf->dwarf, i, &section, &size, &bytes);
        if (section)
            g_byte_array_append(section_bytes(producer, section), bytes, size);
    }
    relocate(producer, starts);
    if (!producer->has_code && !*producer->error) {
        guint section = section_named(producer, ".debug_abbrev");
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): libdwarf has made that section
        turn_blocks_into_expressions(section_bytes(producer, section)->data + starts[section]);
    }
    Dwarf_Error ignored;
    if (producer->libdwarf->dwarf)
        dwarf_producer_finish_a(producer->libdwarf->dwarf, &ignored);
    if (producer->libdwarf->narrow_dwarf)
        dwarf_producer_finish_a(producer->libdwarf->narrow_dwarf, &ignored);
    g_clear_pointer(&producer->libdwarf->common_rule, g_byte_array_unref);
    g_clear_pointer(&producer->libdwarf, g_free);
}

struct js_die *js_die(struct js_producer *producer, struct js_die *parent, unsigned tag,
                      const char *name)
{
    Dwarf_P_Die die = nullptr;
    Dwarf_P_Attribute attribute;
    CALL(dwarf_new_die_a, producer->libdwarf->dwarf, tag, libdwarf_die(parent), nullptr, nullptr,
         nullptr, &die);
    g_autofree char *printable = name && !js_is_plain(name) ? js_printable(name) : nullptr;
    if (name)
        CALL(dwarf_add_AT_name_a, die, printable ? printable : (char *)name, &attribute);
    return (struct js_die *)die;
}

void js_die_number(struct js_producer *producer, struct js_die *die, unsigned attribute,
                   uint64_t number)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_any_value_uleb_a, libdwarf_die(die), attribute, number, &added);
}

void js_die_flag(struct js_producer *producer, struct js_die *die, unsigned attribute)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_flag_a, producer->libdwarf->dwarf, libdwarf_die(die), attribute, 1, &added);
}

void js_die_reference(struct js_producer *producer, struct js_die *die, unsigned attribute,
                      struct js_die *other)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_reference_c, producer->libdwarf->dwarf, libdwarf_die(die), attribute,
         libdwarf_die(other), &added);
}

void js_die_type(struct js_producer *producer, struct js_die *die, struct js_die *type)
{
    if (type)
        js_die_reference(producer, die, DW_AT_type, type);
}

void js_die_range(struct js_producer *producer, struct js_die *die, uint64_t start, uint64_t end)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_targ_address_c, producer->libdwarf->dwarf, libdwarf_die(die), DW_AT_low_pc,
         start, 0, &added);
    CALL(dwarf_add_AT_targ_address_c, producer->libdwarf->dwarf, libdwarf_die(die), DW_AT_high_pc,
         end, 0, &added);
}

void js_die_expression(struct js_producer *producer, struct js_die *die, unsigned attribute,
                       const GByteArray *expression)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_block_a, producer->libdwarf->dwarf, libdwarf_die(die), attribute,
         expression->data, expression->len, &added);
}

void js_die_section_offset(struct js_producer *producer, struct js_die *die, unsigned attribute,
                           uint64_t offset)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_dataref_a, producer->libdwarf->narrow_dwarf, libdwarf_die(die), attribute,
         offset, 0, &added);
}

void js_append_range(GByteArray *list, uint64_t start, uint64_t end)
{
    uint64_t range[] = {start, end};
    g_byte_array_append(list, (const guint8 *)range, sizeof range);
}

uint64_t js_producer_add_file(struct js_producer *producer, const char *path)
{
    Dwarf_Unsigned number = 0;
    CALL(dwarf_add_file_decl_a, producer->libdwarf->dwarf, (char *)path, 0, 0, 0, &number);
    return number;
}

void js_producer_add_line(struct js_producer *producer, uint64_t file, int line, uint64_t start,
                          uint64_t end)
{
    Dwarf_P_Debug dwarf = producer->libdwarf->dwarf;
    CALL(dwarf_lne_set_address_a, dwarf, start, 0);
    if (file)
        CALL(dwarf_add_line_entry_c, dwarf, file, start, line, 0, false, false, false, false, 0, 0);
    CALL(dwarf_lne_end_sequence_a, dwarf, end);
}

void js_producer_add_cie(struct js_producer *producer, GByteArray *rule)
{
    struct js_libdwarf_unit *unit = producer->libdwarf;
    unit->common_rule = g_byte_array_ref(rule);
    CALL(dwarf_add_frame_cie_a, unit->dwarf, (char *)"", 1, 1, producer->arch->dwarf_number(JS_PC),
         rule->data, rule->len, &unit->common_entry);
}

void js_producer_add_fde(struct js_producer *producer, const GByteArray *rule, uint64_t start,
                         uint64_t end)
{
    const struct js_libdwarf_unit *unit = producer->libdwarf;
    Dwarf_P_Fde entry = nullptr;
    Dwarf_Unsigned index;
    CALL(dwarf_new_fde_a, unit->dwarf, &entry);
    CALL(dwarf_insert_fde_inst_bytes, unit->dwarf, entry, rule->len, rule->data);
    CALL(dwarf_add_frame_fde_c, unit->dwarf, entry, nullptr, unit->common_entry, start, end - start,
         0, 0, 0, &index);
}

void js_append_uleb128(GByteArray *out, uint64_t number)
{
    char bytes[MAX_LEB];
    int size = 0;
    dwarf_encode_leb128(number, &size, bytes, sizeof bytes);
    g_byte_array_append(out, (guint8 *)bytes, size);
}

void js_append_sleb128(GByteArray *out, int64_t number)
{
    char bytes[MAX_LEB];
    int size = 0;
    dwarf_encode_signed_leb128(number, &size, bytes, sizeof bytes);
    g_byte_array_append(out, (guint8 *)bytes, size);
}
