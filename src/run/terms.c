#include "run/terms.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scan/launch.h"
#include "workspace/rows.h"

#include <fcntl.h>

#define TERMS_FILE "terms"

static const char *terms_path(const struct instance *instance)
{
    return path_join(instance->sandbox.plan.arena, instance->workspace.directory, TERMS_FILE);
}

int terms_save(const struct instance *instance, struct error *err)
{
    const struct sandbox_plan *plan = &instance->sandbox.plan;
    const struct policy *policy = plan->policy;
    scoped_buffer rows = {0};
    buffer_printf(&rows, ROWS_HEADER "supervisor\t%d\ninit\t%d\n", getpid(), instance->sandbox.pid);
    row_add(&rows, "home", plan->home, NULL);
    row_add(&rows, "isolation", isolation_names[policy->isolation], NULL);
    if (policy->scan.before_run) {
        const struct scan_request request = scan_request_for(plan->arena, policy);
        json_auto_t *packed = scan_request_pack(&request);
        scoped_free char *text = json_dumps(packed, JSON_COMPACT);
        row_add(&rows, "scan", text ?: "", NULL);
    }
    for (size_t i = 0; policy->org && i < policy->org->count; i++) {
        const struct org_file *file = &policy->org->items[i];
        if (!text_equal(path_parent(plan->arena, file->path), ORG_DIRECTORY))
            row_add(&rows, "org", file->path, file->sha256, NULL);
    }
    if (file_replace(AT_FDCWD, terms_path(instance), 0600, &rows, false) < 0)
        return fail_errno(err, "cannot write %s", terms_path(instance));
    return 0;
}

void terms_remove(const struct instance *instance)
{
    (void)unlink(terms_path(instance));
}

/* Such a file may lie where the agent can write, so only the launch's own text counts. */
static int load_org(const struct record *record, const struct strings *paths,
                    const struct strings *hashes, struct org *org, struct error *err)
{
    if (org_load(record->arena, paths, org, err) < 0)
        return fail_context(err, "the baseline of run %s", record->id);
    const struct org_file *added = org->items;
    for (size_t i = 0; i < paths->count; i++)
        if (!text_equal(added[org->count - paths->count + i].sha256, hashes->items[i]))
            return fail(err,
                        "the baseline %s has changed since run %s began; put it back, or start "
                        "the run again",
                        paths->items[i], record->id);
    return 0;
}

int terms_load(const struct record *record, struct run_terms *launch, struct error *err)
{
    struct rows rows = {0};
    struct strings paths = {0}, hashes = {0};
    long supervisor = 0;
    *launch = (struct run_terms){0};
    if (rows_read(record->arena, record_path(record, TERMS_FILE), &rows, err) < 0)
        return -1;
    list_each (row, &rows) {
        const char *key = row->count ? row->items[0] : "";
        if (row->count != (text_equal(key, "org") ? 3 : 2))
            return fail(err, "%s is damaged; start the run again", record_path(record, TERMS_FILE));
        const char *value = row->items[1];
        if (text_equal(key, "supervisor")) {
            supervisor = strtol(value, NULL, 10);
        } else if (text_equal(key, "init")) {
            launch->init = (pid_t)strtol(value, NULL, 10);
        } else if (text_equal(key, "home")) {
            launch->home = value;
        } else if (text_equal(key, "isolation")) {
            launch->microvm = text_equal(value, isolation_names[ISOLATION_MICROVM]);
        } else if (text_equal(key, "scan")) {
            launch->scan = value;
        } else if (text_equal(key, "org")) {
            strings_add(record->arena, &paths, value);
            strings_add(record->arena, &hashes, row->items[2]);
        }
    }
    /* A launch that was killed leaves its file behind. */
    if (supervisor != record->pid || !launch->home)
        return fail(err,
                    "run %s is still being checked before launch, or was started by an older "
                    "Stockade; try again in a moment, or start it again",
                    record->id);
    return load_org(record, &paths, &hashes, &launch->org, err);
}
