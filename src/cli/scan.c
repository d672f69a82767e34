#include "cli/output.h"
#include "cli/project.h"
#include "cli/publish.h"
#include "lib/text.h"
#include "lib/units.h"
#include "run/project.h"
#include "scan/baseline.h"
#include "scan/launch.h"

#include <stdio.h>
#include <sys/param.h>

static bool bar_is_drawn;

static void draw_bar(uint64_t files, uint64_t bytes, uint64_t total)
{
    static const char full[] = "########################";
    const int width = sizeof full - 1;
    double share = total ? MIN((double)bytes / (double)total, 0.99) : 0;
    fprintf(stderr, "\r[%-*.*s] %2d%%  %ju files, %ju MB ", width, (int)(share * width), full,
            (int)(100 * share), (uintmax_t)files, (uintmax_t)bytes / 1000000);
    bar_is_drawn = true;
}

/* Every value of a flag, whole: paths and globs may hold commas. */
static void add_values(const struct invocation *call, const char *name, struct strings *list)
{
    list_each (flag, &call->flags)
        if (text_equal(flag->name, name))
            strings_add(call->arena, list, flag->value);
}

static int choose_paths(const struct invocation *call, struct scan_request *request)
{
    list_each (path, &call->operands)
        if (project_check_path(call, *path) < 0)
            return -1;
    request->paths = call->operands;
    if (!request->paths.count)
        strings_add(call->arena, &request->paths, ".");
    add_values(call, "against", &request->sources);
    add_values(call, "exclude", &request->exclude);
    request->columns = flag_values(call, "column");
    request->keep = flag_values(call, "keep");
    if ((request->columns.count || request->keep.count) && !request->sources.count)
        return fail(call->err, "--%s names a column of the source; give --against SOURCE too",
                    request->columns.count ? "column" : "keep");
    if (strings_have(&request->paths, "-") && strings_have(&request->sources, "-"))
        return fail(call->err, "standard input can be read only once; name a file for one side");
    return 0;
}

static int choose_limits(const struct invocation *call, struct scan_request *request)
{
    const char *limit = flag_value(call, "limit");
    if (limit && (!parse_count(limit, &request->limit) || !request->limit ||
                  request->limit > SCAN_LISTED_MAX))
        return fail(call->err, "--limit \"%.32s\" is not a number from 1 to %d", limit,
                    SCAN_LISTED_MAX);
    if (flag_given(call, "write-baseline"))
        request->limit = SCAN_LISTED_MAX;
    if (limit || publish_format(call) != FORMAT_TEXT || flag_given(call, "write-baseline") ||
        flag_given(call, "evidence") || flag_given(call, "keep"))
        request->limit_alike = request->limit;
    return 0;
}

static int choose_confidence(const struct invocation *call, struct scan_request *request)
{
    const char *level = flag_value(call, "confidence");
    request->list_doubtful = flag_given(call, "list-doubtful");
    if (level && !(request->confidence = confidence_named(level)))
        return fail(call->err, "--confidence \"%.32s\" is not a level; give low, medium or high",
                    level);
    return 0;
}

static int choose_accepted(const struct invocation *call, const struct policy *policy,
                           struct scan_request *request)
{
    const char *baseline = flag_value(call, "baseline");
    const char *written = flag_value(call, "write-baseline");
    request->ignore_comments = flag_given(call, "strict");
    if (baseline && (written || request->ignore_comments))
        return fail(call->err, "--%s reads no baseline; omit --baseline",
                    written ? "write-baseline" : "strict");
    if (written)
        return baseline_check(written, call->err);
    if (!baseline && !request->ignore_comments)
        baseline = policy->scan.baseline;
    return baseline
               ? baseline_load(call->arena, policy->root, baseline, &request->accepted, call->err)
               : 0;
}

static int make_request(const struct invocation *call, const struct policy *policy,
                        struct scan_request *request)
{
    *request = scan_request_for(call->arena, policy);
    request->all |= flag_given(call, "all");
    request->profile = flag_given(call, "profile");
    request->without_history |= flag_given(call, "no-history");
    request->without_landlock = flag_given(call, "no-landlock");
    struct strings domains = flag_values(call, "domain");
    list_each (domain, &domains)
        if (scan_domain_add(call->arena, &request->domains, *domain, call->err) < 0)
            return -1;
    if (choose_paths(call, request) < 0 || choose_limits(call, request) < 0 ||
        choose_confidence(call, request) < 0)
        return -1;
    return choose_accepted(call, policy, request);
}

/* Once they are accepted, the findings no longer count; what was unread still does. */
static int accept_all(const struct invocation *call, const struct policy *policy,
                      const json_t *report)
{
    const char *path = flag_value(call, "write-baseline");
    const json_t *summary = json_object_get(report, "summary");
    if (!json_object_get(summary, "bytes"))
        return fail(call->err, "the scanner ended early, so %s is left as it was", path);
    if (baseline_save(path, report, call->err) < 0 ||
        project_trust_baseline(call->arena, policy, path, call->err) < 0)
        return -1;
    notice("%s now accepts the %ju found; use it with --baseline, or the policy's scan.baseline",
           path, (uintmax_t)json_integer_value(field_at(summary, "findings")));
    return json_integer_value(field_at(summary, "unread")) ? EXIT_UNKNOWN : EXIT_PASS;
}

/* The same files give the same JSON and SARIF, unless the report is to be kept. */
static void leave_undated(const struct invocation *call, json_t *report)
{
    enum report_format format = publish_format(call);
    if ((format == FORMAT_JSON || format == FORMAT_SARIF) && !flag_given(call, "keep") &&
        !flag_given(call, "evidence"))
        json_object_set_new(report, "subject", json_pack("{sn}", "time"));
}

static int run(struct invocation *call)
{
    struct scan_request request;
    struct policy policy;
    if (publish_check(call) < 0 || project_policy(call, &policy) < 0 ||
        make_request(call, &policy, &request) < 0)
        return -1;
    json_auto_t *report = NULL;
    int status = scan_launch(call->arena, &request, isatty(STDERR_FILENO) ? draw_bar : NULL,
                             &report, call->err);
    if (bar_is_drawn)
        fprintf(stderr, "\r%70s\r", "");
    if (status < 0)
        return -1;
    leave_undated(call, report);
    if (publish(call, &(struct publication){
                          .document = report, .policy = &policy, .keeping = KEEP_NOT}) < 0)
        return -1;
    return flag_given(call, "write-baseline") ? accept_all(call, &policy, report) : status;
}

static const struct flag flags[] = {
    {"all", NULL, "look for personal data everywhere, not only in data files"},
    {"against", "SOURCE", "verify that no sensitive value of SOURCE survives"},
    {"column", "NAME", "another column of SOURCE that is sensitive"},
    {"keep", "NAME", "a column of SOURCE that was meant to be kept"},
    {"profile", NULL, "show what each column's values are like"},
    {"confidence", "LEVEL", "the lowest confidence that fails: low, medium (the default) or high"},
    {"list-doubtful", NULL, "also list the findings below that confidence"},
    {"domain", "NAME", "count names under this domain as internal"},
    {"exclude", "GLOB", "skip these files or directories"},
    {"no-history", NULL, "leave out git's history"},
    {"baseline", "FILE", "accept the findings that FILE lists"},
    {"write-baseline", "FILE", "accept all that is found, by writing FILE"},
    {"strict", NULL, "accept nothing: ignore baselines and inline comments"},
    {"limit", "N", "list up to N findings"},
    FLAG_FORMAT,
    FLAG_OUTPUT,
    FLAG_EVIDENCE,
    {"keep", NULL, "keep the result in this project's history"},
    FLAG_POLICY,
    {"no-landlock", NULL, "scan on a kernel that cannot confine the scanner's reading"},
    {0},
};

const struct command scan_command = {
    .name = "scan",
    .operands = "[PATH...]",
    .summary = "Find secrets, unmasked personal data and internal references",
    .details =
        "PATH is the current directory unless given; - is standard input. Ignored files such as\n"
        ".env are scanned too, and so is git's history. Nothing is sent anywhere, and no value\n"
        "is shown.\n\n"
        "Exit status: 0 clean, 1 a finding, 2 bad usage, 3 no finding but something could not be "
        "read.\n\n"
        "Examples:\n"
        "  stockade scan\n"
        "  stockade scan testdata --against ~/exports/customers.csv\n"
        "  stockade scan --format sarif --output scan.sarif\n",
    .flags = flags,
    .run = run,
};
