#include "python/session.h"

PyObject *error_type;

bool raised(jitscope_error *error)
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

PyObject *none_unless_raised(jitscope_error *error)
{
    return raised(error) ? nullptr : Py_BuildValue("");
}

static PyObject *session_new(PyTypeObject *type, PyObject *arguments, PyObject *)
{
    PyObject *inferior;
    const char *directory;
    int local_pid;
    if (!PyArg_ParseTuple(arguments, "Oyi", &inferior, &directory, &local_pid))
        return nullptr;
    g_autoptr(PyObject) self = PyType_GenericAlloc(type, 0);
    if (!self)
        return nullptr;
    struct session *session = session_of(self);
    inferior_init(&session->inferior, inferior);
    if (raised(jitscope_open_callbacks(&inferior_callbacks, &session->inferior, &session->vm)))
        return nullptr;
    session->inferior.vm = session->vm;
    if (local_pid)
        jitscope_read_ahead_from(session->vm, local_pid);
    struct jitscope_jet_target writer = inferior_writer(&session->inferior);
    jitscope_jet_allow_writes(session->vm, &writer);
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

static PyObject *session_refresh(PyObject *self, PyObject *)
{
    return none_unless_raised(jitscope_pause(session_of(self)->vm));
}

void append_item(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

PyObject *string_list(const char *const *strings)
{
    PyObject *list = PyList_New(0);
    for (; list && *strings; strings++)
        append_item(&list, PyUnicode_DecodeFSDefault(*strings));
    return list;
}

static PyObject *session_code_ranges(PyObject *self, PyObject *)
{
    PyObject *list = PyList_New(0);
    uint64_t start, end;
    for (size_t i = 0;
         list && jitscope_debugger_code_range(session_of(self)->debugger, i, &start, &end); i++)
        append_item(&list, Py_BuildValue("KK", start, end));
    return list;
}

static PyObject *session_update(PyObject *self, PyObject *arguments)
{
    int focus;
    const char *const *stale = nullptr;
    const char *const *fresh = nullptr;
    if (!PyArg_ParseTuple(arguments, "i", &focus) ||
        raised(jitscope_debugger_update(session_of(self)->debugger, focus, &stale, &fresh)))
        return nullptr;
    return Py_BuildValue("NN", string_list(stale), string_list(fresh));
}

static PyObject *session_claims(PyObject *self, PyObject *pc)
{
    bool claims =
        jitscope_debugger_claims(session_of(self)->debugger, PyLong_AsUnsignedLongLongMask(pc));
    return PyErr_Occurred() ? nullptr : PyBool_FromLong(claims);
}

static PyObject *unwind_info_to_python(PyObject *self, const struct jitscope_unwind_info *info)
{
    return Py_BuildValue("KKN(iiiis)", info->frame_base, info->code_start,
                         registers_to_python(session_of(self)->vm, &info->caller), info->has_shadow,
                         info->is_entry, info->is_approximate, info->has_variables, info->problem);
}

static PyObject *session_unwind(PyObject *self, PyObject *arguments)
{
    unsigned long long pc, sp;
    if (!PyArg_ParseTuple(arguments, "KK", &pc, &sp))
        return nullptr;
    struct jitscope_unwind_info info;
    jitscope_error *error = jitscope_debugger_unwind(session_of(self)->debugger, pc, sp, &info);
    if (error && jitscope_error_code(error) == JITSCOPE_ERROR_NOT_FOUND) {
        jitscope_error_free(error);
        return none_unless_raised(nullptr);
    }
    return raised(error) ? nullptr : unwind_info_to_python(self, &info);
}

static PyObject *session_unwind_native(PyObject *self, PyObject *arguments)
{
    int innermost;
    PyObject *dictionary;
    struct jitscope_registers registers = {};
    struct jitscope_unwind_info info;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyDict_Type, &dictionary, &innermost) ||
        !registers_from_python(session_of(self)->vm, dictionary, &registers))
        return nullptr;
    return jitscope_debugger_unwind_native(session_of(self)->debugger, &registers, innermost,
                                           &info) &&
                   !PyErr_Occurred()
               ? unwind_info_to_python(self, &info)
               : none_unless_raised(nullptr);
}

static PyObject *session_heap(PyObject *self, PyObject *)
{
    struct jitscope_heap heap = jitscope_debugger_heap(session_of(self)->debugger);
    return raised(nullptr)
               ? nullptr
               : Py_BuildValue("KKKi", heap.start, heap.end, heap.collecting_flag, heap.is_moving);
}

static PyObject *session_walk(PyObject *self, PyObject *arguments)
{
    int tid, innermost;
    PyObject *dictionary;
    struct jitscope_registers registers = {};
    if (!PyArg_ParseTuple(arguments, "iO!p", &tid, &PyDict_Type, &dictionary, &innermost) ||
        !registers_from_python(session_of(self)->vm, dictionary, &registers))
        return nullptr;
    return none_unless_raised(
        jitscope_debugger_walk(session_of(self)->debugger, tid, &registers, innermost));
}

static PyObject *session_register_names(PyObject *self, PyObject *)
{
    const jitscope_vm *vm = session_of(self)->vm;
    const char *general[JITSCOPE_MAX_REGISTERS] = {};
    for (unsigned number = 0; !jitscope_vm_register_is_vector(vm, number); number++)
        general[number] = jitscope_vm_register_name(vm, number);
    return Py_BuildValue("Nsss", string_list(general), general[jitscope_pc_register()],
                         general[jitscope_sp_register()],
                         general[jitscope_vm_argument_register(vm)]);
}

static PyObject *session_next_warning(PyObject *self, PyObject *)
{
    return Py_BuildValue("s", jitscope_next_warning(session_of(self)->vm));
}

static PyMethodDef session_methods[] = {
    {"refresh", session_refresh, METH_NOARGS, nullptr},
    {"update", session_update, METH_VARARGS, nullptr},
    {"claims", session_claims, METH_O, nullptr},
    {"unwind", session_unwind, METH_VARARGS, nullptr},
    {"unwind_native", session_unwind_native, METH_VARARGS, nullptr},
    {"heap", session_heap, METH_NOARGS, nullptr},
    {"walk", session_walk, METH_VARARGS, nullptr},
    {"code_ranges", session_code_ranges, METH_NOARGS, nullptr},
    {"primitive_text", session_primitive_text, METH_VARARGS, nullptr},
    {"object_text", session_object_text, METH_VARARGS, nullptr},
    {"dead_variable_text", session_dead_variable_text, METH_VARARGS, nullptr},
    {"note_assignment", session_note_assignment, METH_NOARGS, nullptr},
    {"evaluate", session_evaluate, METH_VARARGS, nullptr},
    {"value", session_value, METH_VARARGS, nullptr},
    {"has_names", session_has_names, METH_VARARGS, nullptr},
    {"runs_java", session_runs_java, METH_O, nullptr},
    {"explain_frame", session_explain_frame, METH_VARARGS, nullptr},
    {"explain_address", session_explain_address, METH_VARARGS, nullptr},
    {"is_reference", session_is_reference, METH_VARARGS, nullptr},
    {"report_code", session_report_code, METH_VARARGS, nullptr},
    {"code_notes", session_code_notes, METH_VARARGS, nullptr},
    {"register_names", session_register_names, METH_NOARGS, nullptr},
    {"threads", session_threads, METH_VARARGS, nullptr},
    {"report_counters", session_report_counters, METH_VARARGS, nullptr},
    {"local", session_local, METH_VARARGS, nullptr},
    {"next_warning", session_next_warning, METH_NOARGS, nullptr},
    {},
};

static PyType_Slot session_slots[] = {{Py_tp_new, session_new},
                                      {Py_tp_dealloc, session_dealloc},
                                      {Py_tp_methods, session_methods},
                                      {}};

PyType_Spec session_spec = {"_jitscope.Session", sizeof(struct session), 0, Py_TPFLAGS_DEFAULT,
                            session_slots};
