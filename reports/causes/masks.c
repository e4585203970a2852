/* Evidence about infinities that the program asked for. */
#include "reports/causes/rules.h"
#include "reports/replay/ranges.h"
#include "reports/symbols/places.h"

#define LEAST_MASK (-1e5) /* programs mask with -1e9 and the like */

static nt_phrase mask_of(const nt_subject *subject)
{
    const nt_op *mask = subject->origin->mask;
    return mask ? nt_say("from %s", nt_say_site(mask->site).text) : nt_say("as an argument");
}

bool nt_is_a_meant_inf(const nt_subject *subject, nt_phrase *evidence)
{
    if (subject->origin->intent != NT_MEANT)
        return false;
    if (subject->origin->mask)
        return nt_read_a_meant_inf(subject, evidence);
    return nt_found(evidence, "nothing overflowed: the %s is a mask, a fill or the log of zero",
                    KINDS(subject->kinds));
}

bool nt_read_a_meant_inf(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->mask &&
           nt_found(evidence, "it took in an Inf that was meant, %s, and no other",
                    mask_of(subject).text);
}

static bool found_nan_of_mask(const nt_subject *subject, const char *how, nt_phrase *evidence)
{
    bool read_mask = subject->origin->mask || nt_scalar_of_kind(subject->op, NT_NEG_INF) ||
                     nt_scalar_of_kind(subject->op, NT_POS_INF);
    return read_mask && subject->origin->kind == NT_NAN &&
           nt_found(evidence, "it took in an Inf that was meant, %s; %s", mask_of(subject).text,
                    how);
}

bool nt_made_nan_of_a_mask(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->kinds == NT_KIND(NT_NAN) &&
           found_nan_of_mask(subject,
                             "a softmax makes NaN of a row that is all masked, and so does 0 x Inf",
                             evidence);
}

bool nt_masked_a_whole_row(const nt_subject *subject, nt_phrase *evidence)
{
    return found_nan_of_mask(subject, "the softmax of a row that is all -Inf is 0/0", evidence);
}

bool nt_multiplied_a_mask_by_zero(const nt_subject *subject, nt_phrase *evidence)
{
    return found_nan_of_mask(subject, "0 x Inf is NaN, not 0", evidence);
}

bool nt_subtracted_two_masks(const nt_subject *subject, nt_phrase *evidence)
{
    return found_nan_of_mask(subject, "Inf - Inf is NaN", evidence);
}

bool nt_added_two_masks(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->intent == NT_MASK_OVERFLOW &&
           nt_terms_can_reach_limit(subject, evidence);
}

/* -Inf alone, and nothing finite on the way to it. */
bool nt_mask_does_not_fit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_widest_input(subject->use);
    const nt_scalar *scalar = nt_scalar_beyond(subject->op, subject->format, NT_NEG_INF);
    double constant = scalar ? scalar->value : input ? input->before->stats.min : 0;
    return subject->kinds == NT_KIND(NT_NEG_INF) && constant <= LEAST_MASK &&
           constant < -subject->limit && nt_scan_has_finite(subject->output->after) &&
           !nt_is_near_limit(nt_scan_magnitude(subject->output->after), subject->format) &&
           nt_found(evidence, "%s, which is finite, became -Inf: %s ends at %s", NUMBER(constant),
                    subject->format_name, NUMBER(-subject->limit));
}
