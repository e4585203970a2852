/* A plain scan that shares no arithmetic with the product's: it decodes each element to a double.
 */
#ifndef TEST_REFERENCE_H
#define TEST_REFERENCE_H

#include "kernels/stats.h"
#include "kernels/view.h"

double reference_value(nt_format format, uint64_t bits);

/* The offset of the view's `index`th element. */
uint64_t reference_offset(const nt_view *view, uint64_t index);

/* Scans the view's elements in `bytes`, whatever its address. */
nt_stats reference_scan(const nt_view *view, const uint8_t *bytes);

/* Fails the running test, and describes the view, unless the two are the same bit for bit. */
void assert_same_stats(const nt_view *view, const nt_stats *found, const nt_stats *expected);

#endif
