/* The steps of a journal that change files. */
#pragma once

#include "workspace/journal.h"

/* Copies what the steps will replace into the journal's folder, and syncs it. */
int file_steps_back_up(const struct journal *journal, struct error *err);
/* A file that is in neither state stops the steps going forward; going back, it is marked left. */
int file_steps_take(struct journal *journal, bool forward, struct error *err);
