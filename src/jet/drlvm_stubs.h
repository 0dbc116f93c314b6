/* Unwinds DRLVM's generated stubs between Java and native code, which have no unwind tables. */
#pragma once

#include "jet/finder.h"
#include "target/debug_info.h"

enum { JET_MAX_STUB_MEMBERS = 40 };

/* The offsets in M2nFrame and the thread lists. Starts zeroed, and is filled on first use. */
struct jet_stub_layout {
    bool is_read;
    struct js_member members[JET_MAX_STUB_MEMBERS];
};

bool jet_leave_drlvm_stub(struct jet_finder *finder, struct jet_stub_layout *layout,
                          struct js_walk *walk, bool *is_entry, js_error **error);

constexpr char JET_DRLVM_CORE[] = "/libharmonyvm.so";
