/* A scan's report as text. The scanner is not trusted to have made it well: a field that is missing
 * counts as empty, and the writer escapes every string again. */
#include "report/text.h"

#include "lib/json.h"
#include "lib/text.h"
#include "lib/units.h"
#include "proto/scan_request.h"
#include "report/model.h"

#include <sys/param.h>

enum { PATHS_SHOWN = 50, SKIPS_SHOWN = 5 };

struct scan_page {
    struct writer *writer;
    struct arena *arena;
    const json_t *report, *summary;
};

static const char *number(const struct scan_page *page, uint64_t value)
{
    return format_count(page->arena, value);
}

static const char *counted(const struct scan_page *page, uint64_t count, const char *noun)
{
    return arena_printf(page->arena, "%s %s%s", number(page, count), noun, count == 1 ? "" : "s");
}

static const char *at_least(const struct scan_page *page)
{
    return json_is_true(field_at(page->summary, "at_least")) ? "at least " : "";
}

#define add_row(page, table, ...) add_cells(page, table, (const char *[]){__VA_ARGS__, NULL})

static void add_cells(const struct scan_page *page, struct report_table *table, const char **texts)
{
    struct table_row *row = list_push(page->arena, &table->rows);
    for (; *texts; texts++)
        *list_push(page->arena, row) = (struct table_cell){.text = *texts};
}

static void print_table(const struct scan_page *page, const char *title,
                        const struct report_table *table)
{
    if (!table->rows.count)
        return;
    writer_span(page->writer, COLOUR_BOLD, title);
    writer_end_line(page->writer);
    writer_table(page->writer, table);
    writer_end_line(page->writer);
}

static const char *column_name(const struct scan_page *page, const json_t *object)
{
    const char *table = field_text(object, "table");
    return arena_printf(page->arena, "%s%s%s", table, *table ? "." : "",
                        field_text(object, "column"));
}

static const char *remark_on(const struct scan_page *page, const json_t *finding)
{
    scoped_buffer remark = {0};
    uint64_t row = field_count(finding, "row");
    if (field_at(finding, "history"))
        buffer_printf(&remark, ", %s", finding_history_text(page->arena, finding));
    if (row && row != field_count(finding, "line"))
        buffer_printf(&remark, ", row %ju", (uintmax_t)row);
    if (*field_text(finding, "column"))
        buffer_printf(&remark, ", column %s", column_name(page, finding));
    if (field_at(finding, "leftover"))
        buffer_puts(&remark, ", in no row, but left over in the file");
    if (field_at(finding, "encoded"))
        buffer_puts(&remark, ", encoded");
    if (*field_text(finding, "source_column"))
        buffer_printf(&remark, ", from the source's %s", field_text(finding, "source_column"));
    if (field_count(finding, "occurrences") > SCAN_TEXT_ALIKE)
        buffer_printf(&remark, ", the first of %s%s", at_least(page),
                      number(page, field_count(finding, "occurrences")));
    return arena_strdup(page->arena, remark.length ? remark.data + 2 : "");
}

static void add_finding(const struct scan_page *page, struct report_table *table,
                        const json_t *finding)
{
    const char *place = arena_printf(page->arena, "%s:%ju", field_text(finding, "path"),
                                     (uintmax_t)field_count(finding, "line"));
    const char *confidence = field_text(finding, "confidence");
    const char *remark = remark_on(page, finding);
    if (*confidence) /* saved reports may have none */
        remark =
            arena_printf(page->arena, "%s confidence%s%s", confidence, *remark ? ", " : "", remark);
    add_row(page, table, place, field_text(finding, "kind"), field_text(finding, "excerpt"),
            remark);
}

static void print_doubtful(const struct scan_page *page)
{
    struct report_table table = {.style = TABLE_UNWRAPPED};
    uint64_t total = field_count(page->summary, "doubtful");
    field_each (finding, page->report, "doubtful")
        add_finding(page, &table, finding);
    if (table.rows.count && total > table.rows.count)
        add_row(page, &table,
                arena_printf(page->arena, "and %s more", number(page, total - table.rows.count)));
    print_table(page, "Doubtful (these do not fail the scan)", &table);
}

static void print_findings(const struct scan_page *page, const char *category, const char *title)
{
    struct report_table table = {.style = TABLE_UNWRAPPED};
    uint64_t left = field_count(page->summary, category);
    field_each (finding, page->report, "findings") {
        if (!field_is(finding, "category", category))
            continue;
        add_finding(page, &table, finding);
        left -= left > 0;
    }
    if (left)
        add_row(page, &table, arena_printf(page->arena, "and %s more", number(page, left)));
    print_table(page, title, &table);
}

static void print_paths(const struct scan_page *page, const char *key, const char *title,
                        uint64_t max)
{
    struct report_table table = {.style = TABLE_UNWRAPPED};
    uint64_t total = field_count(page->summary, key);
    field_each (note, page->report, key)
        if (note_index < max)
            add_row(page, &table, field_text(note, "path"), field_text(note, "reason"));
    if (total > max)
        add_row(page, &table, arena_printf(page->arena, "and %s more", number(page, total - max)),
                "see --format json");
    print_table(page, title, &table);
}

static void add_compared(const struct scan_page *page, struct report_table *table,
                         const json_t *column)
{
    const char *rows = "";
    if (field_at(column, "same_row"))
        rows = arena_printf(page->arena, "%s by %s; %.1f expected by chance",
                            number(page, field_count(column, "same_row")),
                            field_text(column, "compared_by"),
                            json_number_value(field_at(column, "by_chance")));
    const char *survived = number(page, field_count(column, "survived"));
    if (field_is(column, "compared_by", "nothing"))
        survived = "not compared";
    else if (field_count(column, "hashed"))
        survived = arena_printf(page->arena, "%s, as unsalted hashes", survived);
    add_row(page, table, field_text(column, "path"), column_name(page, column),
            number(page, field_count(column, "values")), survived, rows);
}

static void print_masking(const struct scan_page *page, const char *key, const char *title)
{
    struct report_table table = {.style = TABLE_UNWRAPPED};
    field_each (column, page->report, key) {
        if (!column_index)
            add_row(page, &table, "source", "column", "distinct values", "survive",
                    "in the same row");
        add_compared(page, &table, column);
    }
    print_table(page, title, &table);
}

/* Rounded towards the middle, so that 0% and 100% mean none and all. */
static unsigned percent(uint64_t part, uint64_t whole)
{
    unsigned rounded = (unsigned)(100 * (double)part / (double)MAX(whole, 1) + 0.5);
    if (part && !rounded)
        return 1;
    return part < whole && rounded == 100 ? 99 : rounded;
}

static void add_profile(const struct scan_page *page, struct report_table *table,
                        const json_t *column)
{
    const json_t *length = field_at(column, "length");
    uint64_t rows = field_count(column, "rows");
    uint64_t empty = field_count(column, "empty");
    struct strings shapes = {0};
    field_each (shape, column, "shapes")
        strings_add(page->arena, &shapes,
                    arena_printf(page->arena, "%s (%u%%)", field_text(shape, "shape"),
                                 percent(field_count(shape, "count"), rows - empty)));
    add_row(page, table, column_name(page, column), field_text(column, "path"), number(page, rows),
            arena_printf(page->arena, "%u%%", percent(empty, rows)),
            arena_printf(page->arena, "%s%s",
                         json_is_true(field_at(column, "estimated")) ? "~" : "",
                         number(page, field_count(column, "distinct"))),
            arena_printf(page->arena, "%ju-%ju, mean %.1f", (uintmax_t)field_count(length, "min"),
                         (uintmax_t)field_count(length, "max"),
                         json_number_value(field_at(length, "mean"))),
            strings_join(page->arena, &shapes, "  "));
}

/* Whether two columns have one name, and are not in tables of different names. */
static bool are_counterparts(const json_t *a, const json_t *b)
{
    const char *left = field_text(a, "table");
    const char *right = field_text(b, "table");
    return strcasecmp(field_text(a, "column"), field_text(b, "column")) == 0 &&
           (!*left || !*right || strcasecmp(left, right) == 0);
}

static void print_profile(const struct scan_page *page)
{
    const json_t *profile = field_at(page->report, "profile");
    bool *shown = arena_alloc(page->arena, json_array_size(field_at(profile, "scanned")));
    struct report_table table = {.style = TABLE_UNWRAPPED};
    if (!profile)
        return;
    add_row(page, &table, "column", "file", "rows", "empty", "distinct", "length",
            "most common shapes");
    field_each (source, profile, "source") {
        add_profile(page, &table, source);
        field_each (column, profile, "scanned") {
            if (shown[column_index] || !are_counterparts(source, column))
                continue;
            add_profile(page, &table, column);
            shown[column_index] = true;
            break;
        }
    }
    field_each (column, profile, "scanned")
        if (!shown[column_index])
            add_profile(page, &table, column);
    print_table(page, "Fidelity (in shapes, 9 is a digit, and A or a is a run of letters)", &table);
}

static void print_verdict(const struct scan_page *page)
{
    const json_t *summary = page->summary;
    uint64_t findings = field_count(summary, "findings");
    uint64_t unread = field_count(summary, "unread");
    uint64_t accepted =
        field_count(summary, "accepted_by_comment") + field_count(summary, "accepted_by_baseline");
    struct writer *writer = page->writer;
    if (field_is(page->report, "result", "pass"))
        writer_span(writer, COLOUR_BOLD_GREEN, "CLEAN");
    else if (findings)
        writer_span(writer, COLOUR_BOLD_RED, "FOUND");
    else
        writer_span(writer, COLOUR_BOLD_YELLOW, "UNKNOWN");
    scoped_buffer line = {0};
    if (findings)
        buffer_printf(&line, "%s%s", at_least(page), counted(page, findings, "finding"));
    else
        buffer_puts(&line, "no findings");
    buffer_printf(&line, " in %s (%s)", counted(page, field_count(summary, "files"), "file"),
                  format_size(page->arena, field_count(summary, "bytes")));
    if (field_count(summary, "history.commits"))
        buffer_printf(&line, " and %s",
                      counted(page, field_count(summary, "history.commits"), "commit"));
    if (accepted)
        buffer_printf(&line, "; %s accepted", number(page, accepted));
    if (unread)
        buffer_printf(&line, "; %s unread", number(page, unread));
    if (field_count(summary, "doubtful"))
        buffer_printf(&line, "; %s doubtful%s", number(page, field_count(summary, "doubtful")),
                      field_at(page->report, "doubtful") ? "" : " (see --list-doubtful)");
    if (field_count(summary, "unread_tests"))
        buffer_printf(&line, "; %s not read in full",
                      counted(page, field_count(summary, "unread_tests"), "test input"));
    writer_line(writer, " %s.", line.data);
    uint64_t in_history = field_count(summary, "history.findings");
    if (findings > in_history) {
        writer_line(writer, "Remove or mask them. To accept one, put `stockade:allow` in a comment "
                            "on its line;");
        writer_line(writer, "to accept all, use --write-baseline FILE.");
    }
    if (in_history) {
        writer_line(
            writer,
            "An agent can read Git's history, deleted files too. Revoke any secret found there.");
        writer_line(
            writer,
            "Then rewrite the history without it, or accept it with --write-baseline FILE.");
    }
}

void text_write_scan(struct writer *writer, const json_t *document)
{
    struct scan_page page = {writer, writer->arena, document, field_at(document, "summary")};
    print_findings(&page, "secret", "Secrets");
    print_findings(&page, "personal", "Personal data");
    print_findings(&page, "reference", "Internal references");
    print_doubtful(&page);
    print_masking(&page, "masking", "Masking");
    print_masking(&page, "not_sensitive",
                  "Treated as not sensitive (--column NAME overrides this)");
    print_profile(&page);
    print_paths(&page, "unread", "Unread", PATHS_SHOWN);
    print_paths(&page, "skipped", "Skipped", SKIPS_SHOWN);
    struct report_table spots = {.style = TABLE_UNWRAPPED};
    field_each (spot, document, "not_covered")
        add_row(&page, &spots, json_string_value(spot) ?: "");
    print_table(&page, "Not covered", &spots);
    print_verdict(&page);
}
