/* `bisect --dump`: runs the program once more, to save the guilty op's inputs. */
#include "cli/bisect/reproducer.h"

#include "cli/text.h"
#include "reports/base/json.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_OUTCOME 4096

static int64_t limit; /* of the last request */

static void set_number(const char *variable, uint64_t number)
{
    setenv(variable, nt_say("%" PRIu64, number).text, true);
}

char *reproducer_request(const nt_lead *lead, const char *result, int64_t most_bytes)
{
    nt_phrase name = nt_say("reproducer");
    char *folder = formatted("%s/%s", result, name.text);
    for (int number = 1; access(folder, F_OK) == 0; number++) {
        name = nt_say("reproducer.%d", number);
        free(folder);
        folder = formatted("%s/%s", result, name.text);
    }
    bool made = mkdir(folder, S_IRWXU) == 0;
    if (made) {
        setenv("NANTRACE_DUMP", folder, true);
        setenv("NANTRACE_DUMP_OP", lead->op, true);
        setenv("NANTRACE_DUMP_SIGN", lead->sign, true);
        set_number("NANTRACE_DUMP_RANK", lead->rank);
        set_number("NANTRACE_DUMP_ID", lead->op_id);
        set_number("NANTRACE_DUMP_LINE", lead->line);
        set_number("NANTRACE_DUMP_BYTES", most_bytes);
        limit = most_bytes;
    } else {
        say("no reproducer: cannot make %s: %s", folder, strerror(errno));
    }
    free(folder);
    return made ? formatted("%s", name.text) : NULL;
}

/* What the traced process said of its dump; NULL if it made none. */
static cJSON *take_outcome(const char *folder)
{
    char *path = formatted("%s/outcome.json", folder);
    char text[LONGEST_OUTCOME] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
        unlink(path);
    }
    free(path);
    return cJSON_Parse(text);
}

/* NULL if the dump is good. ATen's ops are tried before they are saved; any other is known only by
 * its place in the run. */
static char *why_useless(const cJSON *outcome, const nt_lead *lead, const struct attempt *rerun)
{
    double bytes = cJSON_GetNumberValue(cJSON_GetObjectItem(outcome, "bytes"));
    if (cJSON_HasObjectItem(outcome, "trials"))
        return NULL;
    if (rerun->outcome == UNTESTED)
        return formatted("%s", rerun->why);
    if (rerun->outcome == PASSED || rerun->lead.op_id != lead->op_id ||
        rerun->lead.rank != lead->rank)
        return formatted("the failure did not come back at the same op");
    if (!outcome)
        return formatted(
            "%s is in or after a CUDA graph, takes tensors that are not plain, or does not fail "
            "when run alone",
            lead->op);
    if (cJSON_IsTrue(cJSON_GetObjectItem(outcome, "saved")))
        return NULL;
    if (bytes > (double)limit)
        return formatted("its inputs take %s bytes, which is more than --dump-limit",
                         nt_say_count((uint64_t)bytes).text);
    return formatted(bytes > 0 ? "its inputs could not be read, or the file could not be written"
                               : "it has no input that the tracer can read");
}

static void record(cJSON *outcome, const char *name, const char *trace)
{
    cJSON_DeleteItemFromObject(outcome, "saved");
    nt_put_text(outcome, "type", "reproducer");
    nt_put_text(outcome, "folder", name);
    char *path = formatted("%s/run.jsonl", trace);
    FILE *log = fopen(path, "ae");
    if (log)
        nt_write_json(cJSON_Duplicate(outcome, true), false, log);
    if (!log || fclose(log) != 0)
        say("cannot record the reproducer in %s: %s", path, strerror(errno));
    free(path);
}

void reproducer_collect(const char *result, const char *name, const struct attempt *failed,
                        const struct attempt *rerun)
{
    char *folder = formatted("%s/%s", result, name);
    cJSON *outcome = take_outcome(folder);
    char *why = why_useless(outcome, &failed->lead, rerun);
    if (why) {
        say("no reproducer: %s", why);
        char *inputs = formatted("%s/inputs.safetensors", folder);
        unlink(inputs);
        rmdir(folder);
        free(inputs);
    } else {
        record(outcome, name, failed->folder);
    }
    cJSON_Delete(outcome);
    free(why);
    free(folder);
}
