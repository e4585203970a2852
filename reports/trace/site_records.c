/* The records of places in the program. */
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"
#include "reports/trace/records.h"

static const char *const source_names[] = {
    [NT_CUBLAS] = "cublas", [NT_LAUNCH] = "launch", [NT_COPY] = "copy", [NT_MEMSET] = "memset",
    [NT_GRAPH] = "graph",   [NT_API] = "api",       [NT_ATEN] = "aten", [NT_NCCL] = "nccl",
};

bool nt_take_object_record(const nt_record_reader *in, const cJSON *record)
{
    uint64_t id = nt_integer_field(record, "id");
    const char *path = nt_text_field(record, "path");
    if (!id)
        return false;
    nt_object *object =
        nt_symbols_object(in->trace->symbols, path ? path : "?", nt_text_field(record, "build_id"));
    nt_map_put(&in->process->objects, id, object);
    return true;
}

static nt_address address_of(const nt_record_reader *in, const cJSON *frame)
{
    const char *script = nt_text_field(frame, "file");
    if (script)
        return nt_symbols_script_line(in->trace->symbols, script, nt_integer_field(frame, "line"),
                                      nt_text_field(frame, "function"));
    return (nt_address){
        .object = nt_map_get(&in->process->objects, nt_integer_field(frame, "object")),
        .offset = nt_address_field(frame, "address"),
    };
}

static void take_stack(const nt_record_reader *in, nt_site *site, const cJSON *frame)
{
    for (; frame; frame = frame->next) {
        nt_address address = address_of(in, frame);
        if (address.object) /* code made at run time has none */
            NT_APPEND(site->stack, address);
    }
}

/* Python's native frames change as it specialises a line's bytecode, so the key stops at them. */
static uint64_t key_of(const nt_site *site)
{
    uint64_t key = nt_hash_text(nt_hash_text(0, site->name), site->module);
    key = nt_hash_text(key, site->node);
    for (size_t i = 0; i < site->stack.count; i++) {
        const nt_address *address = &site->stack.items[i];
        if (nt_object_is_python(address->object))
            break;
        key = nt_hash_text(key, address->object->path);
        key = nt_hash(key, &address->offset, sizeof address->offset);
    }
    return key;
}

bool nt_take_site_record(const nt_record_reader *in, const cJSON *record)
{
    uint64_t id = nt_integer_field(record, "id");
    const char *name = nt_text_field(record, "name");
    if (!id || nt_map_get(&in->process->sites, id))
        return false;

    nt_site *site = XCNEW(nt_site);
    site->source = NT_CHOICE_FIELD(record, "source", source_names);
    site->name = nt_demangle(name ? name : "(unnamed)");
    site->stem = nt_op_stem(site->name);
    bool is_named_by_kind = site->source == NT_ATEN || site->source == NT_NCCL;
    site->kind = is_named_by_kind ? nt_op_kind_of(site->name) : NT_OP_OPAQUE;
    site->module = nt_copy_field(record, "module");
    site->in_module = cJSON_IsString(nt_field(record, "module"));
    site->node = nt_copy_field(record, "node");
    site->fused = nt_copy_field(record, "fused");
    nt_site *forward = nt_map_get(&in->process->sites, nt_integer_field(record, "forward"));
    if (forward)
        forward->differentiated = true;
    site->forward = forward;
    take_stack(in, site, nt_first_item(record, "stack"));
    site->key = key_of(site);
    nt_map_put(&in->process->sites, id, site);
    return true;
}
