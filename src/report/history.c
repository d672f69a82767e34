/* A result's file is named after the time when it was kept, so names sort by age and writers need
 * no lock. */
#include "report/history.h"

#include "lib/digest.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"
#include "policy/policy.h"
#include "report/model.h"

#include <ctype.h>
#include <fcntl.h>
#include <time.h>

enum { CARRIED_MAX = 12 };

const char *history_project(struct arena *arena, const char *workspace)
{
    char *name = arena_printf(arena, "%.32s", path_name(workspace));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == name))
            *at = '_';
    return arena_printf(arena, "%s-%s", name, digest_name(arena, workspace, 12));
}

const char *history_directory(struct arena *arena, const char *workspace)
{
    return arena_printf(arena, "%s/history/%s", state_directory(arena),
                        history_project(arena, workspace));
}

static int newest_first(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

/* The paths of its results of one kind, or with DOCUMENT_NONE of all, newest first. */
static struct strings history_files(struct arena *arena, const char *workspace,
                                    enum document_kind kind)
{
    struct strings files = {0};
    const char *directory = history_directory(arena, workspace);
    const char *ending = kind == DOCUMENT_NONE
                             ? ".json"
                             : arena_printf(arena, "-%s.json", document_kind_names[kind]);
    scoped_dir dir = opendir(directory);
    for (struct dirent *entry; dir && (entry = readdir(dir));)
        if (isdigit((unsigned char)*entry->d_name) && text_ends_with(entry->d_name, ending))
            strings_add(arena, &files, path_join(arena, directory, entry->d_name));
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, newest_first);
    return files;
}

int history_keep(const char *workspace, const json_t *document, struct error *err)
{
    scoped_arena arena = {0};
    enum document_kind kind = document_kind(document);
    if (kind == DOCUMENT_NONE)
        return fail(err, "cannot keep a result that is not a report");
    struct timespec now;
    struct tm parts;
    char second[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(second, sizeof second, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &parts));
    const char *directory = history_directory(&arena, workspace);
    const char *path = arena_printf(&arena, "%s/%s.%09ldZ-%s.json", directory, second, now.tv_nsec,
                                    document_kind_names[kind]);
    scoped_buffer text = {0};
    json_print(document, &text);
    if (make_directories(directory, 0700) < 0 ||
        file_replace(AT_FDCWD, path, 0600, &text, false) < 0)
        return fail_errno(err, "cannot keep the result under %s (set XDG_STATE_HOME to move it)",
                          directory);
    struct strings files = history_files(&arena, workspace, kind);
    for (size_t i = HISTORY_MAX; i < files.count; i++)
        if (!text_equal(files.items[i], path))
            unlink(files.items[i]);
    return 0;
}

/* An array of the latest `max` that can be read, newest first. The caller releases it. */
static json_t *history_load(const char *workspace, enum document_kind kind, size_t max)
{
    scoped_arena arena = {0};
    struct strings files = history_files(&arena, workspace, kind);
    json_t *documents = json_array();
    list_each (path, &files) {
        struct error ignored;
        json_t *document;
        if (json_array_size(documents) < max && document_load(*path, &document, &ignored) == 0)
            json_array_append_new(documents, document);
    }
    return documents;
}

json_t *history_nth(const char *workspace, enum document_kind kind, size_t index)
{
    json_auto_t *documents = history_load(workspace, kind, index + 1);
    return json_incref(json_array_get(documents, index));
}

const char *history_workspace(struct arena *arena, const char *directory)
{
    if (path_is_directory(history_directory(arena, directory)))
        return directory;
    const char *policy = policy_find(arena, directory);
    return policy ? path_parent(arena, policy) : directory;
}

json_t *history_after(struct arena *arena, const json_t *last)
{
    json_t *history = json_array();
    if (!last)
        return history;
    struct report_model model = report_model_read(arena, last);
    json_array_append_new(
        history, json_pack("{sO? sO so sO? sO? so*}", "time", field_at(last, "subject.time"),
                           "result", field_at(last, "result"), "summary",
                           json_text(entries_summary(arena, &model.entries)), "runtime",
                           field_at(last, "subject.runtime"), "policy",
                           field_at(last, "subject.policy.sha256"), "drift",
                           model.eroded ? json_pack("{sb}", "eroded", true) : NULL));
    field_each (past, last, "history")
        if (json_array_size(history) < CARRIED_MAX)
            json_array_append(history, (json_t *)past);
    return history;
}
