/* Judging a review's changed files against the target. */
#pragma once

#include "workspace/review.h"

/* Fills in each change's modes and its result, or its conflict. See merge.c. */
int merge_files(struct review *review, struct error *err);
/* Turns a conflict between an edit and a deletion into a merge, where the deletion is half of a
 * rename. See renames.c. */
int merge_renames(struct review *review, struct error *err);

/* Merges the source's file at one path and the target's at another, with the base's `entry`, and
 * gives `change` the result or the conflict. */
int merge_contents(struct review *review, struct change *change, const struct base_entry *entry,
                   const char *source_path, const char *target_path, struct error *err);
/* Writes a result to the scratch directory, and gives it to `change`. */
int merge_set_result(struct review *review, struct change *change, const struct buffer *bytes,
                     struct error *err);
