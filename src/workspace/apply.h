/* Taking a run's changes, dropping them, and taking an apply back. The record must be locked. */
#pragma once

#include "workspace/review.h"

struct selection {
    struct strings paths; /* as in a review, where "" is the whole workspace; none means that too */
    bool ignored;         /* take git-ignored output as well */
    bool only_git;        /* take no files */
};

/* Whether `path`, of a change or a repository, is among those selected. */
bool selection_covers(const struct selection *selection, const char *path);
/* The first selected path in which the review has no change, or NULL. */
const char *selection_unmatched(const struct selection *selection, const struct review *review);

/* Undoes an apply, or ends a rollback, that was cut short. Call it before loading the review. */
int apply_recover(struct record *record, struct strings *left, struct error *err);
/* Marks `chosen` what is selected and can be applied, and applies it. */
int apply_review(struct review *review, const struct selection *selection, struct error *err);
/* Undoes every apply of the run, and returns how many there were. */
int apply_roll_back(struct record *record, struct strings *left, struct error *err);
int apply_discard(struct record *record, struct error *err);
