/* A table of what an op read and wrote. */
#include "reports/render/renderers.h"

#define MOST_ROWS   8
#define WIDEST_NAME 32

/* One side of an operand. An update has both. */
typedef struct {
    const nt_operand *operand;
    bool written;
} row;

typedef struct {
    row rows[MOST_ROWS + 2]; /* with room for the culprit's */
    size_t count, left_out;
    int name_width, shape_width;
} layout;

static nt_phrase name_of(const nt_operand *operand)
{
    if (operand->name || operand->index < 0)
        return nt_say("%s", nt_operand_label(operand));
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
        return operand->access != NT_READ;
    if (operand->access != NT_UPDATE)
        return operand->access == NT_READ;
    bool carries =
        operand->carries[NT_NAN] || operand->carries[NT_POS_INF] || operand->carries[NT_NEG_INF];
    return carries || (operand->before && (operand->writer || op->site->source != NT_LAUNCH));
}

static void add_rows(layout *table, const nt_op *op, const nt_operand *culprit, bool written)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *operand = &op->operands.items[i];
        if (!has_row(op, operand, written))
            continue;
        if (table->count >= MOST_ROWS && operand != culprit) {
            table->left_out++;
            continue;
        }
        table->rows[table->count++] = (row){.operand = operand, .written = written};
        widen(&table->name_width, name_of(operand));
        widen(&table->shape_width, nt_say_shape(operand));
    }
}

static nt_phrase say_unscanned(const row *line)
{
    const nt_operand *operand = line->operand;
    nt_kinds kinds = line->written ? operand->wrote : 0;
    for (int kind = 0; !line->written && kind < NT_KIND_COUNT; kind++)
        kinds |= operand->carries[kind] ? NT_KIND(kind) : 0;
    return kinds ? nt_say("not scanned; taken to hold %s", nt_say_kinds(kinds).text)
                 : nt_say("not scanned");
}

static void print_values(const nt_page *page, const row *line)
{
    const nt_operand *operand = line->operand;
    const nt_scan *scan = line->written ? operand->after : operand->before;
    if (!scan || !scan->stats.elements) {
        bool unchanged = scan && line->written;
        nt_print(page, NT_DIM, "%s",
                 scan ? (unchanged ? "unchanged" : "empty") : say_unscanned(line).text);
        return;
    }
    nt_phrase bad = nt_say_non_finite(scan, line->written ? operand->wrote : ~operand->stale);
    nt_phrase range = nt_say_range(scan);
    nt_print(page, NT_RED, "%s", bad.text);
    if (range.text[0])
        nt_print(page, NT_PLAIN, "%s%s", bad.text[0] ? "; the rest " : "", range.text);
}

static void print_row(const nt_page *page, const layout *table, const row *line,
                      nt_operand_table options)
{
    const nt_operand *operand = line->operand;
    bool unchecked_update = operand->access == NT_UPDATE && !operand->before && !operand->after;
    const char *direction = !line->written ? "in" : unchecked_update ? "out?" : "out";
    nt_print(page, NT_DIM, "%*s%-5s", options.indent, "", direction);
    nt_print(page, NT_PLAIN, "%-*s %-*s  ", table->name_width, name_of(operand).text,
             table->shape_width, nt_say_shape(operand).text);
    print_values(page, line);

    if (line->written && options.mark_births && operand->born)
        nt_print(page, NT_YELLOW, "  <- %s born here", nt_say_kinds(operand->born).text);
    if (line->written && options.limit && operand == options.culprit &&
        nt_format_is_float(operand->format))
        nt_print(page, NT_PLAIN, "  (%s ends at %s)", nt_format_name(operand->format),
                 nt_say_number(nt_format_max(operand->format)).text);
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
