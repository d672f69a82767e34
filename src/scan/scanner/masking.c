#include "scan/scanner/masking_state.h"

#include <math.h>

struct masking *masking_new(const struct scan_request *request, struct results *results)
{
    struct masking *masking = memset(must_realloc(NULL, sizeof *masking), 0, sizeof *masking);
    masking->request = request;
    masking->results = results;
    masking->hashed.sources = &masking->sources;
    pthread_mutex_init(&masking->hashed.lock, NULL);
    masking->declared_met = arena_alloc(&masking->sources.arena, request->columns.count);
    masking->kept_met = arena_alloc(&masking->sources.arena, request->keep.count);
    return masking;
}

void masking_free(struct masking *masking)
{
    if (!masking)
        return;
    hashed_free(&masking->hashed);
    sources_free(&masking->sources);
    free(masking);
}

bool cursor_advance(struct row_cursor *cursor, const struct scan_cell *cell)
{
    /* A numbered row is one table's. A record may have objects within it, which are other tables.
     */
    uint64_t record = cell->row ?: cell->record;
    if (cursor->table && cursor->record == record &&
        (!cell->row || cursor->table == cell->column->table))
        return false;
    *cursor = (struct row_cursor){.table = cell->column->table, .record = record};
    return true;
}

struct column *cursor_join_name(struct row_cursor *cursor, const struct masking_cell *at,
                                struct slice *both)
{
    const struct scan_cell *before = cursor->name_cell;
    bool same_batch = cursor->name_batch == at->batch_number;
    cursor->name_cell = at->cell;
    cursor->name_batch = at->batch_number;
    if (!before || !same_batch || before->column == at->cell->column)
        return NULL;
    /* Only empty cells, such as a middle name's, may lie between. */
    for (const struct scan_cell *cell = before + 1; cell < at->cell; cell++)
        if (cell->start < cell->end)
            return NULL;
    *both = (struct slice){at->batch->text.start + before->start, at->passage->text.end};
    return before->column;
}

const char *masking_source_column(const struct masking *masking, unsigned source)
{
    return masking->sources.columns[source]->name;
}

static bool is_sensitive(const struct source_column *column)
{
    return column->value_count && (column->sensitivity != SENSITIVE_NO || column->validated);
}

/* Short values are looked for in their own column alone, which may be there under another name. */
static bool was_compared(const struct masking *masking, const struct source_column *column)
{
    return column->met || !masking->met_unknown_column || column->halves[0] ||
           column->sensitivity == SENSITIVE_NO || 2 * column->locals <= column->value_count;
}

void masking_note_uncompared(struct masking *masking)
{
    const struct sources *sources = &masking->sources;
    struct scan_entries *unread = &masking->results->unread;
    const char *first = masking->request->sources.items[0];
    scoped_arena arena = {0};
    bool any = false;
    for (size_t i = 0; i < sources->column_count; i++) {
        const struct source_column *column = sources->columns[i];
        any |= is_sensitive(column);
        if (!was_compared(masking, column))
            entries_note(unread, column->path,
                         arena_printf(&arena,
                                      "column %s was not compared: its values are too short to "
                                      "search for, and no scanned column has its name; give it the "
                                      "same name, or pass it to --keep",
                                      column->name));
    }
    if (masking->hashed.incomplete)
        entries_note(unread, first,
                     "the digests of the source's values were not all compared; compare a part at "
                     "a time, with an OpenSSL that has MD5, SHA-1 and SHA-2");
    if (!masking->met_text && !unread->added)
        entries_note(unread, first,
                     "the scanned paths are empty, so nothing was compared with this source; name "
                     "the masked copy");
    if (!any && !unread->added)
        entries_note(unread, first,
                     "no sensitive value was found in the source, so nothing was compared; name "
                     "its sensitive columns with --column");
}

static const char *pairing_name(const struct source_column *column)
{
    if (!column->met || column->validated == column->value_count)
        return "value";
    return column->rows->key_met ? "key" : "position";
}

static json_t *pack_column(const struct masking *masking, const struct source_column *column,
                           json_int_t survived)
{
    json_t *json = json_pack("{so so* so sI sI ss}", "path", json_text(column->path), "table",
                             *column->table ? json_text(column->table) : NULL, "column",
                             json_text(column->name), "values", (json_int_t)column->value_count,
                             "survived", survived, "compared_by",
                             was_compared(masking, column) ? pairing_name(column) : "nothing");
    if (column->met && column->validated < column->value_count) {
        json_object_set_new(json, "same_row", json_integer((json_int_t)column->same_row));
        json_object_set_new(json, "by_chance",
                            json_real(round((double)column->chance_millionths / 1e4) / 100));
    }
    if (column->hashed)
        json_object_set_new(json, "hashed", json_integer((json_int_t)column->hashed));
    return json;
}

void masking_report(const struct masking *masking, json_t *report)
{
    json_t *sensitive = json_array();
    json_t *others = json_array();
    for (size_t i = 0; i < masking->sources.column_count; i++) {
        const struct source_column *column = masking->sources.columns[i];
        json_int_t survived = 0;
        for (uint32_t n = 0; n < column->value_count; n++)
            survived += column->values[n].survived &&
                        (column->values[n].validated || column->sensitivity != SENSITIVE_NO ||
                         !column->validated);
        if (column->value_count && (survived || !column->halves[0]))
            json_array_append_new(is_sensitive(column) ? sensitive : others,
                                  pack_column(masking, column, survived));
    }
    json_object_set_new(report, "masking", sensitive);
    json_object_set_new(report, "not_sensitive", others);
}
