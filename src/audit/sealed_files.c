/* The ledger is rewritten in place, so only the last `exit` can speak for it. The other files only
 * grow, so every `exit` still speaks for the start of each: an edit is not made good by resuming
 * the run, which seals the files again. */
#include "audit/sealed_files.h"

#include "audit/files.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/param.h>
#include <sys/stat.h>

static bool is_recording(const char *name)
{
    return text_after(name, RECORDING_PREFIX) && text_ends_with(name, RECORDING_SUFFIX);
}

static struct strings record_files_in(struct arena *arena, const char *directory)
{
    struct strings names = {0};
    scoped_dir dir = opendir(directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (is_recording(entry->d_name) ||
            text_among(entry->d_name, TRANSCRIPT_FILE " " LEDGER_FILE))
            strings_add(arena, &names, arena_strdup(arena, entry->d_name));
    return names;
}

static int64_t size_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_size : -1;
}

/* Of the file's first `bytes`; NULL if it has fewer, or cannot be read. */
static const char *hash_start(struct arena *arena, const char *path, int64_t bytes)
{
    crypto_hash_sha256_state state;
    unsigned char block[65536], hash[crypto_hash_sha256_BYTES];
    scoped_fd fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    crypto_hash_sha256_init(&state);
    for (ssize_t got; bytes > 0; bytes -= got) {
        if ((got = read(fd, block, (size_t)MIN(bytes, (int64_t)sizeof block))) <= 0)
            return NULL;
        crypto_hash_sha256_update(&state, block, (size_t)got);
    }
    crypto_hash_sha256_final(&state, hash);
    return text_hex(arena, hash, sizeof hash);
}

json_t *sealed_files_describe(const char *directory, const char *except)
{
    scoped_arena scratch = {0};
    json_t *entries = json_array();
    const struct strings names = record_files_in(&scratch, directory);
    list_each (name, &names) {
        if (text_equal(*name, except))
            continue;
        const char *path = path_join(&scratch, directory, *name);
        int64_t bytes = size_of(path);
        json_array_append_new(
            entries, json_pack("{so sI ss}", "file", json_text(*name), "bytes", (json_int_t)bytes,
                               "sha256", hash_start(&scratch, path, bytes) ?: "unreadable"));
    }
    return entries;
}

static const json_t *entry_named(const json_t *entries, const char *name)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (field_is(json_array_get(entries, i), "file", name))
            return json_array_get(entries, i);
    return NULL;
}

/* The `exit` of an earlier release has no `files`, and speaks only for its `recording`. */
void sealed_files_note(struct sealed_files *files, json_t *event)
{
    bool is_exit = field_is(event, "event", "exit");
    if (is_exit || field_is(event, "event", "start")) {
        json_decref(files->current);
        files->current = NULL;
    }
    if (!is_exit)
        return;
    json_t *listed = json_object_get(event, "files"), *entry;
    json_auto_t *entries = json_array();
    json_array_extend(entries, listed);
    if (json_is_object(json_object_get(event, "recording")))
        json_array_append(entries, json_object_get(event, "recording"));
    if (json_is_array(listed))
        files->current = json_incref(entries);
    size_t i;
    files->ever = files->ever ?: json_array();
    json_array_foreach (entries, i, entry)
        if (!field_is(entry, "file", LEDGER_FILE) && !json_array_has(files->ever, entry))
            json_array_append(files->ever, entry);
}

void sealed_files_free(struct sealed_files *files)
{
    json_decref(files->ever);
    json_decref(files->current);
    *files = (struct sealed_files){0};
}

/* A recording whose writing failed has no hash, and says so in the log. */
static bool is_as_sealed(const char *directory, const json_t *entry, bool may_have_grown)
{
    scoped_arena scratch = {0};
    const char *path = path_join(&scratch, directory, path_name(field_text(entry, "file")));
    int64_t bytes = json_integer_value(json_object_get(entry, "bytes"));
    if (!*field_text(entry, "sha256"))
        return true;
    return (may_have_grown || size_of(path) == bytes) &&
           field_is(entry, "sha256", hash_start(&scratch, path, bytes) ?: "");
}

bool sealed_file_has_changed(const struct sealed_files *files, const char *directory,
                             const char *name)
{
    const json_t *entry = entry_named(files->current, name);
    return entry && !is_as_sealed(directory, entry, false);
}

static const char *title_of(const char *name)
{
    if (text_equal(name, TRANSCRIPT_FILE))
        return "its transcript";
    return text_equal(name, LEDGER_FILE) ? "its ledger" : "the recording of its output";
}

const char *sealed_files_problem(struct arena *arena, const struct sealed_files *files,
                                 const char *directory)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (files->ever, i, entry) {
        const char *name = field_text(entry, "file");
        bool may_have_grown =
            text_equal(name, TRANSCRIPT_FILE) && !json_array_has(files->current, entry);
        if (!is_as_sealed(directory, entry, may_have_grown))
            return arena_printf(arena, "%s has been changed or removed", title_of(name));
    }
    if (sealed_file_has_changed(files, directory, LEDGER_FILE))
        return "its ledger has been changed or removed";
    const struct strings names = record_files_in(arena, directory);
    list_each (name, &names)
        if (files->current && !entry_named(files->current, *name))
            return arena_printf(arena, "%s was added after the run had ended",
                                text_safe(arena, *name));
    return NULL;
}
