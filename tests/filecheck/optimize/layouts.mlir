// RUN: pullback-opt %s -p first-order,assign-layouts,fuse | filecheck %s

!points = tensor<10000x3xf64>
!v = tensor<1000xf64>

// A short last axis is unrolled, so that one kernel runs along the long one.
// CHECK-LABEL: @normalized
// CHECK:       tsr.kernel
// CHECK-DAG:   tsr.view {{.*}}[d0, 0] to [10000]
// CHECK-DAG:   tsr.view {{.*}}[d0, 2] to [10000]
// CHECK-NOT:   tsr.kernel
// CHECK:       tsr.stack {{.*}} -> tensor<10000x3xf64>
// CHECK-NOT:   tsr.kernel
// CHECK:       func.return
func.func @normalized(%x: !points) -> !points {
  %sum = tsr.sum %x {axes = [1]} : (!points) -> tensor<10000xf64>
  %wide = tsr.view %sum[d0] to [10000, 3] : (tensor<10000xf64>) -> !points
  %y = tsr.div %x, %wide : (!points, !points) -> !points
  func.return %y : !points
}

// Element-wise work is one flat loop already.
// CHECK-LABEL: @flat
// CHECK-NOT:   tsr.stack
// CHECK:       tsr.exp {{.*}} -> tensor<10000x3xf64>
func.func @flat(%x: !points) -> !points {
  %y = tsr.exp %x : (!points) -> !points
  func.return %y : !points
}

// A kernel reads through a concatenation that is mostly one part.
// CHECK-LABEL: @shifted
// CHECK:       tsr.kernel
// CHECK-NOT:   tsr.kernel
// CHECK:       tsr.splice {{.*}} {corner = [1]}
// CHECK-NOT:   tsr.kernel
// CHECK:       func.return
func.func @shifted(%first: tensor<1xf64>, %x: !v) -> !v {
  %rest = tsr.view %x[d0] to [999] : (!v) -> tensor<999xf64>
  %moved = tsr.concatenate %first, %rest {axis = 0} : (tensor<1xf64>, tensor<999xf64>) -> !v
  %y = tsr.mul %x, %moved : (!v, !v) -> !v
  func.return %y : !v
}

// A small update still costs only what it touches.
// CHECK-LABEL: @touched
// CHECK-NOT:   tsr.splice
// CHECK:       tsr.set_at
func.func @touched(%x: !v, %few: tensor<100xf64>) -> !v {
  %y = tsr.set_at %x[d0 + 5] = %few : (!v, tensor<100xf64>) -> !v
  func.return %y : !v
}

// A column that every row reads is copied first.
// CHECK-LABEL: @column
// CHECK:       tsr.kernel {{.*}} -> tensor<64xf64>
// CHECK:       tsr.kernel {{.*}} -> tensor<64x64xf64>
func.func @column(%a: tensor<64x64xf64>, %b: tensor<64x64xf64>) -> tensor<64x64xf64> {
  %column = tsr.view %b[d1, 7] to [64, 64] : (tensor<64x64xf64>) -> tensor<64x64xf64>
  %y = tsr.mul %a, %column : (tensor<64x64xf64>, tensor<64x64xf64>) -> tensor<64x64xf64>
  func.return %y : tensor<64x64xf64>
}

// Outer products that a loop adds up become one product after it.
// CHECK-LABEL: @outer
// CHECK:       graph.for
// CHECK-NOT:   tsr.mul
// CHECK:       tsr.kernel {{.*}} -> tensor<32x32xf64>
// CHECK-NEXT:  tsr.contract {{.*}} : (tensor<100x32xf64>, tensor<100x32xf64>)
func.func @outer(%start: tensor<32x32xf64>, %first: tensor<32xf64>) -> tensor<32x32xf64> {
  %zero = graph.constant dense<0> : tensor<i64>
  %trips = graph.constant dense<100> : tensor<i64>
  %sum, %last = graph.for %i = %zero to %trips (%total = %start, %x = %first) : (tensor<32x32xf64>, tensor<32xf64>) {
    %next = tsr.tanh %x : (tensor<32xf64>) -> tensor<32xf64>
    %rows = tsr.view %x[d0] to [32, 32] : (tensor<32xf64>) -> tensor<32x32xf64>
    %columns = tsr.view %next[d1] to [32, 32] : (tensor<32xf64>) -> tensor<32x32xf64>
    %term = tsr.mul %rows, %columns : (tensor<32x32xf64>, tensor<32x32xf64>) -> tensor<32x32xf64>
    %more = tsr.add %total, %term : (tensor<32x32xf64>, tensor<32x32xf64>) -> tensor<32x32xf64>
    graph.yield %more, %next : tensor<32x32xf64>, tensor<32xf64>
  }
  func.return %sum : tensor<32x32xf64>
}

// Attention works in the order in which its heads lie, so that putting them back side by side takes no copy.
// CHECK-LABEL: @heads
// CHECK:       tsr.kernel
// CHECK-NEXT:  tsr.attention {{.*}} {axis = -3, unused = [1, 2]}
// CHECK-NOT:   tsr.kernel
// CHECK:       func.return
func.func @heads(%x: tensor<100x4x16xf32>) -> tensor<100x4x16xf32> {
  %q = tsr.view %x[d1, d0, d2] to [4, 100, 16] : (tensor<100x4x16xf32>) -> tensor<4x100x16xf32>
  %y = graph.attention %q, %q, %q : (tensor<4x100x16xf32>, tensor<4x100x16xf32>, tensor<4x100x16xf32>) -> tensor<4x100x16xf32>
  %z = tsr.view %y[d1, d0, d2] to [100, 4, 16] : (tensor<4x100x16xf32>) -> tensor<100x4x16xf32>
  func.return %z : tensor<100x4x16xf32>
}
