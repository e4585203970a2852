/* The terms in which every source describes an op. C++ includes this too. */
#ifndef NT_TERMS_H
#define NT_TERMS_H

#include <stdbool.h>
#include <stdint.h>

#define NT_OPERAND_RANK 8

typedef enum {
    NT_SOURCE_CUBLAS,
    NT_SOURCE_LAUNCH,
    NT_SOURCE_COPY,
    NT_SOURCE_MEMSET,
    NT_SOURCE_GRAPH,
    NT_SOURCE_API,
    NT_SOURCE_ATEN,
    NT_SOURCE_NCCL,
} nt_source;

typedef enum {
    NT_READ = 1,
    NT_WRITE = 2,
    NT_UPDATE = NT_READ | NT_WRITE,
} nt_access;

typedef enum {
    NT_NO_ROLE,
    NT_ROLE_LOSS,
    NT_ROLE_PARAMETER,
    NT_ROLE_GRADIENT,
    NT_ROLE_OPTIMIZER_STATE,
    NT_ROLE_MODULE_BUFFER,
    NT_ROLE_COUNT
} nt_role;

typedef enum {
    NT_PHASE_UNKNOWN,
    NT_PHASE_SETUP,
    NT_PHASE_FORWARD,
    NT_PHASE_BACKWARD,
    NT_PHASE_OPTIMIZER,
} nt_phase;

typedef struct {
    const char *name;
    const char *text; /* if NULL, it is the number */
    double number;
} nt_scalar;

/* Where in the program an op runs, and when in its training. */
typedef struct {
    const struct nt_site *site;
    nt_phase phase;
    unsigned micro_batch; /* from 1; or 0 */
} nt_situation;

/* Situates a CUDA call by the Python code that makes it. The site is NULL if there is no such code.
 * False if the call is none of the program's own work, as while PyTorch compiles. */
typedef bool nt_locator(nt_source source, const char *name, nt_situation *situation);

/* Whether a storage that was entered at `data` is still in use, and still there. */
typedef bool nt_liveness_test(const void *owner, const void *data);

typedef enum {
    NT_NEXT_STEP,
    NT_FIRST_STEP, /* all that came before was set-up */
    NT_SAME_STEP,  /* only its number has changed */
} nt_step_kind;

/* A source's word that a step begins. */
typedef struct {
    int64_t number; /* the program's own */
    bool numbered;
    bool marked; /* by the program itself, which overrides the PyTorch adapter */
    nt_step_kind kind;
    uint64_t first_buffer; /* those with lower ids are older than the step */
} nt_step_mark;

#endif
