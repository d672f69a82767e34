/* The items on what the agent can read. */
#include "assess/checklist/judging.h"

#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/decide.h"
#include "report/document.h"
#include "scan/launch.h"
#include "workspace/hidden.h"

#define NO_DATA "the scan found no table of data, and the worksheet names no customer data"

/* What the built-in sandbox hides, or shows cleaned. */
static struct strings masked_by_sandbox(const struct judging *judging)
{
    if (judging->foreign)
        return (struct strings){0};
    struct hidden hidden = hidden_open(judging->arena, judging->policy);
    struct hidden_paths found = hidden_find(judging->arena, &hidden);
    struct strings masked = {0};
    list_each (each, &found)
        if (each->reason == HIDDEN_DOTENV)
            strings_add(judging->arena, &masked, each->path);
    strings_add(judging->arena, &masked,
                path_join(judging->arena, judging->policy->root, ".git/config"));
    return masked;
}

static int visible_request(struct judging *judging, struct scan_request *request)
{
    struct strings masked = masked_by_sandbox(judging);
    if (scan_request_visible(judging->arena, judging->policy, &masked, request, judging->err) < 0)
        return -1;
    request->limit_alike = SCAN_TEXT_ALIKE;
    request->profile = true;
    return 0;
}

static const json_t *checklist_scan(struct judging *judging)
{
    struct scan_request request;
    json_t **scan = &judging->checklist->scan;
    if (!*scan && (visible_request(judging, &request) < 0 ||
                   scan_launch(judging->arena, &request, NULL, scan, judging->err) < 0))
        return NULL;
    return *scan;
}

static void doubt_unread(struct judging *judging, const json_t *scan)
{
    struct strings unread = {0};
    field_each (entry, scan, "unread")
        strings_add(judging->arena, &unread,
                    arena_printf(judging->arena, "%s (%s)", field_text(entry, "path"),
                                 field_text(entry, "reason")));
    if (unread.count)
        doubts(judging, "look at it yourself, then list it under scan.exclude or filesystem.hide",
               "the scan could not read %s", some_of(judging->arena, &unread));
}

static const char *place_of(struct arena *arena, const json_t *finding)
{
    return arena_printf(arena, "%s:%ju (%s)", field_text(finding, "path"),
                        (uintmax_t)field_count(finding, "line"), field_text(finding, "kind"));
}

/* The policy must name real hosts and owners, and is no data. A secret in it still counts. */
static bool is_own_file(const struct judging *judging, const json_t *finding)
{
    const char *path = path_resolve(judging->arena, field_text(finding, "path"));
    return !field_is(finding, "category", "secret") && judging->policy->path &&
           (text_equal(path, judging->policy->path) ||
            text_equal(path, judging->checklist->request->attestations->path));
}

/* What the agent can read, and the scan did not. */
static void warn_of_unscanned(struct judging *judging)
{
    const struct policy *policy = judging->policy;
    if (policy->scan.exclude.count)
        warns(judging, "the agent can read what scan.exclude leaves unscanned: %s",
              some_of(judging->arena, &policy->scan.exclude));
    if (policy->filesystem.keep.count && !judging->foreign)
        warns(judging, "what filesystem.keep holds from earlier runs is not scanned: %s",
              some_of(judging->arena, &policy->filesystem.keep));
    if (!judging->foreign)
        return;
    /* An accepted opening shows data that no grant names, and so no scan was sent there. */
    const struct report *check = judging->checklist->check;
    for (enum check id = 0; check && id < CHECK_COUNT; id++)
        if (catalogue[id].boundary == BOUNDARY_FILESYSTEM &&
            check->verdicts[id].status == STATUS_ACCEPTED)
            warns(judging, "what the accepted %s opens is not scanned", catalogue[id].id);
}

static int weigh_scan(struct judging *judging, const char *category, const char *thing,
                      const char *fix)
{
    struct arena *arena = judging->arena;
    const json_t *scan = checklist_scan(judging);
    if (!scan)
        return -1;
    const json_t *summary = field_at(scan, "summary");
    uint64_t count = field_count(summary, category);
    struct strings places = {0};
    field_each (finding, scan, "findings") {
        if (!field_is(finding, "category", category))
            continue;
        uint64_t alike = field_count(finding, "occurrences");
        if (is_own_file(judging, finding))
            count -= alike < count ? alike : count;
        else
            strings_add(arena, &places, place_of(arena, finding));
    }
    if (count || places.count)
        return fails(judging, arena_printf(arena, "%s; `stockade scan` lists them", fix),
                     "%s found: %s", count_text(arena, count, thing), some_of(arena, &places));
    doubt_unread(judging, scan);
    warn_of_unscanned(judging);
    uint64_t accepted =
        field_count(summary, "accepted_by_comment") + field_count(summary, "accepted_by_baseline");
    uint64_t doubtful = field_count(summary, "doubtful");
    uint64_t unread_tests = field_count(summary, "unread_tests");
    return holds(judging, "no %s in %s%s%s%s%s", thing,
                 count_text(arena, field_count(summary, "files"), "file"),
                 accepted ? arena_printf(arena, ", besides %s",
                                         count_text(arena, accepted, "accepted finding"))
                          : "",
                 judging->policy->scan.exclude.count ? ", leaving out scan.exclude" : "",
                 doubtful ? arena_printf(arena, "; the scan has %s",
                                         count_text(arena, doubtful, "doubtful finding"))
                          : "",
                 unread_tests ? arena_printf(arena, "; %s not read in full",
                                             count_text(arena, unread_tests, "test input"))
                              : "");
}

static void add_lasting(struct arena *arena, const struct credentials *credentials,
                        struct strings *names)
{
    list_each (credential, credentials)
        if (!credential->ttl && !credential->revoke.count)
            strings_add_new(arena, names, credential->env);
}

struct strings lasting_credentials(struct arena *arena, const struct policy *policy)
{
    struct strings names = {0};
    add_lasting(arena, &policy->credentials, &names);
    list_each (server, &policy->mcp)
        add_lasting(arena, &server->credentials, &names);
    /* No scan sees what is kept, and there an agent with no key stores its login. */
    const struct preset *preset =
        preset_find(arena, policy->record.agent ?: "", &(struct error){0});
    if (preset && preset_logs_in(preset, policy) && policy->filesystem.keep.count)
        strings_add(arena, &names,
                    arena_printf(arena, "%s's own login (which it can read)", preset->title));
    return names;
}

static void weigh_credentials(struct judging *judging, const struct credentials *credentials)
{
    list_each (credential, credentials) {
        list_each (tool, &judging->policy->tools)
            list_each (host, &credential->hosts)
                if (allows_any_write(tool) && rule_covers(&tool->host, host))
                    fails(judging, "list the operations that it needs",
                          "the tool %s lets %s do anything on %s", tool->name, credential->env,
                          endpoint_text(judging->arena, host));
        if (!judging->foreign)
            holds(judging, "%s is brokered", credential->env);
    }
}

static int weigh_secret_checks(struct judging *judging)
{
    if (weigh_checks(judging, "secrets.", "") < 0)
        return -1;
    const struct verdict *verdicts = judging->checklist->check->verdicts;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (catalogue[check].boundary == BOUNDARY_SECRETS && check != SECRETS_KEYRING &&
            verdicts[check].observed == OBSERVED_OPEN)
            insist_on(judging, check,
                      verdicts[check].allowed
                          ? "take the grant back, and list the secret under `credentials`"
                          : NULL);
    return 0;
}

int judge_secrets(struct judging *judging)
{
    const struct policy *policy = judging->policy;
    bool left_to_gate = judging->checklist->request->recheck && !judging->foreign;
    if ((!left_to_gate && weigh_secret_checks(judging) < 0) ||
        weigh_scan(judging, "secret", "secret", "rotate them, then remove or hide the files") < 0 ||
        (!judging->foreign && weigh_revocations(judging) < 0))
        return -1;
    weigh_credentials(judging, &policy->credentials);
    list_each (server, &policy->mcp)
        weigh_credentials(judging, &server->credentials);
    struct strings lasting = lasting_credentials(judging->arena, policy);
    if (judging->foreign && policy->credentials.count)
        return cannot_see(judging, "how credentials are brokered");
    if (lasting.count)
        return needs_attestation(judging,
                                 "give each credential a `revoke` command, or a `ttl` and a "
                                 "command or file to read it from",
                                 "nothing shows that %s will expire",
                                 some_of(judging->arena, &lasting));
    return 0;
}

int judge_production(struct judging *judging)
{
    return weigh_scan(judging, "personal", "personal value", "mask or hide the data");
}

int judge_references(struct judging *judging)
{
    return weigh_scan(
        judging, "reference", "internal reference",
        "use .test names and documentation addresses, or accept them in scan.baseline");
}

static int check_links(const struct judging *judging, const struct strings *paths)
{
    list_each (path, paths)
        if (project_file_check(judging->policy->root, *path, judging->err) < 0)
            return -1;
    return 0;
}

static int compare_with_source(struct judging *judging)
{
    const struct checklist_policy *wanted = &judging->policy->checklist;
    struct scan_request request;
    struct error problem;
    if (visible_request(judging, &request) < 0)
        return -1;
    if (check_links(judging, &wanted->sources) < 0 || check_links(judging, &wanted->masked) < 0)
        return -1;
    request.sources = wanted->sources;
    request.keep = wanted->keep;
    request.paths = wanted->masked.count ? wanted->masked : request.paths;
    /* No excuse holds for a value that is known to be real. */
    request.accepted = request.exclude = (struct strings){0};
    request.ignore_comments = true;
    if (scan_launch(judging->arena, &request, NULL, &judging->checklist->masking, &problem) < 0)
        doubts(judging, "correct checklist.masked and checklist.against", "%s", problem.text);
    return 0;
}

/* 1 if there may be test data to answer for, 0 if there is plainly none, or -1. */
static int may_have_data(struct judging *judging)
{
    const struct policy *policy = judging->policy;
    const json_t *scan = checklist_scan(judging);
    if (!scan)
        return -1;
    field_each (column, scan, "profile.scanned")
        if (!is_own_file(judging, column))
            return 1;
    return policy->checklist.sources.count || policy->scan.exclude.count ||
           json_array_size(field_at(scan, "unread")) ||
           worksheet_says(&policy->worksheet, "customer-data");
}

int judge_masking(struct judging *judging)
{
    struct arena *arena = judging->arena;
    int has_data = may_have_data(judging);
    if (has_data <= 0)
        return has_data < 0 ? -1 : holds(judging, NO_DATA);
    if (!judging->policy->checklist.sources.count)
        return needs_attestation(judging, "name the real data under `checklist: {against: [PATH]}`",
                                 "the policy names no source to compare with");
    if (compare_with_source(judging) < 0)
        return -1;
    const json_t *scan = judging->checklist->masking;
    uint64_t values = 0;
    field_each (column, scan, "masking") {
        values += field_count(column, "values");
        if (field_count(column, "survived"))
            fails(judging, "mask them; `stockade scan --against SOURCE` shows where they are",
                  "%ju of %s of %s, column %s, survive", (uintmax_t)field_count(column, "survived"),
                  count_text(arena, field_count(column, "values"), "value"),
                  field_text(column, "path"), field_text(column, "column"));
    }
    if (field_at(scan, "summary.kinds.unmasked-value") && !has_failed(judging))
        fails(judging, "`stockade scan --against SOURCE` shows where",
              "values of the source survive");
    doubt_unread(judging, scan);
    if (values)
        holds(judging, "none of the source's %s is in %s",
              count_text(arena, values, "sensitive value"),
              count_text(arena, field_count(field_at(scan, "summary"), "files"), "file"));
    return 0;
}

int judge_fidelity(struct judging *judging)
{
    struct arena *arena = judging->arena;
    const json_t *scan = judging->checklist->masking ?: checklist_scan(judging);
    struct strings columns = {0};
    int has_data = scan ? may_have_data(judging) : -1;
    if (has_data <= 0)
        return has_data < 0 ? -1 : holds(judging, NO_DATA);
    field_each (column, scan, "profile.scanned")
        if (!is_own_file(judging, column))
            strings_add(arena, &columns,
                        arena_printf(arena, "%s %s (%s, %ju empty, %ju distinct)",
                                     field_text(column, "path"), field_text(column, "column"),
                                     count_text(arena, field_count(column, "rows"), "row"),
                                     (uintmax_t)field_count(column, "empty"),
                                     (uintmax_t)field_count(column, "distinct")));
    if (!columns.count)
        return needs_attestation(judging, NULL, "the scan found no table of data to profile");
    return needs_attestation(judging, "review it with `stockade scan --profile`",
                             "the profile has %s", some_of(arena, &columns));
}
