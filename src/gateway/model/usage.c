#include "gateway/model/usage.h"

#include <string.h>
#include <sys/param.h>

static uint64_t plus(uint64_t a, uint64_t b)
{
    return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

void usage_add(struct usage *sum, const struct usage *more)
{
    sum->input = plus(sum->input, more->input);
    sum->output = plus(sum->output, more->output);
    sum->cache_read = plus(sum->cache_read, more->cache_read);
    sum->cache_write = plus(sum->cache_write, more->cache_write);
    sum->cache_write_long = plus(sum->cache_write_long, more->cache_write_long);
}

struct cost usage_cost(const struct usage *usage, const struct price *price)
{
    price = price ?: &(const struct price){0};
    const uint64_t lines[][2] = {
        {usage->input, price->input},
        {usage->output, price->output},
        {usage->cache_read, price->cache_read},
        {usage->cache_write, price->cache_write},
        {usage->cache_write_long, price->cache_write_long},
    };
    uint64_t tokens = 0;
    unsigned __int128 trillionths = 0;
    for (size_t i = 0; i < COUNT(lines); i++) {
        tokens = plus(tokens, lines[i][0]);
        trillionths += (unsigned __int128)lines[i][0] * lines[i][1];
    }
    return (struct cost){tokens, (uint64_t)MIN((trillionths + 999) / 1000, INT64_MAX)};
}

struct cost cost_plus(struct cost a, struct cost b)
{
    return (struct cost){plus(a.tokens, b.tokens), plus(a.usd, b.usd)};
}

struct cost cost_minus(struct cost a, struct cost b)
{
    return (struct cost){a.tokens - MIN(a.tokens, b.tokens), a.usd - MIN(a.usd, b.usd)};
}

const char *format_usd(struct arena *arena, uint64_t billionths)
{
    int places = 6;
    if (billionths >= BILLION / 10)
        places = 2;
    else if (billionths >= BILLION / 1000)
        places = 4;
    char *text = arena_printf(arena, "$%.*f", places, (double)billionths / BILLION);
    for (char *last = text + strlen(text) - 1; places > 2 && *last == '0'; places--)
        *last-- = '\0';
    return text;
}
