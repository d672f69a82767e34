#include "workspace/shown.h"

#include "lib/digest.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/git/merge.h"
#include "workspace/git/names.h"

enum { ITEM_DIGITS = 32 };

/* Returns false to stop. `what` names the item for a person. */
typedef bool item_fn(void *context, const char *item, const char *what, bool chosen);

static bool offer(item_fn *take, void *context, const char *what, const char *name,
                  const char *value, bool chosen)
{
    scoped_arena scratch = {0};
    const char *text = arena_printf(&scratch, "%zu:%s %s", strlen(name), name, value);
    return take(context, digest_name(&scratch, text, ITEM_DIGITS), what, chosen);
}

/* These follow from the run's own refs, and from what the project is like. */
static bool is_derived(const struct git_change *change)
{
    return !change->is_stray &&
           (!text_after(change->name, "refs/") || text_after(change->name, SPARE_REFS));
}

static bool each_git_item(const struct repo *repo, item_fn *take, void *context)
{
    struct arena *arena = repo->git->arena;
    const char *head = git_refs_get(&repo->states[SIDE_RUN].refs, "HEAD");
    if (!text_equal(head, git_base_value(repo->git, "HEAD")) &&
        !offer(take, context, "HEAD", arena_printf(arena, "%s//HEAD", repo->path), head,
               repo->chosen))
        return false;
    if (repo->source_index &&
        !offer(take, context, "the index", arena_printf(arena, "%s//index", repo->path),
               repo->source_index, repo->chosen))
        return false;
    list_each (change, &repo->changes)
        if (!is_derived(change) && !offer(take, context, change->name,
                                          arena_printf(arena, "%s//%s", repo->path, change->name),
                                          change->source, repo->chosen))
            return false;
    return true;
}

static bool each_item(const struct review *review, bool with_ignored, item_fn *take, void *context)
{
    list_each (change, &review->changes) {
        const char *path =
            change->merge && change->merge->origin ? change->merge->origin : change->path;
        if (change->source && !change->implied && (with_ignored || !change_is_output(change)) &&
            !offer(take, context, path, path, change->source, change->chosen))
            return false;
    }
    list_each (repo, &review->repos)
        if ((with_ignored || !(*repo)->ignored) && (*repo)->changes.count &&
            !each_git_item(*repo, take, context))
            return false;
    return true;
}

static bool add_item(void *context, const char *item, const char *what, bool chosen)
{
    (void)what, (void)chosen;
    buffer_printf(context, "%s\n", item);
    return true;
}

static void list_items(const struct review *review, bool with_ignored, struct buffer *out)
{
    buffer_printf(out, "%s\n", review->record->id);
    each_item(review, with_ignored, add_item, out);
}

const char *review_digest(const struct review *review)
{
    scoped_buffer items = {0};
    list_items(review, review->selection->ignored, &items);
    return digest_name(review->arena, items.data, ITEM_DIGITS);
}

static const char *shown_path(const struct record *record)
{
    struct arena *arena = record->arena;
    return arena_printf(arena, "%s/shown/%s", state_directory(arena),
                        digest_name(arena, record->root, 32));
}

int shown_record(const struct review *review, struct error *err)
{
    const char *path = shown_path(review->record);
    scoped_buffer items = {0};
    list_items(review, false, &items);
    if (make_directories(path_parent(review->arena, path), 0700) < 0 ||
        file_replace(AT_FDCWD, path, 0600, &items, false) < 0)
        return fail_errno(err, "cannot write %s", path);
    return 0;
}

struct shown_items {
    struct strings sorted;
    const char *unseen;
};

static bool was_shown(void *context, const char *item, const char *what, bool chosen)
{
    struct shown_items *shown = context;
    if (chosen && !sorted_strings_have(&shown->sorted, item))
        shown->unseen = what;
    return !shown->unseen;
}

static struct strings read_shown(const struct record *record)
{
    scoped_buffer text = {0};
    (void)file_read(AT_FDCWD, shown_path(record), SIZE_MAX, &text);
    return strings_split(record->arena, buffer_text(&text), "\n");
}

int shown_check(const struct review *review, bool run_is_named, struct error *err)
{
    const struct record *record = review->record;
    struct shown_items shown = {.sorted = read_shown(record)};
    if (!shown.sorted.count)
        return 0;
    const char *id = shown.sorted.items[0];
    if (!text_equal(id, record->id))
        return run_is_named
                   ? 0
                   : fail(err,
                          "nothing was applied: you last looked at run %s, and the latest is "
                          "%s. Name the one that you mean, or see `stockade changes` again",
                          id, record->id);
    strings_sort(&shown.sorted);
    if (each_item(review, false, was_shown, &shown))
        return 0;
    return fail(err,
                "nothing was applied: %s has changed in run %s since you looked. See `stockade "
                "changes%s` again",
                shown.unseen, record->id, record_operand(record));
}

void shown_forget(const struct record *record)
{
    struct strings shown = read_shown(record);
    if (shown.count && text_equal(shown.items[0], record->id))
        (void)unlink(shown_path(record));
}
