/* Seeded views and contents. What they hold is for the reference scan to say. */
#include "tests/kernels/samples.h"

#include "kernels/bits.h"
#include "tests/kernels/reference.h"

static const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;
static uint64_t random_state;

void seed_random(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

uint64_t random_below(uint64_t bound)
{
    return bound ? random_bits() % bound : 0;
}

nt_format random_format(void)
{
    nt_format format = 1 + random_below(NT_FORMAT_COUNT - 1);
    return nt_format_is_float(format) || random_below(3) == 0 ? format : random_format();
}

/* From 1 to `most`, with each power of two about as likely as the next. */
static uint64_t random_size(uint64_t most)
{
    uint64_t bound = most >> random_below((uint64_t)nt_highest_bit(most) + 1);
    return bound - random_below(bound / 2 + 1);
}

/* A stride for a dimension of things `extent` long: apart, aligned alike, or overlapping. */
static uint64_t random_stride(uint64_t extent)
{
    switch (random_below(8)) {
    case 0:
        return 1 + random_below(extent);
    case 1:
    case 2:
        return (extent / 16 + 1) * 16;
    default:
        return extent + 1 + random_below(9);
    }
}

nt_view random_view(nt_format format, unsigned most_rank, uint64_t most_elements)
{
    int64_t sizes[NT_MAX_RANK] = {(int64_t)random_size(most_elements)}, strides[NT_MAX_RANK] = {1};
    uint64_t extent = (uint64_t)sizes[0], room = most_elements / extent;
    unsigned rank = 1 + (unsigned)random_below(most_rank + 1);
    for (unsigned dim = 1; dim < rank && room > 1; dim++) {
        uint64_t size = dim + 1 < rank ? 2 + random_below(2) : random_size(room);
        uint64_t stride = random_stride(extent);
        sizes[dim] = (int64_t)size;
        strides[dim] = (int64_t)stride;
        extent += (size - 1) * stride;
        room /= size;
    }
    for (unsigned dim = 0; dim < rank; dim++)
        sizes[dim] += sizes[dim] == 0;
    return nt_view_of(0, format, rank, sizes, strides);
}

nt_view flat_view(uint64_t address, nt_format format, uint64_t elements)
{
    return (nt_view){.address = address, .format = format, .run = elements};
}

size_t span_bytes(const nt_view *view)
{
    return nt_view_span(view) * nt_format_bytes(view->format);
}

uint64_t edge_bits(nt_format format, unsigned index)
{
    nt_layout layout = layouts[format];
    uint64_t sign = nt_sign_bit(layout);
    uint64_t borders[] = {0, nt_normal_magnitude(layout), nt_limit_magnitude(layout), sign / 2};
    uint64_t magnitude = (borders[index / 2 % 4] + index / 8 - 1) & (sign - 1);
    return magnitude | (index % 2 ? sign : 0);
}

uint64_t non_finite_bits(nt_format format, nt_kind kind)
{
    uint64_t sign = nt_sign_bit(layouts[format]);
    if (kind == NT_NAN)
        return sign - 1;
    return (nt_limit_magnitude(layouts[format]) + 1) | (kind == NT_NEG_INF ? sign : 0);
}

void put_element(uint8_t *bytes, nt_format format, uint64_t offset, uint64_t bits)
{
    memcpy(bytes + offset * layouts[format].bytes, &bits, layouts[format].bytes);
}

static uint64_t random_element(nt_format format, content kind)
{
    nt_layout layout = layouts[format];
    uint64_t sign = random_bits() & nt_sign_bit(layout);
    uint64_t clean = 1 + random_below(nt_limit_magnitude(layout) - 1);
    switch (kind) {
    case CLEAN:
        return sign | clean;
    case POSITIVE:
        return clean;
    case NEGATIVE:
        return nt_sign_bit(layout) | clean;
    case HALF_TINY:
        return sign | (random_below(2) ? clean : random_below(3));
    case FEW_EDGES:
        return random_below(200) ? sign | clean : edge_bits(format, random_below(EDGE_COUNT));
    case HALF_MASKED:
        return random_below(2) ? sign | clean : non_finite_bits(format, NT_NEG_INF);
    case NOTHING_FINITE:
        return non_finite_bits(format, random_below(NT_KIND_COUNT));
    default:
        return random_bits();
    }
}

void fill_view(uint8_t *bytes, const nt_view *view, content kind)
{
    memset(bytes, POISON, span_bytes(view));
    for (uint64_t index = nt_view_elements(view); index-- > 0;) {
        uint64_t bits = random_element(view->format, kind);
        put_element(bytes, view->format, reference_offset(view, index), bits);
    }
}
