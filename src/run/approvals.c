#include "run/approvals.h"

#include "audit/audit.h"
#include "lib/process.h"
#include "lib/redact.h"
#include "lib/text.h"
#include "proto/gateway_control.h"

#include <sodium.h>

enum { SCRIPT_LENGTH_MAX = 300 };

static int ask_gateway(struct arena *arena, const struct record *record, const char *gateway,
                       struct held_actions *actions, struct error *err)
{
    json_auto_t *answer = gateway_call(record->directory, gateway,
                                       control_request(CONTROL_PENDING, json_object()), err);
    if (!answer) {
        /* A gateway that is just starting or ending holds nothing. */
        if (err->code == ECONNREFUSED || err->code == ENOENT || !record_is_running(record))
            return 0;
        return fail_context(err, "run %s", record->id);
    }
    field_each (entry, answer, "pending")
        *list_push(arena, actions) = (struct held_action){
            .entry = json_incref((json_t *)entry), .record = record, .gateway = gateway};
    return 0;
}

int approvals_of_run(struct arena *arena, const struct record *record, struct held_actions *actions,
                     struct error *err)
{
    struct strings gateways = gateway_names(arena, record->directory);
    list_each (gateway, &gateways)
        if (ask_gateway(arena, record, *gateway, actions, err) < 0)
            return -1;
    return 0;
}

int approvals_list(struct arena *arena, const char *name, struct held_actions *actions,
                   struct error *err)
{
    struct records records = {0};
    int found = name ? record_find(arena, name, ".", list_push(arena, &records), err)
                     : records_list(arena, &records, err);
    if (found < 0)
        return -1;
    list_each (record, &records)
        if (record_is_running(record) && approvals_of_run(arena, record, actions, err) < 0)
            return -1;
    return 0;
}

void approvals_release(struct held_actions *actions)
{
    list_each (action, actions)
        json_decref(action->entry);
}

const struct held_action *approvals_find(struct arena *arena, const char *id,
                                         struct held_actions *actions, struct error *err)
{
    const struct held_action *found = NULL;
    if (approvals_list(arena, NULL, actions, err) < 0)
        return NULL;
    list_each (action, actions) {
        if (!field_is(action->entry, "id", id))
            continue;
        if (found) {
            error_set(err, "two runs hold that id; use `stockade pending --watch RUN`");
            return NULL;
        }
        found = action;
    }
    if (!found)
        error_set(err,
                  "no action \"%.64s\" is pending: it may have been answered, or timed out; "
                  "`stockade pending` lists what is",
                  id);
    return found;
}

static json_t *call(const struct held_action *action, enum control_kind kind, json_t *request,
                    struct error *err)
{
    const char *id = field_text(action->entry, "id");
    json_object_set_new(request, "id", json_string(id));
    json_t *reply = gateway_call(action->record->directory, action->gateway,
                                 control_request(kind, request), err);
    if (!reply)
        error_prefix(err, "%s", id);
    return reply;
}

/* A shell gives each command that is typed a process group of its own, and the terminal. A script
 * keeps its commands in its own group, even if it was started at a terminal. */
static bool was_typed(void)
{
    return tcgetpgrp(STDIN_FILENO) == getpgrp() && getpgid(getppid()) != getpgrp();
}

/* Who answers, and how. This records an honest caller; any process of the user's could lie. */
static json_t *origin(enum answer_source source)
{
    scoped_arena scratch = {0};
    const char *script = getenv(NOTIFY_VARIABLE);
    const char *via = script ? "notify" : "script";
    if (source == ANSWERED_EARLIER)
        return json_pack("{so ss}", "by", audit_user(), "via", "earlier");
    if (!script && (source == ANSWERED_AT_PROMPT || was_typed()))
        return json_pack("{so ss}", "by", audit_user(), "via", "terminal");
    if (!script) {
        struct strings words = process_argv(&scratch, getppid());
        words = redact_command(&scratch, &words);
        script = strings_join(&scratch, &words, " ");
    }
    script = arena_printf(&scratch, "%.*s", SCRIPT_LENGTH_MAX, script);
    return json_pack("{so ss so}", "by", audit_user(), "via", via, "script", audit_text(script));
}

static int answer(const struct held_action *action, enum control_kind kind,
                  enum answer_source source, const char *key, const char *value, struct error *err)
{
    json_t *request = origin(source);
    if (value)
        json_object_set_new(request, key, audit_text(value));
    if (action->signature)
        json_object_set_new(request, "signature", audit_text(action->signature));
    if (action->signers)
        json_object_set_new(request, "signers", audit_text(action->signers));
    json_auto_t *reply = call(action, kind, request, err);
    return reply ? json_is_true(field_at(reply, "settled")) : -1;
}

int approvals_approve(const struct held_action *action, enum answer_source source,
                      const char *target, struct error *err)
{
    return answer(action, CONTROL_APPROVE, source, "target", target, err);
}

int approvals_deny(const struct held_action *action, enum answer_source source, const char *reason,
                   struct error *err)
{
    return answer(action, CONTROL_DENY, source, "reason", reason, err);
}

int approvals_decode(const json_t *base64, struct buffer *out)
{
    size_t size = json_string_length(base64), length;
    scoped_free unsigned char *bytes = must_realloc(NULL, size + 1);
    if (!json_is_string(base64) ||
        sodium_base642bin(bytes, size, json_string_value(base64), size, NULL, &length, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0)
        return -1;
    buffer_add(out, bytes, length);
    return 0;
}

ssize_t approvals_read_body(const struct held_action *action, uint64_t offset, struct buffer *out,
                            struct error *err)
{
    size_t before = out->length;
    json_auto_t *reply =
        call(action, CONTROL_BODY, json_pack("{sI}", "offset", (json_int_t)offset), err);
    if (!reply)
        return -1;
    if (approvals_decode(field_at(reply, "bytes"), out) < 0)
        return fail(err, "the run's gateway is from another version");
    return (ssize_t)(out->length - before);
}

json_t *approvals_packs(const struct held_action *action, struct error *err)
{
    return call(action, CONTROL_PACKS, json_object(), err);
}
