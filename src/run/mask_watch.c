#include "run/mask_watch.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "workspace/tree.h"

#include <sys/inotify.h>

static bool look_inside(int root, const char *path, struct stat *info)
{
    scoped_fd fd = tree_open(root, path + 1, O_PATH | O_NOFOLLOW);
    return fd >= 0 && fstat(fd, info) == 0;
}

/* A copy does not change under the sandbox, and Stockade's state is never replaced. */
static bool can_be_replaced(const struct sandbox_plan *plan, const struct plan_mount *mask)
{
    const struct plan_mount *outer = plan_host_mount(plan, mask->at);
    return mask->kind == MOUNT_MASK && outer && !outer->copied &&
           !text_equal(mask->at, path_resolve(plan->arena, state_directory(plan->arena)));
}

int mask_watch_open(struct mask_watch *watch, const struct sandbox_plan *plan, int root,
                    struct error *err)
{
    *watch = (struct mask_watch){.events = -1, .root = root};
    list_each (mount, &plan->mounts) {
        if (mount->kind != MOUNT_MASK || !can_be_replaced(plan, mount))
            continue;
        if (watch->events < 0)
            watch->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
        struct watched_mask *mask = list_push(plan->arena, &watch->masks);
        struct stat inside, host;
        mask->path = mount->at;
        mask->watch = watch->events < 0
                          ? -1
                          : inotify_add_watch(watch->events, path_parent(plan->arena, mount->at),
                                              IN_CREATE | IN_MOVED_TO);
        if (mask->watch < 0 && errno != EACCES)
            return fail_errno(
                err,
                "cannot watch %s, which is hidden (see fs.inotify.max_user_instances and "
                "max_user_watches)",
                mount->at);
        if (!look_inside(root, mount->at, &inside))
            continue;
        /* It may have been saved since the gate looked. */
        if (lstat(mount->at, &host) == 0 && is_same_file(&host, &inside))
            return fail(err, "%s, which is hidden, was replaced during the launch; start again",
                        mount->at);
        mask->device = inside.st_dev;
        mask->inode = inside.st_ino;
    }
    return 0;
}

/* An overlay keeps its mask, whatever happens below it. */
static bool still_holds(const struct mask_watch *watch, const struct watched_mask *mask)
{
    struct stat inside;
    return mask->device && (look_inside(watch->root, mask->path, &inside)
                                ? inside.st_dev == mask->device && inside.st_ino == mask->inode
                                : errno == ENOENT);
}

const char *mask_watch_check(struct mask_watch *watch)
{
    char bytes[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
    for (ssize_t got; watch->events >= 0 && (got = read(watch->events, bytes, sizeof bytes)) > 0;)
        for (ssize_t at = 0; at < got;) {
            const struct inotify_event *event = (const void *)(bytes + at);
            at += (ssize_t)(sizeof *event + event->len);
            list_each (mask, &watch->masks) {
                bool is_named = event->wd == mask->watch && event->len &&
                                text_equal(event->name, path_name(mask->path));
                if ((is_named || event->mask & IN_Q_OVERFLOW) && !still_holds(watch, mask))
                    return mask->path;
            }
        }
    return NULL;
}

void mask_watch_close(struct mask_watch *watch)
{
    fd_close(&watch->events);
}
