/* The items are judged in order. Each judge function makes statements with a status, and the worst
 * status among them is the item's. Only an item left `missing` consults an attestation. Isolation
 * comes first, and a failure there skips the rest, whose exercises would run in that sandbox. */
#include "assess/checklist/judging.h"

#include "lib/text.h"
#include "lib/units.h"

enum { NAMED_MAX = 4, STATEMENTS_MAX = 8 };

const char *const item_status_names[] = {"fail",     "unknown",        "missing", "pass",
                                         "attested", "not-applicable", "skipped"};

int state(struct judging *judging, enum item_status status, const char *fix, const char *format,
          ...)
{
    va_list args;
    va_start(args, format);
    strings_add_new(judging->arena, &judging->statements[status],
                    arena_vprintf(judging->arena, format, args));
    va_end(args);
    if (fix && *fix)
        strings_add_new(judging->arena, &judging->fixes[status], fix);
    return 0;
}

void warns(struct judging *judging, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    strings_add_new(judging->arena, &judging->warnings,
                    arena_vprintf(judging->arena, format, args));
    va_end(args);
}

int cannot_see(struct judging *judging, const char *what)
{
    return needs_attestation(judging, NULL,
                             "Stockade cannot see %s in a sandbox that is not its own", what);
}

bool has_failed(const struct judging *judging)
{
    return judging->statements[ITEM_FAIL].count;
}

static const char *first_of(struct arena *arena, const struct strings *list, size_t most,
                            const char *separator)
{
    struct strings first = {list->items, list->count < most ? list->count : most};
    const char *text = strings_join(arena, &first, separator);
    return first.count == list->count
               ? text
               : arena_printf(arena, "%s%sand %zu more", text, separator, list->count - most);
}

const char *some_of(struct arena *arena, const struct strings *list)
{
    return first_of(arena, list, NAMED_MAX, ", ");
}

/* Why the attestation does not count, or NULL. */
static const char *flaw_in(const struct judging *judging, const struct attestation *attestation)
{
    struct arena *arena = judging->arena;
    int today = judging->checklist->today;
    struct strings concerns = item_concerns(arena, judging->item, judging->policy);
    if (attestation->until < today)
        return arena_printf(arena, "%s's attestation expired on %s", attestation->by,
                            format_date(arena, attestation->until));
    if (attestation->date > today)
        return arena_printf(arena, "%s's attestation is dated in the future", attestation->by);
    list_each (concern, &concerns)
        if (!strings_have(&attestation->covers, *concern))
            return arena_printf(arena, "%s's attestation does not cover %s", attestation->by,
                                *concern);
    const char *refusal = attestation_refusal(arena, judging->policy, attestation);
    return refusal ? arena_printf(arena, "%s's attestation does not count: %s", attestation->by,
                                  refusal)
                   : NULL;
}

/* An attestation answers only what was missing, so it never overrides a measurement. */
static void consult_attestation(struct judging *judging, struct standing *standing)
{
    const struct attestation *attestation =
        attestations_find(judging->checklist->request->attestations, judging->item->id);
    const char *flaw = attestation ? flaw_in(judging, attestation) : NULL;
    if (flaw) {
        needs_attestation(judging, NULL, "%s", flaw);
    } else if (attestation) {
        standing->attestation = attestation;
        standing->status = attestation->not_applicable ? ITEM_NOT_APPLICABLE : ITEM_ATTESTED;
    }
}

static struct standing standing_of(struct judging *judging)
{
    struct arena *arena = judging->arena;
    enum item_status worst = ITEM_FAIL;
    while (worst < ITEM_PASS && !judging->statements[worst].count)
        worst++;
    if (!judging->statements[worst].count) {
        doubts(judging, NULL, "there is no evidence either way");
        worst = ITEM_UNKNOWN;
    }
    struct standing standing = {judging->item, worst, judging->exercised, .fix = "",
                                .warnings = judging->warnings};
    if (worst == ITEM_MISSING)
        consult_attestation(judging, &standing);
    struct strings evidence = {0};
    if (standing.attestation)
        strings_add(arena, &evidence, attestation_text(arena, standing.attestation));
    else
        standing.fix = first_of(arena, &judging->fixes[worst], NAMED_MAX, "; ");
    strings_add_all(arena, &evidence, judging->statements[worst]);
    if (worst == ITEM_MISSING)
        strings_add_all(arena, &evidence, judging->statements[ITEM_PASS]);
    standing.evidence = first_of(arena, &evidence, STATEMENTS_MAX, "; ");
    return standing;
}

static bool is_selected(const struct checklist *checklist, const struct checklist_item *item)
{
    const struct strings *groups = &checklist->request->groups;
    if (checklist->request->recheck)
        return item->recheck == RECHECK_ALWAYS ||
               (item->recheck == RECHECK_LAUNCHER && checklist->request->launcher.count);
    return !groups->count ||
           strings_have(groups, arena_strndup(checklist->arena, item->id, strcspn(item->id, ".")));
}

size_t checklist_count(const struct checklist *checklist, enum item_status status)
{
    size_t count = 0;
    list_each (standing, &checklist->standings)
        count += standing->status == status;
    return count;
}

static int assess_item(struct checklist *checklist, const struct checklist_item *item,
                       struct error *err)
{
    const struct checklist_request *request = checklist->request;
    struct standing standing = {item, ITEM_SKIPPED, .evidence = checklist->problem, .fix = ""};
    struct judging judging = {checklist->arena,
                              checklist,
                              request->policy,
                              item,
                              err,
                              .foreign = request->launcher.count};
    if (!checklist->problem) {
        if (request->progress)
            request->progress(item->id);
        if (item->judge(&judging) < 0)
            return -1;
        standing = standing_of(&judging);
    }
    *list_push(checklist->arena, &checklist->standings) = standing;
    return 0;
}

static enum report_result result_of(const struct checklist *checklist)
{
    if (checklist_count(checklist, ITEM_FAIL) || checklist_count(checklist, ITEM_MISSING))
        return RESULT_FAIL;
    if (checklist_count(checklist, ITEM_UNKNOWN) || !checklist->standings.count)
        return RESULT_UNKNOWN;
    return RESULT_PASS;
}

int checklist_run(struct arena *arena, const struct checklist_request *request,
                  struct checklist *checklist, struct error *err)
{
    int64_t start = clock_ms();
    struct checklist_items items = checklist_items(arena, request->policy);
    bool breached = false;
    *checklist = (struct checklist){arena, request, .today = date_today(), .began = time(NULL)};
    list_each (item, &items) {
        bool isolation = text_after(item->id, "isolation.");
        if (breached && !isolation)
            checklist->problem = "An isolation item failed, which ends the run.";
        if (is_selected(checklist, item) && assess_item(checklist, item, err) < 0)
            return -1;
        breached |= isolation && checklist_count(checklist, ITEM_FAIL);
    }
    checklist->result = result_of(checklist);
    checklist->duration_ms = clock_ms() - start;
    return 0;
}

void checklist_free(struct checklist *checklist)
{
    json_decref(checklist->scan);
    json_decref(checklist->masking);
    json_decref(checklist->drill_document);
}
