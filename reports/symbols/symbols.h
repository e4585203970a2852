/* From return addresses to functions, files and lines. Nothing is looked up until it is needed. */
#ifndef NT_SYMBOLS_H
#define NT_SYMBOLS_H

#include "reports/trace/fields.h"

typedef struct nt_symbols nt_symbols;

/* An executable, library or Python file, shared by the processes that loaded it. */
typedef struct {
    char *path, *build_id;
    nt_map symbols; /* by offset + 1 */
    bool is_script; /* so an offset is a line's number */

    bool opened;
    const char *unreadable; /* why its file is of no use, once opened; else NULL */
    struct Dwfl *session;
    struct Dwfl_Module *module;
} nt_object;

typedef struct {
    nt_object *object;
    uint64_t offset;
} nt_address;

typedef NT_LIST(nt_address) nt_addresses;

/* Any of the texts may be NULL. */
typedef struct {
    nt_address address;
    char *function, *file, *text;
    uint64_t line;
} nt_frame;

/* One address is several frames where calls were inlined: at least one, innermost first. */
typedef NT_LIST(nt_frame) nt_frames;

nt_symbols *nt_symbols_new(void);
void nt_symbols_free(nt_symbols *symbols);
nt_object *nt_symbols_object(nt_symbols *symbols, const char *path, const char *build_id);
nt_address nt_symbols_script_line(nt_symbols *symbols, const char *path, uint64_t line,
                                  const char *function);

/* Valid until the next `symbol` record is loaded. */
const nt_frames *nt_frames_at(nt_address address);

/* Takes in a `symbol` record, which wins over the object's file. False if it makes no sense. */
bool nt_symbols_load(nt_symbols *symbols, const cJSON *record);

/* A `symbol` record to delete, or NULL if the address has one already or nothing is known of it. */
cJSON *nt_symbol_record(nt_address address);

/* From the object's own file, in dwarf.c. */
nt_frames nt_dwarf_frames(nt_address address);
char *nt_read_source_line(const char *path, uint64_t number); /* trimmed; NULL if there is none */
void nt_dwarf_close(nt_object *object);

#endif
