"""A sample of the onnx package's node tests. Running node_cases.py runs them all."""

import os

import pytest
from helpers import node_cases

SAMPLE = """add argmax averagepool batch_normalization bitshift cast center_crop_pad clip compress concat conv
convtranspose cumsum depthtospace dequantizelinear div einsum expand gathernd gemm gridsample gru hardmax if_
instance_normalization layernormalization loop lrn lstm matmulinteger maxpool maxunpool negativeloglikelihoodloss
nonmaxsuppression onehot pad pow qlinearconv qlinearmatmul quantizelinear rangeop reducemax reducesum reshape resize
reversesequence rmsnormalization rnn roialign rotaryembedding scan scatterelements sequence_map slice softmax split
squeeze topk trilu"""
EACH = None if os.environ.get("PULLBACK_THOROUGH") == "1" else 3


@pytest.mark.parametrize("module", SAMPLE.split())
def test_node_cases(module):
    """Some cases of each module pass, and the others are refused: `outcome` raises on a wrong value."""
    cases = node_cases.cases([module])
    passed = 0
    for case in (*cases[::5], *(case for i, case in enumerate(cases) if i % 5)):
        passed += node_cases.outcome(case)[0] in (node_cases.PASSED, node_cases.PASSED_FIXED)
        if passed == EACH:
            break
    assert passed
