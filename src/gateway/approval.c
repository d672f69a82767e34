/* Held actions as people see them, and what people answer. */
#include "gateway/monitor.h"
#include "gateway/pending_action.h"
#include "gateway/push.h"
#include "gateway/spool.h"
#include "lib/base64.h"
#include "lib/digest.h"
#include "lib/json.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/org.h"
#include "proto/gateway_launch.h"

#include <stdio.h>
#include <sys/param.h>

enum { NOTIFIED_SUMMARY_MAX = 1000, BODY_PART = 1 << 20, NONCE_BYTES = 16 };

/* An agent that loops must not flood someone's phone. */
static const struct rate notice_rate_max = {30, 60000, NULL};

static json_t *optional(const char *text)
{
    return text ? audit_text(text) : NULL;
}

json_t *pending_action_describe(const struct pending_action *pending)
{
    const struct firewall_request *request = &pending->request;
    const struct tool *tool = pending->decision.tool;
    bool is_tunnel =
        request->action->kind == ACTION_HTTP && text_equal(request->action->method, "CONNECT");
    return json_pack("{ss* ss so so sO* so* so* so* ss so*}", "id", pending->id, "kind",
                     is_tunnel ? "connect" : action_kind_names[request->action->kind], "target",
                     audit_text(request->target), "summary", audit_text(request->summary),
                     "arguments", request->arguments, "tool", optional(tool ? tool->name : NULL),
                     "model", optional(request->model), "server", optional(request->action->server),
                     "rule", pending->decision.rule, "reason", optional(pending->reason));
}

static bool takes_two_steps(const struct gateway *gateway)
{
    return gateway->policy->tier.level >= TIER_TWO_STEPS;
}

static const char *signature_rule(struct arena *arena, const struct gateway *gateway)
{
    return org_signature_rule(arena, gateway->whole_policy->org, SIGN_APPROVALS);
}

/* What an approver on another machine needs besides, and what ties a signature to this action. */
static json_t *signing_fields(struct arena *arena, const struct pending_action *pending)
{
    const struct gateway *gateway = pending->gateway;
    return json_pack("{so so ss ss* so*}", "user", audit_text(gateway->firewall->user), "machine",
                     audit_text(gateway->firewall->machine), "nonce", pending->nonce, "body_sha256",
                     pending->body_sha256, "signature_rule",
                     optional(signature_rule(arena, gateway)));
}

/* Nothing is redacted: the approver must see what would be sent, and it is not stored. */
json_t *pending_action_entry(const struct pending_action *pending)
{
    scoped_arena scratch = {0};
    const struct tool *tool = pending->decision.tool;
    json_t *entry = pending_action_describe(pending);
    json_object_update_new(
        entry,
        json_pack("{ss ss ss si ss* so* so* so*}", "run", pending->gateway->run, "since",
                  format_time(&scratch, pending->since), "until",
                  format_time(&scratch, pending->since + (time_t)(pending->timeout_ms / 1000)),
                  "steps", 1 + takes_two_steps(pending->gateway), "risk",
                  tool && tool->risk ? risk_level_names[tool->risk] : NULL, "purpose",
                  optional(tool ? tool->purpose : NULL), "owner",
                  optional(tool ? tool->owner : NULL), "content",
                  optional(pending->request.content)));
    /* To approve a changed tool is to accept its new definition, so each needs a look. */
    if (pending->request.hold && !pending->request.opens_host)
        json_object_set_new(entry, "once_only", json_true());
    json_object_update_new(entry, signing_fields(&scratch, pending));
    return entry;
}

json_t *firewall_pending(const struct gateway *gateway)
{
    json_t *all = json_array();
    for (const struct pending_action *each = TAILQ_FIRST(&gateway->firewall->pending_actions); each;
         each = TAILQ_NEXT(each, link))
        if (each->held)
            json_array_append_new(all, pending_action_entry(each));
    return json_pack("{so}", "pending", all);
}

static void on_notified(void *context, const struct monitor_result *result, int fd)
{
    fd_close(&fd);
    if (result->failed)
        gateway_notice(context, "approval.notify failed: %s", result->text);
}

static const char *body_sha256(struct arena *arena, const struct spool *body)
{
    if (!body || !body->length)
        return NULL;
    return body->has_file ? spool_sha256(arena, body)
                          : digest_hex(arena, body->front.data, body->front.length);
}

void pending_action_announce(struct pending_action *pending)
{
    struct gateway *gateway = pending->gateway;
    pending->nonce = text_random(&pending->arena, NONCE_BYTES);
    pending->body_sha256 = body_sha256(&pending->arena, pending->request.body);
    const char *summary = audit_redact(gateway->audit, &pending->arena, pending->request.summary,
                                       strnlen(pending->request.summary, NOTIFIED_SUMMARY_MAX));
    struct window *notices = &gateway->firewall->notices;
    gateway_message_send(gateway->supervisor, GATEWAY_HELD,
                         arena_printf(&pending->arena, "%s %s", pending->id, summary));
    if (!gateway->whole_policy->approval.notify.count ||
        window_wait(notices, &notice_rate_max, clock_ms()))
        return;
    window_add(notices, &notice_rate_max, clock_ms());
    struct monitor_request request = {.kind = MONITOR_NOTIFY};
    json_auto_t *held = pending_action_entry(pending);
    json_object_del(held, "arguments");
    json_object_del(held, "content");
    json_object_set_new(held, "summary", json_string(summary));
    if (json_dumpb(held, request.text, sizeof request.text - 1, JSON_COMPACT) >=
            sizeof request.text ||
        monitor_request_send(gateway, &request, -1, on_notified, gateway) < 0)
        gateway_notice(gateway, "approval.notify could not be run for %s", pending->id);
}

json_t *approval_problem(const char *text)
{
    return json_pack("{so}", "error", audit_text(text));
}

struct pending_action *pending_action_find(const struct gateway *gateway, const json_t *request)
{
    struct pending_action *pending = TAILQ_FIRST(&gateway->firewall->pending_actions);
    while (pending && !(pending->held && field_is(request, "id", pending->id)))
        pending = TAILQ_NEXT(pending, link);
    return pending;
}

static json_t *base64(const struct buffer *bytes)
{
    scoped_arena scratch = {0};
    return json_string(base64_encode(&scratch, buffer_text(bytes), bytes->length));
}

json_t *firewall_body(const struct gateway *gateway, const json_t *request)
{
    const struct pending_action *pending = pending_action_find(gateway, request);
    uint64_t offset = field_count(request, "offset");
    scoped_buffer part = {0};
    if (!pending)
        return approval_problem(NOT_HELD);
    const struct spool *body = pending->request.body;
    if (!body)
        return approval_problem(
            "it is not an HTTP request; `stockade pending --whole` shows all of it");
    while (part.length < BODY_PART && offset + part.length < body->length)
        if (spool_read(body, offset + part.length, &part) < 0)
            return approval_problem("its body cannot be read");
    return json_pack("{so}", "bytes", base64(&part));
}

json_t *firewall_packs(const struct gateway *gateway)
{
    const struct push_memory *memory = gateway->pushes;
    size_t first = memory->pack_count - MIN(memory->pack_count, PUSH_PACKS_KEPT);
    json_t *packs = json_array();
    for (size_t i = first; i < memory->pack_count; i++)
        json_array_append_new(packs, base64(&memory->packs[i % PUSH_PACKS_KEPT]));
    return json_pack("{so}", "packs", packs);
}

/* NULL once both steps are taken. */
static json_t *take_step(struct pending_action *pending, const json_t *request)
{
    const char *target = json_string_value(json_object_get(request, "target"));
    if (target && !text_equal(target, pending->request.target))
        return approval_problem("that is not this action's target; it is still pending");
    if (!takes_two_steps(pending->gateway) || (target && pending->first_step_taken))
        return NULL;
    if (!pending->first_step_taken && !pending_action_log(pending, "first-step", request, NULL))
        return approval_problem(UNLOGGED);
    pending->first_step_taken = true;
    return json_pack("{sb so}", "settled", false, "action", pending_action_entry(pending));
}

json_t *pending_action_turn_down(struct pending_action *pending, const json_t *request,
                                 const char *why)
{
    scoped_arena scratch = {0};
    pending_action_log(pending, "not-accepted", request, why);
    return approval_problem(arena_printf(&scratch, "it is still pending: %s", why));
}

json_t *pending_action_settle(struct pending_action *pending, const json_t *request, bool approve,
                              json_t *proof)
{
    scoped_arena scratch = {0};
    const char *rule = approve && !proof ? signature_rule(&scratch, pending->gateway) : NULL;
    if (rule)
        return pending_action_turn_down(
            pending, request,
            arena_printf(&scratch,
                         "%s: approvals must be signed; `stockade pending --export %s` writes what "
                         "to sign",
                         rule, pending->id));
    pending->proof = proof;
    json_t *answer = approve ? take_step(pending, request) : NULL;
    if (answer) {
        pending->proof = NULL;
        return answer;
    }
    answer = json_pack("{sb so}", "settled", true, "action", pending_action_entry(pending));
    if (!approve) {
        pending_action_deny(pending, request);
    } else if (pending_action_approve(pending, request) < 0) {
        json_decref(answer);
        return approval_problem(UNLOGGED);
    }
    return answer;
}

json_t *firewall_settle(struct gateway *gateway, json_t *request, bool approve)
{
    struct pending_action *pending = pending_action_find(gateway, request);
    return pending ? pending_action_settle(pending, request, approve, NULL)
                   : approval_problem(NOT_HELD);
}
