/* The special registers, such as %tid.x. */
#ifndef SIM_PTX_SPECIALS_H
#define SIM_PTX_SPECIALS_H

#include "tests/sim/ptx/program.h"

unsigned special_count(void);
int find_special(token name); /* counted from FIRST_SPECIAL_REGISTER; -1 if there is none */
bool is_clock(token name);

/* Sets those that the warp's kernel uses. */
void fill_specials(warp *w);

#endif
