"""The command's help, and what is made from it: the man page and bash's completion."""

import os
import re
import shlex

import pytest
from harness import tools

SOURCES = tools.ROOT / "src" / "cli"
COMMANDS = re.findall(r'\{"(\w+)", cli_\w+\}', (SOURCES / "main.c").read_text())


def options_of(command):
    text = tools.jitscope(command, "--help").stdout
    return set(re.findall(r"^  (?:-\w, )?(--[-\w]+)", text, re.M)) - {"--help"}


def complete(line, directory):
    """What bash offers for a tab at the end of LINE. Like bash, this splits words at =."""
    words = re.sub("=(?=.)", "= ", line).replace("=", " =").split(" ")
    script = f"""
        . /usr/share/bash-completion/bash_completion
        . {shlex.quote(str(SOURCES / "completion/jitscope"))}
        compopt() {{ :; }}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        _jitscope jitscope
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    environment = {"PATH": f"{tools.BUILD}:{os.environ['PATH']}"}
    result = tools.run("bash", "-c", script, cwd=directory, env=environment)
    assert not result.stderr
    return set(result.stdout.splitlines()) - {""}


@pytest.fixture(scope="module")
def man_page():
    page = tools.BUILD / "doc" / "jitscope.1"
    result = tools.run("man", "--warnings", "-l", page, env={**os.environ, "LC_ALL": "C"})
    assert not result.stderr
    return result.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_is_in_the_man_page_and_completed(command, man_page, tmp_path):
    options = options_of(command)
    section = re.search(rf"^JITSCOPE {command.upper()}\n(.*?)^\S", man_page, re.M | re.S)[1]
    assert options and set(re.findall(r"^ {7}(?:-\w, )?(--[-\w]+)", section, re.M)) == options
    offered = {each.rstrip("=") for each in complete(f"jitscope {command} --", tmp_path)}
    assert offered - {"--help"} == options


def test_completion_of_commands(tmp_path):
    assert complete("jitscope ", tmp_path) == complete("jitscope help ", tmp_path) == set(COMMANDS)
    assert complete("jitscope co", tmp_path) == {each for each in COMMANDS if each[:2] == "co"}
    assert complete("jitscope --v", tmp_path) == {"--version"}
    assert complete("jitscope nonsense ", tmp_path) == set()


def test_completion_of_operands(launch, system_jdk, tmp_path):
    pid = str(launch(system_jdk, "Trouble", "none").pid)
    here = tmp_path / "here"
    (here / "folder").mkdir(parents=True)
    (here / "a core").touch()
    files = {"a core", "folder"}
    expected = {
        "stack ": {pid, *files},
        "stack --locals --thread main ": {pid, *files},
        "stack --thread=main ": {pid, *files},
        "stack --thread ": set(),
        "stack --thread=": set(),
        "stack --sysroot ": {"folder"},
        "stack --sysroot=f": {"folder"},
        f"stack {pid} ": set(),
        "record ": {pid},
        "record -d 5 -o x.html ": {pid},
        "record -o ": files,
        "record -F ": set(),
        "jitdump -o ": {"folder"},
        "gdb ": {pid, *files},
        f"gdb {pid} -x ": files,
        "gdb -- javac": {"javac"},
        "record --output=x.html -- javac": {"javac"},
        "hsail ": files,
        "hsail buffer ": files,
    }
    of_interest = {pid, str(os.getpid()), "javac", *files}  # other JVMs may be running
    offered = {line: complete(f"jitscope {line}", here) & of_interest for line in expected}
    assert offered == expected
