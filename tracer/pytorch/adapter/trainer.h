/* Asks Python what the stream of ops cannot say about training. Each call takes the GIL. */
#pragma once

#include "tracer/pytorch/adapter/roster.h"
#include "tracer/pytorch/adapter/sites.h"

namespace nantrace
{

inline bool ask_whether(const char *question)
{
    Gil gil;
    return gil && ask_names(question).get() == Py_True;
}

/* The number that a training framework gives to the current step. */
inline std::optional<int64_t> trainer_number()
{
    Gil gil;
    Object answer = gil ? call_unseen(trainer_step_callable) : nullptr;
    if (!answer || !PyLong_Check(answer.get()))
        return std::nullopt;
    return PyLong_AsLongLong(answer.get());
}

/* `name` is both the fact's and that of the function in names.py that knows it. */
inline void note_fact(const char *name, const Caller *caller = nullptr)
{
    Gil gil;
    if (!gil)
        return;
    Object value = ask_names(name, caller ? selves_of(caller->frames).get() : nullptr);
    if (value && PyFloat_Check(value.get()))
        shim->fact(name, PyFloat_AS_DOUBLE(value.get()));
}

/* For launchers that set no variables, such as torch.multiprocessing.spawn. */
inline void note_rank_once()
{
    static std::atomic<bool> is_noted = false;
    if (is_noted.exchange(true))
        return;
    note_fact("rank");
    note_fact("world_size");
}

inline void declare_optimizer(const Caller &caller)
{
    if (Gil gil; gil)
        declare_roster(OPTIMIZER_STEPPING, selves_of(caller.frames).get());
}

/* Gives one of the gradients, if there are any. */
inline std::optional<WeakStorage> declare_gradients()
{
    Gil gil;
    return gil ? declare_roster(ALL_PARAMETERS) : std::nullopt;
}

} // namespace nantrace
