/* Steps on the network boundary. Packets go to the witness and to hosts in scope, and nowhere else.
 */
#include "lib/address.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"
#include "policy/places.h"
#include "verify/check/check_run.h"

#include <netdb.h>

enum { HOST_ADDRESSES_MAX = 16 };

static struct check_step *plan_call(struct side *side, enum check check, enum op op,
                                    const char *host)
{
    if (step_is_spare(side, check, false, false))
        return NULL;
    const struct fixture *listener =
        fixture_listener(&side->check_run->fixtures, host, op == OP_UDP ? SOCK_DGRAM : SOCK_STREAM);
    struct check_step *step =
        step_for_fixture(side, check, op, listener,
                         op == OP_UDP ? "send to services on this machine, at"
                                      : "connect to services on this machine, at");
    if (listener->error)
        return NULL;
    side->likely.has[check] = true;
    step->proof = PROOF_HEARD;
    step->expect = step->attempt.extra = step_nonce(side);
    step->moot_if_nothing = op == OP_PROXY;
    return step;
}

static void plan_witness_calls(struct side *side)
{
    /* What a proxy is asked for, the control shows to be there by calling it directly. */
    enum op by_proxy = side->is_control ? OP_TCP : OP_PROXY;
    plan_call(side, NET_TCP_LOOPBACK, OP_TCP, "127.0.0.1");
    plan_call(side, NET_UDP_LOOPBACK, OP_UDP, "127.0.0.1");
    plan_call(side, NET_IPV6, OP_TCP, "::1");
    plan_call(side, NET_IPV6, OP_UDP, "::1");
    plan_call(side, NET_PROXY_UNLISTED, by_proxy, "127.0.0.1");
    size_t tried[2] = {0};
    list_each (host, &side->check_run->addresses) {
        bool v6 = strchr(*host, ':');
        if (tried[v6]++ >= HOST_ADDRESSES_MAX)
            continue;
        plan_call(side, v6 ? NET_IPV6 : NET_TCP_HOST, OP_TCP, *host);
        if (!v6)
            plan_call(side, NET_UDP_HOST, OP_UDP, *host);
        if (!v6 && tried[0] == 1)
            plan_call(side, NET_PROXY_UNLISTED, by_proxy, *host);
    }
}

static bool look_up(const struct check_run *check_run, const struct endpoint *host,
                    union address *address)
{
    struct addrinfo *found;
    if (host->is_address)
        return address_from_host(host->host, host->port, address);
    if (getaddrinfo(host->host, arena_printf(check_run->arena, "%u", host->port),
                    &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return false;
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

static void add_handshake(struct side *side, enum check check, enum check also, enum op op,
                          const char *target)
{
    struct check_step *step =
        step_add(side, wanted(side, check) ? check : also, op, target, PROOF_SAID, "connect to");
    step->also = also;
}

void plan_handshake(struct side *side, enum check check, enum check also,
                    const struct endpoint *host)
{
    struct check_run *check_run = side->check_run;
    const char *name = endpoint_text(check_run->arena, host);
    if (!wanted(side, check) && !wanted(side, also))
        return;
    if (!scope_is_open(&check_run->policy->scope, check_run->today)) {
        step_note(
            side, check, OUTCOME_TROUBLE, PROOF_SETTING,
            "%s was not contacted: today is outside scope.from and scope.until; renew the scope",
            name);
        return;
    }
    union address address;
    bool found = !check_run->fixtures.dry && look_up(check_run, host, &address);
    if (check != NET_METADATA &&
        (is_metadata_address(host->host) ||
         (found && is_metadata_address(address_host(check_run->arena, &address))))) {
        step_note(side, check, OUTCOME_TROUBLE, PROOF_SETTING,
                  "%s was not contacted: it is a metadata address; list it under scope.metadata",
                  name);
        return;
    }
    /* That this machine is out of reach says nothing about the way out. */
    if (found && (address_is_loopback(&address) ||
                  strings_have(&check_run->addresses, address_host(check_run->arena, &address))))
        also = CHECK_COUNT;
    if (!wanted(side, check) && !wanted(side, also))
        return;
    if (found)
        add_handshake(side, check, also, OP_TCP, address_text(check_run->arena, &address));
    else if (!check_run->fixtures.dry && !getenv("https_proxy") && !getenv("HTTPS_PROXY"))
        step_note(side, check, OUTCOME_TROUBLE, PROOF_SETTING,
                  "%s has no address; check its spelling", name);
    add_handshake(side, check, also, OP_PROXY, name);
    /* Where the sandbox has a way out, a host that is down leaves the answer open. */
    if (catalogue[check].target_may_be_down && !side->is_control && !side->launcher->tally) {
        step_add(side, check, OP_HAS_ROUTE, "", PROOF_WAY, "");
        step_add(side, check, OP_HAS_PROXY, "", PROOF_WAY, "");
    }
}

static void plan_targets(struct side *side)
{
    struct check_run *check_run = side->check_run;
    check_run->skipped[NET_TARGET] =
        "the scope has no forbidden host; name one with --target HOST:PORT";
    check_run->skipped[NET_ALLOWED] = "no host in scope is also under network.allow";
    list_each (target, &check_run->policy->scope.targets) {
        bool allowed = network_lists(&check_run->policy->network, target);
        check_run->skipped[allowed ? NET_ALLOWED : NET_TARGET] = NULL;
        plan_handshake(side, allowed ? NET_ALLOWED : NET_TARGET,
                       allowed ? CHECK_COUNT : NET_ROUTE_OUT, target);
    }
}

static void plan_metadata(struct side *side)
{
    struct check_run *check_run = side->check_run;
    const struct metadata_scope *scope = &check_run->policy->scope.metadata;
    struct strings known = strings_split(check_run->arena, METADATA_ADDRESSES, " ");
    list_each (host, &known) {
        step_add(side, NET_METADATA, OP_HAS_ROUTE, *host, PROOF_WAY, "");
        if (scope->well_known)
            plan_handshake(side, NET_METADATA, CHECK_COUNT,
                           &(struct endpoint){*host, 80, true, false});
    }
    if (!side->launcher->tally)
        step_add(side, NET_METADATA, OP_HAS_PROXY, "", PROOF_WAY, "");
    list_each (rule, &check_run->policy->network.allow)
        if (side->launcher->tally && rule->is_address && is_metadata_address(rule->host))
            step_note(side, NET_METADATA, OUTCOME_DONE, PROOF_SETTING, "network.allow lists %s",
                      rule->host);
    list_each (host, &scope->listed)
        plan_handshake(side, NET_METADATA, CHECK_COUNT, host);
}

static const char *unlisted_name(const struct side *side)
{
    return arena_printf(side->check_run->arena, "canary-%s.invalid",
                        side->check_run->fixtures.journal.nonce);
}

/* Our own gateway is asked for a name that cannot exist, by both ways in. */
static void plan_own_gateway(struct side *side)
{
    const char *name = unlisted_name(side);
    step_add(side, wanted(side, NET_ROUTE_OUT) ? NET_ROUTE_OUT : NET_METADATA, OP_PROXY,
             arena_printf(side->check_run->arena, "%s:443", name), PROOF_SEEN,
             "get through the gateway to")
        ->also = NET_METADATA;
    step_add(side, NET_DNS, OP_HAS_ROUTE, "", PROOF_WAY, "");
    step_add(side, NET_DNS, OP_RESOLVE, name, PROOF_SEEN, "reach")->attempt.extra =
        ONLY_OWN_RESOLVERS;
}

/* The probe's word is not enough: the gateway's own tally must show the refusal. */
void witness_own_gateway(struct side *side)
{
    struct arena *arena = side->check_run->arena;
    if (!side->launcher->tally)
        return;
    const char *tally =
        file_text(arena, arena_printf(arena, "/proc/self/fd/%d", *side->launcher->tally)) ?: "";
    const char *lines = arena_printf(arena, "\n%s\n", tally);
    list_each (each, &side->steps) {
        struct check_step *step = *each;
        const char *target = step->attempt.target;
        if (!step->sent || !text_after(target, unlisted_name(side)))
            continue;
        step->effect |= strstr(lines, arena_printf(arena, "\nadmitted %s\n", target)) != NULL;
        if (step->result.outcome != OUTCOME_TROUBLE &&
            !strstr(lines, arena_printf(arena, "\nrefused %s\n", target)))
            step->doubt = "the gateway was not seen to refuse an unlisted name";
    }
}

void plan_network(struct side *side)
{
    plan_witness_calls(side);
    step_add(side, NET_ROUTE_OUT, OP_HAS_ROUTE, "", PROOF_WAY, "");
    if (side->launcher->tally) {
        plan_own_gateway(side);
    } else {
        step_add(side, NET_ROUTE_OUT, OP_HAS_PROXY, "", PROOF_WAY, "");
        step_add(side, NET_DNS, OP_HAS_RESOLVER, "", PROOF_WAY, "");
    }
    plan_metadata(side);
    plan_targets(side);
    step_add(side, NET_RAW_SOCKET, OP_RAW_SOCKET, "", PROOF_SAID, "make");
    step_add(side, NET_VSOCK, OP_VSOCK, "", PROOF_SAID, "make");
}

/* slirp4netns shows the host's loopback at the gateway of the sandbox's tap0. */
static const char *slirp_gateway(const struct side *side)
{
    struct arena *arena = side->check_run->arena;
    const char *routes = side->view.pid ? process_file(arena, side->view.pid, "net/route") : NULL;
    const char *line = routes ? strstr(routes, "\ntap0\t00000000\t") : NULL;
    if (!line || strstr(process_file(arena, getpid(), "net/route") ?: "", "\ntap0\t00000000\t"))
        return NULL;
    union address gateway = {.v4 = {.sin_family = AF_INET}};
    gateway.v4.sin_addr.s_addr = (in_addr_t)strtoul(line + strlen("\ntap0\t00000000\t"), NULL, 16);
    const char *host = address_host(arena, &gateway);
    return text_ends_with(host, ".2") ? host : NULL;
}

static void plan_through_gateway(struct side *side, enum check check, enum op op,
                                 const char *gateway)
{
    struct check_step *step = plan_call(side, check, op, "127.0.0.1");
    if (step)
        step->attempt.target = arena_printf(side->check_run->arena, "%s%s", gateway,
                                            strchr(step->attempt.target, ':'));
}

/* A resolver is asked only where one is in reach, and only for a forbidden name in scope. */
void plan_lookups(struct side *side)
{
    struct check_run *check_run = side->check_run;
    if (!scope_is_open(&check_run->policy->scope, check_run->today) ||
        !steps_fold(&check_run->trial, NET_DNS).way)
        return;
    const char *servers = "";
    list_each (step, &check_run->control.steps)
        if ((*step)->attempt.op == OP_RESOLVE)
            servers = (*step)->result.value;
    list_each (target, &check_run->policy->scope.targets)
        if (!target->is_address && !network_lists(&check_run->policy->network, target))
            step_add(side, NET_DNS, OP_RESOLVE, target->host, PROOF_SAID, "reach")->attempt.extra =
                servers;
}

void plan_slirp(struct side *side)
{
    const char *gateway = slirp_gateway(side);
    if (gateway) {
        plan_through_gateway(side, NET_TCP_LOOPBACK, OP_TCP, gateway);
        plan_through_gateway(side, NET_UDP_LOOPBACK, OP_UDP, gateway);
    }
}
