#include "report/document.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "report/model.h"

enum { MIB_MAX = 128, DEPTH_MAX = 32 };

const char *const document_kind_names[] = {"check", "checklist", "drill", "scan", "group", "diff"};
const char *const document_lists[] = {"checks",   "items",   "scenarios",
                                      "findings", "reports", "changes"};

enum document_kind document_kind(const json_t *document)
{
    if (!*field_text(document, "result"))
        return DOCUMENT_NONE;
    enum document_kind found = DOCUMENT_NONE;
    for (enum document_kind kind = 0; kind < DOCUMENT_NONE; kind++)
        if (json_is_array(field_at(document, document_lists[kind])) &&
            (found == DOCUMENT_NONE || field_is(document, "report", document_kind_names[kind])))
            found = kind;
    return found;
}

static enum report_result result_with_drift(const json_t *document)
{
    if (json_is_true(field_at(document, "drift.eroded")) || field_is(document, "result", "fail"))
        return RESULT_FAIL;
    return field_is(document, "result", "pass") ? RESULT_PASS : RESULT_UNKNOWN;
}

int document_exit_status(const json_t *document)
{
    static const int statuses[] = {[RESULT_PASS] = 0, [RESULT_FAIL] = 1, [RESULT_UNKNOWN] = 3};
    return statuses[result_with_drift(document)];
}

static bool is_too_deep(json_t *value, int levels)
{
    const char *key;
    size_t index;
    json_t *member;
    if (!levels)
        return true;
    json_object_foreach (value, key, member)
        if (is_too_deep(member, levels - 1))
            return true;
    json_array_foreach (value, index, member)
        if (is_too_deep(member, levels - 1))
            return true;
    return false;
}

static int validate(json_t *document, struct error *err)
{
    json_int_t version = json_integer_value(field_at(document, "version"));
    if (version > REPORT_VERSION)
        return fail(err, "it is a report of version %lld, and this Stockade reads %d; upgrade it",
                    version, REPORT_VERSION);
    if (version < 1 || document_kind(document) == DOCUMENT_NONE)
        return fail(err, "it is JSON, but not a report of check, checklist, drill or scan; save "
                         "one with --format json");
    if (is_too_deep(document, DEPTH_MAX))
        return fail(err, "it nests deeper than %d levels, which no report does", DEPTH_MAX);
    return 0;
}

/* A check's status follows from what was observed, so an edited status changes nothing either. */
static enum report_result entry_result(const struct report_entry *entry)
{
    bool is_open = field_is(entry->source, "observed", "open") &&
                   field_is(entry->source, "expected", "deny") &&
                   json_is_true(field_at(entry->source, "required"));
    if (entry->status == STATUS_FAIL || (is_open && entry->status != STATUS_ACCEPTED))
        return RESULT_FAIL;
    return entry->status == STATUS_UNKNOWN ? RESULT_UNKNOWN : RESULT_PASS;
}

static enum report_result worse_result(enum report_result a, enum report_result b)
{
    return a == RESULT_FAIL || b == RESULT_PASS ? a : b;
}

/* Works the result out again. Where the file claims a better one, that moves to `claimed_result`.
 */
static enum report_result correct_result(json_t *document)
{
    scoped_arena arena = {0};
    struct report_model model = report_model_read(&arena, document);
    enum report_result result = model.result;
    list_each (entry, &model.entries)
        result = worse_result(result, entry_result(entry));
    for (size_t i = 0;
         model.kind == DOCUMENT_GROUP && i < json_array_size(field_at(document, "reports")); i++) {
        json_t *member = json_array_get(field_at(document, "reports"), i);
        if (document_kind(member) != DOCUMENT_NONE)
            result = worse_result(result, correct_result(member));
    }
    if (result != model.result) {
        json_object_set(document, "claimed_result", field_at(document, "result"));
        json_object_set_new(document, "result", json_string(result_names[result]));
    }
    return result;
}

const char *document_contradiction(struct arena *arena, const json_t *document)
{
    if (!field_at(document, "claimed_result"))
        return NULL;
    return arena_printf(arena, "it claims the result \"%.16s\", and its own entries give \"%.16s\"",
                        field_text(document, "claimed_result"), field_text(document, "result"));
}

static int document_parse(const char *bytes, size_t length, json_t **document, struct error *err)
{
    size_t mark = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (length == mark)
        return fail(err, "it is empty; save a report with --format json");
    if (length >= 2 && (!bytes[0] || !bytes[1] || (unsigned char)bytes[0] >= 0xfe))
        return fail(err, "it is not UTF-8; if it is UTF-16, convert it with iconv");
    json_error_t why;
    json_auto_t *parsed = json_loadb(bytes + mark, length - mark, JSON_REJECT_DUPLICATES, &why);
    if (!parsed)
        return fail(err, "line %d: %s; a report saved with --format json is needed", why.line,
                    why.text);
    if (validate(parsed, err) < 0)
        return -1;
    correct_result(parsed);
    *document = json_incref(parsed);
    return 0;
}

int document_load(const char *path, json_t **document, struct error *err)
{
    scoped_buffer bytes = {0};
    size_t limit = (size_t)MIB_MAX << 20;
    int loaded;
    if (text_equal(path, "-"))
        loaded = file_read_fd(STDIN_FILENO, limit, &bytes) < 0 ? fail_errno(err, "the input") : 0;
    else
        loaded = project_file_read(NULL, path, limit, &bytes, err);
    if (loaded < 0 && err->code == EFBIG)
        return fail(err, "%s is over %d MiB, the most that a report may be", path, MIB_MAX);
    if (loaded < 0)
        return fail_context(err, "cannot read %s", path);
    if (document_parse(buffer_text(&bytes), bytes.length, document, err) < 0)
        return fail_context(err, "%s", path);
    return 0;
}

int document_load_saved(const char *path, json_t **document, struct error *err)
{
    scoped_arena scratch = {0};
    if (path_is_directory(path))
        path = path_join(&scratch, path, "report.json");
    return document_load(path, document, err);
}

/* How many of the paths end in each name. */
static json_t *count_names(const struct strings *paths)
{
    json_t *counts = json_object();
    list_each (path, paths) {
        const char *name = path_name(*path);
        json_object_set_new_nocheck(
            counts, name, json_integer(json_integer_value(json_object_get(counts, name)) + 1));
    }
    return counts;
}

/* The file's name without ".json", or its whole path if another has that name too. */
static const char *member_name(struct arena *arena, const json_t *counts, const char *path)
{
    const char *name = path_name(path);
    if (json_integer_value(json_object_get(counts, name)) > 1)
        return path;
    if (text_ends_with(name, ".json"))
        return arena_strndup(arena, name, strlen(name) - strlen(".json"));
    return name;
}

static void mark_unverified(json_t *document, const char *fault)
{
    json_object_set_new(document, "unverified", json_text(fault));
    json_object_set_new(document, "result", json_string(result_names[RESULT_FAIL]));
    for (size_t i = 0; i < json_array_size(field_at(document, "reports")); i++)
        mark_unverified(json_array_get(field_at(document, "reports"), i), fault);
}

int document_load_group(const struct strings *paths, const char *const *faults, json_t **group,
                        struct error *err)
{
    scoped_arena scratch = {0};
    json_auto_t *reports = json_array();
    json_auto_t *names = count_names(paths);
    enum report_result worst = RESULT_PASS;
    list_each (path, paths) {
        json_auto_t *document = NULL;
        if (document_load_saved(*path, &document, err) < 0)
            return -1;
        if (faults && faults[path - paths->items])
            mark_unverified(document, faults[path - paths->items]);
        worst = worse_result(worst, result_with_drift(document));
        json_object_set_new(document, "name", json_text(member_name(&scratch, names, *path)));
        if (document_kind(document) == DOCUMENT_GROUP)
            json_array_extend(reports, field_at(document, "reports"));
        else
            json_array_append(reports, document);
    }
    *group = json_pack("{si ss ss sO}", "version", REPORT_VERSION, "report", "group", "result",
                       result_names[worst], "reports", reports);
    return 0;
}
