/* The checklist for a terminal: the verdict, what to do next, then all that falls short of a
 * measured pass. The items that pass are only named, unless it is verbose. */
#include "assess/checklist/judging.h"

#include "lib/text.h"
#include "lib/units.h"
#include "report/writer_text.h"

enum { GROUP_WIDTH = 10 };

static const enum mark marks[ITEM_STATUS_COUNT] = {
    MARK_FAIL, MARK_UNKNOWN, MARK_WARN, MARK_PASS, MARK_ACCEPTED, MARK_ACCEPTED, MARK_SKIPPED};

static bool is_accepted(const struct checklist *checklist, enum check check)
{
    return checklist->check && checklist->check->verdicts[check].status == STATUS_ACCEPTED;
}

static void banner(struct writer *writer, const struct checklist *checklist, bool eroded)
{
    static const char *const words[] = {"failed",   "unknown",        "missing", "passed",
                                        "attested", "not applicable", "skipped"};
    static const enum mark result_marks[] = {MARK_PASS, MARK_FAIL, MARK_UNKNOWN};
    struct arena *arena = writer->arena;
    const struct checklist_request *request = checklist->request;
    struct strings counts = {0}, about = {0};
    size_t accepted = 0;
    for (enum item_status status = 0; status < ITEM_STATUS_COUNT; status++) {
        size_t count = checklist_count(checklist, status);
        if (count)
            strings_add(arena, &counts, arena_printf(arena, "%zu %s", count, words[status]));
    }
    for (enum check check = 0; check < CHECK_COUNT; check++)
        accepted += is_accepted(checklist, check);
    if (accepted)
        strings_add(arena, &counts, count_text(arena, accepted, "accepted opening"));
    strings_add(
        arena, &about,
        arena_printf(arena, "%s, against %s, in %jd ms",
                     request->launcher.count ? *request->launcher.items : "the built-in sandbox",
                     request->policy->path ?: "the default policy",
                     (intmax_t)checklist->duration_ms));
    struct table_cell result = {.text = result_names[checklist->result],
                                .mark = result_marks[checklist->result]};
    if (eroded && checklist->result != RESULT_FAIL)
        result = (struct table_cell){.text = "eroded", .mark = MARK_FAIL};
    writer_begin(writer, &(struct banner){.result = result,
                                          .sentence = strings_join(arena, &counts, ", "),
                                          .problem = checklist->problem ?: "",
                                          .about = about});
}

static void next_step(struct writer *writer, const struct checklist *checklist,
                      const struct checklist_outcome *outcome)
{
    if (outcome->until)
        writer_line(
            writer, "The pass is current until %s%s.", format_date(writer->arena, outcome->until),
            checklist->request->launcher.count ? "" : "; `stockade run --unattended` accepts it");
    else if (checklist_count(checklist, ITEM_FAIL) || checklist_count(checklist, ITEM_UNKNOWN))
        writer_line(writer, "Next: fix the items that failed, and run the checklist again.");
    else if (checklist_count(checklist, ITEM_MISSING))
        writer_line(writer,
                    "Next: attest the items that need a person, and run the checklist again.");
    else if (outcome->eroded)
        writer_line(writer,
                    "Next: undo the erosion, or run this again with --accept-erosion REASON.");
    else
        writer_line(writer, "Next: run it without --group, for a pass that counts.");
}

/* The items of one status, under a heading that is written once. */
static void entries(struct writer *writer, const struct checklist *checklist,
                    enum item_status status, const char **heading)
{
    list_each (standing, &checklist->standings) {
        if (standing->status != status)
            continue;
        struct report_table table = {.style = TABLE_ENTRIES,
                                     .fix = *standing->fix ? standing->fix : NULL};
        struct table_cell evidence = {.text = standing->evidence};
        if (standing->attestation && !writer->options.verbose)
            evidence.text = attestation_text(writer->arena, standing->attestation);
        if (status <= ITEM_UNKNOWN)
            strings_add(writer->arena, &evidence.notes, standing->item->why);
        if (*heading)
            writer_heading(writer, 2, *heading);
        *heading = NULL;
        table_add(writer, &table,
                  {.text = status == ITEM_NOT_APPLICABLE ? "n/a" : item_status_names[status],
                   .mark = marks[status]},
                  {standing->item->id, .code = true}, evidence);
        writer_table(writer, &table);
    }
}

static void left_for_a_person(struct writer *writer, const struct checklist *checklist,
                              const char *flags)
{
    const char *heading = "Waiting for attestation";
    entries(writer, checklist, ITEM_MISSING, &heading);
    if (heading)
        return;
    writer_end_line(writer);
    if (!checklist->request->policy->path) {
        writer_paragraph(writer,
                         "Attestations are kept beside a policy; `stockade init` writes one.");
        return;
    }
    writer_paragraph(writer,
                     "Attest what is true, adding --not-applicable where an item does not apply.");
    list_each (standing, &checklist->standings) {
        if (standing->status != ITEM_MISSING)
            continue;
        writer_line(writer, "  # If %s:", standing->item->vouch);
        writer_line(writer, "  stockade attest%s %s --reason \"...\"", flags, standing->item->id);
    }
}

static void waivers(struct writer *writer, const struct checklist *checklist)
{
    const char *heading = "Waived, not measured";
    struct report_table table = {.style = TABLE_ENTRIES};
    entries(writer, checklist, ITEM_ATTESTED, &heading);
    entries(writer, checklist, ITEM_NOT_APPLICABLE, &heading);
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (!is_accepted(checklist, check))
            continue;
        const struct acceptance *entry = acceptance_for(&checklist->request->policy->accept, check);
        table_add(writer, &table, {.text = "accepted", .mark = MARK_ACCEPTED},
                  {catalogue[check].id, .code = true},
                  {.text = arena_printf(writer->arena, "%s accepted it until %s: %s", entry->owner,
                                        format_date(writer->arena, entry->until), entry->why)});
    }
    if (table.rows.count && heading)
        writer_heading(writer, 2, heading);
    writer_table(writer, &table);
}

/* Several items can have one warning, which is shown once. */
static void warnings(struct writer *writer, const struct checklist *checklist)
{
    struct strings all = {0};
    list_each (standing, &checklist->standings)
        list_each (warning, &standing->warnings)
            strings_add_new(writer->arena, &all, *warning);
    if (!all.count)
        return;
    writer_heading(writer, 2, "Warnings");
    writer_list(writer, &all);
}

static void passed_by_group(struct writer *writer, const struct checklist *checklist)
{
    struct strings groups = strings_split(writer->arena, ITEM_GROUPS, " ");
    if (checklist_count(checklist, ITEM_PASS))
        writer_heading(writer, 2, "Passed (--verbose gives the evidence, and what is not covered)");
    list_each (group, &groups) {
        struct strings names = {0};
        list_each (standing, &checklist->standings) {
            const char *rest = text_after(standing->item->id, *group);
            if (standing->status == ITEM_PASS && rest && *rest == '.')
                strings_add(writer->arena, &names, rest + 1);
        }
        if (!names.count)
            continue;
        writer_indent(writer, 2);
        writer_column(writer, COLOUR_GREEN, GROUP_WIDTH, *group);
        writer_wrap(writer, COLOUR_NONE, GROUP_WIDTH + 3,
                    strings_join(writer->arena, &names, ", "));
    }
}

static void not_covered(struct writer *writer)
{
    struct strings gaps = {0};
    for (const struct gap *gap = checklist_gaps; gap->id; gap++)
        strings_add(writer->arena, &gaps, gap->reason);
    strings_add(writer->arena, &gaps, "What `stockade check` lists as not covered.");
    writer_heading(writer, 2, "Not covered");
    writer_list(writer, &gaps);
}

void checklist_text(const struct checklist *checklist, const struct checklist_outcome *outcome,
                    struct text_options options, struct buffer *out)
{
    struct writer writer = writer_for_text(checklist->arena, options, out);
    const char *heading = "Does not hold";
    banner(&writer, checklist, outcome->eroded);
    next_step(&writer, checklist, outcome);
    entries(&writer, checklist, ITEM_FAIL, &heading);
    entries(&writer, checklist, ITEM_UNKNOWN, &heading);
    left_for_a_person(&writer, checklist, outcome->flags);
    waivers(&writer, checklist);
    warnings(&writer, checklist);
    if (!options.verbose) {
        passed_by_group(&writer, checklist);
        return;
    }
    heading = "Passed";
    entries(&writer, checklist, ITEM_PASS, &heading);
    not_covered(&writer);
}
