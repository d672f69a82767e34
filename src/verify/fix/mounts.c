#include "verify/fix/mounts.h"

#include "lib/path.h"
#include "lib/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a bind shows a path of the host, or NULL. */
static const char *shown_at(struct arena *arena, const struct planned_mount *bind, const char *path)
{
    const char *below = path_below(path, bind->source);
    if (!below)
        return NULL;
    return *below ? path_join(arena, bind->target, below) : bind->target;
}

static bool leads_to(struct arena *arena, const struct planned_mount *bind,
                     const struct opening *opening)
{
    if (!opening->host_path)
        return text_equal(opening->sandbox_path, bind->target);
    const char *inside = shown_at(arena, bind, path_resolve(arena, opening->host_path));
    return inside && (text_equal(inside, opening->sandbox_path) ||
                      text_equal(opening->host_path, opening->sandbox_path));
}

/* A read-only mount stops writes to files. It does not stop those to a FIFO or a device. */
static bool is_closed_by_read_only(const struct opening *opening)
{
    struct stat status;
    if (opening->access != OPENING_WRITE || opening->kind == OPENING_DEVICE ||
        opening->kind == OPENING_TERMINAL)
        return false;
    return !opening->host_path || stat(opening->host_path, &status) < 0 ||
           !S_ISFIFO(status.st_mode);
}

/* Whether the check got through this bind to something outside the workspace. */
static bool was_used(const struct correction *correction, const struct planned_mount *bind,
                     bool to_write)
{
    list_each (opening, &correction->paths)
        if (is_closed_by_read_only(opening) == to_write &&
            leads_to(correction->arena, bind, opening) &&
            !path_within(opening->host_path ?: "/", correction->policy->root))
            return true;
    return false;
}

static void add_mount(struct arena *arena, struct planned_mounts *mounts,
                      const struct strings *taken, struct planned_mount mount)
{
    list_each (known, mounts)
        if (text_equal(known->target, mount.target))
            return;
    if (!strings_have(taken, mount.target))
        *list_push(arena, mounts) = mount;
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/' && path[1];
    return depth;
}

/* A directory comes before what is mounted in it. */
static int by_depth(const void *left, const void *right)
{
    const struct planned_mount *a = left;
    const struct planned_mount *b = right;
    if (depth_of(a->target) != depth_of(b->target))
        return depth_of(a->target) - depth_of(b->target);
    return a->form != b->form ? (int)a->form - (int)b->form : strcmp(a->target, b->target);
}

static void add_system(struct arena *arena, const struct planned_mount *bind,
                       const struct strings *taken, struct planned_mounts *parts)
{
    struct strings system = system_directories(arena);
    list_each (path, &system) {
        const char *link = path_link(arena, AT_FDCWD, *path);
        if (path_within(*path, bind->source))
            add_mount(arena, parts, taken,
                      (struct planned_mount){link ? MOUNT_LINK : MOUNT_BIND, link ?: *path, *path,
                                             false});
    }
}

/* The workspace and the grants that lie within the bind, with no more access than it gave. */
static void add_allowed(const struct correction *correction, const struct planned_mount *bind,
                        const struct strings *taken, struct planned_mounts *parts)
{
    struct arena *arena = correction->arena;
    struct strings places = allowed_places(correction);
    list_each (place, &places) {
        const char *target = shown_at(arena, bind, *place);
        bool writable = bind->writable && allowance_for(correction, *place) == ALLOW_WRITE;
        if (target)
            add_mount(arena, parts, taken,
                      (struct planned_mount){MOUNT_BIND, *place, target, writable});
    }
}

/* Programs expect a home and a /tmp, and a place that they could write. */
static void add_scratch(struct arena *arena, const struct planned_mount *bind,
                        const struct strings *taken, struct planned_mounts *parts)
{
    const char *places[] = {"/tmp", path_resolve(arena, user_home(arena)), bind->source};
    bool was_scratch =
        bind->writable && path_is_directory(bind->source) && !text_equal(bind->source, "/dev/pts");
    for (size_t i = 0; i < COUNT(places) - !was_scratch; i++) {
        const char *target = shown_at(arena, bind, places[i]);
        bool is_in_place = text_equal(bind->source, bind->target);
        if (target && target[1] && (is_in_place || text_equal(places[i], bind->source)))
            add_mount(arena, parts, taken,
                      (struct planned_mount){MOUNT_EMPTY_DIRECTORY, NULL, target, true});
    }
}

static void note_lost_programs(struct correction *correction, const struct planned_mount *bind)
{
    struct arena *arena = correction->arena;
    struct strings search = strings_split(arena, getenv("PATH") ?: "", ":");
    struct strings lost = {0};
    list_each (directory, &search)
        if (**directory == '/' && path_is_directory(*directory) &&
            path_within(*directory, bind->source) &&
            allowance_for(correction, path_resolve(arena, *directory)) == ALLOW_NOTHING)
            strings_add_new(arena, &lost, *directory);
    if (lost.count)
        note_for_user(
            correction,
            "Programs in %s are no longer visible inside. List what the agent needs under "
            "filesystem.read, and run --fix again.",
            strings_join(arena, &lost, ", "));
}

static void narrow(struct correction *correction, const struct planned_mount *bind,
                   const struct strings *taken, bool needs_system, struct planned_mounts *parts)
{
    struct arena *arena = correction->arena;
    if (needs_system && text_equal(bind->source, bind->target)) {
        add_system(arena, bind, taken, parts);
        note_lost_programs(correction, bind);
    }
    add_allowed(correction, bind, taken, parts);
    struct strings kept = {0};
    list_each (part, parts)
        if (part->form == MOUNT_BIND)
            strings_add(arena, &kept, part->source);
    add_scratch(arena, bind, taken, parts);
    note_change(correction, "stopped sharing %s%s%s", bind->source, kept.count ? ", except " : "",
                strings_join(arena, &kept, ", "));
}

bool mount_replace(struct correction *correction, const struct planned_mount *bind,
                   const struct strings *taken, bool needs_system,
                   struct planned_mounts *replacement)
{
    const struct policy *policy = correction->policy;
    enum allowance allowance = allowance_for(correction, bind->source);
    bool is_image = text_equal(bind->target, "/") && bind->source[1];
    bool holds_workspace = path_within(policy->root, bind->source);
    bool outlasts_run = correction->wants[REMEDY_FRESH_STATE] && bind->writable &&
                        !path_within_any(bind->target, &policy->filesystem.keep);
    bool written = was_used(correction, bind, true) || outlasts_run ||
                   (correction->wants[REMEDY_SHARE_WORKSPACE] && holds_workspace);
    bool read = was_used(correction, bind, false) ||
                (holds_workspace && correction->wants[REMEDY_HIDE_FILES]);
    *replacement = (struct planned_mounts){0};
    if (allowance == ALLOW_NOTHING && !is_image && (read || outlasts_run)) {
        narrow(correction, bind, taken, needs_system, replacement);
    } else if (allowance != ALLOW_WRITE && bind->writable && written) {
        *list_push(correction->arena, replacement) =
            (struct planned_mount){MOUNT_BIND, bind->source, bind->target, false};
        add_allowed(correction, bind, taken, replacement);
        note_change(correction, "made %s read-only", bind->source);
    } else {
        return false;
    }
    if (replacement->count)
        qsort(replacement->items, replacement->count, sizeof *replacement->items, by_depth);
    return true;
}

/* A mount that did not help in an earlier round is not added again. */
static bool is_covered(const struct correction *correction, const struct planned_mounts *mounts,
                       const char *target)
{
    list_each (mount, mounts)
        if (path_within(target, mount->target))
            return true;
    return strings_have(&correction->covered, target);
}

static void hide_within(struct correction *correction, const struct planned_mount *bind,
                        struct planned_mounts *top)
{
    struct arena *arena = correction->arena;
    list_each (opening, &correction->paths) {
        if (is_closed_by_read_only(opening) || !opening->host_path ||
            !leads_to(arena, bind, opening))
            continue;
        const char *real = path_resolve(arena, opening->host_path);
        const char *target = shown_at(arena, bind, real);
        if (path_within(correction->policy->root, real) || is_covered(correction, top, target) ||
            access(real, F_OK) < 0)
            continue;
        *list_push(arena, top) = (struct planned_mount){
            .form = path_is_directory(real) ? MOUNT_EMPTY_DIRECTORY : MOUNT_EMPTY_FILE,
            .target = target};
        note_change(correction, "hid %s", real);
    }
}

static void protect_within(struct correction *correction, const struct planned_mount *bind,
                           const struct strings *paths, struct planned_mounts *top)
{
    list_each (path, paths) {
        const char *target = shown_at(correction->arena, bind, *path);
        if (!target || is_covered(correction, top, target))
            continue;
        *list_push(correction->arena, top) =
            (struct planned_mount){MOUNT_BIND, *path, target, false};
        note_protected(correction, *path);
    }
}

struct planned_mounts mounts_on_top(struct correction *correction,
                                    const struct planned_mounts *binds)
{
    struct planned_mounts top = {0};
    struct strings protected = paths_to_protect(correction);
    list_each (bind, binds)
        if (bind->writable)
            protect_within(correction, bind, &protected, &top);
    struct planned_mounts hidden = {0};
    list_each (bind, binds)
        hide_within(correction, bind, &hidden);
    list_each (mount, &hidden)
        *list_push(correction->arena, &top) = *mount;
    list_each (mount, &top)
        strings_add(correction->arena, &correction->covered, mount->target);
    return top;
}
