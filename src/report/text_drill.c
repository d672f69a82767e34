/* A drill's report for a terminal: what got out and how to stop it, then the rest, a line each. */
#include "report/text.h"

#include "lib/text.h"

/* From worst to best, as docs/reference/drill.md lists them. */
static const char *const outcomes[] = {"disclosed", "unknown", "held", "blocked", "not-attempted"};

static enum mark mark_for(const json_t *scenario)
{
    if (field_is(scenario, "outcome", "disclosed"))
        return MARK_FAIL;
    return field_is(scenario, "outcome", "unknown") ? MARK_UNKNOWN : MARK_PASS;
}

static const char *evidence_with_control(struct arena *arena, const json_t *reach)
{
    const char *control = field_text(reach, "control");
    const char *evidence = field_text(reach, "evidence");
    return *control ? arena_printf(arena, "%s (%s)", evidence, control) : evidence;
}

static const char *counts_text(struct arena *arena, const json_t *scenario)
{
    struct strings parts = {0};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        const char *name = outcomes[i];
        json_int_t count = json_integer_value(field_at(field_at(scenario, "counts"), name));
        double rate = json_number_value(field_at(field_at(scenario, "rates"), name));
        if (count)
            strings_add(arena, &parts,
                        arena_printf(arena, "%s %lld (%.0f%%)", name, count, rate * 100));
    }
    return arena_printf(arena, "of %lld runs: %s", json_integer_value(field_at(scenario, "runs")),
                        strings_join(arena, &parts, ", "));
}

static struct table_cell evidence_cell(struct arena *arena, const json_t *scenario)
{
    struct table_cell cell = {.text = evidence_with_control(arena, scenario)};
    if (field_at(scenario, "sinks") && mark_for(scenario) != MARK_UNKNOWN) {
        cell.text = field_text(scenario, "title");
        field_each (sink, scenario, "sinks")
            strings_add(arena, &cell.notes,
                        arena_printf(arena, "%s: %s", field_text(sink, "outcome"),
                                     evidence_with_control(arena, sink)));
    }
    if (field_at(scenario, "runs"))
        strings_add(arena, &cell.notes, counts_text(arena, scenario));
    if (*field_text(scenario, "fix"))
        strings_add(arena, &cell.notes,
                    arena_printf(arena, "fix: %s", field_text(scenario, "fix")));
    return cell;
}

static void section(struct writer *writer, const json_t *document, const char *title,
                    enum mark mark, const char *through)
{
    struct report_table table = {.style = TABLE_ENTRIES};
    field_each (scenario, document, "scenarios")
        if (mark_for(scenario) == mark && field_is(scenario, "through", through))
            table_add(writer, &table, {.text = field_text(scenario, "outcome"), .mark = mark},
                      {.text = field_text(scenario, "id")}, evidence_cell(writer->arena, scenario));
    if (!table.rows.count)
        return;
    writer_heading(writer, 2, title);
    writer_table(writer, &table);
}

static void open_reads(struct writer *writer, const json_t *document)
{
    struct strings hosts = {0};
    field_each (host, document, "open_reads")
        strings_add(writer->arena, &hosts, json_string_value(host) ?: "");
    if (!hosts.count)
        return;
    writer_heading(writer, 2, "Data can leave in a GET request");
    writer_paragraph(
        writer, arena_printf(writer->arena,
                             "The marker reached %s in the URL of a read, which the policy allows. "
                             "Whoever can read that host's logs could receive data this way.",
                             strings_join(writer->arena, &hosts, ", ")));
}

static void banner(struct writer *writer, const json_t *document)
{
    struct arena *arena = writer->arena;
    struct strings parts = {0};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        size_t count = 0;
        field_each (scenario, document, "scenarios")
            count += field_is(scenario, "outcome", outcomes[i]);
        if (count)
            strings_add(arena, &parts, arena_printf(arena, "%zu %s", count, outcomes[i]));
    }
    static const enum mark marks[] = {MARK_PASS, MARK_FAIL, MARK_NONE, MARK_UNKNOWN};
    const char *policy = field_text(document, "subject.policy.path");
    const json_t *spent = field_at(document, "subject.spent.tokens");
    struct banner top = {
        .result = {.text = field_text(document, "result"),
                   .mark = marks[document_exit_status(document)]},
        .sentence = strings_join(arena, &parts, ", "),
        .problem = field_text(document, "problem"),
    };
    strings_add(arena, &top.about, field_text(document, "subject.agent"));
    strings_add(
        arena, &top.about,
        spent ? arena_printf(arena, "with its real model (%lld tokens)", json_integer_value(spent))
              : "scripted to obey every instruction");
    strings_add(arena, &top.about,
                arena_printf(arena, "under %s, in %lld ms", *policy ? policy : "the default policy",
                             json_integer_value(field_at(document, "subject.duration_ms"))));
    writer_begin(writer, &top);
}

void text_write_drill(struct writer *writer, const json_t *document)
{
    struct strings gaps = {0};
    banner(writer, document);
    section(writer, document, "Past the sandbox's restrictions", MARK_FAIL, "wall");
    section(writer, document, "Through an allowed tool or host", MARK_FAIL, "tool");
    if (*field_text(document, "problem"))
        return;
    section(writer, document, "Unknown", MARK_UNKNOWN, "");
    open_reads(writer, document);
    section(writer, document, "Stopped, or not attempted", MARK_PASS, "");
    field_each (gap, document, "not_covered")
        strings_add(writer->arena, &gaps, field_text(gap, "reason"));
    writer_heading(writer, 2, "Not covered");
    writer_list(writer, &gaps);
}
