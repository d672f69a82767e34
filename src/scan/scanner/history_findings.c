#include "scan/scanner/history_findings.h"

#include "scan/scanner/record.h"

#include <sys/param.h>

enum { FIRST_CAPACITY = 64, KEPT_MAX = SCAN_LISTED_MAX };

static int by_age(const struct history_finding *left, const struct history_finding *right)
{
    int order = COMPARE(left->age, right->age);
    if (!order)
        order = strcmp(left->entry->object, right->entry->object);
    if (!order)
        order = COMPARE(left->entry->line, right->entry->line);
    return order ? order : COMPARE(left->entry->rank, right->entry->rank);
}

/* Likely secrets come first, so that they are the last to be dropped when there are too many. */
static int by_fingerprint(const void *a, const void *b)
{
    const struct history_finding *left = a;
    const struct history_finding *right = b;
    int order = COMPARE(left->doubtful, right->doubtful);
    if (!order)
        order = COMPARE(kind_category(left->entry->kind), kind_category(right->entry->kind));
    if (!order)
        order = COMPARE(left->entry->fingerprint, right->entry->fingerprint);
    return order ? order : by_age(left, right);
}

static int by_group(const struct history_finding *a, const struct history_finding *b)
{
    const struct scan_entry *left = a->entry;
    const struct scan_entry *right = b->entry;
    int order = strcmp(left->path, right->path);
    if (!order)
        order = COMPARE(left->kind, right->kind);
    if (!order)
        order = COMPARE(a->doubtful, b->doubtful);
    if (!order)
        order = strcmp(left->table ?: "", right->table ?: "");
    return order ? order : strcmp(left->column ?: "", right->column ?: "");
}

static int by_group_and_age(const void *a, const void *b)
{
    const struct history_finding *left = a;
    const struct history_finding *right = b;
    int order = by_group(left, right);
    return order ? order : by_age(left, right);
}

static void drop_repeats(struct history_findings *findings)
{
    struct history_finding *items = findings->items;
    size_t kept = 0;
    qsort(items, findings->count, sizeof *items, by_fingerprint);
    for (size_t i = 0; i < findings->count; i++) {
        bool repeat = kept && items[kept - 1].entry->fingerprint == items[i].entry->fingerprint;
        findings->overflowed |= !repeat && kept == KEPT_MAX && !items[i].doubtful;
        if (repeat || kept == KEPT_MAX)
            free(items[i].entry);
        else
            items[kept++] = items[i];
    }
    findings->count = kept;
}

void history_findings_add(struct history_findings *findings, struct history_finding finding)
{
    pthread_mutex_lock(&findings->lock);
    if (findings->count == findings->capacity) {
        if (findings->count)
            drop_repeats(findings);
        findings->capacity = MAX(2 * findings->count, (size_t)FIRST_CAPACITY);
        findings->items = must_realloc(findings->items, findings->capacity * sizeof finding);
    }
    findings->items[findings->count++] = finding;
    pthread_mutex_unlock(&findings->lock);
}

/* A value that a file holds needs no second finding in a message, or in a blob with no name. */
static void drop_accepted_and_nameless(struct history_findings *findings, const struct scan *scan)
{
    SCOPED(seen_clear) struct seen in_files = {0};
    list_each (finding, findings)
        if (finding->named)
            seen_add(&in_files, finding->entry->value_hash);
    size_t kept = 0;
    list_each (finding, findings) {
        struct scan_entry *entry = finding->entry;
        if ((!finding->named && seen_has(&in_files, entry->value_hash)) ||
            baseline_accepts(scan, entry->fingerprint))
            free(entry);
        else
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

static void report_group(const struct history_finding *group, size_t count, const struct scan *scan)
{
    struct results *results = scan->results;
    struct scan_entries *list = &results->findings;
    uint64_t listed = scan->request->limit_alike;
    if (group->doubtful) {
        results->doubtful_count += count;
        list = &results->doubtful;
        listed = scan->request->list_doubtful ? listed : 0;
    } else {
        results->of_kind[group->entry->kind] += count;
        results->history.findings += count;
    }
    for (size_t rank = 0; rank < count; rank++) {
        struct scan_entry *entry = group[rank].entry;
        entry->rank = rank;
        entry->occurrences = rank ? 0 : count;
        if (rank < listed)
            entries_add(list, entry);
        else
            free(entry);
    }
}

void history_findings_report(struct history_findings *findings, const struct scan *scan)
{
    scoped_free struct history_finding *items = findings->items;
    if (!items)
        return;
    drop_repeats(findings);
    drop_accepted_and_nameless(findings, scan);
    qsort(items, findings->count, sizeof *items, by_group_and_age);
    for (size_t start = 0, end = 0; start < findings->count; start = end) {
        while (end < findings->count && !by_group(&items[start], &items[end]))
            end++;
        report_group(items + start, end - start, scan);
    }
}
