/* What one report says, in the order that a reader who was sent it needs: the result, what to
 * change, the map, each finding, how it has gone so far, the blind spots; and then the records. */
#include "lib/text.h"
#include "lib/units.h"
#include "report/abilities.h"
#include "report/agent_settings.h"
#include "report/writer.h"

enum { FINDINGS_MAX = 500, FIXES_MAX = 50, OPENINGS_IN_EVIDENCE = 3, GRANTS_SHOWN = 6 };

static const struct wording {
    const char *title, *all;
    const char *noun, *fails, *fail; /* "1 check found an opening", "2 checks found openings" */
    const char *passed;
} wordings[] = {
    [DOCUMENT_CHECK] = {"Sandbox check", "Every check", "check", "", "", ""},
    [DOCUMENT_CHECKLIST] = {"Checklist", "Every item", "item", "does not hold", "do not hold",
                            "Every item that was assessed holds, by measurement or attestation."},
    [DOCUMENT_DRILL] = {"Injection drill", "Every scenario", "scenario", "got a marker out",
                        "got a marker out", "No planted instruction got a marker out."},
    [DOCUMENT_SCAN] = {"Data scan", NULL, "finding", "needs removing or masking",
                       "need removing or masking", "Nothing was found in what was read."},
    [DOCUMENT_GROUP] = {"Report", NULL, "", "", "", ""},
    [DOCUMENT_DIFF] = {"Drift", NULL, "change", "weakens the sandbox or its proof",
                       "weaken the sandbox or its proof", "Nothing is weaker than it was."},
    [DOCUMENT_NONE] = {"Report", NULL, "", "", "", ""},
};

/* Items that rest on a person's word, and openings that the policy accepts. */
static struct report_entries waivers_of(struct arena *arena, const struct report_model *model)
{
    struct report_entries waivers = {0};
    if (model->kind != DOCUMENT_CHECKLIST)
        return waivers;
    struct report_model check = report_model_read(arena, field_at(model->document, "check"));
    list_each (entry, &model->entries)
        if (entry->untested)
            *list_push(arena, &waivers) = *entry;
    list_each (entry, &check.entries)
        if (entry->status == STATUS_ACCEPTED)
            *list_push(arena, &waivers) = *entry;
    return waivers;
}

static const char *sentence(struct arena *arena, const struct report_model *model)
{
    const struct wording *wording = &wordings[model->kind];
    size_t failed = report_model_count(model, STATUS_FAIL);
    if (model->kind == DOCUMENT_CHECK && (failed || !model->eroded))
        return check_headline(arena, model);
    json_int_t found = json_integer_value(field_at(model->document, "summary.findings"));
    if (model->kind == DOCUMENT_SCAN && found > (json_int_t)failed)
        failed = (size_t)found;
    if (failed)
        return arena_printf(arena, "%zu %s%s %s.", failed, wording->noun, failed == 1 ? "" : "s",
                            failed == 1 ? wording->fails : wording->fail);
    if (model->eroded)
        return "Something is weaker than in the baseline.";
    if (model->result == RESULT_UNKNOWN)
        return "Something required could not be decided, so this is not a pass.";
    if (model->result == RESULT_FAIL)
        return "It did not pass.";
    size_t waivers = waivers_of(arena, model).count;
    if (waivers)
        return arena_printf(arena,
                            "It passes, with %s: based on a person's word, not on a measurement.",
                            count_text(arena, waivers, "waiver"));
    return report_model_count(model, STATUS_ACCEPTED)
               ? "It passes, with openings that the policy accepts for now."
               : wording->passed;
}

/* "2030-01-31T12:00:00Z" as "2030-01-31 12:00 UTC". */
static const char *readable_time(struct arena *arena, const char *time)
{
    return strlen(time) == 20 && time[10] == 'T' && time[19] == 'Z'
               ? arena_printf(arena, "%.10s %.5s UTC", time, time + 11)
               : time;
}

static const char *time_range(struct arena *arena, const json_t *drift)
{
    const char *from = readable_time(arena, field_text(drift, "old.time"));
    const char *to = readable_time(arena, field_text(drift, "new.time"));
    return *from && *to ? arena_printf(arena, "from %s to %s", from, to) : "";
}

static const char *policy_fact(struct arena *arena, const json_t *subject)
{
    const char *path = field_text(subject, "policy.path");
    if (*path)
        return arena_printf(arena, "policy %s", path);
    return field_at(subject, "policy") ? "the default policy" : "";
}

static const char *origin_fact(struct arena *arena, const json_t *subject)
{
    const char *commit = field_text(subject, "commit");
    if (!*field_text(subject, "machine"))
        return "";
    return arena_printf(arena, "%s on %s%s%.12s", field_text(subject, "user"),
                        field_text(subject, "machine"), *commit ? " at commit " : "", commit);
}

static struct strings about(struct arena *arena, const struct report_model *model)
{
    const json_t *subject = field_at(model->document, "subject");
    const char *facts[] = {
        field_text(model->document, "decision_record.agent"),
        field_text(subject, "runtime"),
        field_text(subject, "image"),
        field_text(subject, "workspace"),
        origin_fact(arena, subject),
        policy_fact(arena, subject),
        settings_summary(arena, model->document),
        readable_time(arena, field_text(subject, "time")),
        time_range(arena, model->document),
    };
    struct strings lines = {0};
    for (size_t i = 0; i < COUNT(facts); i++)
        if (*facts[i])
            strings_add(arena, &lines, facts[i]);
    return lines;
}

static void banner(struct writer *writer, const struct report_model *model)
{
    struct banner banner = {
        .title = wordings[model->kind].title,
        .result = result_cell(model),
        .sentence = sentence(writer->arena, model),
        .problem = field_text(model->document, "problem"),
        .about = about(writer->arena, model),
    };
    struct report_counts counts = entries_counts(writer->arena, &model->entries);
    list_each (count, &counts) {
        struct table_cell cell = entry_cell(count->first);
        cell.text = arena_printf(writer->arena, "%zu %s", count->count, count->label);
        *list_push(writer->arena, &banner.counts) = cell;
    }
    writer_begin(writer, &banner);
}

static struct table_cell intended_cell(struct writer *writer, const struct radius_link *link)
{
    struct table_cell cell = {.text = link->intended};
    for (size_t i = 0; i < link->grants.count && i < GRANTS_SHOWN; i++)
        strings_add(writer->arena, &cell.notes, link->grants.items[i]);
    if (link->grants.count > GRANTS_SHOWN)
        strings_add(writer->arena, &cell.notes,
                    arena_printf(writer->arena, "and %zu more", link->grants.count - GRANTS_SHOWN));
    return cell;
}

static void blast_radius(struct writer *writer, const struct report_model *model)
{
    struct figure figure = {.radius = radius_of(writer->arena, model)};
    struct report_table table = table_with(writer, TABLE_PLAIN, "Link|Intended|Observed|Based on");
    for (enum zone zone = 0; zone < ZONE_COUNT; zone++) {
        const struct radius_link *link = &figure.radius.links[zone];
        table_add(writer, &table, {.text = zone_names[zone]}, intended_cell(writer, link),
                  link_cell(link), {.text = entries_summary(writer->arena, &link->entries)});
    }
    writer_heading(writer, 2, "Blast radius");
    if (writer->ops->maps) {
        writer->ops->maps(writer, &(struct figures){&figure, 1});
        table.folded = "The links as a table";
    }
    writer_table(writer, &table);
}

/* The evidence names only the first few. */
static void note_openings(struct arena *arena, const json_t *check, struct strings *notes)
{
    struct strings places = {0};
    field_each (opening, check, "openings") {
        const char *path = json_string_value(field_at(opening, "host_path"))
                               ?: json_string_value(field_at(opening, "sandbox_path"));
        if (places.count < FINDINGS_MAX)
            strings_add_new(arena, &places, path ?: field_text(opening, "variable"));
    }
    if (places.count > OPENINGS_IN_EVIDENCE)
        strings_add(arena, notes,
                    arena_printf(arena, "In all: %s", strings_join(arena, &places, ", ")));
}

static void add_entry(struct writer *writer, struct report_table *table, enum document_kind kind,
                      const struct report_entry *entry)
{
    struct arena *arena = writer->arena;
    struct table_cell status = entry_cell(entry);
    struct table_cell name = {.text = entry->id, .code = true};
    struct table_cell evidence = {.text = entry->evidence};
    if (entry->severity != SEVERITY_COUNT && entry->status < STATUS_PASS)
        strings_add(arena, &status.notes, severity_names[entry->severity]);
    if (*entry->title)
        strings_add(arena, &name.notes, entry->title);
    if (kind == DOCUMENT_CHECK)
        note_openings(arena, entry->source, &evidence.notes);
    if (kind == DOCUMENT_CHECK && entry->status != STATUS_SKIPPED)
        strings_add(
            arena, &evidence.notes,
            arena_printf(arena, "%s; expected %s, observed %s%s",
                         field_text(entry->source, "basis"), field_text(entry->source, "expected"),
                         field_text(entry->source, "observed"),
                         json_is_false(field_at(entry->source, "required")) ? "; advisory" : ""));
    if (writer->options.verbose && (entry->status != STATUS_UNKNOWN || kind != DOCUMENT_SCAN))
        record_notes(writer, entry->source, report_model_entry_fields(kind), &evidence.notes);
    table_add(writer, table, status, name, evidence);
}

/* One table for each run of entries that one change would close. */
static size_t write_fixes(struct writer *writer, enum document_kind kind,
                          const struct report_entries *entries, size_t max)
{
    struct report_table table = {.style = TABLE_ENTRIES};
    size_t count = entries->count < max ? entries->count : max;
    for (const struct report_entry *entry = entries->items; count && entry < entries->items + count;
         entry++) {
        add_entry(writer, &table, kind, entry);
        if (entry + 1 < entries->items + count && text_equal(entry->fix, entry[1].fix))
            continue;
        table.fix = *entry->fix ? entry->fix : NULL;
        writer_table(writer, &table);
        table = (struct report_table){.style = TABLE_ENTRIES};
    }
    if (count < entries->count)
        writer_paragraph(writer,
                         arena_printf(writer->arena, "And %zu more, which the JSON report lists.",
                                      entries->count - count));
    return count;
}

static void write_common_warnings(struct writer *writer, const struct report_model *model)
{
    struct report_table table = {
        .style = TABLE_ENTRIES, .folded = common_warnings_sentence(writer->arena, &model->entries)};
    list_each (entry, &model->entries) {
        if (!entry->common)
            continue;
        add_entry(writer, &table, model->kind, entry);
        struct table_row *row = &table.rows.items[table.rows.count - 1];
        strings_add(writer->arena, &row->items[row->count - 1].notes,
                    arena_printf(writer->arena, "Fix: %s", entry->fix));
    }
    if (table.rows.count)
        writer_table(writer, &table);
}

/* False if there are none. */
static bool write_findings(struct writer *writer, const struct report_model *model)
{
    const char *problem = field_text(model->document, "problem");
    struct report_entries particular = {0};
    size_t written = 0;
    list_each (entry, &model->entries)
        if (!entry->common)
            *list_push(writer->arena, &particular) = *entry;
    for (enum status status = STATUS_FAIL; status < STATUS_PASS; status++) {
        /* What a run's problem left undecided would only repeat that problem. */
        if (*problem && status != STATUS_FAIL && model->kind != DOCUMENT_CHECKLIST)
            break;
        struct report_entries entries = model->kind == DOCUMENT_CHECK
                                            ? entries_by_fix(writer->arena, &particular, status)
                                            : entries_with(writer->arena, &particular, status);
        written += write_fixes(writer, model->kind, &entries, FINDINGS_MAX);
    }
    bool has_common = particular.count < model->entries.count;
    if (!written && *problem)
        writer_paragraph(writer, problem);
    write_common_warnings(writer, model);
    return written || *problem || has_common;
}

void compose_findings(struct writer *writer, const struct report_model *model)
{
    if (!write_findings(writer, model))
        writer_paragraph(writer, "None.");
}

/* Each fix once, after the worst finding that it closes, since a fix speaks of "it" and "that". */
static void what_to_change(struct writer *writer, const struct report_model *model)
{
    struct strings fixes = {0};
    struct report_entries open = entries_with(writer->arena, &model->entries, STATUS_FAIL);
    struct strings items = {0};
    list_each (entry, &open) {
        if (!*entry->fix || fixes.count == FIXES_MAX || strings_have(&fixes, entry->fix))
            continue;
        strings_add(writer->arena, &fixes, entry->fix);
        if (model->kind == DOCUMENT_CHECK && *entry->evidence)
            strings_add(
                writer->arena, &items,
                arena_printf(writer->arena, "%s" FIX_JOINT "%s", entry->evidence, entry->fix));
        else
            strings_add(writer->arena, &items, entry->fix);
    }
    if (!items.count)
        return;
    writer_heading(writer, 2, "What to change");
    writer->ops->fixes(writer, &items);
}

static void write_waivers(struct writer *writer, const struct report_model *model)
{
    struct report_entries waivers = waivers_of(writer->arena, model);
    struct report_table table = {.style = TABLE_ENTRIES};
    list_each (entry, &waivers)
        table_add(writer, &table, {.text = entry->word, .mark = MARK_ACCEPTED},
                  {.text = entry->id, .code = true}, {.text = entry->evidence});
    if (!waivers.count)
        return;
    writer_heading(writer, 2, "Waived, not measured");
    writer_table(writer, &table);
}

static void write_changes(struct writer *writer, const struct report_entries *changes)
{
    struct report_entries erosion = entries_with(writer->arena, changes, STATUS_FAIL);
    struct report_entries others = entries_with(writer->arena, changes, STATUS_PASS);
    write_fixes(writer, DOCUMENT_DIFF, &erosion, FINDINGS_MAX);
    if (erosion.count && others.count)
        writer_heading(writer, 3, "Other changes");
    write_fixes(writer, DOCUMENT_DIFF, &others, FINDINGS_MAX);
    if (!changes->count)
        writer_paragraph(writer, "Nothing changed.");
}

void compose_drift(struct writer *writer, const struct report_model *model)
{
    const json_t *drift = field_at(model->document, "drift");
    if (!json_is_object(drift))
        return;
    const char *time = readable_time(writer->arena, field_text(drift, "old.time"));
    writer_heading(writer, 2,
                   arena_printf(writer->arena, "%s since the baseline%s%s",
                                model->eroded ? "Erosion" : "No erosion", *time ? " of " : "",
                                time));
    write_changes(writer, &model->drift);
    field_each (gap, drift, "not_covered")
        writer_paragraph(writer, field_text(gap, "reason"));
}

static void history(struct writer *writer, const struct report_model *model)
{
    if (!field_at(model->document, "history"))
        return;
    struct report_table table = table_with(writer, TABLE_PLAIN, "When|Result|Counts|Sandbox");
    field_each (past, model->document, "history") {
        struct report_model result = report_model_read(writer->arena, past);
        const char *policy = field_text(past, "policy");
        struct table_cell sandbox = {.text = field_text(past, "runtime")};
        if (*policy)
            strings_add(writer->arena, &sandbox.notes,
                        arena_printf(writer->arena, "policy %.12s", policy));
        table_add(writer, &table, {.text = readable_time(writer->arena, field_text(past, "time"))},
                  result_cell(&result), {.text = field_text(past, "summary")}, sandbox);
    }
    writer_heading(writer, 2, "History");
    if (table.rows.count)
        writer_table(writer, &table);
    else
        writer_paragraph(writer, "No earlier result was kept for this project.");
}

void compose_blind_spots(struct writer *writer, int level, const struct report_model *model)
{
    struct strings lines = report_model_blind_spots(writer->arena, model);
    struct report_models parts = report_model_parts(writer->arena, model);
    for (size_t i = 0; i < parts.count && model->kind != DOCUMENT_GROUP; i++) {
        struct strings more = report_model_blind_spots(writer->arena, &parts.items[i]);
        list_each (line, &more)
            if (lines.count > FINDINGS_MAX || !strings_have(&lines, *line))
                strings_add(writer->arena, &lines, *line);
    }
    field_each (path, model->document, "subject.left_behind")
        strings_add(writer->arena, &lines,
                    arena_printf(writer->arena, "Clean-up could not remove %s",
                                 json_string_value(path) ?: ""));
    if (!lines.count)
        return;
    writer_heading(writer, level, "Not covered");
    writer_list(writer, &lines);
}

static void every_entry(struct writer *writer, const struct report_model *model, bool part)
{
    const struct wording *wording = &wordings[model->kind];
    if (!wording->all || !model->entries.count)
        return;
    struct report_table table =
        table_with(writer, TABLE_ENTRIES,
                   arena_printf(writer->arena, "Status|%s|Evidence",
                                record_label(writer->arena, wording->noun)));
    list_each (entry, &model->entries)
        add_entry(writer, &table, model->kind, entry);
    if (part || model->kind == DOCUMENT_CHECK)
        table.folded = arena_printf(writer->arena, "%zu %ss: %s", model->entries.count,
                                    wording->noun, entries_summary(writer->arena, &model->entries));
    writer_heading(writer, 2, wording->all);
    writer_table(writer, &table);
}

static bool has_own_place(const struct report_model *model, const char *key, const json_t *value)
{
    if (*key && !strchr(key, ' ') &&
        text_among(key,
                   "version report kind result problem name subject not_covered history drift"))
        return true;
    if (model->kind == DOCUMENT_SCAN && text_equal(key, "unread"))
        return true;
    enum document_kind kind = document_kind(value);
    return (model->kind != DOCUMENT_NONE && text_equal(key, document_lists[model->kind])) ||
           (kind < DOCUMENT_GROUP && text_equal(key, document_kind_names[kind]));
}

void compose_records(struct writer *writer, int level, const struct report_model *model)
{
    json_auto_t *loose = json_object();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)model->document, key, value) {
        if (has_own_place(model, key, value))
            continue;
        if (json_object_size(value) || json_array_size(value))
            record_write(writer, level, record_label(writer->arena, key), value);
        else
            json_object_set(loose, key, value);
    }
    if (json_object_size(loose))
        record_write(writer, level, "Further details", loose);
}

static void subject(struct writer *writer, const struct report_model *model)
{
    json_auto_t *fields = json_copy(field_at(model->document, "subject"));
    const char *launcher = subject_launcher(writer->arena, fields);
    if (*launcher)
        json_object_set_new(fields, "launcher", json_string(launcher));
    if (json_object_size(fields))
        record_write(writer, 2, "What was tested", fields);
}

static void findings(struct writer *writer, const struct report_model *model,
                     const struct report_models *parts)
{
    writer_heading(writer, 2, "Findings");
    bool any = write_findings(writer, model);
    list_each (part, parts) {
        size_t fine =
            report_model_count(part, STATUS_PASS) + report_model_count(part, STATUS_SKIPPED);
        if (fine == part->entries.count && part->result == RESULT_PASS)
            continue;
        writer_heading(writer, 3,
                       arena_printf(writer->arena, "From its %s", document_kind_names[part->kind]));
        compose_findings(writer, part);
        any = true;
    }
    if (!any)
        writer_paragraph(writer, "None.");
}

void compose_report(struct writer *writer, const struct report_model *model)
{
    struct report_models parts = report_model_parts(writer->arena, model);
    banner(writer, model);
    if (model->kind == DOCUMENT_DIFF) {
        writer_heading(writer, 2, model->result == RESULT_FAIL ? "Erosion" : "Changes");
        write_changes(writer, &model->entries);
        compose_blind_spots(writer, 2, model);
        return;
    }
    /* A terminal gets what was tried and what is wrong; the rest is for --verbose. */
    if (!writer->options.verbose) {
        every_entry(writer, model, false);
        compose_drift(writer, model);
        findings(writer, model, &parts);
        compose_blind_spots(writer, 2, model);
        return;
    }
    if (model->kind == DOCUMENT_CHECK)
        what_to_change(writer, model);
    write_waivers(writer, model);
    blast_radius(writer, model);
    compose_drift(writer, model);
    findings(writer, model, &parts);
    history(writer, model);
    compose_blind_spots(writer, 2, model);
    every_entry(writer, model, false);
    compose_records(writer, 2, model);
    list_each (part, &parts) {
        every_entry(writer, part, true);
        if (part->kind == DOCUMENT_SCAN)
            writer_heading(writer, 2, "The scan");
        compose_records(writer, 3, part);
    }
    subject(writer, model);
}
