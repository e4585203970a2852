#include "tracer/recorder/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tracer/base/array.h"

static const char *variable(const char *name, const char *by_default)
{
    const char *value = getenv(name);
    return value && value[0] ? value : by_default;
}

static void read_folder(nt_settings *settings)
{
    const char *folder = variable("NANTRACE_DIR", "nantrace.out");
    size_t length = 0;
    if (folder[0] != '/' && getcwd(settings->folder, sizeof settings->folder - 1)) {
        length = strlen(settings->folder);
        settings->folder[length++] = '/';
    }
    snprintf(settings->folder + length, sizeof settings->folder - length, "%s", folder);
}

/* Reads a number if there is one, and returns what follows. */
static const char *read_bound(const char *text, uint64_t *bound)
{
    if (!isdigit((unsigned char)*text))
        return text;
    char *rest;
    *bound = strtoull(text, &rest, 10);
    return rest;
}

static bool read_steps(nt_settings *settings, const char *text)
{
    settings->last_step = UINT64_MAX;
    text = read_bound(text, &settings->first_step);
    settings->has_steps = *text == ':' && !*read_bound(text + 1, &settings->last_step);
    return settings->has_steps;
}

static const char *read_mode(nt_settings *settings)
{
    const char *mode = variable("NANTRACE_MODE", "full");
    settings->watches = strcmp(mode, "watch") == 0;
    if (!settings->watches && strcmp(mode, "full") != 0)
        return "NANTRACE_MODE is ignored: make it full or watch";

    uint64_t full_from = UINT64_MAX;
    if (*read_bound(variable("NANTRACE_FULL_FROM", ""), &full_from))
        return "NANTRACE_FULL_FROM is not a whole number, so every op is checked";
    settings->full_from = full_from;
    return NULL;
}

const char *nt_settings_read(nt_settings *settings)
{
    *settings = (nt_settings){0};
    read_folder(settings);
    snprintf(settings->step_on, sizeof settings->step_on, "%s", variable("NANTRACE_STEP_ON", ""));

    const char *steps = variable("NANTRACE_STEPS", NULL);
    if (steps && !read_steps(settings, steps))
        return "NANTRACE_STEPS is ignored: write it as FIRST:LAST, such as 10:12";
    const char *first = variable("NANTRACE_FIRST_STEP", NULL);
    settings->has_first_number = first && !*read_bound(first, &settings->first_number);
    if (first && !settings->has_first_number)
        return "NANTRACE_FIRST_STEP is ignored: give it a whole number, such as 40000";
    return read_mode(settings);
}

static bool is_asked_for(const nt_settings *settings, uint64_t step)
{
    return settings->has_steps && step >= settings->first_step && step <= settings->last_step;
}

bool nt_settings_ask_for(const nt_settings *settings, uint64_t index, const int64_t *number)
{
    return is_asked_for(settings, index) ||
           (number && *number >= 0 && is_asked_for(settings, (uint64_t)*number));
}
