/* The sink that runs the detectors on each cell. What they find is recorded; or, while the sources
 * of a masked set are read, learned. */
#pragma once

#include "scan/detect/trigger.h"
#include "scan/scanner/masking.h"
#include "scan/scanner/profile.h"
#include "scan/scanner/results.h"
#include "scan/scanner/seen.h"
#include "scan/scanner/value_set.h"

/* What all threads share. */
struct scan {
    const struct scan_request *request;
    const struct triggers *triggers;
    const uint64_t *accepted; /* the request's fingerprints, sorted */
    struct masking *masking;  /* or NULL */
    uint64_t enough;          /* personal values in one column, after which no more are counted */
    bool learning;
    struct profiles *profiles; /* or NULL */
    struct results *results;
    struct value_set *values; /* gathers what is found, if history is to be scanned; or NULL */
};

/* One for each thread. */
struct examiner {
    struct scan_sink sink;
    struct scan *scan;
    const char *key;    /* the file's path as fingerprints have it */
    uint64_t batches;   /* taken so far */
    size_t path_length; /* of its path as reports have it */
    struct trigger_search search;
    struct scan_spans spans;
    struct seen seen;
    struct buffer allowed; /* lines of this batch that a comment accepts: uint64_t, in order */
};

struct examiner examiner_new(struct scan *scan);
void examiner_free(struct examiner *examiner);
