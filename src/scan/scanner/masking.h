/* Verifies masking: learns the sources, then compares every scanned cell with them.
 *
 * A value that stands for one person or one secret is a finding wherever it recurs. Names, dates
 * and the like also recur by chance, so in a table they are tallied, and judged when the file ends.
 */
#pragma once

#include "scan/scanner/results.h"
#include "scan/scanner/survey.h"

struct masking *masking_new(const struct scan_request *request, struct results *results);
void masking_free(struct masking *masking);

struct masking_cell {
    struct scan_reading *reading;
    const struct scan_batch *batch;
    uint64_t batch_number; /* UTF-16 found within a cell comes as another batch */
    const struct scan_cell *cell;
    const struct scan_passage *passage;
    struct slice owned;
    const struct survey *survey; /* of its column, or NULL */
    /* These have the finding's place. `describe` returns what the caller must free. */
    bool (*is_accepted)(void *context, const struct scan_span *span);
    struct scan_entry *(*describe)(void *context, const struct scan_span *span);
    void *context;
};

/* Learning, on one thread. The passage has what the detectors found, unless they were not needed.
 */
bool masking_needs_detectors(const struct column *column);
void masking_learn(struct masking *masking, const struct masking_cell *at);
void masking_finish_source(struct scan_reading *reading);
/* Fails if a column that the request names was not met. */
int masking_finish_learning(struct masking *masking, struct error *err);

/* Comparing, on any thread. Marks what certainly survives as KIND_UNMASKED, and tallies the rest.
 */
void masking_compare(struct masking *masking, const struct masking_cell *at);
/* Whether a column is compared with a sensitive one, so that a lifelike value is no finding. */
bool masking_covers(struct masking *masking, struct scan_reading *reading, struct column *column,
                    enum role role);
/* The name of the column that a span's `source` stands for. */
const char *masking_source_column(const struct masking *masking, unsigned source);
/* Adds the findings that the file's tallies come to. */
void masking_finish_file(struct masking *masking, struct scan_reading *reading);

/* Lists what was not compared as unread. Call it before the results are reported. */
void masking_note_uncompared(struct masking *masking);
/* Adds "masking" and "not_sensitive". */
void masking_report(const struct masking *masking, json_t *report);
