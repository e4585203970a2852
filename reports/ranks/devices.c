/* Sets the ranks side by side: which were victims, and whether one device stands out. */
#include <inttypes.h>

#include "reports/ranks/ranks.h"

#define LEAST_STRIKES 3
#define LEAST_PEERS   2

nt_phrase nt_say_gpu(const nt_process *process)
{
    const nt_placement *placement = &process->placement;
    if (placement->gpu_count != 1)
        return (nt_phrase){""};
    nt_phrase phrase = nt_say("GPU %" PRIu64 ", %s", placement->gpu_ordinal, placement->gpu_name);
    if (placement->gpu_uuid[0])
        nt_add(&phrase, ", ", "%s", placement->gpu_uuid);
    return phrase;
}

/* A restart may give a GPU another rank. Without a GPU, a rank of a host stands for the device. */
static uint64_t device_of(const nt_process *process)
{
    const nt_placement *placement = &process->placement;
    if (placement->gpu_count == 1 && placement->gpu_uuid[0])
        return nt_hash_text(0, placement->gpu_uuid);
    return nt_hash(nt_hash_text(0, process->host), &process->rank, sizeof process->rank);
}

static bool is_victim(const nt_finding *finding, const nt_process *process)
{
    for (size_t i = 0; i < finding->victims.count; i++) {
        if (finding->victims.items[i] == process->rank)
            return true;
    }
    return false;
}

/* The twins that stand for others are few, so each is asked about once. */
static void add_counted_victims(nt_finding *finding, const nt_trace *trace)
{
    const nt_process *asked = NULL;
    bool answer = false;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const nt_process *process = trace->processes.items[i], *twin = process->placement.twin;
        if (twin && twin != asked)
            answer = is_victim(finding, asked = twin);
        if (twin && answer)
            NT_APPEND(finding->victims, process->rank);
    }
    nt_sort_ranks(&finding->victims);
}

/* What the op's own inputs fully explain is no sign of bad hardware. */
static bool may_be_hardware(const nt_finding *finding)
{
    nt_cause cause = finding->diagnosis.cause;
    bool has_domain = nt_op_is(finding->origin.op, NT_OPS(DIVIDE) | NT_OPS(LOSS) | NT_OPS(ROOT) |
                                                       NT_OPS(LOG) | NT_OPS(ARC) | NT_OPS(SOFTMAX));
    return finding->symptom && !nt_op_is(finding->origin.op, NT_OPS(COLLECTIVE)) &&
           (cause == NT_UNKNOWN_CAUSE || nt_cause_is_overflow(cause) ||
            (cause == NT_INVALID && !has_domain));
}

static bool takes_a_way_of(const nt_step *step, const nt_process *process, const nt_map *ways)
{
    for (size_t i = 0; i < step->ways.count; i++) {
        const nt_way *way = nt_map_get(&process->ways, step->ways.items[i]);
        if (way && nt_map_get(ways, (uintptr_t)way))
            return true;
    }
    return false;
}

/* Once weights are damaged every step has symptoms, so that is one strike. */
static uint64_t strikes_in(const nt_process *process, const nt_finding *finding, const nt_map *ways)
{
    uint64_t strikes = 0;
    const nt_step *step;
    for (uint64_t key = 0; (step = nt_map_next(&process->steps, &key));)
        strikes += takes_a_way_of(step, process, ways);
    return finding->damaged.count || !strikes ? 1 : strikes;
}

/* How often the finding's fault began on `device`; 0 if it ever began on another. */
static uint64_t strikes_on(uint64_t device, const nt_finding *finding)
{
    nt_map ways = {0};
    for (size_t i = 0; i < finding->ways.count; i++)
        nt_map_put(&ways, (uintptr_t)finding->ways.items[i], (void *)finding->ways.items[i]);
    nt_map_put(&ways, (uintptr_t)finding->symptom, (void *)finding->symptom);

    uint64_t strikes = 0;
    bool elsewhere = false;
    const nt_process *maker;
    for (uint64_t key = 0; (maker = nt_map_next(&finding->makers, &key));) {
        elsewhere |= device_of(maker) != device;
        strikes += strikes_in(maker, finding, &ways);
    }
    nt_map_clear(&ways, NULL);
    return elsewhere ? 0 : strikes;
}

static bool runs_site(const nt_process *process, const nt_site *wanted)
{
    const nt_site *site;
    for (uint64_t id = 0; (site = nt_map_next(&process->sites, &id));) {
        if (site->key == wanted->key)
            return true;
    }
    return false;
}

/* Work that only one rank does, such as a pipeline's last stage, proves nothing. */
static bool peers_are_fine(const nt_finding *finding, const nt_trace *trace)
{
    uint64_t device = device_of(finding->origin.op->process);
    nt_integers peers = {0};
    bool one_repeats_it = false;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const nt_process *process = trace->processes.items[i];
        one_repeats_it |= nt_map_get(&finding->makers, (uintptr_t)process->placement.twin) != NULL;
        if (device_of(process) != device && runs_site(process, finding->origin.op->site))
            NT_APPEND(peers, process->rank);
    }
    nt_sort_ranks(&peers);
    free(peers.items);
    return peers.count >= LEAST_PEERS && !one_repeats_it;
}

static void suspect_hardware(nt_findings *findings, const nt_trace *trace)
{
    nt_finding *first = NULL;
    uint64_t strikes = 0;
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *finding = findings->findings.items[i];
        if (!may_be_hardware(finding))
            continue;
        first = first ? first : finding;
        uint64_t more = strikes_on(device_of(first->origin.op->process), finding);
        if (!more)
            return;
        strikes += more;
    }
    if (strikes >= LEAST_STRIKES && peers_are_fine(first, trace))
        first->lone_strikes = strikes;
}

void nt_compare_ranks(nt_findings *findings, const nt_trace *trace)
{
    for (size_t i = 0; i < findings->findings.count; i++)
        add_counted_victims(findings->findings.items[i], trace);
    if (trace->processes.count > LEAST_PEERS)
        suspect_hardware(findings, trace);
}
