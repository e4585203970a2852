/* Writes the `run` and `exit` records of run.jsonl. */
#include "cli/run/log.h"

#include "cli/text.h"
#include "reports/reports.h"

#include <cjson/cJSON.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static cJSON *new_record(const char *type)
{
    cJSON *record = allocated(cJSON_CreateObject());
    cJSON_AddStringToObject(record, "type", type);
    return record;
}

static bool append_and_delete(int log, cJSON *record)
{
    char *line = allocated(cJSON_PrintUnformatted(record));
    bool written = dprintf(log, "%s\n", line) > 0;
    cJSON_free(line);
    cJSON_Delete(record);
    return written;
}

/* An argument may hold any bytes, but JSON only UTF-8. Others become '?'. */
static void replace_invalid_utf8(char *text)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    for (const char *end = text + strlen(text); text < end;) {
        mbstate_t state = {0};
        wchar_t character;
        ssize_t length = (ssize_t)mbrtowc(&character, text, end - text, &state);
        if (length > 0 && character <= 0x10FFFF)
            text += length;
        else
            *text++ = '?';
    }
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
}

/* An argument may be a token or a password, and no rule can tell which. A path is neither. */
static cJSON *command_word(const char *word, bool is_program)
{
    bool is_kept = is_program || access(word, F_OK) == 0;
    cJSON *text = allocated(cJSON_CreateString(is_kept ? word : "..."));
    replace_invalid_utf8(text->valuestring);
    return text;
}

static double seconds_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool log_start(int log, char *const *command)
{
    cJSON *record = new_record("run");
    cJSON_AddNumberToObject(record, "version", NT_TRACE_VERSION);
    cJSON_AddStringToObject(record, "nantrace", NANTRACE_VERSION);
    cJSON *words = cJSON_AddArrayToObject(record, "command");
    for (char *const *word = command; *word; word++)
        cJSON_AddItemToArray(words, command_word(*word, word == command));
    cJSON_AddNumberToObject(record, "time", seconds_since_1970());
    return append_and_delete(log, record);
}

bool log_exit(int log, int status, bool stopped, const char *hint)
{
    cJSON *record = new_record("exit");
    if (WIFSIGNALED(status))
        cJSON_AddNumberToObject(record, "signal", WTERMSIG(status));
    else
        cJSON_AddNumberToObject(record, "status", WEXITSTATUS(status));
    if (stopped)
        cJSON_AddTrueToObject(record, "stopped");
    if (hint)
        cJSON_AddStringToObject(record, "hint", hint);
    return append_and_delete(log, record);
}
