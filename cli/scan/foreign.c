/* Recognises the files that people take for safetensors. */
#include "cli/scan/foreign.h"

#include "cli/text.h"

#include <string.h>

#define CONVERT "Load it, and save its tensors with safetensors.torch.save_file()"

static const struct {
    const char *magic, *kind;
} kinds[] = {
    {"version https://git-lfs", "it is a Git LFS pointer. Fetch the file with `git lfs pull`"},
    {"PK\x03\x04", "it is a zip archive, as torch.save() and numpy.savez() write. " CONVERT},
    {"\x80\x02", "it is a pickle, as older versions of torch.save() write. " CONVERT},
    {"\x80\x04", "it is a pickle. " CONVERT},
    {"\x80\x05", "it is a pickle. " CONVERT},
    {"\x93NUMPY", "it is a NumPy array. " CONVERT},
    {"\x89HDF", "it is HDF5. " CONVERT},
    {"GGUF", "it is GGUF. Scan the checkpoint that it was made from"},
    {"\x1f\x8b", "it is compressed with gzip. Unpack it first"},
    {"<", "it is HTML or XML, perhaps the error page of a download. Fetch it again"},
    {"{", "it is JSON. Give the checkpoint's folder, or its *.safetensors.index.json"},
};

const char *foreign_kind(const char start[FOREIGN_START_BYTES], uint64_t size)
{
    static const char zeros[FOREIGN_START_BYTES];
    if (size == 0)
        return "it is empty. The save may have failed: use an earlier checkpoint";
    if (memcmp(start, zeros, sizeof zeros) == 0)
        return "it begins with zeros. The save may have failed: use an earlier checkpoint";
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (memcmp(start, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return kinds[i].kind;
    }
    return "it does not begin with a header's length and JSON. No other format can be scanned";
}
