/* Scans that still describe their memory, so that an input need not be read again.
 * All of these need the lock. */
#ifndef NT_KNOWN_SCANS_H
#define NT_KNOWN_SCANS_H

#include "tracer/core/buffers.h"
#include "tracer/core/op.h"

/* A scan holds only in its own world: that of work which runs at once, or one capture's. */
#define NT_EAGER_WORLD 0

/* A new reference to the scan of exactly these elements, or NULL. */
nt_scan *nt_known_scan(const nt_buffer *buffer, const nt_view *view, uint64_t world);

void nt_known_scans_add(nt_buffer *buffer, const nt_view *view, uint64_t world, nt_scan *scan);

/* For memory that may have been written. */
void nt_known_scans_forget(nt_buffer *buffer, nt_span span);
void nt_known_scans_forget_all(void);

void nt_known_scans_clear(nt_buffer *buffer);

/* The addresses that enclose a view that is not indirect. */
static inline nt_span nt_view_bytes(const nt_view *view)
{
    uint64_t length = nt_view_span(view) * nt_format_bytes(view->format);
    return (nt_span){view->address, view->address + length};
}

#endif
