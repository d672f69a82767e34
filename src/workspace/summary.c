#include "workspace/summary.h"

#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "workspace/dependencies.h"
#include "workspace/live.h"

/* A run that writes in place leaves no list of its changes, so the tree must be searched. That may
 * take as long again as the run did, which keeps a short command short. */
enum { SEARCH_AT_LEAST = 250000000, LINES_LIMIT = 10 };

struct strings summary_dropped(const struct review *review)
{
    struct strings all = {0};
    strings_add_all(review->arena, &all, review->differences.dropped);
    list_each (repo, &review->repos)
        strings_add_all(review->arena, &all, (*repo)->dropped);
    return all;
}

static void say(const struct review *review, struct strings *notices, const char *format, ...)
    PRINTF_LIKE(3);

static void say(const struct review *review, struct strings *notices, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strings_add(review->arena, notices, arena_vprintf(review->arena, format, args));
    va_end(args);
}

static void say_flags(const struct review *review, struct strings *notices)
{
    int64_t lasted = review->record->ended - review->record->started;
    struct live_flags flags = live_flags_find(review, SEARCH_AT_LEAST + (lasted > 0 ? lasted : 0));
    for (size_t i = 0; i < flags.changes.count && i < LINES_LIMIT; i++)
        say(review, notices, "%s changed during the run, and is %s; read it before you continue",
            flags.changes.items[i].path, flags.changes.items[i].flag);
    if (flags.changes.count > LINES_LIMIT || !flags.complete)
        say(review, notices,
            "there may be more that this machine would execute; `stockade changes%s` lists it all",
            record_operand(review->record));
}

static void say_live_commits(const struct review *review, struct strings *notices)
{
    size_t commits = 0, waiting = 0;
    list_each (repo, &review->repos)
        list_each (change, &(*repo)->changes) {
            bool arrived = (*repo)->chosen && !git_change_is_blocked(change);
            commits += arrived ? change->commit_count : 0;
            waiting += !arrived;
        }
    if (commits)
        say(review, notices, "brought back %s", count_text(review->arena, commits, "commit"));
    list_each (change, &review->changes)
        if (change->flag && waiting++ < LINES_LIMIT)
            say(review, notices, "%s is %s, and was held back", change->path, change->flag);
    if (waiting)
        say(review, notices, "some of what run %s did in git is waiting; see `stockade changes%s`",
            review->record->id, record_operand(review->record));
}

static void say_staged(const struct review *review, struct strings *notices)
{
    struct tally tally = review_tally(review);
    const struct strings inherited = dependencies_as_inherited(review);
    /* They come with every run, and are no news. */
    list_each (change, &review->changes)
        tally.ignored -= change_is_output(change) && !change->implied && !change->is_operation &&
                         !change->carried && path_within_any(change->path, &inherited);
    if (!tally.files && !tally.flagged && !tally.ignored && !tally.git)
        return;
    say(review, notices, "run %s has staged %s%s", review->record->id,
        tally_text(review->arena, &tally),
        tally.conflicts ? arena_printf(review->arena, ", with %s",
                                       count_text(review->arena, tally.conflicts, "conflict"))
                        : "");
    const char *run = record_operand(review->record);
    say(review, notices,
        "review with `stockade changes%s`, then `stockade apply%s` or `stockade discard%s`", run,
        run, run);
}

static void say_followed(const struct review *review, struct strings *notices)
{
    const char *id = review->record->id;
    if (review->applied)
        say(review, notices,
            "the work of run %s is in the project; `stockade rollback%s` undoes all of it", id,
            record_operand(review->record));
    if (review_has_work_left(review))
        say(review, notices, "some of run %s was held back; see `stockade changes%s`", id,
            record_operand(review->record));
}

void summary_at_exit(const struct review *review, bool was_followed, struct strings *notices)
{
    struct strings dropped = summary_dropped(review);
    for (size_t i = 0; i < dropped.count && i < LINES_LIMIT; i++)
        say(review, notices, "not brought back: %s", dropped.items[i]);
    if (review->record->mode == WORKSPACE_STAGED) {
        (was_followed ? say_followed : say_staged)(review, notices);
        return;
    }
    say_live_commits(review, notices);
    say_flags(review, notices);
}
