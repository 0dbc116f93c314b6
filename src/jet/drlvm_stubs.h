/* Crosses DRLVM's generated stubs between Java and native code, which have no unwind table. */
#pragma once

#include "jet/finder.h"
#include "target/debug_info.h"

enum { JET_STUB_MEMBERS = 40 };

/* Zeroed at first. It is filled when a walk first meets a stub. */
struct jet_stub_layout {
    bool is_read;
    struct js_member members[JET_STUB_MEMBERS];
};

bool jet_leave_drlvm_stub(struct jet_finder *finder, struct jet_stub_layout *layout,
                          struct js_walk *walk, bool *is_entry, js_error **error);

constexpr char JET_DRLVM_CORE[] = "/libharmonyvm.so";
