"""The plugin under GDB's DAP server, and loaded with libjvm.so."""

import itertools
import json

from conftest import need_gdb
from harness import debugger, tools
from harness.jvm import Process


class Dap(Process):
    numbers = itertools.count(1)

    def send(self, command, **arguments):
        request = {"seq": next(self.numbers), "type": "request", "command": command}
        body = json.dumps({**request, "arguments": arguments})
        self.child.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.child.stdin.flush()

    def receive(self, name):
        while True:
            length = int(self.expect(r"Content-Length: (\d+)\r\n\r\n", timeout=30)[1])
            message = json.loads(self.expect(f"(?s).{{{length}}}")[0])
            if name in (message.get("command"), message.get("event")):
                assert message.get("success", True), message
                return message.get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.receive(command)


def test_dap(java, system_jdk, tmp_path):
    _, program, *arguments = map(str, java(system_jdk, "shop.Main"))
    with Dap([need_gdb(18), "-nx", "-ix", tools.PLUGIN, "-i", "dap"], tmp_path) as dap:
        dap.ask("initialize", adapterID="gdb")
        dap.send("launch", program=program, args=arguments)
        dap.send("configurationDone")
        frames = dap.ask("stackTrace", threadId=dap.receive("stopped")["threadId"])["stackFrames"]
        (frame,) = (each for each in frames if each["name"] == "shop.Cart.price")
        values = {
            each["name"]: each["value"]
            for scope in dap.ask("scopes", frameId=frame["id"])["scopes"]
            if scope["name"] != "Registers"
            for each in dap.ask("variables", variablesReference=scope["variablesReference"])[
                "variables"
            ]
        }
        dap.ask("disconnect", terminateDebuggee=True)
    assert (frame["line"], values["sku"], values["discount"]) == (22, '"A-17"', "0.15")


def test_auto_load(java, launch, system_jdk, gdb, tmp_path):
    scripts = tmp_path / "auto-load"
    settings = [
        f"JDKS={system_jdk.home}",
        f"AUTO_LOAD_DIR={scripts}",
        f"pkgdatadir={tools.PLUGIN.parent}",
    ]
    tools.run("make", "-C", tools.BUILD, "install-auto-load", *settings)
    options = ["-iex", f"add-auto-load-scripts-directory {scripts}"]
    options += ["-iex", f"add-auto-load-safe-path {scripts}"]
    text = debugger.gdb_text(
        gdb, *options, "-ex", "run", "-ex", "bt", *java(system_jdk, "shop.Main")
    )
    assert 'shop.Cart.price (sku="A-17"' in text and "Traceback" not in text
    target = debugger.attached(launch(system_jdk, "Trouble", "deep", 1))
    text = debugger.gdb_text(gdb, *options, "-ex", "thread apply all bt", *target)
    assert "Trouble.dive (depth=1)" in text and "Traceback" not in text
