#include "tracer/recorder/tallies.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/recorder/encode.h"

#define MAX_STRETCHES 8

/* Below this, too little is known of which elements were due. */
#define LEAST_SHARE_DUE 0.5

/* Each stretch cites an op, which may have thousands of operands. So steps whose shares are this
 * alike are one stretch, and a tally is written only once a share has been this low. */
#define ALIKE     0.03
#define LOW_SHARE 0.25

typedef enum {
    CHANGED, /* elements of a lasting 16-bit tensor that an update changed */
    NONZERO, /* elements of a gradient, wholly below fp16's normal range, that are not zero */
} measure;

static const char *const measure_names[] = {[CHANGED] = "changed", [NONZERO] = "nonzero"};

/* Steps that follow one another, and the largest output of the first of them. */
typedef struct {
    nt_op *op; /* holds a reference */
    const nt_operand *output;
    uint64_t steps, last_step;
    double count, due;
} stretch;

typedef struct {
    measure measure;
    uint64_t steps;
    bool unwritten, has_been_low;
    unsigned count;
    stretch stretches[MAX_STRETCHES];
} tally;

static double unlikeness(const stretch *pair)
{
    double difference = pair[0].count / pair[0].due - pair[1].count / pair[1].due;
    return difference < 0 ? -difference : difference;
}

static void join_with_next(tally *sums, stretch *kept)
{
    stretch *joined = kept + 1;
    kept->steps += joined->steps;
    kept->last_step = joined->last_step;
    kept->count += joined->count;
    kept->due += joined->due;
    nt_op_release(joined->op);
    sums->count--;
    memmove(joined, joined + 1, (sums->stretches + sums->count - joined) * sizeof *joined);
}

/* Joins the two neighbours that are most alike, so that the step of a change is never lost. */
static void make_room(tally *sums)
{
    stretch *kept = sums->stretches;
    for (stretch *pair = kept + 1; pair < &sums->stretches[sums->count - 1]; pair++) {
        if (unlikeness(pair) < unlikeness(kept))
            kept = pair;
    }
    join_with_next(sums, kept);
}

static void close_step(tally *sums)
{
    if (!sums->count)
        return;
    stretch *last = &sums->stretches[sums->count - 1];
    sums->has_been_low |= last->count < LOW_SHARE * last->due;
    if (sums->count > 1 && unlikeness(last - 1) < ALIKE)
        join_with_next(sums, last - 1);
}

static nt_json *encode_stretch(nt_file *file, const stretch *part)
{
    nt_write_op(file, part->op, NT_EVIDENCE);
    nt_json *encoded = nt_json_object();
    nt_json_put_count(encoded, "op", part->op->id);
    nt_json_put(encoded, "operand", nt_json_count(part->output - part->op->operands.items));
    nt_json_put_count(encoded, "steps", part->steps);
    nt_json_put(encoded, "last_step", nt_json_count(part->last_step));
    nt_json_put_number(encoded, "count", part->count);
    nt_json_put_number(encoded, "due", part->due);
    return encoded;
}

static void write_tally(nt_file *file, tally *sums)
{
    if (!sums->unwritten || !sums->has_been_low || !nt_file_admits(file, NT_EVIDENCE))
        return;
    sums->unwritten = false;
    nt_json *stretches = nt_json_array();
    for (unsigned i = 0; i < sums->count; i++)
        nt_json_append(stretches, encode_stretch(file, &sums->stretches[i]));

    nt_json *record = nt_json_record("tally");
    nt_json_put(record, "site", nt_file_cite(file, sums->stretches[0].op->site));
    nt_json_put_text(record, "measure", measure_names[sums->measure]);
    nt_json_put(record, "stretches", stretches);
    nt_file_write(file, record);
}

/* A tally is written each time that its steps double, in case the process is killed. */
static stretch *stretch_of_step(nt_file *file, tally *sums, uint64_t step)
{
    if (sums->count && sums->stretches[sums->count - 1].last_step == step)
        return &sums->stretches[sums->count - 1];
    close_step(sums);
    if (sums->steps >= 4 && __builtin_popcountll(sums->steps) == 1)
        write_tally(file, sums);
    if (sums->count == MAX_STRETCHES)
        make_room(sums);
    sums->steps++;
    sums->stretches[sums->count] = (stretch){.steps = 1, .last_step = step};
    return &sums->stretches[sums->count++];
}

static tally *tally_of(nt_tallies *tallies, const nt_site *site, measure what)
{
    uint64_t key = nt_hash_pair(site->id, what);
    tally *sums = nt_map_get(&tallies->by_site, key);
    if (sums || !(sums = calloc(1, sizeof *sums)))
        return sums;
    sums->measure = what;
    if (nt_map_put(&tallies->by_site, key, sums))
        return sums;
    free(sums);
    return NULL;
}

static bool have_one_range(const nt_scan *a, const nt_scan *b)
{
    return a && a->stats.min == b->stats.min && a->stats.max == b->stats.max &&
           a->stats.elements == b->stats.elements;
}

static bool feeds(const nt_op *op, const nt_operand *input, const nt_operand *output)
{
    if (op->pairwise)
        return input != output && input->list_position == output->list_position;
    return input != output;
}

/* The share of an output's elements for which no input was zero, as far as counts can tell. An
 * input that is the very tensor being updated, or its twin, brings nothing new. */
static double share_due(const nt_op *op, const nt_operand *output)
{
    double least = 1;
    nt_array_each(input, &op->operands) {
        if (input->access != NT_READ || !input->before || !feeds(op, input, output) ||
            !nt_format_is_float(input->format))
            continue;
        const nt_stats *stats = &input->before->stats;
        double share = 1 - (double)stats->zeros / (double)stats->elements;
        if (have_one_range(output->before, input->before))
            return 0;
        least = share < least ? share : least;
    }
    return least;
}

static double share_changed(const nt_operand *output)
{
    unsigned changed = 0;
    for (unsigned i = 0; i < NT_SAMPLE_SIZE; i++)
        changed += output->before->sample.bits[i] != output->after->sample.bits[i];
    uint64_t elements = output->after->stats.elements;
    return changed / (double)(elements < NT_SAMPLE_SIZE ? elements : NT_SAMPLE_SIZE);
}

static void add_output(nt_tallies *tallies, nt_file *file, nt_op *op, const nt_operand *output,
                       measure what)
{
    double due = share_due(op, output);
    tally *sums = due >= LEAST_SHARE_DUE ? tally_of(tallies, op->site, what) : NULL;
    if (!sums)
        return;
    const nt_stats *stats = &output->after->stats;
    double elements = (double)stats->elements;
    stretch *now = stretch_of_step(file, sums, op->step);
    now->due += due * elements;
    now->count +=
        what == CHANGED ? share_changed(output) * elements : elements - (double)stats->zeros;
    sums->unwritten = true;

    if (now->op && now->output->after->stats.elements >= stats->elements)
        return;
    nt_op_retain(op);
    nt_op_release(now->op);
    now->op = op;
    now->output = output;
    op->citable = true;
}

static bool is_tiny_gradient(const nt_op *op, const nt_operand *output)
{
    const nt_stats *stats = &output->after->stats;
    return output->format == NT_FP16 && op->phase == NT_PHASE_BACKWARD &&
           stats->zeros + stats->subnormals == stats->elements;
}

void nt_tallies_add(nt_tallies *tallies, nt_file *file, nt_op *op)
{
    if (op->site->source != NT_SOURCE_ATEN || op->phase == NT_PHASE_SETUP || nt_op_is_tainted(op))
        return;
    nt_array_each(output, &op->operands) {
        if (!output->after)
            continue;
        if (output->wants_sample && output->before)
            add_output(tallies, file, op, output, CHANGED);
        else if (is_tiny_gradient(op, output))
            add_output(tallies, file, op, output, NONZERO);
    }
}

void nt_tallies_write_all(nt_tallies *tallies, nt_file *file)
{
    for (size_t i = 0; i < tallies->by_site.capacity; i++) {
        tally *sums = tallies->by_site.entries[i].value;
        if (!sums)
            continue;
        close_step(sums);
        write_tally(file, sums);
    }
}
