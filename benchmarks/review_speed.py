"""The latency of each kind of request to the review server."""

import random
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx
from common import ROLECAST, print_table

ROUND_COUNT = 200
CORPUS_ROUND_COUNT = 40
FACETS = ("lemma", "sense", "role", "method")


@contextmanager
def serve_run(run: Path) -> Iterator[tuple[httpx.Client, float]]:
    """Serve ``run``, and yield a client and the seconds from the command's start until the first page has its data."""
    start = time.perf_counter()
    command = [ROLECAST, "review", run, "--no-open", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, token = next(
                match.groups() for line in server.stderr if (match := re.search(r"(http://\S+)\?token=(\S+)", line))
            )
            with httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"},
                params={"reviewer": "gold"},
                timeout=60,
                trust_env=False,
            ) as client:
                for path in ("", "api/run"):
                    client.get(path).raise_for_status()
                client.get(f"api/pairs/{client.get('api/queue').json()['items'][0]['pairIndex']}").raise_for_status()
                yield client, time.perf_counter() - start
        finally:
            server.terminate()


class Reviewer:
    """Sends the requests of a review through ``client``, and records their milliseconds as measured by ``clock``."""

    def __init__(self, client: httpx.Client, clock=time.perf_counter) -> None:
        self._client, self._clock, self._rng = client, clock, random.Random(0)
        self.latencies = defaultdict(list)

    def send_request(self, kind: str, path: str, body: object = None, **query: object) -> Any:
        start, parameters = self._clock(), self._client.params.merge(query)
        response = self._client.request("POST" if body else "GET", f"api/{path}", params=parameters, json=body)
        self.latencies[kind].append(1000 * (self._clock() - start))
        return response.raise_for_status().json()

    def review_pairs(self, round_count: int) -> None:
        """Reject the most uncertain label and accept its pair, with a filter, a search and a completion each time."""
        values, rng = {facet: list(self.send_request("", f"facets/{facet}")) for facet in FACETS}, self._rng
        for _ in range(round_count):
            self.send_request("Pair queue", "queue")
            item = self.send_request("Label queue", "queue", name="labels")["items"][0]
            path, label_path = f"pairs/{item['pairIndex']}", list(map(int, item["labelId"].split(".")))
            pair = self.send_request("Next pair", path)
            self.send_request("Completion", f"{path}/completions", text=rng.choice("aeiost"))
            for edit in ({"type": "reject", "path": label_path}, {"type": "accept"}):
                pair = self.send_request("Save", path, {"version": pair["version"], "edit": edit, "confirmed": True})
            name, facets = rng.choice(["uncertain", "labels", "corpus"]), rng.sample(FACETS, rng.randint(1, 2))
            self.send_request("Filter", "queue", name=name, **{facet: rng.choice(values[facet]) for facet in facets})
            words = pair[rng.choice(["source", "target"])]["text"].replace('"', "").split()
            word_index = rng.randrange(len(words))
            text = rng.choice(["{}", '"{}"']).format(" ".join(words[word_index : word_index + rng.randint(1, 2)]))
            self.send_request("Search", "queue", name=name, text=text)

    def review_entries(self, round_count: int) -> None:
        """Give each of the first entries, which are the largest, its most frequent sense."""
        for entry in self.send_request("", "lexicon")["entries"][:round_count]:
            self.send_request("Lexicon", "lexicon")
            groups = self.send_request("Entry", "lexicon/entry", lemma=entry["lemma"])["groups"]
            key = groups[0]["key"]
            self.send_request("Concordance", "lexicon/concordance", key)
            decision = {"key": key, "sense": groups[1]["key"]["sense"] or None}
            body = {"key": key, "decision": decision, "base": None, "confirmed": True}
            self.send_request("Group decision", "lexicon/decision", body)

    def review_rules(self, round_count: int) -> None:
        """Accept a pair, then request the rules until they are learned, one step of a rule's count, and the summary."""
        for _ in range(round_count):
            path = f"pairs/{self.send_request('', 'queue')['items'][0]['pairIndex']}"
            body = {"version": self.send_request("", path)["version"], "edit": {"type": "accept"}, "confirmed": True}
            self.send_request("", path, body)
            start, rules = self._clock(), self.send_request("Step of rule learning", "rules")
            while rules is None:
                rules = self.send_request("Step of rule learning", "rules", resume=True)
            self.latencies["All steps of rule learning"].append(1000 * (self._clock() - start))
            if rules:
                self.send_request("Step of a rule's count", "rules/changes", self._rng.choice(rules)["rule"])
            self.send_request("Summary", "summary")

    def print_latencies(self) -> None:
        rows = [
            [
                kind,
                len(samples),
                median(samples),
                quantiles(samples, n=20, method="inclusive")[-1] if samples[1:] else "",
            ]
            for kind, samples in self.latencies.items()
            if kind
        ]
        print_table(["Request", "Count", "Median, ms", "95th percentile, ms"], rows)


def benchmark_speed(run: Path) -> None:
    """Print the start times and the latencies of a review of ``run``, which must have no index yet."""
    with serve_run(run) as (_, indexing_seconds):
        pass
    with serve_run(run) as (client, startup_seconds):
        reviewer = Reviewer(client)
        reviewer.review_pairs(ROUND_COUNT)
        reviewer.review_entries(CORPUS_ROUND_COUNT)
        reviewer.review_rules(CORPUS_ROUND_COUNT)
        pair_count = reviewer.send_request("", "run")["pairCount"]
    megabytes = (run / "review" / "index.sqlite").stat().st_size / 1e6
    print(f"{pair_count:,} pairs. First start {indexing_seconds:.0f} s, for an index of {megabytes:.0f} MB.")
    print(f"Later starts {startup_seconds:.1f} s.\n")
    reviewer.print_latencies()
