/* The `models` and `budget` sections. */
#pragma once

#include "policy/host.h"

enum model_api { API_ANTHROPIC, API_OPENAI, API_GEMINI };

extern const char *const model_api_names[];

struct model_host {
    struct endpoint host;
    enum model_api api;
};

struct models LIST(struct model_host);

/* Millionths of a dollar for a million tokens. */
struct price {
    const char *model;
    uint64_t input, output, cache_read, cache_write;
};

struct budget_policy {
    uint64_t tokens; /* 0 for no cap */
    uint64_t usd;    /* millionths of a dollar; 0 for no cap */
    struct LIST(struct price) prices;
};

read_fn read_models, read_budget;
