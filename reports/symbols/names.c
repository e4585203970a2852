/* Names of kernels and functions, as people write them. */
#include "reports/symbols/names.h"

#include <ctype.h>

#include "reports/base/containers.h"

#include <libiberty/demangle.h>

#define SHORT_NAME 56

/* libiberty guards its stack by refusing names over 1,024 bytes, which real kernels exceed. */
#define LONGEST_MANGLED 8192

#define ANONYMOUS "(anonymous namespace)::"

char *nt_demangle(const char *name)
{
    char *demangled = NULL;
    if (strlen(name) <= LONGEST_MANGLED)
        demangled = cplus_demangle_v3(name, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
    return demangled ? demangled : xstrdup(name);
}

static bool is_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static nt_phrase without_namespaces(const char *name)
{
    nt_phrase phrase;
    size_t length = 0;
    while (*name && length + 1 < sizeof phrase.text) {
        if (nt_starts_with(name, ANONYMOUS)) {
            name += strlen(ANONYMOUS);
        } else if (nt_starts_with(name, "::") && length && is_identifier(phrase.text[length - 1])) {
            while (length && is_identifier(phrase.text[length - 1]))
                length--;
            name += 2;
        } else {
            phrase.text[length++] = *name++;
        }
    }
    phrase.text[length] = '\0';
    return phrase;
}

nt_phrase nt_short_name(const char *name)
{
    if (strlen(name) <= SHORT_NAME && !strstr(name, ANONYMOUS))
        return nt_say("%s", name);
    nt_phrase shorter = without_namespaces(name);
    if (strlen(shorter.text) <= SHORT_NAME)
        return shorter;
    return nt_say("%.*s...", SHORT_NAME - 3, shorter.text);
}

nt_phrase nt_bare_name(const char *name)
{
    nt_phrase bare = without_namespaces(name);
    bare.text[strcspn(bare.text, "<(")] = '\0';
    return bare;
}
