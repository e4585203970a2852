/* The ops of the steps that were recorded one by one. Finite ops were not kept, so the file is read
 * again. */
#include "reports/html/data.h"
#include "reports/render/phrases.h"

#define MOST_STEPS    12
#define MOST_OPERANDS 8     /* of one op, but for those with NaN or Inf */
#define MOST_ROWS     48000 /* ops and operands together: about 1.4 MB */
#define NEAR_OPS      100   /* on each side of the origin, which are kept beyond that */

typedef struct {
    int64_t step;
    cJSON *ops;
    size_t rows, left_out;
} recorded_step;

/* The most wanted first. */
typedef struct {
    nt_html_data *data;
    recorded_step steps[MOST_STEPS];
    size_t count;
} step_list;

static int64_t step_of(const nt_op *op)
{
    nt_moment moment = nt_op_moment(op);
    return moment.phase == NT_SETUP ? NT_SETUP_STEP : moment.step;
}

static recorded_step *find_step(step_list *list, int64_t step)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->steps[i].step == step)
            return &list->steps[i];
    }
    return NULL;
}

static void want_step(step_list *list, int64_t step)
{
    if (list->count < MOST_STEPS && !find_step(list, step))
        list->steps[list->count++] = (recorded_step){.step = step, .ops = cJSON_CreateArray()};
}

static void want_steps(step_list *list)
{
    const nt_findings *found = &list->data->report->found;
    const nt_process *process = list->data->process;
    for (size_t i = 0; i < found->findings.count; i++) {
        const nt_finding *finding = found->findings.items[i];
        if (finding->origin.op->process == process)
            want_step(list, step_of(finding->origin.op));
        if (finding->symptom && finding->symptom->op->process == process)
            want_step(list, step_of(finding->symptom->op));
    }
    want_step(list, 0);
    const nt_step *step;
    for (uint64_t key = 0; (step = nt_map_next(&process->steps, &key));) {
        if (step->whole)
            want_step(list, step->step);
    }
}

static void push_side(nt_html_data *data, cJSON *rows, const nt_operand *operand, bool written)
{
    const nt_scan *scan = written ? operand->after : operand->before;
    nt_phrase bad = nt_say_non_finite(scan, written ? operand->wrote : ~operand->stale);
    cJSON *row = nt_push_list(rows);
    nt_push_number(row, written);
    nt_push(row, nt_cite_text(data, nt_operand_label(operand)));
    nt_push(row, nt_cite_text(data, nt_say_shape(operand).text));
    nt_push(row, nt_json_text(scan ? nt_say_range(scan).text : "not scanned"));
    if (bad.text[0])
        nt_push(row, nt_cite_text(data, bad.text));
}

/* Inputs, then outputs. Returns how many operands it left out. */
static size_t push_operands(nt_html_data *data, cJSON *rows, const nt_op *op)
{
    size_t left_out = 0;
    for (int written = 0; written <= 1; written++) {
        size_t shown = 0;
        for (size_t i = 0; i < op->operands.count; i++) {
            const nt_operand *operand = &op->operands.items[i];
            if (operand->access == (written ? NT_READ : NT_WRITE))
                continue;
            bool is_bad = written ? operand->wrote : nt_operand_carried(operand);
            if (shown < (is_bad ? MOST_OPERANDS : MOST_OPERANDS / 2)) {
                push_side(data, rows, operand, written);
                shown++;
            } else {
                left_out++;
            }
        }
    }
    return left_out;
}

static nt_phrase say_remarks(const nt_op *op, size_t left_out)
{
    nt_kinds born = 0;
    for (size_t i = 0; i < op->operands.count; i++)
        born |= op->operands.items[i].born;

    nt_phrase remarks = born ? nt_say("%s born", nt_say_kinds(born).text) : (nt_phrase){""};
    if (op->coverage == NT_UNCHECKED)
        nt_add(&remarks, "; ", "unchecked%s%s", op->why_unchecked ? ": " : "",
               op->why_unchecked ? op->why_unchecked : "");
    if (op->raced)
        nt_add(&remarks, "; ", "raced");
    if (op->failed)
        nt_add(&remarks, "; ", "failed");
    if (left_out)
        nt_add(&remarks, "; ", "%s not shown", nt_say_counted(left_out, "operand").text);
    return remarks;
}

static void add_op(nt_html_data *data, recorded_step *step, const nt_op *op)
{
    cJSON *operands = cJSON_CreateArray();
    size_t left_out = push_operands(data, operands, op);
    cJSON *row = nt_push_list(step->ops);
    nt_push_number(row, (double)op->id);
    nt_push(row, nt_cite_site(data, op->site));
    nt_push(row, nt_cite_text(data, nt_phase_names[nt_op_moment(op).phase]));
    nt_push(row, nt_cite_text(data, say_remarks(op, left_out).text));
    nt_push(row, operands);
    step->rows += 1 + cJSON_GetArraySize(operands);
}

static bool is_near_origin(const nt_origin *origin, const nt_op *op)
{
    return origin && op->id + NEAR_OPS >= origin->op->id && op->id <= origin->op->id + NEAR_OPS;
}

static void collect(void *context, nt_op *op)
{
    step_list *list = context;
    recorded_step *step = find_step(list, step_of(op));
    if (step && (step->rows < MOST_ROWS || is_near_origin(list->data->origin, op)))
        add_op(list->data, step, op);
    else if (step)
        step->left_out++;
    nt_op_free(op);
}

static cJSON *step_json(const nt_process *process, const recorded_step *step)
{
    const nt_step *record = nt_process_step(process, step->step);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "step", (double)step->step);
    cJSON_AddBoolToObject(json, "partly_recorded", record && !record->whole);
    nt_put_integer(json, "left_out", step->left_out);
    cJSON_AddItemToObject(json, "ops", step->ops);
    return json;
}

cJSON *nt_html_steps(nt_html_data *data)
{
    step_list list = {.data = data};
    want_steps(&list);
    cJSON *json = cJSON_CreateObject();
    nt_error error;
    if (!nt_trace_revisit(data->process, collect, &list, &error))
        nt_put_text(json, "trouble", error.message);

    cJSON *steps = cJSON_AddArrayToObject(json, "recorded");
    size_t rows = 0;
    for (size_t i = 0; i < list.count; i++) {
        const recorded_step *step = &list.steps[i];
        if (step->rows && (!rows || rows + step->rows <= MOST_ROWS)) {
            nt_push(steps, step_json(data->process, step));
            rows += step->rows;
        } else {
            cJSON_Delete(step->ops);
        }
    }
    return json;
}
