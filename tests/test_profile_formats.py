"""Profiles in real readers: `go tool pprof` and Chromium."""

import os
import re
import shutil

import pytest
from harness import tools
from harness.profiles import SPLIT_FORMS, phase, read_folded, record, samples_in
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CLASS = "Copy<script>\n\x1b<!--"
THREAD = "a;b 1\n</script><script>document.title='run'</script>\x1b[2J<img src=x>"


def escaped(text):
    return text.replace("\n", "\\n").replace("\x1b", "\\u001b")


def pprof(path, *options):
    return tools.run("go", "tool", "pprof", "-sample_index=samples", *options, path).stdout


def record_all(jvm, seconds, *options):
    outputs = ["-o", jvm.directory / "profile.html", "-o", jvm.directory / "profile.pb.gz"]
    return record(jvm, seconds, *outputs, *options)


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = "background-networking component-update sync gpu quic"
    for flag in (
        "headless",
        "no-first-run",
        "window-size=1200,700",
        f"user-data-dir={tmp_path}/chromium",
        *(f"disable-{each}" for each in quiet.split()),
        *["no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver
        assert driver.get_log("browser") == []


def frames(browser):
    """(width, colour, tooltip) by name."""
    return browser.execute_script("""
        return Object.fromEntries([...document.querySelectorAll('g.frame')].map(g => [
            g.getAttribute('name'),
            [+g.getAttribute('width'), g.querySelector('rect').getAttribute('fill'),
             g.querySelector('title').textContent]]))""")


def test_pprof_reads_counts_lines_and_inlining(launch, system_jdk, tmp_path):
    stacks = record_all(launch(system_jdk, *SPLIT_FORMS["inlined"], "Split"), 0.5)
    top = pprof(tmp_path / "profile.pb.gz", "-top", "-nodefraction=0")
    assert f"of {sum(stacks.values())} total" in top
    assert re.search(
        rf" {samples_in(stacks, 'Split.seventy')} +[\d.]+%  Split.seventy \(inline\)", top
    )
    assert re.search(
        r"Split.seventy Split.java:\d+", pprof(tmp_path / "profile.pb.gz", "-top", "-lines")
    )
    raw = tools.run("go", "tool", "pprof", "-raw", tmp_path / "profile.pb.gz").stdout
    assert "PeriodType: cpu nanoseconds\nPeriod: 1000000\n" in raw


@pytest.mark.matrix
def test_a_profile_too_large_for_memory_stays_whole(launch, system_jdk, tmp_path):
    jvm = launch(system_jdk, "-Xint", "-Dwarmup=0", "CompilerLoop")
    outputs = ["-o", tmp_path / "out.folded", "-o", tmp_path / "out.pb.gz"]
    watch = ["strace", "-o", tmp_path / "trace", "--seccomp-bpf", "-f", "-e", "trace=openat"]
    result = tools.run(*watch, tools.JITSCOPE, "record", jvm.pid, "-d", 5, "-F", 5000, *outputs)
    assert "O_TMPFILE" in (tmp_path / "trace").read_text()
    total = sum(map(int, re.search(r"(\d+) samples .*; (\d+) lost", result.stderr).groups()))
    assert sum(read_folded(tmp_path / "out.folded").values()) == total
    assert f"of {total} total" in pprof(tmp_path / "out.pb.gz", "-top")


def test_the_flame_graph_zooms_and_searches(launch, system_jdk, browser, tmp_path):
    stacks = record_all(launch(system_jdk, *SPLIT_FORMS["inlined"], "Split"), 1)
    total, twenty = sum(stacks.values()), samples_in(stacks, "Split.twenty")
    browser.get((tmp_path / "profile.html").as_uri())
    before = frames(browser)
    whole = before["all"][0]
    assert before["Split.twenty"][0] == pytest.approx(whole * twenty / total)
    kinds = {
        "JavaMain": "native",
        "call_stub": "stub",
        "Split.main": "interpreted",
        "Split.round": "compiled",
        "Split.ten": "inlined",
    }
    assert all(kind in before[name][2] for name, kind in kinds.items())
    assert len({before[name][1] for name in kinds}) == len(kinds)

    browser.find_element(By.ID, "search").send_keys("twen.y")
    assert browser.find_element(By.ID, "matched").text == "Matched: 0.00%"
    browser.find_element(By.ID, "regex").click()
    assert browser.find_element(By.ID, "matched").text == f"Matched: {100 * twenty / total:.2f}%"
    assert [name for name, each in frames(browser).items() if each[1] != before[name][1]] == [
        "Split.twenty"
    ]

    frame = browser.find_element(By.CSS_SELECTOR, 'g[name="Split.twenty"] rect')
    WebDriverWait(browser, 10).until(lambda _: frame.size["width"] > 50)
    frame.click()
    assert frames(browser)["Split.twenty"][0] == pytest.approx(whole) and "Split.ten" not in frames(
        browser
    )
    assert browser.find_element(By.ID, "matched").text == (
        f"Matched: {100 * twenty / total:.2f}% of all, 100.00% of the zoomed frame"
    )
    browser.find_element(By.ID, "search").send_keys("[")
    assert "Invalid regular expression" in browser.find_element(By.ID, "matched").text
    browser.find_element(By.ID, "reset").click()
    assert frames(browser)["Split.ten"][0] == pytest.approx(before["Split.ten"][0])


@pytest.mark.matrix
def test_search_takes_a_name_as_it_is(launch, system_jdk, browser, tmp_path):
    stacks = record_all(launch(system_jdk, "Tricky", "lambda"), 0.5, "--threads")
    browser.get((tmp_path / "profile.html").as_uri())
    box = browser.find_element(By.ID, "search")
    label = next(stack[0] for stack in stacks if "Tricky.spin" in stack)
    for name in "Tricky$$Lambda.run", label:
        box.clear()
        box.send_keys(name)
        share = 100 * samples_in(stacks, name) / sum(stacks.values())
        assert browser.find_element(By.ID, "matched").text == f"Matched: {share:.2f}%" and share


@pytest.mark.matrix
def test_the_page_keeps_the_top_of_a_deep_stack(launch, system_jdk, browser, tmp_path):
    record_all(launch(system_jdk, "-Xint", "Tricky", "deep"), 0.3)
    browser.get((tmp_path / "profile.html").as_uri())
    assert {"Tricky.main", "[more frames]", "Tricky.spin"} <= frames(browser).keys()


def test_hostile_names_stay_text(launch, system_jdk, browser, tmp_path):
    jvm = launch(system_jdk, "Phases")
    with phase(jvm, CLASS, THREAD):
        stacks = record_all(jvm, 0.5, "--threads")
        texts = [
            tools.jitscope(*each, check=False).stdout
            for each in (
                ["stack", jvm.pid],
                ["perfmap", jvm.pid, "-o", "-"],
                ["perfmap", jvm.pid, "-o", "-", "--inlined"],
                ["code", jvm.pid],
            )
        ]
        thread = tools.stacks(jvm.pid, check=False)[THREAD]
    method, label = f"{escaped(CLASS)}.run", f"[{escaped(THREAD)} tid={thread['tid']}]"
    assert f"{CLASS}.run" in tools.frame_names(thread)
    assert {stack[0] for stack in stacks if method in stack} == {label.replace(";", "\\u003b")}
    texts.append(pprof(tmp_path / "profile.pb.gz", "-raw"))
    assert all(escaped(CLASS) in text and "\x1b" not in text for text in texts)
    browser.get((tmp_path / "profile.html").as_uri())
    assert {method, label} <= frames(browser).keys()
    assert browser.title == f"Flame graph of process {jvm.pid}"
    assert not browser.find_elements(By.TAG_NAME, "img")
