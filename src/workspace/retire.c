/* A finished run needs only what it changed: for a rollback, and to be resumed with its ignored
 * output. That is linked into a new, partial copy, which then trades places with the whole one in
 * one step. The next run replaces every file that has another link, before its agent starts. */
#include "workspace/spare_copies.h"

#include "lib/path.h"
#include "lib/text.h"
#include "workspace/compare.h"
#include "workspace/copy.h"
#include "workspace/journal.h"

#include <stdio.h>

#define NEXT_COPY COPY_DIRECTORY ".next"

struct retirement {
    struct base *whole, *kept;
    struct strings moved; /* directories that go as they are, once the places are traded */
};

static void clone_entry(struct retirement *r, const struct base_entry *from, struct base_entry *to)
{
    scoped_buffer bytes = {0};
    to->state = from->state;
    to->state.flags &= ~(uint32_t)BASE_HAS_CONTENT;
    to->state.stamps[SIDE_RUN] = (struct stamp){0};
    if (S_ISDIR(from->state.mode))
        to->state.stamps[SIDE_PROJECT] = (struct stamp){0};
    if (base_read(r->whole, from, &bytes) == 0)
        (void)base_keep(r->kept, to, bytes.data, bytes.length);
}

static void clone_children(struct retirement *r, const struct base_entry *from,
                           struct base_entry *to)
{
    list_each (child, &from->children) {
        struct base_entry *clone = base_add_child(r->kept, to, (*child)->name);
        clone_entry(r, *child, clone);
        clone_children(r, *child, clone);
    }
}

/* The path's entry and its file, with the directories above them. */
static int keep_path(struct retirement *r, const char *path)
{
    scoped_arena scratch = {0};
    const char *below, *parent = tree_parent(&scratch, path), *name = path_name(path);
    areas_locate(&r->whole->areas, path, &below);
    if (!*below || base_find(r->kept, path) || areas_mode(&r->kept->areas, SIDE_RUN, path))
        return 0;
    if (keep_path(r, parent) < 0)
        return -1;
    const struct base_entry *entry = base_find(r->whole, path);
    if (entry)
        clone_entry(r, entry, base_add_child(r->kept, base_find(r->kept, parent), name));
    struct stat info;
    scoped_fd from = areas_open_parent(&r->whole->areas, SIDE_RUN, path);
    scoped_fd to = areas_open_parent(&r->kept->areas, SIDE_RUN, path);
    if (tree_stat(from, name, &info) < 0 || !info.st_mode)
        return from < 0 || !info.st_mode ? 0 : -1;
    tree_gain_access(&info);
    if (!S_ISDIR(info.st_mode))
        return linkat(from, name, to, name, 0);
    if (mkdirat(to, name, 0700) < 0 || areas_give(&r->kept->areas, to, name) < 0)
        return -1;
    return fchmodat(to, name, info.st_mode & 07777, AT_SYMLINK_NOFOLLOW);
}

static int keep_all_below(struct retirement *r, const char *path, int depth)
{
    scoped_arena scratch = {0};
    struct strings names = {0};
    scoped_fd dir = areas_open_directory(&r->whole->areas, SIDE_RUN, path);
    if (keep_path(r, path) < 0 ||
        (depth < TREE_DEPTH_LIMIT && tree_names(&scratch, dir, &names) < 0))
        return -1;
    list_each (name, &names)
        if (keep_all_below(r, tree_join(&scratch, path, *name), depth + 1) < 0)
            return -1;
    return 0;
}

static void keep_entries_below(struct retirement *r, const char *path)
{
    const struct base_entry *entry = base_find(r->whole, path);
    if (entry) {
        struct base_entry *kept = base_find(r->kept, path);
        kept->state.flags = entry->state.flags;
        clone_children(r, entry, kept);
    }
}

/* What an overlay has written, and new directories such as node_modules, are too many to link. */
static int keep_differences(struct retirement *r, const struct differences *found)
{
    struct arena *arena = r->whole->record->arena;
    r->moved = copy_overlaid(arena, r->whole);
    list_each (path, &r->moved) {
        if (keep_path(r, *path) < 0)
            return -1;
        keep_entries_below(r, *path);
    }
    const char *last = NULL;
    list_each (each, &found->all) {
        if ((last && path_within(each->path, last)) || each->repository ||
            path_within_any(each->path, &r->moved))
            continue;
        if (keep_path(r, each->path) < 0)
            return -1;
        if (each->whole)
            keep_entries_below(r, each->path);
        if (!each->entry && S_ISDIR(each->mode))
            strings_add(arena, &r->moved, last = each->path);
    }
    list_each (path, &found->repositories) {
        if (path_within_any(*path, &r->moved))
            continue;
        if (keep_all_below(r, *path, 0) < 0)
            return -1;
        keep_entries_below(r, *path);
    }
    return 0;
}

static int fill(struct retirement *r, struct error *err)
{
    struct differences found;
    struct journals journals = {0};
    if (compare_side(r->whole->record->arena, r->whole, SIDE_RUN, &found, err) < 0 ||
        journals_read(r->whole, &journals, err) < 0)
        return -1;
    if (keep_differences(r, &found) < 0)
        return fail_errno(err, "cannot write to %s", r->kept->directory);
    list_each (journal, &journals)
        list_each (step, &journal->steps) {
            const char *path = step->origin ?: step->path;
            if (!step->name && !path_within_any(path, &r->moved) && keep_path(r, path) < 0)
                return fail_errno(err, "cannot write to %s", r->kept->directory);
        }
    list_each (note, &r->whole->notes.entries)
        map_set(&r->kept->arena, &r->kept->notes, note->key, note->value);
    r->kept->partial = true;
    return base_save(r->kept, true, err);
}

int copy_retire(struct record *record, const char *destination, struct error *err)
{
    const char *next = record_path(record, NEXT_COPY);
    scoped_base whole = {0};
    scoped_base kept = {0};
    struct retirement r = {.whole = &whole, .kept = &kept};
    if (base_open(record, &whole, err) < 0)
        return -1;
    if (whole.partial || journal_is_unfinished(record))
        return fail(err, "run %s has no complete copy to reuse", record->id);
    if (tree_remove_path(next) < 0 || base_create(record, next, &kept, err) < 0 ||
        fill(&r, err) < 0 ||
        renameat2(AT_FDCWD, next, AT_FDCWD, whole.directory, RENAME_EXCHANGE) < 0) {
        (void)tree_remove_path(next);
        return fail(err, "cannot separate run %s from its copy", record->id);
    }
    list_each (path, &r.moved) {
        scoped_fd from = areas_open_parent(&whole.areas, SIDE_RUN, *path);
        scoped_fd to = areas_open_parent(&kept.areas, SIDE_RUN, *path);
        (void)renameat(from, path_name(*path), to, path_name(*path));
    }
    (void)mknod(path_join(record->arena, next, COPY_UNUSED_MARK), S_IFREG | 0600, 0);
    return rename(next, destination) < 0 ? fail_errno(err, "cannot move %s", next) : 0;
}
