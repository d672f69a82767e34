#!/usr/bin/env python3
"""Usage: scripts/lint_structure.py [SOURCE_DIRECTORY]

Holds src/ to the rules that no compiler checks: includes follow the layers, the probe and process 1
need only libc, a type's tag has one meaning, programs are started by lib/spawn.c, and a header
declares no function that only one file uses.
"""
import collections
import pathlib
import re
import subprocess
import sys

# What a directory may not reach, even through other headers, although it is in a lower layer.
KEPT_APART = {"sandbox/": ("report/", "verify/")}

# Static programs, built with musl, and the only directories that they may use besides their own.
LIBC_ONLY = {
    "verify/probe/": ("lib/", "policy/", "proto/"),
    "sandbox/pid1/": ("lib/", "proto/"),
}
BUILD_TOOLS = {"lib/make-filters.c"}

MAY_EXECUTE = {
    "lib/spawn.c": "is the spawner",
    "sandbox/sandbox.c": "becomes process 1, from a descriptor, inside new namespaces",
    "sandbox/pid1/main.c": "starts the command under its seccomp listener, with libc alone",
    "sandbox/pid1/shells.c": "starts a second shell in the same way",
    "sandbox/vm/relay.c": "starts QEMU from a static program",
    "gateway/mcp/inside/serve.c": "starts a server inside its sandbox",
    "verify/probe/upload.c": "replaces the probe with the uploaded witness",
    "cli/mcp.c": "replaces itself with the MCP client",
}

INCLUDE = re.compile(r'^\s*#\s*include\s+(["<])([^">]+)[">]', re.M)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)
DEFINITION = re.compile(r"\b(?:struct|enum|union)\s+(?!LIST\b)(\w+)\s*(?:\{|LIST\()")
PROTOTYPE = re.compile(r"^(?!static|typedef)[a-z][\w *]*[ *](\w+)\((?!\*)[^{;]*;", re.M)
EXECUTION = re.compile(r"(?<![\w.>])(posix_spawnp?|f?exec(?:l[pe]?|v[pe]?|vpe|veat)|popen|system)\s*\("
                       r"|syscall\(\s*(SYS_execve(?:at)?)\b")


def line_of(match):
    return match.string.count("\n", 0, match.start()) + 1


def code_of(text):
    return COMMENT_OR_STRING.sub(lambda match: "\n" * match[0].count("\n"), text)


def includes(files, name, quote):
    return [(line_of(match), match[2]) for match in INCLUDE.finditer(files[name]) if match[1] == quote]


def reachable(files, start):
    """The files that `start` includes, at any depth."""
    found, waiting = set(), [start]
    while waiting:
        name = waiting.pop()
        if name in found or name not in files:
            continue
        found.add(name)
        waiting += [included for _, included in includes(files, name, '"')]
    return found


def check_layers(files, layers):
    for name in files:
        layer = name.split("/")[0]
        if layer not in layers:
            yield name, 1, f"{layer} is not in layers.txt"
            continue
        for line, included in includes(files, name, '"'):
            other = included.split("/")[0]
            if ".." in included.split("/"):
                yield name, line, f"name {included} from the top of src/"
            elif other in layers and layers.index(other) > layers.index(layer):
                yield name, line, f"{layer} includes {included}, from a higher layer"
            for directory, forbidden in KEPT_APART.items():
                if not name.startswith(directory) or included.startswith(directory):
                    continue
                reached = sorted(each for each in reachable(files, included) if each.startswith(forbidden))
                if reached:
                    yield name, line, f"{directory} must build without {reached[0]}"


def missing_from_musl(headers):
    questions = "".join(f"#if !__has_include(<{header}>)\n\"{header}\"\n#endif\n" for header in headers)
    answer = subprocess.run(["musl-gcc", "-E", "-P", "-"], input=questions, text=True, stdout=subprocess.PIPE,
                            check=True)
    return set(answer.stdout.replace('"', "").split())


def check_libc_only(files):
    foreign = missing_from_musl({header for name in files for _, header in includes(files, name, "<")})
    for directory, allowed in LIBC_ONLY.items():
        own = [name for name in files if name.startswith(directory) and name not in BUILD_TOOLS]
        # With the source behind each header that it includes. The musl link refuses anything deeper.
        sources = [included[:-1] + "c" for name in own for _, included in includes(files, name, '"')]
        for name in set().union(*(reachable(files, start) for start in own + sources)):
            for line, header in includes(files, name, "<"):
                if header in foreign:
                    yield name, line, f"{directory} uses this file, so it can have libc alone, not <{header}>"
            for line, included in includes(files, name, '"'):
                if included in files and not included.startswith((directory, *allowed)):
                    yield name, line, f"{directory} may not use {included}"


def check_tags(files):
    places = collections.defaultdict(list)
    for name, text in files.items():
        for match in DEFINITION.finditer(code_of(text)):
            places[match[1]].append((name, line_of(match)))
    for tag, (first, *others) in places.items():
        for name, line in others:
            yield name, line, f"the tag {tag} is also defined in {first[0]}"


def check_executions(files):
    for name, text in files.items():
        for match in EXECUTION.finditer(code_of(text)):
            if name not in MAY_EXECUTE:
                yield name, line_of(match), f"start programs with lib/spawn.h, not with {match[1] or match[2]}"


def check_prototypes(files, tests):
    """The compiler reports a static function that nothing calls, so the rest must have a reason not to be static."""
    code = {name: code_of(text) for name, text in files.items()}
    mentions = collections.Counter()
    for text in [*code.values(), *map(code_of, tests)]:
        mentions.update(set(re.findall(r"\w+", text)))
    for name, text in code.items():
        for match in PROTOTYPE.finditer(text) if name.endswith(".h") else ():
            used_here = len(re.findall(rf"\b{match[1]}\b", text)) > 1
            if mentions[match[1]] + used_here < 3:  # the header, the definition and a caller
                yield name, line_of(match), f"no other file uses {match[1]}; make it static, or remove it"


def main():
    top = pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    layers = (top / "layers.txt").read_text().split()
    files = {str(path.relative_to(top)): path.read_text() for path in sorted(top.rglob("*"))
             if path.suffix in (".c", ".h", ".def")}
    tests = [path.read_text() for path in (top.parent / "tests").rglob("*.[ch]")]
    problems = [*check_layers(files, layers), *check_libc_only(files), *check_tags(files), *check_executions(files),
                *check_prototypes(files, tests)]
    for name, line, problem in sorted(problems):
        print(f"{top / name}:{line}: error: {problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
