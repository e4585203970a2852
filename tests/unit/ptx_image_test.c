/* How the PTX interpreter reads fatbins, good and bad, and what it finds in a module. */
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "tests/unit/ptx_rig.h"

enum {
    PTX = 1,
    CUBIN = 2
};
enum {
    PLAIN = 0,
    LZ4 = 0x2000,
    ZSTD = 0x8000
};

/* Offsets in a fatbin's header, and in an entry's. */
enum {
    HEADER_BYTES_AT = 6,
    ENTRIES_BYTES_AT = 8,
    FIRST_ENTRY = 16
};
enum {
    ENTRY_BYTES_AT = 4,
    PAYLOAD_BYTES_AT = 8,
    PACKED_BYTES_AT = 16,
    ARCHITECTURE_AT = 28
};
enum {
    FLAGS_AT = 40,
    UNPACKED_BYTES_AT = 56,
    PAYLOAD = 80,
    PAYLOAD_ROOM = 256
};

static const char wanted_text[] = ".version 8.8\n.entry wanted() { ret; }\n";
static const char other_text[] = ".version 8.8\n.entry other() { ret; }\n";

typedef struct {
    _Alignas(8) char bytes[2048];
    size_t size;
} fatbin;

static void put(char *field, uint64_t value, size_t bytes)
{
    memcpy(field, &value, bytes);
}

static size_t pack(char *payload, int packing, const char *text, size_t size)
{
    if (packing == LZ4)
        return LZ4_compress_default(text, payload, (int)size, PAYLOAD_ROOM);
    if (packing == ZSTD)
        return ZSTD_compress(payload, PAYLOAD_ROOM, text, size, 1);
    memcpy(payload, text, size);
    return 0;
}

static void add_entry(fatbin *image, int kind, int architecture, int packing, const char *text)
{
    char *entry = image->bytes + (image->size ? image->size : FIRST_ENTRY);

    put(entry, kind, 2);
    put(entry + ENTRY_BYTES_AT, PAYLOAD, 4);
    put(entry + PAYLOAD_BYTES_AT, PAYLOAD_ROOM, 8);
    put(entry + PACKED_BYTES_AT, pack(entry + PAYLOAD, packing, text, strlen(text)), 4);
    put(entry + ARCHITECTURE_AT, architecture, 4);
    put(entry + FLAGS_AT, packing, 8);
    put(entry + UNPACKED_BYTES_AT, strlen(text), 8);

    image->size = entry + PAYLOAD + PAYLOAD_ROOM - image->bytes;
    put(image->bytes, 0xba55ed50, 4);
    put(image->bytes + HEADER_BYTES_AT, FIRST_ENTRY, 2);
    put(image->bytes + ENTRIES_BYTES_AT, image->size - FIRST_ENTRY, 8);
}

static ptx_status find_wanted(const void *image)
{
    ptx_module *module = ptx_module_open(image, &device_memory);
    ptx_kernel *kernel;
    ptx_status status = ptx_find_kernel(module, "wanted", &kernel);

    ptx_module_close(module);
    return status;
}

TEST(every_packing_is_read_with_or_without_a_wrapper)
{
    static const int packings[] = {PLAIN, LZ4, ZSTD};

    for (size_t i = 0; i < ARRAY_LENGTH(packings); i++) {
        fatbin image = {0};
        uint64_t wrapper[] = {0x1466243b1, (uintptr_t)image.bytes, 0};

        add_entry(&image, PTX, 75, packings[i], wanted_text);
        assert_int_equal(find_wanted(image.bytes), PTX_OK);
        assert_int_equal(find_wanted(wrapper), PTX_OK);
        assert_int_equal(ptx_image_size(image.bytes), image.size);
    }
    assert_int_equal(ptx_image_size(wanted_text), sizeof wanted_text);
}

TEST(the_newest_ptx_that_the_device_takes_is_chosen)
{
    fatbin image = {0};

    add_entry(&image, CUBIN, 120, PLAIN, other_text);
    add_entry(&image, PTX, 121, PLAIN, other_text);
    assert_int_equal(find_wanted(image.bytes), PTX_NO_PTX);
    add_entry(&image, PTX, 75, PLAIN, other_text);
    assert_int_equal(find_wanted(image.bytes), PTX_NOT_FOUND);
    add_entry(&image, PTX, 90, PLAIN, wanted_text);
    add_entry(&image, PTX, 80, PLAIN, other_text);
    assert_int_equal(find_wanted(image.bytes), PTX_OK);
    assert_int_equal(find_wanted("\177ELF"), PTX_NO_PTX);
}

TEST(a_damaged_fatbin_has_no_ptx)
{
    static const struct {
        size_t field;
        uint32_t value;
    } damages[] = {
        {ENTRY_BYTES_AT, 0},       {ENTRY_BYTES_AT, 4096},
        {PAYLOAD_BYTES_AT, 4096},  {PACKED_BYTES_AT, 4096},
        {PACKED_BYTES_AT, 3},      {UNPACKED_BYTES_AT, 3},
        {UNPACKED_BYTES_AT, 4096}, {UNPACKED_BYTES_AT + 4, UINT32_MAX},
        {PAYLOAD, UINT32_MAX},
    };

    for (size_t i = 0; i < 2 * ARRAY_LENGTH(damages); i++) {
        fatbin image = {0};

        add_entry(&image, PTX, 75, i % 2 ? LZ4 : ZSTD, wanted_text);
        put(image.bytes + FIRST_ENTRY + damages[i / 2].field, damages[i / 2].value, 4);
        assert_int_equal(find_wanted(image.bytes), PTX_NO_PTX);
        assert_non_null(strstr(ptx_last_error(), "damaged"));
    }
}

static const char module_text[] =
    ".version 8.8 // a brace in a comment: {\n"
    ".file 1 \"a { in a name\"\n"
    ".global .attribute(.managed) .align 8 .u16 shorts[2][3] = {{1, 2, 3}, {4, 5, 6}};\n"
    ".extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);\n"
    ".visible .entry wanted(.param .u8 flag, .param .u64 .ptr .global .align 1 pointer,\n"
    "                       .param .align 16 .b8 table[4096]) .reqntid 32, 4 {\n"
    "    .shared .align 4 .b8 tile[100]; /* } */\n"
    "    .loc 1 2 3\n"
    "    ret;\n"
    "}\n"
    ".section .debug_str { name: .b8 0 }\n";

TEST(a_module_describes_its_kernels_and_variables)
{
    static const ptx_param params[] = {{0, 1}, {8, 8}, {16, 4096}};
    static const uint16_t shorts[] = {1, 2, 3, 4, 5, 6};
    ptx_module *module = ptx_module_open(module_text, &device_memory);
    ptx_kernel *kernel;
    uint64_t address;
    size_t size;
    ptx_span span;

    assert_int_equal(ptx_find_kernel(module, "wanted", &kernel), PTX_OK);
    const ptx_signature *signature = ptx_kernel_signature(kernel);
    assert_int_equal(signature->param_count, ARRAY_LENGTH(params));
    assert_memory_equal(signature->params, params, sizeof params);
    assert_int_equal(signature->param_bytes, 4112);
    assert_int_equal(signature->static_shared_bytes, 100);
    assert_int_equal(signature->max_threads, 128);

    assert_int_equal(ptx_find_variable(module, "shorts", &address, &size), PTX_OK);
    assert_int_equal(size, sizeof shorts);
    assert_true(device_memory.find(address, &span));
    assert_memory_equal(span.bytes + (address - span.start), shorts, sizeof shorts);

    assert_int_equal(ptx_find_variable(module, "wanted", &address, &size), PTX_NOT_FOUND);
    assert_int_equal(ptx_find_kernel(module, "vprintf", &kernel), PTX_NOT_FOUND);
    ptx_module_close(module);
}

TEST(a_text_cut_short_anywhere_is_refused)
{
    size_t end_of_kernel = strstr(module_text, "}\n.section") - module_text;

    for (size_t length = 0; length <= end_of_kernel; length++) {
        char *text = strndup(module_text, length);
        ptx_status status = find_wanted(text);

        free(text);
        assert_true(status == PTX_UNSUPPORTED || status == PTX_NOT_FOUND);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_packing_is_read_with_or_without_a_wrapper),
        cmocka_unit_test(the_newest_ptx_that_the_device_takes_is_chosen),
        cmocka_unit_test(a_damaged_fatbin_has_no_ptx),
        cmocka_unit_test(a_module_describes_its_kernels_and_variables),
        cmocka_unit_test(a_text_cut_short_anywhere_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
