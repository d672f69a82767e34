/* What the run's new commits hold. Each is listed with its edits, since what is committed need not
 * be in the work tree, or ever have been. */
#include "workspace/git/merge.h"

#include "lib/path.h"
#include "lib/text.h"
#include "workspace/git/names.h"
#include "workspace/git/objects.h"
#include "workspace/selection.h"

enum { COMMITS_LISTED = 20, SUBJECT_LENGTH_MAX = 200 };

struct commit_graph {
    struct review *review;
    struct repo *repo;
    const struct risks *risks;
    struct map by_id;
};

static const char *link_target(struct git *git, const char *id)
{
    struct strings ids = {0};
    strings_add(git->arena, &ids, id);
    const struct git_content *blob = git_read_objects(git, &ids, PATH_MAX, &(struct error){0});
    return blob && blob->bytes ? arena_strndup(git->arena, blob->bytes, blob->length) : NULL;
}

void repo_flag_edit(struct review *review, struct repo *repo, const struct risks *risks,
                    struct tree_edit *edit)
{
    struct git *git = repo->git;
    scoped_arena scratch = {0};
    const char *tracked = git_unstage_path(edit->path, &(int){0});
    const char *path = git_work_tree_path(git, &scratch, tracked);
    if (!path) {
        edit->flag = risk_of_name(tracked);
        return;
    }
    const struct change *change = review_find(review, path);
    edit->flag = risk_of_entry(risks, path, edit->new_mode,
                               S_ISLNK(edit->new_mode) ? link_target(git, edit->new_id) : NULL);
    if (!edit->flag && edit->new_mode && text_equal(path_name(path), "HEAD"))
        edit->flag = RISK_BARE_REPOSITORY;
    if (!edit->flag && change && change->flag && text_equal(change->flag, RISK_BARE_REPOSITORY))
        edit->flag = change->flag;
    if (!edit->flag && base_withholds(review->base, path))
        edit->flag = "a hidden file, which the run saw as empty";
    if (!edit->flag)
        return;
    struct item item;
    scoped_fd dir = areas_open_parent(review->areas, SIDE_PROJECT, path);
    if (item_load(dir, path_name(path), &item) == 0 &&
        git_file_is_blob(git, &item, edit->new_mode, edit->new_id))
        edit->flag = NULL;
}

bool repo_flags_are_named(const struct review *review, const struct repo *repo,
                          const struct tree_edits *flagged)
{
    scoped_arena scratch = {0};
    list_each (edit, flagged) {
        const char *path =
            git_work_tree_path(repo->git, &scratch, git_unstage_path(edit->path, &(int){0}));
        if (!path || !selection_names_flagged(review, path, NULL))
            return false;
    }
    return true;
}

static struct commit *add_commit(struct commit_graph *graph, const char *header)
{
    struct arena *arena = graph->review->arena;
    size_t length = strcspn(header, "\t");
    struct strings ids = strings_split(arena, arena_strndup(arena, header, length), " ");
    struct commit *commit = arena_alloc(arena, sizeof *commit);
    const char *subject = header + length + (header[length] != '\0');
    commit->id = ids.count ? ids.items[0] : "";
    commit->subject = arena_strndup(arena, subject, strnlen(subject, SUBJECT_LENGTH_MAX));
    for (size_t i = 1; i < ids.count; i++) {
        const struct commit *parent = map_get(&graph->by_id, ids.items[i]);
        strings_add(arena, &commit->parents, ids.items[i]);
        commit->leads_to_flag |= parent && parent->leads_to_flag;
    }
    map_set(arena, &graph->by_id, commit->id, commit);
    return *list_push(arena, &graph->repo->commits) = commit;
}

static bool brings_commits(const struct git_change *change)
{
    return git_is_object_name(change->source) && !text_equal(change->name, "index");
}

/* A spare ref does not make its commits old: nobody has taken them yet. */
static void add_revisions(const struct commit_graph *graph, struct buffer *out)
{
    const struct repo *repo = graph->repo;
    struct git *git = repo->git;
    const char *head = git_refs_get(&repo->states[SIDE_RUN].refs, "HEAD");
    if (git_is_object_name(head))
        buffer_printf(out, "%s\n", head);
    list_each (change, &repo->changes)
        if (brings_commits(change))
            buffer_printf(out, "%s\n", change->source);
    if (!out->length)
        return;
    struct strings known = git_ref_values(git->arena, &repo->states[SIDE_PROJECT].refs, false);
    list_each (change, &repo->changes)
        strings_add(git->arena, &known, git_base_value(git, change->name));
    strings_add(git->arena, &known, git_base_value(git, NOTE_CHECKOUT));
    list_each (id, &known)
        if (git_is_object_name(*id))
            buffer_printf(out, "^%s\n", *id);
}

static int read_commits(struct commit_graph *graph, struct error *err)
{
    struct git *git = graph->repo->git;
    scoped_buffer revisions = {0};
    add_revisions(graph, &revisions);
    struct git_call call = {.words = GIT_WORDS("log", "--ignore-missing", "--stdin", "-z", "--raw",
                                               "-c", "--root", "--no-renames", "--no-abbrev",
                                               "--topo-order", "--reverse", "--format=%H %P%x09%s"),
                            .place = GIT_STORE,
                            .input = &revisions};
    if (!revisions.length)
        return 0;
    if (git_run(git, &call, err) < 0)
        return -1;
    struct strings fields = git_fields(git, &call);
    struct commit *commit = NULL;
    for (size_t i = 0; i < fields.count; i++) {
        const char *field = fields.items[i] + (*fields.items[i] == '\n');
        struct tree_edit edit;
        if (*field && *field != ':') {
            commit = add_commit(graph, field);
        } else if (*field) {
            if (!commit || ++i == fields.count ||
                !git_parse_edit(git->arena, field, fields.items[i], &edit))
                return fail(err, "git log gave a line that cannot be read");
            repo_flag_edit(graph->review, graph->repo, graph->risks, &edit);
            commit->leads_to_flag |= edit.flag != NULL;
            *list_push(git->arena, &commit->edits) = edit;
        }
    }
    return 0;
}

static void add_flagged(struct arena *arena, struct git_change *change, struct map *seen,
                        const struct commit *commit)
{
    list_each (edit, &commit->edits)
        if (edit->flag && !map_get(seen, edit->path)) {
            map_set(arena, seen, edit->path, edit);
            *list_push(arena, &change->flagged) = *edit;
        }
}

/* Each commit is counted once, under the first ref that brings it. Returns whether the ref's old
 * value is among their parents. */
static bool attribute(struct commit_graph *graph, struct git_change *change)
{
    struct arena *arena = graph->review->arena;
    struct strings queue = {0};
    struct map seen = {0};
    bool moves_forward = false;
    strings_add(arena, &queue, change->source);
    for (size_t i = 0; i < queue.count; i++) {
        struct commit *commit = (struct commit *)map_get(&graph->by_id, queue.items[i]);
        moves_forward |= text_equal(queue.items[i], change->before);
        if (!commit || commit->visitor == change->name ||
            (commit->is_counted && !commit->leads_to_flag))
            continue;
        commit->visitor = change->name;
        add_flagged(arena, change, &seen, commit);
        if (!commit->is_counted && change->commit_count++ < COMMITS_LISTED)
            strings_add(arena, &change->commits,
                        arena_printf(arena, "%.7s %s", commit->id, commit->subject));
        commit->is_counted = true;
        strings_add_all(arena, &queue, commit->parents);
    }
    return moves_forward;
}

static void count_lost(struct repo *repo, struct git_change *change)
{
    scoped_buffer revisions = {0};
    buffer_printf(&revisions, "%s\n", change->before);
    list_each (ref, &repo->states[SIDE_PROJECT].refs.entries) {
        const struct git_change *moved = repo_find(repo, ref->key);
        if (git_is_object_name(ref->value) && (!moved || moved->conflict))
            buffer_printf(&revisions, "^%s\n", (const char *)ref->value);
    }
    list_each (other, &repo->changes)
        if (git_is_object_name(other->after))
            buffer_printf(&revisions, "^%s\n", other->after);
    struct git_call call = {.words =
                                GIT_WORDS("rev-list", "--count", "--ignore-missing", "--stdin"),
                            .place = GIT_STORE,
                            .input = &revisions};
    if (git_run(repo->git, &call, &(struct error){0}) == 0)
        change->lost_count = strtoul(call.output, NULL, 10);
}

int repo_list_commits(struct review *review, struct repo *repo, const struct risks *risks,
                      struct error *err)
{
    struct commit_graph graph = {.review = review, .repo = repo, .risks = risks};
    if (repo->waiting)
        return 0;
    if (read_commits(&graph, err) < 0) {
        repo->waiting = arena_printf(review->arena, "its commits cannot be listed: %s", err->text);
        list_each (change, &repo->changes)
            if (brings_commits(change))
                change->conflict = repo->waiting;
        return 0;
    }
    /* A HEAD that the run has detached brings commits like any ref. checkout.c judges it. */
    const char *head = git_refs_get(&repo->states[SIDE_RUN].refs, "HEAD");
    if (git_is_object_name(head) && !repo_is_on_same_branch(repo) &&
        !text_equal(head, git_base_value(repo->git, "HEAD")))
        repo_add_change(repo, "HEAD", git_refs_get(&repo->states[SIDE_PROJECT].refs, "HEAD"), head);
    list_each (change, &repo->changes) {
        bool moves_forward = brings_commits(change) && attribute(&graph, change);
        change->is_held = !repo_flags_are_named(review, repo, &change->flagged);
        if (!moves_forward && !change->is_replayed && !change->conflict &&
            git_is_object_name(change->before) && !text_after(change->name, "refs/remotes/"))
            count_lost(repo, change);
    }
    return 0;
}
