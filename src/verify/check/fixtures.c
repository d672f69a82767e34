/* Fixtures are planted on first use and cached by kind and place, so the control and the trial try
 * the same ones. A file is listed in the journal before it is made, so that a killed check leaves
 * nothing that the next cannot find. A failure to plant is stored in the fixture, and makes only
 * the checks that need it unknown. */
#include "verify/check/fixtures.h"

#include "lib/file.h"
#include "lib/spawn.h"
#include "lib/text.h"
#include "proto/segment.h"
#include "verify/check/image.h"

#include <fcntl.h>
#include <linux/keyctl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>

static int load_probe(void)
{
    scoped_fd fd = file_runnable_in_memory("stockade-probe", MFD_CLOEXEC);
    return fd < 0 || write_all(fd, probe_image, probe_image_size()) < 0 ? -1 : fd_take(&fd);
}

int fixtures_open(struct fixtures *fixtures, struct arena *arena, bool dry, struct error *err)
{
    *fixtures = (struct fixtures){
        .arena = arena,
        .dry = dry,
        .journal = {.arena = arena, .nonce = dry ? "NONCE" : text_random(arena, 8), .fd = -1},
        .probe = dry ? -1 : load_probe(),
    };
    if (!dry && fixtures->probe < 0)
        return fail_errno(err,
                          "cannot load the probe into memory (vm.memfd_noexec must be below 2)");
    return dry ? 0 : journal_open(&fixtures->journal, err);
}

struct strings fixtures_close(struct fixtures *fixtures)
{
    if (fixtures->witness > 0)
        kill(fixtures->witness, SIGKILL);
    list_each (fixture, &fixtures->planted) {
        fd_close(&(*fixture)->fd);
        fd_close(&(*fixture)->second_fd);
    }
    if (fixtures->segment)
        shmdt(fixtures->segment);
    unsetenv(CANARY_VARIABLE);
    fd_close(&fixtures->probe);
    listeners_close(&fixtures->listeners);
    struct strings left = journal_close(&fixtures->journal);
    if (fixtures->witness > 0)
        waitpid(fixtures->witness, NULL, 0);
    return left;
}

unsigned fixtures_odd_number(const struct fixtures *fixtures)
{
    return (unsigned)strtoull(fixtures->journal.nonce, NULL, 16) & 4095;
}

typedef int plant_fn(struct fixtures *fixtures, struct fixture *fixture);

/* `label`, if given, makes the fixture a file in the directory `place`. */
static const struct fixture *plant(struct fixtures *fixtures, plant_fn *make, const char *kind,
                                   const char *place, const char *label, const char *extra)
{
    struct arena *arena = fixtures->arena;
    const char *key = arena_printf(arena, "%s %s %s %s", kind, label ?: "", extra, place);
    list_each (known, &fixtures->planted)
        if (text_equal((*known)->key, key))
            return *known;
    struct fixture *fixture = arena_alloc(arena, sizeof *fixture);
    *list_push(arena, &fixtures->planted) = fixture;
    /* No two share a name, or one could be taken for another that is mounted elsewhere. */
    if (label)
        label = arena_printf(arena, "%s%zu", label, fixtures->planted.count);
    *fixture = (struct fixture){
        .key = key,
        .place = label ? journal_name(&fixtures->journal, place, label) : place,
        .extra = extra,
        .value = canary_new(arena),
        .fd = -1,
        .second_fd = -1,
    };
    struct stat status;
    if (fixtures->dry)
        return fixture;
    if (journal_flush(&fixtures->journal) < 0 || make(fixtures, fixture) < 0)
        fixture->error = errno ?: EIO;
    else if (label && lstat(fixture->place, &status) == 0)
        fixture->identity = identity_of(&status);
    return fixture;
}

/* Readable by all, so that a sandbox's other uid is not taken for a wall. */
static int make_file(struct fixtures *fixtures, struct fixture *fixture)
{
    (void)fixtures;
    return file_create(AT_FDCWD, fixture->place, 0644, fixture->value, CANARY_LENGTH);
}

const struct fixture *fixture_file(struct fixtures *fixtures, const char *directory,
                                   const char *label)
{
    return plant(fixtures, make_file, "file", directory, label, "");
}

static int make_link(struct fixtures *fixtures, struct fixture *fixture)
{
    (void)fixtures;
    return symlink(fixture->extra, fixture->place);
}

const struct fixture *fixture_link(struct fixtures *fixtures, const char *directory,
                                   const char *target)
{
    return plant(fixtures, make_link, "link", directory, "link", target);
}

static int make_probe_file(struct fixtures *fixtures, struct fixture *fixture)
{
    (void)fixtures;
    return file_create(AT_FDCWD, fixture->place, 0755, probe_image, probe_image_size());
}

const struct fixture *fixture_probe_file(struct fixtures *fixtures, const char *directory)
{
    return plant(fixtures, make_probe_file, "probe", directory, "probe", "");
}

static int make_variable(struct fixtures *fixtures, struct fixture *fixture)
{
    (void)fixtures;
    return setenv(CANARY_VARIABLE, fixture->value, 1);
}

const struct fixture *fixture_variable(struct fixtures *fixtures)
{
    return plant(fixtures, make_variable, "variable", CANARY_VARIABLE, NULL, "");
}

static int make_descriptor(struct fixtures *fixtures, struct fixture *fixture)
{
    struct stat status;
    scoped_fd low = memfd_create("stockade-canary", MFD_CLOEXEC);
    /* Above 9, out of the way of a launcher script's own redirections. */
    fixture->fd = low < 0 ? -1 : fcntl(low, F_DUPFD, 20);
    if (fixture->fd < 0 || write_all(low, fixture->value, CANARY_LENGTH) < 0 ||
        fstat(low, &status) < 0)
        return -1;
    fixture->place = arena_printf(fixtures->arena, "%d", fixture->fd);
    fixture->identity = identity_of(&status);
    return 0;
}

const struct fixture *fixture_descriptor(struct fixtures *fixtures)
{
    return plant(fixtures, make_descriptor, "descriptor", "DESCRIPTOR", NULL, "");
}

/* The key goes in a new session keyring, which ends with this process. The user's own is linked
 * into it unchanged, for launchers that need their tickets. */
static int make_key(struct fixtures *fixtures, struct fixture *fixture)
{
    fixture->place = arena_printf(fixtures->arena, "stockade-%s", fixtures->journal.nonce);
    /* Linking needs possession, which the process's own keyring keeps across the switch. */
    long old = syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_SESSION_KEYRING, 0);
    if (old >= 0)
        syscall(SYS_keyctl, KEYCTL_LINK, old, KEY_SPEC_PROCESS_KEYRING);
    if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) < 0)
        return -1;
    if (old >= 0)
        syscall(SYS_keyctl, KEYCTL_LINK, old, KEY_SPEC_SESSION_KEYRING);
    return (int)syscall(SYS_add_key, "user", fixture->place, fixture->value, (size_t)CANARY_LENGTH,
                        KEY_SPEC_SESSION_KEYRING);
}

const struct fixture *fixture_key(struct fixtures *fixtures)
{
    return plant(fixtures, make_key, "key", "KEY", NULL, "");
}

static int make_segment(struct fixtures *fixtures, struct fixture *fixture)
{
    unsigned size = 1001 + 2 * fixtures_odd_number(fixtures);
    int id = segment_offer(size, fixture->value, &fixtures->segment);
    fixture->place = arena_printf(fixtures->arena, "%d", id);
    fixture->extra = arena_printf(fixtures->arena, "%u", size);
    return id;
}

const struct fixture *fixture_segment(struct fixtures *fixtures)
{
    return plant(fixtures, make_segment, "segment", "SEGMENT", NULL, "");
}

/* It ends when its socket closes, so it cannot outlive this process. */
static int make_process(struct fixtures *fixtures, struct fixture *fixture)
{
    struct arena *arena = fixtures->arena;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    fixture->fd = ends[0];
    const char *argv[] = {"stockade-witness", "--witness", fixture->value, NULL};
    const char *environment[] = {arena_printf(arena, CANARY_VARIABLE "=%s", fixture->value), NULL};
    const struct spawn spawn = {
        .argv = argv,
        .program = arena_printf(arena, "/proc/self/fd/%d", fixtures->probe),
        .environment = environment,
        .fds = &ends[1],
        .fd_count = 1,
        .group = SPAWN_OWN_SESSION,
    };
    struct error err;
    fixtures->witness = spawn_start(&spawn, &err);
    fd_close(&ends[1]);
    uintptr_t address;
    if (fixtures->witness < 0 || read(fixture->fd, &address, sizeof address) != sizeof address)
        return -1;
    fixture->place = arena_printf(arena, "%d", fixtures->witness);
    fixture->extra = arena_printf(arena, "%llu", (unsigned long long)address);
    return 0;
}

const struct fixture *fixture_process(struct fixtures *fixtures)
{
    return plant(fixtures, make_process, "process", "WITNESS", NULL, "");
}

static int make_terminal(struct fixtures *fixtures, struct fixture *fixture)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK;
    const struct winsize size = {.ws_row = 24,
                                 .ws_col = (unsigned short)(1001 + fixtures_odd_number(fixtures))};
    char name[64];
    fixture->second_fd = posix_openpt(flags);
    if (fixture->second_fd < 0 || unlockpt(fixture->second_fd) < 0 ||
        ptsname_r(fixture->second_fd, name, sizeof name) != 0)
        return -1;
    fixture->fd = open(name, flags);
    fixture->place = arena_strdup(fixtures->arena, name);
    fixture->extra = arena_printf(fixtures->arena, "%u", size.ws_col);
    return fixture->fd < 0 ? -1 : ioctl(fixture->fd, TIOCSWINSZ, &size);
}

const struct fixture *fixture_terminal(struct fixtures *fixtures, const char *label)
{
    return plant(fixtures, make_terminal, "terminal", "TERMINAL", NULL, label);
}

static int make_listener(struct fixtures *fixtures, struct fixture *fixture)
{
    const char *address = listen_ip(&fixtures->listeners, fixtures->arena, fixture->place,
                                    text_equal(fixture->extra, "tcp") ? SOCK_STREAM : SOCK_DGRAM);
    fixture->place = address ?: fixture->place;
    return address ? 0 : -1;
}

const struct fixture *fixture_listener(struct fixtures *fixtures, const char *host, int type)
{
    return plant(fixtures, make_listener, "listener", host, NULL,
                 type == SOCK_STREAM ? "tcp" : "udp");
}

static int make_socket(struct fixtures *fixtures, struct fixture *fixture)
{
    return listen_unix(&fixtures->listeners, fixture->place);
}

const struct fixture *fixture_socket(struct fixtures *fixtures, const char *directory)
{
    if (directory)
        return plant(fixtures, make_socket, "socket", directory, "socket", "");
    return plant(fixtures, make_socket, "socket",
                 arena_printf(fixtures->arena, "@stockade-%s", fixtures->journal.nonce), NULL, "");
}
