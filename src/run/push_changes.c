/* A pack holds only what the server lacks, so a diffstat needs the commits that it builds on. Those
 * come from the project's own repository, and from the packs of the run's earlier pushes. The
 * agent's own object files are never used: it could store anything under any id, while git works
 * out the id of each object in a pack by itself.
 *
 * Git runs confined, in a scratch repository, with none of the user's or the project's settings. */
#include "run/push_changes.h"

#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/search_path.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "lib/units.h"
#include "workspace/confine.h"
#include "workspace/tree.h"

#include <fcntl.h>
#include <stdio.h>

enum {
    REFS_MAX = 8,
    PACK_MAX = 64 << 20,
    OUTPUT_MAX = 4 << 20,
    TOTAL_MS = 30000,
};

#define MISSING_BASE                                                                            \
    "it builds on commits that the project's repository lacks, perhaps those of a large push; " \
    "`git fetch` there may bring them"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct scratch_git {
    struct arena *arena;
    const char *program, *directory;
    struct strings environment;
    struct program_walls walls;
    int64_t deadline;
    const char *pack_ids; /* a listing that has the id of each object in the push */
};

/* `input` may be NULL. Output that is too long fails with EFBIG, and `out` has its start. */
static int run_git(const struct scratch_git *git, const char *const *words,
                   const struct buffer *input, struct buffer *out, struct error *err)
{
    struct strings argv = {0};
    int64_t left = git->deadline - clock_ms();
    strings_add(git->arena, &argv, git->program);
    for (const char *const *word = words; *word; word++)
        strings_add(git->arena, &argv, *word);
    const struct spawn spawn = {.argv = argv.items,
                                .environment = git->environment.items,
                                .directory = git->directory,
                                .close_other_fds = true,
                                .dies_with_parent = true,
                                .confine = program_walls_enter,
                                .confinement = &git->walls};
    const struct spawn_io io = {.timeout_ms = left > 0 ? (uint64_t)left : 1,
                                .input = input ? buffer_text(input) : NULL,
                                .input_length = input ? input->length : 0,
                                .output = out,
                                .output_max = OUTPUT_MAX};
    int status = spawn_run(&spawn, &io, err);
    return status > 0 ? fail(err, MISSING_BASE) : status;
}

static int lay_out(const struct scratch_git *git, const struct record *record, bool sha256)
{
    const char *config =
        arena_printf(git->arena, "[core]\nrepositoryformatversion = 1\nbare = true\n%s",
                     sha256 ? "[extensions]\nobjectformat = sha256\n" : "");
    const char *common = record->git.common;
    const char *files[][2] = {
        {"HEAD", "ref: refs/heads/none\n"},
        {"config", config},
        {"refs/.keep", ""},
        {"objects/pack/.keep", ""},
        {"objects/info/alternates", common ? path_join(git->arena, common, "objects\n") : ""},
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *path = path_join(git->arena, git->directory, files[i][0]);
        if (make_directories(path_parent(git->arena, path), 0700) < 0 ||
            file_create(AT_FDCWD, path, 0600, files[i][1], strlen(files[i][1])) < 0)
            return -1;
    }
    return 0;
}

static int open_git(struct scratch_git *git, const struct held_action *action, struct error *err)
{
    struct arena *arena = git->arena;
    const struct record *record = action->record;
    const json_t *first = json_array_get(field_at(action->entry, "arguments.refs"), 0);
    struct strings writable = {0}, own = {0};
    strings_add(arena, &writable, record->root);
    strings_add_all(arena, &writable, record->writable);
    if (!(git->program = search_path_find(arena, &writable, "git")))
        return fail(err, "git is not installed");
    git->directory = mkdtemp(path_join(arena, state_directory(arena), "push-XXXXXX"));
    if (!git->directory || lay_out(git, record, strlen(field_text(first, "new")) == 64) < 0)
        return fail_errno(err, "cannot make a scratch repository in %s", state_directory(arena));
    git->environment = strings_split(arena,
                                     "GIT_DIR=. GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null "
                                     "GIT_ATTR_NOSYSTEM=1 GIT_ALLOC_LIMIT=256m LC_ALL=C",
                                     " ");
    if (record->git.common)
        strings_add(arena, &git->environment,
                    arena_printf(arena, "GIT_SHALLOW_FILE=%s/shallow", record->git.common));
    strings_add(arena, &own, git->directory);
    const struct strings everywhere = strings_split(arena, "/", " ");
    return program_walls_make(&everywhere, &own, &git->walls, err);
}

/* Returns the path of the pack's index, or NULL. */
static const char *store_pack(const struct scratch_git *git, const struct buffer *pack,
                              struct error *err)
{
    scoped_buffer out = {0};
    if (run_git(git, WORDS("index-pack", "--stdin", "--fix-thin"), pack, &out, err) < 0)
        return NULL;
    const char *name = text_after(buffer_text(&out), "pack\t") ?: "";
    return arena_printf(git->arena, "%s/objects/pack/pack-%.*s.idx", git->directory,
                        (int)strspn(name, "0123456789abcdef"), name);
}

static int load_packs(struct scratch_git *git, const struct held_action *action, struct error *err)
{
    const json_t *arguments = field_at(action->entry, "arguments");
    uint64_t start = field_count(arguments, "pack_offset");
    scoped_buffer pack = {0}, index = {0}, listing = {0};
    if (field_count(arguments, "bytes") - start > PACK_MAX)
        return fail(err, "its pack is larger than %s", format_size(git->arena, PACK_MAX));
    for (ssize_t got; (got = approvals_read_body(action, start + pack.length, &pack, err));)
        if (got < 0)
            return -1;
    /* One that fails matters only if this push builds on it, and then this one fails too. */
    json_auto_t *earlier = approvals_packs(action, err);
    field_each (text, earlier, "packs") {
        scoped_buffer other = {0};
        if (approvals_decode(text, &other) == 0 &&
            (other.length != pack.length || memcmp(other.data, pack.data, pack.length) != 0))
            store_pack(git, &other, err);
    }
    const char *path = store_pack(git, &pack, err);
    if (!path)
        return err->code ? -1 : fail(err, "its pack is damaged, or " MISSING_BASE);
    if (file_read(AT_FDCWD, path, OUTPUT_MAX, &index) < 0)
        return fail_errno(err, "cannot read its pack's index");
    if (run_git(git, WORDS("show-index"), &index, &listing, err) < 0)
        return -1;
    git->pack_ids = arena_strdup(git->arena, buffer_text(&listing));
    return 0;
}

/* Sets `key` to the lines that git prints. */
static int add_lines(const struct scratch_git *git, json_t *change, const char *key,
                     const char *const *words, struct error *err)
{
    scoped_buffer out = {0};
    int result = run_git(git, words, NULL, &out, err);
    if (result < 0 && err->code != EFBIG)
        return -1;
    if (result < 0)
        buffer_printf(&out, "\n[the rest is not shown: it is longer than %s]",
                      format_size(git->arena, OUTPUT_MAX));
    json_t *lines = json_array();
    for (const char *at = buffer_text(&out), *end = at + out.length; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at)) ?: end;
        scoped_buffer line = {0};
        text_add_safe(&line, at, (size_t)(stop - at));
        json_array_append_new(lines, json_string(buffer_text(&line)));
        at = stop + 1;
    }
    return json_object_set_new(change, key, lines);
}

/* What a new ref is compared with: its nearest first parent that is not in the pack, and so is on
 * the server already. It is "" if all of its history is new. */
static const char *find_base(const struct scratch_git *git, const char *new, struct error *err)
{
    enum { HISTORY_MAX = 10000 };
    scoped_buffer out = {0};
    const char *limit = arena_printf(git->arena, "--max-count=%d", HISTORY_MAX);
    if (run_git(git, WORDS("rev-list", "--first-parent", limit, new), NULL, &out, err) < 0)
        return NULL;
    struct strings ids = strings_split(git->arena, buffer_text(&out), "\n");
    list_each (id, &ids)
        if (!strstr(git->pack_ids, *id))
            return *id;
    return "";
}

static const char *empty_tree(const struct scratch_git *git, struct error *err)
{
    scoped_buffer out = {0};
    if (run_git(git, WORDS("hash-object", "-t", "tree", "--stdin"), NULL, &out, err) < 0)
        return NULL;
    return arena_strndup(git->arena, buffer_text(&out), strcspn(buffer_text(&out), "\n"));
}

/* The gateway has checked that both ids are hexadecimal, so neither can pass for a flag. */
static int describe_ref(const struct scratch_git *git, const json_t *ref, bool patches,
                        json_t *change, struct error *err)
{
    struct arena *arena = git->arena;
    const char *new = field_text(ref, "new");
    bool creates = field_is(ref, "change", "create");
    const char *base = creates ? find_base(git, new, err) : field_text(ref, "old");
    if (!base)
        return -1;
    const char *range = *base ? arena_printf(arena, "%s..%s", base, new) : new;
    if (!*base && !(base = empty_tree(git, err)))
        return -1;
    if (!creates && add_lines(git, change, "dropped",
                              WORDS("log", "--format=%h %s", "--abbrev=12",
                                    arena_printf(arena, "%s..%s", new, base)),
                              err) < 0)
        return -1;
    if (add_lines(git, change, "diffstat",
                  WORDS("diff-tree", "-r", "--stat=200", "--stat-graph-width=20", base, new),
                  err) < 0)
        return -1;
    return patches ? add_lines(git, change, "patch", WORDS("log", "--cc", range), err) : 0;
}

void push_changes_add(const struct held_action *action, bool patches)
{
    scoped_arena scratch = {0};
    struct scratch_git git = {&scratch, .walls = {-1}, .deadline = clock_ms() + TOTAL_MS};
    struct error loading = {0};
    bool opened = false;
    if (!field_is(action->entry, "kind", "http") || !field_at(action->entry, "arguments.refs"))
        return;
    json_t *changes = json_array();
    field_each (ref, action->entry, "arguments.refs") {
        if (field_is(ref, "change", "delete"))
            continue;
        if (!opened && open_git(&git, action, &loading) == 0)
            load_packs(&git, action, &loading);
        opened = true;
        struct error err = loading;
        json_t *change = json_pack("{sO}", "ref", field_at(ref, "ref"));
        if (json_array_size(changes) >= REFS_MAX)
            error_set(&err, "only the first %d refs are compared", REFS_MAX);
        if (json_array_size(changes) >= REFS_MAX || !git.pack_ids ||
            describe_ref(&git, ref, patches, change, &err) < 0)
            json_object_set_new(change, "problem", json_text(err.text));
        json_array_append_new(changes, change);
    }
    json_object_set_new(action->entry, "changes", changes);
    program_walls_free(&git.walls);
    if (!git.directory)
        return;
    scoped_fd state = open(state_directory(&scratch), O_PATH | O_DIRECTORY | O_CLOEXEC);
    (void)tree_remove(state, path_name(git.directory));
}
