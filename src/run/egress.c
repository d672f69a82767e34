#include "run/egress.h"

int egress_start(struct arena *arena, const struct egress_request *request, struct egress *egress,
                 struct error *err)
{
    (void)arena;
    *egress = (struct egress){.channel = -1, .inside = -1, .tally = -1};
    return policy_needs_gateway(request->policy)
               ? fail(err, "there is no gateway to honour network.allow, tools or mcp")
               : 0;
}

int egress_begin(struct egress *egress, struct error *err)
{
    return egress->pid ? fail(err, "there is no gateway") : 0;
}

bool egress_hear(struct arena *arena, struct egress *egress, struct egress_news *news)
{
    (void)arena, (void)egress, (void)news;
    return false;
}

void egress_stop(struct arena *arena, struct egress *egress, struct strings *notices)
{
    (void)arena, (void)egress, (void)notices;
}
