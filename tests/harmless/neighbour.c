/* A library that only lookups.c depends on, and so only it can see. */

const char whose[] = "the neighbour's";
