/* Tracing a sandbox's mounts to the host's paths.
 *
 * Under the host's kernel a mount names its device and its directory on that device, which the
 * host's own table turns into a path. An overlay names its layers. gVisor's mounts name nothing,
 * but its gofer, the host process that serves them, has a bind mount for each. */
#include "verify/check/origins.h"

#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "verify/check/ownership.h"

struct tracing {
    const struct side *side;
    struct arena *arena;
    struct mounts host;
    struct origins origins;
};

static bool is_in_memory(const struct mount *mount)
{
    return text_among(mount->type, "tmpfs ramfs rootfs dev");
}

static bool may_show_host(const struct mount *mount)
{
    return mount_holds_files(mount) || text_among(mount->type, "devpts devtmpfs");
}

static struct origin *add_origin(struct tracing *tracing, const struct mount *mount,
                                 enum origin_kind kind, const char *source)
{
    /* A root that is not the host's own root is the sandbox's image. */
    if (text_equal(mount->point, "/") && !(source && text_equal(source, "/"))) {
        kind = ORIGIN_OWN;
        source = NULL;
    }
    struct origin *origin = list_push(tracing->arena, &tracing->origins);
    *origin = (struct origin){.kind = kind,
                              .point = mount->point,
                              .source = source,
                              .type = mount->type,
                              .writable = mount->writable};
    list_each (other, &tracing->host)
        origin->carried |=
            source && text_equal(source, mount->point) && text_equal(source, other->point);
    return origin;
}

struct overlay_layers {
    struct strings lower;
    const char *upper;
};

static struct overlay_layers layers_in_options(struct arena *arena, const struct mount *mount)
{
    struct overlay_layers layers = {0};
    struct strings options = strings_split(arena, mount->options ?: "", ",");
    list_each (option, &options) {
        const char *lower = text_after(*option, "lowerdir=") ?: text_after(*option, "lowerdir+=");
        struct strings paths = strings_split(arena, lower ?: "", ":");
        strings_add_all(arena, &layers.lower, paths);
        layers.upper = text_after(*option, "upperdir=") ?: layers.upper;
    }
    return layers;
}

/* bubblewrap hands the kernel descriptors, so only its arguments name the layers. */
static void find_layers_in_argv(struct arena *arena, const struct strings *argv, const char *point,
                                struct overlay_layers *found)
{
    struct overlay_layers layers = {0};
    for (size_t i = 0; i + 1 < argv->count; i++) {
        const char *flag = argv->items[i];
        const char *destination = argv->items[i + 1];
        if (text_equal(flag, "--overlay-src"))
            strings_add(arena, &layers.lower, argv->items[i + 1]);
        if (text_equal(flag, "--overlay") && i + 3 < argv->count) {
            layers.upper = argv->items[i + 1];
            destination = argv->items[i + 3];
        } else if (!text_among(flag, "--tmp-overlay --ro-overlay")) {
            continue;
        }
        if (text_equal(path_clean(arena, "/", destination), point))
            *found = layers;
        layers = (struct overlay_layers){0};
    }
}

static bool add_layer(struct tracing *tracing, const struct mount *mount, const char *path,
                      bool is_upper)
{
    if (*path != '/' || path_within(path, "/proc") || !path_is_directory(path))
        return false;
    struct origin *origin =
        add_origin(tracing, mount, ORIGIN_HOST, path_resolve(tracing->arena, path));
    origin->renumbered = true;
    origin->writable &= is_upper;
    return true;
}

static void add_layers(struct tracing *tracing, const struct mount *mount)
{
    struct arena *arena = tracing->arena;
    struct overlay_layers layers = layers_in_options(arena, mount);
    struct pids ancestry = process_ancestry(arena, tracing->side->view.pid);
    list_each (pid, &ancestry) {
        struct strings argv = process_argv(arena, *pid);
        if (argv.count && text_equal(path_name(argv.items[0]), "bwrap"))
            find_layers_in_argv(arena, &argv, mount->point, &layers);
    }
    if (layers.upper)
        add_layer(tracing, mount, layers.upper, true);
    bool all_told = layers.lower.count;
    list_each (path, &layers.lower)
        all_told &= add_layer(tracing, mount, *path, false);
    if (!all_told)
        add_origin(tracing, mount, ORIGIN_UNTOLD, NULL);
}

static bool host_has_device(const struct tracing *tracing, dev_t device)
{
    list_each (mount, &tracing->host)
        if (mount->device == device)
            return true;
    return false;
}

/* For a mount that the host's table does not place. Without /proc, only its device is known. */
static bool is_own(const struct tracing *tracing, const struct mount *mount)
{
    if (!mount_holds_files(mount))
        return true;
    /* bubblewrap's --bind-data, which copies whatever the launcher has opened for it. */
    if (text_after(mount->root, "/bindfile"))
        return false;
    return !host_has_device(tracing, mount->device) && (is_in_memory(mount) || !*mount->root);
}

static void trace_on_host_kernel(struct tracing *tracing, const struct mount *mount)
{
    const char *source = mounts_locate(tracing->arena, &tracing->host, mount);
    bool is_overlay = text_equal(mount->type, "overlay");
    /* An engine mounts a volume's overlay in its own storage first, which says nothing of it. */
    if (source && !(is_overlay && belongs_to_one_container(tracing->arena, source)))
        add_origin(tracing, mount, ORIGIN_HOST, source);
    else if (is_overlay && !tracing->side->launcher->name)
        add_layers(tracing, mount);
    else
        add_origin(tracing, mount, is_own(tracing, mount) ? ORIGIN_OWN : ORIGIN_UNTOLD, NULL);
}

static bool is_served_by_gofer(const struct mount *mount)
{
    return text_among(mount->type, "9p overlay");
}

static const struct mount *innermost_mount(const struct mounts *mounts, const char *path)
{
    const struct mount *inner = NULL;
    list_each (mount, mounts)
        if (path_within(path, mount->point) &&
            (!inner || strlen(mount->point) >= strlen(inner->point)))
            inner = mount;
    return inner;
}

static bool serves(const struct mounts *gofer, const struct mounts *sandbox)
{
    list_each (mount, sandbox) {
        const struct mount *bind = innermost_mount(gofer, mount->point);
        if (is_served_by_gofer(mount) && !(bind && text_equal(bind->point, mount->point)))
            return false;
    }
    return gofer->count > 0;
}

/* The launcher's own descendant; or, where a daemon starts it, the only one whose mounts fit. */
static struct mounts find_gofer_mounts(const struct tracing *tracing)
{
    const struct side *side = tracing->side;
    scoped_arena scratch = {0};
    struct pids pids = {0};
    struct mounts fitting = {0};
    size_t count = 0;
    processes_list(&scratch, &pids);
    list_each (pid, &pids) {
        struct strings argv = process_argv(&scratch, *pid);
        if (!argv.count || !text_equal(path_name(argv.items[0]), "runsc-gofer"))
            continue;
        struct mounts mounts =
            mounts_parse(tracing->arena, process_file(&scratch, *pid, "mountinfo") ?: "");
        if (!serves(&mounts, &side->view.mounts))
            continue;
        if (process_descends_from(&scratch, *pid, side->first.pid))
            return mounts;
        fitting = mounts;
        count++;
    }
    return count == 1 ? fitting : (struct mounts){0};
}

/* One mount inside may stand for several of the gofer's: the host's mounts below a shared path. */
static void add_gofer_mounts(struct tracing *tracing, const struct mount *mount,
                             const struct mounts *gofer)
{
    list_each (bind, gofer) {
        if (innermost_mount(&tracing->side->view.mounts, bind->point) != mount ||
            innermost_mount(gofer, bind->point) != bind)
            continue;
        struct mount shown = *bind;
        shown.writable &= mount->writable;
        size_t first = tracing->origins.count;
        if (may_show_host(&shown))
            trace_on_host_kernel(tracing, &shown);
        else
            add_origin(tracing, &shown, ORIGIN_OWN, NULL);
        for (size_t i = first; i < tracing->origins.count; i++)
            tracing->origins.items[i].renumbered = true;
    }
}

/* Mounts are listed in the order in which they were made. One over the root hides nothing from a
 * process that is already there. */
static void mark_covered(struct origins *origins)
{
    list_each (origin, origins)
        for (const struct origin *later = origin + 1; later < origins->items + origins->count;
             later++)
            origin->covered |= later->point != origin->point && /* not a layer of the same mount */
                               later->point[1] && path_within(origin->point, later->point);
}

struct origins origins_trace(const struct side *side)
{
    struct arena *arena = side->check_run->arena;
    struct tracing tracing = {
        .side = side, .arena = arena, .host = mounts_read(arena, "/proc/self/mountinfo")};
    struct mounts gofer = {0};
    if (side_is_gvisor(side))
        gofer = find_gofer_mounts(&tracing);
    list_each (mount, &side->view.mounts) {
        if (side->view.shares_kernel && may_show_host(mount))
            trace_on_host_kernel(&tracing, mount);
        else if (is_in_memory(mount) || !mount_holds_files(mount))
            add_origin(&tracing, mount, ORIGIN_OWN, NULL);
        else if (gofer.count && is_served_by_gofer(mount))
            add_gofer_mounts(&tracing, mount, &gofer);
        else
            add_origin(&tracing, mount, ORIGIN_UNTOLD, NULL);
    }
    if (side->view.shares_kernel) /* gVisor sorts its table by path */
        mark_covered(&tracing.origins);
    return tracing.origins;
}

const struct origin *origin_at(const struct origins *origins, const char *inside)
{
    const struct origin *inner = NULL;
    list_each (origin, origins)
        if (!origin->covered && path_within(inside, origin->point) &&
            (!inner || strlen(origin->point) >= strlen(inner->point)))
            inner = origin;
    return inner;
}

const char *origins_host_path(struct arena *arena, const struct origins *origins,
                              const char *inside)
{
    const struct origin *inner = origin_at(origins, inside);
    const char *path = NULL;
    list_each (layer, origins) {
        if (!inner || layer->point != inner->point || layer->kind != ORIGIN_HOST)
            continue;
        path = path_clean(arena, layer->source, path_below(inside, layer->point));
        if (!layer->renumbered || access(path, F_OK) == 0)
            break;
    }
    return path;
}
