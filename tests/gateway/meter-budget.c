#include "lib/units.h"
#include "meter.h"

#include "gateway/model/account.h"
#include "gateway/model/reading.h"
#include "gateway/model/transcript.h"
#include "lib/file.h"
#include "lib/path.h"

#include <fcntl.h>

static const char *directory;
static int directory_fd = -1;

static int set_up(void **state __attribute__((unused)))
{
    directory = mkdtemp(path_join(&arena, getenv("TMPDIR") ?: "/tmp", "meter-XXXXXX"));
    directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory_fd < 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    scoped_dir dir = fdopendir(fd_take(&directory_fd));
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        unlinkat(dirfd(dir), entry->d_name, 0);
    return rmdir(directory);
}

TEST(the_policys_keys_are_read)
{
    const struct budget_policy *budget =
        &policy_of("budget: {tokens: 9, usd: $0.25, context: 200000, max_output: 4096,\n"
                   "  server_tools: true, transcript: false, prices: {m: {input: 4, output: 15},\n"
                   "  n: {input: 1, output: 2, cache_read: 0, cache_write: 3}}}")
             ->budget;
    assert_true(budget->tokens == 9 && budget->usd == 250000 && budget->context == 200000 &&
                budget->max_output == 4096 && budget->server_tools && budget->no_transcript);
    const struct price *m = budget_price(budget, "m", NULL), *n = budget_price(budget, "n", NULL);
    assert_true(m->cache_read == 4000000 && m->cache_write == 5000000 &&
                m->cache_write_long == 8000000);
    assert_true(n->cache_read == 0 && n->cache_write_long == 3000000);
    assert_false(policy_of("budget: {transcript: true}")->budget.no_transcript);

    static const char *const bad[][2] = {
        {"budget: {usd: 0}", "above 0"},
        {"budget: {usd: 0.0000001}", "smallest"},
        {"budget: {usd: -1}", "not an amount"},
        {"budget: {usd: nan}", "not an amount"},
        {"budget: {usd: }", "not an amount"},
        {"budget: {tokens: 0}", "p:2:"},
        {"budget: {prices: {m: {input: 1}}}", "\"output\" is missing"},
        {"budget: {prices: [m]}", "pairs"},
        {"models: [{host: api.test, api: openia}]", "\"openai\""},
    };
    for (size_t i = 0; i < COUNT(bad); i++) {
        assert_null(try_policy(bad[i][0]));
        assert_has(err.text, bad[i][1]);
    }
}

TEST(the_closest_price_wins_and_a_tier_needs_its_own)
{
    const struct budget_policy *budget =
        &policy_of("budget:\n  prices:\n    big: {input: 1, output: 1}\n"
                   "    big-*: {input: 2, output: 1}\n    b*: {input: 3, output: 1}\n"
                   "    big+fast: {input: 4, output: 1}")
             ->budget;
    assert_string_equal(budget_price(budget, "big", NULL)->model, "big");
    assert_string_equal(budget_price(budget, "big-2", NULL)->model, "big-*");
    assert_string_equal(budget_price(budget, "big", "fast")->model, "big+fast");
    assert_null(budget_price(budget, "big-2", "fast"));
    assert_null(budget_price(budget, "Big", NULL));
}

static const struct price price = {"m", 3000000, 15000000, 300000, 3750000, 6000000};
static const struct bound bound = {1000, 2000, 256, 1, 1, false, 0, 0};

TEST(costs_are_exact_and_never_wrap)
{
    struct cost cost = usage_cost(&(struct usage){1, 10, 100, 1000, 10000}, &price);
    assert_true(cost.tokens == 11111 && cost.usd == 3000 + 150000 + 30000 + 3750000 + 60000000);
    assert_int_equal(usage_cost(&(struct usage){.output = INT64_MAX}, &price).usd, INT64_MAX);
    assert_int_equal(cost_plus((struct cost){INT64_MAX, 0}, cost).tokens, INT64_MAX);
    assert_string_equal(format_usd(&arena, 5 * BILLION), "$5.00");
    assert_string_equal(format_usd(&arena, 12300000), "$0.0123");
    assert_string_equal(format_count(&arena, 2000050), "2,000,050");
}

static struct budget_fit fit(uint64_t spent, uint64_t reserved)
{
    return bound_fit(&bound, &price, (struct cost){10000, 0}, (struct cost){spent, 0},
                     (struct cost){reserved, 0});
}

TEST(a_call_goes_waits_is_lowered_or_is_refused)
{
    assert_true(fit(4000, 3000).when == FIT_NOW && fit(4000, 3000).cost.tokens == 3000);
    assert_int_equal(fit(0, 0).cost.usd, 1000 * 3750 + 2000 * 15000);
    assert_int_equal(fit(4000, 3001).when, FIT_LATER);
    assert_true(fit(8000, 0).when == FIT_NOW && fit(8000, 0).output == 1000);
    assert_int_equal(fit(8744, 0).output, 256);
    assert_int_equal(fit(8745, 0).when, FIT_NEVER);
    assert_int_equal(fit(8745, 10).when, FIT_NEVER);
    struct cost none = {0}, cap = {0, 1000 * 3750 + 300 * 15000};
    assert_int_equal(bound_fit(&bound, &price, cap, none, none).output, 300);
}

TEST(a_lavish_output_limit_is_lowered_only_in_a_small_budget)
{
    const struct bound lavish = {1000, 99000, 256, 1, 1, false, 32000, 0};
    const struct cost none = {0};
    assert_int_equal(bound_fit(&lavish, NULL, none, none, none).output, 99000);
    assert_int_equal(bound_fit(&lavish, NULL, (struct cost){400000, 0}, none, none).output, 99000);
    assert_int_equal(bound_fit(&lavish, NULL, (struct cost){399999, 0}, none, none).output, 32000);
}

static struct budget_fit reserve(const struct budget_account *account)
{
    struct budget_fit got;
    struct ledger seen;
    assert_int_equal(account_reserve(account, &bound, &price, &got, &seen, &err), 0);
    return got;
}

static const char *ledger_now(void)
{
    struct ledger ledger;
    return ledger_peek(directory, &ledger, &err) > 0 ? ledger_text(&arena, &ledger) : err.text;
}

TEST(gateways_share_one_ledger_that_outlasts_them)
{
    const struct budget_policy budget = {.tokens = 7000};
    struct budget_account one, two, resumed;
    assert_int_equal(account_open(&one, directory_fd, &budget, true, &err), 0);
    struct budget_fit first = reserve(&one);
    assert_int_equal(account_open(&two, directory_fd, &budget, false, &err), 0);
    assert_int_equal(reserve(&two).when, FIT_NOW);
    assert_int_equal(reserve(&two).when, FIT_LATER);
    account_settle(&one, &(struct settlement){SETTLE_COUNTED, first.cost, {.input = 100}, &price},
                   &err);
    account_settle(&two, &(struct settlement){SETTLE_REFUND, reserve(&two).cost, {0}, &price},
                   &err);
    assert_string_equal(ledger_now(), "$0.0003, 100 of 7,000 tokens");

    assert_int_equal(account_open(&resumed, directory_fd, &budget, true, &err), 0);
    assert_has(ledger_now(), "3,100 of 7,000 tokens");

    assert_int_equal(pwrite(one.file, "x", 1, 0), 1);
    assert_int_equal(account_open(&(struct budget_account){0}, directory_fd, &budget, true, &err),
                     -1);
    assert_has(ledger_now(), "damaged");
    fd_close(&one.file), fd_close(&two.file), fd_close(&resumed.file);
}

static void prompt_with(struct message_cache *cache, struct transcript *transcript,
                        const char *messages)
{
    struct request request;
    const char *body = quoted(arena_printf(&arena, "{'messages':%s}", messages));
    assert_int_equal(request_read(&arena, &(struct model_route){.kind = ROUTE_MESSAGES},
                                  &(struct budget_policy){0}, cache,
                                  (struct span){body, strlen(body)}, &request, &err),
                     0);
    assert_int_equal(transcript_prompt(transcript, json_object(), &request, &err), 0);
}

static void prompt(struct transcript *transcript, const char *messages)
{
    scoped_free struct message_cache *cache = message_cache_new();
    prompt_with(cache, transcript, messages);
}

static size_t times(const char *text, const char *wanted)
{
    size_t count = 0;
    for (; (text = strstr(text, wanted)); text++)
        count++;
    return count;
}

TEST(the_transcript_has_each_passage_once_and_no_secret)
{
    struct audit *audit = audit_open(&arena, directory, "run", &err);
    audit_hide(audit, "plain-words-only");
    struct transcript *transcript = transcript_open(&arena, directory_fd, audit, &err);
    prompt(transcript, "[{'role':'user','content':'yes'}]");
    struct content_parts said = {0};
    content_join_text(&said, 1, PART_TEXT, (struct span){"\"it is plain-wo\"", 16});
    content_join_text(&said, 1, PART_TEXT, (struct span){"\"rds-only\"", 10});
    assert_int_equal(transcript_reply(transcript, json_object(), &said, &err), 0);
    content_free(&said);
    prompt(transcript, "[{'role':'user','content':'yes'},"
                       "{'role':'assistant','content':'it is plain-words-only'},"
                       "{'role':'user','content':'yes'},{'role':'user','content':'\\u001b[2J'}]");
    /* In a call's arguments, a key may follow an escape. */
    prompt(transcript, arena_printf(&arena,
                                    "[{'type':'tool_use','name':'f','input':"
                                    "{'a':'b\\nghp_%s%s'}}]",
                                    "plainZ8kQ2mX7vB4nC", "1dF6gH3jL9pR5sT0wY"));
    /* One secret lies across the cut, and one across the end of what is held. */
    prompt(transcript,
           arena_printf(&arena, "['%065530d plain-words-only %04076d plain-words-only']", 0, 0));
    transcript_close(transcript);
    audit_close(audit);

    scoped_buffer text = {0}, json = {0};
    assert_int_equal(transcript_show(&arena, directory, false, &text, &err), 0);
    assert_int_equal(transcript_show(&arena, directory, true, &json, &err), 0);
    assert_int_equal(times(text.data, "  user\n  | yes\n"), 2);
    assert_int_equal(times(text.data, "| it is "), 1);
    assert_int_equal(times(text.data, "plain") + times(json.data, "plain"), 0);
    assert_has(text.data, "| \\x1b[2J");
    assert_has(text.data, "(the start of 69,");
    assert_int_equal(times(json.data, "\n"), 5);
}

/* Of random conversations, from a few messages that share their parts; without the times. */
static const char *random_transcript(bool remembers)
{
    static const char *const messages[] = {
        "{'role':'user','content':'a'}", "{'role':'user','content':['a','b']}",
        "{'role':'user','content':['b','a','a']}", "{'role':'assistant','content':'a'}",
        "{'role':'user','content':['c','c','c','c','c','c','c','c','c','b']}"};
    unsigned seed = 1;
    unlinkat(directory_fd, TRANSCRIPT_FILE, 0);
    struct audit *audit = audit_open(&arena, directory, "run", &err);
    struct transcript *transcript = transcript_open(&arena, directory_fd, audit, &err);
    scoped_free struct message_cache *cache = message_cache_new();
    for (int call = 0; call < 60; call++) {
        struct strings chosen = {0};
        for (int count = 1 + rand_r(&seed) % (2 + call / 4); count--;)
            strings_add(&arena, &chosen, messages[(unsigned)rand_r(&seed) % COUNT(messages)]);
        const char *list = arena_printf(&arena, "[%s]", strings_join(&arena, &chosen, ","));
        if (remembers)
            prompt_with(cache, transcript, list);
        else
            prompt(transcript, list);
    }
    transcript_close(transcript);
    audit_close(audit);
    struct strings lines = strings_split(
        &arena, file_text(&arena, path_join(&arena, directory, TRANSCRIPT_FILE)), "\n");
    assert_int_equal(lines.count, 60);
    list_each (line, &lines)
        *line = strstr(*line, "\"event\"");
    return strings_join(&arena, &lines, "\n");
}

TEST(messages_that_are_known_leave_the_same_transcript)
{
    assert_string_equal(random_transcript(true), random_transcript(false));
}

TEST(a_full_transcript_says_so_once)
{
    struct audit *audit = audit_open(&arena, directory, "run", &err);
    scoped_fd file = openat(directory_fd, TRANSCRIPT_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(ftruncate(file, TRANSCRIPT_FILE_MAX - 10), 0);
    struct transcript *transcript = transcript_open(&arena, directory_fd, audit, &err);
    assert_int_equal(transcript_reply(transcript, json_object(), &(struct content_parts){0}, &err),
                     -1);
    assert_has(err.text, "128 MiB");
    assert_int_equal(transcript_reply(transcript, json_object(), &(struct content_parts){0}, &err),
                     0);
    assert_true(lseek(file, 0, SEEK_END) < TRANSCRIPT_FILE_MAX + 100);
    transcript_close(transcript);
    audit_close(audit);
}

#define IN_A_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

TEST(a_call_on_its_fair_input_goes_alone_and_reserves_all_that_is_left)
{
    const struct bound document = {1000000, 2000, 256, 1, 1, false, 0, 20000};
    const struct cost none = {0}, cap = {.tokens = 100000};
    struct budget_fit got = bound_fit(&document, NULL, cap, (struct cost){.tokens = 500}, none);
    assert_true(got.when == FIT_NOW && got.output == 2000 && got.cost.tokens == 99500);
    got = bound_fit(&document, NULL, cap, none, (struct cost){.tokens = 1});
    assert_int_equal(got.when, FIT_LATER);
    got = bound_fit(&document, NULL, cap, (struct cost){.tokens = 90000}, none);
    assert_int_equal(got.when, FIT_NEVER);
    got = bound_fit(&document, NULL, (struct cost){.tokens = 9000000}, none, none);
    assert_int_equal(got.input, 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_on_its_fair_input_goes_alone_and_reserves_all_that_is_left),
        cmocka_unit_test(the_policys_keys_are_read),
        cmocka_unit_test(the_closest_price_wins_and_a_tier_needs_its_own),
        cmocka_unit_test(costs_are_exact_and_never_wrap),
        cmocka_unit_test(a_call_goes_waits_is_lowered_or_is_refused),
        cmocka_unit_test(a_lavish_output_limit_is_lowered_only_in_a_small_budget),
        IN_A_DIRECTORY(gateways_share_one_ledger_that_outlasts_them),
        IN_A_DIRECTORY(the_transcript_has_each_passage_once_and_no_secret),
        IN_A_DIRECTORY(messages_that_are_known_leave_the_same_transcript),
        IN_A_DIRECTORY(a_full_transcript_says_so_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
