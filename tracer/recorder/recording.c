#include "tracer/recorder/recording.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/checker/replay.h"
#include "tracer/checker/results.h"

void nt_recording_begin(nt_recording *recording, const nt_settings *settings)
{
    recording->settings = *settings;
    recording->steps = (nt_steps){
        .file = &recording->file,
        .history = &recording->history,
        .settings = &recording->settings,
        .glob = settings->step_on[0] ? recording->settings.step_on : NULL,
    };
    nt_file_create(&recording->file, settings);
}

static void record_op(nt_recording *recording, nt_op *op)
{
    recording->provenance.incomplete |= op->lost || nt_queue_dropped();
    nt_steps_enter(&recording->steps, op);
    nt_job_take_op(&recording->job, &recording->file, op);
    nt_provenance_explain(&recording->provenance, op);
    nt_coverage_add(&recording->coverage, op);
    nt_tallies_add(&recording->tallies, &recording->file, op);
    nt_positions_follow(&recording->positions, &recording->file, op);
    nt_triggers_consider(recording, op);
    nt_provenance_apply(&recording->provenance, op);
}

static void record_replayed(nt_recording *recording, nt_op *op)
{
    if (op)
        record_op(recording, op);
    else
        nt_queue_count_drop();
    nt_op_release(op);
}

static void record_replay(nt_recording *recording, const nt_replay *replay)
{
    nt_graph_steps_note_replay(&recording->graph_steps, &recording->steps, replay->capture->id);
    record_replayed(recording, nt_op_new(replay->site));
    nt_array_each(pattern, &replay->capture->ops)
        record_replayed(recording, nt_replay_op(replay, *pattern));
}

static void record_device(nt_file *file, const nt_device *device)
{
    nt_json *record = nt_json_record("device");
    nt_json_put(record, "ordinal", nt_json_integer(device->ordinal));
    nt_json_put(record, "name", nt_json_text(device->name));
    nt_json_put_text(record, "capability", device->capability);
    nt_json_put_text(record, "uuid", device->uuid[0] ? device->uuid : NULL);
    nt_file_write(file, record);
}

static void record_trouble(nt_file *file, const char *message, bool stopped)
{
    nt_json *record = nt_json_record("trouble");
    nt_json_put_text(record, "message", message);
    nt_json_put_flag(record, "stopped", stopped);
    nt_file_write(file, record);
}

static void record_region(nt_file *file, const nt_named_region *region)
{
    if (!nt_file_admits(file, NT_ROUTINE))
        return;
    nt_json *record = nt_json_record("region");
    nt_json_put_count(record, "buffer", region->buffer);
    nt_json_put(record, "offset", nt_json_count(region->offset));
    nt_json_put_count(record, "bytes", region->bytes);
    nt_json_put_text(record, "format", nt_format_name(region->format));
    nt_json_put_text(record, "name", region->name);
    nt_json_put_text(record, "role", nt_role_names[region->role]);
    nt_file_write(file, record);
}

static void record_pause(nt_recording *recording)
{
    if (!recording->was_paused)
        record_trouble(&recording->file, "the program paused the checks for a while", false);
    recording->was_paused = recording->provenance.incomplete = true;
}

bool nt_recording_take(nt_recording *recording, const nt_event *event, bool give_up)
{
    switch (event->kind) {
    case NT_EVENT_OP:
        if (!nt_results_collect(event->op, give_up))
            return false;
        if (!event->op->discarded)
            record_op(recording, event->op);
        nt_op_release(event->op);
        break;
    case NT_EVENT_REPLAY:
        if (!nt_replay_collect(event->replay, give_up))
            return false;
        record_replay(recording, event->replay);
        nt_replay_free(event->replay);
        break;
    case NT_EVENT_CAPTURE:
        nt_graph_steps_note_capture(&recording->graph_steps, &recording->steps);
        break;
    case NT_EVENT_STEP:
        if (nt_graph_steps_absorb(&recording->graph_steps, &recording->steps, &event->step))
            break;
        nt_steps_mark(&recording->steps, &event->step);
        break;
    case NT_EVENT_FACT:
        nt_facts_set(&recording->steps.facts, event->fact.name, event->fact.value);
        nt_job_take_fact(&recording->job, &recording->file, event->fact.name, event->fact.value);
        break;
    case NT_EVENT_REGION:
        record_region(&recording->file, event->region);
        free(event->region);
        break;
    case NT_EVENT_DEATH:
        nt_triggers_death(recording, event->exception);
        break;
    case NT_EVENT_PAUSE:
        record_pause(recording);
        break;
    case NT_EVENT_CLOSE_FILE:
        nt_recording_end_file(recording);
        recording->file.path[0] = '\0';
        break;
    case NT_EVENT_BEGIN_FILE:
        memset(recording, 0, sizeof *recording);
        nt_recording_begin(recording, event->settings);
        free(event->settings);
        break;
    case NT_EVENT_FREE:
        nt_values_free_buffer(&recording->provenance.values, event->buffer);
        nt_positions_forget(&recording->positions, event->buffer);
        break;
    case NT_EVENT_DEVICE:
        record_device(&recording->file, event->device);
        break;
    case NT_EVENT_TROUBLE:
        if (event->trouble.stopped)
            nt_triggers_write_step(recording);
        record_trouble(&recording->file, event->trouble.message, event->trouble.stopped);
        break;
    }
    return true;
}

void nt_recording_write_coverage(nt_recording *recording)
{
    nt_coverage_write(&recording->coverage, &recording->file, nt_steps_begun(&recording->steps));
    nt_file_count_ops(&recording->file, recording->coverage.written_total);
}

void nt_recording_end_file(nt_recording *recording)
{
    nt_file *file = &recording->file;
    nt_steps_finish(&recording->steps);
    if (recording->steps.glob && !nt_steps_begun(&recording->steps))
        record_trouble(file, "no op matched --step-on; `nantrace replay` lists their names", false);
    nt_triggers_finish(recording);
    nt_history_write_all(&recording->history, file);
    nt_tallies_write_all(&recording->tallies, file);
    nt_recording_write_coverage(recording);

    nt_json *record = nt_json_record("end");
    nt_json_put(record, "time", nt_json_time_now());
    nt_file_write(file, record);
    nt_file_flush(file);
    nt_file_confess(file);
}

void nt_recording_halt(nt_recording *recording, int signal)
{
    nt_triggers_halt(recording, signal);
    nt_triggers_finish(recording);
    nt_recording_write_coverage(recording);
    nt_file_flush(&recording->file);
}
