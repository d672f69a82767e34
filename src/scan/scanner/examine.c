/* Each batch is searched once for triggers. Its cells are then visited in order, and each gets the
 * detectors of the triggers that fall in it, those for personal data, and the search for a source's
 * values. Overlapping spans are reduced to one. */
#include "scan/scanner/examine.h"

#include "lib/units.h"
#include "scan/detect/column.h"
#include "scan/detect/context.h"
#include "scan/detect/number.h"
#include "scan/scanner/record.h"

static struct column_notes *new_column_notes(struct scan_reading *reading, struct column *column)
{
    struct column_notes *notes = column->notes = arena_alloc(&reading->arena, sizeof *notes);
    notes->column = column;
    return notes;
}

/* A heading that names a role decides, and otherwise the values do. Manuals and settings have the
 * same headings over descriptions, so there the values always do. */
static enum role role_of_cell(const struct scan_cell *cell, struct slice text)
{
    const struct column *column = cell->column;
    if (!column || !column->notes)
        return ROLE_NONE;
    const struct column_notes *notes = column->notes;
    if (cell->flags & CELL_INSET)
        return notes->survey.holds;
    if (column->role != ROLE_NONE && column->role != ROLE_ANY_NAME)
        return column->role;
    if (notes->survey.holds)
        return notes->survey.holds;
    if (column->role != ROLE_ANY_NAME || !column->table->about_people)
        return ROLE_NONE;
    /* Keys called "name" are everywhere, so outside a table's rows one word is not enough. */
    text = slice_trim(text);
    if (slice_classes(text) & BLANK)
        return ROLE_NAME;
    return name_shaped_words(text) && (cell->row || is_known_person(text)) ? ROLE_NAME : ROLE_NONE;
}

/* A column with more personal values than a report can list must be masked whole, so there is no
 * more to learn by validating the rest. It is still searched for all else. */
static bool has_enough_findings(const struct scan *scan, const struct column_notes *notes)
{
    return notes && notes->personal_cells >= scan->enough;
}

static void drop_chance_cards(struct cell_visit *visit)
{
    struct scan_spans *spans = visit->passage.found;
    size_t kept = 0;
    for (const struct scan_span *span = spans->items; span < spans->items + spans->count; span++) {
        struct slice text = span->text;
        if (span->kind != KIND_CARD || skip_over(text.start, text.end, DIGIT) < text.end ||
            is_called_card(&visit->passage, text.start) ||
            !survey_doubts_cards(&visit_notes(visit)->survey, visit->batch,
                                 visit->examiner->batches, visit->cell->column, slice_length(text)))
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

static bool wants_personal(const struct cell_visit *visit)
{
    const struct scan *scan = visit->examiner->scan;
    enum style style = visit->passage.style;
    if (scan->learning)
        return masking_needs_detectors(visit->cell->column);
    return scan->request->all || (visit->cell->flags & CELL_INSET) ||
           ((style == STYLE_DATA || style == STYLE_ENV) && !(visit->cell->flags & CELL_REMARK));
}

static void detect_in_cell(struct cell_visit *visit)
{
    const struct scan *scan = visit->examiner->scan;
    const struct scan_passage *passage = &visit->passage;
    if (!slice_length(passage->text) || has_enough_findings(scan, visit->notes))
        return;
    if (wants_personal(visit))
        detect_personal(passage);
    if (passage->found->count)
        drop_chance_cards(visit);
    if (passage->role <= ROLE_NUMBER || (visit->cell->flags & CELL_PIECE) || passage->found->count)
        return;
    if (role_is_secret(passage->role))
        detect_secret_cell(passage);
    else if (!scan->masking ||
             (!scan->learning &&
              !masking_covers(scan->masking, visit->reading, visit->cell->column, passage->role)))
        detect_by_column(passage);
}

/* Documents list people's names for many reasons. It takes two personal columns, or one that
 * reaches or identifies them, to make a table of people. */
static bool is_inset_data(const struct cell_visit *visit)
{
    enum role role = visit->passage.role;
    if (visit->cell->flags & CELL_OUTPUT)
        return true;
    return role && role != ROLE_IP &&
           (role >= ROLE_EMAIL || visit->cell->column->table->personal_columns >= 2);
}

/* Leaves out what the search of the whole text finds too. */
static void drop_repeats_of_text(struct cell_visit *visit)
{
    struct scan_spans *spans = visit->passage.found;
    size_t kept = 0;
    for (const struct scan_span *span = spans->items; span < spans->items + spans->count; span++) {
        bool by_column = role_of_kind(span->kind) && role_of_kind(span->kind) < ROLE_EMAIL;
        if (by_column || (span->kind != KIND_UNMASKED && !visit->examiner->scan->request->all))
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

static void examine_cell(struct cell_visit *visit)
{
    const struct scan *scan = visit->examiner->scan;
    struct scan_spans *spans = visit->passage.found;
    bool inset = visit->cell->flags & CELL_INSET;
    if (!inset || is_inset_data(visit))
        detect_in_cell(visit);
    if (scan->masking) {
        struct masking_cell at = visit_masking_cell(visit);
        if (scan->learning) {
            spans_settle(spans);
            masking_learn(scan->masking, &at);
            return;
        }
        masking_compare(scan->masking, &at);
    }
    if (spans->count > 1)
        spans_settle(spans);
    if (inset && spans->count)
        drop_repeats_of_text(visit);
    for (size_t i = 0; i < spans->count; i++)
        if (spans->items[i].text.start >= visit->owned.start &&
            spans->items[i].text.start < visit->owned.end)
            record_span(visit, &spans->items[i]);
}

static void enter_cell(struct cell_visit *visit, const struct scan_batch *batch,
                       const struct scan_cell *cell)
{
    struct slice text = {batch->text.start + cell->start, batch->text.start + cell->end};
    visit->batch = batch;
    visit->cell = cell;
    visit->passage.text = text;
    visit->owned = (struct slice){text.start + cell->lead, text.end - cell->trail};
    visit->counted = text.start;
    visit->line = cell->line;
}

/* A marker counts in loose text only: a table's values are not comments. */
static void find_allowed_lines(struct cell_visit *visit, const struct scan_batch *batch)
{
    const struct trigger_search *search = &visit->examiner->search;
    struct buffer *allowed = &visit->examiner->allowed;
    enter_cell(visit, batch, batch->cells);
    for (const struct hit *hit = search->hits; hit < search->hits + search->count; hit++) {
        if (hit->trigger != MARKER_TRIGGER)
            continue;
        while (visit->cell->end < hit->end)
            enter_cell(visit, batch, visit->cell + 1);
        if (visit->cell->column || !visit->cell->line || visit->passage.style == STYLE_BINARY)
            continue;
        struct slice after = {batch->text.start + hit->end, visit->passage.text.end};
        uint64_t line = visit_line_at(visit, after.start) + slice_starts_with(after, "-next-line");
        buffer_add(allowed, &line, sizeof line);
    }
    if (allowed->length)
        qsort(allowed->data, allowed->length / sizeof(uint64_t), sizeof(uint64_t), compare_numbers);
}

/* Lets the batch's values say what their columns hold, before any of them is examined. */
static void survey_batch(struct scan_reading *reading, const struct scan_batch *batch)
{
    struct column_notes *surveyed = NULL;
    for (const struct scan_cell *cell = batch->cells; cell < batch->cells + batch->count; cell++) {
        struct column *column = cell->column;
        if (!column)
            continue;
        struct column_notes *notes = column->notes;
        if (!notes) {
            const struct column *before = cell > batch->cells ? cell[-1].column : NULL;
            notes = new_column_notes(reading, column);
            notes->survey.before = before ? &((struct column_notes *)before->notes)->survey : NULL;
        }
        bool decided = column->role != ROLE_NONE && column->role != ROLE_ANY_NAME;
        if ((decided && !(cell->flags & CELL_INSET)) || !survey_wants(&notes->survey))
            continue;
        survey_add(&notes->survey, cell_text(batch, cell));
        if (!notes->surveyed) {
            notes->surveyed = true;
            notes->next_surveyed = surveyed;
            surveyed = notes;
        }
    }
    /* What one column turns out to hold is evidence for the others. */
    for (bool news = true; news;) {
        news = false;
        for (struct column_notes *notes = surveyed; notes; notes = notes->next_surveyed) {
            news |= survey_judge(&notes->survey, notes->column);
            notes->surveyed = false;
        }
    }
}

static bool counts_on_second_look(const struct scan_cell *cell, enum scan_kind kind)
{
    if (cell->flags & CELL_FORM_ONLY)
        return kind >= KIND_TOKEN || kind == KIND_PRIVATE_KEY || kind == KIND_PATTERN;
    return kind_category(kind) == CATEGORY_SECRET || kind == KIND_EMAIL || kind == KIND_UNMASKED;
}

/* Encoding is no masking. What it hides is compared as loose text, since its cell has been counted.
 * Logs hold email addresses with %40 in them. */
static void detect_in_decoded(struct cell_visit *visit)
{
    const struct scan *scan = visit->examiner->scan;
    if (visit->reading->style == STYLE_DATA && visit->cell->flags & CELL_ESCAPED_AT)
        detect_personal(&visit->passage);
    if (!scan->masking)
        return;
    struct scan_cell loose = *visit->cell;
    loose.column = NULL;
    struct masking_cell at = visit_masking_cell(visit);
    at.cell = &loose;
    masking_compare(scan->masking, &at);
}

static bool is_whole_file(const struct scan_batch *batch)
{
    const struct scan_cell *cell = batch->cells;
    return batch->count == 1 && !cell->column && cell->line == 1 && !cell->lead && !cell->trail &&
           cell->flags & CELL_LINES && cell->end == slice_length(batch->text);
}

/* For raw and decoded text. A comment that accepts a line holds for what is encoded on it. */
static void take_second_look(struct cell_visit *visit, const struct scan_batch *batch)
{
    struct trigger_search *search = &visit->examiner->search;
    struct scan_spans *spans = visit->passage.found;
    visit->passage.style = STYLE_CODE;
    size_t hit = 0;
    for (const struct scan_cell *cell = batch->cells; cell < batch->cells + batch->count; cell++) {
        enter_cell(visit, batch, cell);
        spans->count = 0;
        for (; hit < search->count && search->hits[hit].end <= cell->end; hit++)
            search_follow(search, search->hits[hit], batch->text.start, &visit->passage);
        if (is_whole_file(batch))
            detect_credential_file(&visit->passage, visit->reading->name);
        if (!(cell->flags & CELL_RAW))
            detect_in_decoded(visit);
        spans_settle(spans);
        for (size_t i = 0; i < spans->count; i++)
            if (counts_on_second_look(cell, spans->items[i].kind) &&
                spans->items[i].text.start >= visit->owned.start &&
                spans->items[i].text.start < visit->owned.end)
                record_span(visit, &spans->items[i]);
    }
}

/* Of the tables in documents and settings, only those of people are profiled. */
static void add_to_profile(struct cell_visit *visit)
{
    struct column_notes *notes = visit->notes;
    if (visit->cell->flags & CELL_INSET && !notes->column->table->personal_columns)
        return;
    if (!notes->profiled)
        notes->profile =
            profile_new(visit->examiner->scan->profiles, visit->reading->path, notes->column);
    notes->profiled = true;
    if (notes->profile && !visit->cell->lead)
        profile_add(notes->profile, visit->passage.text);
}

static void take(struct scan_sink *sink, struct scan_reading *reading,
                 const struct scan_batch *batch)
{
    struct examiner *examiner = (struct examiner *)sink;
    struct scan *scan = examiner->scan;
    struct trigger_search *search = &examiner->search;
    struct cell_visit visit = {examiner, reading,
                               .passage = {.style = reading->style, .found = &examiner->spans}};
    bool second_look = batch->cells->flags & (CELL_RAW | CELL_DECODED);
    if (second_look && scan->learning)
        return;
    if (!search_run(search, batch->text))
        reading_unread(reading, "the search failed, because memory ran out");
    if (!(batch->cells->flags & CELL_DECODED)) {
        examiner->allowed.length = 0;
        if (search->has_marker && !scan->request->ignore_comments)
            find_allowed_lines(&visit, batch);
    }
    if (second_look) {
        take_second_look(&visit, batch);
        return;
    }
    examiner->batches++;
    survey_batch(reading, batch);

    size_t hit = 0;
    for (const struct scan_cell *cell = batch->cells; cell < batch->cells + batch->count; cell++) {
        struct column *column = cell->column;
        bool has_hit = hit < search->count && search->hits[hit].end <= cell->end;
        if (column && !has_hit && !scan->profiles && has_enough_findings(scan, column->notes))
            continue;
        enter_cell(&visit, batch, cell);
        visit.notes = column ? column->notes : NULL;
        if (visit.notes && scan->profiles)
            add_to_profile(&visit);
        if (cell->start == cell->end && !scan->masking)
            continue;
        visit.passage.role = role_of_cell(cell, visit.passage.text);
        examiner->spans.count = 0;
        for (; hit < search->count && search->hits[hit].end <= cell->end; hit++)
            if (!(cell->flags & CELL_INSET))
                search_follow(search, search->hits[hit], batch->text.start, &visit.passage);
        if (is_whole_file(batch))
            detect_credential_file(&visit.passage, reading->name);
        examine_cell(&visit);
    }
}

struct examiner examiner_new(struct scan *scan)
{
    return (struct examiner){
        .sink = {take, record_file_end}, .scan = scan, .search.triggers = scan->triggers};
}

void examiner_free(struct examiner *examiner)
{
    search_free(&examiner->search);
    free(examiner->spans.items);
    seen_clear(&examiner->seen);
    buffer_free(&examiner->allowed);
}
