#include "tracer/recorder/provenance.h"

#include <stdlib.h>

#include "tracer/recorder/births.h"

#define newest_first(value, contents)                                                              \
    for (size_t at_ = (contents)->values.count; at_-- > 0;)                                        \
        for (const nt_value *value = &(contents)->values.items[at_]; /* NOLINT(*-parentheses) */   \
             (value); (value) = NULL)

/* The search for the source of one kind in one scanned input. */
typedef struct {
    const nt_provenance *provenance;
    const nt_contents *contents;
    const nt_operand *input;
    nt_kind kind;
    nt_span bad;
    const nt_value *at_start; /* the newest value at the input's first byte */
} search;

static const nt_value *newest_at(const nt_contents *contents, uint64_t offset)
{
    newest_first(value, contents) {
        if (nt_span_holds(value->bytes, offset))
            return value;
    }
    return NULL;
}

nt_op *nt_provenance_writer(const nt_provenance *provenance, const nt_operand *operand)
{
    const nt_value *value =
        newest_at(nt_values_in(&provenance->values, operand->buffer), operand->bytes.begin);
    return value ? value->op : NULL;
}

/* What an output holds, or, if it was not scanned, may have got from the op's inputs. */
static nt_kinds kinds_of(const nt_value *value)
{
    const nt_operand *output = value->operand;
    if (output->after)
        return output->wrote;
    return output->unscanned ? 0 : nt_kinds_feeding(value->op, output);
}

static bool may_hold(const nt_value *value, const search *wanted)
{
    const nt_operand *output = value->operand;
    if (!nt_spans_overlap(value->bytes, wanted->bad))
        return false;
    if (output->after)
        return (output->wrote >> wanted->kind & 1) && output->format == wanted->input->format &&
               nt_spans_overlap(nt_bad_bytes(output, output->after), wanted->bad);
    if (nt_value_is_scattered(value))
        return kinds_of(value) >> wanted->kind & 1;
    /* A copy or a memset surely wrote there, whatever it was. */
    return !output->inferred && !output->unscanned;
}

/* An unchecked kernel's extent is a guess as well, so it counts only for the tensor that it
 * was pointed at. */
static bool was_given(const nt_value *value, const nt_operand *input)
{
    return nt_value_is_opaque(value) && value->operand->bytes.begin == input->bytes.begin;
}

/* Where the tensor ends, going by its last writer; else as far as can be. */
static uint64_t end_of_tensor(const nt_value *value)
{
    const nt_operand *output = value->operand;
    if (!output->inferred)
        return output->bytes.end;
    const nt_scan *scan = output->after;
    bool all_changed = scan && scan->change.begin == 0 && scan->stats.elements >= scan->change.end;
    return all_changed ? output->bytes.begin + scan->change.end * nt_format_bytes(output->format)
                       : UINT64_MAX;
}

/* A kernel's input may run on, past the real tensor, into what an older one left behind. */
static bool lies_beyond(const nt_value *value, const search *wanted)
{
    const nt_value *tensor = wanted->at_start;
    if (!wanted->input->inferred || !tensor || value->op->id >= tensor->op->id)
        return false;
    uint64_t first = value->bytes.begin;
    if (value->operand->after && nt_bad_bytes(value->operand, value->operand->after).begin > first)
        first = nt_bad_bytes(value->operand, value->operand->after).begin;
    return first >= end_of_tensor(tensor);
}

/* Strided neighbours interleave, so byte ranges alone would blame the wrong one. */
static bool covers_first_bad(const nt_value *value, const search *wanted)
{
    const nt_operand *output = value->operand;
    int64_t index[NT_OPERAND_RANK];
    uint64_t element = (wanted->bad.begin - output->bytes.begin) / nt_format_bytes(output->format);
    return nt_span_holds(value->bytes, wanted->bad.begin) &&
           nt_operand_index(output, element, index);
}

static void add_holders(nt_carry *carry, const search *wanted, bool of_first_bad)
{
    newest_first(value, wanted->contents) {
        if (!nt_spans_overlap(value->bytes, wanted->input->bytes))
            continue;
        bool holds = was_given(value, wanted->input) ? kinds_of(value) >> wanted->kind & 1
                                                     : may_hold(value, wanted);
        if (holds && !lies_beyond(value, wanted) && covers_first_bad(value, wanted) == of_first_bad)
            nt_carry_add_writer(carry, wanted->kind, value->op, value->operand);
    }
}

/* Whether a kernel changed all the way to the end of what was taken for its tensor. */
static bool may_have_run_on(const nt_value *value, uint64_t offset)
{
    const nt_operand *output = value->operand;
    return output->inferred && output->after && value->bytes.end == output->bytes.end &&
           output->bytes.end <= offset && !output->name;
}

/* The op likeliest to have written there unseen since the last writer that was seen. */
static nt_value unseen_writer(const search *wanted)
{
    const nt_provenance *provenance = wanted->provenance;
    nt_value best = provenance->last_unplaced[wanted->kind];
    if (provenance->last_wild && (!best.op || provenance->last_wild->id > best.op->id))
        best = (nt_value){.op = provenance->last_wild};

    newest_first(value, wanted->contents) {
        bool there = nt_span_holds(value->bytes, wanted->bad.begin);
        if (best.op && best.op->id > value->op->id)
            break;
        if (was_given(value, wanted->input) || (there && nt_value_is_opaque(value)) ||
            (!wanted->input->inferred && wanted->input->bytes.begin >= value->bytes.begin &&
             may_have_run_on(value, wanted->bad.begin) && kinds_of(value)))
            return *value;
        if (there)
            return (nt_value){0};
    }
    return best;
}

/* Says whether nothing has written the first bad element since its memory was allocated. */
static void note_if_unwritten(nt_carry *carry, const search *wanted)
{
    if (wanted->provenance->incomplete || wanted->contents->incomplete ||
        wanted->input->host_writable)
        return;
    newest_first(value, wanted->contents) {
        /* A kernel's write is known only to within the parts that it changed. */
        if (value->operand->inferred || !covers_first_bad(value, wanted))
            continue;
        carry->unwritten = value->operand->blank;
        if (carry->unwritten)
            nt_carry_add_writer(carry, wanted->kind, value->op, value->operand);
        return;
    }
    /* A storage that no op made came from outside, with its data. */
    carry->unwritten = !wanted->input->in_storage;
}

static bool follows_an_unscanned_copy(const nt_op *op, const search *wanted)
{
    const nt_value *there = newest_at(wanted->contents, wanted->bad.begin);
    return op && there && there->op->site->source == NT_SOURCE_COPY && !there->operand->after &&
           there->op->id < op->id;
}

/* What a copy brought was never scanned. So a later write through an array of pointers, which was
 * seen to hold this kind, is the likelier source; and so is a graph that was not checked. */
static void add_likelier_than_a_copy(nt_carry *carry, const search *wanted)
{
    const nt_value *unplaced = &wanted->provenance->last_unplaced[wanted->kind];
    nt_op *wild = wanted->provenance->last_wild;
    if (follows_an_unscanned_copy(unplaced->op, wanted) &&
        unplaced->operand->format == wanted->input->format)
        nt_carry_add_writer(carry, wanted->kind, unplaced->op, unplaced->operand);
    else if (follows_an_unscanned_copy(wild, wanted) && wild->site->source == NT_SOURCE_GRAPH)
        nt_carry_add_writer(carry, wanted->kind, wild, NULL);
    carry->doubtful = carry->writer_count > 0;
}

/* False if the kind is stale: within what a kernel was taken to read, but not of its tensor. */
static bool trace_kind(nt_carry *carry, const search *wanted)
{
    const nt_operand *input = wanted->input;
    add_likelier_than_a_copy(carry, wanted);
    add_holders(carry, wanted, true);
    add_holders(carry, wanted, false);
    if (carry->writer_count)
        return true;

    /* A kernel is surely given the element that it is pointed at, though perhaps only to write. */
    bool surely_read =
        !input->inferred || (input->access == NT_READ && input->before->stats.first_bad == 0);

    /* Stray bytes often look like NaN, and seldom like Inf. */
    nt_value unseen = input->on_host ? (nt_value){0} : unseen_writer(wanted);
    if (unseen.op && (surely_read || wanted->kind != NT_NAN)) {
        nt_carry_add_writer(carry, wanted->kind, unseen.op, unseen.operand);
        carry->doubtful = true;
        return true;
    }
    if (surely_read)
        note_if_unwritten(carry, wanted);
    return surely_read || (input->host_writable && input->access == NT_READ);
}

static void trace_scanned(const nt_provenance *provenance, nt_operand *input, nt_kinds kinds)
{
    search wanted = {.provenance = provenance,
                     .contents = nt_values_in(&provenance->values, input->buffer),
                     .input = input,
                     .bad = nt_bad_bytes(input, input->before)};
    wanted.at_start = newest_at(wanted.contents, input->bytes.begin);
    nt_each_kind(kind, kinds) {
        wanted.kind = kind;
        if (trace_kind(&input->carries[kind], &wanted))
            input->carried |= 1U << kind;
        else
            input->stale |= 1U << kind;
    }
}

static void trace_unplaced(const nt_provenance *provenance, nt_operand *input, nt_kinds kinds)
{
    input->carried = kinds;
    nt_each_kind(kind, input->indirect ? kinds : 0) {
        const nt_value *latest = &provenance->last_of_kind[kind];
        input->carries[kind].doubtful = true;
        if (latest->op)
            nt_carry_add_writer(&input->carries[kind], kind, latest->op, latest->operand);
    }
}

static bool make_carries(nt_operand *input)
{
    if (!input->carries)
        input->carries = calloc(NT_KIND_COUNT, sizeof *input->carries);
    return input->carries != NULL;
}

static bool is_read_by(const nt_value *value, const nt_operand *input)
{
    if (nt_value_is_opaque(value))
        return was_given(value, input);
    return nt_spans_overlap(value->bytes, input->bytes) &&
           (!input->inferred || nt_span_holds(value->operand->bytes, input->bytes.begin));
}

/* An input that was not scanned is suspected of holding what was last written there. */
static void trace_unscanned(const nt_provenance *provenance, nt_operand *input)
{
    newest_first(value, nt_values_in(&provenance->values, input->buffer)) {
        nt_kinds kinds = is_read_by(value, input) ? kinds_of(value) : 0;
        if (!kinds || !make_carries(input))
            continue;
        input->carried |= kinds;
        nt_each_kind(kind, kinds) {
            input->carries[kind].suspected = true;
            nt_carry_add_writer(&input->carries[kind], kind, value->op, value->operand);
        }
    }
}

static void explain_input(const nt_provenance *provenance, nt_operand *input)
{
    const nt_op *writer = nt_provenance_writer(provenance, input);
    input->writer = writer ? writer->id : 0;
    if (!input->before) {
        if (!input->unscanned)
            trace_unscanned(provenance, input);
        return;
    }
    nt_kinds kinds = nt_stats_kinds(&input->before->stats);
    if (!kinds || !make_carries(input))
        return;
    if (input->buffer)
        trace_scanned(provenance, input, kinds);
    else
        trace_unplaced(provenance, input, kinds);
}

static void explain_output(const nt_op *op, nt_operand *output)
{
    nt_kinds present = nt_stats_kinds(&output->after->stats);
    if (!present)
        return;
    nt_kinds fed = nt_kinds_feeding(op, output);
    output->wrote = output->inferred ? output->after->change.gained | (present & fed) : present;
    output->born = output->wrote & ~fed;
}

void nt_provenance_explain(const nt_provenance *provenance, nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        if (operand->access & NT_READ)
            explain_input(provenance, operand);
    }
    nt_array_each(operand, &op->operands) {
        if (operand->after)
            explain_output(op, operand);
    }
    nt_births_seal(op);
}

static void replace(nt_value *latest, nt_op *op, nt_operand *output)
{
    nt_op_retain(op);
    nt_op_release(latest->op);
    *latest = (nt_value){.op = op, .operand = output};
}

static void apply_output(nt_provenance *provenance, nt_op *op, nt_operand *output)
{
    nt_values_write(&provenance->values, op, output);
    nt_each_kind(kind, output->on_host ? 0 : output->wrote) {
        replace(&provenance->last_of_kind[kind], op, output);
        if (!output->buffer)
            replace(&provenance->last_unplaced[kind], op, output);
    }
}

void nt_provenance_apply(nt_provenance *provenance, nt_op *op)
{
    if (op->failed)
        return;
    nt_array_each(input, &op->operands) {
        if (input->before && !input->inferred && !nt_stats_kinds(&input->before->stats))
            nt_values_clear_suspicion(&provenance->values, input);
    }
    nt_array_each(output, &op->operands) {
        if (output->access & NT_WRITE)
            apply_output(provenance, op, output);
    }
    if (op->writes_anywhere && op->why_unchecked) {
        nt_op_release(provenance->last_wild);
        provenance->last_wild = nt_op_retain(op);
    }
}
