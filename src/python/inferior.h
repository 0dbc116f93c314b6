/* Makes a Python object serve as a target. Target in gdb/_jitscope.pyi lists its methods. */
#pragma once

#include <Python.h>
#include <glib.h>
#include <jitscope_debugger.h>
#include <jitscope_jet.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PyObject, Py_DecRef)

struct inferior {
    PyObject *object;
    /* The latest results of its methods, which the library borrows. */
    GArray *tids, *mappings;
    PyObject *mapping_rows;
    const jitscope_vm *vm; /* names the registers; nullptr until the VM is open */
};

/*
 * A callback fails if its method returns None. An exception stays set, and fails later calls too.
 */
extern const struct jitscope_callbacks inferior_callbacks;

struct jitscope_jet_target inferior_writer(struct inferior *inferior);

void inferior_init(struct inferior *inferior, PyObject *object);
void inferior_clear(struct inferior *inferior);

/* In Python, a set of registers is a dictionary from names to ints. */
bool registers_from_python(const jitscope_vm *vm, PyObject *dictionary,
                           struct jitscope_registers *registers);
PyObject *registers_to_python(const jitscope_vm *vm, const struct jitscope_registers *registers);
