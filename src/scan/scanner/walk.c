/* The threads share a stack of open directories. Under the lock, a thread takes the next entry of
 * the top directory; it then works on the entry without the lock, and pushes it if it is a
 * directory. A directory is freed when it has left the stack and no thread is at one of its
 * entries. The walk ends when the stack is empty, no target is left, and no thread is busy. */
#include "scan/scanner/walk.h"

#include "lib/path.h"
#include "lib/path_glob.h"
#include "scan/scanner/repositories.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

enum { DEPTH_MAX = 256 };

struct scan_directory {
    struct scan_directory *below;
    DIR *dir;
    const char *shown, *real;
    unsigned depth;
    unsigned users; /* the stack, and each thread at one of its entries */
    struct arena arena;
};

/* An entry of a directory, or a target. */
struct scan_item {
    int dir;
    const char *name, *shown, *real;
    unsigned char type;
    unsigned depth;
};

static const char *tidy(struct arena *arena, const char *path)
{
    while (text_after(path, "./"))
        path += 1 + strspn(path + 1, "/");
    size_t length = text_equal(path, ".") ? 0 : strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return arena_strndup(arena, path, length);
}

static bool covered(const struct targets *targets, const struct target *target)
{
    list_each (other, targets) {
        if (other == target || !other->real != !target->real)
            continue;
        bool same = !other->real || text_equal(other->real, target->real);
        if (same ? other < target : path_within(target->real, other->real))
            return true;
    }
    return false;
}

int targets_resolve(struct arena *arena, const struct strings *paths, struct targets *targets,
                    struct error *err)
{
    struct targets all = {0};
    list_each (path, paths) {
        char real[PATH_MAX];
        bool input = text_equal(*path, "-");
        if (!input && !realpath(*path, real))
            return fail_errno(err, "cannot scan \"%.200s\"%s", *path,
                              text_after(*path, "/dev/") ? " (to scan a pipe, name - instead)"
                                                         : "");
        *list_push(arena, &all) =
            (struct target){tidy(arena, *path), input ? NULL : arena_strdup(arena, real)};
    }
    list_each (target, &all)
        if (!covered(&all, target))
            *list_push(arena, targets) = *target;
    return 0;
}

static const char *shown_path(const struct scan_item *item)
{
    return *item->shown ? item->shown : ".";
}

static void unread(const struct scan_walk *walk, const struct scan_item *item, const char *format,
                   ...) PRINTF_LIKE(3);

static void unread(const struct scan_walk *walk, const struct scan_item *item, const char *format,
                   ...)
{
    scoped_arena scratch = {0};
    va_list args;
    va_start(args, format);
    if (walk->results)
        entries_note(&walk->results->unread, shown_path(item),
                     arena_vprintf(&scratch, format, args));
    va_end(args);
}

static void skipped(const struct scan_walk *walk, const struct scan_item *item, const char *reason)
{
    if (walk->results)
        entries_note(&walk->results->skipped, shown_path(item), reason);
}

static const char *key_of(const struct scan_walk *walk, const struct scan_item *item)
{
    const char *below = path_below(item->real, walk->request->root);
    return below ? below : item->real;
}

/* As in .gitignore, a glob with no slash in it matches a name at any depth. Any other is tried on
 * the path from the workspace, and on the path as the user gave it. */
static bool glob_excludes(const struct scan_path *path, const char *written)
{
    scoped_arena scratch = {0};
    const char *glob = tidy(&scratch, written);
    const char *name = text_after(glob, "**/");
    if (name && !strchr(name, '/'))
        glob = name;
    if (!strchr(glob, '/') && !text_after(written, "./"))
        return path_glob_matches(glob, path_name(path->key), DOUBLE_STAR_ANY_TEXT);
    return path_glob_matches(glob + (*glob == '/'), path->key, DOUBLE_STAR_ANY_TEXT) ||
           path_glob_matches(glob, path->shown, DOUBLE_STAR_ANY_TEXT);
}

bool walk_excludes(const struct scan_request *request, const struct scan_path *path)
{
    list_each (glob, &request->exclude)
        if (glob_excludes(path, *glob))
            return true;
    return false;
}

static void take_link(const struct scan_walk *walk, const struct scan_item *item)
{
    static const char *const system[] = {"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share",
                                         "/bin",     "/lib",     "/dev/null"};
    char real[PATH_MAX];
    if (!realpath(item->real, real)) {
        if (errno == ELOOP || errno == ENOENT || errno == ENOTDIR)
            skipped(walk, item, errno == ELOOP ? "a symbolic link loop" : "a broken link");
        else
            unread(walk, item, "a link that cannot be followed: %m");
        return;
    }
    list_each (target, walk->targets)
        if (target->real && path_within(real, target->real))
            return; /* it is scanned under its own name */
    bool harmless = walk->request->walled;
    for (size_t i = 0; i < COUNT(system); i++)
        harmless |= path_within(real, system[i]);
    if (harmless)
        skipped(walk, item,
                walk->request->walled ? "a link that points outside the sandbox"
                                      : "a link to the system's own files");
    else
        unread(walk, item, "a link to %s, outside the scan; name that too", real);
}

static void take_directory(struct scan_walk *walk, const struct scan_item *item)
{
    if (item->depth >= DEPTH_MAX) {
        unread(walk, item, "directories are nested more than %d deep; scan it on its own",
               DEPTH_MAX);
        return;
    }
    scoped_fd fd = openat(item->dir, item->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (!dir) {
        unread(walk, item, "cannot be opened: %m");
        return;
    }
    fd_take(&fd);
    struct scan_directory *directory = must_realloc(NULL, sizeof *directory);
    *directory = (struct scan_directory){.dir = dir, .depth = item->depth + 1, .users = 1};
    directory->shown = arena_strdup(&directory->arena, item->shown);
    directory->real = arena_strdup(&directory->arena, item->real);
    pthread_mutex_lock(&walk->lock);
    directory->below = walk->open;
    walk->open = directory;
    pthread_cond_broadcast(&walk->changed);
    pthread_mutex_unlock(&walk->lock);
}

static void take_file(const struct scan_walk *walk, const struct scan_item *item, void *context)
{
    if (repositories_take_file(walk->repositories, item->real))
        return;
    struct stat status;
    /* It may have become a FIFO since it was listed, and must not keep us waiting. */
    scoped_fd fd =
        openat(item->dir, item->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0) {
        unread(walk, item, "cannot be opened: %m");
    } else if (!S_ISREG(status.st_mode)) {
        unread(walk, item, "changed while it was scanned; scan again");
    } else {
        struct file_source file = {.fd = fd, .regular = true, .size = (uint64_t)status.st_size};
        file.sparse = status.st_size - (1 << 20) > 512 * status.st_blocks;
        walk->visit(context, &(struct scan_path){item->shown, key_of(walk, item)}, &file);
    }
}

static const char *special_file_name(unsigned char type)
{
    if (type == DT_FIFO)
        return "FIFO";
    return type == DT_SOCK ? "socket" : "device";
}

static void take_item(struct scan_walk *walk, struct scan_item *item, void *context)
{
    struct stat status;
    if (path_within_any(item->real, &walk->request->leave_out)) {
        skipped(walk, item, "hidden from the agent");
        return;
    }
    if (item->depth &&
        walk_excludes(walk->request, &(struct scan_path){item->shown, key_of(walk, item)})) {
        skipped(walk, item, "excluded");
        return;
    }
    if (item->type == DT_UNKNOWN) {
        if (fstatat(item->dir, item->name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
            unread(walk, item, "cannot be opened: %m");
            return;
        }
        item->type = IFTODT(status.st_mode);
    }
    if (item->type == DT_REG)
        take_file(walk, item, context);
    else if (item->type == DT_DIR)
        take_directory(walk, item);
    else if (item->type == DT_LNK)
        take_link(walk, item);
    else
        unread(walk, item, "a %s, not a file; remove it or exclude it",
               special_file_name(item->type));
}

static void take_target(struct scan_walk *walk, const struct target *target, void *context)
{
    struct scan_item item = {AT_FDCWD, target->real, target->shown, target->real, DT_UNKNOWN, 0};
    if (target->real)
        take_item(walk, &item, context);
    else
        walk->visit(context, &(struct scan_path){"-", "-"},
                    &(struct file_source){.fd = STDIN_FILENO});
}

static void release(struct scan_directory *directory)
{
    if (--directory->users)
        return;
    closedir(directory->dir);
    arena_free(&directory->arena);
    free(directory);
}

/* Called with the lock held. It releases the lock while it works on the entry. */
static void take_next_entry(struct scan_walk *walk, void *context)
{
    struct scan_directory *directory = walk->open;
    errno = 0;
    const struct dirent *entry = readdir(directory->dir);
    if (!entry) {
        if (errno)
            unread(walk, &(struct scan_item){.shown = directory->shown}, "cannot be listed: %m");
        walk->open = directory->below;
        release(directory);
        return;
    }
    if (text_among(entry->d_name, ". .."))
        return;
    scoped_arena scratch = {0};
    struct scan_item item = {
        .dir = dirfd(directory->dir), .type = entry->d_type, .depth = directory->depth};
    item.real = path_join(&scratch, directory->real, entry->d_name);
    item.name = path_name(item.real);
    directory->users++;
    walk->busy++;
    pthread_mutex_unlock(&walk->lock);
    item.shown = *directory->shown ? path_join(&scratch, directory->shown, item.name) : item.name;
    take_item(walk, &item, context);
    pthread_mutex_lock(&walk->lock);
    walk->busy--;
    release(directory);
}

void walk_run(struct scan_walk *walk, void *context)
{
    pthread_mutex_lock(&walk->lock);
    for (;;) {
        if (walk->open) {
            take_next_entry(walk, context);
        } else if (walk->next_target < walk->targets->count) {
            const struct target *target = &walk->targets->items[walk->next_target++];
            walk->busy++;
            pthread_mutex_unlock(&walk->lock);
            take_target(walk, target, context);
            pthread_mutex_lock(&walk->lock);
            walk->busy--;
        } else if (walk->busy) {
            pthread_cond_wait(&walk->changed, &walk->lock);
        } else {
            break;
        }
    }
    pthread_cond_broadcast(&walk->changed);
    pthread_mutex_unlock(&walk->lock);
}
