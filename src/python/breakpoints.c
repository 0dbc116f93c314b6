/* The Breakpoints type. gdb/_jitscope.pyi documents its methods. */
#include "python/session.h"

struct breakpoints {
    PyObject head;
    jitscope_breakpoints *table;
};

static jitscope_breakpoints *table_of(PyObject *self)
{
    return ((struct breakpoints *)self)->table;
}

static jitscope_debugger *debugger_of(PyObject *session)
{
    return session == Py_None ? nullptr : session_of(session)->debugger;
}

static PyObject *breakpoints_new(PyTypeObject *type, PyObject *, PyObject *)
{
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self)
        ((struct breakpoints *)self)->table = jitscope_breakpoints_create();
    return self;
}

static void breakpoints_dealloc(PyObject *self)
{
    jitscope_breakpoints_destroy(table_of(self));
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static Py_ssize_t breakpoints_length(PyObject *self)
{
    return (Py_ssize_t)jitscope_breakpoints_count(table_of(self));
}

static PyObject *breakpoints_add(PyObject *self, PyObject *arguments)
{
    PyObject *session;
    const char *spec;
    int number;
    if (!PyArg_ParseTuple(arguments, "Os", &session, &spec) ||
        raised(jitscope_breakpoints_add(table_of(self), debugger_of(session), spec, &number)))
        return nullptr;
    return PyLong_FromLong(number);
}

static PyObject *breakpoints_delete(PyObject *self, PyObject *arguments)
{
    Py_ssize_t count = PyTuple_Size(arguments);
    g_autofree int *numbers = g_new0(int, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(arguments, i), "i", &numbers[i]))
            return nullptr;
    }
    return none_unless_raised(jitscope_breakpoints_delete(table_of(self), numbers, count));
}

static PyObject *breakpoints_follow(PyObject *self, PyObject *arguments)
{
    PyObject *session;
    unsigned long long code;
    if (!PyArg_ParseTuple(arguments, "OK", &session, &code))
        return nullptr;
    return none_unless_raised(
        jitscope_breakpoints_follow(table_of(self), debugger_of(session), code));
}

static PyObject *breakpoints_drop_code(PyObject *self, PyObject *)
{
    jitscope_breakpoints_drop_code(table_of(self));
    return none_unless_raised(nullptr);
}

static PyObject *breakpoints_plan(PyObject *self, PyObject *)
{
    struct jitscope_breakpoint_plan plan = jitscope_breakpoints_plan(table_of(self));
    PyObject *pcs = PyList_New(0);
    for (size_t i = 0; pcs && i < plan.count; i++)
        append_item(&pcs, PyLong_FromUnsignedLongLong(plan.pcs[i]));
    return Py_BuildValue("NN", pcs, PyBool_FromLong(plan.lacks_registers));
}

static PyObject *breakpoints_hit(PyObject *self, PyObject *arguments)
{
    PyObject *session;
    unsigned long long pc;
    if (!PyArg_ParseTuple(arguments, "OK", &session, &pc))
        return nullptr;
    return text_result(nullptr, jitscope_breakpoints_hit(table_of(self), debugger_of(session), pc));
}

static PyObject *breakpoints_describe(PyObject *self, PyObject *arguments)
{
    int number;
    if (!PyArg_ParseTuple(arguments, "i", &number))
        return nullptr;
    return text_result(nullptr, jitscope_breakpoints_describe(table_of(self), number));
}

static PyMethodDef methods[] = {
    {"add", breakpoints_add, METH_VARARGS, nullptr},
    {"delete", breakpoints_delete, METH_VARARGS, nullptr},
    {"follow", breakpoints_follow, METH_VARARGS, nullptr},
    {"drop_code", breakpoints_drop_code, METH_NOARGS, nullptr},
    {"plan", breakpoints_plan, METH_NOARGS, nullptr},
    {"hit", breakpoints_hit, METH_VARARGS, nullptr},
    {"describe", breakpoints_describe, METH_VARARGS, nullptr},
    {},
};

static PyType_Slot slots[] = {
    {Py_tp_new, breakpoints_new},
    {Py_tp_dealloc, breakpoints_dealloc},
    {Py_sq_length, breakpoints_length},
    {Py_tp_methods, methods},
    {},
};

PyType_Spec breakpoints_spec = {"_jitscope.Breakpoints", sizeof(struct breakpoints), 0,
                                Py_TPFLAGS_DEFAULT, slots};
