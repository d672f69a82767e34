/* The order of a launch:
 *
 *   1. Admission: the policy's tier, the key that is to sign the log, and the caller's own
 * condition.
 *   2. The workspace is opened and the sandbox is planned. A dry run ends here.
 *   3. `scan.before_run` reads what the agent would see. It needs the plan, to leave out what the
 *      sandbox will hide.
 *   4. The gate: the sandbox and its gateway start, and the probe runs in that very sandbox.
 *   5. Only after a pass does the gateway fetch credentials, and the command start (run.c).
 *
 * Every refusal is logged: from the gate on in the log that the run has by then, and before that in
 * one of its own.
 *
 * A refusal in steps 3 and 4 must give the workspace up, so signals are held from the end of the
 * scan: Ctrl-C then takes effect after the clean-up. */
#include "run/launch.h"

#include "audit/seal_signature.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/tier.h"
#include "run/resume.h"
#include "run/run.h"
#include "run/run_log.h"
#include "scan/launch.h"

/* The policy cut down to what a client of one server needs, or NULL. */
static const struct policy *policy_for_client(struct arena *arena, const struct policy *policy,
                                              const char *name, struct error *err)
{
    const struct mcp_server *server = mcp_server_find(&policy->mcp, name);
    struct strings names = {0};
    list_each (each, &policy->mcp)
        strings_add(arena, &names, each->name);
    if (!policy->path)
        error_set(err,
                  "no " POLICY_FILE_NAME " was found from %s; name the project with --workspace",
                  policy->root);
    else if (!server)
        error_set(err, "%s has no MCP server \"%.64s\"; %s", policy->path, name,
                  names.count ? text_suggest(arena, name, &names) : "add it under `mcp`");
    else if (server->path)
        error_set(err,
                  "the server %s has a URL, and is guarded only for a client under `stockade run`",
                  name);
    else
        return mcp_client_policy(arena, policy, server);
    return NULL;
}

static void show_notices(const struct run_hooks *hooks, const struct strings *notices)
{
    list_each (line, notices)
        hooks->notice(hooks->context, *line);
}

static int dry_run(struct instance *instance, const struct run_hooks *hooks, struct error *err)
{
    scoped_buffer text = {0};
    instance_print(instance, &text);
    workspace_abandon(&instance->workspace);
    return hooks->show_plan(hooks->context, &text, err);
}

static int pass_scan(const struct sandbox_plan *plan, const char *program,
                     const struct run_hooks *hooks, struct error *err)
{
    if (!plan->policy->scan.before_run)
        return 0;
    struct arena *arena = plan->arena;
    struct strings masked = {0};
    /* The sandbox gets a copy of git's config without credentials. */
    strings_add(arena, &masked, path_join(arena, plan->policy->root, ".git/config"));
    list_each (mount, &plan->mounts)
        if (mount->kind == MOUNT_MASK)
            strings_add(arena, &masked, mount->at);
    list_each (mask, &plan->emptied)
        strings_add(arena, &masked, mask->at);
    scoped_buffer text = {0};
    int status = scan_before_run(arena, plan->policy, &plan->unchanged, &masked, &text, err);
    if (status < 0)
        return -1;
    if (status == SCAN_CLEAN)
        return 0;
    hooks->show_scan(hooks->context, &text);
    return fail(err, "scan.before_run %s, so %s was not started",
                status == SCAN_FOUND ? "has findings" : "could not read everything", program);
}

static int pass_gate(struct instance *instance, uint64_t timeout, const char *program,
                     const struct run_hooks *hooks, struct error *err)
{
    struct report report;
    if (run_gate(instance, timeout, &report, err) < 0)
        return -1;
    bool passed = report.result == RESULT_PASS;
    if (hooks->show_gate(hooks->context, &report, err) < 0)
        return -1;
    return passed ? 0 : fail(err, "the gate did not pass, so %s was not started", program);
}

static int check_following(const struct instance_request *request, struct error *err)
{
    const struct policy *policy = request->policy;
    if (request->follows && policy->workspace.mode != WORKSPACE_STAGED)
        return fail(err, "--follow needs a staged workspace, and workspace.mode is %s",
                    workspace_mode_names[policy->workspace.mode]);
    if (request->follows && policy->tier.level >= TIER_UNVETTED)
        return fail(err, "from tier %d on, changes wait for review; omit --follow", TIER_UNVETTED);
    return 0;
}

/* Sets `*logged` once the run has a log of its own. */
static int launch(struct arena *arena, const struct run_request *request,
                  const struct run_hooks *hooks, bool *logged, struct error *err)
{
    struct instance_request wanted = request->instance;
    if (tier_enforce(arena, wanted.policy, err) < 0 || check_following(&wanted, err) < 0 ||
        (!wanted.dry && seal_check_key(arena, wanted.policy, err) < 0) ||
        hooks->admit(hooks->context, wanted.policy, err) < 0)
        return -1;
    if (request->mcp_server) {
        wanted.policy = policy_for_client(arena, wanted.policy, request->mcp_server, err);
        if (!wanted.policy)
            return -1;
    }

    struct instance instance;
    if (instance_open(arena, &wanted, &instance, err) < 0)
        return -1;
    show_notices(hooks, &instance.sandbox.plan.notices);
    if (wanted.dry)
        return dry_run(&instance, hooks, err);

    const char *program = wanted.command.items[0];
    bool ready =
        (!instance.resumed || resume_check_ledger(instance.workspace.directory, err) == 0) &&
        pass_scan(&instance.sandbox.plan, program, hooks, err) == 0;
    sigset_t mask;
    instance_hold_signals(&mask);
    bool passed = ready && pass_gate(&instance, request->gate_timeout, program, hooks, err) == 0;
    *logged = instance.run_log != NULL;
    if (!passed) {
        run_abandon(&instance, err->text);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        return -1;
    }

    struct strings notices = {0};
    int status = run_command_inside(&instance, hooks, &notices, err);
    show_notices(hooks, &notices);
    return status;
}

int run_launch(struct arena *arena, const struct run_request *request,
               const struct run_hooks *hooks, struct error *err)
{
    const struct instance_request *wanted = &request->instance;
    bool logged = false;
    int status = launch(arena, request, hooks, &logged, err);
    if (status < 0 && !logged && !wanted->dry)
        run_log_refusal(arena, wanted->policy->root, wanted->policy, wanted->policy->log.forward,
                        &wanted->command, err->text);
    return status;
}
