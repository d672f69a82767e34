#include "sandbox/vm/boot.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/units.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define LINK_DEVICE "/dev/vport0p1"
#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,access=any,msize=512000"

enum { LINK_WAIT_MS = 30000 };

static int mount_at(const char *source, const char *at, const char *type, unsigned long flags,
                    const char *options, struct error *err)
{
    if (make_directories(at, 0755) < 0 || mount(source, at, type, MS_NOSUID | flags, options) < 0)
        return fail_errno(err, "cannot mount %s at %s", type, at);
    return 0;
}

/* pivot_root() refuses to leave the kernel's first root, but not a copy laid over it. */
static int leave_initial_root(struct error *err)
{
    if (make_directories("/copy", 0755) < 0 || mount("/", "/copy", NULL, MS_BIND, NULL) < 0 ||
        chdir("/copy") < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
        return fail_errno(err, "cannot leave the initramfs");
    return 0;
}

static int load_modules(struct arena *arena, struct error *err)
{
    struct dirent **entries;
    int count = scandir(GUEST_MODULES, &entries, NULL, alphasort);
    int result = count < 0 ? fail_errno(err, "cannot list the modules") : 0;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *path = path_join(arena, GUEST_MODULES, entries[i]->d_name);
        if (result < 0 || *entries[i]->d_name == '.')
            continue;
        scoped_fd fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 || (syscall(SYS_finit_module, fd, "", 0) < 0 && errno != EEXIST))
            result = fail_errno(err, "cannot load %s; is it this kernel's own?", path);
        unlink(path);
    }
    if (count >= 0)
        free(entries);
    return result;
}

/* The port appears, and is then told that the host is there, some time after its driver loads. */
static int open_link(struct error *err)
{
    scoped_fd fd = -1;
    for (int64_t end = clock_ms() + LINK_WAIT_MS; clock_ms() < end; usleep(1000)) {
        struct pollfd port = {fd, POLLOUT, 0};
        if (fd < 0)
            fd = open(LINK_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
        else if (poll(&port, 1, 0) > 0 && port.revents == POLLOUT)
            return fd_take(&fd);
    }
    return fail(err, "no virtio-serial port appeared; the kernel needs virtio_mmio, virtio_console "
                     "and ACPI, built in or under microvm.modules");
}

int boot_link(struct arena *arena, struct error *err)
{
    if (leave_initial_root(err) < 0 || mount_at("dev", "/dev", "devtmpfs", 0, NULL, err) < 0 ||
        mount_at("proc", "/proc", "proc", 0, NULL, err) < 0 || load_modules(arena, err) < 0)
        return -1;
    return open_link(err);
}

/* Writes go straight to the host, so that a killed guest loses none. The kernel's own defaults
 * leave some features on that distributions turn off from user space. */
int boot_settle(const struct guest_config *config, struct error *err)
{
    static const char *const settings[][2] = {
        {"kernel/modules_disabled", "1"}, {"kernel/dmesg_restrict", "1"},
        {"kernel/kptr_restrict", "2"},    {"kernel/kexec_load_disabled", "1"},
        {"fs/protected_symlinks", "1"},   {"fs/protected_hardlinks", "1"},
    };
    struct arena *arena = config->sandbox.plan.arena;
    for (size_t i = 0; i < COUNT(settings); i++)
        file_put(path_join(arena, "/proc/sys", settings[i][0]), settings[i][1]);
    if (mount_at("system", SHARE_SYSTEM, "9p", MS_RDONLY | MS_NODEV, SHARE_OPTIONS ",cache=loose",
                 err) < 0 ||
        mount_at("files", SHARE_FILES, "9p", MS_NODEV, SHARE_OPTIONS ",cache=mmap", err) < 0)
        return -1;
    if (sethostname(config->hostname, strlen(config->hostname)) < 0)
        return fail_errno(err, "cannot set the host's name");
    /* The host may have raised its ceiling above the kernel's default. */
    if (setrlimit(RLIMIT_NOFILE, &config->files) < 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){1 << 20, 1 << 20});
    umask(config->umask);
    return 0;
}
