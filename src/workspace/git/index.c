/* Reading an index as a tree, and changing one. Git does both in a scratch repository, where no
 * filter is defined that a .gitattributes of the run's could call. */
#include "workspace/git/state.h"

#include "lib/path.h"
#include "lib/text.h"
#include "workspace/git/names.h"
#include "workspace/git/objects.h"
#include "workspace/git/trees.h"

#include <inttypes.h>

#define STAGE_PREFIX ".stockade-stage-"

const char *git_unstage_path(const char *path, int *stage)
{
    const char *rest = text_after(path, STAGE_PREFIX);
    *stage = rest && *rest >= '1' && *rest <= '3' && rest[1] == '/' ? *rest - '0' : 0;
    return *stage ? rest + 2 : path;
}

static int open_own(struct git *git, enum git_place place)
{
    if (place != GIT_BASE)
        return areas_open_directory(&git->base->areas, (enum area_side)place,
                                    git_own_path(git, ""));
    return open(path_join(git->arena, git->places[GIT_BASE], git->own),
                O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* A split index needs these beside the repository in which git runs. */
static void share_index_parts(struct git *git, int own, int scratch)
{
    struct strings names = {0};
    (void)tree_names(git->arena, own, &names);
    list_each (name, &names)
        if (text_after(*name, "sharedindex.") && S_ISREG(tree_mode(own, *name)) &&
            tree_copy(own, *name, scratch, *name, 0644) == 0)
            (void)areas_give(&git->base->areas, scratch, *name);
}

static void add_index_line(struct buffer *out, mode_t mode, const char *id, int stage,
                           const char *path)
{
    buffer_printf(out, "%o %s %d\t%s", mode, id, stage, path);
    buffer_add(out, "", 1);
}

static int move_stages_aside(struct git *git, enum git_place place, const char *index,
                             struct error *err)
{
    struct git_call list = {
        .words = GIT_WORDS("ls-files", "-z", "--unmerged"), .place = place, .index = index};
    scoped_buffer input = {0};
    struct git_call update = {.words = GIT_WORDS("update-index", "-z", "--index-info"),
                              .place = place,
                              .index = index,
                              .input = &input};
    if (git_run(git, &list, err) < 0)
        return -1;
    struct strings lines = git_fields(git, &list);
    list_each (line, &lines) { /* "MODE ID STAGE\tPATH" */
        const char *tab = strchr(*line, '\t');
        if (!tab || tab - *line < 2)
            continue;
        add_index_line(&input, 0, git_empty_tree(git), 0, tab + 1);
        buffer_printf(&input, "%.*s0\t" STAGE_PREFIX "%c/%s", (int)(tab - 1 - *line), *line,
                      tab[-1], tab + 1);
        buffer_add(&input, "", 1);
    }
    return git_run(git, &update, err);
}

static const char *write_tree(struct git *git, int own, bool is_unchecked, struct error *err)
{
    enum git_place place = is_unchecked ? GIT_UNCHECKED : GIT_STORE;
    const char *directory = git_prepare(git, place, err);
    if (!directory)
        return NULL;
    scoped_fd scratch = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    (void)unlinkat(scratch, "copy", 0);
    if (tree_copy(own, "index", scratch, "copy", 0644) < 0 ||
        areas_give(&git->base->areas, scratch, "copy") < 0) {
        error_set_errno(err, "cannot copy the index");
        return NULL;
    }
    share_index_parts(git, own, scratch);
    struct git_call call = {.words = GIT_WORDS("write-tree", "--missing-ok"),
                            .place = place,
                            .index = path_join(git->arena, directory, "copy")};
    if (git_run(git, &call, err) < 0 &&
        (err->code || move_stages_aside(git, place, call.index, err) < 0 ||
         git_run(git, &call, err) < 0))
        return NULL;
    struct strings tips = {0};
    strings_add(git->arena, &tips, call.output);
    return is_unchecked && git_fetch(git, &tips, err) < 0 ? NULL : call.output;
}

/* Each side's last tree is noted with its index's stamp, since a large index is slow to read. */
static const char *stamp_note(struct git *git, enum area_side side, struct stamp stamp)
{
    return arena_printf(git->arena, "%d:%" PRIu64 ":%" PRId64 " ", side, stamp.inode,
                        stamp.changed);
}

static void remember(struct git *git, enum area_side side, struct stamp stamp, const char *tree)
{
    if (stamp.inode && stamp_is_settled(stamp.changed))
        base_set_note(git->base, git->label, side == SIDE_RUN ? "run index" : "project index",
                      arena_printf(git->arena, "%s%s", stamp_note(git, side, stamp), tree));
}

static const char *recall(struct git *git, enum area_side side, struct stamp stamp)
{
    const char *note =
        base_note(git->base, git->label, side == SIDE_RUN ? "run index" : "project index");
    return text_after(note ?: "", stamp_note(git, side, stamp));
}

const char *git_read_index(struct git *git, enum git_place place, struct error *err)
{
    if (place == GIT_BASE && !git_prepare(git, place, err))
        return NULL;
    struct stat info;
    scoped_fd own = open_own(git, place);
    if (tree_stat(own, "index", &info) < 0 || !S_ISREG(info.st_mode))
        return git_empty_tree(git);
    const char *tree =
        place == GIT_BASE ? NULL : recall(git, (enum area_side)place, stamp_of(&info));
    if (tree)
        return tree;
    bool is_settled = stamp_is_settled(nanoseconds(info.st_ctim));
    tree = write_tree(git, own, place == GIT_RUN, err);
    const struct base_entry *entry = base_find(git->base, git_own_path(git, "index"));
    if (tree && place != GIT_BASE && is_settled)
        remember(git, (enum area_side)place, stamp_of(&info), tree);
    for (enum area_side side = SIDE_PROJECT; tree && place == GIT_BASE && entry && side <= SIDE_RUN;
         side++)
        remember(git, side, entry->state.stamps[side], tree);
    return tree;
}

/* Changing an index */

static int run_on_index(struct git *git, enum area_side side, struct git_call *call,
                        struct error *err)
{
    const struct areas *areas = &git->base->areas;
    const char *below, *top = git_work_tree_path(git, git->arena, "");
    const struct area *area = areas_locate(areas, git->path, &below);
    call->place = GIT_STORE;
    call->index = areas_path(git->arena, areas, side, git_own_path(git, "index"));
    /* The agent can put a link in the way of any deeper path. */
    call->writes = side == SIDE_RUN ? area->paths[SIDE_RUN] : path_parent(git->arena, call->index);
    call->work_tree = git->top;
    if (side == SIDE_RUN && top && areas->tree.dirs[SIDE_RUN] >= 0)
        call->work_tree = areas_path(git->arena, areas, side, top);
    return git_run(git, call, err);
}

/* The paths that git does not expect in the work tree. Version 2 of the index cannot have any. */
static int read_skipped(struct git *git, enum area_side side, int own, struct map *skipped,
                        struct error *err)
{
    unsigned char header[8];
    scoped_fd fd = tree_open(own, "index", O_RDONLY);
    if (fd < 0 || read(fd, header, sizeof header) != sizeof header || header[7] == 2)
        return 0;
    struct git_call call = {.words = GIT_WORDS("ls-files", "-z", "-t")};
    if (run_on_index(git, side, &call, err) < 0)
        return -1;
    struct strings lines = git_fields(git, &call);
    list_each (line, &lines)
        if (text_after(*line, "S "))
            map_set(git->arena, skipped, *line + 2, *line);
    return 0;
}

/* A file that a sparse checkout leaves out, or that the run is not shown, must not look deleted. */
static bool must_be_skipped(struct git *git, enum area_side side, const struct map *skipped,
                            const char *path)
{
    scoped_arena scratch = {0};
    const struct base *base = git->base;
    const struct hidden *hidden = &base->record->rules.hidden;
    if (map_get(skipped, path))
        return true;
    if (!git->top)
        return false;
    const char *absolute = path_join(&scratch, git->top, path);
    const char *name = git_work_tree_path(git, &scratch, path);
    if (side == SIDE_RUN && (!name || (hidden->root && hidden_reason(hidden, absolute, S_IFREG))))
        return true;
    if (side == SIDE_RUN && base->areas.tree.dirs[SIDE_RUN] >= 0)
        return skipped->entries.count && !areas_mode(&base->areas, side, name) &&
               !areas_mode(&base->areas, SIDE_PROJECT, name);
    return skipped->entries.count && faccessat(AT_FDCWD, absolute, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
}

static int edit_index(struct git *git, enum area_side side, const struct tree_edits *edits,
                      struct error *err)
{
    struct map skipped = {0};
    scoped_buffer removals = {0};
    scoped_buffer additions = {0};
    scoped_buffer to_skip = {0};
    const char *directory = git_prepare(git, GIT_STORE, err);
    if (!directory)
        return -1;
    scoped_fd scratch = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped_fd own = open_own(git, (enum git_place)side);
    share_index_parts(git, own, scratch);
    if (read_skipped(git, side, own, &skipped, err) < 0)
        return -1;
    list_each (edit, edits) {
        int stage;
        const char *path = git_unstage_path(edit->path, &stage);
        if (!edit->new_mode) {
            add_index_line(&removals, 0, edit->new_id, 0, path);
            continue;
        }
        add_index_line(&additions, edit->new_mode, edit->new_id, stage, path);
        if (!stage && must_be_skipped(git, side, &skipped, path))
            buffer_add_field(&to_skip, path);
    }
    buffer_add(&removals, additions.data, additions.length);
    struct git_call update = {.words = GIT_WORDS("update-index", "-z", "--index-info"),
                              .input = &removals};
    struct git_call skip = {.words = GIT_WORDS("update-index", "--skip-worktree", "-z", "--stdin"),
                            .input = &to_skip};
    if (run_on_index(git, side, &update, err) < 0)
        return -1;
    return to_skip.length ? run_on_index(git, side, &skip, err) : 0;
}

int git_update_index(struct git *git, enum area_side side, const char *from, const char *to,
                     struct error *err)
{
    struct git_merged merged;
    struct tree_edits edits = {0};
    const char *now = git_read_index(git, (enum git_place)side, err);
    if (!now)
        return -1;
    if (git_merge_trees(git, from, now, to, &merged, err) < 0 ||
        (merged.result && git_diff_trees(git, now, merged.result, &edits, err) < 0))
        return err->code ? -1 : 1;
    if (merged.conflict)
        return 1;
    return edits.count ? edit_index(git, side, &edits, err) : 0;
}

void git_skip_in_run(struct git *git, const char *absolute)
{
    const char *path = git->top ? path_below(absolute, git->top) : NULL;
    struct git_call call = {.words = GIT_WORDS("update-index", "--skip-worktree", "--", path)};
    if (path)
        (void)run_on_index(git, SIDE_RUN, &call, &(struct error){0});
}
