#include "run/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>

void terminal_open(struct terminal *terminal, int master, unsigned streams)
{
    *terminal = (struct terminal){.master = master,
                                  .screen = streams & 2   ? 1
                                            : streams & 4 ? 2
                                                          : 0,
                                  .keyboard = streams & 1};
    struct termios modes;
    if (master < 0 || tcgetattr(terminal->screen, &modes) < 0)
        return;
    /* Newlines are translated once. In a pipeline, the user's terminal has to go on doing it. */
    if ((streams & 3) != 3)
        modes.c_oflag &= ~(tcflag_t)OPOST;
    tcsetattr(master, TCSANOW, &modes);
    fcntl(master, F_SETFL, O_NONBLOCK);
    terminal_resume(terminal);
}

void terminal_resize(const struct terminal *terminal)
{
    struct winsize size;
    if (terminal->master >= 0 && ioctl(terminal->screen, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

void terminal_resume(struct terminal *terminal)
{
    terminal_resize(terminal);
    if (terminal->master < 0 || !terminal->keyboard || terminal->raw)
        return;
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if ((foreground >= 0 && foreground != getpgrp()) ||
        tcgetattr(STDIN_FILENO, &terminal->saved) < 0)
        return;
    struct termios raw = terminal->saved;
    cfmakeraw(&raw);
    if (terminal->screen != STDOUT_FILENO)
        raw.c_oflag = terminal->saved.c_oflag;
    terminal->raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

/* False once nothing is waiting. Output to a terminal that has gone is dropped. */
static bool show_some(const struct terminal *terminal)
{
    char bytes[16384];
    ssize_t got = terminal->master < 0 ? 0 : read(terminal->master, bytes, sizeof bytes);
    for (ssize_t shown = 0, more; shown<got; shown += more> 0 ? more : 0) {
        more = write(terminal->screen, bytes + shown, (size_t)(got - shown));
        if (more < 0 && errno != EAGAIN)
            break;
        if (more < 0)
            poll(&(struct pollfd){terminal->screen, POLLOUT, 0}, 1, -1);
    }
    return got > 0;
}

void terminal_suspend(struct terminal *terminal)
{
    for (int rounds = 0; rounds < 256 && show_some(terminal); rounds++)
        ;
    if (terminal->raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->saved);
    terminal->raw = false;
}

void terminal_watch(const struct terminal *terminal, struct pollfd fds[TERMINAL_FDS])
{
    bool waiting = terminal->typed.length;
    fds[0] = (struct pollfd){terminal->raw && terminal->keyboard && !waiting ? STDIN_FILENO : -1,
                             POLLIN, 0};
    fds[1] = (struct pollfd){terminal->master, waiting ? POLLIN | POLLOUT : POLLIN, 0};
}

void terminal_relay(struct terminal *terminal, const struct pollfd fds[TERMINAL_FDS])
{
    if (fds[0].revents && buffer_read(&terminal->typed, STDIN_FILENO) <= 0 &&
        (fds[0].revents & ~POLLIN))
        terminal->keyboard = false;
    ssize_t taken = terminal->typed.length
                        ? write(terminal->master, terminal->typed.data, terminal->typed.length)
                        : 0;
    if (taken > 0)
        buffer_consume(&terminal->typed, (size_t)taken);
    if (fds[1].revents & ~POLLOUT)
        show_some(terminal);
}

void terminal_close(struct terminal *terminal)
{
    terminal_suspend(terminal);
    fd_close(&terminal->master);
    buffer_free(&terminal->typed);
}
