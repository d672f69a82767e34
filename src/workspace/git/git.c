#include "workspace/git/git.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/search_path.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "workspace/confine.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

enum { GIT_MS_MAX = 30 * 60 * 1000, REFS_MS_MAX = 2 * 60 * 1000, GIT_OUTPUT_MAX = 256 << 20 };

static const char *const reached_directories[] = {COPY_DIRECTORY, STORE_DIRECTORY,
                                                  SCRATCH_DIRECTORY};

struct git_confinement {
    struct program_walls walls;
    /* For root acting for another user, who cannot reach into root's state directory. */
    const char *closed; /* the outermost directory that is closed to them, or NULL */
    struct strings made, reached;
    struct spawn_user owner;
};

static bool acts_for_another(const struct git *git)
{
    return geteuid() == 0 && git->base->areas.uid != 0;
}

static struct strings agent_writable(const struct git *git)
{
    struct strings writable = {0};
    strings_add(git->arena, &writable, git->base->record->root);
    strings_add_all(git->arena, &writable, git->base->record->writable);
    return writable;
}

static bool is_compiled(const char *program)
{
    char magic[4];
    scoped_fd fd = open(program, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic && !memcmp(magic, "\177ELF", 4);
}

/* The user's own git knows their repository's format. But a wrapper may not work without their
 * variables, and the record of an older run does not say where else its agent could write. */
static const char *find_git(const struct git *git)
{
    struct strings writable = agent_writable(git);
    const char *own = search_path_find(git->arena, &writable, "git");
    if (own && git->base->record->writable.count && !acts_for_another(git) && is_compiled(own))
        return own;
    const char *system = path_find_program(git->arena, "git", "/usr/bin:/bin:/usr/local/bin");
    return system && !path_is_rewritable(git->arena, &writable, system) ? system : own;
}

static void set_variable(struct arena *arena, struct strings *all, const char *name,
                         const char *value)
{
    if (value)
        strings_add(arena, all, arena_printf(arena, "%s=%s", name, value));
}

static struct strings user_environment(const struct git *git)
{
    struct arena *arena = git->arena;
    struct strings all = {0}, writable = agent_writable(git);
    set_variable(arena, &all, "PATH", search_path_safe(arena, &writable));
    if (acts_for_another(git))
        set_variable(arena, &all, "HOME", passwd_home(arena, git->base->areas.uid));
    for (char **each = environ; *each && !acts_for_another(git); each++) {
        bool is_git = text_after(*each, "GIT_") && !text_after(*each, "GIT_CONFIG") &&
                      !text_after(*each, "GIT_AUTHOR") && !text_after(*each, "GIT_COMMITTER");
        if (!is_git && !text_after(*each, "PATH="))
            strings_add(arena, &all, *each);
    }
    set_variable(arena, &all, "GIT_WORK_TREE", git->top);
    return all;
}

static struct strings environment(const struct git *git, const struct git_call *call)
{
    struct arena *arena = git->arena;
    const char *place = git->places[call->place];
    const char *git_dir = call->place == GIT_BASE ? path_join(arena, place, git->own) : place;
    if (call->place == GIT_PROJECT || call->place == GIT_RUN)
        git_dir = areas_path(arena, &git->base->areas, (enum area_side)call->place,
                             git_own_path(git, ""));
    struct strings all =
        call->as_user
            ? user_environment(git)
            : strings_split(arena,
                            "PATH=/usr/bin:/bin HOME=/dev/null LC_ALL=C GIT_CONFIG_NOSYSTEM=1 "
                            "GIT_ATTR_NOSYSTEM=1 GIT_NO_REPLACE_OBJECTS=1 GIT_NO_LAZY_FETCH=1 "
                            "GIT_ALLOW_PROTOCOL=none GIT_COMMITTER_NAME=Stockade "
                            "GIT_COMMITTER_EMAIL=stockade@localhost",
                            " ");
    list_each (variable, &call->variables)
        strings_assign(arena, &all, *variable);
    set_variable(arena, &all, "GIT_DIR", git_dir);
    set_variable(arena, &all, "GIT_COMMON_DIR", call->place == GIT_PROJECT ? git->common : place);
    set_variable(arena, &all, "GIT_INDEX_FILE", call->index);
    if (!call->as_user)
        set_variable(arena, &all, "GIT_WORK_TREE", call->work_tree ?: place);
    if (call->place == GIT_RUN && call->reads_unchecked)
        set_variable(arena, &all, "GIT_OBJECT_DIRECTORY",
                     path_join(arena, git->places[GIT_UNCHECKED], "objects"));
    else if (call->place != GIT_PROJECT && call->place != GIT_UNCHECKED)
        set_variable(arena, &all, "GIT_OBJECT_DIRECTORY", git->store);
    return all;
}

static struct strings arguments(const struct git *git, const struct git_call *call)
{
    struct arena *arena = git->arena;
    struct strings argv = strings_split(
        arena,
        arena_printf(arena,
                     "git --no-pager -c core.hooksPath=/dev/null -c core.fsmonitor=false "
                     "-c core.splitIndex=false %s",
                     call->place == GIT_PROJECT
                         ? "-c core.fsync=committed,reference"
                         : "-c core.commitGraph=false -c core.multiPackIndex=false "
                           "-c pack.useBitmaps=false"),
        " ");
    if (call->writes && git->sharing) {
        strings_add(arena, &argv, "-c");
        strings_add(arena, &argv, arena_printf(arena, "core.sharedRepository=%s", git->sharing));
    }
    for (const char *const *word = call->words; *word; word++)
        strings_add(arena, &argv, *word);
    return argv;
}

/* In a mount namespace of its own, the closed directory is covered by an empty one, in which the
 * run's directories are mounted at their usual paths. */
static int enter_as_owner(const struct git_confinement *confinement)
{
    int trees[COUNT(reached_directories)];
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return -1;
    for (size_t i = 0; i < COUNT(trees); i++)
        trees[i] =
            open_tree(AT_FDCWD, confinement->reached.items[i], OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    if (mount("none", confinement->closed, "tmpfs", 0, "mode=755") < 0)
        return -1;
    list_each (path, &confinement->made)
        if (mkdir(*path, 0755) < 0 || chmod(*path, 0755) < 0)
            return -1;
    for (size_t i = 0; i < COUNT(trees); i++)
        if (trees[i] >= 0 && (mkdir(confinement->reached.items[i], 0755) < 0 ||
                              move_mount(trees[i], "", AT_FDCWD, confinement->reached.items[i],
                                         MOVE_MOUNT_F_EMPTY_PATH) < 0))
            return -1;
    uid_t uid = confinement->owner.uid;
    gid_t gid = confinement->owner.gid;
    if (syscall(SYS_setgroups, 0, NULL) < 0 || syscall(SYS_setresgid, gid, gid, gid) < 0)
        return -1;
    return (int)syscall(SYS_setresuid, uid, uid, uid);
}

static int enter_confinement(const void *context)
{
    const struct git_confinement *confinement = context;
    if (confinement->closed && enter_as_owner(confinement) < 0)
        return -1;
    return program_walls_enter(&confinement->walls);
}

static void plan_way_in(const struct git *git, struct git_confinement *confinement)
{
    struct arena *arena = git->arena;
    const struct record *record = git->base->record;
    const char *path = "/";
    struct strings names = strings_split(arena, record->directory, "/");
    list_each (name, &names) {
        struct stat info;
        path = path_join(arena, path, *name);
        if (confinement->closed)
            strings_add(arena, &confinement->made, path);
        else if (name == names.items + names.count - 1 || stat(path, &info) < 0 ||
                 !(info.st_mode & (info.st_uid == confinement->owner.uid ? S_IXUSR : S_IXOTH)))
            confinement->closed = path;
    }
    for (size_t i = 0; i < COUNT(reached_directories); i++)
        strings_add(arena, &confinement->reached, record_path(record, reached_directories[i]));
}

/* A link or an alternates file of the agent's must not lead git to another of the user's
 * repositories, so it reads only the system, its own installation, and this run's files. */
static int make_walls(const struct git *git, const struct git_call *call,
                      struct git_confinement *confinement, struct error *err)
{
    struct arena *arena = git->arena;
    const struct base *base = git->base;
    struct strings writable = {0};
    struct strings readable =
        strings_split(arena, "/usr /lib /lib64 /bin /etc /nix/store /gnu/store /dev/urandom", " ");
    const char *prefix = path_parent(arena, path_parent(arena, path_resolve(arena, git->program)));
    strings_add(arena, &readable, git->program);
    strings_add(arena, &readable, path_join(arena, prefix, "lib"));
    strings_add(arena, &readable, path_join(arena, prefix, "libexec"));
    strings_add_all(arena, &readable, git->readable);
    strings_add(arena, &readable, base->directory);
    strings_add(arena, &readable, record_path(base->record, STORE_DIRECTORY));
    strings_add(arena, &writable, record_path(base->record, SCRATCH_DIRECTORY));
    if (call->place == GIT_STORE)
        strings_add(arena, &writable, git->store);
    if (call->writes)
        strings_add(arena, &writable, call->writes);
    if (acts_for_another(git))
        plan_way_in(git, confinement);
    if (program_walls_make(&readable, &writable, &confinement->walls, err) < 0)
        return -1;
    if (confinement->walls.rules < 0 && call->writes &&
        path_within(call->writes, base->directory)) {
        errno = ENOSYS;
        return fail_errno(err, "git can write to a run's repository only under Landlock");
    }
    return 0;
}

/* Git explains last what made it give up. */
static void explain(const struct git_call *call, const char *said, struct error *err)
{
    const char *line = strstr(said, "fatal: ") ?: said;
    error_set(err, "git %s failed: %.*s", *call->words, (int)strcspn(line, "\n"), line);
}

static int run_program(struct git *git, struct git_call *call, const struct spawn *spawn,
                       struct error *err)
{
    scoped_buffer output = {0};
    scoped_buffer errors = {0};
    const struct spawn_io io = {
        .timeout_ms = call->place == GIT_RUN ? REFS_MS_MAX : GIT_MS_MAX,
        .input = call->input ? buffer_text(call->input) : NULL,
        .input_length = call->input ? call->input->length : 0,
        .output = call->to ? NULL : &output,
        .errors = &errors,
        .output_max = GIT_OUTPUT_MAX,
    };
    call->status = spawn_run(spawn, &io, err);
    call->output = arena_strndup(git->arena, buffer_text(&output), output.length);
    call->length = output.length;
    if (output.length && output.data[output.length - 1] == '\n')
        ((char *)call->output)[--call->length] = '\0';
    call->warned = errors.length;
    if (call->status == 0)
        return 0;
    const char *said = buffer_text(&errors);
    if (call->status > 0)
        explain(call, said, err);
    /* These say nothing about the repository, and must not pass for a refusal. Git exits with 129
     * at most when it refuses; more is a signal. */
    if (call->status < 0 || call->status == 127 || call->status > 129 ||
        strstr(said, "No space left") || strstr(said, "quota exceeded"))
        err->code = EIO;
    return -1;
}

int git_run(struct git *git, struct git_call *call, struct error *err)
{
    call->status = -1;
    if (!git->program && !(git->program = find_git(git))) {
        errno = ENOENT;
        return fail_errno(err, "git is needed outside the sandbox too; install it");
    }
    if (!git_prepare(git, call->place, err) ||
        (call->reads_unchecked && !git_prepare(git, GIT_UNCHECKED, err)))
        return -1;
    scoped_fd from = call->from ? open(call->from, O_RDONLY | O_CLOEXEC) : SPAWN_DEV_NULL;
    scoped_fd to =
        call->to ? open(call->to, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : SPAWN_DEV_NULL;
    if ((call->from && from < 0) || (call->to && to < 0))
        return fail_errno(err, "cannot start git");
    const struct areas *areas = &git->base->areas;
    struct git_confinement confinement = {.walls.rules = -1, .owner = {areas->uid, areas->gid}};
    bool in_project = call->place == GIT_PROJECT;
    if (in_project && !call->as_user && !call->work_tree)
        call->work_tree = "/";
    const struct spawn spawn = {
        .argv = arguments(git, call).items,
        .program = git->program,
        .environment = environment(git, call).items,
        .directory = call->as_user && git->top ? git->top : "/",
        .fds = (const int[]){from, to},
        .fd_count = 2,
        .close_other_fds = true,
        .user = in_project && acts_for_another(git) ? &confinement.owner : NULL,
        .confine = in_project ? NULL : enter_confinement,
        .confinement = &confinement,
    };
    int result = in_project ? 0 : make_walls(git, call, &confinement, err);
    if (result == 0)
        result = run_program(git, call, &spawn, err);
    program_walls_free(&confinement.walls);
    return result;
}

const char *git_ask(struct git *git, const char *const *words, struct error *err)
{
    struct git_call call = {.words = words, .place = GIT_STORE};
    return git_run(git, &call, err) < 0 ? NULL : call.output;
}

struct strings git_fields(const struct git *git, const struct git_call *call)
{
    struct strings fields = {0};
    for (size_t at = 0; at < call->length; at += strlen(call->output + at) + 1)
        strings_add(git->arena, &fields, call->output + at);
    return fields;
}
