/* Turns the spans that the examiner finds in a cell into findings. */
#pragma once

#include "scan/scanner/examine.h"

struct column_notes {
    struct group *groups;
    struct profile *profile;
    struct survey survey;
    struct column *column;
    struct column_notes *next_surveyed; /* in this batch */
    bool surveyed, profiled;
    uint64_t personal_cells; /* that are a finding from end to end */
};

/* A cell being examined. */
struct cell_visit {
    struct examiner *examiner;
    struct scan_reading *reading;
    const struct scan_batch *batch;
    const struct scan_cell *cell;
    struct column_notes *notes;
    struct scan_passage passage;
    struct slice owned;
    const char *counted; /* `line` is that of this byte */
    uint64_t line;
};

/* Those of the cell's column, or else of the file's text outside any. */
struct column_notes *visit_notes(struct cell_visit *visit);
uint64_t visit_line_at(struct cell_visit *visit, const char *at);
struct masking_cell visit_masking_cell(struct cell_visit *visit);

void record_span(struct cell_visit *visit, struct scan_span *span);
void record_file_end(struct scan_sink *sink, struct scan_reading *reading);
/* Counts the finding as accepted, if it is. */
bool baseline_accepts(const struct scan *scan, uint64_t fingerprint);
