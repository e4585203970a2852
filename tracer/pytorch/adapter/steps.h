/* Tells steps, micro-batches and phases from the stream of ops.
 *
 * A training step is closed by its optimizer or loss scaler, by a write to a parameter, or by the
 * loss of its gradients. The next begins when the program's loop comes round, which shows on the
 * stack; failing that, at the next call of a root module with gradients on. So a batch's
 * preparation belongs to its own step, and logging and validation to the step before.
 * Until a program shows that it trains, each call of a root module closes a step. */
#pragma once

#include <c10/core/GradMode.h>

#include "tracer/pytorch/adapter/roles.h"
#include "tracer/pytorch/adapter/sites.h"

namespace nantrace
{

/* What an op in the program's own code, outside the backward pass, says about steps. */
struct Clues {
    bool builds_graph = false;
    bool is_scaler = false;
    bool tests_loss = false;
    bool uses_gradients = false; /* or what was computed from them */
    bool zeroes_gradients = false;
    bool updates_parameter = false;
    bool updates_nameless = false;
    bool makes_state = false;
};

struct Timing {
    nt_phase phase;
    unsigned micro_batch;
};

class Steps
{
  public:
    Timing on_op(const Caller &caller, const Clues &clues)
    {
        size_t root_frame = caller.modules.root_frame;
        bool calls_root = caller.modules.root && !is_marked(caller.frames[root_frame]);
        if (calls_root || clues.builds_graph)
            driver = std::this_thread::get_id();
        else if (driver != std::this_thread::get_id()) /* such as one that loads data */
            return {bystander_phase(caller), 0};

        auto lock = lock_without_gil(mutex);
        if (calls_root)
            on_root_call(caller);
        else if (!caller.modules.root)
            on_op_outside_modules(caller, clues);
        return take_in(caller, clues);
    }

    /* `caller` is null on a thread of the engine, whose callers are no part of the program. */
    Timing on_backward(const Caller *caller)
    {
        if (stage != Stage::BACKWARD) {
            auto lock = lock_without_gil(mutex);
            if (stage != Stage::BACKWARD)
                begin_backward(caller);
        }
        return {NT_PHASE_BACKWARD, passes};
    }

    /* The first op after a backward pass is the time to name the gradients. */
    void on_return_from_backward()
    {
        if (stage != Stage::BACKWARD || driver != std::this_thread::get_id())
            return;
        auto lock = lock_without_gil(mutex);
        stage = Stage::AFTER_BACKWARD;
        if (Gil gil; gil) {
            some_gradient = declare_listed(ask_names("parameters"));
            has_seen_gradients |= some_gradient.has_value();
        }
    }

    /* The shim ignores the steps that are told here from then on; phases still count. */
    void on_marked_step()
    {
        Stage setup = Stage::SETUP;
        stage.compare_exchange_strong(setup, Stage::FORWARD);
    }

    void on_gradient_accumulated()
    {
        accumulated = true;
    }

    void on_optimizer_start()
    {
        driver = std::this_thread::get_id();
        auto lock = lock_without_gil(mutex);
        if (optimizer_depth++ == 0)
            optimizer_is_new = true;
        training = true;
    }

    void on_optimizer_end(const Caller &caller)
    {
        auto lock = lock_without_gil(mutex);
        if (optimizer_depth == 0 || --optimizer_depth > 0)
            return;
        if (std::exchange(state_is_new, false))
            declare_optimizer(caller);
        closed = stage != Stage::SETUP;
        if (passes == 0 && closed) /* it needs no gradients */
            anchor = caller.location;
    }

    /* The program has read a value that may have made it give up the step. */
    void on_verdict(const Location *location, bool is_on_gradients)
    {
        if (driver != std::this_thread::get_id())
            return;
        auto lock = lock_without_gil(mutex);
        if (is_on_gradients)
            gradients_judged = true;
        else
            loss_judged_at = location;
    }

    /* Counts backward passes from 1 while their gradients are being used; else 0. */
    uint64_t gradients_in_use() const
    {
        return stage == Stage::AFTER_BACKWARD ? all_passes.load() : 0;
    }

    nt_phase phase() const
    {
        return stage == Stage::SETUP ? NT_PHASE_SETUP : NT_PHASE_FORWARD;
    }

    /* Where the latest backward pass was started, if that is known. */
    const Location *backward_call() const
    {
        return backward_location;
    }

  private:
    enum class Stage {
        SETUP,
        FORWARD,
        BACKWARD,
        AFTER_BACKWARD, /* until the next forward pass, or the loop's next turn */
    };

    std::mutex mutex;
    std::atomic<std::thread::id> driver; /* the thread that last ran a model */
    std::atomic<Stage> stage = Stage::SETUP;
    std::atomic<unsigned> passes = 0; /* backward, in this step */
    std::atomic<uint64_t> all_passes = 0;
    std::atomic<const Location *> backward_location = nullptr;

    bool training = false, has_optimizer = false;
    bool closed = false;
    bool looped = false;              /* since the last backward pass */
    const Location *anchor = nullptr; /* a place in the last turn of the loop */
    const Location *last_graph_op = nullptr;
    std::optional<int64_t> number;       /* the trainer's */
    std::vector<const PyObject *> roots; /* called in this step; kept only for inference */

    unsigned optimizer_depth = 0;
    bool optimizer_is_new = false, state_is_new = false, in_closure = false;

    /* For steps that are skipped with no call of an optimizer or of torch.amp. */
    std::atomic<bool> accumulated = false; /* the last pass wrote to some `.grad` */
    std::optional<WeakStorage> some_gradient;
    bool has_seen_gradients = false, gradients_zeroed = false;
    bool gradients_judged = false, verdicts_mislead = false, began_on_verdict = false;
    const Location *loss_judged_at = nullptr;

    nt_phase bystander_phase(const Caller &caller) const
    {
        return stage == Stage::BACKWARD && !caller.location ? NT_PHASE_BACKWARD : phase();
    }

    static bool ask_whether(const char *question)
    {
        Gil gil;
        return gil && ask_names(question).get() == Py_True;
    }

    static std::optional<int64_t> trainer_number()
    {
        Gil gil;
        Object answer = gil ? call_unseen(trainer_step_callable) : nullptr;
        if (!answer || !PyLong_Check(answer.get()))
            return std::nullopt;
        return PyLong_AsLongLong(answer.get());
    }

    static void note_fact(const char *name, const Caller *caller = nullptr)
    {
        Gil gil;
        if (!gil)
            return;
        Object value = ask_names(name, caller ? selves_of(caller->frames).get() : nullptr);
        if (value && PyFloat_Check(value.get()))
            shim->fact(name, PyFloat_AS_DOUBLE(value.get()));
    }

    void begin_step()
    {
        number = trainer_number();
        shim->step(number ? &*number : nullptr);
        if (training)
            note_fact("learning_rate");
        stage = Stage::FORWARD;
        passes = 0;
        closed = gradients_judged = began_on_verdict = false;
        anchor = loss_judged_at = nullptr;
        roots.clear();
    }

    bool gradients_are_gone() const
    {
        bool dropped = has_seen_gradients && (!some_gradient || some_gradient->expired());
        return accumulated && (gradients_zeroed || dropped);
    }

    /* Whether a backward pass that nothing has closed was a whole step, and no micro-batch. */
    bool ended_quietly()
    {
        if (passes == 0 || optimizer_depth > 0)
            return false;
        if (auto now = number ? trainer_number() : std::nullopt)
            return now != number;
        return gradients_are_gone() || (!has_optimizer && !has_seen_gradients);
    }

    /* The loop has come round, or is taken to have. */
    void on_next_turn()
    {
        looped = true;
        if (closed || ended_quietly()) {
            begin_step();
        } else if (gradients_judged && !verdicts_mislead && !number && optimizer_depth == 0) {
            begin_step(); /* many loops clear the gradients only after the next forward pass */
            began_on_verdict = true;
        } else {
            stage = Stage::FORWARD;
            anchor = nullptr;
            gradients_judged = false;
        }
    }

    /* As in `if not isfinite(loss): continue`. */
    bool gave_up_on_loss(const Caller &caller) const
    {
        return training && passes == 0 && caller.location != loss_judged_at &&
               came_round(caller.location, loss_judged_at);
    }

    void on_op_outside_modules(const Caller &caller, const Clues &clues)
    {
        if (stage == Stage::SETUP) {
            if (clues.builds_graph && !caller.is(CONSTRUCTING))
                begin_step();
        } else if (gave_up_on_loss(caller)) {
            begin_step();
        } else if (came_round(caller.location, anchor)) {
            on_next_turn();
        }
    }

    void on_root_call(const Caller &caller)
    {
        Gil gil;
        if (!gil)
            return;
        mark(caller.frames, caller.modules.root_frame);
        module_path(caller.modules, caller.frames);
        declare_listed(ask_names("tensors_of_call", selves_of(caller.frames).get()));
        if (stage == Stage::SETUP && caller.is(CONSTRUCTING))
            return;
        if (!training)
            training = has_optimizer = ask_whether("has_optimizer");

        if (stage == Stage::SETUP || gave_up_on_loss(caller))
            begin_step();
        else if (training ? starts_training_turn(caller) : repeats_inference(caller))
            on_next_turn();
        if (stage == Stage::AFTER_BACKWARD)
            stage = Stage::FORWARD;
        if (!training) {
            roots.push_back(caller.modules.root);
            anchor = caller.location;
            closed = true;
        }
    }

    bool starts_training_turn(const Caller &caller)
    {
        if (!roots.empty()) { /* the calls so far were not inference after all */
            roots.clear();
            closed = false;
            anchor = nullptr;
        }
        if (came_round(caller.location, anchor))
            return true;
        if (!closed || !c10::GradMode::is_enabled())
            return false;
        return ask_names("may_begin_step", caller.modules.root).get() == Py_True;
    }

    /* With gradients on, a second call further down may be the other half of a siamese pair. */
    bool repeats_inference(const Caller &caller) const
    {
        bool repeats = std::count(roots.begin(), roots.end(), caller.modules.root);
        return came_round(caller.location, anchor) || (repeats && !c10::GradMode::is_enabled());
    }

    void begin_backward(const Caller *caller)
    {
        if (passes == 0)
            closed = false;
        if (began_on_verdict)
            verdicts_mislead = !gradients_are_gone();
        else if (stage == Stage::SETUP || (looped && !closed && ended_quietly()))
            begin_step(); /* late, but the count stays right */
        if (!training)
            has_optimizer = ask_whether("has_optimizer");
        if (caller) {
            driver = std::this_thread::get_id();
            note_fact("loss_scale", caller);
        }
        backward_location = caller ? caller->location : nullptr;
        anchor = caller && caller->location ? caller->location : last_graph_op;
        training = true;
        looped = in_closure = began_on_verdict = gradients_zeroed = accumulated = false;
        loss_judged_at = nullptr;
        roots.clear();
        passes++;
        all_passes++;
        stage = Stage::BACKWARD;
    }

    static void declare_optimizer(const Caller &caller)
    {
        if (Gil gil; gil)
            declare_listed(ask_names("tensors_of_optimizer", selves_of(caller.frames).get()));
    }

    /* An optimizer makes its state in its first step, just before it first updates it. */
    void on_optimizer_op(const Caller &caller, const Clues &clues)
    {
        has_optimizer = true;
        if (std::exchange(optimizer_is_new, false)) {
            declare_optimizer(caller);
            note_fact("learning_rate");
        } else if (clues.updates_nameless && std::exchange(state_is_new, false)) {
            declare_optimizer(caller);
        }
        state_is_new |= clues.makes_state;
    }

    Timing take_in(const Caller &caller, const Clues &clues)
    {
        bool is_forward = caller.modules.root || clues.builds_graph;
        if (clues.builds_graph)
            last_graph_op = caller.location;
        in_closure = optimizer_depth > 0 && (in_closure || (is_forward && passes == 0));
        if (clues.tests_loss && !caller.modules.root)
            loss_judged_at = caller.location;
        gradients_zeroed |= clues.zeroes_gradients;

        bool after_backward = stage == Stage::AFTER_BACKWARD && !caller.modules.root;
        bool in_optimizer = optimizer_depth > 0 && !caller.modules.root && !in_closure &&
                            (after_backward || !c10::GradMode::is_enabled());
        if (in_optimizer)
            on_optimizer_op(caller, clues);
        bool closes = after_backward && (clues.is_scaler || clues.updates_parameter);
        closed |= closes && optimizer_depth == 0;

        if (stage == Stage::SETUP)
            return {NT_PHASE_SETUP, 0};
        if (in_optimizer || closes || (after_backward && clues.uses_gradients))
            return {NT_PHASE_OPTIMIZER, 0};
        bool leads_to_backward = training && !closed && stage == Stage::FORWARD;
        return {NT_PHASE_FORWARD, leads_to_backward ? passes + 1 : 0};
    }
};

inline Steps *steps = new Steps; /* a forked child starts anew */

} // namespace nantrace
