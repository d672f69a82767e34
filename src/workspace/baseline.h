/* What each real file and ref was when the agent changed it. With it a change is judged three ways:
 * there is one if the staged state differs from the baseline, and a conflict if the real one does.
 * Apply and rollback move the baseline along with the real state. */
#pragma once

#include "workspace/map.h"
#include "workspace/view.h"

int baseline_read(const struct record *record, struct map *baseline, struct error *err);
/* Overrides the entries given. */
int baseline_add(const struct record *record, const struct map *entries, bool durable,
                 struct error *err);
int baseline_replace(const struct record *record, const struct map *baseline, struct error *err);
/* Notes all that is new in the layers as it is now, so that it will not count as a change. */
int baseline_note_leftovers(const struct record *record, struct error *err);
/* The key of a ref, or of "HEAD" or "index", in the repository at `path`. */
const char *baseline_git_key(struct arena *arena, const char *path, const char *name);
