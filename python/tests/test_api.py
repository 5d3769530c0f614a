"""The installed package. Calls that need a GPU are made in a Python on a simulated node."""

import pickle
import subprocess
import sys
from pathlib import Path

import probehost
import pytest

JOB = Path(sys.prefix, "share/doc/probehost/examples/ddp-stalls")


def on_node(node, code, *flags):
    """No environment is activated, and probehost is not on the PATH."""
    simulator = [Path(sys.prefix, "bin/probehost-sim"), node, "--set", "latency.scale=0", *flags]
    python = ["env", "PATH=/usr/bin:/bin", sys.executable, "-c", f"import probehost, sys\n{code}"]
    done = subprocess.run([*simulator, "--", *python], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def check(tmp_path, script):
    profile = tmp_path / "p.toml"
    profile.write_text("[probes.command]\nparams.argv = ['true']")
    return probehost.run(profile, settings={"command.params.argv": [Path("/bin/sh"), "-c", script]})


def test_a_healthy_node_passes_without_cuda_in_the_caller():
    code = """report = probehost.run(profile="quick", gpus=[0], timeout=60)
report.raise_for_failure()
print(report.verdict, report.root_causes, "cuda" in open("/proc/self/maps").read())"""
    assert on_node("h100", code) == "pass [] False"


def test_a_failure_is_raised_with_its_diagnosis():
    code = """try: probehost.run("quick").raise_for_failure()
except probehost.Failure as error: print(error.report.root_causes, error)"""
    printed = on_node("no-uvm", code)
    assert printed.startswith("['cuda-init.uvm-not-loaded'] The kernel module nvidia_uvm")
    assert "sudo nvidia-modprobe" in printed


def test_the_interpreters_own_packages_are_tested(tmp_path):
    (tmp_path / "nvidia/nccl/lib").mkdir(parents=True)
    (tmp_path / "nvidia/nccl/lib/libnccl.so.2").write_text("")
    (tmp_path / "nvidia_cuda_runtime-99.0.1.dist-info").mkdir()
    code = f"""sys.path.insert(0, {str(tmp_path)!r})
print(probehost.run(only=["nccl-allreduce"]))"""
    printed = on_node("h100", code)
    assert f"{tmp_path}/nvidia/nccl/lib/libnccl.so.2" in printed
    assert "99.0" in printed


def test_triage_names_the_culprit():
    for paths in (JOB, str(JOB), list(JOB.iterdir())):
        report = probehost.triage(paths, test_node=False)
        assert [(one.rank, one.what) for one in report.culprits] == [(3, "stalled")]
        assert report.conclusion and report.conclusion in repr(report)


def test_findings_have_their_fields(tmp_path):
    report = check(tmp_path, "echo 'disk \u00e9 full'; exit 1")
    [finding] = report.findings
    assert (finding.probe, finding.code, finding.scope) == ("command", "command.failed", "node")
    assert "disk \u00e9 full" in finding.summary
    assert report.culprits == []


def test_an_untested_node_is_not_taken_for_a_pass(tmp_path):
    report = check(tmp_path, "exit 127")
    report.raise_for_failure(inconclusive_ok=True)
    with pytest.raises(probehost.Inconclusive) as raised:
        report.raise_for_failure()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_notebook_gets_a_page_in_which_text_stays_text(tmp_path):
    shown = check(tmp_path, "echo '\"><script>'; exit 1")._repr_html_()
    assert shown.count("<") == 2
    assert "command.failed" in shown


@pytest.mark.parametrize("argument", ["gpus", "only"])
def test_an_empty_selection_is_refused(argument):
    with pytest.raises(probehost.Error, match=f"{argument} is empty"):
        probehost.run(**{argument: []})


def test_a_mistake_raises_the_programs_message():
    with pytest.raises(probehost.Error, match="did you mean 'quick'"):
        probehost.run("quik")
    with pytest.raises(probehost.Error, match="-absent.log"):
        probehost.triage(["-absent.log"])
