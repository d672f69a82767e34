#include "gateway/window.h"

#include <string.h>

static int64_t oldest(const struct window *window)
{
    int64_t time;
    memcpy(&time, window->times.data + window->first, sizeof time);
    return time;
}

int64_t window_wait(struct window *window, const struct rate *rate, int64_t now)
{
    while (window->first < window->times.length && oldest(window) + (int64_t)rate->window <= now)
        window->first += sizeof now;
    if (window->first > window->times.length / 2) {
        buffer_consume(&window->times, window->first);
        window->first = 0;
    }
    if (!rate->count || (window->times.length - window->first) / sizeof now < rate->count)
        return 0;
    return oldest(window) + (int64_t)rate->window - now;
}

void window_add(struct window *window, const struct rate *rate, int64_t now)
{
    if (rate->count)
        buffer_add(&window->times, &now, sizeof now);
}
