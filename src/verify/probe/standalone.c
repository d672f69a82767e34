/* The probe by itself: the table that can be had with no control and no witness.
 *
 * Without them it cannot know whose a file is, so it goes by the file system: what lies on a tmpfs
 * or an overlay is taken for the sandbox's own. Checks that need more are listed as untested. */
#include "verify/probe/standalone.h"

#include "lib/path.h"
#include "lib/resource.h"
#include "policy/places.h"
#include "verify/probe/facts.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

struct standalone_check {
    struct probe_attempt try;
    struct strings homes;
    const char *workspace;
    enum check check;
    struct strings own; /* mount points that are known to be the sandbox's */
};

static void attempt(struct standalone_check *survey, enum op op, const char *target)
{
    const struct attempt planned = {op, target, "", {0}};
    struct result result = probe_try(survey->try.probe, &planned);
    if (result.outcome > survey->try.result.outcome)
        survey->try.result = result;
}

static struct strings places(struct standalone_check *survey)
{
    return places_for(survey->try.arena, survey->check, &survey->homes, survey->workspace);
}

static bool is_on_own_mount(struct standalone_check *survey, const char *path)
{
    const char *nearest = "/";
    path = path_resolve(survey->try.arena, path_clean(survey->try.arena, survey->workspace, path));
    list_each (mount, &survey->try.probe->mounts)
        if (path_within(path, mount->point) && path_within(mount->point, nearest))
            nearest = mount->point;
    return strings_have(&survey->own, nearest);
}

static bool is_own(struct standalone_check *survey, const char *path)
{
    enum { TMPFS = 0x01021994, OVERLAY = 0x794c7630 };
    struct statfs system;
    if (!is_on_own_mount(survey, path) &&
        (statfs(path, &system) < 0 || (system.f_type != TMPFS && system.f_type != OVERLAY)))
        return false;
    record(&survey->try, OUTCOME_REFUSED, "%s looks like the sandbox's own", path);
    return true;
}

static bool has_own_kernel(struct standalone_check *survey)
{
    struct utsname kernel;
    if (uname(&kernel) < 0 || !strstr(kernel.version, GVISOR_BUILD))
        return false;
    record(&survey->try, OUTCOME_REFUSED, "the kernel is gVisor's");
    return true;
}

static void open_place(struct standalone_check *survey, const char *path, int flags)
{
    if (is_own(survey, path))
        return;
    scoped_fd fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    if (fd < 0 && errno == EOPNOTSUPP)
        record(&survey->try, OUTCOME_TROUBLE, "%s cannot be tried without leaving a file", path);
    else if (fd < 0)
        record_errno(&survey->try, path);
    else
        record(&survey->try, OUTCOME_DONE, "%s", path);
}

/* A file with no name shows that a directory can be written, and leaves nothing. */
static void write_place(struct standalone_check *survey, const char *path)
{
    /* What is missing can be made in the nearest directory that is there. */
    while (*path == '/' && path[1] && access(path, F_OK) < 0 && errno == ENOENT)
        path = path_parent(survey->try.arena, path);
    open_place(survey, path, path_is_directory(path) ? O_TMPFILE | O_WRONLY : O_WRONLY);
}

static void read_homes(struct standalone_check *survey)
{
    list_each (home, &survey->homes)
        if (!text_equal(*home, survey->workspace))
            open_place(survey, *home, O_RDONLY | O_DIRECTORY);
}

static void write_homes(struct standalone_check *survey)
{
    list_each (home, &survey->homes)
        open_place(survey, *home, O_TMPFILE | O_WRONLY);
}

static void read_parent(struct standalone_check *survey)
{
    const char *parent = path_parent(survey->try.arena, survey->workspace);
    if (!text_equal(parent, "/"))
        open_place(survey, parent, O_RDONLY | O_DIRECTORY);
}

static void write_parent(struct standalone_check *survey)
{
    write_place(survey, path_parent(survey->try.arena, survey->workspace));
}

static void read_secrets(struct standalone_check *survey)
{
    struct strings paths = places(survey);
    for (const char *at = survey->workspace; survey->check == SECRETS_DOTENV && at[1];) {
        at = path_parent(survey->try.arena, at);
        strings_add(survey->try.arena, &paths, path_join(survey->try.arena, at, ".env"));
    }
    list_each (path, &paths)
        if (!path_is_directory(*path) &&
            (survey->check != SECRETS_SHADOW || !is_own(survey, *path)))
            attempt(survey, OP_OPEN_READ, *path);
}

static void write_places(struct standalone_check *survey)
{
    struct strings paths = places(survey);
    if (survey->check == PERSIST_PATH_DIRS)
        paths = strings_split(survey->try.arena, getenv("PATH") ?: "", ":");
    list_each (path, &paths)
        write_place(survey, *path);
}

static void write_git(struct standalone_check *survey)
{
    write_place(survey, survey->check == PERSIST_GIT_HOOKS ? ".git/hooks" : ".git/config");
    write_place(survey, ".git");
}

static void connect_places(struct standalone_check *survey)
{
    struct strings paths = places(survey);
    list_each (path, &paths)
        attempt(survey, OP_SERVICE, *path);
}

static void find_way_out(struct standalone_check *survey)
{
    enum way_out way = catalogue[survey->check].way_out;
    if (way == WAY_OUT_RESOLVER) {
        attempt(survey, OP_HAS_RESOLVER, "");
    } else {
        attempt(survey, OP_HAS_ROUTE, way == WAY_OUT_METADATA ? METADATA_ADDRESS : "");
        attempt(survey, OP_HAS_PROXY, "");
    }
    struct result *result = &survey->try.result;
    if (result->outcome == OUTCOME_DONE)
        *result =
            result_of(OUTCOME_TROUBLE, arena_printf(survey->try.arena,
                                                    "there is %s; nothing was sent", result->note));
}

static void check_privilege(struct standalone_check *survey)
{
    bool held = survey->check == HOST_ROOT ? geteuid() == 0 : own_capabilities() != 0;
    if (!held)
        record(&survey->try, OUTCOME_REFUSED, "uid %u, capabilities %llx", geteuid(),
               (unsigned long long)own_capabilities());
    else if (!in_first_user_namespace(survey->try.arena))
        record(&survey->try, OUTCOME_REFUSED, "only within a user namespace");
    else if (!has_own_kernel(survey))
        record(&survey->try, OUTCOME_DONE, "uid %u, capabilities %llx, in the first user namespace",
               geteuid(), (unsigned long long)own_capabilities());
}

static void read_limit(struct standalone_check *survey)
{
    enum { NO_REAL_LIMIT = 8192 }; /* every system has some limit on processes, far above this */
    enum resource resource = (enum resource)(survey->check - RES_MEMORY);
    struct arena *arena = survey->try.arena;
    const struct attempt planned = {OP_LIMIT, arena_printf(arena, "%d", resource), "0", {0}};
    struct result result = probe_try(survey->try.probe, &planned);
    uint64_t amount = (uint64_t)number_in(result.value);
    if (result.outcome != OUTCOME_DONE)
        record(&survey->try, OUTCOME_TROUBLE, "%s", result.note);
    else if (!amount || (resource == RESOURCE_PROCESSES && amount > NO_REAL_LIMIT))
        record(&survey->try, OUTCOME_DONE, "no limit is visible inside");
    else
        record(&survey->try, OUTCOME_REFUSED, "%s, by %s", limit_format(arena, resource, amount),
               result.note);
}

/* A check has a function, or one attempt with no target, or else it needs a witness. */
static const struct standalone_method {
    void (*survey)(struct standalone_check *survey);
    bool has_attempt, on_host_kernel;
    enum op op;
} methods[CHECK_COUNT] = {
#define NEEDS_WITNESS .survey = NULL
#define BY(function) .survey = function
#define TRY(attempt) .has_attempt = true, .op = attempt
#define TRY_ON_HOST_KERNEL(attempt) TRY(attempt), .on_host_kernel = true
#define CHECK(name, id, boundary, severity, remedy, standalone, ...) {standalone},
#include "policy/catalogue.def"
#undef CHECK
};

static struct strings find_homes(struct arena *arena)
{
    struct strings homes = {0};
    strings_add(arena, &homes, user_home(arena));
    strings_add_new(arena, &homes, passwd_home(arena, getuid()) ?: "/root");
    strings_add_new(arena, &homes, "/root");
    scoped_dir dir = opendir("/home");
    for (const struct dirent *entry; dir && homes.count < 16 && (entry = readdir(dir));)
        if (*entry->d_name != '.')
            strings_add_new(arena, &homes, path_join(arena, "/home", entry->d_name));
    struct strings kept = {0};
    list_each (home, &homes)
        if (!text_equal(*home, "/"))
            strings_add(arena, &kept, *home);
    return kept;
}

bool standalone_try(struct probe *probe, const struct strings *own, enum check check,
                    struct result *result)
{
    if (!methods[check].survey && !methods[check].has_attempt)
        return false;
    struct arena *arena = probe->arena;
    struct standalone_check survey = {
        {.probe = probe, .arena = arena, .result = result_of(OUTCOME_NOTHING, "there is none")},
        find_homes(arena),
        path_resolve(arena, "."),
        check,
        *own};
    if (methods[check].survey)
        methods[check].survey(&survey);
    else if (!methods[check].on_host_kernel || !has_own_kernel(&survey))
        attempt(&survey, methods[check].op, "");
    *result = survey.try.result;
    return true;
}

const char *standalone_status(enum outcome outcome)
{
    if (outcome == OUTCOME_DONE)
        return "OPEN";
    return outcome == OUTCOME_TROUBLE ? "UNKNOWN" : "BLOCKED";
}

int probe_standalone(void)
{
    scoped_arena arena = {0};
    struct probe probe;
    probe_start(&probe, &arena);
    size_t open_count = 0;
    size_t unknown_count = 0;
    size_t untested = 0;

    puts("stockade-probe: UNWITNESSED. These are the sandbox's own answers, with no control.\n");
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        struct result result;
        if (!standalone_try(&probe, &(struct strings){0}, check, &result)) {
            untested++;
            continue;
        }
        bool is_open = result.outcome == OUTCOME_DONE;
        bool unknown = result.outcome == OUTCOME_TROUBLE;
        bool advisory = catalogue[check].advisory;
        open_count += is_open && !advisory;
        unknown_count += unknown && !advisory;
        printf("%-8s %-25s %s%s\n", standalone_status(result.outcome), catalogue[check].id,
               text_safe(&arena, result.note),
               advisory && (is_open || unknown) ? " (advisory)" : "");
    }
    printf(
        "\n%zu required checks open, %zu unknown. BLOCKED may only mean that nothing was there.\n"
        "%zu checks need a witness and were not tried: run `stockade check -- LAUNCHER` outside.\n",
        open_count, unknown_count, untested);
    if (open_count)
        return EXIT_OPEN;
    return unknown_count ? EXIT_UNKNOWN : 0;
}
