/* Time, by calls that are safe in a signal handler. */
#ifndef NT_CLOCK_H
#define NT_CLOCK_H

#include <time.h>

static inline double nt_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void nt_nap_microseconds(long microseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

#endif
