/* A loss that leapt and stayed finite, and the first site whose magnitude leapt before it. */
#include "reports/headroom/spikes.h"

#include <inttypes.h>

#define BEYOND_NOISE 10

static double factor_of(const nt_output_leap *output)
{
    return output ? output->magnitude / output->usual : 0;
}

/* Among thousands of sites a few leap in any step. So a modest leap counts only if it is not far
 * smaller than the greatest, which squares and products will have magnified. */
static const nt_output_leap *first_to_leap(const nt_loss_leap *leap)
{
    double greatest = 0;
    for (size_t i = 0; i < leap->outputs.count; i++)
        greatest = fmax(greatest, factor_of(&leap->outputs.items[i]));
    for (size_t i = 0; i < leap->outputs.count; i++) {
        if (factor_of(&leap->outputs.items[i]) >= fmin(cbrt(greatest), BEYOND_NOISE))
            return &leap->outputs.items[i];
    }
    return NULL;
}

static int compare_spikes(const void *left, const void *right)
{
    const nt_spike *a = left, *b = right;
    int order = NT_ORDER(a->leap->step, b->leap->step);
    if (!order)
        order = -NT_ORDER(factor_of(a->first), factor_of(b->first));
    return order ? order : NT_ORDER(a->process->rank, b->process->rank);
}

nt_spikes nt_find_spikes(const nt_trace *trace)
{
    nt_spikes spikes = {0};
    for (size_t i = 0; i < trace->processes.count; i++) {
        const nt_process *process = trace->processes.items[i];
        for (size_t j = 0; j < process->ranges.leaps.count; j++) {
            nt_spike spike = {.process = process, .leap = &process->ranges.leaps.items[j]};
            spike.first = first_to_leap(spike.leap);
            spike.series = spike.first ? &process->ranges.series.items[spike.first->series] : NULL;
            NT_APPEND(spikes, spike);
        }
    }
    NT_SORT(spikes, compare_spikes);

    /* A leap in the very next step is the same spike, still rising. */
    size_t kept = 0;
    int64_t last_step = -2;
    for (size_t i = 0; i < spikes.count; i++) {
        int64_t step = spikes.items[i].leap->step;
        if (step > last_step + 1)
            spikes.items[kept++] = spikes.items[i];
        last_step = step;
    }
    spikes.count = kept;
    return spikes;
}

nt_phrase nt_say_spike(const nt_spike *spike)
{
    const nt_output_leap *first = spike->first;
    nt_phrase phrase =
        nt_say("at step %" PRId64 " the loss leapt from about %s to %s", spike->leap->step,
               nt_say_number(spike->leap->usual).text, nt_say_number(spike->leap->loss).text);
    if (spike->process->rank)
        nt_add(&phrase, " ", "on rank %" PRIu64, spike->process->rank);
    if (!first)
        return nt_say("%s; no site's magnitude leapt before it", phrase.text);
    nt_add(&phrase, "; ", "first to leap was %s, from %s to %s",
           nt_say_where(spike->series->site).text, nt_say_number(first->usual).text,
           nt_say_number(first->magnitude).text);
    if (first->step != spike->leap->step)
        nt_add(&phrase, " ", "at step %" PRId64, first->step);
    return phrase;
}
