/* Where in the Python program an op runs. A location is worked out once and then found by hash. */
#pragma once

#include <c10/util/flat_hash_map.h>

#include <string_view>
#include <vector>

#include "tracer/pytorch/adapter/frames.h"

namespace nantrace
{

/* What some frame on the stack is busy with. */
enum Activity : unsigned {
    COMPILING = 1,
    SEEDING_BACKWARD = 2,
    RUNNING_BACKWARD = 4,
    RECOMPUTING = 8,
};

struct Location {
    struct Point {
        const PyCodeObject *code;
        int offset, line;
    };
    std::vector<Point> points;          /* every frame, outermost first */
    std::vector<nt_python_frame> stack; /* as the trace gives it */
    unsigned activities = 0;
    bool is_engine_call = false; /* the innermost frame is the one that starts autograd's engine */

    bool is(unsigned activity) const
    {
        return activities & activity;
    }
};

struct ActivitySign {
    std::string_view file, function; /* a file in the torch package; an empty one matches any */
    Activity activity;
};

constexpr ActivitySign ACTIVITY_SIGNS[] = {
    {"_dynamo/convert_frame.py", "", COMPILING},
    {"_inductor/compile_fx.py", "compile_fx_inner", COMPILING},
    {"export/_trace.py", "", COMPILING},
    {"autograd/__init__.py", "_make_grads", SEEDING_BACKWARD},
    {"autograd/graph.py", "_engine_run_backward", RUNNING_BACKWARD},
    {"utils/checkpoint.py", "recompute_fn", RECOMPUTING},
};

/* A deep stack loses its middle. The outer end is the user's script. */
constexpr size_t INNER_FRAMES = 24, OUTER_FRAMES = 8;

inline std::string_view torch_folder; /* ends with a slash */

inline unsigned activities_of(std::string_view torch_file, std::string_view function)
{
    unsigned activities = 0;
    for (const ActivitySign &sign : ACTIVITY_SIGNS) {
        if ((sign.file.empty() || sign.file == torch_file) &&
            (sign.function.empty() || sign.function == function))
            activities |= sign.activity;
    }
    return activities;
}

/* Needs the GIL. */
inline const Location *new_location(const Frames &frames)
{
    auto *location = new Location;
    for (const Frame &frame : frames) {
        Py_INCREF(frame.code); /* so that no other code ever has its address */
        int line = PyCode_Addr2Line(frame.code, frame.offset);
        location->points.push_back({frame.code, frame.offset, line});

        const char *file = text_of(frame.code->co_filename);
        const char *function = text_of(frame.code->co_name);
        if (!file || !function)
            continue;
        bool in_torch = std::string_view(file).starts_with(torch_folder);
        unsigned activities = activities_of(in_torch ? file + torch_folder.size() : "", function);
        location->activities |= activities;
        if (&frame == &frames.front())
            location->is_engine_call = activities & RUNNING_BACKWARD;
        if (!in_torch)
            location->stack.push_back({file, function, std::max(line, 0)});
    }
    if (location->is(COMPILING))
        shim->fact("compiled", 1);
    std::reverse(location->points.begin(), location->points.end());
    auto &stack = location->stack;
    if (stack.size() > INNER_FRAMES + OUTER_FRAMES)
        stack.erase(stack.begin() + INNER_FRAMES, stack.end() - OUTER_FRAMES);
    return location;
}

/* Null if this thread is running no Python. */
inline const Location *location_of(const Frames &frames)
{
    static auto &known = immortal<ska::flat_hash_map<uint64_t, const Location *>>();
    if (frames.empty())
        return nullptr;
    uint64_t hash = 0;
    for (const Frame &frame : frames) {
        auto address = reinterpret_cast<uintptr_t>(frame.code);
        hash = hash_more(hash_more(hash, address), frame.offset);
    }
    {
        TablesLock lock;
        if (auto found = known.find(hash); found != known.end())
            return found->second;
    }
    Gil gil;
    if (!gil)
        return nullptr;
    const Location *location = new_location(frames);
    TablesLock lock;
    return known[hash] = location;
}

/* Whether the program must have gone round a loop to be at `now`, having been at `before`:
 * where the two stacks part, it is at an earlier instruction of the same function. */
inline bool came_round(const Location *now, const Location *before)
{
    if (!now || !before)
        return false;
    size_t depth = std::min(now->points.size(), before->points.size());
    for (size_t i = 0; i < depth; i++) {
        const Location::Point &here = now->points[i], &there = before->points[i];
        if (here.code != there.code)
            return false;
        /* A call's offset shifts a little when the interpreter specialises it. */
        bool same_call = here.line == there.line && i + 1 < depth &&
                         now->points[i + 1].code == before->points[i + 1].code;
        if (here.offset != there.offset && !same_call)
            return here.offset < there.offset;
    }
    return now->points.size() == before->points.size();
}

} // namespace nantrace
