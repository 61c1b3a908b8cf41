// RUN: pullback-opt %s -p simplify | filecheck %s
// RUN: pullback-opt %s -p dynamic-to-static | filecheck %s --check-prefix=STATIC
// RUN: pullback-opt %s -p expand | filecheck %s --check-prefix=EXPANDED

!vector = tensor<3xf64>

// CHECK-LABEL: @sharing_and_algebra
// CHECK-NEXT:    %[[E:.*]] = graph.exp %{{.*}}
// CHECK-NEXT:    %[[S:.*]] = graph.subtract %[[E]], %[[E]]
// CHECK-NEXT:    func.return %[[S]]
// EXPANDED-LABEL: @sharing_and_algebra
// EXPANDED-NEXT:    tsr.exp
// EXPANDED-NEXT:    tsr.sub
func.func @sharing_and_algebra(%x: !vector) -> !vector {
  %half = graph.constant dense<0.5> : tensor<f64>
  %one = graph.add %half, %half : (tensor<f64>, tensor<f64>) -> tensor<f64>
  %same = graph.multiply %x, %one : (!vector, tensor<f64>) -> !vector
  %a = graph.exp %x : (!vector) -> !vector
  %b = graph.exp %same : (!vector) -> !vector
  %not_zero_for_infinity = graph.subtract %a, %b : (!vector, !vector) -> !vector
  func.return %not_zero_for_infinity : !vector
}

// CHECK-LABEL: @nothing_folds_through_a_barrier
// CHECK-NEXT:    graph.constant dense<1.0>
// CHECK-NEXT:    autodiff.barrier
// CHECK-NEXT:    graph.exp
func.func @nothing_folds_through_a_barrier() -> tensor<f64> {
  %one = graph.constant dense<1.0> : tensor<f64>
  %hidden = autodiff.barrier %one : (tensor<f64>) -> tensor<f64>
  %e = graph.exp %hidden : (tensor<f64>) -> tensor<f64>
  func.return %e : tensor<f64>
}

// STATIC:      @constant_shape({{.*}}) -> tensor<3x4xf64> {
// STATIC-NEXT:   tsr.reshape
// STATIC-NEXT:   graph.exp %{{.*}} : (tensor<3x4xf64>) -> tensor<3x4xf64>
// STATIC-NEXT:   func.return
func.func @constant_shape(%x: tensor<2x6xf64>, %like: tensor<3x4xf64>) -> tensor<?x?xf64> {
  %shape = graph.shape_of %like : (tensor<3x4xf64>) -> tensor<2xi64>
  %r = graph.dyn_reshape %x, %shape : (tensor<2x6xf64>, tensor<2xi64>) -> tensor<?x?xf64>
  %e = graph.exp %r : (tensor<?x?xf64>) -> tensor<?x?xf64>
  func.return %e : tensor<?x?xf64>
}
