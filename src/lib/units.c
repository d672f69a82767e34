#include "lib/units.h"

#include "lib/text.h"

#include <ctype.h>
#include <inttypes.h>

struct unit {
    const char *names; /* lower case, space-separated */
    uint64_t factor;
};

static const struct unit size_units[] = {
    {"b byte bytes", 1},      {"k ki kib", 1ULL << 10},
    {"m mi mib", 1ULL << 20}, {"g gi gib", 1ULL << 30},
    {"t ti tib", 1ULL << 40}, {"kb", 1000},
    {"mb", 1000000},          {"gb", 1000000000},
    {"tb", 1000000000000},    {NULL, 0},
};

static const struct unit time_units[] = {
    {"s sec secs second seconds", 1000},
    {"ms", 1},
    {"m min mins minute minutes", 60000},
    {"h hr hrs hour hours", 3600000},
    {"d day days", 86400000},
    {NULL, 0},
};

bool parse_count(const char *text, uint64_t *count)
{
    size_t digits = strspn(text, "0123456789");
    if (!digits || digits > 18 || text[digits])
        return false;
    *count = strtoull(text, NULL, 10);
    return true;
}

/* Spaces, and the no-break space that documents put between a number and its unit. */
static const char *skip_space(const char *text)
{
    while (*text == ' ' || text_after(text, "\xc2\xa0"))
        text += *text == ' ' ? 1 : 2;
    return text;
}

/* Reads one number and its unit, or the first unit of the table where `bare` allows none. */
static const char *scan_quantity(const char *text, const struct unit *units, bool bare,
                                 double *value)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    double number = 0;
    for (; isdigit((unsigned char)*text); text++)
        number = number * 10 + (*text - '0');
    if (*text == '.' && isdigit((unsigned char)text[1])) {
        double scale = 1;
        for (text++; isdigit((unsigned char)*text); text++) {
            number = number * 10 + (*text - '0');
            scale *= 10;
        }
        number /= scale;
    }
    char name[12] = {0};
    text = skip_space(text);
    for (size_t i = 0; isalpha((unsigned char)*text) && i < sizeof name - 1; i++)
        name[i] = (char)tolower((unsigned char)*text++);
    if (!*name && (!bare || *text))
        return NULL;
    while (*name && units->names && !text_among(name, units->names))
        units++;
    *value += number * (double)units->factor;
    return units->names && *value < 1e18 ? skip_space(text) : NULL;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    double value = 0;
    text = scan_quantity(text, size_units, true, &value);
    if (!text || *text)
        return false;
    *bytes = (uint64_t)(value + 0.5);
    return true;
}

bool parse_duration(const char *text, uint64_t *milliseconds)
{
    double value = 0;
    text = scan_quantity(text, time_units, true, &value);
    while (text && *text)
        text = scan_quantity(text, time_units, false, &value);
    if (!text || value > 1e14)
        return false;
    *milliseconds = (uint64_t)(value + 0.5);
    return true;
}

static int date_of(const struct tm *day)
{
    return (day->tm_year + 1900) * 10000 + (day->tm_mon + 1) * 100 + day->tm_mday;
}

bool parse_date(const char *text, int *date)
{
    if (strspn(text, "0123456789") != 4)
        return false;
    struct tm day = {0};
    const char *end = strptime(text, text[4] == '/' ? "%Y/%m/%d" : "%Y-%m-%d", &day);
    if (!end || *end)
        return false;
    int written = date_of(&day);
    timegm(&day); /* turns 30 February into March */
    if (date_of(&day) != written)
        return false;
    *date = written;
    return true;
}

const char *format_size(struct arena *arena, uint64_t bytes)
{
    static const char *const names[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < COUNT(names) && bytes >> (10 * (unit + 1)))
        unit++;
    return arena_printf(arena, "%.4g %s", (double)bytes / (double)(1ULL << (10 * unit)),
                        names[unit]);
}

const char *format_duration(struct arena *arena, uint64_t milliseconds)
{
    uint64_t seconds = milliseconds / 1000;
    if (milliseconds < 1000)
        return arena_printf(arena, "%" PRIu64 "ms", milliseconds);
    if (seconds < 60)
        return arena_printf(arena, "%.3gs", (double)milliseconds / 1000);
    bool hours = seconds >= 3600;
    uint64_t small = hours ? seconds / 60 : seconds;
    const char *whole = arena_printf(arena, "%" PRIu64 "%c", small / 60, hours ? 'h' : 'm');
    if (small % 60 == 0)
        return whole;
    return arena_printf(arena, "%s%" PRIu64 "%c", whole, small % 60, hours ? 'm' : 's');
}

const char *format_date(struct arena *arena, int date)
{
    return arena_printf(arena, "%04d-%02d-%02d", date / 10000, date / 100 % 100, date % 100);
}

const char *format_time(struct arena *arena, time_t when)
{
    struct tm parts;
    char text[32] = "";
    if (gmtime_r(&when, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return arena_strdup(arena, text);
}

int date_after(time_t when, int days)
{
    struct tm day = {0};
    when += (time_t)days * 24 * 60 * 60;
    gmtime_r(&when, &day);
    return date_of(&day);
}

int date_today(void)
{
    return date_after(time(NULL), 0);
}

int64_t clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

const char *count_text(struct arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *format_count(struct arena *arena, uint64_t count)
{
    if (count < 1000)
        return arena_printf(arena, "%" PRIu64, count);
    return arena_printf(arena, "%s,%03" PRIu64, format_count(arena, count / 1000), count % 1000);
}

int compare_numbers(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}
