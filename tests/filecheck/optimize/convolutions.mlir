// RUN: pullback-opt %s -p first-order,lower-convolutions,assign-layouts | filecheck %s
// RUN: pullback-opt %s -p 'first-order,lower-convolutions{winograd=false}' | filecheck %s --check-prefix=DIRECT

!image = tensor<8x32x16x16xf32>
!weight = tensor<32x32x3x3xf32>

// Between two convolutions, everything stays channels-last.
// CHECK-LABEL: @two_layers
// CHECK:       tsr.pad {{.*}} -> tensor<8x18x18x32xf32>
// CHECK:       tsr.winograd
// CHECK-NEXT:  tsr.tanh {{.*}} -> tensor<8x16x16x32xf32>
// CHECK-NEXT:  tsr.pad {{.*}} -> tensor<8x18x18x32xf32>
// CHECK:       tsr.contract {{.*}} -> tensor<8x8x8x32xf32>

// DIRECT-NOT:  tsr.winograd
// DIRECT:      tsr.contract
// DIRECT-NOT:  tsr.winograd
// DIRECT:      tsr.contract
func.func @two_layers(%x: !image, %w: !weight) -> tensor<8x32x8x8xf32> {
  %a = graph.conv2d %x, %w {padding = [1, 1, 1, 1]} : (!image, !weight) -> !image
  %b = graph.tanh %a : (!image) -> !image
  %c = graph.conv2d %b, %w {strides = [2, 2], padding = [1, 1, 1, 1]} : (!image, !weight) -> tensor<8x32x8x8xf32>
  func.return %c : tensor<8x32x8x8xf32>
}
