/* The files come from a repository, so nothing that they ask for is run: no build, no pull, no
 * command on the host, no entry point and no other service. The real tools only interpret them
 * (`docker compose config`, `devcontainer read-configuration`), and what they print becomes one
 * `run` command of the engine, in which the probe is the entry point.
 *
 * Each setting is passed on, known to have no bearing on the walls, named in the report as left
 * out, or refused. One that Stockade does not know is refused, since it might open the sandbox. */
#include "assess/container/reading.h"

#include "assess/drill/scratch.h"
#include "lib/digest.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/redact.h"
#include "lib/search_path.h"
#include "lib/text.h"
#include "policy/host_command.h"
#include "run/instance.h"
#include "verify/check/launcher.h"
#include "verify/check/leftovers.h"

#include <fcntl.h>

#define PROBE_INSIDE "/.stockade-probe"

enum { TOOL_MS = 60000, TOOL_OUTPUT_MAX = 16 << 20, QUOTED_MAX = 400 };

struct strings words_after(struct arena *arena, const struct strings *first,
                           const char *const *rest)
{
    struct strings all = {0};
    strings_add_all(arena, &all, *first);
    for (; rest && *rest; rest++)
        strings_add(arena, &all, *rest);
    return all;
}

const char *container_find_tool(const struct container_plan *container, const char *name)
{
    struct strings writable = policy_writable_places(container->arena, container->request->policy);
    return search_path_find(container->arena, &writable, name);
}

/* Node prints a stack trace after the cause. */
static const char *last_complaint(struct arena *arena, const struct buffer *errors)
{
    struct strings lines = strings_split(arena, buffer_text(errors), "\r\n");
    for (size_t i = lines.count; i-- > 0;)
        if (!text_after(lines.items[i], "    at "))
            return redact_text(arena, lines.items[i], &(struct strings){0});
    return "it printed nothing";
}

static int run_quietly(struct container_plan *container, const struct strings *argv,
                       const char *input, struct buffer *output, bool interruptible,
                       struct error *err)
{
    struct arena *arena = container->arena;
    scoped_buffer errors = {0};
    struct strings variables = {0};
    struct spawn spawn;
    strings_add(arena, &variables, arena_printf(arena, "PWD=%s", container->directory));
    strings_add(arena, &variables, arena_printf(arena, "TMPDIR=%s", container->source.scratch));
    if (host_command_prepare(arena, container->request->policy, argv, &variables, &spawn, err) < 0)
        return -1;
    spawn.directory = container->directory;
    int status = spawn_run(&spawn,
                           &(struct spawn_io){.timeout_ms = TOOL_MS,
                                              .input = input,
                                              .input_length = input ? strlen(input) : 0,
                                              .output = output,
                                              .errors = &errors,
                                              .output_max = TOOL_OUTPUT_MAX,
                                              .interruptible = interruptible},
                           err);
    if (status > 0)
        return fail(err, "%s failed: %.*s", path_name(*argv->items), QUOTED_MAX,
                    last_complaint(arena, &errors));
    return status;
}

int container_run_tool(struct container_plan *container, const struct strings *argv,
                       const char *input, struct buffer *output, struct error *err)
{
    struct strings shown = redact_argv(container->arena, argv);
    list_each (word, &shown)
        *word = text_quote(container->arena, *word);
    strings_add_new(container->arena, &container->source.commands,
                    strings_join(container->arena, &shown, " "));
    return run_quietly(container, argv, input, output, true, err);
}

json_t *container_ask_tool(struct container_plan *container, const struct strings *argv,
                           struct error *err)
{
    scoped_buffer output = {0};
    if (container_run_tool(container, argv, NULL, &output, err) < 0)
        return NULL;
    json_t *answer = json_loads(buffer_text(&output), 0, NULL);
    if (!answer)
        error_set(err, "%s printed no JSON; it may be too old", path_name(*argv->items));
    return answer;
}

json_t *container_inspect_image(struct container_plan *container, struct error *err)
{
    if (!*container->image || *container->image == '-') {
        error_set(err, "\"%.200s\" is not the name of an image", container->image);
        return NULL;
    }
    struct strings argv = words_after(container->arena, &container->engine,
                                      (const char *[]){"image", "inspect", container->image, NULL});
    json_auto_t *images = container_ask_tool(container, &argv, err);
    if (json_array_size(images))
        return json_incref(json_array_get(images, 0));
    if (images)
        error_set(err, "the engine does not have it");
    error_prefix(err,
                 "a check pulls and builds nothing, so get the image %.200s first, or name another "
                 "with --image",
                 container->image);
    return NULL;
}

bool container_engine_has(struct container_plan *container, const char *kind, const char *name)
{
    scoped_buffer output = {0};
    struct strings argv = words_after(container->arena, &container->engine,
                                      (const char *[]){kind, "inspect", "--", name, NULL});
    return container_run_tool(container, &argv, NULL, &output, &(struct error){0}) == 0;
}

/* The same on every check, so that a pass still fits, and one that was killed is cleaned up after.
 */
static const char *temporary_name(struct container_plan *container, const char *name)
{
    struct arena *arena = container->arena;
    const char *whole = arena_printf(arena, "%s\n%s", container->request->policy->root, name);
    return arena_printf(arena, "stockade-check-%s", digest_name(arena, whole, 16));
}

const char *container_volume(struct container_plan *container, const char *name)
{
    if (container_engine_has(container, "volume", name))
        return name;
    const char *temporary = temporary_name(container, name);
    strings_add_new(container->arena, &container->volumes, temporary);
    container_note(
        container, "volumes",
        "The content of the volume %s, which does not exist yet: an empty one took its place.",
        name);
    return temporary;
}

const char *container_make_network(struct container_plan *container, const char *name,
                                   bool internal, bool ipv6, struct error *err)
{
    struct arena *arena = container->arena;
    const char *temporary =
        temporary_name(container, arena_printf(arena, "%s %d %d", name, internal, ipv6));
    scoped_buffer output = {0};
    struct strings argv =
        words_after(arena, &container->engine, (const char *[]){"network", "create", NULL});
    if (internal)
        strings_add(arena, &argv, "--internal");
    if (ipv6)
        strings_add(arena, &argv, "--ipv6");
    strings_add(arena, &argv, temporary);
    strings_add_new(arena, &container->networks, temporary);
    if (!container_engine_has(container, "network", temporary) &&
        container_run_tool(container, &argv, NULL, &output, err) < 0)
        return NULL;
    return temporary;
}

/* They go in a file, where `ps` does not show them. That holds one line for each. */
void container_set_variable(struct container_plan *container, const char *name, const char *value)
{
    char *line = arena_printf(container->arena, "%s=%s", name, value);
    for (char *at = line; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    strings_add(container->arena, &container->environment, line);
}

void container_note(struct container_plan *container, const char *id, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *reason = arena_vprintf(container->arena, format, args);
    va_end(args);
    list_each (gap, &container->source.gaps) {
        if (!text_equal(gap->id, id))
            continue;
        if (!strstr(gap->reason, reason))
            gap->reason = arena_printf(container->arena, "%s %s", gap->reason, reason);
        return;
    }
    *list_push(container->arena, &container->source.gaps) = (struct gap){id, reason};
}

static int choose_engine(struct container_plan *container, struct error *err)
{
    container->engine = container->request->engine;
    if (container->engine.count)
        return 0;
    const char *program =
        container_find_tool(container, "docker") ?: container_find_tool(container, "podman");
    if (!program)
        return fail(err, "neither docker nor podman was found; install one, or give --engine");
    strings_add(container->arena, &container->engine, program);
    return 0;
}

/* The host's path at which `mount` lies, if that is within a bind mount; else NULL. */
static const char *place_on_host(const struct container_plan *container,
                                 const struct container_mount *mount)
{
    const struct container_mount *outer = NULL;
    list_each (other, &container->mounts)
        if (other != mount && path_within(mount->target, other->target) &&
            (!outer || strlen(other->target) > strlen(outer->target) ||
             (strlen(other->target) == strlen(outer->target) && other->source)))
            outer = other;
    if (!outer || !outer->source)
        return NULL;
    return path_resolve(container->arena, path_clean(container->arena, outer->source,
                                                     path_below(mount->target, outer->target)));
}

/* A mount within a bind mount needs a mount point on the host, which the engine makes and leaves.
 */
static int find_mount_points(struct container_plan *container, struct error *err)
{
    struct arena *arena = container->arena;
    list_each (mount, &container->mounts) {
        const char *path = place_on_host(container, mount);
        if (!path || access(path, F_OK) == 0)
            continue;
        if (!path_within(path, container->request->policy->root))
            return fail(err,
                        "the engine would make %s, outside the workspace; make it yourself first",
                        path);
        while (access(path_parent(arena, path), F_OK) < 0)
            path = path_parent(arena, path);
        strings_add_new(arena, &container->mount_points, path);
    }
    return 0;
}

static int make_launcher(struct container_plan *container, struct error *err)
{
    struct arena *arena = container->arena;
    const char *file = path_join(arena, container->source.scratch, "environment");
    const char *lines =
        arena_printf(arena, "%s\n", strings_join(arena, &container->environment, "\n"));
    if (file_create(AT_FDCWD, file, 0600, lines, strlen(lines)) < 0)
        return fail_errno(err, "cannot write %s", file);
    struct strings argv = words_after(
        arena, &container->engine,
        (const char *[]){"run", "--rm", "-i", "--pull=never", "--no-healthcheck", NULL});
    argv = words_after(arena, &argv, container->flags.items);
    container->launcher = words_after(
        arena, &argv,
        (const char *[]){"--env-file", file, "-v", (PROBE_PLACEHOLDER ":" PROBE_INSIDE ":ro,z"),
                         "--entrypoint", PROBE_INSIDE, container->image, NULL});
    return 0;
}

static int read_service(struct container_plan *container, struct error *err)
{
    const struct container_request *request = container->request;
    if (compose_read(container, &request->compose_files, request->service, NULL, err) < 0)
        return -1;
    json_auto_t *image = container_inspect_image(container, err);
    return image ? 0 : -1;
}

int container_open(struct arena *arena, const struct container_request *request,
                   struct container_plan *container, struct error *err)
{
    *container = (struct container_plan){
        .arena = arena,
        .request = request,
        .source.kind = request->is_devcontainer ? "devcontainer" : "compose",
        .image = request->image,
        .directory = request->is_devcontainer ? request->policy->root : path_resolve(arena, "."),
    };
    instance_hold_signals(&container->mask_before);
    container->scratch_lock = scratch_open(arena, &container->source.scratch, err);
    if (container->scratch_lock < 0 || choose_engine(container, err) < 0 ||
        (request->is_devcontainer ? devcontainer_read : read_service)(container, err) < 0)
        return -1;
    container_note(container, "entry-point",
                   "What the container's entry point and command would set up, such as a firewall: "
                   "the probe ran in their place.");
    return find_mount_points(container, err) < 0 ? -1 : make_launcher(container, err);
}

/* Never by force, so that one which another check is using stays. */
static void remove_all(struct container_plan *container, const char *kind,
                       const struct strings *names)
{
    list_each (name, names) {
        scoped_buffer output = {0};
        struct strings argv = words_after(container->arena, &container->engine,
                                          (const char *[]){kind, "rm", *name, NULL});
        run_quietly(container, &argv, NULL, &output, false, &(struct error){0});
    }
}

void container_close(struct container_plan *container)
{
    if (!container->arena)
        return;
    leftovers_remove(container->arena, &container->mount_points);
    remove_all(container, "volume", &container->volumes);
    remove_all(container, "network", &container->networks);
    if (container->scratch_lock >= 0)
        scratch_close(container->source.scratch, &container->scratch_lock);
    sigprocmask(SIG_SETMASK, &container->mask_before, NULL);
    container->arena = NULL;
}
