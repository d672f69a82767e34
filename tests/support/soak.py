"""soak.py RUNS AT_ONCE SEED: many runs, with SIGKILL for one of Stockade's processes in most.

Prints a line for each fault, then a summary. Runs in a lab, in a project. A victim is always found
below a supervisor that was started here, and is signalled through a handle on that very process.
"""
import collections
import concurrent.futures
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time

PATIENCE = 120
FOLDER = tempfile.mkdtemp()
SCRIPT = """echo "started $STOCKADE_RUN"
for i in 1 2 3 4 5 6; do echo "$STOCKADE_RUN" >file$i; /bin/echo "wrote file$i"; done; sleep 0.05"""
POLICIES = {
    "plain": "",
    "gateway": """network: {allow: [api.test]}
credentials: [{env: API_KEY, from: {env: DEPLOY_TOKEN}, hosts: [api.test], revoke: [/bin/true]}]
tools: [{name: echo, command: echo, risk: read}]
""",
    "refused": "limits: {cpu: 0.5}\n",  # cannot be enforced without a cgroup, so the gate fails
}
VICTIMS = ["nobody", "supervisor", "init", "gateway", "keeper", "anyone", "switch"]
durations = collections.deque([0.2], maxlen=10)


def stockade(*words):
    return subprocess.run(["stockade", *words], capture_output=True, text=True, timeout=PATIENCE)


def read(path):
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def below(pid):
    children = [int(child) for child in read(f"/proc/{pid}/task/{pid}/children").split()]
    return children + [later for child in children for later in below(child)]


def role(pid):
    name = read(f"/proc/{pid}/comm").strip()
    if re.search(r"^NSpid:.*\t1$", read(f"/proc/{pid}/status"), re.M):
        return "init"
    if name.startswith("stockade-gate") or name.startswith("stockade-keep"):
        return "keeper" if "keep" in name else "gateway"
    return "helper" if name.startswith("stockade") else None


def strike(supervisor, victim, chance):
    """Returns who was hit, if anyone."""
    if victim == "supervisor":
        supervisor.kill()
        return victim
    if victim == "switch":
        runs = json.loads(stockade("ps", "--format", "json").stdout)["runs"]
        for run in runs:
            if run["pid"] == supervisor.pid and stockade("kill", run["id"]).returncode in (0, 2):
                return victim
        return None
    pids = below(supervisor.pid)
    chance.shuffle(pids)
    for pid in pids:
        try:
            handle = os.pidfd_open(pid)
        except OSError:
            continue
        try:
            found = role(pid)
            if found and victim in (found, "anyone") and pid in below(supervisor.pid):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
                return found
        except ProcessLookupError:
            pass
        finally:
            os.close(handle)
    return None


def verdicts(path):
    report = json.loads(read(path) or "null")
    return report and (report["result"], {c["id"]: c["status"] for c in report["checks"]})


def launch(policy, report):
    return subprocess.Popen(
        ["stockade", "run", "--policy", f"{FOLDER}/{policy}", "--format", "json", "--output", report,
         "--timeout", f"{PATIENCE}s", "--", "bash", "-ec", SCRIPT],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def judge_gate(policy, hit, gate, started):
    usual_result, usual = REFERENCE[policy]
    if started and (usual_result != "pass" or not gate or gate[0] != "pass"):
        yield "the command started without a pass"
    if not gate:
        if not hit:
            yield "the gate gave no report"
        return
    # After a kill a check may be unknown, but never better or worse than it is.
    excused = ("unknown", "warn") if hit else ()
    for check, status in gate[1].items():
        if status != usual[check] and status not in excused:
            yield f"{check} is {status}, not {usual[check]}"


def events_of(run):
    lines = stockade("log", run, "--format", "json").stdout.splitlines()
    return [json.loads(line) for line in lines]


def is_revoked(run):
    """The keeper outlives a killed supervisor to do this, so it may take a moment."""
    for _ in range(PATIENCE * 5):
        done = {event["did"] for event in events_of(run) if event["event"] == "credential"}
        if "fetched" not in done or "revoked" in done:
            return True
        time.sleep(0.1)
    return False


def judge_state(run, hit, status, output, errors):
    written = set(re.findall(r"^wrote (\S+)$", output, re.M))
    verified = stockade("log", run, "--verify")
    if verified.returncode not in ((0, 3) if hit == "supervisor" else (0,)):
        yield verified.stdout + verified.stderr
    if hit != "keeper" and not is_revoked(run):
        yield "its key was never revoked"
    events = events_of(run)
    logged = {event["words"][-1] for event in events if event["event"] == "command"}
    if any(f"wrote {name}" not in logged for name in written):
        yield "a command ran that is not in the log"
    endings = [event["status"] for event in events if event["event"] == "exit"]
    # Changes are saved after the log is sealed, so a failure to save them shows only in the status.
    failed_to_save = hit == "helper" and status == 125 and "are kept, but" in errors
    if hit != "supervisor" and endings != [0 if failed_to_save else status]:
        yield f"the log ends with {endings}, and the status was {status}: {errors}"
    changes = stockade("changes", run, "--diff")
    if changes.returncode > 1 or changes.stdout.count(f"+{run}") < len(written):
        yield f"staged changes are lost: {sorted(written)} {changes.stdout} {changes.stderr}"


def one_run(number):
    chance = random.Random(f"{SEED} {number}")
    victim = chance.choice(VICTIMS)
    policy = "gateway" if victim in ("gateway", "keeper") else chance.choice(WEIGHTED)
    report = f"{FOLDER}/{number}.json"
    began = time.monotonic()
    supervisor = launch(policy, report)
    hit = None
    if victim != "nobody":
        time.sleep(chance.random() * sum(durations) / len(durations))
        hit = strike(supervisor, victim, chance)
    try:
        output, errors = supervisor.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        supervisor.kill()
        return hit, False, [f"run {number}: it hangs, or something still holds its output open"]
    status = supervisor.returncode
    if victim == "nobody" and status == 0:
        durations.append(time.monotonic() - began)
    run = re.match(r"started (\S+)", output)
    faults = list(judge_gate(policy, hit, verdicts(report), run))
    expected = {125 if policy == "refused" else 0}
    if hit:
        expected |= {"supervisor": {-9}, "switch": {137, 125, -15}}.get(hit, {125, 137})
    if status not in expected or (status == 0 and output.count("wrote") != 6):
        faults.append(f"status {status}: {errors}")
    if run:
        faults += judge_state(run[1], hit, status, output, errors)
    return hit, bool(run), [f"run {number} ({policy}, {hit} killed): {fault}" for fault in faults]


def calibrate():
    reference = {}
    for name, text in POLICIES.items():
        with open(f"{FOLDER}/{name}", "w") as file:
            file.write("version: 1\n" + text)
        launch(name, f"{FOLDER}/{name}.json").communicate()
        reference[name] = verdicts(f"{FOLDER}/{name}.json")
    assert [found[0] == "pass" for found in reference.values()] == [True, True, False], reference
    return reference


RUNS, AT_ONCE, SEED = (int(word) for word in sys.argv[1:])
WEIGHTED = ["plain"] * 3 + ["gateway"] * 2 + ["refused"]
REFERENCE = calibrate()
with concurrent.futures.ThreadPoolExecutor(AT_ONCE) as pool:
    results = list(pool.map(one_run, range(RUNS)))
all_faults = [fault for result in results for fault in result[2]]
for line in all_faults:
    print(line)
tally = collections.Counter(f"{hit} {'after' if started else 'before'} the start"
                            for hit, started, _ in results if hit)
print(f"{RUNS} runs, seed {SEED}, {len(all_faults)} faults; killed:", dict(sorted(tally.items())))
sys.exit(bool(all_faults))
