#include "audit/format.h"

#include "audit/read.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"

enum { DESCRIPTION_MAX = 2000 };

#define RED "\033[1;31m"
#define YELLOW "\033[33m"
#define BOLD "\033[1m"

struct log_line {
    struct arena *arena;
    const json_t *event;
    const char *label, *colour; /* a NULL label leaves the line out */
    struct buffer text;         /* not yet escaped */
};

static const char *field(const struct log_line *line, const char *key)
{
    return field_text(line->event, key);
}

static long long number(const json_t *object, const char *key)
{
    return (long long)field_count(object, key);
}

/* `format` has one %s, and is left out with it if the field is empty. */
static void add_field(struct log_line *line, const char *format, const char *key)
{
    if (*field(line, key))
        buffer_printf(&line->text, format, field(line, key));
}

static void add_number(struct log_line *line, const char *format, const char *key)
{
    if (json_is_integer(field_at(line->event, key)))
        buffer_printf(&line->text, format, number(line->event, key));
}

static void add_argv(struct log_line *line, const json_t *argv, size_t first)
{
    for (size_t i = first; i < json_array_size(argv); i++)
        buffer_printf(&line->text, "%s%s", i ? " " : "",
                      text_quote(line->arena, json_string_value(json_array_get(argv, i)) ?: ""));
}

static void add_json(struct log_line *line, const json_t *value)
{
    scoped_free char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    buffer_puts(&line->text, text ?: "");
}

static void describe_start(struct log_line *line)
{
    const json_t *policy = field_at(line->event, "policy");
    line->colour = BOLD;
    bool has_command = json_array_size(field_at(line->event, "command")) > 0;
    add_field(line, has_command ? "%s ran " : "%s tried to start a run", "user");
    add_argv(line, field_at(line->event, "command"), 0);
    add_field(line, " in %s", "workspace");
    if (*field_text(policy, "path"))
        buffer_printf(&line->text, ", under %s (%.12s)", field_text(policy, "path"),
                      field_text(policy, "sha256"));
    else if (policy)
        buffer_puts(&line->text, ", with no policy file");
}

static void describe_gate(struct log_line *line)
{
    const json_t *counts = field_at(line->event, "counts");
    const json_t *findings = field_at(line->event, "findings");
    line->colour = text_equal(field(line, "result"), "pass") ? NULL : RED;
    add_field(line, "for the MCP server %s: ", "server");
    buffer_printf(&line->text, "%s; %lld checks passed", field(line, "result"),
                  number(counts, "pass"));
    if (number(counts, "warn"))
        buffer_printf(&line->text, ", %lld warned", number(counts, "warn"));
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (!text_equal(field_text(finding, "status"), "warn"))
            buffer_printf(&line->text, "; %s: %s", field_text(finding, "id"),
                          field_text(finding, "status"));
    }
    add_field(line, "; %s", "problem");
}

/* Shows the program's file, not its argv[0], which the caller can set to anything. */
static void describe_command(struct log_line *line)
{
    const char *program = field(line, "program");
    const char *directory = path_parent(line->arena, *program == '/' ? program : "/");
    bool usual = text_among(directory, "/bin /sbin /usr/bin /usr/sbin /usr/local/bin");
    line->label = "ran";
    if (*program)
        buffer_puts(&line->text, text_quote(line->arena, usual ? path_name(program) : program));
    else
        buffer_puts(&line->text, "a program");
    add_argv(line, field_at(line->event, "words"), 1);
    if (field_at(line->event, "cut"))
        buffer_puts(&line->text, " [and more]");
    if (field_at(line->event, "unread"))
        buffer_puts(&line->text, " [its caller could not be read]");
}

static void describe_action(struct log_line *line)
{
    static const struct {
        const char *decision, *label, *colour;
    } labels[] = {
        {"allow", "allowed", NULL},
        {"deny", "DENIED", RED},
        {"ask", "HELD", YELLOW},
        {"mock", "mocked", YELLOW},
    };
    const json_t *arguments = field_at(line->event, "arguments");
    for (size_t i = 0; i < COUNT(labels); i++)
        if (text_equal(field(line, "decision"), labels[i].decision)) {
            line->label = labels[i].label;
            line->colour = labels[i].colour;
        }
    if (text_equal(field(line, "rule"), "any-command") && !line->colour)
        line->label = NULL; /* the line that says it ran comes next */
    add_field(line, "%s ", "kind");
    add_field(line, "%s", *field(line, "summary") ? "summary" : "target");
    if ((!*field(line, "summary") || text_equal(field(line, "kind"), "mcp")) &&
        json_object_size(arguments)) {
        buffer_puts(&line->text, " ");
        add_json(line, arguments);
    }
    if (line->text.length > DESCRIPTION_MAX / 2) { /* so that it cannot push the reason out */
        line->text.length = DESCRIPTION_MAX / 2;
        buffer_puts(&line->text, "...");
    }
    add_field(line, ", model %s", "model");
    if (!text_equal(field(line, "kind"), "mcp"))
        add_field(line, ", from the server %s", "server");
    add_field(line, " (%s)", "rule");
    add_field(line, ": %s", "reason");
    add_field(line, "; its id is %s", "id");
}

static void describe_result(struct log_line *line)
{
    const json_t *usage = field_at(line->event, "usage");
    const json_t *usd = field_at(line->event, "usd");
    add_number(line, "of #%lld", "of");
    add_number(line, ", status %lld", "status");
    add_field(line, ", %s", "status");
    add_field(line, ", %s", "outcome");
    for (const char *const *key = (const char *const[]){"sent", "received", NULL}; *key; key++)
        if (number(line->event, *key) > 0)
            buffer_printf(&line->text, ", %s %s",
                          format_size(line->arena, (uint64_t)number(line->event, *key)), *key);
    if (usage)
        buffer_printf(&line->text, ", %lld tokens", number(usage, "tokens"));
    if (json_is_number(usd))
        buffer_printf(&line->text, ", $%.4f", json_number_value(usd));
    if (json_is_true(field_at(line->event, "estimated")))
        buffer_puts(&line->text, " (estimated)");
    add_field(line, ": %s", "error");
}

static void describe_approval(struct log_line *line)
{
    line->colour = event_is_refusal(line->event) ? RED : YELLOW;
    add_number(line, "#%lld ", "of");
    add_field(line, "%s", "verdict");
    if (field_is(line->event, "via", "notify")) {
        add_field(line, " by the approval.notify script `%s`", "script");
        add_field(line, ", running as %s", "by");
    } else if (field_is(line->event, "via", "script")) {
        buffer_puts(&line->text, " by a script");
        add_field(line, ", `%s`", "script");
        add_field(line, ", running as %s", "by");
    } else {
        add_field(line, " by %s", "by");
        if (field_is(line->event, "via", "terminal"))
            buffer_puts(&line->text, " at a terminal");
        if (field_is(line->event, "via", "earlier"))
            buffer_puts(&line->text, ", who had approved such actions for the whole run");
    }
    add_field(line, ", signed by %s", "signer");
    add_field(line, " according to %s", "signers");
    add_field(line, ": %s", "reason");
}

static void describe_delay(struct log_line *line)
{
    add_number(line, "#%lld ", "of");
    buffer_printf(&line->text, "waits %s",
                  format_duration(line->arena, (uint64_t)number(line->event, "milliseconds")));
    add_field(line, " (%s)", "rule");
}

static void describe_allow(struct log_line *line)
{
    line->label = "opened";
    line->colour = YELLOW;
    add_field(line, "%s", "host");
    add_field(line, ", by %s", "by");
    if (field_is(line->event, "writes", "allow"))
        buffer_puts(&line->text, "; writes there need no approval");
}

static void describe_publish(struct log_line *line)
{
    line->label = "opened";
    line->colour = YELLOW;
    add_number(line, "port %lld inside", "inside");
    add_number(line, " as localhost:%lld", "port");
    add_field(line, ", by %s", "by");
}

static void describe_hand_in(struct log_line *line)
{
    line->label = "given";
    line->colour = YELLOW;
    add_field(line, "a copy of %s", "source");
    add_field(line, " at %s", "path");
    add_field(line, ", by %s", "user");
}

static void describe_extend(struct log_line *line)
{
    line->label = "raised";
    line->colour = YELLOW;
    add_field(line, "%s to ", "limit");
    if (field_is(line->event, "limit", "limits.time"))
        buffer_puts(&line->text, format_duration(line->arena, field_count(line->event, "total")));
    else
        buffer_printf(&line->text, "%.15g", json_number_value(field_at(line->event, "total")));
    add_field(line, ", by %s", "by");
    if (field_is(line->event, "via", "terminal"))
        buffer_puts(&line->text, " at the run's terminal");
}

static void describe_shell(struct log_line *line)
{
    line->colour = BOLD;
    add_number(line, "#%lld ", "of");
    add_field(line, "%s", "did");
    add_field(line, " by %s", "by");
    add_number(line, ", status %lld", "status");
}

static void describe_credential(struct log_line *line)
{
    line->label = "key";
    add_field(line, "%s ", "env");
    add_field(line, "%s", "did");
    if (number(line->event, "values") > 1)
        add_number(line, ", %lld values", "values");
    add_number(line, ", status %lld", "status");
    add_field(line, ": %s", "error");
}

static void describe_gateway(struct log_line *line)
{
    add_field(line, "%s", "did");
    add_field(line, ", for the server %s", "server");
    add_field(line, ", as a simulation: STOCKADE_STAND_IN names %s", "mock_server");
}

static void describe_mcp(struct log_line *line)
{
    add_field(line, "the server %s ", "server");
    add_field(line, "%s", "did");
    add_number(line, ", status %lld", "status");
    if (number(line->event, "status"))
        add_field(line, ": %s", "stderr");
}

static void describe_retry(struct log_line *line)
{
    add_number(line, "of #%lld, with ", "of");
    add_json(line, field_at(line->event, "responses"));
}

static void describe_kill(struct log_line *line)
{
    line->label = "KILLED";
    line->colour = RED;
    add_field(line, "by %s", "user");
}

static void describe_unrouted(struct log_line *line)
{
    line->label = "DENIED";
    line->colour = RED;
    buffer_printf(&line->text, "%s to reach an unlisted address directly; the sandbox has no route",
                  count_text(line->arena, field_count(line->event, "count"), "attempt"));
}

static void describe_exit(struct log_line *line)
{
    line->colour = event_is_refusal(line->event) ? RED : BOLD;
    add_number(line, "status %lld", "status");
    if (!text_equal(field(line, "reason"), "exited"))
        add_field(line, " (%s)", "reason");
    add_field(line, ": %s", "problem");
    if (json_is_object(field_at(line->event, "recording")))
        buffer_puts(&line->text, "; its output is recorded");
}

static void describe_review(struct log_line *line)
{
    const json_t *flagged = field_at(line->event, "flagged");
    add_field(line, "by %s", "user");
    add_number(line, "; files: %lld", "files");
    add_number(line, ", commits: %lld", "commits");
    add_number(line, "; left as they were: %lld", "left");
    if (json_array_size(flagged))
        buffer_puts(&line->text, "; flagged: ");
    add_argv(line, flagged, 0);
}

/* An unknown event, as from a later release, is shown as JSON. */
static void describe_other(struct log_line *line)
{
    json_auto_t *rest = json_deep_copy(line->event);
    for (const char *const *key =
             (const char *const[]){"version", "time", "run", "line", "hash", NULL};
         *key; key++)
        json_object_del(rest, *key);
    add_json(line, rest);
}

static const struct event_format {
    const char *event;
    void (*describe)(struct log_line *line);
} event_formats[] = {
    {"start", describe_start},
    {"gate", describe_gate},
    {"command", describe_command},
    {"action", describe_action},
    {"result", describe_result},
    {"approval", describe_approval},
    {"delay", describe_delay},
    {"allow", describe_allow},
    {"credential", describe_credential},
    {"gateway", describe_gateway},
    {"kill", describe_kill},
    {"unrouted", describe_unrouted},
    {"exit", describe_exit},
    {"mcp", describe_mcp},
    {"retry", describe_retry},
    {"apply", describe_review},
    {"sync", describe_review},
    {"rollback", describe_review},
    {"discard", describe_review},
    {"publish", describe_publish},
    {"hand-in", describe_hand_in},
    {"extend", describe_extend},
    {"shell", describe_shell},
    {"other", describe_other},
};

bool event_is_refusal(const json_t *event)
{
    const char *kind = field_text(event, "event");
    if (text_equal(kind, "approval"))
        return !text_equal(field_text(event, "verdict"), "approved");
    if (text_equal(kind, "gate"))
        return !text_equal(field_text(event, "result"), "pass");
    if (text_equal(kind, "exit"))
        return field_is(event, "reason", "refused");
    if (text_equal(kind, "unrouted"))
        return true;
    return text_equal(kind, "action") && text_equal(field_text(event, "decision"), "deny");
}

static const char *time_of(struct log_format *log_format, const json_t *event, struct buffer *out)
{
    const char *time = field_text(event, "time");
    if (strspn(time, "0123456789-T:") < strlen("2030-01-31T00:00:00"))
        return "";
    if (strncmp(log_format->date, time, sizeof log_format->date - 1) != 0) {
        memcpy(log_format->date, time, sizeof log_format->date - 1);
        buffer_printf(out, "%s, in UTC\n", log_format->date);
    }
    return time + sizeof log_format->date;
}

void log_format_event(struct log_format *log_format, const json_t *event, struct buffer *out)
{
    const struct event_format *format = event_formats;
    while (format < event_formats + COUNT(event_formats) - 1 &&
           !text_equal(format->event, field_text(event, "event")))
        format++;
    scoped_arena arena = {0};
    struct log_line line = {.arena = &arena, .event = event, .label = format->event};
    format->describe(&line);
    scoped_buffer text = line.text;
    if (!line.label)
        return;
    const char *colour = log_format->colour ? line.colour : NULL;
    const char *time = time_of(log_format, event, out);
    buffer_printf(out, "%-8.8s %5s  %s%-8s%s  ", time,
                  arena_printf(&arena, "#%lld", number(event, "line")), colour ?: "", line.label,
                  colour ? "\033[0m" : "");
    bool cut = text.length > DESCRIPTION_MAX;
    text_add_safe(out, buffer_text(&text), cut ? DESCRIPTION_MAX : text.length);
    buffer_puts(out, cut ? "... (--format json has the rest)\n" : "\n");
}
