/* Each block passes from one rank to another as a file, which its receiver removes. */
#include <inttypes.h>
#include <unistd.h>

#include "tests/sim/nccl/transfer.h"

#define POLL_US    1000
#define MOST_POLLS (300 * 1000)

typedef struct {
    char text[256];
} path;

/* What the two ends must agree on, and the sender's device. */
typedef struct {
    size_t count;
    ncclDataType_t type;
    int device;
} envelope;

static path path_of(const transfer *call, int from, int to, uint64_t nth)
{
    path name;
    snprintf(name.text, sizeof name.text, "%s-%d-%d-%u-%" PRIu64 "-%" PRIu64,
             call->comm->id.internal, from, to, call->channel, nth, call->runs);
    return name;
}

static path path_from(const transfer *call, int rank)
{
    return path_of(call, rank, call->comm->rank, call->nth_from[rank]);
}

static size_t block_size(const transfer *call)
{
    return call->count * element_size(call->type);
}

static char *buffer_at(const transfer *call, const void *address, bool has_block_for_each)
{
    return device_range(address, block_size(call) * (has_block_for_each ? call->comm->ranks : 1));
}

/* It gets its name only once it is whole. */
static bool post(const transfer *call, int rank, const char *block)
{
    path draft = path_of(call, call->comm->rank, NOBODY, 0);
    envelope head = {call->count, call->type, call->comm->device};
    FILE *file = fopen(draft.text, "wxe");
    bool written =
        file && fwrite(&head, sizeof head, 1, file) && fwrite(block, block_size(call), 1, file);
    if (file && fclose(file) == 0 && written &&
        rename(draft.text, path_of(call, call->comm->rank, rank, call->nth_to[rank]).text) == 0)
        return true;
    sim_say("NCCL cannot write %s", draft.text);
    return false;
}

bool messages_send(const void *parameter)
{
    const transfer *call = *(transfer *const *)parameter;
    if (call->to == NOBODY)
        return true;
    const char *source = buffer_at(call, call->send, call->scatters);
    for (int rank = 0; source && rank < call->comm->ranks; rank++) {
        const char *block = source + (call->scatters ? rank * block_size(call) : 0);
        if (is_among(rank, call->to) && !post(call, rank, block))
            return false;
    }
    return source;
}

void messages_await(void *parameter)
{
    const transfer *call = parameter;
    int polls = 0;
    for (int rank = 0; rank < call->comm->ranks; rank++) {
        while (is_among(rank, call->from) && access(path_from(call, rank).text, F_OK) != 0 &&
               polls++ < MOST_POLLS)
            usleep(POLL_US);
    }
}

static const char *read_block(const transfer *call, int rank, FILE *file, void *block)
{
    envelope head;
    if (!file || !fread(&head, sizeof head, 1, file))
        return "sent nothing";
    if (head.count != call->count || head.type != call->type)
        return "sent another count or type";
    if (rank != call->comm->rank && head.device == call->comm->device)
        return "is on the same device; set SIM_DEVICES and give each rank its own";
    return fread(block, block_size(call), 1, file) ? NULL : "sent too little";
}

static bool collect(const transfer *call, int rank, void *block)
{
    path name = path_from(call, rank);
    FILE *file = fopen(name.text, "re");
    const char *trouble = read_block(call, rank, file, block);
    if (file)
        fclose(file);
    unlink(name.text);
    if (trouble)
        sim_say("NCCL's rank %d waited for rank %d, which %s", call->comm->rank, rank, trouble);
    return !trouble;
}

static bool deliver(const transfer *call, char *result)
{
    void *blocks[MAX_RANKS] = {0};
    bool fine = true;
    for (int rank = 0; rank < call->comm->ranks; rank++) {
        if (call->reduces)
            blocks[rank] = sim_alloc(block_size(call));
        void *place = result + (call->gathers ? rank * block_size(call) : 0);
        if (is_among(rank, call->from))
            fine &= collect(call, rank, call->reduces ? blocks[rank] : place);
    }
    if (fine && call->reduces)
        reduce_blocks(call, result, blocks);
    for (int rank = 0; rank < MAX_RANKS; rank++)
        free(blocks[rank]);
    return fine;
}

bool messages_receive(const void *parameter)
{
    transfer *call = *(transfer *const *)parameter;
    bool fine = true;
    if (call->from != NOBODY) {
        char *result = buffer_at(call, call->receive, call->gathers);
        fine = result && deliver(call, result);
    }
    call->runs++;
    if (!call->captured)
        free(call);
    return fine;
}
