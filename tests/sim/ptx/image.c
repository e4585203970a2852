/* Finds the PTX text in a program's image.
 *
 * The fatbin layout is observed, not documented, so whatever does not fit it counts as no PTX. */
#include "tests/sim/ptx/image.h"

#include <elf.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

#include "tests/sim/ptx/error.h"

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define FATBIN_MAGIC  "\x50\xed\x55\xba"

enum {
    DEVICE_ARCHITECTURE = 120,
    KIND_PTX = 1,
    PACKED_WITH_LZ4 = 0x2000,
    PACKED_WITH_ZSTD = 0x8000,
    LONGEST_TEXT = 1 << 30,
};

typedef struct {
    uint32_t magic, version;
    const void *fatbin;
} fatbin_wrapper;

typedef struct __attribute__((packed)) {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t entries_bytes;
} fatbin_header;

typedef struct __attribute__((packed)) {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t payload_bytes; /* with padding */
    uint32_t packed_bytes, options_offset;
    uint16_t isa_minor, isa_major;
    uint32_t architecture, name_offset, name_bytes;
    uint64_t flags, reserved, unpacked_bytes;
} fatbin_entry;

/* Stops at the first difference, since an image may be a text shorter than the magic. */
static bool has_magic(const void *image, const char *magic)
{
    return strncmp(image, magic, strlen(magic)) == 0;
}

static const void *unwrap(const void *image)
{
    return has_magic(image, WRAPPER_MAGIC) ? ((const fatbin_wrapper *)image)->fatbin : image;
}

static bool entry_fits(const fatbin_entry *entry, uint64_t room)
{
    return room >= sizeof *entry && entry->header_bytes >= sizeof *entry &&
           entry->header_bytes <= room && entry->payload_bytes <= room - entry->header_bytes;
}

static const fatbin_entry *newest_ptx(const fatbin_header *fatbin)
{
    const char *entries = (const char *)fatbin + fatbin->header_bytes;
    const fatbin_entry *newest = NULL;

    for (uint64_t at = 0; at < fatbin->entries_bytes;) {
        const fatbin_entry *entry = (const fatbin_entry *)(entries + at);

        if (!entry_fits(entry, fatbin->entries_bytes - at))
            ptx_fail(PTX_NO_PTX, "the fatbin is damaged: an entry overruns it");
        if (entry->kind == KIND_PTX && entry->architecture <= DEVICE_ARCHITECTURE &&
            (!newest || entry->architecture > newest->architecture))
            newest = entry;
        at += entry->header_bytes + entry->payload_bytes;
    }
    if (!newest)
        ptx_fail(PTX_NO_PTX, "the fatbin has no PTX for compute_%d or older: build it with some",
                 DEVICE_ARCHITECTURE);
    return newest;
}

static bool unpack(const fatbin_entry *entry, const char *payload, char *text)
{
    size_t bytes = entry->unpacked_bytes;

    if (entry->flags & PACKED_WITH_ZSTD)
        return ZSTD_decompress(text, bytes, payload, entry->packed_bytes) == bytes;
    return LZ4_decompress_safe(payload, text, (int)entry->packed_bytes, (int)bytes) == (int)bytes;
}

static const char *entry_text(const fatbin_entry *entry, arena *owner)
{
    const char *payload = (const char *)entry + entry->header_bytes;

    if (!(entry->flags & (PACKED_WITH_LZ4 | PACKED_WITH_ZSTD)))
        return memcpy(arena_allocate(owner, entry->payload_bytes + 1), payload,
                      entry->payload_bytes);
    if (entry->packed_bytes > entry->payload_bytes || entry->unpacked_bytes > LONGEST_TEXT)
        ptx_fail(PTX_NO_PTX, "the fatbin is damaged: its PTX has an impossible size");

    char *text = arena_allocate(owner, entry->unpacked_bytes + 1);
    if (!unpack(entry, payload, text))
        ptx_fail(PTX_NO_PTX, "the fatbin is damaged: its PTX does not unpack");
    return text;
}

const char *image_text(const void *image, arena *owner)
{
    image = unwrap(image);
    if (has_magic(image, ELFMAG))
        ptx_fail(PTX_NO_PTX, "the image is a cubin, and only PTX can be simulated");
    return has_magic(image, FATBIN_MAGIC) ? entry_text(newest_ptx(image), owner) : image;
}

/* A cubin ends with its section headers or its program headers. */
static size_t cubin_size(const void *image)
{
    Elf64_Ehdr elf;

    memcpy(&elf, image, sizeof elf);
    size_t sections_end = elf.e_shoff + (size_t)elf.e_shnum * elf.e_shentsize;
    size_t segments_end = elf.e_phoff + (size_t)elf.e_phnum * elf.e_phentsize;
    return sections_end > segments_end ? sections_end : segments_end;
}

size_t ptx_image_size(const void *image)
{
    const fatbin_header *fatbin = image;

    if (has_magic(image, WRAPPER_MAGIC))
        return sizeof(fatbin_wrapper);
    if (has_magic(image, FATBIN_MAGIC))
        return fatbin->header_bytes + fatbin->entries_bytes;
    return has_magic(image, ELFMAG) ? cubin_size(image) : strlen(image) + 1;
}
