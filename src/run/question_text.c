#include "run/question_text.h"

#include "gateway/model/usage.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/tier.h"
#include "policy/writes.h"

#include <sys/param.h>

enum { MINUTE_MS = 60000, TIME_OFFER_MIN_MS = 15 * MINUTE_MS };

static bool opens_host(const json_t *entry)
{
    return field_is(entry, "rule", "network.unlisted");
}

/* A policy that the tier or the baseline would refuse at the next launch must not be written. */
static bool may_keep(struct arena *arena, const struct policy *policy, const json_t *entry)
{
    struct endpoint host;
    const struct org *org = policy->org ?: &(const struct org){0};
    if (endpoint_parse(arena, field_text(entry, "target"), 443, false, &host, &(struct error){0}) <
        0)
        return false;
    if (writes_for(policy, &host) == WRITES_ALLOW &&
        (policy->tier.level >= TIER_TWO_STEPS || org_refuses_kind(arena, org, GRANT_UNHELD_WRITES)))
        return false;
    return !org_refuses_host(arena, org, &host) && !org_refuses_unmetered(arena, org, &host) &&
           !org_refuses_kind(arena, org, GRANT_REACH);
}

/* No two pushes are alike, and what cannot be undone is looked at each time. */
static bool may_repeat(struct arena *arena, const struct policy *policy, const json_t *entry)
{
    const struct org *org = policy->org ?: &(const struct org){0};
    return policy->tier.level < TIER_UNVETTED && !field_is(entry, "risk", "irreversible") &&
           !field_at(entry, "once_only") &&
           !strstr(field_text(entry, "summary"), "git-receive-pack") &&
           !org_refuses_kind(arena, org, GRANT_UNHELD_WRITES) &&
           !org_refuses_kind(arena, org, GRANT_CALL);
}

const char *action_answers(struct arena *arena, const struct policy *policy, const json_t *entry,
                           bool can_save)
{
    if (field_at(entry, "signature_rule"))
        return ANSWER_NO;
    if (opens_host(entry))
        return can_save && may_keep(arena, policy, entry) ? ANSWER_RUN ANSWER_ALWAYS ANSWER_NO
                                                          : ANSWER_RUN ANSWER_NO;
    return may_repeat(arena, policy, entry) ? ANSWER_ONCE ANSWER_RUN ANSWER_NO
                                            : ANSWER_ONCE ANSWER_NO;
}

json_t *action_likeness(const json_t *entry)
{
    static const char *const same[] = {"kind", "target", "summary", "rule", "reason", "server"};
    json_t *likeness = json_object();
    for (size_t i = 0; i < COUNT(same); i++)
        json_object_set_new(likeness, same[i], json_string(field_text(entry, same[i])));
    if (field_is(entry, "kind", "command"))
        json_object_set(likeness, "arguments", field_at(entry, "arguments"));
    return likeness;
}

static const char *run_means(const json_t *entry)
{
    if (opens_host(entry))
        return "the host stays open until the run ends";
    if (field_is(entry, "kind", "command"))
        return "also the same command in the same directory, without asking again";
    if (field_is(entry, "kind", "mcp"))
        return "also later calls of this tool, WHATEVER their arguments";
    return "also later ones to this method and path, WHATEVER they carry";
}

void action_choices(const json_t *entry, const char *answers, struct buffer *out)
{
    if (field_at(entry, "signature_rule"))
        buffer_puts(out, "To approve it, see `stockade approve --help` in another terminal.\n");
    if (strstr(answers, ANSWER_ONCE))
        buffer_puts(out, ANSWER_ONCE "  once\n");
    if (strstr(answers, ANSWER_RUN))
        buffer_printf(out, ANSWER_RUN "  this run: %s\n", run_means(entry));
    if (strstr(answers, ANSWER_ALWAYS))
        buffer_puts(out, ANSWER_ALWAYS "  always: also add it to the policy's network.allow\n");
    buffer_puts(out, ANSWER_NO "  no; a reason for the agent may follow the letter\n");
}

const char *limit_summary(struct arena *arena, enum allowance_kind which, struct allowance_use use,
                          bool is_spent)
{
    uint64_t left = use.limit - MIN(use.used, use.limit);
    if (which == ALLOWANCE_TIME)
        return arena_printf(arena, "limits.time ends this run within %s",
                            count_text(arena, (left + MINUTE_MS - 1) / MINUTE_MS ?: 1, "minute"));
    return arena_printf(arena, "%s %s: %s left of %s", allowance_keys[which],
                        is_spent ? "refused a call" : "is running out",
                        which == ALLOWANCE_USD ? format_usd(arena, left)
                                               : format_count(arena, left),
                        allowance_text(arena, which, use.limit));
}

uint64_t limit_offer(const struct policy *policy, enum allowance_kind which, uint64_t room)
{
    const uint64_t offers[] = {policy->budget.tokens / 2, policy->budget.usd * 1000 / 2,
                               MAX(policy->limits.time / 2, (uint64_t)TIME_OFFER_MIN_MS)};
    return MIN(offers[which] ?: 1, room);
}

const char *prefix_name(struct arena *arena, unsigned char key)
{
    return arena_printf(arena, "Ctrl-%c", key + '@');
}
