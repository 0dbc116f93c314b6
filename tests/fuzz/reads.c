#include "reads.h"

#include <execinfo.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-parentheses): the linker's names
__typeof__(js_read) __real_js_read, __wrap_js_read;

bool __wrap_js_read(struct js_target *target, uint64_t address, void *buffer, size_t size,
                    js_error **error)
{
    bool is_read = __real_js_read(target, address, buffer, size, error);
    if (!size || !on_read(address, buffer, is_read ? size : 0))
        return is_read;
    for (uint64_t page = 0; page <= MIN(size / JS_PAGE_SIZE + 1, JS_RECENT_PAGES); page++)
        target->recent[(address / JS_PAGE_SIZE + page) % JS_RECENT_PAGES].size = 0;
    return is_read;
}
// NOLINTEND(bugprone-reserved-identifier,readability-redundant-parentheses)

uint64_t reading_site(void)
{
    enum { DEPTH = 8 }; /* past this file and the small functions that read a field or a number */
    void *callers[DEPTH];
    uint64_t site = 0;
    for (int i = backtrace(callers, DEPTH); i-- > 0;)
        site = site * 31 + (uintptr_t)callers[i];
    return site;
}
