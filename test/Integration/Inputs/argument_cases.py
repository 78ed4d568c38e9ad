"""Prints a program that launches kernels with random signatures.

The host builds each argument out of distinct numbers. The kernel takes it apart
and writes the numbers out, and the host compares them with a list made here.
"""

import itertools
import random
import sys

SCALARS = ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"]
MECHANISMS = ["kernarg", "constant", "global", "heavy"]


def random_type(rng, depth=0):
    """A type's text, and for each number in it, its position and its own type."""
    kind = rng.choice(["scalar"] * 3 + ["vector"] + ["array", "struct"] * (depth < 2))
    if kind == "scalar":
        scalar = rng.choice(SCALARS)
        return scalar, [((), None, scalar)]
    if kind == "vector":
        scalar, size = rng.choice(SCALARS[1:]), rng.randint(2, 4)
        return f"vector<{size}x{scalar}>", [((), n, scalar) for n in range(size)]
    count = rng.randint(1, 3)
    if kind == "array":
        members = [random_type(rng, depth + 1)] * count
        text = f"!llvm.array<{count} x {members[0][0]}>"
    else:
        members = [random_type(rng, depth + 1) for _ in range(count)]
        text = f"!llvm.struct<({', '.join(member for member, _ in members)})>"
    return text, [
        (((index, member), *path), lane, scalar)
        for index, (member, leaves) in enumerate(members)
        for path, lane, scalar in leaves
    ]


class Code:
    def __init__(self):
        self.lines, self.names = [], itertools.count()

    def add(self, op):
        self.lines.append(f"  %v{(number := next(self.names))} = {op}")
        return f"%v{number}"


def write_case(number, rng):
    host, kernel, arguments, parameters, expected = Code(), Code(), [], [], []
    for index in range(rng.randint(1, 9)):
        whole, leaves = random_type(rng)
        value = host.add(f"llvm.mlir.zero : {whole}")
        for path, lane, scalar in leaves:
            bits = int(scalar.lstrip("ibf"))
            # Floats stay finite, so that their bits survive every move.
            word = rng.getrandbits(bits) & ~(1 << bits - 2 if "f" in scalar else 0)
            word -= (word >> bits - 1) << bits if bits > 1 else 0
            part = host.add(f"arith.constant {word} : i{bits}")
            part = host.add(f"arith.bitcast {part} : i{bits} to {scalar}")
            place, holder, found = [i for i, _ in path], whole, f"%a{index}"
            inner = value
            if path:
                holder = path[-1][1]
                inner = host.add(f"llvm.extractvalue {value}{place} : {whole}")
                found = kernel.add(f"llvm.extractvalue {found}{place} : {whole}")
            if lane is not None:
                part = host.add(
                    f"vector.insert {part}, {inner}[{lane}] : {scalar} into {holder}"
                )
                found = kernel.add(
                    f"vector.extract {found}[{lane}] : {scalar} from {holder}"
                )
            if path:
                part = host.add(f"llvm.insertvalue {part}, {value}{place} : {whole}")
            value = part

            found = kernel.add(f"arith.bitcast {found} : {scalar} to i{bits}")
            if bits < 64:
                extend = "extsi" if bits > 1 else "extui"
                found = kernel.add(f"arith.{extend} {found} : i{bits} to i64")
            kernel.lines.append(f"  affine.store {found}, %out[{len(expected)}] : !out")
            expected.append(word)
        arguments.append(f"{value} : {whole}")
        parameters.append(f"%a{index} : {whole}")

    position = rng.randint(0, len(arguments))
    for entries in (arguments, parameters):
        entries.insert(position, "%out : !out")
    mechanism = MECHANISMS[number % len(MECHANISMS)]
    # An assertion adds the hidden kernel state, after the other arguments.
    if rng.random() < 0.5:
        size = kernel.add("memref.dim %out, %c0 : !out")
        fits = kernel.add(f"arith.cmpi ugt, {size}, %c0 : index")
        kernel.lines.append(f'  cf.assert {fits}, "no room"')
    table = f"memref<{len(expected)}xi64>"
    kernel_lines, host_lines = "\n".join(kernel.lines), "\n".join(host.lines)
    return (
        f"""gpu.func @case{number}({", ".join(parameters)}) kernel
    attributes {{gpu_launch.arguments = "{mechanism}"}} {{
  %c0 = arith.constant 0 : index
{kernel_lines}
  gpu.return
}}""",
        f"""memref.global "private" @expected{number} : {table} = dense<{expected}>
func.func private @case{number}() {{
{host_lines}
  %size = arith.constant {len(expected)} : index
  %out = gpu.alloc(%size) : !out
  gpu_launch.kernel @kernels::@case{number} grid(1) block(1)
      args({", ".join(arguments)})
  %host = memref.alloca(%size) : !out
  gpu.memcpy %host, %out : !out, !out
  gpu.dealloc %out : !out
  %table = memref.get_global @expected{number} : {table}
  affine.for %i = 0 to {len(expected)} {{
    %found = affine.load %host[%i] : !out
    %wanted = affine.load %table[%i] : {table}
    %right = arith.cmpi eq, %found, %wanted : i64
    cf.assert %right, "wrong value in case {number}"
  }}
  return
}}""",
    )


def main():
    rng = random.Random(1)
    numbers = range(int(sys.argv[1]))
    kernels, hosts = zip(*(write_case(n, rng) for n in numbers), strict=True)
    print("!out = memref<?xi64>", "gpu.module @kernels {", *kernels, "}", sep="\n")
    print(*hosts, "func.func @main() {", sep="\n")
    for number in numbers:
        print(f"  call @case{number}() : () -> ()")
    print('  vector.print str "every case is right\\n"\n  return\n}')


main()
