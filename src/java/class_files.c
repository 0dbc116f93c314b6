#include "java/class_files.h"

#include <sys/mman.h>
#include <unistd.h>
#include <unzip.h>

constexpr size_t MAX_CLASS_FILE = 16 << 20;
constexpr size_t MAX_INNER_JAR = 256 << 20;
constexpr int MAX_OPEN_JARS = 64;

struct jar {
    unzFile zip;         /* nullptr if the file could not be opened as a zip */
    GHashTable *entries; /* unz64_file_pos by name, because minizip searches linearly */
};

struct js_class_files {
    struct js_target *target;
    GHashTable *classes, *jars; /* by path */
};

static void free_jar(gpointer data)
{
    struct jar *jar = data;
    unzClose(jar->zip);
    g_hash_table_unref(jar->entries);
    g_free(jar);
}

struct js_class_files *js_class_files_create(struct js_target *target)
{
    struct js_class_files *files = g_new(struct js_class_files, 1);
    *files = (struct js_class_files){
        target,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)js_class_file_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_jar)};
    return files;
}

void js_class_files_free(struct js_class_files *files)
{
    g_hash_table_unref(files->classes);
    g_hash_table_unref(files->jars);
    g_free(files);
}

/* Closes FD, which may be -1. */
static struct jar *open_jar(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct jar *jar = g_new(struct jar, 1);
    *jar = (struct jar){unzOpen64(path),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if (fd >= 0)
        close(fd);
    for (int status = unzGoToFirstFile(jar->zip); status == UNZ_OK;
         status = unzGoToNextFile(jar->zip)) {
        char name[JS_PAGE_SIZE];
        unz64_file_pos position;
        if (unzGetCurrentFileInfo64(jar->zip, nullptr, name, sizeof name, nullptr, 0, nullptr, 0) ==
                UNZ_OK &&
            unzGetFilePos64(jar->zip, &position) == UNZ_OK)
            g_hash_table_insert(jar->entries, g_strndup(name, sizeof name),
                                g_memdup2(&position, sizeof position));
    }
    return jar;
}

static GBytes *read_entry(const struct jar *jar, const char *name, size_t limit)
{
    const unz64_file_pos *position = g_hash_table_lookup(jar->entries, name);
    unz_file_info64 info;
    if (!position || unzGoToFilePos64(jar->zip, position) != UNZ_OK ||
        unzGetCurrentFileInfo64(jar->zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK ||
        info.uncompressed_size > limit || unzOpenCurrentFile(jar->zip) != UNZ_OK)
        return nullptr;
    void *bytes = g_malloc(info.uncompressed_size);
    int size = unzReadCurrentFile(jar->zip, bytes, info.uncompressed_size);
    unzCloseCurrentFile(jar->zip);
    return g_bytes_new_take(bytes, MAX(size, 0));
}

static int extract_to_memfd(const struct jar *jar, const char *name)
{
    g_autoptr(GBytes) bytes = read_entry(jar, name, MAX_INNER_JAR);
    int fd = bytes ? memfd_create("jar", MFD_CLOEXEC) : -1;
    if (fd < 0 || write(fd, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes)) ==
                      (ssize_t)g_bytes_get_size(bytes))
        return fd;
    close(fd);
    return -1;
}

/* INNER names a jar inside the jar at PATH, or is nullptr for the outer jar itself. */
static const struct jar *find_jar(struct js_class_files *files, const char *path, const char *inner)
{
    g_autoptr(js_error) ignored = nullptr;
    g_autofree char *key = g_strjoin("!", path, inner, nullptr);
    struct jar *jar = g_hash_table_lookup(files->jars, key);
    if (jar)
        return jar;
    jar = open_jar(inner ? extract_to_memfd(find_jar(files, path, nullptr), inner)
                         : js_target_open_file(files->target, path, &ignored));
    if (g_hash_table_size(files->jars) == MAX_OPEN_JARS)
        g_hash_table_remove_all(files->jars);
    g_hash_table_insert(files->jars, g_steal_pointer(&key), jar);
    return jar;
}

static GBytes *read_file(struct js_target *target, const char *folder, const char *name)
{
    g_autoptr(js_error) ignored = nullptr;
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    int fd = js_target_open_file(target, path, &ignored);
    if (fd < 0)
        return nullptr;
    size_t size = MIN((size_t)lseek(fd, 0, SEEK_END), MAX_CLASS_FILE);
    void *bytes = g_malloc(size);
    ssize_t done = pread(fd, bytes, size, 0);
    close(fd);
    return g_bytes_new_take(bytes, MAX(done, 0));
}

/* Spring Boot writes file:/app.jar!/BOOT-INF/classes!/ or nested:/app.jar/!BOOT-INF/lib/a.jar!/. */
static GBytes *read_class(struct js_class_files *files, const char *location, const char *name)
{
    g_autofree char *unescaped = g_uri_unescape_string(strchr(location, '/'), nullptr);
    g_auto(GStrv) parts = g_strsplit(unescaped ? unescaped : location, "!", 3);
    if (!parts[0])
        return nullptr;
    if (!parts[1] && g_str_has_suffix(parts[0], "/"))
        return read_file(files->target, parts[0], name);
    if (g_str_has_suffix(parts[0], "/"))
        *strrchr(parts[0], '/') = '\0';
    const char *inner = parts[1] ? parts[1] + strspn(parts[1], "/") : "";
    if (g_str_has_suffix(inner, ".jar"))
        return read_entry(find_jar(files, parts[0], inner), name, MAX_CLASS_FILE);
    g_autofree char *entry = g_build_filename(inner, name, nullptr);
    return read_entry(find_jar(files, parts[0], nullptr), entry, MAX_CLASS_FILE);
}

const struct js_class_file *js_class_files_find(struct js_class_files *files, const char *location,
                                                const char *class_name)
{
    g_autofree char *key = g_strjoin(" ", location, class_name, nullptr);
    gpointer file;
    if (!g_hash_table_lookup_extended(files->classes, key, nullptr, &file)) {
        g_autofree char *stem = g_strdelimit(g_strdup(class_name), ".", '/');
        g_autofree char *name = g_strconcat(stem, ".class", nullptr);
        g_autoptr(GBytes) bytes = read_class(files, location, name);
        file = bytes ? js_class_file_parse(bytes) : nullptr;
        g_hash_table_insert(files->classes, g_steal_pointer(&key), file);
    }
    return file;
}
