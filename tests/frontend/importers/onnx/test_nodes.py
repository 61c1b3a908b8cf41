"""The onnx package's node tests: all that pass are traced, and a sample is run. Running node_cases.py runs them all."""

import os

import pytest
from helpers import node_cases

import pullback as pb

SAMPLE = """add argmax averagepool batch_normalization bitshift cast center_crop_pad clip compress concat conv
convtranspose cumsum depthtospace dequantizelinear dft div einsum expand gathernd gemm gridsample gru hardmax if_
instance_normalization layernormalization loop lrn lstm matmulinteger maxpool maxunpool negativeloglikelihoodloss
nonmaxsuppression onehot pad pow qlinearconv qlinearmatmul quantizelinear rangeop reducemax reducesum reshape resize
reversesequence rmsnormalization rnn roialign rotaryembedding scan scatterelements sequence_map slice softmax split
squeeze topk trilu"""
THOROUGH = os.environ.get("PULLBACK_THOROUGH") == "1"
PASSING = node_cases.listed()


@pytest.mark.parametrize("module", SAMPLE.split())
def test_listed_cases_give_their_values(module):
    chosen = [case for case in node_cases.cases(module) if case.name in PASSING]
    assert chosen
    for case in chosen[:: 1 if THOROUGH else -(-len(chosen) // 3)]:
        assert node_cases.outcome(case) == (PASSING[case.name], ""), case.name


def test_no_listed_case_is_refused():
    """Another release of onnx has other cases, so a few may be missing."""
    chosen = [case for module in node_cases.MODULES for case in node_cases.cases(module) if case.name in PASSING]
    assert len(chosen) > 0.75 * len(PASSING)
    refusals = {}
    for case in chosen:
        try:
            node_cases.trace(case, PASSING[case.name])
        except pb.Error as error:
            refusals[case.name] = str(error)
    assert not refusals
