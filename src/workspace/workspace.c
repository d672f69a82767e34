#include "workspace/workspace.h"

#include "audit/files.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/host_command.h"
#include "workspace/apply.h"
#include "workspace/dependencies.h"
#include "workspace/git/find.h"
#include "workspace/journal.h"
#include "workspace/layers.h"
#include "workspace/outcome.h"
#include "workspace/selection.h"
#include "workspace/spare_copies.h"
#include "workspace/summary.h"

#include <time.h>

struct workspace_state {
    struct record record;
    const char *command;
    struct run_session session;
    int64_t latest_stamp;
    bool resumed, is_prepared;
    bool made_output;
};

static int create(struct arena *arena, const struct workspace_request *request,
                  struct workspace_state *state, struct error *err)
{
    const struct policy *policy = request->policy;
    state->record = (struct record){
        .arena = arena,
        .root = policy->root,
        .command = state->command,
        .session = state->session,
        .output = policy->workspace.mode == WORKSPACE_READ_ONLY ? policy->workspace.output : NULL,
        .policy = policy->path,
        .writable = policy_writable_places(arena, policy),
        .mode = policy->workspace.mode,
        .outcome = "clean",
        .started = record_now(),
        .pid = getpid(),
        .lock = -1,
    };
    state->made_output = state->record.output && access(state->record.output, F_OK) < 0;
    git_find_shown(arena, policy->root, &state->record.git);
    return record_create(&state->record, request->dry, err);
}

static int check_resumable(const struct record *record, const struct policy *policy,
                           struct error *err)
{
    if (!text_equal(record->root, policy->root))
        return fail(err, "run %s worked in %s; resume it from there", record->id, record->root);
    if (record->mode != policy->workspace.mode)
        return fail(err,
                    "run %s was %s, and workspace.mode is now %s; set it back, or start a new run",
                    record->id, workspace_mode_names[record->mode],
                    workspace_mode_names[policy->workspace.mode]);
    if (text_equal(record->outcome, "discarded"))
        return fail(err, "run %s was discarded; start a new one without --resume", record->id);
    if (journal_is_unfinished(record))
        return journal_refuse_unfinished(record, err);
    return 0;
}

/* A repository may have appeared since, perhaps by an apply. A copy cannot gain an area. */
static void adopt_repository(struct record *record)
{
    struct repository found;
    if (!record->git.common && git_find_shown(record->arena, record->root, &found) &&
        (!record->has_copy ||
         text_equal(found.common, path_join(record->arena, record->root, ".git"))))
        record->git = found;
}

static int reopen(struct arena *arena, const struct workspace_request *request,
                  struct workspace_state *state, struct error *err)
{
    const struct policy *policy = request->policy;
    struct record *record = &state->record;
    state->resumed = true;
    if (record_find(arena, *request->resume ? request->resume : NULL, policy->root, record, err) <
            0 ||
        (!request->dry && record_lock(record, true, err) < 0) ||
        check_resumable(record, policy, err) < 0)
        return -1;
    if (request->dry)
        return 0;
    layers_release(record);
    adopt_repository(record);
    struct strings writable = policy_writable_places(arena, policy);
    list_each (place, &writable)
        strings_add_new(arena, &record->writable, *place);
    record->policy = policy->path;
    record->output = record->mode == WORKSPACE_READ_ONLY ? policy->workspace.output : NULL;
    record->pid = getpid();
    return record_save(record, false, err);
}

int workspace_open(struct arena *arena, const struct workspace_request *request,
                   struct workspace *workspace, struct error *err)
{
    struct workspace_state *state = arena_alloc(arena, sizeof *state);
    state->command = text_quote_all(arena, &request->command);
    if (request->session)
        state->session = *request->session;
    state->record.lock = -1;
    *workspace = (struct workspace){.state = state};
    int result = (request->resume ? reopen : create)(arena, request, state, err);
    if (result == 0) {
        state->record.rules = layers_rules(&state->record, request);
        result = layers_prepare(&state->record, request, workspace, &state->latest_stamp, err);
    }
    if (result < 0) {
        workspace_abandon(workspace);
        return -1;
    }
    state->is_prepared = true;
    workspace->id = state->record.id;
    workspace->directory = state->record.directory;
    return 0;
}

int workspace_start(struct workspace *workspace, struct error *err)
{
    struct workspace_state *state = workspace->state;
    struct record *record = &state->record;
    stamp_wait(state->latest_stamp);
    /* From the clock that stamps files. It lags the exact one, which would put a write made just
     * after this moment before it. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    record->started = nanoseconds(now);
    if (workspace->copy && !record->has_copy) {
        record->has_copy = true;
        record->copied = record->started;
        (void)unlink(path_join(record->arena, workspace->copy, COPY_UNUSED_MARK));
    }
    record->command = state->command;
    record->session = state->session;
    record->ended = 0;
    record->phase = PHASE_STARTED;
    return record_save(record, state->resumed, err);
}

uint64_t workspace_size(const struct workspace *workspace)
{
    const struct record *record = &workspace->state->record;
    scoped_fd dir = open(workspace->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    scoped_fd copy = tree_open_directory(dir, COPY_DIRECTORY);
    return (uint64_t)record->changed + tree_size_since(copy, "tree", record->started) +
           tree_size_since(copy, "git", record->started) + tree_size(dir, LOG_FILE);
}

const struct record *workspace_record(const struct workspace *workspace)
{
    return &workspace->state->record;
}

static void release(struct workspace_state *state)
{
    if (state->made_output)
        rmdir(state->record.output); /* unless the run put something in it */
    record_unlock(&state->record);
}

static int apply_at_once(struct review *review, struct error *err)
{
    scoped_fd lock = project_lock(review->record, err);
    selection_choose(review);
    if (lock >= 0 && apply_chosen(review, err) == 0)
        return 0;
    list_each (repo, &review->repos)
        (*repo)->chosen = false;
    list_each (change, &review->changes)
        change->chosen = false;
    return -1;
}

static int conclude(struct record *record, bool applies, struct strings *notices, struct error *err)
{
    scoped_base base = {0};
    struct review review;
    /* The files of a live run have landed, and its commits follow at once. */
    const struct selection selection = {.only_git = record->mode == WORKSPACE_LIVE};
    int applied = 0;
    bool keeps_ignored = record->rules.keeps_ignored;
    struct error unsettled;
    int result = base_open(record, &base, &unsettled);
    if (result == 0 && applies)
        result = apply_recover(&base, &(struct strings){0}, &unsettled);
    if (result == 0)
        result = review_load(&base, SIDE_RUN, &selection, &review, &unsettled);
    record->dependencies =
        result == 0 && keeps_ignored ? dependencies_find(&review) : (struct strings){0};
    if (result == 0 && base.exists && (applies || selection.only_git))
        applied = apply_at_once(&review, err);
    if (result < 0 || outcome_settle(&review, &unsettled) < 0) {
        record->outcome = "staged";
        record->phase = PHASE_STARTED;
        (void)record_save(record, false, err);
        *err = unsettled;
        return fail_context(err,
                            "the changes of run %s are kept, but may not be on disk yet; "
                            "`stockade changes%s` tries again",
                            record->id, record_operand(record));
    }
    summary_at_exit(&review, applies, notices);
    return applied;
}

int workspace_close(struct workspace *workspace, int status, bool applies, struct strings *notices,
                    struct error *err)
{
    struct record *record = &workspace->state->record;
    record->status = status;
    record->ended = record_now();
    int result = conclude(record, applies, notices, err);
    release(workspace->state);
    return result;
}

void workspace_abandon(struct workspace *workspace)
{
    struct workspace_state *state = workspace->state;
    if (!state || state->record.lock < 0)
        return;
    struct record *record = &state->record;
    layers_release(record);
    if (state->is_prepared && workspace->copy && !record->has_copy)
        spare_give(record);
    if (!state->resumed)
        (void)tree_remove_path(record->directory);
    release(state);
}
