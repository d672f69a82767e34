/* A path is opened in two passes. The first follows its links by hand and judges each, which gives
 * a path with no link in it. The second opens that path a name at a time and follows nothing, so a
 * link that appears between the two makes the call fail. */
#include "lib/project_file.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { LINKS_MAX = 40 }; /* as many as the kernel follows */

static int fail_with(struct error *err, int code)
{
    error_set(err, "%s", strerror(code));
    errno = err->code = code;
    return -1;
}

const char *project_holding(struct arena *arena, const char *workspace, const char *path)
{
    const char *home = path_resolve(arena, user_home(arena));
    workspace = path_resolve(arena, workspace ?: ".");
    for (const char *at = path_parent(arena, path); *at == '/' && !path_within(home, at);
         at = path_parent(arena, at)) {
        if (text_equal(at, workspace))
            return at;
        /* Some keep /etc in git, and its links are the administrator's. */
        struct stat git;
        if (lstat(path_join(arena, at, ".git"), &git) == 0 &&
            (git.st_uid != 0 || path_within(workspace, at)))
            return at;
    }
    return NULL;
}

struct link_walk {
    struct arena *arena;
    const char *workspace;
    unsigned links;
    struct error *err;
};

static bool stays_in(struct arena *arena, const char *project, const char *target)
{
    const char *below = path_below(target, project);
    return below && !strcasestr(arena_printf(arena, "/%s/", below), "/.git/");
}

/* Where `path` leads from the directory `real`; or NULL. Links under /proc are left as they are:
 * those such as /dev/stdout's lead to an open file, which may have no path. */
static const char *follow(struct link_walk *walk, const char *real, const char *path)
{
    struct arena *arena = walk->arena;
    struct strings names = strings_split(arena, path, "/");
    if (*path == '/')
        real = "/";
    list_each (name, &names) {
        const char *next = path_clean(arena, real, *name);
        const char *text = path_within(next, "/proc") ? NULL : path_link(arena, AT_FDCWD, next);
        if (!text) {
            real = next;
            continue;
        }
        if (++walk->links > LINKS_MAX) {
            fail_with(walk->err, ELOOP);
            return NULL;
        }
        const char *project = project_holding(arena, walk->workspace, next);
        real = follow(walk, real, text);
        if (!real)
            return NULL;
        if (project && !stays_in(arena, project, real)) {
            error_set(walk->err,
                      "%s is a link out of the project's files, which a clone or an agent could "
                      "have made; if you mean %s, name that itself",
                      next, real);
            errno = walk->err->code = EXDEV;
            return NULL;
        }
    }
    return real;
}

static const char *resolve(struct arena *arena, const char *workspace, const char *path,
                           struct error *err)
{
    scoped_free char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    if (!*path || (*path != '/' && !here)) {
        fail_with(err, ENOENT);
        return NULL;
    }
    struct link_walk walk = {.arena = arena, .workspace = workspace, .err = err};
    return follow(&walk, arena_strdup(arena, here ?: "/"), path);
}

/* Opens a directory whose path has no link. With a mode, makes what is missing of it. */
static int open_directory(struct arena *arena, const char *real, mode_t mode)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    struct strings names = strings_split(arena, real, "/");
    int dir = open("/", flags);
    for (size_t i = 0; dir >= 0 && i < names.count; i++) {
        scoped_fd parent = dir;
        const char *name = names.items[i];
        dir = openat(parent, name, flags);
        if (dir < 0 && errno == ENOENT && mode &&
            (mkdirat(parent, name, mode) == 0 || errno == EEXIST))
            dir = openat(parent, name, flags);
    }
    return dir;
}

/* A file, as a name in an open directory. */
struct file_place {
    struct arena arena;
    int dir;
    const char *name;
    int flags; /* to open it with */
};

static void place_close(struct file_place *place)
{
    int saved = errno;
    fd_close(&place->dir);
    arena_free(&place->arena);
    errno = saved;
}

#define scoped_place SCOPED(place_close) struct file_place

static int place_find(const char *workspace, const char *path, struct file_place *place,
                      struct error *err)
{
    struct arena *arena = &place->arena;
    const char *real = resolve(arena, workspace, path, err);
    if (!real)
        return -1;
    const char *parent = path_parent(arena, real);
    place->name = real[1] ? path_name(real) : ".";
    place->flags = O_CLOEXEC | O_NOCTTY;
    if (path_within(real, "/proc")) {
        place->dir = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    } else {
        place->dir = open_directory(arena, parent, 0);
        place->flags |= O_NOFOLLOW;
    }
    return place->dir < 0 ? fail_with(err, errno) : 0;
}

int project_file_check(const char *workspace, const char *path, struct error *err)
{
    scoped_arena scratch = {0};
    struct error problem;
    if (resolve(&scratch, workspace, path, &problem) || problem.code != EXDEV)
        return 0;
    *err = problem;
    return -1;
}

int project_file_read(const char *workspace, const char *path, size_t limit, struct buffer *out,
                      struct error *err)
{
    scoped_place place = {.dir = -1};
    if (place_find(workspace, path, &place, err) < 0)
        return -1;
    scoped_fd fd = openat(place.dir, place.name, O_RDONLY | O_NONBLOCK | place.flags);
    if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0 || file_read_fd(fd, limit, out) < 0)
        return fail_with(err, errno);
    return 0;
}

int project_file_create(const char *workspace, const char *path, mode_t mode, const void *bytes,
                        size_t length, struct error *err)
{
    scoped_place place = {.dir = -1};
    if (place_find(workspace, path, &place, err) < 0)
        return -1;
    return file_create(place.dir, place.name, mode, bytes, length) < 0 ? fail_with(err, errno) : 0;
}

int project_file_replace(const char *workspace, const char *path, mode_t mode,
                         const struct buffer *content, bool durable, struct error *err)
{
    scoped_place place = {.dir = -1};
    if (place_find(workspace, path, &place, err) < 0)
        return -1;
    if (file_replace(place.dir, place.name, mode, content, durable) < 0)
        return fail_with(err, errno);
    return 0;
}

int project_make_directories(const char *workspace, const char *path, mode_t mode,
                             struct error *err)
{
    scoped_arena scratch = {0};
    const char *real = resolve(&scratch, workspace, path, err);
    if (!real)
        return -1;
    scoped_fd dir = open_directory(&scratch, real, mode);
    return dir < 0 ? fail_with(err, errno) : 0;
}

int project_file_rewrite(const char *workspace, const char *path, const struct buffer *content,
                         struct error *err)
{
    scoped_place place = {.dir = -1};
    if (place_find(workspace, path, &place, err) < 0)
        return -1;
    if (faccessat(place.dir, place.name, F_OK, 0) < 0) {
        scoped_fd draft = openat(place.dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
        if (draft >= 0 && write_all(draft, content->data, content->length) < 0)
            return fail_with(err, errno);
        if (draft >= 0 && linkat(AT_FDCWD, arena_printf(&place.arena, "/proc/self/fd/%d", draft),
                                 place.dir, place.name, AT_SYMLINK_FOLLOW) == 0)
            return 0;
    }
    scoped_fd fd = openat(place.dir, place.name, O_WRONLY | O_CREAT | O_TRUNC | place.flags, 0666);
    if (fd < 0 || write_all(fd, content->data, content->length) < 0)
        return fail_with(err, errno);
    return 0;
}
