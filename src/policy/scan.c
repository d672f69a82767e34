#include "policy/scan.h"

int read_scan(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"domains", read_texts, offsetof(struct scan_policy, domains), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}
