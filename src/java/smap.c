#include "java/smap.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A row of a line section: INPUT[#FILE][,REPEATS]:OUTPUT[,STRIDE]. */
struct row {
    int64_t input, file, repeats, output, stride;
};

static int64_t number_after(char **text, char mark, int64_t fallback)
{
    return **text == mark ? (int32_t)strtol(*text + 1, text, 10) : fallback;
}

/* Finds the row of STRATUM that covers LINE. */
static bool find_row(const char *smap, const char *stratum, int line, struct row *row)
{
    const char *section = strstr(smap, stratum);
    char *text = section ? strstr(section, "\n*L\n") : nullptr;
    *row = (struct row){};
    for (text = text ? text + strlen("\n*L") : nullptr; text && g_ascii_isdigit(text[1]);
         text = strchr(text, '\n')) {
        row->input = number_after(&text, '\n', 0);
        row->file = number_after(&text, '#', row->file);
        row->repeats = number_after(&text, ',', 1);
        row->output = number_after(&text, ':', 0);
        row->stride = number_after(&text, ',', 1);
        if (line >= row->output && line - row->output < row->repeats * row->stride)
            return true;
    }
    return false;
}

/* The Kotlin stratum says where each line was written, and KotlinDebug where it was inlined. */
int js_smap_call_site_line(const char *smap, int line)
{
    constexpr int OWN_FILE = 1;
    struct row written, inlined;
    if (!find_row(smap, "\n*S Kotlin\n", line, &written) ||
        (written.file == OWN_FILE && written.input == written.output))
        return line;
    if (find_row(smap, "\n*S KotlinDebug\n", line, &inlined) && inlined.file == OWN_FILE)
        return (int)inlined.input;
    return 0;
}
