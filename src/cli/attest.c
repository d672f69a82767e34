#include "assess/checklist/attest.h"
#include "cli/project.h"
#include "cli/prompt.h"
#include "cli/verdict.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"

#include <stdio.h>

static int list(struct arena *arena, const struct attestations *attestations)
{
    list_each (each, &attestations->list)
        printf("%-24s %s (%s %s)\n", text_safe(arena, each->item),
               text_safe(arena, attestation_text(arena, each)),
               each->until < date_today() ? "expired on" : "until",
               format_date(arena, each->until));
    if (!attestations->list.count)
        puts("Nothing is attested. `stockade checklist` says what needs to be.");
    return EXIT_PASS;
}

static const char *ask_reason(const struct invocation *call, const struct checklist_item *item,
                              const struct strings *concerns)
{
    if (!isatty(STDIN_FILENO))
        return "";
    fprintf(stderr, "%s: %s\n", item->id,
            flag_given(call, "not-applicable") ? "it does not apply" : item->vouch);
    list_each (concern, concerns)
        fprintf(stderr, "  %s\n", *concern);
    const char *line = prompt_line(call->arena, "How do you know? ") ?: "";
    return arena_strndup(call->arena, line, strcspn(line, "\r\n"));
}

static int add(const struct invocation *call, const struct policy *policy, const char *id,
               struct attestations *attestations)
{
    struct arena *arena = call->arena;
    struct attestation attestation;
    const struct checklist_item *item = attest_find_item(arena, policy, id, call->err);
    if (!item ||
        attest_prepare(arena, policy, item, flag_value(call, "until"), &attestation, call->err) < 0)
        return -1;
    attestation.by = flag_value(call, "by") ?: attestation.by;
    attestation.not_applicable = flag_given(call, "not-applicable");
    attestation.reason = flag_value(call, "reason") ?: ask_reason(call, item, &attestation.covers);
    if (attest_seal(arena, policy, flag_value(call, "key"), &attestation, call->err) < 0)
        return -1;
    return attest_add(arena, attestations, &attestation, call->err);
}

static void confirm(const struct invocation *call, const struct attestations *attestations)
{
    struct arena *arena = call->arena;
    list_each (id, &call->operands) {
        const struct attestation *made = attestations_find(attestations, *id);
        printf("%s: %s\n", text_safe(arena, *id),
               made ? text_safe(arena, attestation_text(arena, made)) : "withdrawn");
        if (made && made->covers.count)
            printf("  It covers: %s\n", strings_join(arena, &made->covers, "; "));
    }
    printf("Kept in %s. Next: `stockade checklist`.\n",
           text_safe(arena, path_name(attestations->path)));
}

static int run(struct invocation *call)
{
    struct policy policy;
    struct attestations attestations;
    if (project_policy(call, &policy) < 0)
        return -1;
    if (!policy.path)
        return fail(call->err, "attestations are kept beside a policy; `stockade init` writes one");
    if (project_add_preset(call, &policy) < 0)
        return -1;
    scoped_fd lock = -1;
    if (attest_open(call->arena, &policy, flag_given(call, "policy"), &lock, &attestations,
                    call->err) < 0)
        return -1;
    if (!call->operands.count && (flag_given(call, "reason") || flag_given(call, "withdraw")))
        return fail(call->err, "name the item, as in `stockade attest data.fidelity`");
    if (!call->operands.count)
        return list(call->arena, &attestations);
    list_each (id, &call->operands) {
        if (!flag_given(call, "withdraw") && add(call, &policy, *id, &attestations) < 0)
            return -1;
        if (flag_given(call, "withdraw") && !attestations_remove(&attestations, *id))
            return fail(call->err, "\"%.64s\" is not attested; `stockade attest` lists what is",
                        *id);
    }
    if (attestations_save(call->arena, &attestations, call->err) < 0)
        return -1;
    confirm(call, &attestations);
    return EXIT_PASS;
}

static const struct flag flags[] = {
    {"reason", "TEXT", "how you know; on a terminal it is asked for"},
    {"by", "NAME", "who says so (default: your login name)"},
    {"not-applicable", NULL, "declare that the item does not apply"},
    {"until", "DATE", "its last day (default: in a year)"},
    {"key", "FILE", "sign it with this SSH key; --by is then your name among the signers"},
    {"withdraw", NULL, "withdraw the attestation"},
    FLAG_PRESET,
    FLAG_POLICY,
    FLAG_WORKSPACE,
    {0},
};

const struct command attest_command = {
    .name = "attest",
    .operands = "[ITEM...]",
    .summary = "Vouch for a checklist item that no program can measure",
    .details = "It is kept beside the policy, with your name and the date, and never overrides a\n"
               "measurement. With no ITEM, it lists what is attested.\n\n"
               "Examples:\n"
               "  stockade attest data.fidelity --reason 'Compared with the profile of last week'\n"
               "  stockade attest data.masking --not-applicable --reason 'All data is made up'\n",
    .flags = flags,
    .run = run,
};
