/* Each limit stays with its keeper: the budget's cap in the ledger, which the gateways read before
 * every call, and the deadline in process 1. Only the supervisor raises them, since it alone knows
 * the baseline that the run was started under, and whether it is unattended. */
#include "run/allowances.h"

#include "gateway/model/ledger.h"
#include "lib/text.h"
#include "lib/units.h"
#include "proto/pid1.h"
#include "run/visitors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

/* Of any of them: a thousand million dollars, or thirty million years. */
#define AMOUNT_MAX (BILLION * BILLION)

const char *const allowance_keys[ALLOWANCE_COUNT] = {"budget.tokens", "budget.usd", "limits.time"};

struct allowance_use allowance_use(const struct allowances *allowances, enum allowance_kind which)
{
    struct ledger ledger;
    if (which == ALLOWANCE_TIME)
        return (struct allowance_use){allowances->time_limit,
                                      (uint64_t)(clock_ms() - allowances->started)};
    if (ledger_peek(allowances->directory, &ledger, &(struct error){0}) <= 0)
        return (struct allowance_use){0};
    if (which == ALLOWANCE_USD)
        return (struct allowance_use){ledger.cap.usd, ledger.spent.usd};
    return (struct allowance_use){ledger.cap.tokens, ledger.spent.tokens};
}

const char *allowance_text(struct arena *arena, enum allowance_kind which, uint64_t amount)
{
    if (which == ALLOWANCE_TIME)
        return format_duration(arena, amount);
    if (which == ALLOWANCE_USD)
        return format_usd(arena, amount);
    return arena_printf(arena, "%s tokens", format_count(arena, amount));
}

static bool parse_number(enum allowance_kind which, const char *text, uint64_t *amount)
{
    char *end;
    text = which == ALLOWANCE_USD ? text_after(text, "$") ?: text : text;
    double number = strtod(text, &end);
    if (end != text + strspn(text, "0123456789."))
        return false;
    if (which == ALLOWANCE_USD)
        number *= 1e9;
    else if (*end && strchr("kKmM", *end))
        number *= strchr("kK", *end++) ? 1e3 : 1e6;
    *amount = number > (double)AMOUNT_MAX ? UINT64_MAX : (uint64_t)(number + 0.5);
    return !*end;
}

int allowance_parse(enum allowance_kind which, const char *text, uint64_t *amount,
                    struct error *err)
{
    static const char *const examples[] = {"500000 or 10M", "5 or 0.25", "30m or 2h"};
    bool read =
        which == ALLOWANCE_TIME ? parse_duration(text, amount) : parse_number(which, text, amount);
    if (!read || !*amount || *amount > AMOUNT_MAX)
        return fail(err, "\"%.64s\" cannot be added to %s; write an amount as in %s", text,
                    allowance_keys[which], examples[which]);
    return 0;
}

struct extend_request allowance_request(const struct org *org, enum allowance_kind which,
                                        uint64_t more)
{
    scoped_arena scratch = {0};
    struct extend_request request = {.more = more};
    for (size_t i = 0; org && i < org->count; i++) {
        const struct org_file *file = &org->items[i];
        const uint64_t most[] = {file->budget.tokens, file->budget.usd * 1000, file->limits.time};
        if (!most[which] || (request.ceiling && request.ceiling <= most[which]))
            continue;
        request.ceiling = most[which];
        snprintf(request.rule, sizeof request.rule, "%s",
                 org_place(&scratch, file, allowance_keys[which]));
    }
    return request;
}

static uint64_t room_under(const struct extend_request *request, enum allowance_kind which,
                           uint64_t limit, struct error *err)
{
    scoped_arena scratch = {0};
    uint64_t ceiling = request->ceiling ?: AMOUNT_MAX;
    if (request->ceiling)
        error_set(err,
                  "your organisation's baseline refuses this: %.*s: %s may be at most %s, and the "
                  "run has %s",
                  (int)sizeof request->rule, request->rule, allowance_keys[which],
                  allowance_text(&scratch, which, ceiling), allowance_text(&scratch, which, limit));
    else
        error_set(err, "%s cannot be that large", allowance_keys[which]);
    return ceiling > limit ? ceiling - limit : 0;
}

uint64_t allowance_room(const struct allowances *allowances, enum allowance_kind which,
                        struct error *err)
{
    const struct allowance_use use = allowance_use(allowances, which);
    const struct extend_request baseline = allowance_request(allowances->policy->org, which, 0);
    if (!use.limit)
        error_set(err, "the run has no %s, so there is nothing to raise", allowance_keys[which]);
    else if (allowances->unattended)
        error_set(err,
                  "the run is unattended, so it keeps the limits that its checklist passed; raise "
                  "%s in the policy, and run the checklist again",
                  allowance_keys[which]);
    else if (which == ALLOWANCE_TIME && use.used >= use.limit)
        error_set(err, "the run's time is up; `stockade run --resume` continues it");
    else if (org_admit_allow(allowances->policy->org, err) == 0)
        return room_under(&baseline, which, use.limit, err);
    return 0;
}

static int raise_cap(const char *directory, enum allowance_kind which, uint64_t more,
                     struct error *err)
{
    struct ledger ledger;
    scoped_fd place = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    scoped_fd file = ledger_open(place, err);
    if (file < 0 || ledger_begin(file, &ledger, err) < 0)
        return -1;
    *(which == ALLOWANCE_USD ? &ledger.cap.usd : &ledger.cap.tokens) += more;
    return ledger_commit(file, &ledger, err);
}

static json_t *amount_json(enum allowance_kind which, uint64_t amount)
{
    return which == ALLOWANCE_USD ? usd_json(amount) : json_integer((json_int_t)amount);
}

int allowance_extend(struct allowances *allowances, enum allowance_kind which,
                     const struct extend_request *request, const char *via, struct error *err)
{
    scoped_arena scratch = {0};
    uint64_t limit = allowance_use(allowances, which).limit;
    if (request->more > allowance_room(allowances, which, err) ||
        request->more > room_under(request, which, limit, err))
        return -1;
    json_t *fields =
        json_pack("{ss so so so ss}", "limit", allowance_keys[which], "more",
                  amount_json(which, request->more), "total",
                  amount_json(which, limit + request->more), "by", audit_user(), "via", via);
    if (audit_write(allowances->audit, "extend", fields, err) < 0)
        return -1;
    if (which != ALLOWANCE_TIME)
        return raise_cap(allowances->directory, which, request->more, err);
    if (init_send(allowances->control, INIT_EXTEND, 0,
                  arena_printf(&scratch, "%" PRIu64, request->more), -1) < 0)
        return fail_errno(err, "cannot reach the sandbox's init");
    allowances->time_limit += request->more;
    return 0;
}

const char *allowance_ask(struct arena *arena, const char *directory, enum allowance_kind which,
                          const struct extend_request *request, struct error *err)
{
    struct init_message message = {.kind = INIT_EXTEND, .value = (int)which};
    _Static_assert(sizeof *request < sizeof message.text, "the request must fit in one message");
    memcpy(message.text, request, sizeof *request);
    scoped_fd connection = supervisor_call(directory, &message, -1, err);
    return connection < 0 ? NULL : arena_strdup(arena, message.text);
}
