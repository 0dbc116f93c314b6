#include "hotspot/handlers.h"

bool hs_list_handlers(const struct hs_vm *vm, const struct hs_code *code, GArray *handlers,
                      js_error **error)
{
    uint64_t start = code->model.start;
    /*
     * ExceptionHandlerTable: each call has a row with its number of handlers, then a row for each.
     */
    struct {
        int32_t count_or_bci, pc_offset, depth;
    } row, call = {};
    for (uint64_t at = code->handlers.start;
         at + sizeof row <= code->handlers.end && js_read(vm->target, at, &row, sizeof row, error);
         at += sizeof row) {
        if (call.count_or_bci <= 0) {
            call = row;
            continue;
        }
        call.count_or_bci--;
        struct hs_handler handler = {start + call.pc_offset, start + row.pc_offset,
                                     row.count_or_bci, false};
        g_array_append_val(handlers, handler);
    }

    /* ImplicitExceptionTable: a count, then pairs of faulting and continuation pc offsets. */
    int32_t pair[2];
    uint64_t at = code->null_checks.start;
    uint32_t left = at < code->null_checks.end ? js_read_i32(vm->target, at, error) : 0;
    for (at += sizeof left; left && at + sizeof pair <= code->null_checks.end &&
                            js_read(vm->target, at, pair, sizeof pair, error);
         at += sizeof pair, left--) {
        struct hs_handler handler = {start + pair[0], start + pair[1], -1, true};
        g_array_append_val(handlers, handler);
    }
    return !*error;
}
