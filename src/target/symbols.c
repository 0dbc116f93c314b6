/* Reads a module's file for the names of native functions and variables, and for .debug_frame. */
#include <gelf.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "base/arena.h"
#include "target/debug_file.h"
#include "target/functions.h"
#include "target/module.h"

struct js_symbols {
    Elf *elf;
    char *image; /* a copy of a module that has no file, such as the vDSO */
    struct js_function_table table;
    GHashTable *by_address;
};

void js_symbols_free(struct js_symbols *symbols)
{
    if (!symbols)
        return;
    elf_end(symbols->elf);
    g_free(symbols->image);
    js_function_table_clear(&symbols->table);
    g_hash_table_unref(symbols->by_address);
    g_free(symbols);
}

static void add_functions(struct js_symbols *symbols, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return;
    Elf_Data *data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        struct js_native_function function = {
            symbol.st_value, symbol.st_size,
            elf_strptr(symbols->elf, header.sh_link, symbol.st_name)};
        if (function.name && function.size)
            g_array_append_val(symbols->table.functions, function);
    }
}

static void open_image(struct js_target *target, const struct js_mapping *mapping,
                       struct js_symbols *symbols, js_error **error)
{
    constexpr int MAX_IMAGE = 1 << 20;
    size_t size = MIN(mapping->end - mapping->start, MAX_IMAGE);
    symbols->image = g_malloc(size);
    elf_version(EV_CURRENT);
    if (js_read(target, mapping->start, symbols->image, size, error))
        symbols->elf = elf_memory(symbols->image, size);
}

static bool has_symbol_table(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; elf && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return true;
    }
    return false;
}

/*
 * Opens the module's file or, if that is stripped or gone, its debug file. The caller closes *FD.
 */
static Elf *open_file(struct js_target *target, const struct js_module *module, Elf_Cmd command,
                      int *fd, js_error **error)
{
    elf_version(EV_CURRENT);
    *fd = target->ops->open_file(target, module->mapping, error);
    Elf *elf = *fd >= 0 && js_module_verify_file(target, module->mapping, *fd, error)
                   ? elf_begin(*fd, command, nullptr)
                   : nullptr;
    int debug_fd = has_symbol_table(elf) ? -1 : js_open_debug_file(target, module, elf);
    Elf *debug = debug_fd >= 0 ? elf_begin(debug_fd, command, nullptr) : nullptr;
    bool uses_debug_file = has_symbol_table(debug);
    int unused_fd = uses_debug_file ? *fd : debug_fd;
    elf_end(uses_debug_file ? elf : debug);
    if (unused_fd >= 0)
        close(unused_fd);
    if (!uses_debug_file)
        return elf;
    js_error_clear(error);
    *fd = debug_fd;
    return debug;
}

static struct js_symbols *load_symbols(struct js_target *target, const struct js_module *module)
{
    const struct js_mapping *mapping = module->mapping;
    struct js_symbols *symbols = g_new0(struct js_symbols, 1);
    js_function_table_init(&symbols->table);
    symbols->by_address = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(js_error) error = nullptr;
    int fd = -1;
    if (mapping->path[0] == '[')
        open_image(target, mapping, symbols, &error);
    else
        symbols->elf = open_file(target, module, ELF_C_READ, &fd, &error);
    /* Files are opened through /proc/PID, so do not warn if the process has just ended. */
    if (error && !(target->ops->pause && js_process_has_ended(target)))
        js_target_warn(target, "%s", error->message);

    for (Elf_Scn *section = nullptr;
         symbols->elf && (section = elf_nextscn(symbols->elf, section));)
        add_functions(symbols, section);
    if (fd >= 0) {
        elf_cntl(symbols->elf, ELF_C_FDDONE);
        close(fd);
    }
    return symbols;
}

static const struct js_native_function *function_at(struct js_target *target,
                                                    struct js_module *module, uint64_t address)
{
    if (!module->symbols)
        module->symbols = load_symbols(target, module);
    return js_function_at(&module->symbols->table, address - module->bias);
}

uint64_t js_module_function_start(struct js_target *target, struct js_module *module,
                                  uint64_t address)
{
    const struct js_native_function *function = function_at(target, module, address);
    return function ? module->bias + function->start : 0;
}

const char *js_module_function(struct js_target *target, struct js_module *module, uint64_t address)
{
    char *name = module->symbols ? g_hash_table_lookup(module->symbols->by_address, js_key(address))
                                 : nullptr;
    const struct js_native_function *function =
        name ? nullptr : function_at(target, module, address);
    if (!function)
        return name;
    const char *mangled = function->name;
    /* In a full symbol table, a name may end with its version. */
    g_autofree char *plain = g_strndup(mangled, strcspn(mangled, "@"));
    name = cplus_demangle_v3(plain, DMGL_NO_OPTS);
    if (!name)
        name = g_steal_pointer(&plain);
    g_hash_table_insert(module->symbols->by_address, js_key(address), name);
    return name;
}

static uint64_t find_variable(Elf *elf, Elf_Scn *section, const char *name)
{
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB
                         ? elf_getdata(section, nullptr)
                         : nullptr;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
            g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

uint64_t js_module_variable(struct js_target *target, const struct js_module *module,
                            const char *name)
{
    g_autoptr(js_error) ignored = nullptr;
    int fd;
    Elf *elf = open_file(target, module, ELF_C_READ_MMAP, &fd, &ignored);
    uint64_t value = 0;
    for (Elf_Scn *section = nullptr; elf && !value && (section = elf_nextscn(elf, section));)
        value = find_variable(elf, section, name);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return value ? module->bias + value : 0;
}

GByteArray *js_module_debug_frame(struct js_target *target, const struct js_module *module)
{
    constexpr size_t MAX_SIZE = 256 << 20;
    g_autoptr(js_error) ignored = nullptr;
    int fd = -1;
    Elf *elf = module->mapping->path[0] == '['
                   ? nullptr
                   : open_file(target, module, ELF_C_READ, &fd, &ignored);
    Elf_Scn *section = js_section_named(elf, ".debug_frame");
    GElf_Chdr compression = {};
    if (section && gelf_getchdr(section, &compression) && compression.ch_size <= MAX_SIZE)
        elf_compress(section, 0, 0);
    if (!section) {
        section = js_section_named(elf, ".zdebug_frame");
        elf_compress_gnu(section, 0, 0);
    }
    const Elf_Data *data = elf_getdata(section, nullptr);
    GByteArray *bytes = data && data->d_buf && MAX(data->d_size, compression.ch_size) <= MAX_SIZE
                            ? g_byte_array_append(g_byte_array_new(), data->d_buf, data->d_size)
                            : nullptr;
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return bytes;
}
