#include "workspace/compare.h"

#include "lib/chars.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/file_steps.h"
#include "workspace/git/git.h"
#include "workspace/ignore.h"
#include "workspace/overlay.h"

enum { PATH_LIMIT = 3500 };

struct empty_file {
    size_t index; /* among the differences */
    ino_t inode;
};

struct comparison {
    struct arena *arena;
    struct base *base;
    enum area_side side;
    bool run_is_running;
    struct ignore *ignore;  /* of the project's side, once it is needed */
    struct buffer absolute; /* the project's path of the name in hand */
    struct differences *found;
    struct LIST(struct empty_file) empty_files; /* that the run has added */
    struct LIST(const struct base_entry *) missing_stand_ins;
    struct error *err;
};

struct compared_directory {
    int dir;                  /* -1 if this side has none */
    struct base_entry *entry; /* NULL if the base has none */
    const char *repository;
    size_t repository_length; /* of its absolute path */
    int depth;
    bool hidden;
};

static int compare_directory(struct comparison *c, const struct compared_directory *directory);

bool is_covered(const struct record *record, const char *absolute, bool above)
{
    list_each (path, &record->rules.covered)
        if (above ? path_within(*path, absolute) : text_equal(*path, absolute))
            return true;
    return false;
}

static const char *path_in_hand(const struct comparison *c)
{
    scoped_arena scratch = {0};
    return arena_strdup(c->arena, areas_name(&scratch, &c->base->areas, c->absolute.data));
}

static const char *below_repository(const struct comparison *c,
                                    const struct compared_directory *directory)
{
    return directory->repository ? c->absolute.data + directory->repository_length + 1 : NULL;
}

static void drop(struct comparison *c, const char *format)
{
    if (c->side == SIDE_RUN)
        strings_add(c->arena, &c->found->dropped, arena_printf(c->arena, format, path_in_hand(c)));
}

static struct difference *add(struct comparison *c, const struct compared_directory *directory,
                              struct base_entry *entry, const struct stat *info)
{
    struct differences *found = c->found;
    struct difference *difference = list_push(c->arena, &found->all);
    *difference = (struct difference){
        .path = path_in_hand(c),
        .entry = entry,
        .repository = directory->repository,
        .mode = info->st_mode,
        .hidden = directory->hidden || (entry && entry->state.flags & BASE_WITHHELD),
    };
    if (directory->repository) {
        difference->kind = git_file_kind(below_repository(c, directory),
                                         git_own_directory(c->base, directory->repository));
        strings_add_new(c->arena, &found->repositories, directory->repository);
    }
    if (S_ISREG(info->st_mode) && !info->st_size && !entry && c->side == SIDE_RUN)
        *list_push(c->arena, &c->empty_files) =
            (struct empty_file){found->all.count - 1, info->st_ino};
    uint64_t changed =
        S_ISDIR(info->st_mode) ? info->st_mode : (uint64_t)nanoseconds(info->st_ctim);
    for (const char *at = difference->path; *at; at++)
        found->signature = hash_add(found->signature, (unsigned char)*at);
    found->signature = hash_add(hash_add(found->signature, (uint32_t)changed), changed >> 32);
    found->bytes += (uint64_t)info->st_blocks * S_BLKSIZE;
    return difference;
}

/* The project's side: whether the copy lacks all of it, so that there is nothing to merge. */
static bool is_missing_whole(struct comparison *c, bool is_repository, mode_t mode)
{
    if (!S_ISDIR(mode) && !c->base->partial)
        return false;
    const char *path = path_in_hand(c);
    if (areas_mode(&c->base->areas, SIDE_RUN, path))
        return false;
    if (is_repository || c->base->partial)
        return true;
    if (!c->ignore)
        c->ignore = ignore_open(c->base->record, &c->base->areas, SIDE_PROJECT);
    return ignore_match(c->ignore, path, true);
}

/* The project's side: a resumed run's policy may hide other files than the last one did. */
static bool hiding_has_changed(const struct comparison *c, const struct base_entry *entry,
                               mode_t mode)
{
    const struct hidden *hidden = &c->base->record->rules.hidden;
    if (!entry || !mode || !hidden->root || c->run_is_running)
        return false;
    return !hidden_reason(hidden, c->absolute.data, mode) != !(entry->state.flags & BASE_HIDDEN);
}

static int descend(struct comparison *c, const struct compared_directory *parent,
                   struct base_entry *entry, int dir, bool is_repository)
{
    struct compared_directory child = *parent;
    child.dir = dir;
    child.entry = entry && S_ISDIR(entry->state.mode) ? entry : NULL;
    child.hidden |= entry && entry->state.flags & BASE_WITHHELD;
    if (++child.depth >= TREE_DEPTH_LIMIT || c->absolute.length > PATH_LIMIT) {
        drop(c, "files nested too deeply under %.60s");
        return 0;
    }
    if (is_repository) {
        child.repository = path_in_hand(c);
        child.repository_length = c->absolute.length;
        if (git_has_notes(c->base, child.repository))
            strings_add_new(c->arena, &c->found->repositories, child.repository);
    }
    if (c->side == SIDE_RUN && dir >= 0 && entry && entry->state.flags & BASE_OVERLAID &&
        overlay_note_base(c->base, path_in_hand(c), NULL, c->err) < 0)
        return -1;
    return compare_directory(c, &child);
}

static int compare_item(struct comparison *c, const struct compared_directory *directory,
                        struct base_entry *entry, struct item *item)
{
    mode_t mode = item->info.st_mode;
    uint32_t flags = entry ? entry->state.flags : 0;
    bool in_project = c->side == SIDE_PROJECT;
    if (in_project && !directory->repository && hiding_has_changed(c, entry, mode)) {
        add(c, directory, entry, &item->info)->whole = true;
        return 0;
    }
    if (!in_project && !mode && flags & BASE_WITHHELD)
        *list_push(c->arena, &c->missing_stand_ins) = entry;
    /* A clean-up may remove an empty stand-in. The project's own is none of the run's business. */
    if (in_project ? S_ISDIR(mode) && flags & (BASE_OVERLAID | BASE_WITHHELD)
                   : !mode && flags & BASE_WITHHELD)
        return 0;
    scoped_fd dir = S_ISDIR(mode) ? tree_open_directory(item->dir, item->name) : -1;
    bool is_readable = dir >= 0 || !S_ISDIR(mode) || errno == ENOENT;
    if (!is_readable && !in_project)
        return fail_errno(c->err, "cannot open %s", path_in_hand(c));
    bool is_repository =
        dir >= 0 && (flags & BASE_GIT_DIRECTORY ||
                     git_directory_starts(dir, item->name, below_repository(c, directory)));
    bool whole = flags & BASE_GIT_DIRECTORY && !S_ISDIR(mode);
    if (in_project && !entry)
        whole = is_missing_whole(c, is_repository, mode);
    size_t count = c->found->all.count;
    if (whole || (!is_repository && !base_matches(entry, c->side, item)) ||
        (is_repository && entry && !S_ISDIR(entry->state.mode)))
        add(c, directory, entry, &item->info)->whole = whole;
    if (whole || !is_readable || (dir < 0 && !(entry && entry->children.count)))
        return 0;
    if (descend(c, directory, entry, dir, is_repository) < 0)
        return -1;
    /* A mount point, or a directory that was made only to hold one. */
    if (!entry && c->found->all.count == count + 1 && !is_repository &&
        is_covered(c->base->record, c->absolute.data, true))
        c->found->all.count--;
    return 0;
}

/* Returns whether the name is none of the project's, or cannot be carried over. */
static bool is_passed_over(struct comparison *c, const struct compared_directory *directory,
                           const char *name, struct stat *info)
{
    const struct record *record = c->base->record;
    if (directory->repository && git_directory_is_store(below_repository(c, directory)))
        return true;
    if (name_is_stockades(name)) {
        if (text_equal(text_after(name, DRAFT_PREFIX), record->id))
            drop(c, "%s, whose name is reserved for `stockade apply`");
        return true;
    }
    if (is_covered(record, c->absolute.data, false) &&
        (c->side == SIDE_PROJECT || (S_ISREG(info->st_mode) && !info->st_size)))
        return true;
    if (S_ISFIFO(info->st_mode))
        drop(c, "the named pipe %s");
    /* In an overlay's upper layer, a device stands for a deletion. */
    if (!S_ISREG(info->st_mode) && !S_ISDIR(info->st_mode) && !S_ISLNK(info->st_mode))
        *info = (struct stat){0};
    return false;
}

static int compare_name(struct comparison *c, const struct compared_directory *directory,
                        const char *name, struct base_entry *entry)
{
    size_t length = c->absolute.length;
    buffer_add(&c->absolute, "/", 1);
    buffer_puts(&c->absolute, name);
    struct item item;
    int result = 0;
    if (item_load(directory->dir, name, &item) < 0) {
        if (c->side == SIDE_RUN)
            result = fail_errno(c->err, "cannot look at %s", path_in_hand(c));
    } else if (!is_passed_over(c, directory, name, &item.info) && (entry || item.info.st_mode)) {
        tree_gain_access(&item.info);
        result = compare_item(c, directory, entry, &item);
    }
    c->absolute.data[c->absolute.length = length] = '\0';
    return result;
}

static int compare_directory(struct comparison *c, const struct compared_directory *directory)
{
    scoped_arena scratch = {0};
    struct strings names = {0};
    struct stat info;
    if (directory->dir >= 0 &&
        (fstat(directory->dir, &info) < 0 || (!base_stamp_holds(directory->entry, c->side, &info) &&
                                              tree_names(&scratch, directory->dir, &names) < 0)))
        return fail_errno(c->err, "cannot list %s", c->absolute.data);
    size_t listed = 0, known = 0;
    size_t known_count = directory->entry ? directory->entry->children.count : 0;
    while (listed < names.count || known < known_count) {
        struct base_entry *entry =
            known < known_count ? directory->entry->children.items[known] : NULL;
        const char *name = listed < names.count ? names.items[listed] : NULL;
        int order = !entry ? -1 : !name ? 1 : strcmp(name, entry->name);
        if (compare_name(c, directory, order < 0 ? name : entry->name, order < 0 ? NULL : entry) <
            0)
            return -1;
        listed += order <= 0;
        known += order >= 0;
    }
    return 0;
}

static int compare_area(struct comparison *c, const struct area *area, struct base_entry *entry)
{
    if (!area->prefix || area->dirs[SIDE_RUN] < 0)
        return 0;
    c->absolute.length = 0;
    buffer_puts(&c->absolute, area->paths[SIDE_PROJECT]);
    const struct compared_directory above = {.dir = -1};
    bool is_repository = *area->prefix;
    if (is_repository && !entry->children.count && !tree_mode(area->dirs[SIDE_RUN], "HEAD")) {
        if (c->side == SIDE_PROJECT)
            add(c, &above, NULL, &(struct stat){.st_mode = S_IFDIR})->whole = true;
        return 0;
    }
    return descend(c, &above, entry, area->dirs[c->side], is_repository);
}

/* A stand-in that has moved with its directory is no file of the agent's. Its inode may have been
 * used again, so its name must be a hidden one's too. */
static void drop_moved_stand_ins(struct comparison *c)
{
    struct difference *all = c->found->all.items;
    for (size_t i = c->empty_files.count; i--;) {
        const struct empty_file *file = &c->empty_files.items[i];
        bool is_stand_in = false;
        list_each (entry, &c->missing_stand_ins)
            is_stand_in |= (*entry)->state.stamps[SIDE_RUN].inode == file->inode &&
                           text_equal((*entry)->name, path_name(all[file->index].path));
        if (is_stand_in)
            memmove(all + file->index, all + file->index + 1,
                    (--c->found->all.count - file->index) * sizeof *all);
    }
}

int compare_side(struct arena *arena, struct base *base, enum area_side side,
                 struct differences *differences, struct error *err)
{
    *differences = (struct differences){0};
    if (!base->exists)
        return 0;
    struct comparison c = {.arena = arena,
                           .base = base,
                           .side = side,
                           .run_is_running = base->record->lock < 0,
                           .found = differences,
                           .err = err};
    int result = compare_area(&c, &base->areas.tree, &base->tree) < 0
                     ? -1
                     : compare_area(&c, &base->areas.git, &base->git);
    drop_moved_stand_ins(&c);
    buffer_free(&c.absolute);
    return result;
}
