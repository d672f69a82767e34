#include "assess/checklist/pass.h"

#include "lib/digest.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/grant_legacy.h"
#include "policy/host_command.h"
#include "policy/org.h"
#include "report/history.h"
#include "sandbox/vm/kernel.h"
#include "verify/check/runtime.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum {
    PASS_VERSION = 1,
    PASS_DAYS = 31,
    HASHED_MAX = 1 << 20,
    INSPECT_OUTPUT_MAX = 64 * 1024,
    INSPECT_MS = 30000
};

typedef void describe_fn(struct arena *arena, const struct checklist_request *subject,
                         struct buffer *out);

/* A preset's variables are left out: `run --agent` adds them to a policy that has passed. */
static bool binds_a_pass(const struct grant *grant)
{
    return grant_is_shown(grant) && grant->kind != GRANT_SET_VARIABLE;
}

/* The grants show what a preset has added, and where links now lead. */
static void describe_policy(struct arena *arena, const struct checklist_request *subject,
                            struct buffer *out)
{
    struct grants grants = policy_grants(arena, subject->policy);
    buffer_printf(out, "%s\n", subject->policy->sha256 ?: "");
    list_each (grant, &grants)
        if (binds_a_pass(grant))
            buffer_printf(out, "%s\n", grant_identity(arena, grant));
}

/* The same, for a pass that was recorded before grants were typed. */
static void describe_legacy_policy(struct arena *arena, const struct checklist_request *subject,
                                   struct buffer *out)
{
    struct grants grants = policy_grants(arena, subject->policy);
    buffer_printf(out, "%s\n", subject->policy->sha256 ?: "");
    list_each (grant, &grants) {
        const char *line = binds_a_pass(grant) ? grant_legacy_line(arena, grant) : NULL;
        if (line)
            buffer_printf(out, "%s\n", line);
    }
}

static void describe_attestations(struct arena *arena, const struct checklist_request *subject,
                                  struct buffer *out)
{
    (void)arena;
    buffer_puts(out, subject->attestations->sha256 ?: "");
}

/* A script or a settings file by its content; a large program by its size and time. */
static void describe_file(const char *path, struct buffer *out)
{
    struct stat status;
    if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    if (status.st_size > HASHED_MAX || file_read(AT_FDCWD, path, SIZE_MAX / 2, out) < 0)
        buffer_printf(out, "%jd %jd\n", (intmax_t)status.st_size, (intmax_t)status.st_mtime);
}

static void describe_launcher(struct arena *arena, const struct checklist_request *subject,
                              struct buffer *out)
{
    const struct strings *argv = &subject->launcher;
    size_t runtime;
    if (!argv->count) {
        buffer_puts(out, STOCKADE_VERSION);
        describe_file("/proc/self/exe", out);
    }
    if (subject->source)
        list_each (file, &subject->source->files)
            describe_file(*file, out);
    runtime_detect(argv, &runtime);
    for (size_t i = 0; i < argv->count; i++) {
        const char *word = argv->items[i];
        if (!subject->source || !path_within(word, subject->source->scratch))
            buffer_add_field(out, word);
        describe_file(i == 0 || i == runtime ? path_find_program(arena, word, getenv("PATH") ?: "")
                                             : word,
                      out);
    }
}

/* A tag can move, so the engine is asked what it stands for. Other sandboxes show the host's
 * system.
 */
static void describe_image(struct arena *arena, const struct checklist_request *subject,
                           struct buffer *out)
{
    const struct strings *argv = &subject->launcher;
    size_t index;
    const char *image =
        runtime_detect(argv, &index) == RUNTIME_CONTAINER ? runtime_image(argv, index) : NULL;
    if (!image) {
        describe_file("/etc/os-release", out);
        return;
    }
    struct strings inspect = {0};
    struct strings question = strings_split(arena, "image inspect --format {{.Id}}", " ");
    scoped_buffer answer = {0};
    struct error unknown;
    for (size_t i = 0; !text_equal(argv->items[i], "run") || i <= index; i++)
        strings_add(arena, &inspect, argv->items[i]);
    strings_add_all(arena, &inspect, question);
    strings_add(arena, &inspect, image);
    /* Warnings come first, and may hold the time. */
    struct strings lines = {0};
    struct spawn spawn;
    const struct spawn_io io = {.timeout_ms = INSPECT_MS,
                                .output = &answer,
                                .errors = &answer,
                                .output_max = INSPECT_OUTPUT_MAX,
                                .keep_tail = true,
                                .end_group = true};
    if (host_command_prepare(arena, subject->policy, &inspect, NULL, &spawn, &unknown) == 0 &&
        spawn_run(&spawn, &io, &unknown) == 0)
        lines = strings_split(arena, buffer_text(&answer), "\n");
    buffer_puts(out, lines.count ? lines.items[lines.count - 1] : image);
}

static void describe_kernel(struct arena *arena, const struct checklist_request *subject,
                            struct buffer *out)
{
    const struct policy *policy = subject->policy;
    struct utsname host = {0};
    struct kernel guest;
    uname(&host);
    buffer_printf(out, "%s %s\n", host.release, host.version);
    if (policy->isolation == ISOLATION_MICROVM && !subject->launcher.count &&
        kernel_find(arena, policy->root, &policy->microvm, "", policy_has_network(policy), &guest,
                    &(struct error){0}) == 0)
        describe_file(guest.image, out);
}

static void describe_org(struct arena *arena, const struct checklist_request *subject,
                         struct buffer *out)
{
    (void)arena;
    for (size_t i = 0; subject->policy->org && i < subject->policy->org->count; i++)
        buffer_printf(out, "%s\n", subject->policy->org->items[i].sha256);
}

static const struct aspect {
    const char *name, *changed;
    describe_fn *describe;
    describe_fn *describe_legacy; /* or NULL */
} aspects[] = {
    {"policy", "the policy has", describe_policy, describe_legacy_policy},
    {"attestations", "the attestations have", describe_attestations, NULL},
    {"launcher", "the launcher has", describe_launcher, NULL},
    {"image", "the image has", describe_image, NULL},
    {"kernel", "the kernel has", describe_kernel, NULL},
    {"org", "the organisation's baseline has", describe_org, NULL},
};

static const char *described_digest(struct arena *arena, describe_fn *describe,
                                    const struct checklist_request *subject)
{
    scoped_buffer description = {0};
    describe(arena, subject, &description);
    return digest_hex(arena, buffer_text(&description), description.length);
}

static bool is_unchanged(struct arena *arena, const json_t *record, const struct aspect *aspect,
                         const struct checklist_request *subject)
{
    /* Earlier releases knew no baseline. */
    if (aspect->describe == describe_org && !field_at(record, aspect->name))
        return !subject->policy->org;
    if (field_is(record, aspect->name, described_digest(arena, aspect->describe, subject)))
        return true;
    return aspect->describe_legacy &&
           field_is(record, aspect->name,
                    described_digest(arena, aspect->describe_legacy, subject));
}

/* One for each policy file of a project, and apart from it, one for its latest launcher. */
static const char *record_path(struct arena *arena, const struct checklist_request *subject)
{
    const char *policy = subject->policy->path ?: "";
    return arena_printf(arena, "%s/passes/%s-%s-%s.json", state_directory(arena),
                        history_project(arena, subject->policy->root),
                        digest_name(arena, policy, 12),
                        subject->launcher.count ? "launcher" : "built-in");
}

static int earlier(int date, int other)
{
    return other && other < date ? other : date;
}

/* No pass outlasts what it rests on. */
static int last_day(const struct checklist *checklist)
{
    const struct policy *policy = checklist->request->policy;
    int until = earlier(date_after(checklist->began, PASS_DAYS), policy->record.review);
    list_each (standing, &checklist->standings)
        until = earlier(until, standing->attestation ? standing->attestation->until : 0);
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (checklist->check->verdicts[check].status == STATUS_ACCEPTED)
            until = earlier(until, acceptance_for(&policy->accept, check)->until);
    return until;
}

int pass_settle(const struct checklist *checklist, bool eroded, struct error *err)
{
    struct arena *arena = checklist->arena;
    const struct checklist_request *request = checklist->request;
    const char *path = record_path(arena, request);
    if (checklist->result != RESULT_PASS || eroded)
        return unlink(path) < 0 && errno != ENOENT ? fail_errno(err, "cannot remove %s", path) : 0;
    if (request->groups.count)
        return 0;
    int until = last_day(checklist);
    json_t *record =
        json_pack("{si ss ss}", "version", PASS_VERSION, "date",
                  format_date(arena, checklist->today), "until", format_date(arena, until));
    for (const struct aspect *aspect = aspects; aspect < aspects + COUNT(aspects); aspect++)
        json_object_set_new(record, aspect->name,
                            json_string(described_digest(arena, aspect->describe, request)));
    scoped_buffer text = {0};
    json_write(record, &text);
    if (make_directories(path_parent(arena, path), 0700) < 0 ||
        file_replace(AT_FDCWD, path, 0600, &text, false) < 0)
        return fail_errno(err, "cannot record the pass in %s", path);
    return until;
}

int pass_recorded(struct arena *arena, const struct checklist_request *subject, struct error *err)
{
    json_auto_t *record = json_load_file(record_path(arena, subject), JSON_REJECT_DUPLICATES, NULL);
    int date, until;
    if (json_integer_value(field_at(record, "version")) != PASS_VERSION ||
        !parse_date(field_text(record, "date"), &date) ||
        !parse_date(field_text(record, "until"), &until))
        return fail(err, "the checklist has not passed for this policy and %s",
                    subject->launcher.count ? "a launcher" : "the built-in sandbox");
    if (until < date_today() || until > date_after(time(NULL), PASS_DAYS) || date > date_today())
        return fail(err, "the pass of %s was current until %s", format_date(arena, date),
                    format_date(arena, until));
    for (const struct aspect *aspect = aspects; aspect < aspects + COUNT(aspects); aspect++)
        if (!is_unchanged(arena, record, aspect, subject))
            return fail(err, "%s changed since the pass of %s", aspect->changed,
                        format_date(arena, date));
    return until;
}

/* The place of a rule by which the record alone is not believed, since its user can write it. */
static const char *whole_checklist_rule(struct arena *arena, const struct policy *policy)
{
    for (size_t i = 0; policy->org && i < policy->org->count; i++)
        if (policy->org->items[i].unattended.whole_checklist)
            return org_place(arena, &policy->org->items[i], "unattended.whole_checklist");
    return NULL;
}

int pass_current(struct arena *arena, const struct checklist_request *request, struct error *err)
{
    int until = pass_recorded(arena, request, err);
    const char *rule = whole_checklist_rule(arena, request->policy);
    struct checklist_request again = *request;
    again.recheck = !rule;
    again.groups = (struct strings){0};
    again.ask_version = false;
    again.progress = NULL;
    SCOPED(checklist_free) struct checklist checklist = {0};
    if (until < 0 || checklist_run(arena, &again, &checklist, err) < 0)
        return -1;
    list_each (standing, &checklist.standings)
        if (standing->status < ITEM_PASS)
            return fail(
                err, "%s no longer holds: %.500s%s", standing->item->id, standing->evidence,
                rule ? arena_printf(arena, " (%s requires every item to be checked again)", rule)
                     : "");
    return until;
}

static const char *held_path(struct arena *arena, const struct checklist_request *request)
{
    return arena_printf(arena, "%s.eroded-from", record_path(arena, request));
}

int pass_held_baseline(struct arena *arena, const struct checklist_request *request,
                       json_t **baseline, struct error *err)
{
    const char *path = held_path(arena, request);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return 0;
    if (document_load(path, baseline, err) < 0)
        return fail_context(err, "an erosion is waiting to be accepted, and its record is damaged "
                                 "(remove it to start again)");
    return 0;
}

int pass_hold_baseline(struct arena *arena, const struct checklist_request *request,
                       const json_t *baseline, struct error *err)
{
    const char *path = held_path(arena, request);
    scoped_buffer text = {0};
    if (!baseline)
        return unlink(path) < 0 && errno != ENOENT ? fail_errno(err, "cannot remove %s", path) : 0;
    json_print(baseline, &text);
    if (make_directories(path_parent(arena, path), 0700) < 0 ||
        file_replace(AT_FDCWD, path, 0600, &text, true) < 0)
        return fail_errno(err, "cannot record the erosion in %s", path);
    return 0;
}
