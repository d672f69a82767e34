/* Which run a command means. Acting on the wrong one can destroy work, so a run that cannot be read
 * is never passed over in favour of an older one. */
#include "workspace/record.h"

#include "lib/path.h"
#include "lib/text.h"
#include "policy/policy.h"
#include "workspace/tree.h"

#include <sys/param.h>

static int latest_first(const void *a, const void *b)
{
    int64_t left = ((const struct record *)a)->started, right = ((const struct record *)b)->started;
    return (left < right) - (left > right);
}

static struct record blank(struct arena *arena, const char *runs, const char *id)
{
    return (struct record){
        .arena = arena, .id = id, .directory = path_join(arena, runs, id), .lock = -1};
}

bool record_is_unborn(const struct record *record)
{
    struct stat file;
    struct strings names = {0};
    scoped_fd dir = open(record->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return tree_names(record->arena, dir, &names) == 0 && tree_stat(dir, "record", &file) == 0 &&
           names.count == (file.st_mode != 0) && (!file.st_mode || !file.st_size);
}

/* The latest that a run with no usable record can have been started or resumed. */
static int64_t latest_sign_of_life(const struct record *record)
{
    struct stat directory, file;
    if (stat(record->directory, &directory) < 0)
        return record_now();
    if (stat(record_path(record, "record"), &file) < 0)
        file = directory;
    return MAX(nanoseconds(directory.st_mtim), nanoseconds(file.st_mtim));
}

/* Sorts a run into one of the lists, or into none. */
static void add_run(struct record record, struct records *sound, struct records *damaged)
{
    struct error err;
    bool loaded = record_load(&record, &err) == 0;
    if (!loaded && record_is_unborn(&record))
        return;
    /* It may have been born between those two looks. */
    if (loaded || record_load(&record, &err) == 0) {
        *list_push(record.arena, sound) = record;
        return;
    }
    record.damage = arena_strdup(record.arena, err.text);
    record.started = latest_sign_of_life(&record);
    *list_push(record.arena, damaged) = record;
}

static int list_runs(struct arena *arena, struct records *sound, struct records *damaged,
                     struct error *err)
{
    const char *runs = runs_directory(arena);
    struct strings ids = {0};
    scoped_fd dir = open(runs, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if ((dir < 0 && errno != ENOENT) || tree_names(arena, dir, &ids) < 0)
        return fail_errno(err, "cannot list %s", runs);
    list_each (id, &ids)
        if (**id != '.')
            add_run(blank(arena, runs, *id), sound, damaged);
    if (sound->count)
        qsort(sound->items, sound->count, sizeof *sound->items, latest_first);
    return 0;
}

int records_list(struct arena *arena, struct records *records, struct error *err)
{
    return list_runs(arena, records, &(struct records){0}, err);
}

int records_damaged(struct arena *arena, struct records *records, struct error *err)
{
    return list_runs(arena, &(struct records){0}, records, err);
}

bool record_covers(const struct record *record, const char *directory)
{
    return path_within(directory, record->root);
}

bool text_is_run_id(const char *word)
{
    return strspn(word, "0123456789") == 8 && word[8] == '-' &&
           !word[strspn(word, "0123456789abcdef-")];
}

bool record_is_named(const struct record *record, const char *name)
{
    const char *last = strrchr(record->id, '-');
    return text_equal(record->id, name) || (last && text_equal(last + 1, name));
}

const char *directory_identity(struct arena *arena, const char *directory)
{
    struct statx info;
    if (statx(AT_FDCWD, directory, 0, STATX_INO | STATX_BTIME, &info) < 0 ||
        !(info.stx_mask & STATX_BTIME) || !info.stx_btime.tv_sec)
        return NULL;
    return arena_printf(arena, "%llu:%lld.%u", info.stx_ino, info.stx_btime.tv_sec,
                        info.stx_btime.tv_nsec);
}

static void move_path(struct arena *arena, const char **path, const char *from, const char *to)
{
    const char *below = *path ? path_below(*path, from) : NULL;
    if (below)
        *path = path_clean(arena, to, below);
}

static int move_workspace(struct record *record, const char *to, struct error *err)
{
    const char *from = record->root;
    struct repository *git = &record->git;
    if (git->common && !path_within(git->common, from) &&
        (!git->top || !text_equal(git->top, from) || !path_is_directory(git->common)))
        return fail(err,
                    "run %s worked in %s, and cannot follow a repository that lay outside it; "
                    "put it back for now",
                    record->id, from);
    if (record_lock(record, false, err) < 0)
        return -1;
    const char **paths[] = {&record->root,
                            &record->output,
                            &record->policy,
                            &git->top,
                            &git->git_dir,
                            &git->common,
                            &record->session.directory,
                            &record->session.policy};
    for (size_t i = 0; i < COUNT(paths); i++)
        move_path(record->arena, paths[i], from, to);
    strings_add_new(record->arena, &record->writable, to);
    record->rules = (struct copy_rules){0}; /* they name the old place, until the next launch */
    record->moved_from = from;
    int result = record_save(record, true, err);
    record_unlock(record);
    return result;
}

int record_follow_move(struct record *record, const char *directory, struct error *err)
{
    /* Once it has been named anew it can be again, in case that was a slip. */
    if (record_covers(record, directory) ||
        (path_is_directory(record->root) && !record->moved_from))
        return 0;
    if (record->git.top && text_equal(record->git.top, record->root) &&
        access(path_join(record->arena, directory, ".git"), F_OK) < 0)
        return fail(
            err,
            "run %s worked in a repository, and %s is not one; name the project's root directory",
            record->id, directory);
    return move_workspace(record, directory, err);
}

/* `directory` and those above it, each with its identity. */
struct known_directory {
    const char *path, *identity;
};
struct known_directories LIST(struct known_directory);

static struct known_directories identify_upwards(struct arena *arena, const char *directory)
{
    struct known_directories known = {0};
    for (; *directory == '/' && directory[1]; directory = path_parent(arena, directory))
        *list_push(arena, &known) =
            (struct known_directory){directory, directory_identity(arena, directory)};
    return known;
}

/* Where the run's workspace is now, if it was renamed to one of these. A bind mount shows a
 * directory in two places, which is no move. */
static const char *renamed_to(const struct record *record, const struct known_directories *known)
{
    list_each (directory, known)
        if (record->identity && directory->identity &&
            text_equal(record->identity, directory->identity) &&
            !text_equal(directory_identity(record->arena, record->root) ?: "", record->identity))
            return directory->path;
    return NULL;
}

static int refuse_damaged(const struct record *record, bool named, struct error *err)
{
    error_set(err, "%s %s%s: %s. Its files are untouched; %sremove %s to give it up",
              named ? "cannot use run" : "the latest run here may be", record->id,
              named ? "" : ", which cannot be used", record->damage,
              named ? "" : "name another run, or ", record->directory);
    err->code = EBADMSG;
    return -1;
}

static int find_named(struct arena *arena, const char *name, struct record *record,
                      struct error *err)
{
    struct records runs = {0};
    struct record whole_id = blank(arena, runs_directory(arena), name);
    if (*name && !strpbrk(name, "./") && path_is_directory(whole_id.directory))
        add_run(whole_id, &runs, &runs);
    else if (list_runs(arena, &runs, &runs, err) < 0)
        return -1;
    const struct record *found = NULL;
    list_each (each, &runs) {
        if (!record_is_named(each, name))
            continue;
        if (found)
            return fail(err, "both %s and %s end in %s; give the whole id", found->id, each->id,
                        name);
        found = each;
    }
    if (!found) {
        error_set(err, "there is no run \"%.64s\"; `stockade ps --all` lists them", name);
        err->code = ENOENT;
        return -1;
    }
    *record = *found;
    return found->damage ? refuse_damaged(found, true, err) : 0;
}

static int refuse_no_run(const struct records *runs, const char *directory, struct error *err)
{
    const char *advice = runs->count ? "go to the project, or name a run from `stockade ps --all`"
                                     : "start one with `stockade run -- COMMAND`";
    list_each (run, runs)
        if (text_equal(run->outcome, "staged") && !path_is_directory(run->root))
            advice = "if the project has moved here, name its run from `stockade ps` and add "
                     "`--workspace .`";
    error_set(err, "there has been no run in %s; %s", directory, advice);
    err->code = ENOENT;
    return -1;
}

static int find_latest(struct arena *arena, const char *directory,
                       const struct known_directories *known, struct record *record,
                       struct error *err)
{
    struct records sound = {0}, damaged = {0};
    if (list_runs(arena, &sound, &damaged, err) < 0)
        return -1;
    const struct record *found = NULL;
    size_t nearest = 0;
    list_each (each, &sound) {
        const char *root = renamed_to(each, known) ?: each->root;
        if (path_within(directory, root) && strlen(root) > nearest) {
            found = each;
            nearest = strlen(root);
        }
    }
    list_each (each, &damaged)
        if ((!each->root || *each->root != '/' || record_covers(each, directory)) &&
            (!found || each->started >= found->started))
            return refuse_damaged(each, false, err);
    if (!found)
        return refuse_no_run(&sound, directory, err);
    *record = *found;
    return 0;
}

static int follow_rename(struct record *record, const struct known_directories *known,
                         struct error *err)
{
    const char *now = renamed_to(record, known);
    return now && !record_is_running(record) ? move_workspace(record, now, err) : 0;
}

/* A policy or a repository marks a project off from whatever it lies in. */
static const char *project_boundary(struct arena *arena, const char *directory)
{
    struct repository repository;
    const char *policy = policy_find(arena, directory);
    if (policy)
        return path_parent(arena, policy);
    return repository_find(arena, directory, &repository) ? repository.top : "/";
}

int record_find_session(struct arena *arena, const char *name, const char *directory,
                        struct record *record, struct error *err)
{
    struct records runs = {0};
    if (list_runs(arena, &runs, &runs, err) < 0)
        return -1;
    directory = path_resolve(arena, directory);
    const struct known_directories known = identify_upwards(arena, directory);
    const char *boundary = project_boundary(arena, directory);
    const struct record *found = NULL;
    size_t nearest = 0;
    list_each (each, &runs) {
        if (!each->root || !each->session.name || !text_equal(each->session.name, name))
            continue;
        const char *root = renamed_to(each, &known) ?: each->root;
        if (path_within(directory, root) && path_within(root, boundary) && strlen(root) > nearest) {
            found = each;
            nearest = strlen(root);
        }
    }
    if (!found) {
        error_set(err, "this project has no session \"%.64s\"", name);
        err->code = ENOENT;
        return -1;
    }
    *record = *found;
    return found->damage ? refuse_damaged(found, true, err) : follow_rename(record, &known, err);
}

int record_find(struct arena *arena, const char *name, const char *directory, struct record *record,
                struct error *err)
{
    if (name && !text_is_run_id(name)) {
        int found = record_find_session(arena, name, directory, record, err);
        if (found == 0 || err->code != ENOENT)
            return found;
    }
    struct known_directories known = identify_upwards(arena, directory);
    int found = name ? find_named(arena, name, record, err)
                     : find_latest(arena, directory, &known, record, err);
    return found < 0 ? -1 : follow_rename(record, &known, err);
}

const char *record_operand(const struct record *record)
{
    scoped_arena scratch = {0};
    struct records runs = {0};
    const char *name = record->session.name;
    bool needs_one = name != NULL;
    if (name && access(name, F_OK) == 0)
        name = NULL;
    (void)records_list(&scratch, &runs, &(struct error){0});
    list_each (other, &runs) {
        if (other->started < record->started || text_equal(other->id, record->id) ||
            !text_equal(other->root, record->root))
            continue;
        needs_one = true;
        if (name && text_equal(other->session.name ?: "", name))
            name = NULL;
    }
    return needs_one ? arena_printf(record->arena, " %s", name ?: record->id) : "";
}
