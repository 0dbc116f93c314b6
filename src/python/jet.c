/* The Session methods that only Jitrino.JET's code has. */
#include "python/session.h"

PyObject *session_report_counters(PyObject *self, PyObject *arguments)
{
    const char *query;
    int patch;
    char *text = nullptr;
    if (!PyArg_ParseTuple(arguments, "zp", &query, &patch))
        return nullptr;
    jitscope_error *error =
        jitscope_jet_report_counters(session_of(self)->vm, 0, query, patch, &text);
    return text_result(error, text);
}

PyObject *session_local(PyObject *self, PyObject *arguments)
{
    PyObject *frame_key, *bits;
    unsigned slot;
    int type;
    const jitscope_frame *frame;
    const jitscope_jet_method *method;
    struct jitscope_jet_frame registers;
    struct jitscope_jet_place found;
    if (!PyArg_ParseTuple(arguments, "O!ICO", &PyTuple_Type, &frame_key, &slot, &type, &bits) ||
        !find_frame(self, frame_key, &frame) ||
        raised(jitscope_jet_frame_of(session_of(self)->vm, frame, &method, &registers)))
        return nullptr;
    uint64_t value = bits == Py_None ? 0 : PyLong_AsUnsignedLongLongMask(bits);
    if (PyErr_Occurred() ||
        (bits != Py_None &&
         raised(jitscope_jet_set_local(method, &registers, slot, (char)type, value))) ||
        raised(jitscope_jet_get_local(method, &registers, slot, (char)type, &found)))
        return nullptr;
    return Py_BuildValue("KKs", found.bits, found.address,
                         jitscope_jet_register_name(JITSCOPE_JET_X86_64, found.reg));
}
