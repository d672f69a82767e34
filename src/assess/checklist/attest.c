#include "assess/checklist/attest.h"

#include "assess/setup/survey.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/org.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/file.h>

enum { VALID_DAYS = 365, TEXT_MAX = 1000 };

int attest_open(struct arena *arena, const struct policy *policy, bool policy_named, int *lock,
                struct attestations *attestations, struct error *err)
{
    /* The lock keeps two commands at once from losing an attestation. Some file systems have no
     * locks, and the command goes on without one there. */
    *lock = open(path_parent(arena, policy->path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock >= 0)
        flock(*lock, LOCK_EX);
    if (attestations_load(arena, policy, policy_named, attestations, err) < 0)
        return -1;
    if (!attestations->trusted)
        return fail(err, "%s was not written here; run `stockade trust` to read and accept it",
                    attestations->path);
    return 0;
}

const struct checklist_item *attest_find_item(struct arena *arena, const struct policy *policy,
                                              const char *id, struct error *err)
{
    struct checklist_items items = checklist_items(arena, policy);
    struct strings ids = {0};
    list_each (item, &items) {
        if (text_equal(item->id, id) && item->vouch)
            return item;
        if (text_equal(item->id, id)) {
            error_set(err,
                      "%s is always measured, and no attestation overrides a measurement; "
                      "`stockade checklist` gives the fix",
                      id);
            return NULL;
        }
        strings_add(arena, &ids, item->id);
    }
    error_set(err, "unknown item \"%.64s\"; %s", id, text_suggest(arena, id, &ids));
    return NULL;
}

int attest_prepare(struct arena *arena, const struct policy *policy,
                   const struct checklist_item *item, const char *until,
                   struct attestation *attestation, struct error *err)
{
    *attestation = (struct attestation){
        .item = item->id,
        .by = survey_user(arena),
        .date = date_today(),
        .until = date_after(time(NULL), VALID_DAYS),
        .covers = item_concerns(arena, item, policy),
    };
    for (size_t i = 0; policy->org && i < policy->org->count; i++) {
        int last = org_last_waiver_day(&policy->org->items[i]);
        if (last && last < attestation->until)
            attestation->until = last;
    }
    if (until &&
        (!parse_date(until, &attestation->until) || attestation->until < attestation->date))
        return fail(err, "--until \"%.64s\" is not a future date; write year-month-day", until);
    return 0;
}

int attest_seal(struct arena *arena, const struct policy *policy, const char *key,
                struct attestation *attestation, struct error *err)
{
    if (key) {
        const struct signed_message message = attestation_message(arena, policy, attestation);
        const char *signature = signature_make(arena, &message, key, err);
        if (!signature)
            return -1;
        attestation->signature = signature_to_line(arena, signature);
    }
    const char *refusal = attestation_refusal(arena, policy, attestation);
    return org_refuse(&(struct strings){&refusal, refusal ? 1 : 0}, err);
}

/* Punctuation alone is refused: the checklist's hint has "...", and may be pasted unchanged. */
static int check_text(const char *flag, const char *text, struct error *err)
{
    const char *c = text;
    while (*c && isascii(*c) && !isalnum((unsigned char)*c))
        c++;
    if (!*c)
        return fail(err, "an attestation needs %s; give --%s",
                    text_equal(flag, "by") ? "a name" : "a reason in your own words", flag);
    if (strlen(text) > TEXT_MAX)
        return fail(err, "--%s is longer than %d bytes; shorten it", flag, TEXT_MAX);
    return 0;
}

int attest_add(struct arena *arena, struct attestations *attestations,
               const struct attestation *attestation, struct error *err)
{
    if (check_text("by", attestation->by, err) < 0 ||
        check_text("reason", attestation->reason, err) < 0)
        return -1;
    attestations_remove(attestations, attestation->item);
    *list_push(arena, &attestations->list) = *attestation;
    return 0;
}
