import struct
import subprocess
import sys
from pathlib import Path

from client import Server, frame

program = Path(sys.argv[1])
source = program.read_bytes()
server = Server()
assert server.greeting["protocol"] == 1

answer, output = server.compile(source, str(program), "--emit=object", "--header=h")
command = ["gantry", "compile", program, "--emit=object", "-o", "-"]
assert output == subprocess.check_output(command)
assert answer["ok"]
assert answer["description"]["kernels"][0]["name"] == "answer"
assert "gantry_kernels_answer_launch" in answer["header"]

wrong = source.replace(b"args(%out : memref<i32>)", b"")
answer, output = server.compile(wrong, "my.mlir", "--emit=shared")
assert (answer["ok"], output) == (False, b"")
(error,) = answer["diagnostics"]
assert [error[key] for key in ("severity", "file", "line", "column")] == [
    "error",
    "my.mlir",
    13,
    3,
]
assert "has 0 arguments" in error["message"]
assert [(note["severity"], note["line"]) for note in error["notes"]] == [("note", 4)]

for request, message in [
    (b"{", "Expected object key"),
    (b"[" * 100_000, "nesting is over the limit of 256"),
    (b'{"arguments": 1}', "expected array"),
    (b'{"arguments": ["--help"]}', "does not ask for a compilation"),
    (b'{"arguments": ["a", "--emti"]}', "did you mean '--emit'"),
    (b'{"arguments": [], "directory": "/absent"}', "No such file"),
]:
    answer, _ = server.send(request, source)
    assert message in answer["diagnostics"][0]["message"], answer

# Nothing of one request stays for the next.
for fields in ("i32", "f32, f32"):
    text = f'llvm.func @f(!llvm.struct<"s", ({fields})>)'.encode()
    answer, _ = server.compile(text, "a", "--emit=json")
    assert answer["ok"], answer
relative = [program.name, "--emit=shared", f"--library={program.name}"]
for fields, message in [
    ({"directory": str(program.parent)}, "not recognized as a valid object"),
    ({}, "No such file"),
]:
    answer, _ = server.compile(source, *relative, **fields)
    assert message in answer["diagnostics"][0]["message"], answer
assert server.close() == (0, "")

for last_bytes, message in [
    (b"\1", "the input ends inside a frame"),
    (frame(b"text")[:-1], "the input ends inside a frame"),
    (frame(b"{}"), "the input ends inside a request"),
    (struct.pack("<Q", 2**63), "is over the limit of 256 MiB"),
]:
    code, errors = Server().close(last_bytes)
    assert code == 1
    assert message in errors, errors
