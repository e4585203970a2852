/* What one process's file has said so far. */
#include "reports/trace/process.h"

const char *const nt_steps_how_names[] = {
    [NT_STEPS_MARKED] = "marked",
    [NT_STEPS_BY_KERNEL] = "kernel",
    [NT_STEPS_BY_PYTORCH] = "pytorch",
    [NT_STEPS_INFERRED] = "inferred",
};

nt_process *nt_process_new(const char *path)
{
    nt_process *process = XNEW(nt_process);
    *process = (nt_process){.path = path, .first_ended = -1, .last_ended = -1};
    return process;
}

static void forget_histories(nt_site *site)
{
    for (size_t i = 0; i < site->histories.count; i++) {
        free(site->histories.items[i].arg);
        nt_map_clear(&site->histories.items[i].points, free);
    }
    site->histories.count = 0;
}

static void free_site(void *pointer)
{
    nt_site *site = pointer;
    forget_histories(site);
    free(site->histories.items);
    free(site->stack.items);
    free(site->module);
    free(site->node);
    free(site->fused);
    free(site->stem);
    free(site->name);
    free(site);
}

static void free_step(void *pointer)
{
    nt_step *step = pointer;
    free(step->ways.items);
    free(step);
}

static void free_regions(void *pointer)
{
    nt_regions *regions = pointer;
    for (size_t i = 0; i < regions->count; i++)
        free(regions->items[i].name);
    free(regions->items);
    free(regions);
}

void nt_process_forget_steps(nt_process *process)
{
    nt_site *site;
    for (uint64_t id = 0; (site = nt_map_next(&process->sites, &id));)
        forget_histories(site);
    nt_map_clear(&process->steps, free_step);
    nt_range_log_forget_steps(&process->ranges);
    process->first_ended = process->last_ended = -1;
}

void nt_process_free(nt_process *process)
{
    for (size_t i = 0; i < process->numberings.count; i++) {
        free(process->numberings.items[i].glob);
        free(process->numberings.items[i].starts.items);
    }
    for (size_t i = 0; i < process->troubles.count; i++)
        free(process->troubles.items[i].message);
    nt_map_clear(&process->objects, NULL);
    nt_map_clear(&process->sites, free_site);
    nt_map_clear(&process->ops, nt_op_free);
    nt_map_clear(&process->ways, free);
    nt_map_clear(&process->steps, free_step);
    nt_map_clear(&process->regions, free_regions);
    nt_range_log_free(&process->ranges);
    nt_rounding_free(&process->rounding);
    free(process->death.exception);
    free(process->numberings.items);
    free(process->troubles.items);
    free(process->host);
    free(process->program);
    free(process);
}

nt_op *nt_process_op(const nt_process *process, uint64_t id)
{
    nt_op *op = nt_map_get(&process->ops, id);
    if (op)
        op->kept = true;
    return op;
}

const nt_step *nt_process_step(const nt_process *process, int64_t step)
{
    return step < 0 ? NULL : nt_map_get(&process->steps, step + 1);
}

/* A file that was cut short may hold more ops and steps than its last totals say. */
nt_totals nt_process_totals(const nt_process *process)
{
    nt_totals totals = process->reported;
    if (process->written.ops > totals.ops) {
        totals.ops = process->written.ops;
        memcpy(totals.by_coverage, process->written.by_coverage, sizeof totals.by_coverage);
    }
    if (process->written.scanned > totals.scanned)
        totals.scanned = process->written.scanned;
    if (process->last_ended >= (int64_t)totals.steps)
        totals.steps = process->last_ended + 1;
    return totals;
}

const nt_numbering *nt_process_numbering(const nt_process *process)
{
    size_t count = process->numberings.count;
    return count ? &process->numberings.items[count - 1] : NULL;
}

static void renumber(nt_moment *moment, const nt_op *op, const nt_numbering *numbering)
{
    const nt_integers *starts = &numbering->starts;
    if (op->id < starts->items[0]) {
        if (numbering->step == 0)
            *moment = (nt_moment){.number = NT_NO_NUMBER, .phase = NT_SETUP};
        return;
    }
    if (op->line > numbering->line)
        return;

    size_t turn = 0;
    while (turn + 1 < starts->count && starts->items[turn + 1] <= op->id)
        turn++;
    moment->step = numbering->step + (int64_t)turn;
    if (moment->phase == NT_SETUP)
        moment->phase = NT_NO_PHASE;
}

nt_moment nt_op_moment(const nt_op *op)
{
    nt_moment moment = {.step = op->step, .number = op->number, .phase = op->phase};
    for (size_t i = 0; op->id && i < op->process->numberings.count; i++) {
        const nt_numbering *numbering = &op->process->numberings.items[i];
        if (numbering->starts.count)
            renumber(&moment, op, numbering);
    }
    return moment;
}

nt_history *nt_site_history(const nt_site *site, const char *arg)
{
    for (size_t i = 0; i < site->histories.count; i++) {
        if (strcmp(site->histories.items[i].arg, arg) == 0)
            return &site->histories.items[i];
    }
    return NULL;
}
