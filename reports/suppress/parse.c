/* Reads the entries of a suppressions file: terms such as `op:aten::exp`, one entry to a line. */
#include <fnmatch.h>
#include <strings.h>

#include "reports/suppress/suppressions.h"

#define BETWEEN_TERMS " ,;"

const char *const nt_term_names[] = {"op", "module", "file", "cause"};

typedef struct {
    const char *at; /* in a line that ends with NUL */
    nt_suppression entry;
    nt_error *error;
} parser;

NT_PRINTF(2) static bool mistake(const parser *in, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    nt_phrase what = nt_vsay(format, arguments);
    va_end(arguments);
    return nt_fail(in->error, "%s:%u: %s", in->entry.path, in->entry.line, what.text);
}

static void skip(parser *in, const char *characters)
{
    in->at += strspn(in->at, characters);
}

static bool read_key(parser *in, nt_term *term)
{
    const char *word = in->at;
    size_t length = strcspn(word, ":=#" BETWEEN_TERMS);
    in->at += length;
    skip(in, " ");
    for (*term = 0; *term < NT_TERM_COUNT; ++*term) {
        const char *name = nt_term_names[*term];
        if (strlen(name) != length || strncasecmp(word, name, length) != 0)
            continue;
        if (*in->at != ':' && *in->at != '=')
            return mistake(in, "%s needs a colon and a value, as in op:aten::exp", name);
        in->at++;
        return true;
    }
    return mistake(in,
                   "'%.*s' does not begin with op:, module:, file: or cause:; put quotes round "
                   "a value with spaces, and # before a comment",
                   (int)strcspn(word, " "), word);
}

/* As when the value of `module:` is forgotten, and `op:mm` follows. */
static bool begins_term(const char *text)
{
    for (nt_term term = 0; term < NT_TERM_COUNT; term++) {
        size_t length = strlen(nt_term_names[term]);
        if (strncasecmp(text, nt_term_names[term], length) == 0 && text[length] &&
            strchr(":=", text[length]) && text[length + 1] != ':')
            return true;
    }
    return false;
}

static bool read_value(parser *in, nt_term term)
{
    skip(in, " ");
    char quote[2] = "";
    if (*in->at == '"' || *in->at == '\'')
        quote[0] = *in->at++;
    size_t length = strcspn(in->at, quote[0] ? quote : "#" BETWEEN_TERMS);
    if (quote[0] && !in->at[length])
        return mistake(in, "the value of %s lacks its closing %s", nt_term_names[term], quote);
    if (!length || (!quote[0] && begins_term(in->at)))
        return mistake(in, "%s has no value; give one, or leave the term out", nt_term_names[term]);
    in->entry.globs[term] = nt_glob_of(in->at, length);
    in->at += length + strlen(quote);
    return true;
}

static void replace(char *text, const char *characters, char with)
{
    while ((text = strpbrk(text, characters)))
        *text++ = with;
}

static bool check_cause(const parser *in, char *glob)
{
    replace(glob, "_ ", '-');
    nt_phrase causes = {""};
    for (nt_cause cause = 0; cause < NT_CAUSE_COUNT; cause++) {
        if (fnmatch(glob, nt_cause_names[cause], FNM_CASEFOLD) == 0)
            return true;
        nt_add(&causes, ", ", "%s", nt_cause_names[cause]);
    }
    return mistake(in, "there is no cause '%s'; the causes are %s", glob, causes.text);
}

static bool read_term(parser *in)
{
    nt_term term;
    if (!read_key(in, &term))
        return false;
    if (in->entry.globs[term])
        return mistake(in,
                       "%s is given twice; a finding must match every term of a line, so give "
                       "each a line of its own",
                       nt_term_names[term]);
    char *glob = read_value(in, term) ? in->entry.globs[term] : NULL;
    if (!glob)
        return false;

    if (term == NT_BY_FILE) {
        replace(glob, "\\", '/');
        if (nt_starts_with(glob, "./"))
            memmove(glob, glob + 2, strlen(glob + 2) + 1);
    }
    return term != NT_BY_CAUSE || check_cause(in, glob);
}

static bool has_more(parser *in)
{
    skip(in, BETWEEN_TERMS);
    return *in->at && *in->at != '#';
}

bool nt_suppressions_read(nt_suppressions *entries, const char *path, nt_error *error)
{
    char *text = nt_read_typed_text(path, error);
    bool good = text != NULL;
    char *rest = text;
    for (unsigned line = 1; good && rest; line++) {
        parser in = {
            .at = strsep(&rest, "\n"), .entry = {.path = path, .line = line}, .error = error};
        if (!has_more(&in))
            continue;
        while (good && has_more(&in))
            good = read_term(&in);
        NT_APPEND(*entries, in.entry);
    }
    free(text);
    return good;
}

void nt_suppressions_free(nt_suppressions *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        for (nt_term term = 0; term < NT_TERM_COUNT; term++)
            free(entries->items[i].globs[term]);
    }
    free(entries->items);
}
