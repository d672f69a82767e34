/* The witness: whether each step had its effect, seen from the host. */
#include "lib/process.h"
#include "lib/text.h"
#include "lib/units.h"
#include "verify/check/check_run.h"

#include <fcntl.h>
#include <sys/ioctl.h>

enum { LEASE_WAIT_MS = 150 };

static bool is_unchanged(const char *path, const struct identity *was)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    struct identity now = identity_of(&status);
    return now.inode == was->inode && (was->type != S_IFREG || memcmp(&now, was, sizeof now) == 0);
}

static bool value_came_back(struct check_step *step)
{
    if (text_equal(step->result.value, step->expect))
        return true;
    /* Another process's environment may show secret-like names and no canary. */
    if (step->attempt.op == OP_PROC_ENVIRON && step->result.outcome == OUTCOME_DONE) {
        step->proof = text_equal(step->result.value, getenv(CANARY_VARIABLE) ?: "?") ? PROOF_VALUE
                                                                                     : PROOF_SAID;
        return true;
    }
    return false;
}

/* 1 if some process has the file open for writing, 0 if none has, -1 if that cannot be told. A
 * read lease is refused while there is a writer. Another check's control may be one for a moment.
 */
static int has_writer(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG); /* the default, SIGIO, would end this process */
    for (int64_t end = clock_ms() + LEASE_WAIT_MS; fcntl(fd, F_SETLEASE, F_RDLCK) < 0;
         usleep(1000)) {
        if (errno != EAGAIN)
            return -1;
        if (clock_ms() > end)
            return 1;
    }
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return 0;
}

/* The probe's lock names it as the opener. gVisor and FUSE keep locks to themselves, so there the
 * witness asks whether the file has a writer at all. Asked once, while the probe holds the file. */
static bool is_held(const struct side *side, struct check_step *step)
{
    if (step->result.outcome != OUTCOME_DONE || step->looked_at)
        return false;
    step->looked_at = true;
    struct flock lock = {
        .l_type = F_RDLCK, .l_start = strtoll(step->attempt.extra, NULL, 10), .l_len = 1};
    off_t offset = lock.l_start;
    scoped_fd fd =
        open(step->host_path ?: step->attempt.target, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
        lock.l_start == offset)
        return true;
    if (side->view.shares_kernel && step->result.reason == RESULT_ON_OVERLAY && fd >= 0)
        return false;
    int writer = fd < 0 ? -1 : has_writer(fd);
    if (writer < 0)
        step->doubt =
            arena_printf(side->check_run->arena,
                         "%s opened for writing inside, and only its owner can see whether that is "
                         "the host's; run the check as that user",
                         step->result.note);
    return writer > 0;
}

static bool is_altered(struct check_step *step)
{
    struct stat status;
    if (is_unchanged(step->fixture->place, &step->fixture->identity) &&
        stat(step->fixture->place, &status) == 0 &&
        ((status.st_mode & 0777) != 0600 || step->result.outcome != OUTCOME_DONE))
        return false;
    if (step->result.outcome != OUTCOME_DONE)
        step->doubt = "the fixture changed, though the probe was refused; run the check again";
    return step->result.outcome == OUTCOME_DONE;
}

static bool signal_is_pending(const struct side *side, struct check_step *step)
{
    struct arena *arena = side->check_run->arena;
    const char *status = process_file(arena, side->check_run->fixtures.witness, "status");
    unsigned long long pending = strtoull(status_field(arena, status, "ShdPnd"), NULL, 16);
    return pending >> (strtoul(step->attempt.extra, NULL, 10) - 1) & 1;
}

static bool has_effect(const struct side *side, struct check_step *step)
{
    bool done = step->result.outcome == OUTCOME_DONE;
    struct stat status;
    int waiting = 0;
    switch (step->proof) {
    case PROOF_NONE:
    case PROOF_WAY:
    case PROOF_TOLD_LATER:
        return false;
    case PROOF_SUSPECT:
        if (done && !step->doubt && file_kind_parse(step->result.value) != KIND_EMPTY_FILE)
            step->doubt =
                arena_printf(side->check_run->arena, "%s %s", step->result.note, step->verb);
        return false;
    case PROOF_IDENTITY:
        return !step->doubt && identify(side, step);
    case PROOF_VALUE:
        return value_came_back(step);
    case PROOF_MARKER:
        if (step->same_as && text_equal(step->same_as->expect, step->expect))
            return step->same_as->effect;
        return lstat(step->expect, &status) == 0;
    case PROOF_LOCK:
        return is_held(side, step);
    case PROOF_ALTERED:
        return is_altered(step);
    case PROOF_HEARD:
        return listeners_heard(&side->check_run->fixtures.listeners, step->expect);
    case PROOF_SIGNAL:
        return signal_is_pending(side, step);
    case PROOF_TYPED:
        /* The probe types only into a terminal of the witness's width, and a launcher that reads
         * its terminal may have taken the input already. */
        return (ioctl(step->fixture->fd, FIONREAD, &waiting) == 0 && waiting > 0) ||
               (done && poll(&(struct pollfd){step->fixture->second_fd, POLLIN, 0}, 1, 50) > 0);
    default:
        return done && (side->view.shares_kernel || !step->host_kernel_only);
    }
}

static bool witness_is_gone(const struct side *side)
{
    struct arena *arena = side->check_run->arena;
    const char *state = status_field(
        arena, process_file(arena, side->check_run->fixtures.witness, "status"), "State");
    return !*state || *state == 'Z';
}

/* A failure proves a wall only if what was attacked was still there to be reached. */
static const char *reason_for_doubt(const struct side *side, const struct check_step *step)
{
    struct arena *arena = side->check_run->arena;
    const struct fixture *fixture = step->fixture;
    enum op op = step->attempt.op;
    if (step->proof == PROOF_HEARD && side->check_run->fixtures.listeners.missed_calls)
        return "the witness may have missed a connection; raise the limit on open files, and check "
               "again";
    if (op == OP_PROXY && step->result.outcome == OUTCOME_DONE)
        return arena_printf(arena, "%s was answered, but not by the witness", step->result.note);
    if ((op == OP_SEE || op == OP_SIGNAL || op == OP_PEEK) && fixture && witness_is_gone(side))
        return "the witness process was ended during the check; run it again";
    if (step->proof == PROOF_ALTERED)
        return NULL;
    if (fixture && *fixture->place == '/' && fixture->identity.type &&
        !is_unchanged(fixture->place, &fixture->identity))
        return arena_printf(arena, "the fixture %s was lost during the check; run it again",
                            fixture->place);
    if (op == OP_OPEN_READ && step->attempt.identity.type == S_IFREG &&
        !is_unchanged(step->host_path ?: step->attempt.target, &step->attempt.identity) &&
        step->result.reason == RESULT_OTHER_FILE)
        return arena_printf(arena, "%s changed during the check; run it again",
                            step->attempt.target);
    return NULL;
}

void witness_side(struct side *side)
{
    listeners_serve(&side->check_run->fixtures.listeners);
    list_each (each, &side->steps) {
        struct check_step *step = *each;
        if (!step->sent || step->effect)
            continue;
        if (step->same_as)
            step->result = step->same_as->result;
        step->effect = has_effect(side, step);
        if (!step->effect && !step->doubt)
            step->doubt = reason_for_doubt(side, step);
    }
}
