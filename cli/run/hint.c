/* Guesses why the tracer saw nothing. */
#include "cli/run/hint.h"

#include "cli/shim.h"
#include "cli/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool changes_identity(const char *program)
{
    struct stat file;
    if (stat(program, &file) != 0)
        return false;
    return ((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
           ((file.st_mode & S_ISGID) && file.st_gid != getgid());
}

static bool lacks_interpreter(Elf *elf)
{
    size_t count;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0)
        return false;
    for (int index = 0; index < (int)count; index++) {
        GElf_Phdr segment;
        if (gelf_getphdr(elf, index, &segment) && segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

static bool is_statically_linked(const char *program)
{
    int descriptor = open(program, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool is_static = lacks_interpreter(elf);
    elf_end(elf);
    close(descriptor);
    return is_static;
}

static bool env_drops_preload(char *const *arguments)
{
    static const char *const clearing[] = {"-", "-i", "--ignore-environment", NULL};

    for (; *arguments; arguments++) {
        if (is_one_of(*arguments, clearing) || strstr(*arguments, "LD_PRELOAD"))
            return true;
    }
    return false;
}

/* Whether the command starts the real program elsewhere, or in an environment of its own. */
static bool drops_preload(char *const *command)
{
    static const char *const launchers[] = {
        "apptainer", "bsub",   "doas",        "docker", "enroot",      "kubectl",
        "nerdctl",   "podman", "qsub",        "sbatch", "singularity", "ssh",
        "su",        "sudo",   "systemd-run", NULL,
    };

    const char *name = basename(command[0]);
    return is_one_of(name, launchers) ||
           (strcmp(name, "env") == 0 && env_drops_preload(command + 1));
}

const char *why_unobserved(const char *program, char *const *command, int status)
{
    if (drops_preload(command))
        return "This launcher does not pass LD_PRELOAD on to the program that it starts. Put "
               "`nantrace run` inside it, just before that program.";
    if (changes_identity(program))
        return "The program is setuid or setgid, so the loader ignores LD_PRELOAD. Trace a copy "
               "without that bit.";
    if (is_statically_linked(program))
        return "The program is statically linked, so it cannot load the tracer. Link it without "
               "-static; a static CUDA runtime is fine.";
    if (status != 0)
        return "The program failed before it ran a PyTorch op or anything on a GPU. Mend that "
               "first; its own output may say how.";
    if (!shim_traces_pytorch())
        return "The program ran nothing on a GPU, and --no-pytorch or NANTRACE_PYTORCH=0 left its "
               "CPU tensors out. Run it without that.";
    if (!dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL))
        return "The program ran no PyTorch op, and this machine has no CUDA driver (libcuda.so.1). "
               "Run it where there is one; `nantrace doctor` checks a machine.";
    return "The program ran no PyTorch op and ran nothing on a GPU, or a launcher or container "
           "cleared LD_PRELOAD. Put `nantrace run` just before the program itself.";
}
