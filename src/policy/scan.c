#include "policy/scan.h"

#include "policy/host.h"

#include <string.h>

int scan_domain_add(struct arena *arena, struct strings *domains, const char *text,
                    struct error *err)
{
    struct endpoint domain;
    if (endpoint_parse(arena, text + (*text == '.'), 443, true, &domain, err) < 0 ||
        domain.is_address || strchr(text, ':') || strlen(domain.host) < 3)
        return fail(err, "\"%.80s\" is not a domain; write a name alone, as in acme.example", text);
    strings_add_new(arena, domains, domain.host);
    return 0;
}

static int add_domain(struct reader *reader, const struct node *node, void *field)
{
    const char *text;
    struct error problem;
    if (read_text(reader, node, &text) < 0)
        return -1;
    if (scan_domain_add(reader->arena, field, text, &problem) < 0)
        return fail_at(reader, node, "%s", problem.text);
    return 0;
}

static int read_domains(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_domain, field);
}

int read_scan(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"domains", read_domains, offsetof(struct scan_policy, domains), false},
        {"exclude", read_texts, offsetof(struct scan_policy, exclude), false},
        {"baseline", read_path, offsetof(struct scan_policy, baseline), false},
        {"all", read_bool, offsetof(struct scan_policy, all), false},
        {"before_run", read_bool, offsetof(struct scan_policy, before_run), false},
        {0},
    };
    return read_map(reader, node, keys, field);
}
