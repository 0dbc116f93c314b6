/* Linked into a copy of the command, this prints "@ SITE ADDRESS SIZE" for all that it reads. */
#include <stdio.h>

#include "reads.h"

bool on_read(uint64_t address, uint8_t *, size_t size)
{
    static GHashTable *seen;
    if (!seen) {
        seen = g_hash_table_new(nullptr, nullptr);
        setvbuf(stderr, nullptr, _IOFBF, BUFSIZ);
    }
    if (size && g_hash_table_add(seen, js_key(address)))
        fprintf(stderr, "@ %" PRIu64 " %" PRIu64 " %zu\n", reading_site(), address, size);
    return true;
}
