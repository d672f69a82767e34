/* A span that a comment or the baseline accepts is only counted. The rest are grouped by kind and
 * column, and the first of each group is held until the file ends, so that it can say how many
 * there were. */
#include "scan/scanner/record.h"

#include "lib/path.h"
#include "lib/units.h"
#include "scan/detect/context.h"
#include "scan/scanner/excerpt.h"

/* A test's input that is damaged on purpose is small. A large one may be someone's data. */
enum { TEST_INPUT_BYTES_MAX = 1 << 20 };

/* The findings of one kind in one column, or in a file's loose text. */
struct group {
    struct group *next, *next_in_file;
    enum scan_kind kind;
    bool doubtful;
    uint64_t count;
    struct scan_entry *first; /* held back until the count is known */
};

struct file_notes {
    struct column_notes loose, leftover;
    struct group *groups;
    bool in_rows[KIND_MAX];
    bool has_place;
    unsigned place;
};

static struct file_notes *notes_of_file(struct scan_reading *reading)
{
    if (!reading->notes)
        reading->notes = arena_alloc(&reading->arena, sizeof(struct file_notes));
    return reading->notes;
}

struct column_notes *visit_notes(struct cell_visit *visit)
{
    if (visit->notes)
        return visit->notes;
    struct file_notes *file = notes_of_file(visit->reading);
    return visit->cell->flags & CELL_LEFTOVER ? &file->leftover : &file->loose;
}

uint64_t visit_line_at(struct cell_visit *visit, const char *at)
{
    if (visit->cell->flags & CELL_LINES) {
        if (at < visit->counted)
            visit->line -= count_lines((struct slice){at, visit->counted});
        else
            visit->line += count_lines((struct slice){visit->counted, at});
        visit->counted = at;
    }
    return visit->line;
}

static struct group *group_of(struct cell_visit *visit, enum scan_kind kind, bool doubtful)
{
    struct column_notes *notes = visit_notes(visit);
    struct group *group = notes->groups;
    while (group && (group->kind != kind || group->doubtful != doubtful))
        group = group->next;
    if (group)
        return group;
    struct file_notes *file = notes_of_file(visit->reading);
    group = arena_alloc(&visit->reading->arena, sizeof *group);
    *group = (struct group){
        .next = notes->groups, .next_in_file = file->groups, .kind = kind, .doubtful = doubtful};
    file->in_rows[kind] |= !doubtful && notes != &file->leftover;
    return notes->groups = file->groups = group;
}

static uint64_t fingerprint_at(const struct cell_visit *visit, const struct scan_span *span)
{
    return fingerprint_of(visit->examiner->key, visit->reading->path + visit->examiner->path_length,
                          span);
}

bool baseline_accepts(const struct scan *scan, uint64_t fingerprint)
{
    return bsearch(&fingerprint, scan->accepted, scan->request->accepted.count, sizeof fingerprint,
                   compare_numbers) &&
           ++scan->results->by_baseline;
}

static bool is_accepted(struct cell_visit *visit, const struct scan_span *span)
{
    const struct scan *scan = visit->examiner->scan;
    const struct buffer *allowed = &visit->examiner->allowed;
    if (allowed->length) {
        uint64_t line = visit_line_at(visit, span->text.start);
        if (bsearch(&line, allowed->data, allowed->length / sizeof line, sizeof line,
                    compare_numbers))
            return ++scan->results->by_comment;
    }
    return scan->request->accepted.count && baseline_accepts(scan, fingerprint_at(visit, span));
}

static struct scan_entry *describe(struct cell_visit *visit, const struct scan_span *span,
                                   uint64_t rank)
{
    const struct column *column = visit->cell->column;
    const struct masking *masking = visit->examiner->scan->masking;
    scoped_buffer excerpt = {0};
    if (span->kind == KIND_PATTERN)
        buffer_printf(&excerpt,
                      "%s: ", visit->examiner->scan->request->pattern_names.items[span->source]);
    excerpt_add(&excerpt, &visit->passage, span);
    return entry_copy(&(struct scan_entry){
        .path = visit->reading->path,
        .text = buffer_text(&excerpt),
        .table = column ? column->table->name : NULL,
        .column = column ? column->name : NULL,
        .source_column =
            span->kind == KIND_UNMASKED ? masking_source_column(masking, span->source) : NULL,
        .line = visit_line_at(visit, span->text.start),
        .row = visit->cell->row,
        .rank = rank,
        .fingerprint = fingerprint_at(visit, span),
        .value_hash = value_hash(span->text),
        .kind = span->kind,
        .confidence = span->confidence,
        .encoded = visit->cell->flags & CELL_DECODED,
        .leftover = visit->cell->flags & CELL_LEFTOVER,
    });
}

/* The policy names hosts on purpose. An installed package's code and manuals name other people's.
 */
static bool is_expected_reference(const struct cell_visit *visit, enum scan_kind kind)
{
    const struct scan *scan = visit->examiner->scan;
    const char *key = visit->examiner->key;
    if (kind_category(kind) != CATEGORY_REFERENCE || scan->request->all)
        return false;
    if (text_equal(key, "stockade.yaml"))
        return true;
    if (kind == KIND_OWN_DOMAIN || visit->passage.style > STYLE_PROSE ||
        !(strstr(key, "node_modules/") || strstr(key, "site-packages/")))
        return false;
    scan->results->met_packages = true;
    return true;
}

/* The directories above a target outside the workspace say nothing of what its files are for. */
static const char *path_in_project(const struct examiner *examiner, struct scan_reading *reading)
{
    if (*examiner->key != '/')
        return arena_printf(&reading->arena, "%s%s", examiner->key,
                            reading->path + examiner->path_length);
    list_each (target, &examiner->scan->request->paths) {
        const char *below = text_after(reading->path, *target);
        if (below && *below)
            return below;
    }
    return path_name(reading->path);
}

static unsigned place_of(const struct examiner *examiner, struct scan_reading *reading)
{
    struct file_notes *notes = notes_of_file(reading);
    if (!notes->has_place)
        notes->place = place_of_path(path_in_project(examiner, reading));
    notes->has_place = true;
    return notes->place;
}

/* Raw bytes repeat what any cell of the file held, and decoded text what its own line shows. */
static bool is_repeat(struct cell_visit *visit, const struct scan_span *span)
{
    struct seen *seen = &visit->examiner->seen;
    uint64_t value = seen_key(span->text);
    uint64_t place =
        slice_hash(slice_of(visit->reading->path)) + visit_line_at(visit, span->text.start);
    if (visit->cell->flags & CELL_RAW)
        return !seen_add(seen, value);
    seen_add(seen, value);
    return !seen_add(seen, value + hash_finish(place)) && visit->cell->flags & CELL_DECODED;
}

void record_span(struct cell_visit *visit, struct scan_span *span)
{
    const struct scan *scan = visit->examiner->scan;
    if (kind_category(span->kind) == CATEGORY_SECRET && is_repeat(visit, span))
        return;
    /* Leftovers are mostly copies of rows, so they are reported only if no row had a finding of the
     * same kind. */
    if (visit->cell->flags & CELL_LEFTOVER && notes_of_file(visit->reading)->in_rows[span->kind])
        return;
    if (is_expected_reference(visit, span->kind) || is_accepted(visit, span)) {
        value_set_add(scan->values, span->text, false);
        return;
    }
    bool anywhere = scan->request->all && kind_category(span->kind) == CATEGORY_PERSONAL;
    unsigned place = anywhere ? 0 : place_of(visit->examiner, visit->reading);
    const struct column *column = visit->cell->column;
    span->confidence =
        confidence_of(&visit->passage, span, place, column ? column->table->name : NULL);
    bool doubtful = span->confidence < scan->request->confidence;
    if (!visit->notes || visit->notes->personal_cells < scan->enough || span->kind != KIND_UNMASKED)
        value_set_add(scan->values, span->text, doubtful);
    struct scan_entries *findings = doubtful ? &scan->results->doubtful : &scan->results->findings;
    struct group *group = group_of(visit, span->kind, doubtful);
    uint64_t rank = group->count++;
    if (doubtful && !scan->request->list_doubtful)
        return;
    if (!doubtful && visit->notes && kind_category(span->kind) == CATEGORY_PERSONAL &&
        slice_length(span->text) == slice_length(visit->passage.text) &&
        ++visit->notes->personal_cells == scan->enough)
        scan->results->stopped_counting = true;
    if (!rank)
        group->first = describe(visit, span, rank);
    else if (rank < scan->request->limit_alike &&
             (!findings->rank_cutoff || rank < findings->rank_cutoff))
        entries_add(findings, describe(visit, span, rank));
}

static bool accepts_survivor(void *visit, const struct scan_span *span)
{
    return is_accepted(visit, span);
}

static struct scan_entry *describe_survivor(void *visit, const struct scan_span *span)
{
    return describe(visit, span, 0);
}

struct masking_cell visit_masking_cell(struct cell_visit *visit)
{
    return (struct masking_cell){
        .reading = visit->reading,
        .batch = visit->batch,
        .batch_number = visit->examiner->batches,
        .cell = visit->cell,
        .passage = &visit->passage,
        .owned = visit->owned,
        .survey = visit->notes ? &visit->notes->survey : NULL,
        .is_accepted = accepts_survivor,
        .describe = describe_survivor,
        .context = visit,
    };
}

/* Parsers and decompressors are tested on broken input. Such a file has low confidence of hiding
 * anything, so it is named and counted, and fails the scan only where low findings do. */
static void note_unread(const struct examiner *examiner, struct scan_reading *reading)
{
    const struct scan *scan = examiner->scan;
    if (scan->request->confidence <= CONFIDENCE_LOW || scan->masking || reading->unread_is_whole ||
        reading->budget->consumed > TEST_INPUT_BYTES_MAX ||
        !(place_of(examiner, reading) & PLACE_TESTS)) {
        entries_note(&scan->results->unread, reading->path, reading->unread);
        return;
    }
    scan->results->unread_tests++;
    entries_note(
        &scan->results->skipped, reading->path,
        arena_printf(&reading->arena, "a test's input, not read in full: %s", reading->unread));
}

void record_file_end(struct scan_sink *sink, struct scan_reading *reading)
{
    struct examiner *examiner = (struct examiner *)sink;
    const struct scan *scan = examiner->scan;
    struct results *results = scan->results;
    const struct file_notes *notes = reading->notes;
    for (const struct group *group = notes ? notes->groups : NULL; group;
         group = group->next_in_file) {
        *(group->doubtful ? &results->doubtful_count : &results->of_kind[group->kind]) +=
            group->count;
        if (!group->first)
            continue;
        group->first->occurrences = group->count;
        entries_add(group->doubtful ? &results->doubtful : &results->findings, group->first);
    }
    if (scan->learning)
        masking_finish_source(reading);
    else if (scan->masking)
        masking_finish_file(scan->masking, reading);
    if (reading->unread)
        note_unread(examiner, reading);
    if (strlen(reading->path) == examiner->path_length)
        seen_clear(&examiner->seen);
    if (scan->learning || reading->container)
        return;
    results->files++;
    if (reading->style == STYLE_BINARY && !reading->unread)
        results->binaries++;
}
