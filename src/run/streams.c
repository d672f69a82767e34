#include "run/streams.h"

#include "lib/file.h"
#include "proto/pid1.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { BLOCK = 65536, LEFT_MAX = 4 << 20, HURRIED_MS = 2000 };

/* A directory's descriptor would be a way out of the tree. */
int streams_examine(unsigned *terminals, struct error *err)
{
    for (int fd = 0; fd < 3; fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
            return fail(err, "descriptor %d is a directory; redirect it from a file or a pipe", fd);
        *terminals |= (unsigned)isatty(fd) << fd;
    }
    return 0;
}

struct streams streams_make(struct recording *recording, uint64_t limit)
{
    const struct output_stream none = {.from = -1, .to = -1};
    return (struct streams){.recording = recording, .limit = limit, .each = {none, none}};
}

static int open_stream(struct output_stream *stream, int to, const struct stat *place, int control,
                       unsigned bits)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    scoped_fd theirs = ends[1];
    *stream = (struct output_stream){.from = ends[0],
                                     .to = to,
                                     .is_file = S_ISREG(place->st_mode),
                                     .is_pipe = S_ISFIFO(place->st_mode)};
    /* The mode lets a command that runs as another user open /dev/stdout. */
    if (fcntl(stream->from, F_SETFL, O_NONBLOCK) < 0 || fchmod(theirs, 0622) < 0)
        return -1;
    return init_send(control, INIT_STREAM, (int)bits, "", theirs);
}

int streams_open(struct streams *streams, int control, unsigned terminals)
{
    struct stat out, errors;
    if (!streams->recording)
        return 0;
    if (fstat(STDOUT_FILENO, &out) < 0 || fstat(STDERR_FILENO, &errors) < 0)
        return -1;
    bool joined = is_same_file(&out, &errors);
    unsigned through_out = joined ? STREAM_BIT_OUTPUT | STREAM_BIT_ERRORS : STREAM_BIT_OUTPUT;
    if (!(terminals & STREAM_BIT_OUTPUT) &&
        open_stream(&streams->each[0], STDOUT_FILENO, &out, control, through_out) < 0)
        return -1;
    if (terminals & STREAM_BIT_ERRORS || joined)
        return 0;
    return open_stream(&streams->each[1], STDERR_FILENO, &errors, control, STREAM_BIT_ERRORS);
}

static bool take_some(struct streams *streams, struct output_stream *stream)
{
    char bytes[BLOCK];
    ssize_t got = stream->from < 0 ? 0 : read(stream->from, bytes, sizeof bytes);
    if (got == 0)
        fd_close(&stream->from);
    if (got <= 0)
        return false;
    recording_add(streams->recording, stream == streams->each ? TRACK_OUTPUT : TRACK_ERRORS, bytes,
                  (size_t)got);
    if (stream->to >= 0)
        buffer_add(&stream->waiting, bytes, (size_t)got);
    return true;
}

/* The command's next write then meets a broken pipe, as it would have without us. */
static void break_off(struct streams *streams, struct output_stream *stream, int error)
{
    if (error != EPIPE && error != ECONNRESET)
        streams->error = error;
    stream->to = -1;
    buffer_free(&stream->waiting);
    take_some(streams, stream);
    fd_close(&stream->from);
}

/* Never blocks. O_NONBLOCK is no option, since other processes share the user's descriptor, so this
 * uses RWF_NOWAIT. Where that is not supported, PIPE_BUF bytes fit once poll() reports room. */
static ssize_t write_without_blocking(const struct streams *streams,
                                      const struct output_stream *stream, char *bytes,
                                      size_t length)
{
    if (stream->is_file) {
        length = streams->limit ? MIN(length, streams->limit - stream->passed) : length;
        errno = EFBIG;
        return length ? write(stream->to, bytes, length) : -1;
    }
    ssize_t written = pwritev2(stream->to, &(struct iovec){bytes, length}, 1, -1, RWF_NOWAIT);
    if (written >= 0 || errno != EOPNOTSUPP)
        return written;
    if (poll(&(struct pollfd){stream->to, POLLOUT, 0}, 1, 0) <= 0)
        return 0;
    return write(stream->to, bytes, MIN(length, (size_t)PIPE_BUF));
}

static void pass_some(struct streams *streams, struct output_stream *stream)
{
    size_t done = 0;
    while (done < stream->waiting.length) {
        ssize_t written = write_without_blocking(streams, stream, stream->waiting.data + done,
                                                 stream->waiting.length - done);
        if (written < 0 && errno != EAGAIN) {
            break_off(streams, stream, errno);
            return;
        }
        if (written <= 0)
            break;
        done += (size_t)written;
        stream->passed += (size_t)written;
    }
    buffer_consume(&stream->waiting, done);
}

/* Once nothing more is recorded, the kernel can move the bytes from one pipe to the other. */
static bool splice_some(const struct streams *streams, const struct output_stream *stream)
{
    return stream->is_pipe && recording_is_full(streams->recording) &&
           splice(stream->from, NULL, stream->to, NULL, BLOCK, SPLICE_F_NONBLOCK) > 0;
}

void streams_watch(const struct streams *streams, struct pollfd fds[STREAMS_FDS])
{
    for (size_t i = 0; i < COUNT(streams->each); i++) {
        const struct output_stream *stream = &streams->each[i];
        bool full = stream->waiting.length;
        fds[2 * i] = (struct pollfd){full ? -1 : stream->from, POLLIN, 0};
        fds[2 * i + 1] = (struct pollfd){stream->to, full ? POLLOUT : 0, 0};
    }
}

void streams_relay(struct streams *streams, const struct pollfd fds[STREAMS_FDS])
{
    for (size_t i = 0; i < COUNT(streams->each); i++) {
        struct output_stream *stream = &streams->each[i];
        if (fds[2 * i].revents && !splice_some(streams, stream))
            take_some(streams, stream);
        if (fds[2 * i + 1].revents & ~POLLOUT)
            break_off(streams, stream, EPIPE);
        else if (fds[2 * i].revents || fds[2 * i + 1].revents)
            pass_some(streams, stream);
    }
}

void streams_drain(struct streams *streams)
{
    for (struct output_stream *stream = streams->each; stream < streams->each + 2; stream++) {
        for (size_t left = LEFT_MAX; left && take_some(streams, stream); left -= BLOCK)
            ;
        fd_close(&stream->from);
        pass_some(streams, stream);
    }
}

static int watch_stop_signals(void)
{
    static const int ending[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(ending); i++)
        sigaddset(&set, ending[i]);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

void streams_close(struct streams *streams)
{
    scoped_fd signals = -1;
    while (streams->each[0].waiting.length || streams->each[1].waiting.length) {
        if (signals < 0)
            signals = watch_stop_signals();
        struct pollfd fds[1 + STREAMS_FDS] = {{signals, POLLIN, 0}};
        streams_watch(streams, fds + 1);
        if (poll(fds, COUNT(fds), streams->hurried ? HURRIED_MS : -1) == 0 || fds[0].revents)
            break;
        streams_relay(streams, fds + 1);
    }
    buffer_free(&streams->each[0].waiting);
    buffer_free(&streams->each[1].waiting);
}
