/* The ranges that PyTorch opens around ops, other than the reported ops themselves. */
#pragma once

#include <ATen/SequenceNumber.h>
#include <ATen/record_function.h>

#include "tracer/pytorch/adapter/steps.h"

namespace nantrace
{

struct Range : at::ObserverContext {
    virtual void finish(const at::RecordFunction &)
    {
    }
};

class ListWalk;
class NodeRange;

/* What this thread is inside of. */
struct Nesting {
    bool in_whole_op; /* whose inner ops are not reported */
    unsigned ops;
    NodeRange *node;
    ListWalk *walk;    /* that follows the whole op */
    const void *blank; /* the data that the last reported op left unwritten */
};

inline thread_local Nesting nesting;

/* The engine's work on one autograd node: the node itself, its hooks, and summing its results. */
class NodeRange : public Range
{
    NodeRange *outer = std::exchange(nesting.node, this);
    unsigned outer_ops = std::exchange(nesting.ops, 0);

  public:
    static constexpr std::string_view PREFIX = "autograd::engine::evaluate_function: ";

    /* What its ops' sites share. */
    struct Identity {
        const char *name;
        Place maker;
        const nt_site *maker_site; /* null if the maker is not known */
    };

    /* The name must last as long as the range. */
    explicit NodeRange(const char *range_name) : range_name(range_name + PREFIX.size())
    {
        steps->on_backward(nullptr);
        if (std::string_view(range_name).ends_with("AccumulateGrad"))
            steps->on_gradient_accumulated();
    }

    void differentiates(uint64_t thread, uint64_t sequence)
    {
        number = {thread, sequence};
        known_identity.reset();
    }

    /* Worked out when asked for, since half of all nodes only make views. */
    const Identity &identity()
    {
        if (!known_identity) {
            Place maker = number ? node_makers.find(number->first, number->second) : Place{};
            known_identity = {shim->name(range_name), maker, maker.name ? site_of(maker) : nullptr};
        }
        return *known_identity;
    }

    void finish(const at::RecordFunction &) override
    {
        nesting.node = outer;
        nesting.ops = outer_ops;
    }

  private:
    const char *range_name;
    std::optional<std::pair<uint64_t, uint64_t>> number;
    std::optional<Identity> known_identity;
};

class OptimizerRange : public Range
{
  public:
    static constexpr std::string_view PREFIX = "Optimizer.step#";

    OptimizerRange()
    {
        steps->on_optimizer_start();
    }

    void finish(const at::RecordFunction &) override
    {
        steps->on_optimizer_end(Caller());
    }
};

/* A range that may make autograd nodes: any op, a view included, or an autograd.Function. */
class MakerRange : public Range
{
    uint64_t first_node = at::sequence_number::peek();

  protected:
    void claim_nodes(const at::RecordFunction &range, const Place *known_place) const
    {
        uint64_t end = at::sequence_number::peek();
        if (end == first_node)
            return;
        if (known_place)
            return node_makers.claim(range.threadId(), first_node, end, *known_place);
        if (node_makers.has_all(range.threadId(), first_node, end))
            return;
        if (Caller caller; !caller.is(COMPILING))
            node_makers.claim(range.threadId(), first_node, end,
                              caller.place(shim->name(range.name())));
    }

  public:
    void finish(const at::RecordFunction &range) override
    {
        claim_nodes(range, nullptr);
    }
};

} // namespace nantrace
