#include <Python.h>

static PyObject *total(PyObject *self, PyObject *list) {
    double sum = 0;
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) sum += PyFloat_AsDouble(PyList_GetItem(list, i));
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(sum);
}

static PyMethodDef methods[] = {{"total", total, METH_O, "Adds up a list of numbers."}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_sum", NULL, 0, methods};

PyMODINIT_FUNC PyInit__sum(void) { return PyModuleDef_Init(&module); }
