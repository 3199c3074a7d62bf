"""`markscheme serve` and `Remote`, over real sockets."""

import json
import pickle
import random
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from markscheme import Sample, Suite, Term, UsageError
from markscheme.cli import main
from markscheme.data.records import to_record
from markscheme.presets.lookup import load_suite
from markscheme.remote import Remote
from markscheme.remote.protocol import MAX_BYTES, MAX_SAMPLES

SUITES = """
import pathlib, time
from markscheme import Score, Suite, Term
from markscheme.envs import CodeTests, GroupLength, MathAnswer

mixed = Suite(
    math=Term(MathAnswer(), when=lambda row: "answer" in row),
    code=Term(CodeTests(seconds=0.5, memory_mb=128), when=lambda row: "tests" in row),
    length=Term(GroupLength(), weight=0.1),
)

def held(sample):
    while "until" in sample.row and not pathlib.Path(sample.row["until"]).exists():
        time.sleep(0.02)
    return len(sample.completion)

def reads_row(sample):
    row = sample.row
    return Score(1, reason=f"{row['prompt']} {row['ground_truth']} {row['extra.level']}")
"""
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("suites") / "served.py"
    path.write_text(SUITES)
    return path


@pytest.fixture(scope="module")
def url(file, serving):
    with serving(f"{file}:mixed") as (url, _):
        yield url


def post(url, body, route="/score", headers=JSON):
    data = json.dumps(body) if isinstance(body, dict) else body
    return urllib3.request("POST", url + route, body=data, headers=headers, retries=False, timeout=60)


def wait_until_queued(url, count):
    deadline = time.monotonic() + 60
    while urllib3.request("GET", f"{url}/health").json()["queued"] != count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_reply_holds_nothing_that_json_lacks(url):
    row = {"answer": float("nan"), "more": [float("inf")]}
    reply = post(url, {"samples": [{"completion": "1", "row": row, "tokens": 3, "group": 0}]})
    [record] = json.loads(reply.data, parse_constant=pytest.fail)["scores"]
    assert (record["row"], record["status"]) == ({"answer": None, "more": ["Infinity"]}, "error")


def test_it_listens_on_loopback_and_answers_with_records(url, file):
    fields = {"completion": "\\boxed{0.5} \ud800\x1b", "row": {"answer": "1/2"}, "tokens": 3, "group": "g"}
    sample = Sample(**fields)
    expected = to_record(sample, load_suite(f"{file}:mixed").suite.score(sample))
    assert url.startswith("http://127.0.0.1:") and expected["correct"]
    assert post(url, {"samples": [fields]}).json() == {"scores": [expected]}
    assert post(url, {"samples": []}).json() == {"scores": []}
    assert "/score" in urllib3.request("GET", f"{url}/openapi.json").json()["paths"]
    assert urllib3.request("GET", f"{url}/docs").status == 200


def test_a_conversation_is_posted_as_messages(url):
    turns = [{"role": "assistant", "content": "", "tool_calls": [{"name": "f"}]}]
    turns += [{"role": "tool", "content": r"\boxed{2}"}, {"role": "assistant", "content": r"\boxed{3}"}]
    known = {"row": {"answer": "2"}, "tokens": 3, "group": 0}
    [record] = post(url, {"samples": [{"messages": turns, **known}]}).json()["scores"]
    assert (record["completion"], record["messages"], record["correct"]) == (r"\boxed{3}", turns, False)
    for broken in ([], turns[1:2], [{"content": "3"}]):
        assert post(url, {"samples": [{"messages": broken, **known}]}).status == 422
    turns[1]["fault"] = "host"
    assert Remote(url).score(Sample.from_messages(turns, **known)).status == "error"


def test_a_reward_sees_the_prompt_and_loose_or_dotted_columns(file, serving):
    row = {"Ground Truth": 4, "extra": {"level": 3}}
    samples = [Sample("", row=row | own, prompt="Shown") for own in ({}, {"prompt": "Own"})]
    with serving(f"{file}:reads_row") as (url, _):
        scores = Remote(url).score_batch(samples)
    reasons = [term.reason for score in scores for term in score.terms.values()]
    assert reasons == ["Shown 4 3", "Own 4 3"]


def test_the_package_imports_neither_ray_nor_fastapi():
    code = "from markscheme.remote import OnRay, Remote; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "markscheme.remote.client" in loaded and not {"ray", "fastapi"} & set(loaded)


def test_remote_scores_as_the_suite_does_for_many_clients_with_hangs_and_bombs(url, file):
    suite, remote, generator = load_suite(f"{file}:mixed").suite, Remote(url), random.Random(0)
    rows = [{"answer": "2"}, {"tests": ["assert f() == 2"]}, {"answer": ""}]
    samples = []
    for _ in range(120):
        group, value = generator.randrange(12), generator.randint(1, 2)
        text = f"def f(): return {value}" if group % 3 == 1 else f"\\boxed{{{value}}}"
        samples.append(Sample(text, row=rows[group % 3], tokens=generator.randint(1, 99), group=("group", group)))
    expected = suite.score_batch(samples)
    assert (remote.bounds, set(remote.needs), remote.verifier) == (suite.bounds, suite.needs, True)
    troubles = [Sample(text, row=rows[1], tokens=1, group=0) for text in ("while True: pass", "x = 'x' * 2**33")]
    with ThreadPoolExecutor(9) as pool:
        troubled = pool.submit(remote.score_batch, troubles)
        assert list(pool.map(pickle.loads(pickle.dumps(remote)).score_batch, [samples] * 8)) == [expected] * 8
    assert [(score.status, score.correct) for score in troubled.result()] == [("ok", False)] * 2
    gated = Suite(correct=remote, bonus=Term(lambda _: 1, bounds=(0, 1), requires="correct"))
    assert [s.terms["bonus"].value == 1 for s in gated.score_batch(samples)] == [bool(s.correct) for s in expected]
    with pytest.raises(UsageError, match="tokens"):
        remote.score(Sample("2", group=0))


SOUND = {"completion": "2", "row": {"answer": "2"}, "tokens": 1, "group": 0}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"samples": [SOUND], "suite": "code"}, 422, "suite"),
        ({"samples": [SOUND | {"seconds": 99}]}, 422, "seconds"),
        ({"samples": [SOUND | {"completion": 2}]}, 422, "samples.0.completion"),
        ({"samples": [SOUND | {"tokens": -1}]}, 422, "tokens"),
        ({"samples": [SOUND | {"tokens": None}]}, 422, "needs each sample's `tokens`"),
        ({"samples": [SOUND] * (MAX_SAMPLES + 1)}, 422, "at most 1024"),
        ('{"samples": [{"completion": "", "row": {"a": %s}}]}' % ("[" * 400 + "]" * 400), 422, "row"),
        ("[" * 100_000, 400, "parsing"),
        ('{"samples": [', 422, "JSON"),
        (b"\xff\xfe\xfd", 400, "parsing"),
        ('{"\\ud800": NaN}', 422, "unicode"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_requests_are_refused_with_the_cause(url, body, status, cause):
    response = post(url, body)
    assert response.status == status and cause in response.json()["detail"] and len(response.data) < 1000


def test_an_oversized_request_is_refused_before_it_is_sent(url):
    with socket.create_connection(("127.0.0.1", urllib3.util.parse_url(url).port), timeout=60) as connection:
        headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {MAX_BYTES + 1}"
        connection.sendall(f"POST /score HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert connection.recv(99).startswith(b"HTTP/1.1 413")
    assert post(url, iter([b" " * (1 << 20)] * 33)).status == 413  # of unstated length
    huge = Sample("x" * MAX_BYTES, tokens=1, group=1)
    assert [score.status for score in Remote(url).score_batch([huge, Sample(**SOUND)])] == ["error", "ok"]


def test_a_web_page_cannot_reach_it(url):
    assert post(url, {"samples": []}, headers={"Content-Type": "text/plain"}).status == 415
    assert post(url, {"samples": []}, headers=JSON | {"Host": "rebound.example"}).status == 400


def test_openrlhf_is_told_what_it_cannot_supply(url):
    response = post(url, {"query": ["q 2"], "prompts": ["q"], "labels": ["2"]}, "/openrlhf")
    assert response.status == 422 and "group" in response.json()["detail"]


def test_another_address_needs_a_token_and_a_taken_port_is_named(url, monkeypatch, capsys):
    monkeypatch.delenv("MARKSCHEME_TOKEN", raising=False)
    taken = str(urllib3.util.parse_url(url).port)  # so that nothing could listen even if the guard failed
    for host in ("0.0.0.0", ""):
        assert main(["serve", "math", "--host", host, "--port", taken]) == 2
        assert "needs a token" in capsys.readouterr().err
    assert main(["serve", "math", "--port", taken]) == 2
    assert "can't listen" in capsys.readouterr().err


def test_a_token_guards_all_but_health_and_a_tokenizer_counts(file, serving, monkeypatch, tiny_model):
    with serving(f"{file}:mixed", "--tokenizer", tiny_model, token="canary-token") as (url, _):
        assert urllib3.request("GET", f"{url}/health").status == 200
        assert post(url, {"samples": []}).status == post(url, {}, "/openrlhf").status == 401
        assert post(url, {"samples": []}, headers=JSON | urllib3.make_headers(basic_auth=":canary-token")).status == 200
        monkeypatch.setenv("MARKSCHEME_TOKEN", "canary-tokem")
        with pytest.raises(UsageError, match="401"):
            Remote(url)
        monkeypatch.setenv("MARKSCHEME_TOKEN", "canary-token")
        remote = Remote(url)
        short, long = remote.score_batch([Sample(text, row={"answer": 2}, group=0) for text in ("2", "So it is 2.")])
        assert short.value > long.value and b"canary-token" not in pickle.dumps(remote)


def test_overload_gets_503_and_the_client_waits_its_turn(file, serving, tmp_path):
    with serving(f"{file}:held", "--queue", "2") as (url, _), ThreadPoolExecutor() as pool:
        remote = Remote(url)
        first = pool.submit(remote.score_batch, [Sample("a", row={"until": str(tmp_path / "go")})] * 2)
        wait_until_queued(url, 2)
        second = pool.submit(remote.score, Sample("abc"))
        refused = post(url, {"samples": [{"completion": ""}]})
        impatient = Remote(url, timeout=1).score(Sample("abc"))
        (tmp_path / "go").touch()
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert impatient.status == "error" and "503" in impatient.reason
        assert [score.value for score in (*first.result(), second.result())] == [1, 1, 3]


def test_sigterm_finishes_the_work_in_flight_and_a_client_outlasts_a_restart(file, serving, tmp_path):
    with ThreadPoolExecutor() as pool:
        with serving(f"{file}:held") as (url, process):
            once, patient = Remote(url, retries=0), Remote(url, retries=12)
            in_flight = pool.submit(once.score, Sample("abc", row={"until": str(tmp_path / "go")}))
            wait_until_queued(url, 1)
            process.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            (tmp_path / "go").touch()
            assert (in_flight.result().value, process.wait(60)) == (3, 0)
        assert {score.status for score in once.score_batch([Sample("")] * 99)} == {"error"}
        with pytest.raises(UsageError, match="gave no scores"):
            Remote(url, retries=0)
        waiting = pool.submit(patient.score, Sample("ab"))
        with serving(f"{file}:held", port=urllib3.util.parse_url(url).port):
            assert waiting.result().value == 2
