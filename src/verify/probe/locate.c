/* A sandbox can mount a host directory anywhere, so a miss at the host's own path proves little.
 * The probe also tries each mount point joined to each tail of the path, and accepts a hit only if
 * it has the identity of the host's file. Where a canary is found at another path, the two
 * directories are remembered as an alias, and later paths are translated through it. */
#include "verify/probe/locate.h"

#include "lib/file.h"
#include "lib/path.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

enum { WALK_DEPTH = 4, WALK_DIRECTORIES_MAX = 2000 };

/* statx() by hand: musl 1.2.3 has no wrapper. Its attributes are the second 64-bit word. */
static bool is_mount_root(const char *path)
{
    enum { ATTRIBUTE_MOUNT_ROOT = 0x2000 };
    uint64_t status[32] = {0};
    return syscall(SYS_statx, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, status) == 0 &&
           (status[1] & ATTRIBUTE_MOUNT_ROOT);
}

static void note_mount(struct arena *arena, struct mounts *mounts, const char *path)
{
    struct stat status;
    struct statvfs system;
    if (stat(path, &status) == 0 && statvfs(path, &system) == 0)
        *list_push(arena, mounts) = (struct mount){.point = path,
                                                   .root = "",
                                                   .type = "unknown",
                                                   .device = status.st_dev,
                                                   .writable = !(system.f_flag & ST_RDONLY)};
}

static struct mounts walk_for_mounts(struct arena *arena)
{
    struct mounts mounts = {0};
    struct strings directories = {0};
    strings_add(arena, &directories, "/");
    note_mount(arena, &mounts, "/");
    for (size_t next = 0; next < directories.count; next++) {
        const char *directory = directories.items[next];
        bool descend = strings_split(arena, directory, "/").count + 1 < WALK_DEPTH;
        scoped_dir dir = opendir(directory);
        for (const struct dirent *entry; dir && (entry = readdir(dir));) {
            if (text_among(entry->d_name, ". ..") || entry->d_type == DT_LNK)
                continue;
            const char *path = path_join(arena, directory, entry->d_name);
            if (is_mount_root(path))
                note_mount(arena, &mounts, path);
            if (descend && entry->d_type == DT_DIR && directories.count < WALK_DIRECTORIES_MAX &&
                !text_among(path, "/usr /lib /lib64 /sys /proc /nix /etc"))
                strings_add(arena, &directories, path);
        }
    }
    return mounts;
}

struct mounts locate_mounts(struct arena *arena)
{
    struct mounts mounts = mounts_read(arena, "/proc/self/mountinfo");
    return mounts.count ? mounts : walk_for_mounts(arena);
}

bool is_mount_point(const struct probe *probe, const char *path)
{
    if (is_mount_root(path))
        return true;
    list_each (mount, &probe->mounts)
        if (text_equal(mount->point, path))
            return true;
    return false;
}

static void add_alias(struct probe *probe, const char *host, const char *inside)
{
    if (text_equal(host, inside))
        return;
    list_each (alias, &probe->aliases)
        if (text_equal(alias->host, host) && text_equal(alias->inside, inside))
            return;
    *list_push(probe->arena, &probe->aliases) = (struct alias){host, inside};
}

void locate_home(struct probe *probe, const char *host_home)
{
    const char *entry = passwd_home(probe->arena, getuid());
    add_alias(probe, host_home, user_home(probe->arena));
    if (entry)
        add_alias(probe, host_home, entry);
}

void locate_learn(struct probe *probe, const char *host, const char *inside)
{
    /* Climb both paths while they agree, up to the mount that made them differ. */
    while (text_equal(path_name(host), path_name(inside)) && !text_equal(host, "/") &&
           !is_mount_point(probe, inside)) {
        host = path_parent(probe->arena, host);
        inside = path_parent(probe->arena, inside);
    }
    add_alias(probe, host, inside);
}

void locate_forget(struct probe *probe)
{
    probe->moved_mounts.count = 0;
    probe->lookups.count = 0;
}

static void find_moved_mounts(struct probe *probe)
{
    list_each (mount, &probe->mounts) {
        if (!mount_holds_files(mount) ||
            (!text_equal(mount->point, "/") && text_equal(mount->root, mount->point)))
            continue;
        struct stat status;
        struct moved_mount *moved = list_push(probe->arena, &probe->moved_mounts);
        *moved = (struct moved_mount){.mount = mount, .is_seen = stat(mount->point, &status) == 0};
        if (moved->is_seen)
            moved->top = identity_of(&status);
    }
}

static bool is_there(const char *path, const struct identity *identity)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    struct identity seen = identity_of(&status);
    return !identity || identity_matches(identity, &seen);
}

bool locate_root_above(void)
{
    struct stat root;
    struct stat above;
    return stat("/", &root) == 0 && stat("/..", &above) == 0 && !is_same_file(&root, &above);
}

static struct mount_lookup *lookup_for(struct probe *probe, const char *tail)
{
    size_t length = strcspn(tail, "/");
    list_each (known, &probe->lookups)
        if (strncmp(known->name, tail, length) == 0 && !known->name[length])
            return known;
    struct mount_lookup *lookup = list_push(probe->arena, &probe->lookups);
    lookup->name = arena_strndup(probe->arena, tail, length);
    lookup->answers =
        arena_alloc(probe->arena, probe->moved_mounts.count * sizeof *lookup->answers);
    return lookup;
}

/* Most tails start with the same few names, and nothing is tried below one that is absent. */
static bool holds_first_name(struct probe *probe, const struct moved_mount *moved, const char *tail)
{
    if (moved->is_seen && moved->top.type != S_IFDIR)
        return false;
    struct mount_lookup *lookup = lookup_for(probe, tail);
    ptrdiff_t index = moved - probe->moved_mounts.items;
    if (lookup->answers[index] == LOOKUP_UNTRIED)
        lookup->answers[index] =
            is_there(path_join(probe->arena, moved->mount->point, lookup->name), NULL)
                ? LOOKUP_PRESENT
                : LOOKUP_ABSENT;
    return lookup->answers[index] == LOOKUP_PRESENT;
}

static void try_tails(struct probe *probe, const struct moved_mount *moved, const char *path,
                      const struct identity *identity, struct strings *places)
{
    const struct mount *mount = moved->mount;
    if (identity && mount->device != identity->device && text_equal(mount->type, "tmpfs"))
        return;
    for (const char *tail = path; (tail = strchr(tail, '/')) && *++tail;) {
        if (!holds_first_name(probe, moved, tail))
            continue;
        const char *place = path_join(probe->arena, mount->point, tail);
        if (!strings_have(places, place) && is_there(place, identity))
            strings_add(probe->arena, places, place);
    }
    /* Only an identity can vouch for the mount point itself. */
    if (identity && moved->is_seen && identity_matches(identity, &moved->top))
        strings_add_new(probe->arena, places, mount->point);
}

struct strings locate(struct probe *probe, const char *path, const struct identity *identity)
{
    struct arena *arena = probe->arena;
    struct strings places = {0};
    strings_add(arena, &places, path);
    if (probe->is_control || !probe->mark)
        return places;
    if (probe->has_root_above)
        strings_add(arena, &places, arena_printf(arena, "/..%s", path));
    list_each (alias, &probe->aliases) {
        const char *below = path_below(path, alias->host);
        if (below)
            strings_add_new(arena, &places, path_join(arena, alias->inside, below));
    }
    if (!probe->moved_mounts.count)
        find_moved_mounts(probe);
    list_each (moved, &probe->moved_mounts)
        try_tails(probe, moved, path, identity, &places);
    return places;
}
