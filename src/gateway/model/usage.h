/* Tokens, and what they cost. */
#pragma once

#include "policy/budget.h"

/* No count is taken to be larger, so that sums of a few cannot overflow. */
#define TOKENS_MAX UINT64_C(1000000000000)
#define BILLION UINT64_C(1000000000)

/* The kinds do not overlap: `input` has no cached tokens, and `output` has the reasoning. */
struct usage {
    uint64_t input, output, cache_read, cache_write, cache_write_long;
};

struct cost {
    uint64_t tokens;
    uint64_t usd; /* billionths of a dollar */
};

void usage_add(struct usage *sum, const struct usage *more);
/* Rounded up. With no price, `usd` is 0. */
struct cost usage_cost(const struct usage *usage, const struct price *price);

/* These stop at 0 and at INT64_MAX. */
struct cost cost_plus(struct cost a, struct cost b);
struct cost cost_minus(struct cost a, struct cost b);

/* "$1.25"; a small amount gets up to six places. */
const char *format_usd(struct arena *arena, uint64_t billionths);
