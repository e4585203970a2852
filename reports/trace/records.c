/* The table of the types of record, and those that describe a whole process or run. */
#include "reports/trace/records.h"

static bool take_process(const nt_record_reader *in, const cJSON *record)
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

static bool take_rank(const nt_record_reader *in, const cJSON *record)
{
    nt_take_rank(in->process, record);
    return true;
}

static bool take_device(const nt_record_reader *in, const cJSON *record)
{
    nt_take_gpu(&in->process->placement, record);
    const char *capability = nt_text_field(record, "capability");
    if (capability && in->process->capability == 0)
        in->process->capability = strtod(capability, NULL);
    return true;
}

static bool take_coverage(const nt_record_reader *in, const cJSON *record)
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

static bool take_trouble(const nt_record_reader *in, const cJSON *record)
{
    const char *message = nt_text_field(record, "message");
    nt_trouble trouble = {.message = xstrdup(message ? message : "no reason was given"),
                          .stopped = nt_flag_field(record, "stopped")};
    NT_APPEND(in->process->troubles, trouble);
    return true;
}

static bool take_death(const nt_record_reader *in, const cJSON *record)
{
    const char *exception = nt_text_field(record, "exception");
    free(in->process->death.exception);
    in->process->death = (nt_death){.exception = xstrdup(exception ? exception : "an exception"),
                                    .last_op = nt_integer_field(record, "last_op"),
                                    .time = nt_finite_field(record, "time")};
    return true;
}

static bool take_halt(const nt_record_reader *in, const cJSON *record)
{
    nt_halt halt = {.op = nt_process_op(in->process, nt_integer_field(record, "op")),
                    .signal = nt_integer_field(record, "signal")};
    *(halt.signal ? &in->process->crash : &in->process->first_loss) = halt;
    return true;
}

static bool take_end(const nt_record_reader *in, const cJSON *record)
{
    (void)record;
    in->process->ended = true;
    return true;
}

static bool take_run(const nt_record_reader *in, const cJSON *record)
{
    (void)record;
    in->trace->run.file = in->file;
    return true;
}

static bool take_exit(const nt_record_reader *in, const cJSON *record)
{
    nt_run *run = &in->trace->run;
    free(run->hint);
    run->hint = nt_copy_field(record, "hint");
    run->stopped = nt_flag_field(record, "stopped");
    run->signal = nt_integer_field(record, "signal");
    return true;
}

static bool take_reproducer(const nt_record_reader *in, const cJSON *record)
{
    if (in->trace->run.reproducer || !nt_text_field(record, "folder"))
        return false;
    in->trace->run.reproducer = cJSON_Duplicate(record, true);
    return true;
}

static bool take_symbol(const nt_record_reader *in, const cJSON *record)
{
    return nt_symbols_load(in->trace->symbols, record);
}

static bool take_series(const nt_record_reader *in, const cJSON *record)
{
    return nt_take_series(in->process, record);
}

static bool take_ranges(const nt_record_reader *in, const cJSON *record)
{
    return nt_take_ranges(in->process, record);
}

static bool take_leap(const nt_record_reader *in, const cJSON *record)
{
    return nt_take_leap(in->process, record);
}

static bool take_tally(const nt_record_reader *in, const cJSON *record)
{
    return nt_take_tally(in->process, record);
}

static bool take_positions(const nt_record_reader *in, const cJSON *record)
{
    return nt_take_positions(in->process, record);
}

typedef struct {
    const char *type;
    bool (*take)(const nt_record_reader *in, const cJSON *record);
    bool of_process; /* else of run.jsonl */
    bool opens_file;
} record_type;

static const record_type record_types[] = {
    {"op", nt_take_op_record, true, false},
    {"process", take_process, true, true},
    {"rank", take_rank, true, false},
    {"device", take_device, true, false},
    {"object", nt_take_object_record, true, false},
    {"site", nt_take_site_record, true, false},
    {"region", nt_take_region_record, true, false},
    {"steps", nt_take_steps_record, true, false},
    {"step", nt_take_step_record, true, false},
    {"history", nt_take_history_record, true, false},
    {"reached", nt_take_reached_record, true, false},
    {"repeat", nt_take_repeat_record, true, false},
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
    bool taken = type->take(&(nt_record_reader){trace, file, file->process}, record);
    file->records++;
    return taken && !lost_its_head ? NT_RECORD_TAKEN : NT_RECORD_DAMAGED;
}
