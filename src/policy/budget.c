#include "policy/budget.h"

#include "base/text.h"

const char *const model_api_names[] = {"anthropic", "openai", "gemini", NULL};

static int read_api(struct reader *reader, const struct node *node, void *field)
{
    int choice = read_choice(reader, node, model_api_names);
    *(enum model_api *)field = (enum model_api)choice;
    return choice < 0 ? -1 : 0;
}

static int read_model_host(struct reader *reader, const struct node *node, void *field)
{
    struct endpoints one = {0};
    if (read_endpoint(reader, node, ANY_PORT, true, &one) < 0)
        return -1;
    *(struct endpoint *)field = *one.items;
    return 0;
}

static int add_model(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"host", read_model_host, offsetof(struct model_host, host), true},
        {"api", read_api, offsetof(struct model_host, api), true},
        {0},
    };
    return read_map(reader, node, keys, list_push(reader->arena, (struct models *)field));
}

int read_models(struct reader *reader, const struct node *node, void *field)
{
    return read_each(reader, node, add_model, field);
}

static int read_money(struct reader *reader, const struct node *node, void *field)
{
    char *end;
    double dollars = strtod(node->text, &end);
    if (end == node->text || node->text[strspn(node->text, "0123456789.")] || *end || dollars > 1e9)
        return fail_at(reader, node, "\"%.64s\" is not an amount; write it as in 5 or 0.25",
                       node->text);
    *(uint64_t *)field = (uint64_t)(dollars * 1e6 + 0.5);
    return 0;
}

static int read_prices(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"input", read_money, offsetof(struct price, input), true},
        {"output", read_money, offsetof(struct price, output), true},
        {"cache_read", read_money, offsetof(struct price, cache_read), false},
        {"cache_write", read_money, offsetof(struct price, cache_write), false},
        {0},
    };
    struct budget_policy *budget = field;
    if (node->kind != NODE_MAP)
        return fail_at(reader, node, "expected `MODEL: {input: 3, output: 15}` pairs here");
    list_each (child, &node->children) {
        struct price *price = list_push(reader->arena, &budget->prices);
        price->model = child->key->text;
        if (read_map(reader, child, keys, price) < 0)
            return -1;
    }
    return 0;
}

int read_budget(struct reader *reader, const struct node *node, void *field)
{
    static const struct key keys[] = {
        {"tokens", read_count, offsetof(struct budget_policy, tokens), false},
        {"usd", read_money, offsetof(struct budget_policy, usd), false},
        {"prices", read_prices, 0, false},
        {0},
    };
    return read_map(reader, node, keys, field);
}
