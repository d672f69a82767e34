/* The gateway process: one thread and one event loop, which nothing may block. */
#pragma once

#include "audit/audit.h"
#include "policy/decide.h"

#include <event2/event.h>

struct gateway {
    struct arena *arena; /* lasts as long as the process */
    struct event_base *loop;
    const struct policy *policy; /* for an MCP server's gateway, with that server's grants */
    const char *server;          /* that server's name, or NULL */
    const char *run;
    int folder; /* the run's: the one place where the gateway may write, once confined */
    const char *folder_path;
    struct audit *audit;

    int supervisor;
    int tally; /* during the gate, decisions go here and not to the log; then -1 */

    struct keeper *keeper;
    struct admission *admission;
    struct broker *broker;
    struct firewall *firewall;
    struct sessions *sessions;
    struct tls *tls;
    struct metering *metering;
    struct mcp_relay *mcp;
};

/* A line for the user to see when the run ends. */
void gateway_notice(struct gateway *gateway, const char *format, ...) PRINTF_LIKE(2);
