/* Names of kernels and functions, as people write them. */
#include "reports/symbols/names.h"

#include <ctype.h>

#include "reports/base/containers.h"

#include <libiberty/demangle.h>

#define SHORT_NAME       56
#define LONGEST_NAME     72
#define SHORTEST_TELLING 6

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

/* PyTorch has a few generic kernels, and what one does is named somewhere in its arguments. */
static bool is_telling(const char *word, size_t length)
{
    static const char *const plumbing[] = {
        "gpu_kernel_impl*",
        "TensorIterator*",
        "*UnaryFunctor",
        "BinaryFunctor",
        "ReduceOp",
        "func_wrapper_t",
        "TensorListMetadata",
        "BFloat16",
        "unsigned",
        "double",
        "lambda",
        "__half",
        "__nv_bfloat16",
        "operator",
    };
    nt_phrase name = nt_say("%.*s", (int)length, word);
    return length >= SHORTEST_TELLING && !NT_MATCHES(name.text, plumbing);
}

static nt_phrase with_one_argument(const char *name)
{
    int base = (int)strcspn(name, "<");
    for (const char *word = name + base; *word; word++) {
        size_t length = 0;
        while (is_identifier(word[length]))
            length++;
        if (is_telling(word, length))
            return nt_say("%.*s<..%.*s..>", base, name, (int)length, word);
        word += length ? length - 1 : 0;
    }
    return nt_say("%.*s%s", base, name, name[base] ? "<..>" : "");
}

nt_phrase nt_short_name(const char *name)
{
    if (strlen(name) <= SHORT_NAME && !strstr(name, ANONYMOUS))
        return nt_say("%s", name);
    nt_phrase shorter = without_namespaces(name);
    if (strlen(shorter.text) > SHORT_NAME)
        shorter = with_one_argument(shorter.text);
    return strlen(shorter.text) > LONGEST_NAME ? nt_say("%.*s..", LONGEST_NAME, shorter.text)
                                               : shorter;
}

nt_phrase nt_bare_name(const char *name)
{
    nt_phrase bare = without_namespaces(name);
    bare.text[strcspn(bare.text, "<(")] = '\0';
    return bare;
}
