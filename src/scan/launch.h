/* Running `stockade-scan`, for the programs that must not link its parsers. */
#pragma once

#include "lib/buffer.h"
#include "policy/policy.h"
#include "proto/scan_request.h"

enum scan_status { SCAN_CLEAN = 0, SCAN_FOUND = 1, SCAN_UNREAD = 3 };

/* `total` is 0 while it is unknown. */
typedef void scan_progress_fn(uint64_t files, uint64_t bytes, uint64_t total);

/* A request with no paths yet, as the policy would have it. Its baseline is left to the caller. */
struct scan_request scan_request_for(struct arena *arena, const struct policy *policy);

/* Returns a status and sets `*report`, or returns -1. If the scanner dies, the report says so and
 * the status is SCAN_UNREAD. `progress` may be NULL. */
int scan_launch(struct arena *arena, const struct scan_request *request, scan_progress_fn *progress,
                json_t **report, struct error *err);

/* A request for what the agent will see. That is the workspace and what the policy lets it read or
 * write, less what the policy hides and `leave_out` (absolute paths). */
int scan_request_visible(struct arena *arena, const struct policy *policy,
                         const struct strings *leave_out, struct scan_request *request,
                         struct error *err);
/* For `scan.before_run`: scans that, and `also`. Returns a status and appends the text report, or
 * -1. */
int scan_before_run(struct arena *arena, const struct policy *policy, const struct strings *also,
                    const struct strings *leave_out, struct buffer *text, struct error *err);
