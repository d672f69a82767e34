#include "workspace/apply.h"

#include "cli/output.h"
#include "cli/prompt.h"
#include "cli/runs.h"
#include "lib/text.h"
#include "run/follow.h"
#include "workspace/git/merge.h"
#include "workspace/git/names.h"
#include "workspace/git/sign.h"
#include "workspace/listing.h"
#include "workspace/outcome.h"
#include "workspace/shown.h"

#include <stdio.h>

/* The command that would take the refs which wait for their flagged files; NULL if none does. */
static const char *command_for_held(const struct listing *listing, const char *run)
{
    enum { PATHS_MAX = 20 };
    struct arena *arena = listing->review->arena;
    struct strings paths = {0};
    list_each (repo, &listing->review->repos)
        list_each (change, &(*repo)->changes)
            list_each (edit, &change->flagged) {
                const char *path = listing_edit_path(listing, *repo, edit);
                if (path && change->is_held && paths.count <= PATHS_MAX)
                    strings_add_new(arena, &paths, text_quote(arena, path));
            }
    if (paths.count > PATHS_MAX)
        return arena_printf(arena, "stockade apply%s . PATH...", run);
    return paths.count
               ? arena_printf(arena, "stockade apply%s . %s", run, strings_join(arena, &paths, " "))
               : NULL;
}

static void say_next_steps(const struct listing *listing, const char *run)
{
    const struct review *review = listing->review;
    struct arena *arena = review->arena;
    bool has_conflict = false, has_unnamed = false;
    list_each (change, &review->changes) {
        bool is_left = !change->chosen && !change->implied &&
                       selection_covers(review->selection, change->path);
        has_conflict |= is_left && change->conflict;
        has_unnamed |= is_left && !change->conflict && !change_waits(change) &&
                       (change->flag || change->ignored);
    }
    list_each (each, &review->repos) {
        const struct repo *repo = *each;
        list_each (change, &repo->changes)
            if (repo->chosen && text_after(change->name, SPARE_REFS) &&
                git_is_object_name(change->after))
                printf("The run's commits are at %s, for you to merge.\n",
                       text_safe(arena, change->name));
        if (repo->is_apart)
            printf("Your checkout stays as it is, since %s.\n", text_safe(arena, repo->waiting));
        if (repo->has_staged_left)
            puts("The index has only what the run committed, since a flagged file is staged.");
    }
    if (has_conflict)
        printf("Yours are untouched, and `stockade changes --diff%s PATH` shows both sides. Merge "
               "what you want into\nyour file, run `stockade discard%s PATH` to say that yours is "
               "final, and apply again.\n",
               run, run);
    const char *command = command_for_held(listing, run);
    if (command)
        printf("Once you have read the flagged files in `stockade changes --diff%s`, apply them "
               "from the project's root with:\n  %s\n",
               run, text_safe(arena, command));
    else if (has_unnamed)
        printf("To take a flagged or ignored path, name it: stockade apply%s PATH\n", run);
}

static int report(const struct invocation *call, const struct review *review)
{
    const struct record *record = review->record;
    struct tally applied = review_tally_chosen(review);
    struct listing listing = {.review = review, .only_left = true};
    scoped_buffer left = {0};
    struct text_options options = {.colour = colour_on(STDOUT_FILENO)};
    struct writer writer = writer_for_text(call->arena, options, &left);
    size_t conflicts = listing_text(&listing, &writer);
    const char *run = record_operand(record);
    if (applied.files || applied.git) {
        printf("Applied %s from run %s.%s\n", tally_text(call->arena, &applied), record->id,
               record->mode == WORKSPACE_STAGED
                   ? arena_printf(call->arena, " `stockade rollback%s` undoes it.", run)
                   : "");
    } else {
        printf("Nothing to apply from run %s.\n", record->id);
        runs_hint(call, record);
    }
    if (left.length)
        printf("Left out:\n%s", left.data);
    say_next_steps(&listing, run);
    return conflicts ? EXIT_FINDING : EXIT_PASS;
}

static enum pick ask(void *context, const struct change *change, const char *hunk)
{
    const struct invocation *call = context;
    const char *path = text_safe(call->arena, change->path);
    printf("%s %s\n%s", change_verb(change), path, hunk ?: "");
    for (;;) {
        const char *line = prompt_line(call->arena, hunk ? "Apply this hunk [y,n,a,d,q,?]? "
                                                         : "Apply this change [y,n,q,?]? ");
        static const char answers[] = "nyadq"; /* in the order of enum pick */
        const char *answer = line && *line ? strchr(answers, *line) : NULL;
        if (!line || answer)
            return line ? (enum pick)(answer - answers) : PICK_QUIT;
        puts("y  apply it\nn  leave it staged\na  apply it and the rest of this file\n"
             "d  leave it and the rest of this file\nq  stop here, and apply what you have picked");
    }
}

static int check_digest(const struct invocation *call, const struct review *review)
{
    const char *expected = flag_value(call, "expect");
    if (!expected || text_equal(expected, review_digest(review)))
        return 0;
    return fail(call->err,
                "nothing was applied: run %s has the digest %s, not the one expected. It has "
                "changed since it "
                "was reviewed, or is another run",
                review->record->id, review_digest(review));
}

static int check_shown(const struct invocation *call, const struct review *review,
                       bool run_is_named)
{
    if (flag_given(call, "expect") || flag_given(call, "patch") ||
        (!isatty(STDIN_FILENO) && !isatty(STDOUT_FILENO)))
        return 0;
    return shown_check(review, run_is_named, call->err);
}

/* What is done must not fail for want of a note about it. */
static void conclude(struct review *review, bool has_work_left)
{
    struct error err;
    if (follow_log_apply(review, &err) < 0)
        notice("the apply is done, but the run's log may not say so: %s", err.text);
    if (review->record->lock < 0 ? base_save(review->base, true, &err) < 0
                                 : outcome_settle_as(review, has_work_left, &err) < 0)
        notice("the run's record may be out of date: %s", err.text);
}

static int make_branch(const struct invocation *call, struct review *review)
{
    const char *name = flag_value(call, "branch"),
               *commit = apply_to_branch(review, name, !flag_given(call, "no-sign"), call->err);
    if (!commit)
        return -1;
    struct strings left = {0};
    list_each (change, &review->changes)
        if (!change->chosen && !change->implied && !change_is_output(change) &&
            !change->is_operation)
            strings_add(call->arena, &left, change->path);
    /* The branch has the run's HEAD. Its other refs are still to be applied. */
    bool has_work_left = left.count;
    list_each (repo, &review->repos) {
        (*repo)->chosen = false;
        list_each (change, &(*repo)->changes)
            has_work_left |=
                change->commit_count && (!text_equal((*repo)->path, review->areas->repository) ||
                                         change != repo_find_checked_out(*repo, SIDE_RUN));
    }
    conclude(review, has_work_left);
    printf("Made branch %s at %.7s from run %s. Your checkout is as it was.\n",
           text_safe(call->arena, name), commit, review->record->id);
    if (left.count)
        printf("Not on the branch: %s\n",
               text_safe(call->arena, text_list_some(call->arena, left)));
    return EXIT_PASS;
}

static int run(struct invocation *call)
{
    struct record record;
    struct review review;
    struct strings paths = {0}, left = {0};
    bool picks = flag_given(call, "patch");
    struct selection selection = {.ignored = flag_given(call, "ignored"), .only_files = picks};
    scoped_base base = {0};
    if (picks && flag_given(call, "branch"))
        return fail(
            call->err,
            "--patch cannot be combined with --branch; name the paths that the branch is to have");
    if (runs_open(call, &record, &paths, &base) < 0)
        return -1;
    /* A person at the prompts must not hold up other runs. The steps check all that they replace.
     */
    scoped_fd lock = project_lock(&record, call->err);
    if (lock < 0 || apply_recover(&base, &left, call->err) < 0)
        return -1;
    runs_say_left(&left);
    if (runs_review(call, &base, &paths, &selection, &review) < 0 ||
        check_digest(call, &review) < 0)
        return -1;
    selection_choose(&review);
    if (check_shown(call, &review, paths.count < call->operands.count) < 0)
        return -1;
    if (flag_given(call, "branch"))
        return make_branch(call, &review);
    if (picks) {
        fd_close(&lock);
        if (apply_pick(&review, colour_on(STDOUT_FILENO), ask, call, call->err) < 0 ||
            (lock = project_lock(&record, call->err)) < 0)
            return -1;
    }
    if ((!flag_given(call, "no-sign") && git_sign_chosen(&review, call->err) < 0) ||
        apply_chosen(&review, call->err) < 0)
        return -1;
    conclude(&review, review_has_work_left(&review));
    return report(call, &review);
}

static const struct flag flags[] = {
    {"patch", NULL, "(-p) ask about each hunk, and take no commits"},
    {"branch", "NAME", "make a branch of the changes, and leave the checkout alone"},
    {"expect", "DIGEST", "stop unless the changes have this digest, from `changes --format json`"},
    {"ignored", NULL, "take git-ignored files too"},
    {"no-sign", NULL, "leave the commits unsigned, even though commit.gpgSign is set"},
    FLAG_RUN_WORKSPACE,
    {0},
};

const struct command apply_command = {
    .name = "apply",
    .operands = "[RUN] [PATH...]",
    .summary = "Merge a run's changes into the project",
    .details =
        "Without paths it takes every file and commit, except flagged and git-ignored files,\n"
        "which must be named. The path .git stands for the commits. Your own edits and commits\n"
        "are merged with the run's. A conflict is left as you have it, and the status is then 1.\n"
        "It works while the run is running. On a terminal it stops if the run has changed since\n"
        "`stockade changes` showed it. If git is set to sign your commits, it signs the run's.\n\n"
        "Examples:\n"
        "  stockade apply\n"
        "  stockade apply src/main.c .vscode/tasks.json\n"
        "  stockade apply --branch agent/fix-login\n",
    .flags = flags,
    .short_flags = "p=patch",
    .run = run,
};
