"""The process pool, and the isolation of worker crashes."""

import json
import os
import signal
import subprocess
import sys
from multiprocessing import active_children
from multiprocessing.connection import Connection

import pytest
from click.testing import CliRunner

from derive.cli import main
from derive.parallel import WorkerCrash, run_tasks, send_message

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tasks rely on fork")


def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("worker_count", [0, 1, 3])
def test_results_keep_order_and_shared_objects_keep_identity(worker_count):
    shared = [object() for _ in range(5)]
    results = run_tasks(lambda k: (k, shared[k]), [[0, 1], [], [2], [3, 4]], worker_count, shared=shared)
    assert results == list(enumerate(shared))


def test_spawned_workers_return_results():
    assert run_tasks(abs, [[-1], [-2]], 2, start_method="spawn") == [1, 2]


@pytest.mark.parametrize("worker_count", [1, 2])
def test_crash_fails_only_its_task(worker_count):
    def run_task(k):
        send_message(k)
        return kill_process() if k == 1 else os._exit(0) if k == 4 else k

    messages = []
    results = run_tasks(run_task, [[0, 1, 2], [3, 4], [5]], worker_count, on_message=messages.append)
    assert results == [0, WorkerCrash(-signal.SIGKILL), 2, 3, WorkerCrash(0), 5]
    assert sorted(messages) == [0, 1, 2, 3, 4, 5]


def test_crash_while_sending_a_result_does_not_hang():
    def send_prefix(connection, buffer):
        os.write(connection.fileno(), bytes(buffer[:6]))
        kill_process()

    def run_task(_):
        Connection._send = send_prefix

    assert run_tasks(run_task, [[0]], 1) == [WorkerCrash(-signal.SIGKILL)]


def test_task_exception_propagates_and_stops_other_workers():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda k: signal.pause() if k else 1 // k, [[0], [1]], 2)
    assert not active_children()


def test_result_too_deep_to_pickle_is_computed_in_parent():
    def build_nested_list(depth):
        nested = []
        for _ in range(depth):
            nested = [nested]
        return os.getpid(), nested

    assert [pid == os.getpid() for pid, _ in run_tasks(build_nested_list, [[1, 50_000]], 1)] == [False, True]


def test_tasks_run_in_parent_if_fork_fails(monkeypatch):
    def fail_fork():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", fail_fork)
    assert run_tasks(abs, [[-1], [-2]], 2) == [1, 2]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_workers_exit_with_parent(signal_number):
    script = (
        "import os, signal\nfrom derive.parallel import run_tasks\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "run_tasks(lambda _: (os.write(1, b'.'), signal.pause()), [[0], [1]], 2)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        assert parent.stdout.read(2) == b".."
        parent.send_signal(signal_number)
        parent.communicate(timeout=60)  # returns once no worker holds the pipes open
    assert parent.returncode == -signal_number


def invoke_check(*arguments):
    result = CliRunner().invoke(main, ["check", *arguments, "--format", "json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def test_crash_in_theorem_is_reported_for_any_jobs(project, monkeypatch):
    from derive.checking.theorem_checker import ItemChecker

    check_item = ItemChecker.check_item
    monkeypatch.setattr(
        ItemChecker,
        "check_item",
        lambda self, item: kill_process() if item.name == "rescaling" else check_item(self, item),
    )
    monkeypatch.chdir(project.directory)
    exit_code, report = invoke_check("all", "--jobs", "1")
    assert exit_code == 2 and "rescaling was not checked" in report["errors"][0]["message"]
    assert (report["theorems"][0]["verdict"], report["examples"][0]["verdict"]) == ("unknown", "proved")
    assert invoke_check("all", "--jobs", "2") == (exit_code, report)


def test_crash_in_document_is_reported_for_any_jobs(empty_project, monkeypatch):
    from derive.documents.pipeline import check_document

    def check_or_crash(document, **options):
        return kill_process() if document[0].name == "b.md" else check_document(document, **options)

    monkeypatch.setattr("derive.documents.runner.check_document", check_or_crash)
    monkeypatch.chdir(empty_project.directory)
    for name in ("a.md", "b.md", "c.md"):
        empty_project.write(name, "$$ 3 + 4 = 7 $$")
    exit_code, report = invoke_check(".", "--jobs", "1")
    assert exit_code == 2 and [step["file"] for step in report["steps"]] == ["a.md", "c.md"]
    assert [(error["file"], "signal 9" in error["message"]) for error in report["errors"]] == [("b.md", True)]
    assert invoke_check(".", "--jobs", "2") == (exit_code, report)
    assert invoke_check("b.md")[1]["errors"] == report["errors"]
