// Ends a test program at a call that fails, and says which.
#ifndef E2E_MUST_H
#define E2E_MUST_H

#include <cstdio>
#include <cstdlib>

#define MUST(...)                                                                                  \
    do {                                                                                           \
        if (int status = (__VA_ARGS__)) {                                                          \
            fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #__VA_ARGS__, status);      \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#endif
