/* Matches entries with findings, and writes the entry for a finding. */
#include <fnmatch.h>
#include <inttypes.h>

#include "reports/suppress/suppressions.h"
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"

/* Four values must fit a phrase. */
#define LONGEST_VALUE 240

char *nt_glob_of(const char *text, size_t length)
{
    char *glob = xmalloc(strlen("[[]") * length + 1);
    char *end = glob;
    for (size_t i = 0; i < length; i++)
        end = text[i] == '[' ? stpcpy(end, "[[]") : mempcpy(end, &text[i], 1);
    *end = '\0';
    return glob;
}

static bool matches(const char *glob, const char *text)
{
    return fnmatch(glob, text, FNM_CASEFOLD | FNM_NOESCAPE) == 0;
}

bool nt_glob_covers_module(const char *glob, const char *module)
{
    return module && (matches(glob, module) || matches(nt_say("%s.*", glob).text, module));
}

static bool covers_op(const char *glob, const nt_site *site)
{
    return matches(glob, site->name) || matches(glob, nt_short_name(site->name).text) ||
           matches(glob, nt_bare_name(site->name).text) ||
           (site->forward && covers_op(glob, site->forward));
}

/* The glob may leave out folders at the front, or name a folder. */
static bool covers_path(const char *glob, const char *path)
{
    int flags = FNM_CASEFOLD | FNM_NOESCAPE | FNM_LEADING_DIR;
    nt_phrase pattern = nt_say("%s", glob);
    size_t length = strlen(pattern.text);
    if (length > 1 && pattern.text[length - 1] == '/')
        pattern.text[length - 1] = '\0';
    return fnmatch(pattern.text, path, flags) == 0 ||
           fnmatch(nt_say("*/%s", pattern.text).text, path, flags) == 0;
}

static bool covers_source(const char *glob, const nt_site *site)
{
    const nt_frame *source = nt_site_source(site);
    if (!source || !source->file)
        return false;
    return covers_path(glob, source->file) ||
           covers_path(glob, nt_say("%s:%" PRIu64, source->file, source->line).text);
}

const nt_suppression *nt_suppression_for(const nt_suppressions *entries, const nt_site *site,
                                         nt_cause cause)
{
    for (size_t i = 0; i < entries->count; i++) {
        char *const *globs = entries->items[i].globs;
        if ((!globs[NT_BY_CAUSE] || matches(globs[NT_BY_CAUSE], nt_cause_names[cause])) &&
            (!globs[NT_BY_MODULE] || nt_glob_covers_module(globs[NT_BY_MODULE], site->module)) &&
            (!globs[NT_BY_OP] || covers_op(globs[NT_BY_OP], site)) &&
            (!globs[NT_BY_FILE] || covers_source(globs[NT_BY_FILE], site)))
            return &entries->items[i];
    }
    return NULL;
}

/* What could not be read back, or shown safely, is left to a `*`. */
static void add_term(nt_phrase *entry, nt_term term, const char *value)
{
    char glob[LONGEST_VALUE + 2];
    size_t length = 0;
    for (; *value && length < LONGEST_VALUE; value++) {
        if (*value >= ' ' && *value <= '~' && *value != '"' && *value != '\\')
            glob[length++] = *value;
        else if (!length || glob[length - 1] != '*')
            glob[length++] = '*';
    }
    if (*value)
        glob[length++] = '*';
    glob[length] = '\0';
    bool is_plain = !strpbrk(glob, " ,;#'=") && (term == NT_BY_OP || !strchr(glob, ':'));
    const char *quote = is_plain ? "" : "\"";
    nt_add(entry, " ", "%s:%s%s%s", nt_term_names[term], quote, glob, quote);
}

nt_phrase nt_say_suppression(const nt_finding *finding)
{
    const nt_site *site = finding->origin.op->site;
    const nt_frame *source = nt_site_source(site);
    nt_phrase entry = {""};
    add_term(&entry, NT_BY_OP, site->name);
    if (site->module)
        add_term(&entry, NT_BY_MODULE, site->module);
    if (source && source->file)
        add_term(&entry, NT_BY_FILE, lbasename(source->file));
    add_term(&entry, NT_BY_CAUSE, nt_cause_names[finding->diagnosis.cause]);
    return entry;
}
