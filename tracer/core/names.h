/* One lasting copy of each name, so that names can be kept and compared as pointers. */
#ifndef NT_NAMES_H
#define NT_NAMES_H

/* NULL gives NULL. Takes the lock if the name is new. */
const char *nt_name(const char *text);
const char *nt_name_locked(const char *text); /* for a caller that holds the lock; not of NULL */

#endif
