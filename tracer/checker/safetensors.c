#include "tracer/checker/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>

#define HEADER_ALIGNMENT 8

static const char *const dtypes[NT_FORMAT_COUNT] = {
    [NT_NO_FORMAT] = "U8", [NT_FP16] = "F16",         [NT_BF16] = "BF16",        [NT_FP32] = "F32",
    [NT_FP64] = "F64",     [NT_FP8_E4M3] = "F8_E4M3", [NT_FP8_E5M2] = "F8_E5M2", [NT_INT8] = "I8",
    [NT_INT16] = "I16",    [NT_INT32] = "I32",        [NT_INT64] = "I64",        [NT_UINT8] = "U8",
    [NT_BOOL] = "BOOL",
};

uint64_t nt_dense_bytes(const nt_operand *operand)
{
    uint64_t bytes = nt_format_bytes(operand->format);
    for (unsigned i = 0; i < operand->rank; i++)
        bytes *= operand->sizes[i];
    return bytes;
}

/* An argument's name is an identifier, and so needs no escapes. */
static void write_entry(FILE *file, const nt_operand *operand, uint64_t offset)
{
    fprintf(file, "\"%s", operand->arg);
    if (operand->list_position)
        fprintf(file, ".%u", operand->list_position - 1);
    fprintf(file, "\":{\"dtype\":\"%s\",\"shape\":[", dtypes[operand->format]);
    for (unsigned i = 0; i < operand->rank; i++)
        fprintf(file, "%s%" PRId64, i ? "," : "", operand->sizes[i]);
    fprintf(file, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", offset,
            offset + nt_dense_bytes(operand));
}

static void write_header(FILE *file, const nt_operand_list *operands)
{
    uint64_t length = 0, offset = 0;
    fwrite(&length, sizeof length, 1, file);
    for (size_t i = 0; i < operands->count; i++) {
        fputc(i ? ',' : '{', file);
        write_entry(file, operands->items[i], offset);
        offset += nt_dense_bytes(operands->items[i]);
    }
    fputc('}', file);
    fprintf(file, "%*s", (int)(-ftell(file) & (HEADER_ALIGNMENT - 1)), "");

    length = ftell(file) - sizeof length;
    fseek(file, 0, SEEK_SET);
    fwrite(&length, sizeof length, 1, file);
    fseek(file, 0, SEEK_END);
}

/* Writes the part of the tensor that begins at `start` and spans the dimensions from this one on.
 */
static void write_part(FILE *file, const nt_operand *operand, const char *start, unsigned dimension)
{
    int64_t width = nt_format_bytes(operand->format);
    if (dimension == operand->rank) {
        fwrite(start, width, 1, file);
    } else if (dimension + 1 == operand->rank && operand->strides[dimension] == 1) {
        fwrite(start, width, operand->sizes[dimension], file);
    } else {
        for (int64_t i = 0; i < operand->sizes[dimension]; i++)
            write_part(file, operand, start + i * operand->strides[dimension] * width,
                       dimension + 1);
    }
}

static bool write_elements(FILE *file, const nt_operand *operand, nt_fetch *fetch)
{
    nt_view view = nt_operand_view(operand);
    size_t bytes = nt_view_span(&view) * nt_format_bytes(operand->format);
    char *copy = malloc(bytes);
    bool fetched = copy && fetch(copy, operand, view.address, bytes);
    if (fetched)
        write_part(file, operand, copy + (operand->address - view.address), 0);
    free(copy);
    return fetched;
}

bool nt_write_safetensors(FILE *file, const nt_operand_list *operands, nt_fetch *fetch)
{
    write_header(file, operands);
    for (size_t i = 0; i < operands->count; i++) {
        if (!write_elements(file, operands->items[i], fetch))
            return false;
    }
    return !ferror(file);
}
