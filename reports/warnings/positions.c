/* Positions that a 16-bit format cannot tell apart. */
#include "reports/render/phrases.h"
#include "reports/warnings/warnings.h"

/* The gap between 1 and the next value. */
static double epsilon_of(nt_format format)
{
    return nt_format_min_subnormal(format) / nt_format_min_normal(format);
}

double nt_last_distinct_position(const nt_positions_use *use)
{
    return ldexp(2, ilogb(use->spacing)) / epsilon_of(use->output->format);
}

/* Of a long table, only the part that is used matters. Integers may not have been scanned. */
static double reach_of(const nt_positions_use *use)
{
    double held = nt_scan_magnitude(use->output->after);
    return use->input->before ? fmin(held, nt_scan_magnitude(use->input->before)) : held;
}

static nt_diagnosis diagnose(const nt_positions_use *use)
{
    const char *format = nt_format_name(use->output->format);
    double reach = reach_of(use);
    double gap = ldexp(epsilon_of(use->output->format), ilogb(nextafter(reach, 0)));
    bool is_cast = nt_op_is(use->op, NT_OPS(COPY));
    return (nt_diagnosis){
        .cause = NT_PRECISION_LOSS,
        .deed = nt_say("made positions collide in %s", format),
        .evidence = nt_say("%s tells them apart only up to %s, and they reach %s, where %s share "
                           "one value; %s then computes with them",
                           format, nt_say_number(nt_last_distinct_position(use)).text,
                           nt_say_number(reach).text, nt_say_number(round(gap / use->spacing)).text,
                           nt_say_site(use->reader->site).text),
        .remedy = nt_say("%s, and cast only what is computed from them, such as the sines",
                         is_cast ? "keep the positions in fp32, outside autocast"
                                 : "count the positions in integers or fp32"),
    };
}

void nt_warn_of_colliding_positions(nt_findings *findings, const nt_process *process)
{
    for (size_t i = 0; i < process->rounding.positions.count; i++) {
        const nt_positions_use *use = &process->rounding.positions.items[i];
        if (!nt_format_is_float(use->output->format) ||
            reach_of(use) <= nt_last_distinct_position(use) ||
            nt_is_accounted_for(findings, use->op))
            continue;
        nt_diagnosis diagnosis = diagnose(use);
        nt_finding *finding =
            nt_add_warning(findings, use->op, use->output, NT_WEIGHT_POSITIONS, &diagnosis);
        if (finding)
            finding->count = 1;
    }
}
