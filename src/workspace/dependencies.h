/* workspace.keep_ignored. The git-ignored directories that a run has made, such as node_modules,
 * are copied from it into the project's next new run. They count as that run's own work, so they
 * reach the project only by name, and runs that go on side by side share nothing. */
#pragma once

#include "workspace/copy.h"
#include "workspace/review.h"

/* The outermost such directories of a run that has just ended. */
struct strings dependencies_find(const struct review *review);
/* Those of them that are older than the run, and have not gained or lost an entry in it. */
struct strings dependencies_as_inherited(const struct review *review);
/* Fills a new copy. A failure costs only a download, so it is a line in `notices`. */
void dependencies_inherit(struct copier *copier, struct strings *notices);
