/* Reads the header of a safetensors file: a length, JSON of that length, then the tensors' bytes.
 */
#include "cli/scan/safetensors.h"

#include "cli/scan/foreign.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LENGTH_BYTES      8
#define MOST_HEADER_BYTES 100000000 /* the format's own limit */
#define GREATEST_EXACT    0x1p53    /* cJSON holds numbers as doubles */
#define COPY_AGAIN        "Copy it again, or use an earlier checkpoint"

static const struct dtype dtypes[] = {
    {"F16", 16, NT_FP16, 0},
    {"BF16", 16, NT_BF16, 0},
    {"F32", 32, NT_FP32, 0},
    {"F64", 64, NT_FP64, 0},
    {"C64", 64, NT_FP32, 0},
    {"F8_E4M3", 8, NT_FP8_E4M3, 0},
    {"F8_E5M2", 8, NT_FP8_E5M2, 0},
    {"F8_E4M3FNUZ", 8, NT_NO_FORMAT, 0x80},
    {"F8_E5M2FNUZ", 8, NT_NO_FORMAT, 0x80},
    {"F8_E8M0", 8, NT_NO_FORMAT, 0xff},
    {.name = "F4", .bits = 4},
    {.name = "F6_E2M3", .bits = 6},
    {.name = "F6_E3M2", .bits = 6},
    {.name = "BOOL", .bits = 8},
    {.name = "I8", .bits = 8},
    {.name = "U8", .bits = 8},
    {.name = "I16", .bits = 16},
    {.name = "U16", .bits = 16},
    {.name = "I32", .bits = 32},
    {.name = "U32", .bits = 32},
    {.name = "I64", .bits = 64},
    {.name = "U64", .bits = 64},
};

static const struct dtype *dtype_named(const char *name)
{
    for (size_t i = 0; i < NT_COUNT(dtypes); i++) {
        if (strcmp(dtypes[i].name, name) == 0)
            return &dtypes[i];
    }
    return NULL;
}

bool safetensors_read(int descriptor, const char *path, uint64_t offset, void *bytes, size_t size,
                      nt_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            return nt_fail(error, "%s shrank while it was read. Scan it once it is saved", path);
        if (count < 0 && errno != EINTR)
            return nt_fail(error, "cannot read %s: %s", path, strerror(errno));
        done += MAX(count, 0);
    }
    return true;
}

static bool read_counts(const cJSON *list, nt_integers *counts)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, list)
    {
        double value = cJSON_GetNumberValue(item);
        if (!(value >= 0 && value <= GREATEST_EXACT && value == floor(value)))
            return false;
        NT_APPEND(*counts, (uint64_t)value);
    }
    return cJSON_IsArray(list);
}

static bool read_offsets(const cJSON *entry, uint64_t data, struct tensor *tensor)
{
    nt_integers offsets = {0};
    bool sound = read_counts(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), &offsets) &&
                 offsets.count == 2 && offsets.items[0] <= offsets.items[1];
    if (sound) {
        tensor->begin = data + offsets.items[0];
        tensor->end = data + offsets.items[1];
    }
    free(offsets.items);
    return sound;
}

static bool shape_fills_bytes(const struct tensor *tensor)
{
    uint64_t bits = tensor->dtype->bits;
    for (size_t i = 0; i < tensor->shape.count; i++) {
        if (__builtin_mul_overflow(bits, tensor->shape.items[i], &bits))
            return false;
    }
    return bits == (tensor->end - tensor->begin) * CHAR_BIT;
}

static bool fail_damaged(const struct tensor *tensor, const char *fault, nt_error *error)
{
    return nt_fail(error, "%s has a damaged header: tensor '%s' %s. " COPY_AGAIN, tensor->file,
                   tensor->name, fault);
}

static bool read_entry(const cJSON *entry, uint64_t data, struct tensor *tensor, nt_error *error)
{
    const char *dtype = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
    if (!dtype || !read_counts(cJSON_GetObjectItemCaseSensitive(entry, "shape"), &tensor->shape) ||
        !read_offsets(entry, data, tensor))
        return fail_damaged(tensor, "lacks a sound dtype, shape or data_offsets", error);

    tensor->dtype = dtype_named(dtype);
    if (!tensor->dtype)
        return nt_fail(error,
                       "%s: tensor '%s' has the dtype '%s', which nantrace does not know. Save a "
                       "copy in a wider one",
                       tensor->file, tensor->name, dtype);
    return shape_fills_bytes(tensor) ||
           fail_damaged(tensor, "has a shape that does not match its bytes", error);
}

static int compare_places(const void *left, const void *right)
{
    const struct tensor *a = left, *b = right;
    return a->begin != b->begin ? NT_ORDER(a->begin, b->begin) : NT_ORDER(a->end, b->end);
}

static bool fail_truncated(const char *path, uint64_t size, uint64_t needed, nt_error *error)
{
    return nt_fail(error,
                   "%s is cut short: it has %s bytes, and its header calls for %s. If it is not "
                   "still being saved, copy it again or use an earlier checkpoint",
                   path, nt_say_count(size).text, nt_say_count(needed).text);
}

static bool check_layout(const char *path, tensor_list *tensors, uint64_t data, uint64_t size,
                         nt_error *error)
{
    NT_SORT(*tensors, compare_places);
    uint64_t end = data;
    for (size_t i = 0; i < tensors->count; i++) {
        if (tensors->items[i].begin != end)
            return fail_damaged(&tensors->items[i], "does not begin where the one before ends",
                                error);
        end = tensors->items[i].end;
    }
    if (end > size)
        return fail_truncated(path, size, end, error);
    return end == size || nt_fail(error, "%s has %s after its last tensor. " COPY_AGAIN, path,
                                  nt_say_counted(size - end, "stray byte").text);
}

static bool read_entries(const cJSON *header, const char *path, uint64_t data, tensor_list *tensors,
                         nt_error *error)
{
    const cJSON *entry;
    cJSON_ArrayForEach(entry, header)
    {
        if (strcmp(entry->string, "__metadata__") == 0)
            continue;
        struct tensor tensor = {.name = xstrdup(entry->string), .file = path};
        bool sound = read_entry(entry, data, &tensor, error);
        NT_APPEND(*tensors, tensor);
        if (!sound)
            return false;
    }
    return true;
}

/* Sets `length` to that of the JSON, once the file's first bytes look right. */
static bool read_length(int descriptor, const char *path, uint64_t size, uint64_t *length,
                        nt_error *error)
{
    char start[FOREIGN_START_BYTES] = {0};
    if (!safetensors_read(descriptor, path, 0, start, MIN(size, sizeof start), error))
        return false;
    memcpy(length, start, LENGTH_BYTES);

    bool plausible = *length > 0 && *length <= MOST_HEADER_BYTES &&
                     (size <= LENGTH_BYTES || start[LENGTH_BYTES] == '{');
    if (!plausible)
        return nt_fail(error, "%s is not a safetensors file: %s", path, foreign_kind(start, size));
    return LENGTH_BYTES + *length <= size ||
           fail_truncated(path, size, LENGTH_BYTES + *length, error);
}

static cJSON *read_json(int descriptor, const char *path, uint64_t length, nt_error *error)
{
    char *text = xcalloc(length + 1, 1);
    cJSON *header = NULL;
    if (safetensors_read(descriptor, path, LENGTH_BYTES, text, length, error)) {
        header = cJSON_ParseWithOpts(text, NULL, true);
        if (!header)
            nt_fail(error, "%s has a damaged header: it is not valid JSON. " COPY_AGAIN, path);
    }
    free(text);
    return header;
}

bool safetensors_read_header(int descriptor, const char *path, tensor_list *tensors,
                             nt_error *error)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return nt_fail(error, "%s is not a regular file. Save the checkpoint to one", path);

    uint64_t length;
    if (!read_length(descriptor, path, file.st_size, &length, error))
        return false;
    cJSON *header = read_json(descriptor, path, length, error);
    uint64_t data = LENGTH_BYTES + length;
    bool sound = header && read_entries(header, path, data, tensors, error) &&
                 check_layout(path, tensors, data, file.st_size, error);
    cJSON_Delete(header);
    return sound;
}

void tensors_free(tensor_list *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        free(tensors->items[i].name);
        free(tensors->items[i].shape.items);
        free(tensors->items[i].scan.first_bad.items);
    }
    free(tensors->items);
}
