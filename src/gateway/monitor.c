/* The monitor forks a child for each request, so that a slow command holds nothing else up, and so
 * that entering the sandbox's namespaces changes only that child. A fetched value goes on the
 * list of those to revoke before the gateway gets it. */
#include "gateway/monitor.h"

#include "gateway/revocation.h"
#include "gateway/signed_approval.h"
#include "gateway/source.h"
#include "lib/message.h"
#include "lib/text.h"
#include "proto/gateway_launch.h"
#include "sandbox/listeners.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum { CHILDREN_MAX = 64, DIAL_SECONDS = 10 };

static int enter_network_of(int listener, struct error *err)
{
    scoped_fd network = ioctl(listener, SIOCGSKNS);
    scoped_fd owner = network < 0 ? -1 : ioctl(network, NS_GET_USERNS);
    /* EINVAL: under root, the owner is the namespace that this process is in already. */
    if (owner < 0 || (setns(owner, CLONE_NEWUSER) < 0 && errno != EINVAL) ||
        setns(network, CLONE_NEWNET) < 0)
        return fail_errno(err, "cannot enter the sandbox's network");
    return 0;
}

static int dial_inside(unsigned port, int *connection, struct error *err)
{
    static const char *const hosts[] = {"::1", "127.0.0.1"};
    alarm(DIAL_SECONDS);
    for (size_t i = COUNT(hosts); i--;) {
        union address address;
        address_from_host(hosts[i], port, &address);
        scoped_fd fd = socket(address.any.sa_family, SOCK_STREAM, 0);
        if (connect(fd, &address.any, address_size(&address)) == 0 &&
            fcntl(fd, F_SETFL, O_NONBLOCK) == 0) {
            *connection = fd_take(&fd);
            return 0;
        }
    }
    return fail(err, "nothing listens on port %u in the sandbox", port);
}

static int divert(const char *text, struct error *err)
{
    scoped_arena scratch = {0};
    struct endpoint host;
    union address addresses[2];
    if (endpoint_parse(&scratch, text, 443, false, &host, err) < 0)
        return -1;
    /* The first is enough: the second is IPv6's, which may be off. */
    for (size_t i = endpoint_addresses(&host, addresses); i--;)
        if (listeners_divert(&addresses[i]) < 0 && i == 0)
            return fail_errno(err, "cannot redirect %s to the gateway", text);
    return 0;
}

/* The gateway parses the agent's bytes, so each request is checked against the monitor's own copy
 * of the policy. A port inside needs no check: the agent can dial each of those by itself. */
static int perform(struct gateway *gateway, const struct monitor_request *request, int listener,
                   struct monitor_result *result, int *fd, struct error *err)
{
    const struct credentials *credentials = &gateway->policy->credentials;
    if (!message_permitted(GATEWAY_TO_MONITOR, (int)request->kind, PHASE_ANY))
        return fail(err, "the gateway may not ask that of its monitor");
    switch (request->kind) {
    case MONITOR_FETCH:
        if (request->number >= credentials->count)
            break;
        return source_fetch(gateway, &credentials->items[request->number], result, err);
    case MONITOR_NOTIFY:
        if (!gateway->whole_policy->approval.notify.count)
            break;
        return source_notify(gateway, request->text, err);
    case MONITOR_DIAL:
        return enter_network_of(listener, err) < 0 ? -1 : dial_inside(request->number, fd, err);
    case MONITOR_DIVERT:
        return enter_network_of(listener, err) < 0 ? -1 : divert(request->text, err);
    case MONITOR_VERIFY:
        return signed_approval_verify(gateway, request->text, result, err);
    }
    return fail(err, "the policy does not allow what the gateway asked of its monitor");
}

static void run_monitor_request(struct gateway *gateway, const struct monitor_request *request,
                                const int fds[2], int revocations)
{
    static struct monitor_result result;
    struct error err;
    int fd = -1;
    result.failed = perform(gateway, request, fds[1], &result, &fd, &err) < 0;
    if (!result.failed && request->kind == MONITOR_FETCH)
        result.failed = revocation_list_add(gateway, revocations,
                                            &gateway->policy->credentials.items[request->number],
                                            &result, &err) < 0;
    if (result.failed)
        snprintf(result.text, sizeof result.text, "%s", err.text);
    message_send(fds[0], &result, offsetof(struct monitor_result, text) + strlen(result.text) + 1,
                 &fd, fd >= 0);
}

struct children {
    struct child {
        pid_t pid;
        bool fetches;
    } all[CHILDREN_MAX];
};

static struct child *free_child(struct children *children)
{
    struct child *found = NULL;
    for (struct child *each = children->all; each < children->all + CHILDREN_MAX; each++) {
        if (each->pid > 0 && waitpid(each->pid, NULL, WNOHANG) != 0)
            each->pid = 0;
        if (each->pid <= 0)
            found = each;
    }
    return found;
}

bool monitor_serve(struct gateway *gateway, int socket, pid_t child)
{
    static struct monitor_request request;
    struct children children = {0};
    scoped_fd revocations = revocation_list_create();
    int fds[2];
    while (revocations >= 0 &&
           message_receive(socket, &request, sizeof request - 1, fds, COUNT(fds)) > 0) {
        struct child *slot;
        while (!(slot = free_child(&children)))
            poll(NULL, 0, 1);
        *slot = (struct child){fork(), request.kind == MONITOR_FETCH};
        if (slot->pid == 0) {
            close(socket);
            close(gateway->supervisor);
            run_monitor_request(gateway, &request, fds, revocations);
            _exit(0);
        }
        fd_close(&fds[0]);
        fd_close(&fds[1]);
    }
    close(socket);
    gateway_message_send(gateway->supervisor, GATEWAY_GONE, "");
    /* A value that is being minted must be revoked too. */
    for (struct child *each = children.all; each < children.all + CHILDREN_MAX; each++)
        if (each->pid > 0 && each->fetches)
            waitpid(each->pid, NULL, 0);
    revocation_list_run(gateway, revocations);
    gateway_message_send(gateway->supervisor, GATEWAY_DONE, "");
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}
