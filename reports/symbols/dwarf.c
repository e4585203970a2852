/* Reads functions and lines from an object's own file, through libdw. */
#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "reports/symbols/names.h"
#include "reports/symbols/symbols.h"

#define LONGEST_SOURCE_LINE 200

/* Unlike libdw's standard search, this one never asks a debuginfod server. */
static const Dwfl_Callbacks local_files_only = {
    .find_debuginfo = dwfl_build_id_find_debuginfo,
    .section_address = dwfl_offline_section_address,
};

/* Opening a pipe or a device that a trace names could block for ever. */
static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bytes, &address);
    nt_phrase hex = {""};
    for (int i = 0; i < length; i++)
        nt_add(&hex, "", "%02x", bytes[i]);
    return strcasecmp(hex.text, wanted) == 0;
}

/* Returns why the file is of no use, or NULL. */
static const char *open_object(nt_object *object)
{
    if (!is_regular_file(object->path))
        return "is not on this machine";
    object->session = dwfl_begin(&local_files_only);
    object->module = dwfl_report_elf(object->session, object->path, object->path, -1, 0, true);
    dwfl_report_end(object->session, NULL, NULL);
    if (!object->module)
        return "cannot be read";
    if (object->build_id && !has_build_id(object->module, object->build_id))
        return "has been rebuilt since the run";
    return NULL;
}

void nt_dwarf_close(nt_object *object)
{
    dwfl_end(object->session);
}

static char *trimmed_copy(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strnlen(text, LONGEST_SOURCE_LINE);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return length ? xstrndup(text, length) : NULL;
}

char *nt_read_source_line(const char *path, uint64_t number)
{
    FILE *file = is_regular_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    uint64_t read = 0;
    while (read < number && getline(&line, &capacity, file) > 0)
        read++;
    char *text = line && read == number ? trimmed_copy(line) : NULL;
    free(line);
    fclose(file);
    return text;
}

static void place_frame(nt_frame *frame, Dwarf_Die *unit, const char *file, uint64_t line)
{
    if (!file || !line)
        return;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    frame->file = file[0] == '/' || !folder ? xstrdup(file) : concat(folder, "/", file, NULL);
    frame->line = line;
    frame->text = nt_read_source_line(frame->file, line);
}

static void place_at_address(nt_frame *frame, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0 && line > 0)
        place_frame(frame, unit, dwarf_linesrc(row, NULL, NULL), line);
}

static void place_at_call(nt_frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        place_frame(frame, unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

static char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (!name)
        name = dwarf_diename(function);
    return name ? nt_demangle(name) : NULL;
}

/* Clang leaves out the table of address ranges, so the units may have to be searched. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));) {
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    }
    return NULL;
}

/* The scopes around an address as the code was compiled, innermost first. dwarf_getscopes() alone
 * would leave an inlined function for the place where that was defined. */
static int scopes_at(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die **scopes)
{
    Dwarf_Die *lexical = NULL;
    int count = dwarf_getscopes(unit, address, &lexical);
    if (count <= 0)
        return 0;
    count = dwarf_getscopes_die(&lexical[0], scopes);
    free(lexical);
    return count;
}

/* Appends the inlined frames, and leaves in `frame` that of the function which holds them. */
static void expand(nt_frames *frames, nt_frame *frame, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die *scopes = NULL;
    int count = scopes_at(unit, address, &scopes);
    place_at_address(frame, unit, address);
    for (int i = 0; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        frame->function = function_name(&scopes[i]);
        if (tag == DW_TAG_subprogram)
            break;
        NT_APPEND(*frames, *frame);
        *frame = (nt_frame){.address = frame->address};
        place_at_call(frame, unit, &scopes[i]);
    }
    free(scopes);
}

static char *symbol_name(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? nt_demangle(name) : NULL;
}

nt_frames nt_dwarf_frames(nt_address address)
{
    nt_object *object = address.object;
    if (!object->opened)
        object->unreadable = open_object(object);
    object->opened = true;

    nt_frames frames = {0};
    if (object->unreadable)
        return frames;

    /* A return address may already belong to the next line. */
    Dwarf_Addr call = address.offset - 1, bias;
    nt_frame frame = {.address = address};
    Dwarf_Die *unit = unit_at(object->module, call, &bias);
    if (unit)
        expand(&frames, &frame, unit, call - bias);
    if (!frame.function)
        frame.function = symbol_name(object->module, call);
    NT_APPEND(frames, frame);
    return frames;
}
