#include "tests/fuzz/rig.h"

#include <cjson/cJSON.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "fuzz: %s\n", complaint);
    abort();
}

const char *rig_folder(void)
{
    static char name[] = "input-XXXXXX";
    static bool made;
    made = made || mkdtemp(name);
    require(made, "cannot make a folder here");
    return name;
}

const char *rig_write(const char *name, const void *data, size_t size)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", rig_folder(), name);
    remove(path); /* truncating a file makes ext4 flush it */
    FILE *file = fopen(path, "we");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write here");
    return path;
}

char *rig_text(const uint8_t *data, size_t size)
{
    return strndup((const char *)data, size);
}

void rig_output_open(rig_output *output)
{
    output->stream = open_memstream(&output->text, &output->length);
}

void rig_output_close(rig_output *output, bool is_json)
{
    fclose(output->stream);
    require(!memchr(output->text, '\x1b', output->length), "the output can steer a terminal");
    if (is_json) {
        cJSON *json = cJSON_Parse(output->text);
        require(json != NULL, "the output is not JSON");
        cJSON_Delete(json);
    }
    free(output->text);
}
