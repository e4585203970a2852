#include "tracer/core/lock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;
static atomic_bool has_fork_handlers;

static void acquire(void)
{
    pthread_mutex_lock(&mutex);
}

static void register_fork_handlers(void)
{
    pthread_atfork(acquire, nt_unlock, nt_unlock);
    has_fork_handlers = true;
}

void nt_lock(void)
{
    if (!has_fork_handlers)
        pthread_once(&fork_handlers, register_fork_handlers);
    acquire();
}

void nt_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}
