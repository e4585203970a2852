/* The files of this folder are compiled twice: the second time, for the _64 twins. */
#ifndef SIM_BLAS_CUBLAS_TWINS_WIDTH_H
#define SIM_BLAS_CUBLAS_TWINS_WIDTH_H

#include "tests/sim/blas/blas.h"

#ifdef WIDE_TWINS
typedef int64_t dim;
#define API(name) cublas##name##_64
#else
typedef int dim;
#define API(name) cublas##name
#endif

#endif
