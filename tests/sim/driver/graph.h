/* Graphs. One is the list of what was captured, in order; each stream that took part is a lane. */
#ifndef SIM_DRIVER_GRAPH_H
#define SIM_DRIVER_GRAPH_H

#include "tests/sim/driver/queue.h"

typedef struct {
    enum {
        NODE_WORK,
        NODE_RECORD,
        NODE_WAIT
    } kind;
    size_t lane; /* 0 is the stream that began the capture */
    work *job;
    size_t record; /* for a wait: the node that it waits for */
} graph_node;

struct CUgraph_st {
    graph_node *nodes;
    size_t node_count, lane_count;
    unsigned references;
};

CUgraph graph_new(void);
void graph_release(CUgraph graph);

/* Returns the node's index. */
size_t graph_add(CUgraph graph, graph_node node);

/* Whether the first lane ends up waiting for all the work of the others. */
bool graph_is_joined(CUgraph graph);

CUresult graph_launch(CUgraphExec executable, CUstream stream);

#endif
