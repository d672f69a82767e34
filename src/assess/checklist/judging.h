/* How an item is judged. Its function states what it finds, and the worst statement stands; with
 * none, the item is unknown. */
#pragma once

#include "assess/checklist/checklist.h"

struct judging {
    struct arena *arena;
    struct checklist *checklist;
    const struct policy *policy;
    const struct checklist_item *item;
    struct error *err;
    bool foreign; /* the sandbox is someone else's, and enforces none of the policy's rules */
    bool exercised;
    struct strings statements[ITEM_PASS + 1];
    struct strings fixes[ITEM_PASS + 1];
    struct strings warnings;
};

/* `fix` may be NULL. Returns 0, for the item's function to return. */
int state(struct judging *judging, enum item_status status, const char *fix, const char *format,
          ...) PRINTF_LIKE(4);

#define holds(judging, ...) state(judging, ITEM_PASS, NULL, __VA_ARGS__)
#define fails(judging, fix, ...) state(judging, ITEM_FAIL, fix, __VA_ARGS__)
#define doubts(judging, fix, ...) state(judging, ITEM_UNKNOWN, fix, __VA_ARGS__)
/* No program can tell, so a person must. */
#define needs_attestation(judging, fix, ...) state(judging, ITEM_MISSING, fix, __VA_ARGS__)

/* Tells the reader what the item's status does not cover. It changes no status. */
void warns(struct judging *judging, const char *format, ...) PRINTF_LIKE(2);

/* For a foreign sandbox: `what` must be attested. */
int cannot_see(struct judging *judging, const char *what);
bool has_failed(const struct judging *judging);
/* As in "a, b, c and 4 more". */
const char *some_of(struct arena *arena, const struct strings *list);

/* The check of the sandbox, made once; NULL on failure. */
const struct report *checklist_check(struct judging *judging);
/* States what the check found. `ids` are prefixes, separated by spaces. */
int weigh_checks(struct judging *judging, const char *ids, const char *except);
/* The item holds only because this check is accepted. It fails if the baseline forbids waiving it.
 */
void rests_on_acceptance(struct judging *judging, enum check check);
/* Weighs a check that must not be open, even if it is advisory or the policy grants it. */
void insist_on(struct judging *judging, enum check check, const char *fix);
/* States that the first of these checks that was tried and blocked was so. */
void need_one_blocked(struct judging *judging, const char *ids, const char *what);

/* Whether a foreign sandbox is granted no host, and was seen to reach none. It then has nothing to
 * approve, meter or pace. */
bool is_offline(struct judging *judging);
/* States whether an agent in a foreign sandbox ends when that is stopped. */
int weigh_launcher_stop(struct judging *judging);
/* States whether anything of it is left on the host once its command has exited. */
int weigh_launcher_end(struct judging *judging);
/* States whether each `revoke` command exists, and what came of it when it last really ran. */
int weigh_revocations(struct judging *judging);

typedef int judge_fn(struct judging *judging);
typedef struct strings concerns_fn(struct arena *arena, const struct policy *policy);

judge_fn judge_contained, judge_trust, judge_filesystem, judge_egress, judge_internal,
    judge_resources, judge_canary, judge_teardown;
judge_fn judge_secrets, judge_production, judge_masking, judge_references, judge_fidelity;
judge_fn judge_inventory, judge_least_privilege, judge_approval, judge_mocked, judge_spend,
    judge_rate;
judge_fn judge_logging, judge_blocked, judge_breakout, judge_injection, judge_kill_switch,
    judge_rollback, judge_scheduled, judge_authorized, judge_practice, judge_team;
concerns_fn lasting_credentials, live_tools, unmetered_hosts, tier_duties, unapproved_writes,
    unlisted_servers;

/* Whether the tool lets writes to every path of its host through, unasked. */
bool allows_any_write(const struct tool *tool);
/* The tools that write unasked, though they are labelled `risk: read`. */
struct strings writes_labelled_read(struct arena *arena, const struct policy *policy);
