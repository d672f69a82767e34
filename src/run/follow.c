/* Both sides are looked at in turns. A walk costs one stat for each file, and there is no limit to
 * it as there is to inotify's watches. Git is started only when a walk has found something new. */
#include "run/follow.h"

#include "audit/audit.h"
#include "lib/text.h"
#include "lib/units.h"
#include "run/background.h"
#include "run/kill_switch.h"
#include "run/run_log.h"
#include "workspace/apply.h"
#include "workspace/selection.h"
#include "workspace/sync.h"

enum { REST_MS = 200, FAILURES_BEFORE_SAYING = 5 };

struct follower {
    struct arena arena;
    const struct record *record;
    int channel;
    struct map said;
    /* Of both sides' differences. One counts as dealt with once it has been seen twice, since a
     * file can change again within a tick of the clock. */
    uint64_t last, dealt_with;
    unsigned failures;
    int64_t walked; /* when the last walk ended; its length decides the rest, and git's does not */
};

int follow_log_apply(const struct review *review, struct error *err)
{
    struct tally applied = review_tally_chosen(review);
    struct strings flagged = {0};
    list_each (change, &review->changes)
        if (change->chosen && change->flag && !change->implied)
            strings_add(review->arena, &flagged, change->path);
    if (!applied.files && !applied.git)
        return 0;
    return run_log_user_action(review->record, "apply",
                               json_pack("{sI sI so}", "files", (json_int_t)applied.files,
                                         "commits", (json_int_t)applied.commits, "flagged",
                                         audit_texts(&flagged)),
                               err);
}

static void say_once(struct follower *follower, const char *line)
{
    if (map_get(&follower->said, line))
        return;
    line = arena_strdup(&follower->arena, line);
    map_set(&follower->arena, &follower->said, line, line);
    background_say(follower->channel, line);
}

static void say_held(struct follower *follower, const struct review *review)
{
    struct arena *arena = review->arena;
    list_each (change, &review->changes)
        if (!change->chosen && !change->implied && !change->fold &&
            (change->conflict || change->flag))
            say_once(follower, arena_printf(arena, "%s is held back: %s", change->path,
                                            change->conflict ?: change->flag));
    list_each (repo, &review->repos)
        if ((*repo)->waiting)
            say_once(follower,
                     arena_printf(arena, "the run's commits are held back: %s", (*repo)->waiting));
}

static int exchange(struct follower *follower, struct base *base, struct error *err)
{
    struct review review;
    scoped_copier copier = {.base = base, .err = err};
    scoped_fd lock = project_lock(base->record, err);
    if (lock < 0 || apply_recover(base, &(struct strings){0}, err) < 0 ||
        review_load(base, SIDE_RUN, NULL, &review, err) < 0)
        return -1;
    selection_choose(&review);
    if (apply_chosen(&review, err) < 0 || follow_log_apply(&review, err) < 0)
        return -1;
    say_held(follower, &review);
    return sync_run(&copier, &review, err);
}

static int follow_once(struct follower *follower, struct error *err)
{
    scoped_arena arena = {0};
    struct record record = {.arena = &arena,
                            .id = follower->record->id,
                            .directory = follower->record->directory,
                            .lock = -1};
    scoped_base base = {0};
    struct differences run, project;
    if (base_open(&record, &base, err) < 0 ||
        compare_side(&arena, &base, SIDE_RUN, &run, err) < 0 ||
        compare_side(&arena, &base, SIDE_PROJECT, &project, err) < 0)
        return -1;
    follower->walked = clock_ms();
    uint64_t now = run.signature * 31 + project.signature;
    if (now == follower->dealt_with)
        return 0;
    if (exchange(follower, &base, err) < 0)
        return -1;
    if (now == follower->last)
        follower->dealt_with = now;
    follower->last = now;
    return 0;
}

void follow_run(void *record, int channel)
{
    struct follower follower = {.record = record, .channel = channel};
    for (int64_t took = 0; background_rest(channel, took, REST_MS) &&
                           !kill_switch_is_pulled(follower.record->directory);) {
        struct error err;
        int64_t began = clock_ms();
        /* Either side may be in the middle of a save or a commit, which the next turn gets past. */
        follower.failures = follow_once(&follower, &err) < 0 ? follower.failures + 1 : 0;
        if (follower.failures == FAILURES_BEFORE_SAYING) {
            scoped_arena scratch = {0};
            say_once(&follower, arena_printf(&scratch, "--follow is paused: %s", err.text));
        }
        took = follower.walked - began;
    }
    arena_free(&follower.arena);
}
