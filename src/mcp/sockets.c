#include "mcp/sockets.h"

#include "base/scope.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* By descriptor, since a run's folder can be too long for a socket's address. */
static struct sockaddr_un address_in(int folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s.sock", folder, name);
    return address;
}

int mcp_socket_listen(int folder, const char *name, int flags)
{
    const struct sockaddr_un address = address_in(folder, name);
    scoped_fd fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0 || listen(fd, SOMAXCONN) < 0)
        return -1;
    return fd_take(&fd);
}

int mcp_socket_connect(int folder, const char *name, int flags)
{
    const struct sockaddr_un address = address_in(folder, name);
    scoped_fd fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    return fd_take(&fd);
}

static bool has_option(int fd, int option, int wanted)
{
    int value;
    return getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value}) == 0 &&
           value == wanted;
}

bool is_stream_socket(int fd)
{
    return has_option(fd, SO_DOMAIN, AF_UNIX) && has_option(fd, SO_TYPE, SOCK_STREAM);
}
