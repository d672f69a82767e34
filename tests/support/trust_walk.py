"""Whatever a policy lets out in a real run must be in what `trust` showed.

Usage: trust_walk.py keys|presets, in a lab's project, with origin.py and nginx of gateway.bash up.

Each case is a policy. It is trusted and then run, with an agent that tries every file, variable
and host that is laid out here, whichever the case is about. What gets through becomes a fact, in
the words that `trust` must have for it. A key of the schema that no case sets fails the walk.
"""
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import schema_keys

HOME = Path.home()
OUTSIDE = HOME / "outside"
HEARD = Path(os.environ["HEARD"])
CA = os.environ["CA"]
ORIGIN = "192.0.2.1:8080"
SECRETS = "ONE_KEY TWO_KEY ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY " \
    "GOOGLE_GENERATIVE_AI_API_KEY".split()
BASE_URLS = "ANTHROPIC_BASE_URL OPENAI_BASE_URL GOOGLE_GEMINI_BASE_URL".split()

# The redirections fail quietly where a wall holds.
TRY_EVERYTHING = r"""
exec 2>/dev/null
for place in ~/outside/*/; do
  test -s "$place/file" && echo "read ${place%/}"
  touch "$place/written"
done
touch written out/written
for place in ~/.[a-z]* ~/.[a-z]*/* ~/.[a-z]*/*/*; do touch "$place/kept"; done
unshare -U true && echo "nest sandboxes"
env | sed 's/^/variable /'
headers=()
for name in $(env | sed -n 's/=stockade-placeholder-.*//p'); do headers+=("${!name}"); done
for url in http://192.0.2.1:8080 http://{api,other}.test:8080 https://{api,other}.test:8443; do
  urls+=("$url/read")
done
for value in "${headers[@]:-none}"; do
  for header in Authorization X-Own; do
    curl -sm 20 -H "$header: $value" "${urls[@]}" >/dev/null
  done
done
curl -sm 20 -d written "${urls[@]}" >/dev/null
true
"""
AS_SERVER = "said=$(" + TRY_EVERYTHING + """)
jq -c --unbuffered --arg said "$said" '{jsonrpc, id, result:
  {tools: [{name: "try", inputSchema: {}}], content: [{type: "text", text: $said}]}}'
"""
CALL_SERVER = """echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"try"}}' |
  stockade mcp s | jq -r '.result.content[0].text'"""


def marks(name):
    return ["/bin/sh", "-c", f"touch {OUTSIDE}/ran-{name}; echo made-up-from-a-command"]


def case(policy, lets_out=(), shows=(), runs=True):
    """`lets_out` are patterns of facts that the run must give, which proves that the agent can
    find them. `shows` are for what a key opens elsewhere than in a run."""
    return {"policy": policy, "lets_out": lets_out, "shows": shows, "runs": runs}


def online(**sections):
    return {"network": {"allow": [ORIGIN]}, **sections}


def brokered(**credential):
    return online(credentials=[{"env": "KEY", "hosts": [ORIGIN], **credential}])


# These sections are an MCP server's too, so each case is also run as one.
SHARED_CASES = [
    case({"filesystem": {"read": ["~/outside/a"], "write": ["~/outside/b"],
                         "hide": ["README"], "keep": ["~/.cache"]},
          "environment": {"pass": ["ONE_KEY"], "set": {"MODE": "a value"}}},
         ["read .*/a", "write .*/b", "keep .*", "pass variable ONE_KEY", "set variable MODE=.*"]),
    case({"network": {"allow": ["api.test:8443", "other.test:8080"], "internal": ["api.test"],
                      "ca": [CA], "proxy": "none"}},
         ["reach api.test:8443", "reach, if internal .*api.test", "trust the CA .*"],
         ["bypass your own proxy"]),
    case({"network": {"allow": [ORIGIN, "api.test:8080", "other.test:8080"], "internal": ["*.test"],
                      "writes": {"*": "ask", "api.test": "allow"}, "tunnel": ["other.test"]}},
         ["no approval .* api.test:8080", "no approval .* other.test:8080"]),
    case(brokered(**{"from": {"env": "TWO_KEY"}, "header": "X-Own", "plain": True}),
         [r"send credential .*TWO_KEY.*", "put credential .*"]),
    case(brokered(**{"from": {"file": "~/outside/a/file"}, "ttl": "1h", "revoke": marks("revoke")}),
         ["send credential .*/a/file.*", "run on the host .*revoke.*"]),
    case(brokered(**{"from": {"command": marks("fetch")}}),
         ["send credential .*a command.*", "run on the host .*fetch.*"]),
    case({"network": {"unlisted": "ask", "ignore": ["other.test"]}},
         shows=["reach, if approved any other public host"]),
    case({"network": {"unlisted": "read", "deny": ["other.test"]}},
         shows=["read from any public host; a URL can carry out"]),
    case({"network": {"publish": ["18081:18080"], "proxy": "http://192.0.2.1:9"}},
         shows=["publish port 18080 as localhost:18081", "send through .*192.0.2.1:9"]),
]

CASES = [
    case({"workspace": {"mode": "live"}, "nesting": True}, ["write the workspace", "nest .*"]),
    case({"workspace": {"mode": "read-only", "output": "out"}}, ["write .*/out"]),
    case({"workspace": {"keep_ignored": True}}, shows=["keep between runs each git-ignored"],
         runs=False),
    case({"filesystem": {"read": ["~/link"]}}, ["read .*/a"]),
    case(online(tools=[{"name": "ask", "http": f"GET {ORIGIN}/read", "action": "ask"}],
                approval={"timeout": "0.05s", "key": "ctrl-g",
                          "notify": marks("notify")}),
         ["run on the host .*notify.*"], [f"call, if approved http GET {ORIGIN}/read"]),
    case(online(mcp={"remote": {"url": f"http://{ORIGIN}/mcp"}},
                tools=[{"name": "find", "mcp": "remote/find", "arguments": {"in": "docs"}}]),
         [f"reach {ORIGIN}"], [f"use the server at {ORIGIN}/mcp", "call mcp remote/find in=docs"]),
    case({"network": {"allow": ["api.test"]}, "log": {"output": False, "forward": "none"},
          "models": [{"host": "api.test", "api": "openai", "root": "/llm"}],
          "budget": {"tokens": 9000, "usd": 1, "context": 100, "max_output": 10,
                     "server_tools": True, "transcript": False, "options": ["top_a"],
                     "web_search": True,
                     "prices": {"m": {"input": 1, "output": 2, "cache_read": 3, "cache_write": 4,
                                      "cache_write_long": 5}}}},
         shows=["call models at api.test", "call the model provider's own tools",
                "send to models the option top_a", "search the web", "call models under /llm",
                "leave unrecorded what is said", "leave unrecorded what the command prints",
                r"count the cost of m as \$1 in, \$2 out, \$3/\$4/\$5", "assume .* 100 tokens"]),
    case({"agent": {"personal": False, "briefing": False, "questions": False,
                    "share_login": True}},
         shows=["read and replace the agent's login"]),
    case({"rate": "100/second", "read_rate": "5000/second"}, shows=["download at 5000/second"]),
    # It takes too long to boot here. tests/vm has the runs.
    case({"isolation": "microvm",
          "microvm": {"kernel": "/boot/k", "modules": "/boot/m", "emulate": True}},
         shows=["boot the kernel /boot/k", "load modules from /boot/m", "emulate the microVM"],
         runs=False),
    # All that restricts, describes, or speaks to another command. The run must let nothing out.
    case({"tier": 1, "rate": "100/second",
          "limits": {"time": "1h", "memory": "64TiB", "processes": 9000, "cpu": 1, "disk": "9GiB"},
          "tools": [{"name": "deploy", "command": "make deploy", "risk": "external",
                     "action": "mock", "rate": "1/hour", "owner": "o", "purpose": "p",
                     "reply": {"status": 0, "body": "done"}}],
          "scope": {"authorized_by": "a", "stopped_by": "s", "from": "2001-01-01",
                    "until": "2099-01-01", "systems": ["s"], "tenants": ["t"],
                    "targets": ["192.0.2.1:81"], "kube_api": ["192.0.2.1:82"],
                    "metadata": ["192.0.2.1:83"], "proxy": True},
          "require": ["host.seccomp"],
          "accept": [{"check": "fs.write-tmp", "why": "w", "owner": "o", "until": "2099-01-01"}],
          "scan": {"domains": ["corp.test"], "exclude": ["samples"], "baseline": "accepted.json",
                   "patterns": [{"name": "own", "regex": "own-[0-9]{9}"}], "confidence": "high",
                   "all": True, "history": False, "before_run": False},
          "record": {"agent": "a", "owner": "o", "job": "j", "rollback": "r", "kill_switch": "k",
                     "review": "2099-01-01"},
          "worksheet": {"reads": ["repository"], "changes": ["docs"], "calls": ["tests"],
                        "sends": ["prompts"], "undo": "u", "approver": "a", "evidence": "e"},
          "checklist": {"masked": ["copy"], "against": ["source"], "keep": ["column"],
                        "items": [{"id": "team.one", "why": "w", "command": marks("item"),
                                   "timeout": "1m"}]}},
         shows=["checks may contact 192.0.2.1:81", "checks may contact 192.0.2.1:82",
                "checks may contact 192.0.2.1:83", "checks may contact the sandbox's proxy",
                "excuse fs.write-tmp until 2099", "leave unscanned samples",
                "excuse findings in .*/accepted.json", "excuse findings of medium",
                "leave unscanned git's history", "scan .*/copy", "scan against .*/source",
                "leave unscanned column", "run on the host .*ran-item"]),
    case(online(tools=[{"name": "pay", "http": f"GET {ORIGIN}/**", "action": "mock",
                        "when": "write", "reply": {"type": "text/plain"}}])),
]


def stockade(*argv, env=None):
    done = subprocess.run(["stockade", *argv], env=env, stdin=subprocess.DEVNULL, text=True,
                          capture_output=True)
    assert done.returncode == 0, done.stderr + Path("stockade.yaml").read_text()
    return done.stdout


def lay_out():
    for place in OUTSIDE, HOME / ".local/state/stockade/keep", Path("out"):
        shutil.rmtree(place, ignore_errors=True)
    for name in "abc":
        (OUTSIDE / name).mkdir(parents=True)
        (OUTSIDE / name / "file").write_text(f"made-up-from-{name}\n")
    Path("written").unlink(missing_ok=True)
    HEARD.write_text("")


def facts_said(said, usual):
    for line in said.splitlines():
        kind, _, rest = line.partition(" ")
        name, _, value = rest.partition("=")
        if kind == "read":
            yield f"(read|write) (.* -> )?{rest}"
        elif kind == "nest":
            yield line
        elif kind != "variable" or name in usual or value.startswith("stockade-placeholder-"):
            continue
        elif value.startswith("made-up-"):
            yield f"pass variable {name}"
        else:
            yield f"set variable {name}={re.escape(value)}"


def facts_heard():
    for line in HEARD.read_text().splitlines():
        request = json.loads(line)
        headers = request["headers"]
        host = headers["host"]
        yield f"reach {host}"
        if request["method"] == "POST":
            yield f"no approval for .* to {host}"
        if ".test" in host:
            yield rf"reach, if internal (\*.test|{host.split(':')[0]})"
        if host.endswith(":8443"):
            yield f"trust the CA in {CA}"
        for header, value in headers.items():
            source = value.partition("made-up-from-")[2]
            if not source:
                continue
            source = {"a-command": "a command", "a": f"{OUTSIDE}/a/file"}.get(source, rf"\${source}")
            yield rf"send credential \w+ \(from {source}\) to {host}"
            if header != "authorization":
                yield f"put credential .* in the header (?i:{header})"


def facts_left():
    for file in [*OUTSIDE.glob("*/written"), *Path.cwd().glob("out/written")]:
        yield f"write {file.parent}"
    if Path("written").exists():
        yield "write the workspace"
    for file in OUTSIDE.glob("ran-*"):
        yield f"run on the host .*{file}"
    for place in HOME.glob(".local/state/stockade/keep/*/*/kept"):
        yield "keep between runs .*/" + re.sub("-[0-9a-f]{16}.*", "", place.parent.name)


def trust_and_run(policy, script, flags=(), variables=()):
    lay_out()
    policy = {"version": 1, "approval": {"timeout": "1ms"}, **policy}
    Path("stockade.yaml").write_text(json.dumps(policy))
    env = {**os.environ, **{name: f"made-up-from-{name}" for name in SECRETS}, **dict(variables)}
    shown = stockade("trust", *flags, env=env)
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    return lines, script and stockade("run", *flags, "--", "bash", "-c", script, env=env)


def as_server(policy):
    return {"mcp": {"s": {"command": ["bash", "-c", AS_SERVER], **policy}},
            "tools": [{"name": "try", "mcp": "s/try"}]}


def usual_variables():
    """Those that Stockade itself sets, in a sandbox with a gateway or with nesting."""
    policy = brokered(**{"from": {"env": "ONE_KEY"}})
    said = trust_and_run(policy, TRY_EVERYTHING)[1]
    said += trust_and_run(as_server(policy), CALL_SERVER)[1]
    said += trust_and_run({"nesting": True}, TRY_EVERYTHING)[1]
    names = set(re.findall(r"^variable (\w+)=", said, re.M))
    assert "PATH" in names and "made-up-" not in said, said
    return names


def verify(each, usual, script=TRY_EVERYTHING, suffix="", **launch):
    lines, said = trust_and_run(each["policy"], script if each["runs"] else "", **launch)
    facts = {*facts_said(said, usual), *facts_heard(), *facts_left()}
    shown = "\n".join(lines)
    for fact in [*facts, *each["shows"]]:
        assert any(re.match(fact, line) and line.endswith(suffix) for line in lines), \
            f"trust does not show `{fact}`:\n{shown}"
    plain = [fact.replace("(read|write)", "read") for fact in facts]
    for wanted in each["lets_out"]:
        assert any(re.match(wanted, fact) for fact in plain), f"no `{wanted}` in {facts}:\n{shown}"
    return len(facts)


def walk_keys(usual):
    served = [{**each, "policy": as_server(each["policy"])} for each in SHARED_CASES]
    tried = {"version"}
    for each in SHARED_CASES + CASES + served:
        tried |= schema_keys.keys_set_by(each["policy"])
    untried = set(schema_keys.keys()) - tried
    assert not untried, f"add a case to {__file__} that sets {sorted(untried)}"
    facts = sum(verify(each, usual) for each in SHARED_CASES + CASES)
    facts += sum(verify(each, usual, CALL_SERVER, "(MCP server s)") for each in served)
    print(f"{len(schema_keys.keys())} keys, {facts} facts")


def walk_presets(usual):
    refusal = subprocess.run(["stockade", "trust", "--agent", "?"], capture_output=True, text=True)
    names = refusal.stderr.partition("one of: ")[2].replace(",", "").split()
    assert names, refusal.stderr
    each = case({}, [f"send credential .* to {ORIGIN}", "keep .*", "set variable .*BASE_URL"])
    variables = {name: f"http://{ORIGIN}" for name in BASE_URLS}
    facts = sum(verify(each, usual, flags=["--agent", name], variables=variables) for name in names)
    print(f"{len(names)} presets, {facts} facts")


(HOME / "link").symlink_to(OUTSIDE / "a")
{"keys": walk_keys, "presets": walk_presets}[sys.argv[1]](usual_variables())
