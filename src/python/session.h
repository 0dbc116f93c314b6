/* The Session type: a JVM in a debugger. gdb/_jitscope.pyi documents its methods. */
#pragma once

#include "python/inferior.h"

struct session {
    PyObject head;
    struct inferior inferior;
    jitscope_vm *vm;
    jitscope_debugger *debugger;
};

extern PyType_Spec session_spec, breakpoints_spec;
extern PyObject *error_type;

static inline struct session *session_of(PyObject *self)
{
    return (struct session *)self;
}

/* Frees ERROR. Returns true, with a Python exception set, if a call or its callbacks failed. */
bool raised(jitscope_error *error);
PyObject *none_unless_raised(jitscope_error *error);
/* STRINGS ends in nullptr. */
PyObject *string_list(const char *const *strings);
/* Steals the reference to ITEM. On failure it clears *LIST. */
void append_item(PyObject **list, PyObject *item);
/* Returns TEXT as a str, or raises ERROR. It frees both. */
PyObject *text_result(jitscope_error *error, char *text);
/* FRAME_KEY is (pc, sp, inlined), or None for no frame. */
bool find_frame(PyObject *self, PyObject *frame_key, const jitscope_frame **frame);

/* The Session methods in queries.c and jet.c. */
PyObject *session_primitive_text(PyObject *self, PyObject *arguments);
PyObject *session_object_text(PyObject *self, PyObject *arguments);
PyObject *session_dead_variable_text(PyObject *self, PyObject *arguments);
PyObject *session_note_assignment(PyObject *self, PyObject *);
PyObject *session_evaluate(PyObject *self, PyObject *arguments);
PyObject *session_value(PyObject *self, PyObject *arguments);
PyObject *session_has_names(PyObject *self, PyObject *arguments);
PyObject *session_runs_java(PyObject *self, PyObject *frame_key);
PyObject *session_explain_frame(PyObject *self, PyObject *arguments);
PyObject *session_explain_address(PyObject *self, PyObject *arguments);
PyObject *session_is_reference(PyObject *self, PyObject *arguments);
PyObject *session_report_code(PyObject *self, PyObject *arguments);
PyObject *session_code_notes(PyObject *self, PyObject *arguments);
PyObject *session_threads(PyObject *self, PyObject *arguments);
PyObject *session_report_counters(PyObject *self, PyObject *arguments);
PyObject *session_local(PyObject *self, PyObject *arguments);
