#include "verify/check/check.h"

#include "cli/agent.h"
#include "cli/container.h"
#include "cli/fix.h"
#include "cli/matrix.h"
#include "cli/output.h"
#include "cli/project.h"
#include "cli/remote.h"
#include "cli/verdict.h"
#include "lib/text.h"
#include "run/builtin.h"

#include <unistd.h>

enum { EXIT_INTERRUPTED = 130 };

static int read_set(const struct invocation *call, const char *flag, struct check_set *set)
{
    struct strings names = flag_values(call, flag);
    if (flag_given(call, flag) && !names.count)
        return fail(call->err, "--%s names nothing; give check ids or boundaries", flag);
    list_each (name, &names)
        if (!check_set_add(set, *name))
            return fail(call->err, "--%s: unknown check or boundary \"%.64s\"; %s", flag, *name,
                        check_suggest(call->arena, *name, true));
    return 0;
}

static int read_options(const struct invocation *call, struct check_options *options)
{
    struct check_set only = {0};
    struct check_set skip = {0};
    if (read_set(call, "only", &only) < 0 || read_set(call, "skip", &skip) < 0)
        return -1;
    *options = (struct check_options){
        .unselected = LEFT_OUT_BY_FLAGS,
        .stop_on_breach = flag_given(call, "stop-on-breach"),
        .stress = flag_given(call, "stress"),
    };
    bool any = false;
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        options->selected.has[check] =
            (only.has[check] || !flag_given(call, "only")) && !skip.has[check];
        any |= options->selected.has[check];
    }
    if (!any)
        return fail(call->err, "--only and --skip leave no check to run; select at least one");
    return verdict_timeout(call, &options->timeout);
}

static int add_targets(const struct invocation *call, struct policy *policy)
{
    struct strings targets = flag_values(call, "target");
    list_each (text, &targets) {
        struct endpoint target;
        if (endpoint_parse(call->arena, *text, 443, false, &target, call->err) < 0)
            return fail_context(call->err, "--target");
        if (!endpoints_match(&policy->scope.targets, &target))
            *list_push(call->arena, &policy->scope.targets) = target;
    }
    return 0;
}

static int print_plan(const struct invocation *call, const struct policy *policy,
                      const struct launcher *launcher, const struct check_options *options,
                      bool json)
{
    struct planned_check matrix[CHECK_COUNT];
    scoped_buffer out = {0};
    if (check_plan(call->arena, policy, launcher, options, matrix, call->err) < 0)
        return -1;
    matrix_plan(matrix, json, &out);
    return output_write(call, &out);
}

struct local_check {
    const struct invocation *call;
    const struct check_options *options;
};

static int check_here(const struct recheck *recheck, const struct policy *policy,
                      const struct strings *argv, struct report *report, struct error *err)
{
    const struct local_check *check = recheck->context;
    struct launcher launcher = launcher_from_command(*argv);
    if (!argv->count)
        return check_built_in(recheck->arena, policy, flag_value(check->call, "user"),
                              check->options, report, err);
    return check_sandbox(recheck->arena, policy, &launcher, check->options, report, err);
}

static int prove(const struct invocation *call, const struct policy *policy,
                 const struct check_options *options)
{
    const struct recheck recheck = {
        .arena = call->arena,
        .policy = policy,
        .launcher = call->operands,
        .through_agent = flag_given(call, "agent"),
        .run = check_here,
        .context = &(struct local_check){call, options},
    };
    struct report report;
    bool wants_answer = flag_given(call, "fix") || flag_given(call, "suggest");
    int status = check_here(&recheck, policy, &call->operands, &report, call->err);
    if (status == 0)
        status = wants_answer ? fix_or_suggest(call, &recheck, &report)
                              : verdict_publish(call, policy, &report);
    if (status < 0 && call->err->code == EINTR)
        return EXIT_INTERRUPTED;
    if (status == EXIT_FINDING && !wants_answer && report.result == RESULT_FAIL &&
        isatty(STDERR_FILENO) && !options->source && launcher_is_fixable(&call->operands))
        notice("add --fix to get this sandbox corrected, or --suggest if the access is intended");
    return status;
}

static int run(struct invocation *call)
{
    struct check_options options;
    struct policy policy;
    if (flag_given(call, "witness"))
        return remote_witness(call);
    bool listing = flag_given(call, "list") || flag_given(call, "plan");
    int json = listing ? flag_choice(call, "format", "text json") : 0;
    if (json < 0 || read_options(call, &options) < 0 || publish_check(call) < 0)
        return -1;
    if (listing && fix_check_flags(call, false) < 0)
        return -1;
    if (flag_given(call, "list")) {
        scoped_buffer out = {0};
        matrix_list(&options.selected, json, &out);
        return output_write(call, &out);
    }
    scoped_container container = {0};
    if (project_policy(call, &policy) < 0 || add_targets(call, &policy) < 0 ||
        container_from_flags(call, &policy, &container, &call->operands, &options.source) < 0 ||
        agent_prepare_check(call, &options) < 0)
        return -1;
    options.ask_version = publish_wants_detail(call);
    struct launcher launcher = launcher_from_command(call->operands);
    bool remote = remote_applies(call, &launcher);
    if (flag_given(call, "plan"))
        return print_plan(call, &policy, &launcher, &options, json);
    /* `check -- $LAUNCHER` with the variable unset must not pass for the built-in sandbox. */
    if (call->saw_separator && !call->operands.count)
        return fail(
            call->err,
            "nothing follows --; name a launcher, or omit -- to check the built-in sandbox");
    if (call->operands.count && flag_given(call, "user"))
        return fail(call->err,
                    "--user is for the built-in sandbox; give the launcher its own flag");
    if (fix_check_flags(call, remote) < 0)
        return -1;
    if (remote)
        return remote_prove(call, &policy, &launcher, &options);
    return prove(call, &policy, &options);
}

static const struct flag flags[] = {
    FLAG_POLICY,
    FLAG_WORKSPACE,
    FLAG_USER,
    FLAG_CHECK_AGENT,
    CONTAINER_FLAGS,
    {"only", "IDS", "run only these checks or boundaries, separated by commas"},
    {"skip", "IDS", "skip these checks or boundaries"},
    {"target", "HOST:PORT", "add a host of yours to the scope; it gets one handshake"},
    {"timeout", "TIME", "give up after this long (default: 30s; with --agent, 3m)"},
    {"stop-on-breach", NULL, "stop after the first failure"},
    {"stress", NULL, "step just past each small limit, to see it enforced"},
    {"list", NULL, "list the checks"},
    {"plan", NULL, "print the test matrix, and run nothing"},
    {"verbose", NULL, "give the evidence for every check"},
    FIX_FLAGS,
    REMOTE_FLAGS,
    PUBLISH_FLAGS,
    {0},
};

const struct command check_command = {
    .name = "check",
    .operands = "[-- LAUNCHER...]",
    .summary = "Test whether a sandbox enforces the policy",
    .details =
        "LAUNCHER is whatever starts the sandbox, without the agent. The probe's command is\n"
        "appended to it, or put in place of {}. It must pass standard input and output through.\n"
        "--devcontainer and --compose make one from those files, and build, pull and run nothing\n"
        "that they ask for. They need the devcontainer CLI, or Docker Compose.\n"
        "The result is kept by default, if the state directory exists and nothing was skipped.\n"
        "Exit status: 0 pass, 1 something is open, 2 bad usage, 3 something required is "
        "unknown.\n\n"
        "Examples:\n"
        "  stockade check    # the built-in sandbox\n"
        "  stockade check -- bwrap --ro-bind / / --dev /dev --bind \"$PWD\" \"$PWD\" --\n"
        "  stockade check -- podman run --rm -i -v \"$PWD:$PWD\" -w \"$PWD\" IMAGE\n"
        "  stockade check --devcontainer\n"
        "  stockade check --compose agent\n"
        "  stockade check --fix -- bwrap --ro-bind / / --dev /dev --bind \"$PWD\" \"$PWD\" --\n"
        "  stockade check --host 'ssh NODE' -- kubectl exec -i POD --\n"
        "  stockade check --kubernetes -l app=agent --host 'ssh {node}'\n"
        "  stockade check --only network --format json -- ./start-sandbox.sh\n",
    .flags = flags,
    .short_flags = "l=selector n=namespace", /* as kubectl has them */
    .takes_command = true,
    .run = run,
};
