#include "tracer/base/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "tracer/base/array.h"

nt_dlsym_function *nt_real_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static nt_dlsym_function *_Atomic real;

    for (size_t i = 0; !real && i < NT_COUNT(versions); i++) {
        nt_dlsym_function *found = (nt_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
        if (found)
            real = found;
    }
    return real;
}

/* Any call to the loader wipes the error that the program has yet to ask for. Only a failure can
 * set one, so the text is carried over as the name of a symbol that does not exist. */
typedef struct {
    char text[512];
} pending_error;

#define CARRIED "(earlier error) "

static void take_error(pending_error *error)
{
    const char *message = dlerror();
    const char *carried = message ? strstr(message, CARRIED) : NULL;
    error->text[0] = '\0';
    if (message)
        snprintf(error->text, sizeof error->text, "%s%s", carried ? "" : CARRIED,
                 carried ? carried : message);
}

static void *restore_error(const pending_error *error, void *result)
{
    dlerror();
    if (error->text[0])
        nt_real_dlsym()(RTLD_DEFAULT, error->text);
    return result;
}

void *nt_loader_symbol(void *handle, const char *name)
{
    pending_error error;
    take_error(&error);
    return restore_error(&error, nt_real_dlsym()(handle, name));
}

static void *open_library(const char *soname, int flags)
{
    pending_error error;
    take_error(&error);
    return restore_error(&error, dlopen(soname, flags));
}

void *nt_loader_loaded(const char *soname)
{
    return open_library(soname, RTLD_LAZY | RTLD_NOLOAD);
}

void *nt_loader_private(const char *soname)
{
    return open_library(soname, RTLD_NOW | RTLD_LOCAL);
}

typedef struct {
    const void *address;
    struct dl_phdr_info *object;
} object_search;

bool nt_loader_holds(const struct dl_phdr_info *object, const void *address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        ElfW(Addr) offset = (ElfW(Addr))address - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
            return true;
    }
    return false;
}

static int match_object(struct dl_phdr_info *object, size_t size, void *data)
{
    object_search *search = data;
    if (!nt_loader_holds(object, search->address))
        return 0;
    memcpy(search->object, object, size < sizeof *object ? size : sizeof *object);
    return 1;
}

bool nt_loader_object_at(const void *address, struct dl_phdr_info *object)
{
    return dl_iterate_phdr(match_object, &(object_search){address, object});
}

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *object)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    }
    return NULL;
}

static const char *string_table(const struct dl_phdr_info *object)
{
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry && entry->d_tag; entry++) {
        if (entry->d_tag != DT_STRTAB)
            continue;
        /* The loader relocates this entry unless the section is read-only. */
        bool relocated = entry->d_un.d_ptr >= object->dlpi_addr;
        return (const char *)(entry->d_un.d_ptr + (relocated ? 0 : object->dlpi_addr));
    }
    return NULL;
}

const char *nt_loader_dependency(const struct dl_phdr_info *object, const char *prefix)
{
    const char *strings = string_table(object);
    if (!strings)
        return NULL;
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry->d_tag; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strncmp(strings + entry->d_un.d_val, prefix, strlen(prefix)) == 0)
            return strings + entry->d_un.d_val;
    }
    return NULL;
}

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static const ElfW(Nhdr) * build_id_note(const char *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        at += sizeof *note + padded(note->n_namesz) + padded(note->n_descsz);
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU")
            return note;
    }
    return NULL;
}

void nt_loader_build_id(const struct dl_phdr_info *object, char *hex, size_t size)
{
    hex[0] = '\0';
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const char *notes = (const char *)(object->dlpi_addr + segment->p_vaddr);
        const ElfW(Nhdr) *note = build_id_note(notes, segment->p_memsz);
        if (!note || 2 * (size_t)note->n_descsz >= size)
            continue;
        const unsigned char *id = (const unsigned char *)(note + 1) + sizeof "GNU";
        for (size_t byte = 0; byte < note->n_descsz; byte++)
            snprintf(hex + 2 * byte, 3, "%02x", id[byte]);
    }
}
