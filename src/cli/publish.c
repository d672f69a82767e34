#include "cli/publish.h"

#include "assess/schedule/schedule.h"
#include "cli/output.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "report/drift.h"
#include "report/evidence.h"
#include "report/history.h"
#include "report/policy_subject.h"

#include <sys/stat.h>

int publish_format(const struct invocation *call)
{
    /* Not .json or .sarif: scripts already get text under those names. */
    const char *file = flag_value(call, "output");
    if (file && text_ends_with(file, ".html") && !flag_given(call, "format"))
        return FORMAT_HTML;
    return flag_choice(call, "format", FORMAT_NAMES);
}

/* The kind of report that the command makes. */
static enum document_kind kind_of(const struct invocation *call)
{
    enum document_kind kind = 0;
    while (kind < DOCUMENT_NONE && !text_equal(call->command->name, document_kind_names[kind]))
        kind++;
    return kind;
}

/* A scan's --baseline is a list of accepted findings, and is read by the scan itself. */
static const char *baseline_name(const struct invocation *call)
{
    return kind_of(call) == DOCUMENT_SCAN ? NULL : flag_value(call, "baseline");
}

static bool baseline_is_last(const struct invocation *call)
{
    const char *name = baseline_name(call);
    return name && text_equal(name, "last");
}

static int load_baseline(const struct invocation *call, json_t **baseline)
{
    const char *name = baseline_name(call);
    if (!name || baseline_is_last(call))
        return 0;
    /* It is read again once the work is done. */
    struct stat status;
    if (text_equal(name, "-") || (stat(name, &status) == 0 && !S_ISREG(status.st_mode)))
        return fail(call->err, "--baseline %s is not a plain file; save the report in one", name);
    if (document_load(name, baseline, call->err) < 0)
        return fail_context(call->err, "--baseline");
    enum document_kind kind = document_kind(*baseline);
    if (kind != DOCUMENT_GROUP && !drift_comparable(*baseline, kind_of(call)))
        return fail(call->err, "--baseline %s is a report of `%s`; give one of `%s`", name,
                    document_kind_names[kind], call->command->name);
    return 0;
}

static int check_evidence(const struct invocation *call)
{
    const char *directory = flag_value(call, "evidence");
    const char *output = flag_value(call, "output");
    if (!directory)
        return 0;
    if (output && !text_equal(output, "-") &&
        path_within(path_resolve(call->arena, output), path_resolve(call->arena, directory)))
        return fail(call->err,
                    "--output %s would alter the evidence, which has every format already; omit it",
                    output);
    if (manifest_check_directory(directory, call->err) < 0)
        return fail_context(call->err, "--evidence");
    return 0;
}

int publish_check(const struct invocation *call)
{
    json_auto_t *baseline = NULL;
    bool runs_nothing = flag_given(call, "list") || flag_given(call, "plan");
    list_each (flag, &call->flags)
        if (runs_nothing && text_among(flag->name, "evidence baseline keep"))
            return fail(call->err, "--%s needs a result, and nothing is to be run; omit it",
                        flag->name);
    if (flag_given(call, "keep") && flag_given(call, "no-keep"))
        return fail(call->err, "--keep and --no-keep disagree; give one of them");
    if (publish_format(call) < 0 || check_evidence(call) < 0 || output_check(call) < 0)
        return -1;
    return load_baseline(call, &baseline);
}

static bool will_keep(const struct invocation *call, enum keeping keeping)
{
    if (flag_given(call, "keep") || flag_given(call, "no-keep"))
        return flag_given(call, "keep");
    if (keeping != KEEP_IF_SETTLED)
        return keeping == KEEP_ALWAYS;
    /* The state directory must be ours: under sudo, root must leave no files in the user's home. */
    struct stat state;
    return baseline_is_last(call) ||
           (stat(state_directory(call->arena), &state) == 0 && state.st_uid == geteuid());
}

bool publish_wants_detail(const struct invocation *call)
{
    return publish_format(call) != FORMAT_TEXT || flag_given(call, "evidence") ||
           baseline_name(call) || will_keep(call, KEEP_IF_SETTLED);
}

static int write_report(const struct invocation *call, const json_t *document,
                        const struct buffer *own_text)
{
    struct text_options options = {output_has_colour(call), flag_given(call, "verbose")};
    enum report_format format = publish_format(call);
    scoped_buffer out = {0};
    if (format == FORMAT_TEXT && own_text) {
        buffer_add(&out, buffer_text(own_text), own_text->length);
        render_drift_text(document, options, &out);
    } else {
        render(document, format, options, &out);
    }
    return output_write(call, &out);
}

int publish_check_saved(const struct invocation *call)
{
    const char *output = flag_value(call, "output");
    list_each (file, &call->operands)
        if (output && !text_equal(output, "-") &&
            text_equal(path_resolve(call->arena, *file), path_resolve(call->arena, output)))
            return fail(call->err, "--output %s would overwrite a report; name another file",
                        output);
    return publish_check(call);
}

int publish_saved(const struct invocation *call, const json_t *document)
{
    return write_report(call, document, NULL);
}

static int write_evidence(const struct invocation *call, const struct publication *publication,
                          const json_t *baseline)
{
    const char *directory = flag_value(call, "evidence");
    struct evidence evidence = {
        .document = publication->document,
        .baseline = baseline,
        .policy = publication->policy,
        .command = call->command->name,
        .operands = call->operands,
        .attachments = publication->attachments,
    };
    list_each (flag, &call->flags)
        strings_add(call->arena, &evidence.flags,
                    arena_printf(call->arena, "--%s%s%s", flag->name, *flag->value ? "=" : "",
                                 flag->value));
    const char *hash = evidence_write(call->arena, directory, &evidence, call->err);
    if (!hash)
        return fail_context(call->err, "--evidence");
    notice("the evidence is in %s; its manifest's SHA-256 is %s", directory, hash);
    return 0;
}

static int add_drift(const struct invocation *call, json_t *document, const json_t *baseline)
{
    if (!baseline) {
        if (baseline_name(call))
            notice("no earlier result is kept for this project, so there is no drift to show");
        return 0;
    }
    json_t *drift = drift_between(baseline, document, call->err);
    if (!drift)
        return fail_context(call->err, "--baseline");
    json_object_set_new(document, "drift", drift);
    return 0;
}

/* Unless it was asked for, a history that cannot be written does not cost the result. */
static int keep(const struct invocation *call, const struct publication *publication)
{
    const char *root = publication->policy->root;
    if (history_keep(root, publication->document, call->err) == 0 &&
        (!schedule_running() || schedule_stamp(root, call->err) == 0))
        return 0;
    if (flag_given(call, "keep"))
        return -1;
    notice("%s", call->err->text);
    return 0;
}

static void say_where(const struct invocation *call, const json_t *document)
{
    const char *file = flag_value(call, "output");
    if (!file || text_equal(file, "-"))
        return;
    bool misleads = !flag_given(call, "format") &&
                    text_among(strrchr(file, '.') ?: file, ".json .sarif .xml .md");
    notice("%s%s; the report is in %s%s", field_text(document, "result"),
           json_is_true(field_at(document, "drift.eroded")) ? ", and eroded" : "", file,
           misleads ? ", as plain text; --format chooses another format" : "");
}

void publish_complete(json_t *document, const struct policy *policy)
{
    subject_complete(document, policy, schedule_running());
}

int publish_baseline(const struct invocation *call, const struct policy *policy, json_t **baseline)
{
    if (!baseline_is_last(call))
        return load_baseline(call, baseline);
    *baseline = history_nth(policy->root, kind_of(call), 0);
    return 0;
}

int publish(const struct invocation *call, const struct publication *publication)
{
    json_t *document = publication->document;
    enum document_kind kind = document_kind(document);
    if (kind == DOCUMENT_NONE)
        return fail(call->err, "the report that was made has no result; this is a bug");
    json_object_set_new(document, "report", json_string(document_kind_names[kind]));
    publish_complete(document, publication->policy);

    json_auto_t *last = history_nth(publication->policy->root, kind, 0);
    json_auto_t *baseline = json_incref(publication->baseline);
    if (!baseline && baseline_is_last(call))
        baseline = json_incref(last);
    json_object_set_new(document, "history", history_after(call->arena, last));
    bool compared = (baseline || load_baseline(call, &baseline) == 0) &&
                    add_drift(call, document, baseline) == 0;

    /* Each is tried whatever became of the others, so that a finished run is not lost. */
    bool done = compared;
    done &= !flag_given(call, "evidence") || write_evidence(call, publication, baseline) == 0;
    done &= !will_keep(call, publication->keeping) || keep(call, publication) == 0;
    if (write_report(call, document, publication->text) < 0 || !done)
        return -1;
    say_where(call, document);
    return document_exit_status(document);
}
