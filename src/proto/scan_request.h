/* What `stockade` asks of `stockade-scan`. It passes as JSON on descriptor 3. On standard output
 * come lines of progress ("FILES BYTES TOTAL"), then one line of JSON: the report, or an "error".
 */
#pragma once

#include "lib/arena.h"

#include <jansson.h>
#include <stdint.h>

enum { REQUEST_FD = 3, SCAN_REPORT_VERSION = 1, SCAN_LISTED = 10000, SCAN_LISTED_MAX = 200000 };
/* How many findings of one kind, file and column are worth a person's reading. */
enum { SCAN_TEXT_ALIKE = 10 };

struct scan_request {
    const char *root;          /* the workspace, which fingerprints and globs start from */
    struct strings paths;      /* "-" is standard input */
    struct strings sources;    /* what the paths were masked from */
    struct strings columns;    /* more columns of the sources that are sensitive */
    struct strings keep;       /* columns of the sources that were meant to be kept */
    struct strings domains;    /* lower case */
    struct strings exclude;    /* globs */
    struct strings leave_out;  /* absolute paths that the agent will not see */
    struct strings work_trees; /* above the paths, but the agent can read their history */
    struct strings accepted;   /* fingerprints */
    struct strings pattern_names, patterns; /* the policy's regular expressions */
    uint64_t confidence;  /* an enum confidence: findings below it are only counted */
    uint64_t limit;       /* of findings listed */
    uint64_t limit_alike; /* of those of one kind in one file and column */
    bool all, profile, progress;
    bool ignore_comments;
    bool list_doubtful; /* also those below `confidence`, in a list of their own */
    bool walled;        /* links that lead elsewhere will lead nowhere */
    bool without_landlock, without_history;
};

json_t *scan_request_pack(const struct scan_request *request);
int scan_request_unpack(struct arena *arena, const json_t *json, struct scan_request *request,
                        struct error *err);
