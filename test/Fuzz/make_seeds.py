"""Makes each fuzzer's first inputs from the project's examples and tests.

usage: make_seeds.py GANTRY SOURCE_DIR CORPUS_DIR
"""

import json
import re
import struct
import subprocess
import sys
from pathlib import Path

gantry, source, corpus = map(Path, sys.argv[1:])


def add(fuzzer, seeds):
    assert seeds, f"found no seeds for {fuzzer}"
    (corpus / fuzzer).mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds):
        data = seed.encode() if isinstance(seed, str) else seed
        (corpus / fuzzer / f"seed-{index}").write_bytes(data)


def compile_example(name, *options):
    command = [
        gantry,
        "compile",
        source / "examples" / name,
        "--no-cache",
        "-o",
        "-",
        *options,
    ]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def find_all(pattern, folder, glob):
    files = (source / folder).rglob(glob)
    return sorted(
        {match for file in files for match in re.findall(pattern, file.read_text())}
    )


add("TargetName", find_all(r'"((?i:gfx|sm_)[\w:+-]+)"', "test/Unit/Runtime", "*.cpp"))
formats = find_all(r'gpu\.printf "([^"]*)"', "test", "*.mlir")
add("Printf", [text.encode() + struct.pack("<3qB", 1, -2, 3, 3) for text in formats])
add("Descriptor", [bytes([byte]) * 256 for byte in range(4)])

code_objects = [
    compile_example("vector_add.mlir", "--emit=hsaco", "--target=gfx942", "-g"),
    compile_example("cluster_reduction.mlir", "--emit=hsaco", "--target=gfx1250"),
]
add("CodeObject", code_objects)
name = b"hipv4-amdgcn-amd-amdhsa--gfx1250"
entries = struct.pack("<4Q", 1, 128, len(code_objects[1]), len(name)) + name
bundle = (b"__CLANG_OFFLOAD_BUNDLE__" + entries).ljust(128, b"\0") + code_objects[1]
add("Loader", [*code_objects, bundle])

program = compile_example("embedding/squares.mlir", "--emit=object")
description = compile_example("ahead-of-time/blas.mlir", "--emit=json")
add("SavedProgram", [*code_objects, program, json.dumps(json.loads(description))])

note = {
    "severity": "note",
    "message": "n",
    "file": "in",
    "line": 2,
    "column": 3,
    "notes": [],
}
messages = [note | {"severity": "warning", "line": 1, "notes": [note]}]
add("Cache", ["\0".join([json.dumps(messages), "{}", "artifact"])])

texts = [
    file.read_text() for file in sorted((source / "test" / "Dialect").rglob("*.mlir"))
]
cases = [
    re.sub(r"\s*//.*", "", case) for text in texts for case in text.split("// -----")
]
add("Syntax", [case for case in cases if "gpu_launch" in case])
