/* Scans that still describe their memory, so that an input need not be read again.
 * All of these need the lock. */
#ifndef NT_KNOWN_SCANS_H
#define NT_KNOWN_SCANS_H

#include "tracer/core/buffers.h"
#include "tracer/core/op.h"

/* A scan holds only in its own world: that of work which runs at once, or one capture's. */
#define NT_EAGER_WORLD 0

/* Tells apart views that begin at one address. */
uint64_t nt_view_key(const nt_view *view);

/* The scan of exactly the elements of an operand that has been placed, or NULL. It is lent. */
nt_scan *nt_known_scan(const nt_buffer *buffer, const nt_operand *operand, uint64_t world);

void nt_known_scans_add(nt_buffer *buffer, const nt_operand *operand, uint64_t world,
                        nt_scan *scan);

/* For memory that may have been written, given as offsets in the buffer. */
void nt_known_scans_forget(nt_buffer *buffer, nt_span bytes);
void nt_known_scans_forget_all(void);

void nt_known_scans_clear(nt_buffer *buffer);

/* The addresses that enclose a view that is not indirect. */
static inline nt_span nt_view_bytes(const nt_view *view)
{
    uint64_t length = nt_view_span(view) * nt_format_bytes(view->format);
    return (nt_span){view->address, view->address + length};
}

#endif
