// RUN: pullback-opt %s -p vectorize | filecheck %s

!row = tensor<2x4xf32>
!weights = tensor<4x4xf32>

func.func private @layer(%x: !row, %w: !weights) -> !row {
  %positive = graph.exp %w : (!weights) -> !weights
  %y = graph.matmul %x, %positive : (!row, !weights) -> !row
  func.return %y : !row
}

// What all lanes share is computed once, and their products are one contraction.
// CHECK-LABEL: func.func @batch
// CHECK-NEXT:    tsr.exp {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT:    tsr.contract {{.*}} : (tensor<7x2x4xf32>, tensor<4x4xf32>) -> tensor<7x2x4xf32>
// CHECK-NEXT:    func.return
func.func @batch(%x: tensor<7x2x4xf32>, %w: !weights) -> tensor<7x2x4xf32> {
  %y = autodiff.vmap @layer(%x, %w) {mapped = [0]} : (tensor<7x2x4xf32>, !weights) -> tensor<7x2x4xf32>
  func.return %y : tensor<7x2x4xf32>
}

// A gradient that is in no map stays.
// CHECK-LABEL: func.func @slope
// CHECK-NEXT:    autodiff.grad
func.func @slope(%x: !row, %w: !weights) -> !row {
  %y, %dx = autodiff.grad @layer(%x, %w) {wrt = [0]} : (!row, !weights) -> (!row, !row)
  func.return %dx : !row
}

// A pullback that a map applies must be known first.
// CHECK-LABEL: func.func @rows
// CHECK-NOT:     autodiff.v
// CHECK:         tsr.contract
func.func @rows(%x: !row, %w: !weights, %g: tensor<7x2x4xf32>) -> tensor<7x2x4xf32> {
  %y, %pullback = autodiff.vjp @layer(%x, %w) {wrt = [0]} : (!row, !weights) -> (!row, (!row) -> !row)
  %dx = autodiff.vmap %pullback(%g) : (tensor<7x2x4xf32>) -> tensor<7x2x4xf32>
  func.return %dx : tensor<7x2x4xf32>
}
