#include "lib/path.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

char *path_join(struct arena *arena, const char *directory, const char *name)
{
    size_t length = strlen(directory);
    char *path = arena_alloc(arena, length + strlen(name) + 2);
    char *end = stpcpy(path, directory);
    if (*name && (!length || directory[length - 1] != '/'))
        *end++ = '/';
    stpcpy(end, name);
    return path;
}

char *path_parent(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_strdup(arena, ".");
    return arena_strndup(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
    if (strncmp(path, directory, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] ? NULL : path + length;
}

bool path_within(const char *path, const char *directory)
{
    return path_below(path, directory) != NULL;
}

bool path_within_any(const char *path, const struct strings *directories)
{
    list_each (directory, directories)
        if (path_within(path, *directory))
            return true;
    return false;
}

char *path_clean(struct arena *arena, const char *base, const char *path)
{
    char *clean = *path == '/' ? arena_strdup(arena, path) : path_join(arena, base, path);
    char *end = clean;
    for (const char *part = clean; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && part[0] == '.' && part[1] == '.') {
            while (end > clean && *--end != '/')
                ;
        } else if (length != 1 || part[0] != '.') {
            *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
        part += length;
    }
    if (end == clean)
        *end++ = '/';
    *end = '\0';
    return clean;
}

/* One call in place of one for each name. Not in the probe, where a filter may kill for it. */
static bool has_no_link(const char *path)
{
#ifdef __GLIBC__
    enum { NO_SYMLINKS = 4 };
    const uint64_t how[] = {O_PATH | O_CLOEXEC, 0, NO_SYMLINKS};
    if (*path != '/' || strstr(path, "//") || strstr(path, "/./") || strstr(path, "/../") ||
        strchr("/.", path[strlen(path) - 1]))
        return false;
    scoped_fd fd = (int)syscall(SYS_openat2, AT_FDCWD, path, how, sizeof how);
    return fd >= 0 || errno == ENOENT;
#else
    return (void)path, false;
#endif
}

char *path_resolve(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (has_no_link(path))
        return arena_strdup(arena, path);
    if (realpath(path, real))
        return arena_strdup(arena, real);
    const char *parent = path_parent(arena, path);
    if (strcmp(parent, path) == 0)
        return arena_strdup(arena, path);
    return path_join(arena, path_resolve(arena, parent), path_name(path));
}

void paths_add_resolved(struct arena *arena, struct strings *list, const struct strings *paths)
{
    list_each (path, paths)
        strings_add(arena, list, path_resolve(arena, *path));
}

char *path_link(struct arena *arena, int dir, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(dir, path, target, sizeof target);
    return length < 0 ? NULL : arena_strndup(arena, target, (size_t)length);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *path_find_program(struct arena *arena, const char *name, const char *search)
{
    if (strchr(name, '/'))
        return arena_strdup(arena, name);
    struct strings directories = strings_split(arena, search ? search : "/usr/bin:/bin", ":");
    list_each (directory, &directories) {
        char *path = path_join(arena, *directory, name);
        if (access(path, X_OK) == 0 && !path_is_directory(path))
            return path;
    }
    return NULL;
}

char *passwd_home(struct arena *arena, uid_t uid)
{
    const struct passwd *entry = getpwuid(uid);
    return entry && entry->pw_dir[0] == '/' ? path_clean(arena, "/", entry->pw_dir) : NULL;
}

char *user_home(struct arena *arena)
{
    const char *variable = getenv("HOME");
    if (variable && *variable == '/')
        return path_clean(arena, "/", variable);
    char *home = passwd_home(arena, getuid());
    return home ? home : arena_strdup(arena, "/");
}

const char *config_home(struct arena *arena)
{
    const char *base = getenv("XDG_CONFIG_HOME");
    return base && *base == '/' ? base : path_join(arena, user_home(arena), ".config");
}

char *state_directory(struct arena *arena)
{
    const char *base = getenv("XDG_STATE_HOME");
    if (!base || *base != '/')
        base = path_join(arena, user_home(arena), ".local/state");
    return path_clean(arena, base, "stockade");
}

struct strings directory_entries(struct arena *arena, const char *directory)
{
    struct strings names = {0};
    scoped_dir dir = opendir(directory);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(arena, &names, arena_strdup(arena, entry->d_name));
    strings_sort(&names);
    return names;
}

const char *system_ca_bundle(void)
{
    static const char *const places[] = {"/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                         "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < COUNT(places); i++)
        if (access(places[i], R_OK) == 0)
            return places[i];
    return NULL;
}
