/* The element types of cuBLAS, as doubles. Written apart from the product's own format table. */
#ifndef SIM_BLAS_NUMBER_H
#define SIM_BLAS_NUMBER_H

#include <library_types.h>
#include <stddef.h>

/* Zero for a type that is not simulated. */
size_t number_size(cudaDataType type);

double number_load(cudaDataType type, const void *bytes);

/* Rounds to nearest even. The fp8 types saturate, as they do in cuBLASLt. */
void number_store(cudaDataType type, void *bytes, double value);

double number_round(cudaDataType type, double value);

#endif
