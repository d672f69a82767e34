#include "cli/agent.h"

#include "assess/agent/settings.h"
#include "assess/drill/scratch.h"
#include "assess/drill/script.h"
#include "assess/setup/own_servers.h"
#include "assess/setup/saved_policy.h"
#include "assess/setup/survey.h"
#include "cli/output.h"
#include "lib/helper.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/org.h"
#include "policy/preset.h"
#include "policy/preset_advice.h"
#include "policy/user_layer.h"
#include "sandbox/agent_approvals.h"
#include "sandbox/conversation.h"

enum { AGENT_CHECK_MS = 3 * 60 * 1000 };

static void add_notices(struct arena *arena, const struct preset *preset,
                        const struct policy *policy, struct strings *notices)
{
    if (preset_logs_in(preset, policy) && !path_is_file(plan_login_path(arena, policy)))
        strings_add(arena, notices, preset_login_advice(arena, preset, policy));
    if (!budget_has_cap(&policy->budget))
        strings_add(
            arena, notices,
            arena_printf(
                arena,
                "spending has no cap; for one, put %s`budget: {tokens: " BUDGET_OF_A_DAY "}` in %s",
                policy->path || path_is_file(user_layer_path(arena)) ? "" : "`version: 1` and ",
                policy->path ? "the policy" : user_layer_path(arena)));
    if (policy->mcp.count && preset->mcp == MCP_BY_HAND)
        strings_add(arena, notices,
                    arena_printf(arena,
                                 "the policy's MCP rules apply only if %s's settings start each "
                                 "server as `stockade mcp NAME`",
                                 preset->title));
}

static void continue_conversation(struct invocation *call, const struct session_start *start,
                                  const struct policy *policy, struct strings *notices)
{
    const struct preset *preset = policy->agent.preset;
    if (!start->continues || !preset_can_continue(call->arena, preset, &call->operands))
        return;
    const char *obstacle = NULL;
    if (conversation_is_waiting(policy, &start->earlier, &obstacle))
        call->operands = preset_continue(call->arena, preset, &call->operands, start->is_recalled);
    else if (obstacle)
        strings_add(
            call->arena, notices,
            arena_printf(call->arena, "%s starts a new conversation: %s", preset->title, obstacle));
}

/* Only where a person is asked about the registry's host, and no policy has had its say. */
static int use_own_registries(const struct invocation *call, struct policy *policy)
{
    if (policy->network.unlisted != UNLISTED_ASK || !preset_copies_personal(policy) ||
        flag_given(call, "policy") ||
        (policy->path && !saved_policy_load(call->arena, policy->root, &(struct policy){0})))
        return 0;
    return registries_carry_over(call->arena, policy, call->err);
}

int agent_prepare_run(struct invocation *call, const struct session_start *start,
                      struct policy *policy)
{
    struct strings notices = {0};
    const struct preset *preset = preset_for_command(&call->operands);
    if (!flag_given(call, "agent")) {
        if (preset && !policy->models.count)
            notice("the policy names no model for %s; `stockade run --agent %s` adds its host, "
                   "its key and its private state",
                   preset->title, preset->name);
        return 0;
    }
    preset = preset_find(call->arena, flag_value(call, "agent"), call->err);
    if (!preset || preset_apply(call->arena, preset, false, policy, &notices, call->err) < 0)
        return -1;
    bool attended =
        isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && !flag_given(call, "unattended");
    bool may_ask = attended && !(policy->org && org_refuses_unlisted(call->arena, policy->org));
    if (preset_ask_at_the_wall(call->arena, preset, policy, may_ask, call->err) < 0 ||
        use_own_registries(call, policy) < 0)
        return -1;
    policy->agent.preset = preset;
    if (start->session.name && conversation_set_apart(call->arena, policy, call->err) < 0)
        return -1;
    add_notices(call->arena, preset, policy, &notices);
    continue_conversation(call, start, policy, &notices);
    if (!flag_given(call, "policy"))
        own_servers_wire(call->arena, policy, &notices);
    bool converses = preset_converses(call->arena, preset, &call->operands);
    const struct strings approved =
        converses ? agent_approvals_flags(call->arena, policy) : (struct strings){0};
    call->operands = preset_command(call->arena, preset, policy, &approved, &call->operands);
    if (text_equal(*call->operands.items, preset->name) && !flag_given(call, "dry-run") &&
        preset_need_program(call->arena, preset, call->err) < 0)
        return -1;
    list_each (line, &notices)
        notice("%s", *line);
    return 0;
}

void agent_add_gaps(const struct invocation *call, const struct policy *policy,
                    struct report *report)
{
    struct error unknown;
    const char *name = flag_value(call, "agent");
    const struct preset *preset = name ? preset_find(call->arena, name, &unknown) : NULL;
    const char *warning = preset ? preset_login_warning(call->arena, preset, policy) : NULL;
    if (warning)
        *list_push(call->arena, &report->not_covered) = (struct gap){"agent-login", warning};
}

/* Each launch reads them again. This is for the report, and so that a bad file is a plain error. */
static int find_settings(struct invocation *call, const struct preset *preset,
                         const struct strings *flags, struct settings_origin *origin)
{
    const char *scratch;
    struct agent_settings settings;
    int lock = scratch_open(call->arena, &scratch, call->err);
    if (lock < 0)
        return -1;
    int result =
        agent_settings_read(call->arena, preset, flags, scratch, true, &settings, call->err);
    scratch_close(scratch, &lock);
    *origin = settings.origin;
    /* An agent that does not work fails its launch too, and then the report says so. */
    if (result < 0 && call->err->code == ECHILD) {
        origin->assumed = "they could not be listed";
        return 0;
    }
    return result;
}

int agent_prepare_check(struct invocation *call, struct check_options *options)
{
    struct arena *arena = call->arena;
    if (!flag_given(call, "agent"))
        return 0;
    const struct preset *preset = preset_find(arena, flag_value(call, "agent"), call->err);
    if (!preset)
        return -1;
    const struct strings flags = call->operands;
    const char *relay = helper_find(arena, MOCK_SERVER_PROGRAM, call->err);
    if (!relay || preset_own_launcher(arena, preset, relay, &flags, &call->operands, call->err) < 0)
        return -1;
    if (!flag_given(call, "plan") && find_settings(call, preset, &flags, &options->settings) < 0)
        return -1;
    options->placeholders = agent_placeholders(arena, preset);
    if (!flag_given(call, "timeout"))
        options->timeout = AGENT_CHECK_MS;
    return 0;
}
