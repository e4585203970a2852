/* The terms in which every source describes an op. C++ includes this too. */
#ifndef NT_TERMS_H
#define NT_TERMS_H

#define NT_OPERAND_RANK 8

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

#endif
