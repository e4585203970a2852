/* The groups of tests of the check kernels. Each gives its number of failures. */
#ifndef TEST_SUITES_H
#define TEST_SUITES_H

int test_patterns(void);
int test_shapes(void);
int test_snapshots(void);
int test_huge(void);
int test_footprint(void);

#endif
