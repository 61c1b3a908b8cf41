// RUN: pullback-opt %s -p first-order,split-complex | filecheck %s
// RUN: pullback-opt %s -p first-order,split-complex,assign-layouts,fuse | filecheck %s --check-prefix=FUSED

!z = tensor<4xcomplex<f32>>
!m = tensor<4x4xf32>
!zm = tensor<4x4xcomplex<f32>>

// An entry takes and gives the same bytes as before, and says which of its tensors are complex.
// CHECK-LABEL: @product
// CHECK-SAME:  tensor<4x2xf32>, {{.*}}: tensor<4x2xf32>) -> tensor<4x2xf32>
// CHECK-SAME:  pullback.interleaved = [0 : i64, 1 : i64, 2 : i64]
// CHECK:       tsr.sub
// CHECK:       tsr.add
// CHECK:       tsr.concatenate
func.func @product(%a: !z, %b: !z) -> !z {
  %y = graph.multiply %a, %b : (!z, !z) -> !z
  func.return %y : !z
}

// A real matrix needs no product for its imaginary part, and a part that nothing reads is not computed.
// CHECK-LABEL: @real_factor
// CHECK:       tsr.contract
// CHECK-NEXT:  func.return
func.func @real_factor(%m: !m, %z: !z) -> tensor<4xf32> {
  %c = graph.cast %m {dtype = complex<f32>} : (!m) -> !zm
  %p = graph.matmul %c, %z : (!zm, !z) -> !z
  %y = graph.imag %p : (!z) -> tensor<4xf32>
  func.return %y : tensor<4xf32>
}

// The two parts of an argument are views with equal steps, so their sums share one pass.
// FUSED-LABEL: @inner
// FUSED:       tsr.kernel
// FUSED-NOT:   tsr.kernel
// FUSED:       func.return
func.func @inner(%a: tensor<99xcomplex<f32>>) -> tensor<f32> {
  %y = graph.matmul %a, %a : (tensor<99xcomplex<f32>>, tensor<99xcomplex<f32>>) -> tensor<complex<f32>>
  %r = graph.real %y : (tensor<complex<f32>>) -> tensor<f32>
  func.return %r : tensor<f32>
}
