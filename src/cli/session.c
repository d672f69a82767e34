#include "cli/session.h"

#include "cli/output.h"
#include "cli/project.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "policy/preset.h"
#include "run/session.h"

/* A program may be called like the last part of an id, and then the program is meant. */
static bool names_run(struct arena *arena, const char *word, const char *root)
{
    struct record found;
    if (record_find(arena, word, root, &found, &(struct error){0}) < 0)
        return text_is_run_id(word);
    return text_equal(found.session.name ?: "", word) ||
           !path_find_program(arena, word, getenv("PATH") ?: "");
}

/* --resume is a switch, so the run that follows it has been parsed as the start of the command. */
static const char *take_resumed_run(struct invocation *call, const char *root)
{
    struct strings *operands = &call->operands;
    if (call->saw_separator || !operands->count)
        return NULL;
    const char *first = *operands->items;
    bool has_command = operands->count > 1 && text_equal(operands->items[1], "--");
    if (!has_command && (operands->count > 1 || !names_run(call->arena, first, root)))
        return NULL;
    operands->items += 1 + has_command;
    operands->count -= 1 + has_command;
    return first;
}

static void recall_flag(struct invocation *call, const char *name, const char *value)
{
    if (value && !flag_given(call, name))
        *list_push(call->arena, &call->flags) = (struct given_flag){name, value};
}

static void recall_flags(struct invocation *call, struct session_start *start)
{
    const struct run_session *session = &start->earlier.session;
    if (!flag_given(call, "policy"))
        start->policy_sha256 = session->policy_sha256;
    recall_flag(call, "policy", session->policy);
    recall_flag(call, "agent", session->agent);
    recall_flag(call, "user", session->user);
}

struct strings session_other_baselines(const struct invocation *call,
                                       const struct run_session *session)
{
    struct strings given = {0}, others = {0};
    list_each (flag, &call->flags)
        if (text_equal(flag->name, "org"))
            strings_add(call->arena, &given, path_resolve(call->arena, flag->value));
    list_each (file, &session->baselines)
        if (!strings_have(&given, *file))
            strings_add(call->arena, &others, *file);
    return others;
}

/* --org adds to those that the run began under. It takes the place only of one that is gone. */
static void recall_baselines(struct invocation *call, const struct run_session *session)
{
    bool has_new = flag_given(call, "org");
    struct strings others = session_other_baselines(call, session);
    list_each (file, &others)
        if (!has_new || access(*file, F_OK) == 0)
            *list_push(call->arena, &call->flags) = (struct given_flag){"org", *file};
}

static int recall_command(struct invocation *call, struct session_start *start)
{
    const struct record *earlier = &start->earlier;
    const struct run_session *session = &earlier->session;
    const char *agent = flag_value(call, "agent");
    if (call->operands.count || (agent && !text_equal(agent, session->agent ?: "")))
        return 0;
    if (!session->directory && !agent && !flag_given(call, "dry-run"))
        return fail(call->err,
                    "the command of run %s was not kept, since it seemed to hold a secret, or the "
                    "run is from an earlier release; give it again, after --",
                    earlier->id);
    if (!session->directory)
        return 0;
    call->operands = session->arguments;
    start->directory = session->directory;
    start->is_recalled = true;
    return 0;
}

int session_pick(struct invocation *call, const struct record *record, struct session_start *start)
{
    start->earlier = *record;
    start->continues = true;
    return recall_command(call, start);
}

/* A session that was discarded leaves its name free. */
static int find_earlier(struct invocation *call, const char *root, struct record *earlier)
{
    const char *name = flag_value(call, "name");
    if (flag_given(call, "resume"))
        return record_find(call->arena, take_resumed_run(call, root), root, earlier, call->err);
    if (!name)
        return 0;
    if (session_check_name(name, call->err) < 0)
        return -1;
    if (record_find_session(call->arena, name, root, earlier, call->err) < 0)
        return call->err->code == ENOENT ? 0 : -1;
    if (text_equal(earlier->outcome, "discarded"))
        *earlier = (struct record){0};
    return 0;
}

int session_begin(struct invocation *call, struct session_start *start)
{
    const char *root = project_root(call), *name = flag_value(call, "name");
    if (name && flag_given(call, "resume"))
        return fail(call->err, "--name continues its session by itself; omit --resume");
    if (!root || find_earlier(call, root, &start->earlier) < 0)
        return -1;
    const struct record *earlier = &start->earlier;
    recall_baselines(call, &earlier->session);
    /* `--resume -- COMMAND` takes over only the files of a run that has no name. */
    if (earlier->id && (earlier->session.name || !call->operands.count)) {
        recall_flags(call, start);
        if (record_covers(earlier, root))
            *list_push(call->arena, &call->flags) = (struct given_flag){"workspace", earlier->root};
        return session_pick(call, earlier, start);
    }
    if (call->operands.count || flag_given(call, "dry-run") || flag_given(call, "agent"))
        return 0;
    if (name)
        return fail(call->err,
                    "this project has no session %s; start it with `stockade run --name %s --agent "
                    "AGENT`, or with a command after --",
                    name, name);
    return fail(call->err, "name an agent or a command, as in `stockade run --agent claude` or "
                           "`stockade run -- bash`");
}

static bool holds_secret(struct arena *arena, const struct strings *arguments)
{
    const struct strings redacted = redact_command(arena, arguments);
    for (size_t i = 0; i < arguments->count; i++)
        if (!text_equal(arguments->items[i], redacted.items[i]))
            return true;
    return false;
}

static void note_command(const struct invocation *call, struct session_start *start)
{
    struct arena *arena = call->arena;
    struct run_session *session = &start->session;
    const struct run_session *before = &start->earlier.session;
    const struct preset *preset =
        session->agent ? preset_find(arena, session->agent, &(struct error){0}) : NULL;
    /* A look round with a shell, or a login, does not take the agent's place in its session. */
    if (preset && text_equal(before->agent ?: "", preset->name) &&
        !preset_converses(arena, preset, &call->operands)) {
        session->arguments = before->arguments;
        session->directory = before->directory;
    } else if (!holds_secret(arena, &call->operands)) {
        session->arguments = call->operands;
        session->directory = start->directory ?: path_resolve(arena, ".");
    }
}

static int reserve_name(const struct invocation *call, const struct policy *policy,
                        struct session_start *start)
{
    const char *name = start->session.name;
    struct record rival;
    start->lock = session_lock(call->arena, policy->root, name, call->err);
    if (start->lock < 0)
        return -1;
    if (!start->earlier.id &&
        record_find_session(call->arena, name, policy->root, &rival, &(struct error){0}) == 0 &&
        !text_equal(rival.outcome, "discarded"))
        return fail(call->err,
                    "this project has a session %s by now; run this again in %s to continue it",
                    name, rival.root);
    return 0;
}

int session_settle(const struct invocation *call, const struct policy *policy,
                   struct session_start *start)
{
    struct arena *arena = call->arena;
    struct run_session *session = &start->session;
    /* Naming a file is consent to what it says then. */
    if (start->policy_sha256 && !text_equal(start->policy_sha256, policy->sha256))
        return fail(call->err,
                    "%s has changed since run %s used it; if you accept that, add --policy %s",
                    policy->path, start->earlier.id, text_quote(arena, policy->path));
    *session = (struct run_session){.name = start->earlier.session.name ?: flag_value(call, "name"),
                                    .agent = flag_value(call, "agent"),
                                    .user = flag_value(call, "user")};
    if (flag_given(call, "policy")) {
        session->policy = policy->path;
        session->policy_sha256 = policy->sha256;
    }
    list_each (flag, &call->flags)
        if (text_equal(flag->name, "org"))
            strings_add(arena, &session->baselines, path_resolve(arena, flag->value));
    note_command(call, start);
    if (flag_given(call, "dry-run"))
        return 0;
    if (session->name && reserve_name(call, policy, start) < 0)
        return -1;
    if (start->is_recalled)
        notice("continuing %s: %s", session->name ?: start->earlier.id,
               text_shorten(arena, session_command_text(&start->earlier), 200));
    return 0;
}

void session_release(struct session_start *start)
{
    fd_close(&start->lock);
}
