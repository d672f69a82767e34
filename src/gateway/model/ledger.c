#include "gateway/model/ledger.h"

#include "lib/file.h"
#include "lib/strict_json.h"
#include "lib/units.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

/* The file is always this long, and is rewritten by one call, so a kill cannot leave half of it. */
enum { LEDGER_VERSION = 1, LEDGER_SIZE = 1024 };

static const struct ledger_field {
    const char *name;
    size_t offset;
} fields[] = {
    {"cap_tokens", offsetof(struct ledger, cap.tokens)},
    {"cap_nano_usd", offsetof(struct ledger, cap.usd)},
    {"spent_tokens", offsetof(struct ledger, spent.tokens)},
    {"spent_nano_usd", offsetof(struct ledger, spent.usd)},
    {"estimated_tokens", offsetof(struct ledger, estimated.tokens)},
    {"estimated_nano_usd", offsetof(struct ledger, estimated.usd)},
    {"reserved_tokens", offsetof(struct ledger, reserved.tokens)},
    {"reserved_nano_usd", offsetof(struct ledger, reserved.usd)},
    {"input", offsetof(struct ledger, usage.input)},
    {"output", offsetof(struct ledger, usage.output)},
    {"cache_read", offsetof(struct ledger, usage.cache_read)},
    {"cache_write", offsetof(struct ledger, usage.cache_write)},
    {"cache_write_long", offsetof(struct ledger, usage.cache_write_long)},
    {"calls", offsetof(struct ledger, calls)},
    {"refused", offsetof(struct ledger, refused)},
    {"unpriced", offsetof(struct ledger, unpriced)},
};

static int read_ledger(int file, struct ledger *ledger, struct error *err)
{
    char text[LEDGER_SIZE];
    ssize_t length = pread(file, text, sizeof text, 0);
    if (length < 0)
        return fail_errno(err, "cannot read the run's " LEDGER_FILE);
    *ledger = (struct ledger){0};
    struct span top = {0};
    uint64_t version = 0;
    bool sound = strict_json_read(text, (size_t)length, 1, &top, err) == 0 &&
                 span_count(span_member(top, "version"), &version);
    if (version > LEDGER_VERSION)
        return fail(err, "the run's " LEDGER_FILE " is from a newer Stockade; use that one");
    for (const struct ledger_field *field = fields; sound && field < fields + COUNT(fields);
         field++)
        sound =
            span_count(span_member(top, field->name), (uint64_t *)((char *)ledger + field->offset));
    return sound ? 0
                 : fail(err, "the run's " LEDGER_FILE " is %s, " LEDGER_LOST,
                        length ? "damaged" : "empty");
}

static int lock(int file, int how, struct error *err)
{
    while (flock(file, how) < 0)
        if (errno != EINTR)
            return fail_errno(err, "cannot lock the run's " LEDGER_FILE);
    return 0;
}

int ledger_begin(int file, struct ledger *ledger, struct error *err)
{
    if (lock(file, LOCK_EX, err) < 0)
        return -1;
    if (read_ledger(file, ledger, err) == 0)
        return 0;
    flock(file, LOCK_UN);
    return -1;
}

static void add_ledger(const struct ledger *ledger, struct buffer *text)
{
    buffer_printf(text, "{\"version\":%d", LEDGER_VERSION);
    for (const struct ledger_field *field = fields; field < fields + COUNT(fields); field++)
        buffer_printf(text, ",\"%s\":%" PRIu64, field->name,
                      *(const uint64_t *)((const char *)ledger + field->offset));
    buffer_printf(text, "%-*s\n", LEDGER_SIZE - 1 - (int)text->length, "}");
}

/* A new file appears whole, so an empty one is always damage. A run's gateways start one after
 * another, so no two make it at once. */
int ledger_open(int directory, struct error *err)
{
    if (faccessat(directory, LEDGER_FILE, F_OK, 0) < 0 && errno == ENOENT) {
        scoped_buffer text = {0};
        add_ledger(&(struct ledger){0}, &text);
        if (file_replace(directory, LEDGER_FILE, 0600, &text, false) < 0)
            return fail_errno(err, "cannot make the run's " LEDGER_FILE);
    }
    int file = openat(directory, LEDGER_FILE, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    return file < 0 ? fail_errno(err, "cannot open the run's " LEDGER_FILE) : file;
}

static int write_ledger(int file, const struct ledger *ledger, struct error *err)
{
    scoped_buffer text = {0};
    add_ledger(ledger, &text);
    errno = ENOSPC; /* for a short write */
    if (pwrite(file, text.data, text.length, 0) != (ssize_t)text.length)
        return fail_errno(err, "cannot write the run's " LEDGER_FILE);
    return 0;
}

int ledger_commit(int file, const struct ledger *ledger, struct error *err)
{
    int result = ledger ? write_ledger(file, ledger, err) : 0;
    flock(file, LOCK_UN);
    return result;
}

int ledger_peek(const char *directory, struct ledger *ledger, struct error *err)
{
    scoped_arena scratch = {0};
    scoped_fd file =
        open(arena_printf(&scratch, "%s/" LEDGER_FILE, directory), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? 0 : fail_errno(err, "cannot open the run's " LEDGER_FILE);
    /* A gateway that was stopped with the lock in hand must not hang a listing. */
    for (int tries = 0; tries < 100 && flock(file, LOCK_SH | LOCK_NB) < 0; tries++)
        usleep(1000);
    return read_ledger(file, ledger, err) < 0 ? -1 : 1;
}

void ledger_abandon(struct ledger *ledger)
{
    ledger->spent = cost_plus(ledger->spent, ledger->reserved);
    ledger->estimated = cost_plus(ledger->estimated, ledger->reserved);
    ledger->reserved = (struct cost){0};
}

const char *ledger_text(struct arena *arena, const struct ledger *ledger)
{
    scoped_buffer out = {0};
    if (ledger->cap.usd || ledger->calls > ledger->unpriced) {
        buffer_printf(&out, "%s%s", format_usd(arena, ledger->spent.usd),
                      ledger->unpriced ? "+" : "");
        if (ledger->cap.usd)
            buffer_printf(&out, " of %s", format_usd(arena, ledger->cap.usd));
        buffer_puts(&out, ", ");
    }
    buffer_puts(&out, format_count(arena, ledger->spent.tokens));
    if (ledger->cap.tokens)
        buffer_printf(&out, " of %s", format_count(arena, ledger->cap.tokens));
    return arena_printf(arena, "%s tokens", out.data);
}

json_t *usd_json(uint64_t billionths)
{
    return json_real((double)billionths / BILLION);
}

json_t *usage_json(const struct usage *usage)
{
    struct usage writes = {.input = usage->cache_write, .output = usage->cache_write_long};
    return json_pack("{sI sI sI sI sI}", "input", (json_int_t)usage->input, "output",
                     (json_int_t)usage->output, "cache_read", (json_int_t)usage->cache_read,
                     "cache_write", (json_int_t)usage_cost(&writes, NULL).tokens, "tokens",
                     (json_int_t)usage_cost(usage, NULL).tokens);
}

static json_t *cost_json(struct cost cost)
{
    return json_pack("{sI so}", "tokens", (json_int_t)cost.tokens, "usd", usd_json(cost.usd));
}

json_t *ledger_json(const struct ledger *ledger)
{
    struct cost cap = ledger->cap;
    json_t *object = cost_json(ledger->spent);
    json_object_update_new(
        object,
        json_pack("{sI sI sI so so so s{so so}}", "calls", (json_int_t)ledger->calls, "refused",
                  (json_int_t)ledger->refused, "unpriced", (json_int_t)ledger->unpriced, "usage",
                  usage_json(&ledger->usage), "estimated", cost_json(ledger->estimated), "reserved",
                  cost_json(ledger->reserved), "cap", "tokens",
                  cap.tokens ? json_integer((json_int_t)cap.tokens) : json_null(), "usd",
                  cap.usd ? usd_json(cap.usd) : json_null()));
    return object;
}
