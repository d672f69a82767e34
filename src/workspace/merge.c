/* A file that only the source has changed is taken. Where both have, the edits are merged by `git
 * merge-file`. Where both have come to the same thing, the base moves there and no change is left.
 */
#include "workspace/merge.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/risk.h"

#define BOTH_CHANGED "both sides changed the same lines"
#define CONFLICT_NOTES "conflict"

/* One directory of each side, kept open since changes come in order. */
struct open_parents {
    const char *path;
    size_t length;
    int dirs[2];
};

static void parents_close(struct open_parents *parents)
{
    fd_close(&parents->dirs[SIDE_PROJECT]);
    fd_close(&parents->dirs[SIDE_RUN]);
}

static int load_sides(const struct review *review, struct open_parents *parents, const char *path,
                      struct item items[2])
{
    size_t length = (size_t)(path_name(path) - path);
    if (!parents->path || length != parents->length || strncmp(path, parents->path, length) != 0) {
        parents_close(parents);
        *parents = (struct open_parents){path,
                                         length,
                                         {areas_open_parent(review->areas, SIDE_PROJECT, path),
                                          areas_open_parent(review->areas, SIDE_RUN, path)}};
    }
    for (size_t side = 0; side < 2; side++) {
        if (item_load(parents->dirs[side], path_name(path), &items[side]) < 0)
            return -1;
        mode_t mode = items[side].info.st_mode;
        if (side == SIDE_RUN && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
            items[side].info = (struct stat){0};
        tree_gain_access(&items[side].info);
    }
    return 0;
}

/* Whether a sync must keep this path's content from the run. */
static bool merge_is_secret(const struct review *review, const char *path, mode_t mode)
{
    scoped_arena scratch = {0};
    const struct hidden *hidden = &review->record->rules.hidden;
    return review->source == SIDE_PROJECT && hidden->root &&
           hidden_reason(hidden, areas_path(&scratch, review->areas, SIDE_PROJECT, path), mode);
}

/* Merging contents */

static const char *put_scratch(struct review *review, const char *name, mode_t mode,
                               const struct buffer *bytes, struct error *err)
{
    const char *scratch = base_scratch(review->base, err);
    if (!scratch)
        return NULL;
    const char *path = path_join(review->arena, scratch, name);
    if (file_replace(AT_FDCWD, path, mode, bytes, false) == 0 &&
        areas_give(review->areas, AT_FDCWD, path) == 0)
        return path;
    error_set_errno(err, "cannot write to %s", scratch);
    return NULL;
}

int merge_set_result(struct review *review, struct change *change, const struct buffer *bytes,
                     struct error *err)
{
    struct arena *arena = review->arena;
    if (!change->merge)
        change->merge = arena_alloc(arena, sizeof *change->merge);
    struct fingerprint_parts parts =
        fingerprint_of_bytes(change->new_mode, buffer_text(bytes), bytes->length);
    change->merge->result = fingerprint_format(arena, &parts);
    change->merge->file =
        put_scratch(review, arena_printf(arena, "merged-%s", text_random(arena, 8)),
                    change->new_mode & 0777, bytes, err);
    return change->merge->file ? 0 : -1;
}

static bool same_bytes(const struct buffer *a, const struct buffer *b)
{
    return a->length == b->length && memcmp(buffer_text(a), buffer_text(b), a->length) == 0;
}

struct versions {
    struct buffer base, sides[2];
};

static void versions_free(struct versions *versions)
{
    buffer_free(&versions->base);
    buffer_free(&versions->sides[0]);
    buffer_free(&versions->sides[1]);
}

/* Returns how many conflicts `out` has markers for, or -1. Without git, or for a failure of its
 * own, that is 1 and `out` stays empty. */
static int merge_text(struct review *review, const struct versions *versions, struct buffer *out,
                      struct error *err)
{
    const char *project = put_scratch(review, "project", 0600, &versions->sides[SIDE_PROJECT], err);
    const char *base = project ? put_scratch(review, "base", 0600, &versions->base, err) : NULL;
    const char *run =
        base ? put_scratch(review, "run", 0600, &versions->sides[SIDE_RUN], err) : NULL;
    if (!run)
        return -1;
    struct git_call call = {.words = GIT_WORDS("merge-file", "-q", "-L", "yours", "-L", "base",
                                               "-L", "the run's", project, base, run),
                            .place = GIT_STORE};
    (void)git_run(git_for(review->base, review->areas->repository ?: ".git"), &call, err);
    if (call.status < 0 || call.status > 127)
        return 1;
    if (file_read(AT_FDCWD, project, SIZE_MAX, out) < 0)
        return fail_errno(err, "cannot read %s", project);
    return call.status;
}

struct line_counts {
    long base, sides[2];
};

static void count_lines(struct arena *arena, struct map *lines, const struct buffer *text,
                        int which)
{
    for (char *rest = arena_strdup(arena, buffer_text(text)); rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        struct line_counts *counts = (struct line_counts *)map_get(lines, line);
        if (!counts)
            map_set(arena, lines, line, counts = arena_alloc(arena, sizeof *counts));
        ++*(which < 0 ? &counts->base : &counts->sides[which]);
    }
}

/* Whether the project's file has gained every line that the run added, and lost every line that the
 * run removed. Git would go on reporting a conflict there. */
static bool project_has_runs_edits(const struct versions *versions)
{
    scoped_arena scratch = {0};
    struct map lines = {0};
    bool any = false;
    count_lines(&scratch, &lines, &versions->base, -1);
    count_lines(&scratch, &lines, &versions->sides[SIDE_PROJECT], SIDE_PROJECT);
    count_lines(&scratch, &lines, &versions->sides[SIDE_RUN], SIDE_RUN);
    list_each (line, &lines.entries) {
        const struct line_counts *counts = line->value;
        long run = counts->sides[SIDE_RUN], project = counts->sides[SIDE_PROJECT];
        if (run > counts->base ? project < run : run < counts->base && project >= counts->base)
            return false;
        any |= run != counts->base;
    }
    return any;
}

/* A conflict is resolved if the user has edited the file since it was first seen, to that effect.
 */
static bool is_resolved(struct review *review, const struct change *change,
                        const struct versions *versions)
{
    const struct buffer *yours = &versions->sides[SIDE_PROJECT];
    struct fingerprint_parts parts =
        fingerprint_of_bytes(S_IFREG, buffer_text(yours), yours->length);
    const char *now = fingerprint_format(review->arena, &parts);
    const char *first = base_note(review->base, CONFLICT_NOTES, change->path);
    if (!first)
        base_set_note(review->base, CONFLICT_NOTES, change->path, now);
    return first && !text_equal(first, now) && !strstr(buffer_text(yours), "\n>>>>>>> ") &&
           project_has_runs_edits(versions);
}

static mode_t merge_modes(mode_t base, mode_t source, mode_t target)
{
    return S_IFREG | ((base && (base & 0777) == (source & 0777) ? target : source) & 0777);
}

int merge_contents(struct review *review, struct change *change, const struct base_entry *entry,
                   const char *source_path, const char *target_path, struct error *err)
{
    SCOPED(versions_free) struct versions versions = {0};
    struct buffer *source = &versions.sides[review->source],
                  *target = &versions.sides[review->target];
    change->conflict = "both sides changed it, and it is binary, large or ignored";
    if ((entry && base_read(review->base, entry, &versions.base) < 0) ||
        areas_read(review->areas, review->source, source_path, BASE_TEXT_BYTES_MAX, source) < 0 ||
        areas_read(review->areas, review->target, target_path, BASE_TEXT_BYTES_MAX, target) < 0)
        return 0;
    /* The result must come from the very bytes that the review names. */
    struct fingerprint_parts parts =
        fingerprint_of_bytes(areas_mode(review->areas, review->source, source_path),
                             buffer_text(source), source->length);
    change->source = fingerprint_format(review->arena, &parts);
    change->new_mode = merge_modes(entry ? entry->state.mode : 0, parts.mode,
                                   areas_mode(review->areas, review->target, target_path));
    scoped_buffer merged = {0};
    const struct buffer *result = &merged;
    int conflicts = 0;
    if (same_bytes(&versions.base, source) || same_bytes(source, target))
        result = target;
    else if (same_bytes(&versions.base, target))
        result = source;
    else if (!bytes_are_text(source->data, source->length) ||
             !bytes_are_text(target->data, target->length))
        return 0;
    else if ((conflicts = merge_text(review, &versions, &merged, err)) < 0)
        return -1;
    if (conflicts && review->source == SIDE_RUN && is_resolved(review, change, &versions)) {
        conflicts = 0;
        result = target;
    }
    change->conflict = conflicts ? BOTH_CHANGED : NULL;
    return conflicts && !merged.length ? 0 : merge_set_result(review, change, result, err);
}

/* Judging one change */

static int settle(struct review *review, struct change *change, const char *fingerprint)
{
    if (change->ignored)
        base_set(review->base, change->path, fingerprint);
    else
        base_move(review->base, change->path, fingerprint);
    base_set_note(review->base, CONFLICT_NOTES, change->path, NULL);
    change->dropped = true;
    return 0;
}

/* The project's own config holds credentials that the base's lacks, so its stamp proves nothing. */
static bool target_is_base(const struct review *review, const struct change *change,
                           struct item *target)
{
    scoped_arena scratch = {0};
    const struct base_entry *entry = change->entry;
    if (change->whole && !change->new_mode) /* part of a repository that was looked at as a whole */
        return true;
    if (change->in_git && !entry && git_directory_is_stock(target))
        return true;
    if (entry && entry->state.flags & BASE_EDITED && review->target == SIDE_PROJECT)
        return item_matches(&scratch, target, base_fingerprint(&scratch, entry));
    /* The agent may have removed the empty stand-in for a hidden file. */
    if (entry && entry->state.flags & BASE_WITHHELD && !target->info.st_mode)
        return true;
    return base_matches(entry, review->target, target);
}

static const char *describe_conflict(const struct item items[2])
{
    mode_t run = items[SIDE_RUN].info.st_mode, project = items[SIDE_PROJECT].info.st_mode;
    if (!run)
        return "the run deleted it, and you changed it";
    if (!project)
        return "the run changed it, and you deleted it";
    return "both sides changed it";
}

static int judge_both_changed(struct review *review, struct change *change, struct item items[2],
                              struct error *err)
{
    struct item *source = &items[review->source], *target = &items[review->target];
    const struct base_entry *entry = change->entry;
    if (S_ISDIR(source->info.st_mode) && S_ISDIR(target->info.st_mode))
        return settle(review, change, item_fingerprint(review->arena, source));
    /* What the directory holds decides whether it can go. */
    if (!source->info.st_mode && S_ISDIR(target->info.st_mode) && entry &&
        S_ISDIR(entry->state.mode))
        return 0;
    change->conflict = describe_conflict(items);
    if (!S_ISREG(source->info.st_mode) || !S_ISREG(target->info.st_mode) || change->hidden ||
        (entry && !S_ISREG(entry->state.mode)) ||
        (change->in_git && review->source == SIDE_PROJECT))
        return 0;
    if (merge_contents(review, change, entry, change->path, change->path, err) < 0)
        return -1;
    if (!change->conflict && item_matches(review->arena, target, change->merge->result))
        return settle(review, change, change->source);
    return 0;
}

static int judge(struct review *review, struct change *change, struct open_parents *parents,
                 struct error *err)
{
    scoped_arena scratch = {0};
    struct item items[2], *source = &items[review->source], *target = &items[review->target];
    if (load_sides(review, parents, change->path, items) < 0)
        return fail_errno(err, "cannot look at %s", change->path);
    change->new_mode = source->info.st_mode;
    change->old_mode = target->info.st_mode;
    change->seen = stamp_of(&target->info);
    change->hidden |= merge_is_secret(review, change->path, source->info.st_mode);
    change->target_is_base = target_is_base(review, change, target);
    if (change->whole && change->new_mode && (change->target_is_base || !change->old_mode))
        return 0;
    if (change->hidden && review->source == SIDE_RUN) {
        change->conflict = "yours was hidden from the run";
        return 0;
    }
    if (!change->hidden && items_equal(&scratch, source, target))
        return settle(review, change, source->fingerprint);
    if (review->source == SIDE_RUN &&
        (!change->ignored || review->selection->ignored || risk_of_name(change->fold))) {
        const char *fingerprint = item_fingerprint(&scratch, source);
        if (!fingerprint && errno != ENOENT)
            return fail_errno(err, "cannot read %s", change->path);
        change->dropped = !fingerprint; /* the running agent has removed it again */
        change->source = arena_strdup(review->arena, fingerprint ?: ABSENT);
    }
    if (!change->target_is_base)
        return change->conflict || change->dropped ? 0
                                                   : judge_both_changed(review, change, items, err);
    /* Another user's file can be deleted but not read, and so not kept for a rollback. */
    if (S_ISREG(change->old_mode) && target->info.st_uid != geteuid() &&
        faccessat(target->dir, target->name, R_OK, AT_EACCESS) < 0)
        change->conflict = "yours cannot be read";
    return 0;
}

/* Directories */

static bool goes_away(const struct change *change)
{
    return change && !change->dropped && !change->conflict && !change->new_mode;
}

/* A directory goes only if all that the target has in it goes too. */
static void judge_removal(struct review *review, struct change *change)
{
    scoped_arena scratch = {0};
    struct strings names = {0};
    scoped_fd dir = areas_open_directory(review->areas, review->target, change->path);
    bool must_stay = tree_names(&scratch, dir, &names) < 0;
    list_each (name, &names)
        must_stay |= !goes_away(review_find(review, tree_join(&scratch, change->path, *name)));
    if (must_stay && change->new_mode)
        change->conflict = "the directory holds files that the other side has not seen";
    change->dropped |= must_stay && !change->new_mode;
}

/* A new file needs every name above it to be a directory, or missing. */
static const char *find_obstacle(struct review *review, const char *path)
{
    scoped_arena scratch = {0};
    for (const char *above = path; *(above = tree_parent(&scratch, above)) && above[1];) {
        const struct change *change = review_find(review, above);
        if (change && !change->dropped && S_ISDIR(change->new_mode) && !S_ISDIR(change->old_mode))
            return change->conflict ? "something else has taken its directory's place" : NULL;
        mode_t mode = areas_mode(review->areas, review->target, above);
        if (mode)
            return S_ISDIR(mode) ? NULL : "something else has taken its directory's place";
    }
    return NULL;
}

static void mark_implied(struct review *review, const char *path)
{
    scoped_arena scratch = {0};
    struct change *above = review_find(review, tree_parent(&scratch, path));
    if (above && !above->conflict && (!above->old_mode || !above->new_mode))
        above->implied = true;
}

static void judge_directories(struct review *review)
{
    struct change *changes = review->changes.items;
    for (size_t i = review->changes.count; i--;)
        if (!changes[i].dropped && !changes[i].conflict && S_ISDIR(changes[i].old_mode) &&
            !S_ISDIR(changes[i].new_mode))
            judge_removal(review, &changes[i]);
    list_each (change, &review->changes)
        if (!change->dropped && !change->conflict && change->new_mode && !change->old_mode)
            change->conflict = find_obstacle(review, change->path);
    list_each (change, &review->changes)
        if (!change->dropped)
            mark_implied(review, change->path);
    list_each (repo, &review->repos)
        mark_implied(review, (*repo)->path);
}

int merge_files(struct review *review, struct error *err)
{
    SCOPED(parents_close) struct open_parents parents = {.dirs = {-1, -1}};
    list_each (change, &review->changes)
        if (review->source == SIDE_PROJECT && S_ISLNK(change->new_mode) &&
            review->record->rules.hidden.root)
            hidden_add_link(review->arena, &review->record->rules.hidden,
                            areas_path(review->arena, review->areas, SIDE_PROJECT, change->path));
    list_each (change, &review->changes) {
        /* A whole area has no directory above it. */
        if (change->whole && text_equal(change->path, review->areas->git.prefix ?: "/"))
            continue;
        if (!change->dropped && judge(review, change, &parents, err) < 0)
            return -1;
    }
    if (merge_renames(review, err) < 0)
        return -1;
    judge_directories(review);
    return 0;
}
