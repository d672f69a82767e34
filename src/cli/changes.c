#include "cli/output.h"
#include "cli/pager.h"
#include "cli/runs.h"
#include "lib/text.h"
#include "lib/units.h"
#include "workspace/journal.h"
#include "workspace/listing.h"
#include "workspace/outcome.h"
#include "workspace/shown.h"

static const char *why_no_changes(const struct review *review)
{
    const struct record *record = review->record;
    if (record->mode == WORKSPACE_LIVE || record->output)
        return "The run wrote its files in place, so no changes are staged.";
    if (text_equal(record->outcome, "discarded"))
        return "No changes: it was discarded.";
    if (record->trimmed)
        return "No changes: it was finished, and its files were removed to make room.";
    return review->applied ? "No changes are left to apply." : "No changes.";
}

static const char *stat_text(const struct listing *listing)
{
    struct line_stat total = {0};
    for (size_t i = 0; listing->stats && i < listing->review->changes.count; i++) {
        total.added += listing->stats[i].added;
        total.removed += listing->stats[i].removed;
    }
    if (!total.added && !total.removed)
        return "";
    return arena_printf(listing->review->arena, " (+%zu -%zu)", total.added, total.removed);
}

static void write_list(const struct invocation *call, const struct listing *listing,
                       struct buffer *out)
{
    const struct review *review = listing->review;
    const struct record *record = review->record;
    struct writer writer = output_writer(call, out);
    struct tally tally = review_tally(review);
    writer_line(&writer, "Run %s in %s: %s", record->id, record->root, record->command);
    listing_text(listing, &writer);
    if (!tally.files && !tally.flagged && !tally.ignored && !tally.git) {
        writer_line(&writer, "%s", why_no_changes(review));
        runs_hint(call, record);
        return;
    }
    const char *run = record_operand(record);
    const char *next = tally.files || tally.git
                           ? arena_printf(call->arena, "; `stockade apply%s` takes them", run)
                           : "";
    writer_line(&writer, "Staged: %s%s. `stockade changes --diff%s` shows the edits%s.",
                tally_text(call->arena, &tally), stat_text(listing), run, next);
    if (tally.flagged)
        writer_line(&writer,
                    "This machine could execute a flagged file, so it is applied only by name.");
    if (tally.ignored)
        writer_line(&writer, "Ignored files are applied only by name, or with --ignored.");
    if (tally.conflicts)
        writer_line(
            &writer,
            "A conflict is never applied. `stockade changes --diff%s PATH` shows both sides.", run);
}

static int write_review(const struct invocation *call, const struct review *review, bool json,
                        struct buffer *out)
{
    struct listing listing = {
        .review = review,
        .landed = live_flags_find(review, INT64_MAX),
        .diff = flag_given(call, "diff"),
    };
    bool on_terminal = isatty(STDOUT_FILENO) && !flag_given(call, "output");
    if (json)
        return listing_json(&listing, out, call->err);
    if (on_terminal && review_has_work_left(review) && shown_record(review, call->err) < 0)
        return -1;
    if (listing.diff && !review_has_work_left(review))
        runs_hint(call, review->record);
    if (listing.diff)
        return listing_diff(&listing, output_has_colour(call), out, call->err);
    if ((on_terminal || flag_given(call, "stat")) && listing_count_lines(&listing, call->err) < 0)
        return -1;
    write_list(call, &listing, out);
    return 0;
}

static int run(struct invocation *call)
{
    struct record record;
    struct review review;
    struct strings paths = {0};
    struct selection selection = {.ignored = flag_given(call, "ignored")};
    scoped_base base = {0};
    scoped_buffer out = {0};
    int json = flag_choice(call, "format", "text json");
    if (json < 0 || output_check(call) < 0 || runs_open(call, &record, &paths, &base) < 0)
        return -1;
    bool is_unfinished = journal_is_unfinished(&record);
    if (record.lock < 0)
        notice("run %s is still running; these are its changes so far", record.id);
    if (is_unfinished)
        notice("an apply was cut short; `stockade apply%s` does it again, `stockade rollback%s` "
               "undoes "
               "it",
               record_operand(&record), record_operand(&record));
    if (runs_review(call, &base, &paths, &selection, &review) < 0 ||
        write_review(call, &review, json, &out) < 0)
        return -1;
    /* A full disk must not keep anyone from looking. */
    struct error unsaved;
    if (!is_unfinished && (record.lock < 0 ? base_save(&base, true, &unsaved)
                                           : outcome_settle(&review, &unsaved)) < 0)
        notice("%s", unsaved.text);
    if (json)
        return output_write(call, &out);
    /* A pager may stay open for hours, and must not keep other commands from the run. */
    base_close(&base);
    record_unlock(&record);
    strings_add_new(call->arena, &record.writable, record.root);
    return pager_write(call, &record.writable, &out);
}

static const struct flag flags[] = {
    {"diff", NULL, "show the edits, as a unified diff"},
    {"stat", NULL, "count the changed lines, as is done on a terminal"},
    {"ignored", NULL, "show git-ignored files one by one"},
    {"no-pager", NULL, "do not use $PAGER on a terminal"},
    {"format", "FORMAT", "text or json"},
    FLAG_OUTPUT,
    FLAG_RUN_WORKSPACE,
    {0},
};

const struct command changes_command = {
    .name = "changes",
    .operands = "[RUN] [PATH...]",
    .summary = "List what a run changed, or show it as a diff",
    .details =
        "RUN defaults to the project's latest run. Files that this machine would later\n"
        "execute are flagged, in the work tree, the index and every new commit. The diff shows\n"
        "what `stockade apply` would make of your files as they are now.\n\n"
        "Examples:\n"
        "  stockade changes\n"
        "  stockade changes --diff src\n",
    .flags = flags,
    .run = run,
};
