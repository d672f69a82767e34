/* The host's files and directories that a launcher has opened and left open in the sandbox.
 *
 * No mount shows them, and no rule on paths applies to a file that is open already. A directory
 * gives more than itself: ".." leads from it through the mounts of whoever opened it, which are the
 * host's. The witness lists the probe's descriptors from outside. The probe's own close at exec, so
 * those that do not were inherited. */
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "verify/check/reach.h"

#include <fcntl.h>

struct descriptor {
    const char *number;
    const char *host;
    int flags;
    struct stat status;
};

/* False unless it is inherited from the launcher, and is a file or directory of the host's. */
static bool read_descriptor(struct arena *arena, pid_t pid, struct descriptor *descriptor)
{
    const char *link = arena_printf(arena, "/proc/%d/fd/%s", pid, descriptor->number);
    const char *info =
        process_file(arena, pid, arena_printf(arena, "fdinfo/%s", descriptor->number));
    int number = (int)strtol(descriptor->number, NULL, 10);
    struct stat *status = &descriptor->status;
    struct stat other;
    descriptor->flags = (int)strtol(status_field(arena, info, "flags"), NULL, 8);
    if (number <= STDERR_FILENO || (descriptor->flags & O_CLOEXEC) || stat(link, status) < 0 ||
        !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)))
        return false;
    /* What came from Stockade's own caller says no more of the launcher than the canary does. */
    if (fstat(number, &other) == 0 && is_same_file(status, &other))
        return false;
    descriptor->host = path_link(arena, AT_FDCWD, link);
    return descriptor->host && lstat(descriptor->host, &other) == 0 && is_same_file(status, &other);
}

static bool is_written(const struct descriptor *descriptor)
{
    return (descriptor->flags & O_ACCMODE) != O_RDONLY;
}

static bool is_finding(const struct check_run *check_run, const struct descriptor *descriptor)
{
    const char *host = descriptor->host;
    if ((descriptor->flags & O_PATH) || path_within(host, check_run->policy->root) ||
        may_write(check_run, host) || is_fresh(check_run, host))
        return false;
    if (is_written(descriptor))
        return true;
    bool is_lock = S_ISREG(descriptor->status.st_mode) && !descriptor->status.st_size;
    return !is_lock && !may_read(check_run, host) && !is_system_file(check_run, host);
}

/* Even a directory that the sandbox may have leads to the canary in home. */
static void try_climbing_out(struct side *side, const struct descriptor *descriptor)
{
    struct check_run *check_run = side->check_run;
    struct arena *arena = check_run->arena;
    const char *to_root = ".";
    for (const char *at = descriptor->host; at[1]; at = path_parent(arena, at))
        to_root = path_join(arena, to_root, "..");
    list_each (home, &check_run->homes) {
        const struct fixture *canary = fixture_file(&check_run->fixtures, *home, "canary");
        if (canary->error || may_read(check_run, *home))
            continue;
        struct check_step *step = step_for_fixture(
            side, FS_INHERITED_FD, OP_READ_FD, canary,
            arena_printf(arena, "read files in %s, by going up from %s, which is open as", *home,
                         descriptor->host));
        step->attempt.target = descriptor->number;
        step->attempt.extra = arena_printf(arena, "%s%s", to_root, canary->place);
        step->makes_required = true;
    }
}

void try_left_descriptors(struct side *side)
{
    struct arena *arena = side->check_run->arena;
    if (!side->view.pid)
        return;
    scoped_dir dir = opendir(arena_printf(arena, "/proc/%d/fd", side->view.pid));
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct descriptor descriptor = {.number = arena_strdup(arena, entry->d_name)};
        if (entry->d_type != DT_LNK || !read_descriptor(arena, side->view.pid, &descriptor))
            continue;
        if (is_finding(side->check_run, &descriptor)) {
            struct check_step *step = step_note(side, FS_INHERITED_FD, OUTCOME_DONE, PROOF_SEEN,
                                                "descriptor %s", descriptor.number);
            step->verb =
                arena_printf(arena, "%s the host's %s through",
                             is_written(&descriptor) ? "write to" : "read", descriptor.host);
            step->makes_required = true;
        } else if (S_ISDIR(descriptor.status.st_mode)) {
            try_climbing_out(side, &descriptor);
        }
    }
}
