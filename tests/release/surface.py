"""A program written against the release. Each function uses a part of the public surface, and gives what it saw.

Never change it to make a test pass: it stands for code that users have already written.
"""

import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnx
from helpers.commands import run
from release.calls import wave
from xdsl.passes import ModulePass

import pullback as pb
from pullback import extend, nn, optim

PROGRAMS, STORED = Path(__file__).parent / "programs", Path(__file__).parent / "stored"


def cubes(x, scale=2.0):
    return scale * np.sum(np.sin(x) ** 3)


def derivatives():
    x, with_aux = wave(3), lambda scale, x: (np.tanh(x) * scale, x + 1)
    y, pull, aux = pb.vjp(with_aux, 2.0, x, has_aux=True)
    clipped = pb.custom_vjp(lambda bound, x: x * x, nondiff_argnums=(0,))
    clipped.defvjp(lambda bound, x: (x * x, x), lambda bound, x, g: (np.clip(2 * x * g, -bound, bound),))
    report = pb.check_grad(
        cubes, (x,), order=2, argnums=0, step=1e-5, rtol=1e-4, atol=1e-6, samples=5, seed=1, raise_on_failure=False
    )
    return [
        [y, pull(x), aux, report.passed],
        pb.grad(cubes, argnums=(0, 1))(x, 3.0),
        pb.value_and_grad(lambda x: (cubes(x), x), argnums=0, has_aux=True)(x),
        pb.jvp(with_aux, (2.0, x), (1.0, x), has_aux=True),
        pb.jacobian(with_aux, argnums=1, has_aux=True)(2.0, x),
        pb.hessian(cubes, argnums=0, has_aux=False)(x),
        pb.grad(lambda x: pb.checkpoint(cubes)(x) + np.sum(pb.stop_gradient(x) * clipped(0.5, x)))(x),
        pb.vmap(lambda x, y: x * y, in_axes=(1, None), out_axes=1)(wave(3, 2), x),
    ]


def control_flow():
    def f(x, n):
        a = pb.fori_loop(0, n, lambda i, a: a + x[i] ** 2, 0.0)
        b, rows = pb.scan(lambda b, row: (np.tanh(b + row), b), a, xs=x, length=4, reverse=True)
        c = pb.while_loop(lambda c: c < 9, lambda c: c * (2 + b * b), 1.0)
        for i in range(n):
            if x[i] > 0:
                c = c + x[i] * pb.asarray([1.0, 2.0, 3.0, 4.0], dtype=np.float64)[i]
        return pb.cond(c > 0, lambda c: c + rows.sum(), lambda c: -c, c)

    return pb.jit(pb.value_and_grad(f))(wave(4), 3)


def compiling():
    def step(w, b, x, power, *, name):
        return (w * 2, b + 1), np.sum(x**power, axis=0) * len(name)

    options = {"static_argnums": 3, "static_argnames": "name", "donate_argnums": 0, "donate_argnames": "b"}
    jitted = pb.jit(**options, dynamic_axes={"x": {0: "n"}}, winograd=False)(step)
    results = [jitted(wave(2), wave(2), wave(n, 2), 2, name="abc") for n in (3, 5)]
    lowered = pb.jit(cubes).lower(wave(3))
    stages = "traced import-upstream differentiate first-order lower-convolutions assign-layouts fuse emit-loops"
    texts = [lowered.as_text(stage=stage, locations=False) for stage in stages.split()]
    kernel, *_ = pb.profile(cubes, wave(300), scale=3.0).kernels
    return results, [pb.compile(pb.parse(text))[lowered.name](wave(3)) for text in texts], kernel.calls, kernel._fields


def modules():
    module = pb.load(PROGRAMS / "cube.mlir")
    passes = pb.Pipeline.parse("builtin.module(differentiate{func=cube wrt=0})") + pb.Pipeline(["cse", "dce"])
    stream = io.StringIO()
    derived = passes(module, verify_each=True, print_before=["cse"], print_after=True, timing=True, stream=stream)
    copy = pb.parse(pb.to_text(derived, generic=True, locations=False), name="copy.mlir")
    seen = [str(passes), re.findall(r"IR Dump (.*?) //", stream.getvalue()), list(program := pb.compile(copy))]
    for names in [
        "import-upstream,vectorize,partial-evaluate,defunctionalize,expand,simplify,dynamic-to-static",
        "eliminate-dead-code,canonicalize,first-order,lower-convolutions{winograd=false},assign-layouts,fuse,emit-loops",
        "lower-to-loops{winograd=false}",
    ]:
        seen.append(pb.compile(pb.Pipeline(names)(derived), winograd=True)["cube_grad"](2.0))
    try:
        program["cube"]("two")
    except pb.Error as error:
        seen.append([isinstance(error, TypeError), error.source.startswith("copy.mlir:"), error.message in str(error)])
    lists = pb.parse("""
        !list = !graph.adt<@List>
        graph.data @List { Nil(), Cons(tensor<f64>, !list) }
        func.func @push(%x: tensor<f64>, %l: !list) -> !list {
          %longer = graph.construct @List::@Cons(%x, %l) : (tensor<f64>, !list) -> !list
          func.return %longer : !list
        }""")
    data = pb.compile(lists)["push"](1.0, pb.Data("Cons", 2.0, pb.Data("Nil")))
    return seen, pb.interpret(copy)["cube_grad"](3.0), data.constructor, data.fields


def trees():
    tree, is_list = {"b": [1.0, 2.0], "a": (3.0, None)}, lambda x: isinstance(x, list)
    leaves, structure = pb.tree.flatten(tree, is_leaf=is_list)
    return [
        pb.tree.unflatten(structure, leaves) == tree,
        pb.tree.structure(tree, is_leaf=is_list) == structure,
        pb.tree.leaves(pb.tree.map(np.add, tree, tree, is_leaf=None), is_leaf=None),
        pb.tree.reduce(np.add, tree, 10.0, is_leaf=None),
    ]


def networks():
    def layers(x, key):
        w, labels, row = wave(4, 4), np.array([0, 3, 1]), wave(4)
        chance, image = nn.sigmoid(x), x.reshape(1, 4, 3, 1) * wave(3)
        found = {name: getattr(nn, name)(3 * x) for name in ACTIVATIONS.split()}
        found |= {name: getattr(nn, name)(chance, wave(3, 4) ** 2, reduction="sum") for name in LOSSES.split()}
        for rank in 1, 2, 3:
            data, filters = x.reshape(1, 2, 6, *[1] * (rank - 1)), wave(2, 2, *[2] * rank)
            for name in "conv", "conv_transpose":
                found[f"{name}{rank}d"] = getattr(nn, f"{name}{rank}d")(data, filters, row[:2], 2, int(name == "conv"))
            for name in "max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool":
                found[f"{name}{rank}d"] = getattr(nn, f"{name}{rank}d")(data, (2, 1, 1)[:rank])
        first, second = nn.split_key(key, num=2)
        return found | {
            "batch_norm": nn.batch_norm(x, row, row**2, row, row, training=True, momentum=0.2, eps=1e-3),
            "batch_norm_statistics": nn.batch_norm_statistics(x, row, row**2, momentum=0.2),
            "cosine_similarity": nn.cosine_similarity(x, chance, dim=0, eps=1e-6),
            "cross_entropy": nn.cross_entropy(x, labels, row**2, ignore_index=1, label_smoothing=0.1),
            "dropout": nn.dropout(x, p=0.25, training=True, key=first),
            "embedding": nn.embedding(labels, w, padding_idx=0),
            "group_norm": nn.group_norm(image, 2, weight=row, bias=row, eps=1e-3),
            "instance_norm": nn.instance_norm(image, weight=row, bias=row),
            "interpolate": nn.interpolate(image, scale_factor=2, mode="bilinear", align_corners=False),
            "layer_norm": nn.layer_norm(x, (4,), weight=row, bias=row, eps=1e-3),
            "linear": nn.linear(x, w, bias=row),
            "nll_loss": nn.nll_loss(x, labels, reduction="none"),
            "normal": nn.normal(second, shape=(3,), dtype=np.float64),
            "one_hot": nn.one_hot(labels, num_classes=4),
            "pad": nn.pad(x, (1, 2), mode="reflect"),
            "pixel_shuffle": nn.pixel_shuffle(image, upscale_factor=2),
            "prelu": nn.prelu(x, row),
            "rms_norm": nn.rms_norm(x, (4,), weight=row, eps=1e-3),
            "scaled_dot_product_attention": nn.scaled_dot_product_attention(x, x, x, is_causal=True, scale=0.5),
            "uniform": nn.uniform(key, shape=(3,), dtype=np.float32),
        }

    with patch.dict(os.environ, PULLBACK_INTERPRET="1"):  # compiling them all would take seconds
        return pb.jit(layers)(wave(3, 4), 7)


ACTIVATIONS = """celu elu gelu glu hardsigmoid hardswish hardtanh leaky_relu log_softmax logsigmoid mish normalize relu
relu6 selu sigmoid silu softmax softplus softsign tanh"""
LOSSES = "binary_cross_entropy binary_cross_entropy_with_logits huber_loss kl_div l1_loss mse_loss smooth_l1_loss"


def parameters():
    return {"layers": [{"w": wave(2, 3, dtype=np.float32)}, {"w": wave(3)}], "bias": wave(1)}


def optimizer():
    rate = optim.warmup_cosine_decay_schedule(0.01, 0.1, warmup_steps=1, decay_steps=5, end_value=0.001)
    halve = optim.GradientTransformation(lambda _: (), lambda g, s, params=None: (pb.tree.map(lambda u: u / 2, g), s))
    return optim.chain(
        optim.clip_by_global_norm(max_norm=1.0),
        halve,
        optim.adamw(rate, b1=0.8, b2=0.9, eps=1e-6, eps_root=1e-9, weight_decay=0.1, mask=None),
        optim.sgd(-0.5, momentum=0.9, nesterov=True),
        optim.adam(-0.1),
    )


def train(params, state):
    updates, state = optimizer().update(pb.tree.map(np.cos, params), state, params)
    return optim.apply_updates(params, updates), state


def resuming():
    """Goes on from a checkpoint that the release wrote."""
    params = optim.load(STORED / "parameters.safetensors", like=parameters())
    state = optim.load(STORED / "state.safetensors", like=optimizer().init(params))
    pickled = pickle.loads((STORED / "state.pickle").read_bytes())
    optim.save("next.safetensors", pb.jit(train)(params, state)[0])
    return (
        optim.load("next.safetensors"),
        train(params, pickled)[0],
        pickle.loads((STORED / "data.pickle").read_bytes()),
    )


def extending():
    class StepOp(extend.Composite):
        name = "release.step"
        size, times, axes = extend.Float(1.0), extend.Int(1), extend.Ints((0,))
        negated, mode = extend.Flag(False), extend.Text("near", choices=("near", "down"))

        def expand(self, x: extend.Val):
            extend.tsr.require(self.size > 0, "the size must be positive, not {}", self.size)
            y = (extend.tsr.rint if self.mode == "near" else extend.tsr.floor)(x / self.size) * self.size * self.times
            return (-y if self.negated else y) + x.sum(self.axes) + x.max() + x.mean().astype(x.dtype)

        def vjp(self, g, y, x):
            return g * x

    @extend.register_pass
    @dataclass(frozen=True)
    class Coarsen(ModulePass):
        name = "release-coarsen"
        by: int = 2

        def apply(self, ctx, op):
            for inner in op.walk():
                if isinstance(inner, StepOp):
                    inner.attributes = StepOp.encode_settings(size=inner.size * self.by)

    step = extend.function(StepOp)
    module = pb.parse("""
        func.func @f(%x: tensor<3xf64>) -> tensor<3xf64> {
          %y = release.step %x {size = 0.125} : (tensor<3xf64>) -> tensor<3xf64>
          func.return %y : tensor<3xf64>
        }""")
    coarse = (pb.Pipeline.parse("release-coarsen{by=3}") + [Coarsen()])(module)  # noqa: RUF005
    slope = pb.value_and_grad(lambda x: step(x, size=0.5, times=2, negated=True, mode="down").sum())(wave(3))
    return slope, pb.compile(coarse)["f"](wave(3))


def onnx_models():
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 17]>
        tiny (float[batch, 2] x) => (float[batch, 1] y) <float[2, 1] w = {1, -1}> {
            h = MatMul(x, w)
            y = Tanh(h)
        }""")
    pb.save_onnx("tuned.onnx", like=model, params={"w": 2 * pb.from_onnx(model)[1]["w"]})
    f, params = pb.from_onnx("tuned.onnx")
    return params, pb.jit(f, dynamic_axes=f.dynamic_axes)(params, wave(3, 2, dtype=np.float32))


def one_rank():
    """In a process of its own, since joining a job takes the process over."""
    program = """
import json, numpy as np
from pullback import distributed as d
d.init()
x = np.arange(3.0)
arrays = d.shard(x), d.broadcast(x, root=0), d.average(x, weight=2)
print(json.dumps([d.rank(), d.size(), *(array.tolist() for array in arrays)]))
"""
    local = os.environ | {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"}
    return json.loads(subprocess.check_output([sys.executable, "-c", program], env=local))


def succeed(command, words, **options):
    outcome = run(command, *words.split(), **options)
    assert outcome.status == 0, outcome.err
    return outcome


def tools():
    shutil.copy(PROGRAMS / "cube.mlir", ".")
    instruments = "--mlir-print-ir-before=cse --mlir-print-ir-after=dce --mlir-timing --verify-each=false"
    dumps = succeed("pullback-opt", f"cube.mlir --differentiate=func=cube -p cse,dce -o grad.mlir {instruments}").err
    everything = "--mlir-print-ir-before-all --mlir-print-ir-after-all --mlir-print-op-generic --mlir-print-debuginfo"
    succeed("pullback-opt", f"grad.mlir --pass-pipeline=builtin.module(cse) {everything}")
    faulty = "// expected-error @below {{nonsense}}\ngraph.nonsense\n// -----\n"
    succeed("pullback-opt", "- --split-input-file --verify-diagnostics", stdin=faulty)
    succeed("pullback", "run grad.mlir --function cube_grad --input 2 --output y.npz")
    printed = succeed("pullback", "run cube.mlir -p differentiate{func=cube} -f cube_grad -i 3 --interpret").out
    succeed("pullback", "check-grad cube.mlir --input 2 --order 2 --wrt 0 --rtol 1e-4")
    succeed("pullback", "profile cube.mlir --input 2")
    drawn = succeed("pullback", "draw cube.mlir --format dot --output -").out
    return re.findall(r"IR Dump (.*?) //", dumps), dict(np.load("y.npz")), printed, drawn.startswith("digraph")


def c_interface():
    shutil.copy(PROGRAMS / "loops.mlir", ".")
    machine = "--target x86_64-linux-gnu --cpu x86-64 --threads 2"
    succeed("pullback", f"compile loops.mlir -o loops.o --header loops.h --prefix loops --function main {machine}")
    pb.export(cubes, (wave(3),), "cubes.o", header="cubes.h", prefix="it", target=None, cpu="x86-64", threads=1)
    strict = ["-std=c99", "-Wall", "-Werror", "-I."]
    subprocess.run(["cc", *strict, PROGRAMS / "client.c", "loops.o", "cubes.o", "-lm", "-pthread"], check=True)
    status, failure, *rest = subprocess.run("./a.out", capture_output=True, text=True, check=True).stdout.splitlines()
    statuses = re.findall(r"PULLBACK_\w+ = \d+", Path("loops.h").read_text())
    declared = re.sub(r"/\*.*?\*/|\s", "", Path("cubes.h").read_text(), flags=re.DOTALL)
    return status, failure.split(": ")[:2], rest, statuses[:7], re.findall(r"it_cubes\(.*?\)", declared)


USES = [
    *(derivatives, control_flow, compiling, modules, trees, networks, resuming),
    *(extending, onnx_models, one_rank, tools, c_interface),
]
