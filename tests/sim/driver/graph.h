/* Graphs. Nodes are kept in the order in which they were added, after all that they depend on. */
#ifndef SIM_DRIVER_GRAPH_H
#define SIM_DRIVER_GRAPH_H

#include "tests/sim/driver/queue.h"

typedef struct {
    CUgraphNode *items;
    size_t count;
} node_list;

struct CUgraphNode_st {
    CUgraph graph;
    size_t index;
    work *job;
    node_list dependencies;
};

struct CUgraph_st {
    node_list nodes;
    bool alive;
};

/* Adds those that the list lacks. */
void node_list_add(node_list *list, const CUgraphNode *nodes, size_t count);
void node_list_clear(node_list *list);

CUgraph graph_new(void);
CUresult graph_check(CUgraph graph);
CUresult graph_check_nodes(CUgraph graph, const CUgraphNode *nodes, size_t count);
CUgraph graph_clone(CUgraph graph);
void graph_destroy(CUgraph graph);

/* Takes the caller's reference to the work. */
CUgraphNode graph_add(CUgraph graph, work *job, const CUgraphNode *dependencies, size_t count);

/* Whether each of `earlier` is one of `later`, or is waited for by one. */
bool graph_orders(CUgraph graph, node_list earlier, node_list later);

/* Puts another launch in a kernel's node. */
CUresult graph_set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch);

CUresult graph_launch(CUgraphExec executable, CUstream stream);

#endif
