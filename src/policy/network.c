#include "policy/network.h"

int read_network(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"allow", read_host_rules, offsetof(struct network_policy, allow), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}
