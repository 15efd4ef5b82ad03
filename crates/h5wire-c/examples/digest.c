// Prints the CRC-32 of a dataset's elements, as zlib.crc32(dataset[...]) does in h5py.
//
//     digest FILE DATASET
//
// DATASET is a path or @ADDRESS. The exit status is 1 for a corrupt file, 2 for wrong usage, no
// such dataset or an I/O error, 3 for a limit, and 4 for a feature that is not supported.

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "h5wire.h"

// The file says how much memory its chunks need, and a file is not to be trusted.
#define MEMORY_LIMIT ((uint64_t)1 << 30)
#define SMALLEST_WINDOW ((uint64_t)1 << 16)

struct crc {
    uint32_t table[256];
    uint32_t value;
};

static void crc_start(struct crc *crc) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 8; bit++) value = value >> 1 ^ (value & 1 ? 0xedb88320u : 0);
        crc->table[byte] = value;
    }
    crc->value = UINT32_MAX;
}

static int crc_add(void *context, const void *data, size_t size) {
    struct crc *crc = context;
    const uint8_t *bytes = data;
    uint32_t value = crc->value;
    for (size_t i = 0; i < size; i++) value = value >> 8 ^ crc->table[(value ^ bytes[i]) & 0xff];
    crc->value = value;
    return 0;
}

static int read_at(void *stream, uint64_t offset, void *buffer, size_t size) {
    // The offset is below the size, which came from ftell.
    if (fseek(stream, (long)offset, SEEK_SET) != 0) return -1;
    return fread(buffer, 1, size, stream) == size ? 0 : -1;
}

static int fail(const char *subject, const char *message, int exit_status) {
    fprintf(stderr, "digest: %s: %s\n", subject, message);
    return exit_status;
}

static int report(const char *subject, const h5wire_error *error) {
    switch (error->status) {
    case H5WIRE_TRUNCATED:
    case H5WIRE_MALFORMED:
    case H5WIRE_CHECKSUM: return fail(subject, error->message, 1);
    case H5WIRE_LIMIT_EXCEEDED:
    case H5WIRE_BUFFER_TOO_SMALL:
    case H5WIRE_WORK_TOO_SMALL: return fail(subject, error->message, 3);
    case H5WIRE_UNSUPPORTED: return fail(subject, error->message, 4);
    default: return fail(subject, error->message, 2);
    }
}

// A window that holds one row of chunks lets each chunk be decoded once.
static uint64_t window_size(const h5wire_info *info) {
    uint64_t elements = 1;
    if (info->work_size > 0 && info->rank > 0 && info->element_count > 0) {
        uint64_t rows = info->chunk_shape[0] < info->shape[0] ? info->chunk_shape[0] : info->shape[0];
        elements = info->element_count / info->shape[0] * rows;
    }
    if (elements > MEMORY_LIMIT / info->datatype.size) return MEMORY_LIMIT;
    uint64_t size = elements * info->datatype.size;
    return size < SMALLEST_WINDOW ? SMALLEST_WINDOW : size;
}

static int digest(const h5wire_file *file, uint64_t dataset, const char *name) {
    h5wire_error error;
    h5wire_info info;
    if (h5wire_dataset_info(file, dataset, &info, &error)) return report(name, &error);

    struct crc crc;
    crc_start(&crc);
    h5wire_request request = {.dataset = dataset, .consume = crc_add, .context = &crc};
    size_t size = (size_t)window_size(&info);
    uint64_t work_size = info.work_size <= MEMORY_LIMIT ? info.work_size : info.least_work_size;
    if (work_size > MEMORY_LIMIT) return fail(name, "a data chunk needs more than 1 GiB", 3);
    request.work_size = (size_t)work_size;
    uint8_t *window = malloc(size + request.work_size);
    if (!window) return fail(name, "out of memory", 3);
    request.work = window + size;

    h5wire_status status = h5wire_read(file, &request, window, size, NULL, &error);
    free(window);
    if (status) return report(name, &error);
    printf("%lu\n", (unsigned long)(crc.value ^ UINT32_MAX));
    return 0;
}

static int digest_in(FILE *stream, const char *path, const char *name) {
    long size = fseek(stream, 0, SEEK_END) == 0 ? ftell(stream) : -1;
    if (size < 0) return fail(path, strerror(errno), 2);

    h5wire_source source = {.size = (uint64_t)size, .read = read_at, .context = stream};
    h5wire_file file;
    h5wire_error error;
    if (h5wire_open(&file, &source, 0, &error)) return report(path, &error);

    h5wire_object object;
    if (name[0] == '@') {
        char *end;
        object.address = strtoull(name + 1, &end, strpbrk(name, "xX") ? 16 : 10);
        while (isspace((unsigned char)*end)) end++;
        if (end == name + 1 || *end) return fail(name, "expected a number behind @", 2);
    } else if (h5wire_find(&file, name, &object, &error)) {
        return report(name, &error);
    }
    return digest(&file, object.address, name);
}

int main(int argc, char **argv) {
    if (argc != 3) return fail("usage", "digest FILE DATASET", 2);
    FILE *stream = fopen(argv[1], "rb");
    if (!stream) return fail(argv[1], strerror(errno), 2);
    int exit_status = digest_in(stream, argv[1], argv[2]);
    fclose(stream);
    return exit_status;
}
