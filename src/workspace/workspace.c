#include "workspace/workspace.h"

#include "base/path.h"
#include "base/text.h"
#include "workspace/git_view.h"
#include "workspace/layers.h"
#include "workspace/tree.h"

struct workspace_state {
    struct record record;
    const char *command;
    bool resumed, dry;
};

static const char *command_line(struct arena *arena, const struct strings *command)
{
    struct strings words = {0};
    list_each (word, command)
        strings_add(arena, &words, text_quote(arena, *word));
    return strings_join(arena, &words, " ");
}

static int create(struct arena *arena, const struct workspace_request *request,
                  struct workspace_state *state, struct error *err)
{
    const struct policy *policy = request->policy;
    state->record = (struct record){
        .arena = arena,
        .root = policy->root,
        .command = state->command,
        .output = policy->workspace.mode == WORKSPACE_READ_ONLY ? policy->workspace.output : NULL,
        .policy = policy->path,
        .mode = policy->workspace.mode,
        .outcome = "clean",
        .started = record_now(),
        .pid = getpid(),
        .lock = -1,
    };
    git_view_find(arena, policy->root, &state->record.git);
    return record_create(&state->record, request->dry, err);
}

int workspace_open(struct arena *arena, const struct workspace_request *request,
                   struct workspace *workspace, struct error *err)
{
    struct workspace_state *state = arena_alloc(arena, sizeof *state);
    state->command = command_line(arena, &request->command);
    state->dry = request->dry;
    *workspace = (struct workspace){.state = state};
    if (create(arena, request, state, err) < 0 ||
        layers_prepare(&state->record, request, workspace, err) < 0) {
        workspace_abandon(workspace);
        return -1;
    }
    workspace->id = state->record.id;
    workspace->folder = state->record.folder;
    return 0;
}

int workspace_start(struct workspace *workspace, struct error *err)
{
    struct record *record = &workspace->state->record;
    record->phase = PHASE_STARTED;
    record->started = record_now();
    return record_save(record, false, err);
}

uint64_t workspace_size(const struct workspace *workspace)
{
    scoped_fd dir = open(workspace->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return tree_size(dir, "tree") + tree_size(dir, "git");
}

int workspace_close(struct workspace *workspace, int status, struct strings *notices,
                    struct error *err)
{
    struct record *record = &workspace->state->record;
    (void)notices;
    record->status = status;
    record->ended = record_now();
    layers_release(record);
    int result = record_save(record, false, err);
    record_unlock(record);
    return result;
}

void workspace_abandon(struct workspace *workspace)
{
    struct workspace_state *state = workspace->state;
    if (!state || state->record.lock < 0)
        return;
    struct record *record = &state->record;
    scoped_fd runs =
        open(path_parent(record->arena, record->folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    (void)tree_remove(runs, record->id);
    record_unlock(record);
}
