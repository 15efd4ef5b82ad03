// Calls every function of the library on all that the given files hold.
//
//     walk [--stack] FILE...
//
// It fails on any error that a valid file cannot cause. Each buffer is a block of exactly the size
// that the library asked for, so that valgrind sees a byte too many. With --stack, it prints the
// deepest stack that each function took, which valgrind would object to.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "h5wire.h"

enum { PAINTED_WORDS = 8192, MAX_OBJECTS = 4096, MAX_FUNCTIONS = 32, LARGEST_NAME = 1 << 16 };
// Enough of one object's links or attributes to reach the deepest node of their index.
enum { NAMES_TRIED = 40 };
#define PAINT 0xa5c3e1f7u

static bool measures;
static uintptr_t painted;
static struct { const char *name; size_t depth; } functions[MAX_FUNCTIONS];
static h5wire_error error;
static h5wire_status status;
static const char *file_name;

__attribute__((noinline)) static void paint(void) {
    volatile uint32_t area[PAINTED_WORDS];
    for (size_t i = 0; measures && i < PAINTED_WORDS; i++) area[i] = PAINT;
    painted = (uintptr_t)area;
}

__attribute__((noinline)) static bool note(const char *name) {
    size_t clean = 0, slot = 0;
    while (measures && ((volatile uint32_t *)painted)[clean] == PAINT) clean++;
    while (functions[slot].name && strcmp(functions[slot].name, name)) slot++;
    size_t depth = (PAINTED_WORDS - clean) * sizeof(uint32_t);
    functions[slot].name = name;
    if (depth > functions[slot].depth) functions[slot].depth = depth;
    if (status == H5WIRE_OK) return true;
    if (status == H5WIRE_UNSUPPORTED || status == H5WIRE_BUFFER_TOO_SMALL) return false;
    if (!strcmp(error.code, "value-out-of-range")) return false;
    // Without an operating system, the stack has room for fewer.
    if (!strcmp(error.code, "too-many-filter-parameters")) return false;
    fprintf(stderr, "%s: %s: %s\n", file_name, name, error.message);
    exit(1);
}

#define CALL(function, ...) (paint(), status = function(__VA_ARGS__, &error), note(#function))

// Asks with no buffer, and then with one of the size that is needed. Every byte must be written.
#define FETCH(function, ...)                                                                       \
    do {                                                                                           \
        if (CALL(function, __VA_ARGS__, NULL, 0, NULL) || status != H5WIRE_BUFFER_TOO_SMALL) break; \
        size_t size = (size_t)error.needed;                                                        \
        void *out = allocate(size);                                                                \
        uint64_t written = 0;                                                                      \
        if (CALL(function, __VA_ARGS__, out, size, &written)) look_at(NULL, out, size);            \
        if (status == H5WIRE_BUFFER_TOO_SMALL || (!status && written != size)) exit(1);            \
        free(out);                                                                                 \
    } while (0)

static void *allocate(size_t size) {
    void *block = malloc(size);
    if (!block && size) exit(2);
    return block;
}

// valgrind reports a branch on a byte that was never written.
static int look_at(void *context, const void *data, size_t size) {
    static volatile size_t zeros;
    (void)context;
    for (size_t i = 0; i < size; i++) if (((const uint8_t *)data)[i] == 0) zeros++;
    return 0;
}

static int read_at(void *bytes, uint64_t offset, void *buffer, size_t size) {
    memcpy(buffer, (uint8_t *)bytes + offset, size);
    return offset % H5WIRE_PAGE_SIZE || size > H5WIRE_PAGE_SIZE || (uintptr_t)buffer % 32;
}

// The callbacks only keep what they are shown, so that the stack is the library's.
struct names {
    size_t count;
    char text[NAMES_TRIED][256];
};

static int keep_name(void *context, const char *name) {
    struct names *names = context;
    size_t size = strlen(name) + 1;
    if (names->count < NAMES_TRIED && size <= sizeof names->text[0])
        memcpy(names->text[names->count++], name, size);
    return 0;
}

static int keep_link(void *context, const h5wire_link *link) {
    return link->kind == H5WIRE_LINK_HARD ? keep_name(context, link->name) : 0;
}

static int look_at_message(void *context, const h5wire_message *message) {
    return message->status != H5WIRE_OK || look_at(context, message->body, message->size);
}

static int count_run(void *elements, uint64_t start, uint64_t count) {
    (void)start;
    *(uint64_t *)elements += count;
    return 0;
}

static void read_attribute(const h5wire_file *file, uint64_t object, const char *name) {
    h5wire_info info;
    if (!CALL(h5wire_attribute_info, file, object, name, &info)) return;
    FETCH(h5wire_read_attribute, file, object, name);
    if (info.datatype.is_number)
        FETCH(h5wire_read_attribute_numbers, file, object, name, H5WIRE_DOUBLE);
    if (info.datatype.type_class == H5WIRE_CLASS_STRING)
        FETCH(h5wire_read_attribute_strings, file, object, name);
}

static void read_dataset(const h5wire_file *file, uint64_t dataset) {
    h5wire_info info;
    if (!CALL(h5wire_dataset_info, file, dataset, &info)) return;
    h5wire_axis axes[H5WIRE_MAX_RANK];
    for (uint32_t i = 0; i < info.rank; i++)
        axes[i] = (h5wire_axis){0, info.shape[i] < 100 ? (info.shape[i] + 1) / 2 : 50, 2};
    for (int is_least = 0; is_least < 2; is_least++) {
        h5wire_request request = {.dataset = dataset, .axes = axes, .rank = info.rank};
        request.work_size = (size_t)(is_least ? info.least_work_size : info.work_size);
        request.work = allocate(request.work_size);
        FETCH(h5wire_read, file, &request);
        if (info.datatype.is_number) FETCH(h5wire_read_numbers, file, &request, H5WIRE_DOUBLE);
        free(request.work);
    }
}

static void walk(const h5wire_file *file) {
    static h5wire_object objects[MAX_OBJECTS];
    static struct names names;
    static char buffer[LARGEST_NAME];
    size_t count = CALL(h5wire_find, file, "/", &objects[0]);
    for (size_t next = 0; next < count; next++) {
        uint64_t address = objects[next].address;
        names.count = 0;
        CALL(h5wire_list_attributes, file, address, buffer, sizeof buffer, keep_name, &names);
        for (size_t i = 0; i < names.count; i++) read_attribute(file, address, names.text[i]);
        if (objects[next].kind == H5WIRE_OBJECT_DATASET) read_dataset(file, address);
        if (objects[next].kind != H5WIRE_OBJECT_GROUP) continue;

        names.count = 0;
        CALL(h5wire_list_links, file, address, buffer, sizeof buffer, keep_link, &names);
        for (size_t i = 0; i < names.count && count < MAX_OBJECTS; i++) {
            if (!CALL(h5wire_find_from, file, address, names.text[i], &objects[count])) continue;
            size_t seen = 0;
            while (objects[seen].address != objects[count].address) seen++;
            count += seen == count;
        }
    }
}

static void parse_bytes(void) {
    // The point (5, 7).
    static const uint8_t point[] = {1, 0, 0, 0, 2, 0, 0, 0, 2, 2, 0, 0, 0, 1, 0, 5, 0, 7, 0};
    // A version 1 header with one message, the datatype of an array of three bytes.
    static const uint8_t header[] = {
        1, 0, 1, 0, 1, 0, 0, 0, 40, 0, 0, 0, 0, 0, 0, 0, 3, 0, 32, 0, 0, 0, 0, 0,
        0x3a, 0, 0, 0, 3, 0, 0, 0, 1, 3, 0, 0, 0, 0x10, 0, 0, 0, 1, 0, 0, 0, 0, 0, 8, 0,
        0, 0, 0, 0, 0, 0, 0};
    h5wire_selection selection;
    uint64_t shape[] = {8, 8}, elements = 0;
    file_name = "bytes";
    CALL(h5wire_parse_selection, point, sizeof point, &selection);
    CALL(h5wire_selection_runs, point, sizeof point, shape, 2, count_run, &elements);
    if (selection.high[1] != 7 || elements != 1) exit(1);
    CALL(h5wire_parse_header, header, sizeof header, NULL, NULL, look_at_message, NULL);
    CALL(h5wire_parse_continuation, header, 16, header + 16, 40, NULL, look_at_message, NULL);
}

static void walk_file(void) {
    FILE *stream = fopen(file_name, "rb");
    if (!stream || fseek(stream, 0, SEEK_END)) exit(2);
    size_t size = (size_t)ftell(stream);
    void *bytes = allocate(size);
    rewind(stream);
    if (fread(bytes, 1, size, stream) != size || fclose(stream)) exit(2);

    h5wire_file *file = allocate(sizeof *file);
    h5wire_source source = {size, read_at, bytes};
    if (CALL(h5wire_open, file, &source, H5WIRE_SINGLE_PAGES)) walk(file);
    if (CALL(h5wire_open_bytes, file, bytes, size, 0)) walk(file);
    free(file);
    free(bytes);
}

int main(int argc, char **argv) {
    measures = argc > 1 && !strcmp(argv[1], "--stack");
    for (int i = 1 + measures; i < argc; i++) {
        file_name = argv[i];
        walk_file();
    }
    parse_bytes();
    for (size_t i = 0; measures && functions[i].name; i++)
        printf("%s %lu\n", functions[i].name, (unsigned long)functions[i].depth);
    return 0;
}
