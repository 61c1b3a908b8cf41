"""Writes the other files here: the programs as `mlir-opt` prints them, and what `mlir-runner` computes with them.

Run it with the folder in which MLIR is installed (conda-forge has the package `mlir`): `python make.py PREFIX`.
"""

import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np

from pullback.dialects.upstream.named import NAMED

HERE = Path(__file__).parent
FORMS = {"custom": [], "generic": ["--mlir-print-op-generic"], "debug": ["--mlir-print-debuginfo"]}
LOWERING = """convert-elementwise-to-linalg transform-interpreter
one-shot-bufferize{bufferize-function-boundaries=true,allow-return-allocs-from-loops=true} convert-linalg-to-loops
expand-strided-metadata affine-expand-index-ops lower-affine convert-math-to-funcs convert-scf-to-cf
convert-math-to-llvm convert-math-to-libm convert-arith-to-llvm convert-to-llvm reconcile-unrealized-casts"""
EXTENTS = dict(zip("nbgmkcfadhwzyx", [2, 2, 2, 3, 4, 2, 3, 2, 1, 2, 3, 2, 3, 2]))
FLOATS = [0.0, -0.0, 0.5, -1.0, 2.5, -27.0, 1e-40, 3e9, np.inf, -np.inf, np.nan]
DTYPES = {"f32": "float32", "f64": "float64", "i1": "bool", "i8": "int8", "i32": "int32", "i64": "int64"}
DTYPES |= {"index": "int64", "i16": "int16"}


def tensor(shape, element):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


def function(name, inputs, outputs, body):
    arguments = ", ".join(f"%a{i}: {type}" for i, type in enumerate(inputs))
    results = ", ".join(f"%r#{i}" for i in range(len(outputs)))
    head = f"func.func @{name}({arguments}) -> ({', '.join(outputs)})"
    return f"{head} {{\n %r:{len(outputs)} = {body}\n return {results} : {', '.join(outputs)}\n}}\n"


def named_program(name, spec):
    """Only the shapes come from our table. MLIR checks them, and gives the values."""
    element = "i32" if re.search("unsigned|_q$|quantized", name) else "f32"
    windows = [letter for letter in spec or "" if letter.isupper()]
    has_steps = windows and not re.fullmatch(r"conv_\dd", name)
    strides, gaps = ([n[i] if has_steps else 1 for i in range(len(windows))] for n in ((2, 1, 2), (1, 2, 2)))
    extents = EXTENTS | {
        letter: (EXTENTS[letter.lower()] - 1) * stride + (EXTENTS["zyx"["DHW".index(letter)]] - 1) * gap + 1
        for letter, stride, gap in zip(windows, strides, gaps)
    }
    count = 3 if name == "select" else 2 if re.match("add|sub|mul|div|max|min|powf", name) else 1
    *terms, last = (spec or "m," * count + "m").replace("->", ",").split(",")
    narrow = "i8" if len(terms) == 4 else element
    inputs = [tensor(map(extents.get, term), narrow) if term else element for term in terms]
    inputs[0] = tensor([3], "i1") if name == "select" else inputs[0]
    output = tensor(map(extents.get, last), element)
    vector = tensor([len(windows)], "i64")
    settings = f"{{strides = dense<{strides}> : {vector}, dilations = dense<{gaps}> : {vector}}}" if has_steps else ""
    given = ", ".join(f"%a{i}" for i in range(len(inputs)))
    body = f"linalg.{name} {settings} ins({given} : {', '.join(inputs)}) outs(%a{len(inputs)} : {output}) -> {output}"
    return function(f"named_{name}", [*inputs, output], [output], body)


def integers(element):
    """The ends of the range, and some small numbers."""
    info = np.iinfo(DTYPES[element]) if element != "i1" else None
    return [info.min, info.min + 1, -7, -1, 0, 1, 2, 6, info.max] if info else [False, True]


def scalar_cases():
    """Each is a name, a line, the operands' types, the results', and the values to combine for each operand."""
    for name in ["erfc", "cbrt", "exp2", "round", "roundeven", "rsqrt", "trunc", "absf"]:
        yield f"math.{name} %x0 : f32", ["f32"], ["f32"], [FLOATS]
    for name in ("isnan", "isfinite"):
        yield f"math.{name} %x0 : f32", ["f32"], ["i1"], [FLOATS]
    for name in ["remf", "maximumf", "minimumf"]:
        yield f"arith.{name} %x0, %x1 : f32", ["f32"] * 2, ["f32"], [FLOATS] * 2
    for name in ["maxnumf", "minnumf"]:  # which of two zeros they give is open
        yield f"arith.{name} %x0, %x1 : f32", ["f32"] * 2, ["f32"], [FLOATS[2:], FLOATS]
    for real, whole in (("f32", "i32"), ("f64", "i64")):
        yield f"arith.bitcast %x0 : {real} to {whole}", [real], [whole], [[*FLOATS, 2 - 2**-23, 1e-310]]
        yield f"arith.bitcast %x0 : {whole} to {real}", [whole], [real], [[*integers(whole), 2**30 + 5]]
        yield f"arith.fptoui %x0 : {real} to {whole}", [real], [whole], [[0.5, 3e9, 1e19 if whole == "i64" else 7]]
    for t in ("i1", "i8", "i32", "i64"):
        values = integers(t)
        divisors, counts = [n for n in values if n and n != -1], [0, 1, 5, 7]
        for name in ["addi", "subi", "muli", "maxsi", "minui"]:
            yield f"arith.{name} %x0, %x1 : {t}", [t] * 2, [t], [values] * 2
        for predicate in ("slt", "uge"):
            yield f"arith.cmpi {predicate}, %x0, %x1 : {t}", [t] * 2, ["i1"], [values] * 2
        for name in ("sitofp", "uitofp"):
            yield f"arith.{name} %x0 : {t} to f32", [t], ["f32"], [values]
        for name in ("index_cast", "index_castui"):
            yield f"arith.{name} %x0 : {t} to index", [t], ["index"], [values]
        yield f"arith.index_cast %x0 : index to {t}", ["index"], [t], [[*integers("i64"), 200]]
        if t == "i1":
            continue
        for name in ["divsi", "remsi", "floordivsi", "divui", "remui", "ceildivui"]:
            yield f"arith.{name} %x0, %x1 : {t}", [t] * 2, [t], [values, divisors]
        for name in ["shli", "shrsi", "shrui"]:
            yield f"arith.{name} %x0, %x1 : {t}", [t] * 2, [t], [values, counts]
        for name in ["ctlz", "cttz", "ctpop", "absi"]:
            yield f"math.{name} %x0 : {t}", [t], [t], [values]
        yield f"math.ipowi %x0, %x1 : {t}", [t] * 2, [t], [[*divisors, -1], [-3, -2, *counts]]
        yield f"arith.addui_extended %x0, %x1 : {t}, i1", [t] * 2, [t, "i1"], [values] * 2
        for name in ("mului_extended", "mulsi_extended"):
            yield f"arith.{name} %x0, %x1 : {t}", [t] * 2, [t, t], [values] * 2
    yield "arith.trunci %x0 overflow<nsw> : i32 to i8", ["i32"], ["i8"], [[-3, 100]]


def scalar_programs(chosen):
    """Each maps one scalar function over vectors, whose values it adds to `chosen`."""
    for line, takes, gives, values in scalar_cases():
        name = "_".join(["scalar", *re.findall(r"(?<![%\w])\w+", line.partition(".")[2])])
        columns = [np.array(column).astype(DTYPES[t]) for column, t in zip(zip(*product(*values)), takes)]
        chosen[name] = columns + [np.zeros(len(columns[0]), DTYPES[t]) for t in gives]
        types = [tensor(columns[0].shape, t) for t in takes + gives]
        ins, outs = (
            f"{', '.join(f'%a{i}' for i in part)} : {', '.join(types[i] for i in part)}"
            for part in (range(len(takes)), range(len(takes), len(types)))
        )
        maps = ", ".join(["affine_map<(i) -> (i)>"] * len(types))
        body = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}} ins({ins}) outs({outs}) {{
          ^bb0({", ".join(f"%x{i}: {t}" for i, t in enumerate(takes + gives))}):
            %y:{len(gives)} = {line}
            linalg.yield {", ".join(f"%y#{i}" for i in range(len(gives)))} : {", ".join(gives)}
          }} -> ({", ".join(types[len(takes) :])})"""
        yield function(name, types, types[len(takes) :], body)


def layout(type):
    *shape, element = re.split(r"(?<=[\d?])x", type.removeprefix("tensor<").removesuffix(">"))
    return shape, element


def draw(type, rng):
    shape, element = layout(type)
    normal = rng.normal(size=[*map(int, shape)])
    values = (
        normal > 0 if element == "i1" else normal if element[0] == "f" else np.where(abs(normal) < 0.1, 1, normal * 40)
    )
    return np.asarray(values).astype(DTYPES[element])


def literal(x):
    if x.ndim:
        return f"[{', '.join(map(literal, x))}]"
    return f"0x{x.view(f'u{x.itemsize}'):X}" if x.dtype.kind == "f" else str(x).lower()


def caller(name, inputs, outputs, arguments):
    """A function that calls this one, and prints each result's extents and then its elements, all as 64 bits."""
    lines = [f"func.func @run_{name}() {{", *(f"%c{i} = arith.constant {i} : index" for i in range(8))]
    for i, (type, x) in enumerate(zip(inputs, arguments)):
        value = f"dense<{literal(x)}> : {type}" if "<" in type else f"{literal(x)} : {type}"
        lines.append(f"%a{i} = arith.constant {literal(x) if type == 'i1' else value}")
    given = ", ".join(f"%a{i}" for i in range(len(inputs)))
    lines.append(f"%r:{len(outputs)} = call @{name}({given}) : ({', '.join(inputs)}) -> ({', '.join(outputs)})")
    for i, type in enumerate(outputs):
        shape, element = layout(type)
        axes, value = range(len(shape)), f"%e{i}" if "<" in type else f"%r#{i}"
        lines += [f"%n{i}_{a} = tensor.dim %r#{i}, %c{a} : {type}" for a in axes]
        lines += [f"func.call @show_index(%n{i}_{a}) : (index) -> ()" for a in axes]
        lines += [f"scf.for %i{a} = %c0 to %n{i}_{a} step %c1 {{" for a in axes]
        lines += [f"%e{i} = tensor.extract %r#{i}[{', '.join(f'%i{a}' for a in axes)}] : {type}"] * ("<" in type)
        lines.append(f"func.call @show_{element}({value}) : ({element}) -> ()" + "}" * len(shape))
    return "\n".join([*lines, "return\n}\n"])


def printers():
    yield "func.func private @printI64(i64)\nfunc.func private @printNewline()\n"
    for t in DTYPES:
        widen = {"f32": "extf", "index": "index_cast", "i1": "extui", "f64": "bitcast", "i64": "bitcast"}.get(
            t, "extsi"
        )
        wide = "f64" if t[0] == "f" else "i64"
        yield f"""func.func @show_{t}(%x: {t}) {{
          %y = arith.{widen} %x : {t} to {wide}
          %z = arith.bitcast %y : {wide} to i64
          call @printI64(%z) : (i64) -> ()
          call @printNewline() : () -> ()
          return
        }}"""


def main(prefix):
    def run(tool, text, *flags):
        return subprocess.run([prefix / "bin" / tool, *flags], input=text, text=True, stdout=-1, check=True).stdout

    chosen, rng, arrays = {}, np.random.default_rng(0), {}
    written, mark, resources = (HERE / "programs.mlir").read_text().partition("{-#")
    by_hand = {"contract", "fill", "fill_rng_2d", "transpose", "broadcast"}
    written += "".join(named_program(name, spec) for name, (spec, _) in NAMED.items() if name not in by_hand)
    written += "".join(scalar_programs(chosen))
    for form, flags in FORMS.items():
        (HERE / f"{form}.mlir").write_text(run("mlir-opt", written + mark + resources, *flags))
    found = re.findall(r"func.func @(\w+)\((.*?)\) -> \(?(.*?)\)? \{", (HERE / "custom.mlir").read_text())
    signatures = {name: (re.findall(r": ([^,]+)", takes), gives.split(", ")) for name, takes, gives in found}
    for name, (inputs, outputs) in signatures.items():
        arguments = chosen.get(name) or [draw(type, rng) for type in inputs]
        arrays |= {f"{name}/in/{i}": x for i, x in enumerate(arguments)}
        written += caller(name, inputs, outputs, arguments)
    written += f"func.func @main() {{ {' '.join(f'call @run_{name}() : () -> ()' for name in signatures)} return }}"
    passes = [f"--transform-preload-library=transform-library-paths={HERE / 'decompose.transform'}"]
    passes += [f"--{step.replace('{', '=').replace(',', ' ').removesuffix('}')}" for step in LOWERING.split()]
    lowered = run("mlir-opt", written + "".join(printers()) + mark + resources, *passes)
    library = next((prefix / "lib").glob("libmlir_c_runner_utils.*"))
    numbers = map(int, run("mlir-runner", lowered, "--entry-point-result=void", f"--shared-libs={library}").split())
    for name, (_, outputs) in signatures.items():
        for i, (axes, element) in enumerate(map(layout, outputs)):
            shape = [next(numbers) for _ in axes]
            bits = np.array([next(numbers) for _ in np.ndindex(*shape)], np.int64).reshape(shape)
            arrays[f"{name}/out/{i}"] = (bits.view(np.float64) if element[0] == "f" else bits).astype(DTYPES[element])
    np.savez_compressed(HERE / "values.npz", **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
