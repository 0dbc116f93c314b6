"""The expression language, `stack --print` and `jitscope print`. Java gives the expected values."""

import re

from harness import expressions, tools


def printed_in(target, frame_name, texts):
    """What `stack --print` gives for each of TEXTS in one frame of the main thread, or None."""
    options = [f"--print={each}" for each in texts]
    thread = tools.stacks(target, "--thread=main", *options, check=False)["main"]
    found = {each["name"]: each for each in tools.find_frame(thread, frame_name).get("printed", [])}
    return [found.get(each) for each in texts]


def differences_from_java(jvm, frame_name, texts):
    expected = expressions.java_results(re.sub(r"= throws (Array|String)", "= throws ", jvm.output))
    found = [each and expressions.as_java(each) for each in printed_in(jvm.pid, frame_name, texts)]
    return [row for row in zip(texts, expected, found, strict=True) if row[1] != row[2]]


def test_random_expressions_agree_with_java(launch, system_jdk, seeded, tmp_path):
    generator = expressions.Generator(seeded)
    texts = [generator.expression() for _ in range(800)]
    expressions.compile_with("Operands", texts, tmp_path)
    jvm = launch(system_jdk, "expressions.Operands", classpath=tmp_path)
    assert differences_from_java(jvm, "expressions.Operands.main", texts) == []
