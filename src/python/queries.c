/* The Session methods that answer a user's questions about values, frames, code and threads. */
#include "python/session.h"

PyObject *text_result(jitscope_error *error, char *text)
{
    g_autofree char *owned = text;
    return raised(error) ? nullptr : PyUnicode_FromString(owned);
}

PyObject *session_primitive_text(PyObject *self, PyObject *arguments)
{
    int kind;
    PyObject *number;
    if (!PyArg_ParseTuple(arguments, "iO", &kind, &number))
        return nullptr;
    struct jitscope_value value = {.kind = kind};
    if (kind < JITSCOPE_BOOLEAN || kind > JITSCOPE_DOUBLE)
        return PyErr_Format(PyExc_ValueError, "no kind of primitive is %d", kind);
    if (kind == JITSCOPE_FLOAT || kind == JITSCOPE_DOUBLE)
        value.as.real = PyFloat_AsDouble(number);
    else
        value.as.integer = PyLong_AsLongLong(number);
    return text_result(nullptr, jitscope_value_text(session_of(self)->vm, &value, 0, 0));
}

PyObject *session_object_text(PyObject *self, PyObject *arguments)
{
    int kind;
    unsigned depth;
    unsigned long long bits, element_size, elements;
    if (!PyArg_ParseTuple(arguments, "iKK(IK)", &kind, &bits, &element_size, &depth, &elements))
        return nullptr;
    struct jitscope_value value =
        jitscope_debugger_object(session_of(self)->debugger, kind, bits, element_size);
    return text_result(nullptr, jitscope_value_text(session_of(self)->vm, &value, depth, elements));
}

PyObject *session_dead_variable_text(PyObject *self, PyObject *arguments)
{
    unsigned depth;
    unsigned long long pc, sp, index, elements;
    struct jitscope_variable variable;
    if (!PyArg_ParseTuple(arguments, "KKK(IK)", &pc, &sp, &index, &depth, &elements) ||
        raised(
            jitscope_debugger_dead_variable(session_of(self)->debugger, pc, sp, index, &variable)))
        return nullptr;
    if (variable.value.kind == JITSCOPE_UNAVAILABLE)
        Py_RETURN_NONE;
    g_autofree char *text =
        jitscope_value_text(session_of(self)->vm, &variable.value, depth, elements);
    return PyUnicode_FromFormat("%s%s", text, variable.is_recovered ? " <recovered>" : "");
}

PyObject *session_note_assignment(PyObject *self, PyObject *)
{
    jitscope_debugger_note_assignment(session_of(self)->debugger);
    Py_RETURN_NONE;
}

bool find_frame(PyObject *self, PyObject *frame_key, const jitscope_frame **frame)
{
    unsigned long long pc, sp, inlined;
    *frame = nullptr;
    return frame_key == Py_None ||
           (PyArg_ParseTuple(frame_key, "KKK", &pc, &sp, &inlined) &&
            !raised(jitscope_debugger_frame(session_of(self)->debugger, pc, sp, inlined, frame)));
}

PyObject *session_evaluate(PyObject *self, PyObject *arguments)
{
    PyObject *frame_key;
    const char *expression;
    unsigned depth;
    unsigned long long elements;
    const jitscope_frame *frame;
    struct jitscope_value value;
    if (!PyArg_ParseTuple(arguments, "Os(IK)", &frame_key, &expression, &depth, &elements) ||
        !find_frame(self, frame_key, &frame) ||
        raised(jitscope_evaluate(session_of(self)->vm, frame, expression, &value)))
        return nullptr;
    return text_result(nullptr, jitscope_value_text(session_of(self)->vm, &value, depth, elements));
}

PyObject *session_value(PyObject *self, PyObject *arguments)
{
    PyObject *frame_key;
    const char *expression;
    const jitscope_frame *frame;
    struct jitscope_value value;
    if (!PyArg_ParseTuple(arguments, "Os", &frame_key, &expression) ||
        !find_frame(self, frame_key, &frame) ||
        raised(jitscope_evaluate(session_of(self)->vm, frame, expression, &value)))
        return nullptr;
    const char *kind = jitscope_debugger_kind_name(value.kind);
    switch (value.kind) {
    case JITSCOPE_UNAVAILABLE:
        return Py_BuildValue("sN", kind, text_result(nullptr, jitscope_printable(value.as.reason)));
    case JITSCOPE_FLOAT:
    case JITSCOPE_DOUBLE:
        return Py_BuildValue("sd", kind, value.as.real);
    default:
        return Py_BuildValue("sL", kind, value.kind == JITSCOPE_ELIMINATED ? 0 : value.as.integer);
    }
}

PyObject *session_has_names(PyObject *self, PyObject *arguments)
{
    PyObject *frame_key;
    const char *expression;
    const jitscope_frame *frame;
    struct jitscope_value value;
    if (!PyArg_ParseTuple(arguments, "Os", &frame_key, &expression) ||
        !find_frame(self, frame_key, &frame))
        return nullptr;
    jitscope_error *error = jitscope_evaluate(session_of(self)->vm, frame, expression, &value);
    bool has_names = !error || jitscope_error_code(error) != JITSCOPE_ERROR_NOT_FOUND;
    jitscope_error_free(error);
    return PyBool_FromLong(has_names);
}

PyObject *session_runs_java(PyObject *self, PyObject *frame_key)
{
    const jitscope_frame *frame;
    return find_frame(self, frame_key, &frame)
               ? PyBool_FromLong(frame && jitscope_frame_position(frame))
               : nullptr;
}

PyObject *session_explain_frame(PyObject *self, PyObject *arguments)
{
    PyObject *frame_key;
    const jitscope_frame *frame;
    char *text = nullptr;
    if (!PyArg_ParseTuple(arguments, "O!", &PyTuple_Type, &frame_key) ||
        !find_frame(self, frame_key, &frame))
        return nullptr;
    jitscope_error *error = jitscope_explain_frame(session_of(self)->vm, frame, &text);
    return text_result(error, text);
}

PyObject *session_explain_address(PyObject *self, PyObject *arguments)
{
    unsigned long long address;
    char *text = nullptr;
    if (!PyArg_ParseTuple(arguments, "K", &address))
        return nullptr;
    jitscope_error *error = jitscope_explain_address(session_of(self)->vm, address, &text);
    return text_result(error, text);
}

PyObject *session_is_reference(PyObject *self, PyObject *arguments)
{
    unsigned long long address;
    bool is_reference = PyArg_ParseTuple(arguments, "K", &address) &&
                        jitscope_debugger_is_reference(session_of(self)->debugger, address);
    return PyErr_Occurred() ? nullptr : PyBool_FromLong(is_reference);
}

PyObject *session_report_code(PyObject *self, PyObject *arguments)
{
    const char *query;
    char *text = nullptr;
    if (!PyArg_ParseTuple(arguments, "z", &query))
        return nullptr;
    jitscope_error *error = jitscope_report_code(session_of(self)->vm, 0, query, &text);
    return text_result(error, text);
}

static PyObject *notes_of(jitscope_vm *vm, uint64_t start)
{
    uint64_t end;
    const struct jitscope_note *notes;
    size_t count;
    if (raised(jitscope_code_notes(vm, start, &end, &notes, &count)))
        return nullptr;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append_item(&list, Py_BuildValue("Kis", notes[i].address, notes[i].kind, notes[i].text));
    return Py_BuildValue("KKN", start, end, list);
}

PyObject *session_code_notes(PyObject *self, PyObject *arguments)
{
    const char *query;
    const uint64_t *starts;
    size_t count;
    if (!PyArg_ParseTuple(arguments, "s", &query) ||
        raised(jitscope_find_code(session_of(self)->vm, query, &starts, &count)))
        return nullptr;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append_item(&list, notes_of(session_of(self)->vm, starts[i]));
    return list;
}

PyObject *session_threads(PyObject *self, PyObject *)
{
    jitscope_thread *const *threads;
    size_t count;
    if (raised(jitscope_threads(session_of(self)->vm, 0, &threads, &count)))
        return nullptr;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        g_autofree char *name = jitscope_thread_name(threads[i])
                                    ? jitscope_printable(jitscope_thread_name(threads[i]))
                                    : nullptr;
        append_item(&list, Py_BuildValue("iss", jitscope_thread_id(threads[i]), name,
                                         jitscope_thread_state(threads[i])));
    }
    return list;
}
