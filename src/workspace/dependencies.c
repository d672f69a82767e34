#include "workspace/dependencies.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "workspace/compare.h"

#include <stdio.h>

#define DRAFT "inherited"

enum { DIRECTORIES_MAX = 500, IGNORE_FILE_MAX = 4096 };
/* Older than any source, and new enough for a zip file: 2 January 1980. */
enum { LONG_AGO = 315619200 };

/* As a Python environment does, whatever the project's own rules say. */
static bool ignores_itself(int dir)
{
    scoped_arena scratch = {0};
    scoped_buffer text = {0};
    if (tree_read(dir, ".gitignore", IGNORE_FILE_MAX, &text) < 0)
        return false;
    struct strings lines = strings_split(&scratch, buffer_text(&text), "\n");
    list_each (line, &lines)
        if (**line == '!')
            return false;
    return strings_have(&lines, "*") || strings_have(&lines, "*\r");
}

struct strings dependencies_find(const struct review *review)
{
    struct strings found = {0};
    list_each (each, &review->differences.all) {
        if (!S_ISDIR(each->mode) || each->entry || each->repository || each->hidden ||
            found.count == DIRECTORIES_MAX ||
            (found.count && path_within(each->path, found.items[found.count - 1])))
            continue;
        const struct change *change = review_find(review, each->path);
        scoped_fd dir = areas_open_directory(review->areas, SIDE_RUN, each->path);
        if ((change && change->ignored) || ignores_itself(dir))
            strings_add(review->arena, &found, each->path);
    }
    return found;
}

struct strings dependencies_as_inherited(const struct review *review)
{
    struct strings old = {0};
    list_each (path, &review->record->dependencies) {
        struct stat info;
        scoped_fd dir = areas_open_directory(review->areas, SIDE_RUN, *path);
        if (dir >= 0 && fstat(dir, &info) == 0 &&
            nanoseconds(info.st_mtim) < review->record->started)
            strings_add(review->arena, &old, *path);
    }
    return old;
}

struct inheritance {
    struct copier *copier;
    int tree; /* of the earlier run's copy */
    bool is_stale;
    struct copy_totals totals; /* of the directory in hand */
};

static int copy_entry(struct inheritance *inheritance, int from, const char *name, int to,
                      const char *new_name, int depth)
{
    struct stat info;
    if (tree_stat(from, name, &info) < 0)
        return -1;
    if (!S_ISDIR(info.st_mode) && !S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode))
        return 0;
    tree_gain_access(&info);
    inheritance->totals.bytes += (uint64_t)info.st_blocks * S_BLKSIZE;
    if (++inheritance->totals.files > COPY_LARGE_FILES ||
        inheritance->totals.bytes > COPY_LARGE_BYTES || depth == TREE_DEPTH_LIMIT / 2) {
        errno = EFBIG;
        return -1;
    }
    if ((S_ISDIR(info.st_mode) ? mkdirat(to, new_name, 0700)
                               : tree_copy(from, name, to, new_name, 0777)) < 0 ||
        areas_give(&inheritance->copier->base->areas, to, new_name) < 0)
        return -1;
    if (S_ISDIR(info.st_mode)) {
        scoped_arena scratch = {0};
        struct strings names = {0};
        scoped_fd source = tree_open_directory(from, name);
        scoped_fd target = tree_open_directory(to, new_name);
        if (source < 0 || target < 0 || tree_names(&scratch, source, &names) < 0)
            return -1;
        list_each (inner, &names)
            if (copy_entry(inheritance, source, *inner, target, *inner, depth + 1) < 0)
                return -1;
        if (fchmod(target, (info.st_mode & 0777) | (depth ? 0 : S_IRWXU)) < 0)
            return -1;
    }
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     inheritance->is_stale ? (struct timespec){.tv_sec = LONG_AGO}
                                                           : info.st_mtim};
    return utimensat(to, new_name, times, AT_SYMLINK_NOFOLLOW);
}

static bool has_changed_between(const struct base_entry *directory, int64_t from, int64_t to)
{
    list_each (each, &directory->children) {
        const struct base_entry *entry = *each;
        int64_t changed = entry->state.stamps[SIDE_PROJECT].changed;
        if (S_ISDIR(entry->state.mode)
                ? !(entry->state.flags & BASE_GIT_DIRECTORY) && has_changed_between(entry, from, to)
                : changed >= from && changed <= to)
            return true;
    }
    return false;
}

/* Build tools go by times. Output that was made from other sources than this run's must not look
 * newer than they do. */
static bool was_built_from_other_sources(const struct base *base, const struct record *donor)
{
    return !record_is_finished(donor) ||
           has_changed_between(&base->tree, donor->copied, donor->ended);
}

/* It is not locked, since a person may hold that lock at a prompt. */
static bool is_as_it_was(const struct record *donor)
{
    struct record now = {
        .arena = donor->arena, .id = donor->id, .directory = donor->directory, .lock = -1};
    return record_load(&now, &(struct error){0}) == 0 && now.has_copy &&
           now.started == donor->started;
}

static int inherit_directory(struct inheritance *inheritance, const struct record *donor,
                             const char *path)
{
    struct copier *copier = inheritance->copier;
    struct base *base = copier->base;
    const char *absolute = path_join(donor->arena, base->record->root, path),
               *name = path_name(path);
    scoped_fd from = tree_open_parent(inheritance->tree, path);
    scoped_fd itself = tree_open_directory(from, name);
    scoped_fd to = areas_open_parent(&base->areas, SIDE_RUN, path);
    /* The earlier run may have had ignore rules of its own. */
    if (itself < 0 || to < 0 || tree_mode(to, name) || is_covered(base->record, absolute, true) ||
        hidden_reason(&base->record->rules.hidden, absolute, S_IFDIR) ||
        !(copy_is_ignored(copier, absolute) || ignores_itself(itself)))
        return 0;
    scoped_fd drafts = open(base->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    inheritance->totals = (struct copy_totals){0};
    int result =
        tree_remove(drafts, DRAFT) < 0 ? -1 : copy_entry(inheritance, from, name, drafts, DRAFT, 0);
    if (result == 0 && is_as_it_was(donor))
        return renameat(drafts, DRAFT, to, name);
    int cause = errno;
    (void)tree_remove(drafts, DRAFT);
    errno = cause;
    return result;
}

static const struct record *find_donor(const struct record *record)
{
    struct records runs = {0};
    const struct record *latest = NULL;
    (void)records_list(record->arena, &runs, &(struct error){0});
    list_each (run, &runs)
        if (run->dependencies.count && run->has_copy && run->phase == PHASE_SEALED &&
            text_equal(run->root, record->root) &&
            text_equal(run->identity ?: "", record->identity ?: "") &&
            (!latest || run->ended > latest->ended))
            latest = run;
    return latest;
}

void dependencies_inherit(struct copier *copier, struct strings *notices)
{
    struct arena *arena = copier->base->record->arena;
    const struct record *donor = find_donor(copier->base->record);
    if (!donor)
        return;
    const struct areas areas = areas_describe(donor, record_path(donor, COPY_DIRECTORY));
    scoped_fd tree = open(areas.tree.paths[SIDE_RUN], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct inheritance inheritance = {.copier = copier,
                                      .tree = tree,
                                      .is_stale =
                                          was_built_from_other_sources(copier->base, donor)};
    /* Or a directory could gain an entry and keep its stamp. */
    stamp_wait(copier->latest_stamp);
    list_each (path, &donor->dependencies) {
        if (inherit_directory(&inheritance, donor, *path) == 0)
            continue;
        if (errno == EFBIG)
            strings_add(
                arena, notices,
                arena_printf(arena,
                             "%s/ is too large to copy from the last run (over %s or %d files); "
                             "under filesystem.keep, all runs would share one",
                             *path, format_size(arena, COPY_LARGE_BYTES), COPY_LARGE_FILES));
        else
            strings_add(arena, notices,
                        arena_printf(arena, "%s/ could not be copied from the last run: %s", *path,
                                     strerror(errno)));
    }
}
