#include "tracer/sources/graph.h"

#include <stdlib.h>

#include "tracer/checker/replay.h"
#include "tracer/core/lock.h"
#include "tracer/recorder/queue.h"

#define NOT_CAPTURED "it was built by hand or cloned, or was captured without checks"
#define EDITED       "it has been edited since it was captured"

/* Of a graph or an executable. */
typedef struct {
    nt_capture *capture; /* holds a reference */
    uint64_t node_hash;  /* of a graph, as it was captured */
    bool edited, edited_for_good;
} descent;

/* All under the lock. An edit names only its node, whose graph the driver does not tell. */
static nt_map graphs, executables, edited_nodes;

typedef struct {
    CUgraphNode *items;
    size_t count;
} node_list;

/* The caller frees the items. They are NULL if the driver would not say. */
static node_list nodes_of(CUgraph graph)
{
    node_list nodes = {0};
    if (!nt_driver_load() || NT_DRIVER_CALL(cuGraphGetNodes, graph, NULL, &nodes.count))
        return (node_list){0};
    nodes.items = calloc(nodes.count + 1, sizeof(CUgraphNode));
    if (nodes.items &&
        (!nodes.count || !NT_DRIVER_CALL(cuGraphGetNodes, graph, nodes.items, &nodes.count)))
        return nodes;
    free(nodes.items);
    return (node_list){0};
}

/* A hash of the graph's nodes, in any order; or 0 if one has been edited. */
static uint64_t hash_of_nodes(CUgraph graph)
{
    node_list nodes = nodes_of(graph);
    bool edited = !nodes.items;
    uint64_t hash = 1;
    nt_lock();
    nt_array_each(node, &nodes) {
        hash += nt_hash(0, (uintptr_t)*node);
        edited |= nt_map_get(&edited_nodes, (uintptr_t)*node) != NULL;
    }
    nt_unlock();
    free(nodes.items);
    return edited ? 0 : hash;
}

/* A copy, which holds a reference of its own. */
static descent look_up(const nt_map *table, const void *handle)
{
    nt_lock();
    const descent *known = nt_map_get(table, (uintptr_t)handle);
    descent found = known ? *known : (descent){0};
    nt_capture_retain(found.capture);
    nt_unlock();
    return found;
}

/* Takes the entry's reference. An empty entry is as good as none. */
static void enter(nt_map *table, const void *handle, descent entry)
{
    nt_lock();
    descent *old = nt_map_remove(table, (uintptr_t)handle);
    descent *copy = entry.capture || entry.edited_for_good ? malloc(sizeof *copy) : NULL;
    if (copy && nt_map_put(table, (uintptr_t)handle, copy)) {
        *copy = entry;
    } else {
        free(copy);
        nt_capture_release(entry.capture);
    }
    nt_unlock();
    if (old)
        nt_capture_release(old->capture);
    free(old);
}

static void capture_began(nt_call *call, bool succeeded)
{
    (void)succeeded; /* if not, the stream is found not to be capturing */
    nt_capture_open(call->state);
}

void nt_graph_begin_capture(nt_call *call, CUstream stream)
{
    call->state = nt_capture_prepare(nt_call_stream(call, stream));
    call->finish = call->state ? capture_began : NULL;
}

static void capture_ended(nt_call *call, bool succeeded)
{
    CUgraph *graph = call->result;
    if (succeeded && graph && *graph) {
        enter(&graphs, *graph, (descent){call->state, .node_hash = hash_of_nodes(*graph)});
        nt_queue_push(&(nt_event){.kind = NT_EVENT_CAPTURE});
    } else {
        nt_capture_release(call->state);
    }
}

void nt_graph_end_capture(nt_call *call, CUstream stream, CUgraph *graph)
{
    call->state = nt_capture_close(nt_call_stream(call, stream));
    call->result = graph;
    call->finish = call->state ? capture_ended : NULL;
}

static void derive(CUgraphExec executable, CUgraph graph, bool edited_for_good)
{
    descent entry = look_up(&graphs, graph);
    if (entry.capture)
        entry.edited |= !entry.node_hash || entry.node_hash != hash_of_nodes(graph);
    entry.edited_for_good = edited_for_good;
    enter(&executables, executable, entry);
}

void nt_graph_instantiated(CUgraphExec executable, CUgraph graph)
{
    derive(executable, graph, false);
}

void nt_graph_updated(CUgraphExec executable, CUgraph graph)
{
    descent before = look_up(&executables, executable);
    nt_capture_release(before.capture);
    derive(executable, graph, before.edited_for_good);
}

/* Nodes that a library adds inside a hooked call belong to that call. */
void nt_graph_capture_edited(const nt_call *call, CUstream stream)
{
    if (!call->outermost || !nt_driver_load())
        return;
    nt_capture *capture = nt_capture_of(nt_call_stream(call, stream));
    nt_lock();
    if (capture)
        capture->why_unchecked = "nodes or dependencies were added by hand while it was captured";
    nt_unlock();
    nt_capture_release(capture);
}

void nt_graph_edited(CUgraph graph)
{
    descent entry = look_up(&graphs, graph);
    entry.edited = true;
    enter(&graphs, graph, entry);
}

void nt_graph_node_edited(CUgraphNode node)
{
    nt_lock();
    nt_map_add(&edited_nodes, (uintptr_t)node);
    nt_unlock();
}

void nt_graph_executable_edited(CUgraphExec executable, bool lasting)
{
    descent entry = look_up(&executables, executable);
    entry.edited = true;
    entry.edited_for_good |= lasting;
    enter(&executables, executable, entry);
}

void nt_graph_ending(CUgraph graph)
{
    enter(&graphs, graph, (descent){0});
    node_list nodes = nodes_of(graph);
    nt_lock();
    nt_array_each(node, &nodes)
        nt_map_remove(&edited_nodes, (uintptr_t)*node);
    nt_unlock();
    free(nodes.items);
}

void nt_graph_executable_ending(CUgraphExec executable)
{
    enter(&executables, executable, (descent){0});
}

void nt_graph_hide_checks(CUgraph graph, CUgraphNode *nodes, size_t *count, size_t room)
{
    nt_capture *capture = look_up(&graphs, graph).capture;
    node_list all = capture ? nodes_of(graph) : (node_list){0};
    size_t found = 0;
    nt_array_each(node, &all) {
        if (!nt_map_get(&capture->check_nodes, (uintptr_t)*node))
            all.items[found++] = *node;
    }
    for (size_t i = 0; all.items && nodes && i < room; i++)
        nodes[i] = i < found ? all.items[i] : NULL;
    if (all.items)
        *count = nodes && room < found ? room : found;
    free(all.items);
    nt_capture_release(capture);
}

static void graph_launched(nt_call *call, bool succeeded)
{
    nt_inspection_enter_context(&call->inspection);
    nt_replay_end(call->state, succeeded);
    nt_inspection_leave_context(&call->inspection);
}

/* NULL if the checks in the graph will run. */
static const char *begin_replay(nt_call *call, descent entry)
{
    nt_inspection *inspection = &call->inspection;
    if (inspection->capture)
        return "it was launched into another graph";
    if (!entry.capture)
        return NOT_CAPTURED;
    if (entry.edited || entry.edited_for_good)
        return EDITED;

    const char *why_not;
    nt_inspection_enter_context(inspection);
    call->state = nt_replay_begin(entry.capture, inspection->op->site, inspection->handle,
                                  inspection->stream, &why_not);
    nt_inspection_leave_context(inspection);
    return why_not;
}

void nt_graph_launch(nt_call *call, CUgraphExec executable, CUstream stream)
{
    nt_op *op = nt_call_inspect(call, NT_SOURCE_GRAPH, call->hook->name, stream);
    if (!op)
        return;
    descent entry = look_up(&executables, executable);
    const char *why_unchecked = begin_replay(call, entry);
    nt_capture_release(entry.capture);
    if (why_unchecked) {
        nt_call_give_up(call, why_unchecked);
    } else {
        op->discarded = true; /* the replay stands for it */
        call->finish = graph_launched;
    }
}
