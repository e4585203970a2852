/* Text for a terminal. All of it is made printable here, so no caller can forget to. */
#ifndef NT_PAGE_H
#define NT_PAGE_H

#include "reports/base/words.h"

typedef enum {
    NT_PLAIN,
    NT_BOLD,
    NT_DIM,
    NT_RED,
    NT_YELLOW,
    NT_GREEN,
} nt_style;

typedef struct {
    FILE *out;
    bool coloured;
} nt_page;

nt_page nt_page_on(FILE *out);

NT_PRINTF(3) void nt_print(const nt_page *page, nt_style style, const char *format, ...);
void nt_end_line(const nt_page *page);

/* A label in the margin, and text that wraps beside it. */
NT_PRINTF(3) void nt_print_entry(const nt_page *page, const char *label, const char *format, ...);

#endif
