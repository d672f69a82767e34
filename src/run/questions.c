/* The status line names the first thing that waits, and is made anew whenever that may have
 * changed. The dialog keeps a copy of what it shows, and an answer goes to that copy alone: if the
 * action has gone meanwhile, the dialog says so, and never moves on to another by itself. */
#include "run/questions.h"

#include "gateway/model/ledger.h"
#include "lib/text.h"
#include "lib/units.h"
#include "proto/gateway_control.h"
#include "run/approval_text.h"
#include "run/push_changes.h"
#include "run/question_text.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    REVIEW_GAP_MS = 100,
    RETRY_MS = 10000,
    WARNING_MIN_MS = 60000, /* a tenth of the time limit, within these */
    WARNING_MAX_MS = 5 * 60000,
};

static const struct policy *policy_of(const struct questions *q)
{
    return q->allowances->policy;
}

static const struct record *record_of(const struct questions *q)
{
    return workspace_record(&q->instance->workspace);
}

static void review_by(struct questions *q, int64_t when)
{
    when = MAX(when, q->reviewed + REVIEW_GAP_MS);
    q->review_at = q->review_at ? MIN(q->review_at, when) : when;
}

void questions_review_soon(struct questions *q)
{
    review_by(q, clock_ms());
}

void questions_hear(struct questions *q, const struct egress_news *news)
{
    scoped_arena scratch = {0};
    q->may_hold |= news->kind == EGRESS_HELD;
    if (news->kind == EGRESS_HELD && !terminal_can_ask(q->terminal))
        terminal_alert(q->terminal,
                       arena_printf(&scratch,
                                    "stockade: held for approval; run `stockade pending` in "
                                    "another terminal: %s",
                                    text_safe(&scratch, news->text)));
    for (enum allowance_kind which = 0; news->kind == EGRESS_SPENT && which < ALLOWANCE_TIME;
         which++)
        if (text_equal(news->text, allowance_keys[which]))
            q->limits[which] = (struct allowance_news){
                .is_spent = true, .limit = allowance_use(q->allowances, which).limit};
    q->is_news |= news->kind == EGRESS_HELD;
    questions_review_soon(q);
}

/* What waits */

static json_t *grant_for(const json_t *entry, const char *gateway)
{
    return json_pack("{ss so}", "gateway", gateway, "action", action_likeness(entry));
}

static bool is_granted(const struct questions *q, const struct held_action *action)
{
    json_auto_t *wanted = grant_for(action->entry, action->gateway);
    return json_array_has(q->granted, wanted);
}

/* Those that the user has approved for the whole run are released on the way. */
static void list_actions(struct questions *q, struct arena *arena, struct held_actions *actions)
{
    struct error err;
    size_t kept = 0;
    if (!q->may_hold || (!terminal_can_ask(q->terminal) && !q->granted))
        return;
    if (approvals_of_run(arena, record_of(q), actions, &err) < 0) {
        review_by(q, clock_ms() + RETRY_MS);
        return;
    }
    list_each (action, actions) {
        if (is_granted(q, action) && approvals_approve(action, ANSWERED_EARLIER, NULL, &err) > 0)
            json_decref(action->entry);
        else
            actions->items[kept++] = *action;
    }
    actions->count = kept;
    q->may_hold = kept > 0;
}

static bool time_is_low(struct questions *q, struct allowance_use use)
{
    int64_t left = (int64_t)use.limit - (int64_t)use.used;
    int64_t warning = MIN(MAX((int64_t)use.limit / 10, WARNING_MIN_MS), WARNING_MAX_MS);
    if (left > 0)
        review_by(q, clock_ms() + (left > warning ? left - warning : left % 60000 + 1));
    return left > 0 && left <= warning;
}

/* Its line if it is running out and the user has not waved that away, or NULL. */
static const char *review_limit(struct questions *q, struct arena *arena, enum allowance_kind which)
{
    struct allowance_news *news = &q->limits[which];
    if (q->terminal->master < 0)
        return NULL;
    const struct allowance_use use = allowance_use(q->allowances, which);
    if (use.limit != news->limit)
        *news = (struct allowance_news){.limit = use.limit};
    bool is_low = which == ALLOWANCE_TIME ? use.limit && time_is_low(q, use)
                                          : budget_is_low(use.limit, use.used);
    if (news->dismissed || !(is_low || news->is_spent))
        return NULL;
    const char *line = limit_summary(arena, which, use, news->is_spent);
    if (!news->announced && !terminal_can_ask(q->terminal))
        terminal_alert(q->terminal,
                       arena_printf(arena, "stockade: %s; see `stockade allow --help`", line));
    q->is_news |= !news->announced;
    news->announced = true;
    return line;
}

/* The limits come first: they wait for nobody. */
struct waiting {
    struct strings lines; /* one for each */
    enum allowance_kind limits[ALLOWANCE_COUNT];
    size_t limit_count;
    struct held_actions actions;
};

static void waiting_release(struct waiting *waiting)
{
    approvals_release(&waiting->actions);
}

#define scoped_waiting SCOPED(waiting_release) struct waiting

static void review(struct questions *q, struct arena *arena, struct waiting *waiting)
{
    q->review_at = 0;
    q->reviewed = clock_ms();
    for (enum allowance_kind which = 0; which < ALLOWANCE_COUNT; which++) {
        const char *line = review_limit(q, arena, which);
        if (line) {
            strings_add(arena, &waiting->lines, line);
            waiting->limits[waiting->limit_count++] = which;
        }
    }
    list_actions(q, arena, &waiting->actions);
    list_each (action, &waiting->actions)
        strings_add(arena, &waiting->lines,
                    arena_printf(arena, "held: %s",
                                 text_safe(arena, field_text(action->entry, "summary"))));
    size_t count = waiting->lines.count;
    const char *status =
        count ? arena_printf(arena, " stockade: %s to answer%s | %s ",
                             prefix_name(arena, q->terminal->prefix),
                             count > 1 ? arena_printf(arena, " %zu questions", count) : "",
                             *waiting->lines.items)
              : "";
    terminal_set_status(q->terminal, status, q->is_news && count);
    q->is_news = false;
}

/* The dialog */

static void forget_shown(struct questions *q)
{
    json_decref(q->shown.entry);
    q->shown = (struct shown_question){0};
}

static void tell(struct questions *q, const char *text)
{
    scoped_arena scratch = {0};
    forget_shown(q);
    terminal_ask(q->terminal, arena_printf(&scratch, "%s\n", text_safe(&scratch, text)),
                 "Enter goes back.\n");
}

static void leave(struct questions *q)
{
    scoped_arena scratch = {0};
    scoped_waiting waiting = {0};
    forget_shown(q);
    review(q, &scratch, &waiting);
    terminal_dismiss(q->terminal);
}

static struct held_action shown_action(const struct questions *q)
{
    return (struct held_action){
        .entry = q->shown.entry, .record = record_of(q), .gateway = q->shown.gateway};
}

static const char *answers_of(const struct questions *q, struct arena *arena)
{
    return action_answers(arena, policy_of(q), q->shown.entry,
                          q->instance->keep_host && text_equal(q->shown.gateway, GATEWAY_NAME));
}

static void describe_action(const struct questions *q, struct arena *arena, struct buffer *text,
                            struct buffer *choices)
{
    const json_t *entry = q->shown.entry;
    struct writer writer = writer_for_text(arena, (struct text_options){0}, text);
    approval_describe(&writer, entry, q->shown.whole);
    if (q->shown.wants_target) {
        buffer_printf(choices, "Tier 4: to release it, type its target, %s\n",
                      text_safe(arena, field_text(entry, "target")));
        return;
    }
    action_choices(entry, answers_of(q, arena), choices);
    if (!q->shown.whole && strstr(buffer_text(text), "pending --whole"))
        buffer_puts(choices, ANSWER_WHOLE "  show all of it\n");
}

static void describe_limit(const struct questions *q, struct arena *arena, struct buffer *text,
                           struct buffer *choices)
{
    enum allowance_kind which = q->shown.which;
    struct error why;
    uint64_t room = allowance_room(q->allowances, which, &why);
    buffer_printf(text, "%s\n",
                  limit_summary(arena, which, allowance_use(q->allowances, which),
                                q->limits[which].is_spent));
    if (q->limits[which].is_spent)
        buffer_puts(text, "Once the limit is raised, tell the agent to continue.\n");
    if (room)
        buffer_printf(choices,
                      ANSWER_RUN "  this run: add %s; another amount may follow the letter\n",
                      allowance_text(arena, which, limit_offer(policy_of(q), which, room)));
    else
        buffer_printf(text, "It cannot be raised: %s\n", text_safe(arena, why.text));
    buffer_puts(choices, ANSWER_NO "  no: leave it as it is\n");
}

/* `problem` is with the last answer, or NULL. */
static void show(struct questions *q, const char *problem)
{
    scoped_arena scratch = {0};
    scoped_buffer text = {0};
    scoped_buffer choices = {0};
    if (problem)
        buffer_printf(&choices, "%s\n", text_safe(&scratch, problem));
    if (q->shown.kind == QUESTION_ACTION)
        describe_action(q, &scratch, &text, &choices);
    else
        describe_limit(q, &scratch, &text, &choices);
    if (q->shown.count > 1 && !q->shown.wants_target)
        buffer_printf(&choices, ANSWER_SKIP "  skip to the next; this is %zu of %zu\n",
                      q->shown.number + 1, q->shown.count);
    const char *key = prefix_name(&scratch, q->terminal->prefix);
    buffer_printf(&choices, "Esc goes back; %s again sends that key to the agent.\n", key);
    terminal_ask(q->terminal, buffer_text(&text), buffer_text(&choices));
}

static void open_question(struct questions *q, size_t number)
{
    scoped_arena scratch = {0};
    scoped_waiting waiting = {0};
    review(q, &scratch, &waiting);
    forget_shown(q);
    if (!waiting.lines.count) {
        terminal_dismiss(q->terminal);
        return;
    }
    number %= waiting.lines.count;
    q->shown = (struct shown_question){QUESTION_LIMIT, number, .count = waiting.lines.count};
    if (number < waiting.limit_count) {
        q->shown.which = waiting.limits[number];
    } else {
        const struct held_action *action = &waiting.actions.items[number - waiting.limit_count];
        push_changes_add(action, false);
        q->shown.kind = QUESTION_ACTION;
        q->shown.entry = json_incref(action->entry);
        snprintf(q->shown.gateway, sizeof q->shown.gateway, "%s", action->gateway);
    }
    show(q, NULL);
}

/* An id is short, so all that was shown is compared. */
static bool is_among(const struct shown_question *shown, const struct held_actions *actions)
{
    json_auto_t *entry = json_copy(shown->entry);
    json_object_del(entry, "changes");
    list_each (action, actions)
        if (text_equal(action->gateway, shown->gateway) && json_equal(action->entry, entry))
            return true;
    return false;
}

/* False if the action in the dialog has gone, and the dialog now says so. */
static bool review_shown(struct questions *q)
{
    scoped_arena scratch = {0};
    scoped_waiting waiting = {0};
    review(q, &scratch, &waiting);
    if (q->terminal->dialog.state == DIALOG_CLOSED)
        forget_shown(q);
    if (q->shown.kind != QUESTION_ACTION || is_among(&q->shown, &waiting.actions))
        return true;
    tell(q, "That action is no longer pending: it was withdrawn, timed out, or was answered "
            "elsewhere.");
    return false;
}

static int keep_host(struct questions *q, struct error *err)
{
    struct arena *arena = q->instance->sandbox.plan.arena;
    const char *target = field_text(q->shown.entry, "target");
    struct endpoint host;
    const char *path = endpoint_parse(arena, target, 443, false, &host, err) < 0
                           ? NULL
                           : q->instance->keep_host(arena, record_of(q), &host, err);
    if (!path)
        return fail_context(err, "the host is open for this run, but was not saved");
    strings_add(arena, q->notices, arena_printf(arena, "added %s to %s", target, path));
    return 0;
}

static void approve(struct questions *q, const char *target)
{
    const struct held_action action = shown_action(q);
    struct error err;
    int settled = approvals_approve(&action, ANSWERED_AT_PROMPT, target, &err);
    if (settled == 0 || (settled < 0 && target)) {
        q->shown.wants_target = true;
        show(q, settled < 0 ? err.text : NULL);
        return;
    }
    if (settled < 0 || (q->shown.answer == *ANSWER_ALWAYS && keep_host(q, &err) < 0)) {
        tell(q, err.text);
        return;
    }
    if (q->shown.answer == *ANSWER_RUN && !field_is(action.entry, "rule", "network.unlisted")) {
        q->granted = q->granted ?: json_array();
        json_array_append_new(q->granted, grant_for(action.entry, action.gateway));
    }
    leave(q);
}

/* `rest` is what followed the letter and a space, or "". */
static bool answer_action(struct questions *q, char letter, const char *rest)
{
    scoped_arena scratch = {0};
    const struct held_action action = shown_action(q);
    struct error err;
    if (letter == *ANSWER_NO) {
        if (approvals_deny(&action, ANSWERED_AT_PROMPT, *rest ? rest : NULL, &err) < 0)
            tell(q, err.text);
        else
            leave(q);
    } else if (letter == *ANSWER_WHOLE && !*rest) {
        q->shown.whole = true;
        push_changes_add(&action, true);
        show(q, NULL);
    } else if (strchr(answers_of(q, &scratch), letter) && !*rest) {
        q->shown.answer = letter;
        approve(q, NULL);
    } else {
        return false;
    }
    return true;
}

static bool answer_limit(struct questions *q, char letter, const char *rest)
{
    enum allowance_kind which = q->shown.which;
    struct error err;
    uint64_t room = allowance_room(q->allowances, which, &err);
    struct extend_request request = {.more = limit_offer(policy_of(q), which, room)};
    if (letter == *ANSWER_NO && !*rest)
        q->limits[which].dismissed = true;
    else if (letter != *ANSWER_RUN || !room)
        return false;
    if (letter == *ANSWER_RUN &&
        ((*rest && allowance_parse(which, rest, &request.more, &err) < 0) ||
         allowance_extend(q->allowances, which, &request, "terminal", &err) < 0))
        show(q, err.text);
    else
        leave(q);
    return true;
}

static void take_answer(struct questions *q, const char *line)
{
    if (!*line || q->shown.kind == QUESTION_NONE) {
        leave(q);
        return;
    }
    if (!review_shown(q))
        return;
    bool understood = !line[1] || line[1] == ' ';
    const char *rest = line + 1 + strspn(line + 1, " ");
    if (q->shown.wants_target)
        approve(q, line);
    else if (text_equal(line, ANSWER_SKIP))
        open_question(q, q->shown.number + 1);
    else if (!understood || !(q->shown.kind == QUESTION_ACTION ? answer_action(q, *line, rest)
                                                               : answer_limit(q, *line, rest)))
        show(q, "That is not one of the answers. Type one of these letters:");
}

void questions_take(struct questions *q, enum terminal_event event)
{
    scoped_arena scratch = {0};
    if (event == TERMINAL_CALLED)
        open_question(q, 0);
    else if (event == TERMINAL_ANSWERED && q->terminal->dialog.state == DIALOG_READY)
        take_answer(q, arena_strdup(&scratch, q->terminal->dialog.answer));
}

int questions_proceed(struct questions *q)
{
    if (q->review_at && clock_ms() >= q->review_at)
        review_shown(q);
    return q->review_at ? (int)MIN(MAX(q->review_at - clock_ms(), 0), INT32_MAX) : -1;
}

void questions_close(struct questions *q)
{
    forget_shown(q);
    json_decref(q->granted);
}
