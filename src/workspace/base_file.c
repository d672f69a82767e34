/* The file `base`: a line with its version, a header, the notes as pairs of texts, the two roots
 * with all their entries, and a checksum. An entry is its state, its number of children and its
 * name, followed by those children. Texts end with a NUL. It is binary, since every launch reads it
 * and it has an entry for each file of the project. */
#include "workspace/base.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/migrate.h"
#include "workspace/spare_copies.h"

#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>

#define VERSION_PREFIX "stockade base "
#define VERSION_LINE VERSION_PREFIX "1\n"

enum { CHECKSUM_SIZE = crypto_shorthash_BYTES, CONTENT_WASTE_MAX = 32 << 20 };

struct base_header {
    uint32_t partial, note_count;
};

_Static_assert(sizeof(struct base_state) == 80, "its layout is a stored format");

static void checksum(const void *bytes, size_t length, unsigned char sum[CHECKSUM_SIZE])
{
    static const unsigned char key[crypto_shorthash_KEYBYTES];
    crypto_shorthash(sum, bytes, length, key);
}

/* Reading */

struct base_reader {
    struct base *base;
    const char *at, *end;
};

static bool take_bytes(struct base_reader *reader, void *out, size_t size)
{
    if ((size_t)(reader->end - reader->at) < size)
        return false;
    memcpy(out, reader->at, size);
    reader->at += size;
    return true;
}

static const char *take_text(struct base_reader *reader)
{
    const char *text = reader->at, *nul = memchr(text, 0, (size_t)(reader->end - text));
    if (!nul)
        return NULL;
    reader->at = nul + 1;
    return arena_strndup(&reader->base->arena, text, (size_t)(nul - text));
}

static bool take_entry(struct base_reader *reader, struct base_entry *entry, int depth)
{
    struct arena *arena = &reader->base->arena;
    uint32_t count;
    if (depth > 2 * TREE_DEPTH_LIMIT || !take_bytes(reader, &entry->state, sizeof entry->state) ||
        !take_bytes(reader, &count, sizeof count) || !(entry->name = take_text(reader)))
        return false;
    while (count--) {
        struct base_entry *child = arena_alloc(arena, sizeof *child);
        *list_push(arena, &entry->children) = child;
        if (!take_entry(reader, child, depth + 1))
            return false;
    }
    return true;
}

static bool parse(struct base *base, const char *bytes, size_t length)
{
    unsigned char sum[CHECKSUM_SIZE];
    struct base_header header;
    if (length < strlen(VERSION_LINE) + sizeof sum)
        return false;
    length -= sizeof sum;
    checksum(bytes, length, sum);
    struct base_reader reader = {base, bytes + strlen(VERSION_LINE), bytes + length};
    if (memcmp(sum, reader.end, sizeof sum) != 0 || !take_bytes(&reader, &header, sizeof header))
        return false;
    base->partial = header.partial;
    while (header.note_count--) {
        const char *key = take_text(&reader), *value = key ? take_text(&reader) : NULL;
        if (!value)
            return false;
        map_set(&base->arena, &base->notes, key, value);
    }
    return take_entry(&reader, &base->tree, 0) && take_entry(&reader, &base->git, 0);
}

static int refuse_damaged(const struct base *base, const char *what, struct error *err)
{
    error_set(
        err,
        "run %s is damaged: %s is missing or incomplete, so its changes cannot be distinguished "
        "from yours. Its files are in %s; take what you need, then `stockade discard %s`",
        base->record->id, what, base->areas.tree.paths[SIDE_RUN], base->record->id);
    err->code = EBADMSG;
    return -1;
}

static int read_table(struct base *base, struct error *err)
{
    const char *file = path_join(&base->arena, base->directory, "base");
    struct stat info = {0};
    scoped_fd fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0 ? errno != ENOENT : fstat(fd, &info) < 0)
        return fail_errno(err, "cannot read %s", file);
    size_t length = (size_t)info.st_size;
    if (length < sizeof VERSION_LINE)
        return refuse_damaged(base, file, err);
    char *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(err, "cannot read %s", file);
    bool is_newer = memcmp(bytes, VERSION_PREFIX, strlen(VERSION_PREFIX)) == 0 &&
                    memcmp(bytes, VERSION_LINE, strlen(VERSION_LINE)) != 0;
    bool is_sound = !is_newer && parse(base, bytes, length);
    munmap(bytes, length);
    if (is_newer)
        return fail(err, "%s was written by a newer version of Stockade; use that version", file);
    return is_sound ? 0 : refuse_damaged(base, file, err);
}

/* Writing */

static size_t stored_size(const struct base_entry *entry, uint64_t *content_size)
{
    size_t size = sizeof entry->state + sizeof(uint32_t) + strlen(entry->name) + 1;
    if (entry->state.flags & BASE_HAS_CONTENT)
        *content_size += entry->state.size;
    list_each (child, &entry->children)
        size += stored_size(*child, content_size);
    return size;
}

static char *put_entry(char *at, const struct base_entry *entry)
{
    uint32_t count = (uint32_t)entry->children.count;
    at = mempcpy(at, &entry->state, sizeof entry->state);
    at = mempcpy(at, &count, sizeof count);
    at = stpcpy(at, entry->name) + 1;
    list_each (child, &entry->children)
        at = put_entry(at, *child);
    return at;
}

static void carry_content(const struct base *old, struct base *base, struct base_entry *entry)
{
    scoped_buffer bytes = {0};
    bool has_content = base_read(old, entry, &bytes) == 0;
    entry->state.flags &= ~(uint32_t)BASE_HAS_CONTENT;
    if (has_content)
        (void)base_keep(base, entry, bytes.data, bytes.length);
    list_each (child, &entry->children)
        carry_content(old, base, *child);
}

/* A crash in the middle costs content, which the hashes then show. So this is only for a copy that
 * no run has started in yet. */
static void compact_content(struct base *base)
{
    const char *file = path_join(&base->arena, base->directory, "content");
    struct base old = {.content = base->content, .content_size = base->content_size};
    int fresh = unlink(file) < 0 ? -1 : open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fresh < 0)
        return;
    base->content = fresh;
    base->content_size = 0;
    carry_content(&old, base, &base->tree);
    carry_content(&old, base, &base->git);
    close(old.content);
}

int base_save(struct base *base, bool durable, struct error *err)
{
    if (!base->exists || !base->dirty)
        return 0;
    struct base_header header = {.partial = base->partial};
    uint64_t content_size = 0;
    size_t size = strlen(VERSION_LINE) + sizeof header + stored_size(&base->tree, &content_size) +
                  stored_size(&base->git, &content_size) + CHECKSUM_SIZE;
    if (!base->record->has_copy && base->content_size > 2 * content_size + CONTENT_WASTE_MAX)
        compact_content(base);
    list_each (note, &base->notes.entries)
        if (note->value) {
            header.note_count++;
            size += strlen(note->key) + strlen(note->value) + 2;
        }
    scoped_free char *bytes = must_realloc(NULL, size);
    char *at = mempcpy(stpcpy(bytes, VERSION_LINE), &header, sizeof header);
    list_each (note, &base->notes.entries)
        if (note->value)
            at = stpcpy(stpcpy(at, note->key) + 1, note->value) + 1;
    at = put_entry(put_entry(at, &base->tree), &base->git);
    checksum(bytes, (size_t)(at - bytes), (unsigned char *)at);
    /* Once a run has started, a power cut must not leave it with an empty table. */
    if (file_replace(AT_FDCWD, path_join(&base->arena, base->directory, "base"), 0600,
                     &(struct buffer){bytes, size, size}, durable || base->record->has_copy) < 0)
        return fail_errno(err, "cannot write to %s", base->directory);
    base->dirty = false;
    return 0;
}

/* Opening */

static void begin(struct record *record, const char *directory, struct base *base)
{
    *base = (struct base){.record = record,
                          .directory = directory,
                          .tree = {.name = "", .state.mode = S_IFDIR},
                          .git = {.name = "", .state.mode = S_IFDIR},
                          .lock = -1,
                          .content = -1};
}

static int open_content(struct base *base, int flags, struct error *err)
{
    const char *file = path_join(&base->arena, base->directory, "content");
    base->content = open(file, O_RDWR | O_CREAT | O_CLOEXEC | flags, 0600);
    off_t size = base->content < 0 ? -1 : lseek(base->content, 0, SEEK_END);
    if (size < 0)
        return fail_errno(err, "cannot open %s", file);
    base->content_size = (uint64_t)size;
    base->exists = true;
    return 0;
}

int base_create(struct record *record, const char *directory, struct base *base, struct error *err)
{
    begin(record, directory, base);
    base->dirty = true;
    struct areas areas = areas_describe(record, directory);
    if (make_directories(directory, 0700) < 0 ||
        (record->mode != WORKSPACE_LIVE &&
         make_directories(areas.tree.paths[SIDE_RUN], 0700) < 0) ||
        (areas.git.prefix && make_directories(areas.git.paths[SIDE_RUN], 0700) < 0))
        return fail_errno(err, "cannot make %s", directory);
    if (areas_open(record, directory, &base->areas, err) < 0)
        return -1;
    if (areas_give(&base->areas, AT_FDCWD, directory) < 0)
        return fail_errno(err, "cannot make %s", directory);
    return open_content(base, O_TRUNC, err);
}

int base_load(struct record *record, const char *directory, struct base *base, struct error *err)
{
    begin(record, directory, base);
    const struct areas *areas = &base->areas;
    if (areas_open(record, directory, &base->areas, err) < 0 || read_table(base, err) < 0)
        return -1;
    if (record->mode != WORKSPACE_LIVE && areas->tree.dirs[SIDE_RUN] < 0)
        return refuse_damaged(base, areas->tree.paths[SIDE_RUN], err);
    if (areas->git.prefix && areas->git.dirs[SIDE_RUN] < 0)
        return refuse_damaged(base, areas->git.paths[SIDE_RUN], err);
    return open_content(base, 0, err);
}

int base_open(struct record *record, struct base *base, struct error *err)
{
    scoped_fd lock = open(record->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (lock < 0 || flock(lock, LOCK_EX) < 0)
        if (lock < 0 || errno != EINTR)
            return fail_errno(err, "cannot lock %s", record->directory);
    /* Whoever holds the record's lock knows best. For anyone else, the run may just have ended. */
    if ((record->lock < 0 && record_load(record, err) < 0) || migrate_run(record, err) < 0)
        return -1;
    const char *directory = record_path(record, COPY_DIRECTORY);
    /* A run has started in this copy, so its record has lost its last rows. */
    if (record->phase == PHASE_OPENED && !record->has_copy &&
        access(path_join(record->arena, directory, "base"), F_OK) == 0 &&
        access(path_join(record->arena, directory, COPY_UNUSED_MARK), F_OK) < 0) {
        record->has_copy = true;
        record->phase = PHASE_STARTED;
    }
    int result = 0;
    if (record->has_copy) {
        result = base_load(record, directory, base, err);
    } else {
        begin(record, directory, base);
        result = areas_open(record, directory, &base->areas, err);
    }
    base->lock = fd_take(&lock);
    return result;
}

const char *base_scratch(struct base *base, struct error *err)
{
    const char *path = path_join(&base->arena, base->record->directory, SCRATCH_DIRECTORY);
    if (base->has_scratch)
        return path;
    if (tree_remove_path(path) < 0 || mkdir(path, 0700) < 0 ||
        areas_give(&base->areas, AT_FDCWD, path) < 0) {
        error_set_errno(err, "cannot make %s", path);
        return NULL;
    }
    base->has_scratch = true;
    return path;
}

void base_close(struct base *base)
{
    if (!base->record)
        return;
    if (base->has_scratch)
        (void)tree_remove_path(path_join(&base->arena, base->record->directory, SCRATCH_DIRECTORY));
    areas_close(&base->areas);
    fd_close(&base->content);
    fd_close(&base->lock);
    arena_free(&base->arena);
    *base = (struct base){0};
}
