#include "policy/scan.h"

#include "policy/host.h"

#include <string.h>

int scan_domain_add(struct arena *arena, struct strings *domains, const char *text,
                    struct error *err)
{
    struct endpoint domain;
    if (endpoint_parse(arena, text + (*text == '.'), 443, true, &domain, err) < 0 ||
        domain.is_address || strchr(text, ':') || strlen(domain.host) < 3)
        return fail(err, "\"%.80s\" is not a domain; write a name alone, as in acme.example", text);
    strings_add_new(arena, domains, domain.host);
    return 0;
}

static int add_domain(struct reader *reader, const struct node *node, void *field)
{
    const char *text;
    struct error problem;
    if (read_text(reader, node, &text) < 0)
        return -1;
    if (scan_domain_add(reader->arena, field, text, &problem) < 0)
        return fail_at(reader, node, "%s", problem.text);
    return 0;
}

static int read_domains(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_domain, field);
}

static int read_pattern_name(struct reader *reader, const struct node *node, void *field)
{
    if (read_text(reader, node, field) < 0)
        return -1;
    const char *name = *(const char **)field;
    if (strlen(name) > 40 || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return fail_at(reader, node,
                       "\"%.60s\" cannot name a pattern; use up to 40 lower-case letters, digits "
                       "and hyphens, as in acme-token",
                       name);
    return 0;
}

static int read_regex(struct reader *reader, const struct node *node, void *field)
{
    if (read_text(reader, node, field) < 0)
        return -1;
    if (strlen(*(const char **)field) > SCAN_PATTERN_LENGTH_MAX)
        return fail_at(reader, node, "the regex is longer than %d bytes; split it into several",
                       SCAN_PATTERN_LENGTH_MAX);
    return 0;
}

static const struct policy_key pattern_keys[] = {
    REQUIRED_KEY("name", read_pattern_name, offsetof(struct scan_pattern, name), &form_text,
                 GRANTS_NOTHING, DRILL_DROP, "What reports call a match."),
    REQUIRED_KEY("regex", read_regex, offsetof(struct scan_pattern, regex), &form_text,
                 GRANTS_NOTHING, DRILL_DROP,
                 "In PCRE's syntax, without backreferences or lookaround."),
    END_OF_KEYS,
};

static int add_pattern(struct reader *reader, const struct node *node, void *field)
{
    struct scan_patterns *patterns = field;
    if (patterns->count == SCAN_PATTERNS_MAX)
        return fail_at(reader, node, "there are more than %d patterns; join some with |",
                       SCAN_PATTERNS_MAX);
    return read_keys(reader, node, pattern_keys, list_push(reader->arena, patterns));
}

static int read_patterns(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_pattern, field);
}

static int read_confidence(struct reader *reader, const struct node *node, void *field)
{
    int index = read_choice(reader, node, confidence_names + CONFIDENCE_LOW);
    if (index < 0)
        return -1;
    *(enum confidence *)field = (enum confidence)(CONFIDENCE_LOW + index);
    return 0;
}

static void grant_confidence(const struct grant_walk *walk, const void *field)
{
    if (*(const enum confidence *)field == CONFIDENCE_HIGH)
        grant_add(walk, confidence_names[CONFIDENCE_MEDIUM]);
}

const struct policy_key scan_keys[] = {
    KEY("domains", read_domains, offsetof(struct scan_policy, domains), &form_texts, GRANTS_NOTHING,
        DRILL_DROP, "Names under these are internal references."),
    KEY("exclude", read_texts, offsetof(struct scan_policy, exclude), &form_texts,
        GRANTS(GRANT_UNSCANNED, grant_texts), DRILL_DROP, "Patterns of paths to skip."),
    KEY("baseline", read_path, offsetof(struct scan_policy, baseline), &form_path,
        GRANTS(GRANT_BASELINE, grant_path), DRILL_DROP, "Findings that are known and accepted."),
    KEY("patterns", read_patterns, offsetof(struct scan_policy, patterns),
        LIST_OF(pattern_keys, struct scan_pattern), GRANTS_BY_ITS_KEYS, DRILL_DROP,
        "Secrets of your own, by regular expression."),
    KEY("confidence", read_confidence, offsetof(struct scan_policy, confidence),
        ONE_OF(confidence_names + CONFIDENCE_LOW), GRANTS(GRANT_SCAN_CONFIDENCE, grant_confidence),
        DRILL_DROP, "The least confidence at which a finding fails a scan. The default is medium."),
    KEY("all", read_bool, offsetof(struct scan_policy, all), &form_flag, GRANTS_NOTHING, DRILL_DROP,
        "Looks for personal data in every file, like `stockade scan --all`."),
    KEY("history", read_opposite, offsetof(struct scan_policy, without_history), &form_flag,
        GRANTS(GRANT_UNSCANNED_HISTORY, grant_if_set), DRILL_DROP,
        "Scan git's history too. The default is true; false is as scan --no-history."),
    KEY("before_run", read_bool, offsetof(struct scan_policy, before_run), &form_flag,
        GRANTS(RESTRICT_SCAN_FIRST, grant_if_set), DRILL_DROP,
        "Scan what the agent will see before each run, and refuse on a finding."),
    END_OF_KEYS,
};

int read_scan(struct reader *reader, const struct node *node, void *field)
{
    return read_keys(reader, node, scan_keys, field);
}
