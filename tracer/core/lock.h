/* The one lock over the tables that the program's threads share.
 *
 * It is never held across a call to CUDA or to the loader. It is held across fork(), so that a
 * child inherits whole tables. */
#ifndef NT_LOCK_H
#define NT_LOCK_H

void nt_lock(void);
void nt_unlock(void);

#endif
