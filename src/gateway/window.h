/* A rate as a sliding window: no span of its length holds more than its count. Pure functions. */
#pragma once

#include "policy/tools.h"

struct window {
    struct buffer times; /* int64_t, oldest first */
    size_t first;
};

/* Milliseconds until one more fits; 0 if it does now. */
int64_t window_wait(struct window *window, const struct rate *rate, int64_t now);
void window_add(struct window *window, const struct rate *rate, int64_t now);
