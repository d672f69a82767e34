#include "workspace/journal.h"

#include "lib/chars.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/file_steps.h"
#include "workspace/git/steps.h"
#include "workspace/rows.h"

#include <stdio.h>

static const char *const states[] = {"applying", "undoing", "applied"};

enum { ROWS_BYTES_MAX = 1 << 20 }; /* that are written at once */

void journal_reserve(struct journal *journal, size_t count)
{
    if (journal->steps.count + count <= journal->capacity)
        return;
    journal->capacity = journal->steps.count + count + journal->steps.count / 8 + 64;
    struct step *steps =
        arena_alloc(journal->base->record->arena, journal->capacity * sizeof *steps);
    if (journal->steps.count)
        memcpy(steps, journal->steps.items, journal->steps.count * sizeof *steps);
    journal->steps.items = steps;
}

struct step *journal_add(struct journal *journal)
{
    journal_reserve(journal, 1);
    return &journal->steps.items[journal->steps.count++];
}

/* If a sync has moved the base since, the run has all that the project had before the apply. */
const char *step_base_after_undo(const struct step *step, const char *now)
{
    return text_equal(now, step->base_before) || text_equal(now, step->base_after)
               ? step->base_before
               : step->before;
}

static const char *state_of(struct arena *arena, const char *directory)
{
    for (size_t i = 0; i < COUNT(states); i++)
        if (access(path_join(arena, directory, states[i]), F_OK) == 0)
            return states[i];
    return NULL;
}

static struct strings journal_directories(const struct record *record)
{
    struct strings names = {0};
    const char *undo = record_path(record, UNDO_DIRECTORY);
    scoped_fd dir = open(undo, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    (void)tree_names(record->arena, dir, &names);
    list_each (name, &names)
        *name = path_join(record->arena, undo, *name);
    return names;
}

bool journal_is_unfinished(const struct record *record)
{
    struct strings directories = journal_directories(record);
    list_each (directory, &directories) {
        const char *state = state_of(record->arena, *directory);
        if (state && !text_equal(state, "applied"))
            return true;
    }
    return false;
}

/* The list of steps goes last, so that what is left is never taken for a damaged journal. */
static void remove_directory(const struct record *record, const char *directory)
{
    scoped_arena scratch = {0};
    struct strings names = {0};
    scoped_fd dir = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    (void)tree_names(&scratch, dir, &names);
    list_each (name, &names)
        if (!text_equal(*name, "draft"))
            (void)tree_remove(dir, *name);
    (void)tree_remove_path(directory);
    rmdir(record_path(record, UNDO_DIRECTORY));
}

/* The first row counts the steps. A step's last three fields are left out where the base moves as
 * the project does, as it always did in the first format. */
static bool parse_steps(struct journal *journal, const struct rows *rows)
{
    const struct strings *first = rows->items;
    journal->is_first_format = !rows->count || first->count != 2;
    journal_reserve(journal, rows->count);
    for (size_t i = !journal->is_first_format; i < rows->count; i++) {
        const char **fields = rows->items[i].items;
        bool is_plain = rows->items[i].count == 4;
        if (!is_plain && rows->items[i].count != 7)
            return false;
        *journal_add(journal) = (struct step){.path = fields[0],
                                              .name = *fields[1] ? fields[1] : NULL,
                                              .before = fields[2],
                                              .after = fields[3],
                                              .base_before = fields[is_plain ? 2 : 4],
                                              .base_after = fields[is_plain ? 3 : 5],
                                              .origin = is_plain || !*fields[6] ? NULL : fields[6]};
    }
    return journal->steps.count && (journal->is_first_format ||
                                    strtoull(first->items[1], NULL, 10) == journal->steps.count);
}

/* Each old file must have its step, and each step its old file. */
static bool has_its_backups(const struct journal *journal)
{
    scoped_arena scratch = {0};
    struct strings names = {0};
    scoped_fd dir = open(journal->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tree_names(&scratch, dir, &names) < 0)
        return false;
    list_each (name, &names)
        if (is(**name, DIGIT) && strtoull(*name, NULL, 10) >= journal->steps.count)
            return false;
    list_each (step, &journal->steps) {
        struct stat info;
        if (!step->name && fingerprint_has_bytes(step->before) &&
            (tree_stat(dir, step_backup_name(&scratch, journal, step), &info) < 0 ||
             !info.st_mode ||
             (text_equal(journal->state, "applied") &&
              (uint64_t)info.st_size < fingerprint_parse(step->before).size)))
            return false;
    }
    return true;
}

static int refuse_damaged(const struct journal *journal, struct error *err)
{
    error_set(
        err,
        "the journal in %s is damaged, so nothing was changed. The files that the apply replaced "
        "are there, by number; take what you need, then remove that directory",
        journal->directory);
    err->code = EBADMSG;
    return -1;
}

/* With no list of steps it was never begun, or is all undone: unless it still has old files. */
static bool is_left_over(struct arena *arena, const char *directory)
{
    struct strings names = {0};
    scoped_fd dir = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return tree_names(arena, dir, &names) == 0 &&
           (!names.count || sorted_strings_have(&names, "draft"));
}

int journals_read(struct base *base, struct journals *journals, struct error *err)
{
    struct arena *arena = base->record->arena;
    struct strings directories = journal_directories(base->record);
    for (size_t i = directories.count; i--;) {
        struct journal journal = {.base = base,
                                  .side = SIDE_PROJECT,
                                  .directory = directories.items[i],
                                  .state = state_of(arena, directories.items[i])};
        struct rows rows = {0};
        if (!journal.state && is_left_over(arena, journal.directory)) {
            remove_directory(base->record, journal.directory);
            continue;
        }
        if (journal.state &&
            rows_read(arena, path_join(arena, journal.directory, journal.state), &rows, err) < 0)
            return -1;
        if (!parse_steps(&journal, &rows) || !has_its_backups(&journal))
            return refuse_damaged(&journal, err);
        *list_push(arena, journals) = journal;
    }
    return 0;
}

/* A rename needs no free space. */
static int set_state(struct journal *journal, const char *state, struct error *err)
{
    scoped_fd dir = open(journal->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (renameat(dir, journal->state, dir, state) < 0)
        return fail_errno(err, "cannot write to %s", journal->directory);
    journal->state = state;
    return fsync(dir) < 0 ? fail_errno(err, "cannot write to %s", journal->directory) : 0;
}

static int write_steps(const struct journal *journal, const char *file)
{
    scoped_buffer rows = {0};
    buffer_printf(&rows, "steps\t%zu\n", journal->steps.count);
    list_each (step, &journal->steps) {
        bool is_plain = !step->origin && text_equal(step->base_before, step->before) &&
                        text_equal(step->base_after, step->after);
        row_add(&rows, step->path, step->name ?: "", step->before, step->after,
                is_plain ? NULL : step->base_before, step->base_after, step->origin ?: "", NULL);
        if (rows.length > ROWS_BYTES_MAX && rows_append(file, &rows, false) < 0)
            return -1;
        if (rows.length > ROWS_BYTES_MAX)
            buffer_consume(&rows, rows.length);
    }
    return rows_append(file, &rows, true);
}

static const char *base_backup_name(struct arena *arena, const struct journal *journal,
                                    const struct step *step)
{
    return arena_printf(arena, "%s.base", step_backup_name(arena, journal, step));
}

static int back_up_base(const struct journal *journal, int dir)
{
    list_each (step, &journal->steps) {
        scoped_arena scratch = {0};
        scoped_buffer bytes = {0};
        if (!step->name && !text_equal(step->base_before, step->before) &&
            base_read(journal->base, base_find(journal->base, step->origin ?: step->path),
                      &bytes) == 0 &&
            file_create(dir, base_backup_name(&scratch, journal, step), 0600, bytes.data,
                        bytes.length) < 0)
            return -1;
    }
    return 0;
}

static int write_down(struct journal *journal, struct error *err)
{
    const struct record *record = journal->base->record;
    journal->state = "draft";
    if (make_directories(journal->directory, 0700) < 0)
        return fail_errno(err, "cannot make %s", journal->directory);
    scoped_fd dir = open(journal->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped_fd run = open(record->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (write_steps(journal, path_join(record->arena, journal->directory, journal->state)) < 0 ||
        back_up_base(journal, dir) < 0)
        return fail_errno(err, "cannot write to %s", journal->directory);
    if (file_steps_back_up(journal, err) < 0)
        return -1;
    if (tree_sync(run, UNDO_DIRECTORY) < 0 || fsync(run) < 0)
        return fail_errno(err, "cannot write to %s", journal->directory);
    return set_state(journal, "applying", err);
}

static int move_base_forward(const struct journal *journal, struct error *err)
{
    struct base *base = journal->base;
    list_each (step, &journal->steps) {
        if (step->name || text_equal(step->base_before, step->base_after))
            continue;
        if (step->is_output)
            base_set(base, step->path, step->base_after);
        else
            base_move(base, step->origin ?: step->path, step->base_after);
    }
    git_steps_move_base(journal, true);
    return base_save(base, true, err);
}

static void move_file_base_back(const struct journal *journal, const struct step *step, int backups)
{
    scoped_arena scratch = {0};
    struct base *base = journal->base;
    const char *path = step->origin ?: step->path;
    const char *now = base_fingerprint(&scratch, base_find(base, path));
    /* After a sync, the run has a renamed file under the project's name too. */
    if (step->origin && !text_equal(now, step->base_after) && !text_equal(now, step->base_before)) {
        path = step->path;
        now = UNKNOWN;
    }
    const char *wanted = step_base_after_undo(step, now);
    struct base_entry *entry = base_find(base, path);
    /* A directory's entry stays for as long as it holds any. */
    if (text_equal(wanted, now) || (text_equal(wanted, ABSENT) && entry && entry->children.count))
        return;
    entry = base_set(base, path, wanted);
    if (entry && S_ISDIR(entry->state.mode) && text_equal(entry->name, ".git"))
        entry->state.flags |= BASE_GIT_DIRECTORY;
    if (entry && !S_ISDIR(entry->state.mode) &&
        !base_keep_from(base, entry, backups, step_backup_name(&scratch, journal, step)))
        base_keep_from(base, entry, backups, base_backup_name(&scratch, journal, step));
}

static int move_base_back(const struct journal *journal, struct error *err)
{
    const struct step *steps = journal->steps.items;
    scoped_fd backups = open(journal->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!journal->base->exists)
        return 0;
    /* What goes is taken deepest first, and what comes back outermost first. */
    for (size_t i = journal->steps.count; i--;)
        if (!steps[i].name && !steps[i].left && text_equal(steps[i].base_before, ABSENT))
            move_file_base_back(journal, &steps[i], backups);
    list_each (step, &journal->steps)
        if (!step->name && !step->left && !text_equal(step->base_before, ABSENT))
            move_file_base_back(journal, step, backups);
    git_steps_move_base(journal, false);
    return base_save(journal->base, true, err);
}

int journal_apply(struct journal *journal, struct error *err)
{
    const struct record *record = journal->base->record;
    struct strings directories = journal_directories(record), left = {0};
    long last = directories.count
                    ? strtol(path_name(directories.items[directories.count - 1]), NULL, 10)
                    : 0;
    journal->directory =
        record_path(record, arena_printf(record->arena, UNDO_DIRECTORY "/%06ld", last + 1));
    /* What the review has settled must not be lost with an apply that fails. */
    if (base_save(journal->base, true, err) < 0)
        return fail_context(err, "nothing was applied");
    if (write_down(journal, err) < 0) {
        (void)set_state(journal, "draft", &(struct error){0});
        remove_directory(record, journal->directory);
        return fail_context(err, "nothing was applied");
    }
    if (file_steps_take(journal, true, err) == 0 && git_steps_take(journal, true, err) == 0 &&
        move_base_forward(journal, err) == 0 && set_state(journal, "applied", err) == 0)
        return 0;
    struct error second;
    if (journal_undo(journal, &left, &second) < 0)
        return fail_context(err,
                            "the apply stopped half-way, and nothing is lost; once the cause is "
                            "fixed, run `stockade apply%s` again or `stockade rollback%s`",
                            record_operand(journal->base->record),
                            record_operand(journal->base->record));
    return fail_context(err, "nothing was applied");
}

static size_t report_left(const struct journal *journal, const char *kept, struct strings *left)
{
    struct arena *arena = journal->base->record->arena;
    size_t copies = 0;
    list_each (step, &journal->steps) {
        if (!step->left || (step->name && text_equal(step->name, NOTE_CHECKOUT)))
            continue;
        bool copied = !step->name && fingerprint_has_bytes(step->before);
        const char *line = step->path;
        if (step->name)
            line = arena_printf(arena, "%s in %s, which was %s", step->name, step->path,
                                text_equal(step->before, ABSENT) ? "not there" : step->before);
        else if (copied)
            line = arena_printf(arena, "%s; the old one is kept as %s/%td", step->path, kept,
                                step - journal->steps.items);
        strings_add(arena, left, line);
        copies += copied;
    }
    return copies;
}

int journal_undo(struct journal *journal, struct strings *left, struct error *err)
{
    const struct record *record = journal->base->record;
    struct arena *arena = record->arena;
    if (text_equal(journal->state, "applied") && set_state(journal, "undoing", err) < 0)
        return -1;
    if (git_steps_take(journal, false, err) < 0 || file_steps_take(journal, false, err) < 0)
        return -1;
    /* A new repository goes once its config is back to stock, and only then the directories above.
     */
    int removed = git_steps_remove_new(journal, err);
    if (removed < 0 || (removed && file_steps_take(journal, false, err) < 0) ||
        move_base_back(journal, err) < 0)
        return -1;
    const char *kept = record_path(record, arena_printf(arena, "kept-%s", text_random(arena, 4)));
    if (report_left(journal, kept, left)
            ? rename(journal->directory, kept) < 0
            : rename(path_join(arena, journal->directory, journal->state),
                     path_join(arena, journal->directory, "draft")) < 0)
        return fail_errno(err, "cannot write to %s", record->directory);
    remove_directory(record, journal->directory);
    return 0;
}

int journal_refuse_unfinished(const struct record *record, struct error *err)
{
    const char *run = record_operand(record);
    return fail(
        err,
        "an apply of run %s was cut short; run `stockade apply%s` or `stockade rollback%s` first",
        record->id, run, run);
}
