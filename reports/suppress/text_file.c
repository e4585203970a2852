/* Reads a text file as any editor or shell may have saved it. */
#include <errno.h>
#include <iconv.h>

#include "reports/suppress/suppressions.h"

#define MOST_BYTES (4 << 20)

/* What word processors and web pages put in place of plain characters. None grows the text. */
static const struct {
    const char *typed, *plain;
} plain_forms[] = {
    {"\r\n", "\n"},   {"\r", "\n"},     {"\t", " "},     {"\f", " "},
    {"\x1a", ""},     {"\uFEFF", ""},   {"\u200B", ""},  {"\u00A0", " "},
    {"\u202F", " "},  {"\u3000", " "},  {"\u2018", "'"}, {"\u2019", "'"},
    {"\u201C", "\""}, {"\u201D", "\""}, {"\u2013", "-"}, {"\uFF1A", ":"},
};

static void make_plain(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t form = 0;
        while (form < NT_COUNT(plain_forms) && !nt_starts_with(from, plain_forms[form].typed))
            form++;
        if (form == NT_COUNT(plain_forms)) {
            *to++ = *from++;
            continue;
        }
        from += strlen(plain_forms[form].typed);
        to = mempcpy(to, plain_forms[form].plain, strlen(plain_forms[form].plain));
    }
    *to = '\0';
}

/* Windows PowerShell's `>` writes UTF-16. NULL for any other text. */
static const char *wide_encoding_of(const char *bytes, size_t size)
{
    if (size < 2)
        return NULL;
    if (memcmp(bytes, "\xFF\xFE", 2) == 0 || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    return memcmp(bytes, "\xFE\xFF", 2) == 0 || (!bytes[0] && bytes[1]) ? "UTF-16BE" : NULL;
}

/* A copy to free; NULL if the bytes are not text. */
static char *as_utf8(char *bytes, size_t size)
{
    const char *encoding = wide_encoding_of(bytes, size);
    if (!encoding)
        return memchr(bytes, '\0', size) ? NULL : xstrndup(bytes, size);

    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t room = 2 * size;
    char *text = xcalloc(room + 1, 1);
    char *end = text;
    bool converted = iconv(converter, &bytes, &size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    if (converted && text + strlen(text) == end)
        return text;
    free(text);
    return NULL;
}

char *nt_read_typed_text(const char *path, nt_error *error)
{
    FILE *file = fopen(path, "re");
    char *bytes = xcalloc(MOST_BYTES + 1, 1);
    size_t size = file ? fread(bytes, 1, MOST_BYTES + 1, file) : 0;
    char *text = NULL;
    if (!file || ferror(file))
        nt_fail(error, "cannot read the suppressions in %s: %s", path, strerror(errno));
    else if (size > MOST_BYTES || !(text = as_utf8(bytes, size)))
        nt_fail(error,
                "%s is not a suppressions file, which is short, plain text; `nantrace "
                "report --format suppressions` writes one",
                path);
    else
        make_plain(text);
    if (file)
        fclose(file);
    free(bytes);
    return text;
}
