#include "sandbox/netlink.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>

static void append(struct netlink *request, const void *bytes, size_t length)
{
    buffer_add(&request->bytes, bytes, length);
    buffer_add(&request->bytes, "\0\0\0", NLMSG_ALIGN(length) - length);
    uint32_t total = (uint32_t)(request->bytes.length - request->message);
    memcpy(request->bytes.data + request->message, &total, sizeof total);
}

void netlink_message(struct netlink *request, unsigned type, unsigned flags, const void *header,
                     size_t size)
{
    const struct nlmsghdr start = {.nlmsg_type = (uint16_t)type,
                                   .nlmsg_flags = (uint16_t)(NLM_F_REQUEST | flags)};
    request->message = request->bytes.length;
    append(request, &start, sizeof start);
    append(request, header, size);
}

void netlink_add(struct netlink *request, unsigned type, const void *bytes, size_t length)
{
    const struct nlattr start = {(uint16_t)(sizeof start + length), (uint16_t)type};
    append(request, &start, sizeof start);
    append(request, bytes, length);
}

void netlink_add_text(struct netlink *request, unsigned type, const char *text)
{
    netlink_add(request, type, text, strlen(text) + 1);
}

void netlink_add_be32(struct netlink *request, unsigned type, uint32_t value)
{
    netlink_add(request, type, &(uint32_t){htonl(value)}, sizeof value);
}

size_t netlink_nest(struct netlink *request, unsigned type)
{
    size_t start = request->bytes.length;
    netlink_add(request, type | NLA_F_NESTED, "", 0);
    return start;
}

void netlink_unnest(struct netlink *request, size_t start)
{
    uint16_t length = (uint16_t)(request->bytes.length - start);
    memcpy(request->bytes.data + start, &length, sizeof length);
}

/* The kernel does the work within send(), and with no acknowledgement asked for, it answers only
 * what it refuses. */
int netlink_send(struct netlink *request, int protocol)
{
    struct {
        struct nlmsghdr header;
        struct nlmsgerr error;
    } answer;
    scoped_buffer bytes = request->bytes;
    scoped_fd fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
    *request = (struct netlink){0};
    if (fd < 0 || send(fd, bytes.data, bytes.length, 0) < 0)
        return -1;
    if (recv(fd, &answer, sizeof answer, MSG_DONTWAIT) < 0)
        return errno == EAGAIN ? 0 : -1;
    errno = -answer.error.error;
    return errno ? -1 : 0;
}
