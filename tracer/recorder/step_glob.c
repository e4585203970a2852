#include "tracer/recorder/step_glob.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/demangle.h"

static bool matches(const char *glob, const char *text)
{
    return text && fnmatch(glob, text, 0) == 0;
}

static bool matches_in_any_namespace(const char *glob, const char *name)
{
    while (!matches(glob, name)) {
        const char *separator = strstr(name, "::");
        if (!separator || separator > name + strcspn(name, "<"))
            return false;
        name = separator + strlen("::");
    }
    return true;
}

bool nt_glob_matches_name(const char *glob, const char *name)
{
    char *declaration = nt_demangle(name, true);
    char *function = nt_demangle(name, false);
    bool matched = matches(glob, name) || matches(glob, declaration);
    if (!matched && function) {
        matched = matches_in_any_namespace(glob, function);
        function[strcspn(function, "<")] = '\0';
        matched |= matches_in_any_namespace(glob, function);
    }
    free(declaration);
    free(function);
    return matched;
}
