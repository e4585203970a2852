/* The way from an origin to its symptom, shortened to the ops at which something changed. */
#include <inttypes.h>

#include "reports/render/story.h"

#define MOST_NAMED_HOPS 3

static nt_phrase say_destination(const nt_way *way)
{
    static const char *const roles[NT_ROLE_COUNT] = {
        [NT_PARAMETER] = "the parameter",
        [NT_GRADIENT] = "the gradient",
        [NT_OPTIMIZER_STATE] = "the optimizer state",
        [NT_MODULE_BUFFER] = "the buffer",
    };
    const char *name = way->operand->name;
    nt_phrase place = nt_say_place(way->op->site);
    if (way->what == NT_LOSS)
        return nt_say("the loss");
    if (roles[way->what])
        return nt_say("%s %s", roles[way->what], nt_operand_label(way->operand));
    if (way->what == NT_SAMPLING)
        return nt_say("%s, which turns NaN into indices that look valid",
                      nt_say_site(way->op->site).text);
    if (way->what == NT_DEATH)
        return nt_say("%s, and then an exception", nt_say_site(way->op->site).text);

    nt_phrase phrase = nt_say("%s%s%s", name ? name : "", name ? ", " : "",
                              way->what == NT_CHECK ? "checked" : "read back");
    if (place.text[0])
        nt_add(&phrase, " ", "(%s)", place.text);
    return phrase;
}

/* The ops that need no mention are only counted. */
typedef struct {
    nt_phrase text;
    uint64_t ops, unchecked;
    int named;
} chain_in_words;

static void add_link(chain_in_words *chain, nt_phrase link)
{
    if (chain->ops)
        nt_add(&chain->text, " -> ", "%s", nt_say_counted(chain->ops, "op").text);
    if (chain->unchecked)
        nt_add(&chain->text, " ", "(%s unchecked)", nt_say_count(chain->unchecked).text);
    nt_add(&chain->text, " -> ", "%s", link.text);
    chain->ops = chain->unchecked = 0;
    chain->named++;
}

static void add_hop(chain_in_words *chain, const nt_hop *hop, const nt_hop *before)
{
    bool unchecked = hop->op->coverage == NT_UNCHECKED;
    if (hop->op->process != before->op->process) {
        add_link(chain, nt_say("%s took it to rank %" PRIu64, hop->op->site->name,
                               hop->op->process->rank));
        return;
    }
    if (hop->kind == NT_NAN && before->kind != NT_NAN && !hop->gap &&
        chain->named < MOST_NAMED_HOPS) {
        add_link(
            chain,
            nt_say("%s %s NaN of it%s", nt_say_site_in_module(hop->op->site).text,
                   unchecked ? "was not checked, and may have made" : "made",
                   hop->op->site->node && !before->op->site->node ? " in the backward pass" : ""));
        return;
    }
    chain->ops++;
    chain->unchecked += unchecked;
}

nt_phrase nt_say_chain(const nt_finding *finding)
{
    const nt_way *symptom = finding->symptom;
    chain_in_words chain = {0};
    nt_hop before = {.op = finding->origin.op,
                     .kind = finding->chain_broken ? NT_NAN : finding->origin.kind};
    if (finding->chain_broken)
        add_link(&chain, nt_say("out of sight"));

    for (size_t i = 0; i < finding->chain.count; i++) {
        const nt_hop *hop = &finding->chain.items[i];
        bool last = i + 1 == finding->chain.count;
        chain.ops += hop->gap;
        if (last && !symptom && hop->op->coverage != NT_UNCHECKED)
            add_link(&chain, nt_say_site(hop->op->site));
        else if (last && !symptom)
            add_link(&chain, nt_say("out of sight, into %s, which could not be checked",
                                    nt_say_site(hop->op->site).text));
        else if (!last || (symptom->operand->wrote && symptom->what != NT_READ_BACK))
            add_hop(&chain, hop, &before);
        before = *hop;
    }
    if (symptom) {
        add_link(&chain, say_destination(symptom));
        int64_t step = nt_op_moment(symptom->op).step;
        if (step != nt_op_moment(finding->origin.op).step)
            nt_add(&chain.text, " ", "at step %" PRId64, step);
    }
    return chain.text;
}
