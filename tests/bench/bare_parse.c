/* Usage: bare-parse FILE
 * Parses each line with cJSON and does nothing with it: the baseline for reading a trace. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "re") : NULL;
    if (!file) {
        fputs("usage: bare-parse FILE, which must be readable\n", stderr);
        return EXIT_FAILURE;
    }
    char *line = NULL;
    size_t capacity = 0, failures = 0;
    while (getline(&line, &capacity, file) > 0) {
        cJSON *record = cJSON_Parse(line);
        failures += !record;
        cJSON_Delete(record);
    }
    free(line);
    fclose(file);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
