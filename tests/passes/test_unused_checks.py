"""A check fires even if nothing uses the value that it guards, whichever passes have run."""

import numpy as np
import pytest

import pullback as pb

READ = "%unused = tsr.view %x[%i] to [] : (tensor<3xf64>, !int) -> tensor<f64>"
PLACES = {
    "primitive": READ,
    "composite": '%unused = graph.take %x, %i {mode = "raise"} : (tensor<3xf64>, !int) -> tensor<f64>',
    "loop": f"""%zero = graph.constant dense<0> : !int
        %last = graph.for %k = %zero to %i (%a = %y) : (tensor<f64>) {{
          {READ}
          graph.yield %unused : tensor<f64>
        }}""",
    "call": "%unused = func.call @read(%x, %i) : (tensor<3xf64>, !int) -> tensor<f64>",
}
PASSES = [
    "cse",
    "dce",
    "canonicalize",
    "simplify",
    "expand",
    "eliminate-dead-code",
    "partial-evaluate",
    "differentiate{func=main}",
]


@pytest.mark.parametrize("place", PLACES)
def test_an_index_out_of_range(place):
    module = pb.parse(f"""!int = tensor<i64>
        func.func private @read(%x: tensor<3xf64>, %i: !int) -> tensor<f64> {{
          {READ}
          func.return %unused : tensor<f64>
        }}
        func.func @main(%x: tensor<3xf64>, %y: tensor<f64>, %i: !int) -> tensor<f64> {{
          {PLACES[place]}
          func.return %y : tensor<f64>
        }}""")
    for program in [pb.compile(module), pb.interpret(module), *(pb.interpret(pb.Pipeline(p)(module)) for p in PASSES)]:
        for function in program.values():
            function(np.ones(3), 5.0, 2)
            with pytest.raises(IndexError, match="index 3"):
                function(np.ones(3), 5.0, 3)
