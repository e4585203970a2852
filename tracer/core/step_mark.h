/* A source's word that a step begins. */
#ifndef NT_STEP_MARK_H
#define NT_STEP_MARK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t number; /* the program's own */
    bool numbered;
    bool marked;   /* by the program itself, which overrides the PyTorch adapter */
    bool is_first; /* all that came before was set-up */
} nt_step_mark;

#endif
