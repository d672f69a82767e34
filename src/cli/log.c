#include "audit/format.h"
#include "audit/playback.h"
#include "audit/query.h"
#include "audit/suggest.h"
#include "cli/org.h"
#include "cli/output.h"
#include "cli/project.h"
#include "cli/runs.h"
#include "gateway/model/reading.h"
#include "lib/json.h"
#include "lib/text.h"
#include "run/refused.h"

#include <float.h>
#include <inttypes.h>

enum log_output { LOG_AS_TEXT, LOG_AS_JSON, LOG_AS_CAST };
enum { FOLLOW_US = 50000, HASH_DIGITS_MIN = 12, FLUSH_BYTES = 65536 };

struct log_session {
    const struct invocation *call;
    struct record record;
    struct audit_reader *reader;
    enum log_output format;
    struct log_format log_format;
    json_t *held; /* for --denied: the actions that wait for approval, by their line */
    bool shown;
    struct buffer out;
};

static void show(struct log_session *session, const json_t *event)
{
    session->shown = true;
    if (session->format == LOG_AS_TEXT)
        log_format_event(&session->log_format, event, &session->out);
    else
        json_print_line(event, DBL_DIG, &session->out);
}

/* A refused approval comes with the action that it was for. */
static void show_if_refused(struct log_session *session, json_t *event)
{
    const json_t *action;
    if (!audit_match_refusal(session->held, event, &action))
        return;
    if (action)
        show(session, action);
    show(session, event);
}

static int flush(struct log_session *session)
{
    int result = output_write(session->call, &session->out);
    buffer_free(&session->out);
    return result;
}

static int show_events(struct log_session *session)
{
    bool follow = flag_given(session->call, "follow"), denied = flag_given(session->call, "denied");
    bool streaming = !flag_given(session->call, "output");
    for (bool more = true; more;) {
        more = follow && record_is_running(&session->record);
        for (json_t *event; (event = audit_next(session->reader));) {
            if (denied)
                show_if_refused(session, event);
            else
                show(session, event);
            if (streaming && session->out.length > FLUSH_BYTES && flush(session) < 0)
                return -1;
        }
        if ((streaming || !more) && flush(session) < 0)
            return -1;
        if (more)
            usleep(FOLLOW_US);
    }
    if (denied && session->format == LOG_AS_TEXT)
        notice("%sfiles and system calls that the sandbox kept from the agent are not logged",
               session->shown ? "" : "the gate, the gateway and the rules refused nothing; ");
    if (!audit_problem(session->reader))
        return EXIT_PASS;
    notice("this log cannot be trusted: %s", audit_problem(session->reader));
    return EXIT_FINDING;
}

/* A host that was allowed during the run needs no line if the policy has it by now. */
static void drop_saved(const struct log_session *session, const struct strings *allowed,
                       struct suggestions *all)
{
    struct arena *arena = session->call->arena;
    const struct record *record = &session->record;
    struct policy policy = {.root = record->root};
    struct endpoint host;
    struct error unused;
    const char *file = allowed->count ? record->policy ?: policy_find(arena, record->root) : NULL;
    if (!file || policy_load(arena, file, &policy, &unused) < 0)
        return;
    list_each (name, allowed)
        if (endpoint_parse(arena, *name, 443, true, &host, &unused) == 0 &&
            endpoints_match(&policy.network.allow, &host))
            suggestions_drop(all, &host);
}

static int suggest(struct log_session *session)
{
    struct suggestions all = {0};
    struct arena *arena = session->call->arena;
    struct strings allowed = {0};
    for (const json_t *event; (event = audit_next(session->reader));) {
        suggestions_add(arena, &all, event);
        if (field_is(event, "event", "allow"))
            strings_add(arena, &allowed, arena_strdup(arena, field_text(event, "host")));
    }
    drop_saved(session, &allowed, &all);
    if (session->format == LOG_AS_JSON) {
        json_t *list = json_array();
        list_each (each, &all)
            json_array_append_new(list, json_pack("{ss ss sI}", "key", each->key, "yaml",
                                                  each->value, "count", (json_int_t)each->count));
        json_write(json_pack("{si so so}", "version", 1, "run", json_text(session->record.id),
                             "suggestions", list),
                   &session->out);
    } else if (all.count) {
        buffer_printf(
            &session->out,
            "# What run %s was refused. The agent chose these: keep only what it needs.\n",
            session->record.id);
        suggestions_yaml(&all, &session->out);
    } else {
        notice("run %s was refused nothing that a line of policy would allow", session->record.id);
    }
    return flush(session);
}

static void say_verdict(struct log_session *session, const struct audit_verdict *verdict,
                        bool running)
{
    buffer_printf(&session->out, "The log of run %s is ", session->record.id);
    if (verdict->state == AUDIT_BROKEN)
        buffer_printf(&session->out, "BROKEN: %s.\n", verdict->problem);
    else if (verdict->state == AUDIT_UNFINISHED && verdict->signer && !running)
        buffer_printf(&session->out,
                      "unfinished: its chain holds up to line %" PRId64
                      ", but what follows line %" PRId64
                      " is not signed. `stockade sign --log %s` signs it.\n",
                      verdict->end.lines, verdict->signed_lines, session->record.id);
    else if (verdict->state == AUDIT_UNFINISHED)
        buffer_printf(&session->out,
                      "unfinished: %s. Its chain holds up to line %" PRId64 ", but lines cut from "
                      "the end would not show.\n",
                      running ? "the run is still running" : "the run was cut off",
                      verdict->end.lines);
    else
        buffer_printf(&session->out, "intact: %" PRId64 " lines, %" PRId64 " bytes, last hash %s\n",
                      verdict->end.lines, verdict->end.bytes, verdict->end.hash);
    if (verdict->signer && verdict->state != AUDIT_BROKEN)
        buffer_printf(&session->out, "Signed by %s, up to line %" PRId64 ".\n",
                      text_safe(session->call->arena, verdict->signer), verdict->signed_lines);
}

static int judge(const struct log_session *session, struct audit_verdict *verdict)
{
    const struct invocation *call = session->call;
    const struct audit_expectation expected = {.run = session->record.id,
                                               .ended = session->record.ended,
                                               .hash = flag_value(call, "hash")};
    struct seal_signers signers = {.file = flag_value(call, "signers")};
    if (org_from_flags(call, &signers.org) < 0)
        return -1;
    if (signers.file || org_signature_rule(call->arena, signers.org, SIGN_LOGS))
        return audit_verify_signed(call->arena, session->reader, session->record.directory,
                                   &expected, &signers, verdict, call->err);
    *verdict = audit_verify_expected(session->reader, &expected);
    return 0;
}

static json_t *verdict_json(const struct log_session *session, const struct audit_verdict *verdict,
                            bool running)
{
    static const char *const names[] = {"intact", "unfinished", "broken"};
    json_t *fields =
        json_pack("{si so ss sb sI sI ss so}", "version", 1, "run", json_text(session->record.id),
                  "result", names[verdict->state], "running", running, "lines",
                  (json_int_t)verdict->end.lines, "bytes", (json_int_t)verdict->end.bytes, "hash",
                  verdict->end.hash, "problem", json_text(verdict->problem));
    if (verdict->signer && verdict->state != AUDIT_BROKEN)
        json_object_update_new(fields,
                               json_pack("{so sI}", "signer", json_text(verdict->signer),
                                         "signed_lines", (json_int_t)verdict->signed_lines));
    return fields;
}

static int verify(struct log_session *session)
{
    static const int statuses[] = {EXIT_PASS, EXIT_UNKNOWN, EXIT_FINDING};
    bool running = record_is_running(&session->record);
    struct audit_verdict verdict;
    if (judge(session, &verdict) < 0)
        return -1;
    if (session->format == LOG_AS_JSON)
        json_write(verdict_json(session, &verdict, running), &session->out);
    else
        say_verdict(session, &verdict, running);
    return flush(session) < 0 ? -1 : statuses[verdict.state];
}

static int play(struct log_session *session)
{
    const char *directory = session->record.directory;
    int played = session->format == LOG_AS_TEXT
                     ? playback_text(directory, &session->out, session->call->err)
                     : playback_cast(directory, &session->out, session->call->err);
    if (played < 0)
        return -1;
    if (!session->out.length)
        notice("run %s has no recorded output", session->record.id);
    return flush(session);
}

static int transcribe(struct log_session *session)
{
    bool json = session->format == LOG_AS_JSON;
    if (transcript_show(session->call->arena, session->record.directory, json, &session->out,
                        session->call->err) < 0)
        return -1;
    return flush(session);
}

static const struct log_mode {
    const char *flags; /* any of which chooses it */
    int (*show)(struct log_session *session);
} modes[] = {{"follow denied", show_events},
             {"verify hash signers", verify},
             {"suggest", suggest},
             {"transcript", transcribe},
             {"recording", play}};

static const struct log_mode *choose_mode(const struct invocation *call, enum log_output format)
{
    const struct log_mode *chosen = format == LOG_AS_CAST ? &modes[COUNT(modes) - 1] : NULL;
    const char *by = "format cast";
    list_each (flag, &call->flags)
        for (const struct log_mode *mode = modes; mode < modes + COUNT(modes); mode++) {
            if (!text_among(flag->name, mode->flags))
                continue;
            if (chosen && chosen != mode) {
                error_set(call->err, "--%s and --%s show different things; give one", by,
                          flag->name);
                return NULL;
            }
            chosen = mode;
            by = flag->name;
        }
    return chosen ?: modes;
}

static int check_hash(const struct invocation *call)
{
    const char *hash = flag_value(call, "hash");
    if (hash && (strlen(hash) < HASH_DIGITS_MIN || hash[strspn(hash, "0123456789abcdef")]))
        return fail(call->err,
                    "--hash takes the hash printed at a run's end, or its first %d digits",
                    HASH_DIGITS_MIN);
    return 0;
}

static int choose_run(const struct invocation *call, struct record *record)
{
    if (call->operands.count > 1)
        return fail(call->err, "log takes one run and no paths; see `stockade log --help`");
    const char *root = project_root(call);
    const char *name = call->operands.count ? call->operands.items[0] : NULL;
    return root ? refused_or_run_find(call->arena, name, root, record, call->err) : -1;
}

static int run(struct invocation *call)
{
    int format = flag_choice(call, "format", "text json cast");
    const struct log_mode *mode = format < 0 ? NULL : choose_mode(call, format);
    json_auto_t *held = json_object();
    struct log_session session = {.call = call,
                                  .format = format,
                                  .held = held,
                                  .log_format = {.colour = output_has_colour(call)}};
    if (!mode || check_hash(call) < 0 || output_check(call) < 0 ||
        choose_run(call, &session.record) < 0)
        return -1;
    scoped_audit_reader reader =
        audit_reader_open(call->arena, session.record.directory, call->err);
    if (!reader && call->err->code != ENOENT)
        return -1;
    if (!reader) {
        notice(
            "run %s has no log: it ended before the check at launch, or an older release made it",
            session.record.id);
        if (flag_given(call, "hash") || flag_given(call, "signers"))
            return EXIT_FINDING;
        return mode->show == verify ? EXIT_UNKNOWN : EXIT_PASS;
    }
    session.reader = reader;
    int status = mode->show(&session);
    buffer_free(&session.out);
    return status;
}

static const struct flag flags[] = {
    {"follow", NULL, "keep printing events until the run ends"},
    {"denied", NULL, "show only what was refused"},
    {"suggest", NULL, "print the policy lines that would have allowed that"},
    {"verify", NULL, "check that nothing in the run's record was changed or removed"},
    {"hash", "HASH", "verify, and expect the hash printed at the run's end"},
    {"signers", "FILE", "verify, and expect a signature by a key in this allowed-signers file"},
    {"recording", NULL, "show what the command printed, as plain text"},
    {"transcript", NULL, "show prompts, replies and tool calls"},
    {"format", "FORMAT", "text, json, or cast for the recording as an asciicast"},
    FLAG_OUTPUT,
    FLAG_RUN_WORKSPACE,
    FLAG_ORG,
    {0},
};

const struct command log_command = {
    .name = "log",
    .operands = "[RUN]",
    .summary = "Read or verify a run's audit log",
    .details =
        "Exit status of --verify: 0 intact, 1 broken, 3 unfinished (live, or cut off).\n"
        "Set " SIGNING_VARIABLE " to an SSH key, and each run's log is signed as it is sealed.\n"
        "Where a signature is expected, a log with none is broken, and one that has grown\n"
        "since it was signed is unfinished.\n\n"
        "Examples:\n"
        "  stockade log --follow\n"
        "  stockade log --suggest\n"
        "  stockade log --format cast --output run.cast && asciinema play run.cast\n",
    .flags = flags,
    .run = run,
};
