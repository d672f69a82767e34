/* The steps of a journal that change repositories. */
#pragma once

#include "workspace/journal.h"
#include "workspace/review.h"

/* Checks every object that a repository's changes need. On failure `err->code` is 0 if the objects
 * are at fault. */
int git_steps_verify(const struct review *review, const struct repo *repo, struct error *err);
/* A ref that has neither value stops the steps going forward; going back, it is marked left. */
int git_steps_take(struct journal *journal, bool forward, struct error *err);
/* Removes the repositories that the steps made, unless they hold something of the user's. Returns
 * how many there were. */
int git_steps_remove_new(struct journal *journal, struct error *err);
