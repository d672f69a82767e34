#include "scan/baseline.h"

#include "lib/json.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "proto/scan_request.h"

#include <sys/stat.h>

enum { BASELINE_VERSION = 1, BYTES_MAX = 128 << 20 };

int baseline_load(struct arena *arena, const char *workspace, const char *path,
                  struct strings *fingerprints, struct error *err)
{
    scoped_buffer content = {0};
    json_error_t problem;
    if (project_file_read(workspace, path, BYTES_MAX, &content, err) < 0)
        return fail_context(err, "cannot read the baseline %s (--write-baseline makes one)", path);
    json_auto_t *json =
        json_loads(text_skip_mark(buffer_text(&content)), JSON_REJECT_DUPLICATES, &problem);
    if (!json)
        return fail(
            err, "%s:%d: the baseline is not JSON; fix it, or make it again with --write-baseline",
            path, problem.line);
    if (field_count(json, "version") > BASELINE_VERSION)
        return fail(err, "%s is a baseline from a later release; upgrade Stockade", path);
    const json_t *findings = json_object_get(json, "findings");
    if (!field_count(json, "version") || !json_is_array(findings))
        return fail(err, "%s is not a baseline; make one with --write-baseline", path);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *fingerprint = field_text(json_array_get(findings, i), "fingerprint");
        if (strlen(fingerprint) != 16 || fingerprint[strspn(fingerprint, "0123456789abcdef")])
            return fail(err,
                        "%s: entry %zu has no \"fingerprint\" of 16 hexadecimal digits; copy it "
                        "from `stockade scan --format json`",
                        path, i + 1);
        strings_add(arena, fingerprints, arena_strdup(arena, fingerprint));
    }
    return 0;
}

int baseline_check(const char *path, struct error *err)
{
    scoped_arena scratch = {0};
    struct strings unused = {0};
    struct stat status;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) ||
         (status.st_size && baseline_load(&scratch, NULL, path, &unused, err) < 0)))
        return fail(err, "%s exists and is not a baseline; remove it, or name another file", path);
    if (access(path_parent(&scratch, path), W_OK) < 0)
        return fail_errno(err, "cannot write the baseline %s", path);
    return 0;
}

int baseline_save(const char *path, const json_t *report, struct error *err)
{
    const json_t *findings = json_object_get(report, "findings");
    uint64_t total = field_count(report, "summary.findings");
    if (total > json_array_size(findings))
        return fail(err,
                    "%ju findings are more than a baseline holds (%d); mask the data, or "
                    "--exclude it",
                    (uintmax_t)total, SCAN_LISTED_MAX);
    scoped_buffer text = {0};
    json_auto_t *written = json_object();
    buffer_printf(&text, "{\"version\": %d, \"findings\": [", BASELINE_VERSION);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *fingerprint = field_text(finding, "fingerprint");
        if (json_object_get(written, fingerprint))
            continue;
        json_auto_t *entry = json_pack("{ss ss ss}", "path", field_text(finding, "path"), "kind",
                                       field_text(finding, "kind"), "fingerprint", fingerprint);
        scoped_free char *line = json_dumps(entry, 0);
        buffer_printf(&text, "%s\n  %s", json_object_size(written) ? "," : "", line);
        json_object_set_new(written, fingerprint, json_true());
    }
    buffer_puts(&text, "\n]}\n");
    mode_t mask = umask(0);
    umask(mask);
    if (project_file_replace(NULL, path, 0666 & ~mask, &text, false, err) < 0)
        return fail_context(err, "cannot write the baseline %s", path);
    return 0;
}
