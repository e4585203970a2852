/* How the values at an origin grew: from layer to layer, and from step to step. */
#include "reports/causes/growth.h"

#include "reports/replay/ranges.h"

#define DIGITS "0123456789"

/* A rise counts if it is unbroken over so many points, multiplies the magnitude by so much in all,
 * and is not one leap and then a plateau. */
#define SHORTEST_RISE 3
#define LEAST_RISE    2
#define LEAST_FACTOR  1.15

static int compare_factors(const void *left, const void *right)
{
    return NT_ORDER(*(const double *)left, *(const double *)right);
}

/* The median factor for each unit of place, over the rise that ends the series; else 0. */
static double steady_rise(const double *magnitudes, const double *places, size_t count)
{
    double factors[NT_MOST_LAYERS + NT_RUN_UP_POINTS];
    size_t rises = 0;
    for (size_t i = count; i-- > 1 && magnitudes[i - 1] > 0 && magnitudes[i - 1] < magnitudes[i];)
        factors[rises++] = pow(magnitudes[i] / magnitudes[i - 1], 1 / (places[i] - places[i - 1]));
    if (rises + 1 < SHORTEST_RISE ||
        magnitudes[count - 1] < LEAST_RISE * magnitudes[count - 1 - rises])
        return 0;
    nt_sort(factors, rises, sizeof factors[0], compare_factors);
    double median = factors[(rises - 1) / 2];
    return median >= LEAST_FACTOR ? median : 0;
}

static bool differ_in_numbers_only(const char *a, const char *b)
{
    if (strcmp(a, b) == 0)
        return false;
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool is_same_op_in_another_layer(const nt_site *a, const nt_site *b)
{
    return a->module && a->stack.count && b->stack.count && !a->node == !b->node &&
           a->stack.items[0].offset == b->stack.items[0].offset &&
           a->stack.items[0].object == b->stack.items[0].object && strcmp(a->name, b->name) == 0 &&
           differ_in_numbers_only(a->module, b->module);
}

static const nt_point *point_at(const nt_site *site, const char *arg, int64_t step)
{
    const nt_history *history = nt_site_history(site, arg);
    const nt_point *point = history ? nt_map_get(&history->points, step + 1) : NULL;
    return point ? point : site->latest.step == step ? &site->latest : NULL;
}

static void add_layer(nt_layers *layers, const char *module, double magnitude)
{
    if (layers->count && strcmp(layers->last[layers->count - 1].module, module) == 0)
        layers->count--;
    if (layers->count == NT_MOST_LAYERS)
        memmove(layers->last, layers->last + 1, --layers->count * sizeof layers->last[0]);
    layers->last[layers->count].module = module;
    layers->last[layers->count++].magnitude = magnitude;
}

/* Sites are numbered in the order in which they first ran. */
nt_layers nt_layers_before(nt_use output)
{
    nt_layers layers = {0};
    const nt_site *own = output.op->site, *site;
    if (!own->module || !strpbrk(own->module, DIGITS))
        return layers;
    int64_t step = nt_op_moment(output.op).step;
    for (uint64_t id = 0; (site = nt_map_next(&output.op->process->sites, &id)) && site != own;) {
        const nt_point *point = is_same_op_in_another_layer(site, own)
                                    ? point_at(site, output.operand->arg, step)
                                    : NULL;
        if (point && point->magnitude > 0)
            add_layer(&layers, site->module, point->magnitude);
    }

    double magnitudes[NT_MOST_LAYERS], places[NT_MOST_LAYERS];
    for (size_t i = 0; i < layers.count; i++) {
        magnitudes[i] = layers.last[i].magnitude;
        places[i] = (double)i;
    }
    layers.factor = steady_rise(magnitudes, places, layers.count);
    return layers;
}

double nt_growth_by_step(nt_use output)
{
    nt_run_up run_up = nt_run_up_to(output.op, output.operand);
    double magnitudes[NT_RUN_UP_POINTS], places[NT_RUN_UP_POINTS];
    size_t count = 0;
    for (size_t i = 0; i < run_up.count; i++) {
        if (run_up.points[i].kinds & output.operand->born)
            continue;
        magnitudes[count] = run_up.points[i].magnitude;
        places[count++] = (double)run_up.points[i].step;
    }
    return steady_rise(magnitudes, places, count);
}

nt_phrase nt_say_growth(double factor)
{
    if (factor > 1.8 && factor < 2.2)
        return nt_say("doubles");
    if (factor < 1.8)
        return nt_say("grows by about %.0f%%", 100 * (factor - 1));
    return nt_say(factor < 10 ? "grows about %.2g-fold" : "grows about %.0f-fold", factor);
}
