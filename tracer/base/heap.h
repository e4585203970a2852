/* Keeps the tracer's small allocations from splitting up the program's heap. */
#ifndef NT_HEAP_H
#define NT_HEAP_H

/* Call from the thread that allocates the program's tensors. Only the first call does anything. */
void nt_heap_set_aside(void);

#endif
