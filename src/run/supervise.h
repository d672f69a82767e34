/* Starts the command in a sandbox that has passed its gate, and stays with it to the end. */
#pragma once

#include "run/enclosure.h"

enum { EXIT_TIME_LIMIT = 124, EXIT_REFUSED = 125 };

/* Returns the run's exit status once every process inside is gone, or -1. */
int supervise(struct enclosure *enclosure, struct strings *notices, struct error *err);
