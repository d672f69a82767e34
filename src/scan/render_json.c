#include "scan/render.h"

#include "base/text.h"

#include <ctype.h>

const char *scan_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t scan_count(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static int append(const char *bytes, size_t length, void *out)
{
    buffer_add(out, bytes, length);
    return 0;
}

void scan_render_json(struct buffer *out, const json_t *report)
{
    json_dump_callback(report, append, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    buffer_puts(out, "\n");
}

/* A member of an archive is located at the archive, which is what a viewer can open. */
static json_t *location_of(const char *path, uint64_t line)
{
    scoped_buffer uri = {0};
    const char *end = strchrnul(path, '!');
    buffer_puts(&uri, *path == '/' ? "file://" : "");
    for (const char *at = path; at < end; at++)
        buffer_printf(&uri, isalnum((unsigned char)*at) || strchr("/-._~", *at) ? "%c" : "%%%02X",
                      (unsigned char)*at);
    json_t *region = line && !*end ? json_pack("{sI}", "startLine", (json_int_t)line) : NULL;
    return json_pack("[{s{s{ss} so*}}]", "physicalLocation", "artifactLocation", "uri",
                     buffer_text(&uri), "region", region);
}

static json_t *result_of(const json_t *finding, const json_t *kinds)
{
    const char *kind = scan_text(finding, "kind");
    const char *path = scan_text(finding, "path");
    scoped_buffer message = {0};
    buffer_printf(&message, "%s: %s", scan_text(json_object_get(kinds, kind), "title"),
                  scan_text(finding, "excerpt"));
    if (strchr(path, '!'))
        buffer_printf(&message, ", in %s, line %ju", path, (uintmax_t)scan_count(finding, "line"));
    if (*scan_text(finding, "column"))
        buffer_printf(&message, ", column %s", scan_text(finding, "column"));
    /* In a SARIF message, square brackets make a link. */
    scoped_buffer plain = {0};
    for (const char *at = buffer_text(&message); *at; at++)
        buffer_printf(&plain, *at == '[' || *at == ']' ? "\\%c" : "%c", *at);
    bool reference = text_equal(scan_text(finding, "category"), "reference");
    return json_pack("{ss ss s{ss} so s{ss}}", "ruleId", kind, "level",
                     reference ? "warning" : "error", "message", "text", buffer_text(&plain),
                     "locations", location_of(path, scan_count(finding, "line")),
                     "partialFingerprints", "stockade/v1", scan_text(finding, "fingerprint"));
}

void scan_render_sarif(struct buffer *out, const json_t *report)
{
    json_t *summary = json_object_get(report, "summary");
    json_t *kinds = json_object_get(summary, "kinds");
    json_t *rules = json_array();
    json_t *results = json_array();
    json_t *notices = json_array();
    const char *name;
    json_t *kind;
    json_object_foreach(kinds, name, kind) json_array_append_new(
        rules, json_pack("{ss s{ss} s{s[ss]}}", "id", name, "shortDescription", "text",
                         scan_text(kind, "title"), "properties", "tags", "security",
                         scan_text(kind, "category")));
    json_each(finding, report, "findings")
        json_array_append_new(results, result_of(finding, kinds));
    json_each(unread, report, "unread") json_array_append_new(
        notices, json_pack("{ss s{ss+} so}", "level", "error", "message", "text",
                           "Unread: ", scan_text(unread, "reason"), "locations",
                           location_of(scan_text(unread, "path"), 0)));
    scoped_json sarif = json_pack(
        "{ss s[{s{s{ss ss so}} s[{sb so}] so s{sO* sO* sO*}}]}", "version", "2.1.0", "runs", "tool",
        "driver", "name", "stockade scan", "version", STOCKADE_VERSION, "rules", rules,
        "invocations", "executionSuccessful", !scan_count(summary, "unread"),
        "toolExecutionNotifications", notices, "results", results, "properties", "summary", summary,
        "masking", json_object_get(report, "masking"), "not_covered",
        json_object_get(report, "not_covered"));
    scan_render_json(out, sarif);
}
