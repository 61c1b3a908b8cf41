// RUN: pullback-opt %s -p differentiate,partial-evaluate,simplify,eliminate-dead-code | filecheck %s

// The gradient of x * x is the same few lines, however it is written.

!real = tensor<f64>

func.func private @square(%x: !real) -> !real {
  %y = graph.multiply %x, %x : (!real, !real) -> !real
  func.return %y : !real
}

func.func private @roundabout(%x: !real) -> !real {
  %one = graph.constant dense<1.0> : !real
  %product = graph.ref_create %one : (!real) -> !graph.ref<!real>
  %times = graph.lambda (%factor: !real) {
    %old = graph.ref_read %product : (!graph.ref<!real>) -> !real
    %new = graph.multiply %old, %factor : (!real, !real) -> !real
    graph.ref_write %product, %new : (!graph.ref<!real>, !real) -> ()
    graph.yield
  }
  graph.apply %times(%x) : (!real) -> ()
  graph.apply %times(%x) : (!real) -> ()
  %y = graph.ref_read %product : (!graph.ref<!real>) -> !real
  func.return %y : !real
}

// CHECK:      builtin.module {
// CHECK-NEXT:   func.func @plain(%[[X:.*]]: tensor<f64>) -> tensor<f64> {
// CHECK-NEXT:     %[[D:.*]] = tsr.add %[[X]], %[[X]] :
// CHECK-NEXT:     func.return %[[D]]
// CHECK-NEXT:   }
func.func @plain(%x: !real) -> !real {
  %y, %dx = autodiff.grad @square(%x) : (!real) -> (!real, !real)
  func.return %dx : !real
}

// CHECK-NEXT:   func.func @through_closure_and_reference(%[[X:.*]]: tensor<f64>) -> tensor<f64> {
// CHECK-NEXT:     %[[D:.*]] = tsr.add %[[X]], %[[X]] :
// CHECK-NEXT:     func.return %[[D]]
// CHECK-NEXT:   }
func.func @through_closure_and_reference(%x: !real) -> !real {
  %y, %dx = autodiff.grad @roundabout(%x) : (!real) -> (!real, !real)
  func.return %dx : !real
}

// CHECK-NEXT:   func.func @through_pullback(%[[X:.*]]: tensor<f64>) -> tensor<f64> {
// CHECK-NEXT:     %[[D:.*]] = tsr.add %[[X]], %[[X]] :
// CHECK-NEXT:     func.return %[[D]]
// CHECK-NEXT:   }
// CHECK-NEXT: }
func.func @through_pullback(%x: !real) -> !real {
  %one = graph.constant dense<1.0> : !real
  %y, %pullback = autodiff.vjp @roundabout(%x) : (!real) -> (!real, (!real) -> !real)
  %dx = graph.apply %pullback(%one) : (!real) -> !real
  func.return %dx : !real
}
