/* Finds a review's changed files, and the repositories that the run wrote to. */
#pragma once

#include "workspace/review.h"

int walk_layers(struct review *review, struct error *err);
