/* CUDA graphs: which capture each graph and executable came from, and whether it is still just
 * what was captured. Only then are the checks in it let run. */
#ifndef NT_GRAPH_H
#define NT_GRAPH_H

#include "tracer/checker/captured_checks.h"
#include "tracer/hooks/call.h"

/* These come before the real call, and finish their work when it returns. */
void nt_graph_begin_capture(nt_call *call, CUstream stream);
void nt_graph_end_capture(nt_call *call, CUstream stream, CUgraph *graph);
void nt_graph_launch(nt_call *call, CUgraphExec executable, CUstream stream);

/* The executable was made from the graph, or updated to it. */
void nt_graph_instantiated(CUgraphExec executable, CUgraph graph);
void nt_graph_updated(CUgraphExec executable, CUgraph graph);

/* Edits. One that is `lasting` is not undone by an update. */
void nt_graph_capture_edited(const nt_call *call, CUstream stream);
void nt_graph_edited(CUgraph graph);
void nt_graph_node_edited(CUgraphNode node);
void nt_graph_executable_edited(CUgraphExec executable, bool lasting);

void nt_graph_ending(CUgraph graph);
void nt_graph_executable_ending(CUgraphExec executable);

/* Leaves the checks out of what cuGraphGetNodes gave, in an array with room for `room` nodes. */
void nt_graph_hide_checks(CUgraph graph, CUgraphNode *nodes, size_t *count, size_t room);

#endif
