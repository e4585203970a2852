/* Turns sizes and strides into the fewest, longest runs. */
#include "kernels/view.h"

static void insert_by_stride(nt_view *view, uint64_t size, uint64_t stride)
{
    unsigned place = view->rank++;
    for (; place > 0 && view->strides[place - 1] < stride; place--) {
        view->sizes[place] = view->sizes[place - 1];
        view->strides[place] = view->strides[place - 1];
    }
    view->sizes[place] = size;
    view->strides[place] = stride;
}

/* A dimension whose stride is the whole length of the next one only carries that one on. */
static void merge_dimensions(nt_view *view)
{
    unsigned merged = 0;
    for (unsigned dim = 0; dim < view->rank; dim++) {
        uint64_t size = view->sizes[dim], stride = view->strides[dim];
        if (merged > 0 && view->strides[merged - 1] == size * stride)
            size *= view->sizes[--merged];
        view->sizes[merged] = size;
        view->strides[merged++] = stride;
    }
    if (merged > 0 && view->strides[merged - 1] == 1)
        view->run = view->sizes[--merged];

    /* Leave nothing behind, so that equal views have equal arrays. */
    for (; view->rank > merged; view->rank--)
        view->sizes[view->rank - 1] = view->strides[view->rank - 1] = 0;
}

/* The elements of a tensor that is dense and in row-major order, as most are; else 0. */
static uint64_t dense_elements(unsigned rank, const int64_t *sizes, const int64_t *strides)
{
    uint64_t elements = 1;
    for (unsigned dim = rank; dim-- > 0; elements *= (uint64_t)sizes[dim]) {
        if (sizes[dim] <= 0 || (sizes[dim] > 1 && (uint64_t)strides[dim] != elements))
            return 0;
    }
    return elements;
}

nt_view nt_view_of(uint64_t address, nt_format format, unsigned rank, const int64_t *sizes,
                   const int64_t *strides)
{
    uint64_t dense = dense_elements(rank, sizes, strides);
    if (dense)
        return (nt_view){.address = address, .format = format, .run = dense};

    nt_view view = {.address = address, .format = format, .run = 1};
    for (unsigned dim = 0; dim < rank; dim++) {
        if (sizes[dim] <= 0)
            return (nt_view){.address = address, .format = format};
        if (sizes[dim] == 1 || strides[dim] == 0)
            continue;
        uint64_t size = (uint64_t)sizes[dim], stride = (uint64_t)strides[dim];
        if (strides[dim] < 0) {
            stride = 0 - stride;
            view.address -= (size - 1) * stride * nt_format_bytes(format);
        }
        insert_by_stride(&view, size, stride);
    }
    merge_dimensions(&view);
    return view;
}

nt_view nt_view_indirect(uint64_t pointers, uint64_t count, const nt_view *each)
{
    nt_view view = {.address = pointers, .format = each->format};
    if (count == 0 || each->run == 0)
        return view;

    view.indirect = true;
    view.run = each->run;
    view.rank = each->rank + 1;
    view.sizes[0] = count;
    view.strides[0] = nt_view_span(each);
    for (unsigned dim = 0; dim < each->rank; dim++) {
        view.sizes[dim + 1] = each->sizes[dim];
        view.strides[dim + 1] = each->strides[dim];
    }
    return view;
}

uint64_t nt_view_elements(const nt_view *view)
{
    uint64_t elements = view->run;
    for (unsigned dim = 0; dim < view->rank; dim++)
        elements *= view->sizes[dim];
    return elements;
}

uint64_t nt_view_span(const nt_view *view)
{
    uint64_t span = view->run;
    for (unsigned dim = 0; dim < view->rank; dim++)
        span += (view->sizes[dim] - 1) * view->strides[dim];
    return span;
}
