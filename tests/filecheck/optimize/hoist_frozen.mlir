// RUN: pullback-opt %s -p first-order,assign-layouts,hoist-frozen | filecheck %s

!x = tensor<8x64xf32>
!w = tensor<64x16xf32>
!row = tensor<16xf32>
!y = tensor<8x16xf32>

// The scale goes into the panels, and the shifts become one.
// CHECK-LABEL: @normalized.prepare(
// CHECK:       tsr.mul {{.*}} -> tensor<64x16xf32>
// CHECK:       tsr.contiguous
// CHECK-LABEL: @normalized(
// CHECK-NOT:   graph.frozen
// CHECK:       tsr.contract_panels {{.*}}columns = 16
// CHECK-NEXT:  tsr.view
// CHECK-NEXT:  tsr.add
// CHECK-NEXT:  func.return
func.func @normalized(%x: !x, %w: !w {graph.frozen}, %mean: !row {graph.frozen}, %scale: !row {graph.frozen}) -> !y {
  %h = graph.matmul %x, %w : (!x, !w) -> !y
  %centred = graph.subtract %h, %mean : (!y, !row) -> !y
  %y = graph.multiply %centred, %scale : (!y, !row) -> !y
  func.return %y : !y
}

// A scale that may change stays where it is.
// CHECK-LABEL: @scaled(
// CHECK:       tsr.contract_panels
// CHECK:       tsr.mul
func.func @scaled(%x: !x, %w: !w {graph.frozen}, %scale: !row) -> !y {
  %h = graph.matmul %x, %w : (!x, !w) -> !y
  %y = graph.multiply %h, %scale : (!y, !row) -> !y
  func.return %y : !y
}

// A lookup that may fail stays in its branch, which may never be taken.
// CHECK-LABEL: @looked_up(
// CHECK:       graph.if
// CHECK:       tsr.check
// CHECK:       tsr.gather
func.func @looked_up(%c: tensor<i1>, %row: !row {graph.frozen}, %i: tensor<16xi64> {graph.frozen}) -> !row {
  %y = graph.if %c -> !row {
    %taken = tsr.gather %row, %i : (!row, tensor<16xi64>) -> !row
    graph.yield %taken : !row
  } else {
    graph.yield %row : !row
  }
  func.return %y : !row
}
