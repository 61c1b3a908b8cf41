// A 3x3 convolution that takes Winograd's method, a strided one that does not, pooling, and all their gradients.

!image = tensor<4x16x12x12xf32>
!wide = tensor<16x16x3x3xf32>
!narrow = tensor<3x16x2x2xf32>
!small = tensor<4x3x6x6xf32>
!real = tensor<f32>

func.func private @loss(%x: !image, %v: !wide, %w: !narrow) -> !real {
  %a = graph.conv2d %x, %v {padding = [1, 1, 1, 1]} : (!image, !wide) -> !image
  %b = graph.tanh %a : (!image) -> !image
  %c = graph.conv2d %b, %w {strides = [2, 2]} : (!image, !narrow) -> !small
  %d = graph.max_pool2d %c {pool_size = [2, 2], strides = [2, 2]} : (!small) -> tensor<4x3x3x3xf32>
  %s = graph.sum %d : (tensor<4x3x3x3xf32>) -> !real
  func.return %s : !real
}

func.func @main(%x: !image, %v: !wide, %w: !narrow) -> (!real, !image, !wide, !narrow) {
  %s, %dx, %dv, %dw = autodiff.grad @loss(%x, %v, %w) : (!image, !wide, !narrow) -> (!real, !image, !wide, !narrow)
  func.return %s, %dx, %dv, %dw : !real, !image, !wide, !narrow
}
