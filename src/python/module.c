/* The _jitscope extension. gdb/_jitscope.pyi documents it. */
#include "python/inferior.h"

struct session {
    PyObject head;
    struct inferior inferior;
    jitscope_vm *vm;
    jitscope_debugger *debugger;
};

static PyObject *error_type;

static struct session *session_of(PyObject *self)
{
    return (struct session *)self;
}

/* Returns true, with an exception set, if the call or one of its callbacks failed. */
static bool raised(jitscope_error *error)
{
    if (error && !PyErr_Occurred()) {
        g_autoptr(PyObject) arguments =
            Py_BuildValue("si", jitscope_error_message(error), jitscope_error_code(error));
        if (arguments)
            PyErr_SetObject(error_type, arguments);
    }
    jitscope_error_free(error);
    return PyErr_Occurred();
}

static PyObject *none_unless_raised(jitscope_error *error)
{
    return raised(error) ? NULL : Py_BuildValue("");
}

static PyObject *session_new(PyTypeObject *type, PyObject *arguments,
                             G_GNUC_UNUSED PyObject *keywords)
{
    PyObject *inferior;
    const char *directory;
    if (!PyArg_ParseTuple(arguments, "Oy", &inferior, &directory))
        return NULL;
    g_autoptr(PyObject) self = PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    struct session *session = session_of(self);
    inferior_init(&session->inferior, inferior);
    if (raised(jitscope_open_callbacks(&inferior_callbacks, &session->inferior, &session->vm)))
        return NULL;
    session->debugger = jitscope_debugger_create(session->vm, directory);
    return g_steal_pointer(&self);
}

static void session_dealloc(PyObject *self)
{
    struct session *session = session_of(self);
    jitscope_debugger_destroy(session->debugger);
    jitscope_close(session->vm);
    inferior_clear(&session->inferior);
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *session_refresh(PyObject *self, G_GNUC_UNUSED PyObject *unused)
{
    return none_unless_raised(jitscope_pause(session_of(self)->vm));
}

static PyObject *string_list(const char *const *strings)
{
    g_autoptr(PyObject) list = PyList_New(0);
    for (; list && *strings; strings++) {
        g_autoptr(PyObject) item = PyUnicode_DecodeFSDefault(*strings);
        if (!item || PyList_Append(list, item) < 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

static PyObject *session_update(PyObject *self, PyObject *arguments)
{
    int focus;
    const char *const *stale = NULL;
    const char *const *fresh = NULL;
    if (!PyArg_ParseTuple(arguments, "i", &focus) ||
        raised(jitscope_debugger_update(session_of(self)->debugger, focus, &stale, &fresh)))
        return NULL;
    return Py_BuildValue("NN", string_list(stale), string_list(fresh));
}

static PyObject *session_claims(PyObject *self, PyObject *pc)
{
    bool claims =
        jitscope_debugger_claims(session_of(self)->debugger, PyLong_AsUnsignedLongLongMask(pc));
    return PyErr_Occurred() ? NULL : PyBool_FromLong(claims);
}

static PyObject *session_unwind(PyObject *self, PyObject *arguments)
{
    unsigned long long pc, sp;
    if (!PyArg_ParseTuple(arguments, "KK", &pc, &sp))
        return NULL;
    struct jitscope_link link;
    jitscope_error *error = jitscope_debugger_unwind(session_of(self)->debugger, pc, sp, &link);
    if (error && jitscope_error_code(error) == JITSCOPE_ERROR_NOT_FOUND) {
        jitscope_error_free(error);
        return none_unless_raised(NULL);
    }
    if (raised(error))
        return NULL;
    return Py_BuildValue("KKiiisN", link.frame_base, link.code_start, link.has_shadow,
                         link.is_entry, link.is_approximate, link.problem,
                         registers_to_python(&link.caller));
}

static PyObject *session_walk(PyObject *self, PyObject *arguments)
{
    int tid, innermost;
    PyObject *dictionary;
    struct jitscope_registers registers = {0};
    if (!PyArg_ParseTuple(arguments, "iO!p", &tid, &PyDict_Type, &dictionary, &innermost) ||
        !registers_from_python(dictionary, &registers))
        return NULL;
    return none_unless_raised(
        jitscope_debugger_walk(session_of(self)->debugger, tid, &registers, innermost));
}

static PyObject *session_text(PyObject *self, PyObject *arguments)
{
    int kind;
    PyObject *number;
    unsigned depth;
    unsigned long long elements;
    if (!PyArg_ParseTuple(arguments, "iOIK", &kind, &number, &depth, &elements))
        return NULL;
    struct jitscope_value value = {.kind = kind};
    if (kind < JITSCOPE_BOOLEAN || kind > JITSCOPE_REFERENCE)
        return PyErr_Format(PyExc_ValueError, "no kind of value is %d", kind);
    if (kind == JITSCOPE_FLOAT || kind == JITSCOPE_DOUBLE)
        value.as.real = PyFloat_AsDouble(number);
    else
        value.as.address = PyLong_AsUnsignedLongLongMask(number);
    g_autofree char *text = jitscope_value_text(session_of(self)->vm, &value, depth, elements);
    return PyErr_Occurred() ? NULL : PyUnicode_FromString(text);
}

static PyObject *session_next_warning(PyObject *self, G_GNUC_UNUSED PyObject *unused)
{
    return Py_BuildValue("s", jitscope_next_warning(session_of(self)->vm));
}

static PyMethodDef session_methods[] = {
    {"refresh", session_refresh, METH_NOARGS, NULL},
    {"update", session_update, METH_VARARGS, NULL},
    {"claims", session_claims, METH_O, NULL},
    {"unwind", session_unwind, METH_VARARGS, NULL},
    {"walk", session_walk, METH_VARARGS, NULL},
    {"text", session_text, METH_VARARGS, NULL},
    {"next_warning", session_next_warning, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot session_slots[] = {{Py_tp_new, session_new},
                                      {Py_tp_dealloc, session_dealloc},
                                      {Py_tp_methods, session_methods},
                                      {0}};

static PyType_Spec session_spec = {"_jitscope.Session", sizeof(struct session), 0,
                                   Py_TPFLAGS_DEFAULT, session_slots};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_jitscope", .m_size = -1};

static PyObject *general_registers(void)
{
    const char *names[JITSCOPE_MAX_REGISTERS] = {0};
    for (unsigned number = 0; !jitscope_register_is_vector(number); number++)
        names[number] = jitscope_register_name(number);
    return string_list(names);
}

static bool add_constants(PyObject *module)
{
    static const struct {
        const char *name;
        long value;
    } constants[] = {
        {"NOT_A_JVM", JITSCOPE_ERROR_NOT_A_JVM},
        {"NOT_READY", JITSCOPE_ERROR_NOT_READY},
        {"BYTE", JITSCOPE_BYTE},
        {"CHAR", JITSCOPE_CHAR},
        {"FLOAT", JITSCOPE_FLOAT},
        {"DOUBLE", JITSCOPE_DOUBLE},
        {"REFERENCE", JITSCOPE_REFERENCE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return false;
    }
    return PyModule_AddStringConstant(module, "PC",
                                      jitscope_register_name(jitscope_pc_register())) == 0 &&
           PyModule_AddStringConstant(module, "SP",
                                      jitscope_register_name(jitscope_sp_register())) == 0 &&
           PyModule_AddObject(module, "GENERAL_REGISTERS", general_registers()) == 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): Python derives the name from the module's. */
PyMODINIT_FUNC PyInit__jitscope(void);

PyMODINIT_FUNC PyInit__jitscope(void)
{
    g_autoptr(PyObject) module = PyModule_Create(&definition);
    error_type = PyErr_NewException("_jitscope.Error", NULL, NULL);
    Py_XINCREF(error_type);
    if (!module || PyModule_AddObject(module, "Error", error_type) < 0 ||
        PyModule_AddObject(module, "Session", PyType_FromSpec(&session_spec)) < 0 ||
        !add_constants(module))
        return NULL;
    return g_steal_pointer(&module);
}
