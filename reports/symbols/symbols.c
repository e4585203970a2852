/* Remembers the frames of each address, and saves and loads them as `symbol` records. */
#include "reports/symbols/symbols.h"

#include <inttypes.h>

#include "reports/base/json.h"

struct nt_symbols {
    nt_map objects; /* by a hash of path and build id */
};

typedef struct {
    nt_frames frames;
    bool saved;
    bool lacks_text; /* a script's line, which has not been read yet */
} symbol;

static void free_symbol(void *pointer)
{
    symbol *entry = pointer;
    for (size_t i = 0; i < entry->frames.count; i++) {
        free(entry->frames.items[i].function);
        free(entry->frames.items[i].file);
        free(entry->frames.items[i].text);
    }
    free(entry->frames.items);
    free(entry);
}

static void free_object(void *pointer)
{
    nt_object *object = pointer;
    nt_dwarf_close(object);
    nt_map_clear(&object->symbols, free_symbol);
    free(object->path);
    free(object->build_id);
    free(object);
}

nt_symbols *nt_symbols_new(void)
{
    return XCNEW(nt_symbols);
}

void nt_symbols_free(nt_symbols *symbols)
{
    nt_map_clear(&symbols->objects, free_object);
    free(symbols);
}

nt_object *nt_symbols_object(nt_symbols *symbols, const char *path, const char *build_id)
{
    uint64_t key = nt_hash_text(nt_hash_text(0, path), build_id);
    nt_object *object = nt_map_get(&symbols->objects, key);
    if (!object) {
        object = XCNEW(nt_object);
        object->path = xstrdup(path);
        object->build_id = build_id ? xstrdup(build_id) : NULL;
        nt_map_put(&symbols->objects, key, object);
    }
    return object;
}

static uint64_t key_of(nt_address address)
{
    return address.offset == UINT64_MAX ? UINT64_MAX : address.offset + 1;
}

static symbol *remember(nt_address address, nt_frames frames, bool saved)
{
    symbol *earlier = nt_map_get(&address.object->symbols, key_of(address));
    if (earlier)
        free_symbol(earlier);
    if (!frames.count)
        NT_APPEND(frames, (nt_frame){.address = address});

    symbol *entry = XNEW(symbol);
    *entry = (symbol){.frames = frames, .saved = saved};
    nt_map_put(&address.object->symbols, key_of(address), entry);
    return entry;
}

nt_address nt_symbols_script_line(nt_symbols *symbols, const char *path, uint64_t line,
                                  const char *function)
{
    nt_address address = {.object = nt_symbols_object(symbols, path, NULL), .offset = line};
    address.object->is_script = true;
    if (nt_map_get(&address.object->symbols, key_of(address)))
        return address;

    nt_frames frames = {0};
    nt_frame frame = {.address = address,
                      .function = function ? xstrdup(function) : NULL,
                      .file = xstrdup(path),
                      .line = line};
    NT_APPEND(frames, frame);
    remember(address, frames, false)->lacks_text = true;
    return address;
}

static symbol *symbol_at(nt_address address)
{
    symbol *entry = nt_map_get(&address.object->symbols, key_of(address));
    if (!entry)
        return remember(address, nt_dwarf_frames(address), false);
    if (entry->lacks_text)
        entry->frames.items[0].text = nt_read_source_line(address.object->path, address.offset);
    entry->lacks_text = false;
    return entry;
}

const nt_frames *nt_frames_at(nt_address address)
{
    return &symbol_at(address)->frames;
}

bool nt_symbols_load(nt_symbols *symbols, const cJSON *record)
{
    const char *path = nt_text_field(record, "path");
    if (!path)
        return false;
    nt_address address = {
        .object = nt_symbols_object(symbols, path, nt_text_field(record, "build_id")),
        .offset = nt_address_field(record, "address"),
    };
    nt_frames frames = {0};
    for (const cJSON *item = nt_first_item(record, "frames"); item; item = item->next) {
        nt_frame frame = {.address = address,
                          .function = nt_copy_field(item, "function"),
                          .file = nt_copy_field(item, "file"),
                          .text = nt_copy_field(item, "text"),
                          .line = nt_integer_field(item, "line")};
        NT_APPEND(frames, frame);
    }
    remember(address, frames, true);
    return true;
}

static cJSON *frame_record(const nt_frame *frame)
{
    cJSON *record = cJSON_CreateObject();
    if (frame->function)
        nt_put_text(record, "function", frame->function);
    if (frame->file)
        nt_put_text(record, "file", frame->file);
    if (frame->line)
        nt_put_integer(record, "line", frame->line);
    if (frame->text)
        nt_put_text(record, "text", frame->text);
    return record;
}

cJSON *nt_symbol_record(nt_address address)
{
    symbol *entry = symbol_at(address);
    if (entry->saved || address.object->unreadable)
        return NULL;
    entry->saved = true;

    cJSON *record = cJSON_CreateObject();
    nt_put_text(record, "type", "symbol");
    /* Byte for byte, since it must equal the path in the `object` record. */
    cJSON_AddStringToObject(record, "path", address.object->path);
    if (address.object->build_id)
        nt_put_text(record, "build_id", address.object->build_id);
    nt_put_text(record, "address", nt_say("0x%" PRIx64, address.offset).text);
    cJSON *frames = cJSON_AddArrayToObject(record, "frames");
    for (size_t i = 0; i < entry->frames.count; i++)
        cJSON_AddItemToArray(frames, frame_record(&entry->frames.items[i]));
    return record;
}
