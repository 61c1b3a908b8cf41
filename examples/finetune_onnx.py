"""Fine-tunes an ONNX image classifier on a folder of images, and checks the saved model with ONNX Runtime.

    pip install 'pullback[onnx]' onnxruntime pillow
    python examples/finetune_onnx.py resnet18.onnx photos/ --output tuned.onnx

The folder has a sub-folder for each class. The model takes [batch, 3, height, width], normalised as for ImageNet, and
ends in a Gemm, as exported classifiers do.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image, ImageOps
from rich.progress import track

import pullback as pb
from pullback import nn, optim

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def read_images(folder, size):
    """The pixels, the labels, and the names of the classes."""
    files = sorted(path for path in folder.glob("*/*") if path.suffix.lower() in Image.registered_extensions())
    classes = sorted({path.parent.name for path in files})
    if len(classes) < 2 or len(files) < 5:
        raise SystemExit(f"{folder} needs at least five images, in a sub-folder for each of at least two classes")
    pixels = np.stack([ImageOps.fit(Image.open(path).convert("RGB"), size) for path in files])
    return pixels, np.array([classes.index(path.parent.name) for path in files]), classes


def normalised(pixels):
    return np.ascontiguousarray(((pixels / np.float32(255) - MEAN) / DEVIATION).transpose(0, 3, 1, 2))


def replace_head(model, classes):
    """Gives the last layer one output for each class, and gives the names of its weights, which start at zero."""
    graph, initializers = model.graph, {tensor.name: tensor for tensor in model.graph.initializer}
    head = next(node for node in graph.node if graph.output[0].name in node.output)
    if head.op_type != "Gemm":
        raise SystemExit(f"the model must end in a Gemm, not in a {head.op_type}")
    transposed = any(attribute.name == "transB" and attribute.i for attribute in head.attribute)
    features = initializers[head.input[1]].dims[transposed]
    for name, shape in zip(head.input[1:], [(classes, features) if transposed else (features, classes), (classes,)]):
        initializers[name].CopyFrom(onnx.numpy_helper.from_array(np.zeros(shape, np.float32), name))
    graph.output[0].type.tensor_type.shape.dim[1].dim_value = classes
    for info in [info for info in graph.input if info.name in head.input[1:]]:
        graph.input.remove(info)
    del graph.value_info[:]
    return set(head.input[1:])


def train(model, head, pixels, labels, batch, options, rng):
    f, params = pb.from_onnx(model)
    # What is left out of the parameters stays as it is in the file.
    statistics = {name for node in model.graph.node if node.op_type == "BatchNormalization" for name in node.input[3:]}
    params = {name: weight for name, weight in params.items() if name not in statistics}
    optimizer = optim.adam(optim.warmup_cosine_decay_schedule(0, options.rate, options.steps // 10, options.steps))

    @pb.jit
    def step(params, state, images, labels):
        value, gradients = pb.value_and_grad(lambda params: nn.cross_entropy(f(params, images), labels))(params)
        updates, state = optimizer.update(gradients, state, params)
        updates = {name: update * (1 if name in head else options.body) for name, update in updates.items()}
        return optim.apply_updates(params, updates), state, value

    state, losses = optimizer.init(params), []
    for _ in track(range(options.steps), "Fine-tuning"):
        chosen = rng.choice(len(labels), batch, replace=batch > len(labels))
        params, state, value = step(params, state, normalised(pixels[chosen]), labels[chosen])
        losses.append(value)
    print(f"The loss went from {losses[0]:.3f} to {np.mean(losses[-5:]):.3f}.")
    return params


def accuracy(path, pixels, labels, batch):
    session = onnxruntime.InferenceSession(path)
    batches = np.resize(np.arange(len(labels)), (-(-len(labels) // batch), batch))  # the last is filled up
    logits = [session.run(None, {session.get_inputs()[0].name: normalised(pixels[chosen])})[0] for chosen in batches]
    return np.mean(np.concatenate(logits)[: len(labels)].argmax(1) == labels)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, default=Path("tuned.onnx"))
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--batch", type=int, default=16, help="unless the model fixes it")
    parser.add_argument("--size", type=int, default=224, help="of the images, unless the model fixes it")
    parser.add_argument("--rate", type=float, default=3e-3, help="the learning rate of the new last layer")
    parser.add_argument("--body", type=float, default=0.01, help="the share of that rate for the other layers")
    options = parser.parse_args(argv)

    model, rng = onnx.load(options.model), np.random.default_rng(0)
    batch, _, height, width = (max(dim.dim_value, 0) for dim in model.graph.input[0].type.tensor_type.shape.dim)
    batch = batch or options.batch
    pixels, labels, classes = read_images(options.folder, (width or options.size, height or options.size))
    held_out, seen = np.split(rng.permutation(len(labels)), [len(labels) // 5])
    head = replace_head(model, len(classes))
    params = train(model, head, pixels[seen], labels[seen], batch, options, rng)
    pb.save_onnx(options.output, like=model, params=params)
    score = accuracy(options.output, pixels[held_out], labels[held_out], batch)
    print(f"Wrote {options.output}, whose outputs are {', '.join(classes)}.")
    print(f"On ONNX Runtime it gets {score:.0%} of {len(held_out)} held-out images right.")
    return score


if __name__ == "__main__":
    main()
