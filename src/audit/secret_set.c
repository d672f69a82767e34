/* A replaced credential may still be valid, and a server may still echo it, so it must be known for
 * the rest of the run. It should also not lie in memory for that long. The set therefore keeps only
 * a text's outline (its first bytes, its length and its punctuation) and a keyed hash. A search
 * looks for the first bytes, and hashes what follows them for each length that is known.
 *
 * The shared file is a memfd: the key, and then one entry for each text, each appended by a single
 * write. Every process keeps a sorted index of its own, and reads what is new before it searches.
 * A gateway parses hostile bytes, so nothing in an entry is trusted to be in range. */
#include "audit/secret_set.h"

#include "lib/chars.h"
#include "lib/file.h"
#include "lib/units.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { BYTE_VALUES = UCHAR_MAX + 1, ENTRIES_AT_ONCE = 64 };

struct secret_outline {
    unsigned char start[SECRET_START]; /* padded with zeros, which no text has */
    uint32_t length;
    unsigned char punctuation[BYTE_VALUES / CHAR_BIT]; /* a bit for each such byte of the text */
};

struct secret_entry {
    struct secret_outline outline;
    uint64_t hash;
};

struct secret_set {
    int fd;
    off_t indexed; /* how much of the file */
    unsigned char key[crypto_shorthash_KEYBYTES];
    struct arena arena;
    struct LIST(struct secret_outline) outlines; /* by start and then length, each pair once */
    struct LIST(uint64_t) hashes;                /* in order */
    size_t shortest, longest;
    unsigned char pairs[BYTE_VALUES][BYTE_VALUES / CHAR_BIT]; /* the first two bytes of each text */
};

int secret_set_create(void)
{
    unsigned char key[crypto_shorthash_KEYBYTES];
    randombytes_buf(key, sizeof key);
    scoped_fd fd = memfd_create("secrets", MFD_CLOEXEC);
    if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0 || write_all(fd, key, sizeof key) < 0)
        return -1;
    return fd_take(&fd);
}

struct secret_set *secret_set_open(int fd)
{
    if (fd < 0)
        return NULL;
    struct secret_set *set = must_realloc(NULL, sizeof *set);
    *set = (struct secret_set){.fd = fd, .indexed = sizeof set->key, .shortest = SIZE_MAX};
    if (pread(fd, set->key, sizeof set->key, 0) == sizeof set->key)
        return set;
    secret_set_close(set);
    return NULL;
}

void secret_set_close(struct secret_set *set)
{
    if (!set)
        return;
    fd_close(&set->fd);
    arena_wipe(&set->arena);
    free(set);
}

int secret_set_descriptor(const struct secret_set *set)
{
    return set->fd;
}

/* The index */

static uint64_t hash_of(const struct secret_set *set, const char *bytes, size_t length)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)bytes, length, set->key);
    return hash;
}

static int compare_outlines(const void *a, const void *b)
{
    const struct secret_outline *left = a, *right = b;
    return memcmp(left->start, right->start, SECRET_START)
               ?: (left->length > right->length) - (left->length < right->length);
}

/* The place of the first item that is not less than `wanted`. */
static size_t lower_bound(const void *wanted, const void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *))
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare((const char *)items + middle * size, wanted) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#define place_in(list, wanted, compare) \
    lower_bound((wanted), (list)->items, (list)->count, sizeof *(list)->items, (compare))

#define insert_at(arena, list, place, item)                             \
    do {                                                                \
        (void)list_push((arena), (list));                               \
        memmove((list)->items + (place) + 1, (list)->items + (place),   \
                ((list)->count - 1 - (place)) * sizeof *(list)->items); \
        (list)->items[place] = (item);                                  \
    } while (0)

static bool has_hash(const struct secret_set *set, uint64_t hash)
{
    size_t place = place_in(&set->hashes, &hash, compare_numbers);
    return place < set->hashes.count && set->hashes.items[place] == hash;
}

static void index_entry(struct secret_set *set, const struct secret_entry *entry)
{
    const struct secret_outline *outline = &entry->outline;
    if (!outline->length)
        return;
    size_t place = place_in(&set->hashes, &entry->hash, compare_numbers);
    insert_at(&set->arena, &set->hashes, place, entry->hash);

    place = place_in(&set->outlines, outline, compare_outlines);
    if (place == set->outlines.count || compare_outlines(&set->outlines.items[place], outline))
        insert_at(&set->arena, &set->outlines, place, *outline);
    for (size_t i = 0; i < sizeof outline->punctuation; i++)
        set->outlines.items[place].punctuation[i] |= outline->punctuation[i];

    if (outline->length == 1)
        memset(set->pairs[outline->start[0]], UCHAR_MAX, sizeof *set->pairs);
    else
        setbit(set->pairs[outline->start[0]], outline->start[1]);
    set->shortest = MIN(set->shortest, outline->length);
    set->longest = MAX(set->longest, outline->length);
}

static void catch_up(struct secret_set *set)
{
    struct secret_entry entries[ENTRIES_AT_ONCE];
    ssize_t got;
    do {
        got = pread(set->fd, entries, sizeof entries, set->indexed);
        for (ssize_t i = 0; i < got / (ssize_t)sizeof *entries; i++) {
            index_entry(set, &entries[i]);
            set->indexed += (off_t)sizeof *entries;
        }
    } while (got == sizeof entries);
}

int secret_set_add(struct secret_set *set, const char *text)
{
    size_t length = strlen(text);
    struct secret_entry entry = {.outline.length = (uint32_t)length,
                                 .hash = hash_of(set, text, length)};
    catch_up(set);
    if (!length || has_hash(set, entry.hash))
        return 0;
    memcpy(entry.outline.start, text, MIN(length, SECRET_START));
    for (const char *c = text; *c; c++)
        if (!is(*c, ALNUM))
            setbit(entry.outline.punctuation, (unsigned char)*c);
    if (write_all(set->fd, &entry, sizeof entry) < 0)
        return -1;
    catch_up(set);
    return 0;
}

/* Searching */

struct outline_range {
    const struct secret_outline *first, *end;
};

/* The outlines that start with these `size` bytes, of at most SECRET_START. */
static struct outline_range starting_with(const struct secret_set *set, const char *bytes,
                                          size_t size)
{
    struct secret_outline low = {0}, high = {.length = UINT32_MAX};
    memset(high.start, UCHAR_MAX, SECRET_START);
    memcpy(low.start, bytes, size);
    memcpy(high.start, bytes, size);
    return (struct outline_range){
        set->outlines.items + place_in(&set->outlines, &low, compare_outlines),
        set->outlines.items + place_in(&set->outlines, &high, compare_outlines)};
}

/* Rules out nearly every place in a text without a search. */
static bool may_start_here(const struct secret_set *set, const char *bytes, size_t room)
{
    return room == 1 || isset(set->pairs[(unsigned char)bytes[0]], (unsigned char)bytes[1]);
}

/* The length of the longest text of the set that `bytes` starts with, or 0. */
static size_t match_length(const struct secret_set *set, const char *bytes, size_t room)
{
    size_t size = MIN(set->shortest, SECRET_START), longest = 0;
    if (room < size)
        return 0;
    const struct outline_range range = starting_with(set, bytes, size);
    for (const struct secret_outline *each = range.first; each < range.end; each++)
        if (each->length > longest && each->length <= room &&
            memcmp(each->start, bytes, MIN(each->length, SECRET_START)) == 0 &&
            has_hash(set, hash_of(set, bytes, each->length)))
            longest = each->length;
    return longest;
}

struct secret_spans secret_set_find(struct secret_set *set, struct arena *arena, const char *bytes,
                                    size_t length)
{
    struct secret_spans spans = {0};
    catch_up(set);
    for (size_t at = 0; set->outlines.count && at < length; at++) {
        if (!may_start_here(set, bytes + at, length - at))
            continue;
        size_t size = match_length(set, bytes + at, length - at);
        struct secret_span *last = spans.count ? &spans.items[spans.count - 1] : NULL;
        if (size && last && at < last->end)
            last->end = MAX(last->end, at + size);
        else if (size)
            *list_push(arena, &spans) = (struct secret_span){at, at + size};
    }
    return spans;
}

static bool fits_outline(const struct secret_outline *outline, const char *bytes, size_t size)
{
    if (size >= outline->length)
        return false;
    for (size_t i = SECRET_START; i < size; i++)
        if (!is(bytes[i], ALNUM) && !isset(outline->punctuation, (unsigned char)bytes[i]))
            return false;
    return true;
}

size_t secret_set_unfinished(const struct secret_set *set, const char *bytes, size_t length)
{
    for (size_t size = MIN(set->longest, length); size > 0; size--) {
        const char *at = bytes + length - size;
        if (!may_start_here(set, at, size))
            continue;
        const struct outline_range range = starting_with(set, at, MIN(size, SECRET_START));
        for (const struct secret_outline *each = range.first; each < range.end; each++)
            if (fits_outline(each, at, size))
                return size;
    }
    return 0;
}
