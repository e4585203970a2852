/* Reads this thread's Python frames.
 *
 * Most ops run with the GIL released, but a thread's frames cannot change while it is inside one.
 * Where their layout is known they are read in place; elsewhere through the API, with the GIL. */
#pragma once

#include <Python.h>
#include <frameobject.h>

#include <c10/util/SmallVector.h>

#include "tracer/pytorch/adapter/python.h"

#if PY_VERSION_HEX >= 0x03100000 || defined(Py_GIL_DISABLED)
#define NT_PUBLIC_FRAMES
#endif

#if !defined(NT_PUBLIC_FRAMES) && PY_VERSION_HEX >= 0x030b0000
#define Py_BUILD_CORE
#include <internal/pycore_frame.h>
#if PY_VERSION_HEX >= 0x030e0000
#include <internal/pycore_interpframe_structs.h>
#endif
#undef Py_BUILD_CORE
#endif

namespace nantrace
{

struct Frame {
    PyCodeObject *code;
    int offset;               /* of the current instruction, in bytes */
    PyObject *first_argument; /* borrowed, and perhaps in a cell; see `self_of` */
    PyFrameObject *object;    /* null until Python has needed one */
};

using Frames = c10::SmallVector<Frame, 96>; /* innermost first */

#if defined(NT_PUBLIC_FRAMES)

inline PyObject *first_argument_of(PyFrameObject *frame, PyCodeObject *code)
{
    if (code->co_argcount == 0)
        return nullptr;
    Object names(PyCode_GetVarnames(code));
    Object value(names ? PyFrame_GetVar(frame, PyTuple_GET_ITEM(names.get(), 0)) : nullptr);
    PyErr_Clear();
    return value.get(); /* the frame keeps it */
}

inline void read_frames(Frames &frames)
{
    Gil gil;
    for (PyFrameObject *frame = gil ? PyEval_GetFrame() : nullptr; frame;) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        frames.push_back({code, PyFrame_GetLasti(frame), first_argument_of(frame, code), frame});
        frame = PyFrame_GetBack(frame);
        Py_DECREF(code);
        Py_XDECREF(frame);
    }
}

/* Without a tracing function, this attribute does nothing. */
inline bool is_marked(const Frame &frame)
{
    Gil gil;
    auto *object = reinterpret_cast<PyObject *>(frame.object);
    return !gil || Object(PyObject_GetAttrString(object, "f_trace_opcodes")).get() == Py_True;
}

inline void mark(const Frames &frames, size_t index)
{
    auto *object = reinterpret_cast<PyObject *>(frames[index].object);
    PyObject_SetAttrString(object, "f_trace_opcodes", Py_True);
}

#else

#if PY_VERSION_HEX < 0x030b0000

inline void read_frames_of(PyThreadState *thread, Frames &frames)
{
    for (PyFrameObject *frame = thread->frame; frame; frame = frame->f_back) {
        PyObject *first = frame->f_code->co_argcount ? frame->f_localsplus[0] : nullptr;
        const Py_ssize_t *cells = frame->f_code->co_cell2arg;
        for (Py_ssize_t i = 0; cells && i < PyTuple_GET_SIZE(frame->f_code->co_cellvars); i++) {
            if (cells[i] == 0 && frame->f_code->co_argcount)
                first = frame->f_localsplus[frame->f_code->co_nlocals + i];
        }
        frames.push_back({frame->f_code, frame->f_lasti * 2, first, frame});
    }
}

#else

inline PyObject *object_in(PyObject *slot)
{
    return slot;
}

#if PY_VERSION_HEX >= 0x030e0000
inline PyObject *object_in(_PyStackRef slot)
{
    constexpr uintptr_t tag_bits = 3;
    return reinterpret_cast<PyObject *>(slot.bits & ~tag_bits);
}
#endif

inline void read_frames_of(PyThreadState *thread, Frames &frames)
{
#if PY_VERSION_HEX >= 0x030d0000
    _PyInterpreterFrame *top = thread->current_frame;
#else
    _PyInterpreterFrame *top = thread->cframe->current_frame;
#endif
    for (_PyInterpreterFrame *frame = top; frame; frame = frame->previous) {
        if (frame->owner > FRAME_OWNED_BY_FRAME_OBJECT) /* the interpreter's own */
            continue;
#if PY_VERSION_HEX >= 0x030d0000
        auto *code = reinterpret_cast<PyCodeObject *>(object_in(frame->f_executable));
        const void *instruction = frame->instr_ptr;
#else
        PyCodeObject *code = frame->f_code;
        const void *instruction = frame->prev_instr;
#endif
        int offset = static_cast<int>(static_cast<const char *>(instruction) -
                                      static_cast<const char *>(code->co_code_adaptive));
        if (offset < code->_co_firsttraceable * 2) /* not begun, or a trampoline */
            continue;
        PyObject *first = code->co_argcount ? object_in(frame->localsplus[0]) : nullptr;
        frames.push_back({code, offset, first, frame->frame_obj});
    }
}

#endif

inline void read_frames(Frames &frames)
{
    PyThreadState *thread = python_is_closing ? nullptr : PyGILState_GetThisThreadState();
    if (thread)
        read_frames_of(thread, frames);
}

/* Successive calls have frames at one address, so a call is recognised by a mark on its frame
 * object: a flag that Python sets to 1 and only ever compares with 0. */
constexpr char TRUE_AND_MARKED = 2;

inline bool is_marked(const Frame &frame)
{
    return frame.object && frame.object->f_trace_lines != 1;
}

/* Needs the GIL. */
inline void mark(const Frames &frames, size_t index)
{
    PyFrameObject *frame = PyEval_GetFrame();
    for (size_t i = 0; frame && i < index; i++) {
        frame = PyFrame_GetBack(frame);
        Py_XDECREF(frame);
    }
    Frames now; /* walking made the objects */
    read_frames(now);
    if (now.size() == frames.size() && now[index].object)
        now[index].object->f_trace_lines = TRUE_AND_MARKED;
}

#endif

inline PyObject *self_of(const Frame &frame)
{
    PyObject *first = frame.first_argument;
    return first && PyCell_Check(first) ? PyCell_GET(first) : first;
}

/* Needs the GIL. The first argument of every call, outermost first. */
inline Object selves_of(const Frames &frames)
{
    Object selves(PyList_New(0));
    for (auto frame = frames.rbegin(); selves && frame != frames.rend(); ++frame) {
        if (PyObject *self = self_of(*frame))
            PyList_Append(selves.get(), self);
    }
    return selves;
}

} // namespace nantrace
