/* The programs on the user's PATH, and what they need to run, without the rest of home.
 *
 * The search starts from PATH, from variables such as JAVA_HOME, and from the project's virtual
 * environment. It goes on from each program to whatever its file names: the target of a link, an
 * interpreter, a loader, libraries on a run path, and directories that a launcher script mentions.
 * A program in a `bin` brings the code of the installation around it, but not its settings or data.
 *
 * Nothing that an agent can write has a say in what is shown, with one narrow exception: see
 * show_project_python(). */
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "sandbox/plan.h"
#include "sandbox/program.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

enum { PROGRAMS_MAX = 4096, FOLLOW_DEPTH_MAX = 8 };

struct toolchain_search {
    struct sandbox_plan *plan;
    struct arena *arena;
    const char *home, *state;      /* with links resolved */
    struct strings private_places; /* the user's homes, settings and data, wherever they are */
    struct strings prefixes, followed;
    bool has_version_manager;
    size_t programs;
};

/* Where any installation has its code. */
static const char code_directories[] = "bin sbin lib lib32 lib64 libexec include share";

/* Compiled programs do not say what else they open. An installation that has the marker needs these
 * too. */
static const struct {
    const char *marker, *needs;
} layouts[] = {
    {"pyvenv.cfg", "pyvenv.cfg"},
    {"conda-meta", "conda-meta condabin ssl compiler_compat *-conda-* etc/fonts"},
    {"pkg/tool", "pkg src api misc VERSION go.env"},
    {"release", "release conf jmods jre"},
    {"Cellar", "Cellar opt etc/ca-certificates etc/openssl@3 etc/fonts"},
    {"specifications", "gems specifications extensions"},
    {"nvvm", "nvvm targets"},
    {"tools/image", "tools layout.v*"},
    {"shims", "bin lib libexec shims versions installs plugins version *env.d"},
};

/* Each may name an installation. */
static const char location_variables[] =
    "JAVA_HOME GOROOT VIRTUAL_ENV CONDA_PREFIX MAVEN_HOME M2_HOME GRADLE_HOME DOTNET_ROOT "
    "CUDA_HOME PYENV_ROOT RBENV_ROOT NODENV_ROOT ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR VOLTA_HOME "
    "NVM_DIR RUSTUP_HOME GEM_HOME";

static const char *const choice_variables[] = {
    "RUSTUP_TOOLCHAIN", "CONDA_DEFAULT_ENV", "GOTOOLCHAIN",    "GEM_PATH",
    "*ENV_VERSION",     "ASDF_*_VERSION",    "MISE_*_VERSION",
};

/* A version manager takes the nearest of these, in the working directory or above it. */
static const char version_files[] =
    ".tool-versions .python-version .ruby-version .node-version .nvmrc .java-version .go-version "
    "rust-toolchain rust-toolchain.toml";

/* /usr/bin is too large to go through at each launch. These may be links out of it. */
static const char system_programs[] = "java javac mvn gradle node python3 go cargo dotnet ruby";

static void follow_program(struct toolchain_search *search, const char *path, int depth);

bool is_toolchain_variable(const char *name)
{
    for (size_t i = 0; i < COUNT(choice_variables); i++)
        if (fnmatch(choice_variables[i], name, 0) == 0)
            return true;
    return text_among(name, location_variables);
}

static bool has(const struct toolchain_search *search, const char *directory, const char *name)
{
    return access(path_join(search->arena, directory, name), F_OK) == 0;
}

static bool holds_private_place(const struct toolchain_search *search, const char *real)
{
    list_each (place, &search->private_places)
        if (path_within(*place, real))
            return true;
    return false;
}

/* Never a directory that would bring home, the project or the temp directory along. */
static bool may_show(const struct toolchain_search *search, const char *real)
{
    return !holds_private_place(search, real) && !path_within(search->plan->policy->root, real) &&
           !path_within("/tmp", real) && !path_within(real, search->state) &&
           !path_within("/etc", real) && !path_within(real, "/proc");
}

static void show(struct toolchain_search *search, const char *path)
{
    struct sandbox_plan *plan = search->plan;
    if (access(path, F_OK) < 0)
        return;
    const char *real = plan_follow_fixed(plan, path);
    if (!real || plan_host_mount(plan, real) || !may_show(search, real))
        return;
    plan_add(plan, MOUNT_READ_ONLY, real, real, "a toolchain on PATH");
    strings_add(search->arena, &plan->shown, real);
    plan_mask_credentials(plan, real);
}

static void show_each(struct toolchain_search *search, const char *directory, const char *names)
{
    struct arena *arena = search->arena;
    struct strings patterns = strings_split(arena, names, " ");
    list_each (pattern, &patterns) {
        if (!strchr(*pattern, '*')) {
            show(search, path_join(arena, directory, *pattern));
            continue;
        }
        struct strings entries = directory_entries(arena, directory);
        list_each (entry, &entries)
            if (fnmatch(*pattern, *entry, FNM_PERIOD) == 0)
                show(search, path_join(arena, directory, *entry));
    }
}

/* Someone's sources. Version managers are clones too, but in hidden directories. */
static bool is_in_checkout(const struct toolchain_search *search, const char *path)
{
    for (; !path_within(search->home, path); path = path_parent(search->arena, path))
        if (has(search, path, ".git"))
            return *path_name(path) != '.';
    return false;
}

/* ~/bin has no installation around it, and ~/.local holds everything. Under sudo, the ones on PATH
 * are not those of $HOME. */
static bool is_users_own(const struct toolchain_search *search, const char *prefix)
{
    return holds_private_place(search, prefix) || text_equal(path_name(prefix), ".local") ||
           text_equal(prefix, path_resolve(search->arena,
                                           path_join(search->arena, search->home, ".local")));
}

static bool is_installation(const struct toolchain_search *search, const char *prefix)
{
    return !is_users_own(search, prefix) && !has(search, prefix, ".git") &&
           (has(search, prefix, "lib") || has(search, prefix, "libexec"));
}

static void follow_base_python(struct toolchain_search *search, const char *venv)
{
    follow_program(search, path_join(search->arena, venv, "bin/python"), 0);
    /* One that was made with --copies has no link to follow. */
    const char *config = file_text(search->arena, path_join(search->arena, venv, "pyvenv.cfg"));
    const char *home = text_after(strstr(config ?: "", "home = /") ?: "", "home = ");
    if (home)
        follow_program(
            search, arena_printf(search->arena, "%.*s/python3", (int)strcspn(home, "\n"), home), 0);
}

static void copy_registries(struct toolchain_search *search, const char *prefix)
{
    static const char *const names[] = {"etc/npmrc", "pip.conf", ".condarc"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *path = path_join(search->arena, prefix, names[i]);
        const char *text =
            plan_is_free(search->plan, path) ? plan_registry_settings(search->plan, path) : NULL;
        if (text && *text)
            plan_put_file(search->plan, path, text, WHY_REGISTRIES);
    }
}

/* `prefix` has no links in it. */
static void show_installation(struct toolchain_search *search, const char *prefix)
{
    struct arena *arena = search->arena;
    if (strings_have(&search->prefixes, prefix) || plan_host_mount(search->plan, prefix))
        return;
    strings_add(arena, &search->prefixes, prefix);
    if (is_users_own(search, prefix)) {
        if (!path_within(search->home, prefix))
            show_each(search, prefix, "lib");
        return;
    }
    if (is_installation(search, prefix)) {
        show_each(search, prefix, code_directories);
        copy_registries(search, prefix);
    }
    bool is_source = has(search, prefix, ".git") && is_in_checkout(search, prefix);
    for (size_t i = 0; i < COUNT(layouts); i++)
        if (has(search, prefix, layouts[i].marker) &&
            (!is_source || text_among(layouts[i].marker, "shims Cellar")))
            show_each(search, prefix, layouts[i].needs);
    if (has(search, prefix, "installs"))
        show_each(search, search->home, ".tool-versions .asdfrc");
    bool is_rustup = text_equal(path_name(prefix), ".cargo") || has(search, prefix, "bin/rustup");
    if (is_rustup)
        show(search, getenv("RUSTUP_HOME") ?: path_join(arena, search->home, ".rustup"));
    search->has_version_manager |= is_rustup || has(search, prefix, "shims");
    if (has(search, prefix, "pyvenv.cfg"))
        follow_base_python(search, prefix);
}

static bool mentions(const char *script, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = script; (at = strstr(at, name)); at += length)
        if (at > script && at[-1] == '/' && !isalnum((unsigned char)at[length]))
            return true;
    return false;
}

/* A launcher finds the rest of its installation by name, as Maven's does with boot/. */
static void show_mentioned(struct toolchain_search *search, const char *prefix, const char *script)
{
    scoped_arena scratch = {0};
    struct strings entries = directory_entries(&scratch, prefix);
    list_each (entry, &entries) {
        const char *path = path_join(&scratch, prefix, *entry);
        if (**entry != '.' && !text_among(*entry, "etc var tmp log logs data envs pkgs") &&
            !plan_host_mount(search->plan, path) && mentions(script, *entry) &&
            path_is_directory(path) && is_installation(search, prefix) &&
            !is_in_checkout(search, prefix))
            show(search, arena_strdup(search->arena, path));
    }
}

/* A run path opens only the libraries that are needed from it. */
static void follow_libraries(struct toolchain_search *search, const struct program_needs *needs,
                             int depth)
{
    struct arena *arena = search->arena;
    list_each (directory, &needs->run_paths) {
        if (plan_host_mount(search->plan, *directory))
            continue;
        list_each (name, &needs->libraries) {
            const char *library = path_join(arena, *directory, *name);
            if (strchr(*name, '/') || !strstr(*name, ".so") || !path_is_file(library))
                continue;
            if (text_among(path_name(*directory), "lib lib64"))
                show(search, arena_strdup(arena, *directory));
            follow_program(search, library, depth + 1);
        }
    }
}

static void follow_needs(struct toolchain_search *search, const char *real, int depth)
{
    if (search->programs++ >= PROGRAMS_MAX)
        return;
    scoped_arena scratch = {0};
    const struct program_needs needs = program_read(&scratch, real);
    if (needs.interpreter)
        follow_program(search, arena_strdup(search->arena, needs.interpreter), depth + 1);
    follow_libraries(search, &needs, depth);
    if (!needs.script)
        return;
    const char *directory = path_parent(search->arena, real);
    const char *prefix = path_parent(search->arena, directory);
    if (text_among(path_name(directory), "bin libexec") && is_installation(search, prefix))
        show_mentioned(search, prefix, needs.script);
    else if (!strstr(real, "/node_modules/") && !text_equal(path_name(directory), "shims"))
        plan_search_own_file(search->plan, real);
}

static bool is_system(const struct toolchain_search *search, const char *real)
{
    const struct plan_mount *mount = plan_host_mount(search->plan, real);
    return mount && mount->system;
}

static void follow_program(struct toolchain_search *search, const char *path, int depth)
{
    struct arena *arena = search->arena;
    if (depth > FOLLOW_DEPTH_MAX || strings_have(&search->followed, path))
        return;
    strings_add(arena, &search->followed, path);
    const char *real = path_is_file(path) ? plan_follow_fixed(search->plan, path) : NULL;
    if (!real || path_within_any(real, &search->plan->changeable))
        return;
    /* An interpreter that is a link, as in a virtual environment, looks around the link too. */
    const char *named = path_resolve(arena, path_parent(arena, path));
    if (depth && text_equal(path_name(named), "bin"))
        show_installation(search, path_parent(arena, named));
    if (is_system(search, real))
        return;
    const char *directory = path_parent(arena, real);
    const char *modules = strstr(real, "/node_modules/");
    if (modules)
        show(search,
             arena_strndup(arena, real, (size_t)(modules - real) + strlen("/node_modules")));
    else if (text_among(path_name(directory), "bin libexec"))
        show_installation(search, path_parent(arena, directory));
    show(search, real);
    follow_needs(search, real, depth);
}

static void follow_programs_in(struct toolchain_search *search, const char *directory)
{
    scoped_dir dir = opendir(directory);
    bool of_system = is_system(search, directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        if (entry->d_type == DT_DIR || (of_system && entry->d_type == DT_REG) ||
            faccessat(dirfd(dir), entry->d_name, X_OK, 0) < 0)
            continue;
        const char *path = path_join(search->arena, directory, entry->d_name);
        if (entry->d_type == DT_REG) {
            follow_needs(search, path, 0);
            continue;
        }
        /* A link to a neighbour leads to nothing new. */
        const char *target = path_link(search->arena, dirfd(dir), entry->d_name);
        if (!target || strchr(target, '/'))
            follow_program(search, path, 0);
    }
}

/* pnpm has its store beside its programs, and must be able to write one. */
static void show_program_directory(struct toolchain_search *search, const char *directory)
{
    if (!has(search, directory, "store") || !text_equal(path_name(directory), "pnpm")) {
        show(search, directory);
        return;
    }
    struct strings entries = directory_entries(search->arena, directory);
    list_each (entry, &entries)
        if (!text_equal(*entry, "store") && (**entry != '.' || text_equal(*entry, ".tools")))
            show(search, path_join(search->arena, directory, *entry));
}

/* WSL puts Windows' own directories on PATH. Their programs cannot run in a sandbox. */
bool toolchain_is_of_windows(const char *directory)
{
    return getenv("WSL_DISTRO_NAME") && fnmatch("/mnt/[a-z]/*", directory, 0) == 0;
}

static void search_directory(struct toolchain_search *search, const char *directory)
{
    struct sandbox_plan *plan = search->plan;
    struct arena *arena = search->arena;
    const char *real = path_resolve(arena, directory);
    if (path_within_any(directory, &plan->changeable) || path_within_any(real, &plan->changeable) ||
        !plan_follow_fixed(plan, directory) || strings_have(&search->followed, real))
        return;
    strings_add(arena, &search->followed, real);
    if (is_system(search, real) && !path_within(real, "/usr/local")) {
        struct strings names =
            strings_split(arena, text_equal(real, "/usr/bin") ? system_programs : "", " ");
        list_each (name, &names)
            follow_program(search, path_join(arena, real, *name), 0);
        return;
    }
    if (text_among(path_name(real), "bin condabin shims"))
        show_installation(search, path_parent(arena, real));
    /* A profile's bin may be a link, with the rest beside the link. */
    if (text_equal(path_name(directory), "bin"))
        show_installation(search, path_resolve(arena, path_parent(arena, directory)));
    /* What no installation has brought along is the user's own collection. */
    bool is_own = !plan_host_mount(plan, real) && path_within(real, search->home);
    show_program_directory(search, directory);
    if (is_own)
        plan_search_own_directory(plan, real);
    if (may_show(search, real))
        follow_programs_in(search, real);
}

/* The way out of the workspace may pass through more links, as uv's name for a minor version. One
 * that turns back with ".." could visit any link of the host's, and so is not followed. */
static void follow_link_out(struct toolchain_search *search, const char *path)
{
    struct arena *arena = search->arena;
    for (int links = 0; links < FOLLOW_DEPTH_MAX; links++) {
        const char *target = path_link(arena, AT_FDCWD, path);
        if (!target || strstr(target, ".."))
            return;
        path = path_clean(arena, path_parent(arena, path), target);
        if (!path_within_any(path, &search->plan->changeable)) {
            if (!path_within(path, "/proc"))
                plan_follow(search->plan, path);
            return;
        }
    }
}

/* The project's virtual environment is the agent's to change, so all that it can bring in is a real
 * Python: a compiled interpreter beside its standard library, outside anyone's sources. */
static void show_project_python(struct toolchain_search *search, const char *venv)
{
    struct sandbox_plan *plan = search->plan;
    struct arena *arena = search->arena;
    const char *python = path_join(arena, venv, "bin/python");
    if (!has(search, venv, "pyvenv.cfg") || !path_is_file(python))
        return;
    const char *real = path_resolve(arena, python);
    const char *prefix = path_parent(arena, path_parent(arena, real));
    const char *library = arena_printf(arena, "lib/%s/os.py", path_name(real));
    bool genuine = fnmatch("*/bin/python[23]*", real, 0) == 0 && has(search, prefix, library) &&
                   program_read(arena, real).is_elf && !is_in_checkout(search, prefix) &&
                   is_installation(search, prefix);
    if (genuine)
        show_installation(search, prefix);
    if (plan_host_mount(plan, real))
        follow_link_out(search, python);
    else
        plan_notify(plan,
                    "%s leads to %s, which the sandbox does not show, so another Python may run in "
                    "its place; if that is the project's own, list %s under filesystem.read",
                    python, real, may_show(search, prefix) ? prefix : real);
}

/* Node looks for packages in each directory above, and a monorepo keeps them at its top. */
static void show_hoisted_packages(struct toolchain_search *search)
{
    struct arena *arena = search->arena;
    const char *directory = search->plan->policy->root;
    if (!has(search, directory, "package.json") || !is_in_checkout(search, directory))
        return;
    while (!has(search, directory, ".git")) {
        directory = path_parent(arena, directory);
        const char *modules = path_join(arena, directory, "node_modules");
        /* A clone could make it a link to anywhere. */
        if (has(search, directory, "package.json") &&
            text_equal(path_resolve(arena, modules), modules))
            show(search, modules);
    }
}

/* Without the file that chooses a version, a shim runs another. */
static void show_version_files(struct toolchain_search *search)
{
    struct arena *arena = search->arena;
    struct strings names = strings_split(arena, version_files, " ");
    for (const char *directory = search->plan->policy->root; directory[1];) {
        directory = path_parent(arena, directory);
        list_each (name, &names) {
            const char *path = path_join(arena, directory, *name);
            /* A clone could make it a link to anywhere. */
            if (path_is_file(path) &&
                (text_equal(directory, search->home) || !path_link(arena, AT_FDCWD, path)))
                show(search, path);
        }
    }
}

/* bash expands a ~ that was quoted when PATH was set. */
struct strings toolchain_path_directories(const struct sandbox_plan *plan)
{
    struct strings directories = strings_split(plan->arena, getenv("PATH") ?: "", ":");
    list_each (directory, &directories)
        if (text_after(*directory, "~/"))
            *directory = path_join(plan->arena, plan->home, *directory + strlen("~/"));
    return directories;
}

static struct strings private_places(struct arena *arena, const char *home)
{
    const char *const places[] = {home, passwd_home(arena, getuid()), getenv("SUDO_HOME"),
                                  getenv("XDG_CONFIG_HOME"), getenv("XDG_DATA_HOME")};
    struct strings real = {0};
    for (size_t i = 0; i < COUNT(places); i++)
        if (places[i] && *places[i] == '/')
            strings_add_new(arena, &real, path_resolve(arena, places[i]));
    return real;
}

void plan_toolchains(struct sandbox_plan *plan)
{
    struct arena *arena = plan->arena;
    struct toolchain_search search = {.plan = plan,
                                      .arena = arena,
                                      .home = path_resolve(arena, plan->home),
                                      .state = path_resolve(arena, state_directory(arena))};
    search.private_places = private_places(arena, plan->home);
    struct strings directories = toolchain_path_directories(plan);
    struct strings variables = strings_split(arena, location_variables, " ");
    list_each (name, &variables) {
        const char *prefix = getenv(*name);
        if (prefix && *prefix)
            strings_add(arena, &directories, path_join(arena, prefix, "bin"));
    }
    struct strings venvs = {0};
    strings_add(arena, &venvs, path_join(arena, plan->policy->root, ".venv"));
    strings_add(arena, &venvs, path_join(arena, plan->policy->root, "venv"));
    list_each (entry, &directories) {
        if (**entry != '/' || toolchain_is_of_windows(*entry) || !path_is_directory(*entry))
            continue;
        const char *directory = path_clean(arena, "/", *entry);
        if (path_within_any(directory, &plan->changeable))
            strings_add_new(arena, &venvs, path_parent(arena, directory));
        search_directory(&search, directory);
    }
    list_each (venv, &venvs)
        show_project_python(&search, *venv);
    show_hoisted_packages(&search);
    if (search.has_version_manager)
        show_version_files(&search);
}
