/* Follows a foreach op down a long list of tensors on the host.
 *
 * By the time that it ends, most of what it wrote has left the processor's cache. But it is a loop
 * of one inner op for each tensor, so each can be scanned as soon as the loop moves on. */
#pragma once

#include "tracer/pytorch/adapter/report.h"

namespace nantrace
{

class ListWalk
{
    static constexpr size_t LEAST_BYTES = 4 << 20;

    const Arguments &arguments; /* the list comes first */
    Report &report;
    size_t length, current = 0;

    bool is_item(size_t index, const c10::IValue &value) const
    {
        return index < length && value.isTensor() &&
               value.toTensor().unsafeGetTensorImpl() == &arguments[index].impl();
    }

    /* An item's storage must be its own: a write to another tensor in it could change the item, and
     * a read of one could be taken for the loop moving on. */
    static bool are_apart(const Arguments &arguments, size_t length)
    {
        ska::flat_hash_set<const void *> of_items(2 * length);
        for (size_t i = 0; i < arguments.size(); i++) {
            if (of_items.count(arguments[i].data))
                return false;
            if (i < length)
                of_items.insert(arguments[i].data);
        }
        return true;
    }

  public:
    /* The length of the list that the call updates, if that is worth following; else 0. */
    static size_t length_in(const Call &call)
    {
        size_t length = 0, bytes = 0;
        for (const Argument &item : call.arguments) {
            if (item.position != length + 1 || item.use != Use::UPDATED)
                break;
            /* Borrowed memory may be another item's too, under another storage. */
            if (!item.data || !is_on(c10::kCPU, item.impl()) ||
                is_shared(item.impl().unsafe_storage()))
                return 0;
            length++;
            bytes += item.bytes;
        }
        return bytes >= LEAST_BYTES && are_apart(call.arguments, length) ? length : 0;
    }

    ListWalk(const Call &call, Report &report, size_t length)
        : arguments(call.arguments), report(report), length(length)
    {
    }

    void on_inner_op(Values inputs)
    {
        if (inputs.empty())
            return;
        if (is_item(current + 1, inputs[0]))
            report.has_updated(current++);
        else if (current > 0 && is_item(0, inputs[0])) /* it is going through them again */
            report.distrust_early_scans();
    }
};

} // namespace nantrace
