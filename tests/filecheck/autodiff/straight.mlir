// RUN: pullback-opt %s -p differentiate | filecheck %s

!real = tensor<f64>
!matrix = tensor<3x3xf64>

// A function without a gradient in it is left as it is.
// CHECK-LABEL: func.func @square
// CHECK-NEXT:    graph.multiply
func.func @square(%x: !real) -> !real {
  %y = graph.multiply %x, %x : (!real, !real) -> !real
  func.return %y : !real
}

// CHECK:      func.func @plainly(%[[X:.*]]: tensor<f64>)
// CHECK-NEXT:   %[[DX:.*]] = tsr.add %[[X]], %[[X]]
// CHECK-NEXT:   func.return %[[DX]]
func.func @plainly(%x: !real) -> !real {
  %y, %dx = autodiff.grad @square(%x) : (!real) -> (!real, !real)
  func.return %dx : !real
}

// CHECK:      func.func @through_a_closure_and_a_reference(%[[X:.*]]: tensor<f64>)
// CHECK-NEXT:   %[[DX:.*]] = tsr.add %[[X]], %[[X]]
// CHECK-NEXT:   func.return %[[DX]]
func.func @through_a_closure_and_a_reference(%x: !real) -> !real {
  %f = graph.lambda (%t: !real) -> !real {
    %cell = graph.ref_create %t : (!real) -> !graph.ref<!real>
    %scale = graph.lambda (%factor: !real) -> () {
      %old = graph.ref_read %cell : (!graph.ref<!real>) -> !real
      %new = graph.multiply %old, %factor : (!real, !real) -> !real
      graph.ref_write %cell, %new : (!graph.ref<!real>, !real) -> ()
      graph.yield
    }
    graph.apply %scale(%t) : (!real) -> ()
    %y = graph.ref_read %cell : (!graph.ref<!real>) -> !real
    graph.yield %y : !real
  }
  %y, %dx = autodiff.grad %f(%x) : (!real) -> (!real, !real)
  func.return %dx : !real
}

// No work is done for an argument that needs no gradient.
// CHECK-LABEL: func.func @only_the_weights
// CHECK:         tsr.contract
// CHECK-NOT:     tsr.contract
// CHECK:         func.return
func.func @only_the_weights(%x: !matrix, %w: !matrix) -> !matrix {
  %f = graph.lambda (%a: !matrix, %b: !matrix) -> !matrix {
    %y = graph.matmul %a, %b : (!matrix, !matrix) -> !matrix
    graph.yield %y : !matrix
  }
  %y, %dw = autodiff.grad %f(%x, %w) {wrt = [1]} : (!matrix, !matrix) -> (!matrix, !matrix)
  func.return %dw : !matrix
}

// CHECK-LABEL: func.func @recomputed
// CHECK:         autodiff.checkpoint
// CHECK:         %[[AGAIN:.*]] = autodiff.barrier
// CHECK-NEXT:    tsr.exp %[[AGAIN]]
func.func @recomputed(%x: !matrix) -> (!matrix, !matrix) {
  %exp = graph.lambda (%a: !matrix) -> !matrix {
    %y = graph.exp %a : (!matrix) -> !matrix
    graph.yield %y : !matrix
  }
  %f = graph.lambda (%a: !matrix) -> !matrix {
    %y = autodiff.checkpoint %exp(%a) : (!matrix) -> !matrix
    graph.yield %y : !matrix
  }
  %y, %dx = autodiff.grad %f(%x) : (!matrix) -> (!matrix, !matrix)
  func.return %y, %dx : !matrix, !matrix
}
// CHECK-NOT: graph.data
