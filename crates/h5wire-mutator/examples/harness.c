// A harness for libFuzzer and AFL++, over h5wire's C library. Put your own reader in its place:
// it needs nothing from the mutator, which the engine finds by itself. See docs/fuzzing.md.

#include <stdlib.h>

#include "h5wire.h"

// Links can form loops, and a small file can declare a huge dataset.
enum { MAX_OBJECTS = 64, MAX_SIDE = 16, MAX_BYTES = 1 << 20 };

struct walk {
    h5wire_file file;
    uint64_t objects[MAX_OBJECTS];
    size_t count;
    uint64_t current;
};

static char names[1 << 10];
static uint8_t values[1 << 16];

static int add_link(void *context, const h5wire_link *link) {
    struct walk *walk = context;
    if (link->kind == H5WIRE_LINK_HARD) walk->objects[walk->count++] = link->address;
    return walk->count == MAX_OBJECTS;
}

static int read_attribute(void *context, const char *name) {
    struct walk *walk = context;
    h5wire_info info;
    if (h5wire_attribute_info(&walk->file, walk->current, name, &info, NULL)) return 1;
    if (info.datatype.type_class == H5WIRE_CLASS_STRING)
        return h5wire_read_attribute_strings(&walk->file, walk->current, name, (char *)values,
                                             sizeof values, NULL, NULL);
    return h5wire_read_attribute(&walk->file, walk->current, name, values, sizeof values, NULL, NULL);
}

static void read_dataset(const h5wire_file *file, uint64_t dataset) {
    h5wire_info info;
    if (h5wire_dataset_info(file, dataset, &info, NULL) || info.work_size > MAX_BYTES) return;
    h5wire_axis axes[H5WIRE_MAX_RANK];
    for (uint32_t i = 0; i < info.rank; i++)
        axes[i] = (h5wire_axis){0, info.shape[i] < MAX_SIDE ? info.shape[i] : MAX_SIDE, 1};
    h5wire_request request = {.dataset = dataset, .axes = axes, .rank = info.rank};
    request.work_size = (size_t)info.work_size;
    request.work = malloc(request.work_size);
    if (!h5wire_read(file, &request, values, sizeof values, NULL, NULL) && info.datatype.is_number)
        h5wire_read_numbers(file, &request, H5WIRE_DOUBLE, values, sizeof values, NULL, NULL);
    free(request.work);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct walk walk = {.count = 0};
    h5wire_object root;
    if (h5wire_open_bytes(&walk.file, data, size, 0, NULL)) return 0;
    if (h5wire_find(&walk.file, "/", &root, NULL)) return 0;
    walk.objects[walk.count++] = root.address;
    for (size_t i = 0; i < walk.count; i++) {
        walk.current = walk.objects[i];
        h5wire_list_attributes(&walk.file, walk.current, names, sizeof names, read_attribute, &walk, NULL);
        read_dataset(&walk.file, walk.current);
        if (walk.count < MAX_OBJECTS)
            h5wire_list_links(&walk.file, walk.current, names, sizeof names, add_link, &walk, NULL);
    }
    return 0;
}
