#include "assess/setup/questions.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/project_file.h"
#include "lib/text.h"
#include "lib/units.h"
#include "policy/tier.h"

enum { REVIEW_DAYS = 180 };

static const char *suggest_agent(const struct interview *interview,
                                 const struct setup_question *question)
{
    return interview->survey.agents.count ? *interview->survey.agents.items : question->usual;
}

static const char *suggest_owner(const struct interview *interview,
                                 const struct setup_question *question)
{
    (void)question;
    return interview->draft.record.owner ?: survey_user(interview->draft.arena);
}

static const char *suggest_calls(const struct interview *interview,
                                 const struct setup_question *question)
{
    (void)question;
    unsigned so_far = 0;
    list_each (answer, &interview->draft.worksheet.answers)
        if (answer->term->topic == TOPIC_CHANGES && answer->term->tier > so_far)
            so_far = answer->term->tier;
    if (so_far < TIER_RULES)
        return so_far ? "tests" : "none";
    return imports_have_servers(&interview->imports, interview->draft.root) ? "tests, shell, mcp"
                                                                            : "tests, shell";
}

static const char *suggest_hosts(const struct interview *interview,
                                 const struct setup_question *question)
{
    struct arena *arena = interview->draft.arena;
    struct strings hosts = {0};
    if (tier_called_for(&interview->draft.worksheet) >= TIER_RULES)
        list_each (host, &interview->survey.hosts)
            if (!survey_needs_naming(host))
                strings_add(arena, &hosts, draft_host_text(arena, &host->endpoint));
    return hosts.count ? strings_join(arena, &hosts, ", ") : question->usual;
}

static const char *suggest_review(const struct interview *interview,
                                  const struct setup_question *question)
{
    (void)question;
    return format_date(interview->draft.arena, date_after(time(NULL), REVIEW_DAYS));
}

static int take_text(struct interview *interview, const struct setup_question *question,
                     const struct strings *words, struct error *err)
{
    (void)err;
    *(const char **)((char *)&interview->draft + question->offset) = *words->items;
    return 0;
}

static int take_agent(struct interview *interview, const struct setup_question *question,
                      const struct strings *words, struct error *err)
{
    (void)question, (void)err;
    interview->preset = NULL;
    for (const struct preset *preset = presets; preset->name; preset++)
        if (!strcasecmp(preset->name, *words->items) || !strcasecmp(preset->title, *words->items))
            interview->preset = preset;
    if (interview->preset)
        interview->draft.record.agent = interview->preset->name;
    else
        interview->draft.record.agent = text_equal(*words->items, "none") ? NULL : *words->items;
    return 0;
}

/* Each is a word, or `word: note`. */
static int take_terms(struct interview *interview, const struct setup_question *question,
                      const struct strings *words, struct error *err)
{
    struct arena *arena = interview->draft.arena;
    struct worksheet worksheet = interview->draft.worksheet;
    list_each (text, words) {
        char *note = arena_strdup(arena, *text);
        const char *word = strsep(&note, ":"), *advice;
        note = note ? note + strspn(note, " ") : NULL;
        const struct term *term = term_find(arena, question->topic, word, &advice);
        if (!term)
            return fail(err, "unknown answer \"%.64s\"; %s", word, advice);
        *list_push(arena, &worksheet.answers) =
            (struct answer_given){term, note && *note ? note : NULL};
    }
    interview->draft.worksheet = worksheet;
    return 0;
}

static int take_classes(struct interview *interview, const struct setup_question *question,
                        const struct strings *words, struct error *err)
{
    (void)err;
    list_each (answer, &interview->draft.worksheet.answers)
        if (text_equal(answer->term->word, question->after) && !answer->note)
            answer->note = *words->items;
    return 0;
}

static int take_paths(struct interview *interview, const struct setup_question *question,
                      const struct strings *words, struct error *err)
{
    (void)question;
    struct arena *arena = interview->draft.arena;
    struct strings paths = {0};
    list_each (word, words) {
        const char *in_home = text_equal(*word, "~") ? "" : text_after(*word, "~/");
        const char *path = in_home ? path_clean(arena, user_home(arena), in_home)
                                   : path_clean(arena, interview->draft.root, *word);
        if (access(path, F_OK) < 0)
            return fail_errno(err, "%s", path);
        strings_add(arena, &paths, path);
    }
    interview->paths = paths;
    return 0;
}

static int take_hosts(struct interview *interview, const struct setup_question *question,
                      const struct strings *words, struct error *err)
{
    (void)question;
    struct arena *arena = interview->draft.arena;
    struct draft_hosts hosts = {0};
    list_each (word, words) {
        struct draft_host host = {.why = "from the worksheet"};
        if (!url_endpoint(arena, *word, &host.endpoint) &&
            endpoint_parse(arena, *word, 443, true, &host.endpoint, err) < 0)
            return -1;
        if (host.endpoint.wildcard && !strchr(host.endpoint.host, '.'))
            return fail(err, "%s is too wide; list the hosts", *word);
        list_each (found, &interview->survey.hosts)
            if (!host.endpoint.wildcard && endpoint_covers(&found->endpoint, &host.endpoint))
                host = *found;
        draft_hosts_add(arena, &hosts, host);
    }
    interview->draft.hosts = hosts;
    return 0;
}

static int take_git_login(struct interview *interview, const struct setup_question *question,
                          const struct strings *words, struct error *err)
{
    (void)question;
    if (!text_among(*words->items, "yes y true no n false"))
        return fail(err, "answer yes or no");
    interview->git_login = text_among(*words->items, "yes y true");
    return 0;
}

static int take_budget(struct interview *interview, const struct setup_question *question,
                       const struct strings *words, struct error *err)
{
    (void)question;
    uint64_t tokens = strtoull(BUDGET_OF_A_DAY, NULL, 10);
    const char *usd = NULL;
    list_each (word, words) {
        char *end = NULL;
        if (**word == '$' && !(*word)[1 + strspn(*word + 1, "0123456789.")] &&
            strtod(*word + 1, &end) > 0 && !*end)
            usd = *word + 1;
        else if (!text_equal(*word, "tokens") && (!parse_count(*word, &tokens) || tokens < 1000))
            return fail(err,
                        "\"%.64s\" is not a budget; write 1000 tokens or more in digits alone, or "
                        "dollars as in $5",
                        *word);
    }
    interview->draft.tokens = tokens;
    interview->draft.usd = usd;
    return 0;
}

static int take_review(struct interview *interview, const struct setup_question *question,
                       const struct strings *words, struct error *err)
{
    (void)question;
    int date;
    if (!parse_date(*words->items, &date) || date < date_today())
        return fail(err, "\"%.64s\" is not a future date; write year-month-day", *words->items);
    interview->draft.record.review = date;
    return 0;
}

#define TEXT(field) .take = take_text, .offset = offsetof(struct policy_draft, field)
#define TERMS(which) .is_list = true, .take = take_terms, .topic = (which)

const struct setup_question questions[] = {
    {"agent", "The agent", "Which agent is it?", .suggest = suggest_agent, .take = take_agent,
     .usual = "none"},
    {"job", NULL, "What is its job?", TEXT(record.job), .usual = "Work on this project"},
    {"owner", NULL, "Who owns it?", .suggest = suggest_owner, TEXT(record.owner)},

    {"reads", "1 of 5: Reading", "What may it read?", TERMS(TOPIC_READS), .usual = "repository"},
    {"paths", NULL, "Which files or directories outside the project?", .after = "files",
     .is_list = true, .take = take_paths, .usual = "none"},
    {"classes", NULL, "Which classes of customer data?", .after = "customer-data",
     .take = take_classes, .usual = "not stated"},

    {"changes", "2 of 5: Changing", "What may it change?", TERMS(TOPIC_CHANGES), .usual = "code"},

    {"calls", "3 of 5: Calling", "What may it call?", TERMS(TOPIC_CALLS), .suggest = suggest_calls},

    {"sends", "4 of 5: Sending and spending", "What may leave this machine?", TERMS(TOPIC_SENDS),
     .usual = "prompts"},
    {"hosts", NULL, "Which hosts may it reach, besides its model's?", .is_list = true,
     .suggest = suggest_hosts, .take = take_hosts, .usual = "none"},
    {"git_login", NULL, "May it fetch with your git login, and push once you approve?",
     .take = take_git_login, .usual = "no"},
    {"budget", NULL, "What may one run spend, in tokens or dollars (such as $5)?", .is_list = true,
     .take = take_budget, .usual = BUDGET_OF_A_DAY},

    {"undo", "5 of 5: Going wrong", "How is a bad change undone?", TEXT(worksheet.undo),
     .usual = "stockade rollback"},
    {"rollback", NULL, "Who is responsible for that?", .suggest = suggest_owner,
     TEXT(record.rollback)},
    {"approver", NULL, "Who approves actions that affect other people?", .suggest = suggest_owner,
     TEXT(worksheet.approver)},
    {"kill_switch", NULL, "Who stops it?", .suggest = suggest_owner, TEXT(record.kill_switch)},
    {"evidence", NULL, "What evidence will you want?", TEXT(worksheet.evidence),
     .usual = "the audit log and the diff"},
    {"review", NULL, "When will you review this policy?", .suggest = suggest_review,
     .take = take_review},
    {0},
};

bool question_is_worth_asking(const struct interview *interview,
                              const struct setup_question *question, bool all)
{
    if (question->take == take_git_login)
        return interview->survey.remotes.count > 0;
    if (question->take == take_agent)
        return all || interview->survey.agents.count != 1;
    return all || question->heading || question->after;
}

bool question_offers_terms(const struct setup_question *question)
{
    return question->take == take_terms;
}

const char *question_default(const struct interview *interview,
                             const struct setup_question *question)
{
    return question->suggest ? question->suggest(interview, question) : question->usual;
}

static const char *trimmed(struct arena *arena, const char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

/* Commas part a list; so do spaces, but not in a path or a note. */
static void add_words(struct arena *arena, const struct setup_question *question, const char *text,
                      struct strings *words)
{
    struct strings parts = strings_split(arena, text, ",");
    list_each (part, &parts) {
        bool whole = question->take == take_paths || strstr(*part, ": ");
        struct strings some = strings_split(arena, trimmed(arena, *part), whole ? "" : " \t");
        list_each (word, &some)
            if (!text_equal(*word, "none"))
                strings_add(arena, words, *word);
    }
}

int question_answer(struct interview *interview, const struct setup_question *question,
                    const char *text, struct error *err)
{
    struct arena *arena = interview->draft.arena;
    struct strings words = {0};
    text = trimmed(arena, text);
    text = *text ? text : question_default(interview, question);
    if (question->is_list)
        add_words(arena, question, text, &words);
    else
        strings_add(arena, &words, text);
    return question->take(interview, question, &words, err);
}

static int skip_node(struct reader *reader, const struct node *node, void *field)
{
    (void)reader, (void)node, (void)field;
    return 0;
}

int answers_load(struct arena *arena, const char *file, struct node *answers, struct error *err)
{
    struct key keys[COUNT(questions)] = {0};
    struct reader reader = {.arena = arena, .file = file, .err = err};
    scoped_buffer text = {0};
    for (size_t i = 0; questions[i].key; i++)
        keys[i] = (struct key){questions[i].key, skip_node, 0, false};
    int result;
    if (!text_equal(file, "-"))
        result = project_file_read(NULL, file, YAML_BYTES_MAX, &text, err);
    else if ((result = file_read_fd(STDIN_FILENO, YAML_BYTES_MAX, &text)) < 0)
        error_set_errno(err, "the input");
    if (result < 0 && err->code != EFBIG)
        return fail_context(err, "cannot read the answers in %s", file);
    if (yaml_read(arena, file, &text, answers, err) < 0)
        return -1;
    if (answers->kind == NODE_EMPTY)
        return fail(err, "%s holds no answers; for the defaults, give --yes instead", file);
    return read_map(&reader, answers, keys, keys);
}

static int add_listed(struct reader *reader, const struct node *node, void *field)
{
    const char *text;
    bool noted = node->kind == NODE_MAP && node->children.count == 1;
    if (read_text(reader, noted ? node->children.items : node, &text) < 0)
        return -1;
    if (noted)
        text = arena_printf(reader->arena, "%s: %s", node->children.items->key->text, text);
    if (!text_equal(text, "none"))
        strings_add(reader->arena, field, text);
    return 0;
}

int question_answer_from(struct interview *interview, const struct setup_question *question,
                         const char *file, const struct node *node, struct error *err)
{
    struct reader reader = {.arena = interview->draft.arena, .file = file, .err = err};
    struct strings words = {0};
    struct error problem;
    const char *text = NULL;
    bool listed = question->is_list && node->kind != NODE_TEXT;
    if ((listed ? read_each(&reader, node, add_listed, &words) : read_text(&reader, node, &text)) <
        0)
        return -1;
    if ((listed ? question->take(interview, question, &words, &problem)
                : question_answer(interview, question, text, &problem)) < 0)
        return fail_at(&reader, node, "%s", problem.text);
    return 0;
}
