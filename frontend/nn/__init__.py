"""The functions of `torch.nn.functional`, but pure: nothing is updated in place, and randomness takes a key.

Under a transformation they are traced. On plain arrays they compile and run.
"""

# ruff: noqa: I001
from .activations import (
    celu as celu,
    elu as elu,
    gelu as gelu,
    glu as glu,
    hardsigmoid as hardsigmoid,
    hardswish as hardswish,
    hardtanh as hardtanh,
    leaky_relu as leaky_relu,
    log_softmax as log_softmax,
    logsigmoid as logsigmoid,
    mish as mish,
    prelu as prelu,
    relu as relu,
    relu6 as relu6,
    selu as selu,
    sigmoid as sigmoid,
    silu as silu,
    softmax as softmax,
    softplus as softplus,
    softsign as softsign,
    tanh as tanh,
)
from .ctc import ctc_loss as ctc_loss
from .images import (
    adaptive_avg_pool1d as adaptive_avg_pool1d,
    adaptive_avg_pool2d as adaptive_avg_pool2d,
    adaptive_avg_pool3d as adaptive_avg_pool3d,
    adaptive_max_pool1d as adaptive_max_pool1d,
    adaptive_max_pool2d as adaptive_max_pool2d,
    adaptive_max_pool3d as adaptive_max_pool3d,
    avg_pool1d as avg_pool1d,
    avg_pool2d as avg_pool2d,
    avg_pool3d as avg_pool3d,
    conv1d as conv1d,
    conv2d as conv2d,
    conv3d as conv3d,
    conv_transpose1d as conv_transpose1d,
    conv_transpose2d as conv_transpose2d,
    conv_transpose3d as conv_transpose3d,
    interpolate as interpolate,
    max_pool1d as max_pool1d,
    max_pool2d as max_pool2d,
    max_pool3d as max_pool3d,
    pad as pad,
    pixel_shuffle as pixel_shuffle,
)
from .layers import (
    embedding as embedding,
    linear as linear,
    one_hot as one_hot,
    scaled_dot_product_attention as scaled_dot_product_attention,
)
from .losses import (
    binary_cross_entropy as binary_cross_entropy,
    binary_cross_entropy_with_logits as binary_cross_entropy_with_logits,
    cross_entropy as cross_entropy,
    huber_loss as huber_loss,
    kl_div as kl_div,
    l1_loss as l1_loss,
    mse_loss as mse_loss,
    nll_loss as nll_loss,
    smooth_l1_loss as smooth_l1_loss,
)
from .normalization import (
    batch_norm as batch_norm,
    batch_norm_statistics as batch_norm_statistics,
    cosine_similarity as cosine_similarity,
    group_norm as group_norm,
    instance_norm as instance_norm,
    layer_norm as layer_norm,
    normalize as normalize,
    rms_norm as rms_norm,
)
from .random import dropout as dropout, normal as normal, split_key as split_key, uniform as uniform
from .recurrent import gru as gru, lstm as lstm, rnn_relu as rnn_relu, rnn_tanh as rnn_tanh
from .sampling import grid_sample as grid_sample
from .scattering import embedding_bag as embedding_bag, scatter_reduce as scatter_reduce

__all__ = sorted(name for name, member in vars().items() if callable(member))  # pyright: ignore[reportUnsupportedDunderAll]
