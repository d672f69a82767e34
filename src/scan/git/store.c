/* Opening a store lists the objects, indexes them by id, and links each delta to its base. It
 * inflates nothing but the header of each loose object. */
#include "scan/git/store.h"

#include "lib/file.h"
#include "lib/path.h"
#include "scan/git/reader.h"

#include <endian.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { PACK_HEADER_SIZE = 12, INDEX_HEADER_SIZE = 8 + 256 * 4, ALTERNATES_MAX = 64 };

#define DAMAGED "is damaged; `git fsck` says more"

const char *const git_type_names[] = {"object", "commit", "tree", "blob", "tag"};

static bool is_hex(const char *text, size_t length)
{
    return strlen(text) == length && strspn(text, "0123456789abcdef") == length;
}

static bool is_loose_name(const char *name)
{
    return is_hex(name, 2 * GIT_SHA1_SIZE - 2) || is_hex(name, 2 * GIT_SHA256_SIZE - 2);
}

static bool is_store_file(const char *below)
{
    const char *name = path_name(below);
    const char *extension = strrchr(name, '.') ?: "";
    if (name == below + strlen("00/"))
        return strspn(below, "0123456789abcdef") == 2 && is_loose_name(name);
    if (name == text_after(below, "pack/"))
        return text_among(extension, ".pack .idx .rev .bitmap .mtimes") ||
               text_equal(name, "multi-pack-index");
    if (name == text_after(below, "pack/multi-pack-index.d/"))
        return text_among(extension, ".midx .rev .bitmap");
    if (name == text_after(below, "info/commit-graphs/"))
        return text_equal(extension, ".graph");
    return text_among(below, "info/commit-graph info/alternates");
}

const char *git_directory_of_file(struct arena *arena, const char *path)
{
    static const char objects[] = "/objects/";
    for (const char *at = path; (at = strstr(at, objects)); at++) {
        if (!is_store_file(at + strlen(objects)))
            continue;
        int length = (int)(at - path);
        if (faccessat(AT_FDCWD, arena_printf(arena, "%.*s/HEAD", length, path), F_OK, 0) == 0)
            return arena_printf(arena, "%.*s/objects", length, path);
    }
    return NULL;
}

struct strings git_with_alternates(struct arena *arena, const char *directory)
{
    struct strings all = {0};
    strings_add(arena, &all, path_resolve(arena, directory));
    for (size_t i = 0; i < all.count; i++) {
        const char *borrower = all.items[i];
        const char *file = path_join(arena, borrower, "info/alternates");
        const char *text = path_is_file(file) ? file_text(arena, file) : NULL;
        struct strings lines = strings_split(arena, text ?: "", "\n");
        list_each (line, &lines)
            if (**line != '#' && all.count <= ALTERNATES_MAX)
                strings_add_new(arena, &all,
                                path_resolve(arena, path_clean(arena, borrower, *line)));
    }
    return all;
}

const char *git_object_name(const struct git_object *object, git_hex into)
{
    return sodium_bin2hex(into, sizeof(git_hex), object->id, object->id_size);
}

bool git_id_parse(const char *digits, size_t size, uint8_t *id)
{
    return sodium_hex2bin(id, size, digits, 2 * size, NULL, NULL, NULL) == 0;
}

static void note_problem(struct git_store *store, const char *path, const char *format, ...)
    PRINTF_LIKE(3);

static void note_problem(struct git_store *store, const char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *reason = arena_vprintf(&store->arena, format, args);
    va_end(args);
    *list_push(&store->arena, &store->problems) =
        (struct git_problem){arena_strdup(&store->arena, path), reason};
}

static bool make_room(struct git_store *store, const char *path, uint64_t more)
{
    if (store->count + more > GIT_OBJECTS_MAX) {
        note_problem(store, path,
                     "the repository has more than %d objects; give the agent a shallow clone",
                     GIT_OBJECTS_MAX);
        return false;
    }
    if (store->count + more > store->capacity) {
        store->capacity = (uint32_t)(store->count + more + store->count / 4);
        store->objects = must_realloc(store->objects, store->capacity * sizeof *store->objects);
    }
    return true;
}

static struct strings list_directory(struct git_store *store, struct arena *arena, const char *path)
{
    struct strings names = {0};
    scoped_dir dir = opendir(path);
    if (dir) {
        const struct dirent *entry;
        for (errno = 0; (entry = readdir(dir)); errno = 0)
            strings_add(arena, &names, arena_strdup(arena, entry->d_name));
    }
    if (errno == EACCES)
        note_problem(store, path, "may not be read; if it lies outside the scan, name it too");
    else if (errno)
        note_problem(store, path, "cannot be listed: %m");
    strings_sort(&names);
    return names;
}

static bool map_file(struct git_store *store, const char *path, struct git_bytes *bytes)
{
    struct stat status;
    scoped_fd fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0) {
        note_problem(store, path, "cannot be opened: %m");
        return false;
    }
    size_t size = (size_t)status.st_size;
    if (!S_ISREG(status.st_mode) || size < PACK_HEADER_SIZE + GIT_SHA1_SIZE) {
        note_problem(store, path, DAMAGED);
        return false;
    }
    uint8_t *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED) {
        note_problem(store, path, "cannot be mapped: %m");
        return false;
    }
    *list_push(&store->arena, &store->mappings) = (struct git_mapping){start, size};
    *bytes = (struct git_bytes){start, start + size};
    return true;
}

static uint32_t number_at(const uint8_t *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

/* A pack's index, of version 2. */
struct pack_index {
    size_t count, id_size;
    const uint8_t *ids, *offsets, *large_offsets, *end;
};

/* An index ends with its pack's checksum and then its own. Finding the first there shows that the
 * two belong together, that the pack is not cut short, and which hash the repository uses. */
static bool parse_index(struct git_bytes file, struct git_bytes pack, size_t id_size,
                        struct pack_index *index)
{
    size_t size = (size_t)(file.end - file.start);
    size_t count = number_at(pack.start + 8);
    if (memcmp(pack.start, "PACK", 4) != 0 || memcmp(file.start, "\377tOc\0\0\0\2", 8) != 0 ||
        (size_t)(pack.end - pack.start) < PACK_HEADER_SIZE + id_size ||
        size < INDEX_HEADER_SIZE + count * (id_size + 8) + 2 * id_size ||
        number_at(file.start + INDEX_HEADER_SIZE - 4) != count ||
        memcmp(file.end - 2 * id_size, pack.end - id_size, id_size) != 0)
        return false;
    *index = (struct pack_index){.count = count, .id_size = id_size};
    index->ids = file.start + INDEX_HEADER_SIZE;
    index->offsets = index->ids + count * (id_size + 4); /* past the CRCs */
    index->large_offsets = index->offsets + count * 4;
    index->end = file.end - 2 * id_size;
    return true;
}

/* 0, which is no object's offset, if the index is damaged. */
static uint64_t offset_in_index(const struct pack_index *index, size_t place)
{
    uint32_t offset = number_at(index->offsets + 4 * place);
    if (!(offset >> 31))
        return offset;
    size_t large = 8 * (size_t)(offset & INT32_MAX);
    if (large + 8 > (size_t)(index->end - index->large_offsets))
        return 0;
    const uint8_t *at = index->large_offsets + large;
    return (uint64_t)number_at(at) << 32 | number_at(at + 4);
}

static int by_offset(const void *a, const void *b)
{
    const uint8_t *left = ((const struct git_object *)a)->packed;
    const uint8_t *right = ((const struct git_object *)b)->packed;
    return (left > right) - (left < right);
}

/* False unless the objects start where the pack does, each at an offset of its own. */
static bool add_packed(struct git_store *store, const struct object_source *pack,
                       const struct pack_index *index)
{
    struct git_object *objects = store->objects + store->count;
    for (size_t i = 0; i < index->count; i++) {
        uint64_t offset = offset_in_index(index, i);
        if (offset < PACK_HEADER_SIZE || offset >= (uint64_t)(pack->end - pack->bytes))
            return false;
        objects[i] = (struct git_object){.id = index->ids + i * index->id_size,
                                         .source = pack,
                                         .packed = pack->bytes + offset,
                                         .id_size = (uint8_t)index->id_size};
    }
    qsort(objects, index->count, sizeof *objects, by_offset);
    for (size_t i = 0; i < index->count; i++) {
        struct git_object *object = &objects[i];
        struct pack_header header;
        if (i ? object->packed == object[-1].packed
              : object->packed != pack->bytes + PACK_HEADER_SIZE)
            return false;
        if (!pack_header_parse((struct git_bytes){object->packed, pack->end}, index->id_size,
                               &header))
            continue;
        object->type = (uint8_t)header.type;
        if (header.type != GIT_OFFSET_DELTA ||
            header.base_distance > (uint64_t)(object->packed - pack->bytes))
            continue;
        const struct git_object wanted = {.packed = object->packed - header.base_distance};
        const struct git_object *base = bsearch(&wanted, objects, i, sizeof *objects, by_offset);
        object->base = base ? (uint32_t)(base - store->objects) : 0;
    }
    store->count += (uint32_t)index->count;
    return true;
}

static void add_pack(struct git_store *store, const char *path)
{
    struct arena *arena = &store->arena;
    const char *index_path =
        arena_printf(arena, "%.*s.idx", (int)(strlen(path) - strlen(".pack")), path);
    struct git_bytes pack;
    struct git_bytes file;
    struct pack_index index;
    if (faccessat(AT_FDCWD, index_path, F_OK, 0) < 0 && errno == ENOENT) {
        note_problem(store, path, "a pack with no index; run `git index-pack` on it, or remove it");
        return;
    }
    if (!map_file(store, path, &pack) || !map_file(store, index_path, &file))
        return;
    if (!parse_index(file, pack, GIT_SHA1_SIZE, &index) &&
        !parse_index(file, pack, GIT_SHA256_SIZE, &index)) {
        note_problem(store, path,
                     "is damaged, or its index is damaged or very old; run `git index-pack` on it");
        return;
    }
    struct object_source *source = arena_alloc(arena, sizeof *source);
    *source = (struct object_source){path, pack.start, pack.end - index.id_size};
    store->packed_bytes += (uint64_t)(pack.end - pack.start);
    if (make_room(store, path, index.count) && !add_packed(store, source, &index))
        note_problem(store, index_path, DAMAGED);
}

static void add_loose(struct git_store *store, const struct object_source *source,
                      const char *prefix)
{
    scoped_arena scratch = {0};
    const char *directory = path_join(&scratch, source->path, prefix);
    struct strings names = list_directory(store, &scratch, directory);
    if (!make_room(store, directory, names.count))
        return;
    list_each (name, &names) {
        if (!is_loose_name(*name))
            continue;
        size_t size = 1 + strlen(*name) / 2;
        uint8_t *id = arena_alloc(&store->arena, size);
        git_id_parse(prefix, 1, id);
        git_id_parse(*name, size - 1, id + 1);
        store->objects[store->count++] =
            (struct git_object){.id = id, .source = source, .id_size = (uint8_t)size};
    }
}

static void add_directory(struct git_store *store, const char *directory)
{
    struct arena *arena = &store->arena;
    struct object_source *loose = arena_alloc(arena, sizeof *loose);
    loose->path = arena_strdup(arena, directory);
    struct strings names = list_directory(store, arena, directory);
    if (strings_have(&names, "pack")) {
        const char *packs = path_join(arena, directory, "pack");
        struct strings files = list_directory(store, arena, packs);
        list_each (file, &files)
            if (text_ends_with(*file, ".pack"))
                add_pack(store, path_join(arena, packs, *file));
    }
    if (strings_have(&names, "info")) {
        const char *alternates = path_join(arena, directory, "info/alternates");
        if (path_is_file(alternates) && !file_text(arena, alternates))
            note_problem(store, alternates, "cannot be read: %m");
    }
    list_each (name, &names)
        if (is_hex(*name, 2))
            add_loose(store, loose, *name);
}

static uint32_t *slot_for(const struct git_store *store, const uint8_t *id, size_t size)
{
    uint64_t hash;
    memcpy(&hash, id, sizeof hash);
    for (;; hash++) {
        uint32_t *slot = &store->slots[hash & (store->slot_count - 1)];
        const struct git_object *object = &store->objects[*slot];
        if (!*slot || (object->id_size == size && memcmp(object->id, id, size) == 0))
            return slot;
    }
}

uint32_t git_store_find(const struct git_store *store, const uint8_t *id, size_t size)
{
    return *slot_for(store, id, size);
}

static void index_by_id(struct git_store *store)
{
    store->slot_count = 2;
    while (store->slot_count < 2 * (size_t)store->count)
        store->slot_count *= 2;
    store->slots = arena_alloc(&store->arena, store->slot_count * sizeof *store->slots);
    for (uint32_t place = 1; place < store->count; place++) {
        struct git_object *object = &store->objects[place];
        uint32_t *slot = slot_for(store, object->id, object->id_size);
        object->duplicate = *slot;
        if (!*slot)
            *slot = place;
    }
}

static void link_deltas(struct git_store *store)
{
    for (uint32_t place = store->count - 1; place; place--) {
        struct git_object *object = &store->objects[place];
        struct pack_header header;
        if (object->type == GIT_ID_DELTA &&
            pack_header_parse((struct git_bytes){object->packed, object->source->end},
                              object->id_size, &header))
            object->base = git_store_find(store, header.base_id, object->id_size);
        if (object->type > GIT_TAG)
            object->type = GIT_UNREADABLE; /* until its base proves readable */
        if (object->base) {
            object->next_delta = store->objects[object->base].first_delta;
            store->objects[object->base].first_delta = place;
        }
    }
}

uint32_t git_family_next(const struct git_store *store, uint32_t place)
{
    if (store->objects[place].first_delta)
        return store->objects[place].first_delta;
    while (place && !store->objects[place].next_delta)
        place = store->objects[place].base;
    return store->objects[place].next_delta;
}

/* Deltas that are based on each other in a ring belong to no family, and so stay unreadable. */
static void find_types(struct git_store *store)
{
    struct git_reader *reader = git_reader_new(store, 0);
    for (uint32_t head = 1; head < store->count; head++) {
        struct git_object *object = &store->objects[head];
        if (object->base)
            continue;
        if (!object->packed)
            object->type = (uint8_t)git_loose_type(reader, head);
        for (uint32_t place = head; (place = git_family_next(store, place));)
            store->objects[place].type = object->type;
    }
    git_reader_free(reader);
}

void git_store_open(struct git_store *store, const struct strings *directories)
{
    *store = (struct git_store){.count = 1, .capacity = 1};
    store->objects = must_realloc(NULL, sizeof *store->objects);
    store->objects[0] = (struct git_object){0};
    if (directories->count > ALTERNATES_MAX)
        note_problem(store, directories->items[0],
                     "has %d alternates or more; `git repack -a -d` copies their objects",
                     ALTERNATES_MAX);
    list_each (directory, directories)
        add_directory(store, *directory);
    index_by_id(store);
    link_deltas(store);
    find_types(store);
}

void git_store_close(struct git_store *store)
{
    list_each (mapping, &store->mappings)
        munmap(mapping->start, mapping->size);
    free(store->objects);
    arena_free(&store->arena);
}
