/* Tells steps, micro-batches and phases from the stream of ops.
 *
 * A training step is closed by its optimizer or loss scaler, by a write to a parameter, or by the
 * loss of its gradients. The next begins when the program's loop comes round, which shows on the
 * stack, or at the next call of a root module. So a batch's preparation belongs to its own step,
 * logging to the step before, and validation to the step whose weights it uses: the next.
 * Until a program shows that it trains, each call of a root module closes a step. */
#pragma once

#include "tracer/pytorch/adapter/optimizer.h"
#include "tracer/pytorch/adapter/skips.h"

namespace nantrace
{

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
        skips.watch_gradient(declare_gradients());
    }

    /* The shim ignores the steps that are told here from then on; phases still count. */
    void on_marked_step()
    {
        Stage setup = Stage::SETUP;
        stage.compare_exchange_strong(setup, Stage::FORWARD);
    }

    void on_gradient_accumulated()
    {
        skips.accumulated = true;
    }

    void on_optimizer_start()
    {
        driver = std::this_thread::get_id();
        auto lock = lock_without_gil(mutex);
        optimizer.enter();
        training = true;
    }

    void on_optimizer_end(const Caller &caller)
    {
        auto lock = lock_without_gil(mutex);
        if (!optimizer.leave(caller))
            return;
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
            skips.gradients_judged = true;
        else
            skips.loss_judged_at = location;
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
    OptimizerCall optimizer;
    Skips skips;

    nt_phase bystander_phase(const Caller &caller) const
    {
        return stage == Stage::BACKWARD && !caller.location ? NT_PHASE_BACKWARD : phase();
    }

    void begin_step(bool on_verdict = false)
    {
        number = trainer_number();
        shim->step(number ? &*number : nullptr,
                   stage == Stage::SETUP ? NT_FIRST_STEP : NT_NEXT_STEP);
        if (training)
            note_fact("learning_rate");
        stage = Stage::FORWARD;
        passes = 0;
        closed = false;
        anchor = nullptr;
        roots.clear();
        skips.on_step(on_verdict);
    }

    /* A trainer may count a step only after the validation that begins the next. */
    void renumber_step()
    {
        std::optional<int64_t> now = trainer_number();
        if (now && now != std::exchange(number, now))
            shim->step(&*now, NT_SAME_STEP);
    }

    /* Whether a backward pass that nothing has closed was a whole step, and no micro-batch. */
    bool ended_quietly()
    {
        if (passes == 0 || optimizer.is_open())
            return false;
        if (auto now = number ? trainer_number() : std::nullopt)
            return now != number;
        return skips.gradients_are_gone() || (!has_optimizer && !skips.has_seen_gradients());
    }

    /* The loop has come round, or is taken to have. */
    void on_next_turn()
    {
        looped = true;
        if (closed || ended_quietly()) {
            begin_step();
        } else if (skips.verdict_ends_step() && !number && !optimizer.is_open()) {
            begin_step(true);
        } else {
            stage = Stage::FORWARD;
            anchor = nullptr;
            skips.gradients_judged = false;
        }
    }

    bool gave_up_on_loss(const Caller &caller) const
    {
        return training && passes == 0 && skips.gave_up_on_loss(caller.location);
    }

    void on_op_outside_modules(const Caller &caller, const Clues &clues)
    {
        if (stage == Stage::SETUP) {
            if (clues.builds_graph && !is_constructing(caller.frames))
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
        declare_roster(MODEL_CALLED, selves_of(caller.frames).get());
        if (stage == Stage::SETUP && is_constructing(caller.frames))
            return;
        if (!training && ask_whether("has_optimizer")) {
            training = has_optimizer = true;
            stage = Stage::SETUP; /* what seemed to be inference came before the first step */
        }

        if (stage == Stage::SETUP || gave_up_on_loss(caller))
            begin_step();
        else if (training ? starts_training_turn(caller) : repeats_inference(caller))
            on_next_turn();
        else if (training && passes == 0 && c10::GradMode::is_enabled())
            renumber_step();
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
        return came_round(caller.location, anchor) ||
               (closed && !ask_whether("has_several_optimizers"));
    }

    /* With gradients on, a second call further down may be the other half of a siamese pair. */
    bool repeats_inference(const Caller &caller) const
    {
        bool repeats = std::count(roots.begin(), roots.end(), caller.modules.root);
        return repeats && (!c10::GradMode::is_enabled() || came_round(caller.location, anchor));
    }

    void begin_backward(const Caller *caller)
    {
        if (passes == 0)
            closed = false;
        if (stage == Stage::SETUP || (looped && !closed && ended_quietly()))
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
        looped = false;
        optimizer.on_backward();
        skips.on_backward();
        roots.clear();
        passes++;
        all_passes++;
        stage = Stage::BACKWARD;
    }

    Timing take_in(const Caller &caller, const Clues &clues)
    {
        bool is_forward = caller.modules.root || clues.builds_graph;
        if (clues.builds_graph)
            last_graph_op = caller.location;
        bool in_closure = optimizer.is_in_closure(is_forward && passes == 0);
        if (clues.tests_loss && !caller.modules.root)
            skips.loss_judged_at = caller.location;
        skips.gradients_zeroed |= clues.zeroes_gradients;

        bool after_backward = stage == Stage::AFTER_BACKWARD && !caller.modules.root;
        bool in_optimizer = optimizer.is_open() && !caller.modules.root && !in_closure &&
                            (after_backward || !c10::GradMode::is_enabled());
        has_optimizer |= in_optimizer;
        if (in_optimizer)
            optimizer.on_own_op(caller, clues);
        bool closes = after_backward && (clues.is_scaler || clues.updates_parameter);
        closed |= closes && !optimizer.is_open();

        if (stage == Stage::SETUP)
            return {NT_PHASE_SETUP, 0};
        if (in_optimizer || closes || (after_backward && clues.uses_gradients))
            return {NT_PHASE_OPTIMIZER, 0};
        bool leads_to_backward = training && !closed && stage == Stage::FORWARD;
        return {NT_PHASE_FORWARD, leads_to_backward ? passes + 1 : 0};
    }
};

inline Steps *steps = new Steps; /* a forked child starts anew */

/* The program has been handed `value`. Any loss scaler must do that to skip a step. */
inline void note_verdict(const Call &call, const c10::IValue &value, const Location *location,
                         bool is_from_gradients)
{
    bool is_non_finite = value.isDouble() && !std::isfinite(value.toDouble());
    bool is_loss = !call.arguments.empty() && call.arguments[0].tensor.requires_grad();
    if (is_from_gradients ? is_non_finite || value.isBool() : is_non_finite && is_loss)
        steps->on_verdict(location, is_from_gradients);
}

} // namespace nantrace
