/* Numbers, sizes, durations and dates as people write them. Parsers return false on bad text. */
#pragma once

#include "lib/arena.h"

#include <stdint.h>
#include <time.h>

/* Decimal digits and nothing else. */
bool parse_count(const char *text, uint64_t *count);
/* "4GiB", "4 GB", "1.5g", "512". KB, MB, GB and TB are powers of 1000; the rest, of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
/* "30s", "2 hours", "1h30m", "250ms". A bare number is seconds. */
bool parse_duration(const char *text, uint64_t *milliseconds);
/* "2030-01-31" or "2030/01/31", as the number 20300131. */
bool parse_date(const char *text, int *date);

/* "1,234,567" */
const char *format_count(struct arena *arena, uint64_t count);
const char *format_size(struct arena *arena, uint64_t bytes);
const char *format_duration(struct arena *arena, uint64_t milliseconds);
const char *format_date(struct arena *arena, int date);
/* "1 file", "2 files" */
const char *count_text(struct arena *arena, size_t count, const char *noun);
/* RFC 3339, in UTC. */
const char *format_time(struct arena *arena, time_t when);

/* Today in UTC, as parse_date() gives it. */
int date_today(void);
int date_after(time_t when, int days);
/* Milliseconds on a clock that never goes back. */
int64_t clock_ms(void);
/* Two uint64_t, for qsort() and bsearch(). */
int compare_numbers(const void *a, const void *b);
