#include "target/debug_info.h"

#include <unistd.h>

#include "target/libdwarf.h"

constexpr int MAX_NESTING = 16;
constexpr int MAX_BASES = 1000;

typedef struct Dwarf_Die_s die_t;
typedef struct Dwarf_Attribute_s attribute_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(die_t, js_libdwarf()->dealloc_die)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attribute_t, js_libdwarf()->dealloc_attribute)

struct search {
    Dwarf_Debug dwarf;
    uint64_t bias;
    struct js_member *members;
    size_t count, missing;
    int bases_left; /* limits the base classes searched for the current member */
};

/* Without an error handler libdwarf aborts. An unreadable DIE just counts as not found. */
static void ignore_error(Dwarf_Error, Dwarf_Ptr)
{
}

static Dwarf_Half tag_of(Dwarf_Die die)
{
    Dwarf_Half tag = 0;
    js_libdwarf()->tag(die, &tag, nullptr);
    return tag;
}

static const char *name_of(Dwarf_Die die)
{
    char *name = nullptr;
    return die && js_libdwarf()->diename(die, &name, nullptr) == DW_DLV_OK ? name : "";
}

static Dwarf_Attribute attribute_of(Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute = nullptr;
    return js_libdwarf()->attr(die, name, &attribute, nullptr) == DW_DLV_OK ? attribute : nullptr;
}

static Dwarf_Die follow_reference(const struct search *search, Dwarf_Die die, Dwarf_Half name)
{
    g_autoptr(attribute_t) attribute = attribute_of(die, name);
    Dwarf_Off offset;
    Dwarf_Die other = nullptr;
    if (attribute && js_libdwarf()->global_formref(attribute, &offset, nullptr) == DW_DLV_OK)
        js_libdwarf()->offdie_b(search->dwarf, offset, true, &other, nullptr);
    return other;
}

static Dwarf_Die first_child(Dwarf_Die die)
{
    Dwarf_Die child = nullptr;
    return die && js_libdwarf()->child(die, &child, nullptr) == DW_DLV_OK ? child : nullptr;
}

/* Frees DIE and returns its next sibling. For nullptr it returns the current unit's DIE. */
static Dwarf_Die next_sibling(const struct search *search, Dwarf_Die die)
{
    g_autoptr(die_t) previous = die;
    Dwarf_Die next = nullptr;
    return js_libdwarf()->siblingof_b(search->dwarf, previous, true, &next, nullptr) == DW_DLV_OK
               ? next
               : nullptr;
}

/* Returns the size of DIE's type, following typedefs and qualifiers, or 0. */
static uint64_t size_of(const struct search *search, Dwarf_Die die, int depth)
{
    g_autoptr(die_t) type =
        depth < MAX_NESTING ? follow_reference(search, die, DW_AT_type) : nullptr;
    Dwarf_Unsigned size = 0;
    if (!type || js_libdwarf()->bytesize(type, &size, nullptr) == DW_DLV_OK)
        return size;
    return tag_of(type) == DW_TAG_pointer_type ? JS_WORD : size_of(search, type, depth + 1);
}

static bool decode_location_expression(Dwarf_Die die, char *bytes, size_t size,
                                       Dwarf_Unsigned *value)
{
    Dwarf_Unsigned length;
    uint8_t operation = size ? bytes[0] : 0;
    if (operation == DW_OP_addr && size == 1 + JS_WORD)
        return memcpy(value, bytes + 1, JS_WORD);
    if ((operation != DW_OP_plus_uconst && operation != DW_OP_addrx) ||
        js_libdwarf()->decode_leb128(bytes + 1, &length, value, bytes + size) != DW_DLV_OK)
        return false;
    return operation == DW_OP_plus_uconst ||
           js_libdwarf()->debug_addr_index_to_addr(die, *value, value, nullptr) == DW_DLV_OK;
}

/* Reads a constant offset or address, in any of the forms that DWARF 2 to 5 use for one. */
static bool read_location(const struct search *search, Dwarf_Die die, Dwarf_Half name,
                          Dwarf_Unsigned *value)
{
    g_autoptr(attribute_t) attribute = attribute_of(die, name);
    Dwarf_Half form = 0;
    Dwarf_Unsigned size;
    Dwarf_Ptr bytes;
    Dwarf_Block *block;
    if (!attribute || js_libdwarf()->whatform(attribute, &form, nullptr) != DW_DLV_OK)
        return false;
    if (form == DW_FORM_exprloc)
        return js_libdwarf()->formexprloc(attribute, &size, &bytes, nullptr) == DW_DLV_OK &&
               decode_location_expression(die, bytes, size, value);
    if (form != DW_FORM_block1)
        return name != DW_AT_location &&
               js_libdwarf()->formudata(attribute, value, nullptr) == DW_DLV_OK;
    if (js_libdwarf()->formblock(attribute, &block, nullptr) != DW_DLV_OK)
        return false;
    bool is_fixed = decode_location_expression(die, block->bl_data, block->bl_len, value);
    js_libdwarf()->dealloc(search->dwarf, block, DW_DLA_BLOCK);
    return is_fixed;
}

static bool find_in_type(struct search *search, Dwarf_Die type, struct js_member *member, int depth)
{
    g_autoptr(die_t) child = first_child(type);
    for (; child; child = next_sibling(search, child)) {
        Dwarf_Half tag = tag_of(child);
        Dwarf_Unsigned offset;
        bool is_base = tag == DW_TAG_inheritance && depth < MAX_NESTING && search->bases_left-- > 0;
        bool is_match = tag == DW_TAG_member && strcmp(name_of(child), member->name) == 0;
        if (!(is_base || is_match) ||
            !read_location(search, child, DW_AT_data_member_location, &offset))
            continue;
        if (is_match) {
            member->offset = offset;
            member->size = size_of(search, child, 0);
            return true;
        }
        g_autoptr(die_t) base = follow_reference(search, child, DW_AT_type);
        if (find_in_type(search, base, member, depth + 1)) {
            member->offset += offset;
            return true;
        }
    }
    return false;
}

static void match_type(struct search *search, Dwarf_Die type)
{
    const char *name = name_of(type);
    for (struct js_member *member = search->members; member < search->members + search->count;
         member++) {
        Dwarf_Unsigned size;
        search->bases_left = MAX_BASES;
        if (member->is_found || g_strcmp0(member->type, name) != 0 ||
            js_libdwarf()->bytesize(type, &size, nullptr) != DW_DLV_OK ||
            !find_in_type(search, type, member, 0))
            continue;
        member->type_size = size;
        member->is_found = true;
        search->missing--;
    }
}

/*
 * The definition of a static member has only the address. The name and type are in the declaration.
 */
static void match_variable(struct search *search, Dwarf_Die variable)
{
    Dwarf_Unsigned address;
    if (!read_location(search, variable, DW_AT_location, &address))
        return;
    g_autoptr(die_t) declaration = follow_reference(search, variable, DW_AT_specification);
    Dwarf_Die named = declaration ? declaration : variable;
    for (struct js_member *member = search->members; member < search->members + search->count;
         member++) {
        if (member->is_found || member->type || strcmp(member->name, name_of(named)) != 0)
            continue;
        member->offset = search->bias + address;
        member->size = size_of(search, named, 0);
        member->is_found = true;
        search->missing--;
    }
}

static void search_units(struct search *search)
{
    Dwarf_Unsigned length, type_offset, next;
    Dwarf_Half version, address_size, offset_size, extension_size, unit_type;
    Dwarf_Off abbreviations;
    Dwarf_Sig8 signature;
    while (search->missing &&
           js_libdwarf()->next_cu_header_d(search->dwarf, true, &length, &version, &abbreviations,
                                           &address_size, &offset_size, &extension_size, &signature,
                                           &type_offset, &next, &unit_type, nullptr) == DW_DLV_OK) {
        g_autoptr(die_t) unit = next_sibling(search, nullptr);
        g_autoptr(die_t) die = first_child(unit);
        for (; die && search->missing; die = next_sibling(search, die)) {
            Dwarf_Half tag = tag_of(die);
            if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
                match_type(search, die);
            else if (tag == DW_TAG_variable)
                match_variable(search, die);
        }
    }
}

/* After release 20210528, dwarf_init_b() and dwarf_finish() each lost a parameter. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
#define OPEN_DWARF js_libdwarf()->init_b
#define CLOSE_DWARF js_libdwarf()->finish
#else
#define OPEN_DWARF(fd, ...) js_libdwarf()->init_b(fd, DW_DLC_READ, __VA_ARGS__)
#define CLOSE_DWARF(dwarf) js_libdwarf()->finish(dwarf, nullptr)
#endif

static void search_file(struct search *search, int fd, const char *path, js_error **error)
{
    Dwarf_Error failure = nullptr;
    if (OPEN_DWARF(fd, DW_GROUPNUMBER_ANY, ignore_error, nullptr, &search->dwarf, &failure) !=
        DW_DLV_OK) {
        if (failure)
            js_libdwarf()->dealloc_error(nullptr, failure);
        js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                "%s has no readable debug info: it must be built with -g, and not stripped", path);
        return;
    }
    search_units(search);
    CLOSE_DWARF(search->dwarf);
    for (size_t i = 0; i < search->count; i++) {
        const struct js_member *member = &search->members[i];
        if (!member->is_found || !member->size)
            js_fail(error, JITSCOPE_ERROR_UNSUPPORTED,
                    "the debug info of %s lacks %s%s%s: it must be built with -g, and not stripped",
                    path, member->type ? member->type : "", member->type ? "::" : "", member->name);
    }
}

bool js_find_members(struct js_target *target, const struct js_module *module,
                     struct js_member *members, size_t count, js_error **error)
{
    struct search search = {
        .bias = module->bias, .members = members, .count = count, .missing = count};
    int fd = !*error && js_load_libdwarf(error)
                 ? target->ops->open_file(target, module->mapping, error)
                 : -1;
    if (fd < 0)
        return false;
    if (js_module_verify_file(target, module->mapping, fd, error))
        search_file(&search, fd, module->mapping->path, error);
    close(fd);
    return !*error;
}
