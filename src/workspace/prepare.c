#include "workspace/prepare.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "workspace/confine.h"
#include "workspace/dependencies.h"
#include "workspace/spare_copies.h"
#include "workspace/sync.h"

#include <inttypes.h>

enum { PASSES_MAX = 3, LINES_MAX = 10 };

/* The child's answers are pairs of one of these and a text. */
enum answer_kind {
    ANSWER_HIDDEN = 'h',
    ANSWER_OVERLAID = 'o',
    ANSWER_NOTICE = 'n',
    ANSWER_STAMP = 's',
    ANSWER_KEPT = 'k'
};

struct preparation {
    struct record *record;
    const struct hidden_paths *masked;
    copy_progress_fn *progress;
    bool is_resumed;
};

static void answer(struct buffer *out, enum answer_kind kind, const char *text)
{
    buffer_add(out, &(char){(char)kind}, 1);
    buffer_add_field(out, text);
}

static int64_t index_stamp(const struct record *record)
{
    struct stat info;
    const char *index =
        record->git.git_dir ? path_join(record->arena, record->git.git_dir, "index") : "";
    return stat(index, &info) < 0 ? 0 : nanoseconds(info.st_ctim);
}

/* A commit or a checkout in the meantime would leave the copy with old files under a new HEAD. */
static int fetch_all(struct copier *copier)
{
    const struct areas *areas = &copier->base->areas;
    for (int pass = 1;; pass++) {
        int64_t before = index_stamp(copier->base->record);
        if ((areas->tree.dirs[SIDE_RUN] >= 0 && copy_fetch(copier, "") < 0) ||
            (areas->git.prefix && copy_fetch(copier, areas->git.prefix) < 0) ||
            copy_finish(copier) < 0)
            return -1;
        if (pass == PASSES_MAX || index_stamp(copier->base->record) == before)
            return 0;
    }
}

static int make_copy(struct record *record, struct copier *copier, struct error *err)
{
    const char *directory = record_path(record, COPY_DIRECTORY);
    struct base *base = copier->base;
    base_close(base);
    if (tree_remove_path(directory) < 0)
        return fail_errno(err, "cannot remove %s", directory);
    spare_take(record);
    if (base_load(record, directory, base, err) < 0) {
        base_close(base);
        if (tree_remove_path(directory) < 0)
            return fail_errno(err, "cannot remove %s", directory);
        if (base_create(record, directory, base, err) < 0)
            return -1;
        (void)mknod(path_join(record->arena, directory, COPY_UNUSED_MARK), S_IFREG | 0600, 0);
    }
    base->dirty |= base->notes.entries.count > 0;
    base->notes = (struct map){0};
    copier->is_new = true;
    return fetch_all(copier) < 0 ? -1 : base_save(base, false, err);
}

static int sync_copy(struct record *record, struct copier *copier, struct buffer *out,
                     struct error *err)
{
    struct arena *arena = record->arena;
    struct review review;
    struct differences found;
    /* What an overlay covers must be noted while the last session's start is still known. */
    if ((record->phase == PHASE_STARTED &&
         compare_side(arena, copier->base, SIDE_RUN, &found, err) < 0) ||
        sync_run(copier, &review, err) < 0)
        return fail_context(err, "cannot bring the project's changes into run %s", record->id);
    struct strings left = sync_left(&review);
    for (size_t i = 0; i < left.count && i < LINES_MAX; i++)
        answer(out, ANSWER_NOTICE,
               arena_printf(arena, "not brought into the run: %s", left.items[i]));
    answer(out, ANSWER_KEPT, "");
    return 0;
}

static void answer_withheld(const struct base *base, const struct base_entry *directory,
                            const char *path, struct strings *unreadable, struct buffer *out)
{
    struct arena *arena = base->record->arena;
    list_each (each, &directory->children) {
        const struct base_entry *entry = *each;
        if (entry->state.flags & BASE_HIDDEN)
            answer(out, ANSWER_HIDDEN, tree_join(arena, path, entry->name));
        else if (entry->state.flags & BASE_UNREADABLE)
            strings_add(arena, unreadable, tree_join(arena, path, entry->name));
        else if (entry->children.count)
            answer_withheld(base, entry, tree_join(arena, path, entry->name), unreadable, out);
    }
}

static void answer_rest(const struct copier *copier, struct buffer *out)
{
    const struct base *base = copier->base;
    struct arena *arena = base->record->arena;
    struct strings unreadable = {0}, overlaid = copy_overlaid(arena, base);
    answer_withheld(base, &base->tree, "", &unreadable, out);
    if (unreadable.count)
        answer(
            out, ANSWER_NOTICE,
            arena_printf(arena,
                         "these cannot be read, or are nested too deeply, and are empty inside: %s",
                         text_list_some(arena, unreadable)));
    list_each (path, &overlaid)
        answer(out, ANSWER_OVERLAID, *path);
    list_each (lender, &copier->lenders)
        answer(out, ANSWER_NOTICE,
               arena_printf(
                   arena,
                   "the repository borrows objects from %s, so the sandbox can read those too",
                   *lender));
    answer(out, ANSWER_STAMP, arena_printf(arena, "%" PRId64, copier->latest_stamp));
}

static int prepare(void *context, struct buffer *out, struct error *err)
{
    const struct preparation *preparation = context;
    struct record *record = preparation->record;
    scoped_base base = {0};
    scoped_copier copier = {.base = &base,
                            .progress = preparation->progress,
                            .hidden = *preparation->masked,
                            .err = err};
    if (preparation->is_resumed && base_open(record, &base, err) < 0)
        return -1;
    if ((base.exists ? sync_copy(record, &copier, out, err) : make_copy(record, &copier, err)) < 0)
        return -1;
    if (copier.progress)
        copier.progress(NULL, NULL);
    struct strings notices = {0};
    if (copier.is_new && record->rules.keeps_ignored)
        dependencies_inherit(&copier, &notices);
    list_each (line, &notices)
        answer(out, ANSWER_NOTICE, *line);
    answer_rest(&copier, out);
    return 0;
}

int copy_prepare(struct record *record, bool is_resumed, const struct hidden_paths *masked,
                 copy_progress_fn *progress, struct prepared_copy *prepared, struct error *err)
{
    struct arena *arena = record->arena;
    struct preparation preparation = {record, masked, progress, is_resumed};
    const struct child_job job = {
        .what = "copy the project", .work = prepare, .context = &preparation};
    scoped_buffer out = {0};
    *prepared = (struct prepared_copy){0};
    if (child_run(&job, &out, err) < 0)
        return -1;
    struct strings answers = buffer_fields(arena, &out);
    list_each (each, &answers) {
        const char *text = *each + 1;
        if (**each == ANSWER_HIDDEN) {
            const char *path = path_join(arena, record->root, text);
            enum hidden_reason reason = hidden_reason(&record->rules.hidden, path,
                                                      path_is_directory(path) ? S_IFDIR : S_IFREG);
            /* Without a reason of its own, it is what a hidden link leads to. */
            *list_push(arena, &prepared->hidden) =
                (struct hidden_path){path, reason ?: HIDDEN_DOTENV};
            if (!reason)
                *list_push(arena, &record->rules.hidden.named) =
                    (struct hidden_path){path, HIDDEN_DOTENV};
        } else if (**each == ANSWER_OVERLAID) {
            strings_add(arena, &prepared->overlaid, text);
        } else if (**each == ANSWER_NOTICE) {
            strings_add(arena, &prepared->notices, text);
        } else if (**each == ANSWER_STAMP) {
            prepared->latest_stamp = strtoll(text, NULL, 10);
        } else {
            record->has_copy = true;
        }
    }
    return 0;
}
