/* Runs each kind of warning over a process, and pools tallies for them. */
#include "reports/warnings/warnings.h"

#define MOST_SHARE_KEPT 0.1

void nt_warn_of_silent_damage(nt_findings *findings, nt_process *process)
{
    nt_warn_of_swallowed_overflows(findings, process);
    nt_warn_of_colliding_positions(findings, process);
    const nt_site_tally *tally;
    for (uint64_t key = 0; (tally = nt_map_next(&process->rounding.tallies, &key));) {
        if (tally->measure == NT_CHANGED)
            nt_warn_of_lost_updates(findings, tally);
        else
            nt_warn_of_flushed_gradients(findings, tally);
    }
    nt_link_warnings_to_faults(findings, process);
}

nt_pool nt_tally_lost_tail(const nt_site_tally *tally)
{
    size_t count = tally->stretches.count;
    nt_pool pool = {.last_step = tally->stretches.items[count - 1].last_step};
    while (count--) {
        const nt_stretch *stretch = &tally->stretches.items[count];
        if (stretch->count >= MOST_SHARE_KEPT * stretch->due)
            break;
        pool.first = stretch;
        pool.steps += stretch->steps;
        pool.count += stretch->count;
        pool.due += stretch->due;
    }
    return pool;
}

nt_phrase nt_say_share_lost(const nt_pool *pool)
{
    return nt_say("%.0f%%", floor(100 * (1 - pool->count / pool->due)));
}

void nt_warn_of_pool(nt_findings *findings, const nt_pool *pool, int weight,
                     const nt_diagnosis *diagnosis)
{
    const nt_stretch *first = pool->first;
    if (nt_is_accounted_for(findings, first->op))
        return;
    nt_finding *finding = nt_add_warning(findings, first->op, first->output, weight, diagnosis);
    if (finding) {
        finding->count = pool->steps;
        finding->last_step = pool->last_step;
    }
}
