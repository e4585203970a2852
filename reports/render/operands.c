/* A table of what an op read and wrote. */
#include "reports/causes/flow.h"
#include "reports/render/renderers.h"

#define MOST_ROWS   8
#define WIDEST_NAME 32

/* One side of an operand. An update has both. */
typedef struct {
    const nt_operand *operand;
    const char *name; /* may be NULL */
    bool written;
} row;

typedef struct {
    row rows[MOST_ROWS + 2]; /* with room for the culprit's */
    size_t count, left_out;
    int name_width, shape_width;
} layout;

/* A module's own weights need no path. Only a finding is sure to have its casts in memory. */
static const char *tensor_name(const nt_op *op, const nt_operand *operand, bool of_finding)
{
    const char *name = of_finding ? nt_identity_of((nt_use){op, operand}).name : operand->name;
    const char *module = op->site->module;
    if (name && module && nt_starts_with(name, module) && name[strlen(module)] == '.')
        return name + strlen(module) + 1;
    return name;
}

static nt_phrase name_of(const row *line)
{
    const nt_operand *operand = line->operand;
    if (line->name || operand->index < 0)
        return nt_say("%s", line->name ? line->name : operand->arg);
    return nt_say("%s[%lld]", operand->arg, (long long)operand->index);
}

static void widen(int *width, nt_phrase text)
{
    int length = (int)strnlen(text.text, WIDEST_NAME);
    if (length > *width)
        *width = length;
}

/* What a kernel's output held before is noise, unless the kernel may have worked in place. */
static bool has_row(const nt_op *op, const nt_operand *operand, bool written)
{
    if (written)
        return operand->access != NT_READ && !op->failed;
    if (operand->access != NT_UPDATE)
        return operand->access == NT_READ;
    return nt_operand_carried(operand) ||
           (operand->before && (operand->writer || op->site->source != NT_LAUNCH));
}

static void add_rows(layout *table, const nt_op *op, const nt_operand *culprit, bool written)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *operand = &op->operands.items[i];
        if (!has_row(op, operand, written) || (culprit && !nt_op_feeds(op, operand, culprit)))
            continue;
        if (table->count >= MOST_ROWS && operand != culprit) {
            table->left_out++;
            continue;
        }
        row *line = &table->rows[table->count++];
        *line = (row){operand, tensor_name(op, operand, culprit != NULL), written};
        widen(&table->name_width, name_of(line));
        widen(&table->shape_width, nt_say_shape(operand));
    }
}

static nt_phrase say_unscanned(const row *line)
{
    nt_kinds kinds = line->written ? line->operand->wrote : nt_operand_carried(line->operand);
    return kinds ? nt_say("not scanned; taken to hold %s", nt_say_kinds(kinds).text)
                 : nt_say("not scanned");
}

/* With `limit`, what is finite goes on a second line that starts at `column`. */
static void print_values(const nt_page *page, const row *line, bool limit, int column)
{
    const nt_operand *operand = line->operand;
    const nt_scan *scan = line->written ? operand->after : operand->before;
    if (!scan) {
        nt_print(page, NT_DIM, "%s", say_unscanned(line).text);
        return;
    }
    if (!scan->stats.elements) {
        nt_print(page, NT_DIM, "%s", line->written && operand->before ? "unchanged" : "empty");
        return;
    }

    nt_phrase bad = nt_say_non_finite(scan, line->written ? operand->wrote : ~operand->stale);
    nt_phrase finite = nt_say_range(scan);
    if (!bad.text[0] && !finite.text[0])
        finite = nt_say("only %s left over from earlier", nt_say_kinds(nt_scan_kinds(scan)).text);
    if (bad.text[0])
        nt_print(page, NT_RED, "%s", bad.text);
    if (bad.text[0] && finite.text[0])
        finite = nt_say("the rest %s", finite.text);
    if (limit) {
        nt_add(&finite, "; ", "%s ends at %s", nt_format_name(operand->format),
               nt_say_number(nt_format_max(operand->format)).text);
        nt_end_line(page);
        nt_print(page, NT_PLAIN, "%*s%s", column, "", finite.text);
    } else if (finite.text[0]) {
        nt_print(page, NT_PLAIN, "%s%s", bad.text[0] ? "; " : "", finite.text);
    }
}

static void print_row(const nt_page *page, const layout *table, const row *line,
                      nt_operand_table options)
{
    const nt_operand *operand = line->operand;
    bool unchecked_update = operand->access == NT_UPDATE && !operand->before && !operand->after;
    const char *direction = !line->written ? "in" : unchecked_update ? "out?" : "out";
    nt_phrase heading =
        nt_say("%*s%-5s%-*s %-*s  ", options.indent, "", direction, table->name_width,
               name_of(line).text, table->shape_width, nt_say_shape(operand).text);
    bool limit = options.limit && line->written && operand == options.culprit &&
                 nt_format_is_float(operand->format);

    nt_print(page, NT_PLAIN, "%s", heading.text);
    print_values(page, line, limit, (int)strlen(heading.text));
    if (line->written && options.mark_births && operand->born)
        nt_print(page, NT_YELLOW, "  <- %s born", nt_say_kinds(operand->born).text);
    nt_end_line(page);
}

void nt_print_operands(const nt_page *page, const nt_op *op, nt_operand_table options)
{
    layout table = {.name_width = 7}; /* so that formats line up with the entries below */
    add_rows(&table, op, options.culprit, false);
    add_rows(&table, op, options.culprit, true);
    for (size_t i = 0; i < table.count; i++)
        print_row(page, &table, &table.rows[i], options);
    if (table.left_out) {
        nt_print(page, NT_DIM, "%*sand %zu more", options.indent, "", table.left_out);
        nt_end_line(page);
    }
}
