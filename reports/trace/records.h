/* One function for each type of record. Each returns false if its record makes no sense. */
#ifndef NT_RECORDS_H
#define NT_RECORDS_H

#include "reports/trace/trace.h"

typedef struct {
    nt_trace *trace;
    nt_trace_file *file;
    nt_process *process;
} nt_record_reader;

/* In site_records.c */
bool nt_take_object_record(const nt_record_reader *in, const cJSON *record);
bool nt_take_site_record(const nt_record_reader *in, const cJSON *record);

/* In op_records.c */
bool nt_take_op_record(const nt_record_reader *in, const cJSON *record);
bool nt_take_region_record(const nt_record_reader *in, const cJSON *record);

/* In step_records.c */
bool nt_take_steps_record(const nt_record_reader *in, const cJSON *record);
bool nt_take_step_record(const nt_record_reader *in, const cJSON *record);
bool nt_take_history_record(const nt_record_reader *in, const cJSON *record);
bool nt_take_reached_record(const nt_record_reader *in, const cJSON *record);
bool nt_take_repeat_record(const nt_record_reader *in, const cJSON *record);

#endif
