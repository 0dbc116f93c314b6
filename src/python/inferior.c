#include "python/inferior.h"

bool registers_from_python(const jitscope_vm *vm, PyObject *dictionary,
                           struct jitscope_registers *registers)
{
    const char *name;
    for (unsigned number = 0; (name = jitscope_vm_register_name(vm, number)); number++) {
        PyObject *value = PyDict_GetItemString(dictionary, name);
        registers->known[number] = value;
        registers->value[number] = value ? PyLong_AsUnsignedLongLongMask(value) : 0;
    }
    return !PyErr_Occurred();
}

PyObject *registers_to_python(const jitscope_vm *vm, const struct jitscope_registers *registers)
{
    g_autoptr(PyObject) dictionary = PyDict_New();
    const char *name;
    for (unsigned number = 0; dictionary && (name = jitscope_vm_register_name(vm, number));
         number++) {
        if (!registers->known[number])
            continue;
        g_autoptr(PyObject) value = PyLong_FromUnsignedLongLong(registers->value[number]);
        if (!value || PyDict_SetItemString(dictionary, name, value) < 0)
            return nullptr;
    }
    return g_steal_pointer(&dictionary);
}

#define CALL_METHOD(context, ...)                                                                  \
    (PyErr_Occurred() ? nullptr                                                                    \
                      : PyObject_CallMethod(((struct inferior *)(context))->object, __VA_ARGS__))

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    g_autoptr(PyObject) result = CALL_METHOD(context, "read", "Kn", address, size);
    if (!result || !PyBytes_Check(result) || (size_t)PyBytes_Size(result) != size)
        return false;
    memcpy(buffer, PyBytes_AsString(result), size);
    return true;
}

static bool read_registers(void *context, int tid, struct jitscope_registers *registers)
{
    g_autoptr(PyObject) result = CALL_METHOD(context, "registers", "i", tid);
    return result && PyDict_Check(result) &&
           registers_from_python(((struct inferior *)context)->vm, result, registers);
}

static bool list_threads(void *context, const int **tids, size_t *count)
{
    struct inferior *inferior = context;
    g_autoptr(PyObject) result = CALL_METHOD(context, "threads", nullptr);
    if (!result || !PyList_Check(result))
        return false;
    g_array_set_size(inferior->tids, PyList_Size(result));
    for (guint i = 0; i < inferior->tids->len; i++)
        g_array_index(inferior->tids, int, i) = (int)PyLong_AsLong(PyList_GetItem(result, i));
    *tids = (const int *)inferior->tids->data;
    *count = inferior->tids->len;
    return !PyErr_Occurred();
}

static bool list_mappings(void *context, const struct jitscope_mapping **mappings, size_t *count)
{
    struct inferior *inferior = context;
    Py_XDECREF(inferior->mapping_rows);
    PyObject *rows = inferior->mapping_rows = CALL_METHOD(context, "mappings", nullptr);
    if (!rows || !PyList_Check(rows))
        return false;
    g_array_set_size(inferior->mappings, PyList_Size(rows));
    for (guint i = 0; i < inferior->mappings->len; i++) {
        struct jitscope_mapping *row =
            &g_array_index(inferior->mappings, struct jitscope_mapping, i);
        if (!PyArg_ParseTuple(PyList_GetItem(rows, i), "KKKy", &row->start, &row->end,
                              &row->file_offset, &row->path))
            return false;
    }
    *mappings = (const struct jitscope_mapping *)inferior->mappings->data;
    *count = inferior->mappings->len;
    return true;
}

const struct jitscope_callbacks inferior_callbacks = {read_memory, read_registers, list_threads,
                                                      list_mappings};

static bool write_memory(void *context, uint64_t address, const void *bytes, size_t size)
{
    g_autoptr(PyObject) result =
        CALL_METHOD(context, "write", "Ky#", address, bytes, (Py_ssize_t)size);
    return result;
}

static bool write_register(void *context, int tid, const char *name, uint64_t value)
{
    g_autoptr(PyObject) result = CALL_METHOD(context, "write_register", "isK", tid, name, value);
    return result;
}

struct jitscope_jet_target inferior_writer(struct inferior *inferior)
{
    return (struct jitscope_jet_target){inferior, read_memory, write_memory, write_register};
}

void inferior_init(struct inferior *inferior, PyObject *object)
{
    Py_INCREF(object);
    *inferior = (struct inferior){object, g_array_new(false, false, sizeof(int)),
                                  g_array_new(false, false, sizeof(struct jitscope_mapping)),
                                  nullptr, nullptr};
}

void inferior_clear(struct inferior *inferior)
{
    Py_XDECREF(inferior->object);
    Py_XDECREF(inferior->mapping_rows);
    g_array_unref(inferior->tids);
    g_array_unref(inferior->mappings);
}
