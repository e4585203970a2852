/* The layout of a fatbin is not documented. Whatever does not fit what is known of it has no PTX.
 */
#include "tracer/sources/image.h"

#include <elf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/loader.h"

#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
#define FATBIN_MAGIC  "\x50\xed\x55\xba"

enum {
    KIND_PTX = 1,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    MAX_TEXT_BYTES = 1 << 28,
};

typedef struct __attribute__((packed)) {
    char magic[4];
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin;

typedef struct __attribute__((packed)) {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
    uint32_t packed_bytes;
    char unused[8];
    uint32_t architecture;
    char also_unused[8];
    uint64_t flags, reserved, text_bytes;
} member;

static bool begins_with(const void *image, const char *magic)
{
    return strncmp(image, magic, strlen(magic)) == 0;
}

/* What nvcc registers is a magic number, a version and the fatbin's address. */
const void *nt_image_unwrap(const void *image)
{
    if (begins_with(image, WRAPPER_MAGIC))
        memcpy(&image, (const char *)image + 2 * sizeof(uint32_t), sizeof image);
    return image;
}

bool nt_image_is_constant(const void *image)
{
    struct dl_phdr_info object;
    if (!nt_loader_object_at(image, &object))
        return false;
    for (int i = 0; i < object.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object.dlpi_phdr[i];
        ElfW(Addr) offset = (ElfW(Addr))image - object.dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
            return !(segment->p_flags & PF_W);
    }
    return false;
}

static const member *newest_ptx(const fatbin *image)
{
    const member *newest = NULL;
    const char *at = (const char *)image + image->header_bytes;
    for (uint64_t left = image->body_bytes; left >= sizeof(member);) {
        const member *each = (const member *)at;
        if (each->header_bytes < sizeof *each || each->header_bytes > left ||
            each->body_bytes > left - each->header_bytes)
            return NULL;
        if (each->kind == KIND_PTX && (!newest || each->architecture > newest->architecture))
            newest = each;
        at += each->header_bytes + each->body_bytes;
        left -= each->header_bytes + each->body_bytes;
    }
    return newest;
}

void *nt_image_copy(const void *image)
{
    if (begins_with(image, ELFMAG))
        return NULL;
    if (!begins_with(image, FATBIN_MAGIC))
        return strdup(image);
    const member *ptx = newest_ptx(image);
    size_t bytes = ptx ? ptx->header_bytes + ptx->body_bytes : 0;
    fatbin *copy = ptx ? malloc(sizeof *copy + bytes) : NULL;
    if (copy) {
        *copy = (fatbin){FATBIN_MAGIC, .header_bytes = sizeof *copy, .body_bytes = bytes};
        memcpy(copy + 1, ptx, bytes);
    }
    return copy;
}

/* Every Debian and Ubuntu has both libraries. They are not linked, lest they meet the program's. */
static void *function_of(const char *soname, const char *name)
{
    void *library = nt_loader_private(soname);
    return library ? nt_loader_symbol(library, name) : NULL;
}

static bool unpack(const member *ptx, const char *packed, char *text)
{
    if (ptx->flags & FLAG_ZSTD) {
        size_t (*zstd)(void *, size_t, const void *, size_t) =
            function_of("libzstd.so.1", "ZSTD_decompress");
        return zstd && zstd(text, ptx->text_bytes, packed, ptx->packed_bytes) == ptx->text_bytes;
    }
    int (*lz4)(const char *, char *, int, int) = function_of("liblz4.so.1", "LZ4_decompress_safe");
    int bytes = (int)ptx->text_bytes;
    return lz4 && lz4(packed, text, (int)ptx->packed_bytes, bytes) == bytes;
}

static char *text_of(const member *ptx)
{
    const char *body = (const char *)ptx + ptx->header_bytes;
    if (!(ptx->flags & (FLAG_LZ4 | FLAG_ZSTD)))
        return strndup(body, ptx->body_bytes);
    if (ptx->packed_bytes > ptx->body_bytes || ptx->text_bytes > MAX_TEXT_BYTES)
        return NULL;
    char *text = calloc(ptx->text_bytes + 1, 1);
    if (text && unpack(ptx, body, text))
        return text;
    free(text);
    return NULL;
}

char *nt_image_ptx(const void *image)
{
    if (!begins_with(image, FATBIN_MAGIC))
        return nt_image_copy(image);
    const member *ptx = newest_ptx(image);
    return ptx ? text_of(ptx) : NULL;
}
