/* Results that were kept: for each workspace and kind, the latest HISTORY_MAX JSON documents. */
#pragma once

#include "report/document.h"

enum { HISTORY_MAX = 50 };

/* A short name for the workspace that is safe in any file name: "app-1f2e3d4c5b6a". */
const char *history_project(struct arena *arena, const char *workspace);
/* Where its results are. It is not made here. */
const char *history_directory(struct arena *arena, const char *workspace);

int history_keep(const char *workspace, const json_t *document, struct error *err);
/* One of those, where 0 is the latest; or NULL. The caller releases it. */
json_t *history_nth(const char *workspace, enum document_kind kind, size_t index);
/* The workspace whose results are meant by a command typed in `directory`. No policy is read. */
const char *history_workspace(struct arena *arena, const char *directory);

/* The `history` field for the report that follows `last`, which may be NULL. A report carries the
 * results before it, so that it shows them wherever it is opened. */
json_t *history_after(struct arena *arena, const json_t *last);
