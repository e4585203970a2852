/* Text for a terminal. All of it is made printable here, so no caller can forget to. */
#include "reports/render/page.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LABEL_WIDTH 12
#define TEXT_WIDTH  85 /* which ends in column 100 */

nt_page nt_page_on(FILE *out)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool unwanted = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return (nt_page){.out = out, .coloured = !unwanted && isatty(fileno(out))};
}

void nt_print(const nt_page *page, nt_style style, const char *format, ...)
{
    static const char *const codes[] = {[NT_BOLD] = "1",
                                        [NT_DIM] = "2",
                                        [NT_RED] = "1;31",
                                        [NT_YELLOW] = "1;33",
                                        [NT_GREEN] = "32"};
    va_list arguments;
    va_start(arguments, format);
    nt_phrase phrase = nt_printable(nt_vsay(format, arguments).text);
    va_end(arguments);

    if (page->coloured && style != NT_PLAIN)
        fprintf(page->out, "\033[%sm%s\033[0m", codes[style], phrase.text);
    else
        fputs(phrase.text, page->out);
}

void nt_end_line(const nt_page *page)
{
    fputc('\n', page->out);
}

/* Lines break only at spaces, so that a path stays whole. */
static size_t length_of_line(const char *text)
{
    size_t length = strlen(text);
    if (length <= TEXT_WIDTH)
        return length;
    const char *space = memrchr(text, ' ', TEXT_WIDTH + 1);
    while (space && space > text && space[-1] == ' ')
        space--;
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

void nt_print_entry(const nt_page *page, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    nt_phrase phrase = nt_vsay(format, arguments);
    va_end(arguments);

    for (const char *text = phrase.text; *text; text += strspn(text, " ")) {
        size_t length = length_of_line(text);
        nt_print(page, NT_DIM, "  %-*s ", LABEL_WIDTH, label);
        nt_print(page, NT_PLAIN, "%.*s", (int)length, text);
        nt_end_line(page);
        text += length;
        label = "";
    }
}
