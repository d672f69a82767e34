/* The switch itself ends the gateways and the processes, and so knows how that went. Revoking is
 * the monitors' work and saving is the supervisor's, so those are read from the log and the record.
 * A step that is not recorded as done has failed. */
#include "run/kill.h"

#include "audit/read.h"
#include "lib/text.h"
#include "lib/units.h"
#include "run/kill_switch.h"

#include <sys/param.h>

enum { TIDYING_MS = 60000 };

static void add_step(struct kill_report *report, const char *name, enum kill_state state,
                     const char *text)
{
    struct arena *arena = report->record->arena;
    *list_push(arena, &report->steps) = (struct kill_step){name, state, arena_strdup(arena, text)};
    report->worst = MAX(report->worst, state);
}

/* Follows one credential through the latest session. `steps` has what is known of each so far. */
static void note_credential(struct arena *arena, const json_t *event, json_t *steps)
{
    const char *server = field_text(event, "gateway");
    const char *name = arena_printf(arena, "%s%s%s", field_text(event, "env"),
                                    *server ? " of the MCP server " : "", server);
    const char *text = NULL;
    bool failed = true;
    if (field_is(event, "did", "revoked")) {
        text = "is revoked";
        failed = false;
    } else if (field_at(event, "status")) {
        text = arena_printf(arena, "may still be valid; revoke it by hand (%s)",
                            field_text(event, "error"));
    } else if (field_at(event, "revocable")) {
        text = "may still be valid, since its `revoke` has not finished; revoke it by hand";
    } else if (field_is(event, "did", "fetched")) {
        text = "has no `revoke`, and stays valid; the agent had only its placeholder";
        failed = false;
    }
    if (text)
        json_object_set_new(steps, name,
                            json_pack("{so sb}", "text", json_text(text), "failed", failed));
}

static void add_credential_steps(struct kill_report *report)
{
    scoped_arena scratch = {0};
    struct error err;
    scoped_audit_reader reader = audit_reader_open(&scratch, report->record->directory, &err);
    if (!reader && err.code != ENOENT)
        add_step(report, "credential", KILL_FAILED, err.text);
    json_auto_t *steps = json_object();
    for (const json_t *event; reader && (event = audit_next(reader));) {
        if (field_is(event, "event", "start"))
            json_object_clear(steps);
        if (field_is(event, "event", "credential"))
            note_credential(&scratch, event, steps);
    }
    const char *name;
    const json_t *step;
    json_object_foreach (steps, name, step)
        add_step(report, "credential",
                 json_is_true(field_at(step, "failed")) ? KILL_FAILED : KILL_DONE,
                 arena_printf(&scratch, "%s %s", name, field_text(step, "text")));
}

static void add_ending_steps(struct kill_report *report, const struct kill_switch *pulled)
{
    if (pulled->gateway_problem)
        add_step(report, "gateway", KILL_FAILED, pulled->gateway_problem);
    else if (pulled->had_gateway && report->was_running)
        add_step(report, "gateway", KILL_DONE,
                 "ended: connections are cut, and pending actions are cancelled");
    if (pulled->process_problem)
        add_step(report, "processes", KILL_FAILED, pulled->process_problem);
    else if (report->was_running)
        add_step(report, "processes", KILL_DONE, "ended");
}

static void add_tidying_steps(struct kill_report *report, struct kill_switch *pulled,
                              int64_t deadline)
{
    struct record *record = pulled->record;
    struct error err;
    bool ended = kill_switch_await(pulled, deadline, &err) == 0;
    add_credential_steps(report);
    if (!ended) {
        add_step(report, "changes", KILL_UNTIDY, err.text);
        return;
    }
    if (access(record->directory, F_OK) < 0) /* killed at its gate, it has left no record */
        return;
    if (record_load(record, &err) < 0)
        add_step(report, "changes", KILL_UNTIDY, err.text);
    else if (record->phase == PHASE_STARTED)
        add_step(report, "changes", KILL_UNTIDY,
                 "kept, but perhaps not on disk yet; `stockade changes` tries again");
    else if (text_among(record->outcome, "clean done"))
        add_step(report, "changes", KILL_DONE, "none are staged");
    else
        add_step(report, "changes", KILL_DONE, "saved");
    report->has_changes =
        record->phase == PHASE_STARTED || !text_among(record->outcome, "clean done");
    if (kill_switch_close_log(pulled, &err) < 0)
        add_step(report, "log", KILL_UNTIDY, err.text);
    else if (pulled->logged)
        add_step(report, "log", KILL_DONE, record->ended ? "sealed" : "records the kill");
}

/* All are killed before any is waited for, and a failure with one does not spare the next. */
void kill_runs(struct arena *arena, const struct records *records, kill_report_fn *show,
               void *context)
{
    struct LIST(struct kill_switch) switches = {0};
    list_each (record, records)
        kill_switch_pull(record, list_push(arena, &switches));
    int64_t deadline = clock_ms() + TIDYING_MS;
    list_each (pulled, &switches) {
        struct kill_report report = {.record = pulled->record,
                                     .was_running = pulled->supervisor >= 0};
        add_ending_steps(&report, pulled);
        if (report.was_running)
            add_tidying_steps(&report, pulled, deadline);
        show(context, &report);
    }
}
