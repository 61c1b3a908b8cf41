// RUN: pullback-opt %s -p 'differentiate{func=product}' | filecheck %s
// RUN: pullback-opt %s -p 'differentiate{func=product},first-order,assign-layouts,fuse' | filecheck %s --check-prefix FUSED

!real = tensor<f64>
!int = tensor<i64>

func.func @product(%x: tensor<100xf64>) -> !real {
  %zero = graph.constant dense<0> : !int
  %n = graph.constant dense<100> : !int
  %unit = graph.constant dense<1.0> : !real
  %end = graph.for %i = %zero to %n (%p = %unit) : (!real) {
    %term = tsr.view %x[%i] to [] : (tensor<100xf64>, !int) -> !real
    %next = graph.multiply %p, %term : (!real, !real) -> !real
    graph.yield %next : !real
  }
  func.return %end : !real
}

// The loop stays counted. Its tape is a stack that holds only the running product: x[i] is read again.
// CHECK:      func.func @product_grad(%[[X:[^:]*]]:
// CHECK-NOT:    graph.while
// CHECK:        graph.for {{.*}} : (tensor<f64>) -> tensor<100xf64> {
// CHECK-NOT:      tsr.set_at

// The backward loop adds to one element of the total that it carries.
// CHECK:        graph.for {{.*}}, %[[TOTAL:[^ ]*]] = {{.*}} : (tensor<f64>, tensor<100xf64>) {
// CHECK:          tsr.view %[[X]][%[[I:.*]]] to []
// CHECK:          tsr.add_at %[[TOTAL]][%[[I]]] +=
// CHECK-NOT:  graph.data

// FUSED:      func.func @product_grad
// FUSED:        graph.for {{.*}} -> tensor<100xf64> {
// FUSED:        graph.for
// FUSED-NOT:    graph.while
