/* Which names a tool would obey. No list of exact names stays complete, so most rules here describe
 * a way of naming: all the spellings of one tool's settings, or a convention that many tools share.
 * Names are compared in lower case, since some file systems ignore it. */
#include "workspace/risk.h"

#include "lib/text.h"
#include "policy/agents.h"
#include "policy/policy.h"

#include <ctype.h>
#include <fnmatch.h>

#define EDITOR "editor tasks or settings"
#define AGENT "agent settings"
#define INSTRUCTIONS "instructions for agents"
#define SETTINGS_ENDINGS ".json .jsonc .json5 .yaml .yml .toml .ini .conf .cfg"
#define SCRIPT_ENDINGS ".js .cjs .mjs .ts .cts .mts .py .rb .lua .el .vim .sh .bash .zsh .fish .exs"

static const struct name_class {
    const char *reason;
    /* A tool's name stands for .TOOL, .TOOLrc and .TOOL.ANY, for TOOL.config.ANY, and for the same
     * without the dot under .config. */
    const char *tools;
    const char *bare_tools; /* these also stand for TOOL.toml, TOOL-local.yml and the like */
    const char *globs;      /* of one part of a path, or of two */
    bool spares_packages;   /* it means nothing inside an installed package */
} classes[] = {
    {RISK_GIT_HOOK, .tools = "husky overcommit lintstaged lint-staged commitlint simple-git-hooks",
     .bare_tools = "lefthook pre-commit prek captainhook grumphp rusty-hook cargo-husky",
     .globs = ".git/hooks .*hooks .*hooks.* .*-hooks-* git-hooks githooks git_hooks hk.pkl "
              "hk.*.pkl simple-git-hooks.*"},
    {RISK_GIT_CONFIG, .globs = ".git/config .git/config.worktree .git/info .gitconfig* *.gitconfig "
                               ".gitmodules .lfsconfig"},
    {"version control settings", .globs = ".hg .sl .jj .svn .bzr"},
    {EDITOR,
     .tools = "vscode idea zed fleet helix devcontainer ex vim lvim nvim lazy dir-locals "
              "neoconf theia vs nova kak emacs",
     .globs = ".run *.code-workspace *.sublime-project *.sublime-workspace *.ipr *.iws "
              ".kateproject* .clangd coc-settings.json rust-analyzer.toml .luarc.json* "
              ".externaltoolbuilders"},
    {RISK_MCP, .globs = "mcp.json* .mcp.* mcp[-_]config.json mcp[-_]settings.json *.mcp.json"},
    {RISK_ENVIRONMENT, .tools = "direnv rtx asdf sdkman proto flox devenv pixi hermit autoenv",
     .bare_tools = "mise devbox",
     .globs = ".envrc* .env.leave mise-tasks mise/config*.toml mise/conf.d mise/tasks devenv.nix "
              "devenv.*.nix devenv.yaml"},
    {"a start-up file", .globs = ".bashrc .bash_* .profile .zshrc .zprofile .zshenv .zlogin "
                                 ".gdbinit .lldbinit .ripgreprc .rprofile .renviron .pdbrc .irbrc "
                                 ".pryrc .ghci .ocamlinit sitecustomize.py usercustomize.py"},
    {"Stockade's policy", .globs = POLICY_FILE_NAME " stockade.attestations.json"},
    {INSTRUCTIONS, .spares_packages = true,
     .globs = ".*rules .*rules-* *.mdc *-instructions.md *.instructions.md *.prompt.md *.agent.md "
              "*.chatmode.md .*hints"},
    {AGENT, .spares_packages = true,
     .tools = "aider cline junie trae augment goose crush qwen factory amp kilocode openhands "
              "copilot agent roomodes aiassistant",
     .globs = "crush.json .*/hooks .*/hooks.json .*/rules .*/skills .*/agents .*/commands "
              ".*/instructions .*/prompts .*/settings.json .*/settings.*.json .github/copilot*"},
    {"version manager settings", .spares_packages = true, .tools = "nvm rvm fvm swiftly rbenv",
     .globs = ".*-version .*-versions .*-gemset .prototools .bazelversion .bazeliskrc "
              "rust-toolchain rust-toolchain.toml gradle-wrapper.* global.json"},
    {"package manager settings", .spares_packages = true,
     .tools = "npm yarn pnpm pnpmfile pnp bower cargo bundle gem mvn conda mamba pip pypi bazel "
              "corepack",
     .bare_tools = "bunfig uv pip poetry pdm",
     .globs = "pnpm-workspace.yaml pnpmfile.* nuget.config .pydistutils.cfg"},
    {"code that an editor's plug-ins load", .spares_packages = true,
     .globs = "eslint.config.* prettier.config.* stylelint.config.*"},
};

static bool matches_any(const char *name, const char *globs)
{
    char glob[64];
    for (size_t length; globs && *globs; globs += length + (globs[length] == ' ')) {
        length = strcspn(globs, " ");
        if (*globs != '*' && *globs != *name)
            continue;
        memcpy(glob, globs, length);
        glob[length] = '\0';
        if (fnmatch(glob, name, FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

static bool ends_in_any(const char *name, const char *endings)
{
    const char *ending = strrchr(name, '.');
    return ending && ending != name && text_among(ending, endings);
}

/* What follows the name of one of the tools, and any "rc", at the start of `name`; or NULL. */
static const char *after_tool(const char *name, const char *tools)
{
    for (size_t length; tools && *tools; tools += length + (tools[length] == ' ')) {
        length = strcspn(tools, " ");
        if (strncmp(name, tools, length) != 0)
            continue;
        const char *rest = text_after(name + length, "rc") ?: name + length;
        if (!*rest || strchr(".-_", *rest))
            return rest;
    }
    return NULL;
}

static bool names_tool(const struct name_class *class, const char *parent, const char *name)
{
    const char *bare = after_tool(name + (*name == '.'), class->bare_tools);
    const char *rest = bare ?: after_tool(name + (*name == '.'), class->tools);
    if (!rest || strstr(rest, "history") || strstr(rest, "cache") || strstr(rest, "store"))
        return false;
    if (text_equal(parent, "workflows")) /* those run elsewhere */
        return false;
    if (*name == '.' || text_equal(parent, ".config") || text_after(rest, ".config."))
        return true;
    return bare && ends_in_any(name, SETTINGS_ENDINGS);
}

/* AGENTS.md, CLAUDE.local.md and so on. Below the top, docs/agents.md is only a page. */
static bool is_instructions(const char *lower, const char *as_written, bool at_top)
{
    const char *rest = after_tool(lower, "agents agent claude gemini qwen codex crush warp skill");
    return rest && *rest == '.' && text_ends_with(lower, ".md") &&
           (at_top || isupper((unsigned char)as_written[1]));
}

struct name_part {
    const char *parent, *name; /* in lower case */
    const char *as_written;
    bool in_package;
};

static const char *risk_of_part(struct arena *arena, const struct name_part *part)
{
    const char *pair = tree_join(arena, part->parent, part->name);
    if (agents_have_file(AGENT_SETTINGS_NAMES, part->name) ||
        agents_have_file(AGENT_SETTINGS_NAMES, pair))
        return AGENT;
    for (const struct name_class *class = classes; class < classes + COUNT(classes); class ++) {
        if (part->in_package && class->spares_packages)
            continue;
        if (matches_any(part->name, class->globs) || matches_any(pair, class->globs) ||
            names_tool(class, part->parent, part->name))
            return class->reason;
    }
    if (part->in_package)
        return NULL;
    if (is_instructions(part->name, part->as_written, !*part->parent))
        return INSTRUCTIONS;
    if (*part->name == '.' && ends_in_any(part->name, SCRIPT_ENDINGS))
        return "code that a tool loads";
    return NULL;
}

/* Agents keep whole checkouts in .TOOL/worktrees/NAME, and their files are ordinary ones. */
static bool starts_worktree(const struct strings *parts, size_t at)
{
    return at + 1 < parts->count && text_equal(parts->items[at + 1], "worktrees") &&
           agents_have_file(AGENT_SETTINGS_NAMES, parts->items[at]);
}

static const char *risk_of_parts(const char *path, bool only_last)
{
    scoped_arena scratch = {0};
    char *lower = text_lower(arena_strdup(&scratch, path));
    struct strings parts = strings_split(&scratch, lower, "/");
    struct strings as_written = strings_split(&scratch, path, "/");
    struct name_part part = {.parent = ""};
    bool in_git = false;
    for (size_t i = 0; i < parts.count; i++) {
        if (!in_git && starts_worktree(&parts, i)) {
            i += 2;
            part.parent = "";
            continue;
        }
        part.name = parts.items[i];
        part.as_written = as_written.items[i];
        const char *reason =
            only_last && i + 1 < parts.count ? NULL : risk_of_part(&scratch, &part);
        if (reason)
            return reason;
        in_git |= text_equal(part.name, ".git");
        part.in_package |= text_among(part.name, "node_modules site-packages");
        part.parent = in_git ? ".git" : part.name;
    }
    return in_git ? "part of a git repository" : NULL;
}

const char *risk_of_name(const char *path)
{
    return risk_of_parts(path, false);
}

const char *risk_of_name_among(struct arena *arena, struct map *directories, const char *path)
{
    scoped_arena scratch = {0};
    const char *directory = tree_parent(&scratch, path);
    const char *known = map_get(directories, directory);
    if (!known) {
        known = risk_of_name(directory) ?: "";
        map_set(arena, directories, arena_strdup(arena, directory), known);
    }
    return risk_of_parts(path, !*known);
}
