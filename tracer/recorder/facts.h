/* The figures that a trainer would log with a step. */
#ifndef NT_FACTS_H
#define NT_FACTS_H

#include "tracer/core/op.h"
#include "tracer/recorder/json.h"

typedef enum {
    NT_LEARNING_RATE,
    NT_LOSS_SCALE,
    NT_FOUND_INF,
    NT_COMPILED,
    NT_FACT_COUNT
} nt_fact;

typedef struct {
    struct {
        double value;
        bool known;
    } of[NT_FACT_COUNT];
    double next_loss_scale; /* or 0 */
} nt_facts;

void nt_facts_set(nt_facts *facts, const char *name, double value);

/* Takes the facts that lie in the op's tensors, and that only a check can read without waiting. */
void nt_facts_read_op(nt_facts *facts, const nt_op *op);

void nt_facts_next_step(nt_facts *facts);
nt_json *nt_facts_encode(const nt_facts *facts);

/* What a step has shown of its loss. */
typedef struct {
    double declared;     /* the latest value that the program called its loss */
    double sum_of_roots; /* of its backward passes */
    bool has_declared, has_root;
} nt_loss;

void nt_loss_read_op(nt_loss *loss, const nt_op *op);

/* As a trainer would log it: over all micro-batches, and without the loss scale. */
bool nt_loss_of_step(const nt_loss *loss, const nt_facts *facts, double *value);

#endif
