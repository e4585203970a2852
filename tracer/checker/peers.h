/* Which contexts can read which memory. */
#ifndef NT_PEERS_H
#define NT_PEERS_H

#include "tracer/core/buffers.h"

/* Needs the lock. */
bool nt_context_can_read(const void *context, const nt_buffer *buffer);

/* These take the lock. */
void nt_peers_set(const void *reader, const void *owner, bool can_read);
void nt_peers_forget(const void *context);

#endif
