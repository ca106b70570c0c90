"""The report, of real runs, in Chromium. What it should show is worked out from the records."""

import json
import os
import random
import re
import shutil
import sqlite3
import struct
import subprocess
import tempfile
import unittest
import zipfile
from contextlib import closing
from pathlib import Path
from statistics import mean, stdev
from typing import Any
from xml.etree import ElementTree

from chromium import PATIENCE, Chromium

FEDMEME = Path(os.environ["FEDMEME"]).resolve()
FIGURES = ["scores", "models", "spread", "partition", "training-loss", "learning-rate", "traffic"]
SVG = {"": "http://www.w3.org/2000/svg"}
MARKUP = "</script><img src=x><!--&amp;]]>{{script}}"


def write_rows(path: Path) -> None:
    """An .npz file of 240 rows in three classes that overlap."""
    draw = random.Random(1)
    y = [row % 3 for row in range(240)]
    x = [draw.gauss(label == column, 0.7) for label in y for column in range(3)]
    with zipfile.ZipFile(path, "w") as archive:
        for name, values, shape in (("x", x, (240, 3)), ("y", y, (240,))):
            header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
            body = struct.pack(f"<{len(values)}f", *values)
            start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header))
            archive.writestr(f"{name}.npy", start + header + body)


def read_off(panel: ElementTree.Element, path_class: str) -> list[float]:
    """The heights of a path's corners, by the labels of the y axis, as a reader would take them."""
    middle = 0.35 * 13  # of a label, above its baseline
    ticks = [
        (float(label.attrib["y"]) - middle, float(label.text or ""))
        for label in panel.findall("g[@class='y']/text", SVG)
    ]
    (low_at, low), (high_at, high) = ticks[0], ticks[-1]
    d = panel.findall(f"path[@class='{path_class}']", SVG)[0].attrib["d"]
    heights = [float(y) for y in re.findall(r" ([\d.]+)", d)]
    return [low + (high - low) * (y - low_at) / (high_at - low_at) for y in heights]


class ReportTest(unittest.TestCase):
    """Each test starts with runs 1 to 3 of fml and 4 to 6 of fedavg, over the seeds 1 to 3."""

    folder: Path
    browser: Chromium

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_rows(cls.folder / "rows.npz")
        data = {"source": "rows.npz", "partition": {"kind": "dirichlet", "min_rows": 10}}
        experiment = {"data": data, "nodes": 4, "rounds": 3, "model": "linear", "lr": {"base": 0.2}}
        (cls.folder / "tiny.json").write_text(json.dumps(experiment))
        for algorithm in ("fml", "fedavg"):
            for seed in (1, 2, 3):
                cls.simulate(f"algorithm={algorithm}", f"seed={seed}")
        shutil.copy(cls.folder / "runs.db", cls.folder / "six.db")
        cls.browser = cls.enterClassContext(closing(Chromium(cls.folder)))

    def setUp(self) -> None:
        for file in self.folder.glob("runs.db*"):
            file.unlink()
        shutil.copy(self.folder / "six.db", self.folder / "runs.db")
        self.browser.complaints.clear()

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints, [])

    @classmethod
    def fedmeme(cls, *words: str, status: int = 0) -> None:
        done = subprocess.run(
            [FEDMEME, *words], cwd=cls.folder, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == status, done.stderr

    @classmethod
    def simulate(cls, *settings: str, status: int = 0) -> None:
        cls.fedmeme("sim", "tiny.json", *(f"--set={one}" for one in settings), status=status)

    def query(self, sql: str, *values: Any) -> list[Any]:
        """Its first column."""
        with closing(sqlite3.connect(self.folder / "runs.db")) as db, db:
            return [row[0] for row in db.execute(sql, values)]

    def global_percents(self, algorithm: str, round_: int) -> list[float]:
        return self.query(
            "SELECT 100 * accuracy FROM metrics JOIN runs ON id = run_id "
            "WHERE algorithm = ? AND round = ? AND node = 0",
            algorithm,
            round_,
        )

    def open(self, *choice: str, width: int = 1280, scheme: str = "light") -> None:
        self.fedmeme("runs", "report", *choice)
        self.browser.open((self.folder / "report.html").as_uri(), width, scheme)

    def saved(self, figure: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.browser.download(f"#{figure} button"))

    def text_of(self, selector: str) -> str:
        return " | ".join(self.browser.each(selector))

    def shown_figures(self) -> list[str]:
        return self.browser.each("figure:not([hidden])", "id")

    def assert_near(self, got: list[float], wanted: list[float]) -> None:
        for one, other in zip(got, wanted, strict=True):
            self.assertAlmostEqual(one, other, delta=0.02)

    def test_results_are_means_and_deviations_over_seeds(self) -> None:
        self.open()
        self.assertEqual(self.browser.each("#results .setting"), ["fml", "fedavg"])
        for row, algorithm in enumerate(("fml", "fedavg"), start=1):
            cells = self.browser.each(f"#results tbody tr:nth-child({row}) td")
            own = self.query("SELECT 100 * local_accuracy FROM runs WHERE algorithm = ?", algorithm)
            for cell, values in ((cells[1], own), (cells[2], self.global_percents(algorithm, 3))):
                self.assert_near([float(x) for x in cell.split("±")], [mean(values), stdev(values)])

    def test_a_saved_curve_and_its_band_lie_where_the_records_say(self) -> None:
        by_round = [self.global_percents("fml", round_) for round_ in (1, 2, 3)]
        self.open()
        panel = self.saved("scores").findall("g[@class='panel']", SVG)[1]
        self.assert_near(read_off(panel, "line"), [mean(seeds) for seeds in by_round])
        self.assert_near(read_off(panel, "band")[:3], [mean(s) - stdev(s) for s in by_round])

        self.browser.choose("#band", "range")
        panel = self.saved("scores").findall("g[@class='panel']", SVG)[1]
        self.assert_near(read_off(panel, "band"), [*map(min, by_round), *map(max, by_round[::-1])])

    def test_curves_can_start_later(self) -> None:
        self.open()
        self.browser.choose("#from", "2")
        panel = self.saved("scores").findall("g[@class='panel']", SVG)[1]
        wanted = [mean(self.global_percents("fml", round_)) for round_ in (2, 3)]
        self.assert_near(read_off(panel, "line"), wanted)

    def test_settings_are_named_by_what_tells_them_apart(self) -> None:
        self.simulate("lr.base=0.1", "train.clip=5")
        self.simulate("seed=3")
        self.open()
        names = ["fml, lr.base=0.2", "fedavg, lr.base=0.2", "fml, lr.base=0.1train.clip=5"]
        self.assertEqual(self.browser.each("#results td:first-child"), names)
        self.assertEqual(self.text_of("#results tr:first-child td:nth-child(4)"), "3 finished")
        self.assertIn("its seed was run twice", self.text_of("#runs tr:nth-child(3) td"))

    def test_runs_on_a_changed_file_are_not_averaged_with_the_others(self) -> None:
        self.query("UPDATE runs SET data_sha256 = iif(id = 3, 'new', 'old')")
        self.open("1-3")
        names = ["fml, data_sha256=old", "fml, data_sha256=new"]
        self.assertEqual(self.browser.each("#results .setting"), names)

    def test_nor_are_runs_from_changed_first_weights(self) -> None:
        self.query(
            "UPDATE runs SET init_sha256 = iif(id = 3, 'new', 'old'),"
            " config = json_set(config, '$.init', '/first.safetensors')"
        )
        self.open("1-3")
        names = ["fml, init_sha256=old", "fml, init_sha256=new"]
        self.assertEqual(self.browser.each("#results .setting"), names)

    def test_a_deployed_run_shows_its_nodes_by_name_and_size(self) -> None:
        self.query("DELETE FROM shares")
        self.query(
            "INSERT INTO nodes "
            "(run_id, node, name, status, address, train_rows, last_round, token) "
            "VALUES (1, 1, 'north', 'idle', '', 100, 3, 1), (1, 4, 'south', 'lost', '', 25, 1, 2)"
        )
        self.open("1")
        self.assertIn("north | south", self.text_of("#partition text"))
        tall, short = self.browser.each("#partition .bars rect", "height.baseVal.value")
        self.assertEqual(tall, 4 * short)

    def test_the_partition_shows_every_share(self) -> None:
        self.open()
        self.browser.choose("#partition-of", "2")
        shares = self.query("SELECT samples FROM shares WHERE run_id = 2 ORDER BY node, class")
        self.assertEqual(self.browser.each("#partition .cells text"), [str(n) for n in shares])

    def test_every_figure_is_saved_alike_from_any_window_and_stands_alone(self) -> None:
        self.open()
        self.assertEqual(self.shown_figures(), FIGURES)
        files = [self.browser.download(f"#{figure} button") for figure in FIGURES]

        self.open(width=340, scheme="dark")
        for figure, file in zip(FIGURES, files, strict=True):
            self.assertEqual(self.browser.download(f"#{figure} button"), file)
            self.assertTrue(ElementTree.fromstring(file).findall(".//text", SVG))
            self.assertNotRegex(file, rb"NaN|Infinity|undefined|style|var\(|href")

    def test_it_fits_the_window_and_takes_its_colours(self) -> None:
        self.simulate("name=" + "long" * 40, "lr.base=0.123456", "algorithm.temperature=2")
        for width, scheme, paper in ((340, "dark", "#191d23"), (1400, "light", "#ffffff")):
            self.open(width=width, scheme=scheme)
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), width)
            fills = self.browser.each(".plot > svg > rect:first-child", "getAttribute('fill')")
            self.assertEqual(fills, [paper] * len(FIGURES))
            cut_off = """[...document.querySelectorAll('.plot > svg text')].filter(text => {
                const a = text.getBoundingClientRect();
                const b = text.ownerSVGElement.getBoundingClientRect();
                return Math.max(b.left - a.left, a.right - b.right, a.bottom - b.bottom) > 1;
            }).map(text => text.textContent)"""
            self.assertEqual(self.browser.value(cut_off), [])

    def test_the_keyboard_reads_out_values_and_a_tick_hides_a_setting(self) -> None:
        self.open()
        self.browser.each("#show-1", "click()")
        self.assertNotIn("fml", self.text_of("#scores .legend"))

        self.browser.each("#scores .plot", "focus()")
        self.browser.press("End")
        self.assertEqual(self.text_of("#scores .tip strong"), "Round: 3")
        shown = float(self.text_of("#scores .tip b").split()[0])
        self.assert_near([shown], [mean(self.global_percents("fedavg", 3))])

    def test_users_text_stays_text(self) -> None:
        classes = json.dumps({"classes": ["<b>a", "\x01\u202e", "&lt;"]})
        self.query("UPDATE runs SET name = ?1, error = ?1, note = ?1, data = ?2", MARKUP, classes)
        self.query("UPDATE runs SET config = json_set(config, '$.init', ?) WHERE id = 1", MARKUP)
        self.query("INSERT INTO tags (run_id, tag) VALUES (1, ?)", MARKUP)
        self.query("UPDATE shares SET name = '<i>' || node")
        self.open()

        self.assertEqual(self.browser.each("img, i, .plot svg b"), [])
        self.assertIn(MARKUP, self.browser.value("document.title"))
        self.assertEqual(self.text_of("#runs tbody tr:first-child td:nth-child(2)"), MARKUP * 4)
        self.assertIn(f"fml, init={MARKUP}", self.saved("scores").itertext())
        labels = set(self.saved("partition").itertext())
        self.assertLessEqual({"<b>a", "\ufffd\ufffd", "&lt;", "<i>4"}, labels)

    def test_regression_is_shown_by_rmse(self) -> None:
        self.simulate("data.task=regress", "data.partition=iid", "lr.base=0.05")
        self.open("7")
        self.assertEqual(self.shown_figures(), FIGURES)
        self.assertIn("RMSE", self.text_of("#scores svg text"))
        panel = self.saved("scores").findall("g[@class='panel']", SVG)[1]
        wanted = self.query("SELECT rmse FROM metrics WHERE run_id = 7 AND node = 0 ORDER BY round")
        self.assert_near(read_off(panel, "line"), wanted)

    def assert_line(self, figure: str, wanted: list[float]) -> None:
        panel = self.saved(figure).findall("g[@class='panel']", SVG)[0]
        self.assert_near(read_off(panel, "line"), wanted)

    def last_result(self, title: str) -> str:
        cells = self.browser.each("#results tbody tr:last-child td")
        return cells[self.browser.each("#results th").index(title)]

    def test_epsilon_is_shown_for_a_run_under_privacy(self) -> None:
        self.simulate("algorithm=fedavg", 'privacy={"clip":1,"noise":4}')
        spent = self.query("SELECT epsilon FROM rounds WHERE run_id = 7 ORDER BY round")
        self.open()
        self.assertEqual(self.shown_figures(), [*FIGURES, "privacy"])
        self.assert_line("privacy", spent)
        self.assert_near([float(self.last_result("Epsilon"))], spent[-1:])

        self.browser.choose("#x", "epsilon")
        self.assertIn("Epsilon", self.text_of("#scores svg text"))

    def test_traffic_between_parties_staleness_and_distance_are_shown(self) -> None:
        self.query(
            "UPDATE rounds SET bytes_up = 1, bytes_down = 2, bytes_peer = 10 * (round - 1), "
            "participants = round, staleness = 3 * round, distance = 1.0 / round WHERE run_id = 1"
        )
        self.open("1")
        self.assertEqual(self.shown_figures(), [*FIGURES, "staleness", "distance"])
        self.assert_line("staleness", [3, 15 / 3, 42 / 6])
        self.assert_line("distance", [1, 1 / 2, 1 / 3])
        self.assert_line("traffic", [3, 16, 39])
        self.browser.choose("#way", "bytes_peer")
        self.assert_line("traffic", [0, 10, 30])

        cells = [self.last_result(title) for title in ("Staleness", "Distance", "Traffic")]
        self.assertEqual(cells, ["7", "0.3333", "39 B"])

    def test_a_run_that_stopped_short_is_not_averaged_into_the_results(self) -> None:
        self.query("UPDATE runs SET status = 'failed', error = 'out of luck' WHERE id = 3")
        for table in ("metrics", "rounds"):
            self.query(f"DELETE FROM {table} WHERE run_id = 3 AND round > 1")
        self.open()

        cells = self.browser.each("#results tbody tr:first-child td")
        self.assertEqual(cells[3:5], ["2 finished, 1 failed", "3"])
        self.assert_near([float(cells[2].split()[0])], [mean(self.global_percents("fml", 3))])
        self.assertIn("out of luck", self.text_of("#runs td"))
        self.assertIn("fewer seeds", self.text_of("#scores .legend"))

    def test_a_run_without_a_round_has_its_partition_and_no_curve(self) -> None:
        self.query("DELETE FROM metrics")
        self.query("DELETE FROM rounds")
        self.open("1")
        self.assertEqual(self.shown_figures(), ["partition"])

    def test_a_live_page_takes_in_new_runs_and_keeps_the_readers_choices(self) -> None:
        command = [str(FEDMEME), "runs", "serve", "--http", "0"]
        server = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        )
        self.addCleanup(server.kill)
        assert server.stderr
        self.browser.open(re.findall(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0])
        self.browser.choose("#measure", "loss")

        self.simulate("algorithm=local")
        self.browser.await_true(
            "document.querySelector('#scores svg').textContent.includes('local')"
        )
        self.assertIn("Loss", self.text_of("#scores svg text"))
        self.assertEqual(self.browser.complaints, [])

        server.terminate()
        self.browser.await_true("document.querySelector('#live .bad') !== null")
        self.browser.open("about:blank")
        self.browser.complaints.clear()  # of the refused connections


if __name__ == "__main__":
    unittest.main()
