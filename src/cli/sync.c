#include "workspace/sync.h"

#include "cli/output.h"
#include "cli/runs.h"
#include "lib/text.h"
#include "workspace/apply.h"
#include "workspace/journal.h"

#include <stdio.h>

static int run(struct invocation *call)
{
    struct record record;
    struct review review;
    scoped_base base = {0};
    if (runs_open(call, &record, NULL, &base) < 0)
        return -1;
    if (journal_is_unfinished(&record))
        return journal_refuse_unfinished(&record, call->err);
    if (!base.exists) {
        printf("Run %s has no copy of the project to bring changes into. If it is resumed, it gets "
               "a new one.\n",
               record.id);
        return EXIT_PASS;
    }
    scoped_copier copier = {.base = &base, .progress = runs_show_progress, .err = call->err};
    scoped_fd lock = project_lock(&record, call->err);
    int result = lock < 0 ? -1 : sync_run(&copier, &review, call->err);
    runs_show_progress(NULL, NULL);
    if (result < 0)
        return -1;
    struct tally taken = review_tally_chosen(&review);
    struct strings left = sync_left(&review);
    if (taken.files || taken.git) {
        runs_log(&record, "sync", json_pack("{sI}", "files", (json_int_t)taken.files));
        printf("Brought %s into run %s.\n", tally_text(call->arena, &taken), record.id);
    } else {
        printf("Nothing to bring into run %s.\n", record.id);
    }
    list_each (repo, &review.repos)
        if ((*repo)->is_apart)
            printf("The files of your commits stay out, since %s.\n",
                   text_safe(call->arena, (*repo)->waiting));
    if (left.count)
        puts("Not brought in (the run keeps its version):");
    list_each (line, &left)
        printf("  %s\n", text_safe(call->arena, *line));
    if (left.count)
        printf(
            "`stockade changes --diff%s` shows both sides; `stockade discard%s PATH` gives the run "
            "yours.\n",
            record_operand(&record), record_operand(&record));
    return left.count ? EXIT_FINDING : EXIT_PASS;
}

static const struct flag flags[] = {FLAG_RUN_WORKSPACE, {0}};

const struct command sync_command = {
    .name = "sync",
    .operands = "[RUN]",
    .summary = "Bring the project's edits and commits into a run",
    .details =
        "It works while the run is running, and `run --resume` does it first. Edits are merged\n"
        "with the run's, and the run's commits are replayed on yours. The project is not touched.\n"
        "A conflict is left as the run has it, and the status is then 1.\n\n"
        "Example:\n"
        "  stockade sync\n",
    .flags = flags,
    .run = run,
};
