/* The _jitscope extension. gdb/_jitscope.pyi documents it. */
#include "python/session.h"

#include <jitscope_hsail.h>

static PyObject *report_hsail(PyObject *, PyObject *arguments)
{
    struct inferior inferior = {};
    unsigned long long address;
    struct jitscope_hsail *records = nullptr;
    PyObject *result = nullptr;
    if (PyArg_ParseTuple(arguments, "OK", &inferior.object, &address) &&
        !raised(jitscope_hsail_read(inferior_callbacks.read, &inferior, address, &records)))
        result = Py_BuildValue("Ns", text_result(nullptr, jitscope_hsail_report(records, 0)),
                               records->problem);
    jitscope_hsail_free(records);
    return result;
}

static PyObject *new_code_functions(PyObject *, PyObject *is_hotspot)
{
    return string_list(jitscope_new_code_functions(is_hotspot == Py_True));
}

static PyObject *syntax_error(PyObject *, PyObject *arguments)
{
    const char *expression;
    if (!PyArg_ParseTuple(arguments, "s", &expression))
        return nullptr;
    jitscope_error *error = jitscope_check_expression(expression);
    PyObject *message = Py_BuildValue("s", error ? jitscope_error_message(error) : nullptr);
    jitscope_error_free(error);
    return message;
}

static PyMethodDef functions[] = {
    {"report_hsail", report_hsail, METH_VARARGS, nullptr},
    {"syntax_error", syntax_error, METH_VARARGS, nullptr},
    {"new_code_functions", new_code_functions, METH_O, nullptr},
    {},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_jitscope", .m_size = -1,
                                 .m_methods = functions};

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
        {"ADDRESS", JITSCOPE_POINTER_ADDRESS},
        {"COMPRESSED", JITSCOPE_POINTER_COMPRESSED},
        {"ELEMENTS", JITSCOPE_POINTER_ELEMENTS},
        {"JNI", JITSCOPE_POINTER_JNI},
        {"HARDWARE_BREAKPOINTS", JITSCOPE_HARDWARE_BREAKPOINTS},
        {"OOP_MAP", JITSCOPE_NOTE_OOP_MAP},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return false;
    }
    return true;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): Python derives the name from the module's. */
PyMODINIT_FUNC PyInit__jitscope(void);

PyMODINIT_FUNC PyInit__jitscope(void)
{
    g_autoptr(PyObject) module = PyModule_Create(&definition);
    error_type = PyErr_NewException("_jitscope.Error", nullptr, nullptr);
    Py_XINCREF(error_type);
    if (!module || PyModule_AddObject(module, "Error", error_type) < 0 ||
        PyModule_AddObject(module, "Session", PyType_FromSpec(&session_spec)) < 0 ||
        PyModule_AddObject(module, "Breakpoints", PyType_FromSpec(&breakpoints_spec)) < 0 ||
        !add_constants(module))
        return nullptr;
    return g_steal_pointer(&module);
}
