// RUN: pullback-opt %s -p first-order,assign-layouts,fuse | filecheck %s
// RUN: pullback-opt %s -p 'first-order,assign-layouts,fuse{column_sums=true}' | filecheck %s --check-prefix=SUMS

!m = tensor<64x64xf32>
!v = tensor<64xf32>

// What follows a product is its epilogue.
// CHECK-LABEL: @epilogue
// CHECK:       tsr.kernel
// CHECK:       tsr.contract
// CHECK-NOT:   tsr.kernel
// CHECK:       tsr.tanh
// CHECK-NOT:   tsr.kernel
// CHECK:       func.return
func.func @epilogue(%a: !m, %b: !m, %bias: !v) -> !m {
  %p = graph.matmul %a, %b : (!m, !m) -> !m
  %q = graph.add %p, %bias : (!m, !v) -> !m
  %r = graph.tanh %q : (!m) -> !m
  func.return %r : !m
}

// Two reductions make one pass, and what they share is not stored.
// CHECK-LABEL: @siblings
// CHECK:       tsr.kernel {{.*}} -> (tensor<64xf32>, tensor<64xf32>)
// CHECK-NOT:   tsr.kernel
// CHECK:       func.return
func.func @siblings(%a: !m) -> (!v, !v) {
  %e = graph.exp %a : (!m) -> !m
  %sum = graph.sum %e {axis = 0} : (!m) -> !v
  %max = graph.max %e {axis = 0} : (!m) -> !v
  func.return %sum, %max : !v, !v
}

// A broadcast operand is computed once, at its own size.
// CHECK-LABEL: @repeated
// CHECK:       tsr.kernel {{.*}} -> tensor<64xf32>
// CHECK-NEXT:  tsr.exp
// CHECK:       tsr.kernel {{.*}} -> tensor<64x64xf32>
func.func @repeated(%a: !m, %b: !v) -> !m {
  %e = graph.exp %b : (!v) -> !v
  %r = graph.multiply %a, %e : (!m, !v) -> !m
  func.return %r : !m
}

// The second sum reads %x anyway, so it computes the large %y again and does not read that too.
// CHECK-LABEL: @computed_again
// CHECK:       tsr.mul
// CHECK:       tsr.contract
// CHECK:       tsr.kernel (%{{[0-9]+}} = %{{[0-9]+}}, %{{[0-9]+}} = %{{[0-9]+}}) :
// CHECK:       tsr.mul
// CHECK:       tsr.sum
func.func @computed_again(%x: tensor<512x512xf32>, %w: tensor<512x512xf32>) -> tensor<512xf32> {
  %y = tsr.mul %x, %x : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %z = tsr.contract %y, %w {spec = "mk,kn->mn"} : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %r = tsr.view %z[d0, 0] to [512, 512] : (tensor<512x512xf32>) -> tensor<512x512xf32>
  %a = tsr.add %y, %r : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %b = tsr.sub %a, %x : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %s = tsr.sum %b {axes = [0]} : (tensor<512x512xf32>) -> tensor<512xf32>
  func.return %s : tensor<512xf32>
}

// CHECK-LABEL: @column_sums
// CHECK:       tsr.contract
// CHECK:       tsr.kernel
// CHECK:       tsr.sum
// SUMS-LABEL:  @column_sums
// SUMS:        tsr.contract
// SUMS-NEXT:   tsr.sum
func.func @column_sums(%x: tensor<8192x8xf32>, %w: tensor<8x24xf32>) -> tensor<24xf32> {
  %y = tsr.contract %x, %w {spec = "mk,kn->mn"} : (tensor<8192x8xf32>, tensor<8x24xf32>) -> tensor<8192x24xf32>
  %s = tsr.sum %y {axes = [0]} : (tensor<8192x24xf32>) -> tensor<24xf32>
  func.return %s : tensor<24xf32>
}
