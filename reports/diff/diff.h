/* Compares the ranges of two runs, site by site and step by step. */
#ifndef NT_DIFF_H
#define NT_DIFF_H

#include "reports/report.h"

enum {
    NT_RUN_A,
    NT_RUN_B,
    NT_RUNS
};

/* The same output of the same op in both runs. A site may have a series for each of its formats. */
typedef struct {
    NT_LIST(size_t) series[NT_RUNS];
} nt_pair;

typedef struct {
    const nt_process *processes[NT_RUNS];
    NT_LIST(nt_pair) pairs; /* in the order in which run A first ran them */
    uint64_t unpaired[NT_RUNS], casts;
    bool formats_differ;
} nt_pairing;

nt_pairing nt_pair_series(const nt_process *a, const nt_process *b);
void nt_pairing_free(nt_pairing *pairing);

static inline const nt_series *nt_pair_series_in(const nt_pairing *pairing, size_t pair, int run)
{
    return &pairing->processes[run]
                ->ranges.series.items[pairing->pairs.items[pair].series[run].items[0]];
}

/* One pair in one period. Gradients have their loss scale taken out. */
typedef struct {
    bool is_known; /* it ran in both, and can be compared */
    double magnitudes[NT_RUNS];
    nt_kinds kinds[NT_RUNS];
    double ratio; /* B to A, with noise near zero damped */
} nt_reading;

/* Steps that make up whole spans in both runs. */
typedef struct {
    int64_t first_step, last_step;
    size_t first_span[NT_RUNS], end_span[NT_RUNS];
    double loss_scales[NT_RUNS]; /* NaN if a step was skipped, or the scale changed */
    uint64_t parted;             /* how many pairs */
} nt_period;

typedef struct {
    bool found;
    size_t period, pair;
} nt_spot;

/* One rank of both runs. */
typedef struct {
    nt_pairing pairing;
    NT_LIST(nt_period) periods;
    nt_spot parting; /* the first that is further apart than the factor */
    nt_spot drift;   /* the first that differs at all */
} nt_comparison;

typedef struct {
    nt_report *reports[NT_RUNS];
    double factor;
    nt_comparison leading; /* of the rank that parts first, else the lowest */
    uint64_t ranks;        /* that were compared */
} nt_diff;

/* Fails if the runs have nothing to compare. Free it either way. */
bool nt_diff_compare(nt_diff *diff, nt_error *error);
void nt_diff_free(nt_diff *diff);

nt_reading nt_reading_at(const nt_comparison *comparison, size_t period, size_t pair);

/* Their ranges do not part, and they fail or hold alike. */
bool nt_diff_is_alike(const nt_diff *diff);

void nt_render_diff_text(const nt_diff *diff, FILE *out);
void nt_render_diff_json(const nt_diff *diff, FILE *out);

#endif
