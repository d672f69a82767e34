/* Each ref is merged three ways, by itself. Where both sides have moved a branch, it is always the
 * run's commits that are replayed on the project's, whichever way the merge goes: the user's own
 * commits are never rewritten. */
#include "workspace/git/merge.h"

#include "lib/path.h"
#include "lib/text.h"
#include "workspace/git/names.h"
#include "workspace/git/objects.h"

struct git_change *repo_add_change(struct repo *repo, const char *name, const char *before,
                                   const char *after)
{
    struct git_change *change = list_push(repo->git->arena, &repo->changes);
    *change = (struct git_change){.name = name, .before = before, .after = after, .source = after};
    return change;
}

static const char *head_of(const struct repo *repo, enum area_side side)
{
    return git_refs_get(&repo->states[side].refs, "HEAD");
}

struct git_change *repo_find_checked_out(const struct repo *repo, enum area_side side)
{
    return repo_find(repo, git_head_branch(head_of(repo, side)) ?: "HEAD");
}

/* A HEAD that has been detached all along is merged as a branch is. */
bool repo_is_on_same_branch(const struct repo *repo)
{
    const char *run = head_of(repo, SIDE_RUN), *project = head_of(repo, SIDE_PROJECT);
    return text_equal(run, project) || (git_is_object_name(run) && git_is_object_name(project) &&
                                        git_is_object_name(git_base_value(repo->git, "HEAD")));
}

static bool is_branch(const char *name)
{
    return text_equal(name, "HEAD") || text_after(name, "refs/heads/") ||
           text_after(name, "refs/notes/");
}

static bool is_carried(const char *name)
{
    return is_branch(name) || text_after(name, "refs/tags/") || text_after(name, "refs/remotes/");
}

/* Both sides may have got the same commits by other ways: a pull, or a merge by hand. */
static const char *advance_base(struct git *git, const char *base, const char *run,
                                const char *project)
{
    if (!git_is_object_name(run) || !git_is_object_name(project))
        return base;
    const char *shared = git_ask(git, GIT_WORDS("merge-base", run, project), &(struct error){0});
    if (!shared)
        return base;
    if (text_equal(base, UNKNOWN))
        return text_equal(shared, run) ? run : base;
    return git_is_ancestor(git, shared, base) ? base : shared;
}

static int merge_diverged(struct review *review, struct repo *repo, const char *name,
                          const char *base, struct error *err)
{
    const char *values[] = {git_refs_get(&repo->states[SIDE_PROJECT].refs, name),
                            git_refs_get(&repo->states[SIDE_RUN].refs, name)};
    const char *source = values[review->source], *target = values[review->target];
    struct git_merged merged = {.conflict = "both sides have moved it"};
    if (text_equal(source, ABSENT) || text_equal(target, ABSENT))
        merged.conflict = "one side has deleted it, and the other has moved it";
    else if (is_branch(name) && git_is_object_name(base) &&
             git_replay(repo->git, base, values[SIDE_RUN], values[SIDE_PROJECT], &merged, err) < 0)
        return -1;
    /* A remote-tracking ref is only a cache, and the target has fetched for itself. */
    if (text_after(name, "refs/remotes/") || (merged.result && text_equal(merged.result, target))) {
        git_set_base(repo->git, name, source);
        return 0;
    }
    struct git_change *change = repo_add_change(repo, name, target, merged.result ?: source);
    change->source = source;
    change->conflict = merged.conflict;
    change->is_replayed = merged.result;
    return 0;
}

static int merge_ref(struct review *review, struct repo *repo, const char *name,
                     const char *unsound, struct error *err)
{
    struct git *git = repo->git;
    const char *base = git_base_value(git, name);
    const char *source = git_refs_get(&repo->states[review->source].refs, name);
    const char *target = git_refs_get(&repo->states[review->target].refs, name);
    if (text_equal(source, target))
        git_set_base(git, name, source);
    if (text_equal(source, target) || text_equal(source, base) ||
        (text_equal(source, ABSENT) && repo->states[review->source].is_doubtful))
        return 0;
    if (!is_carried(name)) {
        if (review->source == SIDE_RUN && git_is_object_name(source) &&
            !text_equal(name, "refs/stash") && !text_after(name, "refs/bisect/"))
            strings_add(git->arena, &repo->dropped, arena_printf(git->arena, "the ref %s", name));
        return 0;
    }
    if (unsound) {
        repo_add_change(repo, name, target, source)->conflict = unsound;
        return 0;
    }
    if (!text_equal(target, base) && !text_after(name, "refs/tags/")) {
        base = advance_base(git, base, git_refs_get(&repo->states[SIDE_RUN].refs, name),
                            git_refs_get(&repo->states[SIDE_PROJECT].refs, name));
        git_set_base(git, name, base);
    }
    if (text_equal(source, base))
        return 0;
    if (!text_equal(target, base))
        return merge_diverged(review, repo, name, base, err);
    repo_add_change(repo, name, target, source);
    return 0;
}

/* Moving the base's files */

/* Takes the content from git, for a file that both sides have changed again since the commit. */
static void set_base_from_blob(struct git *git, const char *path, const struct tree_edit *edit,
                               mode_t model)
{
    struct strings ids = {0};
    strings_add(git->arena, &ids, edit->new_id);
    const struct git_content *blob =
        git_read_objects(git, &ids, BASE_TEXT_BYTES_MAX, &(struct error){0});
    if (!blob || !blob->bytes) {
        base_set(git->base, path, UNKNOWN);
        return;
    }
    mode_t mode = edit->new_mode;
    if (S_ISREG(mode) && S_ISREG(model) && !((mode ^ model) & S_IXUSR))
        mode = model;
    struct fingerprint_parts parts = fingerprint_of_bytes(mode, blob->bytes, blob->length);
    struct base_entry *entry = base_set(git->base, path, fingerprint_format(git->arena, &parts));
    if (bytes_are_text(blob->bytes, blob->length))
        (void)base_keep(git->base, entry, blob->bytes, blob->length);
}

static void move_base_file(struct git *git, const struct tree_edit *edit)
{
    scoped_arena scratch = {0};
    struct base *base = git->base;
    const char *path = git_work_tree_path(git, &scratch, edit->path);
    if (!path || (edit->new_mode && !S_ISREG(edit->new_mode) && !S_ISLNK(edit->new_mode)))
        return;
    struct base_entry *entry = base_find(base, path);
    struct item items[2];
    scoped_fd project = areas_open_parent(&base->areas, SIDE_PROJECT, path);
    scoped_fd run = areas_open_parent(&base->areas, SIDE_RUN, path);
    if (item_load(project, path_name(path), &items[SIDE_PROJECT]) < 0 ||
        item_load(run, path_name(path), &items[SIDE_RUN]) < 0 ||
        (entry && entry->state.flags & BASE_WITHHELD))
        return;
    /* A partial copy lacks what the run has not changed. */
    if (base_matches(entry, SIDE_RUN, &items[SIDE_RUN]) &&
        ((base->partial && !entry) || base_matches(entry, SIDE_PROJECT, &items[SIDE_PROJECT])))
        return;
    if (!edit->new_mode) {
        if (entry && !S_ISDIR(entry->state.mode))
            base_set(base, path, ABSENT);
        return;
    }
    for (size_t side = 0; side < COUNT(items); side++)
        if (git_file_is_blob(git, &items[side], edit->new_mode, edit->new_id)) {
            base_move(base, path, item_fingerprint(&scratch, &items[side]) ?: UNKNOWN);
            return;
        }
    set_base_from_blob(git, path, edit,
                       items[SIDE_PROJECT].info.st_mode ?: items[SIDE_RUN].info.st_mode);
}

/* Both sides are on one branch, and share commits that came by another way than with the files: the
 * user switched to the run's branch, say, or merged it by hand. Those commits are then part of the
 * base, or their changes would be made a second time. */
static int move_base_checkout(struct repo *repo, bool *moved, struct error *err)
{
    struct git *git = repo->git;
    const char *head = head_of(repo, SIDE_RUN), *branch = git_head_branch(head);
    const char *from = git_base_value(git, NOTE_CHECKOUT),
               *to = git_base_value(git, branch ?: "HEAD");
    if (branch && git->in_project)
        git_set_base(git, "HEAD", head);
    if (text_equal(from, to) || !git_is_object_name(to))
        return 0;
    struct tree_edits edits = {0};
    const char *tree = git_ask(git, GIT_WORDS("rev-parse", git_tree_of(git, to)), err);
    if (!tree || git_diff_trees(git, git_tree_of(git, from), tree, &edits, err) < 0)
        return err->code ? -1 : 0;
    list_each (edit, &edits)
        if (git->base->areas.tree.dirs[SIDE_RUN] >= 0)
            move_base_file(git, edit);
    git_set_base(git, NOTE_CHECKOUT, to);
    git_set_base(git, NOTE_INDEX, tree);
    *moved = true;
    return 0;
}

/* Reading both sides */

/* Returns 1 if there is nothing to merge. */
static int read_sides(struct review *review, struct repo *repo, struct error *err)
{
    struct git *git = repo->git;
    struct git_state *run = &repo->states[SIDE_RUN], *project = &repo->states[SIDE_PROJECT];
    if (!areas_mode(review->areas, SIDE_RUN, git_own_path(git, "HEAD")) ||
        git_read_refs(git, GIT_RUN, run, err) < 0) {
        if (areas_mode(review->areas, SIDE_RUN, git_own_path(git, "HEAD")) && err->code)
            return -1;
        strings_add(git->arena, &repo->dropped,
                    arena_printf(git->arena, "the removal of the repository %s, or damage to it",
                                 repo->path));
        return 1;
    }
    if (git_note_base(git, err) < 0)
        return -1;
    if (git->in_project)
        return git_read_refs(git, GIT_PROJECT, project, err);
    /* The run has made it; or else the user has removed it, and it stays removed. */
    if (review->source == SIDE_PROJECT)
        return 1;
    if (!text_equal(git_base_value(git, "HEAD"), ABSENT)) {
        if (!text_equal(git_head_commit(&run->refs), git_base_value(git, NOTE_CHECKOUT)))
            strings_add(git->arena, &repo->dropped,
                        arena_printf(git->arena,
                                     "the commits in %s, which the project no longer has",
                                     repo->path));
        return 1;
    }
    const char *head =
        git_head_branch(head_of(repo, SIDE_RUN)) ? head_of(repo, SIDE_RUN) : "ref: refs/heads/main";
    repo_add_change(repo, "init", ABSENT, head);
    map_set(git->arena, &project->refs, "HEAD", head);
    return 0;
}

/* Sets `*unsound` if the run's objects are at fault. */
static int fetch_from_run(struct repo *repo, const char **unsound, struct error *err)
{
    struct git *git = repo->git;
    const struct map *project = &repo->states[SIDE_PROJECT].refs,
                     *run = &repo->states[SIDE_RUN].refs;
    struct strings tips = {0};
    git->known = git_ref_values(git->arena, project, true);
    list_each (ref, &run->entries)
        if (git_is_object_name(ref->value) && is_carried(ref->key) &&
            !text_equal(ref->value, git_base_value(git, ref->key)) &&
            !text_equal(ref->value, git_refs_get(project, ref->key)))
            strings_add(git->arena, &tips, ref->value);
    strings_add(git->arena, &git->known, git_base_value(git, NOTE_CHECKOUT));
    if (git_fetch(git, &tips, err) < 0) {
        *unsound = arena_printf(git->arena, "its objects are corrupt: %s", err->text);
        return err->code ? -1 : 0;
    }
    strings_add(git->arena, &git->known, git_head_commit(run));
    strings_add(git->arena, &git->known, git_tree_of(git, git_head_commit(run)));
    return 0;
}

int repo_merge_refs(struct review *review, struct repo *repo, bool *moved_base, struct error *err)
{
    struct arena *arena = review->arena;
    const char *unsound = NULL;
    int read = read_sides(review, repo, err);
    if (read) {
        repo->states[SIDE_RUN] = repo->states[SIDE_PROJECT] = (struct git_state){0};
        return read < 0 ? -1 : 0;
    }
    if (fetch_from_run(repo, &unsound, err) < 0)
        return -1;
    struct strings names = {0};
    const struct map notes = base_notes(arena, review->base, repo->git->key);
    const struct map *all[] = {&repo->states[0].refs, &repo->states[1].refs, &notes};
    for (size_t i = 0; i < COUNT(all); i++)
        list_each (ref, &all[i]->entries)
            if (text_after(ref->key, "refs/") && !text_after(ref->key, SPARE_REFS))
                strings_add(arena, &names, ref->key);
    bool same_branch = repo_is_on_same_branch(repo);
    if (same_branch && git_is_object_name(head_of(repo, SIDE_RUN)))
        strings_add(arena, &names, "HEAD");
    strings_sort(&names);
    list_each (name, &names)
        if ((name == names.items || !text_equal(name[-1], *name)) &&
            merge_ref(review, repo, *name, unsound, err) < 0)
            return -1;
    repo->waiting = unsound;
    repo->is_unsound = unsound;
    return same_branch && !unsound ? move_base_checkout(repo, moved_base, err) : 0;
}
