/* One function for each type of record. Each returns false if its record makes no sense. */
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"
#include "reports/trace/regions.h"
#include "reports/trace/trace.h"

typedef struct {
    nt_trace *trace;
    nt_trace_file *file;
    nt_process *process;
} reader;

static const char *const source_names[] = {
    [NT_CUBLAS] = "cublas", [NT_LAUNCH] = "launch", [NT_COPY] = "copy", [NT_MEMSET] = "memset",
    [NT_GRAPH] = "graph",   [NT_API] = "api",       [NT_ATEN] = "aten", [NT_NCCL] = "nccl",
};

static bool take_process(const reader *in, const cJSON *record)
{
    if (in->file->records)
        return false;
    in->process->host = nt_copy_field(record, "host");
    in->process->program = nt_copy_field(record, "program");
    in->process->pid = nt_integer_field(record, "pid");
    nt_take_rank(in->process, record);
    in->process->started = nt_finite_field(record, "time");
    return true;
}

static bool take_rank(const reader *in, const cJSON *record)
{
    nt_take_rank(in->process, record);
    return true;
}

static bool take_device(const reader *in, const cJSON *record)
{
    nt_take_gpu(&in->process->placement, record);
    const char *capability = nt_text_field(record, "capability");
    if (capability && in->process->capability == 0)
        in->process->capability = strtod(capability, NULL);
    return true;
}

static bool take_object(const reader *in, const cJSON *record)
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

static nt_address address_of(const reader *in, const cJSON *frame)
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

static void take_stack(const reader *in, nt_site *site, const cJSON *frame)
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

static bool take_site(const reader *in, const cJSON *record)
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

/* The op takes the place of the oldest in the window, which is forgotten unless it was cited. */
static void enter_window(nt_trace *trace, nt_op *op)
{
    nt_op *oldest = trace->window[trace->window_next];
    if (oldest && !oldest->kept) {
        nt_map_remove(&oldest->process->ops, oldest->id);
        nt_op_free(oldest);
    }
    trace->window[trace->window_next] = op;
    trace->window_next = (trace->window_next + 1) % NT_WINDOW;
}

static void learn_from_operand(nt_op *op, nt_operand *operand)
{
    nt_name_by_regions(op->process, operand);
    if (operand->role == NT_PARAMETER)
        op->process->knows_parameters = true;

    const nt_op *first = op->site->first_negative;
    if (operand->born & NT_KIND(NT_NEG_INF) && (!first || op->id < first->id)) {
        op->site->first_negative = op;
        op->kept = true;
    }
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_carry *carry = operand->carries[kind];
        bool brings = operand->born & NT_KIND(kind) || (carry && !carry->from.count);
        if (brings && !op->site->first_brought[kind])
            op->site->first_brought[kind] = op->step + 1;
        for (size_t i = 0; carry && i < carry->from.count; i++)
            nt_process_op(op->process, carry->from.items[i].op); /* keeps it */
    }
}

static bool take_op(const reader *in, const cJSON *record)
{
    if (nt_map_get(&in->process->ops, nt_integer_field(record, "id")))
        return false;
    nt_op *op = nt_op_parse(record, in->process, in->file->line);
    if (!op)
        return false;

    op->kept = !nt_op_is_finite(op) || nt_flag_field(record, "citable");
    for (size_t i = 0; i < op->operands.count; i++)
        learn_from_operand(op, &op->operands.items[i]);
    nt_learn_habits(op);
    nt_note_extremes(op);
    nt_map_put(&in->process->ops, op->id, op);
    in->process->written.ops++;
    in->process->written.scanned += nt_op_was_scanned(op);
    in->process->written.by_coverage[op->coverage]++;
    in->trace->listener.op_read(in->trace->listener.context, op);
    if (!op->kept)
        enter_window(in->trace, op);
    return true;
}

static bool take_region(const reader *in, const cJSON *record)
{
    uint64_t buffer = nt_integer_field(record, "buffer");
    if (!buffer)
        return false;
    nt_regions *regions = nt_map_get(&in->process->regions, buffer);
    if (!regions) {
        regions = XCNEW(nt_regions);
        nt_map_put(&in->process->regions, buffer, regions);
    }
    nt_region region = {.offset = nt_integer_field(record, "offset"),
                        .bytes = nt_integer_field(record, "bytes"),
                        .name = nt_copy_field(record, "name"),
                        .role = NT_CHOICE_FIELD(record, "role", nt_role_names)};
    size_t kept = 0;
    for (size_t i = 0; i < regions->count; i++) {
        nt_region old = regions->items[i];
        if (old.offset < region.offset + region.bytes && region.offset < old.offset + old.bytes)
            free(old.name);
        else
            regions->items[kept++] = old;
    }
    regions->count = kept;
    NT_APPEND(*regions, region);
    return true;
}

static double figure(const cJSON *facts, const char *name)
{
    double value;
    return nt_as_number(nt_field(facts, name), &value) ? value : NAN;
}

static nt_facts facts_of(nt_process *process, const cJSON *record)
{
    const cJSON *facts = nt_field(record, "facts");
    process->compiles |= figure(facts, "compiled") > 0;
    return (nt_facts){.learning_rate = figure(facts, "learning_rate"),
                      .loss_scale = figure(facts, "loss_scale"),
                      .found_inf = figure(facts, "found_inf") > 0};
}

static bool take_steps(const reader *in, const cJSON *record)
{
    nt_numbering numbering = {
        .how = NT_CHOICE_FIELD(record, "how", nt_steps_how_names),
        .site = nt_map_get(&in->process->sites, nt_integer_field(record, "site")),
        .glob = nt_copy_field(record, "glob"),
        .step = (int64_t)nt_integer_field(record, "step"),
        .starts = nt_integers_field(record, "starts"),
        .first_buffer = nt_integer_field(record, "first_buffer"),
        .line = in->file->line,
    };
    NT_APPEND(in->process->numberings, numbering);
    if (numbering.step == 0)
        nt_process_forget_steps(in->process);
    return true;
}

static bool take_step(const reader *in, const cJSON *record)
{
    nt_process *process = in->process;
    int64_t number = (int64_t)nt_integer_field(record, "step");
    if (!nt_is_integer(nt_field(record, "step")))
        return false;
    nt_step *step = nt_map_get(&process->steps, number + 1);
    if (!step) {
        step = XCNEW(nt_step);
        nt_map_put(&process->steps, number + 1, step);
    }
    free(step->ways.items); /* a process whose exec failed ends a step twice */
    const cJSON *own = nt_field(record, "number");
    *step = (nt_step){
        .step = number,
        .number = nt_is_integer(own) ? (int64_t)nt_as_integer(own) : number,
        .facts = facts_of(process, record),
        .time = nt_finite_field(record, "time"),
        .whole = nt_flag_field(record, "whole"),
        .updated = nt_flag_field(record, "updated"),
        .ways = nt_integers_field(record, "ways"),
    };
    step->has_loss = nt_as_number(nt_field(record, "loss"), &step->loss);
    if (process->first_ended < 0)
        process->first_ended = number;
    process->last_ended = number;

    for (size_t i = 0; i < step->ways.count; i++) {
        nt_way *way = nt_map_get(&process->ways, step->ways.items[i]);
        if (way && way->count > 1 && way->last_step < number)
            way->last_step = number;
    }
    in->trace->listener.step_ended(in->trace->listener.context, process, step);
    return true;
}

static void take_point(nt_history *history, const cJSON *triple)
{
    uint64_t step = nt_as_integer(cJSON_GetArrayItem(triple, 0));
    nt_point *point = nt_map_get(&history->points, step + 1);
    if (!point) {
        point = XNEW(nt_point);
        nt_map_put(&history->points, step + 1, point);
    }
    *point = (nt_point){.step = (int64_t)step,
                        .magnitude = nt_as_finite(cJSON_GetArrayItem(triple, 1)),
                        .kinds = nt_as_kinds(cJSON_GetArrayItem(triple, 2))};
}

static bool take_history(const reader *in, const cJSON *record)
{
    nt_site *site = nt_map_get(&in->process->sites, nt_integer_field(record, "site"));
    const char *arg = nt_text_field(record, "arg");
    if (!site || !arg)
        return false;
    if (!nt_site_history(site, arg))
        NT_APPEND(site->histories, (nt_history){.arg = xstrdup(arg)});

    nt_history *history = nt_site_history(site, arg);
    for (const cJSON *point = nt_first_item(record, "points"); point; point = point->next)
        take_point(history, point);
    return true;
}

static bool take_reached(const reader *in, const cJSON *record)
{
    uint64_t id = nt_integer_field(record, "way");
    uint64_t operand = nt_integer_field(record, "operand");
    nt_op *op = nt_process_op(in->process, nt_integer_field(record, "op"));
    nt_kinds kinds = nt_as_kinds(nt_field(record, "kinds"));
    if (!id || nt_map_get(&in->process->ways, id) || !op || operand >= op->operands.count || !kinds)
        return false;

    nt_way *way = XNEW(nt_way);
    *way = (nt_way){
        .id = id,
        .op = op,
        .operand = &op->operands.items[operand],
        .what = NT_CHOICE_FIELD(record, "what", nt_role_names),
        .kinds = kinds,
        .facts = facts_of(in->process, record),
        .time = nt_finite_field(record, "time"),
        .count = 1,
    };
    nt_map_put(&in->process->ways, id, way);
    in->trace->listener.reached(in->trace->listener.context, way);
    return true;
}

static bool take_repeat(const reader *in, const cJSON *record)
{
    nt_way *way = nt_map_get(&in->process->ways, nt_integer_field(record, "way"));
    uint64_t count = nt_integer_field(record, "count");
    if (!way || !count)
        return false;
    way->count = count;
    way->last_step = (int64_t)nt_integer_field(record, "last_step");
    return true;
}

static bool take_coverage(const reader *in, const cJSON *record)
{
    nt_totals *totals = &in->process->reported;
    totals->ops = nt_integer_field(record, "ops");
    totals->scanned = nt_integer_field(record, "scanned");
    totals->dropped = nt_integer_field(record, "dropped");
    totals->unwatched = nt_integer_field(record, "unwatched");
    totals->cupti_launches = nt_integer_field(record, "cupti_launches");
    totals->cupti_missed = nt_integer_field(record, "cupti_missed");
    totals->unwritten = nt_integer_field(record, "unwritten");
    totals->steps = nt_integer_field(record, "steps");
    for (int coverage = 0; coverage < NT_COVERAGE_COUNT; coverage++)
        totals->by_coverage[coverage] = nt_integer_field(record, nt_coverage_names[coverage]);

    for (const cJSON *pair = nt_first_item(record, "unchecked_sites"); pair; pair = pair->next) {
        nt_site *site = nt_map_get(&in->process->sites, nt_as_integer(cJSON_GetArrayItem(pair, 0)));
        if (site)
            site->unchecked = nt_as_integer(cJSON_GetArrayItem(pair, 1));
    }
    return true;
}

static bool take_trouble(const reader *in, const cJSON *record)
{
    const char *message = nt_text_field(record, "message");
    nt_trouble trouble = {.message = xstrdup(message ? message : "no reason was given"),
                          .stopped = nt_flag_field(record, "stopped")};
    NT_APPEND(in->process->troubles, trouble);
    return true;
}

static bool take_death(const reader *in, const cJSON *record)
{
    const char *exception = nt_text_field(record, "exception");
    free(in->process->death.exception);
    in->process->death = (nt_death){.exception = xstrdup(exception ? exception : "an exception"),
                                    .last_op = nt_integer_field(record, "last_op"),
                                    .time = nt_finite_field(record, "time")};
    return true;
}

static bool take_halt(const reader *in, const cJSON *record)
{
    nt_halt halt = {.op = nt_process_op(in->process, nt_integer_field(record, "op")),
                    .signal = nt_integer_field(record, "signal")};
    *(halt.signal ? &in->process->crash : &in->process->first_loss) = halt;
    return true;
}

static bool take_end(const reader *in, const cJSON *record)
{
    (void)record;
    in->process->ended = true;
    return true;
}

static bool take_run(const reader *in, const cJSON *record)
{
    (void)record;
    in->trace->run.file = in->file;
    return true;
}

static bool take_exit(const reader *in, const cJSON *record)
{
    nt_run *run = &in->trace->run;
    free(run->hint);
    run->hint = nt_copy_field(record, "hint");
    run->stopped = nt_flag_field(record, "stopped");
    run->signal = nt_integer_field(record, "signal");
    return true;
}

static bool take_reproducer(const reader *in, const cJSON *record)
{
    if (in->trace->run.reproducer || !nt_text_field(record, "folder"))
        return false;
    in->trace->run.reproducer = cJSON_Duplicate(record, true);
    return true;
}

static bool take_symbol(const reader *in, const cJSON *record)
{
    return nt_symbols_load(in->trace->symbols, record);
}

static bool take_series(const reader *in, const cJSON *record)
{
    return nt_take_series(in->process, record);
}

static bool take_ranges(const reader *in, const cJSON *record)
{
    return nt_take_ranges(in->process, record);
}

static bool take_leap(const reader *in, const cJSON *record)
{
    return nt_take_leap(in->process, record);
}

static bool take_tally(const reader *in, const cJSON *record)
{
    return nt_take_tally(in->process, record);
}

static bool take_positions(const reader *in, const cJSON *record)
{
    return nt_take_positions(in->process, record);
}

typedef struct {
    const char *type;
    bool (*take)(const reader *in, const cJSON *record);
    bool of_process; /* else of run.jsonl */
    bool opens_file;
} record_type;

static const record_type record_types[] = {
    {"op", take_op, true, false},
    {"process", take_process, true, true},
    {"rank", take_rank, true, false},
    {"device", take_device, true, false},
    {"object", take_object, true, false},
    {"site", take_site, true, false},
    {"region", take_region, true, false},
    {"steps", take_steps, true, false},
    {"step", take_step, true, false},
    {"history", take_history, true, false},
    {"reached", take_reached, true, false},
    {"repeat", take_repeat, true, false},
    {"coverage", take_coverage, true, false},
    {"trouble", take_trouble, true, false},
    {"death", take_death, true, false},
    {"halt", take_halt, true, false},
    {"end", take_end, true, false},
    {"run", take_run, false, true},
    {"exit", take_exit, false, false},
    {"symbol", take_symbol, false, false},
    {"reproducer", take_reproducer, false, false},
    {"series", take_series, true, false},
    {"ranges", take_ranges, true, false},
    {"leap", take_leap, true, false},
    {"tally", take_tally, true, false},
    {"positions", take_positions, true, false},
};

static const record_type *type_named(const char *name)
{
    for (size_t i = 0; name && i < NT_COUNT(record_types); i++) {
        if (strcmp(name, record_types[i].type) == 0)
            return &record_types[i];
    }
    return NULL;
}

nt_record_outcome nt_take_record(nt_trace *trace, nt_trace_file *file, const cJSON *record)
{
    const char *name = nt_text_field(record, "type");
    const record_type *type = type_named(name);
    if (!type)
        return name || !file->records ? NT_RECORD_UNKNOWN : NT_RECORD_DAMAGED;
    if (type->opens_file && nt_finite_field(record, "version") > NT_TRACE_VERSION)
        return NT_RECORD_TOO_NEW;

    if (type->of_process && !file->process) {
        file->process = nt_process_new(file->path);
        NT_APPEND(trace->processes, file->process);
    }
    if (file->process)
        file->process->ended = false; /* an exec that failed leaves an `end` in the middle */

    bool lost_its_head = !type->opens_file && !file->records && !file->damaged;
    bool taken = type->take(&(reader){trace, file, file->process}, record);
    file->records++;
    return taken && !lost_its_head ? NT_RECORD_TAKEN : NT_RECORD_DAMAGED;
}
