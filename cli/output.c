/* Where a command's result goes: stdout, or a file that is replaced whole or not at all. */
#include "cli/output.h"

#include "cli/command.h"
#include "cli/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdout(const struct stat *file)
{
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == file->st_dev &&
           standard.st_ino == file->st_ino;
}

static mode_t mode_of_new_files(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static FILE *open_draft(struct output *output, mode_t mode)
{
    /* A link stays a link: the file that it leads to is replaced. */
    output->target = realpath(output->name, NULL);
    if (!output->target)
        output->target = formatted("%s", output->name);

    output->draft = formatted("%s.XXXXXX", output->target);
    int descriptor = mkostemp(output->draft, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, mode);
    return allocated(fdopen(descriptor, "w"));
}

static FILE *open_named(struct output *output)
{
    struct stat file;
    if (stat(output->name, &file) != 0)
        return open_draft(output, mode_of_new_files());
    if (is_stdout(&file))
        return stdout;
    if (!S_ISREG(file.st_mode))
        return fopen(output->name, "we");
    if (access(output->name, W_OK) != 0)
        return NULL;
    return open_draft(output, file.st_mode & ACCESSPERMS);
}

static void discard_names(struct output *output)
{
    free(output->draft);
    free(output->target);
}

bool output_open(struct output *output, const char *path)
{
    *output = (struct output){.stream = stdout, .name = "the output"};
    if (!path || strcmp(path, "-") == 0)
        return true;

    signal(SIGXFSZ, SIG_IGN); /* a size limit is then an error like any other */
    output->name = path;
    output->stream = open_named(output);
    if (!output->stream) {
        say("cannot write %s: %s. Give -o another file", path, strerror(errno));
        discard_names(output);
    }
    return output->stream != NULL;
}

bool output_close(struct output *output)
{
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    if (output->stream != stdout)
        written = fclose(output->stream) == 0 && written;
    if (written && output->draft)
        written = rename(output->draft, output->target) == 0;

    if (!written) {
        say("cannot write %s: %s", output->name, strerror(errno));
        if (output->draft)
            unlink(output->draft);
    }
    discard_names(output);
    return written;
}

int finish_stdout(void)
{
    struct output output;
    return output_open(&output, NULL) && output_close(&output) ? EXIT_SUCCESS : EXIT_TROUBLE;
}
