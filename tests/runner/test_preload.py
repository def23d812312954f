"""The background import of a run's later steps."""

import threading

from miner.runner import pipeline


def test_failed_background_import_prints_no_traceback(monkeypatch):
    errors = []
    importing_threads = []
    has_started = threading.Event()

    def fail_import(module_name):
        importing_threads.append(threading.current_thread())
        has_started.set()
        raise AttributeError(f"partially initialized module {module_name}")

    monkeypatch.setattr(pipeline, "import_module", fail_import)
    monkeypatch.setattr(threading, "excepthook", errors.append)
    with pipeline._loading_meanwhile():
        assert has_started.wait(30)
    importing_threads[0].join()
    assert errors == []
