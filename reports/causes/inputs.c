/* Evidence about values that no checked op computed. */
#include "reports/causes/rules.h"
#include "reports/replay/ranges.h"
#include "reports/symbols/places.h"

/* As the first op that scanned it saw it: "3 NaN among 512 elements". */
static nt_phrase first_sight(const nt_origin *origin)
{
    if (!origin->first_seen)
        return nt_say_kinds(NT_KIND(origin->kind));
    const nt_stats *stats = &origin->first_seen->stats;
    return nt_say("%s %s among %s", nt_say_count(stats->non_finite[origin->kind]).text,
                  KINDS(NT_KIND(origin->kind)), nt_say_counted(stats->elements, "element").text);
}

bool nt_came_from_checkpoint(const nt_subject *subject, nt_phrase *evidence)
{
    if (subject->origin->beginning != NT_HOST_DATA)
        return false;
    nt_use home = nt_destination_of(subject->use);
    return home.op &&
           nt_found(evidence, "%s was given %s that no op had computed, as by loading weights",
                    nt_label_of(home), first_sight(subject->origin).text);
}

bool nt_came_from_batch(const nt_subject *subject, nt_phrase *evidence)
{
    if (subject->origin->beginning != NT_HOST_DATA)
        return false;
    nt_found(evidence, "%s is data, not a weight, and held %s before any op computed with it",
             nt_label_of(subject->use), first_sight(subject->origin).text);
    nt_use entry = nt_entry_to_model(subject->use);
    if (entry.op && entry.op != subject->op)
        nt_add(evidence, "; ", "it enters the model as %s of %s", nt_label_of(entry),
               nt_say_site_in_module(entry.op->site).text);
    return true;
}

bool nt_came_from_host(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_HOST_DATA &&
           nt_found(evidence, "the data held %s before any op computed with it",
                    first_sight(subject->origin).text);
}

static const nt_op *allocator_of(const nt_subject *subject)
{
    const nt_carry *carry = subject->output->carries[subject->origin->kind];
    if (!carry || !carry->from.count)
        return NULL;
    const nt_op *op = nt_process_op(subject->op->process, carry->from.items[0].op);
    return op && nt_op_is(op, NT_OPS(ALLOCATE)) ? op : NULL;
}

bool nt_was_never_written(const nt_subject *subject, nt_phrase *evidence)
{
    if (subject->origin->beginning != NT_UNWRITTEN)
        return false;
    nt_found(evidence, "%s held %s where nothing has written since it was allocated",
             nt_label_of(subject->use), KINDS(subject->kinds));
    const nt_op *allocator = allocator_of(subject);
    if (allocator)
        nt_add(evidence, " ", "by %s", nt_say_site(allocator->site).text);
    return true;
}

bool nt_was_filled_with_nan(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_FILLED && subject->origin->kind == NT_NAN &&
           nt_found(evidence, "those bytes are NaN, and were read before anything replaced them");
}

bool nt_has_no_writer(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_LOST &&
           nt_found(evidence, "%s already held %s, and the trace does not say what wrote it",
                    nt_operand_label(subject->output), KINDS(subject->kinds));
}

bool nt_was_only_watched(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->op->unwatched &&
           nt_found(evidence, "this is as far back as the value can be followed, since --mode "
                              "watch did not check the ops before");
}

bool nt_was_not_checked(const nt_subject *subject, nt_phrase *evidence)
{
    return !subject->output->after &&
           nt_found(evidence, "it was the last to write memory in which a later op found %s",
                    first_sight(subject->origin).text);
}

/* An Inf that is given to a kernel is meant; one that is given to cuBLAS never is. */
bool nt_was_given_non_finite(const nt_subject *subject, nt_phrase *evidence)
{
    bool is_kernel = subject->op->site->source != NT_CUBLAS;
    nt_kinds suspects = is_kernel ? subject->kinds & NT_KIND(NT_NAN) : NT_KIND(NT_NAN) | NT_INFS;
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_scalar *scalar = nt_scalar_of_kind(subject->op, kind);
        if (scalar && suspects & NT_KIND(kind))
            return nt_found(evidence, "the program passed %s as %s", KINDS(NT_KIND(kind)),
                            scalar->name);
    }
    return false;
}

bool nt_read_an_unchecked_input(const nt_subject *subject, nt_phrase *evidence)
{
    for (size_t i = 0; i < subject->op->operands.count; i++) {
        const nt_operand *input = &subject->op->operands.items[i];
        if (input->access != NT_WRITE && !input->before && nt_format_is_float(input->format) &&
            nt_op_feeds(subject->op, input, subject->output))
            return nt_found(evidence, "%s was not scanned, and may have held NaN or Inf already",
                            nt_input_label(subject, input));
    }
    return false;
}
